//! scikit-image's conversions between types, and its other small tools for whole images.

use crate::internal::ExprInternals;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, element_at};
use crate::ops::common::unit_scale::on_unit_scale;
use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::array::{lookup, reduce};
use voxmill_macros::internal_operation;

/// The least and the greatest value, in one pass.
#[internal_operation]
fn least_and_greatest(image: &Array) -> Result<(Scalar, Scalar)> {
    reduce::min_max(image)
}

/// The image as bool or an integer type of up to 16 bits, with its own type's range mapped to that
/// one's. Unless it `rescales`, integers keep their values as far as they fit.
#[internal_operation]
fn in_integer_range(image: &Array, dtype: DType, rescales: bool) -> Result<Array> {
    let Some((least, most)) = dtype.integer_range().filter(|_| dtype.size() <= 2) else {
        bail!(Type, "dtype is {dtype}, and must be bool or an integer type of up to 16 bits");
    };
    let bits = |most: i128| i64::from(most.count_ones());
    match image.dtype().integer_range() {
        None if dtype == DType::Bool => image.gt(0.5),
        Some((_, high)) if dtype == DType::Bool => image.gt(Scalar::Int(high / 2)),
        None if least == 0 => (image * most as f64).rounded_to(dtype),
        None => (image * ((most - least) as f64 / 2.0) - 0.5).rounded_to(dtype),
        Some((_, 1)) => image.astype(dtype) * most as i64,
        Some(_) if !rescales => image.astype(dtype).saturating(),
        Some((low, high)) if high > most => {
            (image >> (bits(high) - bits(most))).maximum(low.max(least) as i64).astype(dtype)
        }
        Some((low, high)) if low < 0 && least < 0 => {
            let above = image.astype(DType::I32) - low as i64;
            (widened(above, bits(high) + 1, bits(most) + 1) + least as i64).astype(dtype)
        }
        Some((_, high)) => {
            widened(image.astype(DType::I32).maximum(0), bits(high), bits(most)).astype(dtype)
        }
    }
    .eval()
}

/// Repeats a number's `from` bits until there are `to` of them, so that all ones stay all ones.
fn widened(value: Expr, from: i64, to: i64) -> Expr {
    let repeated = (to + from - 1) / from * from;
    (value * (((1i64 << repeated) - 1) / ((1 << from) - 1))) >> (repeated - to)
}

/// Each integer's value in a table, or 0 if it is no key.
#[internal_operation]
fn mapped_by_keys(
    image: &Array,
    #[param(host)] keys: &Array,
    #[param(host)] values: &Array,
) -> Result<Array> {
    lookup::replace(image, keys, values)
}

fn as_pair(first: &Array, second: &Array, dtype: DType) -> Result<[Expr; 2]> {
    ensure_shape("the second image", Some(second), first)?;
    Ok([first, second].map(|it| on_unit_scale(it.into(), it.dtype(), dtype)))
}

/// The mean of two images, or the magnitude of their difference.
#[internal_operation]
fn blend_or_difference(first: &Array, second: &Array, blends: bool, dtype: DType) -> Result<Array> {
    let [first, second] = as_pair(first, second, dtype)?;
    if blends { (first + second) * 0.5 } else { (first - second).abs() }.eval()
}

/// The first image where a row's mark equals a column's, and elsewhere the second.
#[internal_operation]
fn checkered(
    first: &Array,
    second: &Array,
    rows: &Array,
    columns: &Array,
    dtype: DType,
) -> Result<Array> {
    let [first, second] = as_pair(first, second, dtype)?;
    rows.eq(columns).select(first, second).eval()
}

/// A copy of the windows that start every `steps` pixels, with their own axes last.
#[internal_operation]
fn copied_windows(image: &Array, window: Vec<usize>, steps: Vec<usize>) -> Result<Array> {
    let (ndim, shape) = (image.ndim(), image.shape());
    let fits = |axis: usize| (1..=shape[axis]).contains(&window[axis]) && steps[axis] > 0;
    if window.len() != ndim || steps.len() != ndim || !(0..ndim).all(fits) {
        bail!(Value, "the window and its steps do not fit the image");
    }
    let counts = (0..ndim).map(|axis| (shape[axis] - window[axis]) / steps[axis] + 1);
    let pixels = Pixels::new(image.device(), &Vec::from_iter(counts.chain(window.clone())));
    let index =
        |axis| pixels.index(axis) * steps[axis].min(shape[axis]) + pixels.index(ndim + axis);
    pixels.eval(element_at(image, &Vec::from_iter((0..ndim).map(index))))
}
