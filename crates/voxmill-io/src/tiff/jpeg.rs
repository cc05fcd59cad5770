//! JPEG strips and tiles. The `tiff` crate neither checks their size nor converts their colours.

use crate::decompress::undecodable;
use crate::jpeg::{GREATEST_EXPANSION, decoder, shape};
use voxmill_base::{HostBytes, Result};

/// What the JPEG chunks of a page share.
pub(super) struct Jpeg {
    /// A JPEG stream with tables and no pixels, or nothing.
    pub tables: HostBytes,
    /// Whether the page says that its samples are YCbCr.
    pub ycbcr: bool,
}

impl Jpeg {
    /// Fills `rows`, each of `width` pixels with `samples` bytes. YCbCr becomes RGB.
    pub(super) fn decode(
        &self,
        stored: &[u8],
        width: usize,
        samples: usize,
        rows: &mut [u8],
    ) -> Result<()> {
        // The tables' end marker and the chunk's start marker go, which leaves one stream.
        let mut stream = match (self.tables.strip_suffix(b"\xff\xd9"), stored.get(2..)) {
            (Some(tables), Some(pixels)) => [tables, pixels].concat(),
            _ => stored.to_vec(),
        };
        // A piece of a longer stream ends at a restart marker.
        if let [.., 0xff, marker @ 0xd0..=0xd7] = &mut stream[..] {
            *marker = 0xd9;
        }
        // A JFIF marker implies YCbCr, whatever the page says.
        let to_rgb = samples == 3 && (self.ycbcr || stored.get(6..10) == Some(b"JFIF"));
        let mut decoder = decoder(&stream, to_rgb)?;
        let [height, found_width, found_samples] = shape(&decoder);
        let len = height * width * samples;
        let plausible = len >= rows.len() && len / GREATEST_EXPANSION <= stored.len();
        if (found_width, found_samples) != (width, samples) || !plausible {
            return Err(undecodable("a JPEG block and its page differ in size"));
        }
        if len == rows.len() {
            return decoder.decode_into(rows).map_err(undecodable);
        }
        let mut padded = HostBytes::zeroed(len)?;
        decoder.decode_into(&mut padded).map_err(undecodable)?;
        rows.copy_from_slice(&padded[..rows.len()]);
        Ok(())
    }
}
