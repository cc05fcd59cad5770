//! Pixels on the host, with what a file says about them.

use crate::calibration::is_length;
use voxmill_base::{DType, HostBytes, Result, bail};

/// Every axis letter, in the order of an ImageJ hyperstack.
pub(crate) const AXES: &str = "TZCYXS";

/// The contents of an image file.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The elements in C order and native byte order; bool as the bytes 0 and 1.
    pub data: HostBytes,
    /// The elements' type.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// One letter an axis: T (time), Z, C (channel), Y, X or S (a pixel's samples, as in RGB).
    pub axes: String,
    /// The voxel size along each spatial axis present, in the order (z,) y, x.
    pub spacing: Option<Vec<f64>>,
    /// The unit of `spacing`.
    pub unit: Option<String>,
}

impl Image {
    /// Checks that the fields agree with each other.
    pub fn validate(&self) -> Result<()> {
        let Self { data, dtype, shape, axes, spacing, unit } = self;
        if product(shape).and_then(|count| count.checked_mul(dtype.size())) != Some(data.len()) {
            bail!(Value, "{} bytes do not fill the shape {shape:?} with {dtype}", data.len());
        }
        if !axes.chars().all(|axis| AXES.contains(axis) && axes.matches(axis).count() == 1) {
            bail!(Value, "axes is {axes:?}, but must be distinct letters of {AXES}");
        }
        if axes.len() != shape.len() {
            bail!(Value, "axes is {axes:?}, but must have one letter for each axis of {shape:?}");
        }
        if let Some(spacing) = spacing {
            let spatial = axes.matches(['Z', 'Y', 'X']).count();
            if spacing.len() != spatial {
                bail!(Value, "spacing is {spacing:?}, but {axes:?} has {spatial} spatial axes");
            }
            if !spacing.iter().copied().all(is_length) {
                bail!(Value, "spacing is {spacing:?}, but must be positive and finite");
            }
        }
        if let Some(unit) = unit {
            if unit.contains(char::is_control) {
                bail!(Value, "unit is {unit:?}, but must be printable text on one line");
            }
            if spacing.is_none() {
                bail!(Value, "unit is {unit:?}, but there is no spacing for it to measure");
            }
        }
        Ok(())
    }

    /// The length of an axis; 1 for one that the image lacks.
    pub(crate) fn extent(&self, axis: char) -> usize {
        self.axes.find(axis).map_or(1, |index| self.shape[index])
    }

    /// The elements with their axes in the given order, unless they already are.
    pub(crate) fn reordered(&self, order: &str) -> Result<Option<HostBytes>> {
        let indices: Vec<usize> = order.chars().filter_map(|axis| self.axes.find(axis)).collect();
        if indices.is_sorted() {
            return Ok(None);
        }
        let size = self.dtype.size();
        let stride = |index: usize| size * self.shape[index + 1..].iter().product::<usize>();
        let fastest_first: Vec<_> =
            indices.iter().rev().map(|&it| (self.shape[it], stride(it))).collect();
        let mut reordered = HostBytes::zeroed(self.data.len())?;
        let (mut position, mut offset) = (vec![0; indices.len()], 0);
        for element in reordered.chunks_exact_mut(size) {
            element.copy_from_slice(&self.data[offset..offset + size]);
            for (at, &(length, stride)) in position.iter_mut().zip(&fastest_first) {
                (*at, offset) = (*at + 1, offset + stride);
                if *at < length {
                    break;
                }
                (*at, offset) = (0, offset - length * stride);
            }
        }
        Ok(Some(reordered))
    }
}

/// The product of some lengths, unless it overflows.
pub(crate) fn product(lengths: &[usize]) -> Option<usize> {
    if lengths.contains(&0) {
        return Some(0);
    }
    lengths.iter().try_fold(1usize, |product, &length| product.checked_mul(length))
}
