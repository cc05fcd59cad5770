//! The peaks and pits of an image.

use crate::internal::ExprInternals;
use crate::ops::array::nonzero;
use crate::ops::common::connectivity::{Steps, adjacency, edge_slice};
use crate::ops::filters::maximum_filter;
use crate::registry::{Convert, Either, Out};
use crate::{Array, DType, Expr, Mode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::regions::reconstruct::reconstruct;
use voxmill_macros::operation;

/// Marks the peaks from which every path to a higher pixel falls by at least `h`.
///
/// The highest peak is marked too, unless the image's range is less than `h`. NaN is never a peak,
/// and no path crosses it.
///
/// Returns a uint8 image of the input's shape, with 1 on the peaks.
///
/// ```pycon
/// >>> print(vm.h_maxima([0, 9, 7, 8, 0, 5, 0], h=3))
/// [0 1 0 0 0 1 0]
/// ```
///
/// See also `h_minima`, `local_maxima` and `peak_local_max`.
#[operation(temporaries = 10, reach = Unbounded)]
pub fn h_maxima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least height of a peak.
    #[param(Positive)]
    h: Scalar,
    /// An array of odd lengths that is non-zero at a path's steps, by default to all pixels that touch.
    #[param(host)]
    footprint: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    high_peaks(image, h, &Steps::from_middle(image, footprint)?)
}

/// Marks the pits from which every path to a lower pixel rises by at least `h`.
///
/// The lowest pit is marked too, unless the image's range is less than `h`. NaN is never a pit, and
/// no path crosses it.
///
/// Returns a uint8 image of the input's shape, with 1 in the pits.
///
/// ```pycon
/// >>> print(vm.h_minima([9, 0, 2, 1, 9, 4, 9], h=3))
/// [0 1 0 0 0 1 0]
/// ```
///
/// See also `h_maxima`, `local_minima` and `watershed`.
#[operation(temporaries = 10, reach = Unbounded)]
pub fn h_minima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least depth of a pit.
    #[param(Positive)]
    h: Scalar,
    /// An array of odd lengths that is non-zero at a path's steps, by default to all pixels that touch.
    #[param(host)]
    footprint: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    high_peaks(&reversed_values(image).eval()?, h, &Steps::from_middle(image, footprint)?)
}

/// The values in reverse order, with the same differences.
fn reversed_values(image: &Array) -> Expr {
    if image.dtype().is_float() { -image } else { !image }
}

/// The value that no other of the type is less than.
fn lowest(dtype: DType) -> Scalar {
    match dtype.integer_range() {
        _ if dtype == DType::Bool => false.into(),
        Some((low, _)) => Scalar::Int(low),
        None => f64::NEG_INFINITY.into(),
    }
}

/// A peak is lowered by `h`, and is high enough if nothing that spreads from elsewhere raises it.
fn high_peaks(image: &Array, h: Scalar, steps: &Steps) -> Result<Array> {
    let none = || Array::zeros(image.device(), image.shape(), DType::U8);
    if image.size() == 0 {
        return none();
    }
    let image =
        &if image.dtype() == DType::Bool { image.astype(DType::U8).eval()? } else { image.clone() };
    let (dtype, (least, greatest)) = (image.dtype(), min_max(image)?);
    let (lowered, can_be_peak) = match least.to_i128().zip(greatest.to_i128()) {
        Some((least, greatest)) => {
            let h = h.to_i128().unwrap_or(h.to_f64().ceil() as i128);
            if h > greatest - least {
                return none();
            }
            // `h` may not fit a signed type, but the difference does.
            let floor = Scalar::Int(lowest(dtype).to_i128().unwrap_or(0) + h);
            let h = Expr::typed(Scalar::Int(h), DType::U64);
            (image.maximum(floor) - h.astype(dtype), image.ge(floor))
        }
        None if h.to_f64() > greatest.to_f64() - least.to_f64() => return none(),
        None => {
            let (largest, precision) = match dtype {
                DType::F32 => (f32::MAX.into(), f32::EPSILON.into()),
                _ => (f64::MAX, f64::EPSILON),
            };
            // Every value must fall, also where `h` is below its precision.
            let finite = image.minimum(largest);
            let fall = (finite.clone().abs() * precision).maximum(h.to_f64());
            (finite - fall, image.gt(lowest(dtype)))
        }
    };
    let lowered = lowered.eval()?;
    let raised = reconstruct(&lowered, image, &steps.0, false)?;
    (raised.eq(&lowered) & can_be_peak).astype(DType::U8).eval()
}

