//! The steps of the watershed on all threads. `watershed.cl` has the same ones, and says what
//! `ways` and the verdicts hold.

use super::{Flood, TIE_ROUNDS, TIE_STEPS, plateau_too_long};
use crate::array::Dense;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::common::atomics::shared;
use crate::primitives::common::grid::{Run, produce_runs};
use crate::primitives::regions::propagate::cpu::settle;
use crate::primitives::regions::propagate::{FAR, Moves};
use rayon::prelude::*;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use voxmill_base::{DType, Result, interrupt, threads, try_reserve};

/// Pixels that are compared with their neighbours, or passed over, at once.
const CHUNK: usize = 64;
/// Set in the `ways` of a flat pixel.
const FLAT: u32 = 1 << 31;

/// Pixels in jobs, each with its first one's position.
fn jobs<T: Send>(pixels: &mut [T]) -> impl IndexedParallelIterator<Item = (usize, &mut [T])> {
    pixels
        .par_chunks_mut(JOB)
        .inspect(|_| interrupt::checkpoint())
        .enumerate()
        .map(|(job, pixels)| (job * JOB, pixels))
}

/// What `visit` gives for the positions whose value passes `test`, a list per job. Few are expected to.
fn gathered<R: Send>(
    values: &[u32],
    test: impl Fn(u32) -> bool + Sync,
    visit: impl Fn(usize) -> Option<R> + Sync,
) -> Vec<Vec<R>> {
    let in_job = |(job, values): (usize, &[u32])| {
        interrupt::checkpoint();
        let mut found = Vec::new();
        for (chunk, first) in values.chunks(CHUNK).zip((job * JOB..).step_by(CHUNK)) {
            if chunk.iter().fold(false, |any, &it| any | test(it)) {
                let passed = chunk.iter().zip(first..).filter(|it| test(*it.0));
                passed
                    .filter_map(|it| visit(it.1))
                    .for_each(|it| try_reserve::push(&mut found, it));
            }
        }
        found
    };
    values.par_chunks(JOB).enumerate().map(in_job).collect()
}

/// The moves whose bits are set in a pixel's `ways`, as their lengths and where they lead.
#[inline(always)]
fn along(moves: &Moves, at: usize, ways: u32) -> impl Iterator<Item = (u32, usize)> {
    let mut left = ways & !FLAT;
    std::iter::from_fn(move || {
        let step = moves.list.get(left.trailing_zeros() as usize)?;
        left &= left - 1;
        Some((step.length, step.from(at)))
    })
}

pub(super) fn keys<K: Key>(
    flood: &Flood,
    values: &Dense,
    coding: Coding,
    only_markers: bool,
) -> Result<HostBlock> {
    let (inside, markers) = (flood.inside.host::<u8>()?, flood.markers.host::<u32>()?);
    let values = values.host::<K>()?;
    native::produce(values.len(), |keys: &mut [K]| {
        jobs(keys).for_each(|(first, keys)| {
            let pixels = values[first..].iter().zip(&inside[first..]).zip(&markers[first..]);
            vectorised(
                #[inline(always)]
                || {
                    for (key, ((value, &inside), &marker)) in keys.iter_mut().zip(pixels) {
                        let counts = (inside != 0) & (!only_markers | (marker != 0));
                        *key = if counts { value.encoded(coding) } else { K::MAX };
                    }
                },
            );
        });
    })
}

struct Slopes<'a, K> {
    levels: &'a [K],
    inside: &'a [u8],
    markers: &'a [u32],
    moves: &'a Moves,
}

