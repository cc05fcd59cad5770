//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use voxmill_base::{Result, bail};

/// Has `write` fill a temporary file beside `path`, which then takes that name.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    // A link is followed, so that its target is replaced and it stays a link.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (Some(folder), false) = (path.parent(), path.is_dir()) else {
        bail!(Io, "is a folder, not an image file");
    };
    // Created like any other file: `tempfile`'s own would be private to its owner.
    let temporary = tempfile::Builder::new()
        .prefix(".voxmill-")
        .make_in(folder, |name| File::create_new(name))?;
    let mut file = BufWriter::new(temporary.as_file());
    write(&mut file)?;
    file.flush()?;
    drop(file);
    temporary.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
