//! Labels as polygons.

mod tracing;

pub(crate) use tracing::{Corner, Ring};

use super::regions::{Regions, Run};
use crate::internal::Deferral;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::label_inputs::checked_labels;
use crate::{Array, PerAxis, Result, Table};
use rayon::prelude::*;
use voxmill_base::{bail, threads};
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_core::tiling::{Pass, Tile};
use voxmill_macros::operation;

/// Traces each label's outline as polygons, along the edges of its pixels.
///
/// The polygons cover exactly the label's pixels, so they have its area. Each piece of a label has
/// a polygon, whose ring 0 is its outside and whose further rings are its holes. Pixels that touch
/// only at a corner are separate pieces, and no ring touches itself. With the first row at the top,
/// an outside runs clockwise and a hole the other way. A ring's first corner is not repeated at its
/// end. A stack is outlined plane by plane. The first pixel's centre is at 0, as for a centroid, so
/// its corners are at -0.5 and 0.5. `voxmill run` writes the result for QuPath or ImageJ.
///
/// Returns a table with a row for each corner, and the columns `label`, `polygon`, `ring`, and
/// `position-0` and so on for each axis. Polygons are numbered from 0 through the whole table.
///
/// ```pycon
/// >>> table = vm.find_outlines([[7, 7, 0], [7, 7, 0]])
/// >>> print(table["label"], table["position-0"], table["position-1"])
/// [7 7 7 7] [-0.5 -0.5  1.5  1.5] [-0.5  1.5  1.5 -0.5]
/// ```
///
/// See also `find_contours` and `find_boundaries`.
#[operation(reach = Passes, gives = Outlines)]
pub fn find_outlines(
    /// Labels or a mask, of 2 or 3 axes. 0 is the background.
    label_image: &Array,
    /// The size of a pixel. With it, the positions are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let outlines = outlines_of(label_image)?;
    let sizes = pixel_size(label_image, &spacing)?;
    let polygons = outlines.iter().flat_map(|it| it.polygons.iter().map(move |rings| (it, rings)));
    let mut rows = Vec::new();
    for ((outline, rings), polygon) in polygons.zip(0u32..) {
        for (corners, ring) in rings.iter().zip(0u32..) {
            let row = |&[x, y]: &Corner| ([outline.label, polygon, ring], [outline.z, y, x]);
            rows.extend(corners.iter().map(row));
        }
    }
    let mut columns = Vec::new();
    for (at, name) in ["label", "polygon", "ring"].into_iter().enumerate() {
        columns.push((name.to_owned(), Cells::ints(rows.len(), |row| rows[row].0[at].into())?));
    }
    for (axis, size) in sizes.iter().enumerate() {
        let at = axis + 3 - sizes.len();
        let position = |row: usize| (f64::from(rows[row].1[at]) - TO_CENTRE[at]) * size;
        columns.push((format!("position-{axis}"), Cells::reals(rows.len(), position)?));
    }
    Ok(Table::new(columns))
}

/// How far the first pixel's centre lies from the origin of an outline, along z, y and x.
const TO_CENTRE: [f64; 3] = [0.0, 0.5, 0.5];

/// One label in one plane.
pub(crate) struct Outline {
    pub label: u32,
    pub z: i32,
    /// Each is its outside, and then its holes.
    pub polygons: Vec<Vec<Ring>>,
}

/// In the order of their labels, and then of their planes.
pub(crate) fn outlines_of(labels: &Array) -> Result<Vec<Outline>> {
    if !(2..=3).contains(&labels.ndim()) {
        bail!(Value, "the image has {} axes, and must have 2 or 3", labels.ndim());
    }
    Regions::extent_of(checked_labels("label_image", labels)?)?;
    let of_tile = |tile: &Tile| {
        let origin = [3, 2, 1].map(|back| {
            tile.region.len().checked_sub(back).map_or(0, |at| tile.region[at].start as u32)
        });
        labelled_runs(&tile.arrays()?[0], origin)
    };
    let mut runs = match labels.is_deferred() {
        true => Pass::new("outlines", &[labels])
            .survey(of_tile, |parts| Ok(parts.collect::<Result<Vec<_>>>()?.concat()))?
            .unwrap_or_default(),
        false => labelled_runs(labels, [0; 3])?,
    };
    threads::parallel(|| {
        runs.par_sort_unstable();
        // The edges of tiles cut runs in two.
        runs.dedup_by(|next, run| {
            let goes_on = next[..3] == run[..3] && next[3] == run[4];
            run[4] = if goes_on { next[4] } else { run[4] };
            goes_on
        });
        let traced = |runs: &[LabelledRun]| {
            let run = |it: &LabelledRun| {
                let [_, z, y, start, end] = it.map(u32::cast_signed);
                Run { z, y, start, end }
            };
            let polygons = tracing::polygons(&Vec::from_iter(runs.iter().map(run)));
            Outline { label: runs[0][0], z: runs[0][1].cast_signed(), polygons }
        };
        runs.par_chunk_by(|a, b| a[..2] == b[..2]).map(traced).collect()
    })
}

/// A run's label, z, y, start and end.
type LabelledRun = [u32; 5];

fn labelled_runs(labels: &Array, [z, y, x]: [u32; 3]) -> Result<Vec<LabelledRun>> {
    let (ids, runs) = Regions::raster_runs(labels)?;
    let moved = |(id, run): (u32, Run)| {
        let own = [run.z, run.y, run.start, run.end].map(i32::cast_unsigned);
        [id, own[0] + z, own[1] + y, own[2] + x, own[3] + x]
    };
    Ok(ids.into_iter().zip(runs).map(moved).collect())
}

/// The outlines in rows of a table from [`find_outlines`], whose pixels have these sizes.
pub(crate) fn outlines_in(table: &Table, sizes: &[f64]) -> Vec<(usize, Outline)> {
    let [polygons, rings] = ["polygon", "ring"].map(|name| table.reals(name));
    let [frames, channels] = ["frame", "channel"].map(|name| table.reals(name));
    let along = |at: usize| {
        let Some(axis) = (at + sizes.len()).checked_sub(3) else { return vec![0; table.len()] };
        let positions = table.reals(&format!("position-{axis}")).into_iter();
        positions.map(|it| (it / sizes[axis] + TO_CENTRE[at]).round() as i32).collect()
    };
    let ([z, y, x], labels) = ([0, 1, 2].map(along), table.ids());
    let key = |row: usize| (labels[row], z[row], frames.get(row), channels.get(row));
    let rows = Vec::from_iter(0..table.len());
    let polygon = |rows: &[usize]| {
        let rings = rows.chunk_by(|&a, &b| rings[a] == rings[b]);
        rings.map(|ring| ring.iter().map(|&row| [x[row], y[row]]).collect()).collect()
    };
    let outline = |rows: &[usize]| {
        let polygons = rows.chunk_by(|&a, &b| polygons[a] == polygons[b]).map(polygon).collect();
        (rows[0], Outline { label: labels[rows[0]] as u32, z: z[rows[0]], polygons })
    };
    rows.chunk_by(|&a, &b| key(a) == key(b)).map(outline).collect()
}
