//! What only some properties need. Each is a few integers of 128 bits a region, from passes of its own.

use super::{Job, Real};
use crate::backend::native::HostBlock;
use voxmill_base::{DType, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extra {
    /// The sums of xx, xy, yy, xz, yz and zz, as far as the image has those axes.
    Products,
    /// The sum of the intensities in fixed point, and for a centroid of their products with x, y and z.
    Weights,
    /// The two middle intensities, as the device keeps them.
    Middles,
    /// The weighted number of steps that leave the region.
    Exits,
    /// The straight half steps along the border pixels, and in the upper half the diagonal ones.
    HalfSteps,
    /// The convex hull's pixels, and in the upper half the steps along x and y across its longest span.
    Hull,
}

#[derive(Default)]
pub(super) struct Extras([Option<(HostBlock, usize)>; 6]);

impl Extras {
    /// Asks the device for each that the job needs, with the number of its integers.
    pub fn gather(job: &Job, find: impl Fn(Extra, usize) -> Result<HostBlock>) -> Result<Self> {
        let mut extras = Self::default();
        let has_centroid =
            job.reals().any(|real| matches!(real, Real::WeightedCentroid(_) | Real::Moment(_)));
        for extra in job.reals().filter_map(|real| real.extra(job)) {
            let width = match extra {
                Extra::Products => job.ndim * (job.ndim + 1) / 2,
                Extra::Weights if has_centroid => job.ndim + 1,
                _ => 1,
            };
            if extras.0[extra as usize].is_none() {
                extras.0[extra as usize] = Some((find(extra, width)?, width));
            }
        }
        Ok(extras)
    }

    /// The lower and the upper half of one of a region's integers.
    #[inline(always)]
    pub fn halves(&self, extra: Extra, region: usize, index: usize) -> [u64; 2] {
        let found = self.0[extra as usize].as_ref();
        found.map_or([0; 2], |(block, width)| block.elements()[region * width + index])
    }

    #[inline(always)]
    pub fn sum(&self, extra: Extra, region: usize, index: usize) -> i128 {
        let [low, high] = self.halves(extra, region, index);
        i128::from(high) << 64 | i128::from(low)
    }
}

/// The power of two that brings a region's floats just under 2⁶², where they are cut to integers.
pub(super) fn weight_exponent(dtype: DType, min: f64, max: f64) -> i32 {
    let exponent = (min.abs().max(max.abs()).to_bits() >> 52) as i32 - 1023;
    match dtype {
        DType::F32 => 61 - exponent.max(-127),
        DType::F64 => 61 - exponent,
        _ => 0,
    }
}

/// In two factors, since a float64 image can need an exponent beyond float64's own.
#[inline(always)]
pub(super) fn times_power_of_two(value: f64, exponent: i32) -> f64 {
    let power = |exponent: i32| f64::from_bits(((1023 + exponent) as u64) << 52);
    value * power(exponent / 2) * power(exponent - exponent / 2)
}
