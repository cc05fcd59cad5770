//! Turns regions into columns. With tens of thousands of regions this takes longer than a GPU
//! needs to measure them, so it is done in batches on all threads.

use super::{Column, Quantity, Real, Region};
use rayon::prelude::*;
use voxmill_base::{Result, threads};

/// Regions that stay in a thread's cache while it makes their part of every column.
pub(super) const BATCH: usize = 1536;

/// The bits of a batch's values, one column after another.
pub(super) fn cells<R: Region>(regions: &[R], quantities: &[Quantity]) -> Vec<u64> {
    let mut cells = Vec::with_capacity(regions.len() * quantities.len());
    for &quantity in quantities {
        macro_rules! one_loop_each {
            ($($real:ident $(($axis:ident))?),+) => {
                match quantity {
                    Quantity::Count(what) => cells.extend(regions.iter().map(|r| r.count(what) as u64)),
                    $(Quantity::Real(Real::$real $(($axis))?, factor) => cells.extend(
                        regions.iter().map(|r| (r.real(Real::$real $(($axis))?) * factor).to_bits()),
                    ),)+
                }
            };
        }
        one_loop_each!(Area, Centroid(axis), Mean, Min, Max, Deviation);
    }
    cells
}

/// The table whose batches `make` gives on the worker threads, with at most `max_rows` rows, which
/// `order` may rearrange.
pub(super) fn build(
    quantities: &[Quantity],
    max_rows: usize,
    order: Option<&[usize]>,
    make: impl FnOnce() -> Result<Vec<Vec<u64>>> + Send,
) -> Result<Vec<Column>> {
    let mut columns: Vec<Vec<u64>> =
        quantities.iter().map(|_| Vec::with_capacity(max_rows)).collect();
    let join = |batches: &[Vec<u64>], index: usize, mut bits: Vec<u64>| {
        bits.clear();
        for batch in batches {
            let rows = batch.len() / quantities.len();
            bits.extend_from_slice(&batch[index * rows..][..rows]);
        }
        if let Some(order) = order {
            bits = order.iter().map(|&row| bits[row]).collect();
        }
        bits.shrink_to(2 * bits.len());
        match quantities[index] {
            Quantity::Count(_) => Column::Int(bytemuck::cast_vec(bits)),
            Quantity::Real(..) => Column::Float(bytemuck::cast_vec(bits)),
        }
    };
    // One trip to the worker threads, because waking them takes as long as each step.
    threads::parallel(|| {
        // New pages are slow to touch, so that is done while the device is still at work.
        let touch = |column: &mut Vec<u64>| column.resize(max_rows, 0);
        let batches = rayon::join(make, || columns.par_iter_mut().for_each(touch)).0?;
        Ok(columns
            .into_par_iter()
            .enumerate()
            .map(|(index, bits)| join(&batches, index, bits))
            .collect())
    })?
}
