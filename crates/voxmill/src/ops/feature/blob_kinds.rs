//! scikit-image's three blob detectors, at the scales that it samples. Images are floats already.

use super::blobs::{Filter, Search};
use super::curvature::{box_determinant, summed_area};
use super::peaks::border_widths;
use crate::ops::common::derivatives::Gaussian;
use crate::registry::choices;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Detector {
    Laplacian,
    /// Of each scale and the next, so the last has no blobs.
    Difference,
    Determinant,
}

choices!(Detector { "log" => Laplacian, "dog" => Difference, "doh" => Determinant });

/// A row for each blob, with its position and its sigma along each axis. `thresholds` are the
/// absolute one and the share of the greatest response.
#[internal_operation]
fn blobs_at_scales(
    image: &Array,
    detector: Detector,
    sigmas: Vec<Vec<f64>>,
    thresholds: (Option<f64>, Option<f64>),
    overlap: f64,
    exclude_border: PerAxis<Scalar>,
) -> Result<Array> {
    let borders = &border_widths(image, &exclude_border, 1)?;
    let is_valid = |it: &Vec<f64>| it.len() == image.ndim() && it.iter().all(|&it| it >= 0.0);
    if sigmas.is_empty() || !sigmas.iter().all(is_valid) {
        bail!(Value, "there must be a scale, with a sigma of at least 0 for each axis");
    }
    let (threshold, share) = (thresholds.0.unwrap_or(f64::NEG_INFINITY), thresholds.1);
    let search = Search {
        image,
        borders,
        sigmas: &sigmas,
        threshold,
        share,
        overlap,
        columns: image.ndim(),
    };
    match detector {
        Detector::Laplacian => {
            let response = |it: &Vec<f64>| Filter::normalised(it.clone()).response(image);
            search.rows(sigmas.iter().map(response), image.dtype())
        }
        Detector::Difference => {
            let smooth = |it: &Vec<f64>| {
                Gaussian::of_all_axes(image, &it.clone().into())?.smooth(
                    image,
                    Mode::Reflect,
                    0.into(),
                )
            };
            let mut narrow = smooth(&sigmas[0])?;
            let response = |pair: &[Vec<f64>]| {
                let before = std::mem::replace(&mut narrow, smooth(&pair[1])?);
                ((&before - &narrow) * (pair[0][0] / (pair[1][0] - pair[0][0]))).eval()
            };
            search.rows(sigmas.windows(2).map(response), image.dtype())
        }
        Detector::Determinant => {
            let table = &summed_area(image)?;
            search.rows(sigmas.iter().map(|it| box_determinant(table, it[0])), table.dtype())
        }
    }
}
