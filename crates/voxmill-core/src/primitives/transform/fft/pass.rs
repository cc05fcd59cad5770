//! A transform along one axis, with the padding, cropping and products that cost nothing on the way.

use crate::Array;
use crate::array::{Dense, Layout, Memory};
use crate::primitives::common::lines::Lines;
use voxmill_base::{DType, Result};

#[derive(Clone, Copy)]
pub(super) enum Kind<'a> {
    Forward,
    Inverse,
    /// From real values to the first half of their spectrum. Any columns after it are padding.
    ToHalf,
    FromHalf,
    /// Forward, times this spectrum, and back. It has the source's shape but for the pass's axis,
    /// or length 1 along all the axes before that. Real values stay real.
    Filter(&'a Array),
}

/// What becomes of a real result, together with another array of its shape.
#[derive(Clone, Copy)]
pub enum Finish {
    /// The other array over the result plus `offset`; but 0 where the result is below `least`, or
    /// its magnitude is below `noise`.
    #[allow(missing_docs)]
    Divide { offset: f64, least: f64, noise: f64 },
    /// Their product.
    Multiply,
}

#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub kind: Kind<'a>,
    pub axis: usize,
    /// Points in the transform. Zeros stand in for those outside the source.
    pub size: usize,
    /// The first one's place in the source.
    pub start: i64,
    /// Results to drop, and how many to keep after them. If a filter keeps more than are left, it
    /// goes on in overlapping blocks.
    pub skip: usize,
    pub kept: usize,
    pub scale: f64,
    pub finish: Option<(Finish, &'a Array)>,
    /// Whether all lines belong to one transform, so that one's NaN or rounding may reach another.
    pub may_mix_lines: bool,
}

/// A pass with its arrays in memory.
pub(super) struct Job<'a> {
    pub pass: Pass<'a>,
    /// The source's.
    pub lines: Lines,
    pub real: DType,
    pub source: Dense,
    pub reads_reals: bool,
    pub writes_reals: bool,
    pub target_bytes: usize,
    pub filter: Option<Dense>,
    /// The filter's stride along the outer axis.
    pub filter_step: usize,
    pub finish: Option<(Finish, Dense)>,
}

impl Job<'_> {
    /// Whether two real lines, twins, are transformed as the parts of a complex one. A line of even
    /// size can be halved by itself.
    pub fn has_twins(&self) -> bool {
        let Self { pass, lines, .. } = self;
        matches!(pass.kind, Kind::ToHalf | Kind::FromHalf)
            && pass.may_mix_lines
            && pass.size % 2 == 1
            && lines.inner == 1
            && lines.outer > 1
    }
}

impl<'a> Pass<'a> {
    pub fn new(kind: Kind<'a>, axis: usize, size: usize) -> Self {
        let kept = if matches!(kind, Kind::ToHalf) { size / 2 + 1 } else { size };
        Self {
            kind,
            axis,
            size,
            start: 0,
            skip: 0,
            kept,
            scale: 1.0,
            finish: None,
            may_mix_lines: false,
        }
    }

    /// Results that a block gives.
    pub fn hop(&self) -> usize {
        if matches!(self.kind, Kind::Filter(_)) { self.size - self.skip } else { self.kept }
    }

    pub fn blocks(&self) -> usize {
        self.kept.div_ceil(self.hop())
    }

    /// The input is float or complex, and other arrays have its precision. `compute` does the work.
    pub fn run(self, input: &Array, compute: impl FnOnce(&Job) -> Result<Memory>) -> Result<Array> {
        let (device, real, mut shape) =
            (input.device(), input.dtype().float_result(), input.shape().to_vec());
        let reads_reals = input.dtype() == real;
        let (writes_reals, filter) = match self.kind {
            Kind::Filter(spectrum) => (reads_reals, Some(spectrum.dense()?)),
            kind => (matches!(kind, Kind::FromHalf), None),
        };
        let dtype = if writes_reals { real } else { real.complex_result() };
        shape[self.axis] = self.kept;
        let count = Layout::dense(&shape)?.size();
        if count == 0 || input.size() == 0 {
            return Array::zeros(device, &shape, dtype);
        }
        let (outer, inner) =
            (shape[..self.axis].iter().product(), shape[self.axis + 1..].iter().product());
        let is_shared = filter.as_ref().is_some_and(|it| it.size == self.size * inner);
        let job = Job {
            pass: self,
            lines: Lines { outer, length: input.shape()[self.axis], inner },
            real,
            source: input.dense()?,
            reads_reals,
            writes_reals,
            target_bytes: count.saturating_mul(dtype.size()),
            filter,
            filter_step: if is_shared { 0 } else { self.size.saturating_mul(inner) },
            finish: self
                .finish
                .map(|(how, other)| other.dense().map(|it| (how, it)))
                .transpose()?,
        };
        Array::new(device, &shape, dtype, compute(&job)?)
    }
}
