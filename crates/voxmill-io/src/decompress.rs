//! The general-purpose decompressors that several formats share.

use crate::source::damaged;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use std::fmt::Display;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use voxmill_base::{Error, Result};

/// The most bytes that one byte of Deflate data can stand for.
pub(crate) const DEFLATE_EXPANSION: u64 = 1032;

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Zlib,
    Gzip,
    Zstd,
}

impl Stream {
    /// Fills `target`, and gives how many bytes follow.
    pub(crate) fn decode(self, stored: &[u8], target: &mut [u8]) -> Result<u64> {
        match self {
            // The faster decoder needs room for all the data, which a padded strip does not have.
            Self::Zlib => match libdeflater::Decompressor::new().zlib_decompress(stored, target) {
                Ok(len) if len == target.len() => Ok(0),
                _ => fill(ZlibDecoder::new(stored), target),
            },
            Self::Gzip => fill(MultiGzDecoder::new(stored), target),
            Self::Zstd => match zstd::bulk::decompress_to_buffer(stored, target) {
                Ok(len) if len == target.len() => Ok(0),
                _ => {
                    let stream = zstd::Decoder::with_buffer(stored).map_err(undecodable)?;
                    fill(stream.single_frame(), target)
                }
            },
        }
    }

    /// For data that must be just as long as `target`.
    pub(crate) fn decode_exactly(self, stored: &[u8], target: &mut [u8]) -> Result<()> {
        if self.decode(stored, target)? > 0 { Err(wrong_size()) } else { Ok(()) }
    }
}

/// Fills `target` from a decompressor, and reads on so that it reaches its checksum.
pub(crate) fn fill(mut decompressor: impl Read, target: &mut [u8]) -> Result<u64> {
    // A last strip may be padded to the size of the others.
    const LONGEST_PADDING: u64 = 1 << 24;
    decompressor.read_exact(target).map_err(undecodable)?;
    io::copy(&mut decompressor.take(LONGEST_PADDING), &mut io::sink()).map_err(undecodable)
}

/// The codecs are other crates', and not all of them promise never to panic on damaged data.
pub(crate) fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(undecodable("the decoder gave up")))
}

pub(crate) fn undecodable(cause: impl Display) -> Error {
    damaged(format!("its pixels cannot be decompressed ({cause})"))
}

pub(crate) fn wrong_size() -> Error {
    undecodable("they do not have the size that the header says")
}
