//! Reconstruction, and the peaks and pits of an image.

use super::maximum_filter;
use super::neighbours::{Steps, adjacency, end_of};
use crate::registry::{Out, choices};
use crate::{Array, DType, Device, Expr, Mode, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::reconstruct::reconstruct;
use voxmill_core::primitives::reduce::{min_max, sum};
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
/// The result has the common type of the two. A pixel where either is NaN lets nothing through,
/// and gives NaN.
#[operation(reach = Whole)]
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

/// Marks the peaks from which every path to a higher pixel falls by at least `h`.
///
/// The result is uint8, with 1 on the peaks. The highest is one too, unless the image's range is
/// less than `h`. NaN is never a peak, and no path crosses it.
#[operation(reach = Whole)]
pub fn h_maxima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least height of a peak.
    #[param(Positive)]
    h: Scalar,
    /// An array of odd lengths that is non-zero at a path's steps, by default to all pixels that touch.
    #[param(host)]
    footprint: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    high_peaks(image, h, &Steps::from_middle(image, footprint)?)
}

/// Marks the pits from which every path to a lower pixel rises by at least `h`.
///
/// The result is uint8, with 1 in the pits. The lowest is one too, unless the image's range is
/// less than `h`. NaN is never a pit, and no path crosses it.
#[operation(reach = Whole)]
pub fn h_minima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least depth of a pit.
    #[param(Positive)]
    h: Scalar,
    /// An array of odd lengths that is non-zero at a path's steps, by default to all pixels that touch.
    #[param(host)]
    footprint: Option<&Array>,
    #[param(keyword)] out: Out,
) -> Result<Array> {
    high_peaks(&upside_down(image).eval()?, h, &Steps::from_middle(image, footprint)?)
}

/// The values in reverse order, with the same differences.
fn upside_down(image: &Array) -> Expr {
    if image.dtype().is_float() { -image } else { !image }
}

/// The value that no other of the type is less than.
fn lowest(dtype: DType) -> Scalar {
    match dtype.integer_range() {
        _ if dtype == DType::Bool => false.into(),
        Some((low, _)) => Scalar::Int(low),
        None => f64::NEG_INFINITY.into(),
    }
}

/// A peak is lowered by `h`, and is high enough if nothing that spreads from elsewhere raises it.
fn high_peaks(image: &Array, h: Scalar, steps: &Steps) -> Result<Array> {
    let none = || Array::zeros(image.device(), image.shape(), DType::U8);
    if image.size() == 0 {
        return none();
    }
    let image =
        &if image.dtype() == DType::Bool { image.astype(DType::U8).eval()? } else { image.clone() };
    let (dtype, (least, greatest)) = (image.dtype(), min_max(image)?);
    let (lowered, can_be_peak) = match least.to_i128().zip(greatest.to_i128()) {
        Some((least, greatest)) => {
            let h = h.to_i128().unwrap_or(h.to_f64().ceil() as i128);
            if h > greatest - least {
                return none();
            }
            // `h` may not fit a signed type, but the difference does.
            let floor = Scalar::Int(lowest(dtype).to_i128().unwrap_or(0) + h);
            let h = Expr::typed(Scalar::Int(h), DType::U64);
            (image.maximum(floor) - h.astype(dtype), image.ge(floor))
        }
        None if h.to_f64() > greatest.to_f64() - least.to_f64() => return none(),
        None => {
            let (largest, precision) = match dtype {
                DType::F32 => (f32::MAX.into(), f32::EPSILON.into()),
                _ => (f64::MAX, f64::EPSILON),
            };
            // Every value must fall, also where `h` is below its precision.
            let finite = image.minimum(largest);
            let fall = (finite.clone().abs() * precision).maximum(h.to_f64());
            (finite - fall, image.gt(lowest(dtype)))
        }
    };
    let lowered = lowered.eval()?;
    let raised = reconstruct(&lowered, image, &steps.0, false)?;
    (raised.eq(&lowered) & can_be_peak).astype(DType::U8).eval()
}

/// Marks the connected regions of equal value whose neighbours are all lower.
///
/// The result is bool. A constant image has no maximum. NaN counts as lower than any number.
#[operation(reach = Whole)]
pub fn local_maxima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// An array of odd lengths that is non-zero at a pixel's neighbours, symmetric about its middle.
    #[param(host)]
    footprint: Option<&Array>,
    /// Without a footprint, along how many axes at once a step to a neighbour may go; by default all.
    #[param(Positive)]
    connectivity: Option<usize>,
    /// Whether a maximum may have a pixel at the image's edge.
    #[param(keyword, default = true)]
    allow_borders: bool,
    out: Out,
) -> Result<Array> {
    plateau_peaks(image, false, &neighbours(image, footprint, connectivity)?, allow_borders)
}

/// Marks the connected regions of equal value whose neighbours are all higher.
///
/// The result is bool. A constant image has no minimum. NaN counts as higher than any number.
#[operation(reach = Whole)]
pub fn local_minima(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// An array of odd lengths that is non-zero at a pixel's neighbours, symmetric about its middle.
    #[param(host)]
    footprint: Option<&Array>,
    /// Without a footprint, along how many axes at once a step to a neighbour may go; by default all.
    #[param(Positive)]
    connectivity: Option<usize>,
    /// Whether a minimum may have a pixel at the image's edge.
    #[param(keyword, default = true)]
    allow_borders: bool,
    out: Out,
) -> Result<Array> {
    plateau_peaks(image, true, &neighbours(image, footprint, connectivity)?, allow_borders)
}

fn neighbours(
    image: &Array,
    footprint: Option<&Array>,
    connectivity: Option<usize>,
) -> Result<Steps> {
    let steps = match (footprint, connectivity) {
        (None, Some(connectivity)) => Steps(adjacency(image, connectivity)?.offsets()),
        _ => Steps::from_middle(image, footprint)?,
    };
    if !steps.are_symmetric() {
        bail!(
            Value,
            "footprint must be symmetric about its middle, or neighbours would not be mutual"
        );
    }
    Ok(steps)
}

/// Pixels with no higher neighbour are candidates, so those that touch are equal. A plateau fails
/// where one of them has an equal neighbour that is no candidate.
fn plateau_peaks(
    image: &Array,
    inverted: bool,
    steps: &Steps,
    allow_borders: bool,
) -> Result<Array> {
    if image.size() == 0 {
        return Array::zeros(image.device(), image.shape(), DType::Bool);
    }
    let (lowest, footprint) = (lowest(image.dtype()), steps.footprint(image.ndim())?);
    let heights = if inverted { upside_down(image) } else { image.into() };
    let heights = &match image.dtype().is_float() {
        true => heights.clone().isnan().select(lowest, heights).eval()?,
        false if inverted => heights.eval()?,
        false => image.clone(),
    };
    let is_highest = |among: &Array| {
        let highest = maximum_filter(among).footprint(&footprint).mode(Mode::Constant).cval(lowest);
        highest.run().map(|highest| heights.eq(highest))
    };
    let candidates = (is_highest(heights)? & heights.gt(min_max(heights)?.0)).eval()?;
    for axis in (0..image.ndim()).filter(|_| !allow_borders) {
        end_of(&candidates, axis, 1)?.assign(false)?;
        end_of(&candidates, axis, -1)?.assign(false)?;
    }
    let others = Expr::from(&candidates).select(lowest, heights).eval()?;
    let spoiled = (is_highest(&others)? & &candidates).eval()?;
    (&candidates ^ &steps.reached(&candidates, &spoiled)?).eval()
}
