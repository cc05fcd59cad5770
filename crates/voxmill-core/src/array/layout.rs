//! Where an array's elements lie in its memory.

use std::fmt;
use voxmill_base::{Result, bail};

pub(crate) const MAX_AXES: usize = 5;

/// Shows a shape as NumPy does.
pub struct Shape<'a>(pub &'a [usize]);

impl fmt::Display for Shape<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.0.iter().map(usize::to_string).collect();
        write!(f, "({}{})", sizes.join(", "), if sizes.len() == 1 { "," } else { "" })
    }
}

/// A shape, with strides and an offset in elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Layout {
    pub(super) ndim: usize,
    pub(super) shape: [usize; MAX_AXES],
    pub(super) strides: [isize; MAX_AXES],
    pub offset: usize,
}

/// A layout with leading axes added to make five, as kernels take it.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Walk {
    pub strides: [i64; MAX_AXES],
    pub start: i64,
}

impl Layout {
    /// Row-major with no gaps.
    pub fn dense(shape: &[usize]) -> Result<Self> {
        // Leaves room to count the bytes of any element type, and to pad them.
        const MAX_ELEMENTS: usize = isize::MAX as usize / 16;
        let mut layout = Self::default();
        for &size in shape {
            layout.push(size, 0)?;
        }
        let mut stride = 1usize;
        for axis in (0..shape.len()).rev() {
            layout.strides[axis] = stride as isize;
            stride = stride.saturating_mul(shape[axis].max(1));
            if stride > MAX_ELEMENTS {
                bail!(OutOfMemory, "an array of shape {} is too large", Shape(shape));
            }
        }
        Ok(layout)
    }

    /// The one element at `offset`, with no axes yet.
    pub fn at(offset: usize) -> Self {
        Self { offset, ..Self::default() }
    }

    /// Adds a last axis.
    pub fn push(&mut self, size: usize, stride: isize) -> Result<()> {
        if self.ndim == MAX_AXES {
            bail!(Value, "an array has at most {MAX_AXES} axes");
        }
        (self.shape[self.ndim], self.strides[self.ndim]) = (size, stride);
        self.ndim += 1;
        Ok(())
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape[..self.ndim]
    }

    pub fn strides(&self) -> &[isize] {
        &self.strides[..self.ndim]
    }

    pub fn size(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether the elements follow each other in row-major order, wherever they start.
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.shape().iter().zip(self.strides()).rev().all(|(&size, &stride)| {
            let fits = size <= 1 || stride == expected;
            expected *= size as isize;
            fits
        })
    }

    /// Whether the elements follow each other from the start of the memory.
    pub fn is_dense(&self) -> bool {
        self.offset == 0 && self.is_contiguous()
    }

    /// This layout repeated to `shape` by NumPy's rule, if it can be. Leading axes of 1 may drop.
    pub fn broadcast_to(&self, shape: &[usize]) -> Option<Self> {
        let mut own = self.shape().iter().zip(self.strides()).rev();
        let mut wide = Self { offset: self.offset, ..Self::dense(shape).ok()? };
        for axis in (0..shape.len()).rev() {
            wide.strides[axis] = match own.next() {
                Some((&size, &stride)) if size == shape[axis] => stride,
                Some((1, _)) | None => 0,
                Some(_) => return None,
            };
        }
        own.all(|(&size, _)| size == 1).then_some(wide)
    }

    pub fn padded_shape(&self) -> [i64; MAX_AXES] {
        let mut padded = [1; MAX_AXES];
        for (to, &size) in padded[MAX_AXES - self.ndim..].iter_mut().zip(self.shape()) {
            *to = size as i64;
        }
        padded
    }

    pub fn walk(&self) -> Walk {
        let mut strides = [0; MAX_AXES];
        for (to, &stride) in strides[MAX_AXES - self.ndim..].iter_mut().zip(self.strides()) {
            *to = stride as i64;
        }
        Walk { strides, start: self.offset as i64 }
    }

    /// Cuts a range of row-major positions into pieces of single rows. Calls `visit` with each
    /// piece's range within the whole, where its first element lies, and the step to the next.
    pub fn for_each_row(
        &self,
        positions: std::ops::Range<usize>,
        mut visit: impl FnMut(std::ops::Range<usize>, isize, isize),
    ) {
        let width = self.shape().last().copied().unwrap_or(1);
        let step = self.strides().last().copied().unwrap_or(0);
        let mut position = positions.start;
        while position < positions.end {
            let (mut rest, mut first) = (position, self.offset as isize);
            for (size, stride) in self.shape().iter().zip(self.strides()).rev() {
                first += (rest % size) as isize * stride;
                rest /= size;
            }
            let end = positions.end.min(position + width - position % width);
            visit(position - positions.start..end - positions.start, first, step);
            position = end;
        }
    }
}

/// The shape that both broadcast to.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Result<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        } else if other != 1 && other != *size {
            bail!(Value, "shapes {} and {} cannot be broadcast together", Shape(a), Shape(b));
        }
    }
    Ok(shape)
}
