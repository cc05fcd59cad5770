//! Shares lines out among work-items, so that every shape fills the device and reads neighbouring
//! addresses together.

use super::Lines;
use crate::backend::Kernels;

/// Neighbouring work-items should together read this many bytes in a row.
const SEGMENT: usize = 128;
/// About the most loads that a work-item takes, which bounds its rounding error and its integer sums.
const LONGEST_RUN: usize = 4096;
/// The fewest loads a work-item for which a larger team pays, and for which a second launch does.
const SHORTEST_RUNS: [usize; 2] = [4, 16];

/// A line is cut into parts, and each part goes to a team of work-items within one group. The
/// teams of neighbouring lines are interleaved, as lanes. See `teams.cl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Teams {
    outer: u64,
    length: u64,
    inner: u64,
    parts: u64,
    lane_bits: u32,
    member_bits: u32,
}

impl Teams {
    /// For work-items that load `step` elements of `size` bytes from a line at a time.
    pub fn new(kernels: &Kernels, lines: Lines, step: usize, size: usize) -> Self {
        let (loads, widest) = (lines.length.div_ceil(step), lines.inner.next_power_of_two());
        let to_fill_device = kernels.gpu().capabilities().compute_units * 4096 / lines.count();
        let to_fill_segments = SEGMENT / (lines.inner * step * size);
        let ways = to_fill_device.max(to_fill_segments).max(loads.div_ceil(LONGEST_RUN));
        let members = ways.min(loads / SHORTEST_RUNS[0]).clamp(1, kernels.group() / widest.min(32));
        let members = 1 << members.ilog2();
        let parts = (ways.min(loads / SHORTEST_RUNS[1]) / members).max(1);
        Self {
            outer: lines.outer as u64,
            length: lines.length as u64,
            inner: lines.inner as u64,
            parts: parts as u64,
            lane_bits: widest.min(kernels.group() / members).ilog2(),
            member_bits: members.ilog2(),
        }
    }

    /// For one line whose parts the host joins, so that more of them cost no launch.
    pub fn spread(kernels: &Kernels, length: usize, step: usize) -> Self {
        let member_bits = kernels.group().ilog2();
        let parts = kernels.striding_groups(length.div_ceil(step * SHORTEST_RUNS[0])) as u64;
        Self { outer: 1, length: length as u64, inner: 1, parts, lane_bits: 0, member_bits }
    }

    pub fn parts(&self) -> usize {
        self.parts as usize
    }

    /// The elements that a work-item takes.
    pub fn share(&self) -> usize {
        self.length.div_ceil(self.parts << self.member_bits) as usize
    }

    pub fn items(&self) -> usize {
        let columns = self.inner.next_multiple_of(1 << self.lane_bits);
        ((self.outer * self.parts * columns) << self.member_bits) as usize
    }
}
