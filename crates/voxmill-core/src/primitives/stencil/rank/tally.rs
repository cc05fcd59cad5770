//! Large windows on the host. A tile's pixels are sorted once and replaced by their places in that
//! order, whatever their type. As a window slides along a row, each of its chords then takes one
//! place out of a tally and puts one in (after Huang, Yang and Tang 1979).

use super::Statistic;
use crate::array::Dense;
use crate::backend::native::{HostBlock, vectorised};
use crate::backend::with_size;
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::common::window::{Lane, Padded, Reader, Sweep, Working};
use voxmill_base::Result;

pub(super) fn run(
    sweep: Sweep,
    input: &Dense,
    working: &Working,
    statistic: Statistic,
) -> Result<HostBlock> {
    with_size!(working.dtype, T => run_as::<T>(sweep, input, working, statistic))
}

fn run_as<T: Lane + Key>(
    sweep: Sweep,
    input: &Dense,
    working: &Working,
    statistic: Statistic,
) -> Result<HostBlock> {
    let side = |axis: usize, least: usize| {
        let worthwhile = if sweep.extent[axis] > 1 || axis == 2 { least } else { 1 };
        sweep.image[axis].min(sweep.extent[axis].max(worthwhile))
    };
    let padded = Padded::new(sweep, [side(0, 16), side(1, 32), side(2, 128)], 1);
    let (reader, window) = (Reader::<T>::new(input, working)?, Window::new(&padded));
    // The reader has already put signed integers in order.
    let coding = if working.result.is_float() { Coding::of(working.result) } else { Coding::NONE };
    let merges_zeros = working.result.is_float() && matches!(statistic, Statistic::Commonest);
    padded.for_each_tile(input.size, [padded.size(), 2], &|mut tile, scratch| {
        let values = &mut scratch[..padded.size()];
        values.fill(reader.outside);
        padded.gather(&reader, &tile, values);
        if merges_zeros {
            let is_minus_zero = |it: &&mut T| it.bits() == 1 << (8 * size_of::<T>() - 1);
            values.iter_mut().filter(is_minus_zero).for_each(|it| *it = T::default());
        }
        let sorted = Sorted::new(
            values.iter().map(|&it| it.encoded(coding).bits()).zip(0..).collect(),
            statistic,
        );
        let starts: Vec<_> = (0..tile.rows.len()).map(|row| padded.row_start(&tile, row)).collect();
        let found = sorted.find(&window, &starts, tile.extent[2], statistic);
        for (row, found) in tile.rows.iter_mut().zip(found.chunks(tile.extent[2])) {
            let results: Vec<_> = found.iter().map(|&pixel| values[pixel as usize]).collect();
            reader.write(&results, row);
        }
        Ok(())
    })
}

/// Offsets in a padded tile.
struct Window {
    pixels: Vec<usize>,
    /// Each chord's first pixel, and the one after its last.
    ends: Vec<[usize; 2]>,
}

impl Window {
    fn new(padded: &Padded) -> Self {
        let chords =
            padded.sweep.chords(2).into_iter().map(|it| (padded.offset(it.start), it.length));
        Self {
            pixels: padded.sweep.pixels().map(|pixel| padded.offset(pixel)).collect(),
            ends: chords.map(|(start, length)| [start, start + length]).collect(),
        }
    }
}

/// A tile in order.
struct Sorted {
    /// The key and the pixel at each place.
    entries: Vec<(u64, u32)>,
    /// Each pixel's place. For the commonest value, equal ones share the first of theirs.
    places: Vec<u32>,
}

impl Sorted {
    fn new(mut entries: Vec<(u64, u32)>, statistic: Statistic) -> Self {
        entries.sort_unstable_by_key(|entry| entry.0);
        let (mut places, mut first) = (vec![0; entries.len()], 0);
        for (place, &(key, pixel)) in entries.iter().enumerate() {
            if key != entries[first].0 || matches!(statistic, Statistic::Rank(_)) {
                first = place;
            }
            places[pixel as usize] = first as u32;
        }
        Self { entries, places }
    }

    /// For `width` windows from each of `starts`, a pixel that has the result's value.
    fn find(
        &self,
        window: &Window,
        starts: &[usize],
        width: usize,
        statistic: Statistic,
    ) -> Vec<u32> {
        let size = self.places.len();
        vectorised(
            #[inline(always)]
            || match statistic {
                Statistic::Rank(rank) => {
                    let tally =
                        Present { words: vec![0; size.div_ceil(64)], word: 0, below: 0, rank };
                    self.slide(tally, window, starts, width)
                }
                Statistic::Commonest => {
                    self.slide(Counts { counts: vec![0; size], best: 0 }, window, starts, width)
                }
            },
        )
    }

    #[inline(always)]
    fn slide(
        &self,
        mut tally: impl Tally,
        window: &Window,
        starts: &[usize],
        width: usize,
    ) -> Vec<u32> {
        let mut found = Vec::with_capacity(starts.len() * width);
        for &start in starts {
            let mut places = &self.places[start..];
            window.pixels.iter().for_each(|&pixel| tally.change(places[pixel], 1));
            for left in (0..width).rev() {
                found.push(self.entries[tally.result(places, window)].1);
                if left > 0 {
                    for &[first, next] in &window.ends {
                        tally.change(places[first], -1);
                        tally.change(places[next], 1);
                    }
                    places = &places[1..];
                }
            }
            window.pixels.iter().for_each(|&pixel| tally.change(places[pixel], -1));
        }
        found
    }
}

trait Tally {
    fn change(&mut self, place: u32, by: i32);
    /// The place of the result, for the window at the start of `places`.
    fn result(&mut self, places: &[u32], window: &Window) -> usize;
}

/// A bit for each place, and how many are set before the word that held the last result.
struct Present {
    words: Vec<u64>,
    word: usize,
    below: usize,
    rank: usize,
}

impl Tally for Present {
    #[inline(always)]
    fn change(&mut self, place: u32, by: i32) {
        let word = place as usize / 64;
        self.words[word] ^= 1 << (place % 64);
        self.below = self.below.wrapping_add_signed(isize::from(word < self.word) * by as isize);
    }

    #[inline(always)]
    fn result(&mut self, _: &[u32], _: &Window) -> usize {
        let count = |word: usize| self.words[word].count_ones() as usize;
        while self.below > self.rank {
            self.word -= 1;
            self.below -= count(self.word);
        }
        while self.below + count(self.word) <= self.rank {
            self.below += count(self.word);
            self.word += 1;
        }
        let bits = (self.below..self.rank).fold(self.words[self.word], |bits, _| bits & (bits - 1));
        64 * self.word + bits.trailing_zeros() as usize
    }
}

struct Counts {
    counts: Vec<u32>,
    best: usize,
}

impl Tally for Counts {
    #[inline(always)]
    fn change(&mut self, place: u32, by: i32) {
        self.counts[place as usize] = self.counts[place as usize].wrapping_add_signed(by);
    }

    #[inline(always)]
    fn result(&mut self, places: &[u32], window: &Window) -> usize {
        // Inside an object the last result keeps its majority.
        if 2 * self.counts[self.best] as usize <= window.pixels.len() {
            let score = |&pixel: &usize| {
                u64::from(self.counts[places[pixel] as usize]) << 32 | u64::from(!places[pixel])
            };
            self.best = !(window.pixels.iter().map(score).fold(0, u64::max) as u32) as usize;
        }
        self.best
    }
}
