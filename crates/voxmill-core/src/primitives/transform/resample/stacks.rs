//! Fills bands of an affine map's result from left to right, a stack of patches at a time.

use super::Coordinate;
use super::cpu::Walk;
use super::patch::{Located, Patch, STACK};
use super::taps::{LANES, Lanes, Place, Taps};
use crate::backend::native::{prefetch_at, vectorised};
use crate::primitives::common::real::Real;
use bytemuck::Pod;
use std::array::from_fn;

/// A patch's width, unless the result is narrower or has few rows.
const ACROSS: usize = 16;
/// How many stacks further along the pixels are prefetched.
const AHEAD: usize = 2;

pub(super) struct Stacks<'a, V, T> {
    walk: &'a Walk<'a, V, T>,
    coordinates: &'a [Coordinate; 3],
    across: usize,
    down: usize,
    /// How far each pixel of a patch lies from its corner, along y and x.
    apart: [Lanes<f64>; 2],
    patch: Option<Patch<'a>>,
    /// The axes along which positions differ within a plane.
    varies: [bool; 3],
    /// The image's bytes, and how many elements further the stack that is prefetched reads.
    pixels: &'a [u8],
    ahead: i64,
}

impl<'a, V: Pod + Send + Sync, T: Real> Stacks<'a, V, T> {
    pub fn new(walk: &'a Walk<V, T>, coordinates: &'a [Coordinate; 3]) -> Self {
        let (job, [_, height, width]) = (walk.job, walk.job.extent);
        let across = width.next_power_of_two().min(ACROSS.max(LANES / height.next_power_of_two()));
        let apart =
            [from_fn(|it| (it / across) as f64), from_fn(|it| (it % across) as f64)].map(Lanes);
        let step = |axis: usize| {
            let distance = (AHEAD * across) as f64 * coordinates[axis].steps[2];
            distance.round() * job.axes[axis].stride as f64
        };
        Self {
            walk,
            coordinates,
            across,
            down: LANES / across,
            apart,
            patch: Patch::new(job, coordinates, &apart),
            varies: coordinates.map(|it| it.is_sampled || it.steps[1..] != [0.0; 2]),
            pixels: job.input.host().unwrap_or_default(),
            ahead: i64::from((0..3).map(step).sum::<f64>() as i32),
        }
    }

    /// A stack's rows.
    pub fn height(&self) -> usize {
        STACK * self.down
    }

    /// Whole rows of one plane, or a part of its only row, from the result's element `start` on.
    pub fn fill(&self, start: usize, band: &mut [V]) {
        let (walk, [_, height, width]) = (self.walk, self.walk.job.extent);
        let [z, top, left] = [start / width / height, start / width % height, start % width];
        let (mut taps, mut found) = (walk.new_taps(), [Located::BLANK; STACK]);
        let mut values = [Lanes([walk.outside; LANES]); STACK];
        for axis in (0..3).filter(|&axis| !self.varies[axis]) {
            let position = self.coordinates[axis].at([z as f64, 0.0, 0.0]);
            walk.locate(&mut taps, axis, &Lanes([position; LANES]));
        }
        let width = width.min(band.len());
        let strips = band.chunks_mut(self.height() * width);
        for (y, strip) in (top..).step_by(self.height()).zip(strips) {
            let values = &mut values[..strip.len().div_ceil(self.down * width)];
            vectorised(
                #[inline(always)]
                || {
                    for x in (0..width).step_by(self.across) {
                        self.stack([z, y, left + x], &mut found, &mut taps, values);
                        self.write(values, strip, x, width);
                    }
                },
            );
            (walk.finish)(strip);
        }
    }

    /// At an edge or a near tie, it goes patch by patch.
    #[inline(always)]
    fn stack(
        &self,
        [z, mut y, x]: [usize; 3],
        found: &mut [Located],
        taps: &mut [Taps<T>; 3],
        mut rest: &mut [Lanes<V>],
    ) {
        let mut count = rest.len();
        while !rest.is_empty() {
            let corner = [z, y, x].map(|it| it as i64 as f64);
            let (found, values) = (&mut found[..count], &mut rest[..count]);
            let place = match &self.patch {
                Some(patch) => patch.locate(corner, found),
                None => Place::Mixed,
            };
            match place {
                Place::Inside => {
                    self.walk.sampler.patches(found, taps, values);
                    // Any earlier, the loads above would queue behind these.
                    self.prefetch_beyond(found);
                }
                Place::Outside => values.fill(Lanes([self.walk.outside; LANES])),
                Place::Mixed if count > 1 => {
                    count = 1;
                    continue;
                }
                Place::Mixed => self.in_float64(corner, taps, &mut values[0]),
            }
            (y, rest) = (y + count * self.down, &mut rest[count..]);
        }
    }

    fn in_float64(&self, [z, y, x]: [f64; 3], taps: &mut [Taps<T>; 3], values: &mut Lanes<V>) {
        let mut positions = Lanes([0.0; LANES]);
        for axis in (0..3).filter(|&axis| self.varies[axis]) {
            let (coordinate, [down, along]) = (self.coordinates[axis], &self.apart);
            vectorised(
                #[inline(always)]
                || positions = Lanes(from_fn(|it| coordinate.at([z, y + down[it], x + along[it]]))),
            );
            self.walk.locate(taps, axis, &positions);
        }
        self.walk.sample(taps, values);
    }

    /// Every fourth pixel, in slanted lines, meets each cache line however the image is turned.
    fn prefetch_beyond(&self, found: &[Located]) {
        let itemsize = self.walk.job.input.dtype.size();
        for found in found {
            for lane in (0..LANES / 4).map(|it| 4 * it + 4 * it / ACROSS) {
                let first = (found.first(lane) + self.ahead) as usize;
                prefetch_at(self.pixels, first.wrapping_mul(itemsize));
            }
        }
    }

    /// Into the rows of `strip`, from column `x` on.
    #[inline(always)]
    fn write(&self, values: &[Lanes<V>], strip: &mut [V], x: usize, width: usize) {
        let (count, mut at) = (self.across.min(width - x), x);
        // The usual length is copied without a call.
        if self.across == ACROSS && count == ACROSS {
            for values in values {
                for values in values.as_chunks::<ACROSS>().0 {
                    let Some(row) = strip.get_mut(at..at + ACROSS) else { return };
                    prefetch_at(row, AHEAD * ACROSS);
                    row.copy_from_slice(values);
                    at += width;
                }
            }
        } else {
            let rows = values.iter().flat_map(|it| it.chunks(self.across));
            for (values, row) in rows.zip(strip.chunks_mut(width)) {
                row[x..][..count].iter_mut().zip(values).for_each(|(to, it)| *to = *it);
            }
        }
    }
}
