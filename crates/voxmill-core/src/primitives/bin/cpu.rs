//! Adds a block's rows in SIMD, and then the neighbours in that sum.

use super::Job;
use crate::backend::native::{HostBlock, vectorised};
use crate::primitives::grid::{Run, produce_runs};
use crate::primitives::real::Real;
use voxmill_base::Result;

/// Pixels of a row that are worked on at once.
const STRIP: usize = 512;

pub(super) fn means<S: bytemuck::Pod + Sync + Into<T>, T: Real>(job: &Job) -> Result<HostBlock> {
    let (pixels, [depth, height, width], block) = (job.input.host::<S>()?, job.image, job.block);
    let [shrink, count, outside] = [job.shrink, job.count, job.constant * job.shrink].map(T::of);
    let fill = |Run { position, .. }: Run, targets: &mut [&mut [T]]| {
        let ([z, y, x], results) = ([0, 1, 2].map(|it| position[it] * block[it]), STRIP / block[2]);
        let (mut total, mut plane) = ([T::zero(); STRIP], [T::zero(); STRIP]);
        for (x, target) in (x..).step_by(results * block[2]).zip(targets[0].chunks_mut(results)) {
            let length = target.len() * block[2];
            let (total, plane) = (&mut total[..length], &mut plane[..length]);
            vectorised(
                #[inline(always)]
                || {
                    total.fill(T::zero());
                    for z in z..z + block[0] {
                        plane.fill(T::zero());
                        for y in y..y + block[1] {
                            let row = match z < depth && y < height {
                                true => &pixels[(z * height + y) * width..][x..width],
                                false => &[],
                            };
                            let (inside, beyond) = plane.split_at_mut(length.min(row.len()));
                            for (sum, &pixel) in inside.iter_mut().zip(row) {
                                *sum = *sum + shrink * pixel.into();
                            }
                            beyond.iter_mut().for_each(|sum| *sum = *sum + outside);
                        }
                        total.iter_mut().zip(&*plane).for_each(|(sum, &it)| *sum = *sum + it);
                    }
                    // A known side lets the loop vectorise.
                    match block[2] {
                        1 => add_along(total, 1, count, target),
                        2 => add_along(total, 2, count, target),
                        4 => add_along(total, 4, count, target),
                        side => add_along(total, side, count, target),
                    }
                },
            );
        }
    };
    produce_runs(1, job.extent, 0, &fill)
}

#[inline(always)]
fn add_along<T: Real>(sums: &[T], side: usize, count: T, means: &mut [T]) {
    for (mean, sums) in means.iter_mut().zip(sums.chunks_exact(side)) {
        *mean = sums.iter().fold(T::zero(), |total, &it| total + it) / count;
    }
}
