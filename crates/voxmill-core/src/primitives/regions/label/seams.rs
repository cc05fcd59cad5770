//! The labels that touch across the faces, edges and corners of tiles.

use super::Adjacency;
use super::run_lengths::RunLengths;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{Result, threads};

/// Each pair of a label in one tile and a label in another that are neighbours, once.
pub(super) fn touching(
    own: &RunLengths,
    other: &RunLengths,
    adjacency: Adjacency,
) -> Result<Vec<[u32; 2]>> {
    let offsets = adjacency.offsets();
    let mut steps: Vec<_> = offsets.iter().map(|it| [it[0], it[1]]).collect();
    steps.dedup();
    let mut pairs = Vec::new();
    for [dz, dy] in steps {
        // Runs touch if they overlap once one is longer by this at each end.
        let slack = usize::from(offsets.contains(&[dz, dy, 1]));
        let near = |range: &Range<usize>| range.start.saturating_sub(slack)..range.end + slack;
        let shared = |a: &Range<usize>, b: Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        let [planes, rows] = [(0, dz), (1, dy)].map(|(axis, step)| {
            let back = |at: usize| at.saturating_add_signed(-step as isize);
            shared(&own.block[axis], back(other.block[axis].start)..back(other.block[axis].end))
        });
        let [here, there] =
            [[own, other], [other, own]].map(|[a, b]| shared(&a.block[2], near(&b.block[2])));
        let in_row = |mut pairs: Vec<[u32; 2]>, row: usize| {
            let [z, y] = [planes.start + row / rows.len(), rows.start + row % rows.len()];
            let beyond = [z.wrapping_add_signed(dz as isize), y.wrapping_add_signed(dy as isize)];
            for (run, label) in own.runs([z, y], here.clone()).filter(|run| run.1 != 0) {
                let facing = shared(&there, near(&run));
                let others =
                    (!facing.is_empty()).then(|| other.runs(beyond, facing)).into_iter().flatten();
                pairs.extend(others.filter(|run| run.1 != 0).map(|run| [label, run.1]));
            }
            pairs
        };
        if let count @ 1.. = planes.len() * rows.len() * here.len().min(1) {
            let found =
                (0..count).into_par_iter().with_min_len(1024).fold(Vec::new, in_row).map(distinct);
            pairs.extend(threads::parallel(|| found.collect::<Vec<_>>())?.concat());
        }
    }
    Ok(distinct(pairs))
}

fn distinct(mut pairs: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
