//! A histogram slides along each row (Huang et al. 1979). What depends on the centre is summed in SIMD.

use super::{Job, Statistic};
use crate::backend::native::{HostBlock, vectorised};
use crate::primitives::common::grid::produce_runs;
use voxmill_base::Result;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ranks,
    Band,
    Entropy,
    Commonest,
    Otsu,
}

pub(super) fn run(job: &Job) -> Result<HostBlock> {
    let (padded, centres) = (job.padded.host::<i32>()?, job.centres.host::<i32>()?);
    let Job { offsets, strides, table, bins, .. } = job;
    let corner = |[z, y, x]: [usize; 3]| &padded[z * strides[0] + y * strides[1] + x..];
    let kind = match job.statistic {
        Statistic::Ranks(_) => Kind::Ranks,
        Statistic::Band(_) => Kind::Band,
        Statistic::Entropy => Kind::Entropy,
        Statistic::Commonest => Kind::Commonest,
        Statistic::Otsu => Kind::Otsu,
        direct => {
            let bounds = if let Statistic::Near(bounds) = direct { Some(bounds) } else { None };
            return produce_runs(3, job.extent, 0, &|run, targets| {
                around_centres(corner(run.position), &centres[run.at..], offsets, bounds, targets)
            });
        }
    };
    let has = |offset: usize| offsets.binary_search(&offset).is_ok();
    let those =
        |test: &dyn Fn(usize) -> bool| Vec::from_iter(offsets.iter().filter(|it| test(**it)));
    let (leaving, entering) = (those(&|it| !has(it.wrapping_sub(1))), those(&|it| !has(it + 1)));
    // Runs of the window pair a pixel that leaves with one that enters.
    let edges: Vec<_> = leaving.iter().zip(entering).map(|(from, to)| [**from, to + 1]).collect();
    produce_runs(3, job.extent, 0, &|run, targets: &mut [&mut [u32]]| {
        let (pixels, mut histogram) = (corner(run.position), Histogram::new(*bins, table));
        vectorised(
            #[inline(always)]
            || {
                offsets.iter().for_each(|&offset| histogram.change::<true>(pixels[offset], kind));
                for x in 0..targets[0].len() {
                    for [from, to] in edges.iter().filter(|_| x > 0) {
                        histogram.change::<false>(pixels[x - 1 + from], kind);
                        histogram.change::<true>(pixels[x - 1 + to], kind);
                    }
                    [targets[0][x], targets[1][x]] = histogram.statistic(kind);
                    targets[2][x] = histogram.all.count;
                }
            },
        );
    })
}

