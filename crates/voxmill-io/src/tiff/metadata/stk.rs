//! MetaMorph's STK: one directory, whose private tags describe the planes that follow its own.

use super::exposures::{Exposure, arranged};
use super::{About, Stack, stacked};
use crate::calibration::{Calibration, Length};
use crate::tiff::catalogue::Entry;
use crate::tiff::directory::{Directory, DirectoryReader};
use crate::tiff::record::{counted_at, longs_at, text_of};
use tiff::tags::{Tag, Type};
use voxmill_base::Result;

/// Pairs of a setting's number and its value or offset.
const SETTINGS: Tag = Tag::Unknown(33628);
/// For each plane: the step to the next as a fraction, and the day and millisecond of its making
/// and of its last change.
const PLANES: Tag = Tag::Unknown(33629);
const WAVELENGTHS: Tag = Tag::Unknown(33630);

const IS_CALIBRATED: u64 = 3;
const PIXEL_WIDTH: u64 = 4;
const PIXEL_HEIGHT: u64 = 5;
const UNIT: u64 = 6;

/// How many 32-bit numbers each counted value of a tag really has, if it is one of these.
pub(in crate::tiff) fn longs_per_value(tag: Tag, stated: Type) -> Option<u64> {
    match (tag, stated) {
        (SETTINGS, Type::LONG) | (WAVELENGTHS, Type::RATIONAL) => Some(2),
        (PLANES, Type::RATIONAL) => Some(6),
        _ => None,
    }
}

pub(super) fn is_stack(directory: &Directory) -> bool {
    directory.count(PLANES) >= 12
}

/// `None` for a page of another program, and for one whose calibration is switched off.
pub(super) fn calibration(
    reader: &mut DirectoryReader,
    directory: &Directory,
) -> Result<Option<Calibration>> {
    let (settings, source) = (reader.numbers(directory, SETTINGS)?, reader.source);
    let get = |key| settings.as_chunks::<2>().0.iter().find(|it| it[0] == key).map(|it| it[1]);
    let (Some(1..), Some(width), Some(height), Some(unit)) =
        (get(IS_CALIBRATED), get(PIXEL_WIDTH), get(PIXEL_HEIGHT), get(UNIT).filter(|&it| it >= 8))
    else {
        return Ok(None);
    };
    let unit = text_of(&counted_at(source, unit)?);
    let length = |offset| {
        let fraction = longs_at(source, offset);
        fraction.map(|[above, below]| Length::new(f64::from(above) / f64::from(below), &unit))
    };
    Ok(Some(Calibration { z: None, y: length(height)?, x: length(width)? }))
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, page: &'a Entry) -> Result<Stack<'a>> {
    let planes = reader.numbers(&page.directory, PLANES)?;
    let wavelengths = reader.numbers(&page.directory, WAVELENGTHS)?;
    let (mut wavelengths, mut focus) = (wavelengths.as_chunks::<2>().0.iter(), 0.0);
    let exposures =
        planes.as_chunks::<6>().0.iter().map(|&[above, below, day, millisecond, ..]| {
            let height = Some(focus).filter(|it: &f64| it.is_finite());
            focus += f64::from(above as i32) / below as f64;
            let wavelength = wavelengths.next().map(|it| it[0] as f64 / it[1] as f64);
            let time = Some((day as f64 - planes[2] as f64) * 86400.0 + millisecond as f64 / 1e3);
            Exposure {
                channel: wavelength.map_or(String::new(), |it| it.to_string()),
                height,
                time,
            }
        });
    let exposures = Vec::from_iter(exposures);
    let about = arranged(&exposures, calibration(reader, &page.directory)?.unwrap_or_default());
    // A lone wavelength is a setting of the display, and no name.
    let channels = about.channels.filter(|names| names.len() > 1);
    let about = About { axes: stacked(about.axes, page), channels, ..about };
    Ok(Stack { about, entries: vec![page] })
}
