//! Axes as NumPy numbers them, where negative ones count from the end.

use crate::{PerAxis, Result};
use voxmill_base::bail;

/// One of `ndim` axes, counted from the front. `parameter` names it in the error.
pub(super) fn axis_among(ndim: usize, axis: i64, parameter: &str) -> Result<usize> {
    let ndim = ndim as i64;
    if !(-ndim..ndim).contains(&axis) {
        bail!(Value, "{parameter} holds {axis}, and there are only {ndim} axes");
    }
    Ok(axis.rem_euclid(ndim) as usize)
}

/// Several, which must differ.
pub(super) fn axes_among(ndim: usize, axes: &PerAxis<i64>, parameter: &str) -> Result<Vec<usize>> {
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
