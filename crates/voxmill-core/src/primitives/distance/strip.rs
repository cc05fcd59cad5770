//! One native pass along a few neighbouring lines, which share their search for the best sources.

use crate::backend::Number;
use crate::backend::native::prefetch_at;
use std::array::from_fn;
use std::ops::{Add, RangeInclusive};

pub(super) const LANES: usize = 16;
/// So few positions are cheaper to try on every source than to halve again.
const LEAF: usize = 7;
/// Rows between the one that is read and the one that is prefetched.
const AHEAD: usize = 24;

/// A squared distance.
pub(super) trait Square: Number + Ord + Default + Send + Sync + Add<Output = Self> {
    /// The square of a distance to no background at all. A line's length, squared, can be added.
    const FAR: Self;
    fn narrowed(value: u64) -> Self;
    fn low_word(self) -> u32;
    fn times_squared(self, steps: u32) -> Self;
    fn to_f32(self) -> f32;

    /// The float32 distance's bits.
    #[inline(always)]
    fn distance_bits(self, unit: f32) -> Self {
        let distance = if self >= Self::FAR { f32::INFINITY } else { self.to_f32().sqrt() * unit };
        Self::narrowed(distance.to_bits().into())
    }
}

macro_rules! squares {
    ($($rust:ty as $signed:ty),+) => {$(
        impl Square for $rust {
            const FAR: Self = 1 << (Self::BITS - 1);
            #[inline(always)]
            fn narrowed(value: u64) -> Self {
                value as Self
            }
            #[inline(always)]
            fn low_word(self) -> u32 {
                self as u32
            }
            #[inline(always)]
            fn times_squared(self, steps: u32) -> Self {
                self * steps as Self * steps as Self
            }
            #[inline(always)]
            fn to_f32(self) -> f32 {
                // SIMD converts signed integers.
                self.min(Self::FAR - 1) as $signed as f32
            }
        }
    )+};
}
squares!(u32 as i32, u64 as i64);

pub(super) struct Strip<'a, K> {
    pub weight: K,
    pub unit: Option<f32>,
    /// The squares from the pass before.
    pub before: &'a [[K; LANES]],
}

/// Positions still to solve, and where their best sources lie.
pub(super) type Open = Vec<(RangeInclusive<usize>, RangeInclusive<usize>)>;

/// Copies the lines from `first` on into `strips`, one after the other.
#[inline(always)]
pub(super) fn read<K: Square>(squares: &[&mut [K]], first: usize, strips: &mut [[K; LANES]]) {
    let count = strips.len() / squares.len();
    for (at, row) in squares.iter().enumerate() {
        for (strip, first) in (0..count).zip((first..).step_by(LANES)) {
            // The CPU does not foresee steps as long as a row.
            if let Some(later) = squares.get(at + AHEAD) {
                prefetch_at(later, first + LANES - 1);
            }
            let before = &mut strips[strip * squares.len() + at];
            match row[first..].first_chunk() {
                Some(whole) => *before = *whole,
                None => *before = read_some(&row[first..]),
            }
        }
    }
}

/// The image's last lines, which fill no strip. Out of line, so that whole strips stay plain moves.
#[cold]
#[inline(never)]
fn write_some<T: Copy>(row: &mut [T], values: &[T; LANES]) {
    row.copy_from_slice(&values[..row.len()]);
}

#[cold]
#[inline(never)]
fn read_some<T: Copy>(row: &[T]) -> [T; LANES] {
    from_fn(|lane| row[lane.min(row.len() - 1)])
}

#[inline(always)]
fn write<T: Copy>(row: &mut [T], values: [T; LANES]) {
    match row.first_chunk_mut() {
        Some(whole) => *whole = values,
        None => write_some(row, &values),
    }
}

#[inline(always)]
fn greatest<K: Square>(values: &[K; LANES]) -> K {
    values.iter().fold(K::default(), |most, &it| most.max(it))
}

impl<K: Square> Strip<'_, K> {
    /// Replaces the squares in the lines from `first` on. `sources` is empty, or holds each
    /// position itself and gets its best source.
    #[inline(always)]
    pub fn solve(
        &self,
        open: &mut Open,
        squares: &mut [&mut [K]],
        sources: &mut [&mut [i32]],
        first: usize,
    ) {
        // A row of background stays as it is, and no search looks past it.
        let (mut start, last) = (0, squares.len() - 1);
        for (at, before) in self.before.iter().enumerate() {
            if before.iter().fold(true, |all, &it| all & (it == K::default())) {
                if at > start {
                    open.push((start..=at - 1, start.saturating_sub(1)..=at));
                }
                start = at + 1;
            }
        }
        if start <= last {
            open.push((start..=last, start.saturating_sub(1)..=last));
        }

        let wants_sources = !sources.is_empty();
        while let Some((positions, candidates)) = open.pop() {
            let (start, end) = (*positions.start(), *positions.end());
            if end - start < LEAF && !wants_sources {
                for at in positions {
                    self.store(self.search::<false>(at, &candidates).0, &mut squares[at][first..]);
                }
                continue;
            }
            let at = start.midpoint(end);
            let (least, best) = self.search::<true>(at, &self.within_reach(at, &candidates));
            self.store(least, &mut squares[at][first..]);
            if let Some(row) = sources.get_mut(at) {
                write(&mut row[first..], best.map(|source| source.low_word() as i32));
            }
            let (low, high) = best
                .iter()
                .fold((K::FAR, K::default()), |(low, high), &it| (low.min(it), high.max(it)));
            if at < end {
                open.push((at + 1..=end, low.low_word() as usize..=*candidates.end()));
            }
            if at > start {
                open.push((start..=at - 1, *candidates.start()..=high.low_word() as usize));
            }
        }
    }

    #[inline(always)]
    fn store(&self, mut least: [K; LANES], row: &mut [K]) {
        match self.unit {
            Some(unit) => least.iter_mut().for_each(|it| *it = it.distance_bits(unit)),
            None => least.iter_mut().for_each(|it| *it = K::FAR.min(*it)),
        }
        write(row, least);
    }

    /// No source is better than the position itself if the way there alone costs more.
    #[inline(always)]
    fn within_reach(&self, at: usize, candidates: &RangeInclusive<usize>) -> RangeInclusive<usize> {
        let own = greatest(&self.before[at]);
        let reach = ((own.to_f32() / self.weight.to_f32()).sqrt() * 1.0001) as usize;
        at.saturating_sub(reach).max(*candidates.start())..=(at + reach).min(*candidates.end())
    }

    /// Each lane's least cost at a position, and if asked the first source that has it.
    #[inline(always)]
    fn search<const WHICH: bool>(
        &self,
        at: usize,
        candidates: &RangeInclusive<usize>,
    ) -> ([K; LANES], [K; LANES]) {
        let (mut least, mut best) = ([K::narrowed(u64::MAX); LANES], [K::default(); LANES]);
        for (row, source) in self.before[candidates.clone()].iter().zip(*candidates.start()..) {
            // Hidden, or the compiler vectorises across sources, with gathers.
            let way = std::hint::black_box(self.weight.times_squared(source.abs_diff(at) as u32));
            let lower: [K; LANES] = from_fn(|lane| least[lane].min(row[lane] + way));
            if WHICH {
                let source = K::narrowed(source as u64);
                best = from_fn(|lane| if lower[lane] == least[lane] { best[lane] } else { source });
            }
            least = lower;
        }
        (least, best)
    }
}
