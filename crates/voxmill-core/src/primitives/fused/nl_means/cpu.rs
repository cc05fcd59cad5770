//! A band of rows goes through all shifts, a tile at a time, while its sums stay in the cache.

use super::{Job, LOWERING, MAX_SIDE};
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::common::grid::strides;
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use voxmill_base::Result;

const ROWS: usize = 24;
const LANES: usize = 128;
/// A tile's row with the patches around it.
const WIDE: usize = LANES + MAX_SIDE - 1;

pub(super) fn run<T: Real>(job: &Job) -> Result<HostBlock> {
    let (padded, [depth, height, width]) = (job.padded.host::<T>()?, job.extent);
    let bands = height.div_ceil(ROWS);
    native::produce(job.channels * depth * height * width, |result: &mut [T]| {
        let mut jobs: Vec<Vec<&mut [T]>> = (0..depth * bands).map(|_| Vec::new()).collect();
        for channel in result.chunks_mut(depth * height * width) {
            let pieces =
                channel.chunks_mut(height * width).flat_map(|it| it.chunks_mut(ROWS * width));
            jobs.iter_mut().zip(pieces).for_each(|(job, piece)| job.push(piece));
        }
        jobs.into_par_iter().enumerate().for_each(|(number, mut targets)| {
            for x in (0..width).step_by(LANES) {
                tile(job, padded, [number / bands, number % bands * ROWS, x], &mut targets);
            }
        });
    })
}

#[inline(always)]
fn weight_of<T: Real>(distance: T) -> T {
    const ROUNDER: f32 = (3 << 22) as f32;
    let exponent = -distance * T::of(std::f32::consts::LOG2_E.into()) - T::of(LOWERING);
    let whole = exponent.floor();
    let bits = (whole.to_f32().unwrap_or(0.0) + ROUNDER).to_bits().wrapping_add(127) << 23;
    (T::one() + (exponent - whole)) * T::of(f32::from_bits(bits).into())
}

/// Adds `factor` times the values to the sums.
#[inline(always)]
fn add_scaled<T: Real>(sums: &mut [T], values: &[T], factor: T) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = *sum + factor * value);
}

fn tile<T: Real>(job: &Job, padded: &[T], [z, y, x]: [usize; 3], targets: &mut [&mut [T]]) {
    let (search, [_, _, width], [plane, row, _]) = (job.search, job.extent, strides(job.larger));
    let (rows, lanes, volume) =
        (targets[0].len() / width, LANES.min(width - x), plane * job.larger[0]);
    let taps: Vec<_> = search.taps.iter().map(|&tap| T::of(tap)).collect();
    let [noise, factor, cutoff] = [search.noise, search.factor, search.cutoff].map(T::of);
    let centre = (z + job.margins[0]) * plane + (y + job.margins[1]) * row + x + job.margins[2];
    let (corner, wide) =
        (centre - job.layers.1 * plane - search.before * (row + 1), lanes + taps.len() - 1);
    let mut squares = vec![[T::zero(); WIDE]; rows + taps.len() - 1];
    // For each row, the channels' sums and then the weights'.
    let mut sums = vec![[T::zero(); LANES]; rows * (job.channels + 1)];
    let [dzs, dys, dxs] = job.radii.map(|radius| -(radius as isize)..=radius as isize);
    let is_outside = |at: usize, by: isize, axis: usize| {
        search.stays_inside && at.wrapping_add_signed(by) >= job.extent[axis]
    };
    for (dz, dy) in
        dzs.filter(|&dz| !is_outside(z, dz, 0)).flat_map(|dz| dys.clone().map(move |dy| (dz, dy)))
    {
        for dx in dxs.clone() {
            let shift = dz * plane as isize + dy * row as isize + dx;
            let scales: [T; LANES] =
                std::array::from_fn(
                    |it| if is_outside(x + it, dx, 2) { T::zero() } else { T::one() },
                );
            vectorised(
                #[inline(always)]
                || {
                    for (r, squares) in squares.iter_mut().enumerate() {
                        *squares = [T::zero(); WIDE];
                        for (layer, &tap) in job.layers.0.iter().enumerate() {
                            for at in (corner + layer * plane + r * row..)
                                .step_by(volume)
                                .take(job.channels)
                            {
                                let pairs = padded[at..][..wide]
                                    .iter()
                                    .zip(&padded[at.wrapping_add_signed(shift)..][..wide]);
                                for (square, (&a, &b)) in squares.iter_mut().zip(pairs) {
                                    *square = *square + T::of(tap) * (a - b) * (a - b);
                                }
                            }
                        }
                    }
                    let all = sums.chunks_mut(job.channels + 1).enumerate();
                    for (r, sums) in all.filter(|it| !is_outside(y + it.0, dy, 1)) {
                        let (mut down, mut weights) = ([T::zero(); WIDE], [-noise; LANES]);
                        for (&tap, squares) in taps.iter().zip(&squares[r..]) {
                            add_scaled(&mut down, squares, tap);
                        }
                        for (&tap, values) in taps.iter().zip(down.windows(LANES)) {
                            add_scaled(&mut weights, &values[..LANES], tap);
                        }
                        let (totals, sums) = sums.split_at_mut(1);
                        for ((weight, &scale), total) in
                            weights.iter_mut().zip(&scales).zip(&mut totals[0])
                        {
                            let distance =
                                (if *weight < T::zero() { T::zero() } else { *weight }) * factor;
                            *weight = if distance > cutoff {
                                T::zero()
                            } else {
                                scale * weight_of(distance)
                            };
                            *total = *total + *weight;
                        }
                        for (channel, sums) in sums.iter_mut().enumerate() {
                            let values = &padded[(centre + channel * volume + r * row)
                                .wrapping_add_signed(shift)..][..lanes];
                            for ((sum, &weight), &value) in
                                sums.iter_mut().zip(&weights).zip(values)
                            {
                                *sum =
                                    if weight == T::zero() { *sum } else { *sum + weight * value };
                            }
                        }
                    }
                },
            );
        }
    }
    for (r, sums) in sums.chunks(job.channels + 1).enumerate() {
        for (target, own) in targets.iter_mut().zip(&sums[1..]) {
            let means = own.iter().zip(&sums[0]).map(|(&sum, &total)| sum / total);
            target[r * width + x..][..lanes].iter_mut().zip(means).for_each(|(to, it)| *to = it);
        }
    }
}
