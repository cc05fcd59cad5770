//! `voxmill segment`.

use crate::{complain, ops, say};
use std::path::PathBuf;
use std::time::Instant;
use voxmill::job::{Length, Options, Outputs, Summary, segment_file};
use voxmill::{Device, Result};

/// Find and measure the nuclei in 2D or 3D images
///
/// Each input gives <stem>.labels.tif, <stem>.csv and <stem>.overlay.png.
#[derive(clap::Args)]
pub struct Arguments {
    /// TIFF or PNG files
    #[arg(required = true, value_name = "IN")]
    inputs: Vec<PathBuf>,

    /// The folder for the results, which is made if need be
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    #[arg(long, value_name = "D", allow_hyphen_values = true, help = diameter_help())]
    diameter: Option<Length>,

    /// The channel with the nuclei, counted from 0. By default the first, or the mean of an RGB image
    #[arg(long, value_name = "C")]
    channel: Option<usize>,
}

fn diameter_help() -> String {
    format!(
        "{} Give pixels along x (12) or a unit (8um)",
        ops::help_for("segment_nuclei", "diameter")
    )
}

/// A file that fails is reported, and the others go on.
pub fn run(arguments: &Arguments, device: impl FnOnce() -> Result<Device>) -> Result<u8> {
    let plan = Outputs::plan(&arguments.inputs, &arguments.out)?;
    let options = Options { diameter: arguments.diameter.clone(), channel: arguments.channel };
    let (device, mut status, mut has_named_device) = (device()?, 0, false);
    for (input, outputs) in arguments.inputs.iter().zip(&plan) {
        let start = Instant::now();
        match segment_file(input, outputs, &options, &device) {
            Ok(Summary { objects, frames, note }) => {
                if !std::mem::replace(&mut has_named_device, true) {
                    say!("device: {device} ({})", device.driver());
                }
                let noun = if objects == 1 { "object" } else { "objects" };
                let frames =
                    if frames > 1 { format!(" over {frames} frames") } else { String::new() };
                let note = note.map_or(String::new(), |note| format!(" ({note})"));
                let seconds = start.elapsed().as_secs_f64();
                say!("{}: {objects} {noun}{frames} in {seconds:.3} s{note}", input.display());
            }
            Err(error) => status = complain(&error),
        }
    }
    Ok(status)
}
