//! Builds a network of minima and maxima that selects one rank for a column of neighbouring results.
//!
//! The pixels that all their windows share are sorted once, with Batcher's odd-even merges. Values
//! too low or too high to be anyone's result are forgotten, and each half of the column goes on with
//! the pixels that its own windows share (Adams, "Fast median filters using separable sorting
//! networks", 2021). Equal gates are made once, and those that no result needs are dropped.

use crate::primitives::window::Sweep;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};
use voxmill_base::lock;

const MAX_CACHED: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wire {
    /// At (z, y, x) from the corner of the first result's box.
    Pixel([u16; 3]),
    /// A gate's lesser value (0) or its greater (1).
    Gate(u32, u8),
}

pub(super) struct Gate {
    pub number: u32,
    pub inputs: [Wire; 2],
    /// Whether its lesser and its greater value are used.
    pub is_used: [bool; 2],
}

pub(super) struct Network {
    /// Each after those that it reads.
    pub gates: Vec<Gate>,
    pub results: Vec<Wire>,
}

impl Network {
    /// For `rows` results. The footprint's box has at most 2^15 pixels a side.
    pub fn new(sweep: Sweep, rank: usize, rows: usize) -> Arc<Self> {
        type Key = (Vec<[usize; 3]>, usize, usize);
        static CACHE: LazyLock<Mutex<FxHashMap<Key, Arc<Network>>>> = LazyLock::new(Mutex::default);
        let key = (sweep.pixels().collect(), rank, rows);
        if let Some(known) = lock(&CACHE).get(&key) {
            return known.clone();
        }
        let mut builder = Builder {
            sweep,
            window: &key.0,
            made: FxHashMap::default(),
            gates: Vec::new(),
            results: Vec::new(),
        };
        builder.select(0..rows, &[], Vec::new(), rank);
        let network = Arc::new(builder.without_unused_gates());
        let mut cache = lock(&CACHE);
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, network.clone());
        network
    }
}

struct Builder<'a> {
    sweep: Sweep<'a>,
    window: &'a [[usize; 3]],
    made: FxHashMap<[Wire; 2], u32>,
    gates: Vec<Gate>,
    results: Vec<Wire>,
}

impl Builder<'_> {
    /// `candidates` are what is left of the pixels `seen`, in order. Each result is at `rank` among
    /// them and the rest of its window.
    fn select(
        &mut self,
        rows: Range<usize>,
        seen: &[[usize; 3]],
        candidates: Vec<Wire>,
        rank: usize,
    ) {
        let is_in_all = |&[z, y, x]: &[usize; 3]| {
            rows.clone()
                .all(|row| y >= row && self.sweep.selected[self.sweep.cell([z, y - row, x])])
        };
        let first_window = self.window.iter().map(|&[z, y, x]| [z, y + rows.start, x]);
        let shared: Vec<_> = first_window.filter(is_in_all).collect();
        let mut new: Vec<_> =
            shared.iter().filter(|it| seen.binary_search(it).is_err()).copied().collect();
        // Row by row, because other results sort the same rows.
        new.sort_by_key(|pixel| pixel[1]);
        let new: Vec<_> = new
            .chunk_by(|a, b| a[1] == b[1])
            .map(|row| {
                let pixels: Vec<_> =
                    row.iter().map(|pixel| vec![Wire::Pixel(pixel.map(|it| it as u16))]).collect();
                self.merge_all(&pixels)
            })
            .collect();
        let new = self.merge_all(&new);
        let merged = self.merge(&candidates, &new);

        let too_low = rank.saturating_sub(self.window.len() - shared.len());
        let kept = merged[too_low..merged.len().min(rank + 1)].to_vec();
        if rows.len() == 1 {
            return self.results.extend(kept);
        }
        let middle = rows.start + rows.len() / 2;
        self.select(rows.start..middle, &shared, kept.clone(), rank - too_low);
        self.select(middle..rows.end, &shared, kept, rank - too_low);
    }

    fn merge_all(&mut self, lists: &[Vec<Wire>]) -> Vec<Wire> {
        if lists.len() < 2 {
            return lists.concat();
        }
        let (first, second) = lists.split_at(lists.len() / 2);
        let (first, second) = (self.merge_all(first), self.merge_all(second));
        self.merge(&first, &second)
    }

    fn merge(&mut self, a: &[Wire], b: &[Wire]) -> Vec<Wire> {
        match (a, b) {
            ([], other) | (other, []) => return other.to_vec(),
            (&[a], &[b]) => return self.exchange([a, b]).to_vec(),
            _ => {}
        }
        let alternate =
            |list: &[Wire], from| list.iter().skip(from).step_by(2).copied().collect::<Vec<_>>();
        let [even, odd] = [0, 1].map(|from| self.merge(&alternate(a, from), &alternate(b, from)));
        let pairs = odd.len().min(even.len() - 1);
        let mut merged = vec![even[0]];
        (0..pairs).for_each(|at| merged.extend(self.exchange([odd[at], even[at + 1]])));
        merged.extend(odd[pairs..].iter().chain(&even[pairs + 1..]));
        merged
    }

    fn exchange(&mut self, inputs: [Wire; 2]) -> [Wire; 2] {
        let number = *self.made.entry(inputs).or_insert_with(|| {
            let number = self.gates.len() as u32;
            self.gates.push(Gate { number, inputs, is_used: [false; 2] });
            number
        });
        [0, 1].map(|side| Wire::Gate(number, side))
    }

    fn without_unused_gates(self) -> Network {
        let Self { mut gates, results, .. } = self;
        let mark = |gates: &mut [Gate], wire| {
            if let Wire::Gate(number, side) = wire {
                gates[number as usize].is_used[usize::from(side)] = true;
            }
        };
        results.iter().for_each(|&wire| mark(&mut gates, wire));
        for at in (0..gates.len()).rev() {
            if gates[at].is_used != [false; 2] {
                gates[at].inputs.into_iter().for_each(|wire| mark(&mut gates, wire));
            }
        }
        gates.retain(|gate| gate.is_used != [false; 2]);
        Network { gates, results }
    }
}
