//! Takes a pass in stretches of consecutive results, for which each tap is consecutive too.

use super::Pass;
use crate::array::{Dense, Memory};
use crate::backend::native::{self, JOB, vectorised};
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;
use voxmill_base::{Result, threads};

const LANES: usize = 16;
/// Rows at least this long are read in place. Shorter ones are copied with their border first.
const LONG: usize = 4 * LANES;

type Lanes<T> = [T; LANES];

pub(super) fn run<T: Real, const N: usize>(pass: &Pass) -> Result<Vec<Memory>> {
    let size = pass.size();
    let planes = pass.images.iter().chain(pass.state).map(Dense::host::<T>);
    let planes = planes.collect::<Result<Vec<_>>>()?;
    let blocks = (0..2 * N).map(|_| native::allocate(size * size_of::<T>()));
    let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
    let mut jobs: Vec<Vec<&mut [T]>> = (0..size.div_ceil(JOB)).map(|_| Vec::new()).collect();
    for block in &mut blocks {
        let chunks = block.elements_mut()[..size].chunks_mut(JOB);
        jobs.iter_mut().zip(chunks).for_each(|(job, chunk)| job.push(chunk));
    }
    threads::parallel(|| {
        jobs.into_par_iter().enumerate().for_each(|(job, mut targets)| {
            run_job::<T, N>(pass, &planes, job * JOB, &mut targets);
        });
    })?;
    Ok(blocks.into_iter().map(Into::into).collect())
}

fn run_job<T: Real, const N: usize>(
    pass: &Pass,
    planes: &[&[T]],
    start: usize,
    targets: &mut [&mut [T]],
) {
    let (length, stride, taps) = (pass.length, pass.stride, pass.weights.len());
    let (slab, radius) = (length * stride, (taps / 2) as i64);
    let inside = |row: i64| pass.mode.inside(row, length).unwrap_or(0) * stride;
    let (mut padded, mut offsets) = (vec![Vec::new(); planes.len()], vec![0; taps]);
    let (mut at, end) = (start, start + targets[0].len());
    while at < end {
        let (top, within) = (at / slab * slab, at % slab);
        let stop = end.min(if stride < LONG { top + slab } else { at + stride - at % stride });
        let results = at - start..stop - start;
        if stride < LONG {
            let reach = radius * stride as i64;
            let wanted = within as i64 - reach..(stop - top) as i64 + reach;
            for (padded, plane) in padded.iter_mut().zip(planes) {
                let (plane, stride) = (&plane[top..][..slab], stride as i64);
                let past =
                    |it: i64| plane[inside(it.div_euclid(stride)) + it.rem_euclid(stride) as usize];
                padded.clear();
                padded.extend((wanted.start..0).map(past));
                padded.extend(&plane[wanted.start.max(0) as usize..slab.min(wanted.end as usize)]);
                padded.extend((slab as i64..wanted.end).map(past));
                padded.extend([T::zero(); LANES]);
            }
            (0..).zip(&mut offsets).for_each(|(tap, offset)| *offset = tap * stride);
            let padded: Vec<_> = padded.iter().map(Vec::as_slice).collect();
            fold::<T, N>(pass, &padded, &offsets, targets, results);
        } else {
            for (row, offset) in ((within / stride) as i64 - radius..).zip(&mut offsets) {
                *offset = top + inside(row) + within % stride;
            }
            fold::<T, N>(pass, planes, &offsets, targets, results);
        }
        at = stop;
    }
}

/// `offsets` say where in the planes each tap of the first result lies.
fn fold<T: Real, const N: usize>(
    pass: &Pass,
    planes: &[&[T]],
    offsets: &[usize],
    targets: &mut [&mut [T]],
    results: Range<usize>,
) {
    // At the array's end, a block starts early enough to fit.
    let last =
        (planes[0].len() - LANES) as isize - offsets.iter().copied().max().unwrap_or(0) as isize;
    let groups: [[&[T]; N]; 3] =
        from_fn(|group| from_fn(|n| planes[(group * N + n) % planes.len()]));
    vectorised(
        #[inline(always)]
        || {
            for (wanted, at) in (0..).step_by(LANES).zip(results.clone().step_by(LANES)) {
                let x = last.min(wanted);
                let moments = match pass.state.is_empty() {
                    true => block::<T, N, true>(pass, groups, offsets, x),
                    false => block::<T, N, false>(pass, groups, offsets, x),
                };
                for (target, lanes) in targets.iter_mut().zip(moments.as_flattened()) {
                    match &mut target[at..results.end.min(at + LANES)] {
                        whole if whole.len() == LANES => whole.copy_from_slice(lanes),
                        part => part.copy_from_slice(&lanes[(wanted - x) as usize..][..part.len()]),
                    }
                }
            }
        },
    );
}

/// The new shifts and variances, from the values, shifts and variances at `x` past the offsets.
#[inline(always)]
fn block<T: Real, const N: usize, const IS_FIRST: bool>(
    pass: &Pass,
    [values, shifts, variances]: [[&[T]; N]; 3],
    offsets: &[usize],
    x: isize,
) -> [[Lanes<T>; N]; 2] {
    let (scale, normaliser) = (T::of(pass.scale), T::of(pass.normaliser));
    let (centre, zeros) =
        (offsets[offsets.len() / 2].wrapping_add_signed(x), [[T::zero(); LANES]; N]);
    let (own, own_shifts) =
        (load(values, centre), if IS_FIRST { zeros } else { load(shifts, centre) });
    let (mut sums, mut spreads) = (zeros, zeros);
    for (&offset, &weight) in offsets.iter().zip(pass.weights) {
        let (at, weight) = (offset.wrapping_add_signed(x), T::of(weight));
        let mut distances = each(load(values, at), own, |value, own| (value - own) * scale);
        if !IS_FIRST {
            distances = each(distances, each(load(shifts, at), own_shifts, T::sub), T::add);
        }
        let mut squares = squares(distances);
        if !IS_FIRST {
            squares = each(squares, load(variances, at), T::add);
        }
        sums = each(sums, distances, |sum, distance| sum + weight * distance);
        spreads = each(spreads, squares, |spread, square| spread + weight * square);
    }
    let means = each(sums, sums, |sum, _| sum * normaliser);
    let variances = each(spreads, squares(means), |spread, square| spread * normaliser - square);
    [each(own_shifts, means, T::add), variances]
}

#[inline(always)]
fn load<T: Real, const N: usize>(planes: [&[T]; N], at: usize) -> [Lanes<T>; N] {
    let mut loaded = [[T::zero(); LANES]; N];
    for n in 0..N {
        loaded[n].copy_from_slice(&planes[n][at..at + LANES]);
    }
    loaded
}

#[inline(always)]
fn each<T: Real, const N: usize>(
    mut a: [Lanes<T>; N],
    b: [Lanes<T>; N],
    combine: impl Fn(T, T) -> T,
) -> [Lanes<T>; N] {
    for (a, &b) in a.as_flattened_mut().iter_mut().zip(b.as_flattened()) {
        *a = combine(*a, b);
    }
    a
}

#[inline(always)]
fn squares<T: Real, const N: usize>(distances: [Lanes<T>; N]) -> [Lanes<T>; N] {
    let mut squares = each(distances, distances, T::mul);
    if N == 2 {
        [squares[0]] = each([squares[0]], [squares[N - 1]], T::add);
        [squares[N - 1]] = each([distances[0]], [distances[N - 1]], |a, b| (a - b) * (a - b));
    }
    squares
}
