//! Gathers some neighbouring lines into the cache, transforms them there, and scatters the results.

use super::pass::{Finish, Job, Kind};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::Real;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::Float;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::blocks::{Block, par_blocks};
use voxmill_base::{Result, try_reserve};
use voxmill_fft::{Complex, ComplexToReal, Fft, Plans, RealToComplex};

/// Rows of a strided axis that move at once.
const TOGETHER: usize = 8;

enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    ToHalf(Arc<dyn RealToComplex<T>>),
    FromHalf(Arc<dyn ComplexToReal<T>>),
}

/// A bundle's results, with the axes (outer, points, lanes). A complex value takes two lanes.
type Results<'a, T> = Block<'a, T, [usize; 3]>;

/// One block of some neighbouring lines.
#[derive(Clone, Copy)]
struct Bundle {
    outer: usize,
    /// The place of its first result along the lines.
    first: usize,
    column: usize,
    lanes: usize,
}

struct Worker<'a, T> {
    job: &'a Job<'a>,
    plan: Plan<T>,
    source: &'a [T],
    filter: &'a [T],
    other: &'a [T],
    /// Between gathered lines, in complex values.
    pitch: usize,
}

pub(super) fn run<T: Real + Plans>(job: &Job) -> Result<HostBlock> {
    let (pass, lines, source) = (job.pass, job.lines, job.source.host()?);
    let filter = job.filter.as_ref().map_or(Ok(&[][..]), |it| it.host())?;
    let other = job.finish.as_ref().map_or(Ok(&[][..]), |it| it.1.host())?;
    let lanes = (JOB / 2 / pass.size).clamp(8, 32).min(lines.inner);
    let (across, blocks) = (lines.inner.div_ceil(lanes), pass.blocks());
    let (bundles, share) = (lines.outer * blocks * across, (4 * JOB / lanes / pass.size).max(1));
    native::produce(job.target_bytes / size_of::<T>(), |target: &mut [T]| {
        // A plan for a large prime holds this much.
        try_reserve::demand::<Complex<T>>(pass.size.saturating_mul(10));
        let plan = match pass.kind {
            Kind::ToHalf => Plan::ToHalf(T::to_half(pass.size)),
            Kind::FromHalf => Plan::FromHalf(T::from_half(pass.size)),
            _ => Plan::Complex(T::complex(pass.size)),
        };
        let spare = match &plan {
            Plan::Complex(plan) => plan.get_inplace_scratch_len(),
            Plan::ToHalf(plan) => pass.size + plan.get_scratch_len(),
            Plan::FromHalf(plan) => pass.size + plan.get_scratch_len(),
        };
        // An odd number of cache lines, so that the lines do not compete for the cache's sets.
        let pitch = (pass.size.div_ceil(8) | 1) * 8;
        let worker = Worker { job, plan, source, filter, other, pitch };
        let points = lanes * pitch + spare;
        try_reserve::demand::<Complex<T>>(points * bundles.min(rayon::current_num_threads()));
        let scratch = || vec![Complex::new(T::zero(), T::zero()); points];
        let parts = if job.writes_reals { 1 } else { 2 };
        let shape = [lines.outer, pass.kept, lines.inner * parts];
        let all = par_blocks(target, shape, [1, pass.hop(), lanes * parts], [0; 3]);
        all.with_min_len(share).for_each_init(scratch, |scratch, mut results| {
            let (gathered, spare) = scratch.split_at_mut(lanes * pitch);
            let ([outer, first, column], lanes) = (*results.corner(), results.shape()[2] / parts);
            let bundle = Bundle { outer, first, column: column / parts, lanes };
            vectorised(
                #[inline(always)]
                || worker.run(bundle, &mut gathered[..lanes * pitch], spare, &mut results),
            );
        });
    })
}

