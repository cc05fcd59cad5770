//! Smoothing that keeps edges.

use crate::ops::common::channels::{spatial_axes, with_channels_first};
use crate::ops::common::finite_stats::{finite_deviation, finite_span};
use crate::registry::Out;
use crate::{Array, Index, Mode, PadMode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::fused::{bilateral, tv};
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

const MAX_CHANNELS: usize = 16;
const MAX_WINDOW: usize = 1 << 20;

/// Averages each pixel with its neighbours, weighted by Gaussians of their distance and of their
/// difference in value.
///
/// A window that is not finite gives NaN. scikit-image 0.26 gives other values: its spatial weights
/// are off centre, and it divides a difference in colour by the number of channels.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> noisy = [10, 12, 8, 10, 90, 92, 88, 90]
/// >>> smooth = vm.denoise_bilateral(noisy, sigma_color=10, sigma_spatial=2, mode="edge")
/// >>> print(smooth.round())
/// [10. 10. 10. 10. 90. 90. 90. 90.]
/// ```
///
/// See also `denoise_tv_chambolle`, `median_filter` and `kuwahara_filter`.
#[operation(temporaries = 3, reach = Window({
    let (axes, radius) = (spatial_axes(image, channel_axis)?, window_radius(win_size, sigma_spatial));
    let is_local = |axis| sigma_color.is_some() && axes.contains(&axis);
    Ok((0..image.ndim()).map(|axis| if is_local(axis) { radius } else { image.shape()[axis] }).collect())
}), defaults = Ok(vec![("sigma_color", sigma_color.map_or_else(|| finite_deviation(image), Ok)?)]))]
pub fn denoise_bilateral(
    /// The image, of 1 to 3 axes beside its channels.
    image: &Array,
    /// The window's length in pixels, of which an even one loses 1. By default it reaches three times
    /// `sigma_spatial` each way, and at least 2 pixels.
    #[param(Positive)]
    win_size: Option<usize>,
    /// The standard deviation of the weights by difference, in the data's units. By default that of
    /// the image's finite values.
    #[param(Positive)]
    sigma_color: Option<f64>,
    /// The standard deviation of the weights by distance, in pixels.
    #[param(default = 1, Positive, length)]
    sigma_spatial: f64,
    /// The size of scikit-image's table of weights. It changes nothing here, where each weight is computed.
    #[param(default = 10000, Positive)]
    bins: usize,
    /// How the image continues past its edges, as in `numpy.pad`.
    #[param(default = "constant")]
    mode: PadMode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0)]
    cval: Scalar,
    /// The axis of up to 16 channels. The difference between two pixels is then their Euclidean distance.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let radius = window_radius(win_size, sigma_spatial);
    let _ = bins;
    let mode = match mode {
        PadMode::Constant => Mode::Constant,
        PadMode::Edge => Mode::Nearest,
        PadMode::Symmetric => Mode::Reflect,
        PadMode::Reflect => Mode::Mirror,
        PadMode::Wrap => Mode::Wrap,
    };
    with_channels_first(image, channel_axis, |channels| {
        let (count, shape) = (channels.shape()[0], &channels.shape()[1..]);
        volume(shape)?;
        if count > MAX_CHANNELS {
            bail!(Value, "channel_axis has {count} channels, and may have at most {MAX_CHANNELS}");
        }
        let length = radius.saturating_mul(2).saturating_add(1);
        if length.saturating_pow(shape.len() as u32) > MAX_WINDOW {
            bail!(
                Value,
                "win_size or sigma_spatial makes the window {length} pixels wide, and it may hold at most {MAX_WINDOW} in all"
            );
        }
        let sigma_color = sigma_color.map_or_else(|| finite_deviation(image), Ok)?;
        if image.size() == 0 || sigma_color == 0.0 {
            return unchanged(channels);
        }
        let constant = cval.to_f64();
        let window = bilateral::Window { radius, sigma_spatial, sigma_color, mode, constant };
        bilateral::average(channels, &window)
    })
}

fn window_radius(win_size: Option<usize>, sigma_spatial: f64) -> usize {
    win_size.map_or(((3.0 * sigma_spatial).ceil() as usize).max(2), |size| (size - 1) / 2)
}

/// Flattens noise into even patches, by Chambolle's minimisation of the total variation.
///
/// A pixel that is not finite stays as it is, and its neighbours treat it as the image's edge.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> noisy = [10, 12, 8, 10, 90, 92, 88, 90]  # each patch moves by weight / its length
/// >>> print(vm.denoise_tv_chambolle(noisy, weight=8, eps=0).round())
/// [12. 12. 12. 12. 88. 88. 88. 88.]
/// ```
///
/// See also `denoise_bilateral` and `denoise_dtcwt`.
#[operation(temporaries = 7, reach = Unbounded, defaults = Ok(vec![("weight", weight_for(image, weight)?)]))]
pub fn denoise_tv_chambolle(
    /// The image, of 1 to 3 axes beside its channels.
    image: &Array,
    /// How strongly to denoise, in the data's units. By default a tenth of the data's range.
    #[param(NonNegative)]
    weight: Option<f64>,
    /// It stops when a round changes the cost by less than this share of the first cost.
    #[param(default = 0.0002, NonNegative)]
    eps: f64,
    /// The most rounds. The first only measures the image.
    #[param(default = 200, Within(1, 100_000))]
    max_num_iter: usize,
    /// The axis of the channels, which are denoised apart.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    with_channels_first(image, channel_axis, |channels| {
        volume(&channels.shape()[1..])?;
        let weight = weight_for(image, weight)?;
        if image.size() == 0 || weight == 0.0 {
            return unchanged(channels);
        }
        let denoise =
            |index| tv::denoise(&channels.slice(&[Index::At(index)])?, weight, eps, max_num_iter);
        match &(0..channels.shape()[0] as isize).map(denoise).collect::<Result<Vec<_>>>()?[..] {
            [only] => only.reshape(channels.shape()),
            each => crate::ops::array::stack(each).run(),
        }
    })
}

fn weight_for(image: &Array, given: Option<f64>) -> Result<f64> {
    given.map_or_else(|| finite_span(image).map(|span| 0.1 * span), Ok)
}

fn unchanged(image: &Array) -> Result<Array> {
    image.astype(image.dtype().float_result()).eval()
}
