//! MRC2014 files, whose header is 256 words of four bytes.

use super::{Fields, Flat, as_typed};
use crate::Header;
use crate::calibration::{Calibration, Length};
use crate::image::Axes;
use crate::samples::Element;
use crate::source::damaged;
use voxmill_base::{DType, Result, bail};

// Words, counted from 0. Each of the first four starts three, for x, y and z or for columns, rows and sections.
const LENGTHS: usize = 0;
const SAMPLING: usize = 7;
const CELL: usize = 10;
const AXIS_ORDER: usize = 16;
const MODE: usize = 3;
const SPACE_GROUP: usize = 22;
const EXTENSION_LEN: usize = 23;
const IMOD_STAMP: usize = 38;
const IMOD_FLAGS: usize = 39;

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head.get(208..), Some([b'M', b'A', b'P', b' ' | 0, 0x44 | 0x11 | 0, ..]))
}

pub(super) fn describe(head: &[u8]) -> Result<Flat> {
    let invalid = || damaged("its MRC header is invalid");
    let fields = Fields { head, is_big_endian: head.get(212) == Some(&0x11) };
    let word = |index: usize| fields.integer(4 * index, 4);
    let count = |index| usize::try_from(word(index)?).map_err(|_| invalid());
    let is_imod_unsigned = word(IMOD_STAMP)? == 0x444f_4d49 && word(IMOD_FLAGS)? & 1 == 0;
    let element = |dtype| Element::new(dtype, fields.is_big_endian);
    let element = match word(MODE)? {
        0 if is_imod_unsigned => element(DType::U8),
        0 => element(DType::I8),
        1 => element(DType::I16),
        2 => element(DType::F32),
        4 => element(DType::C64),
        6 => element(DType::U16),
        12 => Element::half(fields.is_big_endian),
        mode => bail!(Format, "MRC's mode {mode} is not supported"),
    };

    let letters = match [word(AXIS_ORDER)?, word(AXIS_ORDER + 1)?, word(AXIS_ORDER + 2)?] {
        order if (1..=3).all(|axis| order.contains(&axis)) => {
            order.map(|it| b"XYZ"[it as usize - 1])
        }
        [0, 0, 0] => *b"XYZ",
        _ => return Err(invalid()),
    };
    let axes = (0..3).rev().map(|index| Ok((letters[index].into(), count(LENGTHS + index)?)));
    let mut axes: Axes = axes.collect::<Result<_>>()?;
    match (word(SPACE_GROUP)?, axes[0].1) {
        (0, 1) => drop(axes.remove(0)),
        // A stack of volumes.
        (401..=630, sections) => {
            let depth = count(SAMPLING + 2)?;
            if depth == 0 || !sections.is_multiple_of(depth) {
                return Err(invalid());
            }
            axes[0].1 = depth;
            axes.insert(0, ('T', sections / depth));
        }
        _ => {}
    }
    let length = |axis: usize| -> Result<_> {
        let size = fields.real(4 * (CELL + axis), 4)? / word(SAMPLING + axis)? as f64;
        Ok(Length::new(as_typed(size as f32), "angstrom"))
    };
    let calibration = Calibration { x: length(0)?, y: length(1)?, z: length(2)? };
    let header = Header::new(element.dtype, axes, &calibration)?;
    Ok(Flat::new("MRC", header, element, 1024 + count(EXTENSION_LEN)? as u64))
}
