//! Marching squares.

use super::cells::{Crossed, corner_of, fraction, middle_level, segments};
use crate::ops::common::operands::ensure_shape;
use crate::registry::choices;
use crate::{Array, Expr, Result, Table};
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_macros::operation;

/// The pixels on one side of a contour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ContourSide {
    /// Those that are not above the level.
    Low,
    /// Those above it.
    High,
}

choices!(ContourSide { "low" => Low, "high" => High });

/// Traces the lines along which a 2D image crosses a level.
///
/// The points lie between pixels, where linear interpolation gives the level. A closed contour ends
/// with its first point. One that meets the image's edge, a NaN or the mask's edge stays open.
/// Contours are numbered from 0, in the order in which a scan along the rows meets them. The
/// device finds the places that they cross, and the host joins those one at a time.
///
/// Returns a table with a row for each point, and the columns `contour`, `row` and `column`.
///
/// ```pycon
/// >>> table = vm.find_contours([[0, 0, 0], [0, 4, 0], [0, 0, 0]], level=2)
/// >>> print(table["contour"], table["row"], table["column"])
/// [0 0 0 0 0] [1.5 1.  0.5 1.  1.5] [1.  0.5 1.  1.5 1. ]
/// ```
///
/// See also `marching_cubes` and `find_boundaries`.
#[operation(reach = Whole)]
pub fn find_contours(
    /// A 2D image.
    image: &Array,
    /// The value to follow. By default it is halfway between the least and the greatest finite one.
    level: Option<f64>,
    /// Which pixels stay joined where they touch only at a corner.
    #[param(default = "low")]
    fully_connected: ContourSide,
    /// Which pixels lie to the left of a contour, when the first row is shown at the top.
    #[param(default = "low")]
    positive_orientation: ContourSide,
    /// The pixels between which contours may run. By default all.
    #[param(keyword)]
    mask: Option<&Array>,
) -> Result<Table> {
    let &[_, width] = image.shape() else {
        bail!(Value, "the image has {} axes, and must have 2", image.ndim());
    };
    ensure_shape("mask", mask, image)?;
    let mut chains = Chains::default();
    if image.shape().iter().all(|&length| length > 1) {
        let level = level.map_or_else(|| middle_level(image), Ok)?;
        let whole = |mask| {
            (0..4)
                .try_fold(Expr::from(true), |all, it| corner_of(mask, it).map(|it| all & it.ne(0)))
        };
        let crossed = Crossed::find(image, level, mask.map(whole).transpose()?)?;
        chains = Chains::new(&crossed, width, level, fully_connected == ContourSide::High);
    }
    let points = chains.points(positive_orientation == ContourSide::High);
    let along = |axis: usize| Cells::reals(points.len(), |row| points[row].1[axis]);
    let numbers = Cells::ints(points.len(), |row| points[row].0)?;
    Ok(Table::new([("contour", numbers), ("row", along(0)?), ("column", along(1)?)]))
}

type Point = [f64; 2];

const NONE: usize = usize::MAX;

/// Segments in raster order, each linked to the one that starts at its end, and back.
#[derive(Default)]
struct Chains {
    ends: Vec<[Point; 2]>,
    /// The previous and the next.
    links: Vec<[usize; 2]>,
}

impl Chains {
    fn new(crossed: &Crossed, width: usize, level: f64, joins_high: bool) -> Self {
        let mut chains = Self::default();
        // The segments that start and end at each pixel of two rows, or to its right or below it.
        let mut loose = vec![[NONE; 2]; 2 * width * 3];
        let slot = |[y, x]: Point| {
            let (row, column) = (y as usize, x as usize);
            let kind = if x > column as f64 { 1 } else { 2 * usize::from(y > row as f64) };
            (row % 2 * width + column) * 3 + kind
        };
        for (position, &[a, b, c, d]) in crossed.cells(0..usize::MAX) {
            let (y, x) = ((position / width) as f64, (position % width) as f64);
            let on = |side| match side {
                0 => [y, x + fraction(a, b, level)],
                1 => [y + fraction(b, d, level), x + 1.0],
                2 => [y + 1.0, x + fraction(c, d, level)],
                _ => [y + fraction(a, c, level), x],
            };
            let found =
                segments([a, b, d, c].map(|it| it > level), joins_high).map(|it| it.map(on));
            for ends in found.filter(|[from, to]| from != to) {
                let own = chains.ends.len();
                chains.ends.push(ends);
                chains.links.push([NONE; 2]);
                for (end, opposite) in [(0, 1), (1, 0)] {
                    let waiting = &mut loose[slot(ends[end])];
                    let other = std::mem::replace(&mut waiting[opposite], NONE);
                    if chains.ends.get(other).is_some_and(|it| it[opposite] == ends[end]) {
                        (chains.links[own][end], chains.links[other][opposite]) = (other, own);
                    } else {
                        waiting[end] = own;
                    }
                }
            }
        }
        chains
    }

    /// Each point with its contour's number. A closed one starts where its last segment ends.
    fn points(&self, is_reversed: bool) -> Vec<(i64, Point)> {
        let (mut points, mut number) = (Vec::with_capacity(self.ends.len() * 9 / 8), 0);
        let mut is_used = vec![false; self.ends.len()];
        for seed in 0..self.ends.len() {
            if is_used[seed] {
                continue;
            }
            let (mut at, mut last) = (seed, seed);
            while ![NONE, seed].contains(&self.links[at][0]) {
                at = self.links[at][0];
                last = last.max(at);
            }
            if self.links[at][0] == seed {
                at = self.links[last][1];
            }
            let first = points.len();
            points.push((number, self.ends[at][0]));
            while at != NONE && !std::mem::replace(&mut is_used[at], true) {
                points.push((number, self.ends[at][1]));
                at = self.links[at][1];
            }
            if is_reversed {
                points[first..].reverse();
            }
            number += 1;
        }
        points
    }
}
