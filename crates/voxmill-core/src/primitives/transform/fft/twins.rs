//! Natively, two real rows of odd size as the parts of one complex row.

use super::pass::{Job, Kind};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::real::Real;
use bytemuck::{cast_slice, cast_slice_mut};
use rayon::prelude::*;
use voxmill_base::{Result, try_reserve};
use voxmill_fft::{Complex, Plans};

pub(super) fn run<T: Real + Plans>(job: &Job) -> Result<HostBlock> {
    let (pass, source): (_, &[T]) = (job.pass, job.source.host()?);
    let (size, is_forward) = (pass.size, matches!(pass.kind, Kind::ToHalf));
    let [read, written] = if is_forward { [1, 2] } else { [2, 1] };
    let (read, written, scale) = (read * job.lines.length, written * pass.kept, T::of(pass.scale));
    native::produce(job.lines.outer * written, |target: &mut [T]| {
        // A plan for a large prime holds this much.
        try_reserve::demand::<Complex<T>>(size.saturating_mul(10));
        let plan = T::complex(size);
        let points = size + plan.get_inplace_scratch_len();
        try_reserve::demand::<Complex<T>>(
            points * job.lines.outer.min(rayon::current_num_threads()),
        );
        let pairs = target.par_chunks_mut(2 * written).zip(source.par_chunks(2 * read));
        let scratch = || vec![Complex::new(T::zero(), T::zero()); points];
        pairs.with_min_len(JOB.div_ceil(size)).for_each_init(
            scratch,
            |scratch, (target, source)| {
                let (line, spare) = scratch.split_at_mut(size);
                // A last row is its own twin, whose results are dropped.
                let rows = [&source[..read], &source[source.len() - read..]];
                vectorised(
                    #[inline(always)]
                    || {
                        if is_forward {
                            join_reals(rows, line)
                        } else {
                            join_halves(rows.map(cast_slice), line)
                        }
                        plan.process_with_scratch(line, spare);
                        for (twin, row) in target.chunks_mut(written).enumerate() {
                            match is_forward {
                                true => take_half(line, twin == 1, scale, cast_slice_mut(row)),
                                false if twin == 0 => row
                                    .iter_mut()
                                    .zip(&*line)
                                    .for_each(|(to, it)| *to = it.re * scale),
                                false => row
                                    .iter_mut()
                                    .zip(&*line)
                                    .for_each(|(to, it)| *to = -it.im * scale),
                            }
                        }
                    },
                );
            },
        );
    })
}

#[inline(always)]
fn join_reals<T: Real>([first, second]: [&[T]; 2], line: &mut [Complex<T>]) {
    let (given, rest) = line.split_at_mut(first.len().min(line.len()));
    for (to, (&re, &im)) in given.iter_mut().zip(first.iter().zip(second)) {
        *to = Complex::new(re, im);
    }
    rest.fill(Complex::new(T::zero(), T::zero()));
}

/// The conjugate of the whole spectrum, since the transform is a forward one.
#[inline(always)]
fn join_halves<T: Real>([first, second]: [&[Complex<T>]; 2], line: &mut [Complex<T>]) {
    let (low, high) = line.split_at_mut(line.len() / 2 + 1);
    if first.len() < low.len() {
        low.iter_mut().chain(&mut *high).for_each(|it| *it = Complex::new(T::zero(), T::zero()));
    }
    low[0] = Complex::new(first[0].re, -second[0].re);
    let opposites = low[1..].iter_mut().zip(high.iter_mut().rev());
    for ((low, high), (a, b)) in opposites.zip(first[1..].iter().zip(&second[1..])) {
        *low = Complex::new(a.re - b.im, -a.im - b.re);
        *high = Complex::new(a.re + b.im, a.im - b.re);
    }
}

/// The half spectrum of the real parts, or of the imaginary ones.
#[inline(always)]
fn take_half<T: Real>(line: &[Complex<T>], is_second: bool, scale: T, row: &mut [Complex<T>]) {
    row[0] = Complex::new(if is_second { line[0].im } else { line[0].re } * scale, T::zero());
    let scale = scale * T::of(0.5);
    for (to, (low, high)) in row[1..].iter_mut().zip(line[1..].iter().zip(line.iter().rev())) {
        *to = match is_second {
            true => Complex::new((low.im + high.im) * scale, (high.re - low.re) * scale),
            false => Complex::new((low.re + high.re) * scale, (low.im - high.im) * scale),
        };
    }
}
