//! Lists the runs of equal pixels in rows, natively.

use crate::backend::Number;
use crate::primitives::common::runs::{for_each_change, for_each_run};
use std::slice::Chunks;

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
