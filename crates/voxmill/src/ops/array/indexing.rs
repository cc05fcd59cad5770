//! Positions of elements, and elements at positions.

use super::joining::flattened;
use crate::ops::common::axes::axis_among;
use crate::registry::{Out, choices};
use crate::{Array, DType, Key, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_macros::operation;

/// The positions of the elements that are not zero, in row-major order.
///
/// NaN is not zero.
///
/// Returns a tuple with one int64 array for each axis.
///
/// ```pycon
/// >>> rows, columns = vm.nonzero([[0, 7, 0], [3, 0, 5]])
/// >>> print(rows, columns)
/// [0 1 1] [1 0 2]
/// ```
///
/// See also `flatnonzero`, `where` and `take`.
#[operation(reach = Whole, gives = Coordinates)]
pub fn nonzero(
    /// The array, which has at least one axis.
    #[param(complex)]
    a: &Array,
) -> Result<Vec<Array>> {
    if a.ndim() == 0 {
        bail!(Value, "the array has no axes, so its element has no position");
    }
    Chosen::by(a)?.coordinates(a.shape())
}

/// The positions in the flattened array of the elements that are not zero.
///
/// Returns one row of int64 positions, in increasing order.
///
/// ```pycon
/// >>> print(vm.flatnonzero([[0, 7, 0], [3, 0, 5]]))
/// [1 3 5]
/// ```
///
/// See also `nonzero`, `ravel` and `take`.
#[operation(reach = Whole, gives = Values)]
pub fn flatnonzero(
    /// The array.
    #[param(complex)]
    a: &Array,
) -> Result<Array> {
    Ok(Chosen::by(a)?.coordinates(&[a.size()])?.remove(0))
}

/// What [`take`] does with an index outside the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TakeMode {
    /// It is an error. Negative indices count from the end.
    Raise,
    /// The axis repeats.
    Wrap,
    /// The nearer end is taken, so a negative index stands for 0.
    Clip,
}

choices!(TakeMode { "raise" => Raise, "wrap" => Wrap, "clip" => Clip });

/// The elements at some positions along an axis, such as a table's entry for each label.
///
/// Returns an array of the input's type. In its shape, the axes of `indices` stand in place of
/// `axis`.
///
/// ```pycon
/// >>> areas = [0, 25, 40]  # of the background and of labels 1 and 2
/// >>> print(vm.take(areas, [[1, 1, 0], [0, 2, 2]]))
/// [[25 25  0]
///  [ 0 40 40]]
/// ```
///
/// See also `map_array`, `nonzero` and `argsort`.
#[operation(reach = Whole, voxel_size = Unknown)]
pub fn take(
    /// The array.
    #[param(complex)]
    a: &Array,
    /// The positions, as integers.
    indices: &Array,
    /// The axis, by default that of the flattened array.
    axis: Option<i64>,
    out: Out,
    /// Whether an index outside the axis is an error, wraps round or stands for the nearer end.
    #[param(default = "raise")]
    mode: TakeMode,
) -> Result<Array> {
    let source = if axis.is_some() { a.clone() } else { flattened(a)? };
    let axis = axis_among(source.ndim(), axis.unwrap_or(0), "axis")?;
    let (length, dtype) = (source.shape()[axis] as i64, indices.dtype());
    if dtype.is_float() && indices.size() > 0 {
        bail!(Type, "indices holds {dtype}, and must hold integers");
    }
    let wide = indices.astype(if dtype == DType::U64 { dtype } else { DType::I64 });
    let indices = match mode {
        TakeMode::Wrap => (wide % length).eval()?,
        TakeMode::Clip => wide.minimum((length - 1).max(0)).maximum(0).eval()?,
        TakeMode::Raise if dtype == DType::Bool || dtype.is_float() => wide.eval()?,
        TakeMode::Raise => indices.clone(),
    };
    let mut keys = vec![Key::from(..); axis];
    keys.push((&indices).into());
    source.get(&keys)
}
