//! The tables with a row for each image, each well and each condition.

mod annotations;
mod statistics;
mod tables;

pub(super) use annotations::Annotations;

use super::combined::{self, Part};
use super::fingerprint::{Fingerprint, Role};
use super::guard::check_replaceable;
use super::plan::{Plan, is_many};
use super::plate::ESTIMATED;
use super::record::{Entry, Record, Status};
use super::{Batch, Event};
use crate::Result;
use crate::internal::ErrorContext;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

pub(super) const IMAGES: &str = "images.csv";
pub(super) const WELLS: &str = "wells.csv";
pub(super) const CONDITIONS: &str = "conditions.csv";
pub(super) const TABLES: [&str; 3] = [IMAGES, WELLS, CONDITIONS];

impl Batch<'_> {
    /// Those that the user has asked for by name or by a plate's options, and so must be written.
    pub(super) fn required_summaries(&self) -> Vec<&'static str> {
        let (plate, mut names) = (&self.plate, Vec::new());
        if plate.names.is_some() || plate.map.is_some() {
            names.extend([IMAGES, WELLS]);
        }
        names.extend(plate.map.is_some().then_some(CONDITIONS));
        names.extend(
            matches!(plate.flat_field, Some(super::FlatField::Estimated)).then_some(ESTIMATED),
        );
        if self.name.is_none() { names } else { Vec::new() }
    }

    pub(super) fn check_summary(&self, name: &str, record: &Record) -> Result<()> {
        let path = self.folder.join(name);
        if record.listed().any(|it| it.name.eq_ignore_ascii_case(name)) {
            voxmill_base::bail!(Value, "{}: is the result of one image", path.display());
        }
        check_replaceable(&path, record.summaries.get(name), self.overwrites)
    }

    /// Writes them into `staging`, and gives each with the place where it is to move.
    pub(super) fn summarise(
        &self,
        plan: &Plan,
        (tables, annotations): (&BTreeMap<String, Vec<Part>>, &Annotations),
        record: &mut Record,
        staging: &Path,
        on_event: &mut dyn FnMut(Event),
    ) -> Result<Vec<(PathBuf, PathBuf)>> {
        // Further tables, such as those of spots, are not counted.
        let plain = format!("{}.csv", combined::COMBINED);
        let own = plan.combined.iter().find(|it| **it == plain).or(plan.combined.first());
        let name = own.or(tables.keys().find(|it| **it == plain)).or(tables.keys().next());
        let parts = name.and_then(|it| tables.get(it)).map_or(&[][..], Vec::as_slice);
        let is_asked = is_many(&plan.inputs) || plan.inputs.iter().any(|it| it.place().is_some());
        let mut texts = BTreeMap::new();
        if name.is_some()
            && (parts.len() > 1
                || own.is_some() && is_asked
                || record.summaries.contains_key(IMAGES))
        {
            let mut images = [parts, &failures(record, parts, plan)].concat();
            combined::sort(
                &mut images,
                &Vec::from_iter(plan.inputs.iter().map(|it| &*it.file.identity)),
            );
            annotations.warnings().into_iter().for_each(|it| on_event(Event::Warning(it)));
            texts = tables::all(&images, annotations)?;
        }
        let estimate =
            plan.correction.as_ref().map(|it| it.estimated_image()).transpose()?.flatten();

        let mut moves = Vec::new();
        for name in TABLES.into_iter().chain(estimate.is_some().then_some(ESTIMATED)) {
            let (staged, target) = (staging.join(name), record.path_of(name));
            let is_due = texts.contains_key(name) || name == ESTIMATED;
            if !is_due && !record.summaries.contains_key(name) {
                continue;
            }
            if let Err(error) = self.check_summary(name, record) {
                on_event(Event::Warning(format!("the batch's {name} was not written: {error}")));
                continue;
            }
            let _ = fs::remove_file(&target);
            record.summaries.remove(name);
            let written = match (texts.get(name), &estimate) {
                (Some(text), _) => fs::write(&staged, text).map_err(Into::into),
                (None, Some(image)) if is_due => voxmill_io::write_unnamed(&staged, image),
                _ => continue,
            };
            let fingerprint = written.and_then(|()| Fingerprint::of(&staged, Role::Output));
            record.summaries.insert(name.into(), fingerprint.map_err(|it| it.in_file(&target))?);
            moves.push((staged, target));
        }
        Ok(moves)
    }
}

/// The images that have failed and have no table. A name that was once mistyped is no image.
fn failures(record: &Record, parts: &[Part], plan: &Plan) -> Vec<Part> {
    let measured = HashSet::<_>::from_iter(parts.iter().map(|it| it.entry.key()));
    let files = HashSet::<_>::from_iter(parts.iter().map(|it| &it.entry.input));
    let own = HashSet::<_>::from_iter(plan.inputs.iter().map(|it| it.key()));
    let is_listed = |entry: &&Entry| {
        let is_current = own.contains(&entry.key())
            || !entry.is_gone() && (entry.series.is_some() || !files.contains(&entry.input));
        entry.status == Status::Failed
            && !entry.superseded
            && !measured.contains(&entry.key())
            && is_current
    };
    record.entries().map(|it| it.1).filter(is_listed).map(|it| Part::of(it, true, None)).collect()
}
