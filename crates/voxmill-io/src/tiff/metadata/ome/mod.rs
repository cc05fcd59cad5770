//! OME-XML.

mod parse;
mod planes;
mod write;

pub(in crate::tiff) use planes::{Found, open_metadata_file, read};
pub(in crate::tiff) use write::description;

use super::{About, Stack, stacked};
use crate::calibration::Calibration;

/// OME's name for a unit that it does not define. The image's description then gives the real one.
const ANY_UNIT: &str = "reference frame";
const UNIT_NOTE: &str = "The unit of length is ";
const MICROMETRE: &str = "\u{b5}m";

pub(in crate::tiff) fn describes(text: &str) -> bool {
    let is_element = |(at, name): (usize, &str)| {
        let ends_name = |next: char| next == '>' || next.is_whitespace();
        text[..at].ends_with(['<', ':']) && text[at + name.len()..].starts_with(ends_name)
    };
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<')
        && text.match_indices("OME").any(is_element)
}

/// The voxel size of one of the images that some OME-XML describes.
pub(crate) fn calibration_in(xml: &str, image: usize) -> Option<Calibration> {
    Some(parse::parse(xml).ok()?.images.get(image)?.calibration())
}
