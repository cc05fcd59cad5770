//! The native loop that every filter runs in.

use super::filter::Block;
use crate::backend::native::vectorised;
use crate::primitives::common::real::Real;

const LANES: usize = 16;

/// Fills each target with the sum of the rows, weighted by its own lane. No row is shorter.
pub(super) fn mix<T: Real>(rows: &[&[T]], weights: &[[T; 4]], mut targets: [&mut [T]; 4]) {
    #[inline(always)]
    fn some<T: Real, const N: usize>(
        (rows, weights): (&[&[T]], &[[T; 4]]),
        at: usize,
        targets: &mut [&mut [T]; 4],
    ) {
        let mut sums = [[T::zero(); N]; 4];
        for (row, weights) in rows.iter().zip(weights) {
            let values = &row[at..at + N];
            for (sums, &weight) in sums.iter_mut().zip(weights) {
                for lane in 0..N {
                    sums[lane] = sums[lane] + weight * values[lane];
                }
            }
        }
        for (target, sums) in targets.iter_mut().zip(&sums) {
            target[at..at + N].copy_from_slice(sums);
        }
    }
    let length = targets[0].len();
    vectorised(
        #[inline(always)]
        || match length.checked_sub(LANES) {
            // The last lanes overlap those before them.
            Some(last) => {
                for at in (0..length).step_by(LANES) {
                    some::<T, LANES>((rows, weights), at.min(last), &mut targets);
                }
            }
            None => (0..length).for_each(|at| some::<T, 1>((rows, weights), at, &mut targets)),
        },
    );
}

/// Four equal parts.
pub(super) fn quarters<T>(values: &mut [T]) -> [&mut [T]; 4] {
    let quarter = values.len() / 4;
    let (front, back) = values.split_at_mut(2 * quarter);
    let [(a, b), (c, d)] = [front, back].map(|half| half.split_at_mut(quarter));
    [a, b, c, d]
}

/// The rows that make consecutive blocks from a line whose samples, each `width` values wide, have
/// been dealt out in turn to `step` equal parts.
pub(super) fn dealt_rows<'a, T>(
    line: &'a [T],
    block: &Block,
    width: usize,
) -> impl Iterator<Item = &'a [T]> + use<'a, T> {
    let (step, part) = (block.step, line.len() / block.step);
    (0..block.span).map(move |at| &line[at % step * part + at / step * width..])
}
