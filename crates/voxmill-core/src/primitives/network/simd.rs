//! Sixteen floats in the registers of each kind of CPU.
//!
//! Matrix products need their sums to stay in registers, which the compiler does not promise for
//! plain loops, and half floats need instructions that it does not choose.

use bytemuck::{Pod, Zeroable};
use std::array::from_fn;

/// Sixteen floats in a cache line.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Floats(pub [f32; 16]);

/// The bits of sixteen half floats.
pub(super) type Halves = [u16; 16];

/// A value of such a type is the proof that the CPU has its instructions.
pub(super) trait Simd: Copy {
    type Vector: Copy;

    fn splat(self, value: f32) -> Self::Vector;
    fn load(self, values: &Floats) -> Self::Vector;
    fn floats(self, vector: Self::Vector) -> Floats;
    fn widen(self, halves: &Halves) -> Self::Vector;
    fn narrow(self, vector: Self::Vector) -> Halves;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a` where it is greater, and otherwise `b`.
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
}

/// Work for any kind of SIMD. Mark `run` and all that it calls `#[inline(always)]`.
pub(super) trait Work {
    /// `ROWS` vectors of sums fit in the registers beside their operands.
    fn run<S: Simd, const ROWS: usize>(self, simd: S);
}

/// The kinds of SIMD.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon,
    Portable,
}

impl Instructions {
    /// Those that this CPU has, the widest first.
    pub fn all() -> impl Iterator<Item = Self> {
        #[cfg(target_arch = "x86_64")]
        let own = [x86::Avx512::detect().map(Self::Avx512), x86::Avx2::detect().map(Self::Avx2)];
        #[cfg(target_arch = "aarch64")]
        let own = [Some(Self::Neon)];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let own = [None];
        own.into_iter().flatten().chain([Self::Portable])
    }

    pub fn widest() -> Self {
        Self::all().next().unwrap_or(Self::Portable)
    }

    pub fn run(self, work: impl Work) {
        voxmill_base::interrupt::checkpoint();
        match self {
            // SAFETY: the value proves that the CPU has the features that `run` enables.
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => unsafe { simd.run(work) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => unsafe { simd.run(work) },
            #[cfg(target_arch = "aarch64")]
            Self::Neon => work.run::<_, 6>(super::neon::Neon),
            Self::Portable => work.run::<_, 6>(Portable),
        }
    }
}

/// Loops without branches, which the compiler vectorises for any other CPU.
#[derive(Clone, Copy)]
struct Portable;

/// The difference of the two formats' exponent biases, and the least normal half float.
const REBIAS: u32 = 112 << 23;
const LEAST_NORMAL: f32 = 1.0 / 16384.0;

impl Simd for Portable {
    type Vector = [f32; 16];

    #[inline(always)]
    fn splat(self, value: f32) -> [f32; 16] {
        [value; 16]
    }

    #[inline(always)]
    fn load(self, values: &Floats) -> [f32; 16] {
        values.0
    }

    #[inline(always)]
    fn floats(self, vector: [f32; 16]) -> Floats {
        Floats(vector)
    }

    #[inline(always)]
    fn widen(self, halves: &Halves) -> [f32; 16] {
        let mut floats = [0.0; 16];
        for (float, &half) in floats.iter_mut().zip(halves) {
            let (sign, bits) = (u32::from(half & 0x8000) << 16, u32::from(half & 0x7fff) << 13);
            let small = (f32::from_bits(bits + REBIAS + (1 << 23)) - LEAST_NORMAL).to_bits();
            *float = f32::from_bits(sign | if bits < 1 << 23 { small } else { bits + REBIAS });
        }
        floats
    }

    #[inline(always)]
    fn narrow(self, vector: [f32; 16]) -> Halves {
        let mut halves = [0; 16];
        for (half, float) in halves.iter_mut().zip(vector) {
            let size = float.abs().min(65504.0);
            let (sign, bits) = (float.to_bits() >> 16 & 0x8000, size.to_bits());
            // Beside 0.5, a float's last place is the least half float.
            let small = (size + 0.5).to_bits() - 0.5f32.to_bits();
            let normal = (bits + 0xfff + (bits >> 13 & 1)).wrapping_sub(REBIAS) >> 13;
            *half = (sign | if size < LEAST_NORMAL { small } else { normal }) as u16;
        }
        halves
    }

