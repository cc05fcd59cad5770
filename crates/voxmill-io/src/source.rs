//! A file being read, and the errors that every reader shares.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use voxmill_base::{
    Error, ErrorKind, HostBytes, Result, bail, error, host_memory, interrupt, readable_size,
};

/// An open file that several threads can read at any position.
pub(crate) struct Source {
    file: File,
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
        Ok(Self { len: file.metadata()?.len(), file })
    }

    pub(crate) fn open_if_present(path: &Path) -> Result<Option<Self>> {
        match Self::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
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
        interrupt::check()?;
        Position { source: self, offset }.read_exact(buffer).map_err(read_error)
    }

    pub(crate) fn read_range(&self, offset: u64, len: u64) -> Result<HostBytes> {
        self.check_range(offset, len)?;
        let mut bytes = HostBytes::zeroed(usize::try_from(len).map_err(|_| too_large())?)?;
        self.read_into(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// A reader at the file's start.
    pub(crate) fn stream(&self) -> BufReader<Position<'_>> {
        BufReader::new(Position { source: self, offset: 0 })
    }
}

/// A place in a file, which no other reader moves.
pub(crate) struct Position<'a> {
    source: &'a Source,
    offset: u64,
}

impl Read for Position<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::read_at(&self.source.file, buffer, self.offset)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_read(&self.source.file, buffer, self.offset)?;
        self.offset += len as u64;
        Ok(len)
    }
}

impl Seek for Position<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.offset.checked_add_signed(step),
            SeekFrom::End(step) => self.source.len.checked_add_signed(step),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

pub(crate) fn check_fits_memory(len: usize) -> Result<()> {
    if let Some(memory) = host_memory().filter(|&memory| len as u64 > memory) {
        let [len, memory] = [len as u64, memory].map(readable_size);
        bail!(
            OutOfMemory,
            "it claims more pixels ({len}) than the memory holds ({memory}): choose a region"
        );
    }
    Ok(())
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
