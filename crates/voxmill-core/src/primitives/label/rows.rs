//! Finds the runs of equal pixels in rows, natively.

use crate::backend::Number;
use std::ops::Range;
use std::slice::Chunks;

/// Calls `visit` with each place in a row whose value is not the one before, found 64 at a time.
#[inline(always)]
fn for_each_change<T: Number>(row: &[T], mut visit: impl FnMut(usize)) {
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

/// Lists the runs of some rows. In a mask, every change is a run's start or its end.
#[inline(always)]
pub(super) fn list_runs<T: Number>(
    rows: Chunks<T>,
    background: Option<T>,
    is_mask: bool,
    spans: &mut [Span],
) {
    let mut ends = spans.as_flattened_mut().iter_mut();
    let mut add = |x: usize| ends.next().into_iter().for_each(|end| *end = x as u32);
    for row in rows {
        if is_mask {
            if Some(row[0]) != background {
                add(0);
            }
            for_each_change(row, &mut add);
            if row.last().copied() != background {
                add(row.len());
            }
        } else {
            for_each_run(row, |run, value| {
                if Some(value) != background {
                    add(run.start);
                    add(run.end);
                }
            });
        }
    }
}

/// A run's first x, and the one after its last.
pub(super) type Span = [u32; 2];

#[inline(always)]
pub(super) fn count_runs<T: Number>(row: &[T], background: Option<T>) -> usize {
    let (has_background, background) = (background.is_some(), background.unwrap_or_default());
    let counts = |value: T| !has_background | (value != background);
    // Sums of a byte fill the most lanes.
    let in_piece = |(now, before): (&[T], &[T])| {
        let starts = now.iter().zip(before).map(|(&now, &before)| (now != before) & counts(now));
        usize::from(starts.fold(0u8, |sum, starts| sum.wrapping_add(starts.into())))
    };
    usize::from(counts(row[0]))
        + row[1..].chunks(128).zip(row.chunks(128)).map(in_piece).sum::<usize>()
}
