//! Filters that pick one of their window's values.

use crate::ops::common::neighbourhood::{Neighbourhood, Placement};
use crate::ops::common::windowed::{flat_windowed, windowed};
use crate::registry::Out;
use crate::{Array, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::primitives::Extreme;
use voxmill_core::primitives::stencil::rank;

flat_windowed! {
    /// The least value in a box or footprint around each pixel.
    ///
    /// A window that holds NaN gives NaN. A box's cost hardly depends on its size.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.minimum_filter([5, 5, 1, 5, 5], size=3))
    /// [5 1 1 1 5]
    /// ```
    ///
    /// See also `maximum_filter`, `grey_erosion` and `rank_filter`.
    fn minimum_filter(input, cval;) |window| window.extreme(input, Extreme::Least);

    /// The greatest value in a box or footprint around each pixel.
    ///
    /// A window that holds NaN gives NaN. A box's cost hardly depends on its size.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.maximum_filter([0, 0, 8, 0, 0], size=3))
    /// [0 8 8 8 0]
    /// ```
    ///
    /// See also `minimum_filter`, `grey_dilation` and `local_maxima`.
    fn maximum_filter(input, cval;) |window| window.extreme(input, Extreme::Greatest);

    /// The middle value in a box or footprint around each pixel. Of two middle values it is the
    /// greater.
    ///
    /// A window that holds NaN gives NaN.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.median_filter([1, 255, 1, 1, 9, 9, 9], size=3))  # a hot pixel and an edge
    /// [1 1 1 1 9 9 9]
    /// ```
    ///
    /// See also `percentile_filter`, `gaussian_filter` and `mode_filter`.
    fn median_filter(input, cval;) |window| ranked(input, &window, window.count() / 2, cval);

    /// A percentile of the values in a box or footprint around each pixel.
    ///
    /// It is always one of those values, and is not interpolated. A window that holds NaN gives
    /// NaN.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.percentile_filter([10, 20, 30, 40, 50, 60, 70], 25, size=5))
    /// [10 10 20 30 40 50 60]
    /// ```
    ///
    /// See also `rank_filter`, `median_filter` and `percentile`.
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

    /// Sorts the values in a box or footprint around each pixel, and takes the one at a given
    /// position.
    ///
    /// A window that holds NaN gives NaN.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.rank_filter([0, 0, 9, 5, 0, 0, 0], -2, size=5))  # the second greatest
    /// [0 5 5 5 5 0 0]
    /// ```
    ///
    /// See also `percentile_filter` and `median_filter`.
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

    /// The commonest value in a box or footprint around each pixel. Of several it is the least.
    ///
    /// It smooths a label image without making new labels. A window that holds NaN gives NaN. The
    /// cost grows with the number of different values in a window.
    ///
    /// Returns an image of the input's shape and type.
    ///
    /// ```pycon
    /// >>> print(vm.mode_filter([1, 1, 7, 1, 1, 2, 2, 2], size=5))
    /// [1 1 1 1 1 2 2 2]
    /// ```
    ///
    /// See also `median_filter` and `smooth_labels`.
    fn mode_filter(input, cval;) |window| rank::commonest(input, &window.footprint()?, cval);
}

fn ranked(input: &Array, window: &Neighbourhood, rank: usize, cval: Scalar) -> Result<Array> {
    match rank {
        0 => window.extreme(input, Extreme::Least),
        _ if rank == window.count() - 1 => window.extreme(input, Extreme::Greatest),
        _ => rank::select(input, &window.footprint()?, rank, cval),
    }
}
