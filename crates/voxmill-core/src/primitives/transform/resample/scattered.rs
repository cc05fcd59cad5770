//! Natively, values at positions that follow no rule: those of a list or of a projective map.
//!
//! Positions inside the image take the sampler's quickest path. The few at its edges are set aside,
//! so that they do not slow the blocks that they are in.

use super::cpu::Walk;
use super::patch::{Located, STACK};
use super::taps::{LANES, Lanes, Taps};
use super::{Job, Order};
use crate::backend::Number;
use crate::backend::native::{prefetch_at, vectorised};
use crate::primitives::common::real::Real;
use bytemuck::Pod;
use std::array::from_fn;
use voxmill_base::DType;

/// Along z, y and x, of which only the sampled axes count.
type Block = [Lanes<f64>; 3];

pub(super) enum Points<'a> {
    /// A list of `count` for each sampled axis, to which `margin` is added.
    Listed { bytes: &'a [u8], dtype: DType, count: usize, margin: f64 },
    /// A matrix on (column, row, 1), for a result of some width.
    Projective(&'a [f64; 9], usize),
}

impl Points<'_> {
    /// The positions of `length` elements of the result, from `first` on.
    #[inline(always)]
    fn fill(&self, job: &Job, first: usize, length: usize, block: &mut Block) {
        match *self {
            Self::Listed { bytes, dtype, count, margin } => {
                let sampled = block.iter_mut().zip(&job.axes).filter(|it| it.1.is_sampled);
                for (list, (positions, _)) in sampled.enumerate() {
                    let (first, positions) = (list * count + first, &mut positions[..length]);
                    match dtype {
                        DType::F32 => widen::<f32>(bytes, first, margin, positions),
                        DType::F64 => widen::<f64>(bytes, first, margin, positions),
                        _ => widen::<i64>(bytes, first, margin, positions),
                    }
                }
            }
            Self::Projective(matrix, width) => {
                let (top, left, width) =
                    ((first / width) as f64, (first % width) as f64, width as f64);
                let ([_, rows, columns], inverse) = (block, 1.0 / width);
                for lane in 0..LANES {
                    let along = left + f64::from(lane as i32);
                    let down = ((along + 0.5) * inverse).floor();
                    let (row, column) = (top + down, along - down * width);
                    let term =
                        |at: usize| column * matrix[at] + row * matrix[at + 1] + matrix[at + 2];
                    (rows[lane], columns[lane]) = (term(3) / term(6), term(0) / term(6));
                }
            }
        }
    }
}

#[inline(always)]
fn widen<P: Number>(bytes: &[u8], first: usize, margin: f64, positions: &mut [f64]) {
    let ahead = (first + 2 * STACK * LANES) * size_of::<P>();
    (0..LANES * size_of::<P>()).step_by(64).for_each(|at| prefetch_at(bytes, ahead + at));
    for (position, given) in
        positions.iter_mut().zip(&bytemuck::cast_slice::<u8, P>(bytes)[first..])
    {
        *position = given.to_f64() + margin;
    }
}

/// What a position is, in an order in which the greatest over the axes counts.
const INSIDE: u32 = 0;
const AT_EDGE: u32 = 1;
const OUTSIDE: u32 = 2;

