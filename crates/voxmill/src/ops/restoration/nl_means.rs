//! Denoising by patches that are alike.

use crate::ops::array::{PadMode, pad};
use crate::ops::common::channels::{spatial_axes, with_channels_first};
use crate::ops::common::window::on_all_axes;
use crate::ops::restoration::noise::noise_level;
use crate::registry::Out;
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::fused::nl_means::{Search, average};
use voxmill_macros::operation;

const MAX_CHANNELS: usize = 16;
/// The distance, in units of `h` squared, beyond which a patch counts for nothing.
const CUTOFF: f64 = 5.0;

/// Replaces each pixel by a mean of those nearby whose surroundings look like its own.
///
/// Non-local means keeps fine texture that other filters blur. Weights follow scikit-image, with its
/// quick exponential. The image is mirrored past its edges, and NaN spoils every pixel that compares it.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> noisy = np.random.default_rng(0).normal(100, 10, (40, 40))
/// >>> bool(vm.denoise_nl_means(noisy).std() < 3)
/// True
/// ```
///
/// See also `denoise_bilateral`, `denoise_tv_chambolle` and `denoise_dtcwt`.
#[operation(temporaries = 3, reach = Window({
    let axes = spatial_axes(image, channel_axis)?;
    let mut reach = on_all_axes(image, &axes, std::iter::repeat(patch_distance + patch_size / 2));
    let whole = (0..image.ndim()).filter(|axis| h.is_none() || !axes.contains(axis));
    whole.for_each(|axis| reach[axis] = image.shape()[axis]);
    Ok(reach)
}))]
pub fn denoise_nl_means(
    /// The image, of 2 or 3 axes beside any channels.
    image: &Array,
    /// The length of a patch's side. An even one counts as the next odd one.
    #[param(default = 7, Within(2, 33))]
    patch_size: usize,
    /// How many pixels away along each axis patches are sought.
    #[param(default = 11, Within(0, 100))]
    patch_distance: usize,
    /// The difference at which patches stop being alike, in the image's units. More smooths more.
    /// By default it is the noise's deviation, which is estimated.
    #[param(Positive)]
    h: Option<f64>,
    /// Whether a patch's pixels count equally. Otherwise those in its middle count most.
    #[param(default = true)]
    fast_mode: bool,
    /// The noise's deviation, whose share of each difference is taken off.
    #[param(default = 0.0, NonNegative)]
    sigma: f64,
    /// The axis of the channels, if there is one. They are compared together.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    with_channels_first(image, channel_axis, |channels| {
        let (count, ndim, half) = (channels.shape()[0], channels.ndim() as i32 - 1, patch_size / 2);
        if !(2..=3).contains(&ndim) || count > MAX_CHANNELS {
            let shape = Shape(image.shape());
            bail!(
                Value,
                "the image has shape {shape}, and must have 2 or 3 axes and at most {MAX_CHANNELS} channels"
            );
        }
        let h = h.map_or_else(|| noise_level(channels, channels.dtype().float_result(), 1), Ok)?;
        if image.size() == 0 || !h.is_normal() {
            return channels.astype(image.dtype().float_result()).eval();
        }
        let side = (2 * half + 1) as f64;
        let bell =
            |tap: usize| (-0.5 * ((tap as f64 - half as f64) / (half as f64 / 2.0)).powi(2)).exp();
        // Differences of summed-area tables leave a patch's first row out, and so does this.
        let taps: Vec<_> =
            if fast_mode { vec![1.0; 2 * half] } else { (0..=2 * half).map(bell).collect() };
        let sum: f64 = taps.iter().sum();
        let search = Search {
            before: taps.len() - 1 - half,
            radius: patch_distance,
            stays_inside: !fast_mode,
            noise: 2.0 * sigma * sigma * count as f64 * sum.powi(ndim),
            factor: 1.0 / (count as f64 * h * h * if fast_mode { side } else { sum }.powi(ndim)),
            // Otherwise scikit-image tests the distance before it adds the last row.
            cutoff: if fast_mode { CUTOFF } else { CUTOFF / (1.0 - taps[0] / sum) },
            taps,
        };
        let margin = half + patch_distance;
        let widths = Vec::from_iter(
            (0..=ndim).map(|axis| if axis == 0 { (0, 0) } else { (margin, margin) }),
        );
        average(&pad(channels, &widths[..]).mode(PadMode::Reflect).run()?, margin, &search)
    })
}
