//! `rank`: order statistics and the commonest value over a neighbourhood of any shape.
//!
//! A small window goes through a selection `network`, which both devices run. For a large one the
//! native device keeps a `tally` as the window slides, and OpenCL sorts `tiles` of the image, or
//! else searches by counting.

mod blocks;
mod compiled;
mod cpu;
mod gpu;
mod network;
mod tally;
mod tiles;

use crate::Array;
use crate::backend::with_size;
use crate::primitives::array::reduce;
use crate::primitives::common::window::{Extreme, Footprint, Working};
use crate::primitives::stencil::footprint;
use voxmill_base::{Result, Scalar};

/// What to find among a window's values.
#[derive(Clone, Copy, Debug)]
enum Statistic {
    /// The value with so many before it in increasing order.
    Rank(usize),
    Commonest,
}

/// The value at position `rank`, which the footprint has, in increasing order; or NaN if it holds one.
pub fn select(
    input: &Array,
    footprint: &Footprint,
    rank: usize,
    constant: Scalar,
) -> Result<Array> {
    run(input, footprint, Statistic::Rank(rank), constant)
}

/// The commonest value, and of several the least; or NaN if the footprint holds one.
pub fn commonest(input: &Array, footprint: &Footprint, constant: Scalar) -> Result<Array> {
    if !input.dtype().is_float() || input.device().gpu()?.is_none() {
        return run(input, footprint, Statistic::Commonest, constant);
    }
    // Values are told apart by their bits, and adding 0 turns -0 into 0. The tally does so itself.
    run(&(input + 0.0).eval()?, footprint, Statistic::Commonest, (constant.to_f64() + 0.0).into())
}

fn run(
    input: &Array,
    footprint: &Footprint,
    statistic: Statistic,
    constant: Scalar,
) -> Result<Array> {
    let (device, dtype) = (input.device(), input.dtype());
    let mut may_have_nan = dtype.is_float() && input.size() > 0;
    let result = footprint.sweep(input, dtype, |sweep, dense| {
        let working = Working::for_order(dtype, Extreme::Greatest, constant);
        Ok(match device.gpu()? {
            Some(gpu) => {
                let (ranks, marks_nan) = gpu::run(gpu, sweep, dense, working, statistic)?;
                may_have_nan &= !marks_nan;
                ranks.into()
            }
            None => {
                let bits = working.into_bits();
                match cpu::quick_network(sweep, bits.dtype, statistic) {
                    Some(network) => {
                        let job = (sweep, dense, &bits);
                        let (ranks, has_nan) =
                            with_size!(bits.dtype, T => cpu::run::<T>(job, &network))?;
                        may_have_nan = has_nan;
                        ranks
                    }
                    None => tally::run(sweep, dense, &bits, statistic)?,
                }
                .into()
            }
        })
    })?;
    // NaN has no place in the order, so it leaves anything in its windows. They are mended here,
    // which costs images without it at most one read.
    let is_nan = |value: Scalar| value.to_f64().is_nan();
    if !may_have_nan || !(is_nan(constant) || is_nan(reduce::min_max(input)?.0)) {
        return Ok(result);
    }
    let greatest = footprint::extreme(input, footprint, Extreme::Greatest, constant)?;
    greatest.isnan().select(&greatest, result).eval()
}
