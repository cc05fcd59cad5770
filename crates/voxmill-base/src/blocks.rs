//! Writing one array from several threads, each in its own block of a grid.
//!
//! Blocks interleave in memory, so slices cannot express them. This is the one place that splits a
//! mutable borrow by hand.

use crate::boxes::{Strided, product};
use rayon::prelude::*;
use std::marker::PhantomData;

/// A number for each axis: an array, or a `Vec` where the axes are not known beforehand.
pub trait PerAxis: AsRef<[usize]> + AsMut<[usize]> + Clone + Send + Sync + sealed::Sealed {}
impl<const N: usize> PerAxis for [usize; N] {}
impl PerAxis for Vec<usize> {}

/// Soundness relies on the numbers staying as they are, which another type need not ensure.
mod sealed {
    pub trait Sealed {}
    impl<const N: usize> Sealed for [usize; N] {}
    impl Sealed for Vec<usize> {}
}

/// A box of a row-major array, which nothing else can reach.
pub struct Block<'a, T, A> {
    first: First<T>,
    corner: A,
    shape: A,
    strides: A,
    borrowed: PhantomData<&'a mut [T]>,
}

struct First<T>(*mut T);

// SAFETY: it only serves to make blocks, each of which stands for a `&mut` to its own elements.
unsafe impl<T: Send> Send for First<T> {}
// SAFETY: a shared reference gives no access to the elements.
unsafe impl<T: Send> Sync for First<T> {}

/// Cuts `values`, of some `shape`, into blocks with these `sides`, in row-major order. The first
/// block along an axis is shorter by `skipped`, which is less than a side.
///
/// # Panics
/// If `values` is too short for the shape, or a side is 0.
pub fn par_blocks<'a, T: Send, A: PerAxis>(
    values: &'a mut [T],
    shape: A,
    sides: A,
    skipped: A,
) -> impl IndexedParallelIterator<Item = Block<'a, T, A>> {
    let (lengths, ndim) = (shape.as_ref(), shape.as_ref().len());
    assert!(ndim > 0 && product(lengths).is_some_and(|size| size <= values.len()));
    let (mut counts, mut strides, mut stride) = (shape.clone(), shape.clone(), 1usize);
    for axis in (0..ndim).rev() {
        let (side, skipped) = (sides.as_ref()[axis], skipped.as_ref()[axis]);
        assert!(skipped < side && lengths[axis].checked_add(side).is_some());
        let count = (lengths[axis] + skipped).div_ceil(side).min(lengths[axis]);
        (counts.as_mut()[axis], strides.as_mut()[axis]) = (count, stride);
        stride = stride.saturating_mul(lengths[axis]);
    }
    let all = First(values.as_mut_ptr());
    // A range gives each number once, and different numbers give boxes that do not overlap.
    (0..product(counts.as_ref()).unwrap_or(0)).into_par_iter().map(move |mut number| {
        let (all, mut corner, mut own, mut offset) = (&all, shape.clone(), shape.clone(), 0);
        for axis in (0..ndim).rev() {
            let [count, side, skipped, length, stride] =
                [&counts, &sides, &skipped, &shape, &strides].map(|it| it.as_ref()[axis]);
            let line = number % count * side;
            let start = line.saturating_sub(skipped);
            let end = line.saturating_add(side - skipped).min(length);
            (corner.as_mut()[axis], own.as_mut()[axis]) = (start, end - start);
            (number, offset) = (number / count, offset + start * stride);
        }
        let first = First(all.0.wrapping_add(offset));
        Block { first, corner, shape: own, strides: strides.clone(), borrowed: PhantomData }
    })
}

