//! Hidden files and folders that go unless they are kept, even if a signal ends the process.

use crate::in_use::patiently;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, io};
use voxmill_base::lock;

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A file, or a folder with all that is in it, which goes when this is dropped.
#[derive(Debug)]
pub struct TempFile(PathBuf);

impl TempFile {
    /// `create` makes the file or folder, and gives its path.
    pub(crate) fn new<T, E>(
        create: impl FnOnce() -> Result<(T, PathBuf), E>,
    ) -> Result<(T, Self), E> {
        let mut paths = lock(&PATHS);
        let (made, path) = create()?;
        paths.insert(path.clone());
        Ok((made, Self(path)))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Says whether it is to stay.
    pub(crate) fn keep(&self, stays: bool) {
        let mut paths = lock(&PATHS);
        if stays {
            paths.remove(&self.0)
        } else {
            paths.insert(self.0.clone())
        };
    }
}

impl Drop for TempFile {
    fn drop(&mut self) {
        let mut paths = lock(&PATHS);
        if paths.remove(&self.0) {
            let _ = patiently(|| remove(&self.0));
        }
    }
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

/// Runs a short step that [`abandon_writing`] must find either done or not begun: one that moves
/// results into place, or could make a removed folder anew. It must drop no [`TempFile`].
pub fn atomically<R>(step: impl FnOnce() -> R) -> R {
    let _paths = lock(&PATHS);
    step()
}

/// Removes every temporary file, and holds up all writers while `end` ends the process.
pub fn abandon_writing(end: impl FnOnce()) {
    let paths = lock(&PATHS);
    for path in paths.iter() {
        // Another thread may add a file to a folder until that is gone. On Windows, one that it has
        // open may keep the folder from ever going.
        let start = Instant::now();
        while remove(path).is_err_and(|cause| cause.kind() == io::ErrorKind::DirectoryNotEmpty)
            && start.elapsed() < Duration::from_secs(5)
        {}
    }
    end();
}
