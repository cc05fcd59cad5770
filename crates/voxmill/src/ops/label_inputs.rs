//! Checks and masks that the operations on labels and markers share.

use crate::{Array, DType, Index, Result};
use voxmill_base::bail;
use voxmill_core::primitives::reduce::min_max;

pub(super) fn refuse_floats(name: &str, labels: &Array) -> Result<()> {
    if labels.dtype() != DType::Bool && labels.dtype().integer_range().is_none() {
        bail!(Type, "{name} is {}, and must be bool or an integer type", labels.dtype());
    }
    Ok(())
}

/// Labels that fit uint32.
pub(super) fn checked_labels<'a>(name: &str, labels: &'a Array) -> Result<&'a Array> {
    let (dtype, greatest) = (labels.dtype(), u32::MAX);
    refuse_floats(name, labels)?;
    if (dtype.is_signed_integer() || dtype.size() > 4) && labels.size() > 0 {
        let ends: [_; 2] = min_max(labels)?.into();
        if let Some(end) = ends.iter().find(|it| !(0.0..=greatest.into()).contains(&it.to_f64())) {
            bail!(Value, "{name} holds {end}, and labels must be from 0 to {greatest}");
        }
    }
    Ok(labels)
}

/// A mask of the image without so many pixels at both ends of each axis.
pub(super) fn interior(image: &Array, widths: &[usize]) -> Result<Array> {
    if image.is_deferred() {
        let along = |axis: usize| {
            let shape: Vec<_> = image
                .shape()
                .iter()
                .enumerate()
                .map(|it| if it.0 == axis { *it.1 } else { 1 })
                .collect();
            let widths: Vec<_> =
                (0..shape.len()).map(|it| if it == axis { widths[axis] } else { 0 }).collect();
            interior(&Array::zeros(image.device(), &shape, DType::Bool)?, &widths)
        };
        return (0..image.ndim())
            .try_fold(image.eq(image), |all, axis| Result::Ok(all & along(axis)?))?
            .eval();
    }
    let mask = Array::zeros(image.device(), image.shape(), DType::Bool)?;
    let part = |(&width, &length): (&usize, &usize)| {
        Index::from(width.min(length) as isize..length.saturating_sub(width) as isize)
    };
    mask.slice(&widths.iter().zip(image.shape()).map(part).collect::<Vec<_>>())?.assign(true)?;
    Ok(mask)
}
