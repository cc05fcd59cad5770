//! Complex arrays seen as floats, and floats as complex arrays, with nothing copied.

use super::{Array, Layout, MAX_AXES, Shape, Storage};
use easy_ext::ext;
use voxmill_base::{Result, bail};

impl Array {
    /// A view of the real parts, through which they can be written. A real array is its own.
    pub fn real(&self) -> Self {
        if self.dtype.is_complex() { self.part(0) } else { self.clone() }
    }

    /// A view of the imaginary parts, through which they can be written. A real array gives a
    /// broadcast zero.
    pub fn imag(&self) -> Result<Self> {
        match self.dtype.is_complex() {
            true => Ok(self.part(1)),
            false => Self::zeros(self.device(), &[], self.dtype)?.broadcast_to(self.shape()),
        }
    }

    fn part(&self, which: usize) -> Self {
        let mut layout = self.layout;
        layout.offset = 2 * layout.offset + which;
        layout.strides = layout.strides.map(|stride| 2 * stride);
        Self { dtype: self.dtype.float_result(), ..self.view(layout) }
    }
}

/// Complex numbers as pairs of floats.
#[ext(ComplexPairs)]
pub impl Array {
    /// A complex array as floats, with a last axis of 2. It is a view, but to make room the first two
    /// of five axes are joined, as by [`reshape`](Self::reshape).
    fn as_pairs(&self) -> Result<Array> {
        if !self.dtype.is_complex() {
            bail!(Type, "the array holds {}, and must be complex", self.dtype);
        }
        let mut pairs = match self.shape() {
            [first, second, rest @ ..] if self.ndim() == MAX_AXES => {
                self.reshape(&[&[first * second], rest].concat())?.part(0)
            }
            _ => self.part(0),
        };
        pairs.layout.push(2, 1).map(|()| pairs)
    }

    /// A complex array of `shape` from floats that alternate between real and imaginary parts, in
    /// row-major order. Dense floats are not copied until one of the two arrays is written.
    fn from_pairs(pairs: &Array, shape: &[usize]) -> Result<Array> {
        if !pairs.dtype.is_float() || pairs.size() != 2 * Layout::dense(shape)?.size() {
            let (count, dtype, shape) = (pairs.size(), pairs.dtype, Shape(shape));
            bail!(
                Value,
                "{count} of {dtype} are not the parts of a complex array of shape {shape}"
            );
        }
        let (dtype, memory) = (pairs.dtype.complex_result(), pairs.dense()?.memory);
        Self::stored(pairs.device(), shape, dtype, memory, Storage::Buffer)
    }
}
