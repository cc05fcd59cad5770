//! Segmentation by where a random walk first meets a seed (Grady 2006).

use crate::internal::ExprInternals;
use crate::ops::array::{stack, unique};
use crate::ops::common::axes::{pixel_size, slice_at};
use crate::ops::common::channels::channels_first;
use crate::ops::common::connectivity::{Steps, adjacency};
use crate::ops::common::label_inputs::refuse_floats;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, sum_of, widest_real};
use crate::ops::common::totals::{reals_of, totals};
use crate::registry::Out;
use crate::{Array, DType, Expr, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{Fold, sum, whole};
use voxmill_macros::{internal_operation, operation};

/// What keeps the pixels on both sides of any edge connected.
const LEAST_WEIGHT: f64 = 1e-10;

/// Gives each pixel the label of the seeds that a random walk from it is likeliest to meet first.
///
/// A walk seldom crosses a step in brightness, so labels follow weak and broken edges through noise.
/// The weight of a step is `exp(-beta * step² / (10 * deviation))`, on the image scaled from 0 to 1.
/// Each label costs one solution by conjugate gradients, so this suits a few classes and not
/// thousands of objects. NaN and infinities are errors.
///
/// Returns uint32 labels in the shape of `labels`, with the seeds' ids. A pixel that is left out, or
/// that no seed can reach, gets 0.
///
/// ```pycon
/// >>> print(vm.random_walker([1, 2, 1, 2, 9, 8], [3, 0, 0, 0, 0, 7]))
/// [3 3 3 3 7 7]
/// ```
///
/// See also `watershed`, `chan_vese` and `expand_labels`.
#[operation(temporaries = 40, reach = Whole, voxel_size = Changed(|voxels| {
    Some(voxels.along(crate::ops::common::channels::spatial_axes(data, channel_axis).ok()?))
}))]
pub fn random_walker(
    /// The image, of 1 to 3 axes beside any channels.
    data: &Array,
    /// Positive ids on the seeds, 0 on the pixels to label, and negative ones on those to leave out.
    labels: &Array,
    /// How hard a step in brightness is to cross.
    #[param(default = 130, NonNegative)]
    beta: f64,
    /// The share of the first residual at which the solver stops.
    #[param(keyword, default = 0.001, Positive)]
    tol: f64,
    /// The size of a pixel. Only its proportions count.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// The axis of the channels, if there is one.
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    refuse_floats("labels", labels)?;
    let (channels, spacing) = (channels_first(data, channel_axis)?, pixel_size(labels, &spacing)?);
    let least = spacing.iter().copied().fold(f64::INFINITY, f64::min);
    let [low, high] = crate::ops::common::finite_stats::finite_range(data)?.map(|it| it.to_f64());
    let scaled = (channels.astype(widest_real(data.device())) - low)
        / if high > low { high - low } else { 1.0 };
    let spacing = spacing.iter().map(|it| it / least).collect();
    let walk = Walk::new(&scaled.eval()?, labels, beta, spacing)?;
    let (mut best, mut found) = (Expr::from(0), Expr::from(0));
    let mut ids = reals_of(&unique(&labels.maximum(0).eval()?).run()?)?;
    ids.retain(|&id| id > 0.0);
    for id in ids {
        if id > u32::MAX.into() {
            bail!(Value, "labels holds {id}, and ids go up to {}", u32::MAX);
        }
        let chance = walk.chance_of(id as i64, tol, true)?;
        let is_better = chance.gt(&best) | found.eq(0);
        let label = is_better.select(id as u32, found).astype(DType::U32);
        let both = walk.pixels.eval_each(&[chance.maximum(best), label])?;
        (best, found) = ((&both[0]).into(), (&both[1]).into());
    }
    (&walk.is_open | labels.gt(0)).select(found, 0).astype(DType::U32).eval()
}

/// The chance of each of the ids from 1 to `count`, stacked.
#[internal_operation]
fn walk_chances(
    channels: &Array,
    labels: &Array,
    count: i64,
    beta: f64,
    spacing: Vec<f64>,
    tolerance: f64,
    is_preconditioned: bool,
) -> Result<Array> {
    let walk = Walk::new(channels, labels, beta, spacing)?;
    stack(
        (1..=count)
            .map(|id| walk.chance_of(id, tolerance, is_preconditioned))
            .collect::<Result<Vec<_>>>()?,
    )
    .run()
}

