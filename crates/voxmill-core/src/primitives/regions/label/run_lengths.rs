//! Between passes, a tile's labels are stored run-length encoded.

use crate::Array;
use crate::primitives::array::compact::Chosen;
use crate::primitives::volume;
use crate::tiling::Store;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::boxes::{Region, overlap};
use voxmill_base::{DType, HostBytes, Result, threads};

/// A range along z, y and x.
pub(super) type Block = [Range<usize>; 3];

pub(super) fn block_of(region: &Region) -> Block {
    [3, 2, 1].map(|back| region.len().checked_sub(back).map_or(0..1, |axis| region[axis].clone()))
}

/// Where each run of equal labels starts in raster order, and its label.
pub(super) fn encode(labels: &Array) -> Result<Vec<[u32; 2]>> {
    volume(labels.shape())?;
    let row = labels.reshape(&[labels.size()])?;
    let first = row.slice(&[(..1).into()])?.to_vec::<u32>()?[0];
    let later = row.slice(&[(1..).into()])?;
    if later.size() == 0 {
        return Ok(vec![[0, first]]);
    }
    let changes = Chosen::by(&later.ne(row.slice(&[(..-1).into()])?).eval()?)?;
    let starts = (&changes.coordinates(later.shape())?[0] + 1).astype(DType::U32).eval()?;
    let runs = starts.to_vec::<u32>()?.into_iter().zip(row.get(&[(&starts).into()])?.to_vec()?);
    Ok([[0, first]].into_iter().chain(runs.map(Into::into)).collect())
}

/// A stored tile.
pub(super) struct RunLengths {
    pub block: Block,
    runs: std::sync::Arc<HostBytes>,
}

impl RunLengths {
    pub fn load(store: &Store, tile: usize) -> Result<Self> {
        Ok(Self { block: block_of(&store.grid.tile(tile)), runs: store.read(tile, None)? })
    }

    /// The runs in a part of a row. All positions are the image's.
    pub fn runs(
        &self,
        [z, y]: [usize; 2],
        columns: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, u32)> {
        let ([planes, rows, all], runs) = (&self.block, self.runs.elements::<[u32; 2]>());
        let row = ((z - planes.start) * rows.len() + y - rows.start) * all.len();
        let [start, end] = [columns.start, columns.end].map(|x| row + x - all.start);
        let runs = &runs[runs.partition_point(|run| run[0] as usize <= start).saturating_sub(1)..];
        let ends = runs.iter().skip(1).map(|run| run[0] as usize).chain([end]);
        runs.iter().take_while(move |run| (run[0] as usize) < end).zip(ends).map(
            move |(run, next)| {
                let x = |at: usize| at.clamp(start, end) - start + columns.start;
                (x(run[0] as usize)..x(next), run[1])
            },
        )
    }
}

/// Fills a box with what `value` gives for each tile's number and label.
pub(super) fn paint<T: Copy + Send>(
    store: &Store,
    region: &Region,
    target: &mut [T],
    value: impl Fn(usize, u32) -> T + Sync,
) -> Result<()> {
    let block = block_of(region);
    let [planes, rows, columns] = &block;
    for number in store.grid.touched_by(region) {
        let tile = RunLengths::load(store, number)?;
        let shared = overlap(&tile.block, &block);
        let paint_row = |(row, target): (usize, &mut [T])| {
            let [z, y] = [planes.start + row / rows.len(), rows.start + row % rows.len()];
            if shared[0].contains(&z) && shared[1].contains(&y) {
                for (run, label) in tile.runs([z, y], shared[2].clone()) {
                    target[run.start - columns.start..run.end - columns.start]
                        .fill(value(number, label));
                }
            }
        };
        let rows = target.par_chunks_mut(columns.len()).enumerate();
        threads::parallel(|| rows.with_min_len(64).for_each(paint_row))?;
    }
    Ok(())
}
