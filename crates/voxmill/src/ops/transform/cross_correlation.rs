//! The steps of registering two images by their cross-correlation.

use super::Space;
use crate::internal::ComplexPairs;
use crate::ops::common::operands::{converted, on_device_of};
use crate::ops::common::pixels::Pixels;
use crate::ops::common::spectra::{all_sizes, largest_part, power, precision};
use crate::{Array, DType, Device, Expr, Index, Result};
use std::f64::consts::{FRAC_PI_2, TAU};
use voxmill_base::bail;
use voxmill_core::primitives::array::matmul::multiply;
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
        let mut offset = 0.0;
        let spectrum = match space {
            Space::Fourier => (image.astype(complex) / unit).eval()?,
            Space::Real => {
                // Rounded, so that exactly this is subtracted.
                offset = f64::from((whole(&image.real(), Fold::Mean)?.to_f64() / unit) as f32);
                let dtype = if image.dtype().is_complex() { complex } else { real };
                let (centred, points) =
                    ((image.astype(dtype) / unit - offset).eval()?, image.size() as f64);
                unit *= points;
                transform(&centred, forward, &all_sizes(image.shape()), 1.0 / points)?
            }
        };
        let (pixels, last) = (Pixels::of(&spectrum), image.ndim() - 1);
        let is_ac = pixels.position().ne(0);
        let mut squares = is_ac.select(power(&spectrum)?, 0.0);
        if forward == Transform::ToHalf {
            let column = pixels.index(last);
            let has_twin = column.gt(0) & column.lt(image.shape()[last].div_ceil(2));
            squares = has_twin.select(&squares * 2.0, &squares);
        }
        let (ac, power) = (is_ac.select(&spectrum, 0), sum(&pixels.eval(squares)?)?.to_f64());
        Ok(Self { ac, power, dc: element(&spectrum, 0)? + offset, unit })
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

fn element(array: &Array, at: usize) -> Result<Complex<f64>> {
    let one = array.reshape(&[array.size()])?.slice(&[(at as isize).into()])?;
    let [re, im] =
        one.to_device(&Device::cpu())?.astype(DType::C128).eval()?.to_vec::<[f64; 2]>()?[0];
    Ok(Complex::new(re, im))
}

/// Where `values + dc` has its largest magnitude, and what it is there.
pub(super) fn peak_of(values: &Array, dc: Complex<f64>) -> Result<(Vec<usize>, Complex<f64>)> {
    // The square of `dc` is the same everywhere, and would only add rounding.
    let (re, im) = (&Expr::from(values).real(), &Expr::from(values).imag());
    let score = (re * (re + 2.0 * dc.re) + im * (im + 2.0 * dc.im)).eval()?;
    let (at, shape) = (whole(&score, Fold::FirstMaximum)?.to_f64() as usize, values.shape());
    let along = |axis: usize| at / shape[axis + 1..].iter().product::<usize>() % shape[axis];
    Ok(((0..shape.len()).map(along).collect(), element(values, at)? + dc))
}

/// The inverse transform of `spectrum` over one and a half pixels around `centre`, in fine steps.
pub(super) fn correlation_near(
    spectrum: &Array,
    centre: &[usize],
    steps_per_pixel: usize,
) -> Result<Array> {
    let device = spectrum.device();
    let real = if device.has_float64() { DType::F64 } else { DType::F32 };
    let mut values = converted(spectrum, Some(real.complex_result()))?.as_pairs()?;
    // A complex product is a real one with each factor as a rotation of the plane.
    let quarter_turns =
        on_device_of(spectrum, &[0.0, -FRAC_PI_2, FRAC_PI_2, 0.0], &[2, 1, 2], real)?;
    let mut shape = Vec::new();
    for (&length, &centre) in spectrum.shape().iter().zip(centre).rev() {
        let count = if length == 1 { 1 } else { (3 * steps_per_pixel).div_ceil(2) };
        let for_each_frequency = |cycles: &dyn Fn(usize) -> f64| {
            let angles: Vec<_> = (0..length).map(|at| TAU * cycles(at) / length as f64).collect();
            on_device_of(spectrum, &angles, &[length, 1, 1, 1], real)
        };
        let phase =
            for_each_frequency(&|at| (at as u128 * centre as u128 % length as u128) as f64)?;
        let rate = for_each_frequency(&|at| {
            at as f64 - if 2 * at < length { 0.0 } else { length as f64 }
        })?;
        let step = |at: usize| (at as f64 - (count / 2) as f64) / steps_per_pixel as f64;
        let steps =
            on_device_of(spectrum, &Vec::from_iter((0..count).map(step)), &[count, 1], real)?;
        let rotations = (&rate * steps + phase + &quarter_turns).cos().eval()?;

        let rows = values.size() / (2 * length);
        let sums = multiply(
            &values.reshape(&[rows, 2 * length])?,
            &rotations.reshape(&[2 * length, 2 * count])?,
        )?;
        // The finished axis goes to the front, which brings the next one to the back.
        values = sums.reshape(&[rows, count, 2])?.transpose(&[1, 0, 2])?;
        shape.insert(0, count);
    }
    Array::from_pairs(&values, &shape)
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
