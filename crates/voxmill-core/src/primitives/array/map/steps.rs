//! The native SIMD loop of each step, over one block.

use super::arithmetic::Arithmetic;
use super::{Binary, Test, Unary};
use crate::array::Layout;
use crate::backend::Number;
use crate::backend::native::{folded_lanes, vectorised};
use crate::primitives::common::real::with_real;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::ops::Range;
use voxmill_base::{DType, with_type};

fn each<A: Pod, T: Pod>(a: &[u8], target: &mut [u8], compute: impl Fn(A) -> T) {
    let pairs = cast_slice_mut(target).iter_mut().zip(cast_slice(a));
    vectorised(
        #[inline(always)]
        || {
            for (to, &a) in pairs {
                *to = compute(a);
            }
        },
    );
}

pub(super) fn each_pair<A: Pod, T: Pod>(
    a: &[u8],
    b: &[u8],
    target: &mut [u8],
    compute: impl Fn(A, A) -> T,
) {
    let triples = cast_slice_mut(target).iter_mut().zip(cast_slice(a)).zip(cast_slice(b));
    vectorised(
        #[inline(always)]
        || {
            for ((to, &a), &b) in triples {
                *to = compute(a, b);
            }
        },
    );
}

/// As `as` converts. LLVM would saturate floats one by one, so they are clamped first.
pub(super) fn convert(from: DType, to: DType, a: &[u8], target: &mut [u8]) {
    macro_rules! truncate {
        ($($dtype:ident $T:ty),+) => {
            with_real!(from, A => match to {
                $(DType::$dtype => return each(a, target, |a: A| {
                    let (least, end) = (<$T>::MIN as A, (<$T>::MAX as u128 + 1) as A);
                    let inside = if (a > least) & (a < end) { a } else { 0.0 };
                    // SAFETY: it is finite, and its whole part fits the type.
                    let whole = unsafe { inside.to_int_unchecked::<$T>() };
                    let whole = if a >= end { <$T>::MAX } else { whole };
                    if a <= least { <$T>::MIN } else { whole }
                }),)+
                _ => {}
            })
        };
    }
    if from.is_float() {
        truncate!(U8 u8, U16 u16, I16 i16, I32 i32, I64 i64);
    }
    with_type!(from, A => with_type!(to, T => each(a, target, |a: A| a as T)));
}

pub(super) fn part<T: Pod>(pairs: &[u8], which: usize, target: &mut [u8]) {
    match which {
        0 => each(pairs, target, |[real, _]: [T; 2]| real),
        _ => each(pairs, target, |[_, imaginary]: [T; 2]| imaginary),
    }
}

pub(super) fn unary<T: Arithmetic>(op: Unary, a: &[u8], target: &mut [u8]) {
    macro_rules! one_loop_each {
        ($($op:ident)+) => {
            match op {
                $(Unary::$op => each(a, target, |a: T| a.unary(Unary::$op)),)+
                _ => each(a, target, |a: T| a.unary(op)),
            }
        };
    }
    one_loop_each!(Negative Absolute Sign Sqrt Floor Ceil Trunc Rint);
}

pub(super) fn binary<T: Arithmetic>(op: Binary, a: &[u8], b: &[u8], target: &mut [u8]) {
    macro_rules! one_loop_each {
        ($($op:ident)+) => {
            match op {
                $(Binary::$op => each_pair(a, b, target, |a: T, b| a.binary(Binary::$op, b)),)+
                _ => each_pair(a, b, target, |a: T, b| a.binary(op, b)),
            }
        };
    }
    one_loop_each!(Add Subtract Multiply Divide FloorDivide Remainder And Or Xor ShiftLeft ShiftRight Minimum Maximum SaturatingAdd SaturatingSubtract SaturatingMultiply);
}

pub(super) fn test<T: Arithmetic>(op: Test, a: &[u8], b: &[u8], target: &mut [u8]) {
    match op {
        Test::Less => each_pair(a, b, target, |a: T, b| u8::from(a < b)),
        Test::LessEqual => each_pair(a, b, target, |a: T, b| u8::from(a <= b)),
        Test::Equal => each_pair(a, b, target, |a: T, b| u8::from(a == b)),
        Test::NotEqual => each_pair(a, b, target, |a: T, b| u8::from(a != b)),
    }
}

pub(super) fn select<T: Pod>(condition: &[u8], a: &[u8], b: &[u8], target: &mut [u8]) {
    let choices = cast_slice::<_, T>(a).iter().zip(cast_slice(b));
    let all = cast_slice_mut(target).iter_mut().zip(condition).zip(choices);
    vectorised(
        #[inline(always)]
        || {
            for ((to, &condition), (&a, &b)) in all {
                *to = std::hint::select_unpredictable(condition != 0, a, b);
            }
        },
    );
}

