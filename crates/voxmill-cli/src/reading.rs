//! The options that say how an input is read.

use serde_json::{Value, json};
use voxmill::internal::LazyReading;
use voxmill::internal::job::Length;
use voxmill::io::ReadOptions;
use voxmill::{Index, Result};
use voxmill_base::{bail, error};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Only this one of a file's several series or positions, counted from 0
    #[arg(long, value_name = "N")]
    series: Option<usize>,

    /// A level of a pyramid, where 0 is the full resolution
    #[arg(long, value_name = "N", default_value_t = 0)]
    level: usize,

    /// A part of the image, in pixels from 0 and without each range's end: z=5,y=100:300
    #[arg(long)]
    region: Option<String>,

    /// What the axes are, where the file does not say or is wrong: letters of TZCYXS
    #[arg(long)]
    axes: Option<String>,

    /// The voxel size along (z,) y and x, likewise: 2,0.5,0.5um
    #[arg(long)]
    spacing: Option<String>,
}

impl Reading {
    pub fn options(&self) -> Result<ReadOptions> {
        let spacing = self.spacing.as_deref().map(voxel_size).transpose()?;
        let axes = self.axes.as_deref().map(str::to_uppercase);
        let mut options = ReadOptions::new().level(self.level).described(axes, spacing);
        options = self.series.into_iter().fold(options, ReadOptions::series);
        for entry in self.region.iter().flat_map(|region| region.split(',')) {
            let unreadable =
                || error!(Value, "--region has {entry:?}, and must be like z=5,y=100:300");
            let (axis, index) = axis_and_index(entry).ok_or_else(unreadable)?;
            options = options.along(axis, index);
        }
        Ok(options)
    }

    /// For the record, which has the series with each input.
    pub fn settings(&self) -> Value {
        let Self { level, region, axes, spacing, .. } = self;
        json!({"level": level, "region": region, "axes": axes, "spacing": spacing})
    }
}

fn axis_and_index(entry: &str) -> Option<(char, Index)> {
    let (axis, index) = entry.split_once('=')?;
    let end = |text: &str| {
        if text.trim().is_empty() { Some(None) } else { text.trim().parse().ok().map(Some) }
    };
    let index = match index.split_once(':') {
        Some((start, stop)) => Index::Range { start: end(start)?, stop: end(stop)?, step: 1 },
        None => Index::At(end(index)??),
    };
    Some((axis.trim().parse().ok()?, index))
}

fn voxel_size(text: &str) -> Result<(Vec<f64>, Option<String>)> {
    let advice = |error| {
        error!(
            Value,
            "--spacing is {text}: {error}. Commas part the axes, so write 0.5 and not a decimal comma"
        )
    };
    let sizes: Vec<Length> =
        text.split(',').map(str::parse).collect::<Result<_>>().map_err(advice)?;
    let unit = sizes.last().and_then(|last| last.parts().1);
    if sizes.iter().any(|size| size.parts().1.is_some_and(|own| Some(own) != unit)) {
        bail!(Value, "--spacing is {text}, and must have one unit, at its end");
    }
    Ok((sizes.iter().map(|size| size.parts().0).collect(), unit.map(String::from)))
}
