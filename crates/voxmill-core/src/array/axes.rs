//! Layouts made from others by moving, cutting and joining axes.

use super::Layout;
use std::ops::Range;

impl Layout {
    /// Axis `i` is the former `axes[i]`. Axes that are not named stay at their first position.
    pub fn permuted(&self, axes: &[usize]) -> Self {
        let mut layout = Self { ndim: axes.len(), ..Self::at(self.offset) };
        for (to, &from) in axes.iter().enumerate() {
            (layout.shape[to], layout.strides[to]) = (self.shape[from], self.strides[from]);
        }
        layout
    }

    pub fn swapped(mut self, first: usize, second: usize) -> Self {
        self.shape.swap(first, second);
        self.strides.swap(first, second);
        self
    }

    /// A part, which is not empty, of one axis.
    pub fn cut(mut self, axis: usize, part: Range<usize>) -> Self {
        self.offset = self.offset.wrapping_add_signed(part.start as isize * self.strides[axis]);
        self.shape[axis] = part.len();
        self
    }

    /// An axis, which is not empty, from its end to its start.
    pub fn flipped(self, axis: usize) -> Self {
        let mut layout = self.cut(axis, self.shape[axis] - 1..self.shape[axis]);
        (layout.shape[axis], layout.strides[axis]) = (self.shape[axis], -self.strides[axis]);
        layout
    }

    /// With length 1 along the axes that only repeat elements.
    pub fn without_repeats(mut self) -> Self {
        for axis in (0..self.ndim).filter(|&axis| self.strides[axis] == 0) {
            self.shape[axis] = self.shape[axis].min(1);
        }
        self
    }

    /// Whether it shows an element more than once.
    pub fn repeats(&self) -> bool {
        self.without_repeats().size() < self.size()
    }

    /// The axis along which elements lie closest, if they lie farther apart along the last.
    pub fn faster_axis(&self) -> Option<usize> {
        let distance = |axis: &usize| self.strides[*axis].abs();
        let moving = (0..self.ndim).filter(|axis| self.shape[*axis] > 1 && distance(axis) > 0);
        moving.min_by_key(distance).filter(|axis| distance(axis) < distance(&(self.ndim - 1)))
    }

    /// The same bytes in elements of twice the size, if each row is made of whole, aligned pairs.
    pub fn in_pairs(mut self) -> Option<Self> {
        let last = self.ndim.checked_sub(1)?;
        let are_even = self.strides[..last].iter().all(|stride| stride % 2 == 0)
            && (self.offset | self.shape[last]).is_multiple_of(2);
        self.strides[..last].iter_mut().for_each(|stride| *stride /= 2);
        (self.offset, self.shape[last]) = (self.offset / 2, self.shape[last] / 2);
        (are_even && self.strides[last] == 1).then_some(self)
    }

    /// Layouts of one shape with the fewest axes that visit the same elements in the same order.
    pub fn merged<L: AsMut<[Self]>>(mut layouts: L) -> L {
        let all = layouts.as_mut();
        let Some(&original) = all.first() else { return layouts };
        let mut ndim = 0;
        for (axis, &size) in original.shape().iter().enumerate().filter(|axis| *axis.1 != 1) {
            let continues = |it: &Self| it.strides[ndim - 1] == it.strides[axis] * size as isize;
            let joins = ndim > 0 && all.iter().all(continues);
            ndim += usize::from(!joins);
            for layout in &mut *all {
                layout.shape[ndim - 1] = if joins { layout.shape[ndim - 1] * size } else { size };
                layout.strides[ndim - 1] = layout.strides[axis];
            }
        }
        for layout in all {
            layout.ndim = ndim;
            layout.shape[ndim..].fill(0);
            layout.strides[ndim..].fill(0);
        }
        layouts
    }

    /// The same elements in a shape of the same size, if strides can say so.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        if self.is_contiguous() || self.size() == 0 {
            let mut dense = Self::dense(shape).ok()?;
            dense.offset = self.offset;
            return Some(dense);
        }
        // Each new axis must divide one evenly spaced run of the old ones.
        let [runs] = Self::merged([*self]);
        let mut runs = runs.shape().iter().zip(runs.strides());
        let (mut view, mut left, mut step) = (Self::at(self.offset), 1, 0);
        for &size in shape {
            if left == 1 && size > 1 {
                (left, step) = runs.next().map(|(&size, &stride)| (size, stride))?;
            }
            left = left.is_multiple_of(size).then_some(left / size)?;
            view.push(size, step * left as isize).ok()?;
        }
        Some(view)
    }
}
