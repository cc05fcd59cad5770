//! PNG files.

mod bands;

use crate::decompress::DEFLATE_EXPANSION;
use crate::palette::{Palette, painted};
use crate::samples::{pack_rows, swap_bytes, unpack_bits};
use crate::source::{Position, Source, damaged, read_error, too_large, truncated};
use crate::{Contents, Header, Image, Stored};
use png::{BitDepth, ColorType, DecodingError, EncodingError};
use std::io::{BufReader, Write};
use std::sync::Arc;
use voxmill_base::boxes::product;
use voxmill_base::{DType, Error, HostBytes, Result, bail, error};

pub(crate) fn open(source: Source) -> Result<Contents> {
    let mut decoder = decoder(&source);
    let info = decoder.read_header_info().map_err(decoding_error)?;
    let (height, width) = (info.height as usize, info.width as usize);
    let (samples, bits) = (info.color_type.samples(), info.bit_depth as usize);
    let colour_type = info.color_type;
    let dtype = match (info.bit_depth, colour_type) {
        (BitDepth::One, ColorType::Grayscale) => DType::Bool,
        (BitDepth::Sixteen, _) => DType::U16,
        _ => DType::U8,
    };
    let stored_bits = product(&[height, width, samples, bits]).ok_or_else(too_large)?;
    if stored_bits as u64 / 8 / DEFLATE_EXPANSION > source.len() {
        return Err(truncated());
    }
    drop(decoder);
    let header = Header::of_picture(dtype, [height, width, samples])?;
    let (source, has_palette) = (Arc::new(source), colour_type == ColorType::Indexed);
    let file = source.clone();
    let image = Stored::decoded_whole(header, move |target| {
        if bits >= 8 {
            decode(&source, (height, width), target)?;
            swap_with_big_endian(target, dtype);
            return Ok(());
        }
        let row_len = (width * bits).div_ceil(8);
        let mut packed = HostBytes::zeroed(row_len * height)?;
        decode(&source, (height, width), &mut packed)?;
        let rows = packed.chunks(row_len).zip(target.chunks_mut(width));
        rows.for_each(|(packed, row)| unpack_bits(packed, bits, row, dtype));
        Ok(())
    });
    let image = if has_palette { image.appearing(move |it| coloured(&file, it)) } else { image };
    Ok(Contents::single("PNG", image))
}

fn coloured(source: &Source, indices: Stored) -> Result<Stored> {
    let reader = decoder(source).read_info().map_err(decoding_error)?;
    let colours = reader.info().palette.as_ref().ok_or_else(|| damaged("it lacks its palette"))?;
    match Palette(colours.as_chunks().0.to_vec()) {
        table if table.is_lookup_table() => Ok(indices),
        palette => painted(indices, vec![palette]),
    }
}

fn decoder(source: &Source) -> png::Decoder<BufReader<Position<'_>>> {
    let mut options = png::DecodeOptions::default();
    options.set_ignore_text_chunk(true);
    options.set_ignore_iccp_chunk(true);
    let mut decoder = png::Decoder::new_with_options(source.stream(), options);
    decoder.set_limits(png::Limits { bytes: usize::MAX });
    decoder
}

fn decode(source: &Source, shape: (usize, usize), stored: &mut [u8]) -> Result<()> {
    let mut reader = decoder(source).read_info().map_err(decoding_error)?;
    let info = reader.info();
    // The still image is an extra frame unless a frame's control chunk precedes it.
    if info.animation_control.is_some_and(|it| it.num_frames > 1 || info.frame_control.is_none()) {
        bail!(Format, "animated PNG files are not supported");
    }
    let frame = reader.next_frame(stored).map_err(decoding_error)?;
    if (frame.height as usize, frame.width as usize) != shape {
        return Err(damaged("its frame and its header differ in size"));
    }
    reader.finish().map_err(decoding_error)
}

pub(crate) fn write(file: &mut dyn Write, image: &Image) -> Result<()> {
    let color = match (&*image.axes, image.extent('S')) {
        ("YX" | "YXS", 1) => ColorType::Grayscale,
        ("YXS", 2) => ColorType::GrayscaleAlpha,
        ("YXS", 3) => ColorType::Rgb,
        ("YXS", 4) => ColorType::Rgba,
        (axes, _) => bail!(
            Value,
            "PNG holds the axes YX, or YXS with 1 to 4 samples, not {axes} of shape {:?}; use TIFF",
            image.shape
        ),
    };
    let side = |axis| {
        i32::try_from(image.extent(axis)).map(i32::cast_unsigned).map_err(|_| {
            error!(Value, "the shape {:?} is too large for PNG; use TIFF", image.shape)
        })
    };
    let mut encoder = png::Encoder::new(file, side('X')?, side('Y')?);
    let (depth, converted) = match image.dtype {
        DType::Bool if color == ColorType::Grayscale => {
            (BitDepth::One, Some(pack_rows(&image.data, image.extent('X'))?))
        }
        DType::Bool => bail!(Type, "PNG holds bool with one sample a pixel only; use TIFF"),
        DType::U8 => (BitDepth::Eight, None),
        DType::U16 => {
            let mut copy = HostBytes::copy_of(&image.data)?;
            swap_with_big_endian(&mut copy, DType::U16);
            (BitDepth::Sixteen, Some(copy))
        }
        other => bail!(Type, "PNG holds bool, uint8 or uint16, not {other}; use TIFF"),
    };
    encoder.set_color(color);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header().map_err(encoding_error)?;
    let pixels = converted.as_ref().unwrap_or(&image.data);
    for data in bands::compress(pixels, pixels.len() / image.extent('Y'))? {
        writer.write_chunk(png::chunk::IDAT, &data).map_err(encoding_error)?;
    }
    writer.finish().map_err(encoding_error)
}

fn swap_with_big_endian(bytes: &mut [u8], dtype: DType) {
    if cfg!(target_endian = "little") {
        swap_bytes(bytes, dtype.size());
    }
}

fn decoding_error(cause: DecodingError) -> Error {
    match cause {
        DecodingError::IoError(cause) => read_error(cause),
        DecodingError::LimitsExceeded => too_large(),
        other => damaged(other),
    }
}

fn encoding_error(cause: EncodingError) -> Error {
    match cause {
        EncodingError::IoError(cause) => cause.into(),
        other => error!(Value, "cannot be written as PNG: {other}"),
    }
}
