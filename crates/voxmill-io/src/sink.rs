//! Writing a file or a Zarr store whole or not at all.

use crate::Provisional;
use crate::zarr::is_store;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use voxmill_base::{Result, bail};

pub(crate) const HIDDEN: &str = ".voxmill-";

/// Has `write` fill a temporary file beside `path`, which then takes that name.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let path = resolved(path)?;
    let (Some(folder), false) = (path.parent(), path.is_dir()) else {
        bail!(Io, "a folder has this name");
    };
    let (file, temporary) = hidden_in(folder, |name| File::create_new(name))?;
    let mut file = BufWriter::new(file);
    write(&mut file)?;
    file.flush()?;
    drop(file);
    Ok(fs::rename(temporary.path(), &path)?)
}

/// `create` makes it like any other: `tempfile`'s own would be private to their owner.
fn hidden_in<T>(
    folder: &Path,
    create: impl Fn(&Path) -> io::Result<T>,
) -> Result<(T, Provisional)> {
    Ok(Provisional::new(|| {
        let made =
            tempfile::Builder::new().prefix(HIDDEN).disable_cleanup(true).make_in(folder, create);
        made.map(|it| it.into_parts()).map(|(made, path)| (made, path.to_path_buf()))
    })?)
}

/// A link is followed, so that its target is replaced and it stays a link.
pub(crate) fn resolved(path: &Path) -> Result<PathBuf> {
    Ok(fs::canonicalize(path).or_else(|_| std::path::absolute(path))?)
}

/// A hidden folder within `folder`, which goes with all that is in it when it is dropped.
pub fn staging_folder(folder: &Path) -> Result<Provisional> {
    Ok(hidden_in(folder, |name| fs::create_dir(name))?.1)
}

/// Moves a file or a store out of a staging folder. Of folders, only a store is ever replaced.
pub fn put_in_place(staged: &Path, target: &Path) -> Result<()> {
    if !target.is_dir() {
        return Ok(fs::rename(staged, target)?);
    }
    if !staged.is_dir() || !is_store(target) && target.read_dir()?.next().is_some() {
        bail!(Io, "a folder has this name");
    }
    let replaced = staged.with_extension("replaced");
    fs::rename(target, &replaced)?;
    Ok(fs::rename(staged, target).inspect_err(|_| drop(fs::rename(&replaced, target)))?)
}
