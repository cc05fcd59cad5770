//! What a batch is going to write, and whether it may.

use super::combined::COMBINED;
use super::fingerprint::Fingerprint;
use super::guard::{check_folder, check_replaceable, refuse_overwriting};
use super::inputs::{Folders, Input, expand, identity_of, images_at};
use super::naming::{Names, assign, is_about, joined};
use super::plate::{Correction, grouped};
use super::record::{Index, Record, Run, Status, made_in};
use super::{Batch, Event, Task};
use crate::Result;
use crate::internal::ErrorContext;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::PathBuf;
use voxmill_base::address::is_address;
use voxmill_base::{bail, error};
use voxmill_io::FolderLock;

pub(super) struct Plan {
    pub inputs: Vec<Input>,
    pub suffixes: Vec<String>,
    /// The names of the tables that would join the inputs'.
    pub combined: Vec<String>,
    /// For each input. Another run may yet take them, and others are then chosen.
    pub names: Vec<Names>,
    /// For each input whose results need not be made again if it is still this.
    pub finished: Vec<Option<Fingerprint>>,
    pub correction: Option<Correction>,
}

impl Batch<'_> {
    pub(super) fn record_path(&self) -> PathBuf {
        let beside = |name: &OsStr| joined(&[name, ".voxmill.json".as_ref()]);
        self.folder.join(self.name.as_deref().map_or("voxmill.json".into(), beside))
    }

    /// Waits until no other run is changing the folder, which it makes if need be.
    pub(super) fn lock(&self) -> Result<FolderLock> {
        let made = std::fs::create_dir_all(self.folder).map_err(Into::into);
        let lock = made.and_then(|()| FolderLock::acquire(self.folder));
        lock.map_err(|cause| error!(Io, "cannot write here: {cause}").in_file(self.folder))
    }

    /// The images to work on.
    pub(super) fn inputs(
        &self,
        task: &dyn Task,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Vec<Input>> {
        if is_address(self.folder) {
            bail!(Value, "--out is an address, and voxmill writes only to files and folders");
        }
        if self.name.is_none() {
            check_folder(self.folder)?;
        }
        let plate = &self.plate;
        if plate.map.is_some()
            && (self.name.is_some() || !task.suffixes().iter().any(|it| it.ends_with(".csv")))
        {
            bail!(Value, "--plate-map needs steps that give a table, and a folder as --out");
        }
        let folders = match (self.folders_are_stacks, &plate.names) {
            (true, _) => Folders::Stacks,
            (false, None) => Folders::Images,
            (false, Some(_)) => Folders::Trees,
        };
        let mut locations = expand(self.inputs, folders)?;
        // Results and flat fields that lie among the inputs are not inputs.
        let folder = identity_of(self.folder);
        let made = made_in(&self.record_path()).into_iter().map(|name| folder.join(name));
        let others: HashSet<_> = made.chain(plate.images().map(|it| identity_of(it))).collect();
        locations.retain(|it| !it.is_found || !others.contains(&it.identity));
        if locations.is_empty() {
            bail!(Value, "the inputs are all results of an earlier run here: choose another --out");
        }
        if let Some(names) = &plate.names {
            locations = grouped(locations, names, on_event)?;
        }
        let inputs = images_at(locations, self.reading.chosen_series(), task.time())?;
        plate.check_wells(&inputs).map(|()| inputs)
    }

    /// Fails, having changed nothing, if any output would replace what it must not.
    pub(super) fn plan(
        &self,
        task: &dyn Task,
        run: &Run,
        inputs: Vec<Input>,
        correction: Option<Correction>,
    ) -> Result<Plan> {
        let (suffixes, summaries) = (task.suffixes(), self.required_summaries());
        let lock = self.folder.exists().then(|| self.lock()).transpose()?;
        let mut record = Record::open(&self.record_path())?;
        record.forget_replaced();
        let names = self.names(&inputs, &suffixes, &record)?;
        let index = record.index();
        let outputs = || names.iter().flat_map(|it| &it.outputs);
        let tables = suffixes.iter().filter(|it| self.name.is_none() && it.ends_with(".csv"));
        let combined: Vec<_> = tables.map(|suffix| format!("{COMBINED}{suffix}")).collect();
        let files =
            inputs.chunk_by(|a, b| a.file.identity == b.file.identity).map(|it| &it[0].file);
        refuse_overwriting(
            files
                .flat_map(|file| file.companions.iter().chain([&file.path]))
                .chain(task.files())
                .chain(self.plate.images())
                .chain(self.plate.map.as_ref().map(|it| &it.path)),
            outputs()
                .map(|it| self.folder.join(it))
                .chain(combined.iter().map(|it| self.folder.join(it)))
                .chain(summaries.iter().map(|it| self.folder.join(it))),
        )?;
        let failed =
            record.entries().filter(|it| it.1.status == Status::Failed && it.0.is_like(run));
        let failed: HashSet<_> = failed.map(|it| it.1.key()).collect();
        let finished = inputs.iter().zip(&names).map(|(input, names)| {
            let may_skip = self.skips_existing && !failed.contains(&input.key());
            may_skip.then(|| finished_from(input, names, run, (&record, &index))).flatten()
        });
        let finished: Vec<_> = finished.collect();
        // Without the folder there is nothing to lose, and what another run puts there is looked at later.
        if lock.is_some() {
            for ((input, names), finished) in inputs.iter().zip(&names).zip(&finished) {
                // Skipping leaves alone the results that the user has corrected.
                let is_skipped = || finished.as_ref().is_some_and(|it| input.file.is_still(it));
                self.check_outputs(names, &index)
                    .or_else(|it| if is_skipped() { Ok(()) } else { Err(it) })?;
            }
            summaries.iter().try_for_each(|name| self.check_summary(name, &record))?;
            let has_others = || record.entries().any(|(_, entry)| !is_about(entry, &inputs[0]));
            for name in &combined {
                if is_many(&inputs) || record.combined_as(name).is_some() || has_others() {
                    self.check_combined(name, &record)?;
                }
            }
        }
        Ok(Plan { inputs, suffixes, combined, names, finished, correction })
    }

    pub(super) fn names(
        &self,
        inputs: &[Input],
        suffixes: &[String],
        record: &Record,
    ) -> Result<Vec<Names>> {
        let Some(name) = &self.name else { return Ok(assign(inputs, suffixes, record)) };
        if inputs.len() > inputs[0].siblings {
            bail!(
                Value,
                "--out names one file, and there are {} inputs: give a folder",
                inputs.len()
            );
        }
        let names = inputs.iter().map(|input| {
            let series = input.series.as_ref().filter(|_| input.siblings > 1);
            let name = series.map_or(name.clone(), |series| series.file_name_after(name));
            let mut names = Names::new(voxmill_io::stem_of(name.as_ref()), suffixes);
            names.outputs[0] = name;
            names
        });
        Ok(names.collect())
    }

    pub(super) fn check_combined(&self, name: &str, record: &Record) -> Result<()> {
        check_replaceable(&self.folder.join(name), record.combined_as(name), self.overwrites)
    }

    pub(super) fn check_outputs(&self, names: &Names, index: &Index) -> Result<()> {
        names.outputs.iter().try_for_each(|name| {
            let made = index.named(name).iter().filter_map(|it| it.fingerprint);
            check_replaceable(&self.folder.join(name), made, self.overwrites)
        })
    }
}

/// Whether the user asked for a batch, and not for one file.
pub(super) fn is_many(inputs: &[Input]) -> bool {
    inputs.len() > 1 || inputs.iter().any(|it| it.file.is_found)
}

/// What an input was when one run like this made all its outputs, if those are still there.
fn finished_from(
    input: &Input,
    names: &Names,
    run: &Run,
    (record, index): (&Record, &Index),
) -> Option<Fingerprint> {
    let made = index.named(&names.outputs[0]).iter().find(|it| it.fingerprint.is_some())?;
    let is_there = |name: &std::ffi::OsString| {
        made.entry.outputs.iter().any(|it| it.0 == *name) && record.path_of(name).exists()
    };
    let is_finished = made.run.is_like(run)
        && is_about(made.entry, input)
        && made.entry.time == input.time
        && made.entry.companions == input.file.companions_stamp
        && names.outputs.iter().all(is_there);
    made.entry.fingerprint.clone().filter(|_| is_finished)
}
