//! Numbering connected regions.

use crate::ops::common::connectivity::adjacency;
use crate::registry::Out;
use crate::{Array, DType, Result};
use voxmill_core::primitives;
use voxmill_macros::operation;

/// Numbers the connected regions of equal value.
///
/// Returns uint32 labels in the input's shape. The background is 0, and the regions count from 1 in
/// the raster order of their first pixels.
///
/// ```pycon
/// >>> print(vm.label([[1, 1, 0, 1], [0, 0, 0, 1], [1, 0, 0, 0]]))
/// [[1 1 0 2]
///  [0 0 0 2]
///  [3 0 0 0]]
/// ```
///
/// See also `threshold`, `watershed` and `regionprops_table`.
#[operation(reach = Passes)]
pub fn label(
    /// A mask or an integer image, of 1 to 3 axes. Floats are truncated to integers.
    label_image: &Array,
    /// The value that gets the label 0, by default 0.
    background: Option<i64>,
    /// Along how many axes at once a step to a neighbour may go: 1 for faces only, and by default
    /// all, which includes corners.
    #[param(keyword, Positive)]
    connectivity: Option<usize>,
    out: Out,
) -> Result<Array> {
    let connectivity = connectivity.unwrap_or(label_image.ndim());
    adjacency(label_image, connectivity)?;
    let whole = match label_image.dtype().is_float() {
        true => &label_image.astype(DType::I64).eval()?,
        false => label_image,
    };
    primitives::regions::label::label(whole, background.unwrap_or(0).into(), connectivity)
}
