//! The histogram that global thresholds share, and the bin at which each method splits it.
//!
//! Bins are equal, so their numbers can stand for their values, and sums over them are exact.

use crate::ops::stats::{bin_count, checked_span, equal_edges};
use crate::{Array, DType, Result, Scalar};
use std::ops::Range;
use voxmill_core::primitives::array::histogram;

/// An integer image has one bin per value up to this many.
pub(crate) const MAX_INTEGER_BINS: i128 = 1 << 20;

/// An image's counts from its least value to its greatest. A constant image has one bin.
pub(crate) struct Histogram {
    pub counts: Vec<u64>,
    bins: Bins,
}

enum Bins {
    Constant(Scalar),
    Integers { low: i128, high: i128, width: i128 },
    Floats { edges: Vec<f64>, is_float32: bool },
}

impl Histogram {
    pub fn of(image: &Array, nbins: i64) -> Result<Self> {
        let nbins = bin_count(nbins, "nbins")?;
        let bins = if image.dtype().is_float() { nbins } else { MAX_INTEGER_BINS as usize };
        let histogram::Spanned { low, high, counts } = checked_span(image, bins)?;
        if low == high {
            return Ok(Self { counts: vec![image.size() as u64], bins: Bins::Constant(low) });
        }
        if let Some((low, high)) = low.to_i128().zip(high.to_i128()) {
            return Self::of_integers(image, [low, high], counts);
        }
        let is_float32 = image.dtype() == DType::F32;
        let edges = equal_edges((low.to_f64(), high.to_f64()), nbins, is_float32);
        let limits: Vec<Scalar> = edges.iter().map(|&edge| edge.into()).collect();
        Ok(Self {
            counts: counts.map_or_else(|| histogram::count(image, &limits), Ok)?,
            bins: Bins::Floats { edges, is_float32 },
        })
    }

    pub fn of_integers(
        image: &Array,
        [low, high]: [i128; 2],
        counted: Option<Vec<u64>>,
    ) -> Result<Self> {
        let width = (high - low) / MAX_INTEGER_BINS + 1;
        let counts = if let Some(counts) = counted {
            counts
        } else if width == 1 {
            let counts =
                histogram::tally(image, low, (high - low) as usize + 1)?.to_vec::<i64>()?;
            counts.into_iter().map(|count| count as u64).collect()
        } else {
            let starts = (0..=(high - low) / width).map(|bin| low + bin * width);
            histogram::count(image, &Vec::from_iter(starts.chain([high]).map(Scalar::Int)))?
        };
        Ok(Self { counts, bins: Bins::Integers { low, high, width } })
    }

    /// The level at the bin that `split` chooses.
    pub fn level_by(&self, split: fn(&[u64]) -> usize) -> Scalar {
        self.level(split(&self.counts))
    }

    /// A bin's last integer, or its centre.
    pub fn level(&self, bin: usize) -> Scalar {
        match self.bins {
            Bins::Constant(value) => value,
            Bins::Integers { low, high, width } => {
                Scalar::Int(high.min(low + (bin as i128 + 1) * width - 1))
            }
            Bins::Floats { ref edges, is_float32 } => {
                let centre = edges[bin].midpoint(edges[bin + 1]);
                if is_float32 { (centre as f32).into() } else { centre.into() }
            }
        }
    }
}

/// Some pixels' number, and the sum of their bins.
#[derive(Clone, Copy, Default)]
pub(crate) struct Class {
    pub count: u128,
    pub moment: u128,
}

impl std::ops::Sub for Class {
    type Output = Self;
    fn sub(self, part: Self) -> Self {
        Self { count: self.count - part.count, moment: self.moment - part.moment }
    }
}

/// For each bin, the pixels up to and with it.
pub(crate) fn cumulative_classes(counts: &[u64]) -> impl Iterator<Item = Class> {
    (0u128..).zip(counts).scan(Class::default(), |dark, (bin, &count)| {
        dark.count += u128::from(count);
        dark.moment += bin * u128::from(count);
        Some(*dark)
    })
}

/// Each last dark bin that leaves neither class empty, with the dark and the bright class.
fn splits(counts: &[u64]) -> impl Iterator<Item = (usize, Class, Class)> {
    let all = cumulative_classes(counts).last().unwrap_or_default();
    let splits =
        cumulative_classes(counts).enumerate().map(move |(bin, dark)| (bin, dark, all - dark));
    splits.filter(|(_, dark, bright)| dark.count > 0 && bright.count > 0)
}

