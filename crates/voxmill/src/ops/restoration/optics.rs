//! The image of a point in an ideal microscope.

use crate::ops::common::operands::on_device_of;
use crate::registry::choices;
use crate::{Array, DType, PerAxis, Result};
use libm::j0;
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};
use voxmill_base::{bail, interrupt, threads, try_reserve};
use voxmill_core::Shape;
use voxmill_macros::operation;

/// The radius of the Airy pattern's first dark ring, in wavelengths over the numerical aperture.
const AIRY: f64 = 0.609_834_945;
/// Samples to that radius: of the radial profile, and of a pixel's area.
const PROFILE_SAMPLES: f64 = 40.0;
const PIXEL_SAMPLES: f64 = 12.0;
/// Beyond these, the units of the wavelength and of the spacing surely differ.
const AIRY_PIXELS: [f64; 2] = [0.02, 100.0];
/// The most values of the Bessel function that are kept.
const MAX_TABLE: usize = 1 << 25;

/// How [`point_spread_function()`] forms its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Microscope {
    /// The whole field is lit.
    Widefield,
    /// A focused beam is scanned, and its light is seen through a pinhole.
    Confocal,
}

choices!(Microscope { "widefield" => Widefield, "confocal" => Confocal });

/// Computes the image of a point from a microscope's optics, for deconvolution without beads.
///
/// The model is scalar diffraction at a round, evenly lit pupil, with the exact phase of defocus. In
/// focus it is the Airy pattern. It has no aberrations, so it is too sharp deep in a sample whose
/// refractive index differs from the immersion's. A confocal's is that of the excitation, times that of
/// the emission summed over the pinhole. Each pixel holds the mean over its area.
///
/// In a pipeline the image's voxel size is used, and wavelengths are written with a unit:
/// `richardson_lucy psf=point_spread_function(1.4, 520nm)`.
///
/// Returns a float32 array with as many axes as the image. Its sum is 1, and its peak is at half its
/// shape, rounded down.
///
/// ```pycon
/// >>> stack = vm.zeros((40, 200, 200))
/// >>> psf = vm.point_spread_function(stack, 1.4, 0.52, spacing=(0.2, 0.065, 0.065))
/// >>> print(psf.shape, round(vm.sum(psf), 3))
/// (19, 125, 125) 1.0
/// ```
///
/// See also `richardson_lucy` and `wiener`.
#[operation(reach = Passes, voxel_size = Extended)]
pub fn point_spread_function(
    /// The image to be deconvolved, of 2 or 3 axes. Only its shape and its device are used.
    image: &Array,
    /// The objective's.
    #[param(Positive)]
    numerical_aperture: f64,
    /// Of the emitted light in vacuum, in the unit of `spacing`.
    #[param(Positive, length)]
    wavelength: f64,
    /// The size of a pixel along each axis. It must be given, except in a pipeline.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    /// The kind of microscope.
    #[param(default = "widefield")]
    microscope: Microscope,
    /// Of the immersion medium. By default it is air's 1 for an aperture below 1, water's 1.333 up to
    /// 1.27, and oil's 1.518 above that.
    #[param(Positive)]
    refractive_index: Option<f64>,
    /// A confocal's laser, by default the same as `wavelength`.
    #[param(Positive, length)]
    excitation_wavelength: Option<f64>,
    /// The diameter of a confocal's pinhole, in Airy units of the emitted light.
    #[param(default = 1.0, Within(0, 20))]
    pinhole: f64,
    /// The result's shape. By default it is odd, holds several rings and the cone of light around the
    /// focus, and is no larger than the image.
    #[param(Within(1, 4097))]
    shape: Option<PerAxis<usize>>,
) -> Result<Array> {
    let (ndim, aperture) = (image.ndim(), numerical_aperture);
    if !(2..=3).contains(&ndim) {
        bail!(Value, "the image has shape {}, and must have 2 or 3 axes", Shape(image.shape()));
    }
    let Some(spacing) = spacing else {
        bail!(Value, "spacing is missing, and must be the voxel size")
    };
    let spacing = [vec![1.0; 3 - ndim], spacing.expand(ndim, "spacing")?].concat();
    let usual = if aperture < 1.0 {
        1.0
    } else if aperture <= 1.27 {
        1.333
    } else {
        1.518
    };
    let index = refractive_index.unwrap_or(usual);
    if aperture >= index {
        bail!(
            Value,
            "numerical_aperture is {aperture}, and must be below the refractive_index of {index}"
        );
    }
    let emission = Light { aperture, index, wavelength };
    let excitation = Light { wavelength: excitation_wavelength.unwrap_or(wavelength), ..emission };
    for light in [emission, excitation] {
        let pixels = [1, 2].map(|axis| light.airy_radius() / spacing[axis]);
        if let Some(pixels) =
            pixels.iter().find(|it| !(AIRY_PIXELS[0]..AIRY_PIXELS[1]).contains(it))
        {
            let wavelength = light.wavelength;
            bail!(
                Value,
                "a wavelength of {wavelength} gives a spot with a radius of {pixels:.3} pixels: give it \
                 in the unit of spacing"
            );
        }
    }
    let is_confocal = microscope == Microscope::Confocal;
    let shape = match shape {
        Some(shape) => shape.expand(ndim, "shape")?,
        None => emission.usual_shape(image.shape(), &spacing, is_confocal),
    };
    let full = [vec![1; 3 - ndim], shape.clone()].concat();
    try_reserve::ensure::<[f64; 2]>(full.iter().product())?;
    let corner = |axis: usize| (full[axis] / 2 + 1) as f64 * spacing[axis];
    let (step, hole) = (emission.airy_radius() / PROFILE_SAMPLES, pinhole * emission.airy_radius());
    let count = |reach: f64| ((corner(1).hypot(corner(2)) + reach) / step) as usize + 2;
    let depth = (full[0] / 2) as f64 * spacing[0];
    let emitted = Pupil::new(emission, step, count(hole), depth)?;
    let exciting =
        is_confocal.then(|| Pupil::new(excitation, step, count(0.0), depth)).transpose()?;
    let quadrant = |plane: usize| {
        interrupt::checkpoint();
        let defocus = plane as f64 * spacing[0];
        let mut profile = emitted.profile(defocus);
        if let Some(exciting) = &exciting {
            let seen = |(at, lit): (usize, f64)| lit * through_pinhole(&profile, at, hole / step);
            profile = exciting.profile(defocus).into_iter().enumerate().map(seen).collect();
        }
        pixels_of(&profile, [full[1], full[2]], [spacing[1] / step, spacing[2] / step])
    };
    let planes: Vec<_> =
        threads::parallel(|| (0..=full[0] / 2).into_par_iter().map(quadrant).collect())?;
    let value = |at: usize| {
        let place = [at / (full[1] * full[2]), at / full[2] % full[1], at % full[2]];
        let [z, y, x] = [0, 1, 2].map(|axis| place[axis].abs_diff(full[axis] / 2));
        planes[z][y * (full[2] / 2 + 1) + x]
    };
    let mut values = Vec::from_iter((0..full.iter().product()).map(value));
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|it| *it /= sum);
    on_device_of(image, &values, &shape, DType::F32)
}

