//! The steps of registering two images by their cross-correlation.

use super::Space;
use crate::ops::common::axes::index_along;
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::{Pixels, element_at, widest_real};
use crate::ops::common::spectra::{
    all_sizes, angle_of, largest_part, last_axis_first, power, precision, turned_sums,
};
use crate::{Array, DType, Device, Expr, Index, Result, Scalar};
use std::f64::consts::TAU;
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{Fold, sum, whole};
use voxmill_core::primitives::transform::fft::{Complex, Transform, transform};

/// An image's spectrum in multiples of `unit`, which keeps products in range. Frequency 0 (`dc`)
/// is kept apart in float64, since a large offset would drown the others.
pub(super) struct Spectrum {
    pub ac: Expr,
    /// The sum of their squares.
    pub power: f64,
    pub dc: Complex<f64>,
    pub unit: f64,
}

impl Spectrum {
    /// With `Transform::ToHalf`, a real image gives only the half that fixes the rest.
    pub fn of(image: &Array, space: Space, forward: Transform, real: DType) -> Result<Self> {
        let (mut unit, complex) = (unit_of(image)?, real.complex_result());
        let (mut offset, mut known) = (0.0, None);
        let spectrum = match space {
            Space::Fourier => (image.astype(complex) / unit).eval()?,
            Space::Real => {
                let mean = whole(&image.real(), Fold::Mean)?.to_f64() / unit;
                // Rounded, so that exactly this is subtracted.
                offset = f64::from(mean as f32);
                let dtype = if image.dtype().is_complex() { complex } else { real };
                let (centred, points) =
                    ((image.astype(dtype) / unit - offset).eval()?, image.size() as f64);
                if dtype == real {
                    // By Parseval's theorem.
                    known = Some((
                        whole(&centred, Fold::Variance { ddof: 0.0 })?.to_f64(),
                        mean.into(),
                    ));
                }
                unit *= points;
                transform(&centred, forward, &all_sizes(image.shape()), 1.0 / points)?
            }
        };
        let pixels = Pixels::of(&spectrum);
        let is_ac = pixels.position().ne(0);
        let (power, dc) = match known {
            Some(both) => both,
            None => (
                pixels.sums(&[is_ac.select(power(&spectrum), 0.0)])?[0],
                element(&spectrum, 0)? + offset,
            ),
        };
        Ok(Self { ac: is_ac.select(&spectrum, 0), power, dc, unit })
    }

    pub fn norm(&self) -> f64 {
        (self.power + self.dc.norm_sqr()).sqrt()
    }
}

/// A power of two near the largest value, by which the values divide exactly.
pub(super) fn unit_of(image: &Array) -> Result<f64> {
    let largest = largest_part(image)?;
    if !largest.is_finite() {
        bail!(Value, "an image holds NaN or an infinity, and both must be finite");
    }
    Ok(largest.max(precision(image.dtype())[1]).log2().floor().exp2())
}

pub(super) fn element(array: &Array, at: usize) -> Result<Complex<f64>> {
    let one = array.reshape(&[array.size()])?.slice(&[(at as isize).into()])?;
    let [re, im] =
        one.to_device(&Device::cpu())?.astype(DType::C128).eval()?.to_vec::<[f64; 2]>()?[0];
    Ok(Complex::new(re, im))
}

/// The position at which `values + dc` has its largest magnitude, and the index along each axis.
pub(super) fn peak_of(values: &Array, dc: Complex<f64>) -> Result<(usize, Vec<usize>)> {
    // The square of `dc` is the same everywhere, and would only add rounding.
    let (re, im) = (&Expr::from(values).real(), &Expr::from(values).imag());
    let score = (re * (re + 2.0 * dc.re) + im * (im + 2.0 * dc.im)).eval()?;
    let (at, shape) = (whole(&score, Fold::FirstMaximum)?.to_f64() as usize, values.shape());
    let along = |axis: usize| at / shape[axis + 1..].iter().product::<usize>() % shape[axis];
    Ok((at, (0..shape.len()).map(along).collect()))
}

