//! Contrast and sharpness.

use crate::internal::ExprInternals;
use crate::ops::common::channels::spatial_axes;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::finite_stats::finite_range;
use crate::registry::Out;
use crate::{Array, DType, Expr, Index, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::fused::{clahe, rescale};
use voxmill_core::primitives::stencil::separable::Combination;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

pub use super::intensity_range::IntensityRange;

const MAX_TILE: usize = 1 << 30;

/// Sharpens by adding the difference between the image and a blurred copy.
///
/// The result may leave the image's range.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.unsharp_mask([50, 50, 50, 150, 150, 150], radius=1).round())
/// [ 50.  44.  20. 180. 156. 150.]
/// ```
///
/// See also `gaussian_filter` and `richardson_lucy`.
#[operation(reach = Window(Ok(blur(image, &radius, channel_axis)?.reach(image, 1, 0))))]
pub fn unsharp_mask(
    /// The image.
    image: &Array,
    /// The blur's standard deviation in pixels.
    #[param(default = 1.0, NonNegative, length_per_axis)]
    radius: PerAxis<f64>,
    /// The factor on the difference.
    #[param(default = 1.0, Finite)]
    amount: f64,
    /// scikit-image's switch, which changes nothing here: values are never rescaled or clipped.
    #[param(default = false)]
    preserve_range: bool,
    /// The axis of the channels, which are sharpened apart.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let _ = preserve_range;
    let finish = Some((Combination::Sharpened(amount), image));
    blur(image, &radius, channel_axis)?.smooth_and(image, Mode::Reflect, 0.into(), finish)
}

fn blur(image: &Array, radius: &PerAxis<f64>, channel_axis: Option<i64>) -> Result<Gaussian> {
    Gaussian::along(spatial_axes(image, channel_axis)?, radius, "radius")
}

/// Raises local contrast by equalising the histograms of tiles, within a limit (CLAHE).
///
/// The result spans the range of the image's finite values, where scikit-image's spans 0 to 1 in
/// 16383 steps. NaN stays and is not counted, and infinities count as the ends of the range.
/// scikit-image rounds floats to 16 bits first, which moves some pixels to the next bin.
///
/// Returns the equalised image, as float32 unless the input is float64.
///
/// ```pycon
/// >>> dim = [0, 10, 20, 30, 300]  # one bright pixel takes up most of the range
/// >>> print(vm.equalize_adapthist(dim, kernel_size=5, clip_limit=0).round())
/// [  0.  75. 150. 225. 300.]
/// ```
///
/// See also `rescale_intensity` and `histogram`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn equalize_adapthist(
    /// The image, of 1 to 3 axes. As in scikit-image, a third axis of 3 or 4 holds RGB or RGBA. The
    /// greatest of the three colours is then equalised, their ratios are kept, and alpha is dropped.
    image: &Array,
    /// A tile's length in pixels, by default an eighth of the image's.
    #[param(Positive)]
    kernel_size: Option<PerAxis<usize>>,
    /// The share of a tile that one bin may hold. More gives more contrast, and 0 sets no limit.
    #[param(default = 0.01, NonNegative)]
    clip_limit: f64,
    /// The number of bins.
    #[param(default = 256, Within(1, 65_536))]
    nbins: usize,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let [_, _, 3 | 4] = image.shape() else {
        return equalized(image, kernel_size, clip_limit, nbins);
    };
    let channels = |index: Index| image.slice(&[Index::Ellipsis, index]);
    let [red, green, blue] = [0, 1, 2].map(|channel| channels(Index::At(channel)));
    let before = red?.maximum(green?).maximum(blue?).eval()?;
    let after = equalized(&before, kernel_size, clip_limit, nbins)?;
    let [before, after] = [before, after].map(|it| it.slice(&[Index::Ellipsis, Index::NewAxis]));
    let (colours, before) = (channels((..3).into())?, before?);
    (before.eq(0).select(1.0, &colours / &before) * after?).eval()
}

