//! Formulas without branches or library calls, so that a SIMD lane takes a pixel.

use super::{Job, Task};
use crate::backend::native::HostBlock;
use crate::primitives::common::grid::produce_runs;
use crate::primitives::common::real::{Real, length_of, map_slices, scale_of};
use std::array::from_fn;
use voxmill_base::Result;

pub(super) fn run<T: Real>(job: &Job) -> Result<HostBlock> {
    match job.rank {
        1 => run_rank::<T, 1, 1>(job),
        2 => run_rank::<T, 2, 3>(job),
        _ => run_rank::<T, 3, 6>(job),
    }
}

fn run_rank<T: Real, const RANK: usize, const ELEMENTS: usize>(job: &Job) -> Result<HostBlock> {
    let element = |index| Ok(&job.element(index).0.host::<T>()?[job.element(index).1..]);
    let elements = (0..ELEMENTS).map(element).collect::<Result<Vec<_>>>()?;
    let best = job.best.map(|best| best.host::<T>()).transpose()?;
    let [sign, factors @ ..] = job.factors.map(T::of);
    produce_runs(job.outputs(), [1, 1, job.pixels], 0, &|run, targets: &mut [&mut [T]]| {
        let from = |index: usize| &elements[index][run.at..];
        macro_rules! map {
            ($count:ident, |$matrix:ident| $results:expr) => {
                map_slices::<T, $count, _>(
                    from_fn(from),
                    targets,
                    #[inline(always)]
                    move |$matrix| $results,
                )
            };
        }
        macro_rules! measure {
            (|$values:ident| $measure:expr) => {
                map!(ELEMENTS, |matrix| {
                    let $values = eigenvalues::<T, ELEMENTS>(from_fn(|at| sign * matrix[at]));
                    [$measure + $values[0] * T::zero()]
                })
            };
        }
        match job.task {
            Task::Products => map!(RANK, |vector| products::<T, RANK, ELEMENTS>(vector)),
            Task::Eigenvalues => map!(ELEMENTS, |matrix| {
                let values = eigenvalues(matrix);
                from_fn::<T, RANK, _>(|at| values[at])
            }),
            Task::Norm => measure!(|values| length_of(values)),
            Task::Sato => measure!(|values| factors[0] * sato::<T, RANK>(without_noise(values))),
            Task::Frangi => measure!(|values| frangi::<T, RANK>(values, factors)),
        }
        for (to, &before) in targets[0].iter_mut().zip(best.map_or(&[][..], |best| &best[run.at..]))
        {
            *to = before.greater_of(*to);
        }
    })
}

#[inline(always)]
fn products<T: Real, const RANK: usize, const ELEMENTS: usize>(vector: [T; RANK]) -> [T; ELEMENTS] {
    const FROM_THE_END: [[usize; 2]; 6] = [[1, 1], [2, 1], [2, 2], [3, 1], [3, 2], [3, 3]];
    from_fn(|at| {
        let [row, column] = FROM_THE_END[ELEMENTS - 1 - at];
        vector[RANK - row] * vector[RANK - column]
    })
}

/// From the greatest down, and 0 past the matrix's rank.
#[inline(always)]
fn eigenvalues<T: Real, const ELEMENTS: usize>(matrix: [T; ELEMENTS]) -> [T; 3] {
    let (zero, half) = (T::zero(), T::of(0.5));
    match matrix[..] {
        [a, b, c] => {
            let (mean, radius) = (a * half + c * half, length_of([a * half - c * half, b]));
            [mean + radius, mean - radius, zero]
        }
        [zz, zy, zx, yy, yx, xx] => three_eigenvalues([zz, yy, xx], [yx, zx, zy]),
        _ => [matrix[0] + zero * matrix[0], zero, zero],
    }
}

