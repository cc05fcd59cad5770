//! Non-maximum suppression of a list of pixels, on the host.

use super::point_list::Position;
use crate::Result;
use voxmill_base::{interrupt, try_reserve};

/// Which points stay when each, in turn, removes the later ones that it `covers`.
///
/// `reach` is how far a point can cover along z, y and x. `covers` is given the numbers of both,
/// and the distances between them along those axes.
pub(super) fn survivors(
    points: &[Position],
    reach: impl Fn(usize) -> [i64; 3],
    covers: impl Fn(usize, usize, [f64; 3]) -> bool,
) -> Result<Vec<bool>> {
    let (cells, mut stays) = (Cells::of(points)?, vec![true; points.len()]);
    for (own, point) in points.iter().enumerate() {
        if own % 1024 == 0 {
            interrupt::check()?;
        }
        if !stays[own] {
            continue;
        }
        let reach = reach(own);
        for &(other, position) in cells.rows_around(*point, reach).flatten() {
            let offset = [0, 1, 2].map(|axis| (position[axis] - point[axis]).abs());
            if other > own && (0..3).all(|axis| offset[axis] <= reach[axis]) && stays[other] {
                stays[other] = !covers(own, other, offset.map(|it| it as f64));
            }
        }
    }
    Ok(stays)
}

/// Points sorted into a grid of cubes, with about one in each.
struct Cells {
    corner: Position,
    /// A cube's side is 2 to this.
    bits: u32,
    extent: [usize; 3],
    starts: Vec<usize>,
    points: Vec<(usize, Position)>,
}

impl Cells {
    fn of(points: &[Position]) -> Result<Self> {
        try_reserve::ensure::<[Position; 3]>(points.len())?;
        let along = |axis: usize| points.iter().map(move |point| point[axis]);
        let corner = [0, 1, 2].map(|axis| along(axis).min().unwrap_or(0));
        let spans = [0, 1, 2].map(|axis| along(axis).max().unwrap_or(0).abs_diff(corner[axis]));
        let extent_for = |bits: u32| spans.map(|span| ((span >> bits) as usize).saturating_add(1));
        let count = |bits| extent_for(bits).into_iter().fold(1, usize::saturating_mul);
        let bits = (0..63).find(|&bits| count(bits) <= points.len().max(1)).unwrap_or(63);
        let (extent, starts) = (extent_for(bits), vec![0; count(bits) + 1]);
        let mut cells =
            Self { corner, bits, extent, starts, points: vec![(0, [0; 3]); points.len()] };
        let number = |point: &Position| {
            let [z, y, x] =
                [0, 1, 2].map(|axis| (point[axis].abs_diff(corner[axis]) >> bits) as usize);
            (z * extent[1] + y) * extent[2] + x
        };
        points.iter().for_each(|point| cells.starts[number(point)] += 1);
        (1..cells.starts.len()).for_each(|cell| cells.starts[cell] += cells.starts[cell - 1]);
        for (index, point) in points.iter().enumerate() {
            let start = &mut cells.starts[number(point)];
            *start -= 1;
            cells.points[*start] = (index, *point);
        }
        Ok(cells)
    }

    /// The points of each row of cubes that a box touches.
    fn rows_around(
        &self,
        centre: Position,
        reach: [i64; 3],
    ) -> impl Iterator<Item = &[(usize, Position)]> {
        let [z, y, x] = [0, 1, 2].map(|axis| {
            let (at, reach) = (centre[axis].abs_diff(self.corner[axis]), reach[axis].max(0) as u64);
            let last = (at.saturating_add(reach) >> self.bits).min(self.extent[axis] as u64 - 1);
            (at.saturating_sub(reach) >> self.bits) as usize..last as usize + 1
        });
        let rows =
            z.flat_map(move |z| y.clone().map(move |y| (z * self.extent[1] + y) * self.extent[2]));
        rows.map(move |row| &self.points[self.starts[row + x.start]..self.starts[row + x.end]])
    }
}
