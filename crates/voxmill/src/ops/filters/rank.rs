//! Filters that pick one of their window's values.

use crate::ops::common::neighbourhood::{Neighbourhood, Placement, flat_windowed, windowed};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::Extreme;
use voxmill_core::primitives::stencil::rank;

flat_windowed! {
    /// The least value in a box or footprint around each pixel.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN. A box's cost hardly
    /// depends on its size.
    fn minimum_filter(input, cval;) |window| window.extreme(input, Extreme::Least);

    /// The greatest value in a box or footprint around each pixel.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN. A box's cost hardly
    /// depends on its size.
    fn maximum_filter(input, cval;) |window| window.extreme(input, Extreme::Greatest);

    /// The middle value in a box or footprint around each pixel, and of two the greater.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN.
    fn median_filter(input, cval;) |window| ranked(input, &window, window.count() / 2, cval);

    /// The value that a share of those in a box or footprint around each pixel come before.
    ///
    /// The result has the input's type, and is not interpolated. A window that holds NaN gives NaN.
    fn percentile_filter(input, cval;
        /// The share, from 0 to 100. A negative one counts back from 100.
        percentile: f64,
    ) |window| {
        if !(-100.0..=100.0).contains(&percentile) {
            bail!(Value, "percentile is {percentile}, and must be from -100 to 100");
        }
        let (share, count) = (if percentile < 0.0 { percentile + 100.0 } else { percentile }, window.count());
        ranked(input, &window, ((count as f64 * share / 100.0) as usize).min(count - 1), cval)
    };

    /// The value at one position of those in a box or footprint around each pixel, in increasing order.
    ///
    /// The result has the input's type. A window that holds NaN gives NaN.
    fn rank_filter(input, cval;
        /// The position, from 0. A negative one counts from the end, so -1 is the greatest value.
        rank: i64,
    ) |window| {
        let count = window.count().min(i64::MAX as usize) as i64;
        if !(-count..count).contains(&rank) {
            bail!(Value, "rank is {rank}, and must be from {} to {} for this window", -count, count - 1);
        }
        ranked(input, &window, rank.rem_euclid(count) as usize, cval)
    };

    /// The commonest value in a box or footprint around each pixel, and of several the least.
    ///
    /// It smooths a label image without making new labels. The result has the input's type. A window
    /// that holds NaN gives NaN. The cost grows with the number of different values in a window.
    fn mode_filter(input, cval;) |window| rank::commonest(input, &window.footprint()?, cval);
}

fn ranked(input: &Array, window: &Neighbourhood, rank: usize, cval: Scalar) -> Result<Array> {
    match rank {
        0 => window.extreme(input, Extreme::Least),
        _ if rank == window.count() - 1 => window.extreme(input, Extreme::Greatest),
        _ => rank::select(input, &window.footprint()?, rank, cval),
    }
}
