//! clEsperanto's morphological Chan-Vese, which smooths in the same order in every round.

use crate::ops::segmentation::{checkerboard, region_snake};
use crate::{Array, DType, Result};
use voxmill_macros::internal_operation;

/// Without `start`, it begins with a checkerboard.
#[internal_operation]
fn chan_vese(
    image: &Array,
    start: Option<&Array>,
    rounds: usize,
    smoothing: usize,
    weights: (f64, f64),
) -> Result<Array> {
    let start = start.map_or_else(|| checkerboard(image, 5), |start| start.ne(0).eval())?;
    let round = |mask: Array, _| region_snake(image, &mask, (0, 1), smoothing, weights, DType::F32);
    (0..rounds).try_fold(start, round)
}
