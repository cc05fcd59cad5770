//! Names for the outputs, such that no two inputs share one.

use super::combined::COMBINED;
use super::input_file::{InputFile, Location};
use super::inputs::{Input, identity_of};
use super::record::{Entry, Index, Listed, Record};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use unicode_normalization::UnicodeNormalization;
use voxmill_base::address::is_address;
use voxmill_base::paths::allowed_name;
use voxmill_io::{is_store, stem_of};

/// A name or a path, which the record keeps whole even if it is not Unicode.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "StoredName", into = "StoredName")]
pub(super) struct Name(pub OsString);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredName {
    Text(String),
    Raw(OsString),
}

impl From<Name> for StoredName {
    fn from(name: Name) -> Self {
        name.0.into_string().map_or_else(Self::Raw, Self::Text)
    }
}

impl From<StoredName> for Name {
    fn from(stored: StoredName) -> Self {
        match stored {
            StoredName::Text(text) => Self(text.into()),
            StoredName::Raw(raw) => Self(raw),
        }
    }
}

impl std::ops::Deref for Name {
    type Target = OsStr;
    fn deref(&self) -> &OsStr {
        &self.0
    }
}

impl AsRef<OsStr> for Name {
    fn as_ref(&self) -> &OsStr {
        self
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// What one input's outputs are called.
#[derive(Clone, Default)]
pub(super) struct Names {
    pub stem: OsString,
    pub outputs: Vec<OsString>,
}

impl Names {
    pub fn new(stem: OsString, suffixes: &[String]) -> Self {
        Self { outputs: suffixes.iter().map(|it| joined(&[&stem, it.as_ref()])).collect(), stem }
    }
}

pub(super) fn joined(parts: &[&OsStr]) -> OsString {
    parts.iter().copied().collect()
}

/// Many file systems ignore letter case, and Apple's also whether an accent is a character of its own.
pub(super) fn folded(name: &OsStr) -> String {
    String::from_iter(name.to_string_lossy().to_uppercase().to_lowercase().nfd())
}

/// Whether an entry is about this input, which may have been moved since. A whole time series
/// includes each of its time points.
pub(super) fn is_about(entry: &Entry, input: &Input) -> bool {
    entry.key().series == input.key().series
        && input.time.is_none_or(|time| entry.time == Some(time))
        && is_about_file(entry, &input.file)
}

fn is_about_file(entry: &Entry, file: &InputFile) -> bool {
    let earlier = Path::new(&*entry.input);
    let has_moved = || match &entry.fingerprint {
        Some(fingerprint) => file.resembles(fingerprint) == Some(true),
        None => earlier.iter().rev().take(2).eq(file.identity.iter().rev().take(2)),
    };
    earlier == file.identity || entry.is_gone() && has_moved()
}

/// Whether a name is this input's or another's, if it is any's.
pub(super) fn is_own(name: &OsStr, input: &Input, record: &Record, index: &Index) -> Option<bool> {
    let stands = |it: &&Listed| it.fingerprint.is_none() || record.path_of(it.name).exists();
    let owners = index.named(name).iter().filter(stands);
    owners.map(|it| is_about(it.entry, input)).reduce(|all, own| all && own)
}

/// Each input's outputs. An input keeps the names that the record has for it.
pub(super) fn assign(inputs: &[Input], suffixes: &[String], record: &Record) -> Vec<Names> {
    let (names, index) = (|stem: &OsString| Names::new(stem.clone(), suffixes), record.index());
    let mut candidates = HashMap::new();
    for Input { file, .. } in inputs {
        candidates.entry(&file.identity).or_insert_with(|| stems_for(file));
    }
    let mut wanted = HashMap::<_, usize>::new();
    candidates.values().flatten().for_each(|stem| *wanted.entry(folded(stem)).or_default() += 1);
    let mut taken: HashSet<_> =
        names(&COMBINED.into()).outputs.iter().map(|it| folded(it)).collect();
    taken.extend(record.summaries.keys().cloned());
    let named = record.entries().map(|it| it.1).filter(|entry| entry.stem.is_some());
    let earlier: HashMap<_, _> = named.map(|entry| (entry.key(), entry)).collect();
    // Two inputs never share a stem, even if their outputs' suffixes differ.
    let mut by_stem = HashMap::<_, Vec<_>>::new();
    for listed in record.listed() {
        listed.entry.stem.iter().for_each(|it| by_stem.entry(folded(it)).or_default().push(listed));
    }

    // If another file has a name that one series would get, none of the series uses that stem.
    let mut clashing = HashSet::new();
    for input in inputs.iter().filter(|it| it.series.is_some() || it.time.is_some()) {
        for stem in &candidates[&input.file.identity] {
            let mut owners = by_stem.get(&folded(&forms_of(stem, input)[0])).into_iter().flatten();
            if owners.any(|it| !is_about_file(it.entry, &input.file)) {
                clashing.insert((&input.file.identity, stem));
            }
        }
    }

    let choose = |input: &Input| {
        let is_own = |name: &OsStr| is_own(name, input, record, &index);
        let owners = |stem: &OsStr| {
            by_stem.get(&folded(stem)).into_iter().flatten().map(|it| is_own(it.name))
        };
        // A series that the file now calls otherwise is another image.
        let is_same = |entry: &&&Entry| {
            entry.series_name.as_deref().is_none_or(|name| Some(name) == input.series_name())
        };
        let kept = earlier.get(&input.key()).filter(is_same).and_then(|it| it.stem.clone());
        let stems = &candidates[&input.file.identity];
        let forms = |stem: &OsString| forms_of(stem, input);
        let moved = stems.iter().flat_map(|stem| [stem.clone()].into_iter().chain(forms(stem)));
        let moved = moved.filter(|stem| owners(stem).any(|it| it == Some(true)));
        let is_distinct = |stem: &&OsString| {
            wanted[&folded(stem)] == 1 && !clashing.contains(&(&input.file.identity, *stem))
        };
        let distinct = stems.iter().filter(is_distinct).flat_map(forms);
        let numbered = (1..).map(|number| joined(&[&stems[0], format!("_{number}").as_ref()]));
        let numbered = numbered.map(|stem| forms(&stem)[1].clone());
        let choices = kept.map(|it| it.0).into_iter().chain(moved).chain(distinct).chain(numbered);
        let is_free = |it: &Names| {
            let mut all = it.outputs.iter().map(|name| is_own(name)).chain(owners(&it.stem));
            it.outputs.iter().all(|name| !taken.contains(&folded(name)))
                && all.all(|it| it != Some(false))
        };
        let chosen = choices.map(|stem| names(&stem)).find(is_free).unwrap_or_default();
        taken.extend(chosen.outputs.iter().map(|name| folded(name)));
        chosen
    };
    inputs.iter().map(choose).collect()
}

/// An input's usual stem, and the one for when another series or time point of its file has taken
/// that. A series or time point that was chosen alone usually has just the file's stem.
fn forms_of(stem: &OsStr, input: &Input) -> [OsString; 2] {
    let with_series = input.series.as_ref().map_or(stem.to_owned(), |it| it.stem_after(stem));
    let time = input.time.map_or(String::new(), |time| format!("_t{time}"));
    let full = joined(&[&with_series, time.as_ref()]);
    [if input.siblings == 1 { stem.to_owned() } else { with_series }, full]
}

/// The stem, and then the same with the folder or the extension that might tell it from others.
fn stems_for(input: &Location) -> Vec<OsString> {
    let is_plain = input.path.file_name().is_some() && !is_address(&input.path);
    let path = if is_plain && input.set.is_none() { &input.path } else { &input.identity };
    let is_stack = input.set.is_some() || path.is_dir() && !is_store(path);
    let stem =
        if is_stack { path.file_name().unwrap_or_default().to_owned() } else { stem_of(path) };
    let folder = path.parent().map(|it| identity_of(&it.join("."))).unwrap_or_default();
    let longer = [
        folder.file_name().map(|folder| joined(&[folder, "_".as_ref(), &stem])),
        path.extension()
            .filter(|_| input.set.is_none())
            .map(|extension| joined(&[&stem, "_".as_ref(), extension])),
    ];
    [stem].into_iter().chain(longer.into_iter().flatten()).map(allowed_name).collect()
}
