//! What a stain shows, judged from a sample of its pixels by their distance from the nuclei.

use super::Field;
use crate::ops::common::lattice::{Lattice, quantile_of, sampled};
use crate::ops::common::window::gaussian_noise_gain;
use crate::{Array, Result};

/// About so many samples should lie in nuclei, so that enough lie around them.
const IN_NUCLEI: usize = 400;
const SAMPLES: (usize, usize) = (30_000, 1_000_000);
/// The width in nuclear diameters of the ring around a nucleus, which is nearly all cytoplasm.
const RING: f64 = 0.15;
/// Cells are a closed layer if few pixels lie more diameters than this from a nucleus.
const CONFLUENT: f64 = 1.5;
/// How many deviations of the smoothed noise a stain must exceed.
const ABOVE_NOISE: f64 = 4.5;

pub(super) struct Levels {
    /// Infinite if there is no cytoplasm to be seen, and negative infinite if there is nothing else.
    pub threshold: f64,
    /// Few cells' cytoplasm is brighter.
    pub brightest: f64,
    pub shows_membranes: bool,
}

impl Levels {
    /// `in_nuclei` counts the pixels that are.
    pub fn of(field: &Field, image: &Array, in_nuclei: usize) -> Result<Self> {
        let count = (image.size() / in_nuclei.max(1)).saturating_mul(IN_NUCLEI);
        let lattice = Lattice::new(image.shape(), &[0; 3], count.clamp(SAMPLES.0, SAMPLES.1));
        let [smooth, distances, raw] =
            [&field.smooth, &field.distances, image].map(|it| lattice.of(it));
        let mut samples = sampled([smooth?, distances?, raw?])?;
        samples.retain(|it| f64::from(it[1]) > field.near());
        let between = |from: f64, to: f64| {
            let chosen = samples.iter().filter(|it| (from..=to).contains(&it[1].into()));
            Vec::from_iter(chosen.map(|it| it[0]))
        };
        let ring_end = field.near() + RING * field.diameter;
        let mut ring = between(0.0, ring_end);
        let mut levels =
            Self { threshold: f64::NEG_INFINITY, brightest: f64::INFINITY, shows_membranes: false };
        if ring.is_empty() {
            return Ok(levels);
        }
        let remote = quantile_of(&mut Vec::from_iter(samples.iter().map(|it| it[1])), 0.8);
        let mut farthest = between(remote, f64::INFINITY);
        let dark = quantile_of(&mut between(0.0, f64::INFINITY), 0.1);
        let dark = dark.min(quantile_of(&mut farthest, 0.3));
        let mut ring_at = |share| quantile_of(&mut ring, share);
        let noise = noise_of(&samples, field).max(1e-6 * dark.abs());

        // The brightest pixels lie on a line some way out, within which it is darker.
        levels.shows_membranes = [(1.0, 0.9), (2.0, 0.97)].into_iter().any(|(diameters, share)| {
            let crest = quantile_of(&mut between(ring_end, diameters * field.diameter), share);
            crest - ring_at(share) > (0.2 * (crest - dark)).max(ABOVE_NOISE * noise)
                && ring_at(0.5) < dark.midpoint(crest)
        });

        // There is a background if it is darker far from the nuclei than around them.
        let least = (0.2 * (ring_at(0.9) - dark)).max(noise);
        let is_darker = |share| ring_at(share) - quantile_of(&mut farthest, share) > least;
        if ![0.1, 0.5, 0.9].into_iter().any(is_darker) {
            if remote > CONFLUENT * field.diameter {
                levels.threshold = f64::INFINITY;
            }
            return Ok(levels);
        }
        let height = (0.25 * (ring_at(0.25) - dark)).max(0.05 * (ring_at(0.75) - dark));
        // Uneven light must not let the cells run out over the background.
        let mut beyond = between(1.5 * field.far(), f64::INFINITY);
        let uneven = if beyond.len() < 100 { dark } else { quantile_of(&mut beyond, 0.9) };
        let halfway = dark.midpoint(ring_at(0.5));
        let above_noise = (dark + ABOVE_NOISE * noise).min(halfway.max(dark + 3.0 * noise));
        levels.threshold =
            (dark + height).max(above_noise).max((uneven + 2.0 * noise).min(halfway));
        levels.brightest = ring_at(0.9);
        Ok(levels)
    }
}

/// The deviation of the smoothed image's noise.
fn noise_of(samples: &[[f32; 3]], field: &Field) -> f64 {
    let mut removed = Vec::from_iter(samples.iter().map(|it| (it[2] - it[0]).abs()));
    let steps = field.spacing.iter().zip(field.smooth.shape()).filter(|it| *it.1 > 1);
    let gain: f64 =
        steps.map(|(step, _)| gaussian_noise_gain(field.sigma / step, &[1.0])).product();
    quantile_of(&mut removed, 0.5) / 0.6745 * gain
}
