//! Removing the objects that an image's edge cuts.

use crate::internal::ExprInternals;
use crate::ops::common::connectivity::adjacency;
use crate::ops::common::label_inputs::{interior, refuse_floats};
use crate::ops::common::operands::ensure_shape;
use crate::registry::Out;
use crate::{Array, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::sum;
use voxmill_core::primitives::regions::label::{Regions, Test, keep};
use voxmill_macros::operation;

/// Clears the objects that touch the image's edge.
///
/// An object is a region of one value that is connected, if only by corners.
///
/// Returns labels of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.clear_border([1, 1, 0, 2, 2, 0, 3]))
/// [0 0 0 2 2 0 0]
/// ```
///
/// See also `remove_small_objects`, `keep_labels` and `relabel_sequential`.
#[operation(reach = Passes)]
pub fn clear_border(
    /// Integer labels or a mask, of 1 to 3 axes, with 0 for the background.
    labels: &Array,
    /// Objects with at most so many pixels between them and the edge are cleared too.
    #[param(default = 0, NonNegative)]
    buffer_size: usize,
    /// The value for cleared objects. All background gets it too, if some is at the edge.
    #[param(default = 0)]
    bgval: Scalar,
    /// An array that is 0 at the pixels which stand for the edge, in place of `buffer_size`.
    mask: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    refuse_floats("labels", labels)?;
    ensure_shape("mask", mask, labels)?;
    let objects = Regions::Objects(adjacency(labels, labels.ndim())?);
    if mask.is_none() && buffer_size == 0 && bgval.to_f64() == 0.0 {
        let axes = [3, 2, 1].map(|back| labels.ndim() >= back);
        let cleared = Expr::from(keep(labels, objects, Test::AtEdge(axes))?);
        return cleared.select(Expr::from(bgval).assigned_to(labels.dtype()), labels).eval();
    }
    let edge = match mask {
        Some(mask) => mask.eq(0).eval()?,
        None if labels.shape().iter().any(|length| (1..=buffer_size).contains(length)) => {
            let shape = Shape(labels.shape());
            bail!(Value, "buffer_size is {buffer_size}, and must be less than each side of {shape}")
        }
        None => (!&interior(labels, &vec![buffer_size + 1; labels.ndim()])?).eval()?,
    };
    let mut cleared = Expr::from(keep(labels, objects, Test::Seeded(&edge))?);
    if bgval.to_f64() != 0.0 && sum(&(labels.eq(0) & &edge).eval()?)?.to_f64() > 0.0 {
        cleared = cleared | labels.eq(0);
    }
    cleared.select(Expr::from(bgval).assigned_to(labels.dtype()), labels).eval()
}
