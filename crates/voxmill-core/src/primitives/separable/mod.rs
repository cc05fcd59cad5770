//! `separable`: a window that slides along one axis after another.

mod cpu;
mod gpu;

use super::border::{Border, Mode};
use crate::array::Memory;
use crate::backend::encode;
use crate::{Array, Expr, Storage};
use std::ops::RangeInclusive;
use voxmill_base::{DType, Result, Scalar, with_type};

/// What a window makes of its pixels.
#[derive(Clone, Copy, PartialEq)]
enum Fold {
    WeightedSum,
    Maximum,
}

/// A window along one axis.
pub struct Pass {
    axis: usize,
    mode: Mode,
    /// From the output pixel to the window's first.
    first: i64,
    /// One a pixel of the window; unused by a maximum.
    weights: Vec<f64>,
}

impl Pass {
    /// Along `axis` of an array of `shape`, a window whose weights start `first` from the output.
    pub fn weighted(shape: &[usize], axis: usize, mode: Mode, first: i64, weights: &[f64]) -> Self {
        let length = shape[axis].max(1);
        let last = first + weights.len() as i64 - 1;
        let fits = |offset| mode.shortest_offset(offset, length) == offset;
        if fits(first) && fits(last) {
            return Self { axis, mode, first, weights: weights.to_vec() };
        }
        // Pixels of the window that always read the same place become one.
        let offsets = || (first..=last).map(|offset| mode.shortest_offset(offset, length));
        let (low, high) = (offsets().min().unwrap_or(0), offsets().max().unwrap_or(0));
        let mut merged = vec![0.0; (high - low + 1) as usize];
        for (offset, weight) in offsets().zip(weights) {
            merged[(offset - low) as usize] += weight;
        }
        Self { axis, mode, first: low, weights: merged }
    }

    /// The same for a window without weights, whose `offsets` include 0.
    pub fn plain(shape: &[usize], axis: usize, mode: Mode, offsets: RangeInclusive<i64>) -> Self {
        let (first, last, length) = (*offsets.start(), *offsets.end(), shape[axis].max(1));
        let (first, last) = match mode.period(length) {
            None => (mode.shortest_offset(first, length), mode.shortest_offset(last, length)),
            Some(period) if last - first >= period => (-(period / 2), (period - 1) / 2),
            Some(_) => (first, last),
        };
        Self { axis, mode, first, weights: vec![1.0; (last - first + 1) as usize] }
    }

    fn border(&self, shape: &[usize]) -> Border {
        Border::new(self.mode, shape[self.axis])
    }

    /// Elements between neighbours along the axis.
    fn stride(&self, shape: &[usize]) -> usize {
        shape[self.axis + 1..].iter().product()
    }
}

/// What every pass of one filter shares.
struct Filter<'a> {
    fold: Fold,
    shape: &'a [usize],
    /// The type of the result, and of the arithmetic.
    dtype: DType,
    constant: Scalar,
}

/// Correlates with each pass's weights in turn. The result is float32 unless the input is float64.
pub fn correlate(input: &Array, passes: &[Pass], constant: Scalar) -> Result<Array> {
    let (shape, dtype) = (input.shape(), input.dtype().float_result());
    Filter { fold: Fold::WeightedSum, shape, dtype, constant }.run(input, passes)
}

/// The greatest value in the box that the passes span, or NaN if it holds one.
pub fn maximum(input: &Array, passes: &[Pass], constant: Scalar) -> Result<Array> {
    let (shape, dtype) = (input.shape(), input.dtype());
    Filter { fold: Fold::Maximum, shape, dtype, constant }.run(input, passes)
}

impl Filter<'_> {
    fn run(&self, input: &Array, passes: &[Pass]) -> Result<Array> {
        let device = input.device();
        let converted = || Expr::from(input).astype(self.dtype).eval()?.to_storage(Storage::Buffer);
        if passes.is_empty() || input.size() == 0 {
            return converted();
        }
        let memory: Memory = match device.gpu()? {
            Some(gpu) => gpu::run(gpu, self, &input.dense()?, passes)?.into(),
            None => {
                let source = if input.dtype() == self.dtype { input } else { &converted()? };
                let source = source.dense()?;
                match (self.fold, self.dtype) {
                    (Fold::WeightedSum, DType::F64) => cpu::correlate::<f64>(self, source, passes),
                    (Fold::WeightedSum, _) => cpu::correlate::<f32>(self, source, passes),
                    (Fold::Maximum, dtype) => {
                        with_type!(dtype, T => cpu::maximum::<T>(self, source, passes))
                    }
                }?
                .into()
            }
        };
        Array::new(device, self.shape, self.dtype, memory)
    }

    fn constant_bytes(&self) -> Vec<u8> {
        encode(self.constant, self.dtype)
    }
}
