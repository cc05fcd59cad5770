//! The moments of a whole image.

use super::regions::{hu_invariants, normalized};
use crate::internal::{Arrangement, ExprInternals};
use crate::ops::common::axes::pixel_size;
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::widest_real;
use crate::{Array, DType, Device, Expr, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::matmul;
use voxmill_core::primitives::fused::power_sums::{self, Coordinates, POWERS};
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
    let sums = match center {
        Some(center) => contracted(&values, &center, order, &spacing)?,
        None => central(&values, order, &spacing)?,
    };
    Array::from_slice(&Device::cpu(), &shape, &sums)
}

/// One pass about the image's middle is enough where the centre of mass lies within a standard
/// deviation of it. From further away, shifting the moments would cancel.
fn central(values: &Array, order: usize, spacing: &[f64]) -> Result<Vec<f64>> {
    let half = |(&length, size): (&usize, &f64)| (length - 1) as f64 * size / 2.0;
    let middle: Vec<_> = values.shape().iter().zip(spacing).map(half).collect();
    let length = if (2..=4).contains(&order) { order + 1 } else { 3 };
    let mut sums = contracted(values, &middle, length - 1, spacing)?;
    let strides: Vec<_> = (0..values.ndim() as u32).rev().map(|back| length.pow(back)).collect();
    let shifts: Vec<_> = strides.iter().map(|&stride| sums[stride] / sums[0]).collect();
    let is_near =
        |(&stride, shift): (&usize, &f64)| 2.0 * shift * shift <= sums[2 * stride] / sums[0];
    if length != order + 1 || !strides.iter().zip(&shifts).all(is_near) {
        let center: Vec<_> = middle.iter().zip(shifts).map(|(at, shift)| at + shift).collect();
        return contracted(values, &center, order, spacing);
    }
    // Each round moves one more factor of every power to the new centre.
    for (stride, shift) in strides.into_iter().zip(shifts) {
        for round in 0..order {
            for index in (0..sums.len()).rev().filter(|index| index / stride % length > round) {
                sums[index] -= shift * sums[index - stride];
            }
        }
    }
    Ok(sums)
}

/// A power of two that no coordinate along an axis exceeds. In that unit, high powers stay within
/// float32's range.
fn unit_of(length: usize, center: f64, spacing: f64) -> f64 {
    let farthest = center.abs().max(((length - 1) as f64 * spacing - center).abs());
    farthest.log2().ceil().max(-8.0).exp2()
}

/// The first `count` powers along each axis, from the moments of the planes.
fn by_planes(values: &Array, center: &[f64], count: usize, spacing: &[f64]) -> Result<Vec<f64>> {
    let (shape, first) = (values.shape(), values.ndim() - 2);
    let units = [first, first + 1].map(|axis| unit_of(shape[axis], center[axis], spacing[axis]));
    let along = |which: usize| {
        let (axis, unit) = (first + which, units[which]);
        let origin = ((center[axis] / spacing[axis]) as i64).clamp(0, shape[axis] as i64 - 1);
        let shift = (origin as f64 * spacing[axis] - center[axis]) / unit;
        Coordinates { origin, step: spacing[axis] / unit, shift }
    };
    let planes = power_sums::of_planes(values, [along(0), along(1)])?;
    let cells = (0..count * count).map(|cell| (cell / count, cell % count));
    let scale = |y: usize, x: usize| units[0].powi(y as i32) * units[1].powi(x as i32);
    let scaled =
        |plane: power_sums::Sums| cells.clone().map(move |(y, x)| plane[y][x] * scale(y, x));
    let (mut sums, mut inner) =
        (Vec::from_iter(planes.into_iter().flat_map(scaled)), count * count);
    for axis in (0..first).rev() {
        let mut weighted = vec![0.0; sums.len() / shape[axis] * count];
        for (number, own) in sums.chunks(inner).enumerate() {
            let (outer, at) = (
                number / shape[axis],
                (number % shape[axis]) as f64 * spacing[axis] - center[axis],
            );
            for (power, all) in
                weighted[outer * count * inner..].chunks_mut(inner).take(count).enumerate()
            {
                all.iter_mut().zip(own).for_each(|(all, sum)| *all += sum * at.powi(power as i32));
            }
        }
        (sums, inner) = (weighted, inner * count);
    }
    Ok(sums)
}

/// Multiplies each axis by a matrix of powers. The sums that are left for the first axis are few,
/// and go to the host.
fn contracted(values: &Array, center: &[f64], order: usize, spacing: &[f64]) -> Result<Vec<f64>> {
    let (device, count) = (values.device(), order + 1);
    if count <= POWERS && values.shape().last_chunk().is_some_and(|&it| power_sums::suits(it)) {
        return by_planes(values, center, count, spacing);
    }
    let powers =
        |base: f64| std::iter::successors(Some(1.0), move |it| Some(it * base)).take(count);
    let at = |axis: usize, index: usize| index as f64 * spacing[axis] - center[axis];
    let (mut sums, mut scales) = (values.clone(), vec![1.0]);
    let first = usize::from(values.ndim() > 1);
    for (axis, &length) in values.shape().iter().enumerate().skip(first).rev() {
        let unit = unit_of(length, center[axis], spacing[axis]);
        // From the pixel nearest the centre, so that small distances keep their precision.
        let nearest = (center[axis] / spacing[axis]).round().max(0.0).min((length - 1) as f64);
        let steps = (Expr::index(0) - nearest as i64).astype(values.dtype());
        let base = steps * (spacing[axis] / unit) + at(axis, nearest as usize) / unit;
        let one = Expr::from(1.0).astype(values.dtype());
        let columns = std::iter::successors(Some(one), |it| Some(it * &base)).take(count);
        let table =
            Expr::eval_all(&Vec::from_iter(columns), device, &[length], Arrangement::Interleaved)?
                .remove(0);
        sums = matmul::multiply(&sums.reshape(&[sums.size() / length, length])?, &table)?;
        if axis > first {
            sums = sums.transpose(&[1, 0])?;
        }
        scales = powers(unit).flat_map(|power| scales.iter().map(move |it| it * power)).collect();
    }
    let sums: Vec<f64> = match sums.dtype() {
        DType::F64 => sums.to_vec()?,
        _ => sums.to_vec::<f32>()?.into_iter().map(f64::from).collect(),
    };
    if first == 0 {
        return Ok(sums.iter().zip(scales).map(|(sum, scale)| sum * scale).collect());
    }
    // The sums' axes are the powers of the image's later axes, its first axis, and the second's powers.
    let (later, mut moments) = (scales.len() / count, vec![0.0; count * scales.len()]);
    let places = Vec::from_iter((0..values.shape()[0]).map(|index| at(0, index)));
    for (rest, block) in sums.chunks(values.shape()[0] * count).enumerate() {
        for second in 0..count {
            let column = block[second..].iter().step_by(count);
            let mut terms = Vec::from_iter(column.copied());
            for power in 0..count {
                let mut lanes = [0.0; 4];
                for (terms, places) in terms.chunks_mut(4).zip(places.chunks(4)) {
                    for ((term, place), lane) in terms.iter_mut().zip(places).zip(&mut lanes) {
                        (*lane, *term) = (*lane + *term, *term * place);
                    }
                }
                moments[(power * count + second) * later + rest] = lanes.iter().sum();
            }
        }
    }
    Ok(moments.iter().zip(scales.iter().cycle()).map(|(sum, scale)| sum * scale).collect())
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
