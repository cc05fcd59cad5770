//! New arrays, made on the device.

use super::Array;
use crate::backend::encode_if_fits;
use crate::internal::{ErrorContext, ExprInternals};
use crate::{Device, Expr};
use voxmill_base::{DType, Result, Scalar, bail};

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

    /// The numbers from `start` to before `stop` in steps of `step`, as NumPy's `arange` gives them.
    pub fn arange(
        device: &Device,
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        step: impl Into<Scalar>,
        dtype: DType,
    ) -> Result<Self> {
        let (start, stop, step) = (start.into(), stop.into(), step.into());
        if dtype.is_complex() || [start, stop, step].iter().any(|number| number.is_complex()) {
            bail!(Type, "arange: start, stop, step and dtype must be real");
        }
        let (first, steps) = (start.to_f64(), (stop.to_f64() - start.to_f64()) / step.to_f64());
        if !steps.is_finite() {
            bail!(Value, "arange: steps of {step} never lead from {start} to {stop}");
        }
        let whole = |number: Scalar| number.to_i128().filter(|it| it.unsigned_abs() >> 64 == 0);
        let (length, exact) = match [start, stop, step].map(whole) {
            [Some(start), Some(stop), Some(step)] => {
                let distance = ((stop - start) * step.signum()).max(0).unsigned_abs();
                (distance.div_ceil(step.unsigned_abs()), Some((start, step)))
            }
            _ => (steps.ceil() as u128, None),
        };
        // NumPy's step is the difference of the first two elements, once they have the type.
        let second = first + step.to_f64();
        let truncated = (first as i128, (second as i128).wrapping_sub(first as i128));
        let fits = |number: i128| i64::try_from(number).is_ok();
        let values = match exact {
            Some((start, step))
                if dtype.is_float() && fits(start) && whole(stop).is_some_and(fits) =>
            {
                Expr::position() * step as i64 + start as i64
            }
            _ if dtype == DType::F64 => Expr::position().astype(dtype) * (second - first) + first,
            _ if dtype.is_float() => Expr::position().astype(dtype) * step.to_f64() + first,
            _ => {
                let (start, step) = exact.unwrap_or(truncated);
                encode_if_fits(Scalar::Int(start), dtype)
                    .map_err(|it| it.in_operation("arange"))?;
                Expr::position() * step as i64 + start as i64
            }
        };
        values.astype(dtype).eval_as(device, &[length.try_into().unwrap_or(usize::MAX)])
    }
}
