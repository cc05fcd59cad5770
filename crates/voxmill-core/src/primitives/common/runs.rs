//! Runs of equal values in a row, for the native primitives that work on labels.

use crate::backend::Number;
use std::ops::Range;

/// Calls `visit` with each place in a row whose value is not the one before, found 64 at a time.
#[inline(always)]
pub(in crate::primitives) fn for_each_change<T: Number>(row: &[T], mut visit: impl FnMut(usize)) {
    for base in (1..row.len()).step_by(64) {
        let changes_in = |now: &[T], before: &[T]| {
            let pairs = now.iter().zip(before).enumerate();
            pairs.fold(0u64, |bits, (bit, (now, before))| bits | u64::from(now != before) << bit)
        };
        let mut changes = match row[base - 1..].first_chunk::<65>() {
            Some(whole) => changes_in(&whole[1..], &whole[..64]),
            None => changes_in(&row[base..], &row[base - 1..]),
        };
        while changes != 0 {
            visit(base + changes.trailing_zeros() as usize);
            changes &= changes - 1;
        }
    }
}

/// Calls `visit` with each stretch of equal values in a row.
#[inline(always)]
pub(in crate::primitives) fn for_each_run<T: Number>(
    row: &[T],
    mut visit: impl FnMut(Range<usize>, T),
) {
    let mut start = 0;
    for_each_change(
        row,
        #[inline(always)]
        |end| {
            visit(start..end, row[start]);
            start = end;
        },
    );
    visit(start..row.len(), row[start]);
}
