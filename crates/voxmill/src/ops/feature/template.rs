//! Finding a small image within a larger one.

use crate::ops::array::{PadMode, Sides, pad};
use crate::ops::common::finite_stats::finite_mean;
use crate::ops::common::operands::on_device_of;
use crate::ops::fourier::{ConvolutionMode, fftconvolve};
use crate::{Array, DType, Index, Mode, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::stencil::moments::{self, Moments};
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

/// How well a template matches at each place, as a correlation coefficient from -1 to 1.
///
/// Brightness and contrast do not count. A flat window or template gives 0, and a window that holds
/// NaN or an infinity gives NaN. The sums go through the spectrum, so a window whose contrast is a
/// thousand times below the image's is accurate to only about 0.001 in float32.
///
/// J. P. Lewis, "Fast normalized cross-correlation", 1995.
///
/// Returns a value for each place of the template's first pixel at which it fits, or with
/// `pad_input` for each place of its centre. It is float32 unless the image is float64.
///
/// ```pycon
/// >>> print(vm.match_template([5, 5, 5, 9, 5, 5], [0, 1, 0]).round(1))
/// [ 0.  -0.5  1.  -0.5]
/// ```
///
/// See also `peak_local_max`, `phase_cross_correlation` and `correlate`.
#[operation(temporaries = 12, reach = Unbounded, voxel_size = Extended)]
pub fn match_template(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// What to look for. It is finite, and no larger than the image along any axis.
    #[param(host)]
    template: &Array,
    /// Whether to continue the image past its edges, so that the result has its shape.
    #[param(default = false)]
    pad_input: bool,
    /// How it continues, as in `pad`.
    #[param(default = "constant")]
    mode: PadMode,
    /// The value past the edges in the mode `constant`.
    #[param(default = 0)]
    constant_values: Scalar,
) -> Result<Array> {
    ensure_fits(image, template)?;
    if !pad_input {
        return correlation_coefficients(image, template, 0.0);
    }
    let widths = Sides::of_widths(template.shape().iter().map(|it| [it / 2, (it - 1) / 2]));
    let real = image.astype(image.dtype().float_result()).eval()?;
    let padded = pad(&real, widths).mode(mode).constant_values(constant_values).run()?;
    correlation_coefficients(&padded, template, 0.0)
}

fn ensure_fits(image: &Array, template: &Array) -> Result<()> {
    volume(image.shape())?;
    let fits =
        template.shape().iter().zip(image.shape()).all(|(own, most)| (1..=*most).contains(own));
    if !fits || template.ndim() != image.ndim() {
        let (own, most) = (Shape(template.shape()), Shape(image.shape()));
        bail!(
            Value,
            "template has shape {own}, and must fit into the image's {most} and not be empty"
        );
    }
    Ok(())
}

/// Where the template fits. It is 0 unless the product of the two norms about the means exceeds `floor`.
#[internal_operation]
fn correlation_coefficients(
    image: &Array,
    #[param(host)] template: &Array,
    floor: f64,
) -> Result<Array> {
    ensure_fits(image, template)?;
    let (dtype, count) = (image.dtype().float_result(), template.size() as f64);
    let values = template.astype(DType::F64).eval()?.to_vec::<f64>()?;
    let mean = values.iter().map(|it| it - values[0]).sum::<f64>() / count;
    let centred = values.iter().rev().map(|it| it - values[0] - mean);
    let norm = centred.clone().map(|it| it * it).sum::<f64>().sqrt();
    if !norm.is_finite() {
        bail!(Value, "template holds NaN or an infinity, and must be finite");
    }
    let scale = if norm > 0.0 { 1.0 / (norm * count.sqrt()) } else { 0.0 };
    let weights: Vec<_> = centred.map(|it| it * scale).collect();
    let kernel = on_device_of(image, &weights, template.shape(), dtype)?;

    // An offset would only add to the spectrum's rounding errors.
    let offset = Some(finite_mean(image)?).filter(|it| it.is_finite()).unwrap_or(0.0);
    let image = &(image.astype(dtype) - offset).eval()?;
    let covariance = fftconvolve(image, &kernel).mode(ConvolutionMode::Valid).run()?;

    // A window of even length gets a last weight of 0, so what is not finite must not reach it.
    let is_odd = template.shape().iter().all(|it| it % 2 == 1);
    let finite = if is_odd { image } else { &image.isfinite().select(image, 0).eval()? };
    let ones = |&length: &usize| (0..length | 1).map(|at| f64::from(at < length)).collect();
    let window: Vec<_> = template.shape().iter().map(ones).enumerate().collect();
    let Moments { variances: [variance], .. } =
        moments::of_one(finite, &window, Mode::Reflect, 1.0)?;
    let centres = template.shape().iter().zip(covariance.shape()).map(|(length, &places)| {
        Index::from((length / 2) as isize..(length / 2 + places) as isize)
    });
    let deviation = variance.slice(&centres.collect::<Vec<_>>())?.maximum(0).sqrt();
    let coefficient = (&covariance / &deviation).maximum(-1.0).minimum(1.0);
    let is_varied = deviation.gt(floor * scale);
    is_varied.select(coefficient, covariance.abs() * 0.0).eval()
}
