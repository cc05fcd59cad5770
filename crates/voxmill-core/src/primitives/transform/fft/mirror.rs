//! A real array's whole spectrum from its first half: opposite frequencies are conjugates.

use super::program::kernels;
use crate::Array;
use crate::array::{Layout, Memory};
use crate::backend::arguments;
use crate::backend::native::{self, HostBlock, JOB};
use crate::primitives::common::real::{Real, with_real};
use rayon::prelude::*;
use voxmill_base::Result;

/// `lengths` are those of a transform along the last axes, of which there are at most three.
pub(super) fn whole_spectrum(half: &Array, lengths: &[usize]) -> Result<Array> {
    let mut sides = [1; 3];
    sides[3 - lengths.len()..].copy_from_slice(lengths);
    let shape = [&half.shape()[..half.ndim() - 1], &sides[2..]].concat();
    let (count, source) = (Layout::dense(&shape)?.size(), half.dense()?);
    let (dtype, real) = (half.dtype(), half.dtype().float_result());
    let memory: Memory = match half.device().gpu()? {
        Some(gpu) => {
            let target = gpu.buffer(count.saturating_mul(dtype.size()))?;
            let ([depth, height, width], items) = (sides.map(|it| it as u64), half.size() as u64);
            let arguments = arguments![&target, source.buffer()?, &items, &depth, &height, &width];
            kernels(gpu, real)?.run_items("mirror_half", half.size(), arguments)?;
            target.into()
        }
        None => with_real!(real, T => natively::<T>(source.host()?, count, sides)?.into()),
    };
    Array::new(half.device(), &shape, dtype, memory)
}

fn natively<T: Real>(
    source: &[T],
    count: usize,
    [depth, height, width]: [usize; 3],
) -> Result<HostBlock> {
    let (source, half) = (source.as_chunks::<2>().0, width / 2 + 1);
    native::produce(count.saturating_mul(2), |target: &mut [T]| {
        let rows = target.as_chunks_mut::<2>().0.par_chunks_mut(width).enumerate();
        rows.with_min_len(JOB.div_ceil(width)).for_each(|(row, target)| {
            let (plane, y) = (row / height, row % height);
            let plane = plane - plane % depth + (depth - plane % depth) % depth;
            let opposite = &source[(plane * height + (height - y) % height) * half..];
            let (own, rest) = target.split_at_mut(half);
            own.copy_from_slice(&source[row * half..][..half]);
            for (to, &[re, im]) in rest.iter_mut().rev().zip(&opposite[1..]) {
                *to = [re, -im];
            }
        });
    })
}
