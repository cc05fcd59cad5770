//! The positions of peaks.

use super::peak_thinning::{Separation, staying};
use super::point_list::{Position, masked_pixels};
use crate::internal::ExprInternals;
use crate::ops::common::connectivity::{Steps, adjacency};
use crate::ops::common::label_inputs::{checked_labels, interior};
use crate::ops::common::neighbourhood::MAX_PIXELS;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::Pixels;
use crate::ops::filters::{maximum_filter, minimum_filter};
use crate::{Array, DType, Device, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::primitives::array::sort;
use voxmill_core::primitives::fused::peaks;
use voxmill_core::primitives::regions::label::{Regions, Test, keep};
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// The positions of the pixels that are the highest in their neighbourhood.
///
/// A peak nearer than `min_distance` to one that is listed before it is left out, so a plateau
/// gives peaks that far apart. A constant image has none, and NaN is never one.
///
/// With `labels`, each label is searched alone and rows go by label, unless `num_peaks` cuts them.
/// A constant label has peaks only where a cross of three pixels per axis does not fit into it.
///
/// Returns an int64 array with a row for each peak and a column for each axis. Rows go from the
/// highest peak to the lowest, and equal peaks are in raster order.
///
/// ```pycon
/// >>> image = vm.zeros((7, 7))
/// >>> image[1, 2], image[5, 4] = 30, 80
/// >>> print(vm.peak_local_max(image))
/// [[5 4]
///  [1 2]]
/// ```
///
/// See also `local_maxima`, `h_maxima` and `blob_log`.
#[operation(reach = Whole, gives = Points)]
pub fn peak_local_max(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least distance between peaks in pixels, and how far the default neighbourhood reaches.
    #[param(default = 1, NonNegative, length)]
    min_distance: usize,
    /// The value that a peak must exceed, by default the image's least.
    threshold_abs: Option<Scalar>,
    /// The share of the image's greatest value that a peak must exceed too.
    #[param(Finite)]
    threshold_rel: Option<f64>,
    /// How many pixels at each edge have no peak. True stands for `min_distance`.
    #[param(default = true, NonNegative)]
    exclude_border: PerAxis<Scalar>,
    /// The most peaks to give, by default all.
    num_peaks: Option<Scalar>,
    /// An array that is non-zero in the neighbourhood, in place of a box. The pixel itself is
    /// always part of it.
    #[param(host)]
    footprint: Option<&Array>,
    /// Labels that fit uint32, or a mask. There is no peak where it is 0.
    labels: Option<&Array>,
    /// The most peaks to give for each label, by default all.
    num_peaks_per_label: Option<Scalar>,
    /// The norm for distances between peaks: 2 is Euclidean. By default it is infinity, which takes
    /// the greatest distance along an axis.
    p_norm: Option<f64>,
) -> Result<Array> {
    let (device, ndim) = (image.device(), image.ndim());
    let inside = &interior(image, &border_widths(image, &exclude_border, min_distance)?)?;
    let most = count_of("num_peaks", num_peaks)?;
    let most_per_label = count_of("num_peaks_per_label", num_peaks_per_label)?;
    let p_norm = p_norm.unwrap_or(f64::INFINITY);
    if p_norm.is_nan() || p_norm < 1.0 {
        bail!(Value, "p_norm is {p_norm}, and must be at least 1");
    }
    ensure_shape("labels", labels, image)?;
    let window = window_of(image, footprint, min_distance)?;
    if image.size() == 0 {
        return Array::zeros(device, &[0, ndim], DType::I64);
    }

    let (heights, [least, greatest]) = &without_nan(image)?;
    let mut is_high = heights.gt(threshold_abs.unwrap_or(*least));
    if let Some(share) = threshold_rel {
        is_high = is_high & heights.gt(share * greatest.to_f64());
    }
    let separation = Separation { distance: min_distance as f64, norm: p_norm };
    if let Some(labels) = labels {
        let labels = &(checked_labels("labels", labels)?.astype(DType::U32) * inside).eval()?;
        let is_peak = (window.peaks_within(heights, labels)? & is_high).eval()?;
        let peaks = by_label(&is_peak, [heights, labels], separation, [most_per_label, most])?;
        let rows: Vec<_> = peaks.iter().flat_map(|peak| &peak[3 - ndim..]).copied().collect();
        return Array::from_slice(device, &[peaks.len(), ndim], &rows);
    }
    if least == greatest && !window.is_one_pixel() {
        return Array::zeros(device, &[0, ndim], DType::I64);
    }
    let is_peak = (heights.eq(window.highest(heights)?) & is_high & inside).eval()?;
    let chosen = Chosen::by(&is_peak)?;
    let places = chosen.coordinates(&[image.size()])?.remove(0);
    if places.size() == 0 || most == 0 {
        return Array::zeros(device, &[0, ndim], DType::I64);
    }
    let order = Expr::from(high_to_low(&chosen.elements(heights)?)?);
    let places = separation.thinned(order.gather(&places).eval()?, &is_peak)?;
    let places = places.slice(&[(..most.min(places.size()) as isize).into()])?;
    let coordinate = |axis: usize| {
        let stride: usize = image.shape()[axis + 1..].iter().product();
        Expr::from(&places).floor_divide(stride) % image.shape()[axis]
    };
    Pixels::of(&places).eval_interleaved(&Vec::from_iter((0..ndim).map(coordinate)))
}

/// A mask's peaks by label and then from high to low. If there are more than `most`, they are the
/// highest of those that also lie apart across labels.
fn by_label(
    is_peak: &Array,
    images: [&Array; 2],
    separation: Separation,
    [most_per_label, most]: [usize; 2],
) -> Result<Vec<Position>> {
    let (peaks, values) = masked_pixels(is_peak, images)?;
    let (order, ids) = (high_to_low(&values[0])?.to_vec::<i64>()?, values[1].to_vec::<u32>()?);
    let (peaks, ids): (Vec<_>, Vec<_>) =
        order.iter().map(|&it| (peaks[it as usize], ids[it as usize])).unzip();
    let verdicts = separation.survivors(&peaks, |a, b| ids[a] == ids[b])?;
    let mut ranks = Vec::from_iter(staying(0..peaks.len(), verdicts));
    ranks.sort_by_key(|&rank| ids[rank]);
    let of_labels = ranks.chunk_by(|&a, &b| ids[a] == ids[b]);
    let mut ranks = Vec::from_iter(of_labels.flat_map(|own| own.iter().take(most_per_label)));
    if ranks.len() <= most {
        return Ok(ranks.into_iter().map(|&rank| peaks[rank]).collect());
    }
    ranks.sort_unstable();
    let peaks = Vec::from_iter(ranks.into_iter().map(|&rank| peaks[rank]));
    let verdicts = separation.survivors(&peaks, |_, _| true)?;
    Ok(staying(peaks, verdicts).take(most).collect())
}

/// `exclude_border=` in pixels, where true stands for `usual`.
pub(super) fn border_widths(
    image: &Array,
    given: &PerAxis<Scalar>,
    usual: usize,
) -> Result<Vec<usize>> {
    volume(image.shape())?;
    let width = |width: Scalar| match width {
        Scalar::Bool(excludes) => Ok(usual * usize::from(excludes)),
        Scalar::Int(_) => Ok(width.to_f64() as usize),
        _ => bail!(Type, "exclude_border holds {width}, and must hold bools or whole numbers"),
    };
    given.expand(image.ndim(), "exclude_border")?.into_iter().map(width).collect()
}

fn count_of(name: &str, count: Option<Scalar>) -> Result<usize> {
    let count = count.unwrap_or(f64::INFINITY.into());
    let real = count.to_f64();
    if real < 0.0 || real.floor() != real {
        bail!(Value, "{name} is {count}, and must be a whole number of at least 0, or infinity");
    }
    Ok(real as usize)
}

/// The image with minus infinity for NaN, and the least and the greatest of the other values.
fn without_nan(image: &Array) -> Result<(Array, [Scalar; 2])> {
    let range: [Scalar; 2] = min_max(image)?.into();
    if !range[0].to_f64().is_nan() {
        return Ok((image.clone(), range));
    }
    let with = |value: f64| image.isnan().select(value, image).eval();
    let heights = with(f64::NEG_INFINITY)?;
    let range = [min_max(&with(f64::INFINITY)?)?.0, min_max(&heights)?.1];
    Ok((heights, range))
}

/// The places of a row's values from high to low. Equal ones keep their order.
fn high_to_low(values: &Array) -> Result<Array> {
    let reversed = if values.dtype().is_float() { -values } else { !values };
    sort::positions(&reversed.eval()?, 0)
}

/// The neighbourhood in which a peak is the highest.
enum Window {
    Box(Vec<usize>),
    Steps(Steps),
}

fn window_of(image: &Array, footprint: Option<&Array>, reach: usize) -> Result<Window> {
    let axes: Vec<_> = (0..image.ndim()).collect();
    let middle = |_, length| Ok(length as i64 / 2);
    Ok(match footprint {
        Some(it) => Window::Steps(Steps::from_centre(image, ("footprint", it), &axes, middle)?),
        None => Window::Box(image.shape().iter().map(|it| 2 * reach.min(*it) + 1).collect()),
    })
}

impl Window {
    fn is_one_pixel(&self) -> bool {
        match self {
            Self::Box(sides) => sides.iter().all(|&side| side == 1),
            Self::Steps(steps) => steps.0.is_empty(),
        }
    }

    fn highest(&self, image: &Array) -> Result<Array> {
        let highest = maximum_filter(image).mode(Mode::Nearest);
        match self {
            Self::Box(sides) => highest.size(sides.clone()).run(),
            Self::Steps(steps) => highest.footprint(&steps.footprint(image.ndim())?).run(),
        }
    }

    fn peaks_within(&self, image: &Array, labels: &Array) -> Result<Expr> {
        let peaks = match self {
            Self::Steps(steps) => peaks::within_labels(image, labels, &steps.0)?,
            Self::Box(sides) => {
                if sides.iter().product::<usize>() > MAX_PIXELS {
                    bail!(
                        Value,
                        "min_distance spans more than {MAX_PIXELS} pixels, the limit with labels"
                    );
                }
                let cube = Array::ones(&Device::cpu(), sides, DType::Bool)?;
                let steps = Steps::from_middle(image, Some(&cube))?;
                peaks::within_labels(image, labels, &steps.0)?
            }
        };
        if self.is_one_pixel() {
            return Ok(peaks.into());
        }
        let varies = keep(labels, Regions::Labels, Test::Seeded(&(!&peaks).eval()?))?;
        let cross = &Steps(adjacency(image, 1)?.offsets()).footprint(image.ndim())?;
        let least = minimum_filter(labels).footprint(cross).mode(Mode::Constant).run()?;
        let greatest = |of| maximum_filter(of).footprint(cross).mode(Mode::Constant).run();
        let centres = least.eq(greatest(labels)?).eval()?;
        Ok(&peaks & (&varies | !&greatest(&centres)?))
    }
}
