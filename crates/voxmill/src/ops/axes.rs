//! Parameters about axes that several families take.

use crate::{Array, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::volume;

/// The axes that `axes=` names, counted from the front; all of them if it is not given.
pub(crate) fn chosen_axes(input: &Array, axes: &Option<PerAxis<i64>>) -> Result<Vec<usize>> {
    let ndim = input.ndim() as i64;
    let Some(axes) = axes else { return Ok((0..input.ndim()).collect()) };
    let mut chosen = Vec::new();
    for &axis in axes.listed() {
        if !(-ndim..ndim).contains(&axis) {
            bail!(Value, "axes holds {axis}, and the input has only {ndim} axes");
        }
        let axis = axis.rem_euclid(ndim) as usize;
        if chosen.contains(&axis) {
            bail!(Value, "axes holds axis {axis} twice, and must name each at most once");
        }
        chosen.push(axis);
    }
    Ok(chosen)
}

/// The size of a pixel along each of an image's 1 to 3 axes: 1 if `spacing=` is not given.
pub(crate) fn pixel_size(image: &Array, spacing: &Option<PerAxis<f64>>) -> Result<Vec<f64>> {
    volume(image.shape())?;
    spacing.as_ref().unwrap_or(&1.0.into()).expand(image.ndim(), "spacing")
}
