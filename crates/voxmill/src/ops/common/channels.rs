//! scikit-image's `channel_axis`.

use super::axes::axis_among;
use crate::{Array, Index, Result};

/// All axes but the channels'.
pub(crate) fn spatial_axes(image: &Array, channel_axis: Option<i64>) -> Result<Vec<usize>> {
    let channels =
        channel_axis.map(|axis| axis_among(image.ndim(), axis, "channel_axis")).transpose()?;
    Ok((0..image.ndim()).filter(|&axis| Some(axis) != channels).collect())
}

/// Applies `filter` to the image with its channels as the first axis, and restores the order of axes.
pub(crate) fn with_channels_first(
    image: &Array,
    channel_axis: Option<i64>,
    filter: impl FnOnce(&Array) -> Result<Array>,
) -> Result<Array> {
    let Some(axis) = channel_axis else {
        return filter(&image.slice(&[Index::NewAxis])?)?.reshape(image.shape());
    };
    let axis = axis_among(image.ndim(), axis, "channel_axis")?;
    let mut order = [vec![axis], spatial_axes(image, channel_axis)?].concat();
    let filtered = filter(&image.transpose(&order)?)?;
    order.sort_unstable();
    order[..=axis].rotate_left(1);
    filtered.transpose(&order)?.copy()
}
