//! Every property from a region's integer totals, in the same way for all devices.

use super::extras::{Extra, Extras, times_power_of_two, weight_exponent};
use super::{Count, Job, Quantity, Real, Region};
use crate::primitives::fused::tensor;
use crate::{Array, Device};
use std::f64::consts::{FRAC_PI_4, PI, SQRT_2};
use voxmill_base::Result;

/// Where the product of two axes is in [`Extra::Products`], and in an upper triangle from its end.
pub(super) const PRODUCTS: [[usize; 3]; 3] = [[5, 4, 3], [4, 2, 1], [3, 1, 0]];

/// An eigenvalue below this share of the greatest is rounding, as across a line of pixels.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// Some regions, and what is known about them.
pub(super) struct Formulas<'a, R> {
    job: &'a Job<'a>,
    regions: &'a [R],
    extras: &'a Extras,
    /// A row of regions for each element of the upper triangle of their positions' covariance.
    covariances: Vec<f64>,
    /// The same for its eigenvalues, from the greatest down.
    variances: Vec<f64>,
}

impl<'a, R: Region> Formulas<'a, R> {
    pub fn new(job: &'a Job<'a>, regions: &'a [R], extras: &'a Extras) -> Result<Self> {
        let mut formulas =
            Self { job, regions, extras, covariances: Vec::new(), variances: Vec::new() };
        if !regions.is_empty() && job.reals().any(|real| real.extra(job) == Some(Extra::Products)) {
            let pairs = job.axes().flat_map(|a| (a..3).map(move |b| (a, b)));
            let elements = pairs.flat_map(|(a, b)| regions.iter().map(move |it| (it, a, b)));
            formulas.covariances =
                elements.map(|(it, a, b)| formulas.covariance_of(it, a, b)).collect();
            let shape = [formulas.covariances.len() / regions.len(), regions.len()];
            let stack = Array::from_slice(&Device::cpu(), &shape, &formulas.covariances)?;
            formulas.variances = tensor::eigenvalues(&stack)?.to_vec()?;
        }
        Ok(formulas)
    }

    /// Writes the bits of each region's value.
    pub fn fill(&self, quantity: Quantity, cells: &mut [u64]) {
        let cells = cells.iter_mut().zip(self.regions);
        match quantity {
            Quantity::Count(Count::Label) => cells.for_each(|(cell, it)| *cell = it.label().into()),
            Quantity::Count(Count::Pixels) => cells.for_each(|(cell, it)| *cell = it.area()),
            Quantity::Count(Count::Start(axis)) => {
                cells.for_each(|(cell, it)| *cell = it.start(axis).into())
            }
            Quantity::Count(Count::End(axis)) => {
                cells.for_each(|(cell, it)| *cell = it.end(axis).into())
            }
            Quantity::Count(Count::CoordinateSum(axis)) => {
                cells.for_each(|(cell, it)| *cell = it.coordinate_sum(axis))
            }
            Quantity::Real(real) => self.fill_reals(real, cells),
        }
    }

