//! Butterworth's high-pass and low-pass filters.

use crate::ops::array::{PadMode, Sides, pad};
use crate::ops::common::axes::index_along;
use crate::ops::common::channels::spatial_axes;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::fourier::{fftn, ifftn, irfftn, rfftn};
use crate::registry::Out;
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_macros::operation;

/// Removes slow changes such as uneven lighting, or else fine detail, with a smooth cut in the
/// spectrum.
///
/// The low-pass gain at the frequency `f` is `1 / (1 + (f / cutoff) ** (2 * order))`, and the
/// high-pass gain is 1 less that. The image counts as periodic, so give `npad` if its opposite edges
/// differ. One NaN or infinity spoils its whole channel.
///
/// Returns an image of the input's shape, as float32 unless the input is float64 or complex.
///
/// ```pycon
/// >>> print(vm.butterworth([101, 99, 101, 99], cutoff_frequency_ratio=0.1).round(1))
/// [ 1. -1.  1. -1.]
/// ```
///
/// See also `difference_of_gaussians`, `gaussian_filter` and `rolling_ball`.
#[operation(temporaries = 12, reach = Unbounded)]
pub fn butterworth(
    /// The image.
    #[param(complex)]
    image: &Array,
    /// The frequency of the cut in cycles a pixel, up to 0.5.
    #[param(default = 0.005, NonNegative)]
    cutoff_frequency_ratio: f64,
    /// Whether to keep the frequencies above the cut, or else those below.
    #[param(default = true)]
    high_pass: bool,
    /// How steep the cut is.
    #[param(default = 2.0, NonNegative)]
    order: f64,
    /// The axis of channels, which are filtered one by one.
    channel_axis: Option<i64>,
    /// Whether to use the gain above, or else its square root.
    #[param(keyword, default = true)]
    squared_butterworth: bool,
    /// How many copies of the edge's pixels are put around the image first.
    #[param(default = 0, Within(0, 65_536))]
    npad: usize,
    out: Out,
) -> Result<Array> {
    let cutoff = cutoff_frequency_ratio;
    if cutoff > 0.5 {
        bail!(Value, "cutoff_frequency_ratio is {cutoff}, and must be at most 0.5");
    }
    let (axes, real) = (spatial_axes(image, channel_axis)?, image.dtype().float_result());
    if axes.is_empty() {
        bail!(Value, "the image must have an axis that is not one of channels");
    }
    let is_complex = image.dtype().is_complex();
    if image.size() == 0 {
        return image.astype(if is_complex { image.dtype() } else { real }).eval();
    }
    let widths = (0..image.ndim()).map(|axis| [if axes.contains(&axis) { npad } else { 0 }; 2]);
    let padded = match npad {
        0 => image.clone(),
        _ => pad(image, Sides::of_widths(widths)).mode(PadMode::Edge).run()?,
    };
    let listed: Vec<_> = axes.iter().map(|&axis| axis as i64).collect();
    let spectrum = match is_complex {
        true => fftn(&padded).axes(listed.clone()).run()?,
        false => rfftn(&padded).axes(listed.clone()).run()?,
    };

    let pixels = Pixels::of(&spectrum);
    let squared_ratio = sum_of(axes.iter().map(|&axis| {
        let (index, length) = (pixels.index(axis), padded.shape()[axis]);
        let cycles = index.minimum(length as i64 - index).astype(real);
        let ratio = cycles * (1.0 / (length as f64 * cutoff)).min(f32::MAX.into());
        &ratio * &ratio
    }));
    // The high-pass gain is the low-pass gain of the inverse ratio, which does not cancel.
    let exponent = if high_pass { -order } else { order };
    let power =
        squared_ratio.gt(0).select((squared_ratio.log() * exponent).exp(), 0f64.powf(exponent));
    let gain = 1.0 / (power + 1.0);
    let gain = if squared_butterworth { gain } else { gain.sqrt() };
    let spectrum = pixels.eval(&spectrum * gain)?;

    let lengths: Vec<_> = axes.iter().map(|&axis| padded.shape()[axis] as i64).collect();
    let filtered = match is_complex {
        true => ifftn(&spectrum).axes(listed).run()?,
        false => irfftn(&spectrum).s(lengths).axes(listed).run()?,
    };
    if npad == 0 {
        return Ok(filtered);
    }
    let inside = (npad as isize..-(npad as isize)).into();
    filtered.slice(&index_along(image.ndim(), &axes, inside))?.copy()
}
