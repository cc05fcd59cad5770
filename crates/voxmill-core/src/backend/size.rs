//! Elements that are taken as bits, so that only their size matters.

use voxmill_base::DType;

/// Evaluates `$body` with `$T` an unsigned type of the size of `$dtype`. Only the form with
/// `any` takes complex128, as two words.
macro_rules! with_size {
    (any $dtype:expr, $T:ident => $body:expr) => {
        with_size!(@arms $dtype, $T, $body, 1 u8, 2 u16, 4 u32, 8 u64, 16 [u64; 2])
    };
    ($dtype:expr, $T:ident => $body:expr) => {
        with_size!(@arms $dtype, $T, $body, 1 u8, 2 u16, 4 u32, 8 u64)
    };
    (@arms $dtype:expr, $T:ident, $body:expr, $($size:literal $rust:ty),+) => {
        match $dtype.size() {
            $($size => { type $T = $rust; $body })+
            size => unreachable!("an element of {size} bytes reached code for smaller ones"),
        }
    };
}
pub(crate) use with_size;

pub(crate) fn unsigned_of_size(bytes: usize) -> DType {
    match bytes {
        1 => DType::U8,
        2 => DType::U16,
        4 => DType::U32,
        8 => DType::U64,
        // There is no such integer, and a copy leaves the bits of floats alone.
        _ => DType::C128,
    }
}
