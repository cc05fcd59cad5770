//! Parameters about axes that several families take.

use crate::{Array, Index, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::volume;

/// One of `ndim` axes, counted from the front. `parameter` names it in the error.
pub(crate) fn axis_among(ndim: usize, axis: i64, parameter: &str) -> Result<usize> {
    let ndim = ndim as i64;
    if !(-ndim..ndim).contains(&axis) {
        bail!(Value, "{parameter} holds {axis}, and there are only {ndim} axes");
    }
    Ok(axis.rem_euclid(ndim) as usize)
}

/// Several, which must differ.
pub(crate) fn axes_among(ndim: usize, axes: &PerAxis<i64>, parameter: &str) -> Result<Vec<usize>> {
    let mut chosen = Vec::new();
    for &axis in axes.listed() {
        let axis = axis_among(ndim, axis, parameter)?;
        if chosen.contains(&axis) {
            bail!(Value, "{parameter} holds axis {axis} twice, and must name each at most once");
        }
        chosen.push(axis);
    }
    Ok(chosen)
}

/// The axes that `axes=` names; all of them if it is not given.
pub(crate) fn chosen_axes(input: &Array, axes: &Option<PerAxis<i64>>) -> Result<Vec<usize>> {
    axes.as_ref()
        .map_or(Ok((0..input.ndim()).collect()), |axes| axes_among(input.ndim(), axes, "axes"))
}

/// The size of a pixel along each of an image's 1 to 3 axes: 1 if `spacing=` is not given.
pub(crate) fn pixel_size(image: &Array, spacing: &Option<PerAxis<f64>>) -> Result<Vec<f64>> {
    volume(image.shape())?;
    spacing.as_ref().unwrap_or(&1.0.into()).expand(image.ndim(), "spacing")
}

/// The view at one place along an axis.
pub(crate) fn slice_at(array: &Array, axis: usize, at: usize) -> Result<Array> {
    array.slice(&index_along(array.ndim(), &[axis], (at as isize).into()))
}

/// Indices that take `index` along `axes`, and all of the other axes.
pub(crate) fn index_along(ndim: usize, axes: &[usize], index: Index) -> Vec<Index> {
    (0..ndim).map(|axis| if axes.contains(&axis) { index } else { (..).into() }).collect()
}
