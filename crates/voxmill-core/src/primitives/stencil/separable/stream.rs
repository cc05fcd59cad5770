//! The host's side of `stream.cl`.

use super::{Combination, Filter, Pass};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::border::{Border, Mode};
use crate::primitives::common::window::Fold;
use bytemuck::{Pod, Zeroable, cast_slice};
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "separable stream",
    text: concat!(include_str!("../../common/window/fold.cl"), include_str!("stream.cl")),
};

/// Rows a step.
const SPAN: usize = 16;
const GROUP: usize = 128;
/// A longer window would not stay in registers.
const MAX_TAPS: usize = 97;
/// Columns that lie closer than this are channels, and would leave most work-items idle.
const LEAST_STRIDE: usize = 5;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Axis {
    border: [i32; 5],
    first: i32,
    taps: i32,
}

impl Axis {
    fn new(pass: &Pass, length: usize) -> Self {
        let border = Border::new(pass.mode, length).narrowed();
        Self { border, first: pass.first as i32, taps: pass.taps as i32 }
    }
}

/// Whether `down`, and `across` with it, can be streamed. Where this depends on the image's size,
/// the other kernels round alike.
pub(super) fn suits(filter: &Filter, down: &Pass, across: Option<&Pass>) -> bool {
    let (working, stride) = (&filter.working, down.stride(filter.shape));
    let most = match (filter.fold, across) {
        // Longer means are quicker by doubling.
        (Fold::Mean, None) => 15,
        (Fold::Mean, Some(_)) => 33,
        _ => MAX_TAPS,
    };
    working.dtype.size() <= 4
        && stride.max(filter.shape[down.axis]) <= 1 << 29
        && down.taps <= most
        && across.map_or(stride >= LEAST_STRIDE, |x| {
            x.taps <= most && filter.commutes(down) && filter.commutes(x)
        })
}

pub(super) fn run(
    gpu: Gpu,
    filter: &Filter,
    (down, across): (&Pass, Option<&Pass>),
    finish: Option<(Combination, &Dense)>,
) -> Result<Buffer> {
    let Filter { fold, shape, input, working } = filter;
    let reach = |pass: &Pass| match gpu.capabilities().is_cpu {
        true => MAX_TAPS - 1,
        false => (pass.taps - 1).next_multiple_of(8).max(8),
    };
    let reaches = [reach(down), across.map_or(0, reach)];
    let lengths = [format!("DOWN {}", reaches[0]), format!("ACROSS {}", reaches[1])];
    let (kind, numbers) = finish.map(|it| encoded(it.0)).unzip();
    let kind = kind.map(|kind| format!("COMBINATION {kind}"));
    let mut flags = vec![fold.flag(), &lengths[0], &lengths[1]];
    flags.extend(working.pairing(gpu).into_iter().chain(kind.as_deref()));
    let types = [("SOURCE", working.source), ("T", working.dtype)];
    let kernels = gpu.with_group(GROUP).kernels(&SOURCE, &types, &flags)?;

    let (height, width) = (shape[down.axis], down.stride(shape));
    let part = width.div_ceil(working.pixels_a_register(gpu));
    let tile_width = part.div_ceil(part.div_ceil(kernels.group())).next_multiple_of(32);
    let (tiles, slabs) = (part.div_ceil(tile_width), input.size / (height * width));
    let rows = band_height(gpu, height, tiles * slabs, down.taps);
    let bands = height.div_ceil(rows);
    let layout = [tiles, bands, rows, tile_width].map(|it| it as u32);

    let unchanged = Pass::over(0, Mode::Nearest, 0, 0);
    let passes = [down, across.unwrap_or(&unchanged)];
    let line = |(pass, reach)| (0..=reach).map(move |tap| Pass::weight(pass, tap));
    let weights = Vec::from_iter(passes.into_iter().zip(reaches).flat_map(line));
    let (numbers, other) = (numbers.unwrap_or_default(), finish.map_or(input, |it| it.1));
    let target = gpu.buffer(input.size * working.dtype.size())?;
    let (y, x) = (Axis::new(passes[0], height), Axis::new(passes[1], width));
    let arguments = arguments![
        &target,
        input.buffer()?,
        other.buffer()?,
        Argument::Value(&working.flip),
        Argument::Value(&working.outside),
        &y,
        &x,
        &layout,
        &numbers,
        Argument::Value(cast_slice(&weights))
    ];
    let steps = (rows + down.taps) * (down.taps + passes[1].taps);
    kernels.costing(steps).run_groups("stream", tiles * bands * slabs, arguments)?;
    Ok(target)
}

/// Tall bands repeat less of their margins, but there must be enough of them to fill the device.
fn band_height(gpu: Gpu, height: usize, columns: usize, taps: usize) -> usize {
    let filling = height * columns / (4 * gpu.capabilities().compute_units);
    let rows = filling.clamp(SPAN, (8 * taps).max(128));
    height.div_ceil((height / rows).max(1)).next_multiple_of(SPAN)
}

/// Its kind and its numbers in the kernel.
fn encoded(how: Combination) -> (u8, [f32; 2]) {
    match how {
        Combination::Quotient { offset, least } => (0, [offset as f32, least as f32]),
        Combination::Product => (1, [0.0; 2]),
        Combination::Shortfall => (2, [0.0; 2]),
        Combination::Excess => (3, [0.0; 2]),
        Combination::Sum => (4, [0.0; 2]),
        Combination::Hypot => (5, [0.0; 2]),
        Combination::Sharpened(amount) => (6, [amount as f32, 0.0]),
    }
}
