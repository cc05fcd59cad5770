//! An array as lines along some of its axes, for the primitives that work on each line by itself.

mod teams;

pub(in crate::primitives) use teams::Teams;

use crate::Array;
use crate::array::Dense;
use voxmill_base::Result;

/// Dense elements of shape (outer, length, inner), whose lines run along the middle axis.
#[derive(Clone, Copy)]
pub(in crate::primitives) struct Lines {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

impl Lines {
    pub fn single(length: usize) -> Self {
        Self { outer: 1, length, inner: 1 }
    }

    /// The lines that `axes` span, in the row-major order of the other axes. The elements are
    /// gathered first if `axes` are not neighbours.
    pub fn gather(array: &Array, axes: &[usize]) -> Result<(Dense, Self)> {
        let is_long = |axis: &&usize| array.shape()[**axis] != 1;
        let end = axes.iter().filter(is_long).max().map_or(array.ndim(), |last| last + 1);
        Self::gather_before(array, axes, end)
    }

    /// The same lines as rows, with no inner axis.
    pub fn gather_rows(array: &Array, axes: &[usize]) -> Result<(Dense, Self)> {
        Self::gather_before(array, axes, array.ndim())
    }

    fn gather_before(array: &Array, axes: &[usize], end: usize) -> Result<(Dense, Self)> {
        let (along, others): (Vec<_>, Vec<_>) = (0..array.ndim()).partition(|it| axes.contains(it));
        let (outer, inner) = others.split_at(others.partition_point(|&axis| axis < end));
        let size = |axes: &[usize]| axes.iter().map(|&axis| array.shape()[axis]).product();
        let lines = Self { outer: size(outer), length: size(&along), inner: size(inner) };
        Ok((array.transpose(&[outer, &along, inner].concat())?.dense()?, lines))
    }

    pub fn count(self) -> usize {
        self.outer * self.inner
    }

    /// Where a line's first element lies.
    #[inline(always)]
    pub fn start_of(self, line: usize) -> usize {
        match self.inner {
            1 => line * self.length,
            inner => line / inner * self.length * inner + line % inner,
        }
    }
}

/// The shape with a length of 1 along `axes`.
pub(in crate::primitives) fn collapsed(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect()
}
