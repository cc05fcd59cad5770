//! `reduce`: a whole array to one or two numbers on the host.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Dense;
use crate::backend::{Gpu, Number};
use voxmill_base::{Result, Scalar, bail, with_type};

/// The sum. Integers are exact and wrap at 64 bits; floats carry about twice their precision.
pub fn sum(array: &Array) -> Result<Scalar> {
    let (dense, dtype) = (array.dense()?, array.dtype());
    let gpu = array.device().gpu()?;
    if dtype.is_float() {
        return Ok(Scalar::Float(match gpu {
            Some(gpu) => gpu::float_sum(gpu, &dense)?,
            None if dtype.size() == 4 => cpu::float_sum::<f32>(dense.host()?)?,
            None => cpu::float_sum::<f64>(dense.host()?)?,
        }));
    }
    let bits = match gpu {
        Some(gpu) => gpu::integer_sum(gpu, &dense)?,
        None => {
            with_type!(dtype, T => cpu::integer_sum(dense.host()?, |value: T| value as i128 as u64)?)
        }
    };
    Ok(if dtype.is_signed_integer() { (bits as i64).into() } else { bits.into() })
}

/// The least and the greatest element. Both are NaN if any element is; bool gives 0 and 1.
pub fn min_max(array: &Array) -> Result<(Scalar, Scalar)> {
    if array.size() == 0 {
        bail!(Value, "the array is empty, so it has no least or greatest value");
    }
    range(array.device().gpu()?, &array.dense()?)
}

/// The same for elements that are not empty.
pub(super) fn range(gpu: Option<Gpu>, elements: &Dense) -> Result<(Scalar, Scalar)> {
    with_type!(elements.dtype, T => {
        let (low, high) = match gpu {
            Some(gpu) => cpu::range_of::<T>(&gpu::partial_ranges(gpu, elements)?),
            None => cpu::min_max::<T>(elements.host()?)?,
        };
        Ok((low.to_scalar(), high.to_scalar()))
    })
}
