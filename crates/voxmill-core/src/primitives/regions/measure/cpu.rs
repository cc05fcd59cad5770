//! Sums over runs in fixed slabs of rows, then merges the slabs in order, so the thread count
//! changes nothing.

use super::extras::Extras;
use super::runs::Runs;
use super::table::{self, BATCH};
use super::{Cells, Job, Region};
use crate::backend::Number;
use crate::backend::native::{prefetch_at, vectorised};
use crate::primitives::common::runs::for_each_run;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use voxmill_base::{Result, threads, try_reserve, with_type};

pub(super) const SLAB: usize = 1 << 18;

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Intensity {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    /// About the mean, so that a large offset does not cancel.
    pub squares: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Totals {
    pub label: u32,
    pub number: u32,
    pub area: u64,
    pub coordinate_sums: [u64; 3],
    pub start: [u32; 3],
    pub end: [u32; 3],
    pub intensity: Intensity,
}

impl Intensity {
    fn of<T: Number>(values: &[T]) -> Self {
        let (mut min, mut max, mut sum) = (values[0], values[0], 0.0);
        for &value in values {
            (min, max, sum) = (min.lesser_of(value), max.greater_of(value), sum + value.to_f64());
        }
        let mean = sum / values.len() as f64;
        let squares = values.iter().map(|value| (value.to_f64() - mean).powi(2)).sum();
        Self { min: min.to_f64(), max: max.to_f64(), sum, squares }
    }
}

impl Totals {
    fn of_run(label: u32, [z, y]: [usize; 2], span: &Range<usize>, intensity: Intensity) -> Self {
        let [z, y, first, area] = [z, y, span.start, span.len()].map(|number| number as u64);
        Self {
            label,
            number: 0,
            area,
            coordinate_sums: [z * area, y * area, first * area + area * (area - 1) / 2],
            start: [z, y, first].map(|number| number as u32),
            end: [z + 1, y + 1, first + area].map(|number| number as u32),
            intensity,
        }
    }

    /// Variances are joined as by Chan, Golub and LeVeque (1979).
    pub fn merge(&mut self, other: &Self) {
        let (own, theirs) = (&mut self.intensity, other.intensity);
        let (own_area, their_area) = (self.area as f64, other.area as f64);
        let gap = theirs.sum / their_area - own.sum / own_area;
        own.squares += theirs.squares + gap * gap * own_area * their_area / (own_area + their_area);
        own.sum += theirs.sum;
        (own.min, own.max) = (own.min.lesser_of(theirs.min), own.max.greater_of(theirs.max));
        self.area += other.area;
        for axis in 0..3 {
            self.coordinate_sums[axis] += other.coordinate_sums[axis];
            self.start[axis] = self.start[axis].min(other.start[axis]);
            self.end[axis] = self.end[axis].max(other.end[axis]);
        }
    }
}

impl Region for Totals {
    fn label(&self) -> u32 {
        self.label
    }

    fn number(&self) -> usize {
        self.number as usize
    }

    fn area(&self) -> u64 {
        self.area
    }

    fn coordinate_sum(&self, axis: usize) -> u64 {
        self.coordinate_sums[axis]
    }

    fn start(&self, axis: usize) -> u32 {
        self.start[axis]
    }

    fn end(&self, axis: usize) -> u32 {
        self.end[axis]
    }

    fn min(&self) -> f64 {
        self.intensity.min
    }

    fn max(&self) -> f64 {
        self.intensity.max
    }

    fn mean(&self) -> f64 {
        self.intensity.sum / self.area as f64
    }

    fn deviation(&self) -> f64 {
        (self.intensity.squares / self.area as f64).sqrt()
    }

    fn middle(&self, bits: u64) -> f64 {
        f64::from_bits(bits)
    }
}

#[derive(Default)]
struct Table {
    rows: Vec<Totals>,
    row_of_label: FxHashMap<u32, usize>,
}

impl Table {
    fn add(&mut self, part: Totals) {
        let row = *self.row_of_label.entry(part.label).or_insert(self.rows.len());
        match self.rows.get_mut(row) {
            Some(totals) => totals.merge(&part),
            None => try_reserve::push(&mut self.rows, part),
        }
    }
}

pub(super) fn measure(job: &Job) -> Result<Vec<Cells>> {
    let labels = job.labels.host()?;
    let regions = match &job.intensity {
        None => gather(labels, job.extent, &|_| Intensity::default()),
        Some(image) => with_type!(image.dtype, T => {
            let values = image.host::<T>()?;
            gather(labels, job.extent, &|pixels| {
                // Most objects go on in the next row, and the CPU does not foresee such sparse reads.
                prefetch_at(values, pixels.start + job.extent[2]);
                prefetch_at(values, pixels.end + job.extent[2]);
                Intensity::of(&values[pixels])
            })
        }),
    }?;
    let needs_runs = job.reals().any(|real| real.extra(job).is_some());
    let extras = match needs_runs.then(|| Runs::new(job, &regions)).transpose()? {
        Some(runs) => Extras::gather(job, |extra, width| runs.extra(extra, width))?,
        None => Extras::default(),
    };
    tabulate(job, &regions, &extras)
}

pub(super) fn tabulate(job: &Job, regions: &[Totals], extras: &Extras) -> Result<Vec<Cells>> {
    table::build(job.quantities, regions.len(), |batches| {
        let jobs = batches.into_par_iter().zip(regions.par_chunks(BATCH));
        threads::parallel(|| jobs.for_each(|(batch, regions)| batch.fill(job, regions, extras)))
    })
}

fn gather(
    labels: &[u32],
    [_, height, width]: [usize; 3],
    intensity_of: &(dyn Fn(Range<usize>) -> Intensity + Sync),
) -> Result<Vec<Totals>> {
    let rows_a_slab = SLAB.div_ceil(width);
    let gather_slab = |(slab, labels): (usize, &[u32])| {
        let mut table = Table::default();
        vectorised(
            #[inline(always)]
            || {
                for (row, labels) in (slab * rows_a_slab..).zip(labels.chunks(width)) {
                    for_each_run(labels, |span, label| {
                        if label != 0 {
                            let intensity =
                                intensity_of(row * width + span.start..row * width + span.end);
                            table.add(Totals::of_run(
                                label,
                                [row / height, row % height],
                                &span,
                                intensity,
                            ));
                        }
                    });
                }
            },
        );
        table.rows
    };
    let slabs: Vec<_> = threads::parallel(|| {
        labels.par_chunks(rows_a_slab * width).enumerate().map(gather_slab).collect()
    })?;
    try_reserve::ensure::<(Totals, [usize; 4])>(slabs.iter().map(Vec::len).sum())?;
    // Each slab's parts are nearly in order already, which a stable sort makes use of.
    let mut parts: Vec<_> = slabs.iter().flatten().map(|part| (part.label, part)).collect();
    parts.sort_by_key(|part| part.0);
    let mut regions: Vec<Totals> = Vec::with_capacity(parts.len());
    for (label, part) in parts {
        match regions.last_mut() {
            Some(region) if region.label == label => region.merge(part),
            _ => regions.push(Totals { number: regions.len() as u32, ..*part }),
        }
    }
    Ok(regions)
}
