//! `voxmill segment`.

use crate::batch::{Inputs, Tell};
use crate::ops;
use std::path::PathBuf;
use voxmill::job::{Channel, Length, Segment, Selection};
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

    #[command(flatten)]
    inputs: Inputs,
}

fn diameter_help() -> String {
    format!(
        "{} Give pixels along x (12) or a unit (8um)",
        ops::help_for("segment_nuclei", "diameter")
    )
}

pub fn run(arguments: Arguments, devices: Vec<Device>, tell: Tell) -> Result<()> {
    let Arguments { out, diameter, channel, model, inputs } = arguments;
    inputs.run(
        &Segment::new(diameter, Selection { time: inputs.time, channel }, model)?,
        &out,
        None,
        devices,
        tell,
    )
}
