//! One level for a whole image, and the mask above it.

use super::histogram_methods::{self, Histogram};
use super::local::{threshold_local, threshold_sauvola};
use crate::ops::common::finite_stats::finite_mean;
use crate::ops::common::operands::scalar_row;
use crate::registry::{Convert, Either, Out, choices};
use crate::{Array, DType, Expr, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_macros::operation;

/// The most entries in the table of [`threshold_multiotsu`]: classes times occupied bins.
const MAX_CHOICES: usize = 1 << 26;

/// How [`threshold`](threshold()) finds its level. Each is the operation `threshold_` of that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ThresholdMethod {
    Otsu,
    Li,
    Yen,
    Triangle,
    Isodata,
    Mean,
    Local,
    Sauvola,
}

choices!(ThresholdMethod {
    "otsu" => Otsu,
    "li" => Li,
    "yen" => Yen,
    "triangle" => Triangle,
    "isodata" => Isodata,
    "mean" => Mean,
    "local" => Local,
    "sauvola" => Sauvola,
});

/// The mask of the pixels above a level that is found in the image.
///
/// This is `image > threshold_otsu(image)`, or the same with another method. An option that is not
/// given has that operation's default, and one that the method does not take is an error. `li` and
/// `mean` leave NaN and infinities out of their level, and the other methods refuse them.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> print(vm.threshold([10, 12, 11, 80, 85]))
/// [False False False  True  True]
/// ```
///
/// See also `threshold_otsu`, `threshold_local` and `label`.
#[operation(reach = Passes)]
pub fn threshold(
    /// The image.
    image: &Array,
    /// How the level is found. `local` and `sauvola` find one for each pixel.
    #[param(default = "otsu")]
    method: ThresholdMethod,
    /// For `otsu`, `yen`, `triangle` and `isodata`: the number of bins for a float image.
    #[param(keyword, Positive)]
    nbins: Option<i64>,
    /// For `local`: the window's odd length in pixels.
    #[param(Positive)]
    block_size: Option<PerAxis<usize>>,
    /// For `local`: how far the level lies below the window's mean.
    #[param(Finite)]
    offset: Option<f64>,
    /// For `sauvola`: the window's odd length in pixels.
    #[param(Positive)]
    window_size: Option<PerAxis<usize>>,
    /// For `sauvola`: the share by which the level lies below the mean of a flat window.
    #[param(Finite)]
    k: Option<f64>,
    /// For `sauvola`: the standard deviation at which the level is the mean.
    #[param(Positive)]
    r: Option<f64>,
    out: Out,
) -> Result<Array> {
    use ThresholdMethod::*;
    let options: [(_, _, &[_]); 6] = [
        ("nbins", nbins.is_some(), &[Otsu, Yen, Triangle, Isodata]),
        ("block_size", block_size.is_some(), &[Local]),
        ("offset", offset.is_some(), &[Local]),
        ("window_size", window_size.is_some(), &[Sauvola]),
        ("k", k.is_some(), &[Sauvola]),
        ("r", r.is_some(), &[Sauvola]),
    ];
    if let Some((name, ..)) = options.iter().find(|it| it.1 && !it.2.contains(&method)) {
        bail!(Value, "{name} is given, and the method {} does not take it", method.into_value());
    }
    // A window that holds one has no level, and all its pixels would pass for background.
    if matches!(method, Local | Sauvola) && image.dtype().is_float() && image.size() > 0 {
        let (low, high) = min_max(image)?;
        if !(low.to_f64().is_finite() && high.to_f64().is_finite()) {
            bail!(
                Value,
                "the image holds NaN or an infinity: replace them first, as nan_to_num does"
            );
        }
    }
    macro_rules! level {
        ($operation:ident $(, $option:ident)*) => {{
            let call = $operation(image);
            $(let call = $option.into_iter().fold(call, |call, value| call.$option(value));)*
            Expr::from(call.run()?)
        }};
    }
    let level = match method {
        _ if image.size() == 0 => 0.into(),
        Otsu => level!(threshold_otsu, nbins),
        Li => level!(threshold_li),
        Yen => level!(threshold_yen, nbins),
        Triangle => level!(threshold_triangle, nbins),
        Isodata => level!(threshold_isodata, nbins),
        Mean => level!(threshold_mean),
        Local => level!(threshold_local, block_size, offset),
        Sauvola => level!(threshold_sauvola, window_size, k, r),
    };
    image.gt(level).eval()
}