    #[inline(always)]
    fn add(self, a: [f32; 16], b: [f32; 16]) -> [f32; 16] {
        from_fn(|lane| a[lane] + b[lane])
    }

    #[inline(always)]
    fn sub(self, a: [f32; 16], b: [f32; 16]) -> [f32; 16] {
        from_fn(|lane| a[lane] - b[lane])
    }

    #[inline(always)]
    fn max(self, a: [f32; 16], b: [f32; 16]) -> [f32; 16] {
        from_fn(|lane| if a[lane] > b[lane] { a[lane] } else { b[lane] })
    }

    #[inline(always)]
    fn mul_add(self, a: [f32; 16], b: [f32; 16], c: [f32; 16]) -> [f32; 16] {
        // Without the instruction, the fused form is a call into the C library.
        from_fn(|lane| a[lane] * b[lane] + c[lane])
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::{Floats, Halves, Simd, Work};
    use bytemuck::cast;
    use std::arch::x86_64::*;

    /// A proof for `$features`, whose vector is some registers that the intrinsics work on.
    macro_rules! instructions {
        ($name:ident, [$($feature:tt),+], $rows:literal rows, [$register:ty; $($part:literal)+],
         $halves:ty, $splat:ident $widen:ident $narrow:ident $add:ident $sub:ident $max:ident $mul_add:ident) => {
            #[derive(Clone, Copy, Debug)]
            pub struct $name(());

            impl $name {
                pub(super) fn detect() -> Option<Self> {
                    ($(is_x86_feature_detected!($feature))&&+).then_some(Self(()))
                }

                $(#[target_feature(enable = $feature)])+
                pub(super) fn run(self, work: impl Work) {
                    work.run::<_, $rows>(self);
                }
            }

            impl Simd for $name {
                type Vector = [$register; [$($part),+].len()];

                #[inline(always)]
                fn splat(self, value: f32) -> Self::Vector {
                    // SAFETY: here and below, `self` proves that the CPU has the instruction.
                    [unsafe { $splat(value) }; [$($part),+].len()]
                }

                #[inline(always)]
                fn load(self, values: &Floats) -> Self::Vector {
                    cast(*values)
                }

                #[inline(always)]
                fn floats(self, vector: Self::Vector) -> Floats {
                    cast(vector)
                }

                #[inline(always)]
                fn widen(self, halves: &Halves) -> Self::Vector {
                    let parts: [$halves; [$($part),+].len()] = cast(*halves);
                    // SAFETY: as above.
                    unsafe { [$($widen(parts[$part])),+] }
                }

                #[inline(always)]
                fn narrow(self, vector: Self::Vector) -> Halves {
                    // SAFETY: as above.
                    cast(unsafe { [$($narrow::<_MM_FROUND_TO_NEAREST_INT>(vector[$part])),+] })
                }

                #[inline(always)]
                fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
                    // SAFETY: as above.
                    unsafe { [$($add(a[$part], b[$part])),+] }
                }

                #[inline(always)]
                fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
                    // SAFETY: as above.
                    unsafe { [$($sub(a[$part], b[$part])),+] }
                }

                #[inline(always)]
                fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
                    // SAFETY: as above.
                    unsafe { [$($max(a[$part], b[$part])),+] }
                }

                #[inline(always)]
                fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
                    // SAFETY: as above.
                    unsafe { [$($mul_add(a[$part], b[$part], c[$part])),+] }
                }
            }
        };
    }

    instructions!(
        Avx2, ["avx2", "fma", "f16c"], 6 rows, [__m256; 0 1], __m128i,
        _mm256_set1_ps _mm256_cvtph_ps _mm256_cvtps_ph _mm256_add_ps _mm256_sub_ps _mm256_max_ps _mm256_fmadd_ps
    );
    instructions!(
        Avx512, ["avx512f", "avx512bw", "avx512dq", "avx512vl", "avx2", "fma", "f16c"], 12 rows, [__m512; 0], __m256i,
        _mm512_set1_ps _mm512_cvtph_ps _mm512_cvtps_ph _mm512_add_ps _mm512_sub_ps _mm512_max_ps _mm512_fmadd_ps
    );
}
