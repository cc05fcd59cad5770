//! Conversions between the ways files store samples and whole native elements.

use voxmill_base::{DType, HostBytes, Result, with_type};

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

/// Fills `row` with unsigned elements from samples of up to 32 bits, packed highest bit first.
pub(crate) fn unpack_bits(packed: &[u8], bits: usize, row: &mut [u8], dtype: DType) {
    let mut packed = packed.iter();
    let (mut pending, mut pending_bits) = (0u64, 0);
    for element in row.chunks_exact_mut(dtype.size()) {
        while pending_bits < bits {
            pending = (pending << 8) | u64::from(packed.next().copied().unwrap_or(0));
            pending_bits += 8;
        }
        pending_bits -= bits;
        let value = (pending >> pending_bits) & ((1 << bits) - 1);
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
