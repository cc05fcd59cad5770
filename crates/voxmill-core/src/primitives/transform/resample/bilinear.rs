//! Order 1 within a plane, which is most of what is asked. It sums as the general sampler does.

use super::patch::{Located, STACK};
use super::taps::{LANES, Lanes};
use crate::backend::native::vectorised;
use crate::primitives::common::real::Real;
use bytemuck::Pod;
use std::array::from_fn;

/// Each position's two taps in its upper row, and those in its lower.
type Pairs<S> = [Lanes<[S; 2]>; 2];

/// For patches inside an image whose rows are `stride` apart.
pub(super) fn bilinear<S: Pod + Into<T>, T: Real>(
    source: &[S],
    stride: usize,
    found: &[Located],
    values: &mut [Lanes<T>],
) {
    vectorised(
        #[inline(always)]
        move || {
            // All loads come first, so that they have landed when vectors read them.
            let mut pairs = [[Lanes([[S::zeroed(); 2]; LANES]); 2]; STACK];
            for (found, pairs) in found.iter().zip(&mut pairs) {
                assert!(found.is_before(source.len().saturating_sub(stride + 1)));
                // SAFETY: that has just been checked.
                unsafe { fetch(source, stride, found, pairs) };
            }
            for ((found, pairs), values) in found.iter().zip(&pairs).zip(values) {
                blend(found, pairs, values);
            }
        },
    );
}

/// Never inlined, since with wider SIMD LLVM would make gathers, which take twice as long.
///
/// # Safety
/// Each first tap must lie in `source`, with `stride + 1` more elements after it.
#[inline(never)]
unsafe fn fetch<S: Pod>(source: &[S], stride: usize, found: &Located, pairs: &mut Pairs<S>) {
    let upper = source.as_ptr().wrapping_offset(found.start as isize);
    let lower = upper.wrapping_add(stride);
    let [uppers, lowers] = pairs.each_mut().map(|it| it.as_flattened_mut().as_chunks_mut::<8>().0);
    // Four positions at a time, so that their pairs share stores.
    for ((&offsets, uppers), lowers) in
        found.offsets.as_chunks::<4>().0.iter().zip(uppers).zip(lowers)
    {
        for (row, taps) in [(upper, uppers), (lower, lowers)] {
            let tap =
                |at: usize| row.wrapping_offset(offsets[at / 2] as isize).wrapping_add(at % 2);
            // SAFETY: the caller has promised that the pairs of both rows lie in `source`.
            *taps = from_fn(|at| unsafe { *tap(at) });
        }
    }
}

#[inline(always)]
fn blend<S: Pod + Into<T>, T: Real>(found: &Located, pairs: &Pairs<S>, values: &mut Lanes<T>) {
    let [upper, lower] = pairs.each_ref().map(|it| it.as_flattened());
    for lane in 0..LANES {
        let [y, x] = [1, 2].map(|axis| T::of(found.shares[axis][lane].into()));
        let along =
            |row: &[S]| (T::one() - x) * row[2 * lane].into() + x * row[2 * lane + 1].into();
        values[lane] = T::zero() + (T::one() - y) * along(upper) + y * along(lower);
    }
}
