//! What generic native code needs to know of an element type.

use voxmill_base::{DType, Result, Scalar, bail, with_type};

pub(crate) trait Number: bytemuck::Pod + PartialOrd + Default + Send + Sync {
    /// The value that no other is less than.
    const LOWEST: Self;

    /// The nearest value of this type.
    fn saturating_from(value: Scalar) -> Self;
    fn to_scalar(self) -> Scalar;
    fn to_f64(self) -> f64;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// The greater of the two, or NaN if either is.
    #[inline(always)]
    fn greater_of(self, other: Self) -> Self {
        if (other > self) | other.is_nan() { other } else { self }
    }

    /// The lesser of the two, or NaN if either is.
    #[inline(always)]
    fn lesser_of(self, other: Self) -> Self {
        if (other < self) | other.is_nan() { other } else { self }
    }
}

macro_rules! numbers {
    ($lowest:ident, |$value:ident| $convert:expr; $($rust:ty),+) => {$(
        impl Number for $rust {
            const LOWEST: Self = Self::$lowest;

            fn saturating_from($value: Scalar) -> Self {
                $convert
            }

            fn to_scalar(self) -> Scalar {
                self.into()
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )+};
}

numbers!(NEG_INFINITY, |value| value.to_f64() as Self; f32, f64);
numbers!(MIN, |value| match value.to_i128() {
    Some(exact) => exact.clamp(Self::MIN.into(), Self::MAX.into()) as Self,
    None => value.to_f64() as Self,
}; u8, i8, u16, i16, u32, i32, u64, i64);

/// The bytes of the nearest value of `dtype`.
pub(crate) fn encode(value: Scalar, dtype: DType) -> Vec<u8> {
    match dtype {
        _ if dtype.is_complex() => {
            value.to_complex().map(|part| encode(part.into(), dtype.float_result())).concat()
        }
        DType::Bool => vec![u8::from(value.to_f64() != 0.0)],
        _ => with_type!(dtype, T => bytemuck::bytes_of(&T::saturating_from(value)).to_vec()),
    }
}

/// The same, or an error if more than a float's rounding would change the value.
pub(crate) fn encode_if_fits(value: Scalar, dtype: DType) -> Result<Vec<u8>> {
    let real = value.to_f64();
    match dtype.integer_range() {
        _ if dtype.is_complex() => {
            let parts =
                value.to_complex().map(|it| encode_if_fits(it.into(), dtype.float_result()));
            Ok(parts.into_iter().collect::<Result<Vec<_>>>()?.concat())
        }
        _ if value.is_complex() => bail!(Type, "{value} is complex, which {dtype} cannot hold"),
        Some(_) if real.fract() != 0.0 => {
            bail!(Type, "{value} is not a whole number, which {dtype} needs")
        }
        Some((low, high)) if !(low..=high).contains(&value.to_i128().unwrap_or(real as i128)) => {
            bail!(Overflow, "{value} does not fit {dtype}, which holds {low} to {high}")
        }
        None if dtype == DType::F32 && real.is_finite() && (real as f32).is_infinite() => {
            bail!(Overflow, "{value} does not fit {dtype}")
        }
        _ => Ok(encode(value, dtype)),
    }
}
