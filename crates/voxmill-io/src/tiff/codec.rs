//! From the bytes of one strip or tile to its elements.

use super::decoder::{Flavour, strip_decoder};
use super::directory::{Directory, DirectoryReader};
use super::jpeg::Jpeg;
use super::lzw;
use crate::decompress::{DEFLATE_EXPANSION, Stream, fill, undecodable};
use crate::samples::{swap_bytes, unpack_bits, widen_halves};
use crate::source::too_large;
use std::io::Cursor;
use tiff::decoder::Limits;
use tiff::tags::{ByteOrder, Tag};
use voxmill_base::boxes::product;
use voxmill_base::{DType, HostBytes, Result, bail};

const PHOTOMETRIC_YCBCR: u64 = 6;
/// The compression that says so of JPEG 2000 tiles, whose page claims to be RGB.
const APERIO_YCBCR: u64 = 33003;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
    None = 1,
    Fax4 = 4,
    Lzw = 5,
    Jpeg = 7,
    Deflate = 8,
    PackBits = 32773,
    Jpeg2000 = 34712,
    Zstd = 50000,
}

impl Codec {
    fn from_code(code: u64) -> Result<Self> {
        let name = match code {
            1 => return Ok(Self::None),
            4 => return Ok(Self::Fax4),
            5 => return Ok(Self::Lzw),
            7 => return Ok(Self::Jpeg),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34926 | 50000 => return Ok(Self::Zstd),
            APERIO_YCBCR..=33005 | 34712 if cfg!(feature = "vendor") => return Ok(Self::Jpeg2000),
            2 | 3 => "CCITT Group 3",
            6 => "old-style JPEG",
            APERIO_YCBCR..=33005 | 34712 => "JPEG 2000, which needs the `vendor` feature",
            34887 => "LERC",
            34925 => "LZMA",
            34927 | 50001 => "WebP",
            50002 | 52546 => "JPEG XL",
            _ => "unknown",
        };
        bail!(Format, "TIFF compression {code} ({name}) is not supported")
    }

    /// A bound on the bytes that one stored byte can stand for.
    pub(super) fn greatest_expansion(self) -> u64 {
        match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Deflate => DEFLATE_EXPANSION,
            Self::Lzw | Self::Jpeg => 1 << 13,
            Self::Fax4 | Self::Zstd | Self::Jpeg2000 => 1 << 16,
        }
    }
}

/// How a page's chunks are stored.
pub(super) struct Encoding {
    pub codec: Codec,
    /// The type that the samples are read as.
    pub dtype: DType,
    /// The bytes in a row of a decompressed chunk.
    pub row_len: usize,
    width: usize,
    samples: usize,
    bits: usize,
    predictor: u32,
    lowest_bit_first: bool,
    /// For samples of 3, 5, 6 or 7 bytes.
    lowest_byte_first: bool,
    flavour: Flavour,
    jpeg: Jpeg,
}

