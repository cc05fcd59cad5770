//! The native inner loops: from taps to values.

use super::bilinear::bilinear;
use super::patch::Located;
use super::shuffles::Shuffles;
use super::taps::{LANES, Lanes, Place, Taps, first_taps};
use crate::backend::native::vectorised;
use crate::primitives::common::real::Real;
use bytemuck::Pod;
use std::array::from_fn;

/// A block of the taps along x that all rows share.
pub(super) struct Stretch<T> {
    pub taps: Taps<T>,
    /// Whether each position is a pixel past the last, so that the taps are slices.
    pub is_run: bool,
    pub shuffles: Option<Shuffles>,
}

/// One lane of the taps along z and y.
pub(super) struct Row<'a, T> {
    pub z: &'a Taps<T>,
    pub y: &'a Taps<T>,
    pub lane: usize,
}

/// Makes values `V` with weights `T`. It is never given a block or a row that is wholly outside.
pub(super) trait Sampler<V, T>: Sync {
    /// For a block inside the image, from its weights and the offsets of its first taps.
    fn inside(&self, firsts: &Lanes<i64>, taps: &[Taps<T>; 3], values: &mut Lanes<V>);
    /// The same for some patches. It may set the weights of `taps`.
    fn patches(&self, found: &[Located], taps: &mut [Taps<T>; 3], values: &mut [Lanes<V>]);
    fn mixed(&self, taps: &[Taps<T>; 3], values: &mut Lanes<V>);
    /// `line` is a spare row of the image.
    fn row(&self, row: Row<T>, along: &[Stretch<T>], line: &mut [T], target: &mut [V]);
}

/// The image, and the value past its edges.
pub(super) struct Nearest<'a, V>(pub &'a [V], pub V);
pub(super) struct Spline<'a, S, T>(pub &'a [S], pub T);

impl<V: Pod + Sync> Nearest<'_, V> {
    #[inline(always)]
    fn at(&self, offset: i64) -> V {
        *self.0.get(offset as usize).unwrap_or(&self.1)
    }
}

impl<V: Pod + Sync> Sampler<V, f32> for Nearest<'_, V> {
    fn inside(&self, firsts: &Lanes<i64>, _: &[Taps<f32>; 3], values: &mut Lanes<V>) {
        values.iter_mut().zip(firsts.iter()).for_each(|(value, &at)| *value = self.0[at as usize]);
    }

    fn patches(&self, found: &[Located], _: &mut [Taps<f32>; 3], values: &mut [Lanes<V>]) {
        for (found, values) in found.iter().zip(values) {
            for (lane, value) in values.iter_mut().enumerate() {
                *value = self.0[found.first(lane) as usize];
            }
        }
    }

    fn mixed(&self, taps: &[Taps<f32>; 3], values: &mut Lanes<V>) {
        values
            .iter_mut()
            .zip(first_taps(taps).iter())
            .for_each(|(value, &at)| *value = self.at(at));
    }

    fn row(&self, row: Row<f32>, along: &[Stretch<f32>], _: &mut [f32], target: &mut [V]) {
        let start = row.z.offsets[0][row.lane] + row.y.offsets[0][row.lane];
        for (values, Stretch { taps, is_run, .. }) in target.chunks_mut(LANES).zip(along) {
            let offsets = &taps.offsets[0];
            if taps.place == Place::Outside || start < 0 {
                values.fill(self.1);
            } else if *is_run {
                values.copy_from_slice(&self.0[(start + offsets[0]) as usize..][..values.len()]);
            } else {
                values
                    .iter_mut()
                    .zip(offsets.iter())
                    .for_each(|(it, at)| *it = self.at(start + at));
            }
        }
    }
}

#[inline(always)]
fn add_weighted<T: Real>(sums: &mut Lanes<T>, weights: &Lanes<T>, values: &[T; LANES]) {
    for lane in 0..LANES {
        sums[lane] = sums[lane] + weights[lane] * values[lane];
    }
}

