//! The table of objects as CSV, with every length in the file's unit.

use crate::io::Scan;
use crate::{Error, Property, Result, Table};
use voxmill_base::error;

pub(super) const PROPERTIES: [Property; 8] = {
    use Property::*;
    [Label, Area, Centroid, Bbox, IntensityMean, IntensityMin, IntensityMax, IntensityStd]
};

struct Field {
    heading: String,
    /// The table's column, which is in pixels.
    source: String,
    factor: f64,
}

pub(super) struct Report {
    writer: csv::Writer<Vec<u8>>,
    fields: Vec<Field>,
    unit: String,
    has_frames: bool,
}

impl Report {
    pub fn new(spacing: &[f64], scan: &Scan, has_frames: bool) -> Result<Self> {
        let plain =
            |name: &str, factor| Field { heading: name.into(), source: name.into(), factor };
        let mut fields = vec![plain("label", 1.0), plain("area", spacing.iter().product())];
        let per_axis = [
            ("centroid", "centroid", 0),
            ("bbox_min", "bbox", 0),
            ("bbox_max", "bbox", spacing.len()),
        ];
        for (heading, source, first) in per_axis {
            let axes = "zyx"[3 - spacing.len()..].chars().zip(spacing).zip(first..);
            fields.extend(axes.map(|((axis, &factor), index)| Field {
                heading: format!("{heading}_{axis}"),
                source: format!("{source}-{index}"),
                factor,
            }));
        }
        fields.extend(
            ["mean", "min", "max", "std"].map(|what| plain(&format!("intensity_{what}"), 1.0)),
        );

        let unit = match scan.unit() {
            // The unit comes from the file, and a spreadsheet must not run it as a formula.
            Some(unit) if unit.starts_with(['=', '+', '-', '@']) => format!("'{unit}"),
            Some(unit) => unit.to_owned(),
            None if scan.spacing().is_some() => "unknown".to_owned(),
            None => "pixel".to_owned(),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        let headings = fields.iter().map(|field| field.heading.as_str());
        writer
            .write_record(headings.chain(has_frames.then_some("frame")).chain(["unit"]))
            .map_err(failure)?;
        Ok(Self { writer, fields, unit, has_frames })
    }

    pub fn add(&mut self, frame: usize, table: &Table) -> Result<()> {
        let columns: Vec<_> =
            self.fields.iter().map(|field| (table.reals(&field.source), field.factor)).collect();
        for row in 0..table.len() {
            let numbers = columns.iter().map(|(values, factor)| shortened(values[row] * factor));
            let record = numbers
                .chain(self.has_frames.then(|| frame.to_string()))
                .chain([self.unit.clone()]);
            self.writer.write_record(record).map_err(failure)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<u8>> {
        self.writer.into_inner().map_err(failure)
    }
}

/// Twelve significant digits keep every measured one, and drop tails such as 0.30000000000000004.
fn shortened(value: f64) -> String {
    format!("{value:.11e}").parse().unwrap_or(value).to_string()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    error!(Io, "cannot write the table: {cause}")
}
