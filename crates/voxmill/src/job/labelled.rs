//! Labels with a copy of their image in one OME-Zarr store, where viewers look for them.

use super::{Product, Source};
use crate::Result;
use std::path::Path;
use voxmill_base::bail;
use voxmill_io::{Stored, write_labelled};

pub struct Labelled {
    image: Stored,
    labels: Product,
}

impl Labelled {
    /// The labels are those of one time point, or of all.
    pub(super) fn new(source: &Source, time: Option<usize>, labels: Product) -> Result<Self> {
        let range = |(axis, length)| match time {
            Some(time) if axis == 'T' => time..time + 1,
            _ => 0..length,
        };
        let region = source.header.lengths().map(range).collect();
        let image = source.to_stored().cropped(region, if time.is_some() { "T" } else { "" })?;
        Ok(Self { image, labels })
    }

    pub(super) fn write(self, path: &Path) -> Result<()> {
        let labels = match self.labels {
            Product::Image(labels) => Source::of_scan(labels).to_stored(),
            Product::Staged(labels) => {
                labels.move_to(path)?;
                voxmill_io::open(path)?.choose(None, 0)?
            }
            _ => bail!(Value, "the labels are not an image"),
        };
        write_labelled(path, &self.image, &labels)
    }
}
