//! The length or area of a region's boundary.
//!
//! By Crofton's formula it is π (in 3D, 4) times the region's mean projection, and the projection
//! along a step is the number of pixels from which the step leaves the region, times a pixel's size
//! over the step's length.

use std::f64::consts::PI;
use voxmill_base::{Result, bail};

/// Keeps the directions well apart and the steps short of overflow.
const MAX_ANISOTROPY: f64 = 1e6;
/// The greatest weight. A strip's exits in all directions then fit 63 bits.
const FULL_WEIGHT: f64 = (1u64 << 55) as f64;

/// `Direction` in `shape.cl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(super) struct Direction {
    pub step: [i64; 3],
    pub weight: u64,
}

#[derive(Clone, Default)]
pub(super) struct Crofton {
    pub directions: Vec<Direction>,
    /// The length or area that a weight of 1 stands for.
    pub unit: f64,
}

impl Crofton {
    /// One direction for each pair of opposite neighbours. A diagonal step takes several pixels along
    /// the finer axes, so that the directions are spread evenly in space whatever the spacing.
    pub fn new(spacing: [f64; 3], ndim: usize) -> Result<Self> {
        let used = &spacing[3 - ndim..];
        let coarsest = used.iter().fold(0.0, |most, &size| size.max(most));
        if used.iter().any(|size| coarsest / size > MAX_ANISOTROPY) {
            bail!(
                Value,
                "spacing is {used:?}, and a boundary needs sizes within a factor of {MAX_ANISOTROPY}"
            );
        }
        let step_to = |neighbour: i64| {
            let signs = [9, 3, 1].map(|place| (13 + neighbour) / place % 3 - 1);
            let span = (0..3)
                .filter(|&axis| signs[axis] != 0)
                .fold(0.0, |most, axis| spacing[axis].max(most));
            [0, 1, 2].map(|axis| signs[axis] * (span / spacing[axis]).round() as i64)
        };
        let steps: Vec<_> = (1..=3i64.pow(ndim as u32) / 2).map(step_to).collect();
        let in_space =
            |step: &[i64; 3]| [0, 1, 2].map(|axis| step[axis] as f64 * spacing[axis] / coarsest);
        let vectors: Vec<_> = steps.iter().map(in_space).collect();
        let shares = shares(&vectors).into_iter().zip(&vectors);
        let weights: Vec<_> = shares.map(|(share, it)| share / dot(it, it).sqrt()).collect();
        let unit = weights.iter().fold(0.0, |most, &weight| weight.max(most)) / FULL_WEIGHT;
        let direction =
            |(step, weight): (_, f64)| Direction { step, weight: (weight / unit) as u64 };
        Ok(Self {
            directions: steps.into_iter().zip(weights).map(direction).collect(),
            unit: unit * [2.0, PI, 4.0][ndim - 1] * (used.iter().product::<f64>() / coarsest),
        })
    }
}

fn dot(a: &[f64; 3], b: &[f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The shares that add up to 1, so that a ball is measured right, and have the least squared error
/// over flat surfaces at all angles. They are in proportion to G⁻¹1, where G is the mean product of
/// two directions' projections, which goes as sin t + (π/2 - t) cos t for an angle t between them.
fn shares(vectors: &[[f64; 3]]) -> Vec<f64> {
    let likeness = |a, b| {
        let cosine = (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).clamp(-1.0, 1.0);
        (1.0 - cosine * cosine).sqrt() + cosine.asin() * cosine
    };
    let equation = |a| vectors.iter().map(|b| likeness(a, b)).chain([1.0]).collect::<Vec<_>>();
    let mut equations: Vec<_> = vectors.iter().map(equation).collect();
    // G is positive definite, so elimination needs no pivots.
    for at in 0..equations.len() {
        let pivot: Vec<_> = equations[at].iter().map(|it| it / equations[at][at]).collect();
        for equation in &mut equations {
            let factor = equation[at];
            equation.iter_mut().zip(&pivot).for_each(|(own, pivot)| *own -= factor * pivot);
        }
        equations[at] = pivot;
    }
    let solution = equations.iter().map(|equation| equation[vectors.len()]);
    let total: f64 = solution.clone().sum();
    solution.map(|share| share / total).collect()
}

/// The straight and the diagonal half steps that a border pixel adds to the perimeter of Benkrid and
/// Crookes (2000), from how many other border pixels lie at its edges and at its corners.
pub(super) fn half_steps(edges: usize, corners: usize) -> [u64; 2] {
    match (edges, corners) {
        (2 | 3, 0..=2) => [2, 0],
        (1, 1 | 2) => [1, 1],
        (0, 2) | (1, 3) => [0, 2],
        _ => [0, 0],
    }
}
