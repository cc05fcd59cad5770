//! Launches passes of any length: the last two axes may share a launch, and every other axis has its own.

use super::{Filter, Pass};
use crate::backend::{Gpu, Kernels, Source, arguments};
use crate::primitives::common::border::{Border, Mode};
use crate::primitives::common::window::span;
use std::ops::RangeInclusive;
use std::sync::Arc;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "separable",
    text: concat!(
        include_str!("../../common/window/fold.cl"),
        include_str!("../../common/window/slide.cl"),
        include_str!("separable.cl")
    ),
};

/// Values that a kernel fetches at a time.
const CHUNK: i64 = 8;

/// Where a row near either end of a column is in the table of such rows' offsets in memory.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Edges {
    length: i64,
    stride: i64,
    low: i64,
    high: i64,
}

impl Edges {
    /// With the table, which has -1 for the constant.
    fn new(
        gpu: Gpu,
        (mode, length): (Mode, usize),
        stride: usize,
        offsets: RangeInclusive<i64>,
    ) -> Result<(Self, Arc<Buffer>)> {
        let low = (*offsets.start()).min(0)..CHUNK;
        // A work-item's last results may lie past the end.
        let high = length as i64 - CHUNK..length as i64 + (*offsets.end()).max(0) + 3 * CHUNK;
        let edges = Self {
            length: length as i64,
            stride: stride as i64,
            low: -low.start,
            high: low.end - low.start - high.start,
        };
        let offset = |row| mode.inside(row, length).map_or(-1, |row| (row * stride) as i64);
        let table: Vec<_> = low.chain(high).map(offset).collect();
        Ok((edges, gpu.constant(bytemuck::cast_slice(&table))?))
    }
}

/// A pass as the kernels take it.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Window {
    first: i32,
    taps: i32,
}

struct Launcher<'a> {
    gpu: Gpu,
    kernels: Kernels,
    filter: &'a Filter<'a>,
    span: usize,
}

/// Runs `pass`, and `along_x` after it if that is quicker. Also returns how many it ran.
pub(super) fn run(
    gpu: Gpu,
    filter: &Filter,
    pass: &Pass,
    along_x: Option<&Pass>,
) -> Result<(Buffer, usize)> {
    let kernels = filter.working.kernels(gpu, &SOURCE, filter.fold.flag())?;
    let group = kernels.group();
    let launcher = Launcher { gpu, kernels, filter, span: span(filter.working.dtype) };
    let fits_tile =
        |x: &Pass| x.axis + 1 == filter.shape.len() && x.taps + 2 * launcher.span <= group + 1;
    // A tile's margin along x goes through the pass along y too, which is wasteful if both are long.
    let is_quicker = |x: &&Pass| fits_tile(x) && x.taps * pass.taps <= 8 * group;
    Ok(match along_x.filter(is_quicker) {
        Some(x) => (launcher.plane(Some(pass), x)?, 2),
        None if fits_tile(pass) => (launcher.plane(None, pass)?, 1),
        None => (launcher.columns(pass)?, 1),
    })
}

impl Launcher<'_> {
    fn window(&self, pass: &Pass) -> Result<(Window, Arc<Buffer>)> {
        let weights = self.filter.working.encoded(pass.weights.iter().copied());
        Ok((
            Window { first: pass.first as i32, taps: pass.taps as i32 },
            self.gpu.constant(&weights)?,
        ))
    }

    /// `down` slides along columns of `length` values that lie `stride` apart.
    fn launch(
        &self,
        name: &str,
        groups: usize,
        (down, length, stride): (&Pass, usize, usize),
        own: &[Argument],
    ) -> Result<Buffer> {
        let Filter { input, working, .. } = self.filter;
        let offsets = down.first..=down.first + down.taps as i64 - 1;
        let (edges, near_edges) = Edges::new(self.gpu, (down.mode, length), stride, offsets)?;
        let ((window, weights), target) =
            (self.window(down)?, self.gpu.buffer(input.size * working.dtype.size())?);
        let (flip, outside) = (Argument::Value(&working.flip), Argument::Value(&working.outside));
        let shared = arguments![
            &target,
            input.buffer()?,
            flip,
            outside,
            &edges,
            &*near_edges,
            &window,
            &*weights
        ];
        // A tile's window along x is shorter than a group.
        let steps = self.span * (down.taps + self.kernels.group());
        self.kernels.costing(steps).run_groups(name, groups, &[shared, own].concat())?;
        Ok(target)
    }

    fn columns(&self, pass: &Pass) -> Result<Buffer> {
        let (length, stride) = (self.filter.shape[pass.axis], pass.stride(self.filter.shape));
        // With fewer lanes, more strips of a column meet in a group and share their margins.
        let lanes = stride.next_power_of_two().min(if pass.taps > 2 * self.span { 32 } else { 64 });
        let strips = self.filter.input.size / stride / length * length.div_ceil(self.span);
        let groups = stride.div_ceil(lanes) * strips.div_ceil(self.kernels.group() / lanes);
        let (strips, lane_bits) = (strips as u64, lanes.ilog2());
        self.launch(
            "slide_columns",
            groups,
            (pass, length, stride),
            arguments![&strips, &lane_bits],
        )
    }

    fn plane(&self, y: Option<&Pass>, x: &Pass) -> Result<Buffer> {
        let (shape, size, span) = (self.filter.shape, self.filter.input.size, self.span);
        let width = shape[x.axis];
        let unchanged = Pass { weights: vec![1.0], ..Pass::over(0, Mode::Nearest, 0, 0) };
        let (y, height) = y.map_or((&unchanged, size / width), |y| (y, shape[y.axis]));
        let tiles = width.div_ceil((self.kernels.group() + 1 - x.taps) / span * span);
        let tile_width = width.div_ceil(tiles).next_multiple_of(span);
        let tiles = [width.div_ceil(tile_width), height.div_ceil(span)];
        let groups = tiles[0] * tiles[1] * (size / width / height);
        let (tile_width, tiles) = (tile_width as u32, tiles.map(|count| count as u32));
        let (border, (window, weights)) = (Border::new(x.mode, width), self.window(x)?);
        let own = arguments![&border, &window, &*weights, &tile_width, &tiles];
        self.launch("slide_plane", groups, (y, height, width), own)
    }
}
