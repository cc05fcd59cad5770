//! Takes bundles of columns or rows through the stages of `lanes`.

use super::lanes::Stages;
use super::method::Method;
use super::pass::{Job, Kind};
use super::points::{LANES, Point};
use super::sizes::primes_of;
use crate::backend::native::{self, HostBlock, JOB, prefetch_at, vectorised};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::Real;
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::array::from_fn;
use voxmill_base::Result;
use voxmill_base::blocks::par_blocks;
use voxmill_fft::Complex;

/// The most that a bundle may take of the cache.
const MAX_BYTES: usize = 1 << 20;

/// The method, if bundles are quicker than `rustfft`: for columns, and for rows with a large prime factor.
pub(super) fn method_for(job: &Job) -> Option<Method> {
    let (pass, Lines { outer, inner, .. }) = (job.pass, job.lines);
    let room = MAX_BYTES / (2 * LANES * job.real.size());
    let is_complex = !job.reads_reals && !job.writes_reals;
    let are_rows = inner == 1
        && outer >= LANES
        && pass.size <= room
        && primes_of(pass.size).first() > Some(&7);
    let suits = match pass.kind {
        Kind::Filter(_) => {
            let fits = pass.size <= room && Method::Filter.room(pass.size) <= room;
            return (is_complex && inner >= LANES / 2 && fits).then_some(Method::Filter);
        }
        Kind::Forward | Kind::Inverse => is_complex && (inner >= LANES / 2 || are_rows),
        Kind::ToHalf | Kind::FromHalf => are_rows && pass.may_mix_lines,
    };
    suits.then(|| Method::best(pass.size, room, 1)).flatten()
}

pub(super) fn run<T: Real>(job: &Job, method: Method) -> Result<HostBlock> {
    let (pass, Lines { outer, length, inner }) = (job.pass, job.lines);
    let (source, stages): (&[T], _) =
        (job.source.host()?, Stages::new(pass.size, method, job.real));
    let filter: &[T] = job.filter.as_ref().map_or(Ok(&[][..]), |it| it.host())?;
    let sign =
        if matches!(pass.kind, Kind::Inverse | Kind::FromHalf) { -T::one() } else { T::one() };
    let worker = Worker { job, stages, sign, scale: T::of(pass.scale) };
    let scratch = || vec![Point::zero(); worker.stages.points()];
    let share = (4 * JOB / LANES / pass.size).max(1);
    native::produce(job.target_bytes / size_of::<T>(), |target: &mut [T]| {
        if inner == 1 {
            let rows = if job.reads_reals || job.writes_reals { 2 * LANES } else { LANES };
            let (read, written) =
                (length * if job.reads_reals { 1 } else { 2 }, target.len() / outer);
            let bundles = target.par_chunks_mut(rows * written).zip(source.par_chunks(rows * read));
            return bundles.with_min_len(share).for_each_init(scratch, |line, (target, source)| {
                worker.load_rows(source, line);
                worker.stages.run(line, None);
                worker.store_rows(line, target);
            });
        }
        let (source, filter) =
            (cast_slice::<T, Complex<T>>(source), cast_slice::<T, Complex<T>>(filter));
        let bundles = par_blocks(
            cast_slice_mut::<T, Complex<T>>(target),
            [outer, pass.kept, inner],
            [1, pass.hop(), LANES],
            [0; 3],
        );
        bundles.with_min_len(share).for_each_init(scratch, |line, mut results| {
            let ([outer, first, column], [_, count, _]) = (*results.corner(), *results.shape());
            worker.load_columns(
                &source[outer * length * inner + column..],
                pass.start + first as i64,
                line,
            );
            let filter =
                job.filter.as_ref().map(|_| (&filter[outer * job.filter_step + column..], inner));
            worker.stages.run(line, filter);
            vectorised(
                #[inline(always)]
                || {
                    for at in 0..count {
                        let (point, row) =
                            (worker.result(line, pass.skip + at), results.row(&[0, at]));
                        prefetch_beyond(row);
                        match row.first_chunk_mut::<LANES>() {
                            Some(row) => *row = from_fn(|lane| point.at(lane)),
                            None => row
                                .iter_mut()
                                .enumerate()
                                .for_each(|(lane, to)| *to = point.at(lane)),
                        }
                    }
                },
            );
        });
    })
}

/// The next bundle's part of a row, which no hardware foresees.
#[inline(always)]
fn prefetch_beyond<T>(row: &[T]) {
    (LANES..2 * LANES).step_by(64 / size_of::<T>()).for_each(|at| prefetch_at(row, at));
}

struct Worker<'a, T> {
    job: &'a Job<'a>,
    stages: Stages<T>,
    /// -1 for an inverse, which conjugates what it loads and what it stores.
    sign: T,
    scale: T,
}

