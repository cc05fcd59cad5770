//! Sums over runs in fixed slabs of rows, then merges the slabs in order, so the thread count
//! changes nothing.

use super::{Count, Real, Region};
use crate::array::Dense;
use crate::backend::Number;
use crate::backend::native::vectorised;
use crate::primitives::label::cpu::for_each_run;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use voxmill_base::{Result, threads, with_type};

const SLAB: usize = 1 << 18;

#[derive(Clone, Copy, Default)]
struct Intensity {
    min: f64,
    max: f64,
    sum: f64,
    /// About the mean, so that a large offset does not cancel.
    squares: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Totals {
    label: u32,
    area: u64,
    coordinate_sums: [u64; 3],
    start: [u32; 3],
    end: [u32; 3],
    intensity: Intensity,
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
            area,
            coordinate_sums: [z * area, y * area, first * area + area * (area - 1) / 2],
            start: [z, y, first].map(|number| number as u32),
            end: [z + 1, y + 1, first + area].map(|number| number as u32),
            intensity,
        }
    }

    /// Variances are joined as by Chan, Golub and LeVeque (1979).
    fn merge(&mut self, other: &Self) {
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
    fn count(&self, what: Count) -> i64 {
        i64::from(match what {
            Count::Label => self.label,
            Count::Start(axis) => self.start[axis],
            Count::End(axis) => self.end[axis],
        })
    }

    fn real(&self, what: Real) -> f64 {
        let area = self.area as f64;
        match what {
            Real::Area => area,
            Real::Centroid(axis) => self.coordinate_sums[axis] as f64 / area,
            Real::Mean => self.intensity.sum / area,
            Real::Min => self.intensity.min,
            Real::Max => self.intensity.max,
            Real::Deviation => (self.intensity.squares / area).sqrt(),
        }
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
            None => self.rows.push(part),
        }
    }
}

pub(super) fn measure(
    labels: &[u32],
    intensity: Option<&Dense>,
    extent: [usize; 3],
) -> Result<Vec<Totals>> {
    match intensity {
        None => gather(labels, extent, &|_| Intensity::default()),
        Some(image) => with_type!(image.dtype, T => {
            let values = image.host::<T>()?;
            gather(labels, extent, &|pixels| Intensity::of(&values[pixels]))
        }),
    }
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
    let mut whole = Table::default();
    slabs.into_iter().flatten().for_each(|part| whole.add(part));
    whole.rows.sort_unstable_by_key(|totals| totals.label);
    Ok(whole.rows)
}
