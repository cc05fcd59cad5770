//! Checking and making the arrays that go with an image.

use crate::internal::RawBytes;
use crate::{Array, DType, Device, Element, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;

/// `name` is the parameter that holds `array`, if it is given.
pub(crate) fn ensure_shape(name: &str, array: Option<&Array>, image: &Array) -> Result<()> {
    if let Some(array) = array.filter(|array| array.shape() != image.shape()) {
        let (shape, wanted) = (Shape(array.shape()), Shape(image.shape()));
        bail!(Value, "{name} has shape {shape}, and must have the image's shape {wanted}");
    }
    Ok(())
}

/// Numbers on the host, as `dtype`.
pub(crate) fn row_of<T: Element>(numbers: &[T], dtype: DType) -> Result<Array> {
    Array::from_slice(&Device::cpu(), &[numbers.len()], numbers)?.astype(dtype).eval()
}

/// Numbers on an array's device, as `dtype` and in a shape of their count.
pub(crate) fn on_device_of(
    array: &Array,
    values: &[f64],
    shape: &[usize],
    dtype: DType,
) -> Result<Array> {
    row_of(values, dtype)?.reshape(shape)?.to_device(array.device())
}

/// Like `row_of`, for numbers of any kind, and on a device. `dtype` is a float or has 64 bits.
pub(crate) fn scalar_row(device: &Device, values: &[Scalar], dtype: DType) -> Result<Array> {
    let bits = |value: &Scalar| match dtype {
        DType::F32 => (value.to_f64() as f32).to_bits().into(),
        DType::F64 => value.to_f64().to_bits(),
        _ => value.to_i128().unwrap_or(0) as u64,
    };
    let bytes = values.iter().flat_map(|it| bits(it).to_le_bytes().into_iter().take(dtype.size()));
    Array::from_bytes(device, &[values.len()], dtype, &bytes.collect::<Vec<_>>())
}

/// The array as `dtype`, if one is given. It is copied only if it must be.
pub(crate) fn converted(a: &Array, dtype: Option<DType>) -> Result<Array> {
    match dtype {
        Some(dtype) if dtype != a.dtype() => a.astype(dtype).eval(),
        _ => Ok(a.clone()),
    }
}

/// Refuses an image that is not 2D.
pub(crate) fn ensure_plane(image: &Array) -> Result<()> {
    if image.ndim() != 2 {
        bail!(Value, "the image has shape {}, and must have 2 axes", Shape(image.shape()));
    }
    Ok(())
}
