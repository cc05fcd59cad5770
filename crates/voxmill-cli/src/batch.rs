//! What `run` and `segment` share: their inputs, and the batch that works on them.

use crate::plate::Plate;
use crate::reading::Reading;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use voxmill::internal::job::{Batch, Event, Resources, Task, parse_memory};
use voxmill::{Device, Result};

#[derive(clap::Args)]
pub struct Inputs {
    /// Image files, Zarr stores or their addresses, folders of them, or patterns such as "plate/**/*.tif"
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,

    /// Work on this time point only, counted from 0
    #[arg(long, value_name = "T")]
    pub time: Option<usize>,

    /// Leave out the inputs whose results are there and up to date, to resume a batch
    #[arg(long)]
    skip_existing: bool,

    /// Also replace files that voxmill did not write, or that were changed since
    #[arg(long)]
    overwrite: bool,

    /// Read each folder as one stack of slices, and not as a batch of images
    #[arg(long)]
    stack: bool,

    /// The most memory to use, such as 512M or 2G. An image that needs more is worked on in tiles.
    /// By default, three quarters of the machine's and four fifths of a GPU's
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,

    /// How many pixels beyond a tile a step may look that cannot be tiled exactly: N, or Z,Y,X
    #[arg(long, value_name = "N", value_delimiter = ',')]
    overlap: Option<Vec<usize>>,

    /// Work in tiles of these sides, whatever the memory: N, or Z,Y,X
    #[arg(long, value_name = "N", value_delimiter = ',')]
    tile: Option<Vec<usize>>,

    #[command(flatten)]
    reading: Reading,

    #[command(flatten)]
    plate: Plate,
}

impl Inputs {
    /// `name` is for the only input's first result.
    pub fn run(
        &self,
        task: &dyn Task,
        folder: &Path,
        name: Option<OsString>,
        devices: Vec<Device>,
        on_event: OnEvent,
    ) -> Result<()> {
        let (memory, overlap, tile) = (self.memory, self.overlap.clone(), self.tile.clone());
        let resources = Resources {
            devices,
            memory,
            overlap,
            tile,
            folder: folder.to_owned(),
            frames_at_once: 1,
        };
        let batch = Batch {
            inputs: &self.inputs,
            reading: self.reading.options()?,
            reading_settings: self.reading.settings(),
            folders_are_stacks: self.stack,
            plate: self.plate.options()?,
            folder,
            name,
            skips_existing: self.skip_existing,
            overwrites: self.overwrite,
        };
        batch.run(task, &resources, on_event)
    }
}

/// Gets a batch's events.
pub type OnEvent<'a> = &'a mut dyn FnMut(Event);