/// The elements of a view.
pub(super) fn load<T: Pod>(source: &[T], layout: &Layout, block: Range<usize>, target: &mut [T]) {
    layout.for_each_row(block, |piece, first, step| {
        let row = &mut target[piece];
        match step {
            0 => row.fill(source[first as usize]),
            1 => row.copy_from_slice(&source[first as usize..][..row.len()]),
            2 => load_channel::<T, 2>(&source[first as usize..], row),
            3 => load_channel::<T, 3>(&source[first as usize..], row),
            4 => load_channel::<T, 4>(&source[first as usize..], row),
            _ => (0..).zip(row).for_each(|(x, to)| *to = source[(first + x * step) as usize]),
        }
    });
}

/// The first of each pixel's channels. The last pixel may lack the others.
fn load_channel<T: Pod, const CHANNELS: usize>(source: &[T], row: &mut [T]) {
    let Some((last, others)) = row.split_last_mut() else { return };
    *last = source[CHANNELS * others.len()];
    let pixels = others.iter_mut().zip(source.as_chunks::<CHANNELS>().0);
    vectorised(
        #[inline(always)]
        || {
            for (to, pixel) in pixels {
                *to = pixel[0]
            }
        },
    );
}

/// Where a layout's elements lie.
pub(super) fn offsets(layout: &Layout, block: Range<usize>, target: &mut [i64]) {
    layout.for_each_row(block, |piece, first, step| {
        let row = target[piece].iter_mut().enumerate();
        vectorised(
            #[inline(always)]
            || row.for_each(|(x, to)| *to = (first + x as isize * step) as i64),
        );
    });
}

/// A table's elements at unsigned indices, which stop at its last. Neighbours are copied as runs.
pub(super) fn gather<T: Pod, I: Pod + Into<u64>>(table: &[T], indices: &[u8], target: &mut [T]) {
    const RUN: usize = 32;
    let Some(last) = table.len().checked_sub(1) else { return target.fill(T::zeroed()) };
    let chunks = cast_slice::<_, I>(indices).chunks(RUN).zip(target.chunks_mut(RUN));
    vectorised(
        #[inline(always)]
        || {
            for (indices, target) in chunks {
                let first: u64 = indices[0].into();
                let is_run = |indices: &[I; RUN]| {
                    let follows = |at: usize| indices[at].into() == first.wrapping_add(at as u64);
                    follows(RUN - 1) && (0..RUN).fold(true, |all, at| all & follows(at))
                };
                let run = table.get(first as usize..).and_then(<[T]>::first_chunk::<RUN>);
                match (run, target.first_chunk_mut()) {
                    (Some(run), Some(to)) if indices.first_chunk().is_some_and(is_run) => {
                        *to = *run
                    }
                    _ => {
                        for (to, &index) in target.iter_mut().zip(indices) {
                            *to = table[index.into().min(last as u64) as usize];
                        }
                    }
                }
            }
        },
    );
}

/// Puts each channel's values beside the others'.
pub(super) fn interleave<T: Pod>(channels: &[&[u8]], target: &mut [T]) {
    if let [a, b, c] = channels {
        let values = cast_slice(a).iter().zip(cast_slice(b)).zip(cast_slice(c));
        let pixels = target.as_chunks_mut::<3>().0.iter_mut().zip(values);
        return vectorised(
            #[inline(always)]
            || pixels.for_each(|(to, ((&a, &b), &c))| *to = [a, b, c]),
        );
    }
    if let [a, b, c, d] = channels {
        let values = cast_slice(a).iter().zip(cast_slice(b)).zip(cast_slice(c)).zip(cast_slice(d));
        let pixels = target.as_chunks_mut::<4>().0.iter_mut().zip(values);
        return vectorised(
            #[inline(always)]
            || pixels.for_each(|(to, (((&a, &b), &c), &d))| *to = [a, b, c, d]),
        );
    }
    for (at, channel) in channels.iter().enumerate() {
        let pixels = target.chunks_exact_mut(channels.len()).zip(cast_slice(channel));
        pixels.for_each(|(to, &value)| to[at] = value);
    }
}

/// The sum of one block of real values.
pub(super) fn sum(dtype: DType, values: &[u8]) -> f64 {
    #[inline(always)]
    fn in_lanes<T: Pod>(values: &[u8], widened: impl Fn(T) -> f64) -> f64 {
        let ((whole, rest), mut lanes) = (cast_slice::<_, T>(values).as_chunks::<32>(), [0.0; 32]);
        for chunk in whole {
            for lane in 0..32 {
                lanes[lane] += widened(chunk[lane]);
            }
        }
        rest.iter().fold(folded_lanes(lanes, |a, b| a + b), |sum, &it| sum + widened(it))
    }
    vectorised(
        #[inline(always)]
        || match dtype {
            DType::Bool | DType::U8 => values.iter().map(|&it| u32::from(it)).sum::<u32>().into(),
            DType::U16 => {
                cast_slice::<_, u16>(values).iter().map(|&it| u32::from(it)).sum::<u32>().into()
            }
            _ => with_type!(dtype, T => in_lanes(values, |it: T| it.to_f64())),
        },
    )
}