impl<T: Real> Worker<'_, T> {
    #[inline(always)]
    fn signed(&self, point: Point<T>) -> Point<T> {
        Point::from_fn(|lane| Complex::new(point.re[lane], point.im[lane] * self.sign))
    }

    #[inline(always)]
    fn result(&self, line: &[Point<T>], at: usize) -> Point<T> {
        let point = self.signed(self.stages.result(line, at));
        Point::from_fn(|lane| point.at(lane) * self.scale)
    }

    /// Lanes past the last column take what follows it, and their results are dropped.
    fn load_columns(&self, source: &[Complex<T>], first: i64, line: &mut [Point<T>]) {
        let Lines { length, inner, .. } = self.job.lines;
        vectorised(
            #[inline(always)]
            || {
                self.stages.load(
                    line,
                    #[inline(always)]
                    |at| match (first + at as i64) as usize {
                        row if row < length => {
                            prefetch_beyond(&source[row * inner..]);
                            self.signed(Point::from_row(&source[row * inner..]))
                        }
                        _ => Point::zero(),
                    },
                );
            },
        );
    }

    /// Real rows go in twins. Lanes past the last row repeat it.
    fn load_rows(&self, source: &[T], line: &mut [Point<T>]) {
        let (length, size) = (self.job.lines.length, self.job.pass.size);
        let width = length * if self.job.reads_reals { 1 } else { 2 };
        let row = |number: usize| &source[(number * width).min(source.len() - width)..][..width];
        let [firsts, seconds]: [[&[T]; LANES]; 2] =
            [0, LANES].map(|first| from_fn(|lane| row(first + lane)));
        vectorised(
            #[inline(always)]
            || {
                self.stages.load(
                    line,
                    #[inline(always)]
                    |at| {
                        let is_mirrored = self.job.writes_reals && 2 * at > size;
                        let place = if is_mirrored { size - at } else { at };
                        if place >= length {
                            return Point::zero();
                        }
                        if self.job.reads_reals {
                            return Point {
                                re: from_fn(|lane| firsts[lane][at]),
                                im: from_fn(|lane| seconds[lane][at]),
                            };
                        }
                        let first = column_of(&firsts, place);
                        if !self.job.writes_reals {
                            return self.signed(first);
                        }
                        let second = column_of(&seconds, place);
                        if at == 0 || 2 * at == size {
                            return self.signed(Point { re: first.re, im: second.re });
                        }
                        let sign = if is_mirrored { -T::one() } else { T::one() };
                        Point::from_fn(|lane| {
                            Complex::new(
                                first.re[lane] - sign * second.im[lane],
                                -sign * first.im[lane] - second.re[lane],
                            )
                        })
                    },
                );
            },
        );
    }

    fn store_rows(&self, line: &[Point<T>], target: &mut [T]) {
        /// So many points are put in order at once, and then written row by row.
        const RUN: usize = 16;
        let (job, size, kept) = (self.job, self.job.pass.size, self.job.pass.kept);
        let (mut firsts, mut seconds) = ([Point::zero(); RUN], [Point::zero(); RUN]);
        vectorised(
            #[inline(always)]
            || {
                for start in (0..kept).step_by(RUN) {
                    let count = RUN.min(kept - start);
                    for (at, (first, second)) in
                        (start..start + count).zip(firsts.iter_mut().zip(&mut seconds))
                    {
                        *first = self.result(line, job.pass.skip + at);
                        if job.reads_reals {
                            let (low, high, half) = (
                                *first,
                                self.result(line, if at > 0 { size - at } else { 0 }),
                                T::of(0.5),
                            );
                            *first =
                                Point::from_fn(|lane| (low.at(lane) + high.at(lane).conj()) * half);
                            *second = Point::from_fn(|lane| {
                                Complex::new(
                                    low.im[lane] + high.im[lane],
                                    high.re[lane] - low.re[lane],
                                ) * half
                            });
                        }
                    }
                    let width = if job.writes_reals { 1 } else { 2 };
                    for (number, row) in target.chunks_exact_mut(kept * width).enumerate() {
                        let (row, lane) =
                            (&mut row[start * width..][..count * width], number % LANES);
                        match (job.writes_reals, number < LANES) {
                            (true, true) => {
                                row.iter_mut().zip(&firsts).for_each(|(to, it)| *to = it.re[lane])
                            }
                            (true, false) => {
                                row.iter_mut().zip(&firsts).for_each(|(to, it)| *to = it.im[lane])
                            }
                            (false, is_first) => {
                                let points = if is_first { &firsts } else { &seconds };
                                let row = row.as_chunks_mut::<2>().0.iter_mut();
                                row.zip(points)
                                    .for_each(|(to, it)| *to = [it.re[lane], it.im[lane]]);
                            }
                        }
                    }
                }
            },
        );
    }
}

/// The complex values at one place of each row.
#[inline(always)]
fn column_of<T: Real>(rows: &[&[T]; LANES], at: usize) -> Point<T> {
    Point::from_row(cast_slice(
        from_fn::<_, LANES, _>(|lane| rows[lane].as_chunks::<2>().0[at]).as_flattened(),
    ))
}
