//! Outlines as files for other programs.

mod geojson;
mod imagej;

use super::Product;
use crate::ops::measure::outlines::{Outline, outlines_in};
use crate::pipeline::frames::channel_count;
use crate::pipeline::grid::Grid;
use crate::{Error, Result, Table};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_io::Header;

#[derive(Clone, Copy, PartialEq)]
pub enum OutlineFormat {
    GeoJson,
    ImageJ,
}

impl FromStr for OutlineFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match &*text.to_lowercase() {
            "geojson" | "qupath" => Ok(Self::GeoJson),
            "imagej" | "fiji" => Ok(Self::ImageJ),
            _ => bail!(Value, "must be geojson, for QuPath, or imagej, for Fiji's ROI manager"),
        }
    }
}

impl OutlineFormat {
    pub const ALL: [Self; 2] = [Self::GeoJson, Self::ImageJ];

    /// The one that a file's name asks for.
    pub fn of_extension(extension: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.extension() == extension)
    }

    pub(super) fn extension(self) -> &'static str {
        if self == Self::GeoJson { "geojson" } else { "zip" }
    }

    /// What follows the stem in the name of `segment`'s.
    pub(super) fn suffix(self) -> &'static str {
        if self == Self::GeoJson { ".outlines.geojson" } else { ".outlines.zip" }
    }
}

/// One object in one plane.
pub(super) struct Shape {
    frame: usize,
    /// If each channel has labels of its own.
    channel: Option<usize>,
    /// A cell's body, or any other object.
    outline: Outline,
    kind: Kind,
}

enum Kind {
    Plain,
    /// With its nucleus, if that reaches this plane.
    Cell(Option<Outline>),
}

impl Shape {
    /// Those of one time point. Cells have their nuclei's labels, and cover them.
    pub fn of_frame(frame: usize, nuclei: Vec<Outline>, cells: Option<Vec<Outline>>) -> Vec<Self> {
        let shape = |outline, kind| Self { frame, channel: None, outline, kind };
        let Some(cells) = cells else {
            return nuclei.into_iter().map(|it| shape(it, Kind::Plain)).collect();
        };
        let (mut nuclei, mut shapes) = (nuclei.into_iter().peekable(), Vec::new());
        for cell in cells {
            let key = (cell.label, cell.z);
            while let Some(bare) = nuclei.next_if(|it| (it.label, it.z) < key) {
                shapes.push(shape(bare, Kind::Plain));
            }
            shapes.push(shape(cell, Kind::Cell(nuclei.next_if(|it| (it.label, it.z) == key))));
        }
        shapes.extend(nuclei.map(|it| shape(it, Kind::Plain)));
        shapes
    }

    /// Those in a pipeline's table from `find_outlines`.
    pub fn of_table(table: &Table, grid: &Grid) -> Vec<Self> {
        let sizes = grid.spacing.clone().unwrap_or(vec![1.0; grid.shape.len()]);
        let [frames, channels] = ["frame", "channel"].map(|name| table.reals(name));
        let shape = |(row, outline): (usize, Outline)| Self {
            frame: frames.get(row).map_or(0, |&it| it as usize),
            channel: channels.get(row).map(|&it| it as usize),
            outline,
            kind: Kind::Plain,
        };
        outlines_in(table, &sizes).into_iter().map(shape).collect()
    }
}

/// All of an image's.
pub struct Outlines {
    shapes: Vec<Shape>,
    /// The objects' table as CSV, so that its headings and units are those that the user knows.
    measurements: Option<Vec<u8>>,
    is_stack: bool,
    is_film: bool,
    has_channels: bool,
}

impl Outlines {
    /// `grid` is that of the labels.
    pub(super) fn new(
        shapes: Vec<Shape>,
        measurements: Option<Vec<u8>>,
        grid: &Grid,
        input: &Header,
    ) -> Arc<Self> {
        Arc::new(Self {
            shapes,
            measurements,
            is_stack: matches!(grid.shape[..], [(2..), _, _]),
            is_film: input.extent('T') > 1,
            has_channels: channel_count(input) > input.extent('S'),
        })
    }

    pub(super) fn product(self: &Arc<Self>, format: OutlineFormat) -> Product {
        Product::Outlines(self.clone(), format)
    }

    pub(super) fn write(&self, format: OutlineFormat, path: &Path) -> Result<()> {
        let mut file = BufWriter::with_capacity(1 << 16, File::create(path)?);
        match format {
            OutlineFormat::GeoJson => geojson::write(self, &mut file)?,
            OutlineFormat::ImageJ => imagej::write(self, &mut file)?,
        }
        Ok(file.flush()?)
    }
}
