//! JPEG files.

use crate::decompress::{guarded, undecodable};
use crate::source::{Source, damaged, truncated};
use crate::{Contents, Header, Stored};
use voxmill_base::{DType, Result, bail};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The most bytes that one byte of a stream can stand for.
pub(crate) const GREATEST_EXPANSION: usize = 1 << 13;

pub(crate) type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// A decoder that has read the stream's headers, and gives RGB or else the stored samples.
pub(crate) fn decoder(stream: &[u8], to_rgb: bool) -> Result<Decoder<'_>> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(stream), options);
    decoder.decode_headers().map_err(undecodable)?;
    let stored = decoder.input_colorspace().unwrap_or(ColorSpace::Unknown);
    decoder.set_options(options.jpeg_set_out_colorspace(if to_rgb {
        ColorSpace::RGB
    } else {
        stored
    }));
    Ok(decoder)
}

/// The stream's height, width and samples a pixel.
pub(crate) fn shape(decoder: &Decoder) -> [usize; 3] {
    let (width, height) = decoder.dimensions().unwrap_or_default();
    [height, width, decoder.input_colorspace().map_or(0, |space| space.num_components())]
}

pub(crate) fn open(source: &Source) -> Result<Contents> {
    let stream = source.read_range(0, source.len())?;
    // The decoder would make up the rows of a scan that breaks off.
    let last = |marker: u8| stream.windows(2).rposition(|pair| pair == [0xff, marker]);
    let (end_of_image, start_of_scan) = (last(0xd9), last(0xda));
    if end_of_image <= start_of_scan {
        return Err(truncated());
    }
    let [height, width, samples] = guarded(|| Ok(shape(&decoder(&stream, false)?)))?;
    if !matches!(samples, 1 | 3) {
        bail!(Format, "JPEG with {samples} samples a pixel, such as CMYK, is not supported");
    }
    if height * width * samples / GREATEST_EXPANSION > stream.len() {
        return Err(damaged("it claims more pixels than its data can hold"));
    }
    let header = Header::of_picture(DType::U8, [height, width, samples])?;
    let decode = move |target: &mut [u8]| {
        guarded(|| decoder(&stream, samples == 3)?.decode_into(target).map_err(undecodable))
    };
    Ok(Contents::single("JPEG", Stored::decoded_whole(header, decode)))
}
