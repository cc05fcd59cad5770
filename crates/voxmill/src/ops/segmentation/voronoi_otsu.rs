//! Labelling blobs by a threshold and their peaks.

use super::label;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::label_inputs::no_objects;
use crate::ops::filters::gaussian_filter;
use crate::ops::threshold::threshold_otsu;
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result};
use voxmill_core::primitives::fused::peaks;
use voxmill_core::primitives::regions::propagate;
use voxmill_core::tiling::{Margins, locally, with_overlap};
use voxmill_macros::operation;

/// Labels bright blobs, and splits those that touch.
///
/// The image is smoothed by `outline_sigma` and cut at Otsu's level to give a mask. The local
/// maxima inside it, after smoothing by `spot_sigma`, are the seeds, numbered in raster order. Each
/// pixel of the mask then joins the seed that is nearest along paths within the mask, or of equally
/// near ones the lowest. A part of the mask without a seed stays background.
///
/// Returns uint32 labels in the image's shape, with 0 for the background.
///
/// ```pycon
/// >>> touching = [0, 0, 7, 9, 7, 6, 8, 7, 0, 0]
/// >>> print(vm.voronoi_otsu(touching, spot_sigma=0, outline_sigma=0))
/// [0 0 1 1 1 2 2 2 0 0]
/// ```
///
/// See also `segment_nuclei`, `watershed` and `threshold_otsu`.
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
    with_overlap(&[&seeds, &mask], 4, move |it| propagate::grow(&it[0], &it[1], &spacing))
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
    let margins = Margins::new(vec![1; image.ndim()], 0);
    locally(&[image, mask], margins, |it| peaks::within_mask(&it[0], &it[1]))
}
