//! Following a film's drift from frame to frame, with no more than three small images in memory.

use crate::internal::Deferral;
use crate::ops::common::operands::on_device_of;
use crate::{Array, DType, Device, Expr, ResampleMode, Result};
use crate::{concatenate, downscale_local_mean, gaussian_filter, phase_cross_correlation, shift};
use std::f64::consts::PI;
use std::ops::Range;
use voxmill_base::{bail, warning};
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_core::primitives::volume;
use voxmill_core::tiling::realised;

const MAX_PIXELS: usize = 1 << 20;
const SHORTEST_AXIS: usize = 8;
/// The widths of the Gaussians between which detail is kept: above noise, and below uneven lighting.
const BAND: [f64; 2] = [1.0, 10.0];
const STEPS_PER_PIXEL: usize = 50;
const ROUNDS: usize = 4;
/// The key frame is replaced once frames resemble it less than this share of how the next one did.
const FADED: f64 = 0.8;
/// Frames match if their correlation is above this over the root of their pixel count. Noise stays below.
const CHANCE: f64 = 25.0;
/// After so many frames that match nothing, the scene has changed.
const PATIENCE: usize = 3;

/// A frame as it is compared, with the shift that lays it on the first, in its own pixels.
#[derive(Clone)]
struct Placed {
    detail: Array,
    shift: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Follower {
    /// In pixels, for each frame so far.
    pub shifts: Vec<Vec<f64>>,
    /// The frame that others are compared with, and how well the first of those matched it.
    key: Option<(Placed, Option<f64>)>,
    /// The last that matched.
    last: Option<Placed>,
    lost: Vec<usize>,
    lost_in_a_row: usize,
}

impl Follower {
    pub fn add(&mut self, channels: &[Array]) -> Result<()> {
        volume(channels[0].shape())?;
        let factors = bin_factors(channels[0].shape());
        let detail = detail_of(channels, &factors)?;
        let before = self.last.as_ref().map_or(vec![0.0; factors.len()], |it| it.shift.clone());
        let found = detail.as_ref().map(|it| self.placed(it)).transpose()?.flatten();
        self.lost_in_a_row = if found.is_some() { 0 } else { self.lost_in_a_row + 1 };
        if found.is_none() && (self.key.is_some() || detail.is_none()) {
            self.lost.push(self.shifts.len());
        }
        let shift = found.unwrap_or(before);
        self.shifts.push(shift.iter().zip(&factors).map(|(by, &bin)| by * bin as f64).collect());
        let Some(placed) = detail.map(|detail| Placed { detail, shift }) else { return Ok(()) };
        // A first frame that nothing has matched may itself be the odd one.
        let is_unproven = matches!(self.key, None | Some((_, None)));
        if self.lost_in_a_row >= PATIENCE
            || self.lost_in_a_row > 1 && is_unproven
            || self.key.is_none()
        {
            (self.key, self.lost_in_a_row) = (Some((placed.clone(), None)), 0);
        }
        if self.lost_in_a_row == 0 {
            self.last = Some(placed);
        }
        Ok(())
    }

    /// A frame's shift, if it matches an earlier one.
    fn placed(&mut self, detail: &Array) -> Result<Option<Vec<f64>>> {
        let (Some((key, first_match)), Some(last)) = (&mut self.key, &self.last) else {
            return Ok(None);
        };
        let least = (CHANCE / (detail.size() as f64).sqrt()).min(0.5);
        let (mut shift, mut likeness) = registered(key, detail, &last.shift)?;
        let is_faded = first_match.is_some_and(|it| likeness < (FADED * it).max(least));
        if is_faded {
            (shift, likeness) = registered(last, detail, &last.shift)?;
        }
        if likeness < least {
            return Ok(None);
        }
        if is_faded {
            (*key, *first_match) = (last.clone(), None);
        }
        first_match.get_or_insert(likeness);
        Ok(Some(shift))
    }