#[derive(Clone, Copy)]
struct Light {
    aperture: f64,
    index: f64,
    wavelength: f64,
}

impl Light {
    fn airy_radius(self) -> f64 {
        AIRY * self.wavelength / self.aperture
    }

    /// The axial part of a ray's direction times the index, from the pupil's middle (0) to its rim (1).
    fn axial(self, radius: f64) -> f64 {
        (self.index.powi(2) - (self.aperture * radius).powi(2)).sqrt()
    }

    /// `spacing` has three axes.
    fn usual_shape(self, image: &[usize], spacing: &[f64], is_confocal: bool) -> Vec<usize> {
        let first_minimum = self.wavelength / (self.index - self.axial(1.0));
        let depth = if image.len() == 3 { 3.0 * first_minimum } else { 0.0 };
        let cone = depth * self.aperture / self.axial(1.0);
        let rings = 8.0 * self.airy_radius();
        let width =
            if is_confocal { rings / 2.0 } else { cone.clamp(rings, 18.0 * self.airy_radius()) };
        let reaches = [depth, width, width].into_iter().zip(spacing).skip(3 - image.len());
        let side = |((reach, size), &length): ((f64, &f64), &usize)| {
            2 * ((reach / size).ceil() as usize).min(length.saturating_sub(1) / 2) + 1
        };
        reaches.zip(image).map(side).collect()
    }
}

