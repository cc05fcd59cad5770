//! ImageJ's description: lines of `key=value`.

use super::resolution::Resolution;
use super::{About, Stack, slice_labels, stacked, time, too_few_pages};
use crate::Header;
use crate::calibration::{Calibration, Length, canonical_unit, picometres_in};
use crate::image::UNKNOWN;
use crate::source::{damaged, too_large};
use crate::tiff::catalogue::Entry;
use std::collections::HashMap;
use voxmill_base::Result;
use voxmill_base::boxes::product;

/// A hyperstack's axes with their keys, the fastest first.
const AXIS_KEYS: [(char, &str); 3] = [('C', "channels"), ('Z', "slices"), ('T', "frames")];

/// 0.1 mm.
const COARSEST_PIXEL_IN_PM: f64 = 1e8;

/// How much larger than a pixel the step between slices can be believed to be.
const MOST_PIXELS_A_STEP: f64 = 50.0;

type Fields<'a> = HashMap<&'a str, &'a str>;

pub(in crate::tiff) fn describes(text: &str) -> bool {
    text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")
}

pub(super) fn read<'a>(
    text: &str,
    resolution: &Resolution,
    labels: &[String],
    pages: &[&'a Entry],
) -> Result<Stack<'a>> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let fields: Fields = pairs.map(|(key, value)| (key.trim(), value.trim())).collect();
    let outer = outer_axes(&fields, pages)?;
    let planes = plane_count(&outer)?;
    let entries = match pages {
        [only] => vec![*only],
        _ => pages.get(..planes).ok_or_else(|| too_few_pages(planes, pages.len()))?.to_vec(),
    };
    let about = About {
        name: None,
        channels: slice_labels::channel_names(labels, &outer),
        axes: stacked(outer, pages[0]),
        calibration: calibration(&fields, resolution),
        interval: interval(&fields),
    };
    Ok(Stack { about, entries })
}

fn interval(fields: &Fields) -> Option<f64> {
    let unit = time::seconds_in(&unescape(fields.get("tunit").unwrap_or(&"sec")))?;
    Some(fields.get("finterval")?.parse::<f64>().ok()? * unit)
}

fn plane_count(axes: &[(char, usize)]) -> Result<usize> {
    product(&axes.iter().map(|axis| axis.1).collect::<Vec<_>>()).ok_or_else(too_large)
}

/// The axes that the planes run along, the slowest first.
fn outer_axes(fields: &Fields, pages: &[&Entry]) -> Result<Vec<(char, usize)>> {
    let count = |key| match fields.get(key).map(|value| value.parse::<usize>()) {
        None => Ok(1),
        Some(Ok(count @ 1..)) => Ok(count),
        Some(_) => Err(damaged(format!("its ImageJ description has no valid count of {key}"))),
    };
    let mut axes =
        AXIS_KEYS.iter().map(|&(axis, key)| Ok((axis, count(key)?))).collect::<Result<Vec<_>>>()?;
    let (images, planes) = (count("images")?, plane_count(&axes)?);
    if planes == 1 {
        return Ok(vec![(UNKNOWN, if images > 1 { images } else { pages.len() })]);
    }
    // Some writers count a pixel's samples as channels.
    let (plane, channels) = (pages[0].page.plane, axes[0].1);
    let planes_without_channels = planes / channels;
    let is_from_bioformats = fields.get("ImageJ") == Some(&"");
    let samples_are_channels = channels == plane.samples
        && (planes_without_channels == images
            || planes_without_channels == pages.len()
                && (pages.len() > 1 || plane.planar || is_from_bioformats));
    if samples_are_channels && planes != pages.len() {
        axes[0].1 = 1;
    } else if fields.contains_key("images") && images != planes {
        return Err(damaged(format!("its hyperstack has {planes} planes but {images} images")));
    }
    if let Some(order) = fields.get("order").map(|order| order.to_uppercase()) {
        axes.sort_by_key(|&(axis, _)| order.find(axis));
    }
    let listed = scifio_axes(fields);
    axes.sort_by_key(|&(axis, _)| listed.iter().position(|it| it.0 == axis));
    axes.reverse();
    Ok(axes)
}

/// The letter and voxel size of each axis that ImageJ2's library SCIFIO lists, the fastest first.
fn scifio_axes(fields: &Fields) -> Vec<(char, Option<Length>)> {
    let list = |key| fields.get(key).into_iter().flat_map(|list| list.split(',')).map(str::trim);
    let axis = |(index, name)| {
        let unit = list("units").nth(index).filter(|&unit| unit != "null").map(unescape);
        let size = list("scales").nth(index).and_then(|size| size.parse().ok());
        let letter = match name {
            "X" => 'X',
            "Y" => 'Y',
            "Z" => 'Z',
            "Channel" => 'C',
            "Time" => 'T',
            _ => UNKNOWN,
        };
        (letter, size.and_then(|size| Length::new(size, &unit.unwrap_or_default())))
    };
    list("axes").enumerate().map(axis).collect()
}

