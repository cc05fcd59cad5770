//! Morphological active contours, in pyclesperanto's order of smoothing.

use crate::ops::segmentation::snakes::{Snake, checkerboard};
use crate::{Array, DType, Result};
use voxmill_macros::internal_operation;

/// Whether some line or plane through a pixel lies within the mask; or, for `inverted`, whether all
/// meet it.
#[internal_operation]
fn curvature_step(mask: &Array, inverted: bool) -> Result<Array> {
    Snake::new(mask, mask)?.by_lines(&mask.ne(0).eval()?, !inverted)
}

/// Chan and Vese's two regions of even brightness, from a mask or from a checkerboard.
#[internal_operation]
fn chan_vese(
    image: &Array,
    start: Option<&Array>,
    rounds: usize,
    smoothing: usize,
    weights: (f64, f64),
) -> Result<Array> {
    let start = start.map_or_else(|| checkerboard(image, 5), |it| it.ne(0).eval())?;
    // Every round erodes first, where scikit-image starts by dilating and alternates throughout.
    let turns = (0..rounds).map(|_| 1..smoothing.saturating_add(1));
    Snake::new(image, &start)?.part_regions(image, &start, turns, weights, DType::F32)
}