/// The inverse transform to `shape` over one and a half pixels around `centre`, in fine steps.
/// `spectrum` is the whole, or with `is_half` the half of a real array's.
pub(super) fn correlation_near(
    (spectrum, is_half): (&Array, bool),
    shape: &[usize],
    centre: &[usize],
    steps_per_pixel: usize,
) -> Result<Array> {
    let real = widest_real(spectrum.device());
    let mut values = converted(spectrum, Some(real.complex_result()))?;
    for (axis, (&length, &centre)) in shape.iter().zip(centre).enumerate().rev() {
        let count = if length == 1 { 1 } else { (3 * steps_per_pixel).div_ceil(2) };
        let angle = |frequency: &Expr, step: &Expr| {
            let rate = (frequency * 2).lt(length).select(frequency, frequency - length);
            let steps = (rate * (step - count / 2)).astype(real);
            angle_of(frequency * centre, length, real)
                + steps * (TAU / (length * steps_per_pixel) as f64)
        };
        let is_halved = is_half && axis + 1 == shape.len();
        let sums = turned_sums(&values, count, |frequency, step| {
            let is_own_opposite = frequency.eq(0) | (frequency * 2).eq(length);
            let weight = is_own_opposite.select(if is_halved { 0.5 } else { 1.0 }, 1.0);
            (angle(frequency, step), weight.astype(real))
        })?;
        if !is_halved {
            values = last_axis_first(&sums)?;
            continue;
        }
        // The other half adds the conjugates of the opposite rows' sums.
        let pixels = Pixels::of(&sums);
        let step = pixels.index(axis);
        let opposite = |it: usize| (shape[it] as i64 - pixels.index(it)) % shape[it] as i64;
        let opposite = Vec::from_iter((0..axis).map(opposite).chain([step.clone()]));
        let mut both = &sums + element_at(&sums, &opposite).conj();
        if length % 2 == 0 {
            // That took the highest frequency half as positive, and it counts as negative.
            let highest = values.slice(&index_along(shape.len(), &[axis], (-1..).into()))?;
            let sine =
                angle(&Expr::from(length / 2).astype(DType::I64), &step.astype(DType::I64)).sin();
            both = both + &highest * sine * Scalar::Complex(0.0, 1.0);
        }
        values = last_axis_first(&pixels.eval(both)?)?;
    }
    Ok(values)
}

/// Of the shifts that differ from `shift` by a whole length, the one whose overlap correlates best.
pub(super) fn best_overlap(images: [&Array; 2], shift: &[f64], real: DType) -> Result<Vec<f64>> {
    let shape = images[0].shape();
    let comparable = |image: &Array| {
        let values = if image.dtype().is_complex() { image.abs() } else { image.into() };
        (values.astype(real) / unit_of(image)?).eval()
    };
    let (reference, moving) = (comparable(images[0])?, comparable(images[1])?);
    let mut candidates = Vec::new();
    for wrapped in 0..1 << shape.len() {
        let along = |axis: usize| {
            shift[axis] - shift[axis].signum() * (shape[axis] * (wrapped >> axis & 1)) as f64
        };
        let shift: Vec<_> = (0..shape.len()).map(along).collect();
        let overlap = |image: &Array, sign: f64| {
            let part = |(shift, &length): (&f64, &usize)| -> Index {
                let moved = (sign * shift).round() as isize;
                (moved.max(0)..(length as isize + moved.min(0)).max(0)).into()
            };
            image.slice(&shift.iter().zip(shape).map(part).collect::<Vec<_>>())
        };
        candidates.push((overlap(&reference, 1.0)?, overlap(&moving, -1.0)?, shift));
    }
    candidates.sort_by_key(|it| std::cmp::Reverse(it.0.size()));

    let mut best = (f64::NEG_INFINITY, shift.to_vec());
    // Any two points lie on a line.
    for (a, b, shift) in candidates.into_iter().filter(|it| it.0.size() > 2) {
        let centred = |part: &Array| (part - whole(part, Fold::Mean)?.to_f64()).eval();
        let dot = |a: &Array, b: &Array| sum(&(a * b).eval()?).map(|sum| sum.to_f64());
        let (a, b) = (centred(&a)?, centred(&b)?);
        let correlation = dot(&a, &b)? / (dot(&a, &a)? * dot(&b, &b)?).sqrt();
        if correlation > best.0 + 1e-5 {
            best = (correlation, shift);
        }
    }
    Ok(best.1)
}