macro_rules! from_histogram {
    ($($(#[doc = $doc:tt])+ $name:ident => $split:path;)+) => {$(
        $(#[doc = $doc])+
        #[operation(reach = Passes)]
        pub fn $name(
            /// The image, with no NaN or infinity.
            image: &Array,
            /// The number of bins for a float image.
            #[param(default = 256, Positive)]
            nbins: i64,
        ) -> Result<Scalar> {
            Ok(Histogram::of(image, nbins)?.level_by($split))
        }
    )+};
}

from_histogram! {
    /// The level that best splits an image into dark and bright pixels, by Otsu's method.
    ///
    /// Pixels above the level are the bright ones. Of equally good levels the lowest is returned,
    /// and a constant image gives its value. An integer image has one bin per value, unless it spans
    /// more than 1,048,576 values: then neighbouring values share a bin.
    ///
    /// N. Otsu, "A threshold selection method from gray-level histograms", 1979.
    ///
    /// Returns the level as a number. Pixels above it are the foreground.
    ///
    /// ```pycon
    /// >>> vm.threshold_otsu([10, 12, 11, 80, 85])
    /// 12
    /// ```
    ///
    /// See also `threshold`, `threshold_multiotsu` and `threshold_li`.
    threshold_otsu => histogram_methods::otsu;

    /// The level that spreads the dark and the bright pixels over the most values, by Yen's method.
    ///
    /// Bins, ties and constant images are as for `threshold_otsu`.
    ///
    /// J.-C. Yen, F.-J. Chang and S. Chang, "A new criterion for automatic multilevel
    /// thresholding", 1995.
    ///
    /// Returns the level as a number. Pixels above it are the foreground.
    ///
    /// ```pycon
    /// >>> vm.threshold_yen([10, 11, 12, 80, 81, 82])
    /// 12
    /// ```
    ///
    /// See also `threshold`, `threshold_otsu` and `threshold_triangle`.
    threshold_yen => histogram_methods::yen;

    /// The level at the foot of the histogram's peak, which suits a few objects on much background.
    ///
    /// It is where the histogram lies farthest below the line from its peak to the end of its
    /// longer side. Of equally good levels the one nearest that end is returned. Bins and constant
    /// images are as for `threshold_otsu`.
    ///
    /// G. Zack, W. Rogers and S. Latt, "Automatic measurement of sister chromatid exchange
    /// frequency", 1977.
    ///
    /// Returns the level as a number. Pixels above it are the foreground.
    ///
    /// ```pycon
    /// >>> image = [10] * 50 + [11] * 20 + [12] * 2 + [15, 20]  # mostly background
    /// >>> vm.threshold_triangle(image)
    /// 12
    /// ```
    ///
    /// See also `threshold`, `threshold_otsu` and `threshold_yen`.
    threshold_triangle => histogram_methods::triangle;
}

/// The lowest level that lies midway between the means of the pixels below and above it.
///
/// That holds to within one bin. Bins and constant images are as for `threshold_otsu`.
///
/// T. Ridler and S. Calvard, "Picture thresholding using an iterative selection method", 1978.
///
/// Returns the level as a number, or with `return_all` an array of levels. Pixels above a level are
/// the foreground.
///
/// ```pycon
/// >>> vm.threshold_isodata([10, 20, 80, 90])  # midway between 15 and 85
/// 50
/// ```
///
/// See also `threshold`, `threshold_otsu` and `threshold_mean`.
#[operation(reach = Passes, run = Scalar, gives = Values)]
pub fn threshold_isodata(
    /// The image, with no NaN or infinity.
    image: &Array,
    /// The number of bins for a float image.
    #[param(default = 256, Positive)]
    nbins: i64,
    /// Whether to give all such levels, in an array like that of `threshold_multiotsu`.
    #[param(default = false, changes_result)]
    return_all: bool,
) -> Result<Either<Scalar, Array>> {
    let histogram = Histogram::of(image, nbins)?;
    let bins = histogram_methods::isodata(&histogram.counts);
    Ok(match return_all {
        true => Either::Second(row_of_levels(image, &histogram, &bins)?),
        false => Either::First(histogram.level(bins[0])),
    })
}

impl ThresholdIsodata {
    /// Runs the operation, and gives all the levels in rising order.
    pub fn run_all(self) -> Result<Array> {
        Convert::from_checked(self.0.with_named("return_all", true).run()?)
    }
}

/// The levels that best split an image into several classes, by Otsu's criterion.
///
/// A class has the pixels above one level, up to and including the next. Bins and ties are as for
/// `threshold_otsu`. The time grows only in proportion to the number of classes.
///
/// Returns `classes - 1` levels in increasing order. They have the type of a float or uint64 image,
/// and are otherwise int64.
///
/// ```pycon
/// >>> print(vm.threshold_multiotsu([10, 12, 50, 52, 90, 92], classes=3))
/// [12 52]
/// ```
///
/// See also `threshold_otsu` and `histogram`.
#[operation(reach = Passes, gives = Values)]
pub fn threshold_multiotsu(
    /// The image, with no NaN or infinity.
    image: &Array,
    /// The number of classes, from 2 to that of the bins that hold pixels.
    #[param(default = 3, Positive)]
    classes: usize,
    /// The number of bins for a float image.
    #[param(default = 256, Positive)]
    nbins: i64,
) -> Result<Array> {
    let histogram = Histogram::of(image, nbins)?;
    row_of_levels(image, &histogram, &checked_multiotsu(&histogram.counts, classes)?)
}

pub(super) fn checked_multiotsu(counts: &[u64], classes: usize) -> Result<Vec<usize>> {
    let occupied = counts.iter().filter(|&&count| count > 0).count();
    let most = occupied.min(MAX_CHOICES / occupied.max(1));
    if !(2..=most).contains(&classes) {
        bail!(
            Value,
            "classes is {classes}, and must be at least 2, and at most {most} for pixels in {occupied} bins"
        );
    }
    Ok(histogram_methods::multiotsu(counts, classes))
}

fn row_of_levels(image: &Array, histogram: &Histogram, bins: &[usize]) -> Result<Array> {
    let dtype = match image.dtype() {
        own @ (DType::F32 | DType::F64 | DType::U64) => own,
        _ => DType::I64,
    };
    let levels: Vec<_> = bins.iter().map(|&bin| histogram.level(bin)).collect();
    scalar_row(image.device(), &levels, dtype)
}

/// The mean of an image, as a level. NaN and infinities are left out, and it is NaN if nothing is
/// left.
///
/// Returns the level as a number. Pixels above it are the foreground.
///
/// ```pycon
/// >>> vm.threshold_mean([10, 20, np.nan, 90])
/// 40.0
/// ```
///
/// See also `threshold`, `mean` and `threshold_isodata`.
#[operation(reach = Passes)]
pub fn threshold_mean(
    /// The image.
    image: &Array,
) -> Result<f64> {
    finite_mean(image)
}

/// The level of least cross entropy between an image and its two classes' means, by Li's iteration.
///
/// It uses the values themselves, without bins. NaN and infinities are left out. A constant image
/// gives its value, and one with nothing but NaN gives NaN.
///
/// C. Li and P. Tam, "An iterative algorithm for minimum cross entropy thresholding", 1998.
///
/// Returns the level as a number. Pixels above it are the foreground.
///
/// ```pycon
/// >>> round(vm.threshold_li([0, 10, 20, 80, 100]), 1)
/// 36.4
/// ```
///
/// See also `threshold` and `threshold_otsu`.
#[operation(reach = Passes)]
pub fn threshold_li(
    /// The image.
    image: &Array,
    /// The step at which the iteration ends: by default 0.5 for integers, and for floats half the
    /// least distance between two values.
    #[param(keyword, Positive)]
    tolerance: Option<f64>,
    /// The level to start from, strictly within the image's range. By default it is the mean.
    #[param(Finite)]
    initial_guess: Option<f64>,
) -> Result<f64> {
    super::li::level(image, tolerance, initial_guess)
}
