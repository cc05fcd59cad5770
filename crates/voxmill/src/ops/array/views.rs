//! The same elements in another shape or order. Results share them with the input, as in NumPy.

use crate::ops::common::axes::{axes_among, axis_among, index_along};
use crate::registry::{Convert, Out, choices};
use crate::{Array, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::operation;

/// The order in which elements are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The last axis changes fastest.
    C,
    /// The first axis changes fastest.
    F,
}

choices!(Order { "C" => C, "F" => F });

/// The same elements in another shape.
///
/// Returns a view, which shares its elements with the input. It is a copy only if axes must be
/// joined that have gaps between them in memory.
///
/// ```pycon
/// >>> print(vm.reshape([1, 2, 3, 4, 5, 6], (2, -1)))
/// [[1 2 3]
///  [4 5 6]]
/// ```
///
/// See also `ravel`, `expand_dims` and `transpose`.
#[operation(reach = Whole, voxel_size = Unknown)]
pub fn reshape(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The new shape. One length may be -1, which stands for what the others leave.
    shape: PerAxis<i64>,
    /// The order in which elements are read and placed.
    #[param(default = "C")]
    order: Order,
) -> Result<Array> {
    let (known, open): (Vec<i64>, Vec<_>) = shape.listed().iter().partition(|&&it| it >= 0);
    let size = known.iter().fold(1usize, |size, &length| size.saturating_mul(length as usize));
    let fits = match open[..] {
        [] => size == a.size(),
        [-1] => size > 0 && a.size().is_multiple_of(size),
        _ => false,
    };
    if !fits {
        let (shape, count) = (shape.into_value(), a.size());
        bail!(Value, "shape is {shape}, and must hold the array's {count} elements");
    }
    let length = |&given: &i64| usize::try_from(given).unwrap_or_else(|_| a.size() / size);
    let lengths = shape.listed().iter().map(length);
    match order {
        Order::C => a.reshape(&lengths.collect::<Vec<_>>()),
        Order::F => reversed(&reversed(a)?.reshape(&lengths.rev().collect::<Vec<_>>())?),
    }
}

/// All the elements in one row.
///
/// Returns a view if the elements are evenly spaced in memory, and otherwise a copy.
///
/// ```pycon
/// >>> print(vm.ravel([[1, 2], [3, 4]]))
/// [1 2 3 4]
/// ```
///
/// See also `reshape` and `flatnonzero`.
#[operation(reach = Whole, voxel_size = Unknown)]
pub fn ravel(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The order in which elements are read.
    #[param(default = "C")]
    order: Order,
) -> Result<Array> {
    reshape(a, -1).order(order).run()
}

/// A view with the axes in another order.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> print(vm.transpose([[1, 2, 3], [4, 5, 6]]))
/// [[1 4]
///  [2 5]
///  [3 6]]
/// ```
///
/// See also `swapaxes` and `moveaxis`.
#[operation(reach = View, voxel_size = Changed(|voxels| Some(voxels.along(transposed(a, &axes).ok()?))))]
pub fn transpose(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The array's axis for each axis of the result. By default they are reversed.
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    a.transpose(&transposed(a, &axes)?)
}

fn transposed(a: &Array, axes: &Option<PerAxis<i64>>) -> Result<Vec<usize>> {
    match axes {
        Some(axes) => axes_among(a.ndim(), axes, "axes"),
        None => Ok((0..a.ndim()).rev().collect()),
    }
}

fn reversed(a: &Array) -> Result<Array> {
    a.transpose(&transposed(a, &None)?)
}

/// A view with two axes exchanged.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> stack = vm.zeros((10, 64, 48))  # z, y, x
/// >>> vm.swapaxes(stack, 0, 1).shape  # side views: y, z, x
/// (64, 10, 48)
/// ```
///
/// See also `transpose` and `moveaxis`.
#[operation(reach = View, voxel_size = Changed(|voxels| Some(voxels.along(swapped(a, axis1, axis2).ok()?))))]
pub fn swapaxes(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// One axis.
    axis1: i64,
    /// The other.
    axis2: i64,
) -> Result<Array> {
    a.transpose(&swapped(a, axis1, axis2)?)
}

fn swapped(a: &Array, axis1: i64, axis2: i64) -> Result<Vec<usize>> {
    let mut axes: Vec<_> = (0..a.ndim()).collect();
    axes.swap(axis_among(a.ndim(), axis1, "axis1")?, axis_among(a.ndim(), axis2, "axis2")?);
    Ok(axes)
}

