//! From images to labelled objects.

use super::axes::pixel_size;
use super::connectivity::adjacency;
use super::{Property, gaussian_filter, maximum_filter, regionprops_table, threshold_otsu};
use crate::registry::Out;
use crate::{Array, DType, Mode, PerAxis, Result};
use std::f64::consts::PI;
use voxmill_core::primitives::{self, propagate};
use voxmill_macros::operation;

/// Numbers the connected regions of equal value.
///
/// The labels are uint32, from 1, in the raster order of each region's first pixel.
#[operation(reach = Whole)]
pub fn label(
    /// A mask or an integer image, of 1 to 3 axes. Floats are truncated to integers.
    label_image: &Array,
    /// The value that gets the label 0, by default 0.
    background: Option<i64>,
    /// Along how many axes at once a step to a neighbour may go: 1 for faces only, and by default
    /// all, which includes corners.
    #[param(keyword, Positive)]
    connectivity: Option<usize>,
    out: Out,
) -> Result<Array> {
    let connectivity = connectivity.unwrap_or(label_image.ndim());
    adjacency(label_image, connectivity)?;
    let whole = match label_image.dtype().is_float() {
        true => &label_image.astype(DType::I64).eval()?,
        false => label_image,
    };
    primitives::label::label(whole, background.unwrap_or(0).into(), connectivity)
}

/// Labels bright blobs, and splits those that touch.
///
/// The image is smoothed by `outline_sigma` and cut at Otsu's level to give a mask. The local maxima
/// inside it, after smoothing by `spot_sigma`, are the seeds, numbered in raster order. Each pixel
/// of the mask then joins the seed that is nearest along paths within the mask, or of equally near
/// ones the lowest. A part of the mask without a seed stays background.
#[operation(reach = Whole)]
pub fn voronoi_otsu(
    /// An image of 1 to 3 axes, with no NaN or infinity.
    image: &Array,
    /// Smoothing for the seeds. A larger value merges nearby spots.
    #[param(default = 2.0, NonNegative)]
    spot_sigma: f64,
    /// Smoothing for the mask. A larger value gives rounder outlines.
    #[param(default = 2.0, NonNegative)]
    outline_sigma: f64,
    /// The size of a pixel. With it, the sigmas are in its unit and distances are physical.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    let spacing = pixel_size(image, &spacing)?;
    if image.size() == 0 {
        return no_objects(image);
    }
    let mask = bright_mask(image, outline_sigma, &spacing)?;
    let seeds = label(&peaks_within(&smooth(image, spot_sigma, &spacing)?, &mask)?).run()?;
    propagate::grow(&seeds, &mask, &spacing)
}

fn no_objects(image: &Array) -> Result<Array> {
    Array::zeros(image.device(), image.shape(), DType::U32)
}

fn smooth(image: &Array, sigma: f64, spacing: &[f64]) -> Result<Array> {
    let sigmas: Vec<_> = spacing.iter().map(|step| sigma / step).collect();
    gaussian_filter(image, sigmas).mode(Mode::Nearest).run()
}

fn bright_mask(image: &Array, sigma: f64, spacing: &[f64]) -> Result<Array> {
    let smooth = smooth(image, sigma, spacing)?;
    smooth.gt(threshold_otsu(&smooth).run()?).eval()
}

fn peaks_within(image: &Array, mask: &Array) -> Result<Array> {
    let highest = maximum_filter(image).size(3).mode(Mode::Nearest).run()?;
    (image.eq(&highest) & mask).eval()
}

/// Smoothing that merges a nucleus's texture into one peak, as a share of its diameter.
const SPOT_SIGMA: f64 = 0.18;
/// Smoothing that removes noise from an outline without rounding it off, likewise.
const OUTLINE_SIGMA: f64 = 0.04;
/// Smoothing for the first look at an image, in its finest pixels.
const SURVEY_SIGMA: f64 = 1.5;

