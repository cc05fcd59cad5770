//! DAISY descriptors, and the distances between descriptors.

use crate::internal::ExprInternals;
use crate::ops::array::concatenate;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::operands::{ensure_plane, on_device_of};
use crate::ops::common::pixels::{Pixels, index_type};
use crate::{Array, Expr, Index, Mode, Result};
use std::f64::consts::{PI, TAU};
use voxmill_base::bail;
use voxmill_core::primitives::array::matmul;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::internal_operation;

/// The most differences between descriptors that are held at a time.
const MAX_DIFFERENCES: usize = 1 << 24;

/// For each direction, how much of a float image's gradient points that way.
fn orientation_maps(image: &Array, orientations: usize) -> Result<Array> {
    let pixels = Pixels::of(image);
    let [y, x] = [0, 1].map(|axis| pixels.moved_along(axis, 1).gather(image) - image);
    let length = (&y * &y + &x * &x).sqrt();
    let scale = length.eq(0).select(0, orientations as f64 / PI / &length);
    let gradient = pixels.eval_each(&[y * &scale, x * &scale, length])?;
    let table = |part: fn(f64) -> f64| {
        let values = (0..orientations).map(|it| part(TAU * it as f64 / orientations as f64 - PI));
        on_device_of(image, &values.collect::<Vec<_>>(), &[orientations, 1, 1], image.dtype())
    };
    ((&gradient[0] * table(f64::sin)? + &gradient[1] * table(f64::cos)?).exp() * &gradient[2])
        .eval()
}

/// Tola, Lepetit and Fua's descriptors (2010), on a grid that keeps `margin` from the edges. Each of
/// `samples` is a histogram's place among the `sigmas`, and its offset along y and x.
#[internal_operation]
fn daisy_histograms(
    image: &Array,
    orientations: usize,
    sigmas: Vec<f64>,
    samples: Vec<Vec<i64>>,
    margin: usize,
    step: usize,
) -> Result<Array> {
    ensure_plane(image)?;
    let is_inside = |it: &Vec<i64>| matches!(it[..], [layer, y, x] if (layer as usize) < sigmas.len() && y.abs().max(x.abs()) as usize <= margin);
    if step == 0 || orientations == 0 || !samples.iter().all(is_inside) {
        bail!(Value, "step and orientations must be positive, and no ring may exceed the radius");
    }
    let maps = orientation_maps(image, orientations)?;
    let smoothed = |&sigma: &f64| {
        Gaussian::along(vec![1, 2], &sigma.into(), "sigmas")?.smooth(&maps, Mode::Reflect, 0.into())
    };
    let layers = concatenate(sigmas.iter().map(smoothed).collect::<Result<Vec<_>>>()?).run()?;

    let (width, plane, dtype) = (image.shape()[1], image.size() as i64, index_type(layers.size()));
    let start = |it: &Vec<i64>| {
        let first = it[0] * maps.size() as i64
            + (it[1] + margin as i64) * width as i64
            + it[2]
            + margin as i64;
        (0..orientations as i64).map(move |bin| (first + bin * plane) as f64)
    };
    let starts: Vec<_> = samples.iter().flat_map(start).collect();
    let [rows, columns] =
        [0, 1].map(|axis| image.shape()[axis].saturating_sub(2 * margin).div_ceil(step));
    let pixels = Pixels::new(image.device(), &[rows, columns, starts.len()]);
    let place = (pixels.index(0).astype(dtype) * width + pixels.index(1)) * step;
    pixels.eval((place + on_device_of(image, &starts, &[starts.len()], dtype)?).gather(&layers))
}

/// Positive vectors along the last axis, raised by `floor` and divided by their sums or lengths.
#[internal_operation]
fn unit_vectors(vectors: &Array, floor: f64, is_euclidean: bool) -> Result<Array> {
    let (raised, last) = (vectors + floor, vectors.ndim().saturating_sub(1));
    if is_euclidean {
        let squares = reduce::along(&(&raised * &raised).eval()?, &[last], Fold::Sum)?;
        return (raised / squares.sqrt().eval()?).eval();
    }
    let sums = reduce::along(vectors, &[last], Fold::Sum)?;
    (raised / (&sums + floor * vectors.shape()[last] as f64)).eval()
}

/// Along the last axis, the sum of the differences' magnitudes to a `power`. That is the number of
/// unequal elements for 0, and stands for the greatest difference for infinity.
#[internal_operation]
fn summed_differences(first: &Array, second: &Array, power: f64) -> Result<Array> {
    let gap = first - second;
    let terms = match power {
        0.0 => first.ne(second).astype(first.dtype()),
        1.0 | f64::INFINITY => gap.abs(),
        2.0 => &gap * &gap,
        _ => gap.abs().pow(power),
    }
    .eval()?;
    let (fold, last) = (
        if power.is_infinite() { Fold::Maximum } else { Fold::Sum },
        terms.ndim().saturating_sub(1),
    );
    reduce::along(&terms, &[last], fold)?.reshape(&terms.shape()[..last])
}

/// The same between each row of one float matrix and each row of another.
#[internal_operation]
fn all_summed_differences(first: &Array, second: &Array, power: f64) -> Result<Array> {
    if first.ndim() != 2 || second.ndim() != 2 || first.size() == 0 || second.size() == 0 {
        bail!(Value, "each set of descriptors must have 2 axes, and not be empty");
    }
    if power == 2.0 {
        // Measured from one of the descriptors, an offset does not cancel, and whole numbers stay so.
        let origin = second.slice(&[(0..1).into()])?;
        let (first, second) = ((first - &origin).eval()?, (second - &origin).eval()?);
        let squares = |it: &Array| reduce::along(&(it * it).eval()?, &[1], Fold::Sum);
        let products = matmul::multiply(&first, &second.transpose(&[1, 0])?)?;
        return (&squares(&first)? + squares(&second)?.transpose(&[1, 0])? - &products * 2.0)
            .eval();
    }
    let (count, rows) = (first.shape()[0], (MAX_DIFFERENCES / second.size()).max(1));
    let block = |start: usize| {
        let own = Index::from(start as isize..count.min(start + rows) as isize);
        summed_differences(&first.slice(&[own, Index::NewAxis])?, second, power)
    };
    concatenate((0..count).step_by(rows).map(block).collect::<Result<Vec<_>>>()?).run()
}

/// A matrix with infinity in one column of each row.
#[internal_operation]
fn without_columns(matrix: &Array, columns: &Array) -> Result<Array> {
    let is_left_out =
        Expr::from(columns.reshape(&[columns.size(), 1])?).eq(Pixels::of(matrix).index(1));
    is_left_out.select(f64::INFINITY, matrix).eval()
}
