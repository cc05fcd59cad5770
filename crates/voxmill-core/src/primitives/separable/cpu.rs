//! Each pass folds shifted slices into accumulators that stay in SIMD registers.

use super::{Filter, Pass};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use std::ops::{Add, Mul};
use voxmill_base::{Result, Scalar, error};

/// Below this stride, rows across the axis are too short to fill vectors on their own.
const SHORT_STRIDE: usize = 64;

pub(super) fn correlate<T>(filter: &Filter, input: Dense, passes: &[Pass]) -> Result<HostBlock>
where
    T: Number + Add<Output = T> + Mul<Output = T>,
{
    run(filter, input, passes, T::default(), |sum, weight: T, value| sum + weight * value)
}

pub(super) fn maximum<T: Number>(
    filter: &Filter,
    input: Dense,
    passes: &[Pass],
) -> Result<HostBlock> {
    run(filter, input, passes, T::LOWEST, |greatest: T, _, value| greatest.greater_of(value))
}

fn run<T: Number>(
    filter: &Filter,
    input: Dense,
    passes: &[Pass],
    start: T,
    step: impl Fn(T, T, T) -> T + Copy + Sync,
) -> Result<HostBlock> {
    let (size, mut input) = (input.size, Some(input));
    let mut result: Option<HostBlock> = None;
    for pass in passes {
        let weights = pass.weights.iter().map(|&w| T::saturating_from(Scalar::Float(w))).collect();
        let constant = bytemuck::pod_read_unaligned(&filter.constant_bytes());
        let window = Window { pass, shape: filter.shape, weights, constant, start, step };
        // The input is let go after the first pass, in case it is a converted copy.
        let first = input.take();
        let source = match &first {
            Some(input) => input.host()?,
            None => result.as_ref().map_or(&[][..], |block| &block.elements()[..size]),
        };
        result = Some(native::produce(size, |target: &mut [T]| {
            let jobs = target.par_chunks_mut(JOB).enumerate();
            jobs.for_each(|(job, target)| window.fill(source, job * JOB, target));
        })?);
    }
    result.ok_or_else(|| error!(Value, "a filter needs at least one pass"))
}

struct Window<'a, T, Step> {
    pass: &'a Pass,
    shape: &'a [usize],
    weights: Vec<T>,
    constant: T,
    start: T,
    step: Step,
}

impl<T: Number, Step: Fn(T, T, T) -> T + Copy> Window<'_, T, Step> {
    /// Computes the results from row-major position `position` on.
    fn fill(&self, source: &[T], mut position: usize, mut target: &mut [T]) {
        let (border, stride) = (self.pass.border(self.shape), self.pass.stride(self.shape));
        let (slab_size, taps) = (border.length() * stride, self.weights.len());
        let piece_size = if stride < SHORT_STRIDE { slab_size } else { stride };
        let (mut padded, mut rows) = (Vec::new(), Vec::new());
        let constants = vec![self.constant; stride.min(JOB)];
        while !target.is_empty() {
            let count = target.len().min(piece_size - position % piece_size);
            let (piece, rest) = target.split_at_mut(count);
            let within = position % slab_size;
            let slab = &source[position - within..][..slab_size];
            let (first, across) = ((within / stride) as i64 + self.pass.first, within % stride);
            if stride < SHORT_STRIDE {
                // A padded copy of the stretch lets one long slice serve for each tap.
                let end = first + ((across + count).div_ceil(stride) + taps - 1) as i64;
                let mut index = first;
                padded.clear();
                while index < end {
                    let inside = (0..border.length() as i64).contains(&index);
                    let run = if inside { end.min(border.length() as i64) - index } else { 1 };
                    padded.extend_from_slice(match border.inside(index) {
                        Some(at) => &slab[at * stride..][..run as usize * stride],
                        None => &constants,
                    });
                    index += run;
                }
                self.fold(piece, |tap| &padded[across + tap * stride..]);
            } else {
                rows.clear();
                rows.extend((first..).take(taps).map(|index| match border.inside(index) {
                    Some(at) => &slab[at * stride + across..],
                    None => &constants[..],
                }));
                self.fold(piece, |tap| rows[tap]);
            }
            (position, target) = (position + count, rest);
        }
    }

    fn fold<'s>(&self, target: &mut [T], row: impl Fn(usize) -> &'s [T]) {
        vectorised(
            #[inline(always)]
            || match target.len() {
                64.. => self.fold_lanes::<16, 4>(target, &row),
                8.. => self.fold_lanes::<8, 1>(target, &row),
                _ => self.fold_lanes::<1, 1>(target, &row),
            },
        );
    }

    /// The last lanes overlap those before them, so that every result takes the same path.
    #[inline(always)]
    fn fold_lanes<'s, const LANES: usize, const VECTORS: usize>(
        &self,
        target: &mut [T],
        row: &impl Fn(usize) -> &'s [T],
    ) {
        let (step, width) = (self.step, LANES * VECTORS);
        for at in (0..target.len()).step_by(width) {
            let at = at.min(target.len() - width);
            let mut results = [[self.start; LANES]; VECTORS];
            for (tap, &weight) in self.weights.iter().enumerate() {
                let values = row(tap)[at..at + width].as_chunks::<LANES>().0;
                for (results, values) in results.iter_mut().zip(values) {
                    *results =
                        std::array::from_fn(|lane| step(results[lane], weight, values[lane]));
                }
            }
            target[at..at + width].copy_from_slice(results.as_flattened());
        }
    }
}