/// Finds and labels fluorescent nuclei.
///
/// This is `voronoi_otsu` with both sigmas set from the diameter. An image that holds only noise
/// gives no objects.
#[operation(reach = Whole)]
pub fn segment_nuclei(
    /// An image of 1 to 3 axes with bright nuclei on a dark ground, and no NaN or infinity.
    image: &Array,
    /// A typical nucleus's diameter. Without it, it is estimated from the image.
    #[param(Positive)]
    diameter: Option<f64>,
    /// The size of a pixel. With it, the diameter is in its unit and anisotropy is respected.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    let spacing = pixel_size(image, &spacing)?;
    if image.size() == 0 {
        return no_objects(image);
    }
    let finest = spacing.iter().copied().fold(f64::INFINITY, f64::min);
    let survey_sigma = (SURVEY_SIGMA * finest).max(diameter.unwrap_or(0.0) * OUTLINE_SIGMA);
    let mask = bright_mask(image, survey_sigma, &spacing)?;
    if !stands_out(image, &mask, survey_sigma, &spacing)? {
        return no_objects(image);
    }
    let diameter = diameter.map_or_else(|| typical_diameter(&mask, &spacing), Ok)?;
    drop(mask);
    let (spot, outline) = (diameter * SPOT_SIGMA, diameter * OUTLINE_SIGMA);
    voronoi_otsu(image).spot_sigma(spot).outline_sigma(outline).spacing(spacing).run()
}

/// Whether the mask, made after smoothing by `sigma`, is brighter than the rest by clearly more than
/// noise makes it. Otsu's method splits pure noise too.
fn stands_out(image: &Array, mask: &Array, sigma: f64, spacing: &[f64]) -> Result<bool> {
    const MARGIN: f64 = 1.25;
    // The halves of a normal distribution lie 1.6 deviations apart, and a noisy pixel follows its
    // smoothed value with this correlation along each axis.
    let correlation = |step: &f64| (step / (PI.sqrt() * sigma)).sqrt().min(1.0);
    let long_axes = spacing.iter().zip(image.shape()).filter(|axis| *axis.1 > 1);
    let from_noise = 1.6 * long_axes.map(|axis| correlation(axis.0)).product::<f64>();

    let classes = (mask.astype(DType::U32) + 1).eval()?;
    let properties = [Property::IntensityMean, Property::IntensityStd];
    let table = regionprops_table(&classes).intensity_image(image).properties(properties).run()?;
    Ok(match (&table.reals("intensity_mean")[..], &table.reals("intensity_std")[..]) {
        ([dark, bright], [noise, _]) => bright - dark > MARGIN * from_noise * noise,
        _ => false,
    })
}

/// The diameter of a ball as large as the mask's median object. Objects are weighted by their
/// diameter, so that neither many specks nor one clump decides.
fn typical_diameter(mask: &Array, spacing: &[f64]) -> Result<f64> {
    let objects = label(mask).run()?;
    let table = regionprops_table(&objects).properties([Property::Area]).spacing(spacing).run()?;
    // An axis of one pixel has no extent to count.
    let flat = mask.shape().iter().zip(spacing).filter(|axis| *axis.0 == 1).map(|axis| axis.1);
    let (thickness, dimensions) = (flat.clone().product::<f64>(), mask.ndim() - flat.count());
    let ball_diameter = |size: f64| match dimensions {
        3 => (6.0 * size / PI).cbrt(),
        2 => (4.0 * size / thickness / PI).sqrt(),
        _ => size / thickness,
    };
    let mut diameters: Vec<_> = table.reals("area").into_iter().map(ball_diameter).collect();
    diameters.sort_by(f64::total_cmp);
    let mut above_median = diameters.iter().sum::<f64>() / 2.0;
    let median = diameters.into_iter().find(|diameter| {
        above_median -= diameter;
        above_median <= 0.0
    });
    Ok(median.unwrap_or(0.0))
}
