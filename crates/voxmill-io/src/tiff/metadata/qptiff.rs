//! The XML on each page of a QPTIFF, from Akoya's and PerkinElmer's scanners.

use super::{About, Resolution, Stack, stacked};
use crate::tiff::catalogue::Entry;
use crate::tiff::dialect::Role;
use crate::tiff::directory::DirectoryReader;
use quick_xml::Reader;
use quick_xml::events::Event;
use voxmill_base::Result;

const ROOT: &str = "PerkinElmer-QPI-ImageDescription";

pub(in crate::tiff) fn describes(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<') && text.contains(ROOT)
}

/// The text of one of the root's children. The scan profile within it uses the same names.
fn field(xml: &str, name: &str) -> Option<String> {
    let mut reader = Reader::from_str(xml);
    loop {
        match reader.read_event().ok()? {
            Event::Start(element) if element.local_name().into_inner() != ROOT => {
                let text = reader.read_text(element.name()).ok()?.into_inner();
                if element.local_name().into_inner() == name && !text.contains('<') {
                    let text = quick_xml::escape::unescape(text.trim()).ok()?;
                    return Some(text.into_owned()).filter(|text| !text.is_empty());
                }
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

pub(in crate::tiff) fn role(xml: &str) -> Role {
    match field(xml, "ImageType").as_deref() {
        Some("FullResolution") | None => Role::Full,
        Some("ReducedResolution") => Role::Reduced,
        Some(_) => Role::Ancillary,
    }
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, pages: &'a [Entry]) -> Result<Stack<'a>> {
    // In cyclic staining, `Name` is the filter, which many markers share.
    let names = pages.iter().map(|page| {
        let xml = reader.description(&page.directory)?;
        Ok(field(&xml, "Biomarker").or_else(|| field(&xml, "Name")).unwrap_or_default())
    });
    let about = About {
        channels: Some(names.collect::<Result<_>>()?).filter(|_| pages[0].page.plane.samples == 1),
        axes: stacked([('C', pages.len())], &pages[0]),
        calibration: Resolution::read(reader, &pages[0].directory)?.in_microns(),
        ..About::default()
    };
    Ok(Stack { about, entries: pages.iter().collect() })
}
