//! The exact cumulative distribution of an image's values.

use crate::internal::ExprInternals;
use crate::ops::array::unique;
use crate::ops::common::pixels::{Pixels, index_type};
use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::lookup::search::places;
use voxmill_core::primitives::array::{histogram, reduce, scan};

pub(super) struct Distribution {
    /// The distinct values in order; or none, for all values of a small unsigned type.
    values: Option<Array>,
    /// How many pixels are at most each value, as int64.
    pub ends: Array,
    /// NaN is not counted.
    pub total: usize,
}

impl Distribution {
    pub fn of(image: &Array) -> Result<Self> {
        if let DType::U8 | DType::U16 = image.dtype() {
            let counts = histogram::tally(image, 0, 1 << (8 * image.dtype().size()))?;
            return Ok(Self { values: None, ends: scan::sum(&counts, 0)?, total: image.size() });
        }
        let (values, counts) = unique(image).run_with_counts()?;
        let last = |row: &Array| reduce::sum(&row.slice(&[(-1..).into()])?).map(|it| it.to_f64());
        let has_nan = image.dtype().is_float() && last(&values)?.is_nan();
        let total = image.size() - if has_nan { last(&counts)? as usize } else { 0 };
        Ok(Self { values: Some(values), ends: scan::sum(&counts, 0)?, total })
    }

    /// Integers replaced by values that have as many pixels at or below them, but are at least `least`.
    pub fn rounded_down(&self, image: &Array, least: Scalar) -> Result<Array> {
        let raised = image.maximum(least).astype(image.dtype()).eval()?;
        let Some(values) = &self.values else { return Ok(raised) };
        let place = places(values, &raised)?.minimum(values.size() - 1);
        let found = place.clone().gather(values);
        found.gt(&raised).select((place - 1).maximum(0).gather(values), &found).eval()
    }

    /// Each pixel's entry in a table that is as long as `ends`. NaN stays.
    pub fn looked_up(&self, image: &Array, table: &Array) -> Result<Expr> {
        let entry = match &self.values {
            None => image.astype(DType::I32).gather(table),
            Some(values) => Expr::from(places(values, image)?).gather(table),
        };
        Ok(if image.dtype().is_float() { image.isnan().select(f64::NAN, entry) } else { entry })
    }

    /// For each value of `other`, the value here at which as great a share of the pixels is reached,
    /// by linear interpolation.
    pub fn matching(&self, other: &Self, dtype: DType) -> Result<Array> {
        if self.total == 0 {
            bail!(Value, "reference has no values to match");
        }
        if self.total.checked_mul(other.total).is_none_or(|product| product >> 62 != 0) {
            bail!(Value, "the two images' sizes multiply to more than 2^62, which is the limit");
        }
        // Over a common denominator, shares are compared exactly.
        let (knots, wanted) =
            ((&self.ends * other.total).eval()?, (&other.ends * self.total).eval()?);
        let above = places(&knots, &wanted)?.astype(index_type(knots.size()));
        let (previous, upper) = ((&above - 1).maximum(0), above.clone().gather(&knots));
        let lower = previous.clone().gather(&knots);
        let (top, bottom) = match &self.values {
            Some(values) => (above.clone().gather(values), previous.gather(values)),
            // Values that do not occur repeat the count of the last that does.
            None => (above.clone(), places(&knots, &lower.eval()?)?.into()),
        };
        let (top, bottom) = (top.astype(dtype), bottom.astype(dtype));
        let between = if dtype == DType::F64 {
            // In NumPy's order of operations, since the result may be truncated.
            let share = |count: &Expr| count.astype(dtype) / (self.total * other.total);
            let slope = (&top - &bottom) / (share(&upper) - share(&lower));
            slope * (share(&(&wanted).into()) - share(&lower)) + bottom
        } else {
            let way = (&wanted - &lower).astype(dtype) / (&upper - &lower).astype(dtype);
            (&top - &bottom) * way + bottom
        };
        let is_on_top = above.eq(0) | lower.eq(0) | upper.eq(&wanted);
        Pixels::of(&wanted).eval(is_on_top.select(&top, between))
    }
}
