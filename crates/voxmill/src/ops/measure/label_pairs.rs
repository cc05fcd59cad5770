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
/// Labels touch where their pixels share a face, and the contact is the total size of those faces:
/// an area in 3D, a length in 2D and a count in 1D. An oblique contact therefore counts as its
/// staircase. The background is no label.
///
/// Returns a table with the columns `label`, `neighbor`, which is the higher id, and
/// `contact_area`. The rows are in order of the ids.
///
/// ```pycon
/// >>> table = vm.contact_table([[1, 2, 2], [1, 2, 3]])
/// >>> print(table["label"], table["neighbor"], table["contact_area"])
/// [1 2] [2 3] [2. 2.]
/// ```
///
/// See also `nearest_table`, `expand_labels` and `find_boundaries`.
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
/// Each label has `count` rows, or one for every other label if those are fewer. The nearer come
/// first, and of equally near ones the lower id.
///
/// Returns a table with the columns `label`, `neighbor` and `distance`.
///
/// ```pycon
/// >>> table = vm.nearest_table([1, 0, 2, 0, 0, 3])
/// >>> print(table["label"], table["neighbor"], table["distance"])
/// [1 2 3] [2 1 2] [2. 2. 3.]
/// ```
///
/// See also `contact_table` and `regionprops_table`.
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
/// The background is no label.
///
/// Returns a table with the columns `label`, `other`, `intersection`, which is the size of what
/// they share, and `iou`, the intersection over the union. The rows are in order of the ids.
///
/// ```pycon
/// >>> table = vm.overlap_table([1, 1, 1, 1, 0], [5, 6, 6, 6, 6])
/// >>> print(table["label"], table["other"], table["intersection"], table["iou"])
/// [1 1] [5 6] [1 3] [0.25 0.6 ]
/// ```
///
/// See also `match_table` and `manders_coloc_coeff`.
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
/// Above an IoU of 0.5, a label can have only one partner. At or below that, pairs are taken from
/// the highest IoU down, and of equal ones the lower ids first, unless either label is already
/// taken.
///
/// Returns a table with those rows of `overlap_table` that are matches.
///
/// ```pycon
/// >>> table = vm.match_table([1, 1, 1, 1, 0], [5, 6, 6, 6, 6])
/// >>> print(table["label"], table["other"], table["iou"])
/// [1] [6] [0.6]
/// ```
///
/// See also `overlap_table` and `nearest_table`.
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
