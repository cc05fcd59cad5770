//! Runs a network on blocks of neighbouring columns: gate by gate in the cache, or for the usual
//! medians as code that the build script wrote.

use super::Statistic;
use super::network::{Network, Wire};
use crate::backend::native::{HostBlock, for_every_simd, prefetch, vectorised};
use crate::primitives::sort::keys::{Coding, Key};
use crate::primitives::window::{
    Job, Lane, Padded, Reader, Scratch, Sweep, block_of, for_each_tile, with_vector,
};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use voxmill_base::{DType, Result, lock};

include!(concat!(env!("OUT_DIR"), "/medians.rs"));

/// Larger windows would take longer to plan than to filter.
const MAX_PIXELS: usize = 1024;
const MAX_CACHED: usize = 32;

pub(super) enum Selector {
    /// With the rows that it slides down.
    Compiled(usize),
    Planned(Arc<Network>),
}

/// The types that are worth their share of the build time.
const fn is_compiled_for(dtype: DType) -> bool {
    matches!(dtype, DType::U8 | DType::U16 | DType::U32)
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
        && is_compiled_for(dtype)
        && let Some(&(_, rows)) = BOXES.iter().find(|it| it.0 == sweep.extent)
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

#[inline(always)]
fn lesser<T: Lane>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
fn greater<T: Lane>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// Where a value is in the scratch. A pixel's place moves with the block.
#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    moves: usize,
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

/// `T` is unsigned, and `working` reads floats as their bits. Also says whether a window held NaN.
pub(super) fn run<T: Lane + Key>(
    (sweep, input, working): Job,
    selector: &Selector,
) -> Result<(HostBlock, bool)> {
    let (block, reader) = (block_of::<T>(), Reader::<T>::new(input, working)?);
    let rows = match selector {
        Selector::Planned(network) => network.results.len(),
        Selector::Compiled(rows) => *rows,
    };
    let mut sides = Padded::for_rows::<T>(sweep).sides;
    sides[1] = sides[1].next_multiple_of(rows);
    let padded = Padded::new(sweep, sides, block / 4);
    let (steps, results, slots) = match selector {
        Selector::Planned(network) => assign_slots(network, &padded, block),
        Selector::Compiled(_) => (Vec::new(), Vec::new(), MOST_KEPT),
    };
    // Integers compare faster than floats.
    let coding = input.dtype.is_float().then(|| Coding::of(input.dtype));
    let (source, has_nan) = (input.host::<T>()?, AtomicBool::new(false));
    let ranks = for_each_tile(input.size, sweep.image, sides, &|mut tile| {
        let mut scratch = Scratch::new::<T>(padded.size() + (slots + 1) * block)?;
        let (scratch, [depth, height, width]) = (scratch.aligned(), tile.extent);
        padded.gather_with(&reader, &tile, &mut scratch[slots * block..], |row| {
            if coding.is_some_and(|coding| encode(row, coding)) {
                has_nan.store(true, Relaxed);
            }
        });
        for (z, y) in (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (z, y))) {
            let targets = &mut tile.rows[z * height + y..z * height + height.min(y + rows)];
            let corner = slots * block + padded.offset([z, y, 0]);
            if const { is_compiled_for(T::DTYPE) }
                && let Selector::Compiled(_) = selector
            {
                let at = [tile.origin[0] + z, tile.origin[1] + y + sides[1], tile.origin[2]];
                let below = tile.volume + (at[0] * sweep.image[1] + at[1]) * sweep.image[2] + at[2];
                let below = source.get(below..).unwrap_or_default();
                let ((kept, pixels), order) = (scratch.split_at_mut(corner), (reader.flip, coding));
                with_vector!(T, LANES => run_compiled::<T, { 4 * LANES }>(&padded, [pixels, below], kept, order, targets));
                continue;
            }
            for x in (0..width).step_by(block) {
                let corner = corner + x;
                vectorised(
                    #[inline(always)]
                    || {
                        with_vector!(T, LANES => match width - x > block / 2 {
                            true => run_steps::<T, { 4 * LANES }>(&steps, scratch, corner),
                            false => run_steps::<T, { 2 * LANES }>(&steps, scratch, corner),
                        })
                    },
                );
                for (to, result) in targets.iter_mut().zip(&results) {
                    reader.write(
                        &scratch[result.offset + (corner & result.moves)..][..block],
                        &mut to[x..],
                    );
                }
            }
            if let Some(coding) = coding {
                targets.iter_mut().for_each(|row| decode(row, coding));
            }
        }
        Ok(())
    })?;
    Ok((ranks, has_nan.into_inner()))
}

