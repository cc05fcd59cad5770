//! Checks and masks that the operations on labels and markers share.

use crate::{Array, DType, Index, Result};
use std::ops::Range;
use voxmill_base::bail;
use voxmill_base::boxes::shape_of;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_core::tiling::generated;

pub(crate) fn refuse_floats(name: &str, labels: &Array) -> Result<()> {
    if labels.dtype() != DType::Bool && labels.dtype().integer_range().is_none() {
        bail!(Type, "{name} is {}, and must be bool or an integer type", labels.dtype());
    }
    Ok(())
}

/// Labels that fit uint32.
pub(crate) fn checked_labels<'a>(name: &str, labels: &'a Array) -> Result<&'a Array> {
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
pub(crate) fn interior(image: &Array, widths: &[usize]) -> Result<Array> {
    let ends = |(&width, &length): (&usize, &usize)| width..length.saturating_sub(width);
    let inner: Vec<_> = widths.iter().zip(image.shape()).map(ends).collect();
    generated(image, DType::Bool, move |region, device| {
        let mask = Array::zeros(device, &shape_of(region), DType::Bool)?;
        let part = |(inner, own): (&Range<usize>, &Range<usize>)| {
            let place = |at: usize| (at.clamp(own.start, own.end) - own.start) as isize;
            Index::from(place(inner.start)..place(inner.end))
        };
        mask.slice(&inner.iter().zip(region).map(part).collect::<Vec<_>>())?.assign(true)?;
        Ok(mask)
    })
}

/// Labels of the image's shape that are all background.
pub(crate) fn no_objects(image: &Array) -> Result<Array> {
    generated(image, DType::U32, |region, device| {
        Array::zeros(device, &shape_of(region), DType::U32)
    })
}
