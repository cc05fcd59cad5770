//! scikit-image's tone curves, which keep an image's type.

use crate::internal::ExprInternals;
use crate::ops::common::pixels::widest_real;
use crate::ops::common::unit_scale::full_scale;
use crate::ops::common::value_table::ValueTable;
use crate::registry::choices;
use crate::{Array, DType, Expr, Result};
use std::f64::consts::{LN_2, LOG2_E};
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, PartialEq)]
enum Curve {
    Gamma,
    Log,
    InverseLog,
    Sigmoid,
    InverseSigmoid,
}

choices!(Curve {
    "gamma" => Gamma, "log" => Log, "inverse log" => InverseLog,
    "sigmoid" => Sigmoid, "inverse sigmoid" => InverseSigmoid,
});

/// A function of the values as floats. An integer result is truncated, and stops at its type's ends.
fn mapped(image: &Array, dtype: DType, function: impl Fn(Expr) -> Expr) -> Result<Array> {
    let working = match image.dtype() {
        DType::U8 => DType::F64,
        own if own.is_float() => own,
        _ => widest_real(image.device()),
    };
    let table = ValueTable::new(image, |value| match function(value.astype(working)) {
        result if dtype.is_float() || dtype == DType::Bool => result.astype(dtype),
        result => result.trunc().rounded_to(dtype),
    })?;
    table.of(image).eval()
}

/// `shape` is the gamma, or the middle of the sigmoid.
#[internal_operation]
fn tone_curve(image: &Array, curve: Curve, shape: f64, gain: f64) -> Result<Array> {
    let (dtype, scale) = (image.dtype(), full_scale(image.dtype()));
    // The faster forms may fall just short of a whole number, which truncation would show.
    let is_float = dtype.is_float();
    mapped(image, dtype, |value| {
        let share = if is_float { value } else { value / scale };
        let sigmoid = || 1.0 / (((shape - &share) * gain).exp() + 1.0);
        match curve {
            Curve::Gamma if dtype == DType::U8 => (share.pow(shape) * (scale * gain)).rint(),
            Curve::Gamma if dtype == DType::F64 && shape > 0.0 && shape != 1.0 => {
                (share.log() * shape).exp() * gain
            }
            Curve::Gamma => share.pow(shape) * scale * gain,
            Curve::Log if is_float => (share + 1.0).log() * (LOG2_E * gain),
            Curve::Log => (share + 1.0).log2() * scale * gain,
            Curve::InverseLog if is_float => ((share * LN_2).exp() - 1.0) * gain,
            Curve::InverseLog => (share.exp2() - 1.0) * scale * gain,
            Curve::Sigmoid => sigmoid() * scale,
            Curve::InverseSigmoid => (1.0 - sigmoid()) * scale,
        }
    })
}

/// One range mapped to another in floating point, and so with scikit-image's rounding.
#[internal_operation]
fn linear_curve(image: &Array, from: (f64, f64), to: (f64, f64), dtype: DType) -> Result<Array> {
    mapped(image, dtype, |value| {
        let clipped = value.maximum(from.0).minimum(from.1);
        if from.0 == from.1 {
            return clipped.maximum(to.0).minimum(to.1);
        }
        let (span, rise) = (from.1 - from.0, to.1 - to.0);
        // A GPU's division need not give 1 at the upper end.
        clipped.eq(from.1).select(1.0, (&clipped - from.0) / span) * rise + to.0
    })
}
