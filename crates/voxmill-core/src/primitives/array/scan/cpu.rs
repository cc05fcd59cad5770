//! Threads take whole blocks of lines; or where those are few, tiles of wide rows, or parts of long
//! lines whose totals are found first. Floats are summed in float64.

use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::lines::Lines;
use rayon::prelude::*;
use voxmill_base::{DType, Result};

/// Columns that are summed together: their totals stay in the first cache.
const TILE: usize = 1024;

/// A result's type, and the one in which it is summed.
trait Sum: Number {
    type Total: Number;
    fn plus(total: Self::Total, other: Self::Total) -> Self::Total;
    fn rounded(total: Self::Total) -> Self;
}

macro_rules! sums {
    ($($result:ty: $total:ty, $plus:expr;)+) => {$(
        impl Sum for $result {
            type Total = $total;
            #[inline(always)]
            fn plus(total: $total, other: $total) -> $total {
                $plus(total, other)
            }
            #[inline(always)]
            fn rounded(total: $total) -> Self {
                total as Self
            }
        }
    )+};
}

sums! {
    u64: u64, u64::wrapping_add;
    f32: f64, std::ops::Add::add;
    f64: f64, std::ops::Add::add;
}

/// Takes an offset and a number of elements, adds those rows to a row of totals, and writes the
/// running sums unless there is no room for them.
type Rows<'a, R> = &'a (dyn Fn(usize, usize, &mut [<R as Sum>::Total], &mut [R]) + Sync);

pub(super) fn sum(input: &Dense, lines: Lines) -> Result<HostBlock> {
    match input.dtype {
        DType::F32 => run::<_, f32>(input, lines, |value: f32| value.into()),
        DType::F64 => run::<_, f64>(input, lines, |value: f64| value),
        DType::I8 => run::<_, u64>(input, lines, |value: i8| value as u64),
        DType::I16 => run::<_, u64>(input, lines, |value: i16| value as u64),
        DType::I32 => run::<_, u64>(input, lines, |value: i32| value as u64),
        DType::U16 => run::<_, u64>(input, lines, |value: u16| value.into()),
        DType::U32 => run::<_, u64>(input, lines, |value: u32| value.into()),
        DType::U64 | DType::I64 => run::<_, u64>(input, lines, |value: u64| value),
        _ => run::<_, u64>(input, lines, |value: u8| value.into()),
    }
}

fn run<T: Number, R: Sum>(
    input: &Dense,
    lines: Lines,
    widen: impl Fn(T) -> R::Total + Sync,
) -> Result<HostBlock> {
    let values: &[T] = input.host()?;
    let add = |total: &mut R::Total, value: T| {
        *total = R::plus(*total, widen(value));
        R::rounded(*total)
    };
    share_out::<R>(lines, &|start, size, totals, sums| match (&values[start..][..size], totals) {
        (values, [total]) => {
            let mut own = *total;
            match sums.is_empty() {
                true => values.iter().for_each(|&value| _ = add(&mut own, value)),
                false => {
                    sums.iter_mut().zip(values).for_each(|(sum, &it)| *sum = add(&mut own, it))
                }
            }
            *total = own;
        }
        (values, totals) if sums.is_empty() => values.chunks(totals.len()).for_each(|row| {
            totals.iter_mut().zip(row).for_each(|(total, &value)| _ = add(total, value));
        }),
        (values, totals) => vectorised(
            #[inline(always)]
            || {
                for (sums, row) in sums.chunks_mut(totals.len()).zip(values.chunks(totals.len())) {
                    for ((sum, total), &value) in sums.iter_mut().zip(&mut *totals).zip(row) {
                        *sum = add(total, value);
                    }
                }
            },
        ),
    })
}

fn share_out<R: Sum>(lines: Lines, add: Rows<R>) -> Result<HostBlock> {
    let block = lines.length * lines.inner;
    let blocks = (JOB / block).max(1);
    native::produce(lines.outer * block, |sums: &mut [R]| {
        sums.par_chunks_mut(blocks * block).enumerate().for_each(|(job, sums)| {
            let mut totals = vec![R::Total::default(); lines.inner.min(2 * TILE)];
            for (start, sums) in (job * blocks * block..).step_by(block).zip(sums.chunks_mut(block))
            {
                if lines.inner > 2 * TILE {
                    in_tiles(start, lines.inner, sums, add);
                } else if lines.outer < 16 && block > 4 * JOB {
                    in_parts(start, lines.inner, sums, add);
                } else {
                    totals.fill(Default::default());
                    add(start, block, &mut totals, sums);
                }
            }
        });
    })
}

fn in_tiles<R: Sum>(start: usize, inner: usize, sums: &mut [R], add: Rows<R>) {
    let mut tiles: Vec<Vec<&mut [R]>> = (0..inner.div_ceil(TILE)).map(|_| Vec::new()).collect();
    for row in sums.chunks_mut(inner) {
        tiles.iter_mut().zip(row.chunks_mut(TILE)).for_each(|(tile, piece)| tile.push(piece));
    }
    tiles.into_par_iter().enumerate().for_each(|(tile, rows)| {
        let mut totals = vec![R::Total::default(); rows[0].len()];
        for (row, sums) in rows.into_iter().enumerate() {
            add(start + row * inner + tile * TILE, sums.len(), &mut totals, sums);
        }
    });
}

fn in_parts<R: Sum>(start: usize, inner: usize, sums: &mut [R], add: Rows<R>) {
    let part = (2 * JOB).next_multiple_of(inner);
    let mut totals = vec![R::Total::default(); sums.len().div_ceil(part) * inner];
    let later = totals[inner..].par_chunks_mut(inner).enumerate();
    later.for_each(|(at, totals)| add(start + at * part, part, totals, &mut []));
    for at in inner..totals.len() {
        totals[at] = R::plus(totals[at - inner], totals[at]);
    }
    let parts = sums.par_chunks_mut(part).zip(totals.par_chunks_mut(inner)).enumerate();
    parts.for_each(|(at, (sums, totals))| add(start + at * part, sums.len(), totals, sums));
}
