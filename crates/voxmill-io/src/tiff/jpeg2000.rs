//! JPEG 2000 strips and tiles.

use crate::decompress::undecodable;
use crate::samples::swap_bytes;
use voxmill_base::Result;

/// Fills `rows`, of `width` pixels with `samples` native samples of `size` bytes. YCbCr becomes RGB.
pub(super) fn decode(
    stored: &[u8],
    [width, samples, size]: [usize; 3],
    is_ycbcr: bool,
    rows: &mut [u8],
) -> Result<()> {
    // The limit counts two bytes a sample, and a last strip may be padded.
    let limit = rows.len().saturating_mul(2).max(1 << 22);
    let block = openreadout_codecs::jpeg2000_decode_limited(stored, limit).map_err(undecodable)?;
    let found = [block.width, block.channels, block.bits_per_sample.div_ceil(8)];
    match block.data.get(..rows.len()) {
        Some(data) if found.map(|it| it as usize) == [width, samples, size] => {
            rows.copy_from_slice(data)
        }
        _ => return Err(undecodable("a JPEG 2000 block and its page differ in size")),
    }
    if cfg!(target_endian = "big") {
        swap_bytes(rows, size);
    }
    if is_ycbcr && (samples, size) == (3, 1) {
        rows.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = rgb_of(*pixel));
    }
    Ok(())
}

/// By ITU-R BT.601 over the full range.
fn rgb_of(pixel: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = pixel.map(f32::from);
    let (blue, red) = (blue - 128.0, red - 128.0);
    let offsets = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue];
    offsets.map(|offset| (luma + offset + 0.5) as u8)
}
