//! The pixels in a region's convex hull, and its longest diameter. Points are in half pixels.

use super::polytope::{Facet, Point, polygon, polyhedron};
use super::runs::{Run, bounds};

/// What a hull is drawn around, and what it holds.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    /// Whether it goes around the middles of the pixels' sides, and not their centres.
    pub around_sides: bool,
    /// Whether it holds the pixels whose centres lie exactly on it.
    pub is_closed: bool,
}

impl Outline {
    pub const USUAL: Self = Self { around_sides: true, is_closed: true };
}

/// Sorted points among which are all corners of the hull.
fn candidates(runs: &[Run], is_solid: bool, around_sides: bool) -> Vec<Point> {
    let (mut points, mut ends) = (Vec::new(), Vec::new());
    for plane in runs.chunk_by(|a, b| a.z == b.z) {
        ends.clear();
        for row in plane.chunk_by(Run::shares_row) {
            let along = [row[0].start, row[row.len() - 1].end - 1];
            ends.extend(along.map(|x| [row[0].z, row[0].y, x].map(|it| 2 * i64::from(it))));
        }
        ends.dedup();
        let corners = polygon(&ends);
        if !around_sides {
            points.extend(corners);
            continue;
        }
        let sides =
            |&[z, y, x]: &Point| [[z, y - 1, x], [z, y + 1, x], [z, y, x - 1], [z, y, x + 1]];
        let mut widened: Vec<_> = corners.iter().flat_map(sides).collect();
        widened.sort_unstable();
        widened.dedup();
        points.extend(polygon(&widened));
        if is_solid {
            points.extend(corners.iter().flat_map(|&[z, y, x]| [[z - 1, y, x], [z + 1, y, x]]));
        }
    }
    points.sort_unstable();
    points
}

/// A polygon's facets stand upright on its edges.
fn facets(runs: &[Run], ndim: usize, around_sides: bool) -> Vec<Facet> {
    let points = candidates(runs, ndim == 3, around_sides);
    if ndim == 3 {
        return polyhedron(&points);
    }
    let corners = polygon(&points);
    let edges = corners.iter().zip(corners.iter().cycle().skip(1)).filter(|_| corners.len() > 2);
    edges.map(|(&a, &b)| Facet::new([a, b, [a[0] + 1, a[1], a[2]]])).collect()
}

/// The pixels whose centres lie in the hull of some runs. A hull without an inside has none.
pub(crate) fn hull_runs(runs: &[Run], ndim: usize, outline: Outline) -> Vec<Run> {
    let (facets, [planes, lines, columns]) =
        (facets(runs, ndim, outline.around_sides), bounds(runs));
    let (mut filled, mut cut) = (Vec::new(), Vec::<&Facet>::new());
    for z in planes {
        // The facets that meet a plane are all that bound the hull in it.
        let level = 2 * i64::from(z);
        cut.clear();
        cut.extend(facets.iter().filter(|facet| {
            facet.corners.iter().any(|it| it[0] <= level)
                && facet.corners.iter().any(|it| it[0] >= level)
        }));
        for y in lines.clone().filter(|_| !cut.is_empty()) {
            let (mut first, mut last) = (i64::from(columns.start), i64::from(columns.end) - 1);
            for Facet { normal, limit, .. } in &cut {
                let room = limit
                    - i64::from(!outline.is_closed)
                    - normal[0] * level
                    - normal[1] * 2 * i64::from(y);
                match 2 * normal[2] {
                    0 if room < 0 => last = -1,
                    slope @ 1.. if slope * last > room => last = room.div_euclid(slope),
                    slope @ ..0 if slope * first > room => first = -room.div_euclid(-slope),
                    _ => {}
                }
                if first > last {
                    break;
                }
            }
            filled.extend((first <= last).then(|| Run {
                z,
                y,
                start: first as i32,
                end: last as i32 + 1,
            }));
        }
    }
    filled
}

/// The longest distance between the middles of the faces of a volume's voxels.
pub(super) fn diameter(runs: &[Run], spacing: [f64; 3]) -> f64 {
    let mut corners: Vec<_> = facets(runs, 3, true).iter().flat_map(|it| it.corners).collect();
    corners.sort_unstable();
    corners.dedup();
    let squared = |a: &Point, b: &Point| {
        (0..3).map(|axis| ((a[axis] - b[axis]) as f64 * spacing[axis]).powi(2)).sum::<f64>()
    };
    let pairs =
        corners.iter().enumerate().flat_map(|(at, a)| corners[..at].iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| squared(a, b)).fold(0.0, f64::max).sqrt() / 2.0
}
