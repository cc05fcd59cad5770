//! The integer totals that the kernels gather for one label, and how the host reads them.

use super::{Count, Real, Region};
use voxmill_base::DType;

/// `Record` in `measure.cl`. All zeros is empty, so minima are kept as maxima of the complement.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Record {
    pub area: u64,
    coordinate_sums: [u64; 3],
    /// The sum of each pixel's height above the region's minimum, times 2 to the `scale`.
    height_sum: u64,
    square_sum: [u64; 2],
    inverted_min_key: u64,
    max_key: u64,
    inverted_start: [u32; 3],
    last: [u32; 3],
    scale: i32,
    _padding: u32,
}

pub(super) struct Labelled<'a> {
    pub label: u32,
    pub dtype: DType,
    pub record: &'a Record,
}

impl Labelled<'_> {
    /// The intensity behind an ordered key. A key of 32 bits lies in the upper half.
    #[inline(always)]
    fn decode(&self, key: u64) -> f64 {
        let (narrow, flip) = ((key >> 32) as u32, key >> 63 == 0);
        match self.dtype {
            DType::F32 => f32::from_bits(if flip { !narrow } else { narrow ^ 1 << 31 }).into(),
            DType::F64 => f64::from_bits(if flip { !key } else { key ^ 1 << 63 }),
            DType::U64 => key as f64,
            DType::I64 => (key ^ 1 << 63) as i64 as f64,
            signed if signed.is_signed_integer() => ((narrow ^ 1 << 31) as i32).into(),
            _ => narrow.into(),
        }
    }

    /// A number of height steps in the intensity's units.
    fn unscaled(&self, steps: f64) -> f64 {
        // In two factors, since a float64 image can need a scale beyond float64's own exponents.
        let power = |exponent: i32| f64::from_bits(((1023 - exponent) as u64) << 52);
        let half = self.record.scale / 2;
        steps * power(half) * power(self.record.scale - half)
    }
}

impl Region for Labelled<'_> {
    fn count(&self, what: Count) -> i64 {
        match what {
            Count::Label => self.label.into(),
            Count::Start(axis) => (!self.record.inverted_start[axis]).into(),
            Count::End(axis) => i64::from(self.record.last[axis]) + 1,
        }
    }

    #[inline(always)]
    fn real(&self, what: Real) -> f64 {
        let record = self.record;
        let area = record.area as f64;
        let range = || (self.decode(!record.inverted_min_key), self.decode(record.max_key));
        match what {
            Real::Area => area,
            Real::Centroid(axis) => record.coordinate_sums[axis] as f64 / area,
            Real::Min => range().0,
            Real::Max => range().1,
            Real::Mean | Real::Deviation => {
                let (min, max) = range();
                if !(min.is_finite() && max.is_finite()) {
                    return if what == Real::Mean { min + max } else { f64::NAN };
                }
                if what == Real::Mean {
                    return min + self.unscaled(record.height_sum as f64 / area);
                }
                // Exact in integers, so nothing cancels.
                let squares =
                    u128::from(record.square_sum[1]) << 64 | u128::from(record.square_sum[0]);
                let (sum_squared, count) =
                    (u128::from(record.height_sum).pow(2), u128::from(record.area));
                let spread = squares.saturating_sub(sum_squared / count) as f64
                    - (sum_squared % count) as f64 / area;
                self.unscaled((spread.max(0.0) / area).sqrt())
            }
        }
    }
}
