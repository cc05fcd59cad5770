//! How primitives that look at a pixel's neighbours divide a volume among work-items or threads.

use crate::backend::Kernels;
use crate::backend::native::{self, HostBlock, JOB};
use rayon::prelude::*;
use voxmill_base::{Result, interrupt};

/// As in `grid.cl`.
pub(in crate::primitives) const ROWS: usize = 8;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Grid {
    size: [u64; 3],
    lane_bits: u32,
    groups_across: u32,
    groups_down: u32,
    unused: u32,
}

impl Grid {
    pub fn new(kernels: &Kernels, [depth, height, width]: [usize; 3]) -> Self {
        let strips = height.div_ceil(ROWS).next_power_of_two();
        let lanes = width.next_power_of_two().min(64.max(kernels.group() / strips));
        Self::with_tile(kernels, [depth, height, width], lanes, ROWS)
    }

    /// For groups of `lanes` columns, a power of two, and a kernel that defines its own `ROWS`.
    pub fn with_tile(
        kernels: &Kernels,
        [depth, height, width]: [usize; 3],
        lanes: usize,
        rows: usize,
    ) -> Self {
        let strips = height.div_ceil(rows);
        Self {
            size: [width, height, depth].map(|length| length as u64),
            lane_bits: lanes.ilog2(),
            groups_across: width.div_ceil(lanes) as u32,
            groups_down: strips.div_ceil(kernels.group() / lanes) as u32,
            unused: 0,
        }
    }

    pub fn groups(&self) -> usize {
        self.groups_across as usize * self.groups_down as usize * self.size[2] as usize
    }
}

/// Pixels that follow each other in a row.
#[derive(Clone, Copy)]
pub(in crate::primitives) struct Run {
    /// The first one's place in memory.
    pub at: usize,
    /// Its z, y and x.
    pub position: [usize; 3],
}

pub(in crate::primitives) fn strides([_, height, width]: [usize; 3]) -> [usize; 3] {
    [height * width, width, 1]
}

/// A stack of `count` volumes, whose runs `fill` writes. A pixel within `margin` of its row's ends
/// is a run of its own, so that all pixels of a run have their neighbours at the same offsets.
pub(in crate::primitives) fn produce_runs<T: bytemuck::Pod + Send>(
    count: usize,
    extent: [usize; 3],
    margin: usize,
    fill: &(dyn Fn(Run, &mut [&mut [T]]) + Sync),
) -> Result<HostBlock> {
    native::produce(count * extent.iter().product::<usize>(), |stack| {
        sum_over_runs(stack, extent, margin, &|run, targets| {
            fill(run, targets);
            0.0
        });
    })
}

/// The same on an existing stack, from a worker thread. What `visit` returns is added in a fixed order.
pub(in crate::primitives) fn sum_over_runs<T: Send>(
    stack: &mut [T],
    extent: [usize; 3],
    margin: usize,
    visit: &(dyn Fn(Run, &mut [&mut [T]]) -> f64 + Sync),
) -> f64 {
    let ([_, height, width], size) = (extent, extent.iter().product::<usize>());
    let mut jobs: Vec<Vec<&mut [T]>> = (0..size.div_ceil(JOB)).map(|_| Vec::new()).collect();
    for volume in stack.chunks_mut(size.max(1)) {
        jobs.iter_mut().zip(volume.chunks_mut(JOB)).for_each(|(job, piece)| job.push(piece));
    }
    let sum_of_job = |(job, mut pieces): (usize, Vec<&mut [T]>)| {
        interrupt::checkpoint();
        let (mut at, mut sum, mut targets) = (job * JOB, 0.0, Vec::new());
        while !pieces[0].is_empty() {
            let (row, x) = (at / width, at % width);
            let length = if x < margin || x + margin >= width { 1 } else { width - margin - x };
            let length = length.min(pieces[0].len());
            targets.clear();
            targets.extend(pieces.iter_mut().filter_map(|piece| piece.split_off_mut(..length)));
            sum += visit(Run { at, position: [row / height, row % height, x] }, &mut targets);
            at += length;
        }
        sum
    };
    jobs.into_par_iter().enumerate().map(sum_of_job).collect::<Vec<_>>().iter().sum()
}

/// The text of a kernel file, after `real.cl` and `grid.cl`.
macro_rules! grid_source {
    ($name:literal) => {
        $crate::backend::Source {
            name: $name,
            text: concat!(
                include_str!("../../common/real/real.cl"),
                include_str!("../../common/grid/grid.cl"),
                include_str!(concat!($name, ".cl"))
            ),
        }
    };
}
pub(in crate::primitives) use grid_source;
