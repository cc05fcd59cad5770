//! The transform's filters by themselves. They run along the first axis, which is mirrored with its
//! end samples repeated, and give float32 unless the array is float64.

use super::as_type;
use super::filters::{check_trees, check_weights};
use crate::internal::ErrorContext;
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::transform::filter_bank::{Extension, Filter, along};

/// Convolves each column with up to 128 weights. An even number of them gives one more row, with
/// the results between the samples.
pub fn colfilter(x: &Array, h: &[f64]) -> Result<Array> {
    let filter = check_weights("h", h, None).map(|()| Filter::plain(h));
    let more = usize::from(h.len().is_multiple_of(2));
    filter.and_then(|it| filtered(x, &it, 1, more)).map_err(|it| it.in_operation("colfilter"))
}

/// Filters the even rows with `ha` and the odd ones with `hb`, and keeps half of each. The filters
/// have the same even length, and the rows are a multiple of 4.
pub fn coldfilt(x: &Array, ha: &[f64], hb: &[f64]) -> Result<Array> {
    let filter = check_trees(["ha", "hb"], [ha, hb]).map(|()| Filter::decimating(ha, hb));
    filter.and_then(|it| filtered(x, &it, 4, 0)).map_err(|it| it.in_operation("coldfilt"))
}

/// The way back from [`coldfilt`], which doubles an even number of rows.
pub fn colifilt(x: &Array, ha: &[f64], hb: &[f64]) -> Result<Array> {
    let filter = check_trees(["ha", "hb"], [ha, hb]).map(|()| Filter::interpolating(ha, hb));
    filter.and_then(|it| filtered(x, &it, 2, 0)).map_err(|it| it.in_operation("colifilt"))
}

fn filtered(x: &Array, filter: &Filter, unit: usize, more: usize) -> Result<Array> {
    let (shape, rows) = (Shape(x.shape()), x.shape().first().copied().unwrap_or(0));
    if rows == 0 || x.size() == 0 {
        bail!(Value, "X has shape {shape}, and must have at least one axis, and none empty");
    } else if rows % unit != 0 {
        bail!(Value, "X has shape {shape}, and its rows must be a multiple of {unit}");
    }
    let x = as_type("X", x, x.dtype().float_result())?;
    along(&[(&x, filter)], 0, Extension::none(rows), 0..filter.results_of(rows) + more)
}
