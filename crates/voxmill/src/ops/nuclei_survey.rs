//! A first look at an image of nuclei: how large they are, and whether there are any.

use super::nuclei_tiles::opened;
use super::statistics::checked_range;
use super::*;
use crate::{Array, DType, Expr, Mode, Result, Scalar};
use std::f64::consts::PI;

/// Smoothing for the first look, in pixels.
const SURVEY_SIGMA: f64 = 1.0;
/// A box of this many diameters fits in no clump of nuclei, so what it fits under is background.
const BACKGROUND_BOX: f64 = 3.0;
/// How many times narrower than a piece of tissue a box must be to fit under it.
const TISSUE_BOXES: f64 = 4.0;
/// Below this diameter, a 3 by 3 median removes much of the nuclei themselves.
const TINY_NUCLEI: f64 = 6.0;

/// An image without hot pixels, as float32 from 0 to 1. Lengths are in its finest pixels.
pub(super) struct Picture {
    pub values: Array,
    pub spacing: Vec<f64>,
    /// The standard deviation of a pixel's noise.
    noise: f64,
}

/// What Otsu's level makes of an image.
struct Look {
    level: f64,
    thickness: f64,
    /// Whether one region is most of the foreground.
    is_one_piece: bool,
}

impl Picture {
    /// `None` if nothing but single pixels differs from the rest.
    pub fn new(image: &Array, spacing: Vec<f64>, diameter: Option<f64>) -> Result<Option<Self>> {
        checked_range(image)?;
        // Within a plane, because a nucleus may be only one plane thick.
        let window = [1, 3, 3][3 - image.ndim()..].to_vec();
        let clean = median_filter(image).size(window).mode(Mode::Mirror).run()?;
        let (low, high) = checked_range(&clean)?;
        if low == high {
            return Ok(None);
        }
        let values = from_zero_to_one(clean.into(), low, high).eval()?;
        // The median keeps edges, so what it removed is noise: of a normal one, this many deviations.
        let share = if image.ndim() > 1 { 0.73 } else { 0.56 };
        let raw = from_zero_to_one(image.maximum(low).minimum(high), low, high);
        let removed = match diameter {
            // Their corners go too, so only what it fills in counts.
            Some(..TINY_NUCLEI) => (&values - raw).maximum(0) * 2,
            _ => (&values - raw).abs(),
        };
        let noise = mean(&removed.eval()?).run()?.to_f64() / share;
        Ok(Some(Self { values, spacing, noise }))
    }

    pub fn smoothed(&self, sigma: f64) -> Result<Array> {
        self.smooth(&self.values, sigma)
    }

    pub fn smooth(&self, image: &Array, sigma: f64) -> Result<Array> {
        gaussian_filter(image, Vec::from_iter(self.spacing.iter().map(|step| sigma / step))).run()
    }

    /// The deviation of the noise that smoothing by `sigma` leaves.
    pub fn noise_after(&self, sigma: f64) -> f64 {
        let left = |step: &f64| (step / (2.0 * PI.sqrt() * sigma)).sqrt().min(1.0);
        self.noise * self.spacing.iter().map(left).product::<f64>()
    }

    /// The odd sizes of a box that is `width` wide.
    pub fn window(&self, width: f64) -> Vec<usize> {
        self.spacing.iter().map(|step| 2 * (width / 2.0 / step).round() as usize + 1).collect()
    }

    pub fn background(&self, smooth: &Array, diameter: f64) -> Result<Array> {
        opened(smooth, self.window(BACKGROUND_BOX * diameter))
    }

    /// No length in the image is greater.
    pub fn diagonal(&self) -> f64 {
        let sides = self.values.shape().iter().zip(&self.spacing);
        sides.map(|(&length, step)| length as f64 * step).fold(0.0, f64::hypot)
    }

    /// The typical width of a nucleus. The first estimate serves to remove the background for the second.
    pub fn typical_diameter(&self) -> Result<f64> {
        let smooth = self.smoothed(SURVEY_SIGMA)?;
        let flattened = |diameter| (&smooth - self.background(&smooth, diameter)?).eval();
        let flat = flattened(self.look(&smooth)?.thickness)?;
        let whole = self.look(&flat)?;
        if whole.is_one_piece {
            // It may be a lone nucleus, or else tissue or a glow, on which the nuclei lie.
            let parts =
                self.look(&flattened(whole.thickness / (TISSUE_BOXES * BACKGROUND_BOX))?)?;
            if parts.level > whole.level / 2.0 || self.is_glow(&flat, &whole)? {
                return Ok(parts.thickness);
            }
        }
        Ok(whole.thickness)
    }

    /// Whether a piece is a good part of the image and has no edge. The blur below takes a quarter
    /// of the level from a sharp disc, and a thirtieth from a Gaussian.
    fn is_glow(&self, image: &Array, piece: &Look) -> Result<bool> {
        if piece.thickness <= self.diagonal() / 6.0 {
            return Ok(false);
        }
        let blurred = uniform_filter(image).size(self.window(piece.thickness / TISSUE_BOXES));
        let lost = image - blurred.mode(Mode::Nearest).run()? - 0.1 * piece.level;
        Ok(sum(&image.gt(piece.level).select(lost, 0).eval()?).run()?.to_f64() < 0.0)
    }

    fn look(&self, image: &Array) -> Result<Look> {
        let level = threshold_otsu(image).run()?.to_f64();
        let mask = image.gt(level).eval()?;
        // Along a line, every gap would be a hole.
        let mask = if mask.ndim() > 1 { binary_fill_holes(&mask).run()? } else { mask };
        let areas = regionprops_table(&label(&mask).run()?).properties([Property::Area]).run()?;
        let areas = areas.reals("area");
        let is_one_piece =
            areas.iter().copied().fold(0.0, f64::max) > areas.iter().sum::<f64>() / 2.0;

        // Each nucleus of a clump has its own deepest point, so touching does not make it thicker.
        let depth = self.full_depth(&mask)?;
        let deepest = (depth.eq(maximum_filter(&depth).size(5).run()?) & &mask).eval()?;
        let radii = regionprops_table(&label(&deepest).run()?).intensity_image(&depth);
        let radii = radii.properties([Property::IntensityMax]).run()?.reals("intensity_max");
        Ok(Look {
            level,
            thickness: 2.0 * self_weighted_median(radii).unwrap_or(1.0),
            is_one_piece,
        })
    }
}

/// The offset goes first and exactly, so that it costs no digits.
fn from_zero_to_one(image: Expr, low: Scalar, high: Scalar) -> Expr {
    match low.to_i128().zip(high.to_i128()) {
        Some((low, high)) => {
            let above = image.astype(DType::U64) - Expr::typed((low as u64).into(), DType::U64);
            above.astype(DType::F32) / (high - low) as f64
        }
        None => {
            let (low, high) = (low.to_f64() / 2.0, high.to_f64() / 2.0);
            ((image * 0.5 - low) / (high - low)).astype(DType::F32)
        }
    }
}

/// Each value counts as often as it is large, so that many specks do not decide.
fn self_weighted_median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let mut above = values.iter().sum::<f64>() / 2.0;
    values.into_iter().find(|value| {
        above -= value;
        above <= 0.0
    })
}