impl<T, A: PerAxis> Block<'_, T, A> {
    /// Where it starts in the array.
    pub fn corner(&self) -> &A {
        &self.corner
    }

    /// Its lengths, which are at least 1.
    pub fn shape(&self) -> &A {
        &self.shape
    }

    /// Its elements along the last axis, at an index within it along each of the others.
    #[inline(always)]
    pub fn row(&mut self, index: &[usize]) -> &mut [T] {
        let [row] = self.rows(index);
        row
    }

    /// That row and those that follow it along the last axis but one.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self, index: &[usize]) -> [&mut [T]; N] {
        let (shape, strides, last) = (self.shape.as_ref(), self.strides.as_ref(), index.len() - 1);
        assert!(shape.len() == last + 2 && index.iter().zip(shape).all(|(at, length)| at < length));
        assert!(N <= shape[last] - index[last]);
        let start: usize = index.iter().zip(strides).map(|(at, stride)| at * stride).sum();
        // SAFETY: the rows are distinct and lie in the block, which stays borrowed while they live.
        std::array::from_fn(|row| unsafe {
            let first = self.first.0.add(start + row * strides[last]);
            std::slice::from_raw_parts_mut(first, shape[last + 1])
        })
    }

    /// All its elements, if there is no gap between them.
    #[inline(always)]
    pub fn as_slice(&mut self) -> Option<&mut [T]> {
        let mut len = 1;
        for (&length, &stride) in self.shape.as_ref().iter().zip(self.strides.as_ref()).rev() {
            if length > 1 && stride != len {
                return None;
            }
            len *= length;
        }
        // SAFETY: these are just the block's elements, and it stays borrowed while they live.
        Some(unsafe { std::slice::from_raw_parts_mut(self.first.0, len) })
    }
}

impl<A: PerAxis> Block<'_, u8, A> {
    /// For a block whose last axis holds an element's bytes. Calls `visit` with each run that is
    /// contiguous both here and in `other`, which has the same shape, and with its start there.
    pub fn for_each_run(&mut self, other: &Strided, mut visit: impl FnMut(&mut [u8], usize)) {
        let ndim = self.shape.as_ref().len() - 1;
        let [shape, strides] = [&self.shape, &self.strides].map(|it| it.as_ref()[..ndim].to_vec());
        let own = Strided { start: 0, shape, strides, size: self.shape.as_ref()[ndim] };
        own.for_each_run(other, |run, there| {
            // SAFETY: whatever `other` is, a run of `own` lies in the block, and one lives at a time.
            let first = unsafe { self.first.0.add(run.start) };
            // SAFETY: as above.
            visit(unsafe { std::slice::from_raw_parts_mut(first, run.len()) }, there);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_element_is_in_one_block_and_at_its_place() {
        let shape = [3, 7, 5];
        for (sides, skipped) in
            [([1, 2, 3], [0, 1, 2]), ([2, 7, 5], [1, 0, 0]), ([9; 3], [8, 0, 4]), ([1; 3], [0; 3])]
        {
            let mut values = vec![0; 3 * 7 * 5 + 1];
            par_blocks(&mut values, shape, sides, skipped).for_each(|mut block| {
                let ([z, y, x], [depth, height, width]) = (*block.corner(), *block.shape());
                let is_contiguous =
                    (width == 5 || depth * height == 1) && (height == 7 || depth == 1);
                assert_eq!(block.as_slice().is_some(), is_contiguous);
                for (plane, row) in (0..depth * height).map(|at| (at / height, at % height)) {
                    let numbers = 1 + ((z + plane) * 7 + y + row) * 5 + x..;
                    block.row(&[plane, row]).iter_mut().zip(numbers).for_each(|(to, it)| *to += it);
                }
            });
            assert_eq!(values, Vec::from_iter((1..=105).chain([0])), "{sides:?} less {skipped:?}");
        }
    }

    #[test]
    fn an_empty_array_has_no_block() {
        assert_eq!(par_blocks(&mut [0u8; 0], [4, 0], [2, 2], [1, 1]).count(), 0);
    }

    #[test]
    #[should_panic(expected = "N <= shape")]
    fn a_block_cannot_reach_its_neighbour() {
        par_blocks(&mut [0u8; 16], [4, 4], [2, 2], [0, 0]).for_each(|mut block| {
            block.rows::<2>(&[1]);
        });
    }
}
