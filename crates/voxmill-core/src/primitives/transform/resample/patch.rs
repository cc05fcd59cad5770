//! Steps through a patch of an affine map in fixed point, at a fraction of the cost of float64.
//! As in the kernel, edges and near ties are left to the full calculation.

use super::taps::{LANES, Lanes, Place};
use super::{Coordinate, Job, Order};
use std::array::from_fn;
use std::ops::Range;
use voxmill_base::DType;

const ONE: f64 = (1u64 << 32) as f64;
/// The most patches, one below the other, that are located at once.
pub(super) const STACK: usize = 4;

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
    /// Along each axis, the distance to the patch below, and the same in fixed point.
    drops: [(f64, i64); 3],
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

    /// Whether every first tap lies in `0..end`.
    #[inline(always)]
    pub fn is_before(&self, end: usize) -> bool {
        let [least, greatest] = [0, end as i64 - 1].map(|it| it - self.start);
        let narrow = |it: i64| it.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        let (low, high) = (narrow(least), narrow(greatest));
        let is_inside = self.offsets.iter().fold(true, |all, &it| all & (it >= low) & (it <= high));
        is_inside && least <= low.into() && greatest >= high.into()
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
        let drops = coordinates.map(|it| it.steps[1] * (apart[0][LANES - 1] + 1.0));
        let doubts = coordinates.map(|it| it.doubt(job.extent));
        let bounds = from_fn(|axis| {
            let (all, slack) = (distances[axis], f64::from(doubts[axis]) / ONE);
            [
                all.into_iter().fold(0.0, f64::min) - slack,
                all.into_iter().fold(0.0, f64::max) + slack,
            ]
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
            drops: drops.map(|it| (it, (it * ONE) as i64)),
            ranges: job.axes.each_ref().map(|axis| [axis.inner(), axis.outer(job.mode)]),
        })
    }

    /// Where the patch at `corner` lies, together with those below it that `found` has room for.
    /// Only if that is inside is `found` complete.
    #[inline(always)]
    pub fn locate(&self, corner: [f64; 3], found: &mut [Located]) -> Place {
        let (mut fixed, mut is_inside) = ([0; 3], true);
        for (index, [inner, outer]) in self.ranges.iter().enumerate() {
            let position = self.coordinates[index].at(corner);
            let drop = self.drops[index].0 * f64::from(found.len() as i32 - 1);
            let least = position + self.bounds[index][0] + drop.min(0.0);
            let greatest = position + self.bounds[index][1] + drop.max(0.0);
            if greatest < outer.start || least >= outer.end {
                return Place::Outside;
            }
            is_inside &= least >= inner.start && greatest < inner.end;
            // From here on, the whole part is the first tap.
            let before = f64::from(self.job.axes[index].taps as i32) / 2.0;
            fixed[index] = ((position + 1.0 - before) * ONE) as i64;
        }
        match is_inside && self.step_from(fixed, found) {
            true => Place::Inside,
            false => Place::Mixed,
        }
    }

    /// From the first pixel's position. It fails at a near tie.
    #[inline(always)]
    fn step_from(&self, fixed: [i64; 3], found: &mut [Located]) -> bool {
        found.iter_mut().for_each(|it| (it.start, it.offsets) = (0, self.offsets));
        self.step_along::<0>(fixed[0], found)
            && self.step_along::<1>(fixed[1], found)
            && self.step_along::<2>(fixed[2], found)
    }

    #[inline(always)]
    fn step_along<const AXIS: usize>(&self, mut fixed: i64, found: &mut [Located]) -> bool {
        let (axis, doubt) = (self.job.axes[AXIS], self.doubts[AXIS]);
        let (fractions, mut nearest) = (self.fractions[AXIS], [u32::MAX; LANES]);
        for Located { start, offsets, shares } in found {
            *start += (fixed >> 32) * axis.stride as i64;
            if axis.is_sampled {
                let own = fixed as u32;
                for lane in 0..LANES {
                    let fraction = fractions[lane].wrapping_add(own);
                    offsets[lane] += if fraction < own { axis.stride as i32 } else { 0 };
                    nearest[lane] = nearest[lane].min(fraction.wrapping_add(doubt));
                    shares[AXIS][lane] = (fraction >> 1) as i32 as f32 * (2.0 / ONE) as f32;
                }
            }
            fixed = fixed.wrapping_add(self.drops[AXIS].1);
        }
        nearest.iter().fold(true, |all, &it| all & (it >= 2 * doubt))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Unchecked reads rest on this.
    #[test]
    fn taps_are_before_an_end_only_if_all_are() {
        let far = 1i64 << 40;
        for start in [-far, -6, -5, 0, 5, 6, far] {
            for odd_one in [i32::MIN, -6, -5, 0, 7, i32::MAX] {
                for others in [odd_one, 5] {
                    let mut found =
                        Located { start, offsets: Lanes([others; LANES]), ..Located::BLANK };
                    found.offsets[LANES - 3] = odd_one;
                    for end in [0, 1, 7, 8, 11, 12, 13, far, far + 7, far + 8, 2 * far] {
                        let expected = (0..LANES).all(|lane| (0..end).contains(&found.first(lane)));
                        assert_eq!(found.is_before(end as usize), expected);
                    }
                }
            }
        }
    }
}
