//! Where a store's files are: in a folder, or on a server.

#[cfg(feature = "remote")]
use crate::remote::{self, Remote};
use crate::source::{Source, damaged, truncated};
use std::ops::Range;
use std::path::{Path, PathBuf};
use voxmill_base::address::is_address;
use voxmill_base::{Error, HostBytes, Result, threads};

/// A group or an array.
#[derive(Clone)]
pub(super) enum Store {
    Folder(PathBuf),
    #[cfg(feature = "remote")]
    Server(Remote),
}

/// Which bytes of a file are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    /// A file of more than `most` bytes is an error.
    Whole {
        most: u64,
    },
    At {
        offset: u64,
        len: u64,
    },
    Last {
        len: u64,
    },
}

pub(crate) enum Answer {
    /// `version` is what a server says to tell this file from an earlier one of its name.
    Found {
        bytes: HostBytes,
        version: String,
    },
    Missing,
    /// Some servers say this of missing files too.
    #[cfg_attr(not(feature = "remote"), expect(dead_code))]
    Refused(Error),
}

impl Part {
    /// Its place in a file of this length, unless that is too short.
    pub(crate) fn within(self, total: u64) -> Option<Range<u64>> {
        match self {
            Self::Whole { .. } => Some(0..total),
            Self::At { offset, len } => {
                Some(offset..offset.checked_add(len).filter(|&end| end <= total)?)
            }
            Self::Last { len } => Some(total.checked_sub(len)?..total),
        }
    }
}

impl Store {
    pub fn at(path: &Path) -> Result<Self> {
        match is_address(path) {
            false => Ok(Self::Folder(path.to_owned())),
            #[cfg(feature = "remote")]
            true => Remote::parse(path).map(Self::Server),
            #[cfg(not(feature = "remote"))]
            true => voxmill_base::bail!(Io, "this voxmill was built without the feature `remote`"),
        }
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder),
            #[cfg(feature = "remote")]
            Self::Server(_) => None,
        }
    }

    pub fn join(&self, inner: impl AsRef<Path>) -> Self {
        match self {
            Self::Folder(folder) => Self::Folder(folder.join(inner)),
            #[cfg(feature = "remote")]
            Self::Server(remote) => Self::Server(remote.join(&inner.as_ref().to_string_lossy())),
        }
    }

    /// The group around it, and its name there.
    pub fn split(&self) -> Option<(Self, &str)> {
        match self {
            Self::Folder(it) => {
                Some((Self::Folder(it.parent()?.into()), it.file_name()?.to_str()?))
            }
            #[cfg(feature = "remote")]
            Self::Server(remote) => remote.split().map(|(it, name)| (Self::Server(it), name)),
        }
    }

    /// A part of a file, or `None` if there is certainly no such file.
    pub fn get(&self, key: &str, part: Part) -> Result<Option<HostBytes>> {
        match self.ask(key, part)? {
            Answer::Found { bytes, .. } => Ok(Some(bytes)),
            Answer::Missing => Ok(None),
            Answer::Refused(error) => Err(error),
        }
    }

    pub fn ask(&self, key: &str, part: Part) -> Result<Answer> {
        match self {
            Self::Folder(folder) => read(folder, key, part),
            #[cfg(feature = "remote")]
            Self::Server(remote) => remote.join(key).get(key, part),
        }
    }

    /// Runs `work` on the threads that suit the store. Each may hold `bytes` at a time.
    #[cfg_attr(not(feature = "remote"), expect(unused_variables))]
    pub fn in_parallel<R: Send>(&self, bytes: usize, work: impl FnOnce() -> R + Send) -> Result<R> {
        match self {
            Self::Folder(_) => threads::parallel(work),
            #[cfg(feature = "remote")]
            Self::Server(_) => {
                let count = super::BYTES_AT_ONCE / bytes.max(1);
                remote::concurrently(count.clamp(1, remote::MOST_REQUESTS), work)
            }
        }
    }
}

fn read(folder: &Path, key: &str, part: Part) -> Result<Answer> {
    let Some(source) = Source::open_if_present(&folder.join(key))? else {
        return Ok(Answer::Missing);
    };
    if matches!(part, Part::Whole { most } if source.len() > most) {
        return Err(damaged(format!("{key} is larger than the store's metadata allows")));
    }
    let Range { start, end } = part.within(source.len()).ok_or_else(truncated)?;
    Ok(Answer::Found { bytes: source.read_range(start, end - start)?, version: String::new() })
}
