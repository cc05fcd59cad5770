//! Short lines go through a sorting network, a cache line of them at a time. Longer ones go to a
//! quicksort in SIMD, the standard library's sort or selection, a radix sort or a count.

use super::keys::Key;
use super::{Wanted, network, quick, radix};
use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::backend::with_size;
use crate::primitives::common::lines::Lines;
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::blocks::{Block, par_blocks};
use voxmill_base::{Result, threads};

const LONGEST_NETWORK: usize = 1024;

pub(super) fn run(input: &Dense, lines: Lines, wanted: Wanted) -> Result<HostBlock> {
    let (coding, job) = (wanted.coding(input.dtype), Job { input, lines, wanted });
    if wanted == Wanted::Positions {
        // A position below each key breaks the ties.
        return with_size!(input.dtype, T => match size_of::<T>() < 8 && lines.length >> 32 == 0 {
            true => job.run::<T, u64, u64, 8>(
                move |value, at| value.encoded(coding).bits() << 32 | at as u64,
                move |key| key & u64::from(u32::MAX),
            ),
            false => job.run::<T, u128, u64, 4>(
                move |value, at| u128::from(value.encoded(coding).bits()) << 64 | at as u128,
                Key::bits,
            ),
        });
    }
    let longest_network = if lines.inner == 1 { 128 } else { LONGEST_NETWORK };
    let is_middling = (longest_network + 1..radix::LEAST_COUNTED).contains(&lines.length);
    if input.dtype.size() == 2 && is_middling && quick::is_available() {
        return job.run::<u16, u32, u16, 16>(
            move |value, _| value.encoded(coding).into(),
            move |key| (key as u16).decoded(coding),
        );
    }
    with_size!(input.dtype, T => job.run::<T, T, T, { 64 / size_of::<T>() }>(
        move |value, _| value.encoded(coding),
        move |key| key.decoded(coding),
    ))
}

#[derive(Clone, Copy)]
struct Job<'a> {
    input: &'a Dense,
    lines: Lines,
    wanted: Wanted<'a>,
}

/// The results of some neighbouring lines, with the axes (outer, length, inner).
type Results<'a, R> = Block<'a, R, [usize; 3]>;
type Sorter<'a, R> = &'a (dyn Fn(Range<usize>, Results<R>) -> Result<()> + Sync);

/// Shares the lines out, about `piece` to a job, which gets their numbers and their results. It is
/// generic in `R` alone, so that rayon's machinery is compiled only a few times.
fn in_pieces<R: Key>(results: &mut [R], lines: Lines, piece: usize, job: Sorter<R>) -> Result<()> {
    let Lines { outer, length, inner } = lines;
    // A job has whole rows of lines, or part of one row, so its lines' numbers follow each other.
    let sides = [piece.div_ceil(inner.max(1)), length.max(1), piece];
    let blocks = par_blocks(results, [outer, length, inner], sides, [0; 3]);
    threads::parallel(|| {
        blocks.try_for_each(|block| {
            let ([row, _, column], [rows, _, columns]) = (*block.corner(), *block.shape());
            let first = row * inner + column;
            job(first..first + rows * columns, block)
        })
    })?
}

/// The outer and the inner index of a job's line, counted from its first.
#[inline(always)]
fn place_of<R>(results: &Results<R>, line: usize) -> (usize, usize) {
    match results.shape()[2] {
        1 => (line, 0),
        columns => (line / columns, line % columns),
    }
}

