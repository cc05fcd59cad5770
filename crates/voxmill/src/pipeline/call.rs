//! One call of a pipeline, and what it gives.

use super::Pipeline;
use super::assembly::{Assembled, Outcome};
use super::frames::FrameSubset;
use super::resources::Resources;
use super::source::Source;
use super::target::{Provenance, Target, Written};
use crate::internal::{ErrorContext, LoadedFiles};
use crate::{Array, Device, Result, Table};
use easy_ext::ext;
use serde_json::json;
use std::path::{Path, PathBuf};
use voxmill_base::bail;
use voxmill_io::Header;

/// A call of a [`Pipeline`] that is being put together.
///
/// An image that does not fit the device's memory is worked on tile by tile, with the same result.
#[must_use = "a pipeline does nothing until `run` is called"]
pub struct PipelineCall {
    pipeline: Pipeline,
    source: Result<Source>,
    resources: Resources,
    /// For the last step's image.
    target: Option<Target>,
    /// For the images that are made from tiles.
    result_device: Device,
    /// Those that were given, which hold whatever the axes are called later.
    channels: Option<Vec<String>>,
    interval: Option<f64>,
}

impl PipelineCall {
    fn described(mut self, change: impl FnOnce(&mut Header)) -> Self {
        if let Ok(Source { header, .. }) = &mut self.source {
            change(header);
            header.channels = self.channels.clone().or(header.channels.take());
            header.interval = self.interval.or(header.interval);
        }
        self
    }

    /// One letter of `TZCYXS` for each axis. Time points and channels are looped over. By default
    /// an array has only spatial axes.
    pub fn axes(self, axes: &str) -> Self {
        self.described(|header| header.rename_axes(axes.to_owned()))
    }

    /// The voxel size along each spatial axis, in (z, y, x) order.
    pub fn spacing(self, spacing: &[f64]) -> Self {
        self.described(|header| header.spacing = Some(spacing.to_vec()))
    }

    /// The unit of the voxel size, which lengths such as `2um` need.
    pub fn unit(self, unit: &str) -> Self {
        self.described(|header| header.unit = Some(unit.to_owned()))
    }

    /// The name of each channel, which steps such as `channel DAPI` need.
    pub fn channels(self, names: &[impl AsRef<str>]) -> Self {
        let channels = Some(names.iter().map(|name| name.as_ref().to_owned()).collect());
        Self { channels, ..self }.described(|_| {})
    }

    /// The time between frames in seconds, which gives tables a `time` column.
    pub fn interval(self, seconds: f64) -> Self {
        Self { interval: Some(seconds), ..self }.described(|_| {})
    }

    /// The devices that share the tiles. The first does all that is not tiled.
    pub fn devices(mut self, devices: &[Device]) -> Self {
        self.resources.devices = devices.to_vec();
        self
    }

    /// The bytes that the steps may hold on a device. By default, what it has.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.resources.memory = Some(bytes);
        self
    }

    /// How many pixels beyond a tile a step may look that cannot be tiled exactly: one number, or
    /// one for each spatial axis.
    pub fn overlap(mut self, pixels: &[usize]) -> Self {
        self.resources.overlap = Some(pixels.to_vec());
        self
    }

    /// Works in tiles of these sides, whatever the memory: one number, or one for each spatial axis.
    pub fn tile(mut self, sides: &[usize]) -> Self {
        self.resources.tile = Some(sides.to_vec());
        self
    }

    /// Writes the last step's image to a file as it is made, in place of giving an array.
    pub fn out_file(mut self, path: impl AsRef<Path>) -> Self {
        let path = path.as_ref().to_owned();
        self.resources.folder = path.with_file_name(".");
        self.into_target(Target::File(path, None))
    }

    /// The source, once its header has been checked against the steps.
    pub(super) fn checked(&self) -> Result<&Source> {
        let source = self.source.as_ref().map_err(Clone::clone)?;
        if let (count @ 4.., 3) = (source.header.shape.len(), source.header.axes.len()) {
            bail!(Value, "give the axes of an image that has {count}, such as TZYX");
        }
        source.header.validate()?;
        self.pipeline.plan.check(&source.header).map(|()| source)
    }

    pub(super) fn parts(&self) -> (&Pipeline, &Resources) {
        (&self.pipeline, &self.resources)
    }

    /// Runs the steps.
    pub fn run(self) -> Result<PipelineResults> {
        let (source, plan) = (self.checked()?.clone(), &self.pipeline.plan);
        let source = &if source.file.is_some() { source.without_single_slice() } else { source };
        if self.target.is_some() && !plan.outputs[0].is_image {
            bail!(Value, "the last step gives a table, and out takes only an image");
        }
        let mut last = self.target.clone();
        if let Some(Target::File(path, provenance)) = &mut last {
            let files: Vec<PathBuf> =
                source.file.iter().chain(&plan.files.paths).cloned().collect();
            voxmill_io::Target::of(path).map_err(|error| error.in_file(path))?;
            crate::job::refuse_overwriting(&files, [path.clone()])?;
            let header = &source.header;
            let mut settings = json!({"steps": self.pipeline.text(), "image": header.to_string(), "spacing": header.spacing, "unit": header.unit});
            if let Some(names) = &self.channels {
                settings["channels"] = json!(names);
            }
            // The steps' files count as they were loaded, whatever has become of them since.
            if !plan.files.paths.is_empty() {
                settings["loaded"] = self.pipeline.digest()?.into();
            }
            *provenance = source.file.as_ref().map(|file| Provenance {
                settings,
                files: vec![file.clone()],
                devices: self.resources.devices.clone(),
            });
        }
        let (outcomes, report) = self.resources.run(source, FrameSubset::default(), |frames| {
            let usual = Target::Device(frames.result_device(&self.result_device));
            plan.run(frames, &|index| last.clone().filter(|_| index == 0).unwrap_or(usual.clone()))
        })?;
        let mut results = Vec::new();
        for (output, Outcome { value, grid }) in plan.outputs.iter().zip(outcomes) {
            let mut result =
                PipelineResult { spacing: grid.spacing, array: None, header: None, table: None };
            match value {
                Assembled::Table(table) => result.table = Some(table),
                Assembled::Image(written, header) => {
                    result.header = Some(*header);
                    match (written, &last) {
                        (Written::Array(array), _) => result.array = Some(array),
                        (Written::File(staged), Some(Target::File(path, _))) => {
                            staged.move_to(path).map_err(|error| error.in_file(path))?
                        }
                        _ => {}
                    }
                }
            }
            results.push((output.name.clone(), result));
        }
        Ok(PipelineResults { results, warnings: report.warnings })
    }
}

