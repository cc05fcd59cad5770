//! Telling whether a file, a store or a folder of slices is still what it was.

use crate::Result;
use serde::{Deserialize, Serialize};
use std::fs::{File, Metadata};
use std::hash::Hasher;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use twox_hash::XxHash3_64;
use voxmill_base::address::is_address;
use voxmill_io::{images_in, is_store, remote_version};
use walkdir::WalkDir;

/// Up to so many bytes are hashed whole. Of more, so many pieces are, and the times must be equal too.
const HASHED_WHOLE: u64 = 256 << 20;
const PIECES: u64 = 64;
const PIECE_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A change counts even if the time of modification was set back.
    Input,
    /// It keeps its fingerprint when it is moved into place.
    Output,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    bytes: u64,
    /// A hash of the sizes and times, which spares reading what has not been touched.
    stamp: String,
    /// A hash of the contents.
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
}

/// The files that make up an image, in a fixed order.
struct Listing<'a> {
    root: &'a Path,
    files: Vec<(PathBuf, Metadata)>,
    /// What stands for the files of a store on a server.
    version: String,
}

impl Fingerprint {
    pub fn of(path: &Path, role: Role) -> Result<Self> {
        let listing = Listing::of(path)?;
        Ok(Self { digest: Some(listing.digest()?), ..listing.stamped(role) })
    }

    /// The first half of an input's, which reads nothing.
    pub fn begun(path: &Path) -> Result<Self> {
        Ok(Listing::of(path)?.stamped(Role::Input))
    }

    /// The whole, once the input has been read and so is likely to be in the system's cache.
    pub fn completed(self, path: &Path) -> Result<Self> {
        let now = Self::of(path, Role::Input)?;
        Ok(if now.stamp == self.stamp { now } else { self })
    }

    /// One that is made without reading, and so does not outlast a change of time.
    pub fn unread(path: &Path) -> Option<Self> {
        Some(Listing::of(path).ok()?.stamped(Role::Output))
    }

    /// Whether `path` is sure to hold the same. `None` if it cannot be looked at.
    pub fn matches(&self, path: &Path, role: Role) -> Option<bool> {
        let listing = Listing::of(path).ok()?;
        let now = listing.stamped(role);
        if now.stamp == self.stamp || now.bytes != self.bytes || now.bytes > HASHED_WHOLE {
            return Some(now.stamp == self.stamp);
        }
        Some(self.digest == Some(listing.digest().ok()?))
    }

    /// Whether `path` holds the same as far as the digest can tell, whatever its times.
    pub fn resembles(&self, path: &Path) -> Option<bool> {
        let listing = Listing::of(path).ok()?;
        Some(listing.bytes() == self.bytes && self.digest == Some(listing.digest().ok()?))
    }

    /// A text that is equal only for the same contents.
    pub fn key(&self) -> &str {
        self.digest.as_ref().filter(|_| self.bytes <= HASHED_WHOLE).unwrap_or(&self.stamp)
    }
}

impl<'a> Listing<'a> {
    fn of(root: &'a Path) -> Result<Self> {
        let of = |files| Self { root, files, version: String::new() };
        if is_address(root) {
            return Ok(Self { version: remote_version(root)?, ..of(Vec::new()) });
        }
        let metadata = root.metadata()?;
        if !metadata.is_dir() {
            return Ok(of(vec![(root.to_owned(), metadata)]));
        }
        // Notes and results may lie among a stack's slices.
        let tops = if is_store(root) { vec![root.to_owned()] } else { images_in(root)? };
        let walks = tops.iter().map(|top| WalkDir::new(top).follow_links(true).sort_by_file_name());
        let files = walks.flatten().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(Metadata::is_file)?;
            Some((entry.into_path(), metadata))
        });
        Ok(of(files.collect()))
    }

    fn bytes(&self) -> u64 {
        self.files.iter().map(|it| it.1.len()).sum()
    }

    /// A hasher that has seen the names and the sizes.
    fn hasher(&self) -> XxHash3_64 {
        let mut hasher = XxHash3_64::new();
        hasher.write(self.version.as_bytes());
        for (path, metadata) in &self.files {
            for part in path.strip_prefix(self.root).unwrap_or(path) {
                hasher.write(part.as_encoded_bytes());
                hasher.write(b"/");
            }
            hasher.write(&metadata.len().to_le_bytes());
        }
        hasher
    }

    fn stamped(&self, role: Role) -> Fingerprint {
        let mut hasher = self.hasher();
        for (_, metadata) in &self.files {
            let modified =
                metadata.modified().ok().and_then(|it| it.duration_since(UNIX_EPOCH).ok());
            hasher.write(&modified.unwrap_or_default().as_nanos().to_le_bytes());
            if role == Role::Input {
                hasher.write(status_changed(metadata).map(i64::to_le_bytes).as_flattened());
            }
        }
        Fingerprint { bytes: self.bytes(), stamp: text_of(&hasher), digest: None }
    }

    fn digest(&self) -> io::Result<String> {
        let (mut hasher, bytes) = (self.hasher(), self.bytes());
        let pitch = if bytes > HASHED_WHOLE { bytes / PIECES } else { PIECE_BYTES };
        let mut piece = vec![0; PIECE_BYTES.min(bytes) as usize];
        // Where the next piece starts, from the start of the present file.
        let mut start = 0;
        for (path, metadata) in &self.files {
            let length = metadata.len();
            if start < length {
                let mut file = File::open(path)?;
                while start < length {
                    let piece = &mut piece[..PIECE_BYTES.min(length - start) as usize];
                    if bytes > HASHED_WHOLE {
                        file.seek(SeekFrom::Start(start))?;
                    }
                    file.read_exact(piece)?;
                    hasher.write(piece);
                    start += pitch;
                }
            }
            start = if bytes > HASHED_WHOLE { start - length } else { 0 };
        }
        Ok(text_of(&hasher))
    }
}

fn text_of(hasher: &XxHash3_64) -> String {
    format!("{:016x}", hasher.finish())
}

/// A time that no program can set back.
#[cfg(unix)]
fn status_changed(metadata: &Metadata) -> [i64; 2] {
    use std::os::unix::fs::MetadataExt;
    [metadata.ctime(), metadata.ctime_nsec()]
}

#[cfg(not(unix))]
fn status_changed(_: &Metadata) -> [i64; 2] {
    [0; 2]
}
