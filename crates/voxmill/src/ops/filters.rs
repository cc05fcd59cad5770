//! Neighbourhood filters.

use super::axes::chosen_axes;
use super::window::{MAX_RADIUS, gaussian_radii, gaussian_reach, gaussian_weights, on_all_axes};
use crate::registry::Out;
use crate::{Array, DType, Mode, PerAxis, Result, Scalar};
use std::ops::RangeInclusive;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::separable::{self, Pass};
use voxmill_core::primitives::{footprint, volume};
use voxmill_macros::operation;

const MAX_ORDER: usize = 32;

/// Smooths with a Gaussian, or takes a smoothed derivative.
///
/// The result is float32 unless the input is float64.
#[operation(reach = Window(gaussian_reach(input, &axes, &sigma, truncate, &radius)))]
pub fn gaussian_filter(
    /// The image.
    input: &Array,
    /// The Gaussian's standard deviation in pixels. An axis with 0 is left alone.
    #[param(NonNegative)]
    sigma: PerAxis<f64>,
    /// The order of the derivative, where 0 is plain smoothing.
    #[param(default = 0, NonNegative)]
    order: PerAxis<usize>,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// Where the Gaussian is cut off, in standard deviations.
    #[param(default = 4.0, NonNegative)]
    truncate: f64,
    /// Where it is cut off in pixels, in place of `truncate`.
    #[param(keyword, NonNegative)]
    radius: Option<PerAxis<usize>>,
    /// The axes to filter, by default all. Lists of values follow this order.
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    let axes = chosen_axes(input, &axes)?;
    let (sigmas, orders) = (sigma.expand(axes.len(), "sigma")?, order.expand(axes.len(), "order")?);
    let (radii, modes) =
        (gaussian_radii(&sigmas, truncate, &radius)?, mode.expand(axes.len(), "mode")?);
    if let Some(order) = orders.iter().find(|&&order| order > MAX_ORDER) {
        bail!(Value, "order is {order}, and must be at most {MAX_ORDER}");
    }
    let pass = |index: usize| {
        let weights = gaussian_weights(sigmas[index], orders[index], radii[index]);
        Pass::weighted(input.shape(), axes[index], modes[index], -(radii[index] as i64), &weights)
    };
    let passes: Vec<_> = (0..axes.len()).filter(|&index| sigmas[index] > 1e-15).map(pass).collect();
    separable::correlate(input, &passes, cval)
}

/// The greatest value in a box or footprint around each pixel.
///
/// The result has the input's type. A window that holds NaN gives NaN.
#[operation(reach = Window(window_reach(input, &axes, &size, footprint, &origin)))]
pub fn maximum_filter(
    /// The image.
    input: &Array,
    /// The box's length in pixels. Give either this or `footprint`.
    #[param(Positive)]
    size: Option<PerAxis<usize>>,
    /// An array that is non-zero on the window's pixels, for an image of up to 3 axes.
    #[param(host)]
    footprint: Option<&Array>,
    out: Out,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: PerAxis<Mode>,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0.0)]
    cval: Scalar,
    /// How far the window is moved toward lower indices.
    #[param(default = 0)]
    origin: PerAxis<i64>,
    /// The axes to filter, by default all. Lists of values follow this order.
    #[param(keyword)]
    axes: Option<PerAxis<i64>>,
) -> Result<Array> {
    let axes = chosen_axes(input, &axes)?;
    let spans = window_spans(axes.len(), &size, footprint, &origin)?;
    let modes = mode.expand(axes.len(), "mode")?;
    let selected =
        footprint.map(|array| array.astype(DType::Bool).eval()?.to_vec::<bool>()).transpose()?;
    let Some(selected) = selected.filter(|selected| selected.contains(&false)) else {
        let passes = axes.iter().zip(modes).zip(spans).filter(|(_, span)| *span != (0..=0));
        let passes =
            passes.map(|((&axis, mode), span)| Pass::plain(input.shape(), axis, mode, span));
        return separable::maximum(input, &passes.collect::<Vec<_>>(), cval);
    };
    let &[mode] = mode.listed() else {
        bail!(Value, "mode is a list, and must be a single mode for a footprint that is not a box");
    };
    volume(input.shape())?;
    let offset_of = |mut position: usize| {
        let mut offset = [0; 3];
        for (axis, span) in axes.iter().zip(&spans).rev() {
            let length = (span.end() - span.start() + 1) as usize;
            offset[3 - input.ndim() + axis] = span.start() + (position % length) as i64;
            position /= length;
        }
        offset
    };
    let offsets: Vec<_> =
        (0..selected.len()).filter(|&position| selected[position]).map(offset_of).collect();
    footprint::maximum(input, &offsets, mode, cval)
}

/// The offsets that a box, or the box around a footprint, covers along each filtered axis.
fn window_spans(
    axis_count: usize,
    size: &Option<PerAxis<usize>>,
    footprint: Option<&Array>,
    origin: &PerAxis<i64>,
) -> Result<Vec<RangeInclusive<i64>>> {
    let lengths = match (size, footprint) {
        (Some(size), None) => size.expand(axis_count, "size")?,
        (None, Some(footprint)) if footprint.ndim() == axis_count && footprint.size() > 0 => {
            footprint.shape().to_vec()
        }
        (None, Some(footprint)) => bail!(
            Value,
            "footprint has shape {}, and must have {axis_count} axes and some pixels",
            Shape(footprint.shape())
        ),
        _ => bail!(Value, "give either size or footprint"),
    };
    let span = |(length, origin): (usize, i64)| {
        if length > 2 * MAX_RADIUS {
            bail!(Value, "size is {length}, and must be at most {}", 2 * MAX_RADIUS);
        }
        let (before, after) = (length as i64 / 2, (length as i64 - 1) / 2);
        if !(-before..=after).contains(&origin) {
            bail!(
                Value,
                "origin is {origin}, and must be from {} to {after} for a size of {length}",
                -before
            );
        }
        Ok(-before - origin..=after - origin)
    };
    lengths.into_iter().zip(origin.expand(axis_count, "origin")?).map(span).collect()
}

fn window_reach(
    input: &Array,
    axes: &Option<PerAxis<i64>>,
    size: &Option<PerAxis<usize>>,
    footprint: Option<&Array>,
    origin: &PerAxis<i64>,
) -> Result<Vec<usize>> {
    let axes = chosen_axes(input, axes)?;
    let spans = window_spans(axes.len(), size, footprint, origin)?;
    Ok(on_all_axes(
        input,
        &axes,
        spans.iter().map(|span| (-span.start()).max(*span.end()) as usize),
    ))
}
