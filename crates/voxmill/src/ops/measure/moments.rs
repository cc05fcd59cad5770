//! The moments of a whole image.

use super::regions::{hu_invariants, normalized};
use crate::ops::common::axes::pixel_size;
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::widest_real;
use crate::{Array, DType, Device, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::matmul;
use voxmill_macros::{internal_operation, operation};

/// With five axes, this order gives 40 million moments.
const MAX_ORDER: usize = 32;

/// The sums of an image's values times powers of their coordinates.
///
/// The element `[i, j]` is the sum of `image[y, x] * y**i * x**j`, and likewise for other numbers of
/// axes. So `[0, 0]` is the total, and `[1, 0]` divided by it is the row of the centre of mass.
///
/// Returns an array with `order + 1` elements along each axis, as float32 unless the image is float64.
///
/// ```pycon
/// >>> vm.moments([[0, 0], [0, 2], [0, 2]], order=1).numpy().tolist()
/// [[4.0, 4.0], [6.0, 6.0]]
/// ```
///
/// See also `moments_central` and `regionprops_table`.
#[operation(reach = Whole, gives = Values)]
pub fn moments(
    /// The image.
    image: &Array,
    /// The highest power along each axis.
    #[param(default = 3, Within(0, 32))]
    order: usize,
    /// The size of a pixel. With it, coordinates are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Array> {
    let origin = Some(vec![0.0; image.ndim()]);
    like(image, &moments_about(image, origin, order, pixel_size(image, &spacing)?)?)
}

/// An image's moments about its centre of mass, which do not change when the image is shifted.
///
/// The element `[i, j]` is the sum of `image[y, x] * (y - center[0])**i * (x - center[1])**j`, and
/// likewise for other numbers of axes. An image whose sum is 0 has no centre of mass, and gives NaN.
///
/// Returns an array with `order + 1` elements along each axis, as float32 unless the image is float64.
///
/// ```pycon
/// >>> vm.moments_central([0, 1, 0, 1, 0], order=2).numpy().tolist()
/// [2.0, 0.0, 2.0]
/// ```
///
/// See also `moments` and `regionprops_table`.
#[operation(reach = Whole, gives = Values)]
pub fn moments_central(
    /// The image.
    image: &Array,
    /// Another point to take them about, in the unit of `spacing`.
    center: Option<Vec<f64>>,
    /// The highest power along each axis.
    #[param(default = 3, Within(0, 32))]
    order: usize,
    /// The size of a pixel. With it, coordinates are in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Array> {
    like(image, &moments_about(image, center, order, pixel_size(image, &spacing)?)?)
}

fn like(image: &Array, moments: &Array) -> Result<Array> {
    converted(moments, Some(image.dtype().float_result()))?.to_device(image.device())
}

/// About a point or else the centre of mass, as float64 on the native device.
#[internal_operation]
fn moments_about(
    image: &Array,
    center: Option<Vec<f64>>,
    order: usize,
    spacing: Vec<f64>,
) -> Result<Array> {
    let ndim = image.ndim();
    let given = center.as_ref().map_or(ndim, Vec::len);
    if ndim == 0 || given != ndim || spacing.len() != ndim {
        bail!(
            Value,
            "the image has {ndim} axes, and needs at least one, with a center and a spacing for each"
        );
    }
    if order > MAX_ORDER {
        bail!(Value, "order is {order}, and must be at most {MAX_ORDER}");
    }
    let shape = vec![order + 1; ndim];
    if image.size() == 0 {
        return Array::zeros(&Device::cpu(), &shape, DType::F64);
    }
    let dtype = if image.dtype() == DType::F32 { DType::F32 } else { widest_real(image.device()) };
    let values = converted(image, Some(dtype))?;
    let center = match center {
        Some(center) => center,
        None => {
            let sums = contracted(&values, &vec![0.0; ndim], 1, &spacing)?;
            (0..ndim).rev().map(|back| sums[1 << back] / sums[0]).collect()
        }
    };
    Array::from_slice(&Device::cpu(), &shape, &contracted(&values, &center, order, &spacing)?)
}

/// Multiplies each axis by a matrix of powers. The last sums are few, and go to the host.
fn contracted(values: &Array, center: &[f64], order: usize, spacing: &[f64]) -> Result<Vec<f64>> {
    let (mut sums, host) = (values.clone(), Device::cpu());
    let mut scales = vec![1.0];
    for (axis, &length) in values.shape().iter().enumerate().rev() {
        // Coordinates within 1 keep high powers within float32's range.
        let at = |index: usize| index as f64 * spacing[axis] - center[axis];
        let unit = at(0)
            .abs()
            .max(at(length - 1).abs())
            .max(f64::MIN_POSITIVE)
            .log2()
            .ceil()
            .max(-8.0)
            .exp2();
        let powers = |base: f64| (0..=order as i32).map(move |power| base.powi(power));
        let table: Vec<_> = (0..length).flat_map(|index| powers(at(index) / unit)).collect();
        let table = converted(
            &Array::from_slice(&host, &[length, order + 1], &table)?,
            Some(sums.dtype()),
        )?;
        let rows = sums.reshape(&[sums.size() / length, length])?;
        let product = matmul::multiply(&rows, &table.to_device(sums.device())?)?;
        let product = if axis > 1 {
            product
        } else {
            converted(&product.to_device(&host)?, Some(DType::F64))?
        };
        sums = product.transpose(&[1, 0])?;
        scales = powers(unit).flat_map(|power| scales.iter().map(move |it| it * power)).collect();
    }
    Ok(sums.to_vec::<f64>()?.iter().zip(scales).map(|(sum, scale)| sum * scale).collect())
}

/// For float64 central moments with equally many along each axis, and the least side of a pixel.
#[internal_operation]
fn normalized_moments(central: &Array, unit: f64) -> Result<Array> {
    let shape = central.shape();
    if central.size() == 0 || shape.is_empty() || shape.iter().any(|&length| length != shape[0]) {
        bail!(Value, "the moments must be equally many along each axis");
    }
    let values = normalized(&central.to_vec()?, shape[0], shape.len(), unit);
    Array::from_slice(&Device::cpu(), shape, &values)
}

/// For 4 by 4 normalised moments in row-major order.
#[internal_operation]
fn hu_moments(normalized: Vec<f64>) -> Result<Vec<f64>> {
    if normalized.len() != 16 {
        bail!(Value, "Hu's moments need those of a 2D image up to the third order");
    }
    Ok(hu_invariants(&normalized))
}
