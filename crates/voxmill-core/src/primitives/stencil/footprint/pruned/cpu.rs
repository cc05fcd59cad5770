//! A block of results is one vector. Its neighbours along a row test their bounds together.

use super::{Plan, SIDE};
use crate::backend::native::{HostBlock, vectorised};
use crate::primitives::common::window::{Job, Lane, Reader, Sweep, for_each_tile};
use std::array::from_fn;
use voxmill_base::Result;

/// Blocks of results that search together.
const LANES: usize = 16;

type Block<T> = [T; SIDE * SIDE];

struct Search<'a, T> {
    sweep: Sweep<'a>,
    plan: &'a Plan,
    pixels: &'a [T],
    reader: Reader<'a, T>,
    maxima: &'a [T],
    /// Each reached block's offset and least depth.
    bounds: Vec<(usize, T)>,
    /// For each place in the element, last first, its depth and those of the rows above it. Thus the
    /// depths from one pixel to a block of results, column after column, lie together.
    columns: Vec<[T; SIDE]>,
}

pub(super) fn run<T: Lane>((sweep, input, working): Job, plan: &Plan) -> Result<HostBlock> {
    let (reader, image) = (Reader::<T>::new(input, working)?, sweep.image);
    let volumes = input.size / image.iter().product::<usize>();
    let mut maxima = block_maxima(sweep, &reader, plan.blocks, volumes)?;
    let depth = |at: usize, up: usize| plan.depths[at.saturating_sub(up * plan.sides[2])];
    let column = |at| from_fn(|up| T::from_weight(depth(at, up)));
    let search = Search {
        sweep,
        plan,
        pixels: bytemuck::cast_slice(reader.bytes(0, input.size)),
        reader,
        maxima: maxima.elements_mut(),
        bounds: plan.reached.iter().map(|it| (it.offset, T::from_weight(it.least_depth))).collect(),
        columns: (0..plan.depths.len()).rev().map(column).collect(),
    };
    for_each_tile(input.size, image, [1, 2 * SIDE, 16 * LANES * SIDE], &|mut tile| {
        let ([z, top, left], width) = (tile.origin, tile.extent[2]);
        for (band, rows) in tile.rows.chunks_mut(SIDE).enumerate() {
            for from in (0..width).step_by(LANES * SIDE) {
                let (corner, count) = (
                    [z, top / SIDE + band, (left + from) / SIDE],
                    (width - from).min(LANES * SIDE),
                );
                let blocks = vectorised(
                    #[inline(always)]
                    || search.blocks(tile.volume, corner, count.div_ceil(SIDE)),
                );
                for (y, row) in rows.iter_mut().enumerate() {
                    for (x, to) in row[from..from + count].iter_mut().enumerate() {
                        *to = blocks[x / SIDE][x % SIDE * SIDE + y].flipped(reader.flip);
                    }
                }
            }
        }
        Ok(())
    })
}

fn block_maxima<T: Lane>(
    sweep: Sweep,
    reader: &Reader<T>,
    blocks: [usize; 3],
    volumes: usize,
) -> Result<HostBlock> {
    let (Sweep { image, first, mode, .. }, count) = (sweep, blocks.iter().product::<usize>());
    let inside = |axis: usize, at: usize| mode.inside(at as i64 + first[axis], image[axis]);
    for_each_tile(volumes * count, blocks, [1, 8, 1024], &|tile| {
        let ([z, top, left], volume) = (tile.origin, tile.volume / count * image[0]);
        let mut line = vec![T::LOWEST; SIDE * tile.extent[2]];
        for (band, maxima) in (top..).zip(tile.rows) {
            maxima.fill(T::LOWEST);
            for y in SIDE * band..SIDE * (band + 1) {
                match inside(0, z).zip(inside(1, y)) {
                    Some((z, y)) => {
                        let (start, from) =
                            (((volume + z) * image[1] + y) * image[2], (SIDE * left) as i64);
                        reader.read_line(start, (mode, image[2]), 1, from + first[2], &mut line);
                    }
                    None => line.fill(reader.outside),
                }
                vectorised(
                    #[inline(always)]
                    || {
                        for (to, part) in maxima.iter_mut().zip(line.as_chunks::<SIDE>().0) {
                            *to = part.iter().copied().fold(*to, T::greater_of);
                        }
                    },
                );
            }
        }
        Ok(())
    })
}

/// What a reached block could give each of `count` neighbouring blocks of results.
#[inline(always)]
fn bounds_of<T: Lane>(maxima: &[T], (offset, depth): (usize, T), count: usize) -> [T; LANES] {
    match maxima[offset..].first_chunk::<LANES>() {
        Some(whole) => from_fn(|lane| whole[lane].lowered(depth)),
        None => from_fn(|lane| maxima[offset + lane.min(count - 1)].lowered(depth)),
    }
}

