//! Which pixels of an axis make the values at a block of positions, and their weights, in SIMD.

use super::{Axis, FARTHEST, ResampleMode};
use crate::backend::native::vectorised;
use crate::primitives::Mode;
use crate::primitives::common::real::Real;
use std::ops::Range;

pub(super) const LANES: usize = 64;

/// A value for each position of a block. Vectors that straddle cache lines would halve the speed.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes<T>(pub [T; LANES]);

impl<T> std::ops::Deref for Lanes<T> {
    type Target = [T; LANES];
    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Lanes<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// The offset of a tap that takes the constant. A sum with any others is still negative.
const ABSENT: i64 = -1 << 60;

/// Where a block's positions lie.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// Each has taps that follow each other in the image.
    Inside,
    /// Each takes the constant.
    Outside,
    Mixed,
}

#[derive(Clone)]
pub(super) struct Taps<T> {
    /// In memory, for each tap.
    pub offsets: [Lanes<i64>; 4],
    pub weights: [Lanes<T>; 4],
    /// The positions that take the constant.
    pub is_outside: Lanes<bool>,
    pub place: Place,
    pub count: usize,
    pub stride: usize,
}

/// A whole number below 2^51. Unlike `as`, this needs only instructions that all SIMD has.
#[inline(always)]
fn integer(whole: f64) -> i64 {
    const ROUNDER: f64 = (3u64 << 51) as f64;
    ((whole + ROUNDER).to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64)
}

#[inline(always)]
fn all(positions: &Lanes<f64>, test: impl Fn(f64) -> bool) -> bool {
    positions.iter().fold(0u64, |failed, &it| failed | u64::from(!test(it))) == 0
}

impl<T: Real> Taps<T> {
    pub fn new(axis: &Axis) -> Self {
        Self {
            offsets: [Lanes([0; LANES]); 4],
            weights: [Lanes([T::one(); LANES]); 4],
            is_outside: Lanes([false; LANES]),
            place: Place::Inside,
            count: axis.taps,
            stride: axis.stride,
        }
    }

    pub fn locate(&mut self, axis: &Axis, mode: ResampleMode, positions: &Lanes<f64>) {
        let (inner, before) = (axis.inner(), (axis.taps / 4) as f64);
        let rounding = if axis.taps == 1 { 0.5 } else { 0.0 };
        vectorised(
            #[inline(always)]
            || {
                let is_inside = all(positions, |it| (it >= inner.start) & (it < inner.end));
                let mut folded;
                let positions = if is_inside {
                    (self.place, self.is_outside) = (Place::Inside, Lanes([false; LANES]));
                    positions
                } else {
                    self.find_outside(axis, mode, positions);
                    if self.place == Place::Outside {
                        return;
                    }
                    folded = *positions;
                    fold(&mut folded, mode, axis.length);
                    &folded
                };
                let (mut first, mut shares) = (Lanes([0.0; LANES]), Lanes([T::zero(); LANES]));
                for lane in 0..LANES {
                    let whole = (positions[lane] + rounding).floor();
                    first[lane] = whole - before;
                    shares[lane] = T::of(positions[lane] - whole);
                }
                self.weigh(|lane| shares[lane]);
                if !is_inside {
                    return self.place_past_edges(axis, mode.of_taps(), &first);
                }
                for (tap, offsets) in self.offsets[..axis.taps].iter_mut().enumerate() {
                    let (stride, further) = (axis.stride as f64, (tap * axis.stride) as i64);
                    for (offset, first) in offsets.iter_mut().zip(first.iter()) {
                        *offset = integer(first * stride) + further;
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn find_outside(&mut self, axis: &Axis, mode: ResampleMode, positions: &Lanes<f64>) {
        let Range { start, end } = axis.outer(mode);
        for (is_outside, &position) in self.is_outside.iter_mut().zip(positions.iter()) {
            *is_outside = !((position >= start) & (position < end));
        }
        self.place = if self.is_outside.iter().fold(true, |all, &it| all & it) {
            Place::Outside
        } else {
            Place::Mixed
        };
    }

    /// From how far each position is past the pixel before it.
    #[inline(always)]
    pub fn weigh(&mut self, share_of: impl Fn(usize) -> T) {
        let [first, second, third, fourth] = &mut self.weights;
        if self.count == 2 {
            for lane in 0..LANES {
                (first[lane], second[lane]) = (T::one() - share_of(lane), share_of(lane));
            }
        } else if self.count == 4 {
            let far = |it: T| it * it * it * T::of(1.0 / 6.0);
            let near = |it: T| T::of(2.0 / 3.0) + it * it * (T::of(0.5) * it - T::one());
            for lane in 0..LANES {
                let (share, rest) = (share_of(lane), T::one() - share_of(lane));
                (first[lane], second[lane]) = (far(rest), near(share));
                (third[lane], fourth[lane]) = (near(rest), far(share));
            }
        }
    }

    #[inline(always)]
    fn place_past_edges(&mut self, axis: &Axis, mode: Mode, first: &Lanes<f64>) {
        let (length, stride) = (axis.length as f64, axis.stride as f64);
        let (below, above, slope) = match mode {
            Mode::Constant | Mode::Nearest => (0.0, length - 1.0, 0.0),
            Mode::Reflect => (-1.0, 2.0 * length - 1.0, -1.0),
            Mode::Mirror => (0.0, 2.0 * length - 2.0, -1.0),
            Mode::Wrap => (length, -length, 1.0),
        };
        for (tap, offsets) in self.offsets[..axis.taps].iter_mut().enumerate() {
            for lane in 0..LANES {
                let index = first[lane] + tap as f64;
                let inside = if index >= length { above + slope * index } else { index };
                let inside = if inside < 0.0 { below + slope * inside } else { inside };
                let is_absent =
                    self.is_outside[lane] | (mode == Mode::Constant) & (inside != index);
                let offset = integer(inside.max(0.0).min(length - 1.0) * stride);
                offsets[lane] = if is_absent { ABSENT } else { offset };
            }
        }
    }
}

pub(super) fn first_taps<T>([z, y, x]: &[Taps<T>; 3]) -> Lanes<i64> {
    Lanes(std::array::from_fn(|lane| z.offsets[0][lane] + y.offsets[0][lane] + x.offsets[0][lane]))
}

/// In a periodic mode, brings positions to within a pixel of the image.
#[inline(always)]
fn fold(positions: &mut Lanes<f64>, mode: ResampleMode, length: usize) {
    for position in positions.iter_mut() {
        *position = position.clamp(-FARTHEST, FARTHEST);
    }
    let Some(period) = mode.period(length) else { return };
    let (period, length) = (period as f64, length as f64);
    // Which way a tie goes depends on the direction of the copy that it is folded onto.
    let shift = if mode == ResampleMode::Reflect { 1.0 } else { 0.0 };
    let (turn_below, turn_above) = match mode {
        ResampleMode::Reflect => (length, length),
        ResampleMode::Mirror => (length - 1.0, length),
        _ => (0.0, f64::INFINITY),
    };
    for position in positions.iter_mut() {
        let is_below = *position < 0.0;
        let distance = if is_below { -*position - shift } else { *position };
        let rest = distance - period * (distance / period).floor().max(0.0);
        let rest = if (rest < 0.0) & (distance > 0.0) { rest + period } else { rest };
        let turns = rest >= if is_below { turn_below } else { turn_above };
        let folded = if turns { period - shift - rest } else { rest };
        *position = if is_below | (*position > length - 1.0) { folded } else { *position };
    }
}
