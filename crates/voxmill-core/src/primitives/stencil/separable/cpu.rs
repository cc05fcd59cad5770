//! Streams rows through rings that stay in the cache, and filters each finished row along x there.
//!
//! A box is built from boxes of 4, 16, 64 and so on, so its cost grows with the logarithm of its
//! size, and a sum rounds the same wherever the image starts.

use super::{Filter, Pass};
use crate::backend::native::HostBlock;
use crate::primitives::common::border::Mode;
use crate::primitives::common::window::{
    CACHE, Fold, Lane, Reader, Row, Scratch, Stage, Stages, Tap, Tile, block_of, equal_part,
    fold_taps, for_each_tile, shrink_for,
};
use std::ops::Range;
use voxmill_base::{Result, threads};

/// Below this stride, rows across the axis are too short to fill vectors on their own.
const SHORT_STRIDE: usize = 48;
/// Bytes of a row that are worked on at once.
const STRIP: usize = 8 << 10;
/// The same for a row that goes through both passes.
const LONGEST_ROW: usize = 64 << 10;
/// Bytes between the row that is worked on and the one that is prefetched.
const LEAD: usize = 4 << 10;

/// Runs `pass`, and `along_x` after it if that is quicker. Also returns how many it ran.
pub(super) fn run<T: Lane>(
    filter: &Filter,
    pass: &Pass,
    along_x: Option<&Pass>,
) -> Result<(HostBlock, usize)> {
    let (length, stride) = (filter.shape[pass.axis], pass.stride(filter.shape));
    let (reader, size) = (Reader::<T>::new(&filter.input, &filter.working)?, filter.input.size);
    if stride < SHORT_STRIDE {
        let strip = STRIP / size_of::<T>();
        let (line, piece) = (Line::new(filter, pass), (strip / stride).max(pass.taps) * stride);
        let image = [1, size / (length * stride), length * stride];
        let sides = [1, 16 * piece / piece.min(image[2]), piece];
        let fill = |tile: Tile<T>| {
            let mut worker = line.worker(tile.extent[2])?;
            for (row, target) in (tile.origin[1]..).zip(tile.rows) {
                let (row, from) = ((row * image[2], length), tile.origin[2] / stride);
                reader.write(worker.run(&reader, row, from, target.len()), target);
            }
            Ok(())
        };
        return Ok((for_each_tile(size, image, sides, &fill)?, 1));
    }

    let levels = levels(pass, filter.fold);
    let (width, along_x) = strip_width::<T>(stride, &levels, along_x);
    let line = along_x.map(|x| Line::new(filter, x));
    // Each band reads its margin again, so there are only enough of them to keep the threads busy.
    let strips = size / (length * stride) * stride.div_ceil(width);
    let band = length.div_ceil((3 * threads::count()?).div_ceil(strips)).max(pass.taps).max(16);
    let across = (along_x.map_or(pass.mode, |x| x.mode), stride);
    let fill = |mut tile: Tile<T>| {
        let mut worker = line.as_ref().map(|line| line.worker(width)).transpose()?;
        let ([_, top, left], [_, height, count]) = (tile.origin, tile.extent);
        let own = left as i64..(left + count) as i64;
        let columns = line.as_ref().map_or(own.clone(), |line| line.reach(own.clone()));
        let held = (columns.end - columns.start) as usize;
        let mut rings = Rings::new(filter.fold, &levels, held)?;
        let start = |step: usize| {
            let row = pass.mode.inside((top + step) as i64 + pass.first, length)?;
            Some(tile.volume + row * stride)
        };
        let lead = (LEAD / size_of::<T>()).div_ceil(count);
        for step in 0..height + pass.taps - 1 {
            match start(step) {
                Some(start) => reader.read_line(start, across, 1, columns.start, rings.input(step)),
                None => rings.input(step).fill(reader.outside),
            }
            let target = (step + lead + 1).checked_sub(pass.taps).and_then(|it| tile.rows.get(it));
            let soon = [
                start(step + lead).map(|start| reader.bytes(start + left, count)),
                target.map(|row| bytemuck::cast_slice(row)),
            ];
            let Some(results) = rings.advance(step, soon.map(Option::unwrap_or_default)) else {
                continue;
            };
            let results = finished(results, filter.fold, pass);
            let target = &mut *tile.rows[step + 1 - pass.taps];
            let from = (own.start - columns.start) as usize;
            let results = match &mut worker {
                Some(worker) => worker.run(&reader.of(results), (0, held), from, count),
                None => results,
            };
            reader.write(results, target);
        }
        Ok(())
    };
    Ok((for_each_tile(size, [1, length, stride], [1, band, width], &fill)?, 1 + line.iter().len()))
}