impl Job<'_> {
    /// Sorts keys `K` made of elements `T` and their positions, `N` lines together, into `R`.
    fn run<T: Key, K: Key, R: Key, const N: usize>(
        self,
        key_of: impl Fn(T, usize) -> K + Sync + Copy,
        result_of: impl Fn(K) -> R + Sync + Copy,
    ) -> Result<HostBlock> {
        let mut block =
            native::allocate(self.lines.count() * self.target().length * size_of::<R>())?;
        let results = block.elements_mut::<R>();
        let longest_network = match size_of::<K>() {
            8.. => 32,
            4 if self.lines.inner == 1 && quick::is_available() => 32,
            _ => LONGEST_NETWORK,
        };
        if self.lines.length <= longest_network && self.lines.count() >= N {
            self.by_network::<T, K, R, N>(key_of, result_of, results)?;
        } else {
            self.one_by_one(N, key_of, result_of, results)?;
        }
        Ok(block)
    }

    fn target(self) -> Lines {
        Lines { length: self.wanted.count(self.lines.length), ..self.lines }
    }

    fn rank_of(self, pick: usize) -> usize {
        self.wanted.ranks().map_or(pick, |ranks| ranks[pick])
    }

    fn by_network<T: Key, K: Key, R: Key, const N: usize>(
        self,
        key_of: impl Fn(T, usize) -> K + Sync + Copy,
        result_of: impl Fn(K) -> R + Sync + Copy,
        results: &mut [R],
    ) -> Result<()> {
        let (values, lines, target) = (self.input.host::<T>()?, self.lines, self.target());
        let (length, inner) = (lines.length, lines.inner);
        let comparators = network::comparators(length, self.wanted.ranks());
        in_pieces(results, target, (JOB / length).next_multiple_of(N), &|chosen, mut results| {
            let (mut read, mut keys) = (vec![[T::MAX; N]; length], vec![[K::MAX; N]; length]);
            let mut sorted = vec![[R::MAX; N]; target.length];
            for first in chosen.clone().step_by(N) {
                let count = N.min(chosen.end - first);
                let are_neighbours = count == N && inner >= N && first % inner + N <= inner;
                if are_neighbours {
                    let rows = values[lines.start_of(first)..].chunks(inner);
                    read.iter_mut().zip(rows).for_each(|(to, row)| to.copy_from_slice(&row[..N]));
                } else {
                    for lane in 0..count {
                        let line = &values[lines.start_of(first + lane)..];
                        read.iter_mut()
                            .enumerate()
                            .for_each(|(at, to)| to[lane] = line[at * inner]);
                    }
                }
                vectorised(
                    #[inline(always)]
                    || {
                        // Behind a reference, what a closure holds would be read anew for every element.
                        let (key_of, result_of) = (key_of, result_of);
                        let pairs = keys.as_flattened_mut().iter_mut().zip(read.as_flattened());
                        for (at, (key, &value)) in pairs.enumerate() {
                            *key = key_of(value, at / N);
                        }
                        network::apply(&comparators, &mut keys);
                        for (pick, to) in sorted.iter_mut().enumerate() {
                            for (to, &key) in to.iter_mut().zip(&keys[self.rank_of(pick)]) {
                                *to = result_of(key);
                            }
                        }
                    },
                );
                for lane in 0..if are_neighbours { 1 } else { count } {
                    let (outer, column) = place_of(&results, first + lane - chosen.start);
                    for (pick, row) in sorted.iter().enumerate() {
                        let to = results.row(&[outer, pick]);
                        match are_neighbours {
                            true => to[column..][..N].copy_from_slice(row),
                            false => to[column] = row[lane],
                        }
                    }
                }
            }
            Ok(())
        })
    }

    /// Up to `together` neighbouring columns are read and written at once, as they share cache lines.
    fn one_by_one<T: Key, K: Key, R: Key>(
        self,
        together: usize,
        key_of: impl Fn(T, usize) -> K + Sync + Copy,
        result_of: impl Fn(K) -> R + Sync + Copy,
        results: &mut [R],
    ) -> Result<()> {
        const STRETCH: usize = 8;
        let (values, lines, target) = (self.input.host::<T>()?, self.lines, self.target());
        let (length, inner, together) = (lines.length, lines.inner, together.min(lines.inner));
        let piece = (JOB / length).max(1).next_multiple_of(together);
        in_pieces(results, target, piece, &|chosen, mut results| {
            let mut scratch = native::allocate((together + 1) * length * size_of::<K>())?;
            let (spare, keys) = scratch.elements_mut::<K>().split_at_mut(length);
            for first in chosen.clone().step_by(together) {
                let batch = first..chosen.end.min(first + together);
                let keys = &mut keys[..batch.len() * length];
                if inner == 1 {
                    let pairs = keys.iter_mut().zip(&values[first * length..]).enumerate();
                    vectorised(
                        #[inline(always)]
                        move || {
                            for (at, (key, &value)) in pairs {
                                *key = key_of(value, at)
                            }
                        },
                    );
                } else {
                    let starts = Vec::from_iter(batch.clone().map(|line| lines.start_of(line)));
                    for stretch in (0..length).step_by(STRETCH) {
                        for (start, keys) in starts.iter().zip(keys.chunks_mut(length)) {
                            for at in stretch..length.min(stretch + STRETCH) {
                                keys[at] = key_of(values[start + at * inner], at);
                            }
                        }
                    }
                }
                keys.chunks_mut(length).for_each(|keys| self.arrange(keys, spare));
                let own = batch.start - chosen.start..batch.end - chosen.start;
                if let Some(all) =
                    results.as_slice().filter(|_| inner == 1 && target.length == length)
                {
                    let pairs = all[own.start * length..].iter_mut().zip(keys);
                    vectorised(
                        #[inline(always)]
                        move || {
                            for (to, key) in pairs {
                                *to = result_of(*key)
                            }
                        },
                    );
                    continue;
                }
                let places = Vec::from_iter(own.map(|line| place_of(&results, line)));
                for pick in 0..target.length {
                    for (&(outer, column), keys) in places.iter().zip(keys.chunks(length)) {
                        results.row(&[outer, pick])[column] = result_of(keys[self.rank_of(pick)]);
                    }
                }
            }
            Ok(())
        })
    }

    fn arrange<K: Key>(self, keys: &mut [K], spare: &mut [K]) {
        let size = self.input.dtype.size();
        // Positions are in order already, in the lower half of their keys.
        let lowest = if self.wanted == Wanted::Positions { size_of::<K>() / 2 } else { 0 };
        // A long line's first partitions have one thread, and every pass of a radix sort has all.
        let is_shared = keys.len() > 64 * JOB && rayon::current_num_threads() > 3 * size;
        let has_few_digits = lowest > 0 && size <= 2 && keys.len() > 256;
        if !is_shared && !has_few_digits && quick::sort(keys, spare, self.wanted.ranks()) {
            return;
        }
        match self.wanted.ranks() {
            Some(ranks) => select(keys, ranks, 0),
            None if keys.len() < 32 * size * size => keys.sort_unstable(),
            None if size_of::<K>() == 1
                || size_of::<K>() == 2 && keys.len() >= radix::LEAST_COUNTED =>
            {
                radix::by_counting(keys)
            }
            None => radix::sort(keys, spare, lowest..lowest + size),
        }
    }
}

/// Puts the keys of increasing `ranks` in their places. The first key has rank `first`.
pub(in crate::primitives) fn select<K: Key>(keys: &mut [K], ranks: &[usize], first: usize) {
    let (lower, rest) = ranks.split_at(ranks.len().saturating_sub(1) / 2);
    if let [rank, higher @ ..] = rest {
        let (low, _, high) = keys.select_nth_unstable(rank - first);
        select(low, lower, first);
        select(high, higher, rank + 1);
    }
}
