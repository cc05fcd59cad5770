//! The native loops of every reduction. Lines are cut into pieces by their shape alone, and the
//! pieces are joined in pairs, so the thread count changes nothing.

use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::lines::Lines;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{DType, Result, threads};

/// Independent accumulators, which the compiler turns into vectors.
const LANES: usize = 16;
/// Columns that are swept together: their states stay in the first cache.
const TILE: usize = 2048;
/// Narrower rows are swept several at a time.
const NARROW: usize = 128;

/// A reduction as steps on a state `(A, B)`. The halves are stored apart, so that they vectorise.
pub(super) struct Steps<S, Add, Join> {
    pub start: S,
    /// Takes a state, a value, its line's first value, and its offset from that one's row.
    pub add: Add,
    pub join: Join,
}

/// A result for each line, as `R`, or as float32 if that is `dtype` and `R` is float64.
pub(super) fn sweep<T: Number, A: Copy + Send + Sync, B: Copy + Send + Sync, R: Number>(
    values: &[T],
    lines: Lines,
    dtype: DType,
    steps: Steps<(A, B), impl Add<T, (A, B)>, impl Join<(A, B)>>,
    finish: impl Fn((A, B)) -> R + Sync,
) -> Result<HostBlock> {
    let is_shared = size_of_val(values) > native::FEW_BYTES;
    for_each_job(lines, dtype.size(), is_shared, &|chosen, target| {
        let states = steps.states(values, lines, chosen, 0..lines.length, is_shared);
        let results = states.into_iter().map(&finish);
        if dtype.size() < size_of::<R>() {
            let target = bytemuck::cast_slice_mut::<u8, f32>(target).iter_mut();
            target.zip(results).for_each(|(to, result)| *to = result.to_f64() as f32);
        } else {
            let target = bytemuck::cast_slice_mut::<u8, R>(target).iter_mut();
            target.zip(results).for_each(|(to, result)| *to = result);
        }
    })
}

pub(super) trait Add<T, S>: Fn(S, T, T, usize) -> S + Sync {}
impl<T, S, F: Fn(S, T, T, usize) -> S + Sync> Add<T, S> for F {}
pub(super) trait Join<S>: Fn(S, S) -> S + Sync {}
impl<S, F: Fn(S, S) -> S + Sync> Join<S> for F {}

// These two are not generic, so that rayon's machinery is compiled once.
fn for_each_job(
    lines: Lines,
    size: usize,
    is_shared: bool,
    job: &(dyn Fn(Range<usize>, &mut [u8]) + Sync),
) -> Result<HostBlock> {
    let blocks = (JOB / (lines.length * lines.inner)).min(TILE / lines.inner).max(1);
    let count = (blocks * lines.inner).min(TILE);
    let mut block = native::allocate(lines.count() * size)?;
    let target = &mut block[..lines.count() * size];
    let run = |(at, target): (usize, &mut [u8])| {
        job(at * count..at * count + target.len() / size, target)
    };
    match is_shared {
        true => {
            threads::parallel(|| target.par_chunks_mut(count * size).enumerate().for_each(run))?
        }
        false => target.chunks_mut(count * size).enumerate().for_each(run),
    }
    Ok(block)
}

fn both(is_shared: bool, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
    if is_shared {
        rayon::join(first, second)
    } else {
        (first(), second())
    };
}