macro_rules! plateau_extrema {
    ($($(#[doc = $doc:tt])+ fn $name:ident, $builder:ident, inverted = $inverted:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(temporaries = 9, reach = Unbounded, run = Array, gives = CoordinatesWhere("indices"))]
        pub fn $name(
            /// An image of 1 to 3 axes.
            image: &Array,
            /// An array of odd lengths that is non-zero at a pixel's neighbours, and symmetric about its middle.
            #[param(host)]
            footprint: Option<&Array>,
            /// Without a footprint, along how many axes at once a step to a neighbour may go; by default all.
            #[param(Positive)]
            connectivity: Option<usize>,
            /// Whether to give the marked pixels' positions in place of a mask, as `nonzero` does.
            #[param(default = false, changes_result)]
            indices: bool,
            /// Whether a marked region may have a pixel at the image's edge.
            #[param(default = true)]
            allow_borders: bool,
            #[param(keyword)]
            out: Out,
        ) -> Result<Either<Array, Vec<Array>>> {
            let steps = neighbours(image, footprint, connectivity)?;
            let marked = plateau_peaks(image, $inverted, &steps, allow_borders)?;
            Ok(if indices { Either::Second(nonzero(&marked).run()?) } else { Either::First(marked) })
        }

        impl $builder {
            /// Runs the operation, and gives the marked pixels' positions: an int64 array per axis.
            pub fn run_as_indices(self) -> Result<Vec<Array>> {
                Convert::from_checked(self.0.with_named("indices", true).run()?)
            }
        }
    )+};
}

plateau_extrema! {
    /// Marks the connected regions of equal value whose neighbours are all lower.
    ///
    /// A constant image has no maximum. NaN counts as minus infinity.
    ///
    /// Returns a bool mask of the input's shape, or with `indices` an int64 array of positions for
    /// each axis.
    ///
    /// ```pycon
    /// >>> print(vm.local_maxima([0, 3, 3, 1, 2, 0]).astype("uint8"))
    /// [0 1 1 0 1 0]
    /// ```
    ///
    /// See also `local_minima`, `h_maxima` and `peak_local_max`.
    fn local_maxima, LocalMaxima, inverted = false;

    /// Marks the connected regions of equal value whose neighbours are all higher.
    ///
    /// A constant image has no minimum. NaN counts as infinity.
    ///
    /// Returns a bool mask of the input's shape, or with `indices` an int64 array of positions for
    /// each axis.
    ///
    /// ```pycon
    /// >>> print(vm.local_minima([5, 2, 2, 4, 3, 5]).astype("uint8"))
    /// [0 1 1 0 1 0]
    /// ```
    ///
    /// See also `local_maxima`, `h_minima` and `watershed`.
    fn local_minima, LocalMinima, inverted = true;
}

fn neighbours(
    image: &Array,
    footprint: Option<&Array>,
    connectivity: Option<usize>,
) -> Result<Steps> {
    let steps = match (footprint, connectivity) {
        (None, Some(connectivity)) => Steps(adjacency(image, connectivity)?.offsets()),
        _ => Steps::from_middle(image, footprint)?,
    };
    if !steps.are_symmetric() {
        bail!(
            Value,
            "footprint must be symmetric about its middle, or neighbours would not be mutual"
        );
    }
    Ok(steps)
}

/// Pixels with no higher neighbour are candidates, so those that touch are equal. A plateau fails
/// where one of them has an equal neighbour that is no candidate.
fn plateau_peaks(
    image: &Array,
    inverted: bool,
    steps: &Steps,
    allow_borders: bool,
) -> Result<Array> {
    if image.size() == 0 {
        return Array::zeros(image.device(), image.shape(), DType::Bool);
    }
    let (lowest, footprint) = (lowest(image.dtype()), steps.footprint(image.ndim())?);
    let heights = if inverted { reversed_values(image) } else { image.into() };
    let heights = &match image.dtype().is_float() {
        true => heights.clone().isnan().select(lowest, heights).eval()?,
        false if inverted => heights.eval()?,
        false => image.clone(),
    };
    let is_highest = |among: &Array| {
        let highest = maximum_filter(among).footprint(&footprint).mode(Mode::Constant).cval(lowest);
        highest.run().map(|highest| heights.eq(highest))
    };
    let candidates = (is_highest(heights)? & heights.gt(min_max(heights)?.0)).eval()?;
    for axis in (0..image.ndim()).filter(|_| !allow_borders) {
        edge_slice(&candidates, axis, 1)?.assign(false)?;
        edge_slice(&candidates, axis, -1)?.assign(false)?;
    }
    let others = Expr::from(&candidates).select(lowest, heights).eval()?;
    let rejected = (is_highest(&others)? & &candidates).eval()?;
    (&candidates ^ &steps.reached(&candidates, &rejected)?).eval()
}
