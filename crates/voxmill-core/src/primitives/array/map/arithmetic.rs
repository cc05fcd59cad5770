//! The native form of each arithmetic step. `arithmetic.cl` is the OpenCL twin.

use super::{Binary, Unary};
use crate::backend::Number;

/// Matching on the operator is free: callers pass a constant and the methods are inlined.
pub(crate) trait Arithmetic: Number {
    fn unary(self, op: Unary) -> Self;
    fn binary(self, op: Binary, other: Self) -> Self;
}

macro_rules! integer_arithmetic {
    ($($rust:ty),+) => {$(
        impl Arithmetic for $rust {
            #[inline(always)]
            fn unary(self, op: Unary) -> Self {
                match op {
                    Unary::Absolute if self > 0 => self,
                    Unary::Absolute if Self::MIN == 0 => self,
                    Unary::Negative | Unary::Absolute => self.wrapping_neg(),
                    Unary::Sign => Self::from(self > 0) - Self::from(self != 0 && self < 1),
                    _ => self,
                }
            }

            #[inline(always)]
            fn binary(self, op: Binary, other: Self) -> Self {
                // Whether truncating division rounded up.
                let overshoots = || {
                    let rest = self.wrapping_rem(other);
                    rest != 0 && (rest > 0) != (other > 0)
                };
                // SIMD divides only floats, and their quotient of narrow integers never rounds to a whole number.
                let divisor = if other == 0 { 1 } else { other };
                // SAFETY: each quotient is finite, and no greater in size than the dividend.
                let quotient = || unsafe {
                    match Self::BITS {
                        ..=16 => (self as f32 / divisor as f32).floor().to_int_unchecked::<i32>() as Self,
                        _ => (self as f64 / divisor as f64).floor().to_int_unchecked::<i64>() as Self,
                    }
                };
                let power = |times: fn(Self, Self) -> Self| {
                    let (mut result, mut square, mut bits): (Self, _, _) = (1, self, other);
                    while bits > 0 {
                        result = times(result, if bits & 1 == 1 { square } else { 1 });
                        (square, bits) = (times(square, square), bits >> 1);
                    }
                    result
                };
                match op {
                    Binary::Add => self.wrapping_add(other),
                    Binary::Subtract => self.wrapping_sub(other),
                    Binary::Multiply => self.wrapping_mul(other),
                    Binary::FloorDivide if Self::BITS <= 32 => quotient() * Self::from(other != 0),
                    Binary::Remainder if Self::BITS <= 32 => {
                        self.wrapping_sub(quotient().wrapping_mul(divisor))
                    }
                    Binary::Divide | Binary::FloorDivide | Binary::Remainder if other == 0 => 0,
                    Binary::Divide | Binary::FloorDivide => {
                        self.wrapping_div(other) - Self::from(overshoots())
                    }
                    Binary::Remainder => self.wrapping_rem(other) + other * Self::from(overshoots()),
                    Binary::Power => power(Self::wrapping_mul),
                    Binary::SaturatingAdd => self.saturating_add(other),
                    Binary::SaturatingSubtract => self.saturating_sub(other),
                    Binary::SaturatingMultiply => self.saturating_mul(other),
                    Binary::SaturatingPower => power(Self::saturating_mul),
                    Binary::And => self & other,
                    Binary::Or => self | other,
                    Binary::Xor => self ^ other,
                    Binary::ShiftLeft | Binary::ShiftRight => {
                        let count = u32::try_from(other as u64).unwrap_or(u32::MAX);
                        match op {
                            Binary::ShiftLeft => self.unbounded_shl(count),
                            _ => self.unbounded_shr(count),
                        }
                    }
                    Binary::Minimum => self.min(other),
                    Binary::Maximum => self.max(other),
                    // Done in floats.
                    Binary::Arctan2 | Binary::Hypot => 0,
                }
            }
        }
    )+};
}

macro_rules! float_arithmetic {
    ($($rust:ty),+) => {$(
        impl Arithmetic for $rust {
            #[inline(always)]
            fn unary(self, op: Unary) -> Self {
                match op {
                    Unary::Negative => -self,
                    Unary::Absolute => self.abs(),
                    Unary::RoundToHalf => half::f16::from_f32(self as f32).into(),
                    Unary::Sqrt => self.sqrt(),
                    Unary::Sign if self.is_nan() => self,
                    Unary::Sign => Self::from(self > 0.0) - Self::from(self < 0.0),
                    Unary::Cbrt => self.cbrt(),
                    Unary::Exp2 => self.exp2(),
                    Unary::Expm1 => self.exp_m1(),
                    Unary::Log1p => self.ln_1p(),
                    Unary::Exp => self.exp(),
                    Unary::Log => self.ln(),
                    Unary::Log2 => self.log2(),
                    Unary::Log10 => self.log10(),
                    Unary::Sin => self.sin(),
                    Unary::Cos => self.cos(),
                    Unary::Tan => self.tan(),
                    Unary::Arcsin => self.asin(),
                    Unary::Arccos => self.acos(),
                    Unary::Arctan => self.atan(),
                    Unary::Sinh => self.sinh(),
                    Unary::Cosh => self.cosh(),
                    Unary::Tanh => self.tanh(),
                    Unary::Floor => self.floor(),
                    Unary::Ceil => self.ceil(),
                    Unary::Trunc => self.trunc(),
                    Unary::Rint => self.round_ties_even(),
                }
            }

            #[inline(always)]
            fn binary(self, op: Binary, other: Self) -> Self {
                let overshoots = |rest: Self| rest != 0.0 && (rest < 0.0) != (other < 0.0);
                match op {
                    Binary::Add => self + other,
                    Binary::Subtract => self - other,
                    Binary::Multiply => self * other,
                    Binary::Divide => self / other,
                    Binary::FloorDivide if other == 0.0 => self / other,
                    Binary::FloorDivide => {
                        // From the exact remainder, since the rounded quotient may cross an integer.
                        let rest = self % other;
                        let near = (self - rest) / other - Self::from(overshoots(rest));
                        let whole = near.floor() + Self::from(near - near.floor() > 0.5);
                        whole.copysign(self / other)
                    }
                    Binary::Remainder => {
                        let rest = self % other;
                        if overshoots(rest) { rest + other } else { rest.copysign(other) }
                    }
                    Binary::Power => self.powf(other),
                    Binary::Minimum => self.lesser_of(other),
                    Binary::Maximum => self.greater_of(other),
                    Binary::Arctan2 => self.atan2(other),
                    Binary::Hypot => self.hypot(other),
                    // Refused when the program is made.
                    Binary::And | Binary::Or | Binary::Xor => Self::NAN,
                    Binary::ShiftLeft | Binary::ShiftRight => Self::NAN,
                    Binary::SaturatingAdd | Binary::SaturatingSubtract => Self::NAN,
                    Binary::SaturatingMultiply | Binary::SaturatingPower => Self::NAN,
                }
            }
        }
    )+};
}

integer_arithmetic!(u8, i8, u16, i16, u32, i32, u64, i64);
float_arithmetic!(f32, f64);