/// The first place with the greatest score.
fn best<S: PartialOrd>(scores: impl Iterator<Item = (usize, S)>) -> Option<(usize, S)> {
    scores.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// The variance between the two classes is greatest.
pub(crate) fn otsu(counts: &[u64]) -> usize {
    let variances =
        splits(counts).filter(|split| counts[split.0] > 0).map(|(bin, dark, bright)| {
            let gap = (bright.moment * dark.count - dark.moment * bright.count) as f64;
            (bin, gap * gap / (dark.count as f64 * bright.count as f64))
        });
    best(variances).map_or(0, |best| best.0)
}

/// Two pixels of one class are least likely to share a bin, in the product over both classes.
pub(crate) fn yen(counts: &[u64]) -> usize {
    let square = |&count: &u64| u128::from(count).pow(2);
    let (all, mut so_far) = (counts.iter().map(square).sum::<u128>(), 0);
    let correlations =
        splits(counts).filter(|split| counts[split.0] > 0).map(|(bin, dark, bright)| {
            so_far += square(&counts[bin]);
            let pairs = (dark.count * bright.count) as f64;
            (bin, pairs * pairs / (so_far as f64 * (all - so_far) as f64))
        });
    best(correlations).map_or(0, |best| best.0)
}

/// The bins that hold the midpoint of the two classes' means, in rising order.
pub(crate) fn isodata(counts: &[u64]) -> Vec<usize> {
    let balanced = splits(counts).filter(|&(bin, dark, bright)| {
        let sum = dark.moment * bright.count + bright.moment * dark.count;
        let pairs = 2 * dark.count * bright.count;
        (bin as u128 * pairs..(bin as u128 + 1) * pairs).contains(&sum)
    });
    let bins: Vec<_> = balanced.map(|split| split.0).collect();
    if bins.is_empty() { vec![0] } else { bins }
}

/// The count lies farthest below the line from the peak to the foot of its longer side.
pub(crate) fn triangle(counts: &[u64]) -> usize {
    let (peak, height) = best(counts.iter().copied().enumerate()).unwrap_or_default();
    let first = counts.iter().position(|&count| count > 0).unwrap_or(0);
    let last = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
    let (width, falls) = ((peak - first).max(last - peak), last - peak > peak - first);
    let depths = (0..width).map(|run| {
        let bin = if falls { last - run } else { first + run };
        (bin, i128::from(height) * run as i128 - width as i128 * i128::from(counts[bin]))
    });
    best(depths).map_or(peak, |best| best.0)
}

/// The last bin of each class but the brightest, for which the variance between the classes is
/// greatest. At least `classes` bins are occupied.
///
/// The best split of the bins from some start on is a first class and a best split of the rest. That
/// class's end never moves back as its start moves on, so halving the starts halves the ends too.
pub(crate) fn multiotsu(counts: &[u64], classes: usize) -> Vec<usize> {
    let occupied = cumulative_classes(counts).enumerate().filter(|(bin, _)| counts[*bin] > 0);
    let (bins, mut before): (Vec<_>, Vec<_>) = occupied.unzip();
    before.insert(0, Class::default());
    let (size, all) = (bins.len(), before[bins.len()]);
    // Measured from about the mean, no score is the small difference of large ones.
    let centre = (all.moment / all.count) as i128;
    let score = |start: usize, end: usize| {
        let class = before[end] - before[start];
        let moment = (class.moment as i128 - centre * class.count as i128) as f64;
        moment * moment / class.count as f64
    };

    let mut totals: Vec<_> = (0..size).map(|start| score(start, size)).collect();
    let mut all_ends = Vec::new();
    for later in 1..classes {
        let starts = size - later;
        let (mut next, mut ends) = (vec![0.0; starts], vec![0u32; starts]);
        let mut open: Vec<[Range<usize>; 2]> = vec![[0..starts, 1..starts + 1]];
        while let Some([starts, allowed]) = open.pop() {
            let start = starts.start.midpoint(starts.end);
            let choices = allowed.start.max(start + 1)..allowed.end;
            let scores = choices.map(|end| (end, score(start, end) + totals[end]));
            let (end, total) = best(scores).unwrap_or_default();
            (next[start], ends[start]) = (total, end as u32);
            let halves = [
                [starts.start..start, allowed.start..end + 1],
                [start + 1..starts.end, end..allowed.end],
            ];
            open.extend(halves.into_iter().filter(|half| !half[0].is_empty()));
        }
        totals = next;
        all_ends.push(ends);
    }
    let mut start = 0;
    let last_bin = |ends: &Vec<u32>| {
        start = ends[start] as usize;
        bins[start - 1]
    };
    all_ends.iter().rev().map(last_bin).collect()
}

/// The lowest bin between two peaks, once means of three bins have smoothed all others away in fewer
/// than `rounds` rounds (Prewitt and Mendelsohn, 1966). Heights are float32, as scikit-image's are,
/// since rounding decides when a peak has gone.
pub(crate) fn valley(counts: &[u64], rounds: usize) -> Option<usize> {
    let mut heights: Vec<_> = counts.iter().map(|&count| count as f32).collect();
    for _ in 1..rounds {
        let padded = [&[*heights.first()?], &heights[..], &[*heights.last()?]].concat();
        let mean =
            |it: &[f32]| ((f64::from(it[0]) + f64::from(it[1]) + f64::from(it[2])) / 3.0) as f32;
        heights = padded.windows(3).map(mean).collect();
        let mut was_rising = true;
        let slopes = heights.windows(2).enumerate().filter(|(_, pair)| pair[0] != pair[1]);
        let peaks = slopes.filter(|(_, pair)| {
            std::mem::replace(&mut was_rising, pair[1] > pair[0]) && !was_rising
        });
        match peaks.map(|peak| peak.0).take(3).collect::<Vec<_>>()[..] {
            [first, last] => {
                return best((first..=last).map(|bin| (bin, -heights[bin]))).map(|it| it.0);
            }
            [] | [_] => return None,
            _ => {}
        }
    }
    None
}
