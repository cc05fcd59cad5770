//! An image's noise as a function of its brightness, from a sample of its pixels.
//!
//! The noise of single pixels is seen in a mixed fourth difference, which edges and slopes hardly
//! enter (Immerkær, 1996). The same difference of the smoothed image, over a longer step, tells how
//! much more of it is left after smoothing than if neighbouring pixels were independent.

use crate::ops::common::lattice::{Lattice, quantile_of, sampled};
use crate::ops::common::pixels::sum_of;
use crate::ops::common::window::gaussian_noise_gain;
use crate::{Array, DType, Expr, Result};

const SAMPLES: usize = 32_768;
/// The fewest samples of one brightness.
const LEAST_BIN: usize = 64;
/// The median magnitude of a normal variable.
const MEDIAN_MAGNITUDE: f64 = 0.6745;
/// The least deviation of smoothed whole numbers, whose steps of 1 on a smooth slope are no spots.
const OF_ROUNDING: f64 = 0.3;
/// The relative error of float32 sums.
const OF_SUMS: f64 = 1e-5;
const SECOND: [f64; 3] = [1.0, -2.0, 1.0];
const FIRST: [f64; 3] = [-1.0, 0.0, 1.0];

pub(super) struct Noise {
    /// Rising levels of the smoothed image, each with the variance of single pixels.
    curve: Vec<(f64, f64)>,
    darkest: f64,
    floor: f64,
    /// The smoothed image's deviation for one of 1 in single pixels.
    gain: f64,
    /// By what factor neighbours that vary together raise that.
    correlation: f64,
}

impl Noise {
    /// `smooth` is the image after a Gaussian of `sigmas`.
    pub fn of(image: &Array, smooth: &Array, sigmas: &[f64]) -> Result<Self> {
        let (before, plane) = sigmas.split_at(sigmas.len() - 2);
        let steps = [0, 1].map(|axis| (2.5 * plane[axis]).round().max(1.0) as usize);
        let lattice =
            Lattice::new(image.shape(), &[&vec![0; before.len()], &steps[..]].concat(), SAMPLES);
        let stencil = |array: &Array, [dy, dx]: [usize; 2], down: [f64; 3], across: [f64; 3]| {
            let term = |at: usize| {
                let offset =
                    [(at / 3, dy), (at % 3, dx)].map(|it| (it.0 as isize - 1) * it.1 as isize);
                let weight = down[at / 3] * across[at % 3];
                Ok(lattice.beside(array, &offset)?.astype(DType::F32) * weight)
            };
            (0..9).map(term).collect::<Result<Vec<Expr>>>().map(sum_of)
        };
        let slope = stencil(smooth, steps, FIRST, [1.0; 3])?.abs()
            + stencil(smooth, steps, [1.0; 3], FIRST)?.abs();
        let mut samples = sampled([
            lattice.of(smooth)?,
            (stencil(image, [1, 1], SECOND, SECOND)?.abs() / 6.0).eval()?,
            stencil(smooth, steps, SECOND, SECOND)?.abs().eval()?,
            slope.eval()?,
            lattice.of(image)?,
        ])?;
        samples.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));

        let along = |sigmas: &[f64]| {
            sigmas.iter().map(|&it| gaussian_noise_gain(it, &[1.0])).product::<f64>()
        };
        let mut noise = Self {
            curve: curve_of(&samples),
            darkest: samples.iter().map(|it| it[4]).fold(f32::INFINITY, f32::min).into(),
            floor: if image.dtype().is_float() { 0.0 } else { OF_ROUNDING },
            correlation: 1.0,
            gain: along(sigmas),
        };
        let coarse = |axis: usize| {
            let gap = vec![0.0; steps[axis] - 1];
            gaussian_noise_gain(plane[axis], &[&[1.0], &gap[..], &[-2.0], &gap, &[1.0]].concat())
        };
        noise.correlation = noise.correlation(&samples, coarse(0) * coarse(1) / along(plane));
        Ok(noise)
    }

    /// How many times the expected the coarse differences are, where the image is flattest.
    fn correlation(&self, samples: &[[f32; 5]], expected: f64) -> f64 {
        // In an image without noise, the faint tails of objects must not be taken for it.
        let bright = samples.get(samples.len() * 999 / 1000).map_or(0.0, |it| f64::from(it[0]));
        let scaled = |it: &[f32; 5]| {
            let noise = self.if_independent(it[0].into()).max(OF_SUMS * (bright - self.darkest));
            [it[2], it[3]].map(|value| value / noise as f32)
        };
        let scaled = Vec::from_iter(samples.iter().filter(|it| it[3] > 0.0).map(scaled));
        let flat = quantile_of(&mut Vec::from_iter(scaled.iter().map(|it| it[1])), 0.25) as f32;
        let mut coarse = Vec::from_iter(scaled.iter().filter(|it| it[1] <= flat).map(|it| it[0]));
        (quantile_of(&mut coarse, 0.5) / MEDIAN_MAGNITUDE / expected).max(1.0)
    }

    /// The deviation of the smoothed image where it has this value. It rises with the value.
    pub fn at(&self, level: f64) -> f64 {
        (self.correlation * self.if_independent(level)).max(self.floor).max(OF_SUMS * level.abs())
    }

    /// The same if neighbouring pixels had nothing in common.
    fn if_independent(&self, level: f64) -> f64 {
        let place = self.curve.partition_point(|it| it.0 < level);
        let variance = match (place.checked_sub(1).map(|it| self.curve[it]), self.curve.get(place))
        {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (level - low.0) / (high.0 - low.0)
            }
            // Above all samples it may be shot noise, which a chance heap of photons brings with it.
            (Some(last), None) if last.0 > self.darkest => {
                last.1 * (level - self.darkest) / (last.0 - self.darkest)
            }
            (Some(only), None) | (None, Some(&only)) => only.1,
            (None, None) => 0.0,
        };
        self.gain * variance.sqrt()
    }

    /// The least at any level.
    pub fn least(&self) -> f64 {
        (self.if_independent(f64::NEG_INFINITY) * self.correlation).max(self.floor)
    }
}

/// From samples in the order of their levels. The bins get smaller toward the few bright pixels.
fn curve_of(samples: &[[f32; 5]]) -> Vec<(f64, f64)> {
    let (mut curve, mut rest) = (Vec::new(), samples);
    while !rest.is_empty() {
        let count = (samples.len() / 16).min(rest.len() / 2).max(LEAST_BIN);
        let count = if rest.len() < count + LEAST_BIN { rest.len() } else { count };
        let bin;
        (bin, rest) = rest.split_at(count);
        let median = quantile_of(&mut Vec::from_iter(bin.iter().map(|it| it[1])), 0.5);
        let usual =
            bin.iter().map(|it| f64::from(it[1])).filter(|&it| it <= 6.0 * median || median == 0.0);
        let variance = usual.clone().map(|it| it * it).sum::<f64>() / usual.count() as f64;
        // Saturated and blank pixels say nothing of the others. A small bin may be low by chance.
        if variance > 0.0 {
            let doubt = 1.0 + 2.0 * (2.0 / count as f64).sqrt();
            curve.push((f64::from(bin[count / 2][0]), variance * doubt));
        }
    }
    // Noise does not fall with brightness: what seems to is the sharp edges of objects.
    for at in (1..curve.len()).rev() {
        curve[at - 1].1 = curve[at - 1].1.min(curve[at].1);
    }
    curve
}