/// Calls on the front ends' own sources and targets.
#[ext(CallEnds)]
pub impl PipelineCall {
    /// A call on any source. Images that are made from tiles go to `result_device`.
    fn new(
        pipeline: &Pipeline,
        source: Result<Source>,
        device: &Device,
        result_device: &Device,
    ) -> Self {
        Self {
            pipeline: pipeline.clone(),
            source,
            resources: Resources::of(device),
            target: None,
            result_device: result_device.clone(),
            channels: None,
            interval: None,
        }
    }

    /// Writes the last step's image there as it is made.
    fn into_target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }
}

/// What a [`Pipeline`] gave.
#[derive(Clone, Debug)]
pub struct PipelineResults {
    results: Vec<(Option<String>, PipelineResult)>,
    warnings: Vec<String>,
}

impl PipelineResults {
    /// The last step's result.
    pub fn last(&self) -> &PipelineResult {
        &self.results[0].1
    }

    /// The result that a step saved under this name.
    pub fn saved(&self, name: &str) -> Option<&PipelineResult> {
        self.iter_saved().find(|saved| saved.0.eq_ignore_ascii_case(name)).map(|saved| saved.1)
    }

    /// Every saved result, with its name.
    pub fn iter_saved(&self) -> impl Iterator<Item = (&str, &PipelineResult)> {
        self.results.iter().filter_map(|(name, result)| Some((name.as_deref()?, result)))
    }

    /// What a step was unsure of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// An image or a table, over all time points and channels.
#[derive(Clone, Debug)]
pub struct PipelineResult {
    array: Option<Array>,
    header: Option<Header>,
    table: Option<Table>,
    spacing: Option<Vec<f64>>,
}

impl PipelineResult {
    /// The image, if it is one and was not written to a file.
    pub fn array(&self) -> Option<&Array> {
        self.array.as_ref()
    }

    /// An image's axis letters.
    pub fn axes(&self) -> Option<&str> {
        Some(&self.header.as_ref()?.axes)
    }

    /// The names of an image's channels, where each comes from one named channel of the input.
    pub fn channels(&self) -> Option<&[String]> {
        self.header.as_ref()?.channels.as_deref()
    }

    /// The time between an image's frames in seconds, if it is known.
    pub fn interval(&self) -> Option<f64> {
        self.header.as_ref()?.interval
    }

    /// The table, if it is one. A number is a table of one row.
    pub fn table(&self) -> Option<&Table> {
        self.table.as_ref()
    }

    /// The voxel size after the steps, in (z, y, x) order, if it is known.
    pub fn spacing(&self) -> Option<&[f64]> {
        self.spacing.as_deref()
    }
}

/// For a front end that keeps an image together with what is known about it.
#[ext(ResultHeader)]
pub impl PipelineResult {
    /// An image's axes, voxel size, unit, channel names and frame interval.
    fn header(&self) -> Option<&Header> {
        self.header.as_ref()
    }
}
