//! Blending along a row whose positions lie close together, as when it is enlarged. The taps of
//! eight neighbours then come from one load and a shuffle, which compilers do not find.

use super::taps::{LANES, Lanes, Place, Taps};

const RUN: usize = 8;

/// Each run's first tap, and how far on each position's lies.
pub(super) struct Shuffles {
    starts: [usize; LANES / RUN],
    further: Lanes<i32>,
}

impl Shuffles {
    /// If this processor has the instruction, and each run's loads stay within a row of `length`.
    pub fn of<T>(taps: &Taps<T>, length: usize) -> Option<Self> {
        #[cfg(target_arch = "x86_64")]
        let is_there = is_x86_feature_detected!("avx2");
        #[cfg(not(target_arch = "x86_64"))]
        let is_there = false;
        let offsets = &taps.offsets[0];
        let starts: [i64; LANES / RUN] = std::array::from_fn(|run| offsets[run * RUN]);
        let further: [i64; LANES] = std::array::from_fn(|lane| offsets[lane] - starts[lane / RUN]);
        let fits = taps.place == Place::Inside
            && further.iter().all(|it| (0..RUN as i64).contains(it))
            && starts.iter().all(|&start| start as usize + RUN + taps.count <= length + 1);
        (is_there && fits && size_of::<T>() == 4).then(|| Self {
            starts: starts.map(|it| it as usize),
            further: Lanes(further.map(|it| it as i32)),
        })
    }

    /// The sums of a row's pixels with the `weights` of each tap.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub fn blend<T: bytemuck::Pod>(&self, row: &[T], weights: &[Lanes<T>], sums: &mut [T; LANES]) {
        use bytemuck::{cast, cast_slice, cast_slice_mut};
        use std::arch::x86_64::{_mm256_add_ps, _mm256_mul_ps, _mm256_permutevar8x32_ps};
        let (row, sums): (&[f32], &mut [[f32; RUN]]) =
            (cast_slice(row), cast_slice_mut(&mut sums[..]));
        for (run, (&start, &further)) in
            self.starts.iter().zip(self.further.as_chunks::<RUN>().0).enumerate()
        {
            let mut sum = cast([0f32; RUN]);
            for (pixels, weights) in row[start..].array_windows::<RUN>().zip(weights) {
                let weights: [f32; RUN] = cast_slice(&weights[..])[run];
                // SAFETY: `of` makes none of these unless the processor has AVX2.
                sum = unsafe {
                    let taps = _mm256_permutevar8x32_ps(cast(*pixels), cast(further));
                    _mm256_add_ps(sum, _mm256_mul_ps(cast(weights), taps))
                };
            }
            sums[run] = cast(sum);
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn blend<T: crate::primitives::common::real::Real>(
        &self,
        row: &[T],
        weights: &[Lanes<T>],
        sums: &mut [T; LANES],
    ) {
        for (lane, sum) in sums.iter_mut().enumerate() {
            let pixels = &row[self.starts[lane / RUN] + self.further[lane] as usize..];
            *sum = pixels
                .iter()
                .zip(weights)
                .fold(T::zero(), |sum, (&it, weights)| sum + weights[lane] * it);
        }
    }
}
