//! Filters that bring out vessels, fibres and other ridges.

use crate::internal::Deferral;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::spectra::precision;
use crate::registry::Out;
use crate::{Array, DType, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_base::error;
use voxmill_core::primitives::fused::tensor::{self, Measure};
use voxmill_core::primitives::volume;
use voxmill_core::tiling::{Margins, locally};
use voxmill_macros::{internal_operation, operation};

/// Frangi's vesselness from 0 to 1, the greatest over several scales.
///
/// It is 0 where the Hessian's eigenvalues across the ridge have the wrong sign. As in
/// scikit-image, the Hessian is not multiplied by the square of the scale. A window that is not
/// finite gives NaN.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> image = vm.zeros((21, 21))
/// >>> image[10] = 100  # a bright fibre
/// >>> ridges = vm.frangi(image, sigmas=[1], black_ridges=False)
/// >>> print(ridges[8:13, 10].round(2))
/// [0.   0.02 0.86 0.02 0.  ]
/// ```
///
/// See also `sato`, `hessian_matrix` and `skeletonize`.
#[operation(temporaries = 10, reach = Window(match gamma {
    Some(_) => widest_reach(image, &sigmas, image.dtype()),
    None => Ok(image.shape().to_vec()),
}))]
pub fn frangi(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The scales, as standard deviations in pixels.
    #[param(default = [1, 3, 5, 7, 9], Positive, length)]
    sigmas: PerAxis<f64>,
    /// In 3D, how round a ridge's section must be. More rejects plates more firmly.
    #[param(keyword, default = 0.5, Positive)]
    alpha: f64,
    /// How much like a blob a ridge may be.
    #[param(default = 0.5, Positive)]
    beta: f64,
    /// The Hessian's norm above which structure stands out from noise, in the data's units. By
    /// default half the greatest finite norm at the first scale.
    #[param(Positive)]
    gamma: Option<f64>,
    /// Whether to find dark ridges, or else bright ones.
    #[param(default = true)]
    black_ridges: bool,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: Mode,
    /// The value past the edges in the mode `constant`. As in scikit-image, it is negated for bright ridges.
    #[param(default = 0)]
    cval: Scalar,
    out: Out,
) -> Result<Array> {
    let scales = (&sigmas, image.dtype());
    if let Some(gamma) = gamma {
        let measure = |_: &[Array], _| Ok(Measure::Frangi([alpha, beta, gamma]));
        return greatest_over_scales(image, scales, black_ridges, mode, cval, measure);
    }
    // The default gamma would make ridges of rounding errors, so keep an offset from causing any.
    let [low, high] = finite_range(image)?.map(Scalar::to_f64);
    let image = if mode == Mode::Constant { image } else { &(image - low).eval()? };
    let first_sigma = sigmas.listed().first().copied().unwrap_or(1.0);
    let rounding = precision(scales.1.float_result())[0] / first_sigma.max(1.0).powi(2);
    let gamma_for = |norms: &Array| {
        let norm = finite_range(norms)?[1].to_f64();
        Result::Ok(match norm {
            _ if norm <= 1e-12 * (high - low) => 1.0,
            // A fused multiplication leaves this much where a derivative's terms cancel: no ridges.
            _ if norm <= rounding * (high - low) => 1e30,
            _ => norm / 2.0,
        })
    };
    if image.is_deferred() {
        let (first, dtype) = (PerAxis::from(first_sigma), scales.1);
        let margins = |sigmas| Result::Ok(Margins::new(widest_reach(image, sigmas, dtype)?, 16));
        let on_tiles = |sigmas: PerAxis<f64>, measure| {
            move |it: &[Array]| {
                greatest_over_scales(&it[0], (&sigmas, dtype), black_ridges, mode, cval, |_, _| {
                    Ok(measure)
                })
            }
        };
        if mode == Mode::Wrap {
            bail!(Tiling, "cannot be run tile by tile with the mode wrap");
        }
        let gamma = gamma_for(&locally(
            &[image],
            margins(&first)?,
            on_tiles(first.clone(), Measure::Norm),
        )?)?;
        return locally(
            &[image],
            margins(&sigmas)?,
            on_tiles(sigmas.clone(), Measure::Frangi([alpha, beta, gamma])),
        );
    }
    let mut first = None;
    greatest_over_scales(image, scales, black_ridges, mode, cval, |hessian, _| {
        if let Some(measure) = first {
            return Ok(measure);
        }
        let gamma = gamma_for(&tensor::measure(hessian, 1.0, Measure::Norm, None)?)?;
        Ok(*first.insert(Measure::Frangi([alpha, beta, gamma])))
    })
}