/// Takes the diagonal, and for each row the element that is in neither that row nor that column.
///
/// Shifted and scaled to trace 0 and squared norm 6, a matrix B has the eigenvalues
/// 2 cos(t + 2πk/3), where cos 3t is half its determinant. Taking sin 3t from that cosine would lose
/// half the digits of two close eigenvalues. But B² - B cos 3t - 2 has the squared norm 6 sin² 3t,
/// in which nothing cancels. The eigenvalue that stands apart solves x³ - 3x = 2 cos 3t, and the
/// others are -x/2 ± √3 sin 3t / (x² - 1).
#[inline(always)]
fn three_eigenvalues<T: Real>(diagonal: [T; 3], off: [T; 3]) -> [T; 3] {
    let (one, two, three, half) = (T::one(), T::of(2.0), T::of(3.0), T::of(0.5));
    let (third, root_3) = (T::of(1.0 / 3.0), T::of(3f64.sqrt()));
    let times = |[a, b, c]: [T; 3], factor: T| [a * factor, b * factor, c * factor];
    let norm_over_root_6 = |d: [T; 3], o: [T; 3]| {
        (sum_of_squares(d) * T::of(1.0 / 6.0) + sum_of_squares(o) * third).sqrt()
    };

    let mean = diagonal[0] * third + diagonal[1] * third + diagonal[2] * third;
    let d = [diagonal[0] - mean, diagonal[1] - mean, diagonal[2] - mean];
    let scale = scale_of([scale_of(d), scale_of(off)]);
    let (d, o) = (times(d, scale.recip()), times(off, scale.recip()));
    let spread = norm_over_root_6(d, o);
    let unit = scale_of([spread]).recip();
    let ([a, b, c], [u, v, w]) = (times(d, unit), times(o, unit));

    let cosine = (a * b * c + two * u * v * w - (a * u * u + b * v * v + c * w * w)) * half;
    let on = |a: T, v: T, w: T| a * (a - cosine) + v * v + w * w - two;
    let beside = |u: T, b: T, c: T, v: T, w: T| u * (b + c - cosine) + v * w;
    let sine = norm_over_root_6(
        [on(a, v, w), on(b, w, u), on(c, u, v)],
        [beside(u, b, c, v, w), beside(v, c, a, w, u), beside(w, a, b, u, v)],
    );

    // Newton's method, from the cubic that has the root's values and slopes at 0 and 1.
    let r = if cosine.abs() > one { one } else { cosine.abs() };
    let mut x = root_3 + r * (third + r * (T::of(-0.085041) + r * T::of(0.019657)));
    for _ in 0..if size_of::<T>() == 8 { 3 } else { 1 } {
        x = x - (x * (x * x - three) - two * r) / (three * (x * x - one));
    }
    let gap = root_3 * sine / (x * x - one);
    let (near, far, size) = (gap - x * half, -gap - x * half, scale * spread);
    let [high, middle, low] = if cosine < T::zero() { [-far, -near, -x] } else { [x, near, far] };
    [mean + size * high, mean + size * middle, mean + size * low]
}

#[inline(always)]
fn sum_of_squares<T: Real>([a, b, c]: [T; 3]) -> T {
    a * a + b * b + c * c
}

/// A root would magnify the rounding error of a middle eigenvalue that is 0, as a sheet's is.
#[inline(always)]
fn without_noise<T: Real>([high, middle, low]: [T; 3]) -> [T; 3] {
    let is_noise = middle < T::of(2.0) * T::epsilon() * scale_of([high, low]);
    [high, if is_noise { T::zero() } else { middle }, low]
}

#[inline(always)]
fn sato<T: Real, const RANK: usize>([high, middle, _]: [T; 3]) -> T {
    let positive = |value: T| if value > T::zero() { value } else { T::zero() };
    if RANK < 3 { positive(high) } else { positive(high).sqrt() * positive(middle).sqrt() }
}

/// It is 0 unless all eigenvalues but the one nearest to 0, which lies along the ridge, are positive.
#[inline(always)]
fn frangi<T: Real, const RANK: usize>(values: [T; 3], [alpha, beta, gamma]: [T; 3]) -> T {
    let (across, along) = if RANK < 3 { (values[0], values[1]) } else { (values[1], values[2]) };
    let is_ridge = (across > along.abs()) | ((across > T::zero()) & (across == along));
    let (flatness, blobness) = (across / values[0] * alpha, along / sato::<T, RANK>(values) * beta);
    let not_plate = if RANK < 3 { T::one() } else { (flatness * flatness).decay_and_rise().1 };
    let strength = sum_of_squares([values[0] * gamma, values[1] * gamma, values[2] * gamma]);
    let found = not_plate * (blobness * blobness).decay_and_rise().0 * strength.decay_and_rise().1;
    if is_ridge { found } else { T::zero() }
}