impl<A, B, F, G> Steps<(A, B), F, G>
where
    A: Copy + Send + Sync,
    B: Copy + Send + Sync,
    G: Join<(A, B)>,
{
    /// The state of some `rows` of each `chosen` line.
    fn states<T: Number>(
        &self,
        values: &[T],
        lines: Lines,
        chosen: Range<usize>,
        rows: Range<usize>,
        is_shared: bool,
    ) -> Vec<(A, B)>
    where
        F: Add<T, (A, B)>,
    {
        if rows.len() > 128 && rows.len() * chosen.len() > 2 * JOB {
            let middle = rows.start + rows.len() / 2;
            let (mut left, mut right) = (Vec::new(), Vec::new());
            both(
                is_shared,
                &mut || {
                    left = self.states(values, lines, chosen.clone(), rows.start..middle, is_shared)
                },
                &mut || {
                    right = self.states(values, lines, chosen.clone(), middle..rows.end, is_shared)
                },
            );
            left.iter_mut().zip(right).for_each(|(a, b)| *a = (self.join)(*a, b));
            return left;
        }
        let mut states = vec![self.start; chosen.len()];
        let Lines { length, inner, .. } = lines;
        if inner == 1 {
            let chosen = &values[chosen.start * length..chosen.end * length];
            vectorised(
                #[inline(always)]
                || {
                    for (state, line) in states.iter_mut().zip(chosen.chunks_exact(length)) {
                        *state = self.of_row(line, rows.clone());
                    }
                },
            );
            return states;
        }
        let (mut line, mut scratch) = (chosen.start, Default::default());
        while line < chosen.end {
            let (column, block) = (line % inner, &values[line / inner * length * inner..]);
            let states = &mut states
                [line - chosen.start..(line - column + inner).min(chosen.end) - chosen.start];
            self.of_columns(
                &block[..rows.end * inner],
                inner,
                column,
                rows.start,
                states,
                &mut scratch,
            );
            line += states.len();
        }
        states
    }

    #[inline(always)]
    fn of_row<T: Number>(&self, line: &[T], part: Range<usize>) -> (A, B)
    where
        F: Add<T, (A, B)>,
    {
        let (first, mut offset, mut state) = (line[0], part.start, self.start);
        let (chunks, rest) = line[part].as_chunks::<LANES>();
        if !chunks.is_empty() {
            let (mut a, mut b) = ([state.0; LANES], [state.1; LANES]);
            for chunk in chunks {
                for lane in 0..LANES {
                    let state = (a[lane], b[lane]);
                    (a[lane], b[lane]) = (self.add)(state, chunk[lane], first, offset + lane);
                }
                offset += LANES;
            }
            for half in [LANES / 2, LANES / 4, LANES / 8, LANES / 16] {
                for lane in 0..half {
                    let other = (a[lane + half], b[lane + half]);
                    (a[lane], b[lane]) = (self.join)((a[lane], b[lane]), other);
                }
            }
            state = (a[0], b[0]);
        }
        (offset..).zip(rest).fold(state, |state, (at, &value)| (self.add)(state, value, first, at))
    }

    /// Fills `states` for as many columns of `block` from `column` on, over the rows from `row` on.
    fn of_columns<T: Number>(
        &self,
        block: &[T],
        inner: usize,
        column: usize,
        row: usize,
        states: &mut [(A, B)],
        (a, b, firsts): &mut (Vec<A>, Vec<B>, Vec<T>),
    ) where
        F: Add<T, (A, B)>,
    {
        let (width, rows) = (states.len(), block.len() / inner - row);
        let is_narrow = width == inner && inner < NARROW;
        let most = if is_narrow { (rows / 8).clamp(1, 4 * NARROW / width) } else { 1 };
        let together = 1 << most.ilog2();
        a.clear();
        b.clear();
        firsts.clear();
        a.resize(width * together, self.start.0);
        b.resize(width * together, self.start.1);
        (0..together).for_each(|_| firsts.extend_from_slice(&block[column..][..width]));
        let (a, b, firsts) = (&mut a[..], &mut b[..], &firsts[..]);
        vectorised(
            #[inline(always)]
            || {
                for start in (row * inner + column..block.len()).step_by(inner * together) {
                    let count = firsts.len().min(block.len() - start);
                    let (a, b, firsts) = (&mut a[..count], &mut b[..count], &firsts[..count]);
                    let values = &block[start..][..count];
                    // Not a zip, which does not vectorise over a half that is empty.
                    for at in 0..count {
                        (a[at], b[at]) =
                            (self.add)((a[at], b[at]), values[at], firsts[at], start + at);
                    }
                }
            },
        );
        for (at, state) in states.iter_mut().enumerate() {
            let copies = (1..together).map(|copy| (a[copy * width + at], b[copy * width + at]));
            *state = copies.fold((a[at], b[at]), &self.join);
        }
    }
}
