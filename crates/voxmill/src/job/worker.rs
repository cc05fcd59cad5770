//! Taking one input from its file to results in the staging folder.

use super::budget::Reservation;
use super::fingerprint::{Fingerprint, Role};
use super::plan::Plan;
use super::{Batch, Outputs, Product, Resources, Source, Summary, Task};
use crate::internal::ErrorContext;
use crate::io::Scan;
use crate::pipeline::target::Provenance;
use crate::{Device, Error, Result};
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use voxmill_base::{error, interrupt, lock};
use voxmill_io::SharedStaging;

/// What the threads of a batch share.
pub(super) struct Worker<'a> {
    pub batch: &'a Batch<'a>,
    pub task: &'a dyn Task,
    pub plan: &'a Plan,
    pub resources: &'a Resources,
    pub settings: &'a Value,
    pub staging: &'a Staging,
    /// The most frames of one input that are worked on at once.
    pub frames_at_once: usize,
}

/// An input's places in the queues for memory.
pub(super) struct Reservations<'a> {
    pub host: Reservation<'a>,
    pub devices: Vec<Reservation<'a>>,
}

/// The hidden folder into which results are written, so that a full disk leaves no part of one.
#[derive(Default)]
pub(super) struct Staging(Mutex<Option<Arc<SharedStaging>>>);

pub(super) enum Outcome {
    Skipped,
    Made(Box<Made>),
    Failed(Error),
}

pub(super) struct Made {
    pub input: Fingerprint,
    /// Where each output waits.
    pub outputs: Vec<(PathBuf, Fingerprint)>,
    pub summary: Summary,
    pub time: Duration,
    /// How many time points were worked on.
    pub frames: usize,
    /// The one that made it, if the batch has several.
    pub device: Option<Device>,
}

impl Staging {
    /// It is made when it is first needed, so that a batch without results leaves nothing.
    pub fn get(&self, batch: &Batch) -> Result<Arc<SharedStaging>> {
        let mut staging = lock(&self.0);
        if let Some(staging) = &*staging {
            return Ok(staging.clone());
        }
        let made = batch.lock()?.staging();
        let made =
            made.map_err(|it| error!(Io, "cannot write here: {it}").in_file(batch.folder))?;
        Ok(staging.insert(Arc::new(made)).clone())
    }
}

impl Worker<'_> {
    pub fn work(&self, thread: usize, index: usize, reservations: Reservations) -> Outcome {
        let input = &self.plan.inputs[index];
        let outcome = match &self.plan.finished[index] {
            Some(earlier) if input.file.is_still(earlier) => Ok(Outcome::Skipped),
            _ => self.make(thread, index, reservations).map(|made| Outcome::Made(made.into())),
        };
        input.file.finish_one_of(input.siblings);
        outcome.unwrap_or_else(Outcome::Failed)
    }

    fn make(&self, thread: usize, index: usize, reservations: Reservations) -> Result<Made> {
        interrupt::check()?;
        let input = &self.plan.inputs[index];
        let (path, in_file) = (&input.file.path, |it: Error| input.subject().blame(it));
        let opened = input.file.open()?;
        let reading = self.batch.reading.clone().apply_palette(self.task.applies_palette());
        let image =
            reading.series(input.key().series).part_of(&opened.contents).map_err(in_file)?;
        self.task.check(image.header()).map_err(in_file)?;

        // A file that fits a device gets one to itself. The tiles of a larger one go to all.
        let mut resources = self.resources.clone();
        let device_index = thread % resources.devices.len();
        let shares = resources.shares(image.header(), self.frames_at_once)?;
        resources.frames_at_once = shares.frames;
        let has_own_device =
            resources.devices.len() > 1 && self.plan.inputs.len() > 1 && shares.fits;
        let Reservations { host, mut devices } = reservations;
        if has_own_device {
            devices = vec![devices.swap_remove(device_index)];
            resources.devices = vec![resources.devices[device_index].clone()];
        }
        let _host = host.take(shares.host);
        let mut start = Instant::now();
        let source =
            match resources.holds(image.header()) && !Source::is_read_by_planes(&image, path) {
                true => Source::of_scan(Scan(image.read().map_err(in_file)?)),
                false => Source::of_file(image, path),
            };

        let source = match &self.plan.correction {
            Some(correction) => correction.apply(source).map_err(in_file)?,
            None => source,
        };
        let frames = input.time.map_or(source.header.extent('T'), |_| 1);

        let waiting = Instant::now();
        let devices = Vec::from_iter(devices.into_iter().map(|it| it.take(shares.device)));
        start += waiting.elapsed();
        let targets =
            self.plan.names[index].outputs.iter().map(|name| self.batch.folder.join(name));
        let mut settings = self.settings.clone();
        settings["reading"]["series"] = json!(input.series.as_ref().map(|it| it.number));
        settings["time"] = json!(input.time);
        let provenance = Provenance {
            settings,
            files: [path]
                .into_iter()
                .chain(&input.file.companions)
                .chain(self.task.files())
                .chain(self.batch.plate.images())
                .cloned()
                .collect(),
            devices: resources.devices.clone(),
        };
        let outputs = Outputs {
            paths: targets.collect(),
            provenance,
            series: input.series.clone(),
            are_viewed: false,
        };
        let (products, summary) =
            self.task.process(&source, &resources, &outputs).map_err(in_file)?;
        drop((source, devices));

        let input = opened.fingerprint(path).map_err(in_file)?;
        let outputs = self.stage(products, &outputs.paths)?;
        let device = has_own_device.then(|| resources.devices[0].clone());
        Ok(Made { input, outputs, summary, time: start.elapsed(), frames, device })
    }

    fn stage(
        &self,
        products: Vec<Product>,
        targets: &[PathBuf],
    ) -> Result<Vec<(PathBuf, Fingerprint)>> {
        let staging = self.staging.get(self.batch)?;
        let place = |target: &Path| staging.path().join(target.file_name().unwrap_or_default());
        let write = |(product, target): (Product, &PathBuf)| {
            let staged = place(target);
            let written = match product {
                Product::Image(scan) => voxmill_io::write_unnamed(&staged, &scan.0),
                Product::Array(array, header) => {
                    crate::pipeline::target::staged(&array, &header, &staged)
                        .and_then(|it| it.move_to(&staged))
                }
                Product::Staged(image) => image.move_to(&staged),
                Product::Labelled(store) => store.write(&staged),
                Product::Outlines(outlines, format) => outlines.write(format, &staged),
                Product::Csv(text) => fs::write(&staged, text).map_err(Error::from),
            };
            let fingerprint = written.and_then(|()| Fingerprint::of(&staged, Role::Output));
            Ok((staged, fingerprint.map_err(|error| error.in_file(target))?))
        };
        // What was written would leave no space for the next input on a full disk.
        let discard = |_: &Error| targets.iter().for_each(|it| drop(fs::remove_file(place(it))));
        products.into_iter().zip(targets).map(write).collect::<Result<_>>().inspect_err(discard)
    }
}
