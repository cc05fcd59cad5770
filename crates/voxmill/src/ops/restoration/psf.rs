//! Blurring with a point spread function, by whichever way is quickest for its values.

use super::edge_extension::extended;
use crate::ops::array::flip;
use crate::ops::common::spectra::precision;
use crate::{Array, DType, Device, Mode, Result};
use voxmill_core::primitives::Footprint;
use voxmill_core::primitives::stencil::footprint;
use voxmill_core::primitives::stencil::separable::{self, Combination, Pass};
use voxmill_core::primitives::transform::fft::{Convolution, Finish};

/// Up to about these, direct sums are quicker than transforms: the lengths of a separable function
/// added up, and the pixels of any other that are not 0.
const MAX_SEPARABLE_TAPS: usize = 300;
const MAX_DIRECT_TAPS: usize = 128;
/// A larger function is not fetched to be examined.
const MAX_EXAMINED: usize = 1 << 18;

/// A convolution whose result is the middle part in the image's shape.
pub(crate) enum Blur {
    Separable(Vec<Pass>),
    Direct(Footprint, Vec<f64>),
    /// With a margin, unless there are zeros past the edges.
    Spectral(Convolution, Option<Margin>),
}

/// The box of the extended image that a convolution reads.
#[derive(Clone)]
pub(crate) struct Margin {
    corner: Vec<i64>,
    shape: Vec<usize>,
    mode: Mode,
}

impl Blur {
    /// With `psf`, and with its mirror image, for images of `shape` and of its type.
    pub fn both_ways(shape: &[usize], psf: &Array, mode: Mode) -> Result<[Self; 2]> {
        if let Some(blurs) = Self::by_sums(shape, psf, mode)? {
            return Ok(blurs);
        }
        let margin = (mode != Mode::Constant).then(|| Margin {
            corner: psf.shape().iter().map(|&taps| -(taps as i64 / 2)).collect(),
            shape: shape.iter().zip(psf.shape()).map(|(length, taps)| length + taps - 1).collect(),
            mode,
        });
        let window = |axis: usize| {
            let start = (psf.shape()[axis] - 1) / if margin.is_some() { 1 } else { 2 };
            (axis, start..start + shape[axis])
        };
        let windows: Vec<_> = (0..shape.len()).map(window).collect();
        let read = margin.as_ref().map_or(shape, |it| &it.shape);
        let spectral = |psf| {
            Convolution::new(read, psf, &windows).map(|it| Self::Spectral(it, margin.clone()))
        };
        Ok([spectral(psf)?, spectral(&flip(psf).run()?)?])
    }

    /// The same, if sums are quicker than transforms.
    pub fn by_sums(shape: &[usize], psf: &Array, mode: Mode) -> Result<Option<[Self; 2]>> {
        let first = |axis: usize| -(psf.shape()[axis] as i64 / 2);
        if psf.size() <= MAX_EXAMINED {
            let values: Vec<f64> =
                psf.to_device(&Device::cpu())?.astype(DType::F64).eval()?.to_vec()?;
            // The primitives correlate, so a convolution's weights are the mirrored ones.
            let weights = |values: &[f64], mirrors| match mirrors {
                true => values.iter().rev().copied().collect(),
                false => values.to_vec(),
            };
            if psf.shape().iter().sum::<usize>() <= MAX_SEPARABLE_TAPS
                && let Some(lines) = factors(&values, psf.shape(), 8.0 * precision(psf.dtype())[0])
            {
                return Ok(Some([true, false].map(|mirrors| {
                    let pass = |axis: usize| {
                        Pass::weighted(
                            shape,
                            axis,
                            mode,
                            first(axis),
                            &weights(&lines[axis], mirrors),
                        )
                    };
                    Self::Separable((0..shape.len()).map(pass).collect())
                })));
            }
            if values.iter().filter(|&&value| value != 0.0).count() <= MAX_DIRECT_TAPS {
                return Ok(Some([true, false].map(|mirrors| {
                    let span = |axis| first(axis)..=first(axis) + psf.shape()[axis] as i64 - 1;
                    let (spans, weights) =
                        ((0..shape.len()).map(span).collect(), weights(&values, mirrors));
                    let selected = weights.iter().map(|&weight| weight != 0.0).collect();
                    Self::Direct(Footprint { spans, selected, mode }, weights)
                })));
            }
        }
        Ok(None)
    }

    /// The blurred image.
    pub fn blurred(&self, image: &Array) -> Result<Array> {
        match self {
            Self::Separable(passes) => separable::correlate(image, passes, 0.into()),
            Self::Direct(pixels, weights) => footprint::correlate(image, pixels, weights, 0.into()),
            Self::Spectral(convolution, margin) => {
                convolution.apply(&with_margin(margin, image)?, None)
            }
        }
    }

    /// The blurred image, combined with `other` in the same pass.
    pub fn apply(&self, image: &Array, finish: Finish, other: &Array) -> Result<Array> {
        if let Self::Spectral(convolution, margin) = self {
            return convolution.apply(&with_margin(margin, image)?, Some((finish, other)));
        }
        // Sums have no noise to allow for.
        let how = match finish {
            Finish::Multiply => Combination::Product,
            Finish::Divide { offset, least, .. } => Combination::Quotient { offset, least },
        };
        match self {
            Self::Separable(passes) => {
                separable::correlate_and(image, passes, 0.into(), Some((how, other)))
            }
            _ => how.of(&self.blurred(image)?, other).eval(),
        }
    }
}

fn with_margin(margin: &Option<Margin>, image: &Array) -> Result<Array> {
    margin.as_ref().map_or(Ok(image.clone()), |it| extended(image, &it.corner, &it.shape, it.mode))
}

/// A line for each axis, if their outer product differs from the values by no more than `tolerance`
/// times the sum of their magnitudes.
fn factors(values: &[f64], shape: &[usize], tolerance: f64) -> Option<Vec<Vec<f64>>> {
    let peak = (0..values.len()).max_by(|&a, &b| values[a].abs().total_cmp(&values[b].abs()))?;
    let strides: Vec<usize> =
        (1..=shape.len()).map(|after| shape[after..].iter().product()).collect();
    let place = |at: usize, axis: usize| at / strides[axis] % shape[axis];
    let line = |axis: usize| -> Vec<f64> {
        let through_peak =
            values[peak - place(peak, axis) * strides[axis]..].iter().step_by(strides[axis]);
        let unit = if axis == 0 { 1.0 } else { values[peak] };
        through_peak.take(shape[axis]).map(|value| value / unit).collect()
    };
    let lines: Vec<_> = (0..shape.len()).map(line).collect();
    let product = |at| (0..shape.len()).map(|axis| lines[axis][place(at, axis)]).product::<f64>();
    let error: f64 = (0..values.len()).map(|at| (values[at] - product(at)).abs()).sum();
    (error <= tolerance * values.iter().map(|value| value.abs()).sum::<f64>()).then_some(lines)
}
