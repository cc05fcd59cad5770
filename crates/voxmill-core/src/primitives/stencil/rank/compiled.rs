//! Runs the usual medians as code that the build script wrote.
//!
//! That code takes a few rows a cache line at a time. It reads the image and writes the result where
//! they lie, so only the edges, keys that differ from their values and streamed results are copied.

use super::blocks::{Keys, decode, greater, lesser, padded_for};
use crate::backend::native::{HostBlock, align_stack, for_every_simd, prefetch_at, vectorised};
use crate::backend::streams::{self, Streams};
use crate::primitives::array::sort::keys::Key;
use crate::primitives::common::window::{
    Job, Lane, Padded, Scratch, Sweep, Tile, for_each_tile, offset, with_vector,
};
use std::ops::Range;
use voxmill_base::{DType, Result, interrupt};

include!(concat!(env!("OUT_DIR"), "/medians.rs"));

/// The cache lines of each row that are taken at a time, so that what a sliding box keeps stays near
/// and streamed results leave while the next are made.
const LINES: usize = 8;
/// The most bytes ahead that a streamed median fetches its image.
const FARTHEST: usize = 128 << 10;

/// The types that are worth their share of the build time.
pub(super) const fn takes(dtype: DType) -> bool {
    matches!(dtype, DType::U8 | DType::U16 | DType::U32)
}

/// The rows that a box's median slides down, if it is compiled.
pub(super) fn rows_of(extent: [usize; 3]) -> Option<usize> {
    BOXES.iter().find(|it| it.0 == extent).map(|it| it.1)
}

/// What one step needs to know. Its slices are arguments of their own, so that LLVM sees them apart.
struct Step<'a, T> {
    extent: [usize; 3],
    /// Between the planes of its pixels, and between their rows.
    pitch: [usize; 2],
    is_first: bool,
    /// The image's rows that are new to a step further down. They are fetched meanwhile.
    below: &'a [T],
    image_pitch: [usize; 2],
    /// From a result to the same one in that step, which is fetched too unless it is streamed.
    lead: usize,
}

/// Some of a tile's columns, with the keys from their first window on.
struct Span<'a, T> {
    columns: Range<usize>,
    pixels: &'a [T],
    pitch: [usize; 2],
}

pub(super) fn run<T: Lane + Key>(
    (sweep, input, _): Job,
    keys: &Keys<T>,
    rows: usize,
) -> Result<HostBlock> {
    let (padded, source) = (padded_for::<T>(sweep, rows), input.host()?);
    // Only a box that does not slide is quick enough to wait for memory.
    let is_streamed =
        rows == STEP && keys.are_the_values() && streams::pay_for::<T>(input.size, sweep.image[2]);
    for_each_tile(input.size, sweep.image, padded.sides, &|tile| {
        if const { takes(T::DTYPE) } {
            with_vector!(T, LANES => fill::<T, LANES>(tile, &padded, source, keys, rows, is_streamed)?);
        }
        Ok(())
    })
}

fn fill<T: Lane + Key, const LANES: usize>(
    mut tile: Tile<T>,
    padded: &Padded,
    source: &[T],
    keys: &Keys<T>,
    rows: usize,
    is_streamed: bool,
) -> Result<()> {
    let (Sweep { image, first, extent, .. }, [depth, height, width]) = (padded.sweep, tile.extent);
    let (kept_size, whole_width) = (LINES * MOST_KEPT * LANES, width.next_multiple_of(LANES));
    let spare_size = STEP * whole_width;
    let staged_size = if is_streamed { spare_size } else { 0 };
    let mut scratch =
        Scratch::new::<T>(kept_size + spare_size + staged_size + padded.size() + LANES)?;
    let (kept, rest) = scratch.aligned().split_at_mut(kept_size);
    let (spare, rest) = rest.split_at_mut(spare_size);
    let (staged, gathered) = rest.split_at_mut(staged_size);
    // Where the tile's rows go to the streams, every step is made in the same staged rows instead.
    let mut results = std::mem::take(&mut tile.rows);
    let mut streams = is_streamed.then(|| {
        Streams::new(std::mem::replace(&mut results, rows_in(staged, whole_width).into()))
    });

    let (volume, pitch) = (&source[tile.volume..], [image[1] * image[2], image[2]]);
    let spans = spans::<T, LANES>(&tile, padded, keys, (volume, pitch), gathered);

    let most = if rows == STEP && !is_streamed { width } else { LINES * LANES };
    let farthest = if is_streamed { FARTHEST / size_of::<T>() / image[2] } else { usize::MAX };
    let lead = padded.sides[1].min(farthest.max(STEP)) * image[2];
    // Only the last row of each window is new to a step below.
    let fresh = first[0] * pitch[0] as i64 + (first[1] + extent[1] as i64 - 1) * pitch[1] as i64;
    let fresh = (offset(tile.origin, pitch) + lead).saturating_add_signed(fresh as isize);
    for (z, top) in (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (z, y))) {
        interrupt::checkpoint();
        let band = z * height + top..z * height + height.min(top + rows);
        let targets = &mut results[if is_streamed { 0..STEP } else { band.clone() }];
        for span in &spans {
            for x in span.columns.clone().step_by(most) {
                let columns = x..span.columns.end.min(x + most);
                for (y, targets) in (top..).step_by(STEP).zip(targets.chunks_mut(STEP)) {
                    let below = volume.get(fresh + offset([z, y, x], pitch)..);
                    let step = Step {
                        extent,
                        pitch: span.pitch,
                        is_first: y == top,
                        below: below.unwrap_or_default(),
                        image_pitch: pitch,
                        lead: if is_streamed { 0 } else { lead },
                    };
                    let pixels = &span.pixels[offset([z, y, x - span.columns.start], span.pitch)..];
                    take::<T, LANES>(&step, pixels, kept, spare, targets, columns.clone());
                }
                if let Some(streams) = &mut streams {
                    for (row, made) in band.clone().zip(&*targets) {
                        streams.catch_up(row, &made[..columns.end]);
                    }
                }
            }
        }
        if !keys.are_the_values() {
            let order = keys.order();
            vectorised(
                #[inline(always)]
                || targets.iter_mut().for_each(|row| decode(row, order)),
            );
        }
    }
    Ok(())
}

