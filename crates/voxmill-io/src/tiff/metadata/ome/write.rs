//! Writing OME-XML.

use super::{ANY_UNIT, MICROMETRE, UNIT_NOTE};
use crate::Header;
use crate::calibration::canonical_unit;
use voxmill_base::DType;

const NAMESPACE: &str = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
/// The rest of the lengths that OME defines. Any other name makes the whole XML invalid.
const OTHER_UNITS: &str =
    "Ym Zm Em Pm Tm Gm Mm km hm dam m dm cm mm nm pm fm am zm ym thou li ft yd mi ua ly pc pt";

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
