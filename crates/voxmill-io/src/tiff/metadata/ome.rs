//! OME-XML, for files that hold all of their images.

use super::{About, Stack, stacked, time, too_few_pages};
use crate::Header;
use crate::calibration::{Calibration, Length, canonical_unit};
use crate::formats::needs_converting;
use crate::source::{damaged, too_large};
use crate::tiff::catalogue::Entry;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use voxmill_base::boxes::product;
use voxmill_base::{DType, Error, Result, bail};

const NAMESPACE: &str = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
/// The rest of the lengths that OME defines. Any other name makes the whole XML invalid.
const OTHER_UNITS: &str =
    "Ym Zm Em Pm Tm Gm Mm km hm dam m dm cm mm nm pm fm am zm ym thou li ft yd mi ua ly pc pt";
/// OME's name for a unit that it does not define. The image's description then gives the real one.
const ANY_UNIT: &str = "reference frame";
const UNIT_NOTE: &str = "The unit of length is ";
/// No element that matters lies deeper.
const DEEPEST: usize = 8;
const MICROMETRE: &str = "\u{b5}m";

pub(super) fn describes(text: &str) -> bool {
    let is_element = |(at, name): (usize, &str)| {
        let ends_name = |next: char| next == '>' || next.is_whitespace();
        text[..at].ends_with(['<', ':']) && text[at + name.len()..].starts_with(ends_name)
    };
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<')
        && text.match_indices("OME").any(is_element)
}

/// One `Image` element.
struct Described {
    name: Option<String>,
    own_unit: Option<String>,
    pixels: Attributes,
    /// Its `TiffData` elements.
    runs: Vec<Attributes>,
    channels: Vec<String>,
    /// The time of each frame's first plane, in seconds.
    times: Vec<(usize, f64)>,
}

impl Described {
    /// All but the axes.
    fn about(&self) -> About {
        About {
            name: self.name.clone(),
            axes: Vec::new(),
            calibration: self.calibration(),
            channels: Some(self.channels.clone()),
            interval: time::interval(self.pixels.seconds("TimeIncrement"), self.times.clone()),
        }
    }

    fn calibration(&self) -> Calibration {
        let size = |axis| {
            let unit = self.pixels.get(&format!("PhysicalSize{axis}Unit")).unwrap_or(MICROMETRE);
            let unit = self.own_unit.as_deref().filter(|_| unit == ANY_UNIT).unwrap_or(unit);
            Length::new(self.pixels.get(&format!("PhysicalSize{axis}"))?.trim().parse().ok()?, unit)
        };
        Calibration { z: size('Z'), y: size('Y'), x: size('X') }
    }
}

/// The voxel size of one of the images that some OME-XML describes.
pub(crate) fn calibration_in(xml: &str, image: usize) -> Option<Calibration> {
    Some(parse(xml).ok()?.get(image)?.calibration())
}

pub(super) fn read<'a>(xml: &str, pages: &'a [Entry]) -> Result<Vec<Stack<'a>>> {
    let mut used = HashSet::new();
    parse(xml)?.into_iter().map(|image| stack(image, pages, &mut used)).collect()
}

fn stack<'a>(image: Described, pages: &'a [Entry], used: &mut HashSet<usize>) -> Result<Stack<'a>> {
    let about = image.about();
    let Described { pixels, runs, .. } = image;
    // With no runs, the images follow each other.
    let first = runs.first().map_or(Ok(used.len()), |run| first_page(run, pages))?;
    let plane = pages.get(first).ok_or_else(|| too_few_pages(first + 1, pages.len()))?.page.plane;
    let outer = match pixels.get("DimensionOrder").and_then(|order| order.strip_prefix("XY")) {
        Some(order @ ("ZCT" | "ZTC" | "CZT" | "CTZ" | "TZC" | "TCZ")) => order.chars().rev(),
        _ => return Err(invalid("no dimension order")),
    };
    // SizeC counts the samples of every channel.
    let samples = |axis| if axis == 'C' { plane.samples } else { 1 };
    let outer = outer.map(|axis| Ok((axis, pixels.size(axis)?.div_ceil(samples(axis)))));
    let outer: Vec<_> = outer.collect::<Result<_>>()?;
    let planes = product(&[outer[0].1, outer[1].1, outer[2].1]).ok_or_else(too_large)?;
    if planes > pages.len() - used.len() {
        return Err(too_few_pages(planes, pages.len() - used.len()));
    }
    let order = match runs[..] {
        [] => (first..first + planes).collect(),
        _ => page_order(&runs, &outer, planes, pages)?,
    };
    if !order.iter().all(|&page| page < pages.len() && used.insert(page)) {
        return Err(misplaced());
    }
    let entries: Vec<_> = order.into_iter().map(|page| &pages[page]).collect();
    if (pixels.size('Y')?, pixels.size('X')?, 1) != (plane.height, plane.width, plane.depth)
        || entries.iter().any(|entry| entry.page.plane != plane)
    {
        return Err(damaged("its OME metadata and its pages differ in size"));
    }
    Ok(Stack { about: About { axes: stacked(outer, entries[0]), ..about }, entries })
}

