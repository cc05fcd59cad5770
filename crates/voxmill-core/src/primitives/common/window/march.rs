//! The host's side of `march.cl`, whose programs are each written for one small footprint.

use super::{Job, Sweep};
use crate::backend::{Gpu, arguments, type_definitions};
use crate::primitives::Mode;
use crate::primitives::common::border::Border;
use bytemuck::{Pod, Zeroable};
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SHARED: &str = concat!(include_str!("fold.cl"), include_str!("borders.cl"));
const GROUP: usize = 128;
const MAX_SIDE: usize = 32;
/// What the ring may take of OpenCL's least local memory.
const RING_BYTES: usize = 28 << 10;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Layout {
    first: [i64; 3],
    tiles: [u32; 2],
    runs: u32,
    run_length: u32,
}

/// A program for a footprint.
pub(crate) struct March<'a> {
    /// The macro that says what it folds, with all else that tells it from others for this footprint.
    pub name: [&'a str; 2],
    /// Results a work-item and plane.
    pub rows: usize,
    /// Planes that a step reads: 1, or the footprint's depth.
    pub ring: usize,
    /// Defines the type `Extra`, and the macros `BEGIN` and `STEP`.
    pub text: &'a dyn Fn() -> String,
    pub extra: &'a [u8],
}

/// Columns a group. A lone row has been stood upright.
fn lanes(sweep: Sweep) -> usize {
    if sweep.is_line { 1 } else { 32 }
}

impl March<'_> {
    /// Whether a tile for an upright `sweep` fits local memory, with values of `bytes`.
    pub fn fits(sweep: Sweep, [rows, ring]: [usize; 2], bytes: usize) -> bool {
        let ([_, height, width], lanes) = (sweep.extent, lanes(sweep));
        let (tile_width, tile_height) = (lanes + width - 1, GROUP / lanes * rows + height - 1);
        let held = tile_height.next_multiple_of((GROUP / tile_width).max(1));
        sweep.extent.iter().all(|&side| side <= MAX_SIDE)
            && held * (ring * tile_width * bytes.max(4) + 16) <= RING_BYTES
    }

    pub fn run(&self, gpu: Gpu, (sweep, input, working): Job) -> Result<Buffer> {
        let (&Self { name: [flag, variant], rows, ring, .. }, lanes) = (self, lanes(sweep));
        let (extent, is_constant) = (sweep.extent, u8::from(sweep.mode == Mode::Constant));
        let cells: String = sweep.selected.iter().map(|&it| if it { '1' } else { '0' }).collect();
        let types = [("SOURCE", working.source), ("T", working.dtype)];
        let key = format!("march {flag}{variant}{types:?}{is_constant}{extent:?}{lanes} {cells}");
        let kernels = gpu.with_group(GROUP).generated(&key, || {
            let (types, [depth, height, width]) = (type_definitions(&types), extent);
            let pairing =
                working.pairing(gpu).map_or(String::new(), |it| format!("#define {it}\n"));
            format!(
                "{types}{pairing}#define {flag}\n#define IS_CONSTANT {is_constant}\n\
                 #define DEPTH {depth}\n#define HEIGHT {height}\n#define WIDTH {width}\n\
                 #define LANES {lanes}\n#define ROWS {rows}\n#define RING {ring}\n{SHARED}{}{}",
                (self.text)(),
                include_str!("march.cl")
            )
        })?;

        let [depth, height, width] = sweep.image;
        let part = height.div_ceil(working.pixels_a_register(gpu));
        let tiles = [width.div_ceil(lanes), part.div_ceil(kernels.group() / lanes * rows)];
        let columns = tiles[0] * tiles[1] * (input.size / (depth * height * width));
        // Long runs repeat fewer planes, but there must be enough of them to fill the device.
        let filling = depth * columns / (8 * gpu.capabilities().compute_units);
        let longest = if ring == 1 { 12 * extent[0] - 8 } else { 8 };
        let run_length = depth.div_ceil(depth.div_ceil(filling.clamp(1, longest)));
        let runs = depth.div_ceil(run_length);
        let layout = Layout {
            first: sweep.first,
            tiles: tiles.map(|it| it as u32),
            runs: runs as u32,
            run_length: run_length as u32,
        };
        let borders = sweep.image.map(|length| Border::new(sweep.mode, length));
        let target = gpu.buffer(input.size * working.dtype.size())?;
        let [flip, outside, extra] =
            [&working.flip[..], &working.outside, self.extra].map(Argument::Value);
        let arguments =
            arguments![&target, input.buffer()?, &borders, flip, outside, &layout, extra];
        let steps = (run_length + extent[0]) * rows * extent.iter().product::<usize>();
        kernels.computing_in(working.dtype).costing(steps).run_groups(
            "march",
            columns * runs,
            arguments,
        )?;
        Ok(target)
    }
}
