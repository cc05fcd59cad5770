//! Builds a network of minima and maxima that selects one rank for a column of neighbouring results.
//!
//! The pixels that all their windows share are sorted once, with Batcher's odd-even merges. Values
//! too low or too high to be anyone's result are forgotten, and each half of the column goes on with
//! the pixels that its own windows share (Adams, "Fast median filters using separable sorting
//! networks", 2021). Equal gates are made once, and those that no result needs are dropped.
//!
//! The build script uses this file too, so it depends on nothing else in the crate.

use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wire {
    /// At (z, y, x) from the corner of the first result's box.
    Pixel([u16; 3]),
    /// A gate's lesser value (0) or its greater (1).
    Gate(u32, u8),
}

#[derive(Clone, Copy)]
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
    /// For `rows` results. The window's pixels are in row-major order, in a box of at most 2^15 a side.
    pub fn new(window: &[[usize; 3]], rank: usize, rows: usize) -> Self {
        let mut builder = Builder::new(window);
        builder.select(0..rows, &[], Vec::new(), rank);
        Self::pruned(builder.gates, builder.results)
    }

    /// For all of a window's pixels, in increasing order.
    #[allow(dead_code, reason = "the build script has no use for it")]
    pub fn sorting(window: &[[usize; 3]]) -> Self {
        let mut builder = Builder::new(window);
        let alone = |pixel: &[usize; 3]| vec![Wire::Pixel(pixel.map(|it| it as u16))];
        let results = builder.merge_all(&window.iter().map(alone).collect::<Vec<_>>());
        Self::pruned(builder.gates, results)
    }

    /// With only the gates that `results` need. The gates are in the order of their numbers.
    pub fn pruned(mut gates: Vec<Gate>, results: Vec<Wire>) -> Self {
        let mut used = vec![[false; 2]; gates.last().map_or(0, |last| last.number as usize + 1)];
        let mark = |used: &mut [[bool; 2]], wire| {
            if let Wire::Gate(number, side) = wire {
                used[number as usize][usize::from(side)] = true;
            }
        };
        results.iter().for_each(|&wire| mark(&mut used, wire));
        for gate in gates.iter_mut().rev() {
            gate.is_used = used[gate.number as usize];
            if gate.is_used != [false; 2] {
                gate.inputs.into_iter().for_each(|wire| mark(&mut used, wire));
            }
        }
        gates.retain(|gate| gate.is_used != [false; 2]);
        Self { gates, results }
    }

    /// The gates as declarations that call `lesser` and `greater`, and the results' names. Each pixel
    /// is loaded where it is first needed, which keeps few values alive. If both of a gate's values are
    /// used, the greater may come from a call of `other` with its number, inputs and lesser value.
    pub fn statements(
        &self,
        declare: &str,
        load: impl Fn([u16; 3]) -> String,
        other: Option<&str>,
    ) -> (Vec<String>, Vec<String>) {
        let (mut lines, mut loaded) = (Vec::new(), FxHashSet::default());
        let mut name = |wire, lines: &mut Vec<String>| match wire {
            Wire::Gate(number, side) => format!("g{number}_{side}"),
            Wire::Pixel(at @ [z, y, x]) => {
                if loaded.insert(at) {
                    lines.push(format!("{declare} p{z}_{y}_{x} = {};", load(at)));
                }
                format!("p{z}_{y}_{x}")
            }
        };
        for gate in &self.gates {
            let [a, b] = gate.inputs.map(|wire| name(wire, &mut lines));
            for (side, pick) in
                ["lesser", "greater"].iter().enumerate().filter(|it| gate.is_used[it.0])
            {
                let number = gate.number;
                let value = match other.filter(|_| side == 1 && gate.is_used[0]) {
                    Some(other) => format!("{other}({number}, {a}, {b}, g{number}_0)"),
                    None => format!("{pick}({a}, {b})"),
                };
                lines.push(format!("{declare} g{number}_{side} = {value};"));
            }
        }
        let results = self.results.iter().map(|&wire| name(wire, &mut lines)).collect();
        (lines, results)
    }
}

