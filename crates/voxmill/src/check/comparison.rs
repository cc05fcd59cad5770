//! Whether a device's result is the native one.

use crate::internal::RawBytes;
use crate::registry::Value;
use crate::{Array, Column, DType, Device, Result};
use voxmill_core::Shape;

/// How far a result may be from the native one.
#[derive(Clone, Copy, Default)]
pub(super) struct Tolerance {
    /// A float's error, over the largest magnitude in its array or column. Integers must be equal.
    pub error: f64,
    /// The share of the values that may be further off, where rounding decides something.
    pub outliers: f64,
}

/// The values in a form that holds them exactly.
pub(super) enum Numbers {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

/// The first difference, in words.
pub(super) fn difference(
    own: &Value,
    native: &Value,
    tolerance: Tolerance,
) -> Result<Option<String>> {
    Ok(flattened_difference(&flattened(own)?, &flattened(native)?, tolerance))
}

pub(super) fn flattened(value: &Value) -> Result<Vec<(String, Numbers)>> {
    let mut all = Vec::new();
    flatten(value, &mut all).map(|()| all)
}

pub(super) fn flattened_difference(
    owns: &[(String, Numbers)],
    natives: &[(String, Numbers)],
    tolerance: Tolerance,
) -> Option<String> {
    if owns.len() != natives.len() {
        return Some(format!("{} results came in place of {}", owns.len(), natives.len()));
    }
    owns.iter().zip(natives).find_map(|((form, own), (native_form, native))| match (own, native) {
        _ if form != native_form => Some(format!("{form} came in place of {native_form}")),
        (Numbers::Whole(own), Numbers::Whole(native)) => {
            outliers(own, native, tolerance, |a, b| a == b)
        }
        (Numbers::Real(own), Numbers::Real(native)) => {
            let sizes = native.iter().map(|it| it.abs()).filter(|it| it.is_finite());
            let most = tolerance.error * sizes.fold(0.0, f64::max);
            let is_near =
                |a: f64, b: f64| a == b || (a - b).abs() <= most || a.is_nan() && b.is_nan();
            outliers(own, native, tolerance, is_near)
        }
        _ => Some(format!("{form} has another type")),
    })
}

fn outliers<T: Copy + std::fmt::Debug>(
    own: &[T],
    native: &[T],
    tolerance: Tolerance,
    agree: impl Fn(T, T) -> bool,
) -> Option<String> {
    if own.len() != native.len() {
        return Some(format!("{} values came in place of {}", own.len(), native.len()));
    }
    let mut places = (0..own.len()).filter(|&at| !agree(own[at], native[at]));
    let (at, count, all) = (places.next()?, 1 + places.count(), own.len());
    (count as f64 > tolerance.outliers * all as f64).then(|| {
        format!(
            "{count} of {all} values differ, such as {:?} for {:?} at {at}",
            own[at], native[at]
        )
    })
}

/// Lists each array, column and number, with its type and shape in words.
fn flatten(value: &Value, all: &mut Vec<(String, Numbers)>) -> Result<()> {
    match value {
        Value::List(items) => return items.iter().try_for_each(|item| flatten(item, all)),
        Value::Array(array) => {
            all.push((format!("{} {}", array.dtype(), Shape(array.shape())), numbers_in(array)?));
        }
        Value::Table(table) => all.extend(table.columns().map(|(name, column)| {
            let numbers = match column {
                Column::Int(values) => Numbers::Whole(values.to_vec()),
                _ => Numbers::Real(table.reals(name)),
            };
            (format!("{name} in {} rows", table.len()), numbers)
        })),
        Value::Number(number) => {
            let whole = number.to_i128().map(|it| Numbers::Whole(vec![it as i64]));
            all.push(("a number".into(), whole.unwrap_or(Numbers::Real(vec![number.to_f64()]))));
        }
        _ => {}
    }
    Ok(())
}

fn numbers_in(array: &Array) -> Result<Numbers> {
    let (array, dtype) = (array.to_device(&Device::cpu())?, array.dtype());
    if !dtype.is_float() && !dtype.is_complex() {
        return Ok(Numbers::Whole(array.astype(DType::I64).eval()?.to_vec()?));
    }
    let wide = array.astype(if dtype.is_complex() { DType::C128 } else { DType::F64 }).eval()?;
    Ok(Numbers::Real(wide.to_bytes()?.elements().to_vec()))
}
