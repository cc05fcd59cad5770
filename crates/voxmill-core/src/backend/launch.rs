//! Launching the primitives' OpenCL kernels, in pieces that end before a watchdog does.
//!
//! Windows resets a GPU that one launch keeps busy for two seconds, and other systems with a display
//! wait little longer. No group depends on another, so a launch can be cut between any two.

use super::Gpu;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Program, Range};

/// A step is a multiplication and an addition with their loads, and takes about so long at 1 GHz.
const STEP: Duration = Duration::from_nanos(4);
/// What a launch may give each lane of a compute unit to do, which is about a quarter of a second.
const STEPS_A_LANE: usize = 1 << 26;
/// What covers a work-item that moves a few dozen values, wherever they lie in a slow memory.
const USUAL_STEPS: usize = 1 << 10;
/// How much longer a step in float64 is taken to last.
const FLOAT64_WEIGHT: usize = 8;
/// The most that a striding work-item takes, so that a long launch has groups to be cut between.
const MOST_STRIDES: usize = 1 << 10;

thread_local! {
    static IS_SPLITTING_ALL: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work` with this thread's launches cut in three however short they are, to check the cutting.
pub fn with_split_launches<R>(work: impl FnOnce() -> R) -> R {
    let outer = IS_SPLITTING_ALL.replace(true);
    let result = work();
    IS_SPLITTING_ALL.set(outer);
    result
}

/// A built program, ready to launch.
#[derive(Clone)]
pub(crate) struct Kernels {
    gpu: Gpu,
    program: Arc<Program>,
    group: usize,
    /// What a work-item takes, and how much each of those weighs.
    steps: usize,
    weight: usize,
}

impl Kernels {
    pub(super) fn new(gpu: Gpu, program: Arc<Program>, group: usize) -> Self {
        Self { gpu, program, group, steps: 0, weight: 1 }
    }

    pub fn gpu(&self) -> Gpu {
        self.gpu
    }

    /// Work-items in its kernels' groups: usually 64, 128 or 256. `GROUP` in OpenCL C.
    pub fn group(&self) -> usize {
        self.group
    }

    /// For a kernel whose work-items loop, and take up to about so many steps each.
    pub fn costing(&self, steps: usize) -> Self {
        Self { steps, ..self.clone() }
    }

    /// For a program that uses this type.
    pub fn computing_in(self, dtype: DType) -> Self {
        let is_wide = dtype.float_result() == DType::F64;
        Self { weight: if is_wide { FLOAT64_WEIGHT } else { self.weight }, ..self }
    }

    /// Groups for a kernel that strides over `items` and then merges once a group.
    pub fn striding_groups(&self, items: usize) -> usize {
        let (needed, units) = (items.div_ceil(self.group), self.gpu.capabilities().compute_units);
        needed.clamp(1, (units * 8).max(needed / MOST_STRIDES))
    }

    /// Launches so many groups of a kernel that strides over `items`, at `steps` each.
    pub fn run_striding(
        &self,
        name: &str,
        [items, steps]: [usize; 2],
        arguments: &[Argument],
    ) -> Result<()> {
        let groups = self.striding_groups(items);
        let strides = items.div_ceil(groups * self.group);
        self.costing(strides.saturating_mul(steps)).run_groups(name, groups, arguments)
    }

    /// Launches at least `items` work-items.
    pub fn run_items(&self, name: &str, items: usize, arguments: &[Argument]) -> Result<()> {
        self.run_groups(name, items.div_ceil(self.group), arguments)
    }

    pub fn run_groups(&self, name: &str, groups: usize, arguments: &[Argument]) -> Result<()> {
        self.run_groups_of(name, [groups, self.group], arguments)
    }

    /// For a kernel that does not fix the size of its groups.
    pub fn run_groups_of(
        &self,
        name: &str,
        [groups, items]: [usize; 2],
        arguments: &[Argument],
    ) -> Result<()> {
        let can = self.gpu.capabilities();
        let steps = self.steps.saturating_mul(self.weight).max(USUAL_STEPS).saturating_mul(items);
        let share = match IS_SPLITTING_ALL.get() {
            true => groups.div_ceil(3).max(1),
            false => groups_a_launch(groups, steps, [can.compute_units, can.lanes]),
        };
        for first in (0..groups).step_by(share) {
            let count = share.min(groups - first);
            // `GROUP_ID` and `GROUP_COUNT` in the prelude add the offsets along y and z.
            let range = Range {
                dimensions: 3,
                offset: [0, first, groups - count],
                size: [count * items, 1, 1],
                group: Some([items, 1, 1]),
            };
            let lane_steps = steps.saturating_mul(count.div_ceil(can.compute_units)) / can.lanes;
            let longest = STEP.saturating_mul(lane_steps.try_into().unwrap_or(u32::MAX));
            self.gpu.launch(&self.program, name, arguments, &range, Some(longest))?;
            if count < groups {
                self.gpu.flush()?;
            }
        }
        Ok(())
    }
}

/// The pieces are about equal, and give every compute unit as many groups of `steps` steps.
fn groups_a_launch(groups: usize, steps: usize, [units, lanes]: [usize; 2]) -> usize {
    let most = (STEPS_A_LANE.saturating_mul(lanes) / steps).max(1) * units;
    groups.div_ceil(groups.div_ceil(most).max(1)).max(1).next_multiple_of(units)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEAK: [usize; 2] = [24, 8];
    const STRONG: [usize; 2] = [132, 64];

    #[test]
    fn a_long_launch_is_cut_to_fit_the_device() {
        // A product of matrices with sides of 8192, in tiles of 128.
        let (groups, steps) = (64 * 64, 128 * 128 * 8192);
        assert_eq!(groups_a_launch(groups, steps, WEAK), 24 * 4);
        assert!(groups_a_launch(groups, steps, STRONG) >= groups);
        assert_eq!(groups_a_launch(groups, usize::MAX, WEAK), 24);
    }

    #[test]
    fn an_ordinary_launch_stays_whole() {
        for (pixels, device) in [(0, WEAK), (1 << 23, WEAK), (1 << 29, STRONG)] {
            assert!(
                groups_a_launch(pixels / 256, 256 * USUAL_STEPS, device) >= (pixels / 256).max(1)
            );
        }
    }
}
