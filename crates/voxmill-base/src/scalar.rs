//! Single values on the host.

use std::fmt;

/// One number on the host, such as the result of a reduction.
///
/// Beside an array it behaves as a Python number does in NumPy: it takes the array's type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A truth value.
    Bool(bool),
    /// An exact integer, wide enough for every integer element type.
    Int(i128),
    /// A floating-point number.
    Float(f64),
    /// A complex number's real and imaginary part.
    Complex(f64, f64),
}

impl Scalar {
    /// The nearest `f64`, which for a complex number is its real part.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(value),
            Self::Int(value) => value as f64,
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The real and the imaginary part.
    pub fn to_complex(self) -> [f64; 2] {
        match self {
            Self::Complex(real, imaginary) => [real, imaginary],
            real => [real.to_f64(), 0.0],
        }
    }

    /// Whether the number is of the complex kind, whatever its imaginary part.
    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex(..))
    }

    /// The exact value of an integer or a bool; `None` for any other number.
    pub fn to_i128(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            Self::Float(_) | Self::Complex(..) => None,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => fmt::Debug::fmt(value, f),
            Self::Complex(real, imaginary) => write!(f, "({real:?}{imaginary:+?}j)"),
        }
    }
}

macro_rules! scalar_from {
    ($variant:ident as $wide:ty: $($rust:ty),+) => {$(
        impl From<$rust> for Scalar {
            fn from(value: $rust) -> Self {
                Self::$variant(value as $wide)
            }
        }
    )+};
}

scalar_from!(Bool as bool: bool);
scalar_from!(Int as i128: u8, i8, u16, i16, u32, i32, u64, i64, usize);
scalar_from!(Float as f64: f32, f64);
