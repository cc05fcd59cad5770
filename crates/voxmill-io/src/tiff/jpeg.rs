//! JPEG strips and tiles. The `tiff` crate neither checks their size nor converts their colours.

use super::codec::undecodable;
use voxmill_base::{HostBytes, Result};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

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
        let stream = match (self.tables.strip_suffix(b"\xff\xd9"), stored.get(2..)) {
            (Some(tables), Some(pixels)) => [tables, pixels].concat(),
            _ => stored.to_vec(),
        };
        let options = DecoderOptions::default()
            .set_strict_mode(true)
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&stream), options);
        decoder.decode_headers().map_err(undecodable)?;

        // A JFIF marker implies YCbCr, whatever the page says.
        let to_rgb = samples == 3 && (self.ycbcr || stored.get(6..10) == Some(b"JFIF"));
        let stored_space = decoder.input_colorspace().unwrap_or(ColorSpace::Unknown);
        let space = if to_rgb { ColorSpace::RGB } else { stored_space };
        decoder.set_options(options.jpeg_set_out_colorspace(space));

        let (found_width, found_height) = decoder.dimensions().unwrap_or_default();
        let len = found_height * width * samples;
        let plausible = len >= rows.len() && len / 8192 <= stored.len();
        if (found_width, stored_space.num_components()) != (width, samples) || !plausible {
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
