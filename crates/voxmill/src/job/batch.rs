//! One task on many files, with the next being read and the last being written meanwhile.

use super::inputs::{Input, expand, identity_of};
use super::naming::{COMBINED, assign, joined, refuse_overwriting};
use super::record::Record;
use super::{Outputs, Product, Resources, Source, Summary, Task, tables};
use crate::io::{ReadOptions, Scan};
use crate::pipeline::target::Origin;
use crate::{Error, Result};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};
use voxmill_base::{bail, error};

/// What the user chose, apart from the task.
pub struct Batch<'a> {
    /// Files, folders and patterns.
    pub inputs: &'a [PathBuf],
    pub reading: ReadOptions,
    /// How they are read, for the record.
    pub reading_settings: Value,
    pub folders_are_stacks: bool,
    pub folder: &'a Path,
    /// The name of the first product, where the user chose one for the only input.
    pub name: Option<OsString>,
    pub skips_existing: bool,
}

/// Something to tell the user.
pub enum Event<'a> {
    /// With the number of inputs.
    Started(usize),
    Skipped(&'a Path),
    Done(&'a Path, Summary, Duration),
    Failed(Error),
}

struct Entry {
    input: Input,
    outputs: Vec<OsString>,
    is_skipped: bool,
}

impl Batch<'_> {
    /// A file that fails is an event, and the others go on.
    pub fn run(
        &self,
        task: &dyn Task,
        resources: &Resources,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<()> {
        resources.check()?;
        let (mut settings, device) = (task.settings(), &resources.devices[0]);
        if let Some(overlap) = &resources.overlap {
            settings["overlap"] = json!(overlap);
        }
        settings["reading"] = self.reading_settings.clone();
        let record_name = self
            .name
            .as_ref()
            .map_or("voxmill.json".into(), |it| joined(&[it, ".voxmill.json".as_ref()]));
        let record = Record::open(self.folder.join(record_name))?;
        let entries = self.plan(task, &record, &settings)?;
        tell(Event::Started(entries.len()));

        let note = |outcomes: &[Result<Value>]| {
            let files = entries.iter().enumerate().filter(|it| !it.1.is_skipped);
            record.write(
                &settings,
                device,
                files.map(|(index, entry)| entry.described(outcomes.get(index))).collect(),
            )
        };
        let (mut outcomes, mut is_noted) = (Vec::new(), false);
        self.overlapped(&entries, task, (resources, &settings), |entry, processed| {
            let (path, start) = (&entry.input.path, Instant::now());
            let Some(processed) = processed else {
                outcomes.push(Ok(Value::Null));
                return tell(Event::Skipped(path));
            };
            let written = processed.and_then(|(products, summary, busy)| {
                self.write(entry, products)?;
                // The record comes early, in case the run is interrupted.
                if !std::mem::replace(&mut is_noted, true) {
                    note(&outcomes)?;
                }
                Ok((summary, busy + start.elapsed()))
            });
            outcomes.push(written.as_ref().map(|it| it.0.described()).map_err(Error::clone));
            tell(written.map_or_else(Event::Failed, |it| Event::Done(path, it.0, it.1)));
        });
        if is_noted {
            note(&outcomes)?;
        }
        let finished: Vec<_> =
            entries.iter().zip(&outcomes).filter(|it| it.1.is_ok()).map(|it| it.0).collect();
        for (index, target) in
            self.combined_tables(task, &entries).into_iter().filter(|_| !finished.is_empty())
        {
            let parts =
                finished.iter().map(|it| (&*it.input.path, self.folder.join(&it.outputs[index])));
            tables::combine(&parts.collect::<Vec<_>>(), &target)?;
        }
        Ok(())
    }

    fn plan(&self, task: &dyn Task, record: &Record, settings: &Value) -> Result<Vec<Entry>> {
        let (mut inputs, suffixes) =
            (expand(self.inputs, self.folders_are_stacks), task.suffixes());
        // Results that lie among the inputs are not inputs the next time.
        let earlier: HashSet<_> =
            record.owners().map(|it| identity_of(&self.folder.join(it.0))).collect();
        inputs.retain(|input| !input.is_found || !earlier.contains(&input.identity));
        let outputs = match &self.name {
            None => assign(&inputs, &suffixes, record),
            Some(name) if inputs.len() == 1 => {
                let stem = voxmill_io::stem_of(name.as_ref());
                let others = suffixes[1..].iter().map(|suffix| joined(&[&stem, suffix.as_ref()]));
                vec![[name.clone()].into_iter().chain(others).collect()]
            }
            Some(_) => bail!(
                Value,
                "--out names one file, and there are {} inputs: give a folder",
                inputs.len()
            ),
        };
        if inputs.is_empty() {
            bail!(Value, "the inputs are all results of an earlier run here: choose another --out");
        }
        let recorded = record.settings();
        let entry = |(input, outputs): (Input, Vec<OsString>)| {
            let exists =
                self.skips_existing && outputs.iter().all(|name| self.folder.join(name).exists());
            let made_with =
                recorded.get(&*outputs[0].to_string_lossy()).map_or(&[][..], Vec::as_slice);
            if exists && !made_with.is_empty() && !made_with.contains(&settings) {
                let path = self.folder.join(&outputs[0]);
                bail!(
                    Value,
                    "{}: was made with other settings: leave out --skip-existing, or choose another --out",
                    path.display()
                );
            }
            Ok(Entry {
                is_skipped: exists && made_with.iter().all(|it| *it == settings),
                input,
                outputs,
            })
        };
        let entries: Vec<_> = inputs.into_iter().zip(outputs).map(entry).collect::<Result<_>>()?;
        let own =
            entries.iter().flat_map(|entry| &entry.outputs).map(|name| self.folder.join(name));
        refuse_overwriting(
            entries.iter().map(|entry| &entry.input.path).chain(task.files()),
            own.chain(self.combined_tables(task, &entries).into_iter().map(|table| table.1)),
        )?;
        Ok(entries)
    }

    /// Which products are tables, and where they are joined. One named file needs no such thing.
    fn combined_tables(&self, task: &dyn Task, entries: &[Entry]) -> Vec<(usize, PathBuf)> {
        let is_many = self.name.is_none()
            && (entries.len() > 1 || entries.iter().any(|it| it.input.is_found));
        let tables =
            task.suffixes().into_iter().enumerate().filter(|it| is_many && it.1.ends_with(".csv"));
        tables
            .map(|(index, suffix)| (index, self.folder.join(format!("{COMBINED}{suffix}"))))
            .collect()
    }

    /// Gives `finish` each entry in order, with its products and the time they took unless it is
    /// skipped. No stage runs further ahead than one file, which bounds the memory.
    fn overlapped(
        &self,
        entries: &[Entry],
        task: &dyn Task,
        (resources, settings): (&Resources, &Value),
        mut finish: impl FnMut(&Entry, Option<Result<(Vec<Product>, Summary, Duration)>>),
    ) {
        let reading = self.reading.clone().apply_palette(task.applies_palette());
        let read = |path: &Path| {
            let (start, image) = (Instant::now(), reading.open(path)?);
            let read =
                task.check(image.header()).and_then(|()| match resources.holds(image.header()) {
                    true => Ok(Source::of_scan(Scan(image.read()?))),
                    false => Ok(Source::of_file(image, path)),
                });
            Ok((read.map_err(|error| error.in_file(path))?, start.elapsed()))
        };
        let process = |entry: &Entry, read: Result<(Source, Duration)>| {
            let ((source, busy), start, path) = (read?, Instant::now(), &entry.input.path);
            let files = [path].into_iter().chain(task.files()).cloned().collect();
            let outputs = Outputs {
                paths: entry.outputs.iter().map(|name| self.folder.join(name)).collect(),
                origin: Origin {
                    settings: settings.clone(),
                    files,
                    devices: resources.devices.clone(),
                },
            };
            let (products, summary) =
                task.process(&source, resources, &outputs).map_err(|error| error.in_file(path))?;
            Ok((products, summary, busy + start.elapsed()))
        };
        let ((to_device, scans), (to_disk, results)) = (sync_channel(0), sync_channel(0));
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut read =
                    entries.iter().map(|it| (it, (!it.is_skipped).then(|| read(&it.input.path))));
                read.all(|item| to_device.send(item).is_ok())
            });
            scope.spawn(move || {
                let mut made = scans.into_iter().map(|(it, read): (&Entry, Option<_>)| {
                    (it, read.map(|read| process(it, read)))
                });
                made.all(|item| to_disk.send(item).is_ok())
            });
            results.into_iter().for_each(|(entry, processed)| finish(entry, processed));
        });
    }

    /// Writes into a hidden folder first, so that a full disk leaves no part of a result.
    fn write(&self, entry: &Entry, products: Vec<Product>) -> Result<()> {
        let staging = fs::create_dir_all(self.folder)
            .map_err(Error::from)
            .and_then(|()| voxmill_io::staging_folder(self.folder));
        let staging = staging
            .map_err(|cause| error!(Io, "cannot write here: {cause}").in_file(self.folder))?;
        let paths: Vec<_> = entry
            .outputs
            .iter()
            .map(|it| (staging.path().join(it), self.folder.join(it)))
            .collect();
        for ((staged, target), product) in paths.iter().zip(products) {
            let written = match product {
                _ if target.is_dir() && !voxmill_io::is_store(target) => {
                    Err(error!(Io, "a folder has this name"))
                }
                Product::Image(scan) => voxmill_io::write_unnamed(staged, &scan.0),
                Product::Staged(image) => image.move_to(staged),
                Product::Csv(text) => fs::write(staged, text).map_err(Error::from),
            };
            written.map_err(|error| error.in_file(target))?;
        }
        voxmill_io::undivided(|| {
            for (moved, (staged, target)) in paths.iter().enumerate() {
                if let Err(error) = voxmill_io::put_in_place(staged, target) {
                    paths[..moved]
                        .iter()
                        .for_each(|(staged, target)| drop(fs::rename(target, staged)));
                    return Err(error.in_file(target));
                }
            }
            Ok(())
        })
    }
}

impl Entry {
    /// Its line in the record, given how it ended if it has.
    fn described(&self, outcome: Option<&Result<Value>>) -> Value {
        let input = self.input.identity.to_string_lossy();
        let outputs: Vec<_> = self.outputs.iter().map(|name| name.to_string_lossy()).collect();
        match outcome {
            Some(Err(error)) => {
                json!({"input": input, "status": "failed", "error": error.to_string()})
            }
            Some(Ok(summary)) => {
                let mut line = summary.clone();
                (line["input"], line["status"]) = (input.into(), "done".into());
                line["outputs"] = json!(outputs);
                line
            }
            None => json!({"input": input, "status": "planned", "outputs": outputs}),
        }
    }
}
