//! The integer totals that the kernels gather for one label, and how the host reads them.

use super::Region;
use super::extras::times_power_of_two;
use voxmill_base::DType;

/// `Record` in `record.cl`. All zeros is empty, so minima are kept as maxima of the complement.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Record {
    pub area: u64,
    coordinate_sums: [u64; 3],
    /// The sum of each pixel's height above the region's minimum, times 2 to the `scale`.
    /// The background's record has the greatest id here.
    pub height_sum: u64,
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
    pub number: usize,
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
}

impl Region for Labelled<'_> {
    fn label(&self) -> u32 {
        self.label
    }

    fn number(&self) -> usize {
        self.number
    }

    fn area(&self) -> u64 {
        self.record.area
    }

    fn coordinate_sum(&self, axis: usize) -> u64 {
        self.record.coordinate_sums[axis]
    }

    fn start(&self, axis: usize) -> u32 {
        !self.record.inverted_start[axis]
    }

    fn end(&self, axis: usize) -> u32 {
        self.record.last[axis] + 1
    }

    #[inline(always)]
    fn min(&self) -> f64 {
        self.decode(!self.record.inverted_min_key)
    }

    #[inline(always)]
    fn max(&self) -> f64 {
        self.decode(self.record.max_key)
    }

    #[inline(always)]
    fn mean(&self) -> f64 {
        let (record, min, max) = (self.record, self.min(), self.max());
        if !(min.is_finite() && max.is_finite()) {
            return min + max;
        }
        min + times_power_of_two(record.height_sum as f64 / record.area as f64, -record.scale)
    }

    fn deviation(&self) -> f64 {
        let (record, area) = (self.record, self.record.area as f64);
        if !(self.min().is_finite() && self.max().is_finite()) {
            return f64::NAN;
        }
        // Exact in integers, so nothing cancels.
        let squares = u128::from(record.square_sum[1]) << 64 | u128::from(record.square_sum[0]);
        let (sum_squared, count) = (u128::from(record.height_sum).pow(2), u128::from(record.area));
        let spread = squares.saturating_sub(sum_squared / count) as f64
            - (sum_squared % count) as f64 / area;
        times_power_of_two((spread.max(0.0) / area).sqrt(), -record.scale)
    }

    fn middle(&self, bits: u64) -> f64 {
        self.decode(bits)
    }
}