fn equalized(
    image: &Array,
    kernel_size: Option<PerAxis<usize>>,
    clip_limit: f64,
    nbins: usize,
) -> Result<Array> {
    let dtype = image.dtype().float_result();
    match equalized_levels(image, kernel_size, clip_limit, nbins)? {
        Some(Levels { levels, used, range }) => stretched(&levels, used, range, dtype).eval(),
        None => image.astype(dtype).eval(),
    }
}

/// CLAHE in scikit-image's whole levels, from 0 to 1. For an RGB image, `colours` holds its
/// channels, and `image` is the integer form of their `greatest`.
#[internal_operation]
fn unit_adapthist(
    image: &Array,
    colours: Option<&Array>,
    greatest: Option<&Array>,
    kernel_size: Option<PerAxis<usize>>,
    clip_limit: f64,
    nbins: usize,
    dtype: DType,
) -> Result<Array> {
    if !(1..=65_536).contains(&nbins) || kernel_size.iter().any(|it| it.listed().contains(&0)) {
        bail!(Value, "nbins must be from 1 to 65536, and kernel_size must be positive");
    }
    let found = equalized_levels(image, kernel_size, clip_limit, nbins)?;
    let share = |levels: Array, used: [Scalar; 2]| {
        let [low, high] = used.map(|it| it.to_f64().floor());
        (levels.floor().astype(dtype) - low) / (high - low).max(1.0)
    };
    let after = match (found, &colours) {
        (Some(it), None) => share(it.levels, it.used),
        (Some(it), Some(_)) => share(it.levels.slice(&[Index::Ellipsis, Index::NewAxis])?, it.used),
        (None, None) => return Array::ones(image.device(), image.shape(), dtype),
        (None, Some(_)) => 1.0.into(),
    };
    let Some((colours, before)) = colours.zip(greatest) else { return after.eval() };
    (before.eq(0).select(1.0, colours.astype(dtype) / before.astype(dtype)) * after).eval()
}

struct Levels {
    levels: Array,
    /// The range of the levels.
    used: [Scalar; 2],
    /// The range of the image.
    range: [Scalar; 2],
}

/// `None` if the image or its levels are all alike.
fn equalized_levels(
    image: &Array,
    kernel_size: Option<PerAxis<usize>>,
    clip_limit: f64,
    nbins: usize,
) -> Result<Option<Levels>> {
    volume(image.shape())?;
    let tile = match kernel_size {
        Some(size) => size.expand(image.ndim(), "kernel_size")?,
        None => image.shape().iter().map(|length| (length / 8).max(1)).collect(),
    };
    let pixels = tile.iter().fold(1, |pixels, &length| length.saturating_mul(pixels));
    // A tile beyond the image is filled by mirroring, which takes its time.
    let beyond =
        image.shape().iter().zip(&tile).map(|(length, side)| side.div_ceil((*length).max(1)));
    let filled = beyond.fold(image.size(), usize::saturating_mul);
    if pixels > MAX_TILE || filled > image.size().saturating_mul(1024).max(1 << 24) {
        bail!(
            Value,
            "kernel_size is {}, which is far larger than the image, or over {MAX_TILE} pixels",
            Shape(&tile)
        );
    }
    let range = finite_range(image)?;
    if range[0] == range[1] {
        return Ok(None);
    }
    let share = if clip_limit > 0.0 { clip_limit.min(1.0) } else { 1.0 };
    let limit = ((share * pixels as f64) as u32).max(1);
    let levels = clahe::levels(image, range, &tile, nbins, limit)?;
    let used = finite_range(&levels)?;
    Ok((used[0] != used[1]).then_some(Levels { levels, used, range }))
}

