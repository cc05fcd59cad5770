//! Floats go to the matrixmultiply crate, a block of rows per job. Integers and thin matrices are
//! multiplied a row at a time.

use super::{LONGEST_PART, Product};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{DType, Result, threads};

const LANES: usize = 32;

type Gemm<T> = unsafe fn(
    usize,
    usize,
    usize,
    T,
    *const T,
    isize,
    isize,
    *const T,
    isize,
    isize,
    T,
    *mut T,
    isize,
    isize,
);

pub(super) fn run(a: &Dense, b: &Dense, product: &mut Product) -> Result<HostBlock> {
    match (a.dtype, product.rows < 8 || product.columns == 1 || product.is_narrow()) {
        (DType::F32, false) => in_blocks(a.host()?, b.host()?, product, matrixmultiply::sgemm),
        (DType::F64, false) => in_blocks(a.host()?, b.host()?, product, matrixmultiply::dgemm),
        (DType::F32, _) => by_rows::<f32>(a, b, product, |a, b| a + b, |a, b| a * b),
        (DType::F64, _) => by_rows::<f64>(a, b, product, |a, b| a + b, |a, b| a * b),
        (DType::U32 | DType::I32, _) => {
            by_rows(a, b, product, u32::wrapping_add, u32::wrapping_mul)
        }
        _ => by_rows(a, b, product, u64::wrapping_add, u64::wrapping_mul),
    }
}

impl Product {
    /// The left factor from one of all the batch's rows on, and the right factor that it meets.
    fn factors<'a, T>(&self, a: &'a [T], b: &'a [T], row: usize) -> (&'a [T], &'a [T]) {
        let [rows, depth, columns, _] = self.sizes();
        if row < rows {
            return (&a[row * depth..], b);
        }
        let (mut matrix, mut starts) = ((row / rows) as u64, [0; 2]);
        for axis in (0..3).rev().filter(|&axis| self.batch[axis] > 1) {
            let at = matrix % self.batch[axis];
            starts = [0, 1].map(|factor| starts[factor] + (at * self.steps[factor][axis]) as usize);
            matrix /= self.batch[axis];
        }
        (&a[(starts[0] * rows + row % rows) * depth..], &b[starts[1] * depth * columns..])
    }

    fn terms_of(&self, part: usize) -> Range<usize> {
        let [_, depth, _, parts] = self.sizes();
        if parts == 1 { 0..depth } else { depth * part / parts..depth * (part + 1) / parts }
    }
}

fn in_blocks<T: Number + From<u8>>(
    a: &[T],
    b: &[T],
    product: &mut Product,
    gemm: Gemm<T>,
) -> Result<HostBlock> {
    product.parts = product.depth.div_ceil(LONGEST_PART as u64);
    let (product, [rows, depth, columns, parts]) = (&*product, product.sizes());
    let (all_rows, width) = (product.matrices() * rows, parts * columns);
    // Each block packs the right factor anew.
    let block = all_rows.div_ceil(threads::count()?).clamp(16, 1024).next_multiple_of(16);
    native::produce((all_rows * parts).saturating_mul(columns), |output: &mut [T]| {
        let blocks =
            output.par_chunks_mut(rows * width).enumerate().flat_map(|(matrix, output)| {
                let blocks = output.par_chunks_mut(block * width).enumerate();
                blocks.map(move |(at, output)| (matrix * rows + at * block, output))
            });
        blocks.for_each(|(row, output)| {
            let ((a, b), height) = (product.factors(a, b, row), output.len() / width);
            let (a, b) = (&a[..height * depth], &b[..depth * columns]);
            for (part, terms) in (0..parts).map(|part| (part, product.terms_of(part))) {
                let (a, b) = (a[terms.start..].as_ptr(), b[terms.start * columns..].as_ptr());
                let (to, one, zero) = (output[part * columns..].as_mut_ptr(), 1.into(), 0.into());
                let [a_step, b_step, step] = [depth, columns, width].map(|it| it as isize);
                // SAFETY: each slice holds its matrix at these strides, and the output is this job's.
                unsafe {
                    gemm(
                        height,
                        terms.len(),
                        columns,
                        one,
                        a,
                        a_step,
                        1,
                        b,
                        b_step,
                        1,
                        zero,
                        to,
                        step,
                        1,
                    )
                }
            }
        });
    })
}

fn by_rows<T: Number>(
    a: &Dense,
    b: &Dense,
    product: &mut Product,
    plus: impl Fn(T, T) -> T + Sync,
    times: impl Fn(T, T) -> T + Sync,
) -> Result<HostBlock> {
    let all_rows = product.matrices() * product.rows as usize;
    let is_dotted = product.columns == 1 || product.is_narrow();
    if a.dtype.is_float() || all_rows < 8 {
        product.parts = product.depth.div_ceil(if is_dotted { 256 * LANES as u64 } else { 512 });
    }
    let (product, [_, depth, columns, parts]) = (&*product, product.sizes());
    let (a, b, zero) = (a.host::<T>()?, b.host::<T>()?, T::default());
    let mut turned = Vec::new();
    if product.is_narrow() {
        (0..columns).for_each(|first| turned.extend(b[first..].iter().step_by(columns)));
    }
    let b = if turned.is_empty() { b } else { &turned };
    let strips = (JOB / (depth / parts * columns)).max(1);
    native::produce((all_rows * parts).saturating_mul(columns), |output: &mut [T]| {
        output.par_chunks_mut(strips * columns).enumerate().for_each(|(job, output)| {
            vectorised(
                #[inline(always)]
                || {
                    for (strip, sums) in (job * strips..).zip(output.chunks_mut(columns)) {
                        let (row, part) =
                            if parts == 1 { (strip, 0) } else { (strip / parts, strip % parts) };
                        let ((a, b), terms) = (product.factors(a, b, row), product.terms_of(part));
                        if is_dotted {
                            for (sum, b) in sums.iter_mut().zip(b.chunks(depth)) {
                                *sum = dot(&a[terms.clone()], &b[terms.clone()], &plus, &times);
                            }
                            continue;
                        }
                        let (b, a) = (&b[terms.start * columns..terms.end * columns], &a[terms]);
                        sums.fill(zero);
                        for (k, &a) in a.iter().enumerate() {
                            let pairs = sums.iter_mut().zip(&b[k * columns..]);
                            pairs.for_each(|(sum, &b)| *sum = plus(*sum, times(a, b)));
                        }
                    }
                },
            );
        });
    })
}

#[inline(always)]
fn dot<T: Number>(a: &[T], b: &[T], plus: impl Fn(T, T) -> T, times: impl Fn(T, T) -> T) -> T {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let rest = a_rest.iter().zip(b_rest).fold(T::default(), |sum, (&a, &b)| plus(sum, times(a, b)));
    if a.is_empty() {
        return rest;
    }
    let mut lanes = [T::default(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] = plus(lanes[lane], times(a[lane], b[lane]));
        }
    }
    plus(rest, native::folded_lanes(lanes, &plus))
}
