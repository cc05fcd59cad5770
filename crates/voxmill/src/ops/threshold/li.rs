//! Li's iteration, on an image's histogram or on its sorted values.

use super::histogram_methods::{Histogram, MAX_INTEGER_BINS, cumulative_classes};
use crate::internal::Deferral;
use crate::ops::common::offset_float::OffsetFloat;
use crate::{Array, DType, Index, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::{histogram, lookup::search, reduce, sort};
use voxmill_core::tiling::shortcut;

/// The levels only rise or only fall, so this stops nothing but a cycle of roundings.
const MAX_STEPS: usize = 10_000;

/// The finite pixels, measured from the least.
pub(super) struct Pixels {
    pub least: f64,
    pub span: f64,
    pub count: f64,
    pub sum: f64,
    /// The least distance between two values, or 1 for integers.
    pub gap: f64,
}

pub(super) fn level(image: &Array, tolerance: Option<f64>, guess: Option<f64>) -> Result<f64> {
    if image.size() == 0 {
        return Ok(f64::NAN);
    }
    let short_range = || {
        let histogram::Spanned { low, high, counts } =
            histogram::spanning(image, MAX_INTEGER_BINS as usize)?;
        let range = low.to_i128().zip(high.to_i128()).filter(|it| it.1 - it.0 < MAX_INTEGER_BINS);
        Ok(range.map(|(low, high)| (low, high, counts)))
    };
    let range = match image.dtype() {
        dtype if dtype.is_float() => None,
        dtype if dtype.size() <= 2 => short_range()?,
        _ => shortcut(image, short_range)?,
    };
    if let Some((low, high, counts)) = range {
        let classes: Vec<_> =
            cumulative_classes(&Histogram::of_integers(image, [low, high], counts)?.counts)
                .collect();
        let dark = |level: f64| {
            let class = classes[(level as usize).min(classes.len() - 1)];
            (class.count as f64, class.moment as f64)
        };
        let (least, span, (count, sum)) = (low as f64, (high - low) as f64, dark(f64::INFINITY));
        return Pixels { least, span, count, sum, gap: 1.0 }
            .iterate(tolerance, guess, |it| Ok(dark(it)));
    }
    let iterate = if image.is_deferred() { super::li_tiled::level } else { by_sorting };
    iterate(image, tolerance, guess)
}

/// In sorted values the dark class is a prefix, and a step sums only those that change class.
fn by_sorting(image: &Array, tolerance: Option<f64>, guess: Option<f64>) -> Result<f64> {
    let dtype = image.dtype().float_result();
    let OffsetFloat { values, base } = OffsetFloat::new(image, dtype)?;
    let sorted = sort::elements(&values.reshape(&[image.size()])?, 0)?;
    let below = |value: f64| -> Result<isize> {
        let value = Array::full(image.device(), &[], value, dtype)?;
        Ok(search::places(&sorted, &value)?.to_vec::<i64>()?[0] as isize)
    };
    let up_to = |value: f64| match (dtype, value as f32) {
        (DType::F64, _) => below(value.next_up()),
        (_, near) => below(if f64::from(near) > value { near } else { near.next_up() }.into()),
    };
    let part = |start: isize, end: isize| sorted.slice(&[Index::from(start..end)]);
    let value_at = |at: isize| reduce::sum(&part(at, at + 1)?).map(|value| value.to_f64());
    let (first, end) = (up_to(f64::NEG_INFINITY)?, below(f64::INFINITY)?);
    if first == end {
        // Infinities of one sign are a constant image, and 0 lies between those of two.
        let has_both = first > 0 && below(f64::NAN)? > end;
        return if has_both {
            Ok(0.0)
        } else {
            reduce::min_max(&part(0, 1)?).map(|it| it.0.to_f64())
        };
    }
    let (least, greatest) = (value_at(first)?, value_at(end - 1)?);
    let gap = match tolerance.is_none() && image.dtype().is_float() && least < greatest {
        true => {
            let steps = &part(first + 1, end)? - part(first, end - 1)?;
            reduce::min_max(&steps.clone().gt(0).select(steps, f64::INFINITY).eval()?)?.0.to_f64()
        }
        false => 1.0,
    };
    let sum_of = |start: isize, end: isize| -> Result<f64> {
        Ok(reduce::sum(&part(start, end)?)?.to_f64() - least * (end - start) as f64)
    };
    let (count, sum) = ((end - first) as f64, sum_of(first, end)?);
    // Up to here the sum is exactly 0, which ends the iteration.
    let floor = up_to(least)?;
    let (mut split, mut dark_sum) = (floor, 0.0);
    let pixels = Pixels { least: least + base, span: greatest - least, count, sum, gap };
    pixels.iterate(tolerance, guess, |level| {
        let before = std::mem::replace(&mut split, up_to(least + level)?.min(end - 1).max(floor));
        dark_sum += if split < before { -sum_of(split, before)? } else { sum_of(before, split)? };
        Ok(((split - first) as f64, if split == floor { 0.0 } else { dark_sum }))
    })
}

impl Pixels {
    /// `dark` gives the number and the sum of the pixels at or below a level.
    pub fn iterate(
        &self,
        tolerance: Option<f64>,
        guess: Option<f64>,
        mut dark: impl FnMut(f64) -> Result<(f64, f64)>,
    ) -> Result<f64> {
        let (least, greatest) = (self.least, self.least + self.span);
        let mut level = match guess {
            _ if self.span == 0.0 => return Ok(least),
            Some(guess) if least < guess && guess < greatest => guess - least,
            Some(guess) => bail!(
                Value,
                "initial_guess is {guess}, and must lie between the image's {least} and {greatest}"
            ),
            None => self.sum / self.count,
        };
        for _ in 0..MAX_STEPS {
            let (count, sum) = dark(level)?;
            let (low, high) = (sum / count, (self.sum - sum) / (self.count - count));
            if low <= 0.0 {
                break;
            }
            let before = std::mem::replace(&mut level, (high - low) / (high / low).ln());
            if (level - before).abs() <= tolerance.unwrap_or(self.gap / 2.0) {
                break;
            }
        }
        Ok(least + level)
    }
}
