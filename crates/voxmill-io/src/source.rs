//! A file being read, and the errors that every reader shares.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use voxmill_base::{Error, HostBytes, Result, bail, error, lock};

/// An open file that several threads can read at any position.
pub(crate) struct Source {
    file: Mutex<File>,
    len: u64,
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // Looking comes first, because opening a pipe waits for its writer.
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            bail!(Io, "is a folder, not an image file");
        }
        if !metadata.is_file() {
            bail!(Io, "is not a regular file");
        }
        let file = File::open(path)?;
        Ok(Self { len: file.metadata()?.len(), file: Mutex::new(file) })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    /// Fails unless the file has `len` bytes at `offset`.
    pub(crate) fn check_range(&self, offset: u64, len: u64) -> Result<()> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(()),
            _ => Err(truncated()),
        }
    }

    pub(crate) fn read_into(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer).map_err(read_error)
    }

    pub(crate) fn read_range(&self, offset: u64, len: u64) -> Result<HostBytes> {
        self.check_range(offset, len)?;
        let mut bytes = HostBytes::zeroed(usize::try_from(len).map_err(|_| too_large())?)?;
        self.read_into(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// A reader at the file's start. It shares the file's position, so it must be the only user.
    pub(crate) fn stream(&self) -> Result<BufReader<File>> {
        let mut file = lock(&self.file).try_clone()?;
        file.rewind()?;
        Ok(BufReader::new(file))
    }
}

pub(crate) fn truncated() -> Error {
    error!(Format, "the file is truncated or damaged: it ends before its data does")
}

pub(crate) fn too_large() -> Error {
    error!(OutOfMemory, "the file claims more pixels than any memory can hold")
}

pub(crate) fn damaged(cause: impl Display) -> Error {
    // Some decoders' messages span lines.
    let cause = cause.to_string();
    let words: Vec<&str> = cause.split_whitespace().collect();
    error!(Format, "the file is damaged: {}", words.join(" "))
}

/// Tells a file that ends early from a failure of the system.
pub(crate) fn read_error(cause: io::Error) -> Error {
    match cause.kind() {
        // The second is the system's answer to a seek beyond the largest possible file.
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => truncated(),
        _ => cause.into(),
    }
}
