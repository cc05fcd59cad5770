//! Interpolating images and highpasses. Whole coordinates are the pixels' centres, and edges are
//! mirrored with the end sample repeated.

use crate::internal::ExprInternals;
use crate::ops::common::operands::on_device_of;
use crate::ops::common::pixels::{Pixels, index_type, sum_of, widest_real};
use crate::registry::choices;
use crate::{Array, DType, Expr, Index, Result, Scalar};
use std::f64::consts::{PI, TAU};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_macros::internal_operation;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Nearest,
    Bilinear,
    /// Of radius 3.
    Lanczos,
    /// The same with a seventh tap, which `dtcwt` has when it doubles an image.
    LongLanczos,
}

choices!(Method {
    "nearest" => Nearest, "bilinear" => Bilinear, "lanczos" => Lanczos, "long lanczos" => LongLanczos
});

/// How far each band's phase turns from a sample to the next along x and y, in steps of π/2.15.
pub(super) const BAND_STEPS: [[f64; 2]; 6] =
    [[-1.0, -3.0], [-3.0, -3.0], [-3.0, -1.0], [-3.0, 1.0], [-3.0, 3.0], [-1.0, 3.0]];
/// After so many samples, each band has made whole turns.
const PERIOD: f64 = 43.0;
pub(super) const STEP: f64 = 10.0 * TAU / PERIOD;

pub(super) fn real_type(array: &Array) -> DType {
    if matches!(array.dtype(), DType::F64 | DType::C128) { DType::F64 } else { DType::F32 }
}

/// Of floats, which is faster than that of integers.
fn remainder(value: &Expr, period: f64) -> Expr {
    value - ((value + 0.5) / period).floor() * period
}

/// The index of each tap along an axis, and its weight.
fn taps(at: &Expr, image: &Array, axis: usize, method: Method) -> Vec<(Expr, Expr)> {
    let (base, offsets) = match method {
        Method::Nearest => (at.rint(), 0..=0),
        Method::Bilinear => (at.floor(), 0..=1),
        Method::Lanczos => (at.floor(), -2..=3),
        Method::LongLanczos => (at.rint(), -3..=3),
    };
    let (beyond, period) =
        ((at - &base).astype(real_type(image)), 2.0 * image.shape()[axis] as f64);
    let angle = &beyond * PI;
    let (sine, third) = (angle.sin() * 3.0, &angle * (1.0 / 3.0));
    let tap = |offset: i64| {
        let place = remainder(&(&base + offset), period);
        let index = place.minimum(period - 1.0 - &place).astype(index_type(image.size()));
        let weight = match method {
            Method::Nearest => 1.into(),
            Method::Bilinear if offset == 0 => 1.0 - &beyond,
            Method::Bilinear => beyond.clone(),
            Method::Lanczos | Method::LongLanczos => {
                // Seen from the nearer side, the sine keeps its precision.
                let distance = (&beyond - offset) * PI;
                let sine = match offset {
                    1 => distance.sin() * 3.0,
                    _ => &sine * if offset % 2 == 0 { 1.0 } else { -1.0 },
                };
                let window =
                    if offset == 0 { third.sin() } else { (&distance * (1.0 / 3.0)).sin() };
                distance.abs().lt(1e-9).select(1.0, sine * window / (&distance * &distance))
            }
        };
        (index, weight)
    };
    offsets.map(tap).collect()
}

/// The sum over taps. A complex value's parts are weighted apart, which takes fewer steps.
fn weighted(terms: Vec<(Expr, &Expr)>, is_complex: bool) -> Expr {
    let sum = |part: fn(Expr) -> Expr| sum_of(terms.iter().map(|it| part(it.0.clone()) * it.1));
    match &terms[..] {
        [(only, _)] => only.clone(),
        _ if is_complex => sum(Expr::real) + sum(Expr::imag) * Scalar::Complex(0.0, 1.0),
        _ => sum(|value| value),
    }
}

/// Rows, columns and channels.
pub(super) fn extent(image: &Array) -> Result<[usize; 3]> {
    match *image.shape() {
        [rows, columns, channels] if image.size() > 0 => Ok([rows, columns, channels]),
        _ => bail!(Value, "{} is no shape of rows, columns and channels", Shape(image.shape())),
    }
}

/// A channel of an image at a point, given as x and y.
fn interpolated(image: &Array, [x, y]: &[Expr; 2], channel: &Expr, method: Method) -> Result<Expr> {
    let ([_, columns, channels], is_complex) = (extent(image)?, image.dtype().is_complex());
    let across = taps(x, image, 1, method).into_iter().map(|it| (it.0 * channels + channel, it.1));
    let (across, down) = (Vec::from_iter(across), taps(y, image, 0, method));
    let row = |index: &Expr| {
        let start = index * (columns * channels);
        weighted(
            across.iter().map(|it| ((&start + &it.0).gather(image), &it.1)).collect(),
            is_complex,
        )
    };
    Ok(weighted(down.iter().map(|it| (row(&it.0), &it.1)).collect(), is_complex))
}

/// The waves that carry the bands along a highpass's last axis.
struct Carriers {
    /// The bands' steps along x, and along y.
    steps: [Array; 2],
}

