//! Turns a network into one that slides down a column, and keeps what its next step would sort again.

use crate::network::{Gate, Network, Wire};
use rustc_hash::{FxHashMap, FxHashSet};

/// A pixel in this plane stands for the kept value whose index is its row.
pub const KEPT: u16 = u16::MAX;

/// The network that gives the values kept for the first step, and that of a step. A step's results
/// are followed by the values that it keeps for the next.
pub fn start_and_step(network: &Network) -> [Network; 2] {
    let below = wires_a_step_below(network);
    let inputs: FxHashMap<_, _> = network.gates.iter().map(|it| (it.number, it.inputs)).collect();
    let (mut pending, mut seen) = (network.results.clone(), FxHashSet::default());
    let mut kept = Vec::new();
    while let Some(wire) = pending.pop() {
        let Wire::Gate(number, _) = wire else { continue };
        match below.get(&wire) {
            _ if !seen.insert(wire) => {}
            Some(&next) => {
                kept.push(wire);
                pending.push(next);
            }
            None => pending.extend(inputs[&number]),
        }
    }
    let read = |wire| match kept.iter().position(|&it| it == wire) {
        Some(index) => Wire::Pixel([KEPT, index as u16, 0]),
        None => wire,
    };
    let gates = network.gates.iter().map(|&gate| Gate { inputs: gate.inputs.map(read), ..gate });
    let results = network.results.iter().chain(kept.iter().map(|wire| &below[wire]));
    let step = Network::pruned(gates.collect(), results.map(|&wire| read(wire)).collect());
    [Network::pruned(network.gates.clone(), kept), step]
}

/// For a gate's value, the wire that holds the same function of the pixels one step further down.
fn wires_a_step_below(network: &Network) -> FxHashMap<Wire, Wire> {
    let gates: FxHashMap<_, _> = network.gates.iter().map(|gate| (gate.inputs, gate)).collect();
    let mut below = FxHashMap::default();
    for gate in &network.gates {
        let [Some(a), Some(b)] = gate.inputs.map(|wire| match wire {
            Wire::Pixel([z, y, x]) => Some(Wire::Pixel([z, y + network.results.len() as u16, x])),
            Wire::Gate(..) => below.get(&wire).copied(),
        }) else {
            continue;
        };
        let Some(twin) = gates.get(&[a, b]) else { continue };
        for side in (0..2).filter(|&side| twin.is_used[usize::from(side)]) {
            below.insert(Wire::Gate(gate.number, side), Wire::Gate(twin.number, side));
        }
    }
    below
}
