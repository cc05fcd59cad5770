//! Smoothing by the evenest part of each window.

use crate::registry::Out;
use crate::{Array, Expr, Mode, Result};
use voxmill_core::primitives::stencil::moments;
use voxmill_core::primitives::volume;
use voxmill_macros::operation;

/// Smooths and keeps edges, by favouring the evenest of the quadrants around each pixel.
///
/// The result is the mean of the quadrants' means, each weighted by one over its variance plus
/// `epsilon`. In 3D they are octants. The image is reflected at its edges. The result is NaN
/// wherever a window holds something that is not finite.
///
/// Returns an image of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> print(vm.kuwahara_filter([10, 10, 10, 90, 90, 90], radius=1).round())
/// [10. 10. 10. 90. 90. 90.]
/// ```
///
/// See also `median_filter` and `denoise_bilateral`.
#[operation(temporaries = 6, reach = Window(Ok(vec![radius; image.ndim()])))]
pub fn kuwahara_filter(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// How many pixels a quadrant reaches beyond the centre, which belongs to them all.
    #[param(default = 2, Within(0, 4096), length)]
    radius: usize,
    /// The standard deviation of the weights by distance, in pixels. By default all count alike.
    #[param(Positive, length)]
    sigma: Option<f64>,
    /// The variance below which quadrants count as equally even, in the data's units squared.
    #[param(keyword, default = 1e-6, Positive)]
    epsilon: f64,
    out: Out,
) -> Result<Array> {
    volume(image.shape())?;
    let weight = |at: usize| sigma.map_or(1.0, |sigma| (-0.5 * (at as f64 / sigma).powi(2)).exp());
    let after: Vec<_> = std::iter::repeat_n(0.0, radius).chain((0..=radius).map(weight)).collect();
    let sides = [after.iter().rev().copied().collect(), after];
    // The squares of 64-bit integers would overflow float32.
    let unit = if image.dtype().size() == 8 && !image.dtype().is_float() { 65536.0 } else { 1.0 };
    let (mut shifts, mut weights) = (Expr::from(0), Expr::from(0));
    for corner in 0..1 << image.ndim() {
        let window: Vec<_> =
            (0..image.ndim()).map(|axis| (axis, sides[corner >> axis & 1].clone())).collect();
        let moments::Moments { shifts: [shift], variances: [variance] } =
            moments::of_one(image, &window, Mode::Reflect, unit)?;
        let weight = Expr::from(1.0) / (&variance + epsilon / (unit * unit));
        shifts = (shifts + weight.clone() * &shift).eval()?.into();
        weights = (weights + weight).eval()?.into();
    }
    (image.astype(image.dtype().float_result()) + shifts / weights * unit).eval()
}
