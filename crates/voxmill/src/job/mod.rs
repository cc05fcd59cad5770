//! Files in, results out: what the command line does with each input, and with many.

mod batch;
mod budget;
mod cells;
mod choices;
mod claim;
mod combined;
mod convert;
mod fingerprint;
mod guard;
mod input_file;
mod inputs;
mod labelled;
mod measuring;
mod naming;
mod outdated;
mod outlines;
mod plan;
mod plate;
mod publishing;
mod record;
mod report;
mod segment;
mod segmenting;
mod series;
mod spots;
mod stains;
mod steps;
mod summaries;
mod tables;
mod tracking;
mod viewing;
mod worker;

pub use crate::ops::segmentation::models::BUILT_IN_MODEL;
pub use crate::pipeline::Length;
pub use crate::pipeline::chunked::{Chunked, Known};
pub use crate::pipeline::resources::{Resources, parse_memory};
pub use crate::pipeline::selection::{Channel, Selection};
pub use crate::pipeline::source::Source;
pub use crate::pipeline::target::{Target, write_tiles};
pub use batch::{Batch, Event};
pub use cells::CellBodies;
pub use claim::claim_device;
pub use convert::convert;
pub use guard::{is_meant_as_file, refuse_overwriting};
pub use outlines::OutlineFormat;
pub use plate::{Dark, FlatField, NamePattern, Plate, PlateMap};
pub use segment::Segment;
pub use series::{Series, Subject};
pub use spots::Spots;
pub use steps::Steps;
pub use tracking::Tracking;
pub use viewing::{Viewed, view};
pub use voxmill_core::tiling::Needs;

use crate::internal::RawBytes;
use crate::io::Scan;
use crate::pipeline::frames::{Frames, Strategy};
use crate::pipeline::resources::Report;
use crate::pipeline::slabs::Slabs;
use crate::pipeline::target::{Provenance, Written, staged};
use crate::{Array, Device, Result};
use std::path::{Path, PathBuf};
use voxmill_base::bail;
use voxmill_io::{Header, Image, Staged};

/// What is done with each input.
pub trait Task: Sync {
    /// All that decides the results apart from the time point, for the record.
    fn settings(&self) -> serde_json::Value;

    /// The only time point that it works on. Like a series, each has results of its own.
    fn time(&self) -> Option<usize>;

    /// What follows an input's stem in the name of each product.
    fn suffixes(&self) -> Vec<String>;

    /// The other files that it reads.
    fn files(&self) -> &[PathBuf] {
        &[]
    }

    /// Whether it works on a palette picture's colours, and not on its indices.
    fn applies_palette(&self) -> bool {
        false
    }

    /// Refuses an image before its pixels are read.
    fn check(&self, header: &Header) -> Result<()>;

    /// A product for each suffix.
    fn process(
        &self,
        source: &Source,
        resources: &Resources,
        outputs: &Outputs,
    ) -> Result<(Vec<Product>, Summary)>;
}

/// Where one input's products are to go.
pub struct Outputs {
    paths: Vec<PathBuf>,
    provenance: Provenance,
    /// Which of its file's several images it is, for the tables.
    series: Option<Series>,
    /// Whether images that fit the memory stay arrays, for a viewer.
    are_viewed: bool,
}

impl Outputs {
    fn product(&self, image: Written, header: Header, path: &Path) -> Result<Product> {
        match image {
            Written::Array(array) if self.are_viewed => Ok(Product::Array(array, header.into())),
            image => Product::of(image, header, path),
        }
    }

    /// An image that fits is left to the batch, which writes it once the device is free for the next.
    fn target_at(&self, path: &Path, frames: &Frames) -> Target {
        match frames.strategy {
            Strategy::Whole => Target::Device(Device::cpu()),
            _ => Target::File(path.to_owned(), Some(self.provenance.clone())),
        }
    }
}

/// The contents of one output.
pub enum Product {
    Image(Scan),
    /// An image that is still on its device.
    Array(Array, Box<Header>),
    /// An image that is written under a temporary name.
    Staged(Staged),
    Labelled(Box<labelled::Labelled>),
    Csv(Vec<u8>),
    Outlines(std::sync::Arc<outlines::Outlines>, OutlineFormat),
}

impl Product {
    fn csv(&self) -> Option<Vec<u8>> {
        if let Self::Csv(text) = self { Some(text.clone()) } else { None }
    }

    fn of(image: Written, header: Header, path: &Path) -> Result<Self> {
        match image {
            Written::Array(array)
                if Slabs::of(array.shape(), array.dtype(), array.device()).is_some() =>
            {
                staged(&array, &header, path).map(Self::Staged)
            }
            Written::Array(array) => {
                Ok(Self::Image(Scan(Image { header, data: array.to_bytes()? })))
            }
            Written::File(staged) => Ok(Self::Staged(staged)),
            Written::Sent => bail!(Value, "an image was not kept"),
        }
    }
}

/// What to tell the user about one input.
pub struct Summary {
    /// Such as "24 objects".
    pub result: String,
    /// The choices that were made for the user.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// The same choices for the record.
    pub choices: Option<serde_json::Value>,
}

impl Summary {
    fn new(result: String, notes: Vec<String>, report: Report) -> Self {
        let notes = notes.into_iter().chain(report.was_tiled.then(|| "in tiles".into())).collect();
        Self { result, notes, warnings: report.warnings, choices: None }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
