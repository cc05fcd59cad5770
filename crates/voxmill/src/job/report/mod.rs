//! `report.html`: one page about all the results in a folder. This side gathers the facts as JSON,
//! and the scripts in `page` show them.

mod sheet;

use super::combined::COMBINED;
use super::fingerprint::{Fingerprint, Role};
use super::plan::{Plan, is_many};
use super::record::{Entry, Record, Status};
use super::summaries::{IMAGES, TABLES};
use super::{Batch, Event};
use crate::Result;
use crate::internal::ErrorContext;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use sheet::Sheet;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};
use voxmill_base::paths::real_path;

pub(super) const REPORT: &str = "report.html";
/// The distributions of objects are drawn from at most so many.
const MOST_OBJECTS: usize = 8000;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

/// A staged file, and the place where it is to move.
type Move = (PathBuf, PathBuf);

#[derive(Serialize)]
struct Facts<'a> {
    folder: String,
    runs: Vec<Value>,
    /// About the folder as a whole.
    messages: &'a [String],
    images: Vec<Image<'a>>,
    /// By their files' names.
    tables: BTreeMap<String, Sheet>,
}

#[derive(Serialize)]
struct Image<'a> {
    file: String,
    series: Option<usize>,
    series_name: Option<&'a str>,
    time: Option<usize>,
    /// Its place among the runs, and in `images.csv`.
    run: usize,
    row: Option<usize>,
    /// The address of its overlay, and that file's size.
    picture: Option<(String, u64)>,
    error: Option<&'a str>,
    warnings: &'a [String],
    choices: Option<&'a Value>,
}

impl Batch<'_> {
    /// Writes it into `staging`, where the folder's `tables` wait. The results count for more than
    /// their report, so a failure is only a warning.
    pub(super) fn report(
        &self,
        plan: &Plan,
        record: &mut Record,
        (staging, tables): (&Path, &[Move]),
        messages: &[String],
        on_event: &mut dyn FnMut(Event),
    ) -> Option<Move> {
        let is_due = is_many(&plan.inputs)
            || current(record).len() > 1
            || [IMAGES, REPORT].iter().any(|it| record.summaries.contains_key(*it));
        if !is_due || self.name.is_some() {
            return None;
        }
        let (staged, target) = (staging.join(REPORT), record.path_of(REPORT));
        let written = self.check_summary(REPORT, record).and_then(|()| {
            let _ = fs::remove_file(&target);
            let page = page_of(&facts_of(record, self.folder, tables, messages)?)?;
            fs::write(&staged, page).map_err(|it| crate::Error::from(it).in_file(&target))?;
            Fingerprint::of(&staged, Role::Output)
        });
        match written {
            Ok(fingerprint) => {
                record.summaries.insert(REPORT.into(), fingerprint);
                Some((staged, target))
            }
            Err(error) => {
                on_event(Event::Warning(format!("the batch's {REPORT} was not written: {error}")));
                None
            }
        }
    }
}

fn page_of(facts: &Facts) -> Result<String> {
    // Without a "<", no name can end the script that holds it.
    let facts = serde_json::to_string(facts).map_err(io::Error::from)?.replace('<', "\\u003c");
    let script = concat!(
        include_str!("page/common.js"),
        include_str!("page/charts.js"),
        include_str!("page/gallery.js"),
        include_str!("page/plate.js"),
        include_str!("page/methods.js"),
        include_str!("page/main.js"),
    );
    let style = include_str!("page/style.css");
    Ok(format!(include_str!("page/index.html"), style = style, facts = facts, script = script))
}

/// The latest entry of each image, with its run's place. A name that was once mistyped is no image.
fn current(record: &Record) -> Vec<(usize, &Entry)> {
    let runs = record.runs.iter().enumerate();
    let entries = runs.flat_map(|(at, run)| run.files.iter().map(move |entry| (at, entry)));
    let (mut seen, last) = (HashSet::new(), record.runs.len().saturating_sub(1));
    let mut latest = Vec::from_iter(entries.rev().filter(|(run, entry)| {
        let counts = match entry.status {
            Status::Done => true,
            Status::Failed => *run == last || !entry.is_gone(),
            Status::Planned => false,
        };
        counts && seen.insert(entry.key())
    }));
    latest.reverse();
    latest
}

fn facts_of<'a>(
    record: &'a Record,
    folder: &Path,
    staged: &[Move],
    messages: &'a [String],
) -> Result<Facts<'a>> {
    let mut tables = BTreeMap::new();
    for (path, target) in staged {
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let sheet = match &*name {
            name if TABLES.contains(&name) => Sheet::read(path),
            name if name.starts_with(COMBINED) => Sheet::sampled(path, MOST_OBJECTS),
            _ => continue,
        };
        tables.insert(name.into_owned(), sheet.map_err(|it| it.in_file(target))?);
    }
    let rows = tables.get(IMAGES).map(rows_by_image).unwrap_or_default();
    let image = |(run, entry): (usize, &'a Entry)| {
        let input = entry.input.to_string_lossy().into_owned();
        let file = entry.given.clone().unwrap_or(input.clone());
        let row = |file: &String| rows.get(&(file.clone(), entry.series, entry.time)).copied();
        Image {
            series: entry.series,
            series_name: entry.series_name.as_deref(),
            time: entry.time,
            run,
            row: row(&input).or_else(|| row(&file)),
            picture: picture_of(entry, record),
            error: entry.error.as_deref(),
            warnings: &entry.warnings,
            choices: entry.choices.as_ref(),
            file,
        }
    };
    let images = current(record).into_iter().map(image).collect();
    let runs = record.runs.iter().map(|run| {
        let loaded = run.loaded.iter().filter_map(|it| Path::new(&*it.path).file_name());
        let loaded = Vec::from_iter(loaded.map(|it| it.to_string_lossy()));
        json!({"version": run.version, "device": run.device, "settings": run.settings, "loaded": loaded})
    });
    let folder = real_path(folder).file_name().unwrap_or_default().to_string_lossy().into();
    Ok(Facts { folder, runs: runs.collect(), messages, images, tables })
}

/// By file, series and time point.
fn rows_by_image(images: &Sheet) -> HashMap<(String, Option<usize>, Option<usize>), usize> {
    let key = |row| {
        let [series, time] = ["series", "frame"].map(|it| images.whole(it, row));
        Some(((images.text("file", row)?.to_owned(), series, time), row))
    };
    (0..images.rows).filter_map(key).collect()
}

fn picture_of(entry: &Entry, record: &Record) -> Option<(String, u64)> {
    let ending_in =
        |end: &[u8]| entry.outputs.iter().find(|it| it.as_encoded_bytes().ends_with(end));
    let name = ending_in(b".overlay.png").or_else(|| ending_in(b".png"))?;
    let bytes = record.path_of(name).metadata().ok()?.len();
    Some((percent_encode(name.as_encoded_bytes(), ESCAPED).to_string(), bytes))
}
