//! ImageJ's description: lines of `key=value`.

use super::resolution::Resolution;
use super::{Stack, stacked, too_few_pages};
use crate::Header;
use crate::calibration::{Calibration, Length, canonical_unit};
use crate::image::UNKNOWN;
use crate::source::{damaged, too_large};
use crate::tiff::catalogue::Entry;
use std::collections::HashMap;
use voxmill_base::Result;
use voxmill_base::boxes::product;

/// A hyperstack's axes with their keys, the fastest first.
const AXIS_KEYS: [(char, &str); 3] = [('C', "channels"), ('Z', "slices"), ('T', "frames")];

type Fields<'a> = HashMap<&'a str, &'a str>;

pub(super) fn describes(text: &str) -> bool {
    text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")
}

pub(super) fn read<'a>(
    text: &str,
    resolution: &Resolution,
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
    let (axes, calibration) = (stacked(outer, pages[0]), calibration(&fields, resolution));
    Ok(Stack { name: None, axes, entries, calibration })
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
    let samples_are_channels = channels == plane.samples
        && (planes_without_channels == images
            || planes_without_channels == pages.len() && (pages.len() > 1 || plane.planar));
    if samples_are_channels && planes != pages.len() {
        axes[0].1 = 1;
    } else if fields.contains_key("images") && images != planes {
        return Err(damaged(format!("its hyperstack has {planes} planes but {images} images")));
    }
    if let Some(order) = fields.get("order").map(|order| order.to_uppercase()) {
        axes.sort_by_key(|&(axis, _)| order.find(axis));
    }
    axes.reverse();
    Ok(axes)
}

fn calibration(fields: &Fields, resolution: &Resolution) -> Calibration {
    let unit_of = |key| fields.get(key).map(|unit| unescape(unit));
    let unit = unit_of("unit").unwrap_or_else(|| resolution.unit.unwrap_or_default().into());
    let length = |size: Option<f64>, key| {
        Length::new(size.unwrap_or(1.0), unit_of(key).as_ref().unwrap_or(&unit))
    };
    let step = fields.get("spacing").map(|step| step.parse().unwrap_or(f64::NAN));
    Calibration {
        z: length(step, "zunit"),
        y: length(resolution.pixel_height, "yunit"),
        x: length(resolution.pixel_width, "xunit"),
    }
}

/// The description of an image whose axes are in ImageJ's order.
pub(in crate::tiff) fn description(image: &Header) -> String {
    let planes: usize = AXIS_KEYS.iter().map(|&(axis, _)| image.extent(axis)).product();
    // ImageJ needs some version here, and this old one asks for no newer feature.
    let mut text = format!("ImageJ=1.11a\nimages={planes}\n");
    for (axis, key) in AXIS_KEYS.into_iter().filter(|&(axis, _)| image.extent(axis) > 1) {
        text += &format!("{key}={}\n", image.extent(axis));
    }
    if planes > 1 {
        text += "hyperstack=true\n";
    }
    if image.extent('C') > 1 && image.extent('S') == 1 {
        text += "mode=grayscale\n";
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
