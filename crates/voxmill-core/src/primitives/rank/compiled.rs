//! Runs the usual medians as code that the build script wrote.

use super::blocks::{greater, lesser, write_block};
use crate::backend::native::{for_every_simd, prefetch_at, vectorised};
use crate::primitives::sort::keys::{Coding, Key};
use crate::primitives::window::{Lane, Padded};
use voxmill_base::DType;

include!(concat!(env!("OUT_DIR"), "/medians.rs"));

/// The types that are worth their share of the build time.
pub(super) const fn takes(dtype: DType) -> bool {
    matches!(dtype, DType::U8 | DType::U16 | DType::U32)
}

/// The rows that a box's median slides down, if it is compiled.
pub(super) fn rows_of(extent: [usize; 3]) -> Option<usize> {
    BOXES.iter().find(|it| it.0 == extent).map(|it| it.1)
}

/// Fills `targets`, from padded `pixels` that start at the first one's window. Meanwhile it fetches
/// their next blocks, and the image's rows `below` for the next tile, since memory is the limit.
pub(super) fn run<T: Lane + Key, const BLOCK: usize>(
    padded: &Padded,
    [pixels, below]: [&[T]; 2],
    kept: &mut [T],
    order: (T, Option<Coding>),
    targets: &mut [&mut [T]],
) {
    let (width, pitch) = (targets[0].len(), padded.sweep.image[2]);
    vectorised(
        #[inline(always)]
        move || {
            let (order, mut found) = (order, [[T::default(); BLOCK]; STEP]);
            for x in (0..width).step_by(BLOCK) {
                for (top, targets) in (0..).step_by(STEP).zip(targets.chunks_mut(STEP)) {
                    for (row, target) in (top..).zip(&*targets) {
                        prefetch_block::<T, BLOCK>(below, row * pitch + x);
                        prefetch_block::<T, BLOCK>(target, x + BLOCK);
                        if x == 0 {
                            prefetch_block::<T, BLOCK>(target, 0);
                        }
                    }
                    let pixels = &pixels[padded.offset([0, top, x])..];
                    medians(padded, pixels, width - x, top == 0, kept, &mut found);
                    for (target, found) in targets.iter_mut().zip(&mut found) {
                        write_block(found, order, &mut target[x..]);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn prefetch_block<T, const BLOCK: usize>(values: &[T], at: usize) {
    (0..BLOCK).step_by(64 / size_of::<T>()).for_each(|line| prefetch_at(values, at + line));
}