/// The width of strips whose rings stay in the cache, and `along_x` if they should run it too.
fn strip_width<'a, T>(
    stride: usize,
    levels: &[Level],
    along_x: Option<&'a Pass>,
) -> (usize, Option<&'a Pass>) {
    let (block, row_bytes) = (block_of::<T>(), CACHE / ring_lengths(levels).iter().sum::<usize>());
    let widest = |bytes: usize| (row_bytes.min(bytes) / size_of::<T>()).max(4 * block);
    let (alone, both) = (widest(STRIP), widest(LONGEST_ROW));
    // Strips repeat the first pass in their margins along x. That costs more than a small overflow of
    // the cache does, and with wide margins more than a second trip through memory.
    match along_x {
        Some(_) if stride <= both + both / 2 => (stride, along_x),
        Some(x) if 4 * x.taps <= both => (equal_part(stride, both, block), along_x),
        _ => (equal_part(stride, alone, block), None),
    }
}

fn finished<'a, T: Lane>(results: &'a mut [T], fold: Fold, pass: &Pass) -> &'a [T] {
    if fold == Fold::Mean {
        T::divide(results, pass.taps);
    }
    results
}

/// A window's width and the taps that make it, with offsets in positions along the axis.
type Level = (usize, Vec<Tap>);

/// The levels after the input, of which the last is the whole window.
fn levels(pass: &Pass, fold: Fold) -> Vec<Level> {
    if fold == Fold::WeightedSum {
        let tap = |(offset, &weight)| Tap { level: 0, offset, weight };
        return vec![(pass.taps, pass.weights.iter().enumerate().map(tap).collect())];
    }
    let (mut levels, mut width) = (Vec::new(), 1);
    while pass.taps / width >= 8 {
        levels
            .push((4 * width, (0..4).map(|part| Tap::plain(levels.len(), part * width)).collect()));
        width *= 4;
    }
    let (mut taps, mut level, mut done) = (Vec::new(), levels.len(), 0);
    while done < pass.taps {
        // The parts of a maximum may overlap.
        if done + width <= pass.taps || fold == Fold::Maximum {
            taps.push(Tap::plain(level, done.min(pass.taps - width)));
            done += width;
        } else {
            (level, width) = (level - 1, width / 4);
        }
    }
    levels.push((pass.taps, taps));
    if fold == Fold::Mean {
        let on_input = levels.iter_mut().flat_map(|it| &mut it.1).filter(|tap| tap.level == 0);
        on_input.for_each(|tap| tap.weight = shrink_for(pass.taps));
    }
    levels
}

/// How many rows of the input, and of each level, are needed at once.
fn ring_lengths(levels: &[Level]) -> Vec<usize> {
    let window_of = |level: usize| level.checked_sub(1).map_or(1, |index| levels[index].0);
    let mut lengths = vec![1; levels.len() + 1];
    for (window, taps) in levels {
        for tap in taps {
            let age = window - window_of(tap.level) - tap.offset;
            lengths[tap.level] = lengths[tap.level].max(age + 1);
        }
    }
    lengths
}

/// The latest rows of each level of a window that moves across rows.
struct Rings<'a, T> {
    fold: Fold,
    levels: &'a [Level],
    /// Each ring's first row in the scratch, and its number of rows.
    rings: Vec<(usize, usize)>,
    width: usize,
    pitch: usize,
    scratch: Scratch,
    taps: Vec<(usize, T)>,
}

impl<'a, T: Lane> Rings<'a, T> {
    fn new(fold: Fold, levels: &'a [Level], width: usize) -> Result<Self> {
        let mut rings: Vec<_> = ring_lengths(levels).into_iter().map(|rows| (0, rows)).collect();
        for level in 1..rings.len() {
            rings[level].0 = rings[level - 1].0 + rings[level - 1].1;
        }
        // An odd number of cache lines, so that a column does not fall into one set of the cache.
        let pitch = width.next_multiple_of(block_of::<T>()) + block_of::<T>() / 4;
        let scratch = Scratch::new::<T>((rings[levels.len()].0 + 1) * pitch)?;
        Ok(Self { fold, levels, rings, width, pitch, scratch, taps: Vec::new() })
    }

