//! Histograms whose first and last bins are centred on the range's ends, and what uses them.

use super::{floats_on, taken};
use crate::internal::ExprInternals;
use crate::ops::filters::correlate1d;
use crate::ops::threshold::histogram_methods;
use crate::registry::choices;
use crate::{Array, DType, Device, Mode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::histogram::count;
use voxmill_core::primitives::array::reduce::{min_max, sum};
use voxmill_macros::internal_operation;

const BINS: usize = 256;

/// The given ends, or the image's own in place of NaN.
fn range_of(image: &Array, low: f64, high: f64) -> Result<(f64, f64)> {
    let own = (low.is_nan() || high.is_nan()).then(|| min_max(image)).transpose()?;
    let (least, greatest) = own.map_or((low, high), |own| (own.0.to_f64(), own.1.to_f64()));
    let range =
        (if low.is_nan() { least } else { low }, if high.is_nan() { greatest } else { high });
    if !(range.1 - range.0).is_finite() || range.0 > range.1 {
        bail!(
            Value,
            "the intensities range from {} to {}, and must be finite and rising",
            range.0,
            range.1
        );
    }
    Ok(range)
}

/// Values below the range count in the first bin, and those above it in none.
fn counts_of(image: &Array, bins: usize, (low, high): (f64, f64)) -> Result<Vec<u64>> {
    if !(1..=1 << 24).contains(&bins) {
        bail!(Value, "num_bins is {bins}, and must be from 1 to 16777216");
    }
    if low == high || bins == 1 {
        return Ok((0..bins).map(|bin| if bin == 0 { image.size() as u64 } else { 0 }).collect());
    }
    let edge = |bin: usize| low + (bin as f64 - 0.5) * (high - low) / (bins - 1) as f64;
    let mut counts =
        count(image, &(0..=bins).map(|bin| Scalar::from(edge(bin))).collect::<Vec<_>>())?;
    if counts.iter().sum::<u64>() < image.size() as u64 {
        counts[0] += sum(&image.lt(edge(0)).eval()?)?.to_f64() as u64;
    }
    Ok(counts)
}

/// The counts, on the image's device.
#[internal_operation]
fn histogram(image: &Array, bins: usize, low: f64, high: f64) -> Result<Array> {
    Array::from_slice(
        image.device(),
        &[bins],
        &counts_of(image, bins, range_of(image, low, high)?)?,
    )
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Isodata,
    Li,
    Otsu,
    Triangle,
    Yen,
}

choices!(Method { "isodata" => Isodata, "li" => Li, "otsu" => Otsu, "triangle" => Triangle, "yen" => Yen });

/// The level above which pixels are foreground.
#[internal_operation]
pub(super) fn level(image: &Array, method: Method) -> Result<f64> {
    let (low, high) = range_of(image, f64::NAN, f64::NAN)?;
    if low == high {
        return Ok(low);
    }
    // Integers of a small range get a bin each.
    let bins = if image.dtype().is_float() { BINS } else { BINS.min((high - low) as usize + 1) };
    let counts = counts_of(image, bins, (low, high))?;
    let bin = match method {
        Method::Isodata => histogram_methods::isodata(&counts).first().copied().unwrap_or(0) as f64,
        Method::Li => li(&counts),
        Method::Otsu => histogram_methods::otsu(&counts) as f64,
        Method::Triangle => histogram_methods::triangle(&counts) as f64,
        Method::Yen => histogram_methods::yen(&counts) as f64,
    };
    Ok(low + bin * (high - low) / (bins - 1) as f64)
}

/// The place among the bins that is the logarithmic mean of the two classes' means.
fn li(counts: &[u64]) -> f64 {
    let classes: Vec<_> = histogram_methods::cumulative_classes(counts).collect();
    let (all, mean) = (classes[counts.len() - 1], |class: histogram_methods::Class| {
        class.moment as f64 / class.count as f64
    });
    (0..BINS).fold(mean(all), |level, _| {
        let dark = classes[(level as usize).min(counts.len() - 2)];
        let (dark, bright) = (mean(dark), mean(all - dark));
        if dark > 0.0 { (bright - dark) / (bright / dark).ln() } else { level }
    })
}

/// Each pixel's rank in the clipped histogram of a window that moves with it.
#[internal_operation]
fn equalized(image: &Array, side: usize, clip_limit: f64, low: f64, high: f64) -> Result<Array> {
    if !(1..=1 << 16).contains(&side) || clip_limit.is_nan() || clip_limit < 0.0 {
        bail!(Value, "tile_size must be from 1 to 65536, and clip_limit at least 0");
    }
    let (low, high) = range_of(image, low, high)?;
    let scaled =
        (image.astype(DType::F32) - low) / (high - low).max(f32::MIN_POSITIVE.into()) * (BINS - 1);
    let bins = (scaled + 0.5).floor().rounded_to(DType::U8).eval()?;
    // A window starts half its side before the pixel, or at the edge, and is cut off at the far one.
    let onward =
        floats_on(&Device::cpu(), &[2 * side - 1], (1..2 * side).map(|at| (at >= side).into()))?;
    let in_window = |mask: Array| {
        (0..image.ndim()).try_fold(mask, |counts, axis| {
            let sums =
                correlate1d(&counts, &onward).axis(axis as i64).mode(Mode::Constant).run()?;
            taken(&sums, axis, (0..image.shape()[axis]).map(|at| at.saturating_sub(side / 2)))
        })
    };
    let all = in_window(Array::ones(image.device(), image.shape(), DType::F32)?)?;
    let zeros = Array::zeros(image.device(), image.shape(), DType::F32)?;
    let (mut kept, mut below) = (zeros.clone(), zeros);
    for (bin, _) in counts_of(&bins, BINS, (0.0, (BINS - 1) as f64))?
        .into_iter()
        .enumerate()
        .filter(|it| it.1 > 0)
    {
        let clipped =
            in_window(bins.eq(bin).astype(DType::F32).eval()?)?.minimum(&all * clip_limit);
        (kept, below) =
            ((&kept + clipped.clone()).eval()?, (&below + clipped * bins.ge(bin)).eval()?);
    }
    let rank = (&below + (&all - &kept) * (bins.astype(DType::F32) + 1) / BINS) / &all;
    (bins.eq(0).select(0, rank) * (high - low) + low).eval()
}
