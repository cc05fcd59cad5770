//! Elements that are taken as bits, so that only their size matters.

use voxmill_base::DType;

/// Evaluates `$body` with `$T` an unsigned type of the size of `$dtype`.
macro_rules! with_size {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_size!(@arms $dtype, $T, $body, 1 u8, 2 u16, 4 u32)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($size:literal $rust:ty),+) => {
        match $dtype.size() {
            $($size => { type $T = $rust; $body })+
            _ => { type $T = u64; $body }
        }
    };
}
pub(crate) use with_size;

pub(crate) fn unsigned_of_size(bytes: usize) -> DType {
    match bytes {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        _ => DType::U64,
    }
}
