//! Bringing any image to the scale of intensities that the network was trained on.
//!
//! The zero is the median of a sample, and the unit is the square of the mean root of the
//! deviations from it. Neither moves much for a speck, a margin or one very bright nucleus.

use crate::internal::RawBytes;
use crate::ops::stats::checked_range;
use crate::{Array, DType, Device, Expr, Index, Mode, Result, median_filter};
use voxmill_base::boxes::Region;
use voxmill_core::tiling::{collected, is_dry_run};

const SAMPLES: usize = 4096;
/// No pixel counts for more than this many units.
const BRIGHTEST: f64 = 1e4;
/// A pixel is hot if it lies this many units from its neighbours, and several times as far out as they.
const HOT: f64 = 150.0;

/// The brightness, and for red, green and blue two colour differences. `None` if all is flat.
pub(super) fn normalised(channels: &[Array]) -> Result<Option<Vec<Array>>> {
    let mut span = 0.0f64;
    for channel in channels {
        let (low, high) = checked_range(channel)?;
        let exact = low.to_i128().zip(high.to_i128()).map(|(low, high)| (high - low) as f64);
        span = span.max(exact.unwrap_or((high.to_f64() - low.to_f64()).min(f64::MAX)));
    }
    if span == 0.0 {
        return Ok(None);
    }
    let (samples, dtype) = (sample(channels)?, channels[0].dtype());
    // A line shows too little to tell dark from bright, and its nuclei often fill half of it.
    let rank = samples.len() / if channels[0].shape()[1] == 1 { 4 } else { 2 };
    let medians: Vec<_> = (0..channels.len()).map(|it| ranked(&samples, it, rank, dtype)).collect();
    let deviation = |sample: &[u64; 3]| {
        let gaps = sample.iter().zip(&medians).map(|(&value, &median)| gap(value, median, dtype));
        (gaps.sum::<f64>() / channels.len() as f64).abs().sqrt()
    };
    // Tiles give the sample in another order, which must not change the sum.
    let mut roots: Vec<_> = samples.iter().map(deviation).filter(|&it| it > 0.0).collect();
    roots.sort_unstable_by(f64::total_cmp);
    let unit = match roots.len() {
        0 => span / 16.0,
        count => (roots.iter().sum::<f64>() / count as f64).powi(2).min(span),
    };
    let mut scaled = Vec::new();
    for (channel, &median) in channels.iter().zip(&medians) {
        let own = in_units(channel, median, unit);
        let may_be_hot = span > HOT * unit || is_dry_run(channel)?;
        scaled.push(if may_be_hot { without_hot_pixels(&own.eval()?)? } else { own });
    }
    let scaled = |it: usize| scaled[it].clone();
    let formulas = match channels.len() {
        1 => vec![scaled(0)],
        _ => vec![
            (scaled(0) + scaled(1) + scaled(2)) / 3,
            scaled(0) - scaled(1),
            scaled(2) - (scaled(0) + scaled(1)) / 2,
        ],
    };
    formulas.iter().map(Expr::eval).collect::<Result<_>>().map(Some)
}

/// They would dim all around them, where the network compares pixels with their surroundings.
fn without_hot_pixels(image: &Array) -> Result<Expr> {
    let usual = median_filter(image).size([1, 3, 3]).mode(Mode::Mirror).run()?;
    Ok((image - &usual).abs().gt(usual.abs() * 4 + HOT).select(&usual, image))
}

/// The median goes first and exactly, so that a large offset costs no digits.
fn in_units(channel: &Array, median: u64, unit: f64) -> Expr {
    let single = unit.clamp(f32::MIN_POSITIVE.into(), f32::MAX.into());
    let scaled = match channel.dtype() {
        DType::F64 => (channel - f64::from_bits(median)) / unit.max(f64::MIN_POSITIVE),
        DType::F32 => (channel - f64::from_bits(median)) / single,
        small if small.size() <= 2 => (channel.astype(DType::F32) - median as i64) / single,
        _ => (channel.astype(DType::I64) - median as i64).astype(DType::F32) / single,
    };
    scaled.maximum(-BRIGHTEST).minimum(BRIGHTEST).astype(DType::F32)
}

/// Samples are the bits of a float64 or an int64.
fn gap(value: u64, other: u64, dtype: DType) -> f64 {
    match dtype.is_float() {
        true => f64::from_bits(value) - f64::from_bits(other),
        false => value.wrapping_sub(other) as i64 as f64,
    }
}

fn ranked(samples: &[[u64; 3]], channel: usize, rank: usize, dtype: DType) -> u64 {
    let mut values: Vec<_> = samples.iter().map(|it| it[channel]).collect();
    let order = |a: &u64, b: &u64| match dtype {
        DType::U64 => a.cmp(b),
        _ if dtype.is_float() => f64::from_bits(*a).total_cmp(&f64::from_bits(*b)),
        _ => (*a as i64).cmp(&(*b as i64)),
    };
    *values.select_nth_unstable_by(rank, order).1
}

/// The channels' values on a lattice. Its steps are odd, since few patterns' periods are.
fn sample(channels: &[Array]) -> Result<Vec<[u64; 3]>> {
    let shape = channels[0].shape();
    let mut steps = vec![1; shape.len()];
    while shape.iter().zip(&steps).map(|(all, &step)| all.div_ceil(step)).product::<usize>()
        > SAMPLES
    {
        let densest = (0..shape.len()).max_by_key(|&it| shape[it] / steps[it]).unwrap_or(0);
        steps[densest] += 2 * (1 + steps[densest] / 32);
    }
    let within = |region: &Region, arrays: &[Array]| {
        let lattice = region.iter().zip(&steps).map(|(range, &step)| {
            let first = (step / 2 + step - range.start % step) % step;
            Index::Range { start: Some(first as isize), stop: None, step: step as isize }
        });
        let (lattice, mut samples): (Vec<_>, _) = (lattice.collect(), Vec::new());
        for (channel, array) in arrays.iter().enumerate() {
            let values = array.slice(&lattice)?.to_device(&Device::cpu())?;
            let wide = if values.dtype().is_float() { DType::F64 } else { DType::I64 };
            samples.resize(values.size(), [0; 3]);
            values.astype(wide).eval()?.with_bytes(|bytes| {
                let pairs = samples.iter_mut().zip(bytes.as_chunks().0);
                pairs.for_each(|(sample, &bits)| sample[channel] = u64::from_ne_bytes(bits));
                Ok(())
            })?;
        }
        Ok(samples)
    };
    Ok(collected("sample", channels, within)?.unwrap_or(vec![[0; 3]]))
}
