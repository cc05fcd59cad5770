//! Equalising and matching whole histograms.

use super::distribution::Distribution;
use crate::internal::ExprInternals;
use crate::ops::array::stack;
use crate::ops::common::axes::{axis_among, slice_at};
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::operands::{ensure_shape, on_device_of, scalar_row};
use crate::ops::stats::{bin_count, checked_range, equal_edges};
use crate::registry::Out;
use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::{histogram, reduce};
use voxmill_macros::{internal_operation, operation};

/// Spreads an image's values evenly, by giving each pixel the share of pixels that are no brighter.
///
/// Integers are counted one by one, and floats in bins, between whose centres the share is
/// interpolated. NaN stays, and is not counted.
///
/// Returns an image from 0 to 1, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.equalize_hist([3, 5, 5, 900]))
/// [0.25 0.75 0.75 1.  ]
/// ```
///
/// See also `equalize_adapthist`, `match_histograms` and `rescale_intensity`.
#[operation(reach = Whole, voxel_size = Kept, temporaries = 8)]
pub fn equalize_hist(
    /// The image.
    image: &Array,
    /// The number of bins for floats.
    #[param(default = 256, Within(1, 16_777_216))]
    nbins: usize,
    /// Where it is given, only its true pixels are counted, though all are changed.
    mask: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    hist_equalized(image, nbins, mask, image.dtype().float_result())
}

/// The same with a result of any float type.
#[internal_operation]
fn hist_equalized(
    image: &Array,
    nbins: usize,
    mask: Option<&Array>,
    dtype: DType,
) -> Result<Array> {
    ensure_shape("mask", mask, image)?;
    if image.size() == 0 {
        return image.astype(dtype).eval();
    }
    let counted = match mask {
        Some(mask) => Chosen::by(mask)?.elements(image)?,
        None => image.clone(),
    };
    if counted.size() == 0 {
        bail!(Value, "mask has no true pixel, so there is nothing to count");
    }
    if image.dtype().is_float() {
        return share_between_bins(image, &counted, nbins)?.astype(dtype).eval();
    }
    let distribution = Distribution::of(&counted)?;
    let shares = (distribution.ends.astype(dtype) / distribution.total).eval()?;
    let sought = match mask {
        Some(_) => distribution.rounded_down(image, reduce::min_max(&counted)?.0)?,
        None => image.clone(),
    };
    distribution.looked_up(&sought, &shares)?.minimum(1.0).eval()
}

fn share_between_bins(image: &Array, counted: &Array, nbins: usize) -> Result<Expr> {
    let count = bin_count(nbins as i64, "nbins")?;
    let histogram::Spanned { low, high, counts } = histogram::spanning(counted, count)?;
    let is_finite = low.to_f64().is_finite() && high.to_f64().is_finite();
    let [low, high] =
        if is_finite { [low, high] } else { finite_range(counted)? }.map(Scalar::to_f64);
    let edges = equal_edges((low, high), count, image.dtype() == DType::F32);
    let limits = Vec::from_iter(edges.iter().map(|&it| it.into()));
    let counts = counts.map_or_else(|| histogram::count(counted, &limits), Ok)?;
    let (total, mut reached) = (counts.iter().sum::<u64>().max(1) as f64, 0);
    let mut shares = Vec::from_iter(counts.iter().map(|count| {
        reached += count;
        reached as f64 / total
    }));
    shares.push(1.0);
    let shares = on_device_of(image, &shares, &[count + 1], image.dtype())?;
    // In halves, the widest range does not overflow.
    let (start, half_span) = (edges[0] / 2.0, edges[count] / 2.0 - edges[0] / 2.0);
    let place = (image * 0.5 - start) / half_span.max(f32::MIN_POSITIVE.into()) * count - 0.5;
    let place = place.maximum(0.0).minimum(count - 1);
    let bin = place.astype(DType::I32);
    let (below, above) = (bin.clone().gather(&shares), (bin + 1).gather(&shares));
    Ok((above - &below) * (&place - place.floor()) + below)
}