/// Finds the taps of the positions inside. The others get the image's first pixel.
#[inline(always)]
fn locate(job: &Job, block: &Block, found: &mut Located, places: &mut Lanes<u32>) {
    // Adding this leaves a whole number in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let mut offsets = Lanes([0i32; LANES]);
    *places = Lanes([INSIDE; LANES]);
    for ((axis, positions), shares) in job.axes.iter().zip(block).zip(&mut found.shares) {
        let (inner, outer) = (axis.inner(), axis.outer(job.mode));
        let (rounding, before) = (if axis.taps == 1 { 0.5 } else { 0.0 }, axis.taps as i32 / 4);
        for lane in 0..if axis.is_sampled { LANES } else { 0 } {
            let position = positions[lane];
            let is_inner = (position >= inner.start) & (position < inner.end);
            let is_near = (position >= outer.start) & (position < outer.end);
            places[lane] = places[lane].max(if is_inner {
                INSIDE
            } else if is_near {
                AT_EDGE
            } else {
                OUTSIDE
            });
            let whole = (position + rounding).floor();
            let first = ((whole + ROUNDER).to_bits() as i32).wrapping_sub(before);
            offsets[lane] = offsets[lane].wrapping_add(first.wrapping_mul(axis.stride as i32));
            shares[lane] = (position - whole) as f32;
        }
    }
    for lane in 0..LANES {
        found.offsets[lane] = if places[lane] == INSIDE { offsets[lane] } else { 0 };
    }
}

/// Positions that are set aside, with their places in the result.
struct Waiting<T> {
    block: Block,
    targets: Vec<usize>,
    taps: [Taps<T>; 3],
}

impl<V: Pod + Send + Sync, T: Real> Walk<'_, V, T> {
    /// Fills the result from its element `start` on.
    pub fn scattered(&self, points: &Points, start: usize, target: &mut [V]) {
        let (job, blank) = (self.job, [Lanes([0.0; LANES]); 3]);
        let (mut taps, mut waiting) =
            (self.new_taps(), Waiting { block: blank, targets: Vec::new(), taps: self.new_taps() });
        let fits = (job.dtype != DType::F64 || job.order == Order::Nearest)
            && job.input.size <= i32::MAX as usize
            && job.axes.iter().all(|axis| axis.taps <= axis.length);
        let (mut blocks, mut found) = ([blank; STACK], [Located::BLANK; STACK]);
        let (mut places, mut values) =
            ([Lanes([AT_EDGE; LANES]); STACK], [Lanes([self.outside; LANES]); STACK]);
        for first in (0..target.len()).step_by(STACK * LANES) {
            let ranges: [_; STACK] =
                from_fn(|it| first + it * LANES..target.len().min(first + (it + 1) * LANES));
            let count = ranges.iter().filter(|it| !it.is_empty()).count();
            vectorised(
                #[inline(always)]
                || {
                    for at in 0..count {
                        points.fill(
                            job,
                            start + ranges[at].start,
                            ranges[at].len(),
                            &mut blocks[at],
                        );
                        if fits {
                            locate(job, &blocks[at], &mut found[at], &mut places[at]);
                        }
                    }
                },
            );
            if fits {
                self.sampler.patches(&found[..count], &mut taps, &mut values[..count]);
            }
            for (at, range) in ranges.into_iter().enumerate().take(count) {
                target[range.clone()].copy_from_slice(&values[at][..range.len()]);
                if places[at].iter().fold(INSIDE, |all, &it| all | it) == INSIDE {
                    continue;
                }
                for (lane, index) in range.enumerate() {
                    if places[at][lane] == OUTSIDE {
                        target[index] = self.outside;
                    } else if places[at][lane] == AT_EDGE {
                        let slot = waiting.targets.len();
                        (0..3).for_each(|axis| waiting.block[axis][slot] = blocks[at][axis][lane]);
                        waiting.targets.push(index);
                        if slot + 1 == LANES {
                            self.in_full(&mut waiting, target);
                        }
                    }
                }
            }
        }
        self.in_full(&mut waiting, target);
    }

    fn in_full(&self, waiting: &mut Waiting<T>, target: &mut [V]) {
        for axis in (0..3).filter(|&axis| self.job.axes[axis].is_sampled) {
            self.locate(&mut waiting.taps, axis, &waiting.block[axis]);
        }
        let mut values = Lanes([self.outside; LANES]);
        self.sample(&waiting.taps, &mut values);
        waiting
            .targets
            .drain(..)
            .zip(values.iter())
            .for_each(|(index, value)| target[index] = *value);
    }
}
