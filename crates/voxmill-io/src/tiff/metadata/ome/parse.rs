//! What OME-XML says about its images.

use super::{ANY_UNIT, MICROMETRE, UNIT_NOTE};
use crate::calibration::{Calibration, Length};
use crate::source::damaged;
use crate::tiff::metadata::{About, time};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;
use std::fmt::Display;
use voxmill_base::{DType, Error, Result, bail};

/// No element that matters lies deeper.
const DEEPEST: usize = 8;

pub(super) struct Document {
    pub images: Vec<Described>,
    /// That of the file that it is in.
    pub uuid: Option<String>,
    /// The file that describes the images, if this one does not.
    pub metadata_file: Option<String>,
}

/// Successive pages that hold successive planes.
#[derive(Default)]
pub(super) struct TiffData {
    pub attributes: Attributes,
    /// These two identify the pages' file.
    pub uuid: Option<String>,
    pub file: Option<String>,
}

/// One `Image` element.
pub(super) struct Described {
    pub name: Option<String>,
    own_unit: Option<String>,
    pub pixels: Attributes,
    pub runs: Vec<TiffData>,
    channels: Vec<String>,
    /// The time of each frame's first plane, in seconds.
    times: Vec<(usize, f64)>,
}

impl Described {
    /// All but the axes.
    pub(super) fn about(&self) -> About {
        About {
            name: self.name.clone(),
            axes: Vec::new(),
            calibration: self.calibration(),
            channels: Some(self.channels.clone()),
            interval: time::interval(self.pixels.seconds("TimeIncrement"), self.times.clone()),
        }
    }

    pub(super) fn calibration(&self) -> Calibration {
        let size = |axis| {
            let unit = self.pixels.get(&format!("PhysicalSize{axis}Unit")).unwrap_or(MICROMETRE);
            let unit = self.own_unit.as_deref().filter(|_| unit == ANY_UNIT).unwrap_or(unit);
            Length::new(self.pixels.get(&format!("PhysicalSize{axis}"))?.trim().parse().ok()?, unit)
        };
        Calibration { z: size('Z'), y: size('Y'), x: size('X') }
    }
}

#[derive(Default)]
pub(super) struct Attributes(HashMap<String, String>);

impl Attributes {
    fn of(element: &BytesStart) -> Result<Self> {
        let pairs = element.attributes().map(|attribute| {
            let attribute = attribute.map_err(invalid)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(invalid)?;
            Ok((attribute.key.local_name().into_inner().to_owned(), value.into_owned()))
        });
        pairs.collect::<Result<_>>().map(Self)
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<usize>> {
        let number = self.get(name).map(|text| text.trim().parse());
        number.transpose().map_err(|_| invalid(format!("{name} is not a count")))
    }

    fn seconds(&self, name: &str) -> Option<f64> {
        let unit = time::seconds_in(self.get(&format!("{name}Unit")).unwrap_or("s"))?;
        Some(self.get(name)?.trim().parse::<f64>().ok()? * unit)
    }

    pub(super) fn element_type(&self) -> Result<DType> {
        use DType::*;
        Ok(match self.get("Type").unwrap_or_default() {
            "bit" => Bool,
            "float" => F32,
            "double" => F64,
            name => {
                let found = [U8, U16, U32, I8, I16, I32].into_iter().find(|it| it.name() == name);
                found.ok_or_else(|| invalid("no type"))?
            }
        })
    }

    pub(super) fn size(&self, axis: char) -> Result<usize> {
        let size = self.number(&format!("Size{axis}"))?.filter(|&size| size > 0);
        size.ok_or_else(|| invalid(format!("no Size{axis}")))
    }
}

pub(super) fn parse(xml: &str) -> Result<Document> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut images, mut name, mut metadata_file) = (Vec::<Described>::new(), None, None);
    // The elements that are open, from `OME` on. Annotations may use any name for their own.
    let (mut uuid, mut own_unit, mut path) = (None, None, Vec::new());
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
            [_] => uuid = Attributes::of(&element)?.0.remove("UUID"),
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
                images.last_mut().ok_or_else(no_image)?.channels.push(name.to_owned());
            }
            [_, "Image", "Pixels", "Plane"] => {
                let plane = Attributes::of(&element)?;
                let index = |name| plane.number(name).ok().flatten();
                if (index("TheZ"), index("TheC")) == (Some(0), Some(0)) {
                    let time = index("TheT").zip(plane.seconds("DeltaT"));
                    images.last_mut().ok_or_else(no_image)?.times.extend(time);
                }
            }
            [_, "Image", "Pixels", "TiffData"] => {
                let run = TiffData { attributes: Attributes::of(&element)?, ..TiffData::default() };
                images.last_mut().ok_or_else(no_image)?.runs.push(run);
            }
            [_, "Image", "Pixels", "TiffData", "UUID"] => {
                let run =
                    images.last_mut().and_then(|it| it.runs.last_mut()).ok_or_else(no_image)?;
                run.file = Attributes::of(&element)?.0.remove("FileName");
                let uuid = reader.read_text(element.name()).map_err(invalid)?;
                run.uuid = Some(uuid.into_inner().trim().to_owned());
                path.pop();
            }
            [_, "BinaryOnly"] => metadata_file = Attributes::of(&element)?.0.remove("MetadataFile"),
            [.., "ModuloAlongZ" | "ModuloAlongC" | "ModuloAlongT"] => {
                bail!(Format, "OME-TIFF with extra (modulo) axes is not supported")
            }
            _ => {}
        }
    }
    if !path.is_empty() {
        return Err(invalid("it breaks off"));
    }
    Ok(Document { images, uuid, metadata_file })
}

fn no_image() -> Error {
    invalid("no image")
}

pub(super) fn invalid(cause: impl Display) -> Error {
    damaged(format!("its OME metadata is invalid ({cause})"))
}
