//! GeoJSON as QuPath has it: in pixels, with a `plane` in each geometry.

use super::{Kind, Outlines, Shape};
use crate::Result;
use crate::job::tables::failure;
use crate::ops::measure::outlines::{Outline, Ring};
use serde::{Serialize, Serializer};
use serde_json::{Number, json};
use std::collections::HashMap;
use std::io::{self, Write};
use voxmill_base::interrupt;

pub(super) fn write(outlines: &Outlines, file: &mut impl Write) -> Result<()> {
    let measurements = outlines.measurements.as_deref().map(Measurements::new).transpose()?;
    file.write_all(br#"{"type":"FeatureCollection","features":["#)?;
    for (at, shape) in outlines.shapes.iter().enumerate() {
        interrupt::check()?;
        let (object_type, nucleus) = match &shape.kind {
            Kind::Plain => ("detection", None),
            Kind::Cell(nucleus) => ("cell", nucleus.as_ref()),
        };
        let feature = Feature {
            geometry: Geometry::of(&shape.outline, shape),
            nucleus_geometry: nucleus.map(|it| Geometry::of(it, shape)),
            properties: Properties {
                object_type,
                name: shape.outline.label.to_string(),
                measurements: measurements.as_ref().map_or(Vec::new(), |it| it.of(shape)),
            },
        };
        file.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *file, &feature).map_err(io::Error::from)?;
    }
    Ok(file.write_all(b"\n]}\n")?)
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
struct Feature<'a> {
    geometry: Geometry<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nucleus_geometry: Option<Geometry<'a>>,
    properties: Properties<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Properties<'a> {
    object_type: &'static str,
    name: String,
    #[serde(serialize_with = "as_map")]
    measurements: Vec<(&'a str, Number)>,
}

fn as_map<S: Serializer>(
    pairs: &[(&str, Number)],
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, value)| (name, value)))
}

#[derive(Serialize)]
struct Geometry<'a> {
    #[serde(flatten)]
    coordinates: Coordinates<'a>,
    plane: serde_json::Value,
}

#[derive(Serialize)]
#[serde(tag = "type", content = "coordinates")]
enum Coordinates<'a> {
    Polygon(Vec<Closed<'a>>),
    MultiPolygon(Vec<Vec<Closed<'a>>>),
}

impl<'a> Geometry<'a> {
    fn of(outline: &'a Outline, shape: &Shape) -> Self {
        let closed = |rings: &'a Vec<Ring>| rings.iter().map(Closed).collect();
        let coordinates = match &outline.polygons[..] {
            [only] => Coordinates::Polygon(closed(only)),
            several => Coordinates::MultiPolygon(several.iter().map(closed).collect()),
        };
        // The channel -1 stands for all.
        Self { coordinates, plane: json!({"c": -1, "z": outline.z, "t": shape.frame}) }
    }
}

/// A ring that ends with its first corner.
struct Closed<'a>(&'a Ring);

impl Serialize for Closed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().chain(self.0.first()))
    }
}

struct Measurements {
    headings: csv::StringRecord,
    /// By frame, channel and label.
    rows: HashMap<(usize, Option<usize>, usize), csv::StringRecord>,
}

impl Measurements {
    fn new(text: &[u8]) -> Result<Self> {
        let mut reader = csv::Reader::from_reader(text);
        let (headings, mut rows) = (reader.headers().map_err(failure)?.clone(), HashMap::new());
        let places =
            ["frame", "channel", "label"].map(|it| headings.iter().position(|own| own == it));
        for row in reader.into_records() {
            let row = row.map_err(failure)?;
            let [frame, channel, label] = places.map(|at| row.get(at?)?.parse().ok());
            rows.entry((frame.unwrap_or(0), channel, label.unwrap_or(0))).or_insert(row);
        }
        Ok(Self { headings, rows })
    }

    /// QuPath's measurements are numbers, and JSON has no NaN.
    fn of(&self, shape: &Shape) -> Vec<(&str, Number)> {
        let row = self.rows.get(&(shape.frame, shape.channel, shape.outline.label as usize));
        let cells = self.headings.iter().zip(row.into_iter().flatten());
        let numbers = cells.filter(|it| !it.0.ends_with("_name"));
        numbers.filter_map(|(heading, cell)| Some((heading, cell.parse().ok()?))).collect()
    }
}