    pub fn warn_of_lost_frames(&self) {
        if let (Some(first), 2..) = (self.lost.first(), self.shifts.len()) {
            let (count, all) = (self.lost.len(), self.shifts.len());
            warning::warn(format!(
                "no drift could be measured in {count} of {all} frames, first in frame {first}, so \
                 those are taken not to have moved"
            ));
        }
    }
}

/// Short axes are summed up, and the longest are halved until the frame is small.
fn bin_factors(shape: &[usize]) -> Vec<usize> {
    let mut factors =
        Vec::from_iter(shape.iter().map(|&it| if it < SHORTEST_AXIS { it } else { 1 }));
    loop {
        let lengths = || shape.iter().zip(&factors).map(|(length, factor)| length / factor);
        match lengths().enumerate().max_by_key(|it| it.1) {
            Some((axis, _)) if lengths().product::<usize>() > MAX_PIXELS => factors[axis] *= 2,
            _ => return factors,
        }
    }
}

/// The means of a box of bins. A frame that is too large for memory is read in parts.
fn binned(frame: &Array, factors: &[usize], bins: &[Range<usize>]) -> Result<Array> {
    let region =
        Vec::from_iter(bins.iter().zip(factors).map(|(it, by)| it.start * by..it.end * by));
    if !frame.is_deferred() {
        return downscale_local_mean(&frame.cut(&region)?, factors).run();
    }
    let is_large = region.iter().map(Range::len).product::<usize>() > MAX_PIXELS;
    let Some(axis) = bins.iter().position(|it| it.len() > 1).filter(|_| is_large) else {
        return downscale_local_mean(&realised(frame, &region, &Device::cpu())?, factors).run();
    };
    let middle = bins[axis].start.midpoint(bins[axis].end);
    let [first, second] = [bins[axis].start..middle, middle..bins[axis].end]
        .map(|half| binned(frame, factors, &[&bins[..axis], &[half], &bins[axis + 1..]].concat()));
    concatenate(vec![first?, second?]).axis(axis as i64).run()
}

/// The sum of the channels' detail, each with a deviation of 1; or `None` if all are flat.
fn detail_of(channels: &[Array], factors: &[usize]) -> Result<Option<Array>> {
    let mut sum: Option<Array> = None;
    for channel in channels {
        let bins = channel.shape().iter().zip(factors).map(|(length, factor)| 0..length / factor);
        let small = binned(channel, factors, &Vec::from_iter(bins))?;
        let [low, high] = <[_; 2]>::from(reduce::min_max(&small)?).map(crate::Scalar::to_f64);
        if !(high - low).is_finite() {
            bail!(Value, "a frame holds NaN or an infinity, and must be finite");
        }
        if high == low {
            continue;
        }
        let small = ((&small - low) / (high - low)).astype(DType::F32).eval()?;
        let wide = |&length: &usize| (length as f64 / 16.0).clamp(2.0 * BAND[0], BAND[1]);
        let sigmas = [vec![BAND[0]; small.ndim()], small.shape().iter().map(wide).collect()];
        let [fine, coarse] = sigmas.map(|it| gaussian_filter(&small, &it[..]).run());
        let detail = (&fine? - &coarse?).eval()?;
        let scaled = &detail / reduce::whole(&detail, Fold::Deviation { ddof: 0.0 })?.to_f64();
        sum = Some(sum.map_or(scaled.clone(), |sum| scaled + &sum).eval()?);
    }
    Ok(sum)
}

/// The shift that lays a frame on the first, by way of one that is placed, and their correlation.
fn registered(placed: &Placed, detail: &Array, guess: &[f64]) -> Result<(Vec<f64>, f64)> {
    let mut by = Vec::from_iter(guess.iter().zip(&placed.shift).map(|(own, key)| own - key));
    let mut likeness = 0.0;
    // A window pulls the peak toward no shift, and a short one does so most. So the frame is moved
    // until little is left.
    let is_little =
        |(rest, &length): (&f64, &usize)| rest.abs() < (length as f64 / 400.0).clamp(0.03, 0.75);
    for round in 0..ROUNDS {
        let order = if round == 0 { 0 } else { 3 };
        by.iter_mut().filter(|_| order == 0).for_each(|it| *it = it.round());
        let moved = shift(detail, &by[..]).order(order).mode(ResampleMode::Nearest).run()?;
        let window = window_over_overlap(detail, &by)?;
        let [fixed, moved] = [&placed.detail, &moved].map(|it| (window.clone() * it).eval());
        let found = phase_cross_correlation(&fixed?, &moved?);
        let found = found.upsample_factor(STEPS_PER_PIXEL).no_normalization().run()?;
        let rest =
            found.shift.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec::<f64>()?;
        by.iter_mut().zip(&rest).for_each(|(by, rest)| *by = on_step(*by + rest));
        likeness = (1.0 - found.error.powi(2)).max(0.0).sqrt();
        if rest.iter().zip(detail.shape()).all(is_little) {
            break;
        }
    }
    Ok((by.iter().zip(&placed.shift).map(|(own, key)| on_step(own + key)).collect(), likeness))
}

/// 1 where a frame that was moved still has pixels, falling smoothly to 0 at the edges of that part.
fn window_over_overlap(frame: &Array, moved_by: &[f64]) -> Result<Expr> {
    let mut window = Expr::from(1.0);
    for (axis, (&length, by)) in frame.shape().iter().zip(moved_by).enumerate() {
        let (start, end) = (by.max(0.0), length as f64 + by.min(0.0));
        let weight = |at: usize| {
            let inside = (at as f64 + 0.5 - start).min(end - at as f64 - 0.5);
            0.5 - 0.5 * (PI * (inside / (length as f64 / 8.0).max(2.0)).clamp(0.0, 1.0)).cos()
        };
        let shape = Vec::from_iter((0..frame.ndim()).map(|it| if it == axis { length } else { 1 }));
        let weights = Vec::from_iter((0..length).map(weight));
        window = window * &on_device_of(frame, &weights, &shape, DType::F32)?;
    }
    Ok(window)
}

/// Without the tail that float32 leaves on a multiple of the step.
fn on_step(shift: f64) -> f64 {
    (shift * STEPS_PER_PIXEL as f64).round() / STEPS_PER_PIXEL as f64 + 0.0
}
