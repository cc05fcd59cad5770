//! Blocks of neighbouring pixels go through the window together, a pixel per SIMD lane.

use super::Job;
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::common::grid::{produce_runs, strides, sum_over_runs};
use crate::primitives::common::real::Real;
use voxmill_base::Result;

const LANES: usize = 64;

pub(super) fn average<T: Real>(source: &[T], job: &Job) -> Result<HostBlock> {
    let padded = padded(source, job)?;
    let ([plane, row, _], [rz, ry, rx]) = (strides(job.padded), job.radii);
    let (padded, volume) = (padded.elements::<T>(), job.padded[0] * plane);
    let [spatial, color] = job.factors;
    let square = |index: usize, radius| (index.abs_diff(radius) as f64 * spatial).powi(2);
    let rows = (0..=2 * rz).flat_map(|dz| (0..=2 * ry).map(move |dy| (dz, dy)));
    let tap = |dz, dy, dx| {
        (dz * plane + dy * row + dx, T::of(square(dz, rz) + square(dy, ry) + square(dx, rx)))
    };
    let taps = rows.flat_map(|(dz, dy)| (0..=2 * rx).map(move |dx| tap(dz, dy, dx))).collect();
    let window = Window { padded, volume, taps, color: T::of(color) };

    produce_runs(job.channels, job.extent, 0, &|run, targets: &mut [&mut [T]]| {
        let mut sums = vec![[T::zero(); LANES]; job.channels];
        let [z, y, x] = run.position;
        for at in (0..targets[0].len()).step_by(LANES) {
            let corner = z * plane + y * row + x + at;
            let centre = corner + rz * plane + ry * row + rx;
            let mut total = [T::zero(); LANES];
            sums.fill(total);
            vectorised(
                #[inline(always)]
                || match &mut sums[..] {
                    // One channel's sums stay in registers.
                    [only] => {
                        let mut own = [*only];
                        total = window.add_taps(&mut own, corner, centre);
                        *only = own[0];
                    }
                    all => total = window.add_taps(all, corner, centre),
                },
            );
            for (channel, (target, sums)) in targets.iter_mut().zip(&sums).enumerate() {
                let pixels = target[at..].iter_mut().zip(&padded[channel * volume + centre..]);
                for ((to, &centre), (&sum, &total)) in pixels.zip(sums.iter().zip(&total)) {
                    *to = centre + sum / total;
                }
            }
        }
    })
}

struct Window<'a, T> {
    /// The channels, each of some `volume`.
    padded: &'a [T],
    volume: usize,
    /// Each one's offset from the corner, and its squared distance from the centre.
    taps: Vec<(usize, T)>,
    color: T,
}

impl<T: Real> Window<'_, T> {
    /// Returns the sum of the weights.
    #[inline(always)]
    fn add_taps(&self, sums: &mut [[T; LANES]], corner: usize, centre: usize) -> [T; LANES] {
        let mut total = [T::zero(); LANES];
        for &(offset, distance) in &self.taps {
            add_tap(
                sums,
                &mut total,
                self.padded,
                self.volume,
                [corner + offset, centre],
                distance,
                self.color,
            );
        }
        total
    }
}

/// Adds the weighted differences between the blocks at two places, and their weights.
#[inline(always)]
fn add_tap<T: Real>(
    sums: &mut [[T; LANES]],
    total: &mut [T; LANES],
    padded: &[T],
    volume: usize,
    [tap, centre]: [usize; 2],
    distance: T,
    color: T,
) {
    let blocks = |channel: usize| {
        let block = |at: usize| &padded[channel * volume + at..][..LANES];
        block(tap).iter().zip(block(centre))
    };
    let mut weights = [distance; LANES];
    for channel in 0..sums.len() {
        for (exponent, (&value, &centre)) in weights.iter_mut().zip(blocks(channel)) {
            *exponent = *exponent + ((value - centre) * color) * ((value - centre) * color);
        }
    }
    for (weight, total) in weights.iter_mut().zip(total) {
        *weight = weight.decay_and_rise().0;
        *total = *total + *weight;
    }
    for (channel, sums) in sums.iter_mut().enumerate() {
        let mut updated = *sums;
        for ((sum, &weight), (&value, &centre)) in
            updated.iter_mut().zip(&weights).zip(blocks(channel))
        {
            *sum = *sum + weight * (value - centre);
        }
        *sums = updated;
    }
}

/// The padded channels, and then room for the last block's spare lanes.
fn padded<T: Real>(source: &[T], job: &Job) -> Result<HostBlock> {
    let (mode, constant) = (job.window.mode, T::of(job.window.constant));
    let inside = |axis: usize, index: usize| {
        mode.inside(index as i64 - job.radii[axis] as i64, job.extent[axis])
    };
    let ([depth, height, width], size) = (job.extent, job.padded.iter().product::<usize>());
    native::produce(job.channels * size + LANES, |stack: &mut [T]| {
        let (stack, spare) = stack.split_at_mut(job.channels * size);
        spare.fill(T::zero());
        sum_over_runs(stack, job.padded, job.radii[2], &|run, targets| {
            let [z, y, x] = [0, 1, 2].map(|axis| inside(axis, run.position[axis]));
            for (channel, target) in targets.iter_mut().enumerate() {
                match z.zip(y).zip(x) {
                    Some(((z, y), x)) => {
                        let at = ((channel * depth + z) * height + y) * width + x;
                        target.copy_from_slice(&source[at..][..target.len()]);
                    }
                    None => target.fill(constant),
                }
            }
            0.0
        });
    })
}
