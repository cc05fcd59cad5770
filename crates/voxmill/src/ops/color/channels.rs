//! Taking a colour image apart, and putting a result's channels where the image's were.

use super::matrix::Color;
use crate::ops::common::axes::{axis_among, slice_at};
use crate::ops::common::pixels::Pixels;
use crate::{Array, Expr, Result};
use voxmill_base::bail;
use voxmill_core::Shape;

/// The axis of an image's three channels: the given one, or else the last, or else the first.
pub(super) fn color_axis(image: &Array, channel_axis: Option<i64>) -> Result<usize> {
    let shape = Shape(image.shape());
    match (channel_axis, image.shape()) {
        (None, [.., 3]) => Ok(image.ndim() - 1),
        (None, [3, ..]) => Ok(0),
        (None, _) => bail!(
            Value,
            "the image has shape {shape}, and needs 3 channels first, last or on channel_axis"
        ),
        (Some(axis), lengths) => match axis_among(image.ndim(), axis, "channel_axis")? {
            own if lengths[own] == 3 => Ok(own),
            _ => bail!(Value, "the image has shape {shape}, and needs 3 channels on axis {axis}"),
        },
    }
}

/// The reach of an operation that sees all channels of a pixel, and no other pixel.
pub(super) fn across_channels(image: &Array, channel_axis: Option<i64>) -> Result<Vec<usize>> {
    let channels = color_axis(image, channel_axis)?;
    Ok((0..image.ndim()).map(|axis| if axis == channels { 3 } else { 0 }).collect())
}

/// Views of an image's first three channels.
pub(super) struct Channels {
    pub views: [Array; 3],
    axis: usize,
}

impl Channels {
    pub fn of(image: &Array, axis: usize) -> Result<Self> {
        if image.shape().get(axis).is_none_or(|&length| length < 3) {
            let shape = Shape(image.shape());
            bail!(Value, "the image has shape {shape}, and needs 3 channels on axis {axis}");
        }
        let [first, second, third] = [0, 1, 2].map(|channel| slice_at(image, axis, channel));
        Ok(Self { views: [first?, second?, third?], axis })
    }

    pub fn map(&self, formula: impl Fn(&Array) -> Expr) -> Color {
        self.views.each_ref().map(formula)
    }

    pub fn joined(&self, formulas: &[Expr]) -> Result<Array> {
        stacked_along(&self.views[0], formulas, self.axis)
    }
}

/// Formulas over the pixels of `plane`, in one pass, along a new axis.
pub(super) fn stacked_along(plane: &Array, formulas: &[Expr], axis: usize) -> Result<Array> {
    let pixels = Pixels::of(plane);
    match axis_among(plane.ndim() + 1, axis as i64, "channel_axis")? {
        last if last == plane.ndim() => pixels.eval_interleaved(formulas),
        0 => pixels.eval_planes(formulas),
        _ => {
            let mut order = Vec::from_iter(0..=plane.ndim());
            order[..=axis].rotate_left(1);
            pixels.eval_planes(formulas)?.transpose(&order)?.copy()
        }
    }
}
