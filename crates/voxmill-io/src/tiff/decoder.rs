//! The `tiff` crate's decoder, on data that it would refuse or alter as part of its own file.

use crate::source::{damaged, read_error};
use std::io::{Cursor, Read, Seek};
use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, Tag, Type};
use voxmill_base::{Error, Result};

/// The variant of the format that a file's header names.
#[derive(Clone, Copy)]
pub(super) struct Flavour {
    pub byte_order: ByteOrder,
    pub big: bool,
}

pub(super) trait Input: Read + Seek {}
impl<T: Read + Seek> Input for T {}

pub(super) type InputDecoder<'a> = Decoder<Box<dyn Input + 'a>>;

/// A decoder for which `input` is a single grey strip, described by `tags`.
///
/// A decoder can only be made from a file whose first page it accepts. So it is made from a small
/// file in memory, and then handed the real input.
pub(super) fn strip_decoder<'a>(
    flavour: Flavour,
    tags: &[(Tag, u32)],
    input: impl Input + 'a,
) -> Result<InputDecoder<'a>> {
    let little = flavour.byte_order == ByteOrder::LittleEndian;
    let mut file = if little { b"II".to_vec() } else { b"MM".to_vec() };
    let mut put = |value: u64, size: usize| match little {
        true => file.extend(&value.to_le_bytes()[..size]),
        false => file.extend(&value.to_be_bytes()[8 - size..]),
    };
    let (header, count_size, offset_size): (&[_], _, _) = match flavour.big {
        true => (&[(43, 2), (8, 2), (0, 2), (16, 8)], 8, 8),
        false => (&[(42, 2), (8, 4)], 2, 4),
    };
    header.iter().for_each(|&(value, size)| put(value, size));
    let fixed = [(Tag::PhotometricInterpretation, 1), (Tag::StripOffsets, 0)];
    put((fixed.len() + tags.len()) as u64, count_size);
    for &(tag, value) in fixed.iter().chain(tags) {
        put(tag.to_u16().into(), 2);
        put(Type::LONG.to_u16().into(), 2);
        put(1, offset_size);
        put(value.into(), 4);
        put(0, offset_size - 4);
    }
    put(0, offset_size);

    let mut decoder: InputDecoder =
        Decoder::new(Box::new(Cursor::new(file)) as _).map_err(damaged)?;
    *decoder.inner() = Box::new(input);
    Ok(decoder)
}

/// Translates the crate's errors when its input is the file itself.
pub(super) fn file_error(cause: TiffError) -> Error {
    match cause {
        TiffError::IoError(cause) => read_error(cause),
        other => damaged(other),
    }
}
