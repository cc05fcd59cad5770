//! Conversions between the ways files store samples and whole native elements.

use crate::Stored;
use voxmill_base::{DType, HostBytes, Result, bail, with_type};

/// How a file stores an element of whole bytes.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    /// uint16 for the bits of a half float.
    pub dtype: DType,
    pub is_half: bool,
    is_big_endian: bool,
}

impl Element {
    pub(crate) fn new(dtype: DType, is_big_endian: bool) -> Self {
        Self { dtype, is_half: false, is_big_endian }
    }

    pub(crate) fn half(is_big_endian: bool) -> Self {
        Self { dtype: DType::U16, is_half: true, is_big_endian }
    }

    /// From a code such as `<u2`.
    pub(crate) fn from_numpy(code: &str) -> Result<Self> {
        let (kind, is_big_endian) = (code.strip_prefix(['<', '>', '|']), code.starts_with('>'));
        match DType::real_and_complex().find(|&dtype| kind == numpy_code(dtype).get(1..)) {
            Some(dtype) => Ok(Self::new(dtype, is_big_endian)),
            None if kind == Some("f2") => Ok(Self::half(is_big_endian)),
            None => bail!(Format, "elements of the type {code:?} are not supported"),
        }
    }

    /// Puts elements into the host's byte order, and truth values into 0 and 1.
    pub(crate) fn make_native(self, bytes: &mut [u8]) {
        if self.dtype == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        } else if self.is_big_endian != cfg!(target_endian = "big") {
            swap_bytes(bytes, self.dtype.size() >> u8::from(self.dtype.is_complex()));
        }
    }

    /// An image of these elements, with half floats as float32.
    pub(crate) fn widened(self, image: Stored) -> Result<Stored> {
        if self.is_half { image.converted(DType::F32, widen_halves) } else { Ok(image) }
    }
}

/// NumPy's code for a type in the host's byte order.
pub(crate) fn numpy_code(dtype: DType) -> String {
    let order = match dtype.size() {
        1 => '|',
        _ if cfg!(target_endian = "big") => '>',
        _ => '<',
    };
    // The names start with NumPy's letters: bool, int, uint, float and complex.
    format!("{order}{}{}", &dtype.name()[..1], dtype.size())
}

/// Reverses the bytes of each `size`-byte element.
pub(crate) fn swap_bytes(bytes: &mut [u8], size: usize) {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    match size {
        2 => swap::<2>(bytes),
        4 => swap::<4>(bytes),
        8 => swap::<8>(bytes),
        _ => {}
    }
}

/// Fills `row` with integers from samples of fewer bits, packed highest bit first.
pub(crate) fn unpack_bits(packed: &[u8], bits: usize, row: &mut [u8], dtype: DType) {
    let mut packed = packed.iter();
    let (mut pending, mut pending_bits) = (0u128, 0);
    for element in row.chunks_exact_mut(dtype.size()) {
        while pending_bits < bits {
            pending = (pending << 8) | u128::from(packed.next().copied().unwrap_or(0));
            pending_bits += 8;
        }
        pending_bits -= bits;
        let highest = ((pending >> pending_bits) as u64) << (64 - bits);
        let value = match dtype.is_signed_integer() {
            true => (highest.cast_signed() >> (64 - bits)).cast_unsigned(),
            false => highest >> (64 - bits),
        };
        with_type!(dtype, T => element.copy_from_slice(&(value as T).to_ne_bytes()));
    }
}

/// Packs truth values highest bit first, each row starting on a new byte.
pub(crate) fn pack_rows(values: &[u8], row_len: usize) -> Result<HostBytes> {
    let mut packed = HostBytes::zeroed(values.len() / row_len * row_len.div_ceil(8))?;
    for (byte, eight) in packed.iter_mut().zip(values.chunks(row_len).flat_map(|row| row.chunks(8)))
    {
        *byte = eight.iter().enumerate().map(|(bit, &on)| u8::from(on != 0) << (7 - bit)).sum();
    }
    Ok(packed)
}

/// Fills `row` with the float32 values of native half floats.
pub(crate) fn widen_halves(halves: &[u8], row: &mut [u8]) {
    for (single, half) in row.as_chunks_mut::<4>().0.iter_mut().zip(halves.as_chunks::<2>().0) {
        *single = half::f16::from_ne_bytes(*half).to_f32().to_ne_bytes();
    }
}
