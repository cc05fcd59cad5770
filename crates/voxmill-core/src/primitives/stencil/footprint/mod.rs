//! `footprint`: weighted sums, extrema and variances over a neighbourhood of any shape.

mod cpu;
mod pruned;
mod small;

use crate::backend::Source;
use crate::primitives::common::window::{
    Extreme, Fold, Footprint, Working, chord_launch, with_lane,
};
use crate::{Array, Expr};
use voxmill_base::{DType, Result, Scalar};

const SOURCE: Source = Source {
    name: "footprint",
    text: concat!(
        include_str!("../../common/window/fold.cl"),
        include_str!("../../common/window/borders.cl"),
        include_str!("../../common/window/slide.cl"),
        include_str!("../../common/grid/grid.cl"),
        include_str!("../../common/window/sweep.cl"),
        include_str!("../../common/window/chords.cl"),
        include_str!("footprint.cl")
    ),
};

/// The weighted sum, with a weight for each pixel of the footprint's box. The result is float32
/// unless the input is float64.
pub fn correlate(
    input: &Array,
    footprint: &Footprint,
    weights: &[f64],
    constant: Scalar,
) -> Result<Array> {
    run(input, footprint, Fold::WeightedSum, &Working::for_sums(input.dtype(), constant), weights)
}

/// The mean squared distance from the mean, in the same type.
pub fn variance(input: &Array, footprint: &Footprint, constant: Scalar) -> Result<Array> {
    run(input, footprint, Fold::Variance, &Working::for_sums(input.dtype(), constant), &[])
}

/// The least or greatest value, or NaN if the footprint holds one.
pub fn extreme(
    input: &Array,
    footprint: &Footprint,
    extreme: Extreme,
    constant: Scalar,
) -> Result<Array> {
    run(input, footprint, Fold::Maximum, &Working::for_order(input.dtype(), extreme, constant), &[])
}

/// The greatest of the values plus their finite `heights`, or the least of the values minus them.
/// Integers are rounded down, and stop at the ends of their type.
pub fn extreme_with_heights(
    input: &Array,
    footprint: &Footprint,
    heights: &[f64],
    extreme: Extreme,
    constant: Scalar,
) -> Result<Array> {
    let working = Working::for_order(input.dtype(), extreme, constant);
    let lowered = |depths: Vec<f64>| run(input, footprint, Fold::LoweredMaximum, &working, &depths);
    let Some((low, high)) = input.dtype().integer_range() else {
        return lowered(heights.iter().map(|height| -height).collect());
    };
    let (round, sign): (fn(f64) -> f64, _) = match extreme {
        Extreme::Greatest => (f64::floor, 1.0),
        Extreme::Least => (f64::ceil, -1.0),
    };
    // Measured from the top, no height raises a value, and one that stops at 0 cannot win.
    let selected = heights.iter().zip(&footprint.selected).filter(|pair| *pair.1);
    let top = selected.map(|pair| round(*pair.0)).fold(f64::MIN, f64::max);
    let depth = |&height: &f64| (top - round(height)).min((high - low) as f64);
    let result = lowered(heights.iter().map(depth).collect())?;
    let shift = ((sign * top) as i128).clamp(low - high, high - low);
    match (shift, input.dtype()) {
        (0, _) => Ok(result),
        (_, DType::Bool) => Array::full(input.device(), input.shape(), shift > 0, DType::Bool),
        (_, dtype) => {
            let bound = |value: i128| Scalar::Int(value.clamp(low, high));
            let safe = result.maximum(bound(low - shift)).minimum(bound(high - shift));
            (safe + Expr::from(Scalar::Int(shift)).astype(dtype)).eval()
        }
    }
}

fn run(
    input: &Array,
    footprint: &Footprint,
    fold: Fold,
    working: &Working,
    weights: &[f64],
) -> Result<Array> {
    footprint.sweep(input, working.result, |sweep, dense| {
        let job = (sweep, dense, working);
        let gpu = input.device().gpu()?;
        if fold == Fold::LoweredMaximum
            && let Some(result) = pruned::run(gpu, job, weights)?
        {
            return Ok(result);
        }
        Ok(match gpu {
            Some(gpu) => {
                if let Some(result) = small::run(gpu, job, fold, weights)? {
                    return Ok(result.into());
                }
                let kernels = working.kernels(gpu, &SOURCE, fold.flag())?;
                chord_launch((gpu, &kernels, "fold_chords"), job, (weights, 1), &[])?.into()
            }
            None => match (fold, working.dtype) {
                (Fold::Variance, DType::F64) => cpu::variance::<f64>(job),
                (Fold::Variance, _) => cpu::variance::<f32>(job),
                (_, dtype) => with_lane!(dtype, T => cpu::fold::<T>(job, fold, weights)),
            }?
            .into(),
        })
    })
}
