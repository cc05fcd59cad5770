//! Walks over the result in blocks of positions: patches, which read a compact part of the image
//! however it is turned; whole rows, where these stay rows; or stretches of a list.

use super::samplers::{Nearest, Row, Sampler, Spline, Stretch};
use super::scattered::Points;
use super::shuffles::Shuffles;
use super::stacks::Stacks;
use super::taps::{LANES, Lanes, Place, Taps, first_taps};
use super::{Coordinate, Job, Order, Positions};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::backend::with_size;
use crate::primitives::common::real::Real;
use bytemuck::{Pod, pod_read_unaligned};
use rayon::prelude::*;
use std::array::from_fn;
use voxmill_base::{DType, Result, interrupt};

pub(super) fn run(job: &Job) -> Result<HostBlock> {
    fn blend<S: Pod + Sync + Into<T>, T: Real>(job: &Job) -> Result<HostBlock> {
        let outside = pod_read_unaligned(&job.outside);
        let limits = job.limits.map(|limits| limits.map(T::of));
        let finish = |values: &mut [T]| limits.into_iter().for_each(|limits| clamp(values, limits));
        Walk { job, outside, sampler: &Spline::<S, T>(job.input.host()?, outside), finish: &finish }
            .run()
    }
    match job.input.dtype {
        dtype if job.order == Order::Nearest => with_size!(dtype, V => {
            let outside = pod_read_unaligned(&job.outside);
            Walk { job, outside, sampler: &Nearest::<V>(job.input.host()?, outside), finish: &|_| () }.run()
        }),
        DType::U8 => blend::<u8, f32>(job),
        DType::U16 => blend::<u16, f32>(job),
        DType::F32 => blend::<f32, f32>(job),
        _ => blend::<f64, f64>(job),
    }
}

/// NaN stays as it is.
fn clamp<T: Real>(values: &mut [T], [low, high]: [T; 2]) {
    vectorised(
        #[inline(always)]
        || {
            values
                .iter_mut()
                .for_each(|it| *it = num_traits::clamp_max(num_traits::clamp_min(*it, low), high))
        },
    );
}

pub(super) struct Walk<'a, V, T> {
    pub job: &'a Job,
    pub outside: V,
    pub sampler: &'a dyn Sampler<V, T>,
    /// What is done to results while they are in the cache.
    pub finish: &'a (dyn Fn(&mut [V]) + Sync),
}

/// Fills each `volume` of the result in parallel pieces, each given with its first element's index.
fn in_pieces<V: Send>(
    result: &mut [V],
    [volume, piece]: [usize; 2],
    fill: &(dyn Fn(usize, &mut [V]) + Sync),
) {
    result.par_chunks_mut(volume).enumerate().for_each(|(number, part)| {
        let pieces = part.par_chunks_mut(piece).inspect(|_| interrupt::checkpoint());
        pieces.enumerate().for_each(|(at, part)| fill(number * volume + at * piece, part));
    });
}

impl<V: Pod + Send + Sync, T: Real> Walk<'_, V, T> {
    fn run(&self) -> Result<HostBlock> {
        let [depth, height, width] = self.job.extent;
        let bytes = match &self.job.positions {
            Positions::Listed(points, _) => points.host()?,
            _ => &[],
        };
        native::produce(depth * height * width, |result| match &self.job.positions {
            Positions::Listed(points, margin) => {
                let (dtype, count, margin) = (points.dtype, result.len(), *margin as f64);
                self.list(Points::Listed { bytes, dtype, count, margin }, result)
            }
            Positions::Projective(matrix, width) => {
                self.list(Points::Projective(matrix, *width), result)
            }
            // Rows are blended whole, which pays unless they are short, few or mostly skipped.
            Positions::Affine(all @ [z, y, x])
                if [z.steps[2], y.steps[2], x.steps[0], x.steps[1]] == [0.0; 4]
                    && width.min(depth * height) >= 16
                    && self.job.axes[2].length <= 8 * width =>
            {
                self.rows(all, result)
            }
            Positions::Affine(all) => self.patches(all, result),
        })
    }

    pub fn new_taps(&self) -> [Taps<T>; 3] {
        self.job.axes.each_ref().map(Taps::new)
    }

    pub fn locate(&self, taps: &mut [Taps<T>; 3], axis: usize, positions: &Lanes<f64>) {
        taps[axis].locate(&self.job.axes[axis], self.job.mode, positions);
    }

    pub fn sample(&self, taps: &[Taps<T>; 3], values: &mut Lanes<V>) {
        if taps.iter().any(|it| it.place == Place::Outside) {
            values.fill(self.outside);
        } else if taps.iter().all(|it| it.place == Place::Inside) {
            self.sampler.inside(&first_taps(taps), taps, values);
        } else {
            self.sampler.mixed(taps, values);
        }
    }

    fn patches(&self, coordinates: &[Coordinate; 3], result: &mut [V]) {
        let [_, height, width] = self.job.extent;
        let stacks = Stacks::new(self, coordinates);
        let band = (JOB / width).max(32).next_multiple_of(stacks.height());
        // A single row is cut into pieces, each of which is then a band of its own.
        let piece = if height == 1 { JOB } else { band * width };
        in_pieces(result, [height * width, piece], &|start, band| stacks.fill(start, band))
    }

    fn rows(&self, coordinates: &[Coordinate; 3], result: &mut [V]) {
        let ([depth, height, width], mut taps) = (self.job.extent, self.new_taps());
        let stretch = |first: usize| {
            let position =
                |lane: usize| coordinates[2].at([0.0, 0.0, (first + lane).min(width - 1) as f64]);
            self.locate(&mut taps, 2, &Lanes(from_fn(position)));
            let steps_by_one = taps[2].offsets[0].windows(2).all(|pair| pair[1] == pair[0] + 1);
            Stretch {
                taps: taps[2].clone(),
                shuffles: Shuffles::of(&taps[2], self.job.axes[2].length),
                is_run: taps[2].place == Place::Inside && steps_by_one,
            }
        };
        let along: Vec<_> = (0..width).step_by(LANES).map(stretch).collect();
        in_pieces(result, [depth * height * width, LANES * width], &|start, target| {
            let mut taps = self.new_taps();
            let rows: [_; LANES] = from_fn(|lane| start / width + lane)
                .map(|row| [(row / height) as f64, (row % height) as f64, 0.0]);
            for (axis, coordinate) in coordinates[..2].iter().enumerate() {
                self.locate(&mut taps, axis, &Lanes(rows.map(|row| coordinate.at(row))));
            }
            let ([z, y, _], mut line) = (&taps, vec![T::zero(); self.job.axes[2].length]);
            for (lane, target) in target.chunks_mut(width).enumerate() {
                match z.is_outside[lane] || y.is_outside[lane] {
                    true => target.fill(self.outside),
                    false => self.sampler.row(Row { z, y, lane }, &along, &mut line, target),
                }
                (self.finish)(target);
            }
        })
    }

    fn list(&self, points: Points, result: &mut [V]) {
        in_pieces(result, [result.len(), JOB / 2], &|start, target| {
            self.scattered(&points, start, target);
            (self.finish)(target);
        })
    }
}
