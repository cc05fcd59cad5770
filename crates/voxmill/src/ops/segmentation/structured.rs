//! Labelling, propagating and flooding along the steps of any structuring element.

use crate::internal::ExprInternals;
use crate::ops::common::connectivity::{Steps, as_mask};
use crate::ops::common::pixels::Pixels;
use crate::{Array, DType, Result};
use voxmill_core::primitives::array::scan;
use voxmill_core::primitives::regions::label::{Adjacency, label_by};
use voxmill_core::primitives::regions::reconstruct::reconstruct;
use voxmill_core::primitives::sequential::flood;
use voxmill_macros::internal_operation;

/// The regions of non-zero pixels, numbered in raster order. The structure is symmetric.
#[internal_operation]
fn labelled_by_structure(input: &Array, #[param(host)] structure: &Array) -> Result<Array> {
    let (steps, mask) = (Steps::from_middle(input, Some(structure))?, as_mask(input)?);
    match Adjacency::with_offsets(&steps.0) {
        Some(adjacency) => label_by(&mask, 0, adjacency),
        None if mask.size() == 0 => Array::zeros(mask.device(), mask.shape(), DType::U32),
        None => by_first_pixels(&mask, &steps),
    }
}

/// Each region learns its first pixel's position, and counts the first pixels up to there.
fn by_first_pixels(mask: &Array, steps: &Steps) -> Result<Array> {
    let (pixels, size) = (Pixels::of(mask), mask.size());
    let seed = pixels.eval(mask.ne(0).select(pixels.position(), size))?;
    let floor = (mask.eq(0).astype(seed.dtype()) * size).eval()?;
    let firsts = reconstruct(&seed, &floor, &steps.0, true)?;
    let counts = scan::sum(&pixels.eval(firsts.eq(pixels.position()))?.reshape(&[size])?, 0)?;
    pixels.eval((firsts.minimum(size - 1).gather(&counts) * mask).astype(DType::U32))
}

/// The markers spread by the image foresting transform, as int64.
#[internal_operation]
fn foresting_transform(
    input: &Array,
    markers: &Array,
    #[param(host)] structure: &Array,
) -> Result<Array> {
    flood::forest(input, markers, &Steps::from_middle(input, Some(structure))?.0)
}