impl<K: Key> Slopes<'_, K> {
    /// A stack of the parents and the ways.
    fn parents_and_ways(flood: &Flood, levels: &Dense) -> Result<HostBlock> {
        let (inside, markers, moves) = (flood.inside.host()?, flood.markers.host()?, &flood.moves);
        let slopes = Slopes::<K> { levels: levels.host()?, inside, markers, moves };
        let mut stack = produce_runs(2, moves.extent, 1, &|run, targets| {
            if let [parents, ways] = targets {
                vectorised(
                    #[inline(always)]
                    || slopes.descend(run, parents, ways),
                );
            }
        })?;
        let (parents, ways) = stack.elements_mut()[..2 * levels.size].split_at_mut(levels.size);
        threads::parallel(|| slopes.break_ties(parents, ways))?;
        Ok(stack)
    }

    #[inline(always)]
    fn descend(&self, run: Run, parents: &mut [u32], ways: &mut [u32]) {
        let ends = self.moves.ends_at(run.position);
        let chunks = parents.chunks_mut(CHUNK).zip(ways.chunks_mut(CHUNK));
        for ((parents, ways), first) in chunks.zip((run.at..).step_by(CHUNK)) {
            let span = first..first + ways.len();
            let (own, inside) = (&self.levels[span.clone()], &self.inside[span.clone()]);
            parents.iter_mut().zip(span.clone()).for_each(|(parent, at)| *parent = at as u32);
            ways.fill(0);
            if inside.iter().fold(0, |any, it| any | it) == 0 {
                continue;
            }
            let mut lowest = [K::MAX; CHUNK];
            lowest[..own.len()].copy_from_slice(own);
            for (n, step) in self.moves.list.iter().enumerate() {
                if step.blocked_by & ends == 0 {
                    let pixels = lowest.iter_mut().zip(&self.levels[step.from(first)..]);
                    for ((lowest, &level), ways) in pixels.zip(ways.iter_mut()) {
                        let kept = if level < *lowest { 0 } else { *ways };
                        *ways = kept | u32::from(level <= *lowest) << n;
                        *lowest = level.min(*lowest);
                    }
                }
            }
            for (lane, &marker) in self.markers[span].iter().enumerate() {
                if inside[lane] == 0 || marker != 0 {
                    ways[lane] = 0;
                } else if lowest[lane] == own[lane] {
                    ways[lane] |= FLAT;
                } else {
                    let step = self.moves.list[ways[lane].trailing_zeros() as usize];
                    parents[lane] = step.from(first + lane) as u32;
                }
            }
        }
    }

    /// Of two pixels at one level, a marker is flooded first and a flat one last.
    fn is_flooded_before(&self, mut a: usize, mut b: usize, parents: &[u32]) -> bool {
        for _ in 0..TIE_STEPS {
            match self.levels[a].cmp(&self.levels[b]) {
                Ordering::Equal if a != b => {}
                order => return order.is_lt(),
            }
            let (below_a, below_b) = (parents[a] as usize, parents[b] as usize);
            if below_a == a || below_b == b {
                return match (self.markers[a], self.markers[b]) {
                    (0, 0) => below_a != a,
                    (of_a, of_b) => of_a != 0 && (of_b == 0 || a < b),
                };
            }
            (a, b) = (below_a, below_b);
        }
        false
    }

    fn break_ties(&self, parents: &mut [u32], ways: &[u32]) {
        let is_tied = |ways: u32| (ways < FLAT) & (ways & ways.wrapping_sub(1) != 0);
        let tied = gathered(ways, is_tied, |at| Some(at as u32));
        for _ in 0..TIE_ROUNDS {
            let change = |&at: &u32| {
                let at = at as usize;
                let best =
                    along(self.moves, at, ways[at]).map(|it| it.1).reduce(|best, other| {
                        if self.is_flooded_before(other, best, parents) { other } else { best }
                    })? as u32;
                (best != parents[at]).then_some((at, best))
            };
            let in_job = |tied: &Vec<u32>| -> Vec<_> {
                interrupt::checkpoint();
                try_reserve::demand::<(u32, usize)>(tied.len());
                tied.iter().filter_map(change).collect()
            };
            let changes: Vec<_> = tied.par_iter().map(in_job).collect();
            if changes.iter().all(Vec::is_empty) {
                return;
            }
            changes.into_iter().flatten().for_each(|(at, best)| parents[at] = best);
        }
    }
}

/// Replaces each parent by the end of its chain. What another thread writes is an ancestor too.
fn find_roots(parents: &mut [u32]) {
    let parents = shared(parents);
    let parent_of = |at: u32| parents[at as usize].load(Relaxed);
    parents.par_chunks(JOB).enumerate().for_each(|(job, pixels)| {
        interrupt::checkpoint();
        for mut at in (job * JOB) as u32..(job * JOB + pixels.len()) as u32 {
            let mut root = parent_of(at);
            while parent_of(root) != root {
                root = parent_of(root);
            }
            while parent_of(at) != root {
                let next = parent_of(at);
                parents[at as usize].store(root, Relaxed);
                at = next;
            }
        }
    });
}

