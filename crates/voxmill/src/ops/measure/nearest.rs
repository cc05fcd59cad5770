//! Each label's nearest others by centroid. The device measures the centroids, and the
//! host searches a k-d tree of them.

use crate::Array;
use nabo::{KDTree, NotNan};
use rayon::prelude::*;
use voxmill_base::{Result, bail, interrupt, threads, try_reserve};
use voxmill_core::primitives::regions::measure::{Cells, Count, Quantity, Real, measure};

/// The tree's points lie on a grid with this many steps to a pixel's longest side. It cannot split points
/// that are nearly equal, and it only finds candidates, which are then ranked by their true distance.
const GRID: f64 = (1 << 18) as f64;
/// More than the grid can change a distance, in its steps.
const SLACK: f64 = 4.0;
/// The tree numbers its nodes in 30 bits.
const MAX_LABELS: usize = 1 << 28;
const LABELS_PER_TASK: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Point(pub [NotNan<f64>; 3]);

impl nabo::Point<f64> for Point {
    const DIM: u32 = 3;

    fn set(&mut self, axis: u32, value: NotNan<f64>) {
        self.0[axis as usize] = value;
    }

    fn get(&self, axis: u32) -> NotNan<f64> {
        self.0[axis as usize]
    }
}

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Neighbour {
    distance: f64,
    row: usize,
}

/// Each label's id `count` times, or as often as there are others; a neighbour's id; and its
/// distance. The nearer come first, and of equally near ones the lower id.
pub(super) fn neighbours(labels: &Array, spacing: &[f64], count: usize) -> Result<[Cells; 3]> {
    let centroid = (3 - labels.ndim()..3).map(|axis| Quantity::Real(Real::Centroid(axis)));
    let quantities: Vec<_> = centroid.chain([Quantity::Count(Count::Label)]).collect();
    // In pixels, so that labels on a lattice tie exactly whatever the spacing.
    let columns = measure(labels, None, &vec![1.0; labels.ndim()], &quantities)?;
    let ids = columns[labels.ndim()].values::<i64>();
    if ids.len() > MAX_LABELS {
        bail!(
            Value,
            "there are {} labels, and neighbours are found among at most {MAX_LABELS}",
            ids.len()
        );
    }
    let longest = spacing.iter().fold(0.0, |most, &size| size.max(most));
    let axes: Vec<_> = columns
        .iter()
        .zip(spacing)
        .map(|(it, size)| (it.values::<f64>(), size / longest))
        .collect();
    let point = |row: usize| {
        let on_grid =
            |axis: &(&[f64], f64)| NotNan::new((axis.0[row] * axis.1 * GRID).round()).ok();
        Point([0, 1, 2].map(|axis| axes.get(axis).and_then(on_grid).unwrap_or_default()))
    };
    let distance = |a: usize, b: usize| {
        axes.iter().map(|(at, size)| ((at[a] - at[b]) * size).powi(2)).sum::<f64>().sqrt()
    };

    let points: Vec<_> = (0..ids.len()).map(point).collect();
    let (tree, count) = (KDTree::new(&points), count.min(ids.len().saturating_sub(1)));
    let search = |own: usize, found: &mut Vec<Neighbour>| {
        let mut asked = count + 2;
        loop {
            let candidates = tree.knn(asked.min(ids.len()) as u32, &points[own]);
            let others = candidates.iter().map(|it| it.index as usize).filter(|&row| row != own);
            found.clear();
            found.extend(others.map(|row| Neighbour { distance: distance(own, row), row }));
            found.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.row.cmp(&b.row)));
            let searched = candidates.last().map_or(0.0, |last| last.dist2.sqrt());
            if asked >= ids.len() || searched > found[count - 1].distance * GRID + SLACK {
                return;
            }
            asked *= 3;
        }
    };
    let (rows, each) = (ids.len().saturating_mul(count), count.max(1));
    let mut all = try_reserve::zeros::<Neighbour>(rows)?;
    threads::parallel(|| {
        all.par_chunks_mut(LABELS_PER_TASK * each).enumerate().for_each(|(job, lists)| {
            interrupt::checkpoint();
            let mut found = Vec::new();
            for (own, list) in (job * LABELS_PER_TASK..).zip(lists.chunks_mut(each)) {
                search(own, &mut found);
                list.copy_from_slice(&found[..count]);
            }
        });
    })?;
    Ok([
        Cells::ints(rows, |row| ids[row / each])?,
        Cells::ints(rows, |row| ids[all[row].row])?,
        Cells::reals(rows, |row| all[row].distance * longest)?,
    ])
}
