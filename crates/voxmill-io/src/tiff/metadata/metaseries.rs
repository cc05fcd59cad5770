//! The XML description that MetaMorph and ImageXpress write on each page: a list of properties.

use super::exposures::{Exposure, arranged};
use super::{About, Stack, stacked};
use crate::calibration::{Calibration, Length};
use crate::tiff::catalogue::Entry;
use crate::tiff::directory::DirectoryReader;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;
use voxmill_base::Result;

pub(super) fn describes(text: &str) -> bool {
    text.trim_start().starts_with("<MetaData")
}

struct Properties(HashMap<String, String>);

impl Properties {
    fn parse(text: &str) -> Self {
        let (mut reader, mut properties) = (Reader::from_str(text), HashMap::new());
        loop {
            let element = match reader.read_event() {
                Ok(Event::Start(element) | Event::Empty(element)) => element,
                Ok(Event::Eof) | Err(_) => return Self(properties),
                _ => continue,
            };
            let attribute = |name| {
                let value = element.try_get_attribute(name).ok()??;
                Some(value.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
            };
            properties.extend(attribute("id").zip(attribute("value")));
        }
    }

    /// `None` if it is switched off.
    fn calibration(&self) -> Option<Calibration> {
        let get = |key: &str| self.0.get(&format!("spatial-calibration-{key}"));
        let length = |axis| Length::new(get(axis)?.trim().parse().ok()?, get("units")?);
        (get("state")? == "on").then(|| Calibration { z: None, y: length("y"), x: length("x") })
    }

    fn exposure(&self) -> Exposure {
        Exposure {
            channel: self.0.get("_IllumSetting_").cloned().unwrap_or_default(),
            height: self.0.get("z-position").and_then(|it| it.trim().parse().ok()),
            time: self.0.get("acquisition-time-local").and_then(|it| seconds_of(it)),
        }
    }
}

/// From a time like `20240131 23:59:59.500`, counted from the start of the year 2000 or so.
fn seconds_of(time: &str) -> Option<f64> {
    let numbers = time.split([' ', ':', '.']).map(|it| it.parse::<u32>().ok().map(i64::from));
    let numbers: Vec<_> = numbers.collect::<Option<_>>()?;
    let [date, hour, minute, second, ref millisecond @ ..] = numbers[..] else { return None };
    // Years that start in March end with their leap day.
    let months = date / 10_000 * 12 + date / 100 % 100 - 3;
    let (year, month) = (months / 12 - 2000, months % 12);
    let day = year * 365 + year.div_euclid(4) + (153 * month + 2) / 5 + date % 100;
    let whole = ((day * 24 + hour) * 60 + minute) * 60 + second;
    Some(whole as f64 + millisecond.first().map_or(0.0, |&it| it as f64 / 1e3))
}

/// `otherwise` is the pixel size of an image whose calibration is switched off.
pub(super) fn read<'a>(
    reader: &mut DirectoryReader,
    pages: &[&'a Entry],
    otherwise: Calibration,
) -> Result<Stack<'a>> {
    let mut properties =
        |page: &Entry| reader.description(&page.directory).map(|it| Properties::parse(&it));
    let calibration = properties(pages[0])?.calibration().unwrap_or(otherwise);
    let exposures = pages.iter().map(|page| Ok(properties(page)?.exposure()));
    let mut exposures: Vec<_> = exposures.collect::<Result<_>>()?;
    // Some programs describe the first page alone.
    if exposures.iter().any(|exposure| exposure.channel.is_empty()) {
        exposures.iter_mut().for_each(|exposure| exposure.channel.clear());
    }
    let about = arranged(&exposures, calibration);
    let about = About { axes: stacked(about.axes, pages[0]), ..about };
    Ok(Stack { about, entries: pages.to_vec() })
}
