//! Halves a transfer until its parts fit the cache, and moves them by rows or by square blocks.

use super::{Guide, Layouts, Role, Transfer};
use crate::array::Layout;
use crate::backend::native::{FEW_BYTES, JOB, vectorised};
use crate::backend::with_size;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use voxmill_base::{Result, threads, with_type};

/// The side of the squares in which a transpose moves.
const BLOCK: usize = 32;
/// Along a shorter axis, a loop costs more to start than to run.
const SHORT: usize = 8;
/// Indices that are turned into offsets at a time.
const BATCH: usize = 256;

/// False if a checked index was outside its axis.
pub(super) fn run(
    transfer: &Transfer,
    layouts: Layouts,
    target: &mut [u8],
    in_parallel: bool,
) -> Result<bool> {
    let guide = transfer.guide.map(|it| it.memory.host().map(|bytes| (it, bytes))).transpose()?;
    let in_parallel = in_parallel
        && layouts[0].size()
            > if guide.is_some() { JOB } else { FEW_BYTES / transfer.dtype.size() };
    let has_strayed = &AtomicBool::new(false);
    with_size!(any transfer.dtype, T => {
        let mover = Mover::<T> { source: cast_slice(transfer.source.host()?), guide, in_parallel, has_strayed };
        let mut work = || mover.halve(layouts, cast_slice_mut(target));
        if in_parallel { threads::parallel(work)? } else { work() }
    });
    Ok(!has_strayed.load(Relaxed))
}

struct Mover<'a, T> {
    source: &'a [T],
    guide: Option<(&'a Guide, &'a [u8])>,
    in_parallel: bool,
    has_strayed: &'a AtomicBool,
}

impl<T: Pod + Send + Sync> Mover<'_, T> {
    fn halve(&self, layouts: Layouts, target: &mut [T]) {
        let layouts = Layout::merged(layouts);
        let (shape, size) = (layouts[0].shape(), layouts[0].size());
        let is_long = |axis: usize| shape[axis] >= SHORT;
        let across = layouts[0].faster_axis();
        let across =
            across.filter(|&it| self.guide.is_none() && is_long(it) && is_long(shape.len() - 1));
        let unit = if across == Some(0) { BLOCK } else { 1 };
        if size <= JOB || shape[0] <= unit {
            return match (across, shape.len()) {
                (Some(axis), ndim) => {
                    self.blocks(layouts.map(|it| it.swapped(axis, ndim - 2)), target)
                }
                (_, ndim @ 2..) if shape[ndim - 1] < shape[ndim - 2].min(SHORT) => {
                    self.rows(layouts.map(|it| it.swapped(ndim - 2, ndim - 1)), target);
                }
                _ => self.rows(layouts, target),
            };
        }
        let middle = (shape[0] / 2).next_multiple_of(unit);
        let first = layouts.map(|layout| layout.cut(0, 0..middle));
        let mut second = layouts.map(|layout| layout.cut(0, middle..shape[0]));
        if self.in_parallel {
            let (low, high) = target.split_at_mut(std::mem::take(&mut second[1].offset));
            rayon::join(|| self.halve(first, low), || self.halve(second, high));
        } else {
            self.halve(first, target);
            self.halve(second, target);
        }
    }

    /// The source runs along the last axis but one. A square on the stack lies between the two
    /// sides, whose rows might otherwise all fall into one set of the cache.
    fn blocks(&self, layouts: Layouts, target: &mut [T]) {
        let [.., height, width] = layouts[0].padded_shape().map(|length| length as usize);
        let ([from_y, to_y, _], [from_x, to_x, _]) = (steps(&layouts, 2), steps(&layouts, 1));
        let mut square = [[T::zeroed(); BLOCK]; BLOCK];
        for_each_start(&layouts, 2, |[from, to, _]| {
            for top in (0..height).step_by(BLOCK) {
                for left in (0..width).step_by(BLOCK) {
                    let (rows, columns) = (BLOCK.min(height - top), BLOCK.min(width - left));
                    let (y, x) = (top as isize, left as isize);
                    let from = (from + y * from_y + x * from_x, from_x);
                    let to = (to + y * to_y + x * to_x, to_y);
                    // Constant sizes let the usual block's loops unroll.
                    match (rows, columns, from_y, to_x) {
                        (BLOCK, BLOCK, 1, 1) => {
                            self.turn(from, target, to, [1, 1], [BLOCK; 2], &mut square)
                        }
                        _ => self.turn(
                            from,
                            target,
                            to,
                            [from_y, to_x],
                            [rows, columns],
                            &mut square,
                        ),
                    }
                }
            }
        });
    }

    /// `from` leads to each column's start and `to` to each row's, and `steps` lead along them.
    #[inline(always)]
    fn turn(
        &self,
        from: Row,
        target: &mut [T],
        to: Row,
        steps: [isize; 2],
        [rows, columns]: [usize; 2],
        square: &mut [[T; BLOCK]; BLOCK],
    ) {
        for (x, column) in square[..columns].iter_mut().enumerate() {
            copy_row(self.source, (nth(from, x) as isize, steps[0]), column, (0, 1), rows);
        }
        (0..rows).for_each(|y| {
            let row = (y as isize, BLOCK as isize);
            copy_row(square.as_flattened(), row, target, (nth(to, y) as isize, steps[1]), columns);
        });
    }

    fn rows(&self, layouts: Layouts, target: &mut [T]) {
        let width = layouts[0].shape().last().copied().unwrap_or(1);
        let [from_step, to_step, guide_step] = steps(&layouts, 1);
        let mut shifts = [0; BATCH];
        for_each_start(&layouts, 1, |[from, to, at]| {
            let (from, to) = ((from, from_step), (to, to_step));
            let Some((guide, bytes)) = self.guide else {
                return copy_row(self.source, from, target, to, width);
            };
            if guide.role == Role::Mask {
                return self.masked_row(from, target, to, (bytes, (at, guide_step)), width);
            }
            let is_gather = matches!(guide.role, Role::Gather | Role::CheckedGather);
            if guide_step == 0 {
                read_shifts(guide, bytes, at as usize, &mut shifts[..1], self.has_strayed);
                let (back, forth) = if is_gather { (shifts[0], 0) } else { (0, shifts[0]) };
                let (from, to) = ((from.0 + back, from_step), (to.0 + forth, to_step));
                return copy_row(self.source, from, target, to, width);
            }
            // Along the indices' axis, the side that they shift has no step of its own.
            for first in (0..width).step_by(BATCH) {
                let shifts = &mut shifts[..BATCH.min(width - first)];
                read_shifts(guide, bytes, at as usize + first, shifts, self.has_strayed);
                if is_gather {
                    gather(self.source, from.0, shifts, &mut target[nth(to, first)..], to_step);
                } else {
                    let from = (nth(from, first) as isize, from_step);
                    scatter(self.source, from, shifts, target, to.0);
                }
            }
        });
    }

    fn masked_row(&self, from: Row, target: &mut [T], to: Row, mask: (&[u8], Row), width: usize) {
        let (mask, at) = mask;
        if (from.1, to.1, at.1) != (0, 1, 1) {
            return (0..width).for_each(|x| {
                let (new, old) = (self.source[nth(from, x)], &mut target[nth(to, x)]);
                *old = select_unpredictable(mask[nth(at, x)] != 0, new, *old);
            });
        }
        let value = self.source[from.0 as usize];
        let pairs = target[to.0 as usize..][..width].iter_mut().zip(&mask[at.0 as usize..]);
        vectorised(
            #[inline(always)]
            || {
                for (to, &is_chosen) in pairs {
                    *to = select_unpredictable(is_chosen != 0, value, *to);
                }
            },
        );
    }
}

