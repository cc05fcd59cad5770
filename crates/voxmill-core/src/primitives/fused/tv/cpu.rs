//! Two sweeps per round: one finds the change from the field, and one moves the field in place.

use super::Problem;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::grid::{Run, strides, sum_over_runs};
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use voxmill_base::Result;

/// Pixels whose gradients are held at once.
const BLOCK: usize = 256;
const LANES: usize = 16;

pub(super) fn denoise<T: Real>(image: &[T], problem: &Problem) -> Result<HostBlock> {
    let (extent, size) = (problem.extent, image.len());
    // Along an axis of one pixel the field stays 0. One component is always kept.
    let axes: Vec<_> = (0..3).filter(|&axis| axis == 2 || extent[axis] > 1).collect();
    let count = axes.len() * size;
    let mut field = native::produce(count, |field: &mut [T]| {
        field.par_chunks_mut(JOB).for_each(|piece| piece.fill(T::zero()));
    })?;
    let (field, sweeps) =
        (&mut field.elements_mut::<T>()[..count], Sweeps { image, problem, axes });
    native::produce(size, |change: &mut [T]| {
        let (mut first, mut previous) = (0.0, 0.0);
        for round in 0..problem.max_rounds {
            sum_over_runs(change, extent, 0, &|run, targets| {
                sweeps.find_change(field, run, targets[0]);
                0.0
            });
            let energy = sum_over_runs(field, extent, 0, &|run, components| {
                vectorised(
                    #[inline(always)]
                    || sweeps.move_field(change, run, components),
                )
            });
            if round == 0 {
                first = energy;
            } else if (previous - energy).abs() < problem.tolerance * first {
                break;
            }
            previous = energy;
        }
        let weight = T::of(problem.weight);
        change.par_chunks_mut(JOB).zip(image.par_chunks(JOB)).for_each(|(change, image)| {
            change.iter_mut().zip(image).for_each(|(to, &value)| *to = value + weight * *to);
        });
    })
}

struct Sweeps<'a, T> {
    image: &'a [T],
    problem: &'a Problem,
    axes: Vec<usize>,
}

impl<T: Real> Sweeps<'_, T> {
    /// A component is 0 at the end of its axis. Before the start of a row or plane lies such an end.
    fn find_change(&self, field: &[T], run: Run, change: &mut [T]) {
        change.fill(T::zero());
        for (component, &axis) in field.chunks(self.image.len()).zip(&self.axes) {
            let stride = strides(self.problem.extent)[axis];
            let (first, rest) =
                change.split_at_mut(stride.saturating_sub(run.at).min(change.len()));
            first.iter_mut().zip(&component[run.at..]).for_each(|(to, &own)| *to = *to - own);
            let at = run.at + first.len();
            let pixels =
                rest.iter_mut().zip(&component[at..]).zip(&component[at.saturating_sub(stride)..]);
            vectorised(
                #[inline(always)]
                || pixels.for_each(|((to, &own), &before)| *to = *to + (before - own)),
            );
        }
    }

    /// Returns the run's energy.
    #[inline(always)]
    fn move_field(&self, change: &[T], run: Run, components: &mut [&mut [T]]) -> f64 {
        let Problem { extent, inverse_weight, step, .. } = *self.problem;
        let (inverse_weight, step, length) =
            (T::of(inverse_weight), T::of(step), components[0].len());
        let mut total = 0.0;
        for start in (0..length).step_by(BLOCK) {
            let (at, count) = (run.at + start, BLOCK.min(length - start));
            let (mut gradient, mut norms) = ([[T::zero(); BLOCK]; 3], [T::zero(); BLOCK]);
            for (slopes, &axis) in gradient.iter_mut().zip(&self.axes) {
                let followed = match axis {
                    2 => count.min(extent[2] - 1 - run.position[2] - start),
                    _ if run.position[axis] + 1 < extent[axis] => count,
                    _ => continue,
                };
                let next = at + strides(extent)[axis];
                let values = self.image[next..].iter().zip(&self.image[at..]);
                let pixels = values.zip(change[next..].iter().zip(&change[at..]));
                for (to, ((&a, &b), (&c, &d))) in slopes[..followed].iter_mut().zip(pixels) {
                    let slope = (a - b) * inverse_weight + (c - d);
                    *to = if slope.abs() < T::infinity() { slope } else { T::zero() };
                }
            }
            let mut energies = [T::zero(); BLOCK];
            for (x, &change) in change[at..][..count].iter().enumerate() {
                let [a, b, c] = [gradient[0][x], gradient[1][x], gradient[2][x]];
                let norm = (a * a + b * b + c * c).sqrt();
                (energies[x], norms[x]) =
                    (change * change + norm, (T::one() + step * norm).recip());
            }
            for (component, slopes) in components.iter_mut().zip(&gradient) {
                for (own, (&slope, &shrink)) in
                    component[start..].iter_mut().zip(slopes.iter().zip(&norms))
                {
                    *own = (*own - step * slope) * shrink;
                }
            }
            let mut lanes = [T::zero(); LANES];
            for chunk in energies.as_chunks::<LANES>().0 {
                lanes = std::array::from_fn(|lane| lanes[lane] + chunk[lane]);
            }
            total += lanes.into_iter().map(Number::to_f64).sum::<f64>();
        }
        total
    }
}
