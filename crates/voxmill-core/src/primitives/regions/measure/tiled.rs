//! Regions of deferred labels. Each tile gives totals, which add up to those of the whole regions.

use super::cpu::{Intensity, Totals, tabulate};
use super::extras::{Extra, Extras, times_power_of_two, weight_exponent};
use super::formulas::PRODUCTS;
use super::{Cells, Count, Job, Quantity, Real, Region, measure, whole_regions};
use crate::Array;
use crate::backend::native;
use crate::internal::Deferral;
use crate::tiling::{Pass, Runner, Tile};
use bytemuck::{Pod, Zeroable};
use rustc_hash::FxHashMap;
use voxmill_base::{DType, Result};

/// A tile's lists of regions, as float32 images, if it has a region for every 60 pixels.
const LISTS: usize = 4;

/// A region, or its part in a tile, in the image's coordinates.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Part {
    pub totals: Totals,
    /// The integers of [`Extra::Weights`], as reals.
    weights: [f64; 4],
    products: [[u64; 2]; 6],
}

impl Part {
    fn merge(&mut self, other: &Self) {
        self.totals.merge(&other.totals);
        self.weights.iter_mut().zip(other.weights).for_each(|(own, other)| *own += other);
        for (own, other) in self.products.iter_mut().zip(other.products) {
            *own = halves(whole(*own).wrapping_add(whole(other)));
        }
    }
}

fn whole([low, high]: [u64; 2]) -> i128 {
    i128::from(high) << 64 | i128::from(low)
}

fn halves(whole: i128) -> [u64; 2] {
    [whole as u64, (whole >> 64) as u64]
}

/// `job` has no pixels, only their types.
pub(super) fn measure_all(
    labels: &Array,
    intensity: Option<&Array>,
    job: &Job,
) -> Result<Vec<Cells>> {
    let pass = |kind| {
        Pass::new(
            kind,
            &[labels, intensity.unwrap_or(labels)][..1 + usize::from(intensity.is_some())],
        )
    };
    // The lists of regions lie outside the pool, and take the place of its idle blocks.
    let runner = Runner::of(intensity.filter(|_| !labels.is_deferred()).unwrap_or(labels))?;
    let make_room = || {
        if !runner.is_dry_run() && !runner.is_planned_ahead() {
            native::pool().trim();
        }
    };
    make_room();
    let regions = pass("regions").with_temporaries(LISTS).survey(
        |tile| parts_in(tile, job),
        |tiles| {
            let (mut regions, mut rows) = (Vec::<Part>::new(), FxHashMap::default());
            for parts in tiles {
                for part in parts? {
                    let row = *rows.entry(part.totals.label).or_insert(regions.len());
                    match regions.get_mut(row) {
                        Some(region) => region.merge(&part),
                        None => regions.push(part),
                    }
                }
            }
            regions.sort_unstable_by_key(|region| region.totals.label);
            Ok(regions)
        },
    )?;
    let regions = regions.unwrap_or_default();
    make_room();

    let (others, sums): (Vec<_>, Vec<_>) =
        job.quantities.iter().partition(|it| needs_all_pixels(it, job));
    let mut others =
        whole_regions::measure_all(pass("outlines"), labels.shape(), &regions, job, &others)?
            .into_iter();
    let summed = Job { quantities: &sums, ..job.clone() };
    let extras = Extras::gather(&summed, |extra, width| {
        let integer = |it: &Part, index: usize| match extra {
            Extra::Products => it.products[index],
            _ => {
                let exponent =
                    weight_exponent(job.values().dtype, it.totals.min(), it.totals.max());
                halves(times_power_of_two(it.weights[index], exponent) as i128)
            }
        };
        native::produce(regions.len() * width, |integers: &mut [[u64; 2]]| {
            integers
                .iter_mut()
                .enumerate()
                .for_each(|(at, it)| *it = integer(&regions[at / width], at % width));
        })
    })?;
    let totals: Vec<_> =
        regions.iter().zip(0..).map(|(it, number)| Totals { number, ..it.totals }).collect();
    let mut sums = tabulate(&summed, &totals, &extras)?.into_iter();
    Ok(job
        .quantities
        .iter()
        .filter_map(|it| if needs_all_pixels(it, job) { others.next() } else { sums.next() })
        .collect())
}

