//! Passes that another program shares among processes.
//!
//! A dry run lists the passes, and what each tile reads. For one task, a process then runs the
//! steps from the start: a pass with a record gives its result at once, and the next is the task's.
//! The pixels may let a run skip passes of the dry run, whose records are then empty.

use super::pass::{Bytes, Work};
use super::{Grid, Pass, Store, Tile};
use crate::Device;
use std::collections::HashMap;
use std::sync::Arc;
use voxmill_base::{Result, bail};

/// A pass's merged result, unless the run skipped it.
pub type Record = Option<Arc<[u8]>>;

/// A pass that a dry run met.
pub struct Planned {
    /// What it finds.
    pub kind: &'static str,
    /// Whether its tiles leave blocks.
    pub keeps: bool,
    /// Its tiles.
    pub grid: Grid,
    /// It says what a tile needs.
    pub pass: Pass,
}

/// A part of a pass.
pub enum Task {
    /// The tile with this number.
    Map(usize),
    /// Joining what all tiles gave.
    Merge(Vec<Vec<u8>>),
}

/// What a task gave.
#[derive(Default)]
pub struct Done {
    /// A tile's part, or the merged result.
    pub result: Record,
    /// A tile's block.
    pub block: Record,
}

pub(super) struct Replay {
    pub records: Vec<Record>,
    pub blocks: HashMap<(usize, usize), Bytes>,
    /// With the kind of its pass.
    pub task: Option<(String, Task)>,
    pub next: usize,
    pub done: Option<Done>,
}

impl Replay {
    pub fn run(
        &mut self,
        work: &Work,
        store_for: impl Fn(usize) -> Arc<Store>,
        device: &Device,
    ) -> Result<(Option<Bytes>, Arc<Store>)> {
        while let Some(record) = self.records.get(self.next) {
            self.next += 1;
            if record.is_some() {
                let store = store_for(self.next - 1);
                for (&(_, tile), block) in self.blocks.iter().filter(|it| it.0.0 == store.pass) {
                    store.write(tile, block)?;
                }
                return Ok((record.clone(), store));
            }
        }
        let store = store_for(self.next);
        self.done = match self.task.take() {
            None => None,
            Some((kind, _)) if kind != work.pass.kind => Some(Done::default()),
            Some((_, Task::Merge(parts))) => Some(Done {
                result: Some((work.merge)(&mut parts.into_iter().map(Ok))?),
                block: None,
            }),
            Some((_, Task::Map(number))) => {
                let (region, pass) = (store.grid.tile(number), work.pass);
                let part = (work.map)(&Tile { number, region, device, pass, store: Some(&store) })?;
                let block = work.keeps.then(|| store.read(number, None)).transpose()?;
                Some(Done { result: Some(part.into()), block: block.map(|bytes| bytes[..].into()) })
            }
        };
        bail!(Value, "these pixels need a pass for {} that could not be foreseen", work.pass.kind)
    }
}
