//! The same steps as flow.cl, a row per job.

use super::{Between, Flow, LEAPS, STEPS};
use crate::backend::native::{self, HostBlock, JOB};
use crate::primitives::network::field::{ARROWS, LOGIT, UNIT, part};
use rayon::prelude::*;
use voxmill_base::{Result, interrupt};

#[inline(always)]
fn is_object(voxel: u64) -> bool {
    voxel as i8 > 0
}

/// Fills each row of a volume, given its plane and its place there.
fn by_rows<T: bytemuck::Pod + Send>(
    [depth, height, width]: [usize; 3],
    fill: impl Fn(usize, usize, &mut [T]) + Sync,
) -> Result<HostBlock> {
    native::produce(depth * height * width, |values: &mut [T]| {
        let rows = values.par_chunks_mut(width).with_min_len(JOB.div_ceil(width)).enumerate();
        rows.for_each(|(row, values)| {
            interrupt::checkpoint();
            fill(row / height, row % height, values);
        });
    })
}

struct Walker<'a> {
    field: &'a [u64],
    flow: &'a Flow,
    strides: [i64; 3],
}

impl Walker<'_> {
    /// `visit` gives the result for a voxel of an object, from its place and position.
    fn for_objects<T: bytemuck::Pod + Send>(
        field: &[u64],
        flow: &Flow,
        visit: impl Fn(&Walker, i64, [i64; 3]) -> T + Sync,
    ) -> Result<HostBlock> {
        let [_, height, width] = flow.extent;
        let walker = Walker { field, flow, strides: [height * width, width, 1] };
        by_rows(flow.extent.map(|it| it as usize), |z, y, results: &mut [T]| {
            let first = (z as i64 * height + y as i64) * width;
            for (x, (result, &voxel)) in (0..).zip(results.iter_mut().zip(&field[first as usize..]))
            {
                *result = match is_object(voxel) {
                    true => visit(&walker, first + x, [z as i64, y as i64, x]),
                    false => T::zeroed(),
                };
            }
        })
    }

    /// The arrow along one axis, or 0 if it has stopped, leaves the object or meets its neighbour's.
    #[inline(always)]
    fn open_arrow(&self, at: i64, position: i64, axis: usize) -> i32 {
        let arrow = part(self.field[at as usize], ARROWS + axis);
        let way = i64::from(arrow.signum());
        if arrow == 0 || !(0..self.flow.extent[axis]).contains(&(position + way)) {
            return 0;
        }
        let next = self.field[(at + way * self.strides[axis]) as usize];
        if is_object(next) && part(next, ARROWS + axis) * arrow >= 0 { arrow } else { 0 }
    }

    #[inline(always)]
    fn label_reached(&self, centres: &[u32], mut at: i64, start: [i64; 3]) -> u32 {
        let reach = [0, 1, 2].map(|it| i64::from(self.flow.reach[it]));
        let low = [0, 1, 2].map(|it| (start[it] - reach[it]).max(0));
        let high = [0, 1, 2].map(|it| (start[it] + reach[it]).min(self.flow.extent[it] - 1));
        let mut position = start;
        for step in 0..STEPS {
            if let label @ 1.. = centres[at as usize] {
                return label;
            }
            let (voxel, mut landing, mut target) = (self.field[at as usize], position, 0);
            for axis in 0..3 {
                let arrow = part(voxel, ARROWS + axis);
                let leap = (arrow + UNIT / 2 - i32::from(arrow < 0)) >> UNIT.ilog2();
                landing[axis] = (position[axis] + i64::from(leap)).max(low[axis]).min(high[axis]);
                target += landing[axis] * self.strides[axis];
            }
            if step < LEAPS && target != at && is_object(self.field[target as usize]) {
                (position, at) = (landing, target);
                continue;
            }
            let arrows = [2, 1, 0].map(|axis| (self.open_arrow(at, position[axis], axis), axis));
            let (arrow, axis) = arrows.into_iter().max_by_key(|it| it.0.abs()).unwrap_or_default();
            position[axis] += i64::from(arrow.signum());
            at += i64::from(arrow.signum()) * self.strides[axis];
            if (position[axis] - start[axis]).abs() > reach[axis] {
                return 0;
            }
        }
        0
    }
}

pub(super) fn sinks(field: &[u64], flow: &Flow) -> Result<HostBlock> {
    Walker::for_objects(field, flow, |walker, at, [z, y, x]| {
        let is_stopped = |position, axis| walker.open_arrow(at, position, axis) == 0;
        u32::from(is_stopped(y, 1) && is_stopped(x, 2) && is_stopped(z, 0))
    })
}

pub(super) fn follow(field: &[u64], centres: &[u32], flow: &Flow) -> Result<HostBlock> {
    Walker::for_objects(field, flow, |walker, at, start| walker.label_reached(centres, at, start))
}

pub(super) fn enlarge(
    field: &[u64],
    labels: &[u32],
    table: &[Between],
    [rows, columns, depth, height, width]: [usize; 5],
) -> Result<HostBlock> {
    let share = |it: &Between, side: usize| if side > 0 { it.share } else { 256 - it.share };
    by_rows([depth, height, width], |z, y, fine: &mut [u32]| {
        let (z, y) = (&table[z], &table[depth + y]);
        let starts = [0, 1, 2, 3]
            .map(|it| (z.voxels[it / 2] as usize * rows + y.voxels[it % 2] as usize) * columns);
        for (fine, x) in fine.iter_mut().zip(&table[depth + height..]) {
            let voxels: [_; 8] =
                std::array::from_fn(|it| starts[it / 2] + x.voxels[it % 2] as usize);
            let found = voxels.map(|at| labels[at]);
            if found == [found[0]; 8] {
                *fine = found[0];
            } else if z.middle * y.middle * x.middle > 0 {
                *fine = found[(4 * z.middle + 2 * y.middle + x.middle - 7) as usize];
            } else {
                let shares: [_; 8] = std::array::from_fn(|it| {
                    share(z, it & 4) * share(y, it & 2) * share(x, it & 1)
                });
                *fine = label_between(found, shares, voxels.map(|at| part(field[at], LOGIT)));
            }
        }
    })
}

/// The label with the greatest share, where the logit is positive. A dropped voxel counts against it.
fn label_between(labels: [u32; 8], shares: [i32; 8], logits: [i32; 8]) -> u32 {
    let signed = |it: usize| if labels[it] > 0 { logits[it] } else { -logits[it].abs() };
    if (0..8).map(|it| shares[it] * signed(it)).sum::<i32>() <= 0 {
        return 0;
    }
    let total =
        |label: &u32| (0..8).filter(|&it| labels[it] == *label).map(|it| shares[it]).sum::<i32>();
    labels.into_iter().rev().filter(|&it| it > 0).max_by_key(total).unwrap_or(0)
}