// The negated comparisons let NaN pass.
#[allow(clippy::neg_cmp_op_on_partial_ord)]
impl<T: Lane> Search<'_, T> {
    /// `count` blocks of results from `corner` on, in the volume that starts at `start`.
    #[inline(always)]
    fn blocks(&self, start: usize, [z, y, x]: [usize; 3], count: usize) -> [Block<T>; LANES] {
        let (blocks, volume) =
            (self.plan.blocks, start / self.sweep.image.iter().product::<usize>());
        let maxima = &self.maxima[((volume * blocks[0] + z) * blocks[1] + y) * blocks[2] + x..];
        let (mut best, mut first) = ([T::LOWEST; LANES], [0; LANES]);
        for (at, &bound) in (0u32..).zip(&self.bounds) {
            let bounds = bounds_of(maxima, bound, count);
            first = from_fn(|lane| if bounds[lane] > best[lane] { at } else { first[lane] });
            best =
                from_fn(|lane| if bounds[lane] > best[lane] { bounds[lane] } else { best[lane] });
        }
        let (mut results, mut lowest) = ([[T::LOWEST; SIDE * SIDE]; LANES], [T::LOWEST; LANES]);
        for lane in 0..count {
            lowest[lane] = self.fold(
                &mut results[lane],
                (start, &maxima[lane..]),
                [z, y, x + lane],
                first[lane] as usize,
            );
        }
        for (at, &bound) in self.bounds.iter().enumerate() {
            let bounds = bounds_of(maxima, bound, count);
            let is_open: [_; LANES] =
                from_fn(|lane| !(bounds[lane] <= lowest[lane]) & (lane < count));
            if is_open != [false; LANES] {
                let mut open =
                    (0..LANES).fold(0u32, |bits, lane| bits | u32::from(is_open[lane]) << lane);
                while open != 0 {
                    let lane = open.trailing_zeros() as usize;
                    lowest[lane] = self.fold(
                        &mut results[lane],
                        (start, &maxima[lane..]),
                        [z, y, x + lane],
                        at,
                    );
                    open &= open - 1;
                }
            }
        }
        results
    }

    /// Folds the `at`-th block that the `own` one reaches into its results, and returns the least of them.
    #[inline(always)]
    fn fold(
        &self,
        results: &mut Block<T>,
        (start, maxima): (usize, &[T]),
        own: [usize; 3],
        at: usize,
    ) -> T {
        let (place @ [z, y, x], sides) = (self.plan.reached[at].at, self.plan.sides);
        let values = self.read(start, from_fn(|axis| own[axis] + place[axis]));
        let first = (z * sides[1] + SIDE * y + SIDE - 1) * sides[2] + SIDE * x + SIDE - 1;
        let (mut greatest, absent) = (*results, T::from_weight(f64::INFINITY));
        let is_finite = maxima[self.bounds[at].0] < absent;
        for (row, values) in values.into_iter().enumerate() {
            let from = self.columns.len() - SIDE - (first + row * sides[2]);
            let depths =
                &self.columns[from..from + 2 * SIDE - 1].as_flattened()[..SIDE * (2 * SIDE - 1)];
            let depth = |column: usize, k: usize| depths[SIDE * (SIDE - 1 - column) + k];
            if is_finite {
                // A plain comparison is one instruction, and keeps an earlier NaN.
                let greater = |a: T, b: T| if b > a { b } else { a };
                let [a, b, c, d]: [Block<T>; SIDE] =
                    from_fn(|x| from_fn(|k| values[x].lowered(depth(x, k))));
                greatest = from_fn(|k| {
                    greater(greatest[k], greater(greater(a[k], b[k]), greater(c[k], d[k])))
                });
                continue;
            }
            // An infinite depth does not keep NaN or an infinity out.
            for (x, value) in values.into_iter().enumerate() {
                let lowered =
                    |k| if depth(x, k) < absent { value.lowered(depth(x, k)) } else { T::LOWEST };
                greatest = from_fn(|k| greatest[k].greater_of(lowered(k)));
            }
        }
        *results = greatest;
        // Only results that are not NaN can still change.
        let lesser = |a: T, b: T| if b < a { b } else { a };
        let halves: [T; 8] = from_fn(|k| lesser(lesser(absent, greatest[k]), greatest[k + 8]));
        let quarters: [T; 4] = from_fn(|k| lesser(halves[k], halves[k + 4]));
        lesser(lesser(quarters[0], quarters[2]), lesser(quarters[1], quarters[3]))
    }

    #[inline(always)]
    fn read(&self, start: usize, [z, y, x]: [usize; 3]) -> [[T; SIDE]; SIDE] {
        let (Sweep { image, first, mode, .. }, flip) = (self.sweep, self.reader.flip);
        let corner =
            [z as i64 + first[0], (SIDE * y) as i64 + first[1], (SIDE * x) as i64 + first[2]];
        let place = |[z, y, x]: [usize; 3]| start + (z * image[1] + y) * image[2] + x;
        let ends = [corner[0] + 1, corner[1] + SIDE as i64, corner[2] + SIDE as i64];
        if (0..3).all(|axis| corner[axis] >= 0 && ends[axis] <= image[axis] as i64) {
            let first = place(corner.map(|it| it as usize));
            return from_fn(|y| {
                let row = &self.pixels[first + y * image[2]..][..SIDE];
                from_fn(|x| row[x].flipped(flip))
            });
        }
        let inside =
            |axis: usize, step: usize| mode.inside(corner[axis] + step as i64, image[axis]);
        let (z, rows, columns): (_, [_; SIDE], [_; SIDE]) =
            (inside(0, 0), from_fn(|y| inside(1, y)), from_fn(|x| inside(2, x)));
        rows.map(|y| {
            columns.map(|x| match (z, y, x) {
                (Some(z), Some(y), Some(x)) => self.pixels[place([z, y, x])].flipped(flip),
                _ => self.reader.outside,
            })
        })
    }
}
