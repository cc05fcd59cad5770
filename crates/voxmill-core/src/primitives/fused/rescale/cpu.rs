//! Widens blocks to 64 bits, so that the line is compiled once for all pairs of types.

use super::{Line, MARGIN};
use crate::backend::native::{self, HostBlock, JOB};
use bytemuck::cast_slice_mut;
use rayon::prelude::*;
use voxmill_base::Result;

pub(super) fn map<T: Copy + Sync>(
    source: &[T],
    widen: impl Fn(T) -> u64 + Sync,
    line: &Line,
    width: usize,
) -> Result<HostBlock> {
    let read = |at: usize, block: &mut [u64]| {
        block.iter_mut().zip(&source[at..]).for_each(|(to, &value)| *to = widen(value));
    };
    map_widened(source.len(), &read, line, width)
}

fn map_widened(
    size: usize,
    read: &(dyn Fn(usize, &mut [u64]) + Sync),
    line: &Line,
    width: usize,
) -> Result<HostBlock> {
    const BLOCK: usize = 1024;
    fn narrow<T: bytemuck::Pod>(block: &[u64], target: &mut [u8], cut: impl Fn(u64) -> T) {
        cast_slice_mut(target).iter_mut().zip(block).for_each(|(to, &value)| *to = cut(value));
    }
    native::produce(size * width, |target: &mut [u8]| {
        let blocks = target.par_chunks_mut(BLOCK * width).enumerate().with_min_len(JOB / BLOCK);
        blocks.for_each(|(number, target)| {
            let block = &mut [0; BLOCK][..target.len() / width];
            read(number * BLOCK, block);
            block.iter_mut().for_each(|value| *value = on_line(*value, line));
            match width {
                1 => narrow(block, target, |value| value as u8),
                2 => narrow(block, target, |value| value as u16),
                4 => narrow(block, target, |value| value as u32),
                _ => narrow(block, target, |value| value),
            }
        });
    })
}

fn on_line(value: u64, line: &Line) -> u64 {
    let wide = |[fraction, whole]: [u64; 2]| u128::from(whole) << 64 | u128::from(fraction);
    let key = value.wrapping_add(line.bias);
    let run = key.wrapping_sub(line.first);
    let fine = (u128::from(run) * u128::from(line.fine_slope)) >> 64;
    let exact =
        wide(line.slope).wrapping_mul(run.into()).wrapping_add(wide(line.start)).wrapping_add(fine);
    let (whole, fraction) = ((exact >> 64) as u64, exact as u64);
    let rise = whole.wrapping_add(u64::from((whole < line.zero) & (fraction > MARGIN)));
    let rise = std::hint::select_unpredictable(key > line.last, line.height, rise);
    line.bottom.wrapping_add(std::hint::select_unpredictable(key < line.first, 0, rise))
}
