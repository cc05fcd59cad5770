//! Union-find over runs, natively. A run's parent is never later than itself.

use super::rows::Span;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[inline(always)]
pub(super) fn touch(a: Span, b: Span, slack: u64) -> bool {
    u64::from(a[0].max(b[0])) < u64::from(a[1].min(b[1])) + slack
}

/// Walks along a row and an earlier one at once, past whichever run ends first.
pub(super) fn join_mask_rows(
    [ours, theirs]: [&[Span]; 2],
    firsts: [usize; 2],
    slack: u64,
    parents: &[AtomicU32],
) {
    let (mut i, mut j) = (0, 0);
    while let (Some(&own), Some(&other)) = (ours.get(i), theirs.get(j)) {
        if touch(own, other, slack) {
            unite(parents, firsts[0] + i, firsts[1] + j);
        }
        // Two that end together can touch no later run.
        if own[1] == other[1] {
            (i, j) = (i + 1, j + 1);
        } else if own[1] < other[1] {
            i += 1;
        } else {
            j += 1;
        }
    }
}

#[inline(always)]
pub(super) fn unite(parents: &[AtomicU32], run: usize, earlier: usize) {
    let (a, b) = (parents[run].load(Relaxed), parents[earlier].load(Relaxed));
    if a as usize == run {
        // A root can hang from any earlier run.
        parents[run].store(b, Relaxed);
    } else if a != b {
        let (a, b) = (root(parents, a), root(parents, b));
        for joined in [a.max(b) as usize, run, earlier] {
            parents[joined].store(a.min(b), Relaxed);
        }
    }
}

#[inline(always)]
fn root(parents: &[AtomicU32], mut run: u32) -> u32 {
    loop {
        let parent = parents[run as usize].load(Relaxed);
        if parent == run {
            return run;
        }
        let grandparent = parents[parent as usize].load(Relaxed);
        parents[run as usize].store(grandparent, Relaxed);
        run = grandparent;
    }
}

/// Replaces each run's parent by its region, numbered from 1.
pub(super) fn numbered(labels: &mut [u32]) -> &[u32] {
    // A parent comes before its children, so it has its label by the time they ask.
    let mut last_label = 0;
    for run in 0..labels.len() {
        last_label += u32::from(labels[run] as usize == run);
        labels[run] =
            if labels[run] as usize == run { last_label } else { labels[labels[run] as usize] };
    }
    labels
}
