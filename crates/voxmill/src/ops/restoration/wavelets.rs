//! Denoising and focus stacking with the dual-tree complex wavelet transform.

use super::focus::Blend;
use crate::dtcwt::{Biort, Pyramid, Transform};
use crate::ops::common::axes::{axis_among, slice_at};
use crate::ops::common::channels::with_channels_first;
use crate::ops::common::spectra::power;
use crate::ops::filters::uniform_filter;
use crate::ops::stats::{checked_range, median};
use crate::registry::Out;
use crate::{Array, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// In 1D, 2D and 3D, a box of about 25 coefficients.
const NEIGHBOURHOOD: [usize; 3] = [25, 5, 3];
/// The energy of so few coefficients of pure noise often reaches this many times its mean.
const NOISE_MARGIN: f64 = 1.4;
/// A normal variable's median magnitude, in standard deviations.
const MEDIAN_MAGNITUDE: f64 = 0.6744897501960817;
/// A share of the image's range that is below any noise, and above what rounding leaves of a constant.
const FLAT: f64 = 2e-7;

/// Removes white noise by shrinking dual-tree complex wavelet coefficients.
///
/// Each coefficient is multiplied by `s / (s + n)`, where `n` is the noise's energy in it, and `s`
/// is the mean energy of about 25 neighbours in its band less `1.4 * n`, or 0. This is a local
/// Wiener filter. The transform hardly depends on shifts, so edges get no blocks.
///
/// A volume needs about 17 times its size in memory. NaN and infinities are errors.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> clean = 100 * np.kron(np.eye(2), np.ones((32, 32)))
/// >>> noisy = clean + np.random.default_rng(0).normal(0, 10, clean.shape)
/// >>> errors = [vm.mean_squared_error(clean, it) for it in (noisy, vm.denoise_dtcwt(noisy))]
/// >>> errors[1] < errors[0] / 4
/// True
/// ```
///
/// See also `denoise_tv_chambolle` and `gaussian_filter`.
#[operation(temporaries = 16, reach = Unbounded)]
pub fn denoise_dtcwt(
    /// The image, of 1 to 3 axes of any length beside its channels.
    image: &Array,
    /// The noise's standard deviation. By default it is estimated for each channel, from the median
    /// of the finest diagonal band outside flat areas.
    #[param(NonNegative)]
    sigma: Option<f64>,
    /// The number of levels. Each reaches twice as far.
    #[param(default = 5, Positive)]
    nlevels: usize,
    /// The axis of channels, each of which is denoised by itself.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    with_channels_first(image, channel_axis, |channels| {
        volume(&channels.shape()[1..])?;
        let result = channels.astype(channels.dtype().float_result()).eval()?.copy()?;
        let shape: Vec<_> = channels.shape()[1..].iter().copied().filter(|&it| it != 1).collect();
        for channel in 0..if channels.size() == 0 { 0 } else { channels.shape()[0] } {
            let target = slice_at(&result, 0, channel)?;
            let Some(range) = Range::of(&target)? else { continue };
            let values = range.normalised(&target)?.reshape(&shape)?;
            let clean = denoised(&values, sigma.map(|sigma| sigma / range.half_span), nlevels)?;
            target.assign(range.denormalised(&clean.reshape(target.shape())?))?;
        }
        Ok(result)
    })
}

fn denoised(image: &Array, sigma: Option<f64>, nlevels: usize) -> Result<Array> {
    let ndim = image.ndim();
    let transform = Transform::new(ndim).for_any_lengths();
    let mut pyramid = transform.forward(image).nlevels(nlevels).run()?;
    let sigma = sigma.map_or_else(|| noise_in(&pyramid), Ok)?;
    // Each axis halves the energy of white noise, and a coefficient has two parts.
    let noise = (2.0 * sigma * sigma / f64::from(1 << ndim)).clamp(1e-30, 1e30);
    let shrunk = |bands: &Array| {
        let around = uniform_filter(&power(bands).eval()?).size(NEIGHBOURHOOD[ndim - 1]);
        let energy = around.axes(Vec::from_iter(0..ndim as i64)).run()?;
        let signal = (&energy - NOISE_MARGIN * noise).maximum(0);
        (bands * (signal.clone() / (signal + noise))).eval()
    };
    for bands in pyramid.highpasses.iter_mut().flatten() {
        if ndim < 3 {
            *bands = shrunk(bands)?;
            continue;
        }
        // All at once, a volume's bands would take 20 times its size in temporaries.
        for first in (0..28).step_by(4) {
            let four =
                bands.slice(&[(..).into(), (..).into(), (..).into(), (first..first + 4).into()])?;
            four.assign(shrunk(&four)?)?;
        }
    }
    transform.inverse(&pyramid).run()
}