fn needs_all_pixels(quantity: &Quantity, job: &Job) -> bool {
    matches!(quantity, Quantity::Real(real) if !matches!(real.extra(job), None | Some(Extra::Products | Extra::Weights)))
}

fn parts_in(tile: &Tile, job: &Job) -> Result<Vec<Part>> {
    use {Count::*, Real::*};
    let wants = |extra| job.reals().any(|real| real.extra(job) == Some(extra));
    let pairs = || job.axes().flat_map(|a| (a..3).map(move |b| (a, b)));
    let places = job.axes().flat_map(|axis| [Start(axis), End(axis), CoordinateSum(axis)]);
    let mut reals = [Min, Max, Mean, Deviation].to_vec();
    reals.retain(|&real| Quantity::Real(real).detail() <= job.detail);
    reals.extend([Sum].into_iter().chain(job.axes().map(Moment)).filter(|_| wants(Extra::Weights)));
    let products = pairs().flat_map(|(a, b)| [0, 1].map(|half| ProductHalf(PRODUCTS[a][b], half)));
    reals.extend(products.filter(|_| wants(Extra::Products)));
    let counts = [Label, Pixels].into_iter().chain(places).map(Quantity::Count);
    let quantities: Vec<_> = counts.chain(reals.into_iter().map(Quantity::Real)).collect();

    let arrays = tile.arrays()?;
    let columns = measure(&arrays[0], arrays.get(1), &[], &quantities)?;
    let mut parts = vec![Part::zeroed(); columns[0].rows()];
    for (quantity, column) in quantities.iter().zip(&columns) {
        for (Part { totals, weights, products }, &bits) in
            parts.iter_mut().zip(column.values::<u64>())
        {
            let (real, area, Intensity { min, max, sum, squares }) =
                (f64::from_bits(bits), totals.area as f64, &mut totals.intensity);
            match *quantity {
                Quantity::Count(Label) => totals.label = bits as u32,
                Quantity::Count(Pixels) => (totals.area, totals.end) = (bits, [1; 3]),
                Quantity::Count(Start(axis)) => totals.start[axis] = bits as u32,
                Quantity::Count(End(axis)) => totals.end[axis] = bits as u32,
                Quantity::Count(CoordinateSum(axis)) => totals.coordinate_sums[axis] = bits,
                Quantity::Real(Min) => *min = real,
                Quantity::Real(Max) => *max = real,
                Quantity::Real(Mean) if job.values().dtype.is_float() => *sum = real * area,
                Quantity::Real(Mean) => *sum = (real * area).round(),
                Quantity::Real(Deviation) => *squares = real * real * area,
                Quantity::Real(Moment(axis)) => weights[3 - axis] = real,
                Quantity::Real(ProductHalf(index, half)) => products[index][half] = bits,
                Quantity::Real(_) => weights[0] = real,
            }
        }
    }
    let corner = |axis: usize| tile.region[axis + job.ndim - 3].start;
    for Part { totals, weights, products } in &mut parts {
        for (a, b) in pairs() {
            let [(by_a, sum_a), (by_b, sum_b)] =
                [a, b].map(|it| (corner(it) as i128, i128::from(totals.coordinate_sums[it])));
            let moved = by_a * sum_b + by_b * sum_a + by_a * by_b * i128::from(totals.area);
            products[PRODUCTS[a][b]] = halves(whole(products[PRODUCTS[a][b]]) + moved);
        }
        for (axis, by) in job.axes().map(|axis| (axis, corner(axis))) {
            totals.coordinate_sums[axis] += by as u64 * totals.area;
            totals.start[axis] += by as u32;
            totals.end[axis] += by as u32;
            weights[3 - axis] += by as f64 * weights[0];
        }
    }
    Ok(parts)
}

/// An array with no pixels, which stands for one of its type.
pub(super) fn without_pixels(dtype: DType) -> Result<crate::array::Dense> {
    Array::zeros(&crate::Device::cpu(), &[0], dtype)?.dense()
}
