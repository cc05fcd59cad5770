//! Packed masks natively, in blocks of words that stay in registers.

use super::{BLOCK, Element, Layout};
use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use rayon::prelude::*;
use std::array::from_fn;
use voxmill_base::{Result, interrupt, threads};

/// Words in one job.
const WORDS_A_JOB: usize = JOB / 4;

/// Up to so many words, the work takes less time than handing it to other threads.
const FEW_WORDS: u32 = 1 << 15;

/// The bits of each byte as bools.
static BOOLS: [[u8; 8]; 256] = {
    let (mut all, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        all[at / 8][at % 8] = ((at / 8) >> (at % 8)) as u8 & 1;
        at += 1;
    }
    all
};

/// Visits numbered chunks, on the worker threads unless the image is small.
fn in_jobs<T: Send>(
    layout: Layout,
    (items, length): (&mut [T], usize),
    visit: impl Fn((usize, &mut [T])) + Send + Sync,
) -> Result<()> {
    if layout.words > FEW_WORDS {
        return threads::parallel(|| items.par_chunks_mut(length).enumerate().for_each(visit));
    }
    items.chunks_mut(length).enumerate().for_each(visit);
    interrupt::check()
}

#[inline(always)]
fn pack_row(bools: &[u8], padding: u32, words: &mut [u32]) {
    // Bools are bytes of 0 or 1, and a product moves eight of them at once.
    let bits_of = |bools: &[u8; 32]| {
        let byte =
            |bools| (u64::from_le_bytes(bools).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u32::from_le_bytes(from_fn(|at| byte(bools.as_chunks().0[at])))
    };
    let (whole, rest) = bools.as_chunks::<32>();
    words.iter_mut().zip(whole).for_each(|(word, bools)| *word = bits_of(bools));
    if !rest.is_empty() {
        let mut last = [0; 32];
        last[..rest.len()].copy_from_slice(rest);
        words[whole.len()] = bits_of(&last) | padding << rest.len();
    }
}

/// The words of a mask, or without one of a mask that is true everywhere.
fn packed(mask: Option<&[u8]>, layout: Layout, padding: u32) -> Result<HostBlock> {
    let Layout { depth, height, width, row, plane, margin, .. } = layout;
    let [depth, height, width, pitch, plane, margin] =
        [depth, height, width, row, plane, margin].map(|it| it as usize);
    let (rows_a_job, rows_a_plane) = (WORDS_A_JOB.div_ceil(pitch), plane / pitch);
    let mut block = native::allocate(layout.words as usize * 4)?;
    let words = &mut block.elements_mut()[..layout.words as usize];
    words[..margin].fill(padding);
    in_jobs(layout, (&mut words[margin..], rows_a_job * pitch), |(job, words)| {
        words.fill(padding);
        vectorised(
            #[inline(always)]
            || {
                for (words, row) in words.chunks_mut(pitch).zip(job * rows_a_job..) {
                    let (z, y) = (row / rows_a_plane, row % rows_a_plane);
                    match mask {
                        _ if z >= depth || y >= height => {}
                        Some(mask) => {
                            pack_row(&mask[(z * height + y) * width..][..width], padding, words)
                        }
                        None => {
                            words[..width / 32].fill(u32::MAX);
                            words.get_mut(width / 32).into_iter().for_each(|last| {
                                *last = (1 << (width % 32)) - 1;
                            });
                        }
                    }
                }
            },
        );
    })?;
    Ok(block)
}

pub(super) fn pack(
    mask: &Dense,
    within: Option<&Dense>,
    layout: Layout,
    border: u32,
) -> Result<[HostBlock; 2]> {
    let (mask, within) = (mask.host()?, within.map(Dense::host).transpose()?);
    Ok([packed(Some(mask), layout, border)?, packed(within, layout, 0)?])
}

/// The block from `start` on, after a step, if all of its pixels could change.
#[inline(always)]
fn spread(before: &[u32], start: usize, Element { chords, flip }: &Element) -> [u32; BLOCK] {
    let mut any = [0; BLOCK];
    for chord in chords {
        let near = &before[start.wrapping_add_signed(chord.words as isize)..][..BLOCK + 2];
        let shifted =
            |at: usize| (near[at] >> chord.bits | near[at + 1] << 1 << (31 - chord.bits)) ^ flip;
        let mut low: [u32; BLOCK] = from_fn(shifted);
        if chord.length > 1 {
            let (mut high, mut covered): ([u32; BLOCK], _) = (from_fn(|at| shifted(at + 1)), 1);
            while covered < chord.length {
                let by = covered.min(chord.length - covered);
                for (low, high) in low.iter_mut().zip(&mut high) {
                    *low |= *low >> by | *high << (32 - by);
                    *high |= *high >> by;
                }
                covered *= 2;
            }
        }
        any.iter_mut().zip(&low).for_each(|(any, low)| *any |= low);
    }
    any.iter_mut().for_each(|any| *any ^= flip);
    any
}

fn step_once(
    [before, changeable]: [&[u32]; 2],
    layout: Layout,
    element: &Element,
    after: &mut [u32],
) -> Result<()> {
    let margin = layout.margin as usize;
    after[..margin].copy_from_slice(&before[..margin]);
    in_jobs(layout, (&mut after[margin..], WORDS_A_JOB), |(job, after)| {
        vectorised(
            #[inline(always)]
            || {
                let starts = (margin + job * WORDS_A_JOB..).step_by(BLOCK);
                for (after, start) in after.chunks_mut(BLOCK).zip(starts) {
                    let [own, open] = [before, changeable].map(|it| &it[start..][..after.len()]);
                    if open.iter().fold(0, |any, it| any | it) == 0 {
                        after.copy_from_slice(own);
                        continue;
                    }
                    let changed = spread(before, start, element);
                    for (((after, own), open), new) in
                        after.iter_mut().zip(own).zip(open).zip(&changed)
                    {
                        *after = own & !open | new & open;
                    }
                }
            },
        );
    })
}

pub(super) fn step(
    [bits, changeable]: [&Dense; 2],
    layout: Layout,
    element: &Element,
    count: usize,
) -> Result<HostBlock> {
    let (words, bits, changeable) = (bits.size, bits.host()?, changeable.host()?);
    let (mut latest, mut spare) = (native::allocate(words * 4)?, native::allocate(words * 4)?);
    step_once([bits, changeable], layout, element, &mut latest.elements_mut()[..words])?;
    for _ in 1..count {
        let (before, after) = (&latest.elements()[..words], &mut spare.elements_mut()[..words]);
        step_once([before, changeable], layout, element, after)?;
        std::mem::swap(&mut latest, &mut spare);
    }
    Ok(latest)
}

pub(super) fn unpack(bits: &[u32], layout: Layout, size: usize) -> Result<HostBlock> {
    let Layout { height, width, row, plane, margin, .. } = layout;
    let [height, width, pitch, plane, margin] =
        [height, width, row, plane, margin].map(|it| it as usize);
    let rows_a_job = WORDS_A_JOB.div_ceil(pitch);
    let mut block = native::allocate(size)?;
    in_jobs(layout, (&mut block[..size], rows_a_job * width), |(job, mask)| {
        vectorised(
            #[inline(always)]
            || {
                for (bools, row) in mask.chunks_mut(width).zip(job * rows_a_job..) {
                    let words = &bits[margin + row / height * plane + row % height * pitch..];
                    let bools_of = |word: u32| -> [u8; 32] {
                        bytemuck::cast(word.to_le_bytes().map(|byte| BOOLS[usize::from(byte)]))
                    };
                    let (whole, rest) = bools.as_chunks_mut::<32>();
                    whole.iter_mut().zip(words).for_each(|(to, &word)| *to = bools_of(word));
                    rest.copy_from_slice(&bools_of(words[whole.len()])[..rest.len()]);
                }
            },
        );
    })?;
    Ok(block)
}