/// The count and sum within `bounds` of each centre, or without them the least distance from it.
fn around_centres(
    pixels: &[i32],
    centres: &[i32],
    offsets: &[usize],
    bounds: Option<[i32; 2]>,
    targets: &mut [&mut [u32]],
) {
    const LANES: usize = 256;
    for start in (0..targets[0].len()).step_by(LANES) {
        let count = LANES.min(targets[0].len() - start);
        let mut results =
            [[if bounds.is_some() { 0 } else { u32::MAX }; LANES], [0; LANES], [0; LANES]];
        let [first, second, population] = results.each_mut().map(|it| &mut it[..count]);
        let centres = &centres[start..][..count];
        vectorised(
            #[inline(always)]
            || {
                for offset in offsets {
                    let values = &pixels[start + offset..][..count];
                    for x in 0..count {
                        let (is_there, difference) = (values[x] >= 0, values[x] - centres[x]);
                        population[x] += u32::from(is_there);
                        if let Some([low, high]) = bounds {
                            let is_near = is_there & (difference > low) & (difference < high);
                            first[x] += u32::from(is_near);
                            second[x] += if is_near { values[x] as u32 } else { 0 };
                        } else {
                            let gap = if is_there { difference.unsigned_abs() } else { u32::MAX };
                            first[x] = first[x].min(gap);
                        }
                    }
                }
            },
        );
        for (target, result) in targets.iter_mut().zip(&results) {
            target[start..][..count].copy_from_slice(&result[..count]);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Class {
    count: u32,
    sum: u32,
}

impl Class {
    /// `times` may be negative, in two's complement.
    #[inline(always)]
    fn add(&mut self, value: usize, times: u32) {
        self.count = self.count.wrapping_add(times);
        self.sum = self.sum.wrapping_add(times.wrapping_mul(value as u32));
    }
}

struct Histogram<'a> {
    counts: Vec<u16>,
    /// A bit for each bin that may be occupied. It is cleared when the bin is found empty.
    marks: Vec<u64>,
    all: Class,
    /// Two bins that follow their ranks, each with the values below it.
    cursors: [(usize, Class); 2],
    /// The sum of n·log₂(n) over the bins.
    terms: u64,
    table: &'a [[i32; 2]],
}

impl<'a> Histogram<'a> {
    fn new(bins: usize, table: &'a [[i32; 2]]) -> Self {
        let (counts, marks) = (vec![0; bins], vec![0; bins / 64 + 1]);
        Self { counts, marks, all: Class::default(), cursors: Default::default(), terms: 0, table }
    }

    #[inline(always)]
    fn term(&self, count: usize) -> u64 {
        bytemuck::cast(self.table[count])
    }

    #[inline(always)]
    fn change<const ADDS: bool>(&mut self, value: i32, kind: Kind) {
        let (bin, times) = (value as usize, if ADDS { 1 } else { u32::MAX });
        let Some(count) = self.counts.get_mut(bin) else { return };
        let (before, after) = (*count, count.wrapping_add(times as u16));
        *count = after;
        self.all.add(bin, times);
        if kind == Kind::Entropy {
            self.terms = self.terms + self.term(after.into()) - self.term(before.into());
            return;
        }
        if ADDS {
            self.marks[bin / 64] |= 1 << (bin % 64);
        }
        for (cursor, below) in &mut self.cursors {
            below.add(bin, if bin < *cursor { times } else { 0 });
        }
    }

    /// Moves a cursor to the value of a rank, or to an end.
    #[inline(always)]
    fn seek(&mut self, which: usize, rank: i32) -> (usize, Class) {
        if rank < 0 || rank as u32 >= self.all.count {
            return if rank < 0 { Default::default() } else { (self.counts.len(), self.all) };
        }
        let (mut bin, mut below) = self.cursors[which];
        while below.count > rank as u32 {
            let bits = self.marks[(bin - 1) / 64] << (63 - (bin - 1) % 64);
            bin -= if bits == 0 { (bin - 1) % 64 + 1 } else { bits.leading_zeros() as usize + 1 };
            below.add(bin, u32::from(self.count_at(bin)).wrapping_neg());
        }
        loop {
            let count = self.count_at(bin).into();
            if below.count + count > rank as u32 {
                self.cursors[which] = (bin, below);
                return (bin, below);
            }
            below.add(bin, count);
            let bits = self.marks[bin / 64] >> (bin % 64) >> 1;
            bin += if bits == 0 { 64 - bin % 64 } else { bits.trailing_zeros() as usize + 1 };
        }
    }

    #[inline(always)]
    fn count_at(&mut self, bin: usize) -> u16 {
        self.marks[bin / 64] &= !(u64::from(self.counts[bin] == 0) << (bin % 64));
        self.counts[bin]
    }

    /// Visits the occupied bins in order, and perhaps some empty ones.
    #[inline(always)]
    fn for_each(&mut self, mut visit: impl FnMut(usize, u32)) {
        for word in 0..self.marks.len() {
            let (mut bits, mut empty) = (self.marks[word], 0);
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                let count = self.counts[64 * word + bit];
                visit(64 * word + bit, count.into());
                (bits, empty) = (bits & (bits - 1), empty | u64::from(count == 0) << bit);
            }
            self.marks[word] &= !empty;
        }
    }

    #[inline(always)]
    fn statistic(&mut self, kind: Kind) -> [u32; 2] {
        let (all, mut chosen) = (self.all, 0);
        match kind {
            Kind::Entropy => return bytemuck::cast(self.term(all.count as usize) - self.terms),
            Kind::Ranks | Kind::Band => {
                let ranks = self.table[all.count as usize];
                let (from, to) = (self.seek(0, ranks[0]), self.seek(1, ranks[1]));
                return match kind {
                    Kind::Ranks => [from.0, to.0].map(|it| it.min(self.counts.len() - 1) as u32),
                    _ => [
                        to.1.count.saturating_sub(from.1.count),
                        to.1.sum.saturating_sub(from.1.sum),
                    ],
                };
            }
            Kind::Commonest => {
                let mut best = 0;
                self.for_each(|bin, count| best = best.max(count << 16 | (0xffff - bin as u32)));
                chosen = if all.count == 0 { 0 } else { 0xffff - (best & 0xffff) };
            }
            Kind::Otsu => {
                let (mut dark, mut best) = (Class::default(), 0.0);
                self.for_each(|bin, count| {
                    dark.add(bin, count);
                    let gap = i64::from(all.sum) * i64::from(dark.count)
                        - i64::from(dark.sum) * i64::from(all.count);
                    let pairs = f64::from(dark.count * (all.count - dark.count));
                    let variance = gap as f64 * gap as f64 / pairs;
                    if (variance > best) & (bin > 0) & (count > 0) {
                        (best, chosen) = (variance, bin as u32);
                    }
                });
            }
        }
        [chosen, 0]
    }
}
