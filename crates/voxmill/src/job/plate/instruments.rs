//! The names that ImageXpress, Opera Phenix and Yokogawa instruments give their files.

use super::pattern::{Parsed, Part};
use super::sidecar::Sidecars;
use super::{Well, built_in};
use crate::Result;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// Each describes the end of a path, and takes in the folders that lie within one plate.
const FORMS: [&str; 5] = [
    // Harmony: r02c03f01p01-ch1sk1fk1fl1.tiff, or r02c03/r02c03f01p01-ch01t01.tiff.
    r"(?:/images)?(?:/r\d+c\d+)?/r(?<row>\d+)c(?<column>\d+)f(?<site>\d+)p(?<z>\d+)(?:rc\d+)?-ch(?<channel>\d+)(?:sk|t)(?<t>\d+)(?:fk\d+)?(?:fl\d+)?",
    // CellVoyager: plate_B03_T0001F001L01A01Z01C01.tif.
    r"/(?:(?<start>[^/]*)_)?(?<row>a?[a-z])(?<column>\d{2,3})_T(?<t>\d+)F(?<site>\d+)L\d+A\d+Z(?<z>\d+)C(?<channel>\d+)",
    // CQ1: W0015F0001T0001Z001C1.tif.
    r"(?:/image|/(?<projection>projection))?/W(?<number>\d+)F(?<site>\d+)T(?<t>\d+)Z(?<z>\d+)C(?<channel>\d+)",
    // MetaXpress Acquire: timepoint0/plate_t0_B03_s0_w0_z0.tif.
    r"/timepoint\d+/(?<start>[^/]*)_t(?<t>\d+)_(?<row>a?[a-z])(?<column>\d\d)_s(?<site>\d+)_w(?<channel>\d+)(?:_z(?<z>\d+))?",
    // MetaXpress: TimePoint_1/ZStep_1/plate_B03_s1_w1.tif, with only the parts that vary.
    r"(?:/TimePoint_(?<t>\d+))?(?:/(?<projection>ZStep_0)|/ZStep_(?<step>\d+))?/(?:(?<start>[^/]*)_)?(?-i:(?<row>A?[A-Z]))(?<column>\d\d)(?:_s(?<site>\d+))?(?:_w(?<channel>\d+))?(?:_z(?<z>\d+))?",
];

/// `text` is the path with slashes.
pub(super) fn parse(path: &Path, text: &str, sidecars: &mut Sidecars) -> Result<Option<Parsed>> {
    static EXPRESSIONS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        FORMS.map(|it| built_in(&format!(r"(?i){}\.tiff?$", it.replace(r"\d", "[0-9]"))))
    });
    let Some(found) = EXPRESSIONS.iter().find_map(|it| it.captures(text)) else { return Ok(None) };
    let mut parsed = Parsed::below(path, &found[0]);
    let well = match found.name("number") {
        Some(number) => {
            let columns = sidecars.plate_columns(&parsed.folder)?;
            let index = number.as_str().parse::<u32>().ok().and_then(|it| it.checked_sub(1));
            index.and_then(|it| Well::new(it / columns + 1, it % columns + 1))
        }
        None => Well::at(&found["row"], &found["column"]),
    };
    let Some(well) = well else { return Ok(None) };
    let start = found.name("start").map_or("", |it| it.as_str());
    parsed.parts.extend([Part::Star(start.into()), Part::Well(well)]);
    for (group, field) in
        [("site", "site"), ("t", "t"), ("step", "z"), ("z", "z"), ("channel", "channel")]
    {
        if let Some(group) = found.name(group) {
            parsed.set(field, group.as_str(), &text[..group.start()]);
        }
    }
    parsed.may_be_projection = found.name("projection").is_some() || parsed.position[1].is_none();
    Ok(Some(parsed))
}

/// Whether a file is a small copy of an image, or one by which Yokogawa's software corrects others.
pub(super) fn is_accessory(path: &Path) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"(?i:_thumb(?:nail)?[-_0-9a-f]*\.[a-z]+$)|^(?:DC_(?:DCAM|sCMOS|Andor)|SC_BP)")
    });
    NAMES.is_match(&path.file_name().unwrap_or_default().to_string_lossy())
}
