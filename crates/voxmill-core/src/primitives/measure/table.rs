//! Turns regions into columns. With tens of thousands of regions this takes longer than a GPU
//! needs to measure them, so it is done in batches on all threads.

use super::{Column, Quantity, Real, Region};
use rayon::prelude::*;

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

/// Joins batches into columns, whose rows `order` may rearrange. Call it on the worker threads.
pub(super) fn join(
    batches: &[Vec<u64>],
    quantities: &[Quantity],
    order: Option<&[usize]>,
) -> Vec<Column> {
    let column = |(index, quantity): (usize, &Quantity)| {
        let part = |batch: &Vec<u64>| batch.len() / quantities.len();
        let parts: Vec<_> =
            batches.iter().map(|batch| &batch[index * part(batch)..][..part(batch)]).collect();
        let mut bits = parts.concat();
        if let Some(order) = order {
            bits = order.iter().map(|&row| bits[row]).collect();
        }
        match quantity {
            Quantity::Count(_) => Column::Int(bytemuck::cast_vec(bits)),
            Quantity::Real(..) => Column::Float(bytemuck::cast_vec(bits)),
        }
    };
    quantities.par_iter().enumerate().map(column).collect()
}
