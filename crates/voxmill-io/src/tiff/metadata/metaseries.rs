//! The XML description that MetaMorph and ImageXpress write: a list of properties.

use crate::calibration::{Calibration, Length};
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};
use std::collections::HashMap;

/// `None` for any other text, and for an image whose calibration is switched off.
pub(super) fn calibration(text: &str) -> Option<Calibration> {
    if !text.trim_start().starts_with("<MetaData") {
        return None;
    }
    let (mut reader, mut properties) = (Reader::from_str(text), HashMap::new());
    loop {
        let element = match reader.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) => element,
            Ok(Event::Eof) | Err(_) => break,
            _ => continue,
        };
        let attribute = |name| {
            let value = element.try_get_attribute(name).ok()??;
            Some(value.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
        };
        properties.extend(attribute("id").zip(attribute("value")));
    }
    let get = |key: &str| properties.get(&format!("spatial-calibration-{key}"));
    let length = |axis| Length::new(get(axis)?.trim().parse().ok()?, get("units")?);
    (get("state")? == "on").then(|| Calibration { z: None, y: length("y"), x: length("x") })
}
