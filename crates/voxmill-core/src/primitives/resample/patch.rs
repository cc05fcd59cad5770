//! Steps through a patch of an affine map in fixed point, at a fraction of the cost of float64.
//! As in the kernel, edges and near ties are left to the full calculation.

use super::taps::{LANES, Lanes, Place};
use super::{Coordinate, Job, Order};
use crate::backend::native::vectorised;
use std::array::from_fn;
use std::ops::Range;
use voxmill_base::DType;

const ONE: f64 = (1u64 << 32) as f64;

/// Where a patch's pixels lie in the image, seen from its first one.
pub(super) struct Patch<'a> {
    job: &'a Job,
    coordinates: &'a [Coordinate; 3],
    /// In memory, from the whole parts.
    offsets: Lanes<i32>,
    fractions: [Lanes<u32>; 3],
    /// Along each axis the least and the greatest distance, with room for rounding.
    bounds: [[f64; 2]; 3],
    doubts: [u32; 3],
    /// Along each axis, the positions that count as inside and those that are not outside.
    ranges: [[Range<f64>; 2]; 3],
}

/// A patch that lies inside the image.
pub(super) struct Located {
    /// In memory, each pixel's first tap is at `start` plus its offset.
    pub start: i64,
    pub offsets: Lanes<i32>,
    /// Along each sampled axis, how far each position is past the pixel before it.
    pub shares: [Lanes<f32>; 3],
}

impl Located {
    pub const BLANK: Self =
        Self { start: 0, offsets: Lanes([0; LANES]), shares: [Lanes([0.0; LANES]); 3] };

    #[inline(always)]
    pub fn first(&self, lane: usize) -> i64 {
        self.start + i64::from(self.offsets[lane])
    }
}

impl<'a> Patch<'a> {
    /// For pixels that lie `apart` along y and x, if fixed point can hold them.
    pub fn new(
        job: &'a Job,
        coordinates: &'a [Coordinate; 3],
        apart: &[Lanes<f64>; 2],
    ) -> Option<Self> {
        let distances = coordinates.map(|Coordinate { steps, .. }| -> [f64; LANES] {
            from_fn(|lane| steps[1] * apart[0][lane] + steps[2] * apart[1][lane])
        });
        let doubts = coordinates.map(|it| it.doubt(job.extent));
        let bounds = from_fn(|axis| {
            let (all, room) = (distances[axis], f64::from(doubts[axis]) / ONE);
            [all.into_iter().fold(0.0, f64::min) - room, all.into_iter().fold(0.0, f64::max) + room]
        });
        let span = |axis: usize| {
            let ([least, greatest], stride): ([f64; 2], _) = (bounds[axis], job.axes[axis].stride);
            (greatest - least + f64::from(u8::from(job.axes[axis].is_sampled))) * stride as f64
        };
        let offset = |lane: usize| -> f64 {
            (0..3).map(|axis| distances[axis][lane].floor() * job.axes[axis].stride as f64).sum()
        };
        let fits = (job.dtype != DType::F64 || job.order == Order::Nearest)
            && coordinates.iter().all(|it| it.is_near(job.extent))
            && (0..3).map(span).sum::<f64>() < ONE / 4.0;
        fits.then(|| Self {
            job,
            coordinates,
            offsets: Lanes(from_fn(|lane| offset(lane) as i32)),
            fractions: distances.map(|all| Lanes(all.map(|it| ((it - it.floor()) * ONE) as u32))),
            bounds,
            doubts,
            ranges: job.axes.each_ref().map(|axis| [axis.inner(), axis.outer(job.mode)]),
        })
    }

    /// Where the patch at `corner` lies. Only if that is inside is `found` complete.
    pub fn locate(&self, corner: [usize; 3], found: &mut Located) -> Place {
        vectorised(
            #[inline(always)]
            || {
                let corner = corner.map(|it| it as i64 as f64);
                let (mut positions, mut is_inside) = ([0.0; 3], true);
                for (index, [inner, outer]) in self.ranges.iter().enumerate() {
                    positions[index] = self.coordinates[index].at(corner);
                    let [least, greatest] = self.bounds[index].map(|it| positions[index] + it);
                    if greatest < outer.start || least >= outer.end {
                        return Place::Outside;
                    }
                    is_inside &= least >= inner.start && greatest < inner.end;
                }
                match is_inside && self.step_from(positions, found) {
                    true => Place::Inside,
                    false => Place::Mixed,
                }
            },
        )
    }

    /// From the first pixel's position. It gives up at a near tie.
    #[inline(always)]
    fn step_from(&self, positions: [f64; 3], found: &mut Located) -> bool {
        (found.start, found.offsets) = (0, self.offsets);
        for (index, axis) in self.job.axes.iter().enumerate() {
            // From here on, the whole part is the first tap.
            let fixed = ((positions[index] + 1.0 - axis.taps as f64 / 2.0) * ONE) as i64;
            found.start += (fixed >> 32) * axis.stride as i64;
            if !axis.is_sampled {
                continue;
            }
            let (own, doubt, mut nearest) = (fixed as u32, self.doubts[index], u32::MAX);
            let stride = axis.stride as i32;
            for lane in 0..LANES {
                let fraction = self.fractions[index][lane].wrapping_add(own);
                found.offsets[lane] += if fraction < own { stride } else { 0 };
                nearest = nearest.min(fraction.wrapping_add(doubt));
                found.shares[index][lane] = (fraction >> 1) as i32 as f32 * (2.0 / ONE) as f32;
            }
            if nearest < 2 * doubt {
                return false;
            }
        }
        true
    }
}
