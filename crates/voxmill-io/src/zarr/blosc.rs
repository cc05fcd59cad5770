//! Blosc 1: blocks whose bytes or bits are grouped by significance, and then compressed.

use super::codecs::{copy_exactly, decode_lz4};
use crate::decompress::{Stream, undecodable, wrong_size};
use voxmill_base::{HostBytes, Result, bail};

const HEADER_LEN: usize = 16;
// Flags. The three highest bits name the compressor.
const BYTES_SHUFFLED: u8 = 1;
const UNCOMPRESSED: u8 = 2;
const BITS_SHUFFLED: u8 = 4;
const NEVER_SPLIT: u8 = 16;

pub(super) fn decode(stored: &[u8], target: &mut [u8]) -> Result<()> {
    let part = |start: usize, len: usize| stored.get(start..)?.get(..len);
    let word = |at| {
        let bytes = part(at, 4).and_then(<[u8]>::first_chunk).ok_or_else(wrong_size);
        bytes.map(|bytes| u32::from_le_bytes(*bytes) as usize)
    };
    let &[1 | 2, _, flags, size @ 1..=255, ..] = stored else {
        return Err(undecodable("they do not start as Blosc 1 does"));
    };
    let (size, block_len) = (usize::from(size), word(8)?);
    if word(4)? != target.len() || block_len == 0 {
        return Err(wrong_size());
    }
    if flags & UNCOMPRESSED != 0 {
        return copy_exactly(part(HEADER_LEN, target.len()).ok_or_else(wrong_size)?, target);
    }
    let mut shuffled = HostBytes::zeroed(block_len.min(target.len()))?;
    for (number, block) in target.chunks_mut(block_len).enumerate() {
        let shuffled = &mut shuffled[..block.len()];
        let is_split = flags & NEVER_SPLIT == 0
            && size <= 16
            && block_len / size >= 128
            && block.len() == block_len;
        let mut at = word(HEADER_LEN + 4 * number)?;
        for split in shuffled.chunks_mut(if is_split { block_len / size } else { block_len }) {
            let packed = part(at + 4, word(at)?).ok_or_else(wrong_size)?;
            at += 4 + packed.len();
            match flags >> 5 {
                _ if packed.len() == split.len() => split.copy_from_slice(packed),
                0 => decode_blosclz(packed, split).ok_or_else(wrong_size)?,
                1 => decode_lz4(packed, split)?,
                3 => Stream::Zlib.decode_exactly(packed, split)?,
                4 => Stream::Zstd.decode_exactly(packed, split)?,
                other => bail!(Format, "Blosc's compressor {other} is not supported"),
            }
        }
        unshuffle(flags, size, shuffled, block);
    }
    Ok(())
}

fn unshuffle(flags: u8, size: usize, shuffled: &[u8], block: &mut [u8]) {
    let count = block.len() / size;
    // What is not a whole element stays where it is.
    block.copy_from_slice(shuffled);
    let planes = shuffled.chunks_exact(count.max(1)).take(size.min(count * size)).enumerate();
    if flags & BYTES_SHUFFLED != 0 && size > 1 {
        for (byte, plane) in planes {
            block
                .chunks_exact_mut(size)
                .zip(plane)
                .for_each(|(element, value)| element[byte] = *value);
        }
    } else if flags & BITS_SHUFFLED != 0 && count.is_multiple_of(8) {
        for (byte, plane) in planes {
            for (group, elements) in block.chunks_exact_mut(8 * size).enumerate() {
                let spread = |bit: usize| bits_to_bytes(plane[bit * (count / 8) + group]) << bit;
                let values = (0..8).map(spread).sum::<u64>().to_le_bytes();
                elements
                    .chunks_exact_mut(size)
                    .zip(values)
                    .for_each(|(it, value)| it[byte] = value);
            }
        }
    }
}

/// Eight bytes that are 0 or 1, the lowest from the lowest bit.
fn bits_to_bytes(bits: u8) -> u64 {
    const ONES: u64 = 0x0101_0101_0101_0101;
    (((u64::from(bits) * ONES) & 0x8040_2010_0804_0201) + 0x7f * ONES) >> 7 & ONES
}

/// Each token's first byte has a length in its three highest bits, or 0 there for literal bytes.
fn decode_blosclz(packed: &[u8], target: &mut [u8]) -> Option<()> {
    const FARTHEST_NEAR_MATCH: usize = 8191;
    let (mut bytes, mut filled) = (packed.iter().map(|&byte| usize::from(byte)), 0);
    let mut token = bytes.next().map(|first| first & 31);
    while let Some(first) = token {
        if first < 32 {
            for place in target.get_mut(filled..=filled + first)? {
                *place = bytes.next()? as u8;
            }
            filled += first + 1;
        } else {
            let (mut len, mut goes_on) = ((first >> 5) + 2, first >> 5 == 7);
            while goes_on {
                let more = bytes.next()?;
                (len, goes_on) = (len + more, more == 255);
            }
            let mut distance = (first & 31) << 8 | bytes.next()?;
            if distance == FARTHEST_NEAR_MATCH {
                distance += bytes.next()? << 8 | bytes.next()?;
            }
            let window = target.get_mut(filled.checked_sub(distance + 1)?..filled + len)?;
            (0..len).for_each(|at| window[at + distance + 1] = window[at]);
            filled += len;
        }
        token = bytes.next();
    }
    (filled == target.len()).then_some(())
}
