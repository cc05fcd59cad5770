//! Blending planes' wavelet coefficients by how sharp they are.

use crate::dtcwt::Pyramid;
use crate::ops::common::spectra::power;
use crate::ops::filters::uniform_filter;
use crate::ops::stats::sum;
use crate::{Array, Expr, Index, Result};

/// A plane with a tenth less energy than the sharpest counts under half as much.
const SHARPNESS_POWER: i32 = 8;
/// Keeps flat planes from dividing 0 by 0.
const LEAST_ENERGY: f64 = 1e-20;

/// The planes so far: the weighted mean of their bands, and the plain mean of their lowpasses.
#[derive(Default)]
pub(super) struct Blend {
    pub channels: Vec<Pyramid>,
    /// For each level the greatest energy, and the total weight as a multiple of that one's.
    levels: Vec<[Array; 2]>,
    planes: usize,
}

impl Blend {
    pub fn add(&mut self, channels: Vec<Pyramid>) -> Result<()> {
        let mut shares = Vec::new();
        for level in 0..channels[0].highpasses.len() {
            let energy = energy_at(&channels, level)?;
            let Some([greatest, total]) = self.levels.get_mut(level) else {
                let one = Array::ones(energy.device(), energy.shape(), energy.dtype())?;
                self.levels.push([energy, one]);
                continue;
            };
            let new_greatest = greatest.maximum(&energy).eval()?;
            let weight = |energy: &Array| (energy / &new_greatest).pow(SHARPNESS_POWER);
            *total = (&*total * weight(greatest) + weight(&energy)).eval()?;
            shares.push((weight(&energy) / &*total).eval()?);
            *greatest = new_greatest;
        }
        self.planes += 1;
        if self.planes == 1 {
            self.channels = channels;
            return Ok(());
        }
        for (old, new) in self.channels.iter_mut().zip(channels) {
            let bands = old.highpasses.iter_mut().flatten().zip(new.highpasses.iter().flatten());
            for ((old, new), share) in bands.zip(&shares) {
                *old = (&*old + (new - &*old) * share).eval()?;
            }
            old.lowpass =
                (&old.lowpass + (&new.lowpass - &old.lowpass) / self.planes as f64).eval()?;
        }
        Ok(())
    }
}

/// Of all bands and channels around each cell, with a last axis of 1.
fn energy_at(channels: &[Pyramid], level: usize) -> Result<Array> {
    let mut energy = Expr::from(LEAST_ENERGY);
    for bands in channels.iter().filter_map(|it| it.highpasses[level].as_ref()) {
        energy = (energy + sum(&power(bands).eval()?).run_along(2)?).eval()?.into();
    }
    uniform_filter(&energy.eval()?).size(3).run()?.slice(&[
        (..).into(),
        (..).into(),
        Index::NewAxis,
    ])
}
