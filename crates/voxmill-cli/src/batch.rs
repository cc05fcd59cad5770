//! What `run` and `segment` share: their inputs, and reporting on them.

use crate::reading::Reading;
use crate::{complain, say};
use indicatif::{ProgressBar, ProgressStyle};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use voxmill::job::{Batch, Event, Resources, Summary, Task, parse_memory};
use voxmill::{Device, Result};

#[derive(clap::Args)]
pub struct Inputs {
    /// Image files, Zarr stores, folders of them, or patterns such as "plate/**/*.tif"
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,

    /// Work on this time point only, counted from 0
    #[arg(long, value_name = "T")]
    pub time: Option<usize>,

    /// Leave out the inputs whose results are already there, to resume a batch
    #[arg(long)]
    skip_existing: bool,

    /// Read each folder as one stack of slices, and not as a batch of images
    #[arg(long)]
    stack: bool,

    /// The most memory to use, such as 512M or 2G. An image that needs more is worked on in tiles.
    /// By default, what the device has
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
}

impl Inputs {
    /// Gives the exit status. `name` is for the only input's first result.
    pub fn run(
        &self,
        task: &dyn Task,
        folder: &Path,
        name: Option<OsString>,
        devices: Vec<Device>,
    ) -> Result<u8> {
        let (memory, overlap, tile) = (self.memory, self.overlap.clone(), self.tile.clone());
        let resources = Resources { devices, memory, overlap, tile, folder: folder.to_owned() };
        let batch = Batch {
            inputs: &self.inputs,
            reading: self.reading.options()?,
            reading_settings: self.reading.settings(),
            folders_are_stacks: self.stack,
            folder,
            name,
            skips_existing: self.skip_existing,
        };
        // It shows only on a terminal.
        let bar = ProgressBar::no_length();
        if let Ok(style) = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")
        {
            bar.set_style(style);
        }
        let [done, failed] = [0; 2].map(AtomicUsize::new);
        let finished = batch.run(task, &resources, &|event| {
            bar.inc(u64::from(!matches!(event, Event::Started(_))));
            match event {
                Event::Started(count) => bar.set_length(count as u64),
                Event::Skipped(input) => {
                    bar.suspend(|| say!("{}: skipped, since its results exist", input.display()))
                }
                Event::Done(input, Summary { result, notes, warnings, .. }, time) => {
                    bar.suspend(|| {
                        if done.fetch_add(1, Relaxed) == 0 {
                            resources
                                .devices
                                .iter()
                                .for_each(|device| say!("device: {device} ({})", device.driver()));
                        }
                        let note: String = notes.iter().map(|note| format!(" ({note})")).collect();
                        warnings.iter().for_each(|it| {
                            eprintln!("voxmill: warning: {}: {it}", input.display())
                        });
                        say!("{}: {result} in {:.3} s{note}", input.display(), time.as_secs_f64());
                    })
                }
                Event::Failed(error) => {
                    failed.fetch_add(1, Relaxed);
                    bar.suspend(|| complain(&error));
                }
            }
        });
        bar.finish_and_clear();
        let (failed, count) = (failed.into_inner(), bar.length().unwrap_or(0));
        if failed > 0 && count > 1 {
            say!("{failed} of {count} inputs failed");
        }
        finished.map(|()| u8::from(failed > 0))
    }
}