/// A tile's left edge, what is read in place, its right edge and the part of a line after that.
/// All but the second are `gathered`, and any may be empty.
fn spans<'a, T: Lane + Key, const LANES: usize>(
    tile: &Tile<T>,
    padded: &Padded,
    keys: &Keys<T>,
    (volume, pitch): (&'a [T], [usize; 2]),
    gathered: &'a mut [T],
) -> [Span<'a, T>; 4] {
    let inside = inside::<T, LANES>(padded.sweep, tile).filter(|_| keys.are_the_values());
    let ((inner, corner), width) = (inside.unwrap_or_default(), tile.extent[2]);
    for columns in [0..inner.start, inner.end..width].into_iter().filter(|it| !it.is_empty()) {
        keys.gather(padded, tile, columns, gathered);
    }
    let copied = |columns: Range<usize>| Span {
        pixels: &gathered[columns.start..],
        pitch: padded.pitch,
        columns,
    };
    [
        copied(0..inner.start),
        Span { columns: inner.clone(), pixels: &volume[offset(corner, pitch)..], pitch },
        copied(inner.end..width / LANES * LANES),
        copied(width / LANES * LANES..width),
    ]
}

/// The whole lines of a tile's columns that read nothing beyond the image, and where in the image
/// their first window starts. A few lines are not worth treating apart from the edges.
fn inside<T, const LANES: usize>(
    Sweep { image, first, extent, .. }: Sweep,
    tile: &Tile<T>,
) -> Option<(Range<usize>, [usize; 3])> {
    let [depth, height, width] = tile.extent;
    let start = |axis: usize| tile.origin[axis] as i64 + first[axis];
    let skipped = ((-start(2)).max(0) as usize).next_multiple_of(LANES);
    let [z, y, x] = [start(0), start(1), start(2) + skipped as i64].map(usize::try_from);
    let corner = [z.ok()?, y.ok()?, x.ok()?];
    // How many windows fit from the corner on.
    let available = |axis: usize| (image[axis] + 1).saturating_sub(corner[axis] + extent[axis]);
    let columns = skipped..width.min(skipped + available(2)) / LANES * LANES;
    (depth <= available(0)
        && height.next_multiple_of(STEP) <= available(1)
        && columns.len() >= 2 * LINES * LANES)
        .then_some((columns, corner))
}

#[inline(always)]
fn rows_in<T>(values: &mut [T], length: usize) -> [&mut [T]; STEP] {
    let mut rows = values.chunks_mut(length);
    std::array::from_fn(|_| rows.next().unwrap_or_default())
}

/// A step with too few rows or with part of a line is made in `spare`.
#[inline(always)]
fn take<T: Lane, const LANES: usize>(
    step: &Step<T>,
    pixels: &[T],
    kept: &mut [T],
    spare: &mut [T],
    targets: &mut [&mut [T]],
    columns: Range<usize>,
) {
    if let [a, b, c, d] = targets
        && columns.len().is_multiple_of(LANES)
    {
        let (a, b) = (&mut a[columns.clone()], &mut b[columns.clone()]);
        let (c, d) = (&mut c[columns.clone()], &mut d[columns]);
        return medians::<T, LANES>(step, pixels, kept, a, b, c, d);
    }
    let length = columns.len().next_multiple_of(LANES);
    let [a, b, c, d] = rows_in(spare, length);
    medians::<T, LANES>(step, pixels, kept, a, b, c, d);
    for (target, row) in targets.iter_mut().zip(spare.chunks(length)) {
        target[columns.clone()].copy_from_slice(&row[..columns.len()]);
    }
}
