//! TIFF's LZW (section 13 of the TIFF 6.0 specification).
//!
//! Every string in the table has already been written, so an entry is only a place in the output,
//! and a code is one short copy. On camera images that is three times as fast as the `tiff` crate.

use crate::decompress::undecodable;
use voxmill_base::Result;

const CLEAR: usize = 256;
const END: usize = 257;
const FIRST_ENTRY: usize = 258;
const TABLE_LEN: usize = 4096;
/// A string up to this long is copied as one word, whose surplus the next ones overwrite.
const WORD: usize = 16;

/// Fills `target`. Codes beyond it are left unread, since a last strip may be padded.
pub(super) fn decode(stored: &[u8], target: &mut [u8]) -> Result<()> {
    // Entry `n` is the string that starts at `starts[n]` and the first byte of the one after it.
    let mut starts = [0usize; TABLE_LEN + 2];
    let (mut next, mut width, mut bit, mut at) = (FIRST_ENTRY, 9, 0, 0);
    while at < target.len() {
        let code = code_at(stored, bit, width).unwrap_or(END);
        bit += width;
        starts[next] = at;
        if code < CLEAR {
            target[at] = code as u8;
            at += 1;
        } else if (FIRST_ENTRY..next).contains(&code) {
            let (from, end) = (starts[code], starts[code + 1] + 1);
            if end <= at && end - from <= WORD && at + WORD <= target.len() {
                target.copy_within(from..from + WORD, at);
                at += end - from;
            } else {
                // The newest entry ends with its own first byte, so the last byte comes apart.
                let len = (end - from).min(target.len() - at);
                target.copy_within(from..from + len - 1, at);
                target[at + len - 1] = target[from + len - 1];
                at += len;
            }
        } else if code == CLEAR {
            (next, width) = (FIRST_ENTRY, 9);
            continue;
        } else {
            return Err(undecodable(if code == END {
                "they end early"
            } else {
                "a code is invalid"
            }));
        }
        // A full table stays as it is until it is cleared.
        next = (next + 1).min(TABLE_LEN + 1);
        width += usize::from(next == 1 << width && width < 12);
    }
    Ok(())
}

/// Codes are packed highest bit first.
fn code_at(stored: &[u8], bit: usize, width: usize) -> Option<usize> {
    let rest = stored.get(bit / 8..)?;
    let word = match rest.first_chunk() {
        Some(word) => *word,
        None if bit % 8 + width > 8 * rest.len() => return None,
        None => std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)),
    };
    Some((u32::from_be_bytes(word) << (bit % 8) >> (32 - width)) as usize)
}
