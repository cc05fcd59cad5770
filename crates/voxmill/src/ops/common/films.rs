//! Time series as arrays whose first axis is time.

use super::axes::slice_at;
use crate::{Array, DType, Result};
use voxmill_base::bail;
use voxmill_core::Shape;

/// `name` is the parameter that holds the film.
pub(crate) fn frames_of(name: &str, film: &Array) -> Result<Vec<Array>> {
    if !(2..=4).contains(&film.ndim()) || film.size() == 0 {
        let shape = Shape(film.shape());
        bail!(
            Value,
            "{name} has shape {shape}, and must have time and then 1 to 3 axes, none empty"
        );
    }
    (0..film.shape()[0]).map(|time| slice_at(film, 0, time)).collect()
}

/// A film of the same shape, with what `change` makes of each time point's frame.
pub(crate) fn each_frame(
    film: &Array,
    dtype: DType,
    change: impl Fn(usize, &Array) -> Result<Array>,
) -> Result<Array> {
    let result = Array::empty(film.device(), film.shape(), dtype)?;
    for time in 0..film.shape()[0] {
        slice_at(&result, 0, time)?.assign(&change(time, &slice_at(film, 0, time)?)?)?;
    }
    Ok(result)
}