impl<T: Real + Plans> Worker<'_, T> {
    #[inline(always)]
    fn run(
        &self,
        bundle: Bundle,
        lines: &mut [Complex<T>],
        spare: &mut [Complex<T>],
        results: &mut Results<T>,
    ) {
        let (job, size, half) = (self.job, self.job.pass.size, self.job.pass.size / 2 + 1);
        let sign = |is_inverse| if is_inverse { -T::one() } else { T::one() };
        let (scale, is_inverse) = (T::of(job.pass.scale), matches!(job.pass.kind, Kind::Inverse));
        // `realfft` fails only on wrong lengths, and on the imaginary parts that are cleared here.
        match &self.plan {
            Plan::ToHalf(plan) => {
                self.gather(bundle, cast_slice_mut(lines), size, |value: T| value);
                let (reals, spare) = spare.split_at_mut(size);
                let reals = &mut cast_slice_mut(reals)[..size];
                for line in lines.chunks_exact_mut(self.pitch) {
                    reals.copy_from_slice(&cast_slice(line)[..size]);
                    let _ = plan.process_with_scratch(reals, &mut line[..half], spare);
                }
                self.scatter(bundle, results, lines, |value: Complex<T>| value.scale(scale));
            }
            Plan::FromHalf(plan) => {
                self.gather(bundle, lines, half, |value: Complex<T>| value);
                let (spectrum, spare) = spare.split_at_mut(size);
                for line in lines.chunks_exact_mut(self.pitch) {
                    line[0].im = T::zero();
                    line[if size % 2 == 0 { size / 2 } else { 0 }].im = T::zero();
                    spectrum[..half].copy_from_slice(&line[..half]);
                    let reals = &mut cast_slice_mut(line)[..size];
                    let _ = plan.process_with_scratch(&mut spectrum[..half], reals, spare);
                }
                self.scatter(bundle, results, cast_slice(lines), |value: T| value * scale);
            }
            Plan::Complex(plan) => {
                let (before, after) =
                    (sign(is_inverse), scale * sign(is_inverse || job.filter.is_some()));
                match job.reads_reals {
                    true => self.gather(bundle, lines, size, |re: T| Complex::new(re, T::zero())),
                    false => self.gather(bundle, lines, size, |it: Complex<T>| {
                        Complex::new(it.re, it.im * before)
                    }),
                }
                let mut transform = |lines: &mut [Complex<T>]| {
                    for line in lines.chunks_exact_mut(self.pitch) {
                        plan.process_with_scratch(&mut line[..size], spare);
                    }
                };
                transform(lines);
                if job.filter.is_some() {
                    let first = bundle.outer * job.filter_step + bundle.column;
                    let filter: &[Complex<T>] = &cast_slice(self.filter)[first..];
                    self.merge(filter, lines, 0..size, |value, factor| (value * factor).conj());
                    transform(lines);
                }
                match job.writes_reals {
                    true => self.scatter(bundle, results, lines, |it: Complex<T>| it.re * scale),
                    false => self.scatter(bundle, results, lines, |it: Complex<T>| {
                        Complex::new(it.re * scale, it.im * after)
                    }),
                }
            }
        }
    }

    fn pitch_of<E>(&self) -> usize {
        self.pitch * size_of::<Complex<T>>() / size_of::<E>()
    }

    /// Joins each line's `points` with a column of `rows`.
    #[inline(always)]
    fn merge<S: Copy, E: Copy>(
        &self,
        rows: &[S],
        lines: &mut [E],
        points: Range<usize>,
        join: impl Fn(E, S) -> E,
    ) {
        let (inner, pitch) = (self.job.lines.inner, self.pitch_of::<E>());
        if inner == 1 {
            return lines[points]
                .iter_mut()
                .zip(rows)
                .for_each(|(to, &from)| *to = join(*to, from));
        }
        let (lanes, mut rows, mut at) = (lines.len() / pitch, rows, points.start);
        while at + TOGETHER <= points.end {
            let together: [&[S]; TOGETHER] = from_fn(|row| &rows[row * inner..][..lanes]);
            for (lane, line) in (0..lanes).zip(lines.chunks_exact_mut(pitch)) {
                let values = &mut line[at..at + TOGETHER];
                let joined: [E; TOGETHER] = from_fn(|row| join(values[row], together[row][lane]));
                values.copy_from_slice(&joined);
            }
            (rows, at) = (rows.get(TOGETHER * inner..).unwrap_or_default(), at + TOGETHER);
        }
        for (at, row) in (at..points.end).zip(rows.chunks(inner)) {
            for (line, &from) in lines.chunks_exact_mut(pitch).zip(row) {
                line[at] = join(line[at], from);
            }
        }
    }

    /// Fills the first `count` points of each line.
    #[inline(always)]
    fn gather<S: Pod, E: Pod>(
        &self,
        bundle: Bundle,
        lines: &mut [E],
        count: usize,
        read: impl Fn(S) -> E,
    ) {
        let Job { pass, lines: Lines { length, inner, .. }, .. } = *self.job;
        let first = pass.start + bundle.first as i64;
        let [low, high] =
            [0, length as i64].map(|end| (end - first).clamp(0, count as i64) as usize);
        for line in lines.chunks_exact_mut(self.pitch_of::<E>()) {
            line[..low].fill(E::zeroed());
            line[high..count].fill(E::zeroed());
        }
        if low < high {
            let start = (bundle.outer * length + first.max(0) as usize) * inner + bundle.column;
            self.merge(&cast_slice(self.source)[start..], lines, low..high, |_, value| read(value));
        }
    }

    #[inline(always)]
    fn scatter<E: Pod, R: Pod>(
        &self,
        bundle: Bundle,
        results: &mut Results<T>,
        lines: &[E],
        write: impl Fn(E) -> R,
    ) {
        let (pass, inner, pitch) = (self.job.pass, self.job.lines.inner, self.pitch_of::<E>());
        let (count, lines) = (results.shape()[1], &lines[pass.skip..]);
        let start = (bundle.outer * pass.kept + bundle.first) * inner + bundle.column;
        if let Some(row) = results.as_slice().filter(|_| inner == 1) {
            cast_slice_mut(row).iter_mut().zip(lines).for_each(|(to, &from)| *to = write(from));
            return self.finish(row, start);
        }
        let whole = count / TOGETHER * TOGETHER;
        for at in (0..whole).step_by(TOGETHER) {
            let mut rows = results
                .rows::<TOGETHER>(&[0, at])
                .map(|row| &mut cast_slice_mut::<T, R>(row)[..bundle.lanes]);
            for lane in 0..bundle.lanes {
                let values = &lines[lane * pitch + at..][..TOGETHER];
                rows.iter_mut().zip(values).for_each(|(row, &from)| row[lane] = write(from));
            }
        }
        for at in whole..count {
            let (row, column) = (results.row(&[0, at]), lines[at..].iter().step_by(pitch));
            cast_slice_mut(row).iter_mut().zip(column).for_each(|(to, &from)| *to = write(from));
        }
        if self.job.finish.is_some() {
            (0..count).for_each(|at| self.finish(results.row(&[0, at]), start + at * inner));
        }
    }

    #[inline(always)]
    fn finish(&self, results: &mut [T], start: usize) {
        let Some((finish, _)) = self.job.finish else { return };
        let pairs = results.iter_mut().zip(&self.other[start..]);
        match finish {
            Finish::Multiply => pairs.for_each(|(value, &other)| *value = *value * other),
            Finish::Divide { offset, least, noise } => {
                let [offset, least, noise] = [offset, least, noise].map(T::of);
                pairs.for_each(|(value, &other)| {
                    let is_dropped = (*value < least) | (Float::abs(*value) < noise);
                    *value = if is_dropped { T::zero() } else { other / (*value + offset) };
                });
            }
        }
    }
}