/// The diffraction integral over rings of the pupil, for evenly spaced distances from the axis.
struct Pupil {
    /// Each ring's phase for a unit of defocus.
    phases: Vec<f64>,
    /// For each distance, each ring's amplitude.
    amplitudes: Vec<f64>,
}

impl Pupil {
    fn new(light: Light, step: f64, count: usize, depth: f64) -> Result<Self> {
        let wavenumber = TAU / light.wavelength;
        // The rings are close enough for the phase to change by under a radian from one to the next.
        let across = count as f64 * step * light.aperture;
        let along = depth * light.aperture.powi(2) / light.axial(0.99);
        let rings = (128.0 + 1.5 * wavenumber * (across + along)) as usize;
        if rings.saturating_mul(count) > MAX_TABLE {
            bail!(
                Value,
                "the result would span too many wavelengths: give a smaller shape, or check spacing"
            );
        }
        let radius = |ring: usize| (ring as f64 + 0.5) / rings as f64;
        let amplitude = |at: usize| {
            let (distance, radius) = ((at / rings) as f64 * step, radius(at % rings));
            j0(wavenumber * light.aperture * distance * radius) * radius
        };
        try_reserve::ensure::<f64>(rings * count)?;
        Ok(Self {
            phases: (0..rings).map(|ring| wavenumber * light.axial(radius(ring))).collect(),
            amplitudes: threads::parallel(|| {
                (0..rings * count).into_par_iter().map(amplitude).collect()
            })?,
        })
    }

    /// The intensity at each distance.
    fn profile(&self, defocus: f64) -> Vec<f64> {
        let turns = Vec::from_iter(self.phases.iter().map(|it| (it * defocus).sin_cos()));
        let intensity = |amplitudes: &[f64]| {
            let add = |sum: (f64, f64), (it, turn): (&f64, &(f64, f64))| {
                (sum.0 + it * turn.0, sum.1 + it * turn.1)
            };
            let (imaginary, real) = amplitudes.iter().zip(&turns).fold((0.0, 0.0), add);
            real * real + imaginary * imaginary
        };
        self.amplitudes.chunks(turns.len()).map(intensity).collect()
    }
}

fn between(profile: &[f64], at: f64) -> f64 {
    let below = (at as usize).min(profile.len() - 2);
    profile[below] + (profile[below + 1] - profile[below]) * (at - below as f64)
}

/// The mean of a radial profile over a disc whose centre is `at` from the axis, all in its samples.
fn through_pinhole(profile: &[f64], at: usize, radius: f64) -> f64 {
    if radius < 0.01 {
        return profile[at];
    }
    let (at, count) = (at as f64, 32 + 2 * radius as usize);
    let nearest = (at - radius).max(0.0);
    let ring = |index: usize| {
        let own = nearest + (index as f64 + 0.5) / count as f64 * (at + radius - nearest);
        let cosine = (own * own + at * at - radius * radius) / (2.0 * own * at);
        let arc = own * if own + at <= radius { PI } else { cosine.clamp(-1.0, 1.0).acos() };
        (arc * between(profile, own), arc)
    };
    let (sum, area) = (0..count).map(ring).fold((0.0, 0.0), |all, it| (all.0 + it.0, all.1 + it.1));
    sum / area
}

/// The mean of a radial profile over each pixel of a plane's quadrant. `sizes` are in its samples.
fn pixels_of(profile: &[f64], shape: [usize; 2], sizes: [f64; 2]) -> Vec<f64> {
    let [rows, columns] = [0, 1].map(|axis| {
        let parts = (sizes[axis] * PIXEL_SAMPLES / PROFILE_SAMPLES).ceil();
        let within = move |pixel: usize| {
            let place = |part| (pixel as f64 + (part as f64 + 0.5) / parts - 0.5) * sizes[axis];
            Vec::from_iter((0..parts as usize).map(|it| place(it).powi(2)))
        };
        Vec::from_iter((0..=shape[axis] / 2).map(within))
    });
    let pixel = |ys: &[f64], xs: &[f64]| {
        ys.iter().flat_map(|y| xs.iter().map(move |x| between(profile, (y + x).sqrt()))).sum()
    };
    rows.iter().flat_map(|ys| columns.iter().map(move |xs| pixel(ys, xs))).collect()
}
