//! `reduce`: each line of an array, or all of it, to one number.
//!
//! Integers are summed and multiplied exactly, and wrap at 64 bits. Floats carry about twice
//! float32's precision or more, in an order that depends on the shape and the device alone.

mod cpu;
mod extremes;
mod gpu;
mod sweep;
mod tiled;

pub(in crate::primitives) use gpu::{ranges_of_parts, sums_of_rows};

use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::{Gpu, Number};
use crate::internal::Deferral;
use crate::primitives::common::lines::{Lines, collapsed};
use voxmill_base::{DType, Result, Scalar, bail, with_type};

/// What a line is reduced to. NaN wins every extreme.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Fold {
    Sum,
    Product,
    Mean,
    /// The squared distances from the mean, divided by `ddof` less than their number.
    Variance {
        ddof: f64,
    },
    /// The square root of that.
    Deviation {
        ddof: f64,
    },
    Minimum,
    Maximum,
    /// The position in the line of the first least element.
    FirstMinimum,
    FirstMaximum,
}

impl Fold {
    /// The type of the results for elements of `dtype`.
    pub fn result_type(self, dtype: DType) -> DType {
        match self {
            Self::Minimum | Self::Maximum => dtype,
            Self::Sum | Self::Product if dtype.is_float() => dtype,
            Self::Sum | Self::Product if !dtype.is_signed_integer() && dtype != DType::Bool => {
                DType::U64
            }
            Self::Sum | Self::Product | Self::FirstMinimum | Self::FirstMaximum => DType::I64,
            Self::Mean | Self::Variance { .. } | Self::Deviation { .. } => dtype.float_result(),
        }
    }

    fn divisor(self, length: usize) -> f64 {
        match self {
            Self::Mean => length as f64,
            Self::Variance { ddof } | Self::Deviation { ddof } => (length as f64 - ddof).max(0.0),
            _ => 1.0,
        }
    }

    fn of_nothing(self, dtype: DType) -> Result<Scalar> {
        let whole =
            |value: u8| if dtype.is_float() { f64::from(value).into() } else { value.into() };
        Ok(match self {
            Self::Sum => whole(0),
            Self::Product => whole(1),
            Self::Mean | Self::Variance { .. } | Self::Deviation { .. } => f64::NAN.into(),
            _ => bail!(Value, "the array is empty, so it has no least or greatest value"),
        })
    }

    /// Integers are multiplied in 64 bits, which spares code for every type.
    fn operand(self, array: &Array) -> Result<Array> {
        match self.result_type(array.dtype()) {
            wide if self == Self::Product && wide != array.dtype() => array.astype(wide).eval(),
            _ => Ok(array.clone()),
        }
    }
}

/// Reduces along `axes`, which keep a length of 1.
pub fn along(array: &Array, axes: &[usize], fold: Fold) -> Result<Array> {
    let (device, dtype) = (array.device(), fold.result_type(array.dtype()));
    let shape = collapsed(array.shape(), axes);
    let (dense, lines) = Lines::gather(&fold.operand(array)?, axes)?;
    let memory: Memory = match device.gpu()? {
        _ if lines.length == 0 => {
            return Array::full(device, &shape, fold.of_nothing(dtype)?, dtype);
        }
        _ if lines.count() == 0 => return Array::zeros(device, &shape, dtype),
        Some(gpu) => gpu::run(gpu, &dense, Some(lines), fold, true)?.0.into(),
        None => cpu::run(&dense, lines, fold, dtype)?.into(),
    };
    Array::new(device, &shape, dtype, memory)
}

/// Reduces all elements to a number on the host. A sum or a mean is not rounded to float32.
pub fn whole(array: &Array, fold: Fold) -> Result<Scalar> {
    let dtype = fold.result_type(array.dtype());
    if array.size() == 0 {
        return fold.of_nothing(dtype);
    }
    if array.is_deferred() {
        return Ok(wrapped(tiled::whole(array, fold)?, dtype));
    }
    let dense = fold.operand(array)?.dense()?;
    let value = match (array.device().gpu()?, fold) {
        (Some(gpu), Fold::Sum) => gpu::wide_sum(gpu, &dense)?,
        (Some(gpu), Fold::Mean) => {
            (gpu::wide_sum(gpu, &dense)?.to_f64() / dense.size as f64).into()
        }
        (Some(gpu), Fold::Minimum) => range(Some(gpu), &dense)?.0,
        (Some(gpu), Fold::Maximum) => range(Some(gpu), &dense)?.1,
        (Some(gpu), Fold::FirstMinimum | Fold::FirstMaximum) => {
            with_type!(dense.dtype, T => gpu::position::<T>(gpu, &dense, fold)?).into()
        }
        (Some(gpu), _) => gpu::whole(gpu, &dense, fold)?,
        (None, Fold::Minimum | Fold::Maximum) if dtype == DType::Bool => {
            let sought = fold == Fold::Maximum;
            Scalar::Bool(extremes::holds(dense.host()?, sought.into())? == sought)
        }
        (None, Fold::Minimum | Fold::Maximum | Fold::FirstMinimum | Fold::FirstMaximum) => {
            with_type!(dense.dtype, T => extremes::one::<T>(dense.host()?, fold)?)
        }
        (None, _) => {
            let dtype = if dtype.is_float() { DType::F64 } else { dtype };
            let result = cpu::run(&dense, Lines::single(dense.size), fold, dtype)?;
            with_type!(dtype, R => bytemuck::from_bytes::<R>(&result[..dtype.size()]).to_scalar())
        }
    };
    Ok(wrapped(value, dtype))
}

/// The sum of all elements.
pub fn sum(array: &Array) -> Result<Scalar> {
    whole(array, Fold::Sum)
}

/// An integer as `dtype` holds it, wrapped as by `astype`. A float stays as it is.
pub fn wrapped(value: Scalar, dtype: DType) -> Scalar {
    match (value.to_i128(), dtype.integer_range()) {
        (Some(whole), _) if dtype == DType::Bool => Scalar::Bool(whole != 0),
        (Some(whole), Some((low, high))) => {
            Scalar::Int((whole - low).rem_euclid(high - low + 1) + low)
        }
        _ => value,
    }
}

/// The least and the greatest element. Both are NaN if any element is; bool gives 0 and 1.
pub fn min_max(array: &Array) -> Result<(Scalar, Scalar)> {
    if array.size() == 0 {
        Fold::Maximum.of_nothing(array.dtype())?;
    }
    if array.is_deferred() {
        return tiled::min_max(array);
    }
    range(array.device().gpu()?, &array.dense()?)
}

/// The same for elements that are not empty.
pub(in crate::primitives) fn range(gpu: Option<Gpu>, elements: &Dense) -> Result<(Scalar, Scalar)> {
    with_type!(elements.dtype, T => {
        let (low, high) = match gpu {
            Some(gpu) => gpu::min_max::<T>(gpu, elements)?,
            None => extremes::min_max::<T>(elements.host()?)?,
        };
        Ok((low.to_scalar(), high.to_scalar()))
    })
}
