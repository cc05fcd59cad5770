//! Interpolation as a formula: any order, any number of axes, and positions that are formulas too.
//!
//! The image is first continued past its edges. So only a position is brought inside, and its taps
//! are plain offsets from there.

use super::ResampleMode;
use super::interpolation::Interpolation;
use super::splines::{convolution_weights, spline_coefficients, spline_weights};
use crate::internal::ExprInternals;
use crate::ops::array::{PadMode, pad};
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::{Pixels, index_type, sum_of};
use crate::{Array, DType, Expr, Mode, Result, Scalar};
use voxmill_core::primitives::transform::resample::{Coordinate, Order, Sampling, affine};

/// A pass with more taps than this takes long to compile, and overflows the registers.
const MAX_TAPS: usize = 36;
/// How far past the edge a spline is followed into a constant. It is then within 1e-6 of it.
const TAIL: usize = 14;

/// What the positions along one of the image's axes are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Positions {
    /// Any floats.
    Anywhere,
    /// Floats that are whole numbers, so that nothing is blended.
    OnPixels,
    /// Indices within the image, as of a channel.
    Indices,
}

struct Axis {
    length: usize,
    /// The pixels added at each end, or none for `Positions::Indices`.
    margin: usize,
    order: usize,
}

/// The taps along an axis: the first one's index, and the weights unless there is only one.
struct Taps {
    first: Expr,
    weights: Vec<Expr>,
}

/// An image that is ready to be read between its pixels. It has at least one.
pub(super) struct Sampler {
    table: Array,
    axes: Vec<Axis>,
    how: Interpolation,
    /// The result's type, and the constant as that type can hold it.
    dtype: DType,
    constant: Scalar,
}

impl Sampler {
    pub fn new(image: &Array, positions: &[Positions], how: &Interpolation) -> Result<Self> {
        let (dtype, constant) = how.result_and_constant(image.dtype());
        let (pad_mode, mode) = match how.mode {
            ResampleMode::GridConstant => (PadMode::Constant, Mode::Constant),
            ResampleMode::Nearest => (PadMode::Edge, Mode::Nearest),
            ResampleMode::Reflect => (PadMode::Symmetric, Mode::Reflect),
            ResampleMode::GridWrap => (PadMode::Wrap, Mode::Wrap),
            _ => (PadMode::Reflect, Mode::Mirror),
        };
        // In the other modes the coefficients continue as the pixels do.
        let pads_first = matches!(mode, Mode::Constant | Mode::Nearest);
        let tail = if pads_first && how.prefiltered_order() > 0 { TAIL } else { 0 };
        let axis = |(&length, positions): (&usize, &Positions)| match positions {
            Positions::Anywhere => Axis { length, margin: how.order + 2 + tail, order: how.order },
            Positions::OnPixels => Axis { length, margin: 2, order: 0 },
            Positions::Indices => Axis { length, margin: 0, order: 0 },
        };
        let axes: Vec<_> = image.shape().iter().zip(positions).map(axis).collect();
        let padded = |image: &Array| {
            if image.ndim() <= 3 && image.device().is_opencl() {
                return widened(image, &axes, how.mode, constant);
            }
            let widths: Vec<_> = axes.iter().map(|it| (it.margin, it.margin)).collect();
            let padding = pad(image, &widths[..]).mode(pad_mode);
            if mode == Mode::Constant { padding.constant_values(constant) } else { padding }.run()
        };
        let filtered = |image: &Array| match how.prefiltered_order() {
            0 => Ok(image.clone()),
            order => {
                let along = (0..axes.len()).filter(|&it| axes[it].order > 0).collect();
                spline_coefficients(image, order, along, mode, constant)
            }
        };
        let table = match mode {
            Mode::Constant => filtered(&padded(&converted(image, Some(dtype))?)?)?,
            Mode::Nearest => filtered(&padded(image)?)?,
            _ => padded(&filtered(image)?)?,
        };
        Ok(Self { table, axes, how: *how, dtype, constant })
    }

    /// The values at `positions`, of which there is one for each of the image's axes.
    pub fn eval(&self, pixels: &Pixels, positions: &[Expr]) -> Result<Array> {
        let (taps, is_inside) = self.locate(positions);
        let count = |axes: &[Axis]| axes.iter().map(|it| it.order + 1).product::<usize>();
        let outer = (0..taps.len()).take_while(|&it| count(&self.axes[it..]) > MAX_TAPS).count();
        if outer == 0 {
            return pixels.eval(self.limited(self.at(positions)));
        }
        // Each pass adds one combination of the outer axes' taps, and all passes are one kernel.
        let mut total = pixels.eval(Expr::from(0.0).astype(self.dtype))?;
        for pass in 0..count(&self.axes[..outer]) {
            let (mut start, mut weights) = (Vec::new(), Vec::new());
            for (axis, taps) in taps[..outer].iter().enumerate() {
                let tap = pass / count(&self.axes[axis + 1..outer]) % (self.axes[axis].order + 1);
                start.push((&taps.first + tap) * self.stride(axis));
                let chosen = |(at, weight): (usize, &Expr)| weight * f64::from(at == tap);
                if !taps.weights.is_empty() {
                    weights.push(sum_of(taps.weights.iter().enumerate().map(chosen)));
                }
            }
            let value = self.blend(Some(sum_of(start)), &self.offsets(&taps)[outer..]);
            let term = weights.into_iter().fold(value, |value, weight| value * weight);
            total = pixels.eval(self.or_constant(&is_inside, &total + term))?;
        }
        if self.how.limits.is_some() { self.limited(total.into()).eval() } else { Ok(total) }
    }

