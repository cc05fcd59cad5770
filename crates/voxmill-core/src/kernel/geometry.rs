//! Runs exactly the work-items that were asked for, whatever the size of a work-group.
//!
//! OpenCL 1.2 wants groups that divide the launch. A kernel that cannot tell how full its group is
//! gets a larger launch, whose surplus items return at once. Any other gets smaller groups at the
//! far edges, as in OpenCL 2, from launches of their own.

use super::build::Built;
use super::survey::Survey;
use crate::Shape;
use voxmill_base::{Result, bail};
use voxmill_driver::{Capabilities, Range};

const PREFERRED_GROUP: usize = 256;

/// A launch as the user sees it, x first, and its pieces for the driver.
pub(super) struct Geometry {
    pub global: [usize; 3],
    /// Zeros if the driver chooses the groups.
    pub group_counts: [usize; 3],
    /// Each piece, and the id of its first group.
    pub pieces: Vec<(Range, [usize; 3])>,
}

/// Sizes in (z, y, x) order as OpenCL has them, with 1 for the missing ones.
pub(super) fn xyz(sizes: &[usize]) -> [usize; 3] {
    std::array::from_fn(|axis| *sizes.iter().rev().nth(axis).unwrap_or(&1))
}

pub(super) fn plan(
    global: &[usize],
    local: Option<&[usize]>,
    built: &Built,
    survey: &Survey,
    can: &Capabilities,
) -> Result<Geometry> {
    let items = global.iter().try_fold(1usize, |product, &size| product.checked_mul(size.max(1)));
    if global.len() > 3 || items.is_none_or(|items| items > 1 << 48) {
        bail!(
            Value,
            "global_size is {}, and must have at most 3 axes and 2^48 items",
            Shape(global)
        );
    }
    let (dimensions, size) = (global.len().max(1), xyz(global));
    let range = |offset, size, group| Range { dimensions, offset, size, group };
    let chosen = local.map(|local| checked_group(local, dimensions, built, can)).transpose()?;
    let group = match chosen.or(built.limits.required_group) {
        Some(group) => group,
        None if built.has_guard => preferred_group(size, built.limits.max_group, can),
        None => {
            let pieces = vec![(range([0; 3], size, None), [0; 3])];
            return Ok(Geometry { global: size, group_counts: [0; 3], pieces });
        }
    };
    let group_counts = std::array::from_fn(|axis| size[axis].div_ceil(group[axis]));
    let rounded = std::array::from_fn(|axis| group_counts[axis] * group[axis]);
    // A required size may have more axes than the launch.
    let dimensions =
        dimensions.max(group.iter().rposition(|&side| side > 1).map_or(1, |axis| axis + 1));
    if built.has_guard || rounded == size {
        let whole = Range { dimensions, ..range([0; 3], rounded, Some(group)) };
        return Ok(Geometry { global: size, group_counts, pieces: vec![(whole, [0; 3])] });
    }
    if built.limits.required_group.is_some() || !built.has_hidden && survey.knows_launch {
        let group: Vec<_> = group[..dimensions].iter().rev().copied().collect();
        bail!(
            Value,
            "global_size is {}, and for this kernel must be a multiple of its groups of {}",
            Shape(global),
            Shape(&group)
        );
    }
    let piece = |edges: usize| {
        let whole = |axis: usize| size[axis] / group[axis];
        let pick = |inner: &dyn Fn(usize) -> usize, edge: &dyn Fn(usize) -> usize| {
            std::array::from_fn(
                |axis| if edges >> axis & 1 == 0 { inner(axis) } else { edge(axis) },
            )
        };
        let (covered, rest) =
            (|axis| whole(axis) * group[axis], |axis: usize| size[axis] % group[axis]);
        let range = range(
            pick(&|_| 0, &covered),
            pick(&covered, &rest),
            Some(pick(&|axis| group[axis], &rest)),
        );
        (range, pick(&|_| 0, &whole))
    };
    Ok(Geometry { global: size, group_counts, pieces: (0..8).map(piece).collect() })
}

fn checked_group(
    local: &[usize],
    dimensions: usize,
    built: &Built,
    can: &Capabilities,
) -> Result<[usize; 3]> {
    let (group, shown, most) = (xyz(local), Shape(local), built.limits.max_group);
    if local.len() != dimensions || local.contains(&0) {
        bail!(
            Value,
            "local_size is {shown}, and must have {dimensions} sizes of at least 1, as global_size does"
        );
    }
    if (0..3).any(|axis| group[axis] > can.max_group_sides[axis])
        || group.iter().product::<usize>() > most
    {
        let [x, y, z] = can.max_group_sides;
        bail!(
            Value,
            "local_size is {shown}, and this device allows this kernel {most} items, within ({z}, {y}, {x})"
        );
    }
    if let Some([x, y, z]) = built.limits.required_group.filter(|required| *required != group) {
        bail!(Value, "local_size is {shown}, and the kernel requires ({z}, {y}, {x})");
    }
    Ok(group)
}

/// Wide along x, where memory is contiguous.
fn preferred_group(size: [usize; 3], most: usize, can: &Capabilities) -> [usize; 3] {
    let mut items_left = 1 << most.clamp(1, PREFERRED_GROUP).ilog2();
    let widest = if size[1] * size[2] > 1 { 64 } else { PREFERRED_GROUP };
    std::array::from_fn(|axis| {
        let side = size[axis].next_power_of_two().min(items_left).min(can.max_group_sides[axis]);
        let side = if axis == 0 { side.min(widest) } else { side };
        items_left /= side;
        side
    })
}
