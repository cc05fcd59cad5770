//! Cuts a result into boxes for the worker threads, and gathers what each box reads.

use super::{Lane, Reader, Scratch, Sweep, block_of};
use crate::backend::native::{self, HostBlock};
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{Result, interrupt, threads};

/// The bytes that a core can be expected to keep near it.
pub(crate) const CACHE: usize = 512 << 10;
/// Rows between the one that is gathered and the one that is prefetched.
const AHEAD: usize = 2;

/// A box of the result.
pub(crate) struct Tile<'a, T> {
    /// Where its volume starts in the array.
    pub volume: usize,
    pub origin: [usize; 3],
    pub extent: [usize; 3],
    /// In row-major order.
    pub rows: Vec<&'a mut [T]>,
}

/// `size` results, in volumes of shape `image`, that `fill` writes in tiles of at most `sides`.
pub(crate) fn for_each_tile<T: Lane>(
    size: usize,
    image: [usize; 3],
    sides: [usize; 3],
    fill: &(dyn Fn(Tile<T>) -> Result<()> + Sync),
) -> Result<HostBlock> {
    on_workers(usize::MAX, size, image, sides, fill)
}

/// The same with at most so many tiles under way at once.
fn on_workers<T: Lane>(
    workers: usize,
    size: usize,
    image: [usize; 3],
    sides: [usize; 3],
    fill: &(dyn Fn(Tile<T>) -> Result<()> + Sync),
) -> Result<HostBlock> {
    let mut block = native::allocate(size * size_of::<T>())?;
    let (volume, across) = (image.iter().product::<usize>(), image[2].div_ceil(sides[2]));
    let down = image[1].div_ceil(sides[1]);
    let mut tiles = Vec::new();
    for (index, elements) in block.elements_mut()[..size].chunks_mut(volume).enumerate() {
        let first = tiles.len();
        for at in 0..image[0].div_ceil(sides[0]) * down * across {
            let origin = [
                at / across / down * sides[0],
                at / across % down * sides[1],
                at % across * sides[2],
            ];
            let extent: [_; 3] =
                std::array::from_fn(|axis| sides[axis].min(image[axis] - origin[axis]));
            let rows = Vec::with_capacity(extent[0] * extent[1]);
            tiles.push(Tile { volume: index * volume, origin, extent, rows });
        }
        for (z, plane) in elements.chunks_mut(image[1] * image[2]).enumerate() {
            for (y, band) in plane.chunks_mut(sides[1] * image[2]).enumerate() {
                let tiles = &mut tiles[first + (z / sides[0] * down + y) * across..][..across];
                for row in band.chunks_mut(image[2]) {
                    tiles
                        .iter_mut()
                        .zip(row.chunks_mut(sides[2]))
                        .for_each(|(tile, it)| tile.rows.push(it));
                }
            }
        }
    }
    let share = if workers < threads::count()? { tiles.len().div_ceil(workers).max(1) } else { 1 };
    let in_turn =
        |tiles: Vec<_>| tiles.into_iter().inspect(|_| interrupt::checkpoint()).try_for_each(fill);
    threads::parallel(|| tiles.into_par_iter().chunks(share).try_for_each(in_turn))??;
    Ok(block)
}

/// The side of tiles that cut `length` into equal parts of about `most` or less, in multiples of
/// `step`. A sliver at the end would cost a whole margin.
pub(crate) fn equal_part(length: usize, most: usize, step: usize) -> usize {
    length.div_ceil(length.div_ceil(most)).next_multiple_of(step).min(length)
}

/// Where a pixel is, if planes and rows lie `pitch` apart.
#[inline(always)]
pub(crate) fn offset([z, y, x]: [usize; 3], pitch: [usize; 2]) -> usize {
    z * pitch[0] + y * pitch[1] + x
}

/// The layout of a copy of a tile with the margin that its windows reach into. In it, each pixel
/// of a window lies at the same offset for every result.
pub(crate) struct Padded<'a> {
    pub sweep: Sweep<'a>,
    pub sides: [usize; 3],
    pub pitch: [usize; 2],
}

