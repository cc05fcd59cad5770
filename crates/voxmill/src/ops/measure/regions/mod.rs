//! Regions as runs of pixels. Only that list leaves the device, and the host measures each region.

mod columns;
mod hull;
mod moments;
mod polytope;
mod runs;
mod topology;

pub(super) use columns::RunTable;
pub(crate) use hull::{Outline, hull_runs};
pub(super) use moments::{hu_invariants, normalized};
pub(crate) use runs::{Regions, Run, painted};
