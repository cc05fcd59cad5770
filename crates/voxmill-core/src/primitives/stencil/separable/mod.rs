//! `separable`: a window that slides along one axis after another.

mod combination;
mod cpu;
mod gpu;
mod stream;
mod volume;

pub use combination::Combination;

use crate::array::{Dense, Memory};
use crate::primitives::common::border::Mode;
use crate::primitives::common::window::{Extreme, Fold, Working, shrink_for, with_lane};
use crate::{Array, Expr, Storage};
use std::ops::RangeInclusive;
use std::sync::Arc;
use voxmill_base::{Result, Scalar};

/// A window along one axis.
pub struct Pass {
    axis: usize,
    mode: Mode,
    /// From the output pixel to the window's first.
    first: i64,
    taps: usize,
    /// One a tap, or none if they are all alike.
    weights: Vec<f64>,
}

impl Pass {
    /// Along `axis` of an array of `shape`, a window whose weights start `first` from the output.
    pub fn weighted(shape: &[usize], axis: usize, mode: Mode, first: i64, weights: &[f64]) -> Self {
        let offsets = first..=first + weights.len() as i64 - 1;
        if mode.is_shortest(&offsets, shape[axis].max(1)) {
            return Self { axis, mode, first, taps: weights.len(), weights: weights.to_vec() };
        }
        // Pixels of the window that always read the same place become one.
        let offsets = offsets.map(|offset| mode.shortest_offset(offset, shape[axis].max(1)));
        let (low, high) = (offsets.clone().min().unwrap_or(0), offsets.clone().max().unwrap_or(0));
        let mut merged = vec![0.0; (high - low + 1) as usize];
        for (offset, weight) in offsets.zip(weights) {
            merged[(offset - low) as usize] += weight;
        }
        Self { axis, mode, first: low, taps: merged.len(), weights: merged }
    }

    /// The same with equal weights that sum to 1, which is quicker.
    pub fn mean(shape: &[usize], axis: usize, mode: Mode, offsets: RangeInclusive<i64>) -> Self {
        let pass = Self::over(axis, mode, *offsets.start(), *offsets.end());
        match mode.is_shortest(&offsets, shape[axis].max(1)) {
            true => pass,
            false => Self::weighted(
                shape,
                axis,
                mode,
                pass.first,
                &vec![1.0 / pass.taps as f64; pass.taps],
            ),
        }
    }

    /// The window of an extreme, whose `offsets` include 0.
    pub fn plain(shape: &[usize], axis: usize, mode: Mode, offsets: RangeInclusive<i64>) -> Self {
        let (first, last, length) = (*offsets.start(), *offsets.end(), shape[axis].max(1));
        let (first, last) = match mode.period(length) {
            None => (mode.shortest_offset(first, length), mode.shortest_offset(last, length)),
            Some(period) if last - first >= period => (-(period / 2), (period - 1) / 2),
            Some(_) => (first, last),
        };
        Self::over(axis, mode, first, last)
    }

    fn over(axis: usize, mode: Mode, first: i64, last: i64) -> Self {
        Self { axis, mode, first, taps: (last - first + 1) as usize, weights: Vec::new() }
    }

    /// What a kernel for sums multiplies a tap by, or 0 past the last.
    fn weight(&self, tap: usize) -> f32 {
        let mean = self.weights.is_empty().then(|| shrink_for(self.taps));
        self.weights.get(tap).copied().or(mean).unwrap_or(0.0) as f32
    }

    /// Elements between neighbours along the axis.
    fn stride(&self, shape: &[usize]) -> usize {
        shape[self.axis + 1..].iter().product()
    }
}

/// What the next passes of a filter read, and how.
struct Filter<'a> {
    fold: Fold,
    shape: &'a [usize],
    input: Dense,
    working: Working,
}

impl Filter<'_> {
    /// Whether `pass` may change places with another. Sums make something else of a constant other than 0.
    fn commutes(&self, pass: &Pass) -> bool {
        let is_zero = self.working.outside.iter().all(|&byte| byte == 0);
        self.fold == Fold::Maximum || pass.mode != Mode::Constant || is_zero
    }
}

