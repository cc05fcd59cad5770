//! New arrays put together from pieces of others.

use crate::ops::common::axes::{axis_among, index_along};
use crate::registry::Out;
use crate::{Array, DType, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::copy::assemble;
use voxmill_core::{Shape, promote};
use voxmill_macros::operation;

/// Arrays joined along one of their existing axes.
///
/// Returns the joined array. It has the type that their sum would have, unless `dtype` is given.
///
/// ```pycon
/// >>> print(vm.concatenate([np.array([1, 2]), np.array([3, 4, 5])]))
/// [1 2 3 4 5]
/// ```
///
/// See also `stack` and `pad`.
#[operation(reach = Whole, voxel_size = Extended)]
pub fn concatenate(
    /// The arrays, whose shapes agree along the other axes.
    #[param(complex)]
    arrays: Vec<Array>,
    /// The axis to join along. With `None` the arrays are flattened first.
    #[param(default = 0)]
    axis: Option<i64>,
    out: Out,
    /// The result's type, to which the arrays are converted as by `astype`.
    #[param(keyword, complex)]
    dtype: Option<DType>,
) -> Result<Array> {
    match axis {
        Some(axis) => joined(arrays, axis, dtype),
        None => joined(arrays.iter().map(flattened).collect::<Result<_>>()?, 0, dtype),
    }
}

/// Arrays of one shape joined along a new axis.
///
/// Returns an array with one more axis. It has the type that their sum would have, unless `dtype`
/// is given.
///
/// ```pycon
/// >>> planes = [np.zeros((4, 5)), np.ones((4, 5))]
/// >>> vm.stack(planes).shape
/// (2, 4, 5)
/// ```
///
/// See also `concatenate` and `expand_dims`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn stack(
    /// The arrays.
    #[param(complex)]
    arrays: Vec<Array>,
    /// The new axis's place in the result.
    #[param(default = 0)]
    axis: i64,
    out: Out,
    /// The result's type, to which the arrays are converted as by `astype`.
    #[param(keyword, complex)]
    dtype: Option<DType>,
) -> Result<Array> {
    if let Some([first, other]) = arrays.windows(2).find(|pair| pair[0].shape() != pair[1].shape())
    {
        let (first, other) = (Shape(first.shape()), Shape(other.shape()));
        bail!(Value, "arrays holds the shapes {first} and {other}, which must be equal");
    }
    let layers = arrays.iter().map(|array| super::expand_dims(array, axis).run());
    joined(layers.collect::<Result<_>>()?, axis, dtype)
}

pub(super) fn flattened(array: &Array) -> Result<Array> {
    array.reshape(&[array.size()])
}

fn joined(arrays: Vec<Array>, axis: i64, dtype: Option<DType>) -> Result<Array> {
    let Some(first) = arrays.first() else {
        bail!(Value, "arrays is empty, and must hold at least one array");
    };
    let (axis, mut shape) = (axis_among(first.ndim(), axis, "axis")?, first.shape().to_vec());
    shape[axis] = 0;
    let mut pieces = Vec::new();
    for array in &arrays {
        let agrees = |other| other == axis || array.shape()[other] == shape[other];
        if array.ndim() != shape.len() || !(0..shape.len()).all(agrees) {
            let (first, other) = (Shape(first.shape()), Shape(array.shape()));
            bail!(
                Value,
                "arrays holds the shapes {first} and {other}, which may differ only along axis {axis}"
            );
        }
        let start = shape[axis];
        shape[axis] = start.saturating_add(array.shape()[axis]);
        let place = (start as isize..shape[axis] as isize).into();
        pieces.push((index_along(shape.len(), &[axis], place), array.clone()));
    }
    let common = arrays.iter().map(Array::dtype).fold(DType::Bool, promote);
    assemble(first.device(), &shape, dtype.unwrap_or(common), pieces)
}

/// The elements moved along axes, where those that leave at one end come back at the other.
///
/// Returns a new array of the input's shape and type.
///
/// ```pycon
/// >>> print(vm.roll([1, 2, 3, 4], 1))
/// [4 1 2 3]
/// ```
///
/// See also `shift`, `flip` and `fftshift`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn roll(
    /// The array.
    #[param(complex)]
    a: &Array,
    /// How many places the elements move toward higher indices.
    shift: PerAxis<i64>,
    /// The axis for each shift. By default the array is rolled as if it were flat.
    axis: Option<PerAxis<i64>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let source = if axis.is_some() { a.clone() } else { flattened(a)? };
    let (shifts, axes) = (shift.listed(), axis.as_ref().map_or(&[0][..], PerAxis::listed));
    let count = if shifts.len() == 1 { axes.len() } else { shifts.len() };
    if axes.len() != 1 && axes.len() != count {
        bail!(Value, "shift has {count} values, and must have one for each of {} axes", axes.len());
    }
    let mut totals = vec![0; source.ndim()];
    for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(count) {
        totals[axis_among(source.ndim(), axis, "axis")?] += i128::from(shift);
    }

    // Each axis cuts every piece in two, which change places.
    let mut pieces: Vec<(Vec<Index>, Vec<Index>)> = vec![Default::default()];
    for (&length, total) in source.shape().iter().zip(totals) {
        let (length, moved) = (length as isize, total.rem_euclid(length.max(1) as i128) as isize);
        let halves = [(moved..length, 0..length - moved), (0..moved, length - moved..length)];
        let cut = |(to, from): &(Vec<Index>, Vec<Index>)| {
            let extended = |front: &[Index], last: Index| [front, &[last]].concat();
            halves.clone().map(|it| (extended(to, it.0.into()), extended(from, it.1.into())))
        };
        pieces = pieces.iter().flat_map(cut).collect();
    }
    let pieces = pieces.into_iter().map(|(to, from)| Ok((to, source.slice(&from)?)));
    let pieces = pieces.collect::<Result<Vec<_>>>()?;
    assemble(a.device(), source.shape(), a.dtype(), pieces)?.reshape(a.shape())
}
