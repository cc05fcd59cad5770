//! NumPy's NPY files, whose header is a Python dictionary with three keys.

use super::{Fields, Flat, Spread};
use crate::Header;
use crate::samples::{Element, numpy_code};
use crate::source::{damaged, truncated};
use voxmill_base::{Result, bail};

const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(super) fn describe(head: &[u8]) -> Result<Flat> {
    let fields = Fields { head, is_big_endian: false };
    let size = if fields.integer(6, 1)? == 1 { 2 } else { 4 };
    let end = 8 + size + usize::try_from(fields.integer(8, size)?).map_err(|_| truncated())?;
    let text = String::from_utf8_lossy(head.get(8 + size..end).ok_or_else(truncated)?);
    let text = text.replace(char::is_whitespace, "").replace('"', "'");
    let invalid = || damaged("its NPY header is invalid");
    let value = |opening: &str, closing| Some(text.split_once(opening)?.1.split_once(closing)?.0);

    if text.contains("'descr':[") {
        bail!(Format, "holds records, and not an image");
    }
    let element = Element::from_numpy(value("'descr':'", '\'').ok_or_else(invalid)?)?;
    let lengths = value("'shape':(", ')').ok_or_else(invalid)?.split_terminator(',');
    // Python 2 marked long integers.
    let shape: Option<Vec<_>> = lengths.map(|it| it.trim_end_matches('L').parse().ok()).collect();
    let is_reversed = text.contains("'fortran_order':True");
    if !is_reversed && !text.contains("'fortran_order':False") {
        return Err(invalid());
    }
    let header = Header::plain(element.dtype, &shape.ok_or_else(invalid)?)?;
    Ok(Flat { is_reversed, ..Flat::new("NPY", header, element, end as u64) })
}

pub(crate) fn spread(header: &Header) -> Spread {
    let shape: String = header.shape.iter().map(|length| format!("{length},")).collect();
    let code = numpy_code(header.dtype);
    let text = format!("{{'descr': '{code}', 'fortran_order': False, 'shape': ({shape})}}");
    let len = (10 + text.len() + 1).next_multiple_of(64) - 10;
    let text = format!("{text:<0$}\n", len - 1);
    let head = [MAGIC, &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat();
    Spread { head, order: (0..header.shape.len()).collect(), is_packed: false }
}
