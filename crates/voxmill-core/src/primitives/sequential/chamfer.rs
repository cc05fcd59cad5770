//! Distances in steps by two sweeps (Rosenfeld and Pfaltz, 1966), whose order decides ties.

use super::Padded;
use crate::Array;
use voxmill_base::{Result, interrupt};

/// The steps from each pixel to a false one of a bool mask, and that one's row-major position, both
/// as uint32. The first sweep looks along `earlier` (z, y, x), and the second the opposite way. A
/// pixel that neither reaches has the greatest value and its own position.
pub fn distances(mask: &Array, earlier: &[[i64; 3]]) -> Result<(Array, Array)> {
    let grid = Padded::around(mask, earlier)?;
    let (mut steps, mut nearest) = (grid.fetch(mask, 1u32)?, vec![0; grid.size]);
    steps.iter_mut().for_each(|it| *it = it.wrapping_neg());
    grid.rows().flatten().zip(0u32..).for_each(|(at, position)| nearest[at] = position);
    let (offsets, rows) = (grid.offsets(earlier), Vec::from_iter(grid.rows()));
    let mut visit = |at: usize, sign: isize| {
        if steps[at] == 0 {
            return;
        }
        for near in offsets.iter().map(|offset| at.wrapping_add_signed(sign * offset)) {
            if steps[near].saturating_add(1) < steps[at] {
                (steps[at], nearest[at]) = (steps[near] + 1, nearest[near]);
            }
        }
    };
    rows.iter().cloned().flatten().for_each(|at| visit(at, 1));
    interrupt::check()?;
    rows.iter().cloned().flatten().rev().for_each(|at| visit(at, -1));
    Ok((grid.store(steps)?, grid.store(nearest)?))
}
