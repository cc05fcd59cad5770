//! Runs a network gate by gate on blocks of neighbouring columns, which stay in the cache.

use super::Statistic;
use super::network::{Network, Wire};
use crate::array::Dense;
use crate::backend::native::{HostBlock, vectorised};
use crate::primitives::window::{
    Lane, Padded, Reader, Scratch, Sweep, Working, block_of, for_each_tile, with_vector,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use voxmill_base::Result;

/// Larger windows would take longer to plan than to filter.
const MAX_PIXELS: usize = 1024;

/// A network, where one is quicker than a tally.
pub(super) fn quick_network(
    sweep: Sweep,
    input: &Dense,
    statistic: Statistic,
) -> Option<Arc<Network>> {
    let Statistic::Rank(rank) = statistic else { return None };
    let pixels = sweep.pixels().count();
    if pixels > MAX_PIXELS || sweep.extent.iter().any(|&side| side > MAX_PIXELS) {
        return None;
    }
    let rows = (2 * sweep.extent[1]).next_power_of_two().clamp(16, 32).min(sweep.image[1]);
    let network = Network::new(sweep, rank, rows);
    // In cycles a pixel, roughly.
    let lanes = (256 / input.dtype.size()).min(sweep.image[2]);
    let by_network = 8 * network.gates.len() / (rows * lanes);
    (by_network < 100 + 5 * sweep.chords(2).len()).then_some(network)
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

pub(super) fn run<T: Lane>(
    sweep: Sweep,
    input: &Dense,
    working: &Working,
    network: &Network,
) -> Result<HostBlock> {
    let (block, rows) = (block_of::<T>(), network.results.len());
    let mut sides = Padded::for_rows::<T>(sweep).sides;
    sides[1] = sides[1].next_multiple_of(rows);
    let padded = Padded::new(sweep, sides, block / 4);
    let (steps, results, slots) = assign_slots(network, &padded, block);
    let reader = Reader::new(input, working)?;
    for_each_tile(input.size, sweep.image, sides, &|mut tile| {
        let mut scratch = Scratch::new::<T>(padded.size() + (slots + 1) * block)?;
        let (scratch, [depth, height, width]) = (scratch.aligned(), tile.extent);
        padded.gather(&reader, &tile, &mut scratch[slots * block..]);
        for (z, y) in (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (z, y))) {
            for x in (0..width).step_by(block) {
                let corner = slots * block + padded.offset([z, y, x]);
                vectorised(
                    #[inline(always)]
                    || with_vector!(T, LANES => run_steps::<T, { 4 * LANES }>(&steps, scratch, corner)),
                );
                for (row, result) in
                    tile.rows[z * height + y..(z + 1) * height].iter_mut().zip(&results)
                {
                    reader.write(
                        &scratch[result.offset + (corner & result.moves)..][..block],
                        &mut row[x..],
                    );
                }
            }
        }
        Ok(())
    })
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
            store(&mut scratch[slot as usize..][..BLOCK], &a, &b, |a, b| if a < b { a } else { b });
        }
        if let Some(slot) = step.outputs[1] {
            store(&mut scratch[slot as usize..][..BLOCK], &a, &b, |a, b| if a > b { a } else { b });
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