/// Fills `targets`, from padded `pixels` that start at the first one's window. Meanwhile it fetches
/// their next blocks, and the image's rows `below` for the next tile, since memory is the limit.
fn run_compiled<T: Lane + Key, const BLOCK: usize>(
    padded: &Padded,
    [pixels, below]: [&[T]; 2],
    kept: &mut [T],
    order: (T, Option<Coding>),
    targets: &mut [&mut [T]],
) {
    let (width, pitch) = (targets[0].len(), padded.sweep.image[2]);
    vectorised(
        #[inline(always)]
        move || {
            let (order, mut found) = (order, [[T::default(); BLOCK]; STEP]);
            for x in (0..width).step_by(BLOCK) {
                for (top, targets) in (0..).step_by(STEP).zip(targets.chunks_mut(STEP)) {
                    for (row, target) in (top..).zip(&*targets) {
                        prefetch_block::<T, BLOCK>(below, row * pitch + x);
                        prefetch_block::<T, BLOCK>(target, x + BLOCK);
                        if x == 0 {
                            prefetch_block::<T, BLOCK>(target, 0);
                        }
                    }
                    let pixels = &pixels[padded.offset([0, top, x])..];
                    medians(padded, pixels, width - x, top == 0, kept, &mut found);
                    for (target, found) in targets.iter_mut().zip(&mut found) {
                        write_block(found, order, &mut target[x..]);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn prefetch_block<T, const BLOCK: usize>(values: &[T], at: usize) {
    let rest = values.get(at..).unwrap_or_default();
    match rest.first_chunk::<BLOCK>() {
        Some(whole) => prefetch(whole),
        None => prefetch(rest),
    }
}

/// Turns `keys` back into the input's values, and writes as many as fit.
#[inline(always)]
fn write_block<T: Lane + Key, const BLOCK: usize>(
    keys: &mut [T; BLOCK],
    (flip, coding): (T, Option<Coding>),
    target: &mut [T],
) {
    match coding {
        Some(coding) => keys.iter_mut().for_each(|it| *it = it.decoded(coding)),
        None if flip == T::default() => {}
        None => keys.iter_mut().for_each(|it| *it = it.flipped(flip)),
    }
    // A fixed length is copied without a call.
    match target.first_chunk_mut() {
        Some(whole) => *whole = *keys,
        None => target.iter_mut().zip(keys).for_each(|(to, it)| *to = *it),
    }
}

/// Turns floats into keys, and says whether any is NaN.
fn encode<T: Key>(values: &mut [T], coding: Coding) -> bool {
    vectorised(
        #[inline(always)]
        move || {
            // A copy of its own, which no store can change.
            let (coding, mut greatest) = (coding, T::zeroed());
            for value in values {
                *value = value.encoded(coding);
                greatest = greatest.max(*value);
            }
            coding.is_nan(greatest)
        },
    )
}

fn decode<T: Key>(values: &mut [T], coding: Coding) {
    vectorised(
        #[inline(always)]
        move || {
            let coding = coding;
            values.iter_mut().for_each(|value| *value = value.decoded(coding));
        },
    );
}

#[inline(always)]
fn run_steps<T: Lane, const BLOCK: usize>(steps: &[Step], scratch: &mut [T], corner: usize) {
    for step in steps {
        let [a, b] = step.inputs;
        let block = |place: Place| {
            scratch[place.offset + (corner & place.moves)..].as_chunks::<BLOCK>().0[0]
        };
        let (a, b) = (block(a), block(b));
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
