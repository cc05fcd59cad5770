//! Moving results into a folder that other runs share, and keeping its record and joined tables true.
//!
//! Every change is made under the folder's lock, from the record as it is then.

use super::fingerprint::{Fingerprint, Role};
use super::input_file::InputFile;
use super::inputs::identity_of;
use super::naming::{Name, Names, is_own};
use super::plan::{Plan, is_many};
use super::record::{Entry, Index, Record, Run, Status};
use super::report::REPORT;
use super::summaries::{Annotations, TABLES};
use super::worker::{Made, Outcome, Staging};
use super::{Batch, Event, combined, outdated, plate};
use crate::internal::ErrorContext;
use crate::{ErrorKind, Result};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use voxmill_base::address::redacted;
use voxmill_base::bail;
use voxmill_io::{atomically, put_in_place, rename};

pub(super) struct Publisher<'a> {
    batch: &'a Batch<'a>,
    plan: &'a Plan,
    run: &'a Run,
    staging: &'a Staging,
    /// Known from the first result on, when the record gets them.
    names: Option<Vec<Names>>,
    /// Those that the record does not have yet.
    failures: Vec<Entry>,
    /// The files that failed through no fault of the disk, each with the series if only that did.
    unusable: HashSet<(Name, Option<usize>)>,
}

impl<'a> Publisher<'a> {
    pub fn new(batch: &'a Batch, plan: &'a Plan, run: &'a Run, staging: &'a Staging) -> Self {
        Self {
            batch,
            plan,
            run,
            staging,
            names: None,
            failures: Vec::new(),
            unusable: HashSet::new(),
        }
    }

    /// Takes the outcomes of some inputs, by their indices. One that cannot be published becomes a failure.
    pub fn publish(&mut self, group: &mut [(usize, Outcome)]) {
        let is_made = |it: &Outcome| matches!(it, Outcome::Made(_));
        if group.iter().any(|it| is_made(&it.1))
            && let Err(error) = self.move_in(group)
        {
            let made = group.iter_mut().filter(|it| is_made(&it.1));
            made.for_each(|it| it.1 = Outcome::Failed(error.clone()));
        }
        for (index, outcome) in group {
            let Outcome::Failed(error) = outcome else { continue };
            let entry =
                Entry { error: Some(error.to_string()), ..self.entry(*index, Status::Failed) };
            let series =
                entry.series.filter(|_| !self.plan.inputs[*index].file.series_names.is_empty());
            self.unusable
                .extend((error.kind() != ErrorKind::Io).then(|| (entry.input.clone(), series)));
            self.failures.push(entry);
        }
    }

    pub fn outputs(&self, index: usize) -> Vec<PathBuf> {
        let names = &self.names.as_ref().unwrap_or(&self.plan.names)[index];
        names.outputs.iter().map(|name| self.batch.folder.join(name)).collect()
    }

    fn entry(&self, index: usize, status: Status) -> Entry {
        let input = &self.plan.inputs[index];
        Entry {
            input: Name(input.file.identity.clone().into()),
            series: input.series.as_ref().map(|it| it.number),
            series_name: input.series_name().map(String::from),
            time: input.time,
            given: (status != Status::Planned)
                .then(|| redacted(&input.file.path).to_string_lossy().into_owned()),
            first_file: input
                .file
                .set
                .as_ref()
                .filter(|_| status != Status::Planned)
                .map(|_| Name(identity_of(&input.file.path).into())),
            place: input.place().filter(|_| status != Status::Planned),
            status,
            ..Entry::default()
        }
    }

    fn named_entry(&self, index: usize, status: Status, names: &Names) -> Entry {
        let outputs = names.outputs.iter().cloned().map(Name).collect();
        Entry { stem: Some(Name(names.stem.clone())), outputs, ..self.entry(index, status) }
    }

    fn done_entry(&self, index: usize, names: &Names, made: &Made) -> Entry {
        let file = &self.plan.inputs[index].file;
        Entry {
            frames: Some(made.frames).filter(|it| *it > 1),
            companions: file.companions_stamp.clone(),
            fingerprint: Some(made.input.clone()),
            output_fingerprints: made.outputs.iter().map(|it| it.1.clone()).collect(),
            device: made.device.as_ref().map(ToString::to_string),
            choices: made.summary.choices.clone(),
            warnings: made.summary.warnings.clone(),
            ..self.named_entry(index, Status::Done, names)
        }
    }