fn calibration(fields: &Fields, resolution: &Resolution) -> Calibration {
    if fields.contains_key("scales") && fields.contains_key("axes") {
        let axes = scifio_axes(fields);
        let size = |letter| axes.iter().find(|axis| axis.0 == letter)?.1.clone();
        return Calibration { z: size('Z'), y: size('Y'), x: size('X') };
    }
    let unit_of = |key| fields.get(key).map(|unit| unescape(unit));
    let step = fields.get("spacing").map(|step| step.parse().unwrap_or(f64::NAN));
    let (unit, own_unit) =
        (unit_of("unit").unwrap_or_default(), resolution.unit.unwrap_or_default());
    let [height, width] =
        [resolution.pixel_height, resolution.pixel_width].map(|it| it.unwrap_or(1.0));
    let [from, to] = [own_unit, &unit].map(|unit| picometres_in(unit).unwrap_or(0.0));
    let (plane, width) = match own_unit {
        // The description says nothing, so the tags count as in any TIFF, and a step has no unit.
        _ if unit.is_empty() && (!own_unit.is_empty() || resolution.is_for_printing()) => {
            return resolution.calibration();
        }
        // A picture editor has replaced the tags and kept the description.
        "inch" if resolution.is_for_printing() && canonical_unit(&unit) != Some("inch") => {
            return Calibration::default();
        }
        // The tags mean their own unit, unless that gives pixels that no microscope has. Even then
        // ImageJ converts from centimetres to the unit that is spelled `um`.
        "cm" | "mm" | "um"
            if to > 0.0
                && (width * from < COARSEST_PIXEL_IN_PM || (own_unit, &*unit) == ("cm", "um")) =>
        {
            (resolution.converted(own_unit, &unit), width * from / to)
        }
        _ => {
            let length = |size, key| Length::new(size, unit_of(key).as_ref().unwrap_or(&unit));
            (Calibration { z: None, y: length(height, "yunit"), x: length(width, "xunit") }, width)
        }
    };
    // ImageJ leaves out a step of 1, which it also has when nobody gave it one: that shows where
    // a microscope's slices would be a millimetre or more apart.
    let is_large = Some(to) >= picometres_in("mm");
    let usual = (!is_large || width >= 1.0 / MOST_PIXELS_A_STEP).then_some(1.0);
    let z = step.or(usual).and_then(|step| Length::new(step, &unit_of("zunit").unwrap_or(unit)));
    Calibration { z, ..plane }
}

/// Whether an image's planes come in the order of a hyperstack.
pub(in crate::tiff) fn has_its_order(image: &Header) -> bool {
    let long = image.lengths().filter(|axis| axis.1 > 1);
    long.filter_map(|axis| "TZC".find(axis.0)).is_sorted()
}

/// Planes in any other order are described as one plain stack.
pub(in crate::tiff) fn description(image: &Header) -> String {
    let planes: usize = AXIS_KEYS.iter().map(|&(axis, _)| image.extent(axis)).product();
    // ImageJ needs some version here, and this old one asks for no newer feature.
    let mut text = format!("ImageJ=1.11a\nimages={planes}\n");
    let is_hyperstack = planes > 1 && has_its_order(image);
    for (axis, key) in AXIS_KEYS.into_iter().filter(|it| is_hyperstack && image.extent(it.0) > 1) {
        text += &format!("{key}={}\n", image.extent(axis));
    }
    if is_hyperstack {
        text += "hyperstack=true\n";
    }
    if is_hyperstack && image.extent('C') > 1 && image.extent('S') == 1 {
        text += "mode=grayscale\n";
    }
    if let Some(interval) = image.interval {
        text += &format!("finterval={interval:?}\n");
    }
    if let Some(spacing) = &image.spacing {
        let unit = image.unit.as_deref().and_then(canonical_unit).unwrap_or("pixel");
        text += &format!("unit={}\n", escape(unit));
        if let [step, _, _] = spacing[..] {
            text += &format!("spacing={step:?}\n");
        }
    }
    text
}

/// Writes all but plain ASCII as Java's `\uXXXX`.
fn escape(text: &str) -> String {
    let escaped = text.encode_utf16().map(|code| match u8::try_from(code) {
        Ok(byte) if byte.is_ascii() && !b"\\=".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\u{code:04X}"),
    });
    escaped.collect()
}

fn unescape(text: &str) -> String {
    let mut parts = text.split("\\u");
    let mut codes: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        match part.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            Some(code) => codes.extend([code].into_iter().chain(part[4..].encode_utf16())),
            None => codes.extend("\\u".encode_utf16().chain(part.encode_utf16())),
        }
    }
    String::from_utf16_lossy(&codes)
}
