//! From what the user typed to a list of images.

use super::input_file::{InputFile, Location};
use super::series::{Series, Subject};
use crate::Result;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use voxmill_base::address::{is_address, redacted};
use voxmill_base::ordered::in_order;
use voxmill_base::{interrupt, lock, threads};
use voxmill_io::{images_in, is_store, natural_order};

/// So many files stay open from their listing to their turn. A process may not keep all.
const KEPT_OPEN: usize = 8;

/// One image: a file's only one, or one of its series.
pub(super) struct Input {
    pub file: Arc<InputFile>,
    pub series: Option<Series>,
    /// The only time point that is worked on.
    pub time: Option<usize>,
    /// How many of the batch's inputs are in the same file.
    pub siblings: usize,
}

/// What tells an input from any other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key<'a> {
    /// The file's identity.
    pub file: &'a OsStr,
    pub series: usize,
    pub time: Option<usize>,
}

impl Input {
    pub fn key(&self) -> Key<'_> {
        let series = self.series.as_ref().map_or(0, |it| it.number);
        Key { file: self.file.identity.as_os_str(), series, time: self.time }
    }

    pub fn series_name(&self) -> Option<&str> {
        self.series.as_ref()?.name.as_deref()
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject { path: &self.file.path, series: self.series.as_ref() }
    }
}

/// The images in some files: each series, or the `chosen` one. A data set of several files counts
/// once.
pub(super) fn images_at(
    locations: Vec<Location>,
    chosen: Option<usize>,
    time: Option<usize>,
) -> Result<Vec<Input>> {
    let covered = Mutex::new(HashSet::<PathBuf>::new());
    let is_covered = |location: &Location| {
        let covered = lock(&covered);
        !covered.is_empty() && location.identity.ancestors().any(|it| covered.contains(it))
    };
    let survey = |_, (index, location): (usize, Location)| {
        (!is_covered(&location)).then(|| InputFile::survey(location, index < KEPT_OPEN))
    };
    let threads = threads::count()?.min(locations.len());
    let files =
        in_order(locations.into_iter().enumerate(), [threads, 4 * threads], survey, |all| {
            let mut files = Vec::new();
            for file in all.flatten().filter(|file| !is_covered(file)) {
                let others = file.companions.iter().filter(|it| !file.identity.starts_with(it));
                lock(&covered).extend(others.cloned());
                files.push(file);
            }
            interrupt::check().map(|()| files)
        })?;
    // A part may come before the file that describes the whole.
    let inputs = files.into_iter().filter(|file| !is_covered(file)).flat_map(|file| {
        let all = Series::list(&file.series_names, chosen);
        let (file, siblings) = (Arc::new(file), all.len());
        all.into_iter().map(move |series| Input { file: file.clone(), series, time, siblings })
    });
    Ok(inputs.collect())
}

/// A path without links or dots, even if its last parts do not exist yet.
pub(super) fn identity_of(path: &Path) -> PathBuf {
    if is_address(path) {
        return redacted(path).into_owned();
    }
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => identity_of(parent).join(name),
        (Some(parent), None) => identity_of(parent).parent().unwrap_or(&path).to_owned(),
        _ => path.clone(),
    })
}

/// Each file once. What names none stays, so that reading it reports why.
pub(super) fn expand(typed: &[PathBuf], folders_are_stacks: bool) -> Vec<Location> {
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for given in typed {
        for matched in matches_of(given) {
            let is_batch = matched.is_dir() && !is_store(&matched) && !folders_are_stacks;
            let within =
                is_batch.then(|| images_in(&matched).ok()).flatten().filter(|it| !it.is_empty());
            for path in within.unwrap_or(vec![matched]) {
                let (identity, is_found) = (identity_of(&path), path != *given);
                inputs.extend(seen.insert(identity.clone()).then_some(Location {
                    path,
                    identity,
                    is_found,
                }));
            }
        }
    }
    inputs
}

/// Not every shell expands patterns, and none does within quotes.
fn matches_of(given: &Path) -> Vec<PathBuf> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let pattern = given.to_str().filter(|_| !given.exists());
    let found = pattern.and_then(|pattern| glob::glob_with(pattern, options).ok());
    let mut paths: Vec<_> = found.into_iter().flatten().flatten().collect();
    natural_order(&mut paths);
    if paths.is_empty() { vec![given.to_owned()] } else { paths }
}