    /// Where the results of one series or time point are, or that a whole series replaces them.
    fn naming_note(&self, at: usize, names: &Names, index: &Index) -> Option<String> {
        let input = self.plan.inputs.get(at).filter(|_| self.batch.name.is_none())?;
        let earlier = names.outputs.iter().flat_map(|name| index.named(name));
        let replaced = earlier.filter(|it| it.fingerprint.is_some()).find_map(|it| it.entry.time);
        let is_chosen = input.time.is_some() || input.series.is_some() && input.siblings == 1;
        match replaced.filter(|_| input.time.is_none()) {
            Some(time) => Some(format!("replaces the results of time point {time} alone")),
            None => is_chosen.then(|| format!("results named {}", names.stem.display())),
        }
    }

    fn move_in(&mut self, group: &mut [(usize, Outcome)]) -> Result<()> {
        let (batch, plan) = (self.batch, self.plan);
        let (staging, _lock) = (self.staging.get(batch)?, batch.lock()?);
        let mut record = Record::open(&batch.record_path())?;
        record.forget_replaced();
        let mut first_names = None;
        let names = match &self.names {
            Some(names) => names,
            None => {
                let names =
                    first_names.insert(batch.names(&plan.inputs, &plan.suffixes, &record)?);
                let due = names.iter().enumerate().filter(|it| plan.finished[it.0].is_none());
                let planned =
                    due.map(|(index, names)| self.named_entry(index, Status::Planned, names));
                record.add(self.run, planned.collect());
                names
            }
        };

        let (index, mut entries) = (record.index(), self.failures.clone());
        for (at, outcome) in group.iter_mut() {
            let Outcome::Made(made) = outcome else { continue };
            let is_taken = |name: &&std::ffi::OsString| {
                batch.name.is_none()
                    && is_own(name, &plan.inputs[*at], &record, &index) == Some(false)
            };
            let check = || match names[*at].outputs.iter().find(is_taken) {
                Some(name) => {
                    bail!(Io, "{}: another run has taken this name", record.path_of(name).display())
                }
                None => batch.check_outputs(&names[*at], &index),
            };
            match check() {
                Ok(()) => {
                    made.summary.notes.extend(self.naming_note(*at, &names[*at], &index));
                    entries.push(self.done_entry(*at, &names[*at], made));
                }
                Err(error) => *outcome = Outcome::Failed(error),
            }
        }
        record.add(self.run, entries);

        // No joined table is better than one that a crash would leave out of date.
        let is_there = |name: &&String| {
            record.combined_as(name).is_some() && batch.check_combined(name, &record).is_ok()
        };
        let is_own = |name: &&str| {
            record.summaries.contains_key(*name) && batch.check_summary(name, &record).is_ok()
        };
        let summaries = TABLES.into_iter().chain([REPORT]).filter(is_own);
        let tables = plan.combined.iter().filter(is_there).map(String::as_str).chain(summaries);
        let outdated = Vec::from_iter(tables.map(|it| record.path_of(it)));
        let put_record = record.staged(staging.path())?;
        atomically(|| {
            put_record()?;
            outdated.iter().for_each(|path| drop(fs::remove_file(path)));
            for (at, outcome) in group {
                if let Outcome::Made(made) = outcome
                    && let Err(error) = put_all(made, &names[*at], batch.folder)
                {
                    *outcome = Outcome::Failed(error);
                }
            }
            Result::Ok(())
        })?;
        self.failures.clear();
        self.names = self.names.take().or(first_names);
        Ok(())
    }

    /// Brings the record and the joined tables in line with what is in the folder.
    pub fn finish(self, on_event: &mut dyn FnMut(Event)) -> Result<()> {
        let batch = self.batch;
        if !batch.record_path().exists() {
            return Ok(());
        }
        let (staging, _lock) = (self.staging.get(batch)?, batch.lock()?);
        let mut record = Record::open(&batch.record_path())?;
        record.add(self.run, self.failures.clone());
        record.forget_replaced();
        // The report repeats what is said about the folder.
        let mut messages = Vec::new();
        let mut tell = |event: Event| {
            if let Event::Warning(text) | Event::Note(text) = &event {
                messages.push(text.clone());
            }
            on_event(event);
        };
        if batch.name.is_none() {
            self.set_aside(&record, &mut |text| tell(Event::Warning(text)))?;
            outdated::set_aside_leftovers(&record, &mut |text| tell(Event::Warning(text)))?;
        }
        record.retain_outputs(|path, _, _| path.exists());
        let mut moves = Vec::new();
        let joined = match batch.name {
            None => self.join(&mut record, staging.path(), &mut moves, &mut tell),
            Some(_) => Ok(()),
        };
        let staged = (staging.path(), &moves[..]);
        moves.extend(batch.report(self.plan, &mut record, staged, &messages, on_event));
        let put_record = record.staged(staging.path())?;
        atomically(|| {
            put_record()?;
            let put = |(staged, target): &(PathBuf, PathBuf)| {
                put_in_place(staged, target).map_err(|error| error.in_file(target))
            };
            moves.iter().try_for_each(put)
        })?;
        joined
    }

