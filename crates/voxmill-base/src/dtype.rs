//! Element types, at run time and at compile time.

use std::fmt;

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    /// complex64: a real and an imaginary float32.
    C64,
    /// complex128: a real and an imaginary float64.
    C128,
}

impl DType {
    /// Every real type, each after all that it can hold exactly.
    pub const ALL: &[DType] = {
        use DType::*;
        &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F32, F64]
    };

    /// The real types and then the complex ones.
    pub fn real_and_complex() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().chain([Self::C64, Self::C128])
    }

    /// Bytes per element.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::C64 => 8,
            Self::C128 => 16,
        }
    }

    /// NumPy's name for the type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "uint8",
            Self::I8 => "int8",
            Self::U16 => "uint16",
            Self::I16 => "int16",
            Self::U32 => "uint32",
            Self::I32 => "int32",
            Self::U64 => "uint64",
            Self::I64 => "int64",
            Self::F32 => "float32",
            Self::F64 => "float64",
            Self::C64 => "complex64",
            Self::C128 => "complex128",
        }
    }

    /// The type that has this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::real_and_complex().find(|dtype| dtype.name() == name)
    }

    /// Whether this is a real floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a complex type.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    /// The least and greatest value of an integer type or of bool; `None` for any other.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = self.size() * 8;
        match self {
            Self::Bool => Some((0, 1)),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => {
                Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
            }
            Self::F32 | Self::F64 | Self::C64 | Self::C128 => None,
        }
    }

    /// Whether this is a signed integer type.
    pub const fn is_signed_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The type of a float result computed from this type: float64 only from float64 or complex128.
    /// It is also the type of a complex number's parts.
    pub const fn float_result(self) -> Self {
        if matches!(self, Self::F64 | Self::C128) { Self::F64 } else { Self::F32 }
    }

    /// The type of a complex result computed from this type, by the same rule.
    pub const fn complex_result(self) -> Self {
        if matches!(self.float_result(), Self::F64) { Self::C128 } else { Self::C64 }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

mod sealed {
    pub trait Sealed: Sized {
        /// The same bytes as a type for which every bit pattern is valid.
        type Stored: bytemuck::Pod;

        fn from_stored(stored: Vec<Self::Stored>) -> Vec<Self>;
    }
}

/// A Rust type that arrays can hold: `bool`, the 8- to 64-bit integers, `f32`, `f64`, and
/// `[f32; 2]` and `[f64; 2]` for the real and imaginary part of a complex number.
pub trait Element: sealed::Sealed + bytemuck::NoUninit + Send + Sync {
    /// The matching run-time type.
    const DTYPE: DType;
}

macro_rules! numeric_elements {
    ($($rust:ty => $dtype:ident),+) => {$(
        impl Element for $rust {
            const DTYPE: DType = DType::$dtype;
        }
        impl sealed::Sealed for $rust {
            type Stored = Self;
            fn from_stored(stored: Vec<Self>) -> Vec<Self> {
                stored
            }
        }
    )+};
}

numeric_elements!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32);
numeric_elements!(u64 => U64, i64 => I64, f32 => F32, f64 => F64);
numeric_elements!([f32; 2] => C64, [f64; 2] => C128);

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl sealed::Sealed for bool {
    type Stored = u8;
    fn from_stored(stored: Vec<u8>) -> Vec<bool> {
        stored.into_iter().map(|byte| byte != 0).collect()
    }
}

/// Evaluates `$body` with `$T` naming the Rust type that stores `$dtype` (`u8` for bool).
///
/// The type must be real. The registry refuses complex arrays for every parameter that does not ask for them.
#[macro_export]
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_type!(@arms $dtype, $T, $body,
            I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),+) => {
        match $dtype {
            $($crate::DType::$variant => { type $T = $rust; $body })+
            $crate::DType::Bool | $crate::DType::U8 => { type $T = u8; $body }
            other => unreachable!("{other} reached code for real numbers"),
        }
    };
}
