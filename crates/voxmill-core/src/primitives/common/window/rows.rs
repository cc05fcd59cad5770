//! Reads rows on the host in the working type, continued past the image's edges.

use super::{Lane, Working};
use crate::array::Dense;
use crate::backend::native::vectorised;
use crate::primitives::common::border::{Mode, Run};
use bytemuck::{bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use voxmill_base::{DType, Result, with_type};

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a, T> {
    bytes: &'a [u8],
    source: DType,
    pub flip: T,
    pub outside: T,
}

impl<'a, T: Lane> Reader<'a, T> {
    pub fn new(input: &'a Dense, working: &Working) -> Result<Self> {
        let (flip, outside) =
            (pod_read_unaligned(&working.flip), pod_read_unaligned(&working.outside));
        Ok(Self { bytes: input.host()?, source: working.source, flip, outside })
    }

    /// A reader of values that are already in the working type.
    pub fn of<'v>(&self, values: &'v [T]) -> Reader<'v, T> {
        Reader {
            bytes: cast_slice(values),
            source: T::DTYPE,
            flip: T::default(),
            outside: self.outside,
        }
    }

    /// Those of `count` elements from `at` on.
    pub fn bytes(&self, at: usize, count: usize) -> &[u8] {
        &self.bytes[at * self.source.size()..][..count * self.source.size()]
    }

    pub fn read(&self, at: usize, target: &mut [T]) {
        let bytes = self.bytes(at, target.len());
        match self.source == T::DTYPE {
            true => self.write(cast_slice(bytes), target),
            false => widen(bytes, self.source, cast_slice_mut(target)),
        }
    }

    /// Copies results back into the input's order.
    pub fn write(&self, values: &[T], target: &mut [T]) {
        // By its bytes, since a float's sign alone equals 0.
        if bytes_of(&self.flip).iter().all(|&byte| byte == 0) {
            let count = values.len().min(target.len());
            return target[..count].copy_from_slice(&values[..count]);
        }
        let (pairs, flip) = (target.iter_mut().zip(values), self.flip);
        vectorised(
            #[inline(always)]
            || {
                for (to, value) in pairs {
                    *to = value.flipped(flip);
                }
            },
        );
    }

    /// Reads from position `first` on of a continued line, whose `length` positions of `step`
    /// elements each start at `line`.
    pub fn read_line(
        &self,
        line: usize,
        axis: (Mode, usize),
        step: usize,
        mut first: i64,
        mut target: &mut [T],
    ) {
        while !target.is_empty() {
            let (run, count) = axis.0.run_at(first, axis.1);
            let count = count.min(target.len() / step);
            let (piece, rest) = target.split_at_mut(count * step);
            match run {
                Run::Constant => piece.fill(self.outside),
                Run::Forward(from) => self.read(line + from * step, piece),
                Run::Backward(from) => {
                    self.read(line + (from + 1 - count) * step, piece);
                    piece.reverse();
                    if step > 1 {
                        piece.chunks_mut(step).for_each(<[T]>::reverse);
                    }
                }
                Run::Repeat(at) => {
                    let (once, again) = piece.split_at_mut(step);
                    self.read(line + at * step, once);
                    match once {
                        [value] => again.fill(*value),
                        _ => again.chunks_mut(step).for_each(|it| it.copy_from_slice(once)),
                    }
                }
            }
            (first, target) = (first + count as i64, rest);
        }
    }
}

/// Integers are summed as float32.
#[allow(clippy::unnecessary_cast)]
fn widen(bytes: &[u8], source: DType, target: &mut [f32]) {
    with_type!(source, S => {
        let pairs = target.iter_mut().zip(cast_slice::<_, S>(bytes));
        vectorised(#[inline(always)] || {
            for (to, &value) in pairs {
                *to = value as f32;
            }
        });
    });
}
