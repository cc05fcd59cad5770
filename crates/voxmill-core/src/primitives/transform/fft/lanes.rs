//! The kernel's stages natively, with a line in each SIMD lane. Any radix then vectorises, and
//! neighbouring columns need no transposing, which `rustfft` cannot offer.

use super::method::Method;
use super::points::{Point, transform};
use super::sizes::root_of_unity;
use super::tile::{Role, Stage, TWIDDLE_RUN, Tile};
use crate::backend::native::vectorised;
use crate::primitives::common::real::Real;
use bytemuck::cast_slice;
use std::sync::Arc;
use voxmill_base::DType;
use voxmill_fft::Complex;

/// A spectrum with a column for each line: its first frequency's row on, and the rows' distance.
pub(super) type Filter<'a, T> = (&'a [Complex<T>], usize);

/// A tile's tables, for transforms in one round.
pub(super) struct Stages<T> {
    pub tile: Arc<Tile>,
    real: DType,
    /// The powers of each stage's root of unity.
    roots: Vec<Vec<Complex<T>>>,
}

impl<T: Real> Stages<T> {
    pub fn new(size: usize, method: Method, real: DType) -> Self {
        let (tile, narrow) =
            (Tile::of(size, method), |it: Complex<f64>| Complex::new(T::of(it.re), T::of(it.im)));
        let roots =
            |radix: usize| (0..radix).map(|power| narrow(root_of_unity(power, radix))).collect();
        Self { roots: tile.stages.iter().map(|it| roots(it.radix as usize)).collect(), tile, real }
    }

    /// A line, and after it room for a butterfly.
    pub fn points(&self) -> usize {
        self.tile.room + self.roots.iter().map(Vec::len).max().unwrap_or(0)
    }

    #[inline(always)]
    fn factors(&self, start: u32) -> &[Complex<T>] {
        &cast_slice(self.tile.twiddles.bytes(self.real))[start as usize..]
    }

    /// Puts in the points that `value` gives. Mark it `#[inline(always)]`.
    #[inline(always)]
    pub fn load(&self, line: &mut [Point<T>], value: impl Fn(usize) -> Point<T>) {
        let (plan, chirp) = (self.tile.plan, self.factors(self.tile.plan.chirps));
        let (given, padding) = self.tile.places[..plan.span as usize].split_at(plan.size as usize);
        for (at, &place) in given.iter().enumerate() {
            let point = value(at);
            line[place as usize] = if plan.chirps > 0 { point.times(chirp[at]) } else { point };
        }
        padding.iter().for_each(|&place| line[place as usize] = Point::zero());
    }

    #[inline(always)]
    pub fn result(&self, line: &[Point<T>], at: usize) -> Point<T> {
        let plan = &self.tile.plan;
        let point = line[self.tile.places[plan.outputs as usize + at] as usize];
        if plan.chirps > 0 { point.times(self.factors(plan.chirps + plan.size)[at]) } else { point }
    }

    pub fn run(&self, line: &mut [Point<T>], filter: Option<Filter<T>>) {
        let (line, spare) = line.split_at_mut(self.tile.room);
        for (stage, roots) in self.tile.stages.iter().zip(&self.roots) {
            vectorised(
                #[inline(always)]
                || self.stage(stage, roots, line, spare, filter),
            );
        }
    }

    #[inline(always)]
    fn stage(
        &self,
        stage: &Stage,
        roots: &[Complex<T>],
        line: &mut [Point<T>],
        spare: &mut [Point<T>],
        filter: Option<Filter<T>>,
    ) {
        let (radix, stride, span) = (roots.len(), stage.stride as usize, stage.span as usize);
        let (twiddles, own_filter) = (self.factors(0), self.factors(self.tile.plan.filter));
        let rows = [4, 2, 3].into_iter().find(|&it| it < radix && radix.is_multiple_of(it));
        let factors = rows.map_or([radix, 1], |rows| [rows, radix / rows]);
        for &butterfly in &self.tile.places[stage.butterflies as usize..][..stage.count as usize] {
            let (first, entry) = ((butterfly & 0xffff) as usize, (butterfly >> 16) as usize);
            let mut role = stage.role;
            // As in stages.cl.
            loop {
                if role != Role::TwiddledFirst as u32 {
                    transform(&mut line[first..], stride, spare, factors, roots);
                }
                if role >= Role::Filtered as u32 {
                    let sum = line[first];
                    for (k, frequency) in (0..radix).map(|k| (k, entry + k * span)) {
                        let point = &mut line[first + k * stride];
                        *point = match filter {
                            None => point.times(own_filter[frequency]),
                            Some((rows, apart)) => {
                                let factor = Point::from_row(&rows[frequency * apart..]);
                                Point::from_fn(|lane| point.at(lane) * factor.at(lane))
                            }
                        };
                    }
                    if role == Role::FilteredByRader as u32 && entry == 0 {
                        let (lone, product) = (line[first - 1], line[first]);
                        line[first - 1] = Point::from_fn(|lane| lone.at(lane) + sum.at(lane));
                        line[first] = Point::from_fn(|lane| lone.at(lane) + product.at(lane));
                    }
                } else if role != Role::Plain as u32 {
                    for k in 1..radix {
                        let point = &mut line[first + k * stride];
                        *point = point.times(twiddles[entry + (k - 1) * TWIDDLE_RUN]);
                    }
                }
                if role <= Role::ThenTwiddled as u32 {
                    break;
                }
                role = Role::Plain as u32;
            }
        }
    }
}
