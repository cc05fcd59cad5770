//! One launch leaves a result per line, or a state for each part of it that further launches join.

use super::Fold;
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments, encode};
use crate::primitives::common::lines::{Lines, Teams};
use voxmill_base::{DType, Result, Scalar, with_type};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "reduce",
    text: concat!(
        include_str!("../../common/lines/teams.cl"),
        include_str!("pair.cl"),
        include_str!("folds.cl"),
        include_str!("reduce.cl")
    ),
};
/// Bytes in the largest `State` of `folds.cl`.
const STATE_SIZE: usize = 48;

/// A result for each line or else for the whole array, or with `finishes` off its state.
pub(super) fn run(
    gpu: Gpu,
    input: &Dense,
    lines: Option<Lines>,
    fold: Fold,
    finishes: bool,
) -> Result<Buffer> {
    let (flag, is_other) = match fold {
        Fold::Sum | Fold::Mean => ("SUM", fold == Fold::Mean),
        Fold::Product => ("PRODUCT", false),
        Fold::Variance { .. } => ("MOMENTS", false),
        Fold::Deviation { .. } => ("MOMENTS", true),
        Fold::Minimum | Fold::Maximum => ("RANGE", fold == Fold::Minimum),
        Fold::FirstMinimum | Fold::FirstMaximum => ("POSITION", fold == Fold::FirstMinimum),
    };
    let scope = if lines.is_some() { "ALONG_AXES" } else { "WHOLE" };
    let kernels = gpu.kernels(&SOURCE, &[("T", input.dtype)], &[flag, scope])?;
    let mut lines = lines.unwrap_or(Lines::single(input.size));
    let (size, real) = (input.dtype.size(), input.dtype.float_result());
    let mut goal = u32::from(is_other).to_ne_bytes().to_vec();
    goal.resize(real.size(), 0);
    goal.extend(encode(fold.divisor(lines.length).into(), real));

    let mut states: Option<Buffer> = None;
    loop {
        let (name, source, teams) = match (&states, lines.inner) {
            (Some(states), _) => ("reduce_parts", states, Teams::new(&kernels, lines, 1, 8)),
            (None, 1) => {
                ("reduce_rows", input.buffer()?, Teams::new(&kernels, lines, 16 / size, size))
            }
            (None, _) => ("reduce_columns", input.buffer()?, Teams::new(&kernels, lines, 1, size)),
        };
        lines.length = teams.parts();
        let finishes = finishes && lines.length == 1;
        let size = if finishes { fold.result_type(input.dtype).size() } else { STATE_SIZE };
        let results = gpu.buffer(lines.count() * lines.length * size)?;
        let (goal, finishes) = (Argument::Value(&goal), u32::from(finishes));
        kernels.costing(8 * teams.share()).run_items(
            name,
            teams.items(),
            arguments![source, &teams, goal, &finishes, &results],
        )?;
        if lines.length == 1 {
            return Ok(results);
        }
        states = Some(results);
    }
}

/// The first two values in the state of all elements, of which there are some.
fn state<T: Number>(gpu: Gpu, input: &Dense, fold: Fold) -> Result<(T, T)> {
    let state = gpu.read(&run(gpu, input, None, fold, false)?, 2)?;
    Ok((state[0], state[1]))
}

pub(super) fn min_max<T: Number>(gpu: Gpu, input: &Dense) -> Result<(T, T)> {
    state(gpu, input, Fold::Maximum)
}

/// The sum with all the bits that the device kept of it.
pub(super) fn wide_sum(gpu: Gpu, input: &Dense) -> Result<Scalar> {
    if !input.dtype.is_float() {
        let (low, high) = state::<u64>(gpu, input, Fold::Sum)?;
        return Ok(Scalar::Int(i128::from(high as i64) << 64 | i128::from(low)));
    }
    let (sum, error) = match input.dtype {
        DType::F64 => state::<f64>(gpu, input, Fold::Sum)?,
        _ => state::<f32>(gpu, input, Fold::Sum).map(|(sum, error)| (sum.into(), error.into()))?,
    };
    Ok(Scalar::Float(if error.is_finite() { sum + error } else { sum }))
}

pub(super) fn whole(gpu: Gpu, input: &Dense, fold: Fold) -> Result<Scalar> {
    let result = run(gpu, input, None, fold, true)?;
    Ok(with_type!(fold.result_type(input.dtype), R => gpu.read::<R>(&result, 1)?[0].to_scalar()))
}
