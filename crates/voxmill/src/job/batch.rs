//! One task on many files, several at a time, with the results in the inputs' order.

use super::budget::Budget;
use super::fingerprint::{Fingerprint, Role};
use super::inputs::identity_of;
use super::naming::Name;
use super::plan::Plan;
use super::plate::Correction;
use super::publishing::Publisher;
use super::record::{Loaded, Run};
use super::worker::{Outcome, Reservations, Staging, Worker};
use super::{Plate, Resources, Subject, Summary, Task};
use crate::internal::ErrorContext;
use crate::io::ReadOptions;
use crate::{Device, Error, Result};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use voxmill_base::ordered::{Ordered, in_order};
use voxmill_base::{interrupt, threads};

/// Publishing rewrites the record, so results are published in groups. The wait for the next group
/// is this many times as long as the last one took to publish, up to a limit.
const PUBLISH_DELAY: (u32, Duration) = (4, Duration::from_secs(2));

/// What the user chose, apart from the task.
pub struct Batch<'a> {
    /// Files, folders and patterns.
    pub inputs: &'a [PathBuf],
    pub reading: ReadOptions,
    /// How they are read, for the record.
    pub reading_settings: Value,
    pub folders_are_stacks: bool,
    pub plate: Plate,
    pub folder: &'a Path,
    /// The name of the first product, where the user chose one for the only input.
    pub name: Option<OsString>,
    pub skips_existing: bool,
    /// Whether files that are not voxmill's own may be replaced.
    pub overwrites: bool,
}

/// Something to tell the user.
pub enum Event<'a> {
    /// With the number of inputs.
    Started(usize, &'a [Device]),
    /// With the input and its outputs, like the next.
    Skipped(Subject<'a>, Vec<PathBuf>),
    Done(Subject<'a>, Vec<PathBuf>, Summary, Duration),
    Failed(Subject<'a>, Error),
    /// About the folder as a whole.
    Warning(String),
    /// The same, about something that the user may well have meant.
    Note(String),
}

impl Batch<'_> {
    /// Each series of a file is an input of its own. One that fails is an event, and the others go on.
    pub fn run(
        &self,
        task: &dyn Task,
        resources: &Resources,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        resources.check()?;
        let inputs = self.inputs(task, on_event)?;
        let correction =
            Correction::new(&self.plate, (&inputs, &self.reading), resources, on_event)?;
        let run = self.described(task, resources, correction.as_ref())?;
        let (plan, staging) = (self.plan(task, &run, inputs, correction)?, Staging::default());
        let count = plan.inputs.len();
        on_event(Event::Started(count, &resources.devices));

        // One more than the cores, since some wait for a disk or a device.
        let workers = threads::count()?.max(resources.devices.len()) + 1;
        let (threads, frames_at_once) = (workers.min(count), workers.div_ceil(count));
        let (host, devices) = (
            Budget::default(),
            Vec::from_iter(resources.devices.iter().map(|_| Budget::default())),
        );
        let worker = Worker {
            batch: self,
            task,
            plan: &plan,
            resources,
            settings: &run.settings,
            staging: &staging,
            frames_at_once,
        };
        let mut publisher = Publisher::new(self, &plan, &run, &staging);
        let inputs = (0..count).map(|index| {
            (
                index,
                Reservations {
                    host: host.queue(),
                    devices: devices.iter().map(Budget::queue).collect(),
                },
            )
        });
        let work =
            |thread, (index, reservations)| (index, worker.work(thread, index, reservations));
        let worked = std::thread::scope(|scope| {
            // Opening a GPU takes as long as reading a large file. If it fails, its first user is told.
            let is_needed = plan.finished.iter().any(Option::is_none);
            for device in resources.devices.iter().filter(|it| is_needed && it.is_gpu()) {
                let _ = std::thread::Builder::new().spawn_scoped(scope, || device.stats());
            }
            in_order(inputs, [threads, count], work, |all| {
                publish_all(all, &mut publisher, &plan, on_event)
            })
        });
        worked.and(publisher.finish(on_event))
    }

    /// All that decides the results, apart from the inputs.
    fn described(
        &self,
        task: &dyn Task,
        resources: &Resources,
        correction: Option<&Correction>,
    ) -> Result<Run> {
        let mut settings = task.settings();
        if let Some(overlap) = &resources.overlap {
            settings["overlap"] = json!(overlap);
        }
        settings["reading"] = self.reading_settings.clone();
        if let Some(names) = &self.plate.names {
            settings["reading"]["names"] = json!(names.text());
        }
        if let Some(correction) = correction {
            settings["correction"] = correction.settings.clone();
        }
        let corrections = correction.into_iter().flat_map(|it| &it.files);
        let loaded = task.files().iter().chain(corrections).map(|path| {
            let fingerprint = Fingerprint::of(path, Role::Input).map_err(|it| it.in_file(path))?;
            Ok(Loaded { path: Name(identity_of(path).into()), fingerprint })
        });
        let devices =
            Vec::from_iter(resources.devices.iter().map(|it| format!("{it} ({})", it.driver())));
        Ok(Run {
            version: env!("CARGO_PKG_VERSION").into(),
            device: devices.join(", "),
            settings,
            loaded: loaded.collect::<Result<_>>()?,
            files: Vec::new(),
        })
    }
}

fn publish_all(
    outcomes: &mut Ordered<(usize, Outcome)>,
    publisher: &mut Publisher,
    plan: &Plan,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let mut due = Instant::now();
    while let Some(first) = outcomes.next() {
        let mut group = vec![first];
        group.extend(std::iter::from_fn(|| outcomes.next_before(due)));
        // What an interrupt has stopped has not failed.
        let going = interrupt::check();
        group.retain(|it| going.is_ok() || !matches!(it.1, Outcome::Failed(_)));
        let start = Instant::now();
        publisher.publish(&mut group);
        due = Instant::now() + (start.elapsed() * PUBLISH_DELAY.0).min(PUBLISH_DELAY.1);
        for (index, outcome) in group {
            let (input, outputs) = (plan.inputs[index].subject(), publisher.outputs(index));
            on_event(match outcome {
                Outcome::Skipped => Event::Skipped(input, outputs),
                Outcome::Made(made) => Event::Done(input, outputs, made.summary, made.time),
                Outcome::Failed(error) => Event::Failed(input, error),
            });
        }
        going.and_then(|()| interrupt::check())?;
    }
    Ok(())
}