impl<'a> Padded<'a> {
    pub fn new(sweep: Sweep<'a>, sides: [usize; 3], alignment: usize) -> Self {
        let padded = |axis: usize| sides[axis] + sweep.extent[axis] - 1;
        let row = padded(2).next_multiple_of(alignment);
        Self { sweep, sides, pitch: [row * padded(1), row] }
    }

    /// For vector loops along rows, with tiles that stay in the cache.
    pub fn for_rows<T>(sweep: Sweep<'a>) -> Self {
        let (block, [depth, height, width]) = (block_of::<T>(), sweep.image);
        let (planes, blocks) = if sweep.extent[0] > 1 { (8, 4) } else { (1, 16) };
        let (depth, height) = (equal_part(depth, planes, 1), equal_part(height, 32, 1));
        let with_width = |width| Self::new(sweep, [depth, height, width], block / 4);
        // Memory streams whole rows sooner. Very long ones are still shared among the threads.
        match with_width(width) {
            whole if width <= 4 * blocks * block && whole.size() * size_of::<T>() <= CACHE => whole,
            _ => with_width(equal_part(width, blocks * block, block)),
        }
    }

    /// As `for_each_tile`, where `fill` also gets a scratch of `count` elements.
    ///
    /// With many threads and a small image, the scratches would outweigh the temporaries that an
    /// operation declares. So they take at most so many `images` of float32, unless two already would.
    pub fn for_each_tile<T: Lane>(
        &self,
        size: usize,
        [count, images]: [usize; 2],
        fill: &(impl Fn(Tile<T>, &mut [T]) -> Result<()> + Sync),
    ) -> Result<HostBlock> {
        let workers = match images * size * size_of::<T>().max(4) / (count * size_of::<T>()) {
            ..2 => usize::MAX,
            fitting => fitting,
        };
        on_workers(workers, size, self.sweep.image, self.sides, &|tile| {
            fill(tile, Scratch::new::<T>(count)?.aligned())
        })
    }

    pub fn size(&self) -> usize {
        self.pitch[0] * (self.sides[0] + self.sweep.extent[0] - 1)
    }

    /// Where a result's window starts, or from there where a pixel of the window is.
    pub fn offset(&self, at: [usize; 3]) -> usize {
        offset(at, self.pitch)
    }

    /// Where the window of the first result in a tile's `row` starts.
    pub fn row_start<T>(&self, tile: &Tile<T>, row: usize) -> usize {
        self.offset([row / tile.extent[1], row % tile.extent[1], 0])
    }

    pub fn gather<T: Lane>(&self, reader: &Reader<T>, tile: &Tile<T>, target: &mut [T]) {
        self.gather_with(reader, tile, 0..tile.extent[2], target, |_| ());
    }

    /// The same for some `columns` of the tile, with `adapt` applied to each row while it is in the cache.
    pub fn gather_with<T: Lane>(
        &self,
        reader: &Reader<T>,
        tile: &Tile<T>,
        columns: Range<usize>,
        target: &mut [T],
        adapt: impl Fn(&mut [T]),
    ) {
        let Sweep { image, first, extent, mode, .. } = self.sweep;
        let size = |axis: usize| tile.extent[axis] + extent[axis] - 1;
        let width = columns.len() + extent[2] - 1;
        let position = |axis: usize, at: usize| (tile.origin[axis] + at) as i64 + first[axis];
        let inside = |axis: usize, at| mode.inside(position(axis, at), image[axis]);
        for (z, y) in (0..size(0)).flat_map(|z| (0..size(1)).map(move |y| (z, y))) {
            let row = &mut target[self.offset([z, y, columns.start])..][..width];
            match inside(0, z).zip(inside(1, y)) {
                Some((z, y)) => {
                    let line = tile.volume + (z * image[1] + y) * image[2];
                    if y + AHEAD < image[1] {
                        let at = line + AHEAD * image[2] + tile.origin[2] + columns.start;
                        native::prefetch(reader.bytes(at, columns.len()));
                    }
                    reader.read_line(line, (mode, image[2]), 1, position(2, columns.start), row);
                }
                None => row.fill(reader.outside),
            }
            adapt(row);
        }
    }
}