impl Encoding {
    /// The encoding of chunks that are `width` pixels wide, with `samples` samples in each.
    pub(super) fn read(
        reader: &mut DirectoryReader,
        directory: &Directory,
        width: usize,
        samples: usize,
    ) -> Result<Self> {
        let mut shared = |tag| match reader.numbers(directory, tag)?[..] {
            [] => Ok(1),
            [first, ref rest @ ..] if rest.iter().all(|&other| other == first) => Ok(first),
            _ => bail!(Format, "samples that differ in their {tag:?} are not supported"),
        };
        let compression = shared(Tag::Compression)?;
        let codec = Codec::from_code(compression)?;
        let (mut bits, predictor) = (shared(Tag::BitsPerSample)?, shared(Tag::Predictor)?);
        let dtype = element_type(shared(Tag::SampleFormat)?, bits)?;
        let lowest_bit_first = shared(Tag::FillOrder)? == 2 && codec != Codec::Jpeg;
        let ycbcr = shared(Tag::PhotometricInterpretation)? == PHOTOMETRIC_YCBCR
            || compression == APERIO_YCBCR;
        if codec == Codec::Jpeg2000 {
            // Its decoder gives whole elements.
            bits = 8 * dtype.size() as u64;
        }

        let whole_bytes = matches!(bits, 8 | 16 | 32 | 64);
        if !(predictor == 1 || predictor == 2 && whole_bytes || predictor == 3 && dtype.is_float())
        {
            bail!(Format, "TIFF predictor {predictor} on {bits}-bit samples is not supported");
        }
        if codec == Codec::Jpeg && bits != 8 || codec == Codec::Fax4 && (bits, samples) != (1, 1) {
            bail!(
                Format,
                "TIFF compression {} of {bits}-bit samples is not supported",
                codec as u32
            );
        }
        let jpeg_upsamples = matches!(codec, Codec::Jpeg | Codec::Jpeg2000) && samples == 3;
        if ycbcr && !jpeg_upsamples && reader.numbers(directory, Tag::ChromaSubsampling)? != [1, 1]
        {
            bail!(Format, "subsampled YCbCr is supported only in interleaved JPEG");
        }
        // tifffile packs these as it does any odd number of bits, and others follow the byte order.
        let lowest_byte_first = matches!(bits, 24 | 40 | 48 | 56)
            && reader.flavour.byte_order == ByteOrder::LittleEndian
            && !reader.is_from_tifffile;
        let bits = bits as usize;
        let tables = match &directory.jpeg_header {
            Some(header) => header.clone(),
            None => reader.bytes(directory, Tag::JPEGTables)?,
        };
        Ok(Self {
            codec,
            dtype,
            row_len: product(&[width, samples, bits]).ok_or_else(too_large)?.div_ceil(8),
            width,
            samples,
            bits,
            predictor: predictor as u32,
            lowest_bit_first,
            lowest_byte_first,
            flavour: reader.flavour,
            jpeg: Jpeg { tables, ycbcr },
        })
    }

    /// Whether a decompressed row is a row of elements.
    pub(super) fn stores_elements(&self) -> bool {
        self.bits == self.dtype.size() * 8
    }

    /// Whether stored bytes need nothing but [`Self::make_native`].
    pub(super) fn is_plain(&self) -> bool {
        self.codec == Codec::None
            && self.stores_elements()
            && self.predictor == 1
            && !self.lowest_bit_first
    }

    /// Puts samples of whole bytes into the host's byte order.
    pub(super) fn make_native(&self, samples: &mut [u8]) {
        if self.flavour.byte_order != ByteOrder::native() && self.bits.is_multiple_of(8) {
            swap_bytes(samples, self.bits / 8);
        }
    }

