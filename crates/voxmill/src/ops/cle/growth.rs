//! Growing and shrinking labels by octagons.

use super::{as_type, greatest, least, neighbourhood};
use crate::ops::segmentation::{label, relabel_sequential};
use crate::{Array, DType, Expr, Result};
use voxmill_core::primitives::cle::octagon;
use voxmill_macros::internal_operation;

/// Grows labels by some steps, or until they fill the mask.
#[internal_operation]
pub(super) fn grown(labels: &Array, mask: Option<&Array>, steps: Option<usize>) -> Result<Array> {
    octagon::grow(&as_type(labels, DType::U32)?, mask, steps.unwrap_or(usize::MAX))
}

/// The least within an octagon, whose first step goes through faces only.
fn shrunk(image: Array, steps: usize) -> Result<Array> {
    let steps = steps.min(image.shape().iter().sum());
    (0..steps)
        .try_fold(image, |image, step| least(&image, &neighbourhood(image.ndim(), step % 2 == 1)?))
}

/// Whether a pixel shares a face with one of another value.
#[internal_operation]
fn label_edges(labels: &Array) -> Result<Expr> {
    let faces = neighbourhood(labels.ndim(), false)?;
    Ok(least(labels, &faces)?.ne(&greatest(labels, &faces)?))
}

/// Shrinks labels away from the background and from each other. Those that are left, or with
/// `relabel` their pieces, are numbered without gaps.
#[internal_operation]
fn eroded_labels(labels: &Array, radius: usize, relabel: bool) -> Result<Array> {
    let labels = as_type(labels, DType::U32)?;
    if radius == 0 {
        return labels.copy();
    }
    let eroded = shrunk((&labels * !label_edges(&labels)?).eval()?, radius - 1)?;
    if relabel {
        label(&eroded.ne(0).eval()?).connectivity(1).run()
    } else {
        relabel_sequential(&eroded).run()
    }
}

/// Shrinks labels away from the background only, and numbers those that are left without gaps.
#[internal_operation]
fn eroded_clumps(labels: &Array, radius: usize) -> Result<Array> {
    let labels = as_type(labels, DType::U32)?;
    if radius == 0 {
        return labels.copy();
    }
    relabel_sequential(&(&labels * &shrunk(labels.ne(0).eval()?, radius)?).eval()?).run()
}

/// Grows labels, and shrinks them away from the background again.
#[internal_operation]
fn closed_labels(labels: &Array, radius: usize) -> Result<Array> {
    let labels = grown(labels, None, Some(radius))?;
    (&labels * &shrunk(labels.ne(0).eval()?, radius)?).eval()
}

/// Opens each label, and shares what that removed among the nearest.
#[internal_operation]
fn smoothed_labels(labels: &Array, radius: usize) -> Result<Array> {
    let opened = grown(&eroded_labels(labels, radius, false)?, None, Some(radius))?;
    (&grown(&opened, None, None)? * labels.ne(0)).eval()
}
