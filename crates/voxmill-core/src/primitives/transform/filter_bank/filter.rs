//! Filters that change a line's length, and the blocks of weights that both devices apply them by.

use crate::primitives::common::real::Real;

/// An axis that repeats its end samples up to the length `padded`, and is mirrored beyond that.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Extension {
    pub(super) length: usize,
    /// The samples added at the start.
    pub(super) lead: usize,
    pub(super) padded: usize,
}

impl Extension {
    /// Only mirrored.
    pub fn none(length: usize) -> Self {
        Self::to_multiple(length, 1)
    }

    /// Half of what is missing goes to each end, and an odd sample to the last.
    pub fn to_multiple(length: usize, multiple: usize) -> Self {
        let padded = length.next_multiple_of(multiple);
        Self { length, lead: (padded - length) / 2, padded }
    }

    /// Where the stored samples lie.
    pub fn stored(self) -> std::ops::Range<usize> {
        self.lead..self.lead + self.length
    }

    /// The length with what was added.
    pub fn padded(self) -> usize {
        self.padded
    }

    /// The stored sample at any place of the padded axis.
    #[inline(always)]
    pub(super) fn locate(self, mut place: i64) -> usize {
        let padded = self.padded as i64;
        if !(0..padded).contains(&place) {
            place = place.rem_euclid(2 * padded);
            place = place.min(2 * padded - 1 - place);
        }
        (place as usize).saturating_sub(self.lead).min(self.length - 1)
    }
}

/// Each `step` samples give a result for each phase: a weighted sum at offsets from the first.
#[derive(Clone)]
pub struct Filter {
    step: usize,
    phases: Vec<Vec<(i64, f64)>>,
}

/// A convolution's taps, whose first weight meets the sample at `last`.
fn descending(weights: &[f64], last: i64, apart: i64) -> Vec<(i64, f64)> {
    (0..).map(|at| last - apart * at).zip(weights.iter().copied()).collect()
}

/// A highpass pair's weights oppose each other, and its trees then change places.
fn are_opposed(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>() <= 0.0
}

impl Filter {
    /// The most weights. The span of so many fits every device's local memory.
    pub const MAX_WEIGHTS: usize = 128;

    /// A convolution with at least one weight, centred if their number is odd.
    pub fn plain(weights: &[f64]) -> Self {
        Self { step: 1, phases: vec![descending(weights, (weights.len() as i64 - 1) / 2, 1)] }
    }

    /// Halves a line whose even samples belong to one tree, for `a`, and odd ones to the other.
    /// Both have the same even number of weights.
    pub fn decimating(a: &[f64], b: &[f64]) -> Self {
        let last = a.len() as i64;
        let mut phases = vec![descending(a, last, 2), descending(b, last + 1, 2)];
        phases.rotate_left(are_opposed(a, b).into());
        Self { step: 4, phases }
    }

    /// Doubles such a line.
    pub fn interpolating(a: &[f64], b: &[f64]) -> Self {
        let phase = |phase: i64| {
            let taps =
                descending([a, b][phase as usize % 2], a.len() as i64 / 2 - 1 + phase / 2, 1);
            let tree = (phase + i64::from(are_opposed(a, b))) % 2;
            taps.into_iter().filter(|tap| tap.0 % 2 == 0).map(|tap| (tap.0 + tree, tap.1)).collect()
        };
        Self { step: 2, phases: (0..4).map(phase).collect() }
    }

    /// The results that so many samples give.
    pub fn results_of(&self, length: usize) -> usize {
        length / self.step * self.phases.len()
    }

    /// The samples that so many results take.
    fn step_for(&self, results: usize) -> usize {
        results / self.phases.len() * self.step
    }

    fn taps(&self, result: usize) -> impl Iterator<Item = (i64, f64)> {
        let start = self.step_for(result) as i64;
        self.phases[result % self.phases.len()].iter().map(move |tap| (start + tap.0, tap.1))
    }
}

/// Four sums at once over the same `span` samples, from `first` on. The next four lie `step` later.
pub(super) struct Block {
    pub step: usize,
    pub first: i64,
    pub span: usize,
    /// For each source and each sample of the span.
    pub weights: Vec<[f64; 4]>,
}

impl Block {
    /// Two results of each filter.
    pub fn of_pairs(low: &Filter, high: &Filter) -> Self {
        Self::new(&[[(low, 0), (low, 1), (high, 0), (high, 1)]], low.step_for(2), 1)
    }

    /// Four results, with a source for each filter. The span starts and ends at multiples of `unit`.
    pub fn of_four<'a>(filters: impl Iterator<Item = &'a Filter>, unit: i64) -> Self {
        let sums: Vec<_> = filters.map(|filter| [0, 1, 2, 3].map(|at| (filter, at))).collect();
        Self::new(&sums, sums[0][0].0.step_for(4), unit)
    }

    fn new(sums: &[[(&Filter, usize); 4]], step: usize, unit: i64) -> Self {
        let offsets = || sums.as_flattened().iter().flat_map(|it| it.0.taps(it.1)).map(|tap| tap.0);
        let first = offsets().min().unwrap_or(0).div_euclid(unit) * unit;
        let span = ((offsets().max().unwrap_or(0).div_euclid(unit) + 1) * unit - first) as usize;
        let mut weights = vec![[0.0; 4]; sums.len() * span];
        for (weights, sums) in weights.chunks_mut(span).zip(sums) {
            for (lane, (filter, result)) in sums.iter().enumerate() {
                for (offset, weight) in filter.taps(*result) {
                    weights[(offset - first) as usize][lane] = weight;
                }
            }
        }
        Self { step, first, span, weights }
    }

    pub fn weights_as<T: Real>(&self) -> Vec<[T; 4]> {
        self.weights.iter().map(|weights| weights.map(T::of)).collect()
    }

    /// Where a block's span starts.
    pub fn start(&self, block: usize) -> i64 {
        self.first + (block * self.step) as i64
    }

    /// How many steps hold the samples of so many consecutive blocks.
    pub fn steps_in(&self, blocks: usize) -> usize {
        blocks - 1 + self.span.div_ceil(self.step)
    }
}