/// One load fetches all of a position's taps, which is quicker than SIMD's gathers.
#[inline(always)]
fn adjacent<S: Pod + Into<T>, T: Real, const TAPS: usize>(
    source: &[S],
    firsts: &Lanes<i64>,
    x: &Taps<T>,
) -> Lanes<T> {
    let (mut pixels, mut sums) = (Lanes([[S::zeroed(); TAPS]; LANES]), Lanes([T::zero(); LANES]));
    let end = (source.len() + 1).saturating_sub(TAPS);
    for (pixels, &first) in pixels.iter_mut().zip(firsts.iter()) {
        assert!((first as usize) < end);
        // SAFETY: `TAPS` elements from `first` on lie in the slice, as has just been checked.
        *pixels = unsafe { source.as_ptr().add(first as usize).cast::<[S; TAPS]>().read() };
    }
    for lane in 0..LANES {
        let term = |tap: usize| x.weights[tap][lane] * pixels[lane][tap].into();
        sums[lane] = (1..TAPS).fold(term(0), |sum, tap| sum + term(tap));
    }
    sums
}

/// Blends along y and z what `line` gives for each pair of their taps.
#[inline(always)]
fn across<T: Real>([z, y, _]: &[Taps<T>; 3], line: impl Fn(usize, usize) -> Lanes<T>) -> Lanes<T> {
    let mut total = Lanes([T::zero(); LANES]);
    for (in_z, weights) in z.weights[..z.count].iter().enumerate() {
        let mut plane = Lanes([T::zero(); LANES]);
        for (in_y, weights) in y.weights[..y.count].iter().enumerate() {
            add_weighted(&mut plane, weights, &line(in_z, in_y));
        }
        add_weighted(&mut total, weights, &plane);
    }
    total
}

impl<S: Pod + Into<T>, T: Real> Spline<'_, S, T> {
    /// Blends along x, in the row that starts at each lane's entry of `starts`.
    #[inline(always)]
    fn along_x(&self, starts: &Lanes<i64>, x: &Taps<T>) -> Lanes<T> {
        let (mut sums, mut values) = (Lanes([T::zero(); LANES]), Lanes([self.1; LANES]));
        for (offsets, weights) in x.offsets[..x.count].iter().zip(&x.weights) {
            for (lane, value) in values.iter_mut().enumerate() {
                let pixel = self.0.get((starts[lane] + offsets[lane]) as usize);
                *value = pixel.map_or(self.1, |&it| it.into());
            }
            add_weighted(&mut sums, weights, &values);
        }
        sums
    }

    /// The same where each position's taps follow each other, from `further` past its `firsts` on.
    #[inline(always)]
    fn along_x_inside(&self, firsts: &Lanes<i64>, further: usize, x: &Taps<T>) -> Lanes<T> {
        match x.count {
            1 => adjacent::<S, T, 1>(&self.0[further..], firsts, x),
            2 => adjacent::<S, T, 2>(&self.0[further..], firsts, x),
            _ => adjacent::<S, T, 4>(&self.0[further..], firsts, x),
        }
    }

    /// The sum of some rows, each given by its weight and its start.
    #[inline(always)]
    fn blend_rows(&self, sums: &mut [T], terms: &[(T, i64)]) {
        let row = |start: i64| self.0.get(start as usize..);
        for (number, pair) in terms.chunks(2).enumerate() {
            if let &[(first, one), (second, two)] = pair
                && let (Some(one), Some(two)) = (row(one), row(two))
            {
                let pixels = sums.iter_mut().zip(one.iter().zip(two));
                let term = |one: S, two: S| first * one.into() + second * two.into();
                match number {
                    0 => pixels.for_each(|(sum, (&one, &two))| *sum = term(one, two)),
                    _ => pixels.for_each(|(sum, (&one, &two))| *sum = *sum + term(one, two)),
                }
                continue;
            }
            if number == 0 {
                sums.fill(T::zero());
            }
            for &(weight, start) in pair {
                match row(start) {
                    Some(row) => sums
                        .iter_mut()
                        .zip(row)
                        .for_each(|(sum, &it)| *sum = *sum + weight * it.into()),
                    None => sums.iter_mut().for_each(|sum| *sum = *sum + weight * self.1),
                }
            }
        }
    }

    /// Weights do not sum to exactly 1, so the constant is not left to them.
    #[inline(always)]
    fn mark_outside(&self, taps: &Taps<T>, values: &mut Lanes<T>) {
        if taps.place != Place::Inside {
            for (value, is_outside) in values.iter_mut().zip(*taps.is_outside) {
                *value = if is_outside { self.1 } else { *value };
            }
        }
    }
}