/// A view with some axes in new places, and the others in their order.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> rgb = vm.zeros((64, 48, 3))
/// >>> vm.moveaxis(rgb, -1, 0).shape
/// (3, 64, 48)
/// ```
///
/// See also `transpose` and `swapaxes`.
#[operation(reach = View, voxel_size = Changed(|voxels| {
    Some(voxels.along(moved(a, &source, &destination).ok()?))
}))]
pub fn moveaxis(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The axes to move.
    source: PerAxis<i64>,
    /// The new place of each.
    destination: PerAxis<i64>,
) -> Result<Array> {
    a.transpose(&moved(a, &source, &destination)?)
}

fn moved(a: &Array, source: &PerAxis<i64>, destination: &PerAxis<i64>) -> Result<Vec<usize>> {
    let moved = axes_among(a.ndim(), source, "source")?;
    let places = axes_among(a.ndim(), destination, "destination")?;
    if moved.len() != places.len() {
        bail!(Value, "source has {} axes, and destination {}", moved.len(), places.len());
    }
    let mut others = (0..a.ndim()).filter(|axis| !moved.contains(axis));
    let axis_at = |place| match places.iter().position(|&it| it == place) {
        Some(which) => Some(moved[which]),
        None => others.next(),
    };
    Ok((0..a.ndim()).filter_map(axis_at).collect())
}

/// A view without axes of length 1.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> vm.squeeze(vm.zeros((1, 64, 48))).shape
/// (64, 48)
/// ```
///
/// See also `expand_dims` and `reshape`.
#[operation(reach = View, voxel_size = Changed(|voxels| Some(voxels.without(&squeezed(a, &axis).ok()?))))]
pub fn squeeze(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The axes to drop, by default all of length 1.
    axis: Option<PerAxis<i64>>,
) -> Result<Array> {
    a.slice(&index_along(a.ndim(), &squeezed(a, &axis)?, Index::At(0)))
}

fn squeezed(a: &Array, axis: &Option<PerAxis<i64>>) -> Result<Vec<usize>> {
    let dropped = match axis {
        Some(axes) => axes_among(a.ndim(), axes, "axis")?,
        None => (0..a.ndim()).filter(|&axis| a.shape()[axis] == 1).collect(),
    };
    if let Some(&axis) = dropped.iter().find(|&&axis| a.shape()[axis] != 1) {
        bail!(Value, "axis {axis} of shape {} must have length 1", Shape(a.shape()));
    }
    Ok(dropped)
}

/// A view with new axes of length 1.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> vm.expand_dims(vm.zeros((64, 48)), 0).shape
/// (1, 64, 48)
/// ```
///
/// See also `squeeze` and `stack`.
#[operation(reach = View, voxel_size = Kept)]
pub fn expand_dims(
    /// The array.
    #[param(as_stored, complex)]
    a: &Array,
    /// The new axes' places in the result.
    axis: PerAxis<i64>,
) -> Result<Array> {
    let ndim = a.ndim() + axis.listed().len();
    a.slice(&index_along(ndim, &axes_among(ndim, &axis, "axis")?, Index::NewAxis))
}

/// A view that repeats the elements to a larger shape. It cannot be written where it repeats them.
///
/// Returns a view of the given shape, which shares its elements with the input.
///
/// ```pycon
/// >>> print(vm.broadcast_to([1, 2, 3], (2, 3)))
/// [[1 2 3]
///  [1 2 3]]
/// ```
///
/// See also `expand_dims` and `stack`.
#[operation(reach = View, voxel_size = Kept)]
pub fn broadcast_to(
    /// The array.
    #[param(as_stored, complex)]
    array: &Array,
    /// The result's shape.
    #[param(NonNegative)]
    shape: PerAxis<usize>,
) -> Result<Array> {
    array.broadcast_to(shape.listed())
}

/// A view with the elements in reverse order along some axes.
///
/// Returns a view, which shares its elements with the input.
///
/// ```pycon
/// >>> print(vm.flip([[1, 2, 3], [4, 5, 6]], axis=1))
/// [[3 2 1]
///  [6 5 4]]
/// ```
///
/// See also `rotate`, `roll` and `transpose`.
#[operation(reach = View, voxel_size = Kept)]
pub fn flip(
    /// The array.
    #[param(as_stored, complex)]
    m: &Array,
    /// The axes to reverse, by default all.
    axis: Option<PerAxis<i64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let axes = match axis {
        Some(axes) => axes_among(m.ndim(), &axes, "axis")?,
        None => (0..m.ndim()).collect(),
    };
    m.slice(&index_along(m.ndim(), &axes, Index::Range { start: None, stop: None, step: -1 }))
}
