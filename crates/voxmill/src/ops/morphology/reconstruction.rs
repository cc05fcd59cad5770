//! Spreading a seed under a mask.

use crate::ops::common::connectivity::Steps;
use crate::registry::{Out, choices};
use crate::{Array, DType, Device, Expr, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::sum;
use voxmill_core::primitives::regions::reconstruct::reconstruct;
use voxmill_macros::operation;

/// Which values spread in [`reconstruction()`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReconstructionMethod {
    /// High ones, up to the mask.
    Dilation,
    /// Low ones, down to the mask.
    Erosion,
}

choices!(ReconstructionMethod { "dilation" => Dilation, "erosion" => Erosion });

/// Dilates or erodes a seed again and again, never past a mask, until it stops changing.
///
/// A pixel where either is NaN lets nothing through, and gives NaN.
///
/// Returns an image of the seed's shape, in the common type of the seed and the mask.
///
/// ```pycon
/// >>> print(vm.reconstruction(seed=[0, 4, 0, 0, 0, 0], mask=[3, 9, 6, 1, 8, 8]))
/// [3 4 4 1 1 1]
/// ```
///
/// See also `h_maxima`, `apply_hysteresis_threshold` and `grey_dilation`.
#[operation(temporaries = 8, reach = Unbounded)]
pub fn reconstruction(
    /// The values that spread, of 1 to 3 axes. None may be past the mask.
    seed: &Array,
    /// The limit for each pixel, of the same shape.
    mask: &Array,
    /// Whether high values spread or low ones.
    #[param(default = "dilation")]
    method: ReconstructionMethod,
    /// An array that is non-zero at the steps that values take, by default to all pixels that
    /// touch. One that is not symmetric about its centre is slower on OpenCL devices.
    #[param(host)]
    footprint: Option<&Array>,
    /// The position of the footprint's centre. By default it is the middle, and lengths must be odd.
    #[param(NonNegative)]
    offset: Option<PerAxis<usize>>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    if seed.shape() != mask.shape() {
        let (seed, mask) = (Shape(seed.shape()), Shape(mask.shape()));
        bail!(Value, "seed has shape {seed}, and must have the mask's shape {mask}");
    }
    let steps = match offset {
        None => Steps::from_middle(seed, footprint)?,
        Some(offset) => steps_from(seed, footprint, &offset.expand(seed.ndim(), "offset")?)?,
    };
    let erodes = method == ReconstructionMethod::Erosion;
    let (past, side) = if erodes { (seed.lt(mask), "least") } else { (seed.gt(mask), "most") };
    let past = sum(&past.eval()?)?;
    if past.to_f64() > 0.0 {
        bail!(Value, "seed is past the mask at {past} pixels, and must be at {side} the mask");
    }
    let (seed, mask) = &match seed.dtype() == mask.dtype() {
        true => (seed.clone(), mask.clone()),
        // Choosing between two arrays gives their common type.
        false => (
            Expr::from(true).select(seed, mask).eval()?,
            Expr::from(true).select(mask, seed).eval()?,
        ),
    };
    match seed.dtype() {
        DType::Bool if !erodes => steps.reached(mask, seed),
        _ => reconstruct(seed, mask, &steps.0, erodes),
    }
}

fn steps_from(image: &Array, footprint: Option<&Array>, centre: &[usize]) -> Result<Steps> {
    let cube = Array::ones(&Device::cpu(), &vec![3; image.ndim()], DType::Bool)?;
    let axes: Vec<_> = (0..image.ndim()).collect();
    Steps::from_centre(image, ("footprint", footprint.unwrap_or(&cube)), &axes, |axis, length| {
        if centre[axis] >= length {
            bail!(
                Value,
                "offset holds {}, and must be less than the footprint's {length}",
                centre[axis]
            );
        }
        Ok(centre[axis] as i64)
    })
}
