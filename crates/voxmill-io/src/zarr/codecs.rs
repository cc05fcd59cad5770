//! From a chunk's stored bytes to its elements.
//!
//! `zarrs` lets a decompressor allocate whatever damaged data claims, and has none for LZ4. So the
//! compressor is taken out of its chain of codecs, and fills a buffer of the one right size.

use super::metadata::{invalid, unsupported};
use crate::decompress::{Stream, guarded, undecodable, wrong_size};
use crate::source::{check_fits_memory, too_large};
use serde_json::Value;
use std::borrow::Cow;
use std::num::NonZeroU64;
use std::sync::Arc;
use voxmill_base::boxes::product;
use voxmill_base::{HostBytes, Result};
use zarrs::array::codec::{blosc_decompress_bytes, blosc_validate};
use zarrs::array::{
    ArrayToBytesCodecTraits, BytesRepresentation, BytesToBytesCodecTraits, Codec, CodecChain,
    CodecOptions, DataType, FillValue,
};
use zarrs::metadata::v3::MetadataV3;

/// The compressor, and the checksums that were added after it.
#[derive(Default)]
pub(super) struct Compression {
    compressor: Option<Compressor>,
    checksums: Vec<Arc<dyn BytesToBytesCodecTraits>>,
}

#[derive(Clone, Copy)]
enum Compressor {
    Deflate(Stream),
    Zstd,
    Blosc,
    /// One block after its length.
    Lz4,
}

/// All that was done to the chunks of an array, or to the indices of its shards.
pub(super) struct Codecs {
    compression: Compression,
    /// What came before compression, such as shuffling or changing the byte order.
    chain: Arc<CodecChain>,
    shape: Vec<NonZeroU64>,
    data_type: DataType,
    pub fill: FillValue,
    /// The bytes of a chunk before compression.
    pub encoded_len: usize,
}

impl Compression {
    /// Takes it out of version 2's entry, if that is a known one.
    pub fn take_named(entry: &mut Value) -> Self {
        let compressor = entry["id"].as_str().and_then(Compressor::named);
        if compressor.is_some() {
            *entry = Value::Null;
        }
        Self { compressor, ..Self::default() }
    }

    /// Takes it out of version 3's list.
    pub fn take_listed(list: &mut Value) -> Result<Self> {
        let list = list.as_array_mut().ok_or_else(|| invalid("codecs"))?;
        let named = |codec: &Value| Compressor::named(codec["name"].as_str().or(codec.as_str())?);
        let Some(place) = list.iter().position(|codec| named(codec).is_some()) else {
            return Ok(Self::default());
        };
        let checksum = |codec: Value| {
            let codec: MetadataV3 = serde_json::from_value(codec).map_err(|_| invalid("codecs"))?;
            match Codec::from_metadata(&codec).map_err(unsupported)? {
                Codec::BytesToBytes(it) if Compressor::named(codec.name()).is_none() => Ok(it),
                _ => Err(unsupported(format!("{} follows a compressor", codec.name()))),
            }
        };
        let checksums = list.drain(place + 1..).map(checksum).collect::<Result<_>>()?;
        Ok(Self { compressor: list.pop().as_ref().and_then(named), checksums })
    }

    fn decode(&self, stored: &[u8], target: &mut [u8]) -> Result<()> {
        let mut bytes = Cow::Borrowed(stored);
        for codec in self.checksums.iter().rev() {
            let any = BytesRepresentation::UnboundedSize;
            bytes = codec.decode(bytes, &any, &CodecOptions::default()).map_err(undecodable)?;
        }
        match self.compressor {
            Some(compressor) => compressor.decode(&bytes, target),
            None => copy_exactly(&bytes, target),
        }
    }
}

impl Compressor {
    fn named(name: &str) -> Option<Self> {
        Some(match name.trim_start_matches("numcodecs.") {
            "zlib" => Self::Deflate(Stream::Zlib),
            "gzip" => Self::Deflate(Stream::Gzip),
            "zstd" => Self::Zstd,
            "blosc" => Self::Blosc,
            "lz4" => Self::Lz4,
            _ => return None,
        })
    }

    fn decode(self, stored: &[u8], target: &mut [u8]) -> Result<()> {
        let len = match self {
            Self::Deflate(stream) => return stream.decode_exactly(stored, target),
            Self::Blosc if blosc_validate(stored) != Some(target.len()) => return Err(wrong_size()),
            Self::Blosc => {
                let bytes = blosc_decompress_bytes(stored, target.len(), 1).map_err(undecodable)?;
                return copy_exactly(&bytes, target);
            }
            Self::Zstd => zstd::bulk::decompress_to_buffer(stored, target).map_err(undecodable)?,
            Self::Lz4 => {
                let block = stored.get(4..).ok_or_else(wrong_size)?;
                lz4_flex::block::decompress_into(block, target).map_err(undecodable)?
            }
        };
        if len == target.len() { Ok(()) } else { Err(wrong_size()) }
    }
}

impl Codecs {
    pub fn new(
        compression: Compression,
        chain: Arc<CodecChain>,
        shape: &[usize],
        (data_type, fill): (DataType, FillValue),
    ) -> Result<Self> {
        check_fits_memory(product(&[shape, &[fill.size()]].concat()).ok_or_else(too_large)?)?;
        let shape: Option<Vec<_>> = shape.iter().map(|&it| NonZeroU64::new(it as u64)).collect();
        let shape = shape.ok_or_else(|| invalid("chunk shape"))?;
        let encoded = guarded(|| {
            chain.encoded_representation(&shape, &data_type, &fill).map_err(unsupported)
        })?;
        let BytesRepresentation::FixedSize(len) = encoded else {
            return Err(unsupported("shards or compressed data lie within another codec"));
        };
        let encoded_len = usize::try_from(len).map_err(|_| too_large())?;
        Ok(Self { compression, chain, shape, data_type, fill, encoded_len })
    }

    /// More than a stored chunk can take, even if it did not compress.
    pub fn most_stored(&self) -> u64 {
        (self.encoded_len as u64).saturating_mul(2).saturating_add(1 << 20)
    }

    /// Fills `target` with the elements, in the host's byte order.
    pub fn decode(&self, stored: &[u8], target: &mut [u8]) -> Result<()> {
        guarded(|| {
            let is_in_place = self.encoded_len == target.len();
            let mut spare = HostBytes::zeroed(if is_in_place { 0 } else { self.encoded_len })?;
            let encoded = if is_in_place { &mut *target } else { &mut spare[..] };
            self.compression.decode(stored, encoded)?;
            let Self { chain, shape, data_type, fill, .. } = self;
            let decoded =
                chain.decode((&*encoded).into(), shape, data_type, fill, &CodecOptions::default());
            let decoded = match decoded.map_err(undecodable)?.into_fixed().map_err(undecodable)? {
                Cow::Borrowed(_) if is_in_place => return Ok(()),
                changed => changed.into_owned(),
            };
            copy_exactly(&decoded, target)
        })
    }
}

fn copy_exactly(bytes: &[u8], target: &mut [u8]) -> Result<()> {
    if bytes.len() != target.len() {
        return Err(wrong_size());
    }
    target.copy_from_slice(bytes);
    Ok(())
}
