//! What a window makes of its pixels, and the type in which it does so.

use crate::backend::{Gpu, Kernels, Source, encode, unsigned_of_size};
use voxmill_base::{DType, Result, Scalar};

/// An end of the order of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extreme {
    /// The minimum, as an erosion takes.
    Least,
    /// The maximum, as a dilation takes.
    Greatest,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fold {
    WeightedSum,
    Mean,
    Variance,
    Maximum,
    /// The maximum of each value less its weight. Integers stop at 0.
    LoweredMaximum,
}

/// The factor on each of a mean's `count` terms, which keeps their sum from overflowing. It is a
/// power of two, and so rounds nothing.
pub(crate) fn shrink_for(count: usize) -> f64 {
    0.5f64.powi((usize::BITS - count.leading_zeros()) as i32)
}

/// How pixels are read for folding.
///
/// Sums are made in floats. Comparisons are made in floats or unsigned integers after flipping some
/// bits, which maps signed integers onto unsigned ones and turns a minimum into a maximum. So six
/// types and one direction serve for all.
pub(crate) struct Working {
    /// The type that the input's bytes are read as.
    pub source: DType,
    pub dtype: DType,
    pub result: DType,
    /// Applied by exclusive or to each value that is read or written.
    pub flip: Vec<u8>,
    /// The value past the edges in the constant mode, flipped.
    pub outside: Vec<u8>,
}

impl Working {
    pub fn for_sums(source: DType, constant: Scalar) -> Self {
        let dtype = source.float_result();
        let (flip, outside) = (vec![0; dtype.size()], encode(constant, dtype));
        Self { source, dtype, result: dtype, flip, outside }
    }

    pub fn for_order(result: DType, extreme: Extreme, constant: Scalar) -> Self {
        let (bits, is_reversed) = (8 * result.size(), extreme == Extreme::Least);
        let (sign, all) = (1u64 << (bits - 1), u64::MAX >> (64 - bits));
        let flip = match result.is_float() {
            true => sign * u64::from(is_reversed),
            false => {
                (sign * u64::from(result.is_signed_integer())) ^ (all * u64::from(is_reversed))
            }
        };
        let flip = encode(flip.into(), unsigned_of_size(result.size()));
        let outside = encode(constant, result).iter().zip(&flip).map(|(a, b)| a ^ b).collect();
        let dtype = if result.is_float() { result } else { unsigned_of_size(result.size()) };
        Self { source: dtype, dtype, result, flip, outside }
    }

    /// The same with floats read as their bits.
    pub fn into_bits(self) -> Self {
        let dtype = unsigned_of_size(self.dtype.size());
        Self { source: dtype, dtype, ..self }
    }

    /// For the passes after the first.
    pub fn on_its_own_result(self) -> Self {
        Self { source: self.dtype, ..self }
    }

    pub fn kernels(&self, gpu: Gpu, source: &Source, flag: &str) -> Result<Kernels> {
        gpu.kernels(source, &[("SOURCE", self.source), ("T", self.dtype)], &[flag])
    }

    /// Pixels that a kernel keeps in one register, if it pairs them.
    pub fn pixels_a_register(&self, gpu: Gpu) -> usize {
        if self.dtype.size() <= 2 && gpu.capabilities().compares_pairs { 2 } else { 1 }
    }

    /// The macro that tells it so.
    pub fn pairing(&self, gpu: Gpu) -> Option<&'static str> {
        (self.pixels_a_register(gpu) == 2).then_some("PAIRED")
    }

    /// Weights in the working type, and padding for kernels that read eight at a time.
    pub fn encoded(&self, weights: impl IntoIterator<Item = f64>) -> Vec<u8> {
        let weights = weights.into_iter().chain([0.0; 8]);
        voxmill_base::with_type!(self.dtype, T => {
            bytemuck::cast_slice(&Vec::from_iter(weights.map(|weight| weight as T))).to_vec()
        })
    }
}

impl Fold {
    /// Its name in the kernels.
    pub fn flag(self) -> &'static str {
        match self {
            Self::WeightedSum => "WEIGHTED_SUM",
            Self::Mean => "MEAN",
            Self::Variance => "VARIANCE",
            Self::Maximum => "MAXIMUM",
            Self::LoweredMaximum => "LOWERED_MAXIMUM",
        }
    }
}
