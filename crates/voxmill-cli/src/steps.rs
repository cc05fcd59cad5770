//! `voxmill run`.

use crate::batch::{Inputs, OnEvent};
use std::path::{Path, PathBuf};
use voxmill::internal::job::{Channel, OutlineFormat, Selection, Steps, is_meant_as_file};
use voxmill::{Device, Pipeline, Result};
use voxmill_base::bail;
use voxmill_io::Target;

/// Run a chain of operations on images
///
/// For instance: --steps "gaussian_filter sigma=2 | threshold method=otsu | label"
///
/// Each step takes the result of the one before. `as NAME` after a step names its result for later
/// ones, and `save NAME` also writes it. `input` is the image, one channel at a time. `channel0`
/// is its first, and `channel DAPI` is the one of that name. Lengths are in pixels along x, or have
/// a unit (2um). `voxmill ops` lists the steps.
#[derive(clap::Args)]
pub struct Arguments {
    /// A folder for the results, or for one input a file: .tif, .ome.tif, .zarr, .png, .npy, .csv,
    /// .geojson or .zip
    #[arg(long, value_name = "PATH")]
    out: PathBuf,

    /// The steps, with | between them
    #[arg(long, value_name = "TEXT", required_unless_present = "steps_file")]
    steps: Option<String>,

    /// A text file with the steps, which may also have a line each
    #[arg(long, value_name = "FILE", conflicts_with = "steps")]
    steps_file: Option<PathBuf>,

    /// The format of the images in a folder of results
    #[arg(long, default_value = "tif", value_parser = ["tif", "ome.tif", "zarr", "ome.zarr", "png", "npy"])]
    format: String,

    /// The format for what find_outlines gives: geojson for QuPath, which is the default, or imagej
    /// for Fiji's ROI manager
    #[arg(long, value_name = "FORMAT")]
    outlines: Option<OutlineFormat>,

    /// The only channel that is `input`: its name, or its number from 0
    #[arg(long, value_name = "C")]
    channel: Option<Channel>,

    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(
    arguments: Arguments,
    devices: impl FnOnce() -> Result<Vec<Device>>,
    on_event: OnEvent,
) -> Result<()> {
    let Arguments { out, steps, steps_file, format, outlines, channel, inputs } = arguments;
    let text = steps.unwrap_or_default();
    let pipeline = match steps_file {
        Some(path) => Pipeline::from_file(path)?,
        None => Pipeline::new(&text).or_else(|error| match Path::new(&text).is_file() {
            true => {
                bail!(Value, "--steps takes the steps themselves: for a file, use --steps-file")
            }
            false => Err(error),
        })?,
    };
    let selection = Selection { time: inputs.time, channel };
    let mut task = Steps {
        pipeline,
        selection,
        format,
        picture_format: "png".into(),
        outlines: outlines.unwrap_or(OutlineFormat::GeoJson),
    };
    let gives_outlines = task.gives_outlines();
    if outlines.is_some() && !gives_outlines.contains(&true) {
        bail!(
            Value,
            "--outlines needs the step find_outlines, as the last one or with `save NAME`"
        );
    }
    let extension = out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match (Target::of(&out), task.gives_image()) {
        (target, _) if gives_outlines[0] => match OutlineFormat::of_extension(&extension) {
            Some(named) if outlines.is_none_or(|it| it == named) => task.outlines = named,
            None if target.is_err() && extension != "csv" && !is_meant_as_file(&out) => {
                return inputs.run(&task, &out, None, devices()?, on_event);
            }
            _ => bail!(
                Value,
                "the last step gives outlines, so --out must be a folder, or end in .geojson for \
                 geojson or in .zip for imagej"
            ),
        },
        (Ok(target), true) => task.set_format(target.extension()),
        (Ok(_), false) => {
            bail!(Value, "the last step gives a table, so --out must be a folder or end in .csv")
        }
        (_, true) if extension == "csv" => {
            bail!(Value, "the last step gives an image, which .csv cannot hold")
        }
        _ if extension == "csv" => {}
        (Err(error), gives_image) if is_meant_as_file(&out) => {
            let cause = if gives_image {
                error.to_string()
            } else {
                "a table's name must end in .csv".into()
            };
            bail!(Value, "{}: {cause}. For a folder of this name, end it with /", out.display())
        }
        _ => return inputs.run(&task, &out, None, devices()?, on_event),
    }
    let folder = out.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    inputs.run(&task, folder, out.file_name().map(Into::into), devices()?, on_event)
}