/// Maps one range of values to another along a straight line, and clips what lies outside.
///
/// Integer results are truncated toward 0. NaN stays, or becomes the integer 0. If `in_range` is a
/// single value, that value is clipped to `out_range`.
///
/// Returns an image of the type that `out_range` names, or else of the input's. If `out_range` is a
/// pair, it is float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.rescale_intensity([0, 100, 300, 1100, 4000], (100, 1100), "uint8"))
/// [  0   0  51 255 255]
/// ```
///
/// See also `percentile`, `clip` and `equalize_adapthist`.
#[operation(reach = Window(Ok(match [in_range, out_range].contains(&IntensityRange::Image) {
    true => image.shape().to_vec(),
    false => vec![0; image.ndim()],
})))]
pub fn rescale_intensity(
    /// The image.
    image: &Array,
    /// Two values, `image` for the range of its finite values, `dtype` for that of its type, or the
    /// name of a type. That of a float type is -1 to 1.
    #[param(default = "image", Finite)]
    in_range: IntensityRange,
    /// The same for the result. A type's range starts at 0 unless `in_range` starts below 0.
    #[param(default = "dtype", Finite)]
    out_range: IntensityRange,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let from = in_range.bounds(image, true)?;
    let [low, high] = from.map(Scalar::to_f64);
    if high < low {
        bail!(Value, "in_range is ({}, {}), and must not fall", from[0], from[1]);
    }
    let (to, dtype) = (out_range.bounds(image, low < 0.0)?, out_range.dtype(image));
    if from[0] == from[1] || (low == high && from.iter().any(|end| end.to_i128().is_none())) {
        let typed = |value: Scalar| Expr::from(value).astype(dtype);
        let clipped = match to.map(Scalar::to_f64) {
            [_, top] if low >= top => to[1],
            [bottom, _] if low <= bottom => to[0],
            _ => from[0],
        };
        let missing = typed(if dtype.is_float() { f64::NAN.into() } else { 0.into() });
        return image.isnan().select(missing, typed(clipped)).eval();
    }
    if dtype == DType::Bool && to[0] != to[1] {
        return image.gt(from[0]).eval();
    }
    if let [Some(bottom), Some(top)] = to.map(Scalar::to_i128)
        && !dtype.is_float()
        && !image.dtype().is_float()
    {
        // No integer may lie between the bounds, and then the line is a step.
        let [below, above] = [bottom, top].map(|end| Expr::typed(Scalar::Int(end), dtype));
        let step = || image.gt(from[0]).select(above, below).eval();
        return rescale::linear(image, from, [bottom, top], dtype)?.map_or_else(step, Ok);
    }
    let working = if dtype == DType::F64 { dtype } else { image.dtype().float_result() };
    let result = stretched(image, from, to, working);
    if dtype.is_float() { result.astype(dtype) } else { result.trunc().rounded_to(dtype) }.eval()
}

/// The line in the float type `dtype`. The ends of `from` give those of `to` exactly.
fn stretched(image: &Array, from: [Scalar; 2], to: [Scalar; 2], dtype: DType) -> Expr {
    let ([low, high], [bottom, top]) = (from.map(Scalar::to_f64), to.map(Scalar::to_f64));
    let pixels = Expr::from(image);
    let share = match image.dtype().integer_range() {
        // Integers on a large offset are subtracted before a float can round them.
        Some((least, most)) if most > 1 << 24 && high - low < 1e38 => {
            let base = from[0].to_i128().unwrap_or(low.floor() as i128).clamp(least, most);
            let [start, end] = from.map(|end| match end.to_i128() {
                Some(whole) => whole.saturating_sub(base) as f64,
                None => {
                    (end.to_f64().floor() as i128).saturating_sub(base) as f64
                        + end.to_f64().rem_euclid(1.0)
                }
            });
            let above = pixels.maximum(Scalar::Int(base)).astype(DType::U64) - base as u64;
            (above.astype(dtype) - start) / (end - start)
        }
        _ if dtype == DType::F32 && low as f32 == high as f32 => {
            pixels.clone().isnan().select(f64::NAN, pixels.gt(from[0]).astype(dtype))
        }
        _ => {
            let (pixels, end) = (pixels.astype(dtype), |end: f64| Expr::from(end).astype(dtype));
            match high - low < 1e38 {
                true => (pixels - end(low)) / (end(high) - end(low)),
                // In halves, the widest range does not overflow.
                false => (pixels * 0.5 - end(low / 2.0)) / end(high / 2.0 - low / 2.0),
            }
        }
    };
    let share = share.maximum(0.0).minimum(1.0);
    if bottom == 0.0 {
        return share * top;
    }
    let result = share.clone() * top + (1.0 - share) * bottom;
    result.maximum(bottom.min(top)).minimum(bottom.max(top))
}
