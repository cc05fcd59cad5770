//! Products of matrices.

use crate::internal::ExprInternals;
use crate::ops::common::operands::converted;
use crate::registry::Out;
use crate::{Array, DType, Index, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::matmul::multiply;
use voxmill_macros::operation;

/// The matrix product of two arrays.
///
/// The last two axes are the matrices, and those before them broadcast. An array of one axis is a
/// row on the left and a column on the right, and the result lacks that axis. Integers are exact
/// and wrap, except in a pipeline. For bool, the result is whether any pair is true.
///
/// Returns an array with the rows of `x1` and the columns of `x2`, in the type of their elementwise
/// product.
///
/// ```pycon
/// >>> print(vm.matmul([[1, 2], [3, 4]], [10, 1]))
/// [12 34]
/// ```
///
/// See also `multiply` and `transpose`.
#[operation(reach = Whole, voxel_size = Unknown, overflow = InDotProduct)]
pub fn matmul(
    /// The left factor.
    x1: &Array,
    /// The right factor, with as many rows as the left has columns.
    x2: &Array,
    out: Out,
) -> Result<Array> {
    let (left, right) = (x1.shape(), x2.shape());
    if left.is_empty() || left.last() != right.get(right.len().saturating_sub(2)) {
        let (left, right) = (Shape(left), Shape(right));
        bail!(
            Value,
            "x1 has shape {left} and x2 {right}: x1 must have a column for each row of x2"
        );
    }
    let dtype = (x1 * x2).dtype()?;
    // Wrapping the result does what narrower arithmetic would.
    let working = if dtype.size() < 4 { DType::U32 } else { dtype };
    let a = if left.len() == 1 { x1.slice(&[Index::NewAxis])? } else { x1.clone() };
    let b =
        if right.len() == 1 { x2.slice(&[Index::Ellipsis, Index::NewAxis])? } else { x2.clone() };
    let product = multiply(&converted(&a, Some(working))?, &converted(&b, Some(working))?)?;

    let (rows, columns) = (product.ndim() - 2, product.ndim() - 1);
    let is_added =
        |axis| (axis == rows && left.len() == 1) || (axis == columns && right.len() == 1);
    let kept = (0..product.ndim()).filter(|&axis| !is_added(axis));
    let shape: Vec<_> = kept.map(|axis| product.shape()[axis]).collect();
    converted(&product, Some(dtype))?.reshape(&shape)
}