    fn fill_reals<'c>(&self, real: Real, cells: impl Iterator<Item = (&'c mut u64, &'a R)>) {
        let (job, extras, spacing) = (self.job, self.extras, self.job.spacing);
        let (pixel, ndim) = (spacing.iter().product::<f64>(), job.ndim);
        let area = |it: &R| it.area() as f64;
        let box_area =
            |it: &R| (0..3).map(|axis| f64::from(it.end(axis) - it.start(axis))).product::<f64>();
        let hull = |it: &R| extras.halves(Extra::Hull, it.number(), 0);
        let weight = |it: &R, index| extras.sum(Extra::Weights, it.number(), index) as f64;
        let weighed = |it: &R, index| {
            let exponent = weight_exponent(job.values().dtype, it.min(), it.max());
            times_power_of_two(weight(it, index), -exponent)
        };
        let is_finite = |it: &R| it.min().is_finite() && it.max().is_finite();
        let variance = |row, rank: usize| {
            let value: f64 = self.variances[rank * self.regions.len() + row];
            if value < self.variances[row] * ROUNDING { 0.0 } else { value }
        };
        let covariance = |row, a: usize, b: usize| {
            let from_the_end = PRODUCTS[a][b];
            self.covariances[self.covariances.len() - (from_the_end + 1) * self.regions.len() + row]
        };
        // A loop for each, so that no choice is made inside one.
        macro_rules! each {
            (|$row:pat_param, $region:pat_param| $value:expr) => {
                cells.enumerate().for_each(|($row, (cell, $region))| *cell = f64::to_bits($value))
            };
        }
        match real {
            Real::Area => each!(|_, it| area(it) * pixel),
            Real::BoxArea => each!(|_, it| box_area(it) * pixel),
            Real::Extent => each!(|_, it| area(it) / box_area(it)),
            Real::Diameter => each!(|_, it| match (ndim, area(it) * pixel) {
                (1, length) => length,
                (2, area) => (4.0 / PI * area).sqrt(),
                (_, volume) => (6.0 / PI * volume).cbrt(),
            }),
            Real::Centroid(axis) => {
                each!(|_, it| it.coordinate_sum(axis) as f64 / area(it) * spacing[axis])
            }
            Real::Mean => each!(|_, it| it.mean()),
            Real::Min => each!(|_, it| it.min()),
            Real::Max => each!(|_, it| it.max()),
            Real::Deviation => each!(|_, it| it.deviation()),
            Real::Median => each!(|_, it| {
                let [lower, upper] =
                    extras.halves(Extra::Middles, it.number(), 0).map(|bits| it.middle(bits));
                if it.min().is_nan() { f64::NAN } else { lower.midpoint(upper) }
            }),
            Real::Sum => {
                each!(|_, it| if is_finite(it) { weighed(it, 0) } else { it.min() + it.max() })
            }
            Real::Moment(axis) => each!(|_, it| weighed(it, 3 - axis)),
            Real::ProductHalf(index, half) => cells.for_each(|(cell, it)| {
                *cell = extras.halves(Extra::Products, it.number(), index)[half]
            }),
            Real::WeightedCentroid(axis) => each!(|_, it| match is_finite(it) {
                true => weight(it, 3 - axis) / weight(it, 0) * spacing[axis],
                false => f64::NAN,
            }),
            Real::ConvexArea => each!(|_, it| hull(it)[0] as f64 * pixel),
            Real::Solidity => each!(|_, it| area(it) / hull(it)[0] as f64),
            Real::Feret => each!(|_, it| {
                let [y, x] = [hull(it)[1] >> 32, hull(it)[1]].map(|steps| f64::from(steps as u32));
                (y * spacing[1]).hypot(x * spacing[2])
            }),
            Real::Inertia(a, b) if a != b => each!(|row, _| -covariance(row, a, b)),
            Real::Inertia(axis, _) => {
                each!(|row, _| job
                    .axes()
                    .filter(|&other| other != axis)
                    .map(|other| covariance(row, other, other))
                    .sum())
            }
            Real::PrincipalInertia(rank) => {
                each!(|row, _| (0..ndim)
                    .filter(|other| other + rank + 1 != ndim)
                    .map(|other| variance(row, other))
                    .sum())
            }
            // A ball of diameter d has the variance d² / (4 (n + 2)) along each of its n axes.
            Real::AxisLength(rank) => {
                each!(|row, _| (4.0 * (ndim + 2) as f64 * variance(row, rank)).sqrt())
            }
            Real::Eccentricity => each!(|row, _| match variance(row, 0) {
                0.0 => 0.0,
                major => (1.0 - variance(row, 1) / major).sqrt(),
            }),
            Real::Orientation => each!(|row, _| {
                match (2.0 * covariance(row, 1, 2), covariance(row, 1, 1) - covariance(row, 2, 2)) {
                    (0.0, 0.0) => -FRAC_PI_4,
                    (sine, cosine) => sine.atan2(cosine) / 2.0,
                }
            }),
            Real::Perimeter if real.extra(job) == Some(Extra::HalfSteps) => each!(|_, it| {
                let [straight, diagonal] = extras.halves(Extra::HalfSteps, it.number(), 0);
                (straight as f64 + diagonal as f64 * SQRT_2) / 2.0 * spacing[2]
            }),
            Real::Perimeter | Real::Boundary => {
                each!(|_, it| extras.sum(Extra::Exits, it.number(), 0) as f64 * job.crofton.unit)
            }
        }
    }

    fn covariance_of(&self, region: &R, a: usize, b: usize) -> f64 {
        let index = PRODUCTS[a][b];
        let [sum_a, sum_b] = [a, b].map(|axis| i128::from(region.coordinate_sum(axis)));
        // Exact, so nothing cancels far from the origin. The difference fits even where a product wraps.
        let products = self.extras.sum(Extra::Products, region.number(), index);
        let spread =
            products.wrapping_mul(region.area().into()).wrapping_sub(sum_a.wrapping_mul(sum_b));
        spread as f64 / (region.area() as f64).powi(2) * (self.job.spacing[a] * self.job.spacing[b])
    }
}
