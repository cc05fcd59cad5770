//! From images to labels, with Otsu's level and growth by octagons.

use super::contrast::{Method, level};
use super::derivatives::blurred;
use super::filters::peaks;
use super::growth::grown;
use crate::ops::filters::minimum_filter;
use crate::ops::segmentation::label;
use crate::{Array, Mode, Result};
use voxmill_core::primitives::regions::label::label_nonzero;
use voxmill_macros::internal_operation;

/// Numbers the regions of pixels that are not 0.
#[internal_operation]
fn components(image: &Array, is_box: bool) -> Result<Array> {
    label_nonzero(image, if is_box { image.ndim() } else { 1 })
}

/// What lies above Otsu's level after smoothing.
#[internal_operation]
fn bright_mask(image: &Array, sigma: f64) -> Result<Array> {
    let smooth = blurred(image, vec![sigma; image.ndim()])?;
    smooth.gt(level(&smooth, Method::Otsu)?).eval()
}

/// The bright mask, shared among its peaks.
#[internal_operation]
fn grown_from_peaks(image: &Array, spot_sigma: f64, outline_sigma: f64) -> Result<Array> {
    let mask = bright_mask(image, outline_sigma)?;
    let seeds = (peaks(&blurred(image, vec![spot_sigma; image.ndim()])?)? & &mask).eval()?;
    grown(&label(&seeds).run()?, Some(&mask), None)
}

/// The bright mask, shared among the parts that erosion leaves of it.
#[internal_operation]
fn grown_from_cores(image: &Array, erosions: usize, outline_sigma: f64) -> Result<Array> {
    let mask = bright_mask(image, outline_sigma)?;
    let cores = minimum_filter(&mask).size(2 * erosions + 1).mode(Mode::Nearest).run()?;
    grown(&label(&cores).run()?, Some(&mask), None)
}
