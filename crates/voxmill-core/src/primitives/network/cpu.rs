//! The native layers: how their values lie in memory, and sharing rows among the threads.

use super::canvas::{Canvas, Readout};
use super::model::{BLOCK, Model};
use super::simd::{Halves, Instructions};
use super::unet::{Input, LAYERS, LEVELS, Layers, sizes, tile_side};
use super::winograd::{Band, Filters};
use super::{features, readout};
use crate::array::Dense;
use crate::backend::native::{self, HostBlock};
use rayon::prelude::*;
use voxmill_base::{Result, threads};

/// Tiles in one job, unless a row of them is longer or the threads would lack work.
const TILES_A_JOB: usize = 192;

/// Half floats by plane, row, block of channels, column and channel.
pub(super) struct Tensor {
    block: HostBlock,
    pub layout: Layout,
}

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub planes: usize,
    pub height: usize,
    pub width: usize,
    pub blocks: usize,
}

impl Layout {
    /// Planes have room for whole tiles of 2x2 positions, and the levels with larger ones are whole anyway.
    pub fn rows(self) -> usize {
        self.height.next_multiple_of(2)
    }

    pub fn row_length(self) -> usize {
        self.blocks * self.width
    }
}

impl Tensor {
    /// It takes at least some bytes, and `fill` writes it on the worker threads.
    pub fn new(
        [planes, height, width]: [usize; 3],
        (channels, bytes): (usize, usize),
        fill: impl FnOnce(Layout, &mut [Halves]) + Send,
    ) -> Result<Self> {
        let layout = Layout { planes, height, width, blocks: channels / BLOCK };
        let count = planes * layout.rows() * layout.row_length();
        let capacity = count.max(bytes / size_of::<Halves>());
        Ok(Self {
            block: native::produce(capacity, |values| fill(layout, &mut values[..count]))?,
            layout,
        })
    }

    pub fn rows(&self) -> Rows<'_> {
        Rows { values: self.block.elements(), layout: self.layout }
    }
}

/// A tensor's values, looked up once.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    values: &'a [Halves],
    layout: Layout,
}

impl Rows<'_> {
    /// One block of channels along a row, or nothing beyond the plane.
    #[inline(always)]
    pub fn row(&self, plane: usize, y: usize, block: usize) -> &[Halves] {
        let Layout { height, width, blocks, .. } = self.layout;
        if y >= height {
            return &[];
        }
        &self.values[((plane * self.layout.rows() + y) * blocks + block) * width..][..width]
    }
}

pub(super) struct Native<'a> {
    filters: &'a [Filters],
    instructions: Instructions,
    threads: usize,
    sizes: [usize; LAYERS + 1],
}

impl<'a> Native<'a> {
    pub fn new(model: &'a Model, instructions: Instructions, capacity: usize) -> Result<Self> {
        let filters = model.native.get_or_init(|| {
            let layers = model.layers.iter().zip(LEVELS);
            layers.map(|(layer, level)| Filters::new(layer, tile_side(level))).collect()
        });
        Ok(Self {
            filters,
            instructions,
            threads: threads::count()?,
            sizes: sizes(&model.layers, capacity),
        })
    }
}

impl Layers for Native<'_> {
    type Tensor = Tensor;

    fn convolve(&self, index: usize, input: Input<&Tensor>, extent: [usize; 3]) -> Result<Tensor> {
        let (filters, input) = (&self.filters[index], input.map(Tensor::rows));
        Tensor::new(extent, (filters.outputs(), self.sizes[index + 1]), |layout, values| {
            let side = filters.side;
            let all = layout.planes * layout.rows() / side;
            let enough = TILES_A_JOB.div_ceil(layout.width.div_ceil(side));
            let rows = enough.min(all.div_ceil(4 * self.threads)) * side;
            let floor = if index + 1 < LAYERS { 0.0 } else { f32::NEG_INFINITY };
            let bands = values.par_chunks_mut(rows * layout.row_length()).enumerate();
            bands.for_each(|(band, output)| {
                let first_row = band * rows;
                self.instructions.run(Band { filters, input, layout, first_row, floor, output });
            });
        })
    }
}

/// `capacity` is the pixels that the layers' memory is to have room for.
pub(super) fn predict(
    model: &Model,
    channels: Vec<Dense>,
    (canvas, capacity): (&Canvas, usize),
    readout: &Readout,
) -> Result<HostBlock> {
    let instructions = Instructions::widest();
    let native = Native::new(model, instructions, capacity)?;
    // One trip to the worker threads for all layers.
    threads::parallel(|| {
        let values: Vec<&[f32]> = channels.iter().map(Dense::host).collect::<Result<_>>()?;
        let features = features::of(&values, (canvas, native.sizes[0]), instructions)?;
        drop(channels);
        readout::of(&native.forward(features, canvas)?, canvas, readout, instructions)
    })?
}
