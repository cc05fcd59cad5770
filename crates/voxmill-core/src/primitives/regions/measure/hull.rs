//! The convex hull of a 2D region, from how far each of its rows reaches to either side.
//!
//! As in scikit-image, a pixel stands for the middles of its four edges, and the hull holds the
//! pixels whose centres lie in or on the polygon around those. That polygon is the hull of the
//! centres (Andrew's monotone chain) with each edge moved out by half a pixel along x or y, whichever
//! is farther. The longest span joins the edge middles of two opposite corners of the filled hull,
//! and rotating calipers visit all such pairs. Everything is exact in integers.

use super::Job;

/// A corner's reach and row.
type Corner = [i64; 2];

/// Room for one region after another.
#[derive(Default)]
pub(super) struct Hull {
    /// For each row, its pixels' greatest distance from past the right edge of the image, and then
    /// from before the left edge. An empty row has 0.
    reaches: [Vec<i64>; 2],
    corners: [Vec<Corner>; 2],
}

/// A pixel's size along x and y, in proportion, as integers whose products with a span fit 63 bits.
pub(super) fn scale(job: &Job) -> [u64; 2] {
    let [_, y, x] = job.spacing;
    [x, y].map(|size| (size / x.max(y) * f64::from(1u32 << 31)).ceil() as u64)
}

fn is_steeper(a: Corner, b: Corner) -> bool {
    a[0] * b[1] > b[0] * a[1]
}

fn between(from: Corner, to: Corner) -> Corner {
    [to[0] - from[0], to[1] - from[1]]
}

impl Hull {
    /// [`Extra::Hull`](super::Extra::Hull) of runs, each a row below `height`, a start and an end.
    pub fn wrap(
        &mut self,
        job: &Job,
        height: usize,
        runs: impl Iterator<Item = [usize; 3]>,
    ) -> [u64; 2] {
        let width = job.extent[2];
        for reaches in &mut self.reaches {
            reaches.clear();
            reaches.resize(height, 0);
        }
        for [row, start, end] in runs {
            for (reaches, reach) in self.reaches.iter_mut().zip([width - start, end]) {
                reaches[row] = reaches[row].max(reach as i64);
            }
        }
        for (reaches, corners) in self.reaches.iter_mut().zip(&mut self.corners) {
            find_corners(reaches, corners);
            fill_side(reaches, corners);
            find_corners(reaches, corners);
        }
        let area = self.reaches.iter().flatten().sum::<i64>() as usize - height * width;
        let [x, y] = self.longest_span(width as i64, scale(job));
        [area as u64, y << 32 | x]
    }

    fn longest_span(&self, width: i64, scale: [u64; 2]) -> [u64; 2] {
        let ([mut left, mut right], mut longest) =
            (self.corners.each_ref().map(|it| &it[..]), (0, [0; 2]));
        while let ([above @ .., from], [to, below @ ..]) = (left, right) {
            let [x, y] = [from[0] + to[0] - width - 1, to[1] - from[1]].map(i64::unsigned_abs);
            for steps in [[x + 1, y], [x, y + 1]] {
                let square = |axis: usize| u128::from(steps[axis] * scale[axis]).pow(2);
                if square(0) + square(1) > longest.0 {
                    longest = (square(0) + square(1), steps);
                }
            }
            let goes_down = match (above.last(), below.first()) {
                (Some(up), Some(&down)) => {
                    is_steeper(between(*to, down), [up[0] - from[0], from[1] - up[1]])
                }
                (up, _) => up.is_none(),
            };
            if goes_down { right = below } else { left = above }
        }
        longest.1
    }
}

fn find_corners(reaches: &[i64], corners: &mut Vec<Corner>) {
    corners.clear();
    for point in reaches.iter().zip(0..).filter(|it| *it.0 > 0).map(|(&reach, row)| [reach, row]) {
        while let [.., before, latest] = corners[..]
            && !is_steeper(between(before, latest), between(before, point))
        {
            corners.pop();
        }
        corners.push(point);
    }
}

fn fill_side(reaches: &mut [i64], corners: &[Corner]) {
    for edge in corners.windows(2) {
        let [run, rise] = between(edge[0], edge[1]);
        let ([reach, row], way) = if run < 0 { (edge[1], -1) } else { (edge[0], 1) };
        for step in 0..rise {
            let beyond = (2 * step * run.abs() + run.abs().max(rise)) / (2 * rise);
            reaches[(row + way * step) as usize] = reach + beyond;
        }
    }
}
