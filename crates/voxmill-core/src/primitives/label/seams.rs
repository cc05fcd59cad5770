//! The labels that touch across the faces, edges and corners of tiles.

use super::Adjacency;
use super::coded::Coded;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{Result, threads};

/// Each pair of a label in one tile and a label in another that are neighbours, once.
pub(super) fn touching(own: &Coded, other: &Coded, adjacency: Adjacency) -> Result<Vec<[u32; 2]>> {
    let mut pairs = Vec::new();
    for offset in adjacency.offsets().into_iter().map(|it| it.map(|step| step as isize)) {
        let there = |at: usize, axis: usize| at.wrapping_add_signed(offset[axis]);
        // The pixels here whose neighbour at this offset lies in the other tile.
        let [planes, rows, columns] = [0, 1, 2].map(|axis| {
            let back = |at: usize| at.saturating_add_signed(-offset[axis]);
            let (here, other) = (&own.block[axis], &other.block[axis]);
            here.start.max(back(other.start))..here.end.min(back(other.end))
        });
        let in_row = |mut pairs: Vec<[u32; 2]>, row: usize| {
            let [z, y] = [planes.start + row / rows.len(), rows.start + row % rows.len()];
            let beyond = there(columns.start, 2)..there(columns.end, 2);
            let mut others = other.runs([there(z, 0), there(y, 1)], beyond).peekable();
            for (Range { end, .. }, label) in own.runs([z, y], columns.clone()) {
                while let Some(&(Range { end: other_end, .. }, other)) = others.peek() {
                    pairs.extend((label != 0 && other != 0).then_some([label, other]));
                    others.next_if(|_| other_end <= there(end, 2));
                    if other_end >= there(end, 2) {
                        break;
                    }
                }
            }
            pairs
        };
        let rows =
            (0..planes.len() * rows.len() * columns.len().min(1)).into_par_iter().with_min_len(256);
        let found: Vec<_> =
            threads::parallel(|| rows.fold(Vec::new, in_row).map(distinct).collect())?;
        pairs.extend(found.concat());
    }
    Ok(distinct(pairs))
}

fn distinct(mut pairs: Vec<[u32; 2]>) -> Vec<[u32; 2]> {
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
