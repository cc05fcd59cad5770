//! DeltaVision files, which add times and wavelengths to an early MRC header.

use super::{Fields, Flat, as_typed};
use crate::calibration::{Calibration, Length};
use crate::samples::Element;
use crate::source::{Source, damaged};
use crate::{Contents, Header};
use voxmill_base::{DType, Result, bail};

const HEADER_LEN: u64 = 1024;
// Offsets in bytes. The first two each start three fields, for x, y and sections.
const LENGTHS: usize = 0;
const VOXEL: usize = 40;
const MODE: usize = 12;
const EXTENSION_LEN: usize = 92;
const MARK: usize = 96;
const INTEGERS_A_SECTION: usize = 128;
const FLOATS_A_SECTION: usize = 130;
const TIMES: usize = 180;
const SEQUENCE: usize = 182;
const CHANNELS: usize = 196;
const WAVELENGTHS: usize = 198;
const MOST_WAVELENGTHS: usize = 5;

fn fields(head: &[u8]) -> Option<Fields<'_>> {
    // Two bytes alone would be met by chance in other files.
    let is_marked = |fields: &Fields| {
        fields.integer(MARK, 2).is_ok_and(|mark| mark == -16224)
            && fields.integer(MODE, 4).is_ok_and(|mode| (0..=7).contains(&mode))
    };
    [false, true].map(|is_big_endian| Fields { head, is_big_endian }).into_iter().find(is_marked)
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    fields(head).is_some()
}

pub(crate) fn open(source: Source) -> Result<Contents> {
    let invalid = || damaged("its DeltaVision header is invalid");
    let head = source.read_range(0, HEADER_LEN)?;
    let fields = fields(&head).ok_or_else(invalid)?;
    let count = |at, size| usize::try_from(fields.integer(at, size)?).map_err(|_| invalid());
    let dtype = match fields.integer(MODE, 4)? {
        0 => DType::U8,
        1 | 5 => DType::I16,
        2 => DType::F32,
        4 => DType::C64,
        6 => DType::U16,
        7 => DType::I32,
        mode => bail!(Format, "DeltaVision's mode {mode} is not supported"),
    };
    let (times, channels) = (count(TIMES, 2)?.max(1), count(CHANNELS, 2)?.max(1));
    let [width, height, sections] = [0, 4, 8].map(|at| count(LENGTHS + at, 4));
    let (width, height, sections) = (width?, height?, sections?);
    if width.min(height).min(sections) == 0 || !sections.is_multiple_of(times * channels) {
        return Err(invalid());
    }
    let [t, c, z] = [('T', times), ('C', channels), ('Z', sections / times / channels)];
    let outer = *[[c, t, z], [t, z, c], [t, c, z]].get(count(SEQUENCE, 2)?).ok_or_else(invalid)?;
    let axes = outer.into_iter().filter(|axis| axis.1 > 1).chain([('Y', height), ('X', width)]);
    let length = |at| fields.real(VOXEL + at, 4).map(|it| Length::new(as_typed(it as f32), "um"));
    let calibration = Calibration { x: length(0)?, y: length(4)?, z: length(8)? };
    let mut header = Header::new(dtype, axes.collect(), &calibration)?;

    let wavelengths = (0..channels.min(MOST_WAVELENGTHS)).map(|at| count(WAVELENGTHS + 2 * at, 2));
    let wavelengths = wavelengths.map(|it| it.ok().filter(|&it| it > 0).map(|it| it.to_string()));
    header.channels = wavelengths.collect();

    // Each section has a record of integers and floats, and the second float is its time.
    let extension = count(EXTENSION_LEN, 4)?;
    let (integers, floats) = (count(INTEGERS_A_SECTION, 2)?, count(FLOATS_A_SECTION, 2)?);
    let record_len = 4 * (integers + floats);
    if times > 1 && floats > 1 && sections * record_len <= extension {
        let within = outer.iter().rev().take_while(|axis| axis.0 != 'T');
        let step = record_len * within.map(|axis| axis.1).product::<usize>();
        let time = |index: usize| {
            let at = HEADER_LEN + (index * step + 4 * (integers + 1)) as u64;
            Fields { head: &source.read_range(at, 4)?, ..fields }.real(0, 4)
        };
        let mean = (time(times - 1)? - time(0)?) / (times - 1) as f64;
        header.interval = Some(as_typed(mean as f32));
    }
    let element = Element::new(dtype, fields.is_big_endian);
    Flat::new("DeltaVision", header, element, HEADER_LEN + extension as u64).within(source)
}