struct Walk<'a> {
    pixels: Pixels,
    labels: &'a Array,
    /// The pixels without a label that a seed can reach, and how many they are.
    is_open: Array,
    count: usize,
    /// Along each axis, the weight of the step to the next pixel. The last pixel's is 0.
    weights: Vec<Array>,
    /// The sum of each open pixel's weights, and 1 for the others.
    degrees: Array,
}

impl<'a> Walk<'a> {
    fn new(channels: &Array, labels: &'a Array, beta: f64, spacing: Vec<f64>) -> Result<Self> {
        let planes = (0..channels.shape()[0]).map(|it| slice_at(channels, 0, it)?.copy());
        let (planes, pixels) = (planes.collect::<Result<Vec<_>>>()?, Pixels::of(labels));
        planes.iter().try_for_each(|plane| ensure_shape("labels", Some(labels), plane))?;
        let deviation = if channels.size() == 0 {
            0.0
        } else {
            whole(channels, Fold::Deviation { ddof: 0.0 })?.to_f64()
        };
        if !deviation.is_finite() {
            bail!(Value, "the image holds NaN or an infinity, and must be finite");
        }
        let scale = if deviation > 0.0 {
            -beta / (10.0 * deviation) / (planes.len() as f64).sqrt()
        } else {
            0.0
        };
        let (dtype, is_active) = (widest_real(labels.device()), labels.ge(0).eval()?);
        let mut weights = Vec::new();
        for (axis, side) in spacing.into_iter().enumerate().take(labels.ndim()) {
            let (next, mut squares) = (pixels.moved_along(axis, 1), Expr::from(0));
            for plane in &planes {
                squares = pixels
                    .eval(
                        squares
                            + ((next.clone().gather(plane) - plane).astype(dtype) / side).pow(2),
                    )?
                    .into();
            }
            let is_step = pixels.has(axis, 1) & &is_active & next.clone().gather(&is_active);
            weights.push(
                pixels.eval(
                    is_step.select((squares * scale).exp() + LEAST_WEIGHT, 0).astype(dtype),
                )?,
            );
        }
        let reached =
            Steps(adjacency(labels, 1)?.offsets()).reached(&is_active, &labels.gt(0).eval()?)?;
        let is_open = (labels.eq(0) & reached).eval()?;
        let count = sum(&is_open)?.to_f64() as usize;
        let mut walk = Self { pixels, labels, degrees: is_open.clone(), is_open, count, weights };
        walk.degrees =
            walk.pixels.eval(walk.is_open.ne(false).select(walk.around(|_| 1.into()), 1))?;
        Ok(walk)
    }

    /// The weighted sum over a pixel's neighbours, of a value at their positions.
    fn around(&self, value: impl Fn(&Expr) -> Expr) -> Expr {
        sum_of(self.weights.iter().enumerate().map(|(axis, weights)| {
            let [next, last] = [1, -1].map(|by| self.pixels.moved_along(axis, by));
            self.pixels.has(axis, -1).select(last.clone().gather(weights), 0) * value(&last)
                + weights * value(&next)
        }))
    }

    /// Conjugate gradients, for the values that are their neighbours' weighted mean.
    fn chance_of(&self, id: i64, tolerance: f64, is_preconditioned: bool) -> Result<Array> {
        let (pixels, is_seed, is_open) =
            (&self.pixels, self.labels.eq(id).eval()?, self.is_open.ne(false));
        let scaled = |residual: &Array| {
            if is_preconditioned { residual / &self.degrees } else { residual.into() }
        };
        let mut residual =
            pixels.eval(is_open.select(self.around(|at| at.clone().gather(&is_seed)), 0))?;
        let mut chance = is_seed.astype(residual.dtype()).eval()?;
        let (mut direction, mut before, mut limit) = (residual.clone(), f64::INFINITY, None);
        for _ in 0..10 * self.count {
            let [square, product] =
                totals(pixels, [residual.pow(2), scaled(&residual) * &residual])?;
            if square <= *limit.get_or_insert(tolerance * tolerance * square) || !square.is_finite()
            {
                break;
            }
            direction = pixels.eval(scaled(&residual) + &direction * (product / before))?;
            let flow = is_open.select(
                &direction * &self.degrees - self.around(|at| at.clone().gather(&direction)),
                0,
            );
            let both = pixels.eval_each(&[&flow * &direction, flow])?;
            let length = product / sum(&both[0])?.to_f64();
            if !length.is_normal() {
                break;
            }
            let mut moved = pixels
                .eval_each(&[&chance + &direction * length, &residual - &both[1] * length])?;
            (residual, chance, before) = (moved.remove(1), moved.remove(0), product);
        }
        Ok(chance)
    }
}
