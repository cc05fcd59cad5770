//! From labels to each region's runs, and from runs to a mask.

use crate::internal::ExprInternals;
use crate::ops::common::pixels::Pixels;
use crate::{Array, DType, Result};
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{bail, threads};
use voxmill_core::primitives::array::compact::Chosen;

/// Neighbouring pixels of a row, from `start` to before `end`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    pub z: i32,
    pub y: i32,
    pub start: i32,
    pub end: i32,
}

impl Run {
    pub fn length(&self) -> i64 {
        i64::from(self.end - self.start)
    }

    pub fn shares_row(&self, other: &Self) -> bool {
        (self.z, self.y) == (other.z, other.y)
    }

    /// Its first pixel's place in row-major order.
    pub fn position(&self, [_, height, width]: [usize; 3]) -> usize {
        (self.z as usize * height + self.y as usize) * width + self.start as usize
    }
}

/// The box around some runs, along z, y and x.
pub(super) fn bounds(runs: &[Run]) -> [Range<i32>; 3] {
    let span = |ends: fn(&Run) -> (i32, i32)| {
        let widest = runs.iter().map(ends).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        widest.map_or(0..0, |(start, end)| start..end)
    };
    [span(|it| (it.z, it.z + 1)), span(|it| (it.y, it.y + 1)), span(|it| (it.start, it.end))]
}

/// The runs of each positive label in increasing order, and a label's in raster order.
pub(crate) struct Regions {
    pub runs: Vec<Run>,
    /// Which of the runs each region has.
    pub ranges: Vec<Range<usize>>,
    pub extent: [usize; 3],
}

impl Regions {
    /// The lengths along z, y and x of an image that runs can describe.
    pub fn extent_of(image: &Array) -> Result<[usize; 3]> {
        const LONGEST: usize = 1 << 30;
        let shape = image.shape();
        if !(1..=3).contains(&shape.len()) {
            bail!(Value, "the image has {} axes, and must have 1 to 3", shape.len());
        }
        if shape.iter().any(|&length| length > LONGEST) {
            bail!(Value, "an axis may have at most {LONGEST} pixels");
        }
        Ok([3, 2, 1].map(|back| shape.len().checked_sub(back).map_or(1, |axis| shape[axis])))
    }

    /// The labels must be whole numbers that fit uint32, or negative.
    pub fn of(labels: &Array) -> Result<Self> {
        let (ids, runs) = Self::raster_runs(labels)?;
        let (runs, ranges) = grouped(&ids, &runs)?;
        Ok(Self { runs, ranges, extent: Self::extent_of(labels)? })
    }

    /// The runs of all labels in raster order, after the label of each.
    pub fn raster_runs(labels: &Array) -> Result<(Vec<u32>, Vec<Run>)> {
        let extent = Self::extent_of(labels)?;
        if labels.size() == 0 { Ok(Default::default()) } else { raster_runs(labels, extent) }
    }

    /// What `measure` gives for each region's number and runs.
    pub fn each<T: Send>(&self, measure: impl Fn(usize, &[Run]) -> T + Sync) -> Result<Vec<T>> {
        let one = |(number, range): (usize, &Range<usize>)| {
            measure(number, &self.runs[range.start..range.end])
        };
        threads::parallel(|| self.ranges.par_iter().enumerate().map(one).collect())
    }
}

fn raster_runs(labels: &Array, [_, height, width]: [usize; 3]) -> Result<(Vec<u32>, Vec<Run>)> {
    // A run starts wherever the flattened labels change, and is cut into rows on the host.
    let (flat, size) = (labels.reshape(&[labels.size()])?, labels.size());
    let changes = Array::empty(labels.device(), &[size], DType::Bool)?;
    changes.slice(&[(0..1).into()])?.assign(true)?;
    let [earlier, later] = [0, 1].map(|by| flat.slice(&[(by..size as isize - 1 + by).into()]));
    changes.slice(&[(1..size as isize).into()])?.assign(earlier?.ne(&later?))?;
    let chosen = Chosen::by(&changes)?;
    let values = chosen.elements(&flat)?;
    let values: Vec<u32> =
        values.gt(0).select(&values, false).astype(DType::U32).eval()?.to_vec()?;
    let starts: Vec<i64> = chosen.coordinates(&[size])?[0].to_vec()?;

    let ends = starts.iter().skip(1).map(|&it| it as usize).chain([size]);
    let (mut ids, mut runs) = (Vec::new(), Vec::new());
    let (mut row_start, mut z, mut y) = (0, 0, 0);
    for ((&start, end), id) in starts.iter().zip(ends).zip(values).filter(|it| it.1 > 0) {
        let mut start = start as usize;
        while start < end {
            if start >= row_start + width {
                let row = start / width;
                (row_start, z, y) = (row * width, (row / height) as i32, (row % height) as i32);
            }
            let stop = end.min(row_start + width);
            let [first, last] = [start, stop].map(|it| (it - row_start) as i32);
            runs.push(Run { z, y, start: first, end: last });
            ids.push(id);
            start = stop;
        }
    }
    Ok((ids, runs))
}

/// A stable sort by id: by counting, unless the ids are sparse.
fn grouped(ids: &[u32], runs: &[Run]) -> Result<(Vec<Run>, Vec<Range<usize>>)> {
    let greatest = ids.iter().max().map_or(0, |&id| id as usize);
    if greatest > 4 * ids.len() {
        let mut distinct = ids.to_vec();
        threads::parallel(|| distinct.par_sort_unstable())?;
        distinct.dedup();
        let ranks = ids.iter().map(|id| distinct.partition_point(|other| other < id) as u32);
        return grouped(&ranks.collect::<Vec<_>>(), runs);
    }
    let mut places = vec![0; greatest + 1];
    ids.iter().for_each(|&id| places[id as usize] += 1);
    let (mut ranges, mut total) = (Vec::new(), 0);
    for place in &mut places {
        let count = std::mem::replace(place, total);
        ranges.extend((count > 0).then_some(total..total + count));
        total += count;
    }
    let mut sorted = vec![Run::default(); runs.len()];
    for (&id, run) in ids.iter().zip(runs) {
        sorted[places[id as usize]] = *run;
        places[id as usize] += 1;
    }
    Ok((sorted, ranges))
}

/// A mask like `image` that is true on the runs, which may overlap. It crosses as a bit a pixel.
pub(crate) fn painted<'a>(image: &Array, runs: impl Iterator<Item = &'a Run>) -> Result<Array> {
    let (extent, device) = (Regions::extent_of(image)?, image.device());
    let mut words = vec![0u32; image.size() / 32 + 1];
    for run in runs {
        let start = run.position(extent);
        let end = start + run.length() as usize;
        let (head, tail) = (u32::MAX << (start % 32), !(u32::MAX << (end % 32)));
        match &mut words[start / 32..=end / 32] {
            [only] => *only |= head & tail,
            [first, between @ .., last] => {
                (*first, *last) = (*first | head, *last | tail);
                between.fill(u32::MAX);
            }
            [] => {}
        }
    }
    let (words, pixels) = (Array::from_slice(device, &[words.len()], &words)?, Pixels::of(image));
    let word = (pixels.position() >> 5).gather(&words);
    pixels.eval(((word >> (pixels.position() & 31).astype(DType::U32)) & 1).ne(0))
}
