//! What can be passed to a kernel.

use crate::{Array, Shape};
use easy_ext::ext;
use std::fmt;
use std::num::{Saturating, Wrapping};
use voxmill_base::{DType, Element, Result, Scalar, bail};
use voxmill_driver::Sampler;

/// One argument of a [`Kernel`](super::Kernel).
///
/// Arrays, samplers, numbers, and Rust arrays of numbers convert into it. A number must have the
/// parameter's exact type: `u32`, `[u32; 1]`, `(u32,)` and `Wrapping<u32>` match `uint`, and
/// `[u32; 2]` matches `uint2`. For a wrapper of your own, implement `From` by converting its field.
#[derive(Clone, Debug)]
pub struct Argument(pub(super) Given);

#[derive(Clone, Debug)]
pub(super) enum Given {
    Array(Array),
    /// A copy of an array on the host, which may also be meant as a vector or a struct.
    HostArray(Array),
    /// Numbers that must match the parameter's type.
    Typed(DType, Vec<u8>),
    /// Numbers that must fit it.
    Untyped(Vec<Scalar>),
    Bytes(Vec<u8>),
    Local(usize),
    Sampler(Sampler),
}

impl Argument {
    /// A plain-data struct as its bytes, of which there must be as many as in the kernel's.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(Given::Bytes(bytes.to_vec()))
    }

    /// So many bytes of local memory for each work-group.
    pub fn local_memory(bytes: usize) -> Self {
        Self(Given::Local(bytes))
    }

    pub(super) fn array(&self) -> Option<&Array> {
        match &self.0 {
            Given::Array(array) | Given::HostArray(array) => Some(array),
            _ => None,
        }
    }
}

/// Arguments from languages whose numbers have no type.
#[ext(DynamicArgument)]
pub impl Argument {
    /// Numbers that take the type of their parameter.
    fn untyped(numbers: Vec<Scalar>) -> Self {
        Self(Given::Untyped(numbers))
    }

    /// A copy of the caller's host array, which must get back what the kernel writes.
    fn from_host(copy: Array) -> Self {
        Self(Given::HostArray(copy))
    }
}

/// A number as OpenCL C writes it, for a kernel's constant.
pub fn kernel_literal(number: Scalar) -> Result<String> {
    Ok(match number {
        Scalar::Bool(truth) => u8::from(truth).to_string(),
        Scalar::Float(real) if real.is_nan() => "NAN".into(),
        Scalar::Float(real) if real.is_infinite() => {
            if real < 0.0 { "(-INFINITY)" } else { "INFINITY" }.into()
        }
        Scalar::Complex(..) => bail!(Type, "a constant must be real, not {number}"),
        _ if number.to_f64() < 0.0 => format!("({number})"),
        _ => number.to_string(),
    })
}

impl From<&Array> for Argument {
    fn from(array: &Array) -> Self {
        Self(Given::Array(array.clone()))
    }
}

impl From<Sampler> for Argument {
    fn from(sampler: Sampler) -> Self {
        Self(Given::Sampler(sampler))
    }
}

impl<T: Element, const N: usize> From<[T; N]> for Argument {
    fn from(lanes: [T; N]) -> Self {
        Self(Given::Typed(T::DTYPE, bytemuck::cast_slice(&lanes).to_vec()))
    }
}

macro_rules! from_one_number {
    ($($number:ty),+) => {$(
        from_one_number!(@form $number, it, it);
        from_one_number!(@form ($number,), (it,), it);
        from_one_number!(@form Wrapping<$number>, Wrapping(it), it);
        from_one_number!(@form Saturating<$number>, Saturating(it), it);
    )+};
    (@form $wrapper:ty, $pattern:pat, $number:ident) => {
        impl From<$wrapper> for Argument {
            fn from($pattern: $wrapper) -> Self {
                [$number].into()
            }
        }
    };
}

from_one_number!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Given::Array(array) | Given::HostArray(array) => {
                write!(f, "an array of {} with shape {}", array.dtype(), Shape(array.shape()))
            }
            Given::Typed(dtype, bytes) => match bytes.len() / dtype.size() {
                1 => write!(f, "one {dtype}"),
                count => write!(f, "{count} of {dtype}"),
            },
            Given::Untyped(numbers) => match &numbers[..] {
                [number] => number.fmt(f),
                _ => write!(
                    f,
                    "({})",
                    numbers.iter().map(Scalar::to_string).collect::<Vec<_>>().join(", ")
                ),
            },
            Given::Bytes(bytes) => write!(f, "{} bytes of plain data", bytes.len()),
            Given::Local(bytes) => write!(f, "{bytes} bytes of local memory"),
            Given::Sampler(_) => f.write_str("a sampler"),
        }
    }
}
