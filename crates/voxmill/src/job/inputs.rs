//! From what the user typed to a list of images.

use super::input_file::{InputFile, Location};
use super::plate::{Place, files_under};
use super::series::{Series, Subject};
use crate::Result;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use voxmill_base::address::{is_address, redacted};
use voxmill_base::ordered::in_order;
use voxmill_base::paths::{real_path, usual_form};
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

    /// A well that the file states counts before one in its name.
    pub fn place(&self) -> Option<Place> {
        let stated = self.file.series_places.get(self.key().series).cloned().flatten();
        match (stated, self.file.place.clone()) {
            (Some(stated), Some(named)) => {
                Some(Place { plate: named.plate, fields: named.fields, ..stated })
            }
            (stated, named) => stated.or(named),
        }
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
        location.set.is_none()
            && !covered.is_empty()
            && location.identity.ancestors().any(|it| covered.contains(it))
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
                lock(&covered).extend(others.filter(|_| file.set.is_none()).cloned());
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

/// The same for every way to write a path or an address.
pub(super) fn identity_of(path: &Path) -> PathBuf {
    if is_address(path) { redacted(path).into_owned() } else { real_path(path) }
}

/// What a folder stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Folders {
    Stacks,
    Images,
    /// The images in it, and in the folders within it.
    Trees,
}

/// Each file once. What names none stays, so that reading it reports why.
pub(super) fn expand(typed: &[PathBuf], folders: Folders) -> Result<Vec<Location>> {
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for given in typed {
        for matched in matches_of(given) {
            let is_batch = matched.is_dir() && !is_store(&matched) && folders != Folders::Stacks;
            let within = match (is_batch, folders) {
                (false, _) => None,
                (true, Folders::Trees) => Some(files_under(&matched)?),
                (true, _) => images_in(&matched).ok(),
            };
            for path in within.filter(|it| !it.is_empty()).unwrap_or(vec![matched]) {
                let is_found = path != *given;
                let location = Location::new(path, is_found);
                inputs.extend(seen.insert(location.identity.clone()).then_some(location));
            }
        }
    }
    Ok(inputs)
}

/// Not every shell expands patterns, and none does within quotes.
fn matches_of(given: &Path) -> Vec<PathBuf> {
    let options = glob::MatchOptions {
        case_sensitive: !cfg!(windows),
        require_literal_leading_dot: true,
        ..glob::MatchOptions::new()
    };
    let found = |pattern: &str| {
        Vec::from_iter(glob::glob_with(pattern, options).into_iter().flatten().flatten())
    };
    let (usual, mut paths) = (usual_form(given.to_owned()), Vec::new());
    if let Some(pattern) = usual.to_str().filter(|_| !given.exists()) {
        paths = found(pattern);
        // To Windows's shells brackets are ordinary letters, as in `plate [1]\*.tif`.
        if paths.is_empty() && pattern.contains('[') {
            paths = found(&pattern.replace('[', "[[]"));
        }
    }
    natural_order(&mut paths);
    if paths.is_empty() { vec![given.to_owned()] } else { paths }
}
