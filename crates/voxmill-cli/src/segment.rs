//! `voxmill segment`.

use crate::batch::{Inputs, OnEvent};
use crate::ops;
use std::path::PathBuf;
use voxmill::internal::ErrorContext;
use voxmill::internal::job::{
    CellBodies, Channel, Length, OutlineFormat, Segment, Selection, Spots, Tracking,
};
use voxmill::{CellStain, Device, Pipeline, Result};

/// Find the nuclei in 2D or 3D images, and measure them in every channel
///
/// Each input gives <stem>.labels.tif, <stem>.csv and <stem>.overlay.png. A file with several
/// series or positions gives them for each.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for the results, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[command(flatten)]
    finding: Finding,

    /// With zarr, the labels and a copy of the image go into <stem>.segmented.ome.zarr, where
    /// napari and other viewers show one over the other
    #[arg(long, default_value = "tif", value_parser = ["tif", "zarr", "ome.zarr"])]
    format: String,

    /// Also write each object's outline: geojson for QuPath, imagej for Fiji's ROI manager, or both
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    outlines: Vec<OutlineFormat>,

    #[command(flatten)]
    inputs: Inputs,
}

/// The options for an image that is not in a file.
#[derive(clap::Parser)]
#[command(no_binary_name = true)]
pub struct WithoutFiles {
    #[command(flatten)]
    pub finding: Finding,

    #[arg(long)]
    pub time: Option<usize>,
}

#[derive(clap::Args)]
pub struct Finding {
    #[arg(long, value_name = "D", allow_hyphen_values = true, help = diameter_help())]
    diameter: Option<Length>,

    /// The channel with the nuclei: its name, or its number from 0. By default the one named after a
    /// nuclear stain such as DAPI, else the first, or all three of an RGB image
    #[arg(long, value_name = "C")]
    channel: Option<Channel>,

    /// A model from `voxmill train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,

    /// Steps to run first, as for `voxmill run`, such as "subtract 100" or "max axis=0". Every
    /// channel goes through them, and is measured as they leave it. Steps that start from one channel,
    /// such as "channel0 | median_filter size=3", only make the image in which nuclei are found
    #[arg(long, value_name = "STEPS")]
    before: Option<String>,

    #[command(flatten)]
    contents: Contents,

    #[command(flatten)]
    film: Film,
}

impl Finding {
    pub fn task(self, time: Option<usize>) -> Result<Segment> {
        let Self { diameter, channel, model, before, contents, film } = self;
        let mut task = Segment::new(diameter, Selection { time, channel }, model)?;
        if let Some(steps) = before {
            task.prepare_with(Pipeline::new(&steps).map_err(|it| it.in_operation("before"))?)?;
        }
        contents.add_to(&mut task)?;
        task.tracking = film.tracking();
        Ok(task)
    }
}

#[derive(clap::Args)]
struct Contents {
    /// Grow each nucleus's cell on this channel, or to a distance with a unit (5um, 10px). This adds
    /// the cell's area, its cytoplasm's intensities and their ratios, and writes <stem>.cells.tif
    #[arg(long, value_name = "C|D", allow_hyphen_values = true)]
    cells: Option<String>,

    /// With --cells, what that channel shows. By default it is judged from each image
    #[arg(long, value_name = "WHAT", requires = "cells", value_parser = ["auto", "cytoplasm", "membrane"])]
    cell_stain: Option<String>,

    /// Find the spots in this channel. This adds their count, such as spots_c2, and writes
    /// <stem>.spots.csv. Give it again for another channel
    #[arg(long, value_name = "C")]
    spots: Vec<Channel>,

    /// With --spots, the standard deviation of a small spot's profile, in pixels along x or with a
    /// unit (0.2um) [default: 1.5]
    #[arg(long, value_name = "S", requires = "spots")]
    spot_sigma: Option<Length>,

    /// With --spots, how many times the noise a spot must rise above its surroundings [default: 5]
    #[arg(long, value_name = "N", requires = "spots", allow_hyphen_values = true)]
    spot_threshold: Option<f64>,
}

impl Contents {
    fn add_to(self, task: &mut Segment) -> Result<()> {
        let stain = match self.cell_stain.as_deref() {
            Some("cytoplasm") => CellStain::Cytoplasm,
            Some("membrane") => CellStain::Membrane,
            _ => CellStain::Auto,
        };
        task.cells = self.cells.map(|it| CellBodies::new(&it, stain)).transpose()?;
        if !self.spots.is_empty() {
            task.spots = Some(Spots::new(self.spots, self.spot_sigma, self.spot_threshold)?);
        }
        Ok(())
    }
}

#[derive(clap::Args)]
struct Film {
    /// Follow the nuclei through time, across gaps and divisions. This adds the columns track and
    /// parent_track, and writes <stem>.tracks.csv with each track's length and speed
    #[arg(long, conflicts_with = "time")]
    track: bool,

    /// With --track, the farthest that a nucleus may move between frames, apart from the stage's
    /// drift, in pixels along x (30) or with a unit (20um). By default it is chosen from the film
    #[arg(long, value_name = "D", requires = "track")]
    max_distance: Option<Length>,

    /// With --track, for how many frames in a row a nucleus may be missing [default: 2]
    #[arg(long, value_name = "N", requires = "track", value_parser = clap::value_parser!(u8).range(..=100))]
    max_gap: Option<u8>,

    /// With --track, take no nucleus for the daughter of another
    #[arg(long, requires = "track")]
    no_divisions: bool,
}

impl Film {
    fn tracking(self) -> Option<Tracking> {
        let Self { track, max_distance, max_gap, no_divisions } = self;
        track.then_some(Tracking {
            max_distance,
            max_gap: max_gap.map(usize::from),
            divisions: !no_divisions,
        })
    }
}

fn diameter_help() -> String {
    format!(
        "{} Give pixels along x (12) or a unit (8um)",
        ops::help_for("segment_nuclei", "diameter")
    )
}

pub fn run(arguments: Arguments, devices: Vec<Device>, on_event: OnEvent) -> Result<()> {
    let Arguments { out, finding, format, outlines, inputs } = arguments;
    let mut task = finding.task(inputs.time)?;
    task.writes_zarr = format != "tif";
    task.outlines = OutlineFormat::ALL.into_iter().filter(|it| outlines.contains(it)).collect();
    inputs.run(&task, &out, None, devices, on_event)
}
