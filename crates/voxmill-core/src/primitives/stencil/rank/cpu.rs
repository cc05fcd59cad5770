//! Runs a network on blocks of neighbouring columns: gate by gate in the cache, unless it is
//! `compiled`.

use super::Statistic;
use super::blocks::{Keys, decode, greater, lesser, padded_for};
use super::compiled;
use super::network::{Network, Wire};
use crate::backend::native::{HostBlock, vectorised};
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::common::window::{Job, Lane, Padded, Sweep, block_of, with_vector};
use rustc_hash::FxHashMap;
use std::sync::{Arc, LazyLock, Mutex};
use voxmill_base::{DType, Result, lock};

/// Larger windows would take longer to plan than to filter.
const MAX_PIXELS: usize = 1024;
const MAX_CACHED: usize = 32;

pub(super) enum Selector {
    /// With the rows that it slides down.
    Compiled(usize),
    Planned(Arc<Network>),
}

/// A network, where one is quicker than a tally.
pub(super) fn quick_network(sweep: Sweep, dtype: DType, statistic: Statistic) -> Option<Selector> {
    let Statistic::Rank(rank) = statistic else { return None };
    let pixels = sweep.pixels().count();
    if pixels > MAX_PIXELS || sweep.extent.iter().any(|&side| side > MAX_PIXELS) {
        return None;
    }
    let is_box_median = pixels == sweep.selected.len() && rank == pixels / 2;
    if is_box_median
        && compiled::takes(dtype)
        && let Some(rows) = compiled::rows_of(sweep.extent)
    {
        return Some(Selector::Compiled(rows));
    }
    let rows = (2 * sweep.extent[1]).next_power_of_two().clamp(16, 32).min(sweep.image[1]);
    let network = planned(sweep.pixels().collect(), rank, rows);
    // In cycles a pixel, roughly.
    let lanes = (256 / dtype.size()).min(sweep.image[2]);
    let by_network = 8 * network.gates.len() / (rows * lanes);
    (by_network < 100 + 5 * sweep.chords(2).len()).then_some(Selector::Planned(network))
}

fn planned(window: Vec<[usize; 3]>, rank: usize, rows: usize) -> Arc<Network> {
    type Key = (Vec<[usize; 3]>, usize, usize);
    static CACHE: LazyLock<Mutex<FxHashMap<Key, Arc<Network>>>> = LazyLock::new(Mutex::default);
    let mut cache = lock(&CACHE);
    if cache.len() > MAX_CACHED {
        cache.clear();
    }
    cache
        .entry((window, rank, rows))
        .or_insert_with_key(|key| Arc::new(Network::new(&key.0, rank, rows)))
        .clone()
}

/// Where a value is in the scratch. A pixel's place moves with the block.
#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    moves: usize,
}

impl Place {
    #[inline(always)]
    fn block<T: Copy, const BLOCK: usize>(self, scratch: &[T], corner: usize) -> [T; BLOCK] {
        scratch[self.offset + (corner & self.moves)..].as_chunks().0[0]
    }
}

struct Step {
    inputs: [Place; 2],
    outputs: [Option<u32>; 2],
}

/// The gates and the results with a slot for each value, reused once nothing more reads it, and
/// the number of slots. The padded tile follows the slots.
fn assign_slots(
    network: &Network,
    padded: &Padded,
    block: usize,
) -> (Vec<Step>, Vec<Place>, usize) {
    let (mut slots, mut free, mut count) = (FxHashMap::default(), Vec::new(), 0);
    // Backward, so that a value's last reader takes its slot and its gate gives it back.
    let mut place = |wire, slots: &mut FxHashMap<Wire, usize>, free: &mut Vec<usize>| match wire {
        Wire::Pixel(at) => Place { offset: padded.offset(at.map(usize::from)), moves: usize::MAX },
        Wire::Gate(..) => {
            let fresh = || {
                count += 1;
                (count - 1) * block
            };
            Place {
                offset: *slots.entry(wire).or_insert_with(|| free.pop().unwrap_or_else(fresh)),
                moves: 0,
            }
        }
    };
    let results = network.results.iter().map(|&wire| place(wire, &mut slots, &mut free)).collect();
    let mut steps = Vec::with_capacity(network.gates.len());
    for gate in network.gates.iter().rev() {
        let outputs = [0, 1].map(|side| slots.remove(&Wire::Gate(gate.number, side)));
        free.extend(outputs.iter().flatten());
        let inputs = gate.inputs.map(|wire| place(wire, &mut slots, &mut free));
        steps.push(Step { inputs, outputs: outputs.map(|slot| slot.map(|it| it as u32)) });
    }
    steps.reverse();
    (steps, results, count)
}