fn every(step: usize, list: &[Wire], from: usize) -> Vec<Wire> {
    list.iter().skip(from).step_by(step).copied().collect()
}

struct Builder<'a> {
    window: &'a [[usize; 3]],
    made: FxHashMap<[Wire; 2], u32>,
    gates: Vec<Gate>,
    results: Vec<Wire>,
}

impl<'a> Builder<'a> {
    fn new(window: &'a [[usize; 3]]) -> Self {
        Self { window, made: FxHashMap::default(), gates: Vec::new(), results: Vec::new() }
    }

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
            rows.clone().all(|row| y >= row && self.window.binary_search(&[z, y - row, x]).is_ok())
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

        let too_low = rank.saturating_sub(self.window.len() - shared.len());
        let too_high = (candidates.len() + new.len()).min(rank + 1);
        let kept = self.part_of_merge(&candidates, &new, too_low..too_high);
        if rows.len() == 1 {
            return self.results.extend(kept);
        }
        let middle = rows.start + rows.len() / 2;
        self.select(rows.start..middle, &shared, kept.clone(), rank - too_low);
        self.select(middle..rows.end, &shared, kept, rank - too_low);
    }

    /// A short part of a bitonic merge takes fewer gates than that of an odd-even one: its first
    /// stages pick one value from every `count`-th of both lists, and its last sort those alone.
    fn part_of_merge(&mut self, a: &[Wire], b: &[Wire], ranks: Range<usize>) -> Vec<Wire> {
        let count = ranks.len();
        if count < 8 || !count.is_power_of_two() || 4 * count > a.len() + b.len() {
            return self.merge(a, b)[ranks].to_vec();
        }
        let mut part: Vec<_> = (0..count)
            .map(|at| {
                let rank = ranks.start + at;
                let (a, b) = (every(count, a, rank % count), every(count, b, count - 1 - at));
                self.merge(&a, &b)[rank / count]
            })
            .collect();
        for gap in (0..count.ilog2()).rev().map(|power| 1 << power) {
            for at in (0..count).filter(|at| at & gap == 0) {
                [part[at], part[at + gap]] = self.exchange([part[at], part[at + gap]]);
            }
        }
        part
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
        let [even, odd] = [0, 1].map(|from| self.merge(&every(2, a, from), &every(2, b, from)));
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
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What merges all sorted lists of zeros and ones merges any.
    #[test]
    fn every_short_part_of_a_merge_is_right() {
        for (lengths, count) in [([22, 14], 8), ([0, 33], 8), ([31, 1], 8), ([35, 30], 16)] {
            let total = lengths[0] + lengths[1];
            let [a, b] = [0, 1].map(|list| {
                Vec::from_iter(
                    (0..lengths[list]).map(|at| Wire::Pixel([list as u16, 0, at as u16])),
                )
            });
            for first in 0..=total - count {
                let mut builder = Builder::new(&[]);
                let part = builder.part_of_merge(&a, &b, first..first + count);
                for zeros in (0..=lengths[0]).flat_map(|a| (0..=lengths[1]).map(move |b| [a, b])) {
                    let value = |wire, made: &[[bool; 2]]| match wire {
                        Wire::Pixel([list, _, at]) => usize::from(at) >= zeros[usize::from(list)],
                        Wire::Gate(number, side) => made[number as usize][usize::from(side)],
                    };
                    let mut made = Vec::new();
                    for gate in &builder.gates {
                        let [a, b] = gate.inputs.map(|wire| value(wire, &made));
                        made.push([a & b, a | b]);
                    }
                    for (rank, &wire) in (first..).zip(&part) {
                        assert_eq!(value(wire, &made), rank >= zeros[0] + zeros[1]);
                    }
                }
            }
        }
    }
}
