//! Labels with a copy of their image in one OME-Zarr store, where viewers look for them.

use super::{Product, Source};
use crate::Result;
use std::path::Path;
use voxmill_base::bail;
use voxmill_io::{Stored, write_labelled};

pub struct Labelled {
    image: Stored,
    /// Those of the nuclei, and then of any cells.
    labels: Vec<Product>,
}

impl Labelled {
    /// The labels are those of one time point, or of all.
    pub(super) fn new(source: &Source, time: Option<usize>, labels: Vec<Product>) -> Result<Self> {
        let range = |(axis, length)| match time {
            Some(time) if axis == 'T' => time..time + 1,
            _ => 0..length,
        };
        let region = source.header.lengths().map(range).collect();
        let image = source.to_stored().cropped(region, if time.is_some() { "T" } else { "" })?;
        Ok(Self { image, labels })
    }

    pub(super) fn write(self, path: &Path) -> Result<()> {
        // Labels that are on disk already get a name to be read by. The first are replaced in the end.
        let aside = path.with_extension("cells.ome.zarr");
        let stored = |(labels, place): (Product, &Path)| match labels {
            Product::Image(labels) => Ok(Source::of_scan(labels).to_stored()),
            Product::Staged(labels) => {
                labels.move_to(place)?;
                voxmill_io::open(place)?.choose(None, 0)
            }
            _ => bail!(Value, "the labels are not an image"),
        };
        let labels = self.labels.into_iter().zip([path, &aside]).map(stored);
        let written = labels
            .collect::<Result<Vec<_>>>()
            .and_then(|it| write_labelled(path, &self.image, &it));
        drop(std::fs::remove_dir_all(aside));
        written
    }
}
