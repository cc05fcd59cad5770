//! The record beside the results, which says what made each of them.

use super::combined::{self, COMBINED};
use super::fingerprint::{Fingerprint, Role};
use super::inputs::Key;
use super::naming::{Name, folded};
use super::plate::Place;
use crate::internal::ErrorContext;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};
use voxmill_base::address::is_address;
use voxmill_base::bail;

const FORMAT: u64 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(skip)]
    path: PathBuf,
    format: u64,
    /// Those that still have results in the folder, the oldest first.
    pub runs: Vec<Run>,
    /// The tables that join the others. It is missing from the records of 0.1.0.
    pub combined: Option<BTreeMap<String, Fingerprint>>,
    /// The other files that are about the folder as a whole, such as `images.csv`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub summaries: BTreeMap<String, Fingerprint>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Run {
    pub version: String,
    pub device: String,
    pub settings: Value,
    /// The files that the steps loaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loaded: Vec<Loaded>,
    pub files: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Loaded {
    pub path: Name,
    pub fingerprint: Fingerprint,
}

/// What became of one input.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub input: Name,
    /// As the user wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<String>,
    /// Which of the file's several images it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series_name: Option<String>,
    /// The only time point that was worked on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<usize>,
    /// Of an image that `--names` made of files. `input` is then no file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_file: Option<Name>,
    /// Whether a later run made other images of its files, so that the tables leave it out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub superseded: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// How many time points were worked on, if several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<usize>,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
    /// A hash of the sizes and times of its data set's other files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub companions: Option<String>,
    /// What its outputs' names start with. It is missing from the records of 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stem: Option<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Name>,
    /// One for each output, once they are made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_fingerprints: Vec<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Which of its run's several devices made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choices: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    /// Its outputs' names are taken, so that no other run gives them to another input.
    #[default]
    Planned,
    Done,
    Failed,
}

/// An output that the record lists.
#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    pub run: &'a Run,
    pub entry: &'a Entry,
    pub name: &'a OsStr,
    /// Nothing if it is only planned.
    pub fingerprint: Option<&'a Fingerprint>,
}

/// The listed outputs by their names, whatever their letter case.
pub(super) struct Index<'a>(HashMap<String, Vec<Listed<'a>>>);

impl Record {
    /// An empty one if there is none.
    pub fn open(path: &Path) -> Result<Self> {
        let mut record =
            Self { format: FORMAT, combined: Some(BTreeMap::new()), ..Self::default() };
        if path.is_file() {
            let bytes = fs::read(path).map_err(|cause| Error::from(cause).in_file(path))?;
            record = serde_json::from_slice(&bytes).unwrap_or_default();
        }
        if record.format != FORMAT {
            bail!(
                Format,
                "{}: is not a record that this version knows: move it, or choose another --out",
                path.display()
            );
        }
        record.path = path.to_owned();
        record.add_fingerprints();
        record.runs.iter_mut().for_each(Run::move_selection_to_entries);
        Ok(record)
    }

    /// 0.1.0 kept none, so its outputs are taken as they are now. Its inputs stay unknown.
    fn add_fingerprints(&mut self) {
        let path = self.path.clone();
        for run in &mut self.runs {
            for entry in run.files.iter_mut().filter(|it| it.stem.is_none()) {
                let Some(first) = entry.outputs.first() else { continue };
                let stem = voxmill_io::stem_of(first.as_ref());
                let is_labels = run.settings["command"] == "segment";
                let stem =
                    if is_labels { Path::new(&stem).with_extension("").into() } else { stem };
                entry.stem = Some(Name(stem));
                let present = entry.outputs.iter().filter_map(|name| {
                    Some((name.clone(), Fingerprint::unread(&path.with_file_name(name))?))
                });
                (entry.outputs, entry.output_fingerprints) = present.unzip();
                // An interrupted run had written the outputs that are there.
                entry.status = Status::Done;
            }
        }
        if self.combined.is_none() {
            let suffixes: HashSet<_> = self.listed().filter_map(|it| it.table_suffix()).collect();
            let tables = suffixes.into_iter().filter_map(|suffix| {
                let name = format!("{COMBINED}{suffix}");
                let path = Some(self.path_of(&name)).filter(|it| combined::has_file_column(it))?;
                Some((name, Fingerprint::unread(&path)?))
            });
            self.combined = Some(tables.collect());
        }
    }

    pub fn path_of(&self, name: impl AsRef<OsStr>) -> PathBuf {
        self.path.with_file_name(name)
    }

    pub fn combined_as(&self, name: &str) -> Option<&Fingerprint> {
        self.combined.as_ref()?.get(name)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Run, &Entry)> {
        self.runs.iter().flat_map(|run| run.files.iter().map(move |entry| (run, entry)))
    }

