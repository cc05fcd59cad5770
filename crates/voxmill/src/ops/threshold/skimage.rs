//! The thresholds that only `voxmill.skimage.filters` has.

use super::histogram_methods::{self, Histogram};
use super::local::{local_moments, odd_lengths};
use crate::registry::choices;
use crate::{Array, PerAxis, Result, Scalar};
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Split {
    Otsu,
    Yen,
    Isodata,
    MultiOtsu,
    Minimum,
}

choices!(Split {
    "otsu" => Otsu,
    "yen" => Yen,
    "isodata" => Isodata,
    "multiotsu" => MultiOtsu,
    "minimum" => Minimum,
});

/// The bins at which a method splits uint64 counts. `number` is that of the classes, or the most
/// rounds of smoothing.
#[internal_operation]
fn histogram_splits(
    #[param(host)] counts: &Array,
    method: Split,
    number: usize,
) -> Result<Vec<usize>> {
    let counts = &counts.to_vec::<u64>()?;
    Ok(match method {
        Split::Otsu => vec![histogram_methods::otsu(counts)],
        Split::Yen => vec![histogram_methods::yen(counts)],
        Split::Isodata => histogram_methods::isodata(counts),
        Split::MultiOtsu => super::global::checked_multiotsu(counts, number)?,
        Split::Minimum => histogram_methods::valley(counts, number).into_iter().collect(),
    })
}

/// The level in the valley of an image's histogram, if smoothing leaves it two peaks.
#[internal_operation]
fn valley_level(image: &Array, nbins: i64, rounds: usize) -> Result<Option<Scalar>> {
    let histogram = Histogram::of(image, nbins)?;
    Ok(histogram_methods::valley(&histogram.counts, rounds).map(|bin| histogram.level(bin)))
}

/// The mean of a box, less `k` standard deviations.
#[internal_operation]
fn niblack_levels(image: &Array, window_size: PerAxis<usize>, k: f64) -> Result<Array> {
    let (mean, deviation) =
        local_moments(image, &odd_lengths(image, &window_size, "window_size")?, 1.0)?;
    (mean - deviation * k).eval()
}
