//! `voxmill info` and `voxmill convert`.

use crate::batch::OnEvent;
use crate::reading::Reading;
use crate::say;
use serde_json::json;
use std::path::PathBuf;
use voxmill::Result;
use voxmill_base::address::redacted;
use voxmill_base::readable_size;
use voxmill_io::{Header, Series, Stored};

/// Say what a file holds, without reading its pixels
#[derive(clap::Args)]
pub struct Info {
    /// An image file, a Zarr store or its address, or a folder of slices
    file: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Write an image in another format, with its axes, voxel size, channel names and frame interval
///
/// A file with several series gives a file for each, named like OUT with _s0, _s1 and so on.
#[derive(clap::Args)]
pub struct Convert {
    /// An image file, a Zarr store or its address, or a folder of slices
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// A name that ends in .tif, .ome.tif, .zarr, .png or .npy
    out: PathBuf,

    /// Replace OUT if it exists
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    reading: Reading,
}

pub fn info(Info { file, json }: &Info) -> Result<()> {
    let (contents, file) = (voxmill_io::open(file)?, redacted(file));
    if *json {
        let level = |level: &Stored| {
            let Header { dtype, shape, axes, spacing, unit, channels, interval } = level.header();
            json!({
                "axes": axes, "shape": shape, "dtype": dtype.name(), "spacing": spacing,
                "unit": unit, "channels": channels, "interval": interval,
            })
        };
        let series = contents.series.iter().map(|Series { name, levels }| {
            let mut series = level(&levels[0]);
            series["name"] = json!(name);
            series["levels"] = levels.iter().map(level).collect();
            series
        });
        let series: Vec<_> = series.collect();
        say!(
            "{:#}",
            json!({"file": file.to_string_lossy(), "format": contents.format, "series": series})
        );
        return Ok(());
    }
    say!("{}: {}", file.display(), contents.format);
    for (number, Series { name, levels }) in contents.series.iter().enumerate() {
        let name = name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
        say!("series {number}{name}: {}", described(levels[0].header())?);
        let Header { channels, interval, .. } = levels[0].header();
        if let Some(names) = channels {
            let names = names.iter().enumerate().map(|(number, name)| format!("{number} {name:?}"));
            say!("  channels: {}", Vec::from_iter(names).join(", "));
        }
        if let Some(seconds) = interval {
            say!("  time between frames: {} s", *seconds as f32);
        }
        for (number, level) in levels.iter().enumerate().skip(1) {
            say!("  level {number}: {}", described(level.header())?);
        }
    }
    Ok(())
}

fn described(header: &Header) -> Result<String> {
    let size = |size: &f64| (*size as f32).to_string();
    let voxel = header.spacing.as_ref().map_or("no voxel size".into(), |sizes| {
        let sizes: Vec<_> = sizes.iter().map(size).collect();
        format!("voxels of {} {}", sizes.join(" x "), header.unit.as_deref().unwrap_or("(no unit)"))
    });
    Ok(format!("{header}, {}, {voxel}", readable_size(header.byte_count()? as u64)))
}

pub fn convert(
    Convert { input, out, overwrite, reading }: &Convert,
    on_event: OnEvent,
) -> Result<()> {
    voxmill::internal::job::convert(input, out, &reading.options()?, *overwrite, on_event)
}