    fn limited(&self, values: Expr) -> Expr {
        self.how.limits.map_or(values.clone(), |[low, high]| values.maximum(low).minimum(high))
    }

    /// The same as one formula, for few taps.
    pub fn at(&self, positions: &[Expr]) -> Expr {
        let (taps, is_inside) = self.locate(positions);
        self.or_constant(&is_inside, self.blend(None, &self.offsets(&taps)))
    }

    fn or_constant(&self, is_inside: &Option<Expr>, value: Expr) -> Expr {
        is_inside.as_ref().map_or(value.clone(), |it| it.select(value, self.constant))
    }

    fn stride(&self, axis: usize) -> usize {
        self.table.shape()[axis + 1..].iter().product()
    }

    /// Each axis's offsets in the table, with their weights.
    fn offsets<'a>(&self, taps: &'a [Taps]) -> Vec<(Vec<Expr>, &'a [Expr])> {
        let along = |(axis, own): (usize, &'a Taps)| {
            let (stride, is_last) = (self.stride(axis), axis + 1 == taps.len());
            let first = if is_last { own.first.clone() } else { &own.first * stride };
            let others = (1..own.weights.len()).map(|tap| &first + tap * stride);
            (std::iter::once(first.clone()).chain(others).collect(), &own.weights[..])
        };
        taps.iter().enumerate().map(along).collect()
    }

    fn blend(&self, start: Option<Expr>, axes: &[(Vec<Expr>, &[Expr])]) -> Expr {
        let [(offsets, weights), rest @ ..] = axes else {
            return start.unwrap_or(0.into()).gather(&self.table).astype(self.dtype);
        };
        let tap = |offset: &Expr| {
            self.blend(Some(start.as_ref().map_or(offset.clone(), |start| start + offset)), rest)
        };
        match weights.len() {
            0 => tap(&offsets[0]),
            _ => sum_of(offsets.iter().zip(*weights).map(|(offset, weight)| tap(offset) * weight)),
        }
    }

    /// The taps along each axis, and where the value is not just the constant.
    fn locate(&self, positions: &[Expr]) -> (Vec<Taps>, Option<Expr>) {
        let (dtype, mut tests) = (index_type(self.table.size()), Vec::new());
        let along = |(axis, position): (&Axis, &Expr)| {
            if axis.margin == 0 {
                return Taps { first: position.astype(dtype), weights: Vec::new() };
            }
            // Between these, all taps are in the table.
            let beyond = (axis.margin - axis.order / 2 - 1) as f64;
            let (last, low) = (axis.length as f64 - 1.0, -beyond);
            let [least, most] = match self.how.mode {
                ResampleMode::Constant => [0.0, last],
                ResampleMode::GridConstant => [low, last + beyond],
                _ => [f32::MIN, f32::MAX].map(f64::from),
            };
            tests.push(position.ge(least) & position.le(most));
            let position = folded(position, self.how.mode, axis.length);
            let position = position.maximum(low).minimum(last + beyond);
            let position = if axis.order % 2 == 0 { position + 0.5 } else { position };
            let whole = position.floor();
            let share = (position - &whole).astype(self.dtype);
            let weights = match axis.order {
                3 if self.how.is_convolution => convolution_weights(&share),
                order => spline_weights(order, &share),
            };
            Taps { first: whole.astype(dtype) + (axis.margin - axis.order / 2), weights }
        };
        let taps = self.axes.iter().zip(positions).map(along).collect();
        (taps, tests.into_iter().reduce(|all, test| all & test))
    }
}

/// The image with its margins, in one kernel where `pad` takes one for each side.
fn widened(image: &Array, axes: &[Axis], mode: ResampleMode, constant: Scalar) -> Result<Array> {
    let is_mirrored = matches!(mode, ResampleMode::Constant | ResampleMode::Wrap);
    let mode = if is_mirrored { ResampleMode::Mirror } else { mode };
    let along = |(at, axis): (usize, &Axis)| {
        let line = [-(axis.margin as f64), 1.0, 0.0];
        (Coordinate::along(at, axes.len(), line), axis.length + 2 * axis.margin)
    };
    let (coordinates, shape): (Vec<_>, Vec<_>) = axes.iter().enumerate().map(along).unzip();
    let sampling =
        Sampling { order: Order::Nearest, mode, constant, prefilter: false, limits: None };
    affine(image, &coordinates, &shape, &sampling)
}

/// In a periodic mode, the position that reads the same within a pixel of the image.
fn folded(position: &Expr, mode: ResampleMode, length: usize) -> Expr {
    let length = length as f64;
    // Which way a tie goes depends on the direction of the copy that it is folded onto.
    let (period, shift, turn_below, turn_above) = match mode {
        ResampleMode::Reflect => (2.0 * length, 1.0, length, length),
        ResampleMode::Mirror => (2.0 * length - 2.0, 0.0, length - 1.0, length),
        ResampleMode::GridWrap => (length, 0.0, 0.0, f64::INFINITY),
        ResampleMode::Wrap => (length - 1.0, 0.0, 0.0, f64::INFINITY),
        _ => return position.clone(),
    };
    let (period, is_below) = (period.max(1.0), position.lt(0.0));
    let distance = is_below.select(-shift - position, position);
    let rest = &distance - (&distance / period).floor().maximum(0.0) * period;
    let turns = &is_below & rest.ge(turn_below) | rest.ge(turn_above);
    let inside = turns.select(period - shift - &rest, &rest);
    (is_below | position.gt(length - 1.0)).select(inside, position)
}
