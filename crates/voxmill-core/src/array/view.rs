//! Views that show the same elements in another shape or order.

use super::{Array, Index, Layout, Shape};
use crate::internal::ResultStorage;
use voxmill_base::{Result, bail};

impl Array {
    /// A view that shares this array's elements, so that writes go through. Axes that `indices`
    /// do not reach are taken whole.
    pub fn slice(&self, indices: &[Index]) -> Result<Self> {
        Ok(self.view(self.layout.indexed(indices)?))
    }

    /// The elements in row-major order, in another shape of the same size. This is a view unless
    /// axes must be joined that have gaps between them, and then it is a copy.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        if Layout::dense(shape)?.size() != self.size() {
            let (own, wanted) = (Shape(self.shape()), Shape(shape));
            bail!(Value, "an array of shape {own} cannot take shape {wanted}");
        }
        if let Some(layout) = self.layout.reshaped(shape) {
            return Ok(self.view(layout));
        }
        let storage = self.storage_of_result(shape, self.dtype());
        Self::stored(self.device(), shape, self.dtype(), self.dense()?.memory, storage)
    }

    /// A view whose axis `i` is this array's axis `axes[i]`.
    pub fn transpose(&self, axes: &[usize]) -> Result<Self> {
        if axes.len() != self.ndim() || (0..self.ndim()).any(|axis| !axes.contains(&axis)) {
            bail!(
                Value,
                "axes is {}, and must name each of {} axes once",
                Shape(axes),
                self.ndim()
            );
        }
        Ok(self.view(self.layout.permuted(axes)))
    }

    /// A view that repeats the elements to `shape` by NumPy's rule. It cannot be written where it
    /// repeats them.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        if shape.len() < self.ndim() {
            bail!(Value, "shape {} has more axes than {}", Shape(self.shape()), Shape(shape));
        }
        self.spread_to(shape)
    }

    /// The same as a value that is assigned, whose leading axes of length 1 may drop.
    pub(super) fn spread_to(&self, shape: &[usize]) -> Result<Self> {
        Layout::dense(shape)?;
        let Some(layout) = self.layout.broadcast_to(shape) else {
            bail!(Value, "shape {} cannot be broadcast to {}", Shape(self.shape()), Shape(shape));
        };
        Ok(self.view(layout))
    }

    pub(super) fn view(&self, mut layout: Layout) -> Self {
        if layout.size() == 0 {
            layout.offset = 0;
        }
        Self { contents: self.contents.clone(), layout, dtype: self.dtype }
    }
}
