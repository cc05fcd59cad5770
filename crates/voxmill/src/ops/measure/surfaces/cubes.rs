//! The triangles in a cube, found by following the contour over its faces.
//!
//! A face with two high corners on a diagonal is settled by the asymptotic decider (Nielson and
//! Hamann, 1991). Neighbouring cubes agree on it, so the surface has no cracks.

use super::cells::segments;
use std::sync::OnceLock;

/// An edge is three times its first corner plus its axis. Corners are in row-major order.
pub(super) const EDGES: usize = 24;

/// A closed line around the cube, which is spanned by a fan of triangles.
pub(super) struct Loop {
    pub edges: Vec<usize>,
    /// Whether the fan needs a vertex in the middle. Otherwise it spreads from the first edge.
    pub has_hub: bool,
}

/// What a step along an axis adds to a corner.
pub(super) fn step(axis: usize) -> usize {
    4 >> axis
}

/// A face's corners, anticlockwise as seen from outside.
fn corners(face: usize) -> [usize; 4] {
    let (axis, is_far) = (face / 2, face % 2 == 1);
    let (u, v) = (step((axis + 1) % 3), step((axis + 2) % 3));
    if is_far { [0, u, u + v, v].map(|it| it + step(axis)) } else { [0, v, u + v, u] }
}

fn sides(face: usize) -> [usize; 4] {
    let corners = corners(face);
    std::array::from_fn(|side| {
        let (a, b) = (corners[side], corners[(side + 1) % 4]);
        3 * a.min(b) + 2 - (a ^ b).ilog2() as usize
    })
}

/// `high` has a bit for each corner, and `joined` one for each face whose high corners are joined.
fn traced(high: usize, joined: usize) -> Vec<Loop> {
    let mut next = [None; EDGES];
    for face in 0..6 {
        let is_high = corners(face).map(|corner| (high >> corner) & 1 == 1);
        for [from, to] in segments(is_high, (joined >> face) & 1 == 1) {
            next[sides(face)[from]] = Some(sides(face)[to]);
        }
    }
    let share_a_face = |a, b| (0..6).map(sides).any(|it| it.contains(&a) && it.contains(&b));
    let mut loops = Vec::new();
    for first in 0..EDGES {
        let (mut at, mut edges) = (first, Vec::new());
        while let Some(following) = next[at].take() {
            edges.push(at);
            at = following;
        }
        // A spoke that lay in a face could coincide with one of the next cube's.
        let count = edges.len();
        let is_clear = |&apex: &usize| {
            (2..count - 1).all(|by| !share_a_face(edges[apex], edges[(apex + by) % count]))
        };
        let apex = (0..count).find(is_clear);
        if count > 0 {
            edges.rotate_left(apex.unwrap_or(0));
            loops.push(Loop { edges, has_hub: apex.is_none() });
        }
    }
    loops
}

/// The loops in a cube whose corners lie so far above the level.
pub(super) fn loops(heights: &[f64; 8]) -> &'static [Loop] {
    static CASES: [OnceLock<Vec<Loop>>; 256 * 64] = [const { OnceLock::new() }; 256 * 64];
    let high = (0..8).map(|corner| usize::from(heights[corner] > 0.0) << corner).sum::<usize>();
    let is_joined = |face| {
        let [a, b, c, d] = corners(face).map(|corner| heights[corner]);
        let is_saddle =
            ((a > 0.0) == (c > 0.0)) & ((b > 0.0) == (d > 0.0)) & ((a > 0.0) != (b > 0.0));
        is_saddle && if a > 0.0 { a * c >= b * d } else { b * d >= a * c }
    };
    let joined = (0..6).map(|face| usize::from(is_joined(face)) << face).sum::<usize>();
    CASES[joined * 256 + high].get_or_init(|| traced(high, joined))
}
