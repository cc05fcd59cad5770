//! How alike two images are.

// scikit-image's names for two constants have capitals.
#![allow(non_snake_case)]

use crate::ops::common::channels::spatial_axes;
use crate::ops::common::finite_stats::finite_span;
use crate::ops::common::offset_float::{OffsetFloat, distance, type_span};
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::Pixels;
use crate::ops::common::totals::totals;
use crate::ops::common::window::gaussian_weights as bell;
use crate::ops::threshold::MAX_WINDOW;
use crate::registry::{Convert, Either};
use crate::{Array, DType, Expr, Index, Mode, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::stencil::moments::{self, Moments};
use voxmill_core::tiling::shortcut;
use voxmill_core::{Shape, promote};
use voxmill_macros::operation;

/// Where the structural similarity's Gaussian is cut off, in standard deviations.
const TRUNCATE: f64 = 3.5;

/// The mean of the squared differences between two images.
///
/// Integers are subtracted exactly, and do not wrap. It is NaN if any pixel is, or if there is
/// none.
///
/// Returns a number, which is 0 for equal images.
///
/// ```pycon
/// >>> vm.mean_squared_error([1, 2, 3, 4], [1, 2, 5, 0])
/// 5.0
/// ```
///
/// See also `peak_signal_noise_ratio` and `structural_similarity`.
#[operation(reach = Passes)]
pub fn mean_squared_error(
    /// One image.
    image0: &Array,
    /// Another of the same shape.
    image1: &Array,
) -> Result<f64> {
    ensure_shape("image1", Some(image1), image0)?;
    squared_error(image0, image1)
}

/// The ratio of the squared range of values to the mean squared error, in decibels.
///
/// Equal images give infinity, and NaN in either gives NaN.
///
/// Returns a number of decibels, which is higher the more alike the images are.
///
/// ```pycon
/// >>> round(vm.peak_signal_noise_ratio([0, 50, 100], [1, 49, 101], data_range=100), 1)
/// 40.0
/// ```
///
/// See also `mean_squared_error` and `structural_similarity`.
#[operation(reach = Passes)]
pub fn peak_signal_noise_ratio(
    /// The reference.
    image_true: &Array,
    /// An image of the same shape.
    image_test: &Array,
    /// The distance from the least possible value to the greatest. By default it is that of an integer
    /// reference's type, from 0 if no pixel is negative, or that of a float reference's finite values.
    #[param(keyword, Positive)]
    data_range: Option<f64>,
) -> Result<f64> {
    ensure_shape("image_test", Some(image_test), image_true)?;
    let error = squared_error(image_true, image_test)?;
    let range = match (data_range, image_true.dtype().integer_range()) {
        _ if error == 0.0 || error.is_nan() => return Ok(error.recip()),
        (Some(range), _) => range,
        (_, Some((low, high))) if low < 0 && reduce::min_max(image_true)?.0.to_f64() < 0.0 => {
            (high - low) as f64
        }
        (_, Some((_, high))) => high as f64,
        _ => finite_span(image_true)?,
    };
    Ok(20.0 * range.log10() - 10.0 * error.log10())
}

fn squared_error(a: &Array, b: &Array) -> Result<f64> {
    let gap = match promote(a.dtype(), b.dtype()) {
        dtype if dtype.is_float() => a - b,
        dtype if dtype.size() < 4 => a.astype(DType::F32) - b,
        _ => distance(a.maximum(b), a.minimum(b)).astype(DType::F32),
    };
    let mean_square =
        |it: Expr| totals(&Pixels::of(a), [&it * &it]).map(|[sum]| sum / a.size() as f64);
    let error = mean_square(gap.clone())?;
    let is_in_range = || Ok((1e-30..1e30).contains(&error).then_some(()));
    if shortcut(a, is_in_range)?.is_some() || a.size() == 0 {
        return Ok(error);
    }
    // Squares may have left float32's range.
    Ok(match reduce::min_max(&gap.clone().abs().eval()?)?.1.to_f64() {
        largest if largest.is_normal() => mean_square(gap / largest)? * largest * largest,
        largest => largest * largest,
    })
}

/// The mean structural similarity (SSIM) of two images, which is 1 for equal ones.
///
/// It compares the means, variances and covariance in a window around each pixel, with the images
/// reflected at their edges. The mean leaves out the pixels whose windows cross an edge. A large
/// offset costs no precision. A window that holds NaN or an infinity gives NaN.
///
/// Z. Wang, A. Bovik, H. Sheikh and E. Simoncelli, "Image quality assessment: from error visibility
/// to structural similarity", 2004. They have `gaussian_weights` and no `use_sample_covariance`.
///
/// Returns a number from -1 to 1. With `full` it returns a tuple of that number and an image of
/// each pixel's similarity.
///
/// ```pycon
/// >>> image = np.arange(64, dtype="uint8").reshape(8, 8)
/// >>> round(vm.structural_similarity(image, image), 2)
/// 1.0
/// >>> round(vm.structural_similarity(image, image // 2), 2)
/// 0.66
/// ```
///
/// See also `peak_signal_noise_ratio` and `pearson_corr_coeff`.
#[operation(reach = Whole, run = f64, gives = Values)]
pub fn structural_similarity(
    /// One image.
    im1: &Array,
    /// Another of the same shape.
    im2: &Array,
    /// The window's odd length in pixels, by default 7. A Gaussian's is set by `sigma`, and this then
    /// only says how much of the edge is left out and what counts as the sample's size.
    #[param(keyword, Positive)]
    win_size: Option<usize>,
    /// The distance from the least possible value to the greatest. Floats need it, and integers have
    /// that of the first image's type by default.
    #[param(Positive)]
    data_range: Option<f64>,
    /// The axis of channels, each of which is compared by itself.
    channel_axis: Option<i64>,
    /// Whether the window is a Gaussian instead of a box.
    #[param(default = false)]
    gaussian_weights: bool,
    /// Whether to give each pixel's similarity too, which is float32 unless an image is float64.
    #[param(default = false, changes_result)]
    full: bool,
    /// Whether variances are divided by one less than the window's number of pixels.
    #[param(default = true)]
    use_sample_covariance: bool,
    /// The share of `data_range` below which means count as dark.
    #[param(default = 0.01, NonNegative)]
    K1: f64,
    /// The share of `data_range` below which standard deviations count as flat.
    #[param(default = 0.03, NonNegative)]
    K2: f64,
    /// The Gaussian's standard deviation in pixels.
    #[param(default = 1.5, Positive, length)]
    sigma: f64,
) -> Result<Either<f64, Vec<Either<f64, Array>>>> {
    ensure_shape("im2", Some(im2), im1)?;
    let axes = spatial_axes(im1, channel_axis)?;
    let radius = (TRUNCATE * sigma + 0.5) as usize;
    if gaussian_weights && radius > MAX_WINDOW / 2 {
        bail!(Value, "sigma is {sigma:?}, and its window must be at most {MAX_WINDOW} pixels long");
    }
    let length = win_size.unwrap_or(if gaussian_weights { 2 * radius + 1 } else { 7 });
    let longest = axes.iter().map(|&axis| im1.shape()[axis]).fold(MAX_WINDOW, usize::min);
    if length > longest || length.is_multiple_of(2) {
        let shape = Shape(im1.shape());
        bail!(
            Value,
            "win_size is {length}, and must be odd and at most {longest} for shape {shape}; colour needs a channel_axis"
        );
    }
    let count = (length as f64).powi(axes.len() as i32);
    if use_sample_covariance && count == 1.0 {
        bail!(Value, "use_sample_covariance needs a window of more than one pixel");
    }
    let range = data_range.or(type_span(im1.dtype()).filter(|_| !im2.dtype().is_float()));
    let Some(range) = range else {
        bail!(Value, "data_range is missing, and must be given for float images");
    };

    let weights = if gaussian_weights { bell(sigma, 0, radius) } else { vec![1.0; length] };
    let window: Vec<_> = axes.iter().map(|&axis| (axis, weights.clone())).collect();
    let dtype = promote(im1.dtype(), im2.dtype()).float_result();
    let (x, y) = (OffsetFloat::new(im1, dtype)?, OffsetFloat::new(im2, dtype)?);
    let Moments { shifts: [x_shift, y_shift], variances: [both, of_difference] } =
        moments::of_two([&x.values, &y.values], &window, Mode::Reflect, range)?;
    // Twice a product is the sum of the squares less the squared difference.
    let mean = |image: &OffsetFloat, shift| (&image.values + image.base) * range.recip() + shift;
    let (x_mean, y_mean) = (mean(&x, &x_shift), mean(&y, &y_shift));
    let gap = x_mean.clone() - y_mean.clone();
    let luminance = 1.0 - gap.pow(2) / (x_mean.pow(2) + y_mean.pow(2) + K1 * K1);
    let floor = K2 * K2 * if use_sample_covariance { (count - 1.0) / count } else { 1.0 };
    let map = (luminance * (1.0 - &of_difference / (&both + floor))).eval()?;

    let margin = (length / 2) as isize;
    let inner =
        Index::Range { start: Some(margin), stop: (margin > 0).then_some(-margin), step: 1 };
    let inner = map.slice(&crate::ops::common::axes::index_along(map.ndim(), &axes, inner))?;
    let similarity = reduce::whole(&inner, Fold::Mean)?.to_f64();
    Ok(match full {
        true => Either::Second(vec![Either::First(similarity), Either::Second(map)]),
        false => Either::First(similarity),
    })
}

impl StructuralSimilarity {
    /// Runs the operation, and gives each pixel's similarity too.
    pub fn run_full(self) -> Result<(f64, Array)> {
        match Convert::from_checked(self.0.with_named("full", true).run()?)? {
            (Either::First(mean), Either::Second(map)) => Ok((mean, map)),
            _ => bail!(Type, "expected a number and an array"),
        }
    }
}
