//! `voxmill segment`.

use crate::batch::{Inputs, OnEvent};
use crate::ops;
use std::path::PathBuf;
use voxmill::internal::job::{Channel, Length, OutlineFormat, Segment, Selection, Tracking};
use voxmill::{Device, Result};

/// Find the nuclei in 2D or 3D images, and measure them in every channel
///
/// Each input gives <stem>.labels.tif, <stem>.csv and <stem>.overlay.png. A file with several
/// series or positions gives them for each.
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder for the results, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[arg(long, value_name = "D", allow_hyphen_values = true, help = diameter_help())]
    diameter: Option<Length>,

    /// The channel with the nuclei: its name, or its number from 0. By default the one named after a
    /// nuclear stain such as DAPI, else the first, or all three of an RGB image
    #[arg(long, value_name = "C")]
    channel: Option<Channel>,

    /// A model from `voxmill train`, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,

    /// With zarr, the labels and a copy of the image go into <stem>.segmented.ome.zarr, where
    /// napari and other viewers show one over the other
    #[arg(long, default_value = "tif", value_parser = ["tif", "zarr", "ome.zarr"])]
    format: String,

    /// Also write each object's outline: geojson for QuPath, imagej for Fiji's ROI manager, or both
    #[arg(long, value_name = "FORMAT", value_delimiter = ',')]
    outlines: Vec<OutlineFormat>,

    #[command(flatten)]
    film: Film,

    #[command(flatten)]
    inputs: Inputs,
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
    let Arguments { out, diameter, channel, model, format, outlines, film, inputs } = arguments;
    let mut task = Segment::new(diameter, Selection { time: inputs.time, channel }, model)?;
    task.writes_zarr = format != "tif";
    task.outlines = OutlineFormat::ALL.into_iter().filter(|it| outlines.contains(it)).collect();
    task.tracking = film.tracking();
    inputs.run(&task, &out, None, devices, on_event)
}
