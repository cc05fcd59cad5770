//! Writing an image box by box, in a hidden folder until it is whole.

use crate::flat::Spread;
use crate::sink::{HIDDEN, check_replaceable, put_in_place, resolved};
use crate::tiff::deflated;
use crate::{
    FolderLock, Header, Image, SharedStaging, Target, TempFile, atomically, flat, stem_of, tiff,
    zarr,
};
use serde_json::{Value, json};
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use voxmill_base::boxes::{Region, Strided, shape_of};
use voxmill_base::{HostBytes, Result, lock};

/// The version of an unfinished folder's layout.
const FORMAT: u64 = 1;

/// An image that is being written. Several threads may each put their own boxes.
pub struct Canvas {
    header: Header,
    surface: Surface,
    staged: Staged,
}

enum Surface {
    Flat(flat::Surface),
    Deflated(deflated::Surface),
    Zarr(zarr::Surface),
    /// For a format that can only be encoded whole.
    Memory(Mutex<HostBytes>),
}

/// A hidden folder with a result. It goes when this is dropped, unless a later run can resume it.
#[derive(Debug)]
pub struct Staged {
    /// Dropped first, since Windows removes no open file.
    _lock: File,
    folder: TempFile,
    result: PathBuf,
    can_resume: bool,
    /// Held while the folder goes, so that no other run takes it over meanwhile.
    turn: Option<FolderLock>,
}

impl Drop for Staged {
    fn drop(&mut self) {
        self.turn = self.folder.path().parent().and_then(|it| FolderLock::acquire(it).ok());
    }
}

impl Canvas {
    /// `run` says all that decides the pixels. The chunks of a Zarr store that the same run left
    /// unfinished are kept.
    pub fn create(path: &Path, header: &Header, run: Option<&Value>) -> Result<Self> {
        let (target, name) = (Target::of(path)?, stem_of(path).to_string_lossy().into_owned());
        target.check(header)?;
        check_replaceable(path)?;
        let run = run.filter(|_| target == Target::OmeZarr);
        let run = run.map(|run| json!({"format": FORMAT, "run": run, "image": header.to_string()}));
        let staged = Staged::open(path, run.as_ref())?;
        let flat = |spread: Spread| {
            flat::Surface::create(&staged.result, header, spread).map(Surface::Flat)
        };
        let surface = match target {
            Target::Npy => flat(flat::npy_spread(header))?,
            Target::Tiff | Target::OmeTiff if deflated::holds_labels(header, &name) => {
                let strips = deflated::Strips::new(header, &name, target == Target::OmeTiff)?;
                Surface::Deflated(deflated::Surface::create(staged.result.clone(), strips)?)
            }
            Target::Tiff | Target::OmeTiff => {
                flat(tiff::spread(header, &name, target == Target::OmeTiff)?)?
            }
            Target::OmeZarr => Surface::Zarr(zarr::Surface::new(&staged.result, header, &name)?),
            Target::Png => Surface::Memory(Mutex::new(HostBytes::zeroed(header.checked_size()?)?)),
        };
        staged.folder.keep(staged.can_resume);
        Ok(Self { header: header.clone(), surface, staged })
    }

    /// A box must start at a multiple of these lengths, and end at one or at the image's edge.
    pub fn grain(&self) -> Vec<usize> {
        match &self.surface {
            Surface::Zarr(surface) => surface.grain(),
            _ => vec![1; self.header.shape.len()],
        }
    }

    /// Whether an earlier run has written a box.
    pub fn has(&self, region: &Region) -> bool {
        matches!(&self.surface, Surface::Zarr(surface) if surface.has(region))
    }

    /// Writes a box from its elements in C order.
    pub fn put(&self, region: &Region, bytes: &[u8]) -> Result<()> {
        let size = self.header.dtype.size();
        match &self.surface {
            Surface::Flat(surface) => surface.put(region, bytes),
            Surface::Deflated(surface) => surface.put(region, bytes),
            Surface::Zarr(surface) => surface.put(region, bytes),
            Surface::Memory(pixels) => {
                let places = Strided::dense(&self.header.shape, size).cut(region);
                Strided::dense(&shape_of(region), size).copy(bytes, &places, &mut lock(pixels));
                Ok(())
            }
        }
    }

    /// Completes the result, once every box is written.
    pub fn finish(self) -> Result<Staged> {
        match self.surface {
            Surface::Flat(_) => {}
            Surface::Deflated(surface) => surface.finish()?,
            Surface::Zarr(surface) => surface.finish()?,
            Surface::Memory(pixels) => {
                let data = std::mem::take(&mut *lock(&pixels));
                crate::write_unnamed(&self.staged.result, &Image { header: self.header, data })?;
            }
        }
        Ok(self.staged)
    }
}

impl Staged {
    fn open(path: &Path, resumable: Option<&Value>) -> Result<Self> {
        let path = resolved(path)?;
        let (parent, name) = (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default());
        fs::create_dir_all(parent)?;
        let turn = FolderLock::acquire(parent)?;
        // The name is fixed, so that the next run finds what a killed one left.
        let fixed =
            parent.join(OsString::from_iter([HIDDEN.as_ref(), name, ".unfinished".as_ref()]));
        let (lock, folder, resumable) = match Self::claim(fixed)? {
            Some((lock, folder)) => (lock, folder, resumable),
            None => turn.staging().map(|SharedStaging { lock, folder }| (lock, folder, None))?,
        };
        drop(turn);
        let (work, note) = (folder.path().join("work"), folder.path().join("run.json"));
        let can_resume = resumable.is_some();
        let staged = Self { result: work.join(name), folder, _lock: lock, can_resume, turn: None };
        let earlier =
            fs::read(&note).ok().and_then(|text| serde_json::from_slice::<Value>(&text).ok());
        if resumable.is_none() || earlier.as_ref() != resumable {
            if work.exists() {
                fs::remove_dir_all(&work)?;
            }
            fs::write(note, format!("{:#}\n", resumable.unwrap_or(&Value::Null)))?;
        }
        atomically(|| fs::create_dir_all(work))?;
        Ok(staged)
    }

    /// The folder and its lock, unless another run is writing into it.
    fn claim(folder: PathBuf) -> Result<Option<(File, TempFile)>> {
        let claimed = TempFile::new(|| {
            fs::create_dir_all(&folder)?;
            let lock = File::create(folder.join("lock"))?;
            // Some network file systems have no locks at all.
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => Err(io::Error::from(io::ErrorKind::WouldBlock)),
                _ => Ok((lock, folder)),
            }
        });
        match claimed {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Ok(None),
            other => Ok(Some(other?)),
        }
    }

    /// Gives the result its name.
    pub fn move_to(self, path: &Path) -> Result<()> {
        atomically(|| put_in_place(&self.result, &resolved(path)?))?;
        self.folder.keep(false);
        Ok(())
    }
}
