//! Basic indexing, which makes views.

use super::layout::Layout;
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};
use voxmill_base::{Result, bail};

/// What to take along one axis, by NumPy's rules: negative positions count from the end, and ranges
/// are cut to fit. Integers and ranges convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Index {
    /// One position. The axis is dropped.
    At(isize),
    /// Every `step`th position from `start` to before `stop`.
    Range {
        /// The first position, or `None` for the end that `step` leads away from.
        start: Option<isize>,
        /// The position to stop before, or `None` to go through the other end.
        stop: Option<isize>,
        /// Any number but 0.
        step: isize,
    },
    /// A new axis of length 1.
    NewAxis,
    /// All of as many axes as the other entries leave.
    Ellipsis,
}

impl From<isize> for Index {
    fn from(position: isize) -> Self {
        Self::At(position)
    }
}

macro_rules! index_from_range {
    ($($rust:ty: |$range:pat_param| $start:expr, $stop:expr;)+) => {$(
        impl From<$rust> for Index {
            fn from($range: $rust) -> Self {
                Self::Range { start: $start, stop: $stop, step: 1 }
            }
        }
    )+};
}

index_from_range! {
    Range<isize>: |range| Some(range.start), Some(range.end);
    RangeFrom<isize>: |range| Some(range.start), None;
    RangeTo<isize>: |range| None, Some(range.end);
    RangeFull: |_| None, None;
}

impl Layout {
    pub fn indexed(&self, indices: &[Index]) -> Result<Self> {
        let ndim = self.shape().len();
        let used =
            indices.iter().filter(|i| matches!(i, Index::At(_) | Index::Range { .. })).count();
        let ellipses = indices.iter().filter(|&&index| index == Index::Ellipsis).count();
        if used > ndim {
            bail!(Index, "{used} indices are too many for an array with {ndim} axes");
        }
        if ellipses > 1 {
            bail!(Index, "an index can hold only one ellipsis");
        }

        let (mut view, mut offset, mut axis) = (Self::default(), self.offset as isize, 0);
        for &index in indices.iter().chain((ellipses == 0).then_some(&Index::Ellipsis)) {
            match index {
                Index::NewAxis => view.push(1, 0)?,
                Index::Ellipsis => {
                    for _ in used..ndim {
                        view.push(self.shape()[axis], self.strides()[axis])?;
                        axis += 1;
                    }
                }
                Index::At(position) => {
                    let size = self.shape()[axis] as isize;
                    if !(-size..size).contains(&position) {
                        bail!(Index, "index {position} is outside axis {axis}, of size {size}");
                    }
                    offset += position.rem_euclid(size) * self.strides()[axis];
                    axis += 1;
                }
                Index::Range { start, stop, step } => {
                    let (first, count) = resolve(start, stop, step, self.shape()[axis] as isize)?;
                    let stride = self.strides()[axis];
                    offset += first * stride;
                    view.push(count, if count > 1 { stride * step } else { 0 })?;
                    axis += 1;
                }
            }
        }
        view.offset = if view.size() == 0 { 0 } else { offset as usize };
        Ok(view)
    }
}

/// A range's first position and its length.
fn resolve(
    start: Option<isize>,
    stop: Option<isize>,
    step: isize,
    size: isize,
) -> Result<(isize, usize)> {
    let (begin, end) = match step.signum() {
        0 => bail!(Value, "a slice's step cannot be 0"),
        1 => (0, size),
        _ => (size - 1, -1),
    };
    let fit = |position: isize| {
        let from_start = if position < 0 { position + size } else { position };
        from_start.clamp(begin.min(end), begin.max(end))
    };
    let (first, last) = (start.map_or(begin, fit), stop.map_or(end, fit));
    let distance = ((last - first) * step.signum()).max(0) as usize;
    Ok((first, distance.div_ceil(step.unsigned_abs())))
}
