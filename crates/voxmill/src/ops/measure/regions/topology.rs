//! A region's Euler number and holes, from its runs. Pixels that share a corner are joined.

use super::runs::{Run, bounds};
use std::ops::Range;

/// Finds the runs of any row.
struct Rows<'a> {
    runs: &'a [Run],
    planes: Range<i32>,
    lines: Range<i32>,
    /// Where each row of the bounding box starts among the runs, and where the last ends.
    starts: Vec<usize>,
}

impl<'a> Rows<'a> {
    fn new(runs: &'a [Run]) -> Self {
        let [planes, lines, _] = bounds(runs);
        let mut rows = Self { runs, planes, lines, starts: Vec::new() };
        for (index, run) in runs.iter().enumerate() {
            rows.starts.resize(rows.number(run.z, run.y) + 1, index);
        }
        rows.starts.resize(rows.planes.len() * rows.lines.len() + 1, runs.len());
        rows
    }

    fn number(&self, z: i32, y: i32) -> usize {
        (z - self.planes.start) as usize * self.lines.len() + (y - self.lines.start) as usize
    }

    fn range(&self, z: i32, y: i32) -> Range<usize> {
        if !self.planes.contains(&z) || !self.lines.contains(&y) {
            return 0..0;
        }
        self.starts[self.number(z, y)]..self.starts[self.number(z, y) + 1]
    }

    /// How many separate stretches the rows cover when laid on each other.
    fn stretches<const N: usize>(&self, rows: [(i32, i32); N]) -> i64 {
        let mut rest = rows.map(|(z, y)| &self.runs[self.range(z, y)]);
        let (mut count, mut reach) = (0, -1);
        while let Some(row) =
            rest.iter_mut().filter(|it| !it.is_empty()).min_by_key(|it| it[0].start)
        {
            count += i64::from(row[0].start > reach);
            (reach, *row) = (reach.max(row[0].end), &row[1..]);
        }
        count
    }
}

/// Objects less tunnels plus cavities, or in 2D less holes: an alternating sum over the lines,
/// strips and bars into which the grid cuts the union of the closed pixels.
pub(super) fn euler_number(runs: &[Run], ndim: usize) -> i64 {
    let (rows, mut total) = (Rows::new(runs), 0);
    for y in rows.lines.start..=rows.lines.end {
        if ndim < 3 {
            total += rows.stretches([(0, y), (0, y - 1)]) - rows.range(0, y).len() as i64;
            continue;
        }
        for z in rows.planes.start..=rows.planes.end {
            total += rows.stretches([(z, y), (z, y - 1), (z - 1, y), (z - 1, y - 1)]);
            total -= rows.stretches([(z, y), (z, y - 1)]) + rows.stretches([(z, y), (z - 1, y)]);
            total += rows.range(z, y).len() as i64;
        }
    }
    total
}

/// The number of pixels in the region and in the gaps from which no path leads out.
pub(super) fn filled_area(runs: &[Run], ndim: usize) -> i64 {
    // A gap lies between two runs of a row, and has the first one's index.
    let gaps = || (1..runs.len()).filter(|&it| runs[it].shares_row(&runs[it - 1])).map(|it| it - 1);
    let area: i64 = runs.iter().map(Run::length).sum();
    if gaps().next().is_none() {
        return area;
    }
    let rows = Rows::new(runs);
    let (deep, high) = (i32::from(ndim > 2), i32::from(ndim > 1));
    let around = |gap: usize| {
        let (Run { z, y, .. }, rows) = (runs[gap], &rows);
        (z - deep..=z + deep)
            .flat_map(move |z| (y - high..=y + high).map(move |y| (z, y)))
            .filter(move |&it| it != (z, y))
            .map(|(z, y)| rows.range(z, y))
    };
    let leads_out = |&gap: &usize| {
        around(gap).any(|row| {
            row.is_empty()
                || runs[row.start].start >= runs[gap].end
                || runs[row.end - 1].end <= runs[gap + 1].start
        })
    };
    let mut pending: Vec<_> = gaps().filter(leads_out).collect();
    let mut is_open = vec![false; runs.len()];
    pending.iter().for_each(|&gap| is_open[gap] = true);
    while let Some(gap) = pending.pop() {
        for row in around(gap).filter(|row| row.len() > 1) {
            let before =
                runs[row.start + 1..row.end].partition_point(|it| it.start < runs[gap].end);
            let near = (row.start + before..row.end - 1)
                .take_while(|&other| runs[other].end <= runs[gap + 1].start);
            pending.extend(near.filter(|&other| !std::mem::replace(&mut is_open[other], true)));
        }
    }
    let holes = gaps().filter(|&gap| !is_open[gap]);
    area + holes.map(|gap| i64::from(runs[gap + 1].start - runs[gap].end)).sum::<i64>()
}
