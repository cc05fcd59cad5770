//! The type in which two operands meet: NumPy 2's, except that float64 only comes from float64.

use voxmill_base::{DType, Scalar};

/// The least type that holds the values of both, or float32 where no integer does.
pub fn promote(a: DType, b: DType) -> DType {
    let (Some(first), Some(second)) = (a.integer_range(), b.integer_range()) else {
        let real = if a.float_result() == DType::F64 { DType::F64 } else { b.float_result() };
        return if a.is_complex() || b.is_complex() { real.complex_result() } else { real };
    };
    let (low, high) = (first.0.min(second.0), first.1.max(second.1));
    let holds = |dtype: &&DType| dtype.integer_range().is_some_and(|r| r.0 <= low && high <= r.1);
    *DType::ALL.iter().find(holds).unwrap_or(&DType::F32)
}

/// A weak scalar changes the type only if it is of a higher kind.
pub(super) fn promote_weak(dtype: DType, scalar: Scalar) -> DType {
    match scalar {
        _ if dtype.is_complex() || scalar.is_complex() => dtype.complex_result(),
        Scalar::Float(_) => dtype.float_result(),
        Scalar::Int(_) if dtype == DType::Bool => DType::I64,
        _ => dtype,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DType::*;

    #[test]
    fn mixed_signs_widen_until_no_integer_is_left() {
        assert_eq!(promote(U8, I8), I16);
        assert_eq!(promote(U32, I8), I64);
        assert_eq!(promote(U64, I8), F32);
        assert_eq!(promote(Bool, U16), U16);
        assert_eq!(promote(I64, F32), F32);
        assert_eq!(promote(U8, F64), F64);
        assert_eq!(promote(I64, C64), C64);
        assert_eq!(promote(C64, F64), C128);
    }
}
