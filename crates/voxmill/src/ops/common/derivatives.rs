//! Smoothed derivatives, which filters of edges, tensors and ridges share.

use super::window::{gaussian_radii, gaussian_weights, on_all_axes};
use crate::{Array, DType, Mode, PerAxis, Result, Scalar};
use voxmill_core::primitives::stencil::separable::{
    Combination, Finish, Pass, correlate, correlate_and,
};

pub(crate) const SOBEL: [f64; 3] = [1.0, 2.0, 1.0];

/// A central difference along `axis`, with `smoothing` along all others.
pub(crate) fn smoothed_difference(
    input: &Array,
    axis: usize,
    smoothing: [f64; 3],
    modes: &[Mode],
    cval: Scalar,
) -> Result<Array> {
    let mut axes: Vec<_> = (0..input.ndim()).collect();
    // SciPy's order, which shows only beside a constant other than 0. Rising order is faster.
    if cval.to_f64() != 0.0 && modes.contains(&Mode::Constant) {
        axes[..=axis].rotate_right(1);
    }
    let pass = |along: usize| {
        let weights = if along == axis { [-1.0, 0.0, 1.0] } else { smoothing };
        Pass::weighted(input.shape(), along, modes[along], -1, &weights)
    };
    correlate(input, &axes.into_iter().map(pass).collect::<Vec<_>>(), cval)
}

/// A Gaussian along some axes.
pub(crate) struct Gaussian {
    pub axes: Vec<usize>,
    pub sigmas: Vec<f64>,
    radii: Vec<usize>,
}

impl Gaussian {
    pub fn new(
        axes: Vec<usize>,
        sigmas: Vec<f64>,
        truncate: f64,
        radius: &Option<PerAxis<usize>>,
    ) -> Result<Self> {
        Ok(Self { radii: gaussian_radii(&sigmas, truncate, radius)?, axes, sigmas })
    }

    /// Along `axes`, cut off where SciPy does by default.
    pub fn along(axes: Vec<usize>, sigma: &PerAxis<f64>, parameter: &str) -> Result<Self> {
        let sigmas = sigma.expand(axes.len(), parameter)?;
        Self::new(axes, sigmas, 4.0, &None)
    }

    pub fn of_all_axes(image: &Array, sigma: &PerAxis<f64>) -> Result<Self> {
        Self::along((0..image.ndim()).collect(), sigma, "sigma")
    }

    /// The one that, applied twice, smooths by `sigma`. It is cut off where the precision of `dtype` ends.
    pub fn half_of(image: &Array, sigma: &PerAxis<f64>, dtype: DType) -> Result<Self> {
        let Self { axes, sigmas, .. } = Self::of_all_axes(image, sigma)?;
        // A narrower one has the same weights, but would count as leaving its axis alone.
        let sigmas: Vec<_> = sigmas.iter().map(|sigma| sigma.max(1e-3) / 2f64.sqrt()).collect();
        let truncate = if dtype == DType::F64 { 8.0 } else { 5.5 };
        let radii = sigmas.iter().map(|sigma| (truncate * sigma).ceil() as usize).collect();
        Ok(Self { axes, sigmas, radii })
    }

    /// How far it looks along each of the input's axes, when applied `times` times and `extra` pixels more.
    pub fn reach(&self, input: &Array, times: usize, extra: usize) -> Vec<usize> {
        on_all_axes(input, &self.axes, self.radii.iter().map(|radius| times * radius + extra))
    }

    pub fn smooth(&self, input: &Array, mode: Mode, cval: Scalar) -> Result<Array> {
        self.smooth_and(input, mode, cval, None)
    }

    /// The same with a last step.
    pub fn smooth_and(
        &self,
        input: &Array,
        mode: Mode,
        cval: Scalar,
        finish: Finish,
    ) -> Result<Array> {
        correlate_and(input, &self.passes(input, 0..self.axes.len(), (0, 0), mode), cval, finish)
    }

    /// The derivative of `order` along each of some of its axes, given by their places and modes.
    pub fn derivatives(
        &self,
        input: &Array,
        order: usize,
        wanted: impl IntoIterator<Item = (usize, Mode)>,
        cval: Scalar,
    ) -> Result<Vec<Array>> {
        let mut derivative = self.deriving(input, order, cval);
        wanted.into_iter().map(|(place, mode)| derivative(place, mode, None)).collect()
    }

    /// The derivatives along all the axes, each with its mode, joined as they are made.
    pub fn joined(
        &self,
        input: &Array,
        order: usize,
        modes: &[Mode],
        cval: Scalar,
        how: Combination,
    ) -> Result<Option<Array>> {
        let mut derivative = self.deriving(input, order, cval);
        modes.iter().enumerate().try_fold(None, |so_far, (place, &mode)| {
            derivative(place, mode, so_far.as_ref().map(|it| (how, it))).map(Some)
        })
    }

    fn deriving(
        &self,
        input: &Array,
        order: usize,
        cval: Scalar,
    ) -> impl FnMut(usize, Mode, Finish) -> Result<Array> {
        let (count, mut shared) = (self.axes.len(), None::<(Mode, Array)>);
        move |place, mode, finish| {
            let passes = |places| self.passes(input, places, (place, order), mode);
            // The last two axes go in one launch, so only an axis before them is worth sharing.
            if place == 0 || count < 3 {
                return correlate_and(input, &passes(0..count), cval, finish);
            }
            let smoothed = match shared.take().filter(|shared| shared.0 == mode) {
                Some(shared) => shared.1,
                None => correlate(input, &passes(0..1), cval)?,
            };
            correlate_and(&shared.insert((mode, smoothed)).1, &passes(1..count), cval, finish)
        }
    }

    /// The upper triangle of the Hessian by rows, as derivatives of derivatives.
    /// With `is_reversed` the rows and columns go from the last axis to the first.
    pub fn hessian(
        &self,
        input: &Array,
        mode: Mode,
        cval: Scalar,
        is_reversed: bool,
    ) -> Result<Vec<Array>> {
        let mut wanted: Vec<_> = (0..self.axes.len()).map(|place| (place, mode)).collect();
        if is_reversed {
            wanted.reverse();
        }
        let gradient = self.derivatives(input, 1, wanted.clone(), cval)?;
        let mut elements = Vec::new();
        for (row, slope) in gradient.into_iter().enumerate() {
            elements.extend(self.derivatives(&slope, 1, wanted[row..].iter().copied(), cval)?);
        }
        Ok(elements)
    }

    fn passes(
        &self,
        input: &Array,
        places: std::ops::Range<usize>,
        (derived, order): (usize, usize),
        mode: Mode,
    ) -> Vec<Pass> {
        let pass = |place: usize| {
            let (order, radius) = (if place == derived { order } else { 0 }, self.radii[place]);
            let weights = gaussian_weights(self.sigmas[place], order, radius);
            Pass::weighted(input.shape(), self.axes[place], mode, -(radius as i64), &weights)
        };
        places.filter(|&place| self.sigmas[place] > 1e-15).map(pass).collect()
    }
}
