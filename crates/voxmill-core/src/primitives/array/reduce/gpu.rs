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

/// A result for each line or else for the whole array. With `finishes` off it stops after one
/// launch, with the states of a line's parts. The number is how many of either a line has.
pub(super) fn run(
    gpu: Gpu,
    input: &Dense,
    lines: Option<Lines>,
    fold: Fold,
    finishes: bool,
) -> Result<(Buffer, usize)> {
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
            (None, _) if !finishes => {
                ("reduce_rows", input.buffer()?, Teams::spread(&kernels, lines.length, 16 / size))
            }
            (None, 1) => {
                ("reduce_rows", input.buffer()?, Teams::new(&kernels, lines, 16 / size, size))
            }
            (None, _) => ("reduce_columns", input.buffer()?, Teams::new(&kernels, lines, 1, size)),
        };
        lines.length = teams.parts();
        let is_last = !finishes || lines.length == 1;
        let finishes = finishes && is_last;
        let size = if finishes { fold.result_type(input.dtype).size() } else { STATE_SIZE };
        let results = gpu.buffer(lines.count() * lines.length * size)?;
        let (goal, finishes) = (Argument::Value(&goal), u32::from(finishes));
        kernels.costing(8 * teams.share()).run_items(
            name,
            teams.items(),
            arguments![source, &teams, goal, &finishes, &results],
        )?;
        if is_last {
            return Ok((results, lines.length));
        }
        states = Some(results);
    }
}

/// The least and the greatest element of each of some parts, which is how many there are.
pub(in crate::primitives) fn ranges_of_parts(gpu: Gpu, input: &Dense) -> Result<(Buffer, usize)> {
    run(gpu, input, None, Fold::Maximum, false)
}

/// The host joins the parts, which is quicker than another launch.
pub(super) fn min_max<T: Number>(gpu: Gpu, input: &Dense) -> Result<(T, T)> {
    let (ranges, count) = ranges_of_parts(gpu, input)?;
    let ranges = gpu.read::<[T; 2]>(&ranges, count)?;
    let join = |(low, high): (T, T), it: &[T; 2]| (low.lesser_of(it[0]), high.greater_of(it[1]));
    Ok(ranges.iter().fold(ranges[0].into(), join))
}

/// The sum with all the bits that the device kept of it.
pub(super) fn wide_sum(gpu: Gpu, input: &Dense) -> Result<Scalar> {
    let (sums, count) = run(gpu, input, None, Fold::Sum, false)?;
    if input.dtype.is_float() {
        return Ok(sum_of_pairs(&read_pairs(gpu, &sums, input.dtype, count)?).into());
    }
    let wide = |[low, high]: [u64; 2]| i128::from(high as i64) << 64 | i128::from(low);
    Ok(Scalar::Int(gpu.read(&sums, count)?.into_iter().map(wide).sum()))
}

/// The sum of each of `rows` rows of so many `pairs`. They are joined on the device, since a solver
/// asks for such sums in every round.
pub(in crate::primitives) fn sums_of_rows(
    gpu: Gpu,
    pairs: &Buffer,
    dtype: DType,
    [rows, length]: [usize; 2],
) -> Result<Vec<f64>> {
    let kernels = gpu.kernels(&SOURCE, &[("T", dtype)], &["SUM", "WHOLE"])?;
    let teams = Teams::new(&kernels, Lines { outer: rows, length, inner: 1 }, 1, 8);
    let (joined, goal) =
        (gpu.buffer(rows * teams.parts() * STATE_SIZE)?, vec![0; 2 * dtype.size()]);
    let arguments = arguments![pairs, &teams, Argument::Value(&goal), &0u32, &joined];
    kernels.costing(8 * teams.share()).run_items("reduce_parts", teams.items(), arguments)?;
    let joined = read_pairs(gpu, &joined, dtype, rows * teams.parts())?;
    Ok(joined.chunks(teams.parts()).map(sum_of_pairs).collect())
}

/// Sums of floats and their rounding errors, as `pair.cl` keeps them.
fn read_pairs(gpu: Gpu, pairs: &Buffer, dtype: DType, count: usize) -> Result<Vec<[f64; 2]>> {
    match dtype {
        DType::F64 => gpu.read(pairs, count),
        _ => Ok(gpu.read::<[f32; 2]>(pairs, count)?.iter().map(|it| it.map(f64::from)).collect()),
    }
}

fn sum_of_pairs(pairs: &[[f64; 2]]) -> f64 {
    let (sum, error) = pairs.iter().fold((0.0, 0.0), |(sum, error), &[value, own_error]| {
        let total: f64 = sum + value;
        let from_value = total - sum;
        (total, error + own_error + ((sum - (total - from_value)) + (value - from_value)))
    });
    // Beside an infinity the error is NaN, and must not spread.
    if error.is_finite() { sum + error } else { sum }
}

/// The first position of the least or the greatest element.
pub(super) fn position<T: Number>(gpu: Gpu, input: &Dense, fold: Fold) -> Result<usize> {
    let (states, count) = run(gpu, input, None, fold, false)?;
    // A state is a position, and then its value in an order in which the greatest wins.
    let states = gpu.read::<[u64; 2]>(&states, count)?;
    let states =
        states.iter().map(|it| (bytemuck::cast_slice::<_, T>(&it[1..])[0], it[0] as usize));
    Ok(states.reduce(super::cpu::earlier_best).map_or(0, |best| best.1))
}

pub(super) fn whole(gpu: Gpu, input: &Dense, fold: Fold) -> Result<Scalar> {
    let result = run(gpu, input, None, fold, true)?.0;
    Ok(with_type!(fold.result_type(input.dtype), R => gpu.read::<R>(&result, 1)?[0].to_scalar()))
}
