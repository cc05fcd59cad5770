//! Sixteen floats in four of the registers that every 64-bit ARM processor has.

use super::simd::{Floats, Halves, Simd};
use bytemuck::cast;
use std::arch::aarch64::*;

#[derive(Clone, Copy, Debug)]
pub(super) struct Neon;

type Vector = [float32x4_t; 4];

/// `$value` for each of the four registers.
macro_rules! each {
    (|$part:ident| $value:expr) => {
        each!($part, $value, 0 1 2 3)
    };
    ($part:ident, $value:expr, $($number:literal)+) => {
        // SAFETY: NEON is part of every aarch64 target that has an operating system.
        unsafe { [$({ let $part: usize = $number; $value }),+] }
    };
}

impl Simd for Neon {
    type Vector = Vector;

    #[inline(always)]
    fn splat(self, value: f32) -> Vector {
        each!(|_part| vdupq_n_f32(value))
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> Vector {
        cast(*values)
    }

    #[inline(always)]
    fn floats(self, vector: Vector) -> Floats {
        cast(vector)
    }

    #[inline(always)]
    fn widen(self, halves: &Halves) -> Vector {
        let parts: [uint16x4_t; 4] = cast(*halves);
        each!(|part| vcvt_f32_f16(vreinterpret_f16_u16(parts[part])))
    }

    #[inline(always)]
    fn narrow(self, vector: Vector) -> Halves {
        cast::<[uint16x4_t; 4], _>(each!(|part| vreinterpret_u16_f16(vcvt_f16_f32(vector[part]))))
    }

    #[inline(always)]
    fn add(self, a: Vector, b: Vector) -> Vector {
        each!(|part| vaddq_f32(a[part], b[part]))
    }

    #[inline(always)]
    fn sub(self, a: Vector, b: Vector) -> Vector {
        each!(|part| vsubq_f32(a[part], b[part]))
    }

    /// Neither of NEON's own maxima treats NaN as x86's does.
    #[inline(always)]
    fn max(self, a: Vector, b: Vector) -> Vector {
        each!(|part| vbslq_f32(vcgtq_f32(a[part], b[part]), a[part], b[part]))
    }

    #[inline(always)]
    fn mul_add(self, a: Vector, b: Vector, c: Vector) -> Vector {
        each!(|part| vfmaq_f32(c[part], a[part], b[part]))
    }
}