/// Changes an image's values, without changing their order, to be distributed like another's.
///
/// This evens out brightness and contrast between images of a series. NaN stays, and is not counted.
///
/// Returns an image in the reference's units, as float32 unless an input is float64.
///
/// ```pycon
/// >>> print(vm.match_histograms([4, 1, 2, 3], reference=[10, 20, 50, 90]))
/// [90. 10. 20. 50.]
/// ```
///
/// See also `equalize_hist` and `rescale_intensity`.
#[operation(reach = Whole, voxel_size = Kept, temporaries = 16)]
pub fn match_histograms(
    /// The image.
    image: &Array,
    /// The image whose histogram is wanted. It has as many axes, of any lengths.
    reference: &Array,
    /// The axis of the channels, which are matched apart.
    #[param(keyword)]
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let is_wide = [image, reference].iter().any(|it| it.dtype() == DType::F64);
    let dtype = if is_wide { DType::F64 } else { DType::F32 };
    histograms_matched(image, reference, channel_axis, dtype, dtype)
}

/// Values are interpolated as `working`, and then converted to `dtype`.
#[internal_operation]
fn histograms_matched(
    image: &Array,
    reference: &Array,
    channel_axis: Option<i64>,
    working: DType,
    dtype: DType,
) -> Result<Array> {
    let (own, other) = (image.ndim(), reference.ndim());
    if own != other {
        bail!(Value, "reference has {other} axes, and must have the image's {own}");
    }
    let matched = |image: &Array, reference: &Array| {
        if reference.size() == 0 {
            bail!(Value, "reference has no values to match");
        }
        let distribution = Distribution::of(image)?;
        let table = Distribution::of(reference)?.matching(&distribution, working)?;
        let entries = distribution.looked_up(image, &table)?;
        if dtype.is_float() { entries.astype(dtype) } else { entries.trunc().rounded_to(dtype) }
            .eval()
    };
    if image.size() == 0 {
        return image.astype(dtype).eval();
    }
    let Some(channel_axis) = channel_axis else { return matched(image, reference) };
    let axis = axis_among(own, channel_axis, "channel_axis")?;
    let (own, other) = (image.shape()[axis], reference.shape()[axis]);
    if own != other {
        bail!(Value, "reference has {other} channels, and must have the image's {own}");
    }
    let channels = (0..own)
        .map(|at| matched(&slice_at(image, axis, at)?.copy()?, &slice_at(reference, axis, at)?));
    stack(channels.collect::<Result<Vec<_>>>()?).axis(channel_axis).run()
}

/// The counts in a bin for each integer, or in `nbins` for floats, and the bins' centres.
#[internal_operation]
fn centred_histogram(
    image: &Array,
    nbins: i64,
    range: Option<(Scalar, Scalar)>,
) -> Result<(Array, Array)> {
    let ((low, high), device) = (range.map_or_else(|| checked_range(image), Ok)?, image.device());
    if let (false, Some(low), Some(high)) =
        (image.dtype().is_float(), low.to_i128(), high.to_i128())
    {
        let count = (high - low + 1).try_into().unwrap_or(i64::MAX);
        let count = bin_count(count, "the number of integers in the range")?;
        let centres = Expr::position() + reduce::wrapped(Scalar::Int(low), DType::I64);
        return Ok((histogram::tally(image, low, count)?, centres.eval_as(device, &[count])?));
    }
    let (range, dtype) = ((low.to_f64(), high.to_f64()), image.dtype().float_result());
    let edges = equal_edges(range, bin_count(nbins, "nbins")?, dtype == DType::F32);
    let counts = histogram::count(image, &Vec::from_iter(edges.iter().map(|&it| it.into())))?;
    let counts = Vec::from_iter(counts.into_iter().map(Scalar::from));
    let centres = Vec::from_iter(edges.windows(2).map(|it| it[0].midpoint(it[1]).into()));
    Ok((scalar_row(device, &counts, DType::I64)?, scalar_row(device, &centres, dtype)?))
}
