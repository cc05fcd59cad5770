//! Measures of how much a pixel's surroundings look like a corner.

use super::structure_tensor;
use crate::ops::common::axes::slice_at;
use crate::ops::common::derivatives::{Gaussian, SOBEL, smoothed_difference};
use crate::ops::common::operands::ensure_plane;
use crate::ops::common::pixels::Pixels;
use crate::registry::{Out, choices};
use crate::{Array, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_macros::{internal_operation, operation};

/// How [`corner_harris`] combines the structure tensor's determinant and trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HarrisMethod {
    /// Harris and Stephens's `det - k * trace ** 2`.
    K,
    /// Noble's `2 * det / (trace + eps)`.
    Eps,
}

choices!(HarrisMethod { "k" => K, "eps" => Eps });

/// The elements yy, yx and xx of a 2D image's structure tensor.
fn tensor_of(image: &Array, sigma: PerAxis<f64>) -> Result<[Array; 3]> {
    ensure_plane(image)?;
    let stack = structure_tensor(image).sigma(sigma).run()?;
    Ok([slice_at(&stack, 0, 0)?, slice_at(&stack, 0, 1)?, slice_at(&stack, 0, 2)?])
}

fn determinant_and_trace([yy, yx, xx]: &[Array; 3]) -> (Expr, Expr) {
    (yy * xx - yx * yx, yy + xx)
}

/// Harris's corner measure, which is positive at corners and negative along edges.
///
/// The corners themselves are its peaks. Past its edges the image is 0, so its own corners count
/// too. The determinant grows with the fourth power of the contrast, so in float32 it overflows for
/// values beyond about 5e8.
///
/// C. Harris and M. Stephens, "A combined corner and edge detector", 1988.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> image = vm.zeros((16, 16))
/// >>> image[4:12, 4:12] = 1
/// >>> corners = vm.peak_local_max(vm.corner_harris(image), threshold_rel=0.5)
/// >>> sorted(corners.numpy().tolist())
/// [[4, 4], [4, 11], [11, 4], [11, 11]]
/// ```
///
/// See also `corner_shi_tomasi`, `peak_local_max` and `structure_tensor`.
#[operation(temporaries = 8, reach = Window(Ok(Gaussian::of_all_axes(image, &sigma)?.reach(image, 1, 1))))]
pub fn corner_harris(
    /// A 2D image.
    image: &Array,
    /// The formula, of the structure tensor: `k` is `det - k * trace ** 2`, and `eps` is
    /// `2 * det / (trace + eps)`.
    #[param(default = "k")]
    method: HarrisMethod,
    /// How firmly edges are rejected, usually up to 0.2.
    #[param(default = 0.05, Finite)]
    k: f64,
    /// What keeps a flat region from dividing by 0, in the square of the data's units.
    #[param(default = 1e-6, Finite)]
    eps: f64,
    /// The standard deviation of the Gaussian window in pixels.
    #[param(default = 1, NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let (determinant, trace) = determinant_and_trace(&tensor_of(image, sigma)?);
    match method {
        HarrisMethod::K => (determinant - &trace * &trace * k).eval(),
        HarrisMethod::Eps => (determinant * 2.0 / (trace + eps)).eval(),
    }
}

/// Shi and Tomasi's corner measure, which is the lesser eigenvalue of the structure tensor.
///
/// It is large only where the image changes in every direction, and grows with the square of the
/// contrast. Past its edges the image is 0, so its own corners count too.
///
/// J. Shi and C. Tomasi, "Good features to track", 1994.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> image = vm.zeros((16, 16))
/// >>> image[4:12, 4:12] = 1
/// >>> corners = vm.peak_local_max(vm.corner_shi_tomasi(image), threshold_rel=0.5)
/// >>> sorted(corners.numpy().tolist())
/// [[4, 4], [4, 11], [11, 4], [11, 11]]
/// ```
///
/// See also `corner_harris`, `peak_local_max` and `structure_tensor_eigenvalues`.
#[operation(temporaries = 8, reach = Window(Ok(Gaussian::of_all_axes(image, &sigma)?.reach(image, 1, 1))))]
pub fn corner_shi_tomasi(
    /// A 2D image.
    image: &Array,
    /// The standard deviation of the Gaussian window in pixels.
    #[param(default = 1, NonNegative, length_per_axis)]
    sigma: PerAxis<f64>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    let [_, lesser] = super::curvature::eigenvalues_2d(&tensor_of(image, sigma)?);
    lesser.eval()
}

/// The size and the roundness of Förstner's error ellipse, which are 0 where the image is flat.
#[internal_operation]
fn foerstner_ellipse(image: &Array, sigma: PerAxis<f64>) -> Result<Vec<Array>> {
    let (determinant, trace) = determinant_and_trace(&tensor_of(image, sigma)?);
    let size = determinant / &trace;
    let roundness = &size * 4.0 / &trace;
    Pixels::of(image).eval_each(&[size, roundness].map(|it| trace.eq(0).select(0, it)))
}

/// The curvature of the contour through a pixel times the gradient, from Sobel's derivatives.
#[internal_operation]
fn kitchen_rosenfeld(image: &Array, mode: Mode, cval: Scalar) -> Result<Array> {
    ensure_plane(image)?;
    let slope = |of: &Array, axis| smoothed_difference(of, axis, SOBEL, &[mode; 2], cval);
    let (y, x) = (&slope(image, 0)?, &slope(image, 1)?);
    let (yy, yx, xx) = (&slope(y, 0)?, &slope(x, 0)?, &slope(x, 1)?);
    let (y_squared, x_squared) = (y * y, x * x);
    let bend = xx * &y_squared + yy * &x_squared - yx * 2.0 * x * y;
    let steepness = x_squared + y_squared;
    steepness.eq(0).select(0, bend / &steepness).eval()
}
