//! Dijkstra's algorithm, on each connected part of the mask as a job of its own. Steps have few
//! lengths, and a plain queue for each stays in order, so no heap is needed.

use super::Moves;
use crate::Array;
use crate::backend::native::JOB;
use crate::primitives::common::atomics::shared;
use crate::primitives::regions::label::label;
use rayon::prelude::*;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use voxmill_base::{Result, interrupt, threads, try_reserve};

/// A distance and a pixel.
type Queue = VecDeque<(u32, usize)>;

/// Jobs write to different pixels.
struct Field<'a> {
    labels: &'a [AtomicU32],
    distances: &'a [AtomicU32],
    moves: &'a Moves,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Seed {
    part: u32,
    distance: u32,
    at: usize,
}

/// Lowers the keys in the mask until no path gives a lesser one. A pixel with the label 0 has the
/// distance `FAR` in the mask, and 0 outside it.
pub(in crate::primitives) fn settle(
    [distances, labels]: [&mut [u32]; 2],
    mask: &Array,
    moves: &Moves,
) -> Result<()> {
    let parts = label(mask, 0, mask.ndim())?.dense()?;
    let parts = parts.host::<u32>()?;
    threads::parallel(|| {
        let seeds_in = |(job, labels): (usize, &[u32])| -> Vec<_> {
            let seeds = labels.iter().zip(job * JOB..).filter(|seed| *seed.0 != 0);
            seeds.map(|(_, at)| Seed { part: parts[at], distance: distances[at], at }).collect()
        };
        // The lists of the jobs, the whole one, and the queues that take it over.
        try_reserve::demand::<Seed>(4 * labels.par_iter().filter(|&&label| label != 0).count());
        let mut seeds: Vec<_> =
            labels.par_chunks(JOB).enumerate().flat_map_iter(seeds_in).collect();
        seeds.par_sort_unstable();
        let field = Field { labels: shared(labels), distances: shared(distances), moves };
        let queues =
            || vec![Queue::new(); 1 + moves.list.chunk_by(|a, b| a.length == b.length).count()];
        let parts = seeds.par_chunk_by(|a, b| a.part == b.part);
        parts.for_each_init(queues, |queues, seeds| field.flood(seeds, queues));
    })
}

impl Field<'_> {
    /// The first queue is for the seeds.
    fn flood(&self, seeds: &[Seed], queues: &mut [Queue]) {
        let Self { labels, distances, moves } = self;
        let [_, height, width] = moves.extent;
        let by_length: Vec<_> = moves.list.chunk_by(|a, b| a.length == b.length).collect();
        queues[0].extend(seeds.iter().map(|seed| (seed.distance, seed.at)));
        while let Some(distance) = queues.iter().filter_map(|it| Some(it.front()?.0)).min() {
            for source in 0..queues.len() {
                while let Some(&(_, at)) = queues[source].front().filter(|it| it.0 == distance) {
                    interrupt::checkpoint();
                    queues[source].pop_front();
                    if distances[at].load(Relaxed) != distance {
                        continue;
                    }
                    let (label, row) = (labels[at].load(Relaxed), at / width);
                    let ends = moves.ends_at([row / height, row % height, at % width]);
                    for (alike, queue) in by_length.iter().zip(&mut queues[1..]) {
                        let offered = distance + alike[0].length;
                        for step in alike.iter().filter(|step| step.blocked_by & ends == 0) {
                            let to = step.from(at);
                            let held = distances[to].load(Relaxed);
                            if offered < held {
                                distances[to].store(offered, Relaxed);
                                labels[to].store(label, Relaxed);
                                if queue.len() == queue.capacity() {
                                    try_reserve::demand::<(u32, usize)>(2 * queue.len());
                                }
                                queue.push_back((offered, to));
                            } else if offered == held && label < labels[to].load(Relaxed) {
                                labels[to].store(label, Relaxed);
                            }
                        }
                    }
                }
            }
        }
    }
}
