//! Labels in colours.

use super::channels::{Channels, stacked_along};
use crate::internal::ExprInternals;
use crate::ops::common::pixels::index_type;
use crate::ops::common::unit_scale::on_unit_scale;
use crate::{Array, Expr, Result};
use std::array::from_fn;
use voxmill_macros::internal_operation;

/// Each pixel's colour from its row of a palette, with the channels on `axis`.
///
/// A row holds red, green, blue, and the factor on the image that is added to them. A colour image
/// keeps only the share `saturation` of its own.
#[internal_operation]
fn painted_labels(
    rows: &Array,
    palette: &Array,
    image: Option<&Array>,
    saturation: f64,
    axis: usize,
) -> Result<Array> {
    let start = rows.astype(index_type(palette.size())) * 4;
    let [red, green, blue, factor]: [Expr; 4] = from_fn(|i| (&start + i).gather(palette));
    let paint = [red, green, blue];
    let Some(image) = image else { return stacked_along(rows, &paint, axis) };
    let real = |it: &Array| on_unit_scale(it.into(), it.dtype(), palette.dtype());
    let under = if image.ndim() == rows.ndim() {
        let grey = real(image) * factor;
        from_fn(|_| grey.clone())
    } else {
        let color = Channels::of(image, axis)?.map(real);
        let value = color[0].maximum(&color[1]).maximum(&color[2]);
        color.map(|it| (&value - (&value - it) * saturation) * &factor)
    };
    stacked_along(rows, &from_fn::<_, 3, _>(|i| &paint[i] + &under[i]), axis)
}
