//! The triangles of a piecewise affine map. They are few, so they stay on the host.

use crate::{Array, Device, Result};
use delaunator::{Point, triangulate};
use rayon::prelude::*;
use voxmill_base::bail;
use voxmill_macros::internal_operation;

type Triangle = [[f64; 2]; 3];

fn points_of(array: &Array) -> Result<Vec<[f64; 2]>> {
    let numbers: Vec<f64> = array.to_vec()?;
    Ok(numbers.as_chunks().0.to_vec())
}

/// Delaunay's triangles between points in float64, as rows of three of their indices.
#[internal_operation]
fn delaunay_triangles(points: &Array) -> Result<Array> {
    let points = points_of(points)?;
    if !points.as_flattened().iter().all(|it| it.abs() < 1e100) {
        bail!(Value, "the points must be finite");
    }
    let points: Vec<_> = points.iter().map(|&[x, y]| Point { x, y }).collect();
    let corners: Vec<_> = triangulate(&points).triangles.iter().map(|&it| it as i64).collect();
    Array::from_slice(&Device::cpu(), &[corners.len() / 3, 3], &corners)
}

/// Maps each point by the triangle that holds it, or to (-1, -1) if none does. `sources` and
/// `targets` have the corners of each triangle before and after. All are in float64.
#[internal_operation]
fn mapped_by_triangles(points: &Array, sources: &Array, targets: &Array) -> Result<Array> {
    const SLACK: f64 = 1e-12;
    let (sources, targets) = (points_of(sources)?, points_of(targets)?);
    let triangles: Vec<(&Triangle, &Triangle)> =
        sources.as_chunks().0.iter().zip(targets.as_chunks().0).collect();
    let bounds = |corners: &[[f64; 2]], axis: usize| {
        let widen = |[low, high]: [f64; 2], it: &[f64; 2]| [low.min(it[axis]), high.max(it[axis])];
        corners.iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen)
    };

    // Each cell of a grid lists the triangles whose boxes touch it.
    let (side, extent) = (triangles.len().isqrt() + 1, [0, 1].map(|axis| bounds(&sources, axis)));
    let cell = |at: f64, axis: usize| {
        let [low, high] = extent[axis];
        (((at - low) / (high - low) * side as f64) as usize).min(side - 1)
    };
    let mut cells = vec![Vec::new(); side * side];
    for &(source, target) in &triangles {
        let [xs, ys] = [0, 1].map(|axis| bounds(source, axis).map(|at| cell(at, axis)));
        for y in ys[0]..=ys[1] {
            (xs[0]..=xs[1]).for_each(|x| cells[y * side + x].push((source, target)));
        }
    }

    let mut moved = points_of(points)?;
    let move_one = |point: &mut [f64; 2]| {
        let [x, y] = *point;
        let within = |&([a, b, c], to): &(&Triangle, &Triangle)| {
            let cross = |p: [f64; 2], q: [f64; 2]| {
                (p[0] - a[0]) * (q[1] - a[1]) - (p[1] - a[1]) * (q[0] - a[0])
            };
            let (u, v) = (cross([x, y], *c) / cross(*b, *c), cross(*b, [x, y]) / cross(*b, *c));
            let along =
                |it: usize| to[0][it] + u * (to[1][it] - to[0][it]) + v * (to[2][it] - to[0][it]);
            (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK).then(|| [along(0), along(1)])
        };
        *point = cells[cell(y, 1) * side + cell(x, 0)].iter().find_map(within).unwrap_or([-1.0; 2]);
    };
    moved.par_iter_mut().with_min_len(4096).for_each(move_one);
    Array::from_slice(points.device(), &[moved.len(), 2], moved.as_flattened())
}
