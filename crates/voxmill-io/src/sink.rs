//! Writing a file or a Zarr store whole or not at all.

use crate::TempFile;
use crate::in_use::{check_closed, rename};
use crate::zarr::{check_is_one_image, is_store};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use voxmill_base::address::is_address;
use voxmill_base::paths::check_name;
use voxmill_base::{Result, bail};

pub(crate) const HIDDEN: &str = ".voxmill-";

/// Has `write` fill a temporary file beside `path`, which then takes that name.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    write_seekable(path, |file| write(file))
}

/// The same for a writer that moves about in the file.
pub(crate) fn write_seekable(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<()> {
    let path = resolved(path)?;
    let (Some(folder), false) = (path.parent(), path.is_dir()) else {
        bail!(Io, "a folder has this name");
    };
    check_replaceable(&path)?;
    let (file, temporary) = hidden_in(folder, |name| File::create_new(name))?;
    let mut file = BufWriter::new(file);
    write(&mut file)?;
    file.flush()?;
    drop(file);
    put_in_place(temporary.path(), &path).map(|()| temporary.keep(true))
}

/// `create` makes it like any other: `tempfile`'s own would be private to their owner.
fn hidden_in<T>(folder: &Path, create: impl Fn(&Path) -> io::Result<T>) -> Result<(T, TempFile)> {
    Ok(TempFile::new(|| {
        let made =
            tempfile::Builder::new().prefix(HIDDEN).disable_cleanup(true).make_in(folder, create);
        made.map(|it| it.into_parts()).map(|(made, path)| (made, path.to_path_buf()))
    })?)
}

/// A link is followed, so that its target is replaced and it stays a link.
pub(crate) fn resolved(path: &Path) -> Result<PathBuf> {
    if is_address(path) {
        bail!(Value, "is an address, and voxmill writes only to files and folders");
    }
    check_name(path)?;
    Ok(fs::canonicalize(path).or_else(|_| std::path::absolute(path))?)
}

/// A hidden folder within `folder`, which goes with all that is in it when it is dropped.
pub fn staging_folder(folder: &Path) -> Result<TempFile> {
    Ok(hidden_in(folder, |name| fs::create_dir(name))?.1)
}

/// Fails if no result may take this path's place: that of a write-protected file, of one that
/// another program holds, or of a folder with anything but one Zarr image in it.
pub fn check_replaceable(path: &Path) -> Result<()> {
    match fs::metadata(path) {
        Ok(old) if old.permissions().readonly() => bail!(Io, "is write-protected"),
        Ok(old) if old.is_dir() && is_store(path) => check_is_one_image(path),
        Ok(old) if old.is_dir() && path.read_dir()?.next().is_some() => {
            bail!(Io, "a folder has this name")
        }
        Ok(old) if old.is_file() => check_closed(path),
        _ => Ok(()),
    }
}

/// Moves a file or a store out of a staging folder, unless [`check_replaceable`] forbids it.
pub fn put_in_place(staged: &Path, target: &Path) -> Result<()> {
    let Ok(old) = fs::metadata(target) else { return Ok(rename(staged, target)?) };
    match (staged.is_dir(), old.is_dir()) {
        (false, true) => bail!(Io, "a folder has this name"),
        (true, false) => bail!(Io, "a file has this name, and a Zarr store is a folder"),
        _ => check_replaceable(target)?,
    }
    // What was private stays so. Not every file system has permissions.
    let _ = fs::set_permissions(staged, old.permissions());
    if !old.is_dir() {
        return Ok(rename(staged, target)?);
    }
    let replaced = staged.with_extension("replaced");
    rename(target, &replaced)?;
    Ok(rename(staged, target).inspect_err(|_| drop(rename(&replaced, target)))?)
}
