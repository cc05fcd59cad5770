//! An input file, which is opened and hashed once however many series it has.

use super::fingerprint::{Fingerprint, Role};
use super::inputs::identity_of;
use super::plate::{FileSet, Place, places_of_series};
use super::series::series_names;
use crate::Result;
use crate::internal::ErrorContext;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use twox_hash::XxHash3_64;
use voxmill_base::{error, lock};
use voxmill_io::Contents;

/// A path that the user typed, or that a folder or a pattern led to.
pub(super) struct Location {
    /// As the user would write it.
    pub path: PathBuf,
    /// The same for every way to write it.
    pub identity: PathBuf,
    /// Whether it came from a folder or a pattern.
    pub is_found: bool,
    /// What its name says.
    pub place: Option<Place>,
    /// The image that it is the first file of, with the identities of the others. `identity` is then
    /// the image's own.
    pub set: Option<(FileSet, Vec<PathBuf>)>,
}

impl Location {
    pub fn new(path: PathBuf, is_found: bool) -> Self {
        Self { identity: identity_of(&path), path, is_found, place: None, set: None }
    }

    fn contents(&self) -> Result<Contents> {
        self.set.as_ref().map_or_else(|| voxmill_io::open(&self.path), |it| it.0.open(&self.path))
    }
}

pub(super) struct InputFile {
    pub location: Location,
    /// One for each series, or none if it cannot be opened.
    pub series_names: Vec<Option<String>>,
    /// The same for a file that holds a plate.
    pub series_places: Vec<Option<Place>>,
    /// The identities of its data set's other files.
    pub companions: Vec<PathBuf>,
    /// A hash of their sizes and times.
    pub companions_stamp: Option<String>,
    opened: Mutex<Option<Result<Arc<Opened>>>>,
    /// How many of its series are done with.
    finished: AtomicUsize,
    /// Whether it matched each fingerprint that it was compared with.
    comparisons: Mutex<Vec<(Comparison, Fingerprint, Option<bool>)>>,
}

pub(super) struct Opened {
    pub contents: Contents,
    begun: Result<Fingerprint>,
    completed: OnceLock<Result<Fingerprint>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Comparison {
    Matches,
    Resembles,
}

impl Opened {
    fn new(location: &Location) -> Result<Arc<Self>> {
        // Before the headers, so that a file which is still being written counts as changed later.
        let begun = Fingerprint::begun(&location.path);
        Ok(Arc::new(Self { contents: location.contents()?, begun, completed: OnceLock::new() }))
    }

    /// Best asked for after reading pixels, when the file is likely to be in the system's cache.
    pub fn fingerprint(&self, path: &Path) -> Result<Fingerprint> {
        self.completed.get_or_init(|| self.begun.clone()?.completed(path)).clone()
    }
}

impl InputFile {
    /// Reads the headers. Unless it `stays_open`, they are read again when its turn comes.
    pub fn survey(location: Location, stays_open: bool) -> Self {
        let survey = |contents: &Contents| {
            let files = contents.files().iter().map(|it| identity_of(it));
            let others = files.filter(|it| *it != location.identity).collect();
            (series_names(contents), places_of_series(contents, &location.identity), others)
        };
        let surveyed = match (&location.set, stays_open) {
            (Some((_, others)), _) => Ok(((vec![None], Vec::new(), others.clone()), None)),
            (None, true) => Opened::new(&location).map(|it| (survey(&it.contents), Some(Ok(it)))),
            (None, false) => location.contents().map(|it| (survey(&it), None)),
        };
        let ((series_names, series_places, companions), opened): ((_, _, Vec<_>), _) =
            surveyed.unwrap_or_else(|error| (Default::default(), Some(Err(error))));
        Self {
            location,
            series_names,
            series_places,
            companions_stamp: stamp_of(&companions),
            companions,
            opened: Mutex::new(opened),
            finished: AtomicUsize::new(0),
            comparisons: Mutex::default(),
        }
    }

    pub fn open(&self) -> Result<Arc<Opened>> {
        let path = &self.location.path;
        let reopen = || {
            let opened = Opened::new(&self.location)?;
            if series_names(&opened.contents) != self.series_names {
                return Err(error!(Io, "has changed since the batch began").in_file(path));
            }
            Ok(opened)
        };
        lock(&self.opened).get_or_insert_with(reopen).clone()
    }

    /// Opens it before its turn. A file with one image does not stay open.
    pub fn peek(&self) -> Result<Arc<Opened>> {
        if self.series_names.len() > 1 { self.open() } else { Opened::new(&self.location) }
    }

    /// Notes that one of the batch's `count` series is done with. The last one closes the file.
    pub fn finish_one_of(&self, count: usize) {
        if self.finished.fetch_add(1, Ordering::AcqRel) + 1 == count {
            lock(&self.opened).take();
        }
    }

    /// Whether it is sure to hold the same.
    pub fn is_still(&self, earlier: &Fingerprint) -> bool {
        self.compare(Comparison::Matches, earlier) == Some(true)
    }

    /// See [`Fingerprint::resembles`].
    pub fn resembles(&self, earlier: &Fingerprint) -> Option<bool> {
        self.compare(Comparison::Resembles, earlier)
    }

    fn compare(&self, kind: Comparison, earlier: &Fingerprint) -> Option<bool> {
        let mut known = lock(&self.comparisons);
        if let Some(found) = known.iter().find(|it| it.0 == kind && it.1 == *earlier) {
            return found.2;
        }
        let answer = match kind {
            Comparison::Matches => earlier.matches(&self.location.path, Role::Input),
            Comparison::Resembles => earlier.resembles(&self.location.path),
        };
        known.push((kind, earlier.clone(), answer));
        answer
    }
}

impl std::ops::Deref for InputFile {
    type Target = Location;
    fn deref(&self) -> &Location {
        &self.location
    }
}

fn stamp_of(paths: &[PathBuf]) -> Option<String> {
    let mut hasher = XxHash3_64::new();
    for fingerprint in paths.iter().flat_map(|path| Fingerprint::begun(path)) {
        hasher.write(fingerprint.key().as_bytes());
    }
    (!paths.is_empty()).then(|| format!("{:016x}", hasher.finish()))
}