pub(super) fn labels(flood: &Flood, levels: Dense) -> Result<HostBlock> {
    let (size, markers) = (levels.size, flood.markers.host::<u32>()?);
    let mut stack = match levels.dtype {
        DType::U32 => Slopes::<u32>::parents_and_ways(flood, &levels)?,
        _ => Slopes::<u64>::parents_and_ways(flood, &levels)?,
    };
    drop(levels);
    let (parents, ways) = stack.elements_mut()[..2 * size].split_at_mut(size);
    threads::parallel(|| find_roots(parents))?;
    cross_plateaus(flood, parents, ways)?;
    threads::parallel(|| find_roots(parents))?;
    mapped(parents, |root| markers[root as usize])
}

fn mapped<T: bytemuck::Pod + Send>(
    values: &[u32],
    map: impl Fn(u32) -> T + Sync,
) -> Result<HostBlock> {
    native::produce(values.len(), |target: &mut [T]| {
        jobs(target).for_each(|(first, target)| {
            target.iter_mut().zip(&values[first..]).for_each(|(to, &value)| *to = map(value));
        });
    })
}

/// A flat pixel beside an inlet, with its key.
struct Shore {
    at: u32,
    distance: u32,
    inlet: u32,
}

#[derive(Default)]
struct Verdict {
    witness: AtomicU32,
    is_contested: AtomicBool,
}

/// Gives parents to the flat pixels. All others point at their roots.
fn cross_plateaus(flood: &Flood, roots: &mut [u32], ways: &[u32]) -> Result<()> {
    let (size, markers, moves) = (ways.len(), flood.markers.host::<u32>()?, &flood.moves);
    let flat = flood.array(DType::Bool, mapped(ways, |ways| u8::from(ways >= FLAT))?)?;
    let ((plateaus, count), flat) = (flood.plateaus(&flat)?, flat.dense()?);
    let (plateaus, flat) = (plateaus.host::<u32>()?, flat.host::<u8>()?);
    try_reserve::ensure::<Verdict>(count)?;
    let verdicts: Vec<_> = (0..=count).map(|_| Verdict::default()).collect();
    let shore_at = |at: usize| {
        let is_inlet = |to: usize| flat[to] == 0 && (roots[to] as usize != to || markers[to] != 0);
        let inlets = along(moves, at, ways[at]).filter(|it| is_inlet(it.1));
        let keys = inlets.map(|(length, to)| (length + u32::from(markers[to] == 0), to));
        let (distance, inlet) = keys.min()?;
        let (root, verdict) = (roots[inlet], &verdicts[plateaus[at] as usize]);
        let first =
            verdict.witness.fetch_update(Relaxed, Relaxed, |it| (it == 0).then(|| root + 1));
        let label = markers[root as usize];
        if first
            .is_err_and(|it| it != root + 1 && (label == 0 || label != markers[it as usize - 1]))
        {
            verdict.is_contested.store(true, Relaxed);
        }
        Some(Shore { at: at as u32, distance, inlet: inlet as u32 })
    };
    let shores = threads::parallel(|| gathered(ways, |ways| ways >= FLAT, shore_at))?;

    let is_contested = |plateau: u32| verdicts[plateau as usize].is_contested.load(Relaxed);
    let mut inlets = mapped(plateaus, |_| 0u32)?;
    let inlets = &mut inlets.elements_mut::<u32>()[..size];
    if (1..=count as u32).any(is_contested) {
        let contested =
            flood.array(DType::Bool, mapped(plateaus, |it| u8::from(is_contested(it)))?)?;
        let mut distances = mapped(plateaus, |it| FAR * u32::from(is_contested(it)))?;
        let distances = &mut distances.elements_mut()[..size];
        for shore in shores.iter().flatten().filter(|it| is_contested(plateaus[it.at as usize])) {
            (distances[shore.at as usize], inlets[shore.at as usize]) =
                (shore.distance, shore.inlet + 1);
        }
        settle([distances, inlets], &contested, moves)?;
    }
    let adopt = |(first, roots): (usize, &mut [u32])| {
        let pixels = roots.iter_mut().zip(&plateaus[first..]).zip(&inlets[first..]);
        for ((root, &plateau), &inlet) in pixels.filter(|it| *it.0.1 != 0) {
            let witness = verdicts[plateau as usize].witness.load(Relaxed);
            match if is_contested(plateau) { inlet } else { witness } {
                0 if witness != 0 => return Err(plateau_too_long()),
                0 => {}
                parent => *root = parent - 1,
            }
        }
        Ok(())
    };
    threads::parallel(|| jobs(roots).try_for_each(adopt))?
}
