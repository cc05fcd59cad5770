//! New arrays, made on the device.

use super::Array;
use crate::backend::encode_if_fits;
use crate::{Device, Expr};
use voxmill_base::{DType, Result, Scalar};

impl Array {
    /// A new array whose elements are unspecified.
    pub fn empty(device: &Device, shape: &[usize], dtype: DType) -> Result<Self> {
        // Cleared all the same: a pooled block holds other arrays' data, and maybe no valid bool.
        Self::zeros(device, shape, dtype)
    }

    /// A new array of zeros.
    pub fn zeros(device: &Device, shape: &[usize], dtype: DType) -> Result<Self> {
        Self::full(device, shape, 0, dtype)
    }

    /// A new array of ones.
    pub fn ones(device: &Device, shape: &[usize], dtype: DType) -> Result<Self> {
        Self::full(device, shape, 1, dtype)
    }

    /// A new array with one value everywhere, which must fit `dtype`.
    pub fn full(
        device: &Device,
        shape: &[usize],
        value: impl Into<Scalar>,
        dtype: DType,
    ) -> Result<Self> {
        let value = value.into();
        encode_if_fits(value, dtype)?;
        Expr::from(value).astype(dtype).eval_as(device, shape)
    }
}
