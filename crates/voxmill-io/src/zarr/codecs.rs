//! From a chunk's stored bytes to its elements.

use super::blosc;
use super::metadata::invalid;
use crate::decompress::{Stream, guarded, undecodable, wrong_size};
use crate::json::lengths;
use serde_json::Value;
use voxmill_base::{Result, bail};

#[derive(Clone, Copy)]
pub(super) enum Compressor {
    Stream(Stream),
    Blosc,
    /// One block after its length.
    Lz4,
}

impl Compressor {
    pub(super) fn named(name: &str) -> Result<Self> {
        Ok(match name.trim_start_matches("numcodecs.") {
            "zlib" => Self::Stream(Stream::Zlib),
            "gzip" => Self::Stream(Stream::Gzip),
            "zstd" => Self::Stream(Stream::Zstd),
            "blosc" => Self::Blosc,
            "lz4" => Self::Lz4,
            _ => bail!(Format, "the Zarr codec {name:?} is not supported here"),
        })
    }
}

/// What was done to a chunk, in the order of the fields.
pub(super) struct Codecs {
    /// The array's axes as they are stored, the slowest first.
    pub order: Vec<usize>,
    pub is_big_endian: bool,
    pub compressor: Option<Compressor>,
    pub has_checksum: bool,
}

impl Codecs {
    pub(super) fn plain(ndim: usize) -> Self {
        Self {
            order: (0..ndim).collect(),
            is_big_endian: false,
            compressor: None,
            has_checksum: false,
        }
    }

    /// From version 3's list.
    pub(super) fn listed(list: &Value, ndim: usize) -> Result<Self> {
        let (mut codecs, mut has_bytes) = (Self::plain(ndim), false);
        for codec in list.as_array().ok_or_else(|| invalid("codecs"))? {
            let options = &codec["configuration"];
            match codec["name"].as_str().or(codec.as_str()).unwrap_or_default() {
                "transpose" if !has_bytes => {
                    let is_permutation = |order: &Vec<_>| {
                        order.len() == ndim && (0..ndim).all(|it| order.contains(&it))
                    };
                    let order = lengths(&options["order"]).filter(is_permutation);
                    let order = order.ok_or_else(|| invalid("order"))?;
                    codecs.order = order.iter().map(|&axis| codecs.order[axis]).collect();
                }
                "bytes" if !has_bytes => {
                    (has_bytes, codecs.is_big_endian) = (true, options["endian"] == "big");
                }
                "crc32c" if has_bytes && !codecs.has_checksum => codecs.has_checksum = true,
                name if has_bytes && !codecs.has_checksum && codecs.compressor.is_none() => {
                    codecs.compressor = Some(Compressor::named(name)?);
                }
                name => bail!(Format, "the Zarr codec {name:?} is not supported here"),
            }
        }
        if has_bytes { Ok(codecs) } else { Err(invalid("codecs")) }
    }

    /// Fills `target` with the elements, still in their stored order and byte order.
    pub(super) fn decode(&self, mut stored: &[u8], target: &mut [u8]) -> Result<()> {
        if self.has_checksum {
            let (data, checksum) = stored.split_last_chunk().ok_or_else(wrong_size)?;
            if crc32c::crc32c(data) != u32::from_le_bytes(*checksum) {
                return Err(undecodable("the checksum is wrong"));
            }
            stored = data;
        }
        guarded(|| match self.compressor {
            None => copy_exactly(stored, target),
            Some(Compressor::Stream(stream)) => stream.decode_exactly(stored, target),
            Some(Compressor::Blosc) => blosc::decode(stored, target),
            Some(Compressor::Lz4) => decode_lz4(stored.get(4..).ok_or_else(wrong_size)?, target),
        })
    }
}

pub(super) fn copy_exactly(stored: &[u8], target: &mut [u8]) -> Result<()> {
    if stored.len() != target.len() {
        return Err(wrong_size());
    }
    target.copy_from_slice(stored);
    Ok(())
}

pub(super) fn decode_lz4(block: &[u8], target: &mut [u8]) -> Result<()> {
    let len = lz4_flex::block::decompress_into(block, target).map_err(undecodable)?;
    if len == target.len() { Ok(()) } else { Err(wrong_size()) }
}
