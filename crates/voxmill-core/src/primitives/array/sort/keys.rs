//! Elements as unsigned keys in the same order, so that sorting needs code for each size only.

use voxmill_base::DType;

/// How a type's bits become a key; see also `keys.cl`. NaN comes last, and loses its sign.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Coding {
    /// The bit that is always flipped.
    sign: u64,
    /// The other bits, if a negative number flips them too.
    negative: u64,
    /// Greater magnitudes are NaN.
    infinity: u64,
    /// Whether equal floats get equal keys: both zeros, and every NaN.
    merges: u64,
}

/// An unsigned integer that is sorted.
pub(in crate::primitives) trait Key:
    bytemuck::Pod + Ord + Send + Sync
{
    const MAX: Self;
    /// Both conversions drop the bits that do not fit.
    fn from_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// Counted from the lowest.
    fn byte(self, index: usize) -> u8;
    fn encoded(self, coding: Coding) -> Self;
    fn decoded(self, coding: Coding) -> Self;
}

macro_rules! keys {
    ($($rust:ty),+) => {$(
        impl Key for $rust {
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn byte(self, index: usize) -> u8 {
                (self >> (8 * index)) as u8
            }

            #[inline(always)]
            fn encoded(self, coding: Coding) -> Self {
                let (sign, negative) = (coding.sign as Self, coding.negative as Self);
                let (magnitude, merges) = (self & negative, coding.merges != 0);
                let is_nan = magnitude > coding.infinity as Self;
                let bits = if is_nan | (merges & (magnitude == 0)) { magnitude } else { self };
                let key = bits ^ sign ^ if bits & sign == 0 { 0 } else { negative };
                if is_nan & merges { Self::MAX } else { key }
            }

            #[inline(always)]
            fn decoded(self, coding: Coding) -> Self {
                let sign = coding.sign as Self;
                self ^ sign ^ if self & sign == 0 { coding.negative as Self } else { 0 }
            }
        }
    )+};
}

keys!(u8, u16, u32, u64, u128);

impl Coding {
    /// Leaves the bits as they are.
    pub const NONE: Self = Self { sign: 0, negative: 0, infinity: 0, merges: 0 };

    /// Keys from which the elements can be had again. -0 comes before 0.
    pub fn of(dtype: DType) -> Self {
        let sign = 1 << (8 * dtype.size() - 1);
        let float = |infinity| Self { sign, negative: sign - 1, infinity, merges: 0 };
        match dtype {
            DType::F32 => float(f32::INFINITY.to_bits().into()),
            DType::F64 => float(f64::INFINITY.to_bits()),
            _ if dtype.is_signed_integer() => Self { sign, ..Self::NONE },
            _ => Self::NONE,
        }
    }

    /// Whether a float's key is that of NaN.
    #[inline(always)]
    pub fn is_nan(self, key: impl Key) -> bool {
        key.bits() > self.sign | self.infinity
    }

    /// Keys that are equal wherever the elements tie.
    pub fn of_ties(dtype: DType) -> Self {
        Self { merges: dtype.is_float().into(), ..Self::of(dtype) }
    }
}
