//! What the phases of two highpasses say of the motion between them (Chen and Kingsbury, 2012).
//!
//! Where a band's phase has the gradient θ and differs by Δ between the two, the motion v obeys
//! θ·v = Δ. Each such constraint is weighted by the square of a confidence.

use super::sampling::{BAND_STEPS, STEP, extent, real_type};
use crate::internal::ExprInternals;
use crate::ops::common::axes::slice_at;
use crate::ops::common::operands::{ensure_shape, on_device_of};
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::stats::sum;
use crate::{Array, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::internal_operation;

/// Two arrays of bands, whose first axes are y and x.
struct Pair<'a> {
    bands: [&'a Array; 2],
    pixels: Pixels,
}

impl<'a> Pair<'a> {
    fn new(first: &'a Array, second: &'a Array) -> Result<Self> {
        ensure_shape("the second subband", Some(second), first)?;
        if first.ndim() < 2 {
            bail!(Value, "a subband has shape {}, and needs 2 axes", Shape(first.shape()));
        }
        Ok(Self { bands: [first, second], pixels: Pixels::of(first) })
    }

    fn at(&self, position: Expr) -> [Expr; 2] {
        self.bands.map(|it| position.clone().gather(it))
    }

    /// The angle is taken about the `expected` one, since it is more than half a turn.
    fn gradient(&self, axis: usize, expected: Expr) -> Expr {
        let [before, here, after] = [-1, 0, 1].map(|by| self.at(self.pixels.moved_along(axis, by)));
        let turn = |from: &[Expr; 2], to: &[Expr; 2], by: i64| {
            self.pixels.has(axis, by).select(&to[0] * from[0].conj() + &to[1] * from[1].conj(), 0.0)
        };
        let back = expected.cos() - expected.sin() * Scalar::Complex(0.0, 1.0);
        ((turn(&before, &here, -1) + turn(&here, &after, 1)) * back).angle() + expected
    }

    fn difference(&self) -> Expr {
        (self.bands[1] * self.bands[0].conj()).angle()
    }

    /// High where the four diagonal neighbours are strong, and agree on the difference.
    fn confidence(&self, epsilon: f64) -> Expr {
        let corners =
            [[-1, -1], [-1, 1], [1, -1], [1, 1]].map(|it| self.at(self.pixels.moved(&it)));
        let power =
            |z: &Expr| z.clone().real() * z.clone().real() + z.clone().imag() * z.clone().imag();
        let agreement = sum_of(corners.iter().map(|[first, second]| first.conj() * second));
        let cubes = corners.as_flattened().iter().map(power).map(|it| it.sqrt() * it);
        power(&agreement) / (sum_of(cubes) + epsilon)
    }
}

/// The phase's gradients along y and x, about the `expected` along x and y, and its difference.
#[internal_operation]
fn subband_phase_gradients(
    #[param(complex)] first: &Array,
    #[param(complex)] second: &Array,
    expected: (f64, f64),
) -> Result<Vec<Array>> {
    let pair = Pair::new(first, second)?;
    let along =
        |axis, expected: f64| pair.gradient(axis, Expr::from(expected).astype(real_type(first)));
    pair.pixels.eval_each(&[along(0, expected.1), along(1, expected.0), pair.difference()])
}

/// How far the difference of two subbands' phases can be trusted.
#[internal_operation]
fn subband_confidence(
    #[param(complex)] first: &Array,
    #[param(complex)] second: &Array,
    epsilon: f64,
) -> Result<Array> {
    let pair = Pair::new(first, second)?;
    pair.pixels.eval(pair.confidence(epsilon))
}

/// The weighted sums over the bands of θx², θx θy, θy², θx Δ and θy Δ, with θ in radians a sample.
pub(super) fn constraints(first: &Array, second: &Array, epsilon: f64) -> Result<[Expr; 5]> {
    if extent(first)?[2] != 6 {
        bail!(Value, "a highpass has shape {}, and must have 6 bands", Shape(first.shape()));
    }
    let pair = Pair::new(first, second)?;
    let expected = |axis: usize| {
        on_device_of(first, &BAND_STEPS.map(|it| it[axis] * STEP), &[6], real_type(first))
    };
    let weight = pair.confidence(epsilon);
    let x = pair.gradient(1, expected(0)?.into()) * &weight;
    let y = pair.gradient(0, expected(1)?.into()) * &weight;
    let t = pair.difference() * weight;
    let products = pair.pixels.eval_planes(&[&x * &x, &x * &y, &y * &y, x * &t, y * t])?;
    let sums = sum(&products).run_along(3)?;
    let [xx, xy, yy, xt, yt] = [0, 1, 2, 3, 4].map(|it| slice_at(&sums, 0, it).map(Expr::from));
    Ok([xx?, xy?, yy?, xt?, yt?])
}