    /// Room for the input's row.
    fn input(&mut self, step: usize) -> &mut [T] {
        &mut self.scratch.aligned()[step % self.rings[0].1 * self.pitch..][..self.width]
    }

    /// Folds each level's window that ends at that row, and returns the last level's. The first
    /// level fetches a later input `soon`, and the last a later target.
    fn advance(&mut self, step: usize, soon: [&[u8]; 2]) -> Option<&mut [T]> {
        let place = |level: usize, row: usize| {
            (self.rings[level].0 + row % self.rings[level].1) * self.pitch
        };
        let scratch = self.scratch.aligned();
        for (level, (window, taps)) in (1..).zip(self.levels) {
            let row = (step + 1).checked_sub(*window)?;
            self.taps.clear();
            self.taps.extend(
                taps.iter()
                    .map(|tap| (place(tap.level, row + tap.offset), T::from_weight(tap.weight))),
            );
            let (earlier, own) = scratch.split_at_mut(place(level, row));
            let target = &mut own[..self.width.next_multiple_of(block_of::<T>())];
            let soon = [(1, soon[0]), (self.levels.len(), soon[1])]
                .map(|(during, bytes)| if during == level { bytes } else { &[] });
            fold_taps(self.fold, Row { target, source: earlier, taps: &self.taps, soon });
        }
        Some(&mut scratch[place(self.levels.len(), 0)..][..self.width])
    }
}

/// A window that moves within a row, `step` elements at a time.
struct Line<'a> {
    filter: &'a Filter<'a>,
    pass: &'a Pass,
    step: usize,
    stages: Vec<Stage>,
}

struct LineWorker<'a, T> {
    line: &'a Line<'a>,
    stages: Stages<'a, T>,
    scratch: Scratch,
}

impl<'a> Line<'a> {
    fn new(filter: &'a Filter, pass: &'a Pass) -> Self {
        let step = pass.stride(filter.shape);
        let stage = |(window, mut taps): Level| {
            taps.iter_mut().for_each(|tap| tap.offset *= step);
            Stage { taps, overhang: (pass.taps - window) * step }
        };
        Self {
            filter,
            pass,
            step,
            stages: levels(pass, filter.fold).into_iter().map(stage).collect(),
        }
    }

    fn margin(&self) -> usize {
        (self.pass.taps - 1) * self.step
    }

    /// The positions of the continued row that must be at hand for the results at `own`.
    fn reach(&self, own: Range<i64>) -> Range<i64> {
        let (&Pass { axis, mode, first, taps, .. }, shape) = (self.pass, self.filter.shape);
        let (whole, last) = (0..shape[axis] as i64, first + taps as i64 - 1);
        let reach = own.start + first.min(0)..own.end + last.max(0);
        // The constant stands beside the earlier pass's results, and must not go through that pass.
        match own == whole || mode == Mode::Constant {
            true => reach.start.max(0)..reach.end.min(whole.end),
            false => reach,
        }
    }

    /// For up to `count` results at a time.
    fn worker<T: Lane>(&self, count: usize) -> Result<LineWorker<'_, T>> {
        let stages = Stages::new(self.filter.fold, &self.stages, count + self.margin(), count);
        Ok(LineWorker { line: self, scratch: Scratch::new::<T>(stages.end())?, stages })
    }
}

impl<T: Lane> LineWorker<'_, T> {
    /// `count` results from position `from` of a row that starts at `start` and has `length` positions.
    fn run(
        &mut self,
        reader: &Reader<T>,
        (start, length): (usize, usize),
        from: usize,
        count: usize,
    ) -> &[T] {
        let (&Line { filter, pass, step, .. }, scratch) = (self.line, self.scratch.aligned());
        let padded = &mut scratch[..count + self.line.margin()];
        reader.read_line(start, (pass.mode, length), step, from as i64 + pass.first, padded);
        finished(self.stages.run(scratch, 0, count), filter.fold, pass)
    }
}
