//! From images to labelled objects.

use super::axes::pixel_size;
use super::connectivity::adjacency;
use super::{gaussian_filter, maximum_filter, threshold_otsu};
use crate::Device;
use crate::registry::Out;
use crate::{Array, DType, Mode, PerAxis, Result};
use std::sync::Arc;
use voxmill_base::boxes::{Region, shape_of};
use voxmill_core::primitives::{self, propagate};
use voxmill_core::tiling::{Margins, Runner, deferred, kept, locally, margin_for_unbounded};
use voxmill_macros::operation;

/// Numbers the connected regions of equal value.
///
/// The labels are uint32, from 1, in the raster order of each region's first pixel.
#[operation(reach = Passes)]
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
#[operation(reach = Passes)]
pub fn voronoi_otsu(
    /// An image of 1 to 3 axes, with no NaN or infinity.
    image: &Array,
    /// Smoothing for the seeds. A larger value merges nearby spots.
    #[param(default = 2.0, NonNegative, length)]
    spot_sigma: f64,
    /// Smoothing for the mask. A larger value gives rounder outlines.
    #[param(default = 2.0, NonNegative, length)]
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
    let margins =
        if image.is_deferred() { margin_for_unbounded(image, 4)? } else { Margins::default() };
    kept(locally(&[&seeds, &mask], margins, move |it| propagate::grow(&it[0], &it[1], &spacing))?)
}

pub(super) fn no_objects(image: &Array) -> Result<Array> {
    if image.is_deferred() {
        let zeros =
            |region: &Region, device: &Device| Array::zeros(device, &shape_of(region), DType::U32);
        return deferred(image.shape(), DType::U32, &Runner::of(image)?, Arc::new(zeros));
    }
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
