//! The blocks that a pass leaves, one a tile.

use super::Grid;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use voxmill_base::{Error, HostBytes, Result, bail, error, lock};

pub(crate) struct Store {
    /// The number of the pass that fills it.
    pub(super) pass: usize,
    pub grid: Grid,
    /// Where a file takes the blocks that find no budget.
    folder: PathBuf,
    budget: Budget,
    contents: Mutex<Contents>,
}

/// The bytes that the stores of one run may still hold in memory.
pub(super) type Budget = Arc<AtomicUsize>;

struct Contents {
    blocks: HashMap<usize, Block>,
    /// It has no name, so the system removes it however the process ends.
    file: Option<File>,
}

enum Block {
    Held(Arc<HostBytes>),
    Filed { offset: u64, len: usize },
}

impl Store {
    pub(super) fn new(pass: usize, grid: Grid, budget: Budget, folder: PathBuf) -> Self {
        Self {
            pass,
            grid,
            folder,
            budget,
            contents: Mutex::new(Contents { blocks: HashMap::new(), file: None }),
        }
    }

    pub(super) fn write(&self, tile: usize, bytes: &[u8]) -> Result<()> {
        let contents = &mut *lock(&self.contents);
        let mut filed = || {
            let file = match &mut contents.file {
                Some(file) => file,
                none => none.insert(
                    std::fs::create_dir_all(&self.folder)
                        .and_then(|()| tempfile::tempfile_in(&self.folder))?,
                ),
            };
            let offset = file.seek(SeekFrom::End(0))?;
            file.write_all(bytes).map(|()| Block::Filed { offset, len: bytes.len() })
        };
        let block =
            match self.budget.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(bytes.len())) {
                Ok(_) => Block::Held(HostBytes::copy_of(bytes)?.into()),
                Err(_) => filed().map_err(|cause| self.failure(cause))?,
            };
        contents.blocks.insert(tile, block);
        Ok(())
    }

    /// A tile's block, or a part of it.
    pub fn read(&self, tile: usize, part: Option<Range<usize>>) -> Result<Arc<HostBytes>> {
        let contents = lock(&self.contents);
        match (contents.blocks.get(&tile), contents.file.as_ref()) {
            (Some(Block::Held(bytes)), _) => {
                let bytes = bytes.clone();
                drop(contents);
                let Some(part) = part else { return Ok(bytes) };
                HostBytes::copy_of(
                    bytes.get(part).ok_or_else(|| error!(Value, "a stored tile is too short"))?,
                )
                .map(Arc::new)
            }
            (Some(&Block::Filed { offset, len }), Some(mut file)) => {
                let part = part.unwrap_or(0..len);
                let mut bytes = HostBytes::zeroed(part.len())?;
                let read = file
                    .seek(SeekFrom::Start(offset + part.start as u64))
                    .and_then(|_| file.read_exact(&mut bytes));
                read.map(|()| bytes.into()).map_err(|cause| self.failure(cause))
            }
            _ => bail!(Value, "tile {tile} of pass {} is needed, and was not given", self.pass),
        }
    }

    fn failure(&self, cause: std::io::Error) -> Error {
        error!(Io, "cannot keep tiles in {}: {cause}", self.folder.display())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        for block in lock(&self.contents).blocks.values() {
            if let Block::Held(bytes) = block {
                self.budget.fetch_add(bytes.len(), Relaxed);
            }
        }
    }
}
