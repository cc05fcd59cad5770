//! A round of Wiener deconvolution that estimates its own balance (Orieux et al. 2010).

use crate::ops::common::operands::row_of;
use crate::ops::common::pixels::Pixels;
use crate::ops::common::totals::totals;
use crate::{Array, DType, Expr, Result};
use voxmill_base::{Scalar, bail};
use voxmill_macros::internal_operation;

/// Draws a spectrum, given the precisions of the noise and of the prior.
///
/// `spectra` are those of the image, the blur and the regulariser, the sum of `count` earlier draws,
/// and two of normal noise. It gives the draw, the new sum, and four totals: the squared misfit, the
/// squared roughness, the mean's change, and the sum's size.
#[internal_operation]
fn gibbs_draw(
    #[param(complex)] spectra: Vec<Array>,
    precisions: (f64, f64),
    count: usize,
) -> Result<Vec<Array>> {
    let [image, blur, prior, sum, real, imaginary] = &spectra[..] else {
        bail!(Value, "six spectra are needed")
    };
    let &[.., height, width] = image.shape() else {
        bail!(Value, "the image must have 2 axes or more")
    };
    let power = |it: Expr| it.clone().real().pow(2) + it.imag().pow(2);
    let precision = power(blur.into()) * precisions.0 + power(prior.into()) * precisions.1;
    let noise = (imaginary * Scalar::Complex(0.0, 1.0) + real) * (0.5 / &precision).sqrt();
    let (pixels, draw) =
        (Pixels::of(image), blur.conj() * image * (precisions.0 / precision) + noise);
    let mut results = pixels.eval_each(&[draw.clone(), sum + draw])?;
    let (draw, new) = (&results[0], &results[1]);
    // Half a spectrum stands for the other half too, apart from its first column.
    let times = (pixels.index(image.ndim() - 1).gt(0) & (height != width)).astype(real.dtype()) + 1;
    let change = new * (1.0 / (count + 1) as f64) - sum * (1.0 / count.max(1) as f64);
    let terms =
        [power(image - draw * blur) * &times, power(draw * prior) * times, change.abs(), new.abs()];
    results.push(row_of(&totals(&pixels, terms)?, DType::F64)?);
    Ok(results)
}
