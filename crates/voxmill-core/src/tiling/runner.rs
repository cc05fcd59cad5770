//! Who makes a run's passes, and within which limits.

use super::pass::{Bytes, Work};
use super::shared::{Done, Planned, Record, Replay, Task};
use super::sizing::{self, Cut};
use super::store::Budget;
use super::{Limits, Pass, Store, local};
use crate::Array;
use crate::internal::Deferral;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::whole;
use voxmill_base::{ErrorKind, Result, bail, lock, trim_heap};

/// Beside the tiles, what passes store stays in memory up to the limit over this.
const STORED_SHARE: u64 = 12;

/// Makes the passes over the deferred arrays of one run.
pub struct Runner {
    limits: Mutex<Limits>,
    mode: Mode,
    budget: Budget,
    notes: Mutex<Notes>,
}

enum Mode {
    /// On this machine's devices.
    Local,
    /// It only lists the passes, and gives the primitives no results.
    DryRun(Mutex<Vec<Planned>>),
    /// It takes earlier passes from records, and does one task of the next.
    Replay(Mutex<Replay>),
}

#[derive(Default)]
struct Notes {
    depends_on_tiles: bool,
    /// What the passes would hold if the image were one tile: the most at once, and what they store.
    whole_bytes: [f64; 2],
    result_bytes: u64,
}

impl Runner {
    fn new(limits: Limits, mode: Mode) -> Arc<Self> {
        let budget = match mode {
            Mode::Replay(_) => usize::MAX / 2,
            _ => (limits.memory / STORED_SHARE) as usize,
        };
        Arc::new(Self {
            limits: Mutex::new(limits),
            mode,
            budget: Budget::new(budget.into()),
            notes: Mutex::default(),
        })
    }

    /// It makes every pass on this machine.
    pub fn local(limits: Limits) -> Arc<Self> {
        Self::new(limits, Mode::Local)
    }

    /// It reads no pixel. Primitives answer with stand-ins that lead through every pass.
    pub fn dry_run(limits: Limits) -> Arc<Self> {
        Self::new(limits, Mode::DryRun(Mutex::default()))
    }

    /// It has the records of earlier passes and some of their blocks, by pass and tile. At the first
    /// pass without a record it does `task`, and then fails, which ends the run.
    pub fn replay(
        limits: Limits,
        records: Vec<Record>,
        blocks: HashMap<(usize, usize), Arc<[u8]>>,
        task: Option<(String, Task)>,
    ) -> Arc<Self> {
        Self::new(
            limits,
            Mode::Replay(Mutex::new(Replay { records, blocks, task, next: 0, done: None })),
        )
    }

    /// That of a deferred array.
    pub fn of(array: &Array) -> Result<Arc<Self>> {
        Ok(array.deferred_view()?.node.runner.clone())
    }

    pub(super) fn among(arrays: &[Array]) -> Result<Arc<Self>> {
        match arrays.iter().find(|array| array.is_deferred()) {
            Some(array) => Self::of(array),
            None => bail!(Device, "expected a deferred array"),
        }
    }

    /// Whether it reads no pixel.
    pub fn is_dry_run(&self) -> bool {
        matches!(self.mode, Mode::DryRun(_))
    }

    /// Whether all passes must be known before any pixel is.
    pub fn is_planned_ahead(&self) -> bool {
        lock(&self.limits).chunks.is_some()
    }

    /// Takes a dry run's passes.
    pub fn planned(&self) -> Vec<Planned> {
        if let Mode::DryRun(passes) = &self.mode {
            std::mem::take(&mut lock(passes))
        } else {
            Vec::new()
        }
    }

    /// About what a dry run's steps would hold without tiles.
    pub fn whole_bytes(&self) -> u64 {
        lock(&self.notes).whole_bytes.iter().sum::<f64>() as u64
    }

    /// Notes an image that the run gives.
    pub fn note_result(&self, bytes: u64) {
        let all = &mut lock(&self.notes).result_bytes;
        *all = all.saturating_add(bytes);
    }

    /// The bytes of those.
    pub fn result_bytes(&self) -> u64 {
        lock(&self.notes).result_bytes
    }

    /// What a replay's task gave, if the run came to such a pass.
    pub fn done(&self) -> Option<Done> {
        if let Mode::Replay(replay) = &self.mode { lock(replay).done.take() } else { None }
    }

    /// The user's overlap along each axis. From now on, the results may depend on the tiles.
    pub fn overlap_for(&self, ndim: usize) -> Result<Option<Vec<usize>>> {
        lock(&self.notes).depends_on_tiles = true;
        lock(&self.limits)
            .overlap
            .as_deref()
            .map(|it| sizing::per_axis(it, ndim, "overlap"))
            .transpose()
    }

    /// The limits in words, if another choice of them could have changed a result.
    pub fn decisive_limits(&self) -> Option<String> {
        let Limits { memory, overlap, tile, .. } = &*lock(&self.limits);
        lock(&self.notes).depends_on_tiles.then(|| format!("{memory} {overlap:?} {tile:?}"))
    }

    pub(super) fn cut(&self, pass: &Pass) -> Result<Cut> {
        sizing::cut(pass, &lock(&self.limits).clone())
    }

    pub(super) fn run(&self, work: &Work) -> Result<(Option<Bytes>, Arc<Store>)> {
        let limits = lock(&self.limits).clone();
        let Cut { grid, workers } = sizing::cut(work.pass, &limits)?;
        let store = |number| {
            Arc::new(Store::new(number, grid.clone(), self.budget.clone(), limits.folder.clone()))
        };
        match &self.mode {
            Mode::DryRun(passes) => {
                let bytes = work.pass.cost(&whole(work.pass.shape()))?.bytes;
                let stored = work.pass.shape().iter().map(|&it| it as f64).product::<f64>() * 4.0;
                let [most, all] = &mut lock(&self.notes).whole_bytes;
                (*most, *all) = (most.max(bytes), *all + if work.keeps { stored } else { 0.0 });
                let (mut passes, pass) = (lock(passes), work.pass.clone());
                passes.push(Planned {
                    kind: pass.kind,
                    keeps: work.keeps,
                    grid: grid.clone(),
                    pass,
                });
                Ok((None, store(passes.len() - 1)))
            }
            Mode::Replay(replay) => lock(replay).run(work, store, &limits.devices[0]),
            Mode::Local => {
                let store = store(0);
                let merged = local::run(work, &store, workers, &limits);
                trim_heap();
                match merged {
                    // The estimate was too low, or another program has taken memory.
                    Err(error) if error.kind() == ErrorKind::OutOfMemory && limits.can_shrink() => {
                        lock(&self.limits).memory /= 2;
                        drop(store);
                        self.run(work)
                    }
                    merged => Ok((Some(merged?), store)),
                }
            }
        }
    }
}

impl Limits {
    fn can_shrink(&self) -> bool {
        self.tile.is_none() && self.memory > sizing::NEGLIGIBLE
    }
}