/// Sato's tubeness, the greatest over several scales.
///
/// It is the Hessian's eigenvalue across the ridge, or in 3D the geometric mean of the two, times
/// the square of the scale. A window that is not finite gives NaN. In 3D the root magnifies the
/// rounding error of an eigenvalue near 0, so the work is done in float64 where the device has it.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> image = vm.zeros((21, 21))
/// >>> image[10] = 100  # a bright fibre
/// >>> ridges = vm.sato(image, sigmas=[2], black_ridges=False)
/// >>> print(ridges[7:14, 10].round())
/// [ 0.  0. 13. 20. 13.  0.  0.]
/// ```
///
/// See also `frangi`, `hessian_matrix` and `skeletonize`.
#[operation(temporaries = 19, reach = Window(widest_reach(image, &sigmas, precision_of_sato(image))))]
pub fn sato(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The scales, as standard deviations in pixels.
    #[param(default = [1, 3, 5, 7, 9], Positive, length)]
    sigmas: PerAxis<f64>,
    /// Whether to find dark ridges, or else bright ones.
    #[param(default = true)]
    black_ridges: bool,
    /// How the image continues past its edges.
    #[param(default = "reflect")]
    mode: Mode,
    /// The value past the edges in the mode `constant`. As in scikit-image, it is negated for bright ridges.
    #[param(default = 0)]
    cval: Scalar,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let measure = |_: &[Array], sigma: f64| Ok(Measure::Sato(sigma * sigma));
    let (dtype, scales) = (image.dtype().float_result(), (&sigmas, precision_of_sato(image)));
    let working = if image.device().has_float64() { scales.1 } else { dtype };
    let image = if working == dtype { image } else { &Expr::from(image).astype(working).eval()? };
    let best = greatest_over_scales(image, scales, black_ridges, mode, cval, measure)?;
    if working == dtype { Ok(best) } else { Expr::from(best).astype(dtype).eval() }
}

/// Frangi's vesselness with 1 in place of 0, for his alpha, beta and gamma. It counts as 0 where the
/// factor `1 - exp(-norm² / (2 gamma²))` rounds to that in the image's type, as in scikit-image.
#[internal_operation]
fn hybrid_vesselness(
    image: &Array,
    sigmas: Vec<f64>,
    widths: PerAxis<f64>,
    black_ridges: bool,
    mode: Mode,
    cval: f64,
) -> Result<Array> {
    volume(image.shape())?;
    let widths = widths.expand(3, "widths")?;
    let (sign, widths) = (if black_ridges { 1.0 } else { -1.0 }, [widths[0], widths[1], widths[2]]);
    let least_norm = widths[2] * (precision(image.dtype())[0] / 2.0).sqrt();
    let mut best = Array::zeros(image.device(), image.shape(), image.dtype())?;
    for sigma in sigmas {
        let gaussian = Gaussian::half_of(image, &sigma.into(), image.dtype())?;
        let hessian = gaussian.hessian(image, mode, (sign * cval).into(), false)?;
        let measure = |kind, best| tensor::measure(&hessian, sign, kind, best);
        let greater = measure(Measure::Frangi(widths), Some(&best))?;
        best = measure(Measure::Norm, None)?.le(least_norm).select(&best, greater).eval()?;
    }
    best.le(0).select(1, &best).eval()
}

/// A float image less its least finite value, so that a flat one has derivatives of exactly 0.
#[internal_operation]
fn above_least(image: &Array) -> Result<Expr> {
    Ok(image - finite_range(image)?[0].to_f64())
}

fn precision_of_sato(image: &Array) -> DType {
    if image.ndim() == 3 { DType::F64 } else { image.dtype().float_result() }
}

/// Only one scale's Hessian is held at a time, and its eigenvalues are never stored.
fn greatest_over_scales(
    image: &Array,
    (sigmas, precision): (&PerAxis<f64>, DType),
    black_ridges: bool,
    mode: Mode,
    cval: Scalar,
    mut measure_for: impl FnMut(&[Array], f64) -> Result<Measure>,
) -> Result<Array> {
    volume(image.shape())?;
    let (sign, mut best) = (if black_ridges { 1.0 } else { -1.0 }, None);
    for &sigma in sigmas.listed() {
        let cval = (sign * cval.to_f64()).into();
        let hessian = Gaussian::half_of(image, &sigma.into(), precision)?
            .hessian(image, mode, cval, false)?;
        best = Some(tensor::measure(&hessian, sign, measure_for(&hessian, sigma)?, best.as_ref())?);
    }
    best.ok_or_else(|| error!(Value, "sigmas is empty, and must hold at least one scale"))
}

fn widest_reach(image: &Array, sigmas: &PerAxis<f64>, precision: DType) -> Result<Vec<usize>> {
    let widest = sigmas.listed().iter().copied().fold(0.0, f64::max);
    Ok(Gaussian::half_of(image, &widest.into(), precision)?.reach(image, 2, 0))
}
