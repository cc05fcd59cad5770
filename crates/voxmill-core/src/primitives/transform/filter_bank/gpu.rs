//! Chooses tiles that fit local memory, and launches the kernels.

use super::filter::{Block, Extension};
use super::{Level, Pass, Synthesis};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use crate::primitives::common::real::encode_all;
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "filter_bank",
    text: concat!(include_str!("../../common/real/real.cl"), include_str!("filter_bank.cl")),
};

/// A GPU's kernels are compiled for a span of up to this, as the usual filters have.
const SHORT_SPAN: usize = 28;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Span {
    first: i64,
    step: u32,
    span: u32,
}

/// The kernels' `Level`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Tiling {
    extensions: [Extension; 2],
    span: Span,
    cells: [usize; 2],
    /// A group's blocks along x and y.
    across: u32,
    down: u32,
    /// The room for each part of a row in the tile.
    pitch: u32,
    /// Along x and y.
    tiles: [u32; 2],
    unused: u32,
}

impl Block {
    fn on_device(&self, gpu: Gpu, real: DType) -> Result<(Span, Arc<Buffer>)> {
        let span = Span { first: self.first, step: self.step as u32, span: self.span as u32 };
        Ok((span, gpu.constant(&encode_all(self.weights.as_flattened(), real))?))
    }
}

fn ends(range: &Range<usize>) -> [usize; 2] {
    [range.start, range.end]
}

fn kernels(gpu: Gpu, real: DType, planes: usize, block: &Block) -> Result<Kernels> {
    let mut flags = vec![format!("PLANES {planes}")];
    if block.span <= SHORT_SPAN && !gpu.capabilities().is_cpu {
        flags.extend([format!("STEP {}", block.step), format!("SPAN {}", block.span)]);
    }
    let flags = Vec::from_iter(flags.iter().map(String::as_str));
    Ok(gpu.kernels(&SOURCE, &[("T", real)], &flags)?.costing(64 * planes * block.span))
}

pub(super) fn along(gpu: Gpu, pass: &Pass) -> Result<Buffer> {
    let Pass { sources, lines, extension, block, kept } = pass;
    let (real, last) = (sources[0].dtype, sources.len() - 1);
    let target = gpu.buffer(lines.count() * kept.len() * real.size())?;
    let ((span, weights), items) =
        (block.on_device(gpu, real)?, lines.count() * kept.end.div_ceil(4));
    let (has_second, kept) = (last as u32, ends(kept));
    let arguments = arguments![
        &target,
        sources[0].buffer()?,
        sources[last].buffer()?,
        &has_second,
        &items,
        &lines.inner,
        extension,
        &span,
        &kept,
        &*weights
    ];
    kernels(gpu, real, 1, block)?.run_items("along", items, arguments).map(|()| target)
}

/// A level's launch.
struct Launch {
    kernels: Kernels,
    tiling: Tiling,
    weights: Arc<Buffer>,
    groups: usize,
    local_bytes: usize,
}

impl Launch {
    /// For planes of so many blocks along y and x, with a tile for each of `sources` along x.
    fn new(gpu: Gpu, level: &Level, [rows, columns]: [usize; 2], sources: usize) -> Result<Self> {
        let (block, word) = (&level.block, 4 * level.real.size());
        let kernels = kernels(gpu, level.real, level.halves, block)?;
        let local_bytes = (gpu.capabilities().local_memory as usize).min(48 << 10) - 512;
        let most_across = (kernels.group() / rows.next_power_of_two()).max(64);
        let mut across = columns.next_power_of_two().min(most_across);
        // Neighbouring parts start in different banks. Three words a block go out through the tile.
        let apart = 8 / block.step;
        let pitch = |across: usize| (block.steps_in(across).div_ceil(apart) | 1) * apart;
        let row_bytes = |across| (sources * block.step * pitch(across)).max(3 * across) * word;
        while row_bytes(across) > local_bytes && across > 1 {
            across /= 2;
        }
        let down = (kernels.group() / across).min(local_bytes / row_bytes(across)).min(rows).max(1);
        let tiles = [columns.div_ceil(across), rows.div_ceil(down)];
        let (span, weights) = block.on_device(gpu, level.real)?;
        let tiling = Tiling {
            extensions: level.extensions,
            span,
            cells: [level.cells[1], level.cells[2]],
            across: across as u32,
            down: down as u32,
            pitch: pitch(across) as u32,
            tiles: tiles.map(|count| count as u32),
            unused: 0,
        };
        let groups = tiles[0] * tiles[1] * level.cells[0] * level.halves;
        Ok(Self { kernels, tiling, weights, groups, local_bytes: down * row_bytes(across) })
    }
}

pub(super) fn analyse(gpu: Gpu, level: &Level, halves: &[Dense]) -> Result<[Buffer; 2]> {
    let cell_bytes = level.cells.iter().product::<usize>() * level.real.size();
    let lowpass = gpu.buffer(cell_bytes * 4 * level.halves)?;
    let highpass = gpu.buffer(cell_bytes * level.cell_size())?;
    let launch = Launch::new(gpu, level, [level.cells[1], level.cells[2]], 1)?;
    let arguments = arguments![
        &lowpass,
        &highpass,
        halves[0].buffer()?,
        halves[level.halves - 1].buffer()?,
        &launch.tiling,
        &*launch.weights,
        Argument::Local(launch.local_bytes)
    ];
    launch.kernels.run_groups("analyse", launch.groups, arguments)?;
    Ok([lowpass, highpass])
}

pub(super) fn synthesise(gpu: Gpu, job: &Synthesis, half: usize) -> Result<Buffer> {
    let Synthesis { level, kept: [rows, columns], .. } = job;
    let size = level.cells[0] * level.halves * rows.len() * columns.len();
    let target = gpu.buffer(size * level.real.size())?;
    let launch = Launch::new(gpu, level, [rows, columns].map(|it| it.end.div_ceil(4)), 2)?;
    let (rows, columns, half) = (ends(rows), ends(columns), half as u32);
    let gains = encode_all(&[&job.gains[..], &[0.0; 2]].concat(), level.real);
    let arguments = arguments![
        &target,
        job.lowpass.buffer()?,
        job.highpass.buffer()?,
        &launch.tiling,
        &rows,
        &columns,
        &half,
        Argument::Value(&gains),
        &*launch.weights,
        Argument::Local(launch.local_bytes)
    ];
    launch.kernels.run_groups("synthesise", launch.groups, arguments)?;
    Ok(target)
}
