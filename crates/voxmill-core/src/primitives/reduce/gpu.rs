//! One launch leaves a pair of values a work-group, and the host joins those.

use super::cpu::pairwise_sum;
use crate::array::Dense;
use crate::backend::{Gpu, Number, Source, arguments};
use voxmill_base::{Result, with_type};

const SOURCE: Source = Source { name: "reduce", text: include_str!("reduce.cl") };

fn partial_pairs<P: Number>(gpu: Gpu, kernel: &str, input: &Dense) -> Result<Vec<P>> {
    let groups = gpu.striding_groups(input.size.div_ceil(16));
    let pairs = gpu.buffer(2 * groups * size_of::<P>())?;
    let kernels = gpu.kernels(&SOURCE, &[("T", input.dtype)], &[])?;
    kernels.run_groups(
        kernel,
        groups,
        arguments![input.buffer()?, &(input.size as u64), &pairs],
    )?;
    gpu.read(&pairs, 2 * groups)
}

pub(super) fn partial_ranges<T: Number>(gpu: Gpu, input: &Dense) -> Result<Vec<T>> {
    partial_pairs(gpu, "min_max", input)
}

pub(super) fn float_sum(gpu: Gpu, input: &Dense) -> Result<f64> {
    let parts: Vec<f64> = with_type!(input.dtype, T => {
        partial_pairs::<T>(gpu, "sum", input)?.into_iter().map(T::to_f64).collect()
    });
    Ok(pairwise_sum(&parts))
}

pub(super) fn integer_sum(gpu: Gpu, input: &Dense) -> Result<u64> {
    Ok(partial_pairs(gpu, "sum", input)?.into_iter().fold(0, u64::wrapping_add))
}
