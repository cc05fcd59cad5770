//! Locks by which processes, also on other machines, share a folder.

use crate::in_use::patiently;
use crate::sink::HIDDEN;
use crate::{TempFile, staging_folder};
use same_file::Handle;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use voxmill_base::Result;

/// The file in a [`SharedStaging`] whose lock says that its process lives.
const IN_USE: &str = "in-use.lock";

/// The turn to change a folder. It ends when this is dropped, or with the process.
#[derive(Debug)]
pub struct FolderLock {
    /// Removed while it is still locked.
    _path: TempFile,
    _file: File,
}

/// A staging folder which, if its process is killed, the next one removes.
pub struct SharedStaging {
    /// Dropped first, since Windows removes no open file.
    pub(crate) lock: File,
    pub(crate) folder: TempFile,
}

/// NFS locks only a file that is open for writing, and Windows none that is only appended to.
fn for_locking() -> OpenOptions {
    File::options().read(true).write(true).to_owned()
}

impl FolderLock {
    /// Waits for the turn.
    pub fn acquire(folder: &Path) -> Result<Self> {
        let path = folder.join(format!("{HIDDEN}lock"));
        loop {
            // On a Windows share, the last holder's file keeps the name until all have closed it.
            let file = patiently(|| {
                // Another user's file can only be read, which is enough to lock it.
                let opened = for_locking().create(true).open(&path);
                opened.or_else(|cause| File::open(&path).map_err(|_| cause))
            })?;
            match file.lock() {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                // Some network file systems have no locks at all.
                Err(_) | Ok(()) => {}
            }
            // The holder before us has removed the file that we waited for.
            if Handle::from_path(&path).ok() == Some(Handle::from_file(file.try_clone()?)?) {
                let (_file, _path) = TempFile::new(|| io::Result::Ok((file, path)))?;
                return Ok(Self { _path, _file });
            }
        }
    }

    /// A new staging folder, in place of those that killed processes have left.
    pub fn staging(&self) -> Result<SharedStaging> {
        let folder = self._path.path().parent().unwrap_or(Path::new("."));
        for entry in folder.read_dir()?.flatten() {
            let is_dead = || {
                let lock = for_locking().open(entry.path().join(IN_USE));
                lock.is_ok_and(|it| it.try_lock().is_ok())
            };
            if entry.file_name().as_encoded_bytes().starts_with(HIDDEN.as_bytes()) && is_dead() {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        let folder = staging_folder(folder)?;
        let lock = File::create(folder.path().join(IN_USE))?;
        let _ = lock.try_lock();
        Ok(SharedStaging { lock, folder })
    }
}

impl SharedStaging {
    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