    /// Whether an entry's image has failed, or is no longer among its file's series.
    fn is_lost(&self, entry: &Entry, file: &InputFile) -> bool {
        let (number, names) = (entry.key().series, &file.series_names);
        let is_there = names
            .get(number)
            .is_some_and(|name| entry.series_name.is_none() || *name == entry.series_name);
        let has_failed = |series| self.unusable.contains(&(entry.input.clone(), series));
        has_failed(None) || has_failed(Some(number)) || !names.is_empty() && !is_there
    }

    /// Results of what an input used to hold must not pass for its own, nor be lost.
    fn set_aside(&self, record: &Record, warn: &mut dyn FnMut(String)) -> Result<()> {
        let files = self.plan.inputs.iter().map(|it| (it.file.identity.as_os_str(), &*it.file));
        let (files, mut moves) = (HashMap::<_, _>::from_iter(files), BTreeSet::new());
        for entry in record.entries().map(|it| it.1).filter(|it| it.status == Status::Done) {
            let Some(file) = files.get(&*entry.input).filter(|it| self.is_lost(entry, it)) else {
                continue;
            };
            let input = Path::new(&*entry.input);
            let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
            let has_changed = match &entry.fingerprint {
                _ if entry.first_file.is_some() && entry.companions != file.companions_stamp => {
                    true
                }
                Some(fingerprint) => file.resembles(fingerprint) == Some(false),
                None => modified(input) > modified(&record.path_of(&entry.outputs[0])),
            };
            if !has_changed {
                continue;
            }
            moves.insert((input, outdated::set_aside(record, entry)?));
        }
        for (input, folder) in moves {
            let (input, folder) = (input.display(), folder.display());
            warn(format!("{input} has changed, so its earlier results were moved to {folder}"));
        }
        Ok(())
    }

    /// Writes the joined tables into `staging`, and notes where each is to move.
    fn join(
        &self,
        record: &mut Record,
        staging: &Path,
        moves: &mut Vec<(PathBuf, PathBuf)>,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let inputs = Vec::from_iter(self.plan.inputs.iter().map(|it| &*it.file.identity));
        plate::fill_in_places(record, &self.plan.inputs);
        if self.batch.plate.names.is_some() {
            plate::supersede(record, &self.plan.inputs, on_event);
        }
        let annotations = Annotations::new(record, self.batch.plate.map.as_ref());
        let mut tables = combined::parts_in(record, &inputs, on_event);
        moves.extend(self.batch.summarise(
            self.plan,
            (&tables, &annotations),
            record,
            staging,
            on_event,
        )?);
        let known = record.combined.iter().flat_map(|it| it.keys());
        for name in BTreeSet::from_iter(tables.keys().chain(known).cloned()) {
            let (parts, is_own) =
                (tables.remove(&name).unwrap_or_default(), self.plan.combined.contains(&name));
            if parts.len() < 2
                && record.combined_as(&name).is_none()
                && !(is_own && is_many(&self.plan.inputs))
            {
                continue;
            }
            match self.batch.check_combined(&name, record) {
                Err(error) if is_own => return Err(error),
                Err(_) => continue,
                Ok(()) => {}
            }
            let (staged, target) = (staging.join(&name), record.path_of(&name));
            let _ = fs::remove_file(&target);
            if !parts.is_empty() {
                let written = combined::write(&parts, &annotations, &staged)
                    .and_then(|()| Fingerprint::of(&staged, Role::Output));
                record
                    .combined
                    .get_or_insert_default()
                    .insert(name, written.map_err(|it| it.in_file(&target))?);
                moves.push((staged, target));
            }
        }
        Ok(())
    }
}

/// Moves all of an input's outputs to their names, or none.
fn put_all(made: &Made, names: &Names, folder: &Path) -> Result<()> {
    let moves =
        || made.outputs.iter().zip(&names.outputs).map(|(it, name)| (&it.0, folder.join(name)));
    for (count, (staged, target)) in moves().enumerate() {
        if let Err(error) = put_in_place(staged, &target) {
            moves().take(count).for_each(|(staged, target)| drop(rename(target, staged)));
            return Err(error.in_file(&target));
        }
    }
    Ok(())
}