/// `T` is unsigned, and the job reads floats as their bits. Also says whether a window held NaN.
pub(super) fn run<T: Lane + Key>(job: Job, selector: &Selector) -> Result<(HostBlock, bool)> {
    let keys = Keys::<T>::new(job)?;
    let ranks = match selector {
        Selector::Planned(network) => run_planned(job, &keys, network),
        Selector::Compiled(rows) => compiled::run(job, &keys, *rows),
    };
    Ok((ranks?, keys.has_nan()))
}

fn run_planned<T: Lane + Key>(
    (sweep, input, _): Job,
    keys: &Keys<T>,
    network: &Network,
) -> Result<HostBlock> {
    let (block, rows, order) = (block_of::<T>(), network.results.len(), keys.order());
    let padded = padded_for::<T>(sweep, rows);
    // Half a block costs nearly as much as a whole one, so a row's last block takes it in.
    let longest = block + block / 2;
    let (steps, results, slots) = assign_slots(network, &padded, longest);
    padded.for_each_tile(
        input.size,
        [padded.size() + (slots + 1) * longest, 2],
        &|mut tile, scratch| {
            let [depth, height, width] = tile.extent;
            keys.gather(&padded, &tile, 0..width, &mut scratch[slots * longest..]);
            for (z, y) in (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (z, y))) {
                let targets = &mut tile.rows[z * height + y..z * height + height.min(y + rows)];
                for x in (0..width).step_by(block).filter(|&x| x == 0 || width - x > block / 2) {
                    let corner = slots * longest + padded.offset([z, y, x]);
                    let columns = Block { steps: &steps, results: &results, corner, x, order };
                    vectorised(
                        #[inline(always)]
                        || {
                            with_vector!(T, LANES => match (width - x).div_ceil(block / 2) {
                                1 => columns.fill::<{ 2 * LANES }>(scratch, targets),
                                3 => columns.fill::<{ 6 * LANES }>(scratch, targets),
                                _ => columns.fill::<{ 4 * LANES }>(scratch, targets),
                            })
                        },
                    );
                }
            }
            Ok(())
        },
    )
}

/// Some columns from `x` on, whose first window starts at `corner` in the scratch.
struct Block<'a, T> {
    steps: &'a [Step],
    results: &'a [Place],
    corner: usize,
    x: usize,
    order: (T, Option<Coding>),
}

impl<T: Lane + Key> Block<'_, T> {
    #[inline(always)]
    fn fill<const BLOCK: usize>(&self, scratch: &mut [T], targets: &mut [&mut [T]]) {
        run_steps::<T, BLOCK>(self.steps, scratch, self.corner);
        for (target, result) in targets.iter_mut().zip(self.results) {
            let mut keys = result.block::<T, BLOCK>(scratch, self.corner);
            decode(&mut keys, self.order);
            // A fixed length is copied without a call.
            match target[self.x..].first_chunk_mut() {
                Some(whole) => *whole = keys,
                None => target[self.x..].iter_mut().zip(&keys).for_each(|(to, it)| *to = *it),
            }
        }
    }
}

#[inline(always)]
fn run_steps<T: Lane, const BLOCK: usize>(steps: &[Step], scratch: &mut [T], corner: usize) {
    for step in steps {
        let [a, b] = step.inputs;
        let (a, b) = (a.block::<T, BLOCK>(scratch, corner), b.block(scratch, corner));
        if let Some(slot) = step.outputs[0] {
            store(&mut scratch[slot as usize..][..BLOCK], &a, &b, lesser);
        }
        if let Some(slot) = step.outputs[1] {
            store(&mut scratch[slot as usize..][..BLOCK], &a, &b, greater);
        }
    }
}

#[inline(always)]
fn store<T: Lane, const BLOCK: usize>(
    target: &mut [T],
    a: &[T; BLOCK],
    b: &[T; BLOCK],
    pick: impl Fn(T, T) -> T,
) {
    for at in 0..BLOCK {
        target[at] = pick(a[at], b[at]);
    }
}