fn misplaced() -> Error {
    invalid("its planes do not match the pages one to one")
}

fn first_page(run: &Attributes, pages: &[Entry]) -> Result<usize> {
    let number = run.number("IFD")?.unwrap_or(0);
    pages.binary_search_by_key(&number, |entry| entry.page.number).map_err(|_| misplaced())
}

/// The page of each plane. Each of the `TiffData` runs maps successive pages to successive planes.
fn page_order(
    runs: &[Attributes],
    outer: &[(char, usize)],
    planes: usize,
    pages: &[Entry],
) -> Result<Vec<usize>> {
    let mut order = vec![None; planes];
    for run in runs {
        let mut first_plane = 0;
        for &(axis, length) in outer {
            let position = run.number(&format!("First{axis}"))?.unwrap_or(0);
            if position >= length {
                return Err(misplaced());
            }
            first_plane = first_plane * length + position;
        }
        let first_page = first_page(run, pages)?;
        let count = run.number("PlaneCount")?.or(run.number("NumPlanes")?);
        for step in 0..count.unwrap_or(if run.get("IFD").is_some() { 1 } else { planes }) {
            match order.get_mut(first_plane + step) {
                Some(page @ None) => *page = Some(first_page + step),
                _ => return Err(misplaced()),
            }
        }
    }
    order.into_iter().collect::<Option<_>>().ok_or_else(misplaced)
}

struct Attributes(HashMap<String, String>);

impl Attributes {
    fn of(element: &BytesStart) -> Result<Self> {
        let pairs = element.attributes().map(|attribute| {
            let attribute = attribute.map_err(invalid)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(invalid)?;
            Ok((attribute.key.local_name().into_inner().to_owned(), value.into_owned()))
        });
        pairs.collect::<Result<_>>().map(Self)
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn number(&self, name: &str) -> Result<Option<usize>> {
        let number = self.get(name).map(|text| text.trim().parse());
        number.transpose().map_err(|_| invalid(format!("{name} is not a count")))
    }

    fn seconds(&self, name: &str) -> Option<f64> {
        let unit = time::seconds_in(self.get(&format!("{name}Unit")).unwrap_or("s"))?;
        Some(self.get(name)?.trim().parse::<f64>().ok()? * unit)
    }

    fn size(&self, axis: char) -> Result<usize> {
        let size = self.number(&format!("Size{axis}"))?.filter(|&size| size > 0);
        size.ok_or_else(|| invalid(format!("no Size{axis}")))
    }
}

fn parse(xml: &str) -> Result<Vec<Described>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut images, mut name, mut files) = (Vec::<Described>::new(), None, HashSet::new());
    // The elements that are open, from `OME` on. Annotations may use any name for their own.
    let (mut own_file, mut own_unit, mut path) = (None, None, Vec::new());
    loop {
        let element = match reader.read_event().map_err(invalid)? {
            Event::Start(element) => element,
            Event::End(_) => {
                path.pop();
                continue;
            }
            Event::Eof => break,
            _ => continue,
        };
        let own = element.local_name().into_inner();
        path.extend((own == "OME" || !path.is_empty()).then(|| own.to_owned()));
        if path.len() > DEEPEST {
            continue;
        }
        match Vec::from_iter(path.iter().map(String::as_str))[..] {
            [_] => own_file = Attributes::of(&element)?.0.remove("UUID"),
            [_, "Image"] => name = Attributes::of(&element)?.0.remove("Name"),
            [_, "Image", "Description"] => {
                let text = reader.read_text(element.name()).map_err(invalid)?.into_inner();
                let unit = text.strip_prefix(UNIT_NOTE).map(quick_xml::escape::unescape);
                own_unit = unit.transpose().map_err(invalid)?.map(String::from);
                path.pop();
            }
            [_, "Image", "Pixels"] => {
                let pixels = Attributes::of(&element)?;
                images.push(Described {
                    name: name.take(),
                    own_unit: own_unit.take(),
                    pixels,
                    runs: Vec::new(),
                    channels: Vec::new(),
                    times: Vec::new(),
                });
            }
            [_, "Image", "Pixels", "Channel"] => {
                let channel = Attributes::of(&element)?;
                let name = channel.get("Name").or(channel.get("Fluor")).unwrap_or_default();
                images.last_mut().ok_or_else(misplaced)?.channels.push(name.to_owned());
            }
            [_, "Image", "Pixels", "Plane"] => {
                let plane = Attributes::of(&element)?;
                let index = |name| plane.number(name).ok().flatten();
                if (index("TheZ"), index("TheC")) == (Some(0), Some(0)) {
                    let time = index("TheT").zip(plane.seconds("DeltaT"));
                    images.last_mut().ok_or_else(misplaced)?.times.extend(time);
                }
            }
            [_, "Image", "Pixels", "TiffData"] => {
                images.last_mut().ok_or_else(misplaced)?.runs.push(Attributes::of(&element)?);
            }
            [_, "Image", "Pixels", "TiffData", "UUID"] => {
                let file = reader.read_text(element.name()).map_err(invalid)?;
                files.insert(file.into_inner().trim().to_owned());
                path.pop();
            }
            [_, "BinaryOnly"] => {
                return Err(needs_converting("OME-TIFF with its metadata in another file"));
            }
            [.., "ModuloAlongZ" | "ModuloAlongC" | "ModuloAlongT"] => {
                bail!(Format, "OME-TIFF with extra (modulo) axes is not supported")
            }
            _ => {}
        }
    }
    files.extend(own_file);
    if files.len() > 1 {
        return Err(needs_converting("part of an image that spans several files"));
    }
    if images.is_empty() { Err(invalid("no image")) } else { Ok(images) }
}

