//! Sparse tables with a row for each pair of labels that touch, lie near or overlap.

use super::nearest;
use crate::ops::common::axes::pixel_size;
use crate::{Array, PerAxis, Result, Table};
use std::collections::HashSet;
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_core::primitives::regions::pairs;
use voxmill_macros::operation;

const OVERLAP_COLUMNS: [&str; 4] = ["label", "other", "intersection", "iou"];

/// Lists each two labels that touch, once, with the size of their contact.
///
/// The columns are `label`, `neighbor`, which is the higher id, and `contact_area`, and the rows are
/// in order of the ids. Labels touch where their pixels share a face, and the contact is the total
/// size of those faces: an area in 3D, a length in 2D and a count in 1D. An oblique contact therefore
/// counts as its staircase. The background is no label.
#[operation(reach = Whole)]
pub fn contact_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// The size of a pixel. With it, contacts are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let columns = pairs::contacts(labels, &pixel_size(labels, &spacing)?)?;
    Ok(Table::new(["label", "neighbor", "contact_area"].into_iter().zip(columns)))
}

/// Lists each label's nearest others, by the distance between centroids.
///
/// The columns are `label`, `neighbor` and `distance`. Each label has `count` rows, or one for every
/// other label if those are fewer. The nearer come first, and of equally near ones the lower id.
#[operation(reach = Whole)]
pub fn nearest_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// How many neighbours to list for each label.
    #[param(default = 1, Positive)]
    count: usize,
    /// The size of a pixel. With it, distances are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let columns = nearest::neighbours(labels, &pixel_size(labels, &spacing)?, count)?;
    Ok(Table::new(["label", "neighbor", "distance"].into_iter().zip(columns)))
}

/// Lists each label of one image with each label of another that it overlaps.
///
/// The columns are `label`, `other`, `intersection`, which is the size of what they share, and `iou`,
/// the intersection over the union. The rows are in order of the ids. The background is no label.
#[operation(reach = Whole)]
pub fn overlap_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// Other labels of the same shape.
    other: &Array,
    /// The size of a pixel. With it, intersections are in its unit, and otherwise counts of pixels.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    Ok(Table::new(OVERLAP_COLUMNS.into_iter().zip(overlaps(labels, other, &spacing)?)))
}

fn overlaps(labels: &Array, other: &Array, spacing: &Option<PerAxis<f64>>) -> Result<[Cells; 4]> {
    let voxel: f64 = pixel_size(labels, spacing)?.iter().product();
    let mut columns = pairs::overlaps(labels, other)?;
    if spacing.is_some() {
        let counts = columns[2].values::<i64>();
        columns[2] = Cells::reals(counts.len(), |row| counts[row] as f64 * voxel)?;
    }
    Ok(columns)
}

/// Matches the labels of two images one to one, by their intersection over union.
///
/// The result is the matching rows of `overlap_table`. Above 0.5 a label can have only one partner.
/// At or below that, pairs are taken from the highest IoU down, and of equal ones the lower ids
/// first, unless either label is already taken.
#[operation(reach = Whole)]
pub fn match_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    labels: &Array,
    /// Other labels of the same shape.
    other: &Array,
    /// The least intersection over union of a match, from 0 to 1.
    #[param(default = 0.5, NonNegative)]
    min_iou: f64,
    /// The size of a pixel. With it, intersections are in its unit, and otherwise counts of pixels.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    if min_iou > 1.0 {
        bail!(Value, "min_iou is {min_iou}, and must be from 0 to 1");
    }
    let columns = overlaps(labels, other, &spacing)?;
    let (ids, shares) =
        ([0, 1].map(|side| columns[side].values::<i64>()), columns[3].values::<f64>());
    let candidates = (0..shares.len()).filter(|&row| shares[row] >= min_iou);
    let (mut rows, mut contested): (Vec<_>, Vec<_>) =
        candidates.partition(|&row| shares[row] > 0.5);
    if !contested.is_empty() {
        let mut taken = ids.map(|ids| rows.iter().map(|&row| ids[row]).collect::<HashSet<_>>());
        contested.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        for row in contested {
            if !taken.iter().zip(ids).any(|(taken, ids)| taken.contains(&ids[row])) {
                taken.iter_mut().zip(ids).for_each(|(taken, ids)| taken.extend([ids[row]]));
                rows.push(row);
            }
        }
        rows.sort_unstable();
    }
    let picked = columns.iter().map(|column| column.picked(&rows)).collect::<Result<Vec<_>>>()?;
    Ok(Table::new(OVERLAP_COLUMNS.into_iter().zip(picked)))
}
