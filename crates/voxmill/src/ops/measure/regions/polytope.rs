//! Convex hulls of whole-numbered points, in exact arithmetic.
//!
//! Andrew's monotone chain in a plane, and in space Quickhull (Barber, Dobkin and Huhdanpaa, 1996).
//! Each product has one factor from each axis, so it is bounded by the image's size.

use rustc_hash::FxHashMap;

/// Along z, y and x.
pub(super) type Point = [i64; 3];

fn difference(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: Point, b: Point) -> i64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn normal([origin, a, b]: [Point; 3]) -> Point {
    let (a, b) = (difference(a, origin), difference(b, origin));
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// A triangle of a hull, within which `dot(normal, point) <= limit`.
#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub corners: [Point; 3],
    pub normal: Point,
    pub limit: i64,
}

impl Facet {
    pub fn new(corners: [Point; 3]) -> Self {
        let normal = normal(corners);
        Self { corners, normal, limit: dot(normal, corners[0]) }
    }

    fn height(&self, point: Point) -> i64 {
        dot(self.normal, point) - self.limit
    }
}

/// The corners, in order, of the hull of sorted points that have the same z.
pub(super) fn polygon(points: &[Point]) -> Vec<Point> {
    let mut corners = Vec::new();
    let mut chain = |points: &mut dyn Iterator<Item = &Point>| {
        let first = corners.len();
        for &point in points {
            while matches!(corners[first..], [.., a, b] if normal([a, b, point])[0] <= 0) {
                corners.pop();
            }
            corners.push(point);
        }
        corners.pop();
    };
    if points.len() < 2 {
        return points.to_vec();
    }
    chain(&mut points.iter());
    chain(&mut points.iter().rev());
    corners
}

/// Four of the points that span a volume, of which the last lies below the first three.
fn simplex(points: &[Point]) -> Option<[usize; 4]> {
    let best = |score: &dyn Fn(Point) -> i64| {
        (0..points.len()).max_by_key(|&it| score(points[it])).filter(|&it| score(points[it]) > 0)
    };
    let size = |vector: Point| vector.iter().map(|it| it.abs()).sum();
    let b = best(&|it| size(difference(it, points[0])))?;
    let c = best(&|it| size(normal([points[0], points[b], it])))?;
    let base = Facet::new([points[0], points[b], points[c]]);
    let d = best(&|it| base.height(it).abs())?;
    Some(if base.height(points[d]) < 0 { [0, b, c, d] } else { [0, c, b, d] })
}

struct Face {
    facet: Facet,
    corners: [usize; 3],
    /// Points above it that no other face lists.
    outside: Vec<usize>,
    is_hidden: bool,
}

struct Quickhull<'a> {
    points: &'a [Point],
    faces: Vec<Face>,
    /// The face that runs along each directed edge.
    owners: FxHashMap<[usize; 2], usize>,
}

impl Quickhull<'_> {
    /// Adds faces, and shares out those of the points that lie above one.
    fn extend(&mut self, triangles: impl Iterator<Item = [usize; 3]>, points: &[usize]) {
        let first = self.faces.len();
        for corners @ [a, b, c] in triangles {
            self.owners.extend([[a, b], [b, c], [c, a]].map(|edge| (edge, self.faces.len())));
            let facet = Facet::new(corners.map(|it| self.points[it]));
            self.faces.push(Face { facet, corners, outside: Vec::new(), is_hidden: false });
        }
        for &point in points {
            let mut added = self.faces[first..].iter_mut();
            if let Some(face) = added.find(|it| it.facet.height(self.points[point]) > 0) {
                face.outside.push(point);
            }
        }
    }

    /// Replaces the faces that a point sees, of which `seen` is one, by a cone.
    fn include(&mut self, apex: usize, seen: usize) {
        let (mut pending, mut horizon, mut orphans) = (vec![seen], Vec::new(), Vec::new());
        self.faces[seen].is_hidden = true;
        while let Some(face) = pending.pop() {
            orphans.extend(std::mem::take(&mut self.faces[face].outside));
            let [a, b, c] = self.faces[face].corners;
            for [from, to] in [[a, b], [b, c], [c, a]] {
                let Some(&beyond) = self.owners.get(&[to, from]) else { continue };
                if self.faces[beyond].facet.height(self.points[apex]) <= 0 {
                    horizon.push([from, to, apex]);
                } else if !std::mem::replace(&mut self.faces[beyond].is_hidden, true) {
                    pending.push(beyond);
                }
            }
        }
        self.extend(horizon.into_iter(), &orphans);
    }
}

/// The facets of the points' hull, or none if it has no volume.
pub(super) fn polyhedron(points: &[Point]) -> Vec<Facet> {
    let Some([a, b, c, d]) = simplex(points) else { return Vec::new() };
    let mut hull = Quickhull { points, faces: Vec::new(), owners: FxHashMap::default() };
    let all: Vec<_> = (0..points.len()).collect();
    hull.extend([[a, b, c], [b, a, d], [c, b, d], [a, c, d]].into_iter(), &all);
    let mut next = 0;
    while let Some(face) = hull.faces.get(next) {
        if let Some(&apex) = face.outside.iter().max_by_key(|&&it| face.facet.height(points[it])) {
            hull.include(apex, next);
        }
        next += 1;
    }
    hull.faces.iter().filter(|it| !it.is_hidden).map(|it| it.facet).collect()
}