/// A last step, with the other array that it takes.
pub type Finish<'a> = Option<(Combination, &'a Array)>;

/// Correlates with each pass's weights in turn. The result is float32 unless the input is float64.
pub fn correlate(input: &Array, passes: &[Pass], constant: Scalar) -> Result<Array> {
    correlate_and(input, passes, constant, None)
}

/// The same with a last step.
pub fn correlate_and(
    input: &Array,
    passes: &[Pass],
    constant: Scalar,
    finish: Finish,
) -> Result<Array> {
    let fold = |pass: &Pass| if pass.weights.is_empty() { Fold::Mean } else { Fold::WeightedSum };
    run(input, passes, Working::for_sums(input.dtype(), constant), fold, finish)
}

/// The least or greatest value in the box that the passes span, or NaN if it holds one.
pub fn extreme(
    input: &Array,
    passes: &[Pass],
    extreme: Extreme,
    constant: Scalar,
) -> Result<Array> {
    extreme_and(input, passes, extreme, constant, None)
}

/// The same with a last step.
pub fn extreme_and(
    input: &Array,
    passes: &[Pass],
    extreme: Extreme,
    constant: Scalar,
    finish: Finish,
) -> Result<Array> {
    let working = Working::for_order(input.dtype(), extreme, constant);
    run(input, passes, working, |_| Fold::Maximum, finish)
}

fn run(
    input: &Array,
    mut passes: &[Pass],
    working: Working,
    fold: impl Fn(&Pass) -> Fold,
    mut finish: Finish,
) -> Result<Array> {
    let (device, shape, dtype) = (input.device(), input.shape(), working.result);
    let finished = |result: Array, finish: Finish| match finish {
        Some((how, other)) => how.of(&result, other).eval()?.to_storage(Storage::Buffer),
        None => Ok(result),
    };
    if passes.is_empty() || input.size() == 0 {
        return finished(
            Expr::from(input).astype(dtype).eval()?.to_storage(Storage::Buffer)?,
            finish,
        );
    }
    let mut filter = Filter { fold: Fold::Mean, shape, input: input.dense()?, working };
    while let [pass, rest @ ..] = passes {
        filter.fold = fold(pass);
        // The last two axes can share a trip through memory.
        let is_pair =
            |x: &&Pass| [pass.axis + 2, x.axis + 1] == [shape.len(); 2] && fold(x) == fold(pass);
        let along_x = rest.first().filter(is_pair);
        let (memory, done): (Memory, _) = match device.gpu()? {
            Some(gpu) if let Some(result) = volume::run(gpu, &filter, passes)? => {
                (result.into(), 3)
            }
            Some(gpu) if stream::suits(&filter, pass, along_x) => {
                let done = 1 + along_x.iter().len();
                // Signed integers are folded as unsigned ones, whose differences stop elsewhere.
                let suits =
                    |it: &mut (_, &Array)| it.1.dtype() == dtype && !dtype.is_signed_integer();
                let taken = finish.take_if(|it| done == passes.len() && suits(it));
                let other = taken.map(|it| it.1.dense()).transpose()?;
                let taken = taken.map(|it| it.0).zip(other.as_ref());
                (stream::run(gpu, &filter, (pass, along_x), taken)?.into(), done)
            }
            Some(gpu) => gpu::run(gpu, &filter, pass, along_x).map(|it| (it.0.into(), it.1))?,
            None => with_lane!(filter.working.dtype, T => cpu::run::<T>(&filter, pass, along_x))
                .map(|it| (it.0.into(), it.1))?,
        };
        filter.input = Dense { memory: Arc::new(memory), size: input.size(), dtype };
        (filter.working, passes) = (filter.working.on_its_own_result(), &passes[done..]);
    }
    finished(Array::stored(device, shape, dtype, filter.input.memory, Storage::Buffer)?, finish)
}
