//! One native pass along a few neighbouring lines, which share their search for the best sources.

use crate::backend::Number;
use crate::backend::native::prefetch_at;
use std::array::from_fn;
use std::ops::{Add, Range, RangeInclusive};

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

/// The rows of a band of lines. `sources` is empty, or holds each position itself and gets its best source.
pub(super) struct Band<'a, K> {
    pub squares: Vec<&'a mut [K]>,
    pub sources: Vec<&'a mut [i32]>,
}

pub(super) struct Strip<'a, K> {
    pub weight: K,
    pub unit: Option<f32>,
    /// The first of its lines in the band.
    pub first: usize,
    /// The first row that is not solved.
    pub start: usize,
    /// The squares from the pass before, from the last row of background on.
    pub before: &'a mut [[K; LANES]],
}

/// Positions still to solve, and where their best sources lie.
pub(super) type Open = Vec<(RangeInclusive<usize>, RangeInclusive<usize>)>;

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
fn read<T: Copy>(row: &[T]) -> [T; LANES] {
    match row.first_chunk() {
        Some(whole) => *whole,
        None => read_some(row),
    }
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
    /// Reads the next `rows`, and replaces the squares that no later row can change.
    #[inline(always)]
    pub fn advance(&mut self, open: &mut Open, band: &mut Band<K>, rows: Range<usize>) {
        let (last, first, mut start) = (band.squares.len() - 1, self.first, self.start);
        for at in rows {
            // The CPU does not foresee steps as long as a row.
            if let Some(later) = band.squares.get(at + AHEAD) {
                prefetch_at(later, first + LANES - 1);
            }
            let squares = read(&band.squares[at][first..]);
            // A row of background stays as it is, and no search looks past it.
            let is_background = squares.iter().fold(true, |all, &it| all & (it == K::default()));
            if is_background && at == start {
                start += 1;
                continue;
            }
            let top = start.saturating_sub(1);
            self.before[at - top] = squares;
            if is_background || at == last {
                if start > 0 {
                    self.before[0] = [K::default(); LANES];
                }
                let end = at - usize::from(is_background);
                open.push((start - top..=end - top, 0..=at - top));
                let (weight, unit, before) = (self.weight, self.unit, &*self.before);
                Stretch { weight, unit, top, before }.solve(open, band, first);
                start = at + 1;
            }
        }
        self.start = start;
    }
}

/// A strip's rows between two of background. Unlike the strip, it can stay in registers.
struct Stretch<'a, K> {
    weight: K,
    unit: Option<f32>,
    /// The band's row that positions count from.
    top: usize,
    before: &'a [[K; LANES]],
}

impl<K: Square> Stretch<'_, K> {
    #[inline(always)]
    fn solve(&self, open: &mut Open, band: &mut Band<K>, first: usize) {
        let (squares, top) = (&mut band.squares[self.top..], self.top);
        let sources = band.sources.get_mut(top..).unwrap_or_default();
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
                write(&mut row[first..], best.map(|source| source.low_word() as i32 + top as i32));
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
