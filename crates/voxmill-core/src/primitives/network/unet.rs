//! How the layers are connected, and how far that lets a result look.

use super::canvas::{CELL, Canvas};
use super::model::{BLOCK, Layer};
use std::ops::Range;
use voxmill_base::Result;

pub(super) const LAYERS: usize = 15;
/// Each layer's positions stand for squares of 2 to this power of pixels.
pub(super) const LEVELS: [usize; LAYERS] = [1, 1, 2, 2, 3, 3, 4, 4, 4, 3, 3, 2, 2, 1, 1];
/// Pooling and the native tiles repeat after so many pixels.
pub(super) const PERIOD: usize = 32;

/// Which of five blocks of memory the features and each layer's result take. The skips have their own.
const BLOCKS: [usize; LAYERS + 1] = [0, 1, 2, 1, 3, 1, 4, 0, 1, 0, 1, 0, 1, 0, 1, 0];

/// The bytes for the features and each layer's result, with room for so many pixels. Results that
/// can share a block ask for one size, so that the pool gives them the same.
pub(super) fn sizes(layers: &[Layer], pixels: usize) -> [usize; LAYERS + 1] {
    let own = |at: usize| match at.checked_sub(1) {
        Some(index) => (pixels >> (2 * LEVELS[index])) * layers[index].outputs * 2,
        None => pixels / 4 * BLOCK * 2,
    };
    BLOCKS.map(|block| (0..=LAYERS).filter(|&at| BLOCKS[at] == block).map(own).max().unwrap_or(0))
}

/// What a convolution reads. The step between two levels is fused into it.
#[derive(Clone, Copy)]
pub(super) enum Input<T> {
    Same(T),
    /// The greatest of each 2x2 positions of the finer level.
    Pooled(T),
    /// The coarser level with each position repeated 2x2, plus what this level had before.
    Joined(T, T),
}

impl<T> Input<T> {
    pub fn map<U>(self, change: impl Fn(T) -> U) -> Input<U> {
        match self {
            Self::Same(values) => Input::Same(change(values)),
            Self::Pooled(finer) => Input::Pooled(change(finer)),
            Self::Joined(coarser, skip) => Input::Joined(change(coarser), change(skip)),
        }
    }
}

/// A device's way to run a layer, with a ReLU after all but the last.
pub(super) trait Layers {
    type Tensor;

    /// `extent` is the result's number of planes, rows and columns.
    fn convolve(
        &self,
        index: usize,
        input: Input<&Self::Tensor>,
        extent: [usize; 3],
    ) -> Result<Self::Tensor>;

    fn forward(&self, mut values: Self::Tensor, canvas: &Canvas) -> Result<Self::Tensor> {
        let mut skips = Vec::new();
        for (index, &level) in LEVELS.iter().enumerate() {
            let (extent, before) = (canvas.extent_at(level), LEVELS[index.saturating_sub(1)]);
            values = if level > before {
                let pooled = self.convolve(index, Input::Pooled(&values), extent)?;
                skips.push(values);
                pooled
            } else if let Some(skip) = skips.pop_if(|_| level < before) {
                self.convolve(index, Input::Joined(&values, &skip), extent)?
            } else {
                self.convolve(index, Input::Same(&values), extent)?
            };
        }
        Ok(values)
    }
}

/// The side of the native tiles at a level. Their rounding errors spread across a tile of 4, which
/// at the coarse levels would reach too far.
pub(super) fn tile_side(level: usize) -> usize {
    if level <= 2 { 4 } else { 2 }
}

/// All pixels along an axis that can change a bit of the results for some pixels.
pub(super) fn context(pixels: Range<usize>) -> Range<isize> {
    let start = |mut at: isize| {
        for level in LEVELS.into_iter().rev() {
            let position = at >> level;
            let within = if tile_side(level) == 4 { position & 3 } else { 0 };
            at = (position - within.max(1)) << level;
        }
        (at.div_euclid(CELL as isize) - 2) * CELL as isize
    };
    // All grids are their own mirror images.
    start(pixels.start as isize)..-start(-(pixels.end as isize))
}