/// The real parts of the bands that are high along every axis add up to that filter's own results.
fn noise_in(pyramid: &Pyramid) -> Result<f64> {
    let Some(Some(finest)) = pyramid.highpasses.first() else { return Ok(0.0) };
    let ndim = pyramid.lowpass.ndim();
    let band = |at: usize| slice_at(&finest.real(), ndim, at);
    let bands = match ndim {
        1 => vec![finest.real()],
        2 => vec![band(1)?, band(4)?],
        _ => (24..28).map(band).collect::<Result<_>>()?,
    };
    let gain: f64 = Biort::default().filters()[2].iter().map(|weight| weight * weight).sum();
    let gain = (bands.len() as f64 * gain.powi(ndim as i32)).sqrt();
    let sizes = (bands.iter().fold(Expr::from(0), |sum, band| sum + band).abs() / gain).eval()?;
    let sizes = sizes.get(&[(&sizes.gt(FLAT).eval()?).into()])?;
    Ok(if sizes.size() == 0 { 0.0 } else { median(&sizes).run()?.to_f64() / MEDIAN_MAGNITUDE })
}

/// Merges a stack of images with different parts in focus into one that is sharp everywhere.
///
/// At each place and level of their dual-tree complex wavelet transforms, the planes are averaged
/// by the eighth power of their energy in 3 by 3 cells. So the sharpest one prevails, and equally
/// sharp ones share their noise. What is coarser than the last level is their mean. They must be
/// aligned, and are taken one at a time.
///
/// Beside an edge, the result can leave the range of the input a little. NaN and infinities are
/// errors.
///
/// Returns one image without the stack's axis, as float32 unless the stack is float64.
///
/// ```pycon
/// >>> sharp = np.random.default_rng(0).random((64, 64))
/// >>> blurred, left = vm.gaussian_filter(sharp, 2), np.arange(64) < 32
/// >>> stack = vm.stack([vm.where(left, sharp, blurred), vm.where(left, blurred, sharp)])
/// >>> vm.pearson_corr_coeff(vm.fuse_focus(stack), sharp)[0] > 0.99
/// True
/// ```
///
/// See also `max` and `denoise_dtcwt`.
#[operation(reach = Whole, voxel_size = Changed(|voxels| voxels.reduced(Some(axis))))]
pub fn fuse_focus(
    /// The stack, of 3 axes beside its channels.
    stack: &Array,
    /// The axis along which the focus changes.
    #[param(default = 0)]
    axis: i64,
    /// The number of levels, which should reach as far as the blur. Each doubles the reach, from 2 pixels.
    #[param(default = 6, Positive)]
    nlevels: usize,
    /// The axis of channels. They take the same planes, so that colours hold.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let (shape, ndim) = (Shape(stack.shape()), stack.ndim());
    if ndim != 3 + usize::from(channel_axis.is_some()) {
        bail!(Value, "stack has shape {shape}, and must have 3 axes, or 4 with a channel_axis");
    }
    let axis = axis_among(ndim, axis, "axis")?;
    let channel_axis = channel_axis.map(|it| axis_among(ndim, it, "channel_axis")).transpose()?;
    if channel_axis == Some(axis) {
        bail!(Value, "axis and channel_axis are both {axis}, and must differ");
    } else if stack.shape()[axis] == 0 {
        bail!(Value, "stack has shape {shape}, and must have at least one plane");
    }
    let plane = |at: usize| slice_at(stack, axis, at);
    let Some(range) = Range::of(stack)? else {
        return plane(0)?.astype(stack.dtype().float_result()).eval()?.copy();
    };
    let channel_axis = channel_axis.map(|it| it - usize::from(it > axis));
    let (transform, mut blend) = (Transform::new(2), Blend::default());
    for at in 0..stack.shape()[axis] {
        let plane = plane(at)?;
        let pyramid = |channel: usize| {
            let image =
                channel_axis.map_or(Ok(plane.clone()), |it| slice_at(&plane, it, channel))?;
            transform.forward(&range.normalised(&image)?).nlevels(nlevels).run()
        };
        let count = channel_axis.map_or(1, |axis| plane.shape()[axis]);
        blend.add((0..count).map(pyramid).collect::<Result<_>>()?)?;
    }
    with_channels_first(&plane(0)?, channel_axis.map(|axis| axis as i64), |_| {
        let image = |pyramid| range.denormalised(&transform.inverse(pyramid).run()?).eval();
        crate::ops::array::stack(blend.channels.iter().map(image).collect::<Result<Vec<_>>>()?)
            .run()
    })
}

/// Maps an image's values to -1 to 1, where no square overflows and no offset costs digits.
struct Range {
    middle: f64,
    half_span: f64,
}

impl Range {
    /// `None` for a constant or empty image.
    fn of(image: &Array) -> Result<Option<Self>> {
        if image.size() == 0 {
            return Ok(None);
        }
        let [low, high] = <[Scalar; 2]>::from(checked_range(image)?).map(Scalar::to_f64);
        let half_span = high / 2.0 - low / 2.0;
        Ok((half_span > 0.0).then_some(Self { middle: low.midpoint(high), half_span }))
    }

    fn normalised(&self, image: &Array) -> Result<Array> {
        ((image.astype(image.dtype().float_result()) - self.middle) / self.half_span).eval()
    }

    fn denormalised(&self, values: &Array) -> Expr {
        values * self.half_span + self.middle
    }
}