    /// Fills `rows` from a chunk's bytes. Narrow samples still need [`Self::expand_row`].
    pub(super) fn decode(&self, stored: &mut [u8], rows: &mut [u8]) -> Result<()> {
        if self.lowest_bit_first {
            stored.iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        let bytes_a_row = [self.row_len, 1, 8];
        match self.codec {
            Codec::None => drop(fill(&*stored, rows)?),
            // The crate stops before the checksum, and so would pass damaged pixels.
            Codec::Deflate => drop(Stream::Zlib.decode(stored, rows)?),
            Codec::Zstd => drop(Stream::Zstd.decode(stored, rows)?),
            Codec::Jpeg => self.jpeg.decode(stored, self.width, self.samples, rows)?,
            #[cfg(feature = "vendor")]
            Codec::Jpeg2000 => {
                let layout = [self.width, self.samples, self.dtype.size()];
                return super::jpeg2000::decode(stored, layout, self.jpeg.ycbcr, rows);
            }
            #[cfg(not(feature = "vendor"))]
            Codec::Jpeg2000 => bail!(Format, "JPEG 2000 needs the `vendor` feature"),
            Codec::Fax4 => self.decode_strip(self.codec, 1, [self.width, 1, 1], stored, rows)?,
            Codec::Lzw => lzw::decode(stored, rows)?,
            Codec::PackBits => self.decode_strip(self.codec, 1, bytes_a_row, stored, rows)?,
        }
        if self.lowest_byte_first {
            rows.chunks_exact_mut(self.bits / 8).for_each(<[u8]>::reverse);
        }
        if self.predictor != 3 {
            self.make_native(rows);
            if self.predictor == 2 {
                rows.chunks_mut(self.row_len)
                    .for_each(|row| accumulate(row, self.bits / 8, self.samples));
            }
            return Ok(());
        }
        let layout = [self.width, self.samples, self.bits];
        self.decode_strip(Codec::None, self.predictor, layout, &HostBytes::copy_of(rows)?, rows)
    }

    /// Has the `tiff` crate decode `stored` as a grey strip of the given width, samples and bits.
    fn decode_strip(
        &self,
        codec: Codec,
        predictor: u32,
        [width, samples, bits]: [usize; 3],
        stored: &[u8],
        rows: &mut [u8],
    ) -> Result<()> {
        let long = |value: usize| u32::try_from(value).map_err(|_| too_large());
        let tags = [
            (Tag::ImageWidth, long(width)?),
            (Tag::ImageLength, long(rows.len() / self.row_len)?),
            (Tag::SamplesPerPixel, long(samples)?),
            (Tag::BitsPerSample, long(bits)?),
            (Tag::SampleFormat, if predictor == 3 { 3 } else { 1 }),
            (Tag::Compression, codec as u32),
            (Tag::Predictor, predictor),
            (Tag::StripByteCounts, long(stored.len()).unwrap_or(u32::MAX)),
        ];
        let decoder = strip_decoder(self.flavour, &tags, Cursor::new(stored))?;
        decoder.with_limits(Limits::unlimited()).read_chunk_bytes(0, rows).map_err(undecodable)
    }

    /// Fills `elements` from a decoded row of narrower samples.
    pub(super) fn expand_row(&self, row: &[u8], elements: &mut [u8]) {
        if self.dtype.is_float() {
            widen_halves(row, elements);
        } else {
            unpack_bits(row, self.bits, elements, self.dtype);
        }
    }
}

/// Undoes the predictor in a row of native samples of `size` bytes, of which a pixel has `samples`.
fn accumulate(row: &mut [u8], size: usize, samples: usize) {
    macro_rules! along {
        ($type:ty) => {{
            let elements = row.as_chunks_mut::<{ size_of::<$type>() }>().0;
            for first in 0..samples {
                let mut sum: $type = 0;
                for pixel in elements.chunks_exact_mut(samples) {
                    sum = sum.wrapping_add(<$type>::from_ne_bytes(pixel[first]));
                    pixel[first] = sum.to_ne_bytes();
                }
            }
        }};
    }
    match size {
        1 => along!(u8),
        2 => along!(u16),
        4 => along!(u32),
        _ => along!(u64),
    }
}

fn element_type(sample_format: u64, bits: u64) -> Result<DType> {
    Ok(match (sample_format, bits) {
        (1 | 4, 1) => DType::Bool,
        (1 | 4, 2..=8) => DType::U8,
        (1 | 4, 9..=16) => DType::U16,
        (1 | 4, 17..=32) => DType::U32,
        (1 | 4, 33..=64) => DType::U64,
        (2, 2..=8) => DType::I8,
        (2, 9..=16) => DType::I16,
        (2, 17..=32) => DType::I32,
        (2, 33..=64) => DType::I64,
        (3, 16 | 32) => DType::F32,
        (3, 64) => DType::F64,
        _ => {
            let kind = match sample_format {
                1 | 4 => "unsigned",
                2 => "signed",
                3 => "floating-point",
                5 | 6 => "complex",
                _ => "unknown",
            };
            bail!(Format, "{bits}-bit {kind} samples are not supported")
        }
    })
}
