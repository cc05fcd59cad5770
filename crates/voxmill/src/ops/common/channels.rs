//! scikit-image's `channel_axis`.

use super::axes::axis_among;
use crate::{Array, Index, Result};

/// All axes but the channels'.
pub(crate) fn spatial_axes(image: &Array, channel_axis: Option<i64>) -> Result<Vec<usize>> {
    let channels =
        channel_axis.map(|axis| axis_among(image.ndim(), axis, "channel_axis")).transpose()?;
    Ok((0..image.ndim()).filter(|&axis| Some(axis) != channels).collect())
}

/// A view with the channels as its first axis, which is new if there are none.
pub(crate) fn channels_first(image: &Array, channel_axis: Option<i64>) -> Result<Array> {
    let Some(axis) = channel_axis else { return image.slice(&[Index::NewAxis]) };
    let first = vec![axis_among(image.ndim(), axis, "channel_axis")?];
    image.transpose(&[first, spatial_axes(image, channel_axis)?].concat())
}

/// Applies `filter` to the image with its channels as the first axis, and restores the order of axes.
pub(crate) fn with_channels_first(
    image: &Array,
    channel_axis: Option<i64>,
    filter: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let filtered = filter(&channels_first(image, channel_axis)?)?;
    let Some(axis) = channel_axis else { return filtered.reshape(image.shape()) };
    let axis = axis_among(image.ndim(), axis, "channel_axis")?;
    let mut order = Vec::from_iter(0..image.ndim());
    order[..=axis].rotate_left(1);
    filtered.transpose(&order)?.copy()
}