impl<S: Pod + Sync + Into<T>, T: Real> Sampler<T, T> for Spline<'_, S, T> {
    fn inside(&self, firsts: &Lanes<i64>, taps @ [z, y, x]: &[Taps<T>; 3], values: &mut Lanes<T>) {
        vectorised(
            #[inline(always)]
            || {
                *values = across(
                    taps,
                    #[inline(always)]
                    |in_z, in_y| self.along_x_inside(firsts, in_z * z.stride + in_y * y.stride, x),
                );
            },
        );
    }

    fn patches(&self, found: &[Located], taps: &mut [Taps<T>; 3], values: &mut [Lanes<T>]) {
        if matches!(taps, [Taps { count: 1, .. }, Taps { count: 2, .. }, Taps { count: 2, .. }]) {
            return bilinear(self.0, taps[1].stride, found, values);
        }
        let mut firsts = Lanes([0; LANES]);
        for (found, values) in found.iter().zip(values) {
            vectorised(
                #[inline(always)]
                || {
                    for (taps, shares) in taps.iter_mut().zip(&found.shares) {
                        taps.weigh(|lane| T::of(shares[lane].into()));
                    }
                    firsts.iter_mut().enumerate().for_each(|(lane, it)| *it = found.first(lane));
                },
            );
            self.inside(&firsts, taps, values);
        }
    }

    fn mixed(&self, taps @ [z, y, x]: &[Taps<T>; 3], values: &mut Lanes<T>) {
        vectorised(
            #[inline(always)]
            || {
                *values = across(
                    taps,
                    #[inline(always)]
                    |in_z, in_y| {
                        let (planes, rows) = (&z.offsets[in_z], &y.offsets[in_y]);
                        self.along_x(&Lanes(from_fn(|lane| planes[lane] + rows[lane])), x)
                    },
                );
                for axis in taps {
                    self.mark_outside(axis, values);
                }
            },
        );
    }

    fn row(&self, row: Row<T>, along: &[Stretch<T>], line: &mut [T], target: &mut [T]) {
        let Row { z, y, lane } = row;
        vectorised(
            #[inline(always)]
            || {
                let mut terms = [(T::zero(), 0); 16];
                for (at, term) in terms[..z.count * y.count].iter_mut().enumerate() {
                    let (in_z, in_y) = (at / y.count, at % y.count);
                    *term = (
                        z.weights[in_z][lane] * y.weights[in_y][lane],
                        z.offsets[in_z][lane] + y.offsets[in_y][lane],
                    );
                }
                self.blend_rows(line, &terms[..z.count * y.count]);
                let blended = Spline::<T, T>(line, self.1);
                for (values, Stretch { taps, is_run, shuffles }) in
                    target.chunks_mut(LANES).zip(along)
                {
                    let mut sums = Lanes([T::zero(); LANES]);
                    if *is_run {
                        for (offsets, weights) in
                            taps.offsets[..taps.count].iter().zip(&taps.weights)
                        {
                            if let Some(pixels) = line[offsets[0] as usize..].first_chunk() {
                                add_weighted(&mut sums, weights, pixels);
                            }
                        }
                    } else if let (Some(shuffles), Some(whole)) =
                        (shuffles, values.first_chunk_mut())
                    {
                        // Wider loads of `sums` would have to wait for these stores.
                        shuffles.blend(line, &taps.weights[..taps.count], whole);
                        continue;
                    } else if taps.place == Place::Inside {
                        sums = blended.along_x_inside(&taps.offsets[0], 0, taps);
                    } else if taps.place == Place::Mixed {
                        sums = blended.along_x(&Lanes([0; LANES]), taps);
                    }
                    self.mark_outside(taps, &mut sums);
                    match values.first_chunk_mut() {
                        Some(whole) => *whole = *sums,
                        None => values.copy_from_slice(&sums[..values.len()]),
                    }
                }
            },
        );
    }
}