impl Carriers {
    fn new(highpass: &Array, bands: &[usize]) -> Result<Self> {
        if bands.len() != extent(highpass)?[2] || bands.iter().any(|&band| band >= 6) {
            bail!(Value, "a highpass needs a channel for each band, and bands run from 0 to 5");
        }
        let along = |axis: usize| {
            let steps = Vec::from_iter(bands.iter().map(|&band| BAND_STEPS[band][axis] * STEP));
            on_device_of(highpass, &steps, &[bands.len()], real_type(highpass))
        };
        Ok(Self { steps: [along(0)?, along(1)?] })
    }

    fn at(&self, point: &[Expr; 2]) -> Expr {
        let turn =
            |(at, steps): (&Expr, &Array)| remainder(at, PERIOD).astype(steps.dtype()) * steps;
        let phase = sum_of(point.iter().zip(&self.steps).map(turn));
        phase.cos() + phase.sin() * Scalar::Complex(0.0, 1.0)
    }

    /// What is left varies slowly, and so can be interpolated.
    fn removed_from(&self, highpass: &Array) -> Result<Array> {
        let pixels = Pixels::of(highpass);
        let point = [1, 0].map(|axis| pixels.index(axis).astype(real_type(highpass)));
        pixels.eval(highpass * self.at(&point).conj())
    }
}

/// Every channel of an image at points with these x and y. `bands` are those of a highpass's channels.
#[internal_operation]
pub(super) fn wavelet_samples(
    #[param(complex)] image: &Array,
    xs: &Array,
    ys: &Array,
    method: Method,
    bands: Option<Vec<usize>>,
) -> Result<Array> {
    if xs.shape() != ys.shape() {
        let (xs, ys) = (Shape(xs.shape()), Shape(ys.shape()));
        bail!(Value, "xs has shape {xs}, and ys must have the same, not {ys}");
    }
    let pixels = Pixels::new(image.device(), &[xs.shape(), &[extent(image)?[2]]].concat());
    let [x, y] = [xs, ys].map(|it| it.slice(&[Index::Ellipsis, Index::NewAxis]));
    let point = [x?, y?].map(|it| it.astype(it.dtype().float_result()));
    let channel = pixels.index(xs.ndim());
    let Some(bands) = bands else {
        return pixels.eval(interpolated(image, &point, channel, method)?);
    };
    let carriers = Carriers::new(image, &bands)?;
    let slow = interpolated(&carriers.removed_from(image)?, &point, channel, method)?;
    pixels.eval(slow * carriers.at(&point))
}

/// Evenly spaced samples along an axis.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub count: usize,
    /// The coordinate of the first.
    pub start: f64,
    pub spacing: f64,
}

impl Grid {
    /// The centres of equal cells that cover so many pixels.
    pub fn covering(pixels: usize, count: usize) -> Self {
        let spacing = pixels as f64 / count as f64;
        Self { count, start: spacing / 2.0 - 0.5, spacing }
    }

    /// The same samples, in coordinates in which those of `other` are the whole numbers.
    pub fn within(self, other: Self) -> Self {
        let (start, spacing) = (self.start - other.start, self.spacing);
        Self { count: self.count, start: start / other.spacing, spacing: spacing / other.spacing }
    }

    pub fn at(self, index: &Expr, dtype: DType) -> Expr {
        index.astype(dtype) * self.spacing + self.start
    }
}

/// An image at the points of a grid along x and one along y, an axis at a time.
pub(super) fn resampled(image: &Array, [x, y]: [Grid; 2], method: Method) -> Result<Array> {
    let along = |image: &Array, axis: usize, grid: Grid| {
        let mut shape = extent(image)?;
        let strides = [shape[1] * shape[2], shape[2], 1];
        shape[axis] = grid.count;
        let pixels = Pixels::new(image.device(), &shape);
        let rest = pixels.index(1 - axis).astype(index_type(image.size())) * strides[1 - axis];
        let rest = rest + pixels.index(2);
        let taps =
            taps(&grid.at(pixels.index(axis), widest_real(image.device())), image, axis, method);
        let terms = taps.iter().map(|it| ((&it.0 * strides[axis] + &rest).gather(image), &it.1));
        pixels.eval(weighted(terms.collect(), image.dtype().is_complex()))
    };
    along(&along(image, 1, x)?, 0, y)
}

/// An image of another size that covers the same area. `bands` are those of a highpass's channels.
#[internal_operation]
fn wavelet_rescaled(
    #[param(complex)] image: &Array,
    shape: (usize, usize),
    method: Method,
    bands: Option<Vec<usize>>,
) -> Result<Array> {
    let [rows, columns, _] = extent(image)?;
    let grids = [Grid::covering(columns, shape.1), Grid::covering(rows, shape.0)];
    let Some(bands) = bands else { return resampled(image, grids, method) };
    let carriers = Carriers::new(image, &bands)?;
    let slow = resampled(&carriers.removed_from(image)?, grids, method)?;
    let (pixels, real) = (Pixels::of(&slow), widest_real(image.device()));
    pixels.eval(&slow * carriers.at(&[0, 1].map(|it| grids[it].at(pixels.index(1 - it), real))))
}
