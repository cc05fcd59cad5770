//! The region of like pixels around a point.

use crate::ops::common::connectivity::{Steps, adjacency};
use crate::ops::common::pixels::Pixels;
use crate::registry::Out;
use crate::{Array, Index, PerAxis, Result, Scalar};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_macros::operation;

/// Finds the pixels that are connected to a point through pixels of about its value.
///
/// NaN is like nothing, so a point on it is found alone.
///
/// Returns a bool mask of the image's shape.
///
/// ```pycon
/// >>> print(vm.flood([10, 12, 11, 90, 10], 0, tolerance=5).astype("uint8"))
/// [1 1 1 0 0]
/// ```
///
/// See also `flood_fill`, `label` and `apply_hysteresis_threshold`.
#[operation(temporaries = 5, reach = Whole, voxel_size = Kept)]
pub fn flood(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The point's index along each axis. A negative one counts from the end.
    seed_point: PerAxis<i64>,
    /// An array with odd lengths that is non-zero on its middle pixel's neighbours.
    #[param(keyword, host)]
    footprint: Option<&Array>,
    /// Without `footprint`, along how many axes at once a step may go. By default along all.
    #[param(Positive)]
    connectivity: Option<usize>,
    /// How far a value may be from the point's.
    #[param(default = 0, NonNegative)]
    tolerance: f64,
    out: Out,
) -> Result<Array> {
    let steps = match (footprint, connectivity) {
        (None, Some(connectivity)) => Steps(adjacency(image, connectivity)?.offsets()),
        _ => Steps::from_middle(image, footprint)?,
    };
    let (point, mut place) = (seed_point.expand(image.ndim(), "seed_point")?, 0);
    for (&index, &length) in point.iter().zip(image.shape()) {
        if !(-(length as i64)..length as i64).contains(&index) {
            let shape = Shape(image.shape());
            bail!(Index, "seed_point is {point:?}, and must lie in the image's shape {shape}");
        }
        place = place * length as i64 + index.rem_euclid(length as i64);
    }
    let value =
        min_max(&image.slice(&Vec::from_iter(point.iter().map(|&it| Index::At(it as isize))))?)?.0;
    let [low, high] = [-tolerance, tolerance].map(|by| {
        match value.to_i128().zip(image.dtype().integer_range()) {
            Some((whole, (least, most))) => {
                Scalar::Int(whole.saturating_add(by as i128).clamp(least, most))
            }
            None => (value.to_f64() + by).into(),
        }
    });
    let pixels = Pixels::of(image);
    let seed = pixels.position().eq(place);
    let masks = pixels.eval_each(&[image.ge(low) & image.le(high) | &seed, seed])?;
    steps.reached(&masks[0], &masks[1])
}

/// Paints the pixels that `flood` finds.
///
/// Returns a copy of the image with those pixels changed.
///
/// ```pycon
/// >>> print(vm.flood_fill([10, 12, 11, 90, 10], 0, 0, tolerance=5))
/// [ 0  0  0 90 10]
/// ```
///
/// See also `flood` and `binary_fill_holes`.
#[operation(temporaries = 5, reach = Whole, voxel_size = Kept)]
pub fn flood_fill(
    /// The image, of 1 to 3 axes.
    image: &Array,
    /// The point's index along each axis. A negative one counts from the end.
    seed_point: PerAxis<i64>,
    /// The value to paint, which must fit the image's type.
    new_value: Scalar,
    /// An array with odd lengths that is non-zero on its middle pixel's neighbours.
    #[param(keyword, host)]
    footprint: Option<&Array>,
    /// Without `footprint`, along how many axes at once a step may go. By default along all.
    #[param(Positive)]
    connectivity: Option<usize>,
    /// How far a value may be from the point's.
    #[param(default = 0, NonNegative)]
    tolerance: f64,
    out: Out,
) -> Result<Array> {
    let paint = Array::full(image.device(), &[], new_value, image.dtype())?;
    let call = flood(image, seed_point).tolerance(tolerance);
    let call = footprint.into_iter().fold(call, |call, it| call.footprint(it));
    let found = connectivity.into_iter().fold(call, |call, it| call.connectivity(it)).run()?;
    found.ne(false).select(paint, image).eval()
}