fn invalid(cause: impl Display) -> Error {
    damaged(format!("its OME metadata is invalid ({cause})"))
}

/// The XML for an image whose pages run along the `outer` axes, the slowest first.
pub(in crate::tiff) fn description(
    image: &Header,
    name: &str,
    outer: &str,
    planar: bool,
) -> String {
    let absent = "CZT".chars().filter(|&axis| !outer.contains(axis));
    let order: String = outer.chars().rev().chain(absent).collect();
    let element_type = match image.dtype {
        DType::Bool => "bit",
        DType::F32 => "float",
        DType::F64 => "double",
        integer => integer.name(),
    };
    let [t, z, channels, y, x, samples] = ['T', 'Z', 'C', 'Y', 'X', 'S'].map(|it| image.extent(it));
    let (unit, note) = match image.unit.as_deref().and_then(canonical_unit) {
        None => ("pixel", String::new()),
        Some("um") => (MICROMETRE, String::new()),
        Some("angstrom") => ("\u{c5}", String::new()),
        Some("inch") => ("in", String::new()),
        Some(known) if OTHER_UNITS.split(' ').any(|it| it == known) => (known, String::new()),
        Some(own) => (ANY_UNIT, format!("<Description>{UNIT_NOTE}{}</Description>", escape(own))),
    };
    let name = escape(name);
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"{NAMESPACE}\" Creator=\"voxmill\">\
         <Image ID=\"Image:0\" Name=\"{name}\">{note}<Pixels ID=\"Pixels:0\" DimensionOrder=\"XY{order}\" \
         Type=\"{element_type}\" SizeX=\"{x}\" SizeY=\"{y}\" SizeZ=\"{z}\" SizeC=\"{}\" \
         SizeT=\"{t}\" Interleaved=\"{}\" BigEndian=\"{}\"",
        channels * samples,
        samples > 1 && !planar,
        cfg!(target_endian = "big"),
    );
    for (axis, size) in "XYZ".chars().zip(image.spacing.iter().flatten().rev()) {
        xml += &format!(" PhysicalSize{axis}=\"{size:?}\" PhysicalSize{axis}Unit=\"{unit}\"");
    }
    if let Some(interval) = image.interval {
        xml += &format!(" TimeIncrement=\"{interval:?}\" TimeIncrementUnit=\"s\"");
    }
    xml += ">";
    for channel in 0..channels {
        xml += &format!("<Channel ID=\"Channel:0:{channel}\" SamplesPerPixel=\"{samples}\"");
        if let Some(names) = &image.channels {
            xml += &format!(" Name=\"{}\"", escape(&names[channel]));
        }
        xml += "/>";
    }
    let planes = t * z * channels;
    xml + &format!("<TiffData IFD=\"0\" PlaneCount=\"{planes}\"/></Pixels></Image></OME>")
}

/// Other characters stay UTF-8: Bio-Formats takes XML with a reference such as `&#181;` for invalid.
fn escape(text: &str) -> String {
    // XML cannot hold these at all.
    let is_forbidden = |it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text).replace(is_forbidden, " ")
}