/// Where a row starts, and the step to each next element.
type Row = (isize, isize);

#[inline(always)]
fn nth((first, step): Row, x: usize) -> usize {
    (first + x as isize * step) as usize
}

#[inline(always)]
fn copy_row<T: Pod>(source: &[T], from: Row, target: &mut [T], to: Row, width: usize) {
    if to.1 != 1 {
        return (0..width).for_each(|x| target[nth(to, x)] = source[nth(from, x)]);
    }
    let (first, row) = (from.0 as usize, &mut target[to.0 as usize..][..width]);
    match from.1 {
        0 => row.fill(source[first]),
        1 => row.copy_from_slice(&source[first..][..width]),
        -1 => row.iter_mut().zip(source[..=first].iter().rev()).for_each(|(to, &it)| *to = it),
        _ => row.iter_mut().enumerate().for_each(|(x, to)| *to = source[nth(from, x)]),
    }
}

fn gather<T: Pod>(source: &[T], from: isize, shifts: &[isize], target: &mut [T], step: isize) {
    if step == 1 {
        let pairs = target.iter_mut().zip(shifts);
        return pairs.for_each(|(to, shift)| *to = source[(from + shift) as usize]);
    }
    for (x, shift) in shifts.iter().enumerate() {
        target[nth((0, step), x)] = source[(from + shift) as usize];
    }
}

fn scatter<T: Pod>(source: &[T], from: Row, shifts: &[isize], target: &mut [T], to: isize) {
    for (x, shift) in shifts.iter().enumerate() {
        target[(to + shift) as usize] = source[nth(from, x)];
    }
}

/// How far the indices from `first` on move an element. One that fails its check moves it nowhere.
fn read_shifts(
    guide: &Guide,
    indices: &[u8],
    first: usize,
    shifts: &mut [isize],
    has_strayed: &AtomicBool,
) {
    let back = if guide.dtype.is_signed_integer() { guide.length as isize } else { 0 };
    let (is_checked, length, stride) =
        (guide.role == Role::CheckedGather, guide.length, guide.stride);
    let strays = with_type!(guide.dtype, G => vectorised(#[inline(always)] move || {
        let mut strays = 0;
        for (shift, &index) in shifts.iter_mut().zip(&cast_slice::<_, G>(indices)[first..]) {
            let index = index as isize;
            let index = index + if index < 0 { back } else { 0 };
            let is_stray = is_checked & (index as usize >= length);
            strays |= usize::from(is_stray);
            *shift = if is_stray { 0 } else { index } * stride;
        }
        strays
    }));
    if strays != 0 {
        has_strayed.store(true, Relaxed);
    }
}

/// Each layout's stride along the `back`th axis from the end.
fn steps(layouts: &Layouts, back: usize) -> [isize; 3] {
    layouts.each_ref().map(|it| it.strides().iter().nth_back(back - 1).copied().unwrap_or(0))
}

/// Calls `visit` with the layouts' offsets at each position of all axes but the last `inner`.
fn for_each_start(layouts: &Layouts, inner: usize, mut visit: impl FnMut([isize; 3])) {
    let outer = &layouts[0].shape()[..layouts[0].shape().len().saturating_sub(inner)];
    for mut rest in 0..outer.iter().product() {
        let mut starts = layouts.each_ref().map(|layout| layout.offset as isize);
        for (axis, length) in outer.iter().enumerate().rev() {
            for (start, layout) in starts.iter_mut().zip(layouts) {
                *start += (rest % length) as isize * layout.strides()[axis];
            }
            rest /= length;
        }
        visit(starts);
    }
}
