//! OME-XML, for files that hold all of their images.

use super::{Stack, stacked, too_few_pages};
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
const MICROMETRE: &str = "\u{b5}m";

pub(super) fn describes(text: &str) -> bool {
    text.trim_start_matches(['\u{feff}', ' ', '\r', '\n']).starts_with('<')
        && ["<OME ", "<OME>", "<OME\n", ":OME "].iter().any(|start| text.contains(start))
}

/// One `Image` element.
struct Described {
    name: Option<String>,
    pixels: Attributes,
    /// Its `TiffData` elements.
    runs: Vec<Attributes>,
}

pub(super) fn read<'a>(xml: &str, pages: &'a [Entry]) -> Result<Vec<Stack<'a>>> {
    let mut used = HashSet::new();
    parse(xml)?.into_iter().map(|image| stack(image, pages, &mut used)).collect()
}

fn stack<'a>(image: Described, pages: &'a [Entry], used: &mut HashSet<usize>) -> Result<Stack<'a>> {
    let Described { name, pixels, runs } = image;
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
    let size = |axis| {
        let unit = pixels.get(&format!("PhysicalSize{axis}Unit")).unwrap_or(MICROMETRE);
        Length::new(pixels.get(&format!("PhysicalSize{axis}"))?.trim().parse().ok()?, unit)
    };
    let calibration = Calibration { z: size('Z'), y: size('Y'), x: size('X') };
    Ok(Stack { name, axes: stacked(outer, entries[0]), entries, calibration })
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

    fn size(&self, axis: char) -> Result<usize> {
        let size = self.number(&format!("Size{axis}"))?.filter(|&size| size > 0);
        size.ok_or_else(|| invalid(format!("no Size{axis}")))
    }
}

fn parse(xml: &str) -> Result<Vec<Described>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut images, mut name, mut files) = (Vec::<Described>::new(), None, HashSet::new());
    let mut own_file = None;
    loop {
        let element = match reader.read_event().map_err(invalid)? {
            Event::Start(element) => element,
            Event::Eof => break,
            _ => continue,
        };
        match element.local_name().into_inner() {
            "OME" => own_file = Attributes::of(&element)?.0.remove("UUID"),
            "Image" => name = Attributes::of(&element)?.0.remove("Name"),
            "Pixels" => {
                let pixels = Attributes::of(&element)?;
                images.push(Described { name: name.take(), pixels, runs: Vec::new() });
            }
            "TiffData" => {
                images.last_mut().ok_or_else(misplaced)?.runs.push(Attributes::of(&element)?);
            }
            "UUID" => {
                let file = reader.read_text(element.name()).map_err(invalid)?;
                files.insert(file.into_inner().trim().to_owned());
            }
            "BinaryOnly" => {
                return Err(needs_converting("OME-TIFF with its metadata in another file"));
            }
            "ModuloAlongZ" | "ModuloAlongC" | "ModuloAlongT" => {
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

/// The XML, in ASCII, for an image whose pages run along the `outer` axes, the slowest first.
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
    let name = escape(name);
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?><OME xmlns=\"{NAMESPACE}\" Creator=\"voxmill\">\
         <Image ID=\"Image:0\" Name=\"{name}\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XY{order}\" \
         Type=\"{element_type}\" SizeX=\"{x}\" SizeY=\"{y}\" SizeZ=\"{z}\" SizeC=\"{}\" \
         SizeT=\"{t}\" Interleaved=\"{}\" BigEndian=\"{}\"",
        channels * samples,
        samples > 1 && !planar,
        cfg!(target_endian = "big"),
    );
    let unit = escape(match image.unit.as_deref().and_then(canonical_unit) {
        None => "pixel",
        Some("um") => MICROMETRE,
        Some("angstrom") => "\u{c5}",
        Some("inch") => "in",
        Some(other) => other,
    });
    for (axis, size) in "XYZ".chars().zip(image.spacing.iter().flatten().rev()) {
        xml += &format!(" PhysicalSize{axis}=\"{size:?}\" PhysicalSize{axis}Unit=\"{unit}\"");
    }
    xml += ">";
    for channel in 0..channels {
        xml += &format!("<Channel ID=\"Channel:0:{channel}\" SamplesPerPixel=\"{samples}\"/>");
    }
    let planes = t * z * channels;
    xml + &format!("<TiffData IFD=\"0\" PlaneCount=\"{planes}\"/></Pixels></Image></OME>")
}

fn escape(text: &str) -> String {
    let escaped = quick_xml::escape::escape(text);
    let ascii = escaped.chars().map(|character| match character {
        // XML cannot hold these at all.
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => " ".to_owned(),
        ' '..='~' => character.to_string(),
        _ => format!("&#{};", u32::from(character)),
    });
    ascii.collect()
}