    pub fn listed(&self) -> impl Iterator<Item = Listed<'_>> {
        self.entries().flat_map(|(run, entry)| {
            entry.outputs.iter().enumerate().map(move |(index, name)| Listed {
                run,
                entry,
                name,
                fingerprint: entry.output_fingerprints.get(index),
            })
        })
    }

    /// The names of the results that have been made.
    pub fn made(&self) -> impl Iterator<Item = &OsStr> {
        let outputs = self.listed().filter(|it| it.fingerprint.is_some()).map(|it| it.name);
        outputs.chain(self.summaries.keys().map(OsStr::new))
    }

    pub fn index(&self) -> Index<'_> {
        let mut index = HashMap::<_, Vec<_>>::new();
        self.listed().for_each(|it| index.entry(folded(it.name)).or_default().push(it));
        Index(index)
    }

    /// Whether the file in the folder is the one that was made.
    pub fn holds(&self, output: &Listed) -> bool {
        let path = self.path_of(output.name);
        output.fingerprint.and_then(|it| it.matches(&path, Role::Output)) == Some(true)
    }

    /// Notes entries of a run that has no files yet, as the latest. Each takes the place of its
    /// input's plan or failure. Results stay listed until they are gone: see [`Self::forget_replaced`].
    pub fn add(&mut self, run: &Run, entries: Vec<Entry>) {
        let found = self.runs.iter().position(|it| it.device == run.device && it.is_like(run));
        let mut run = found.map_or_else(|| run.clone(), |at| self.runs.remove(at));
        let owned_key = |entry: &Entry| (entry.input.clone(), entry.key().series, entry.time);
        let inputs: HashSet<_> = entries.iter().map(Entry::key).collect();
        let is_superseded = |it: &Entry| it.status != Status::Done && inputs.contains(&it.key());
        self.runs.iter_mut().for_each(|other| other.files.retain(|it| !is_superseded(it)));
        let places = run.files.iter().enumerate().filter(|it| is_superseded(it.1));
        let mut places: HashMap<_, _> = places.map(|(at, it)| (owned_key(it), at)).collect();
        for entry in entries {
            match places.remove(&owned_key(&entry)) {
                Some(at) => run.files[at] = entry,
                None => run.files.push(entry),
            }
        }
        self.runs.push(run);
    }

    /// A result is listed before it is moved into place, beside the one that it replaces, so that
    /// either is known after a crash. This keeps the one that is there.
    pub fn forget_replaced(&mut self) {
        let mut counts = HashMap::<_, usize>::new();
        let made = self.listed().filter(|it| it.fingerprint.is_some());
        made.for_each(|it| *counts.entry(it.name.to_owned()).or_default() += 1);
        counts.retain(|_, count| *count > 1);
        let mut found = HashSet::new();
        self.retain_outputs(|path, name, fingerprint| {
            let Some(left) = counts.get_mut(name) else { return true };
            *left -= 1;
            !found.contains(name)
                && (*left == 0 || fingerprint.matches(path, Role::Output) == Some(true))
                && found.insert(name.to_owned())
        });
    }

    /// Forgets the outputs that `keeps` refuses, asking about the latest first.
    pub fn retain_outputs(&mut self, mut keeps: impl FnMut(&Path, &OsStr, &Fingerprint) -> bool) {
        for run in self.runs.iter_mut().rev() {
            for entry in run.files.iter_mut().rev().filter(|it| it.status == Status::Done) {
                let outputs = entry.outputs.drain(..).zip(entry.output_fingerprints.drain(..));
                (entry.outputs, entry.output_fingerprints) = outputs
                    .filter(|(name, it)| keeps(&self.path.with_file_name(name), name, it))
                    .unzip();
            }
            run.files.retain(|it| it.status == Status::Failed || !it.outputs.is_empty());
        }
        self.runs.retain(|run| !run.files.is_empty());
    }

    /// Writes it into a staging folder, and gives the step that puts it in place.
    pub fn staged(&self, staging: &Path) -> Result<impl FnOnce() -> Result<()>> {
        let (staged, failure) =
            (staging.join("record"), |it: io::Error| Error::from(it).in_file(&self.path));
        let text = serde_json::to_string_pretty(self).map_err(io::Error::from);
        text.and_then(|text| fs::write(&staged, text + "\n")).map_err(failure)?;
        Ok(move || voxmill_io::rename(staged, &self.path).map_err(failure))
    }
}

/// The names of the files that a record says voxmill made. None if it cannot be read.
pub(super) fn made_in(path: &Path) -> HashSet<OsString> {
    Record::open(path).map_or(HashSet::new(), |it| it.made().map(OsStr::to_owned).collect())
}

impl Entry {
    pub fn is_gone(&self) -> bool {
        let input = Path::new(&*self.input);
        !is_address(input)
            && !input.parent().filter(|_| self.first_file.is_some()).unwrap_or(input).exists()
    }

    pub fn key(&self) -> Key<'_> {
        Key { file: &self.input, series: self.series.unwrap_or(0), time: self.time }
    }
}

impl Run {
    /// Earlier records have `--series` and `--time` among a run's settings. They say what an input
    /// is, and not how it was worked on.
    fn move_selection_to_entries(&mut self) {
        let take = |settings: &mut Value, name: &str| -> Option<usize> {
            settings.as_object_mut()?.remove(name)?.as_u64()?.try_into().ok()
        };
        let series = self.settings.get_mut("reading").and_then(|it| take(it, "series"));
        let time = take(&mut self.settings, "time");
        for entry in &mut self.files {
            (entry.series, entry.time) = (entry.series.or(series), entry.time.or(time));
        }
    }

    /// Whether the two make the same of the same input.
    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|run| run.loaded.iter().map(|it| it.fingerprint.key()));
        (&self.version, &self.settings) == (&other.version, &other.settings) && own.eq(others)
    }
}

impl Listed<'_> {
    /// What follows the stem in a table's name.
    pub fn table_suffix(&self) -> Option<String> {
        let stem = self.entry.stem.as_ref()?.as_encoded_bytes();
        let suffix = str::from_utf8(self.name.as_encoded_bytes().strip_prefix(stem)?).ok()?;
        (suffix.ends_with(".csv") && self.fingerprint.is_some()).then(|| suffix.to_owned())
    }
}

impl<'a> Index<'a> {
    pub fn named(&self, name: &OsStr) -> &[Listed<'a>] {
        self.0.get(&folded(name)).map_or(&[], Vec::as_slice)
    }
}
