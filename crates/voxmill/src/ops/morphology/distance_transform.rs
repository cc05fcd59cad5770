//! Distances to the background.

use crate::ops::common::axes::pixel_size;
use crate::ops::common::connectivity::as_mask;
use crate::registry::{Convert, Either, Out};
use crate::{Array, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::regions::distance;
use voxmill_macros::operation;

/// The exact Euclidean distance from each pixel to the nearest one that is 0.
///
/// The distances are the same on every device. Of equally near pixels, the indices name the first
/// in raster order. An image with no background gives infinity, and indices of -1.
///
/// Squared distances are compared as integers. That is exact where the pixel sizes have a simple
/// ratio, such as 2 to 0.65. Any other ratio is first rounded to float32's precision.
///
/// Returns the distances as float32, or the indices, or a tuple of both. The indices are int32,
/// with a new first axis that has one entry for each of the image's axes.
///
/// ```pycon
/// >>> print(vm.distance_transform_edt([0, 1, 1, 1, 1, 1, 0], spacing=0.5))
/// [0.  0.5 1.  1.5 1.  0.5 0. ]
/// ```
///
/// See also `watershed`, `expand_labels` and `skeletonize`.
#[operation(temporaries = 5, reach = Unbounded, run = Array)]
pub fn distance_transform_edt(
    /// An image of 1 to 3 axes. Whatever is not 0 is foreground, NaN too.
    input: &Array,
    /// The size of a pixel. With it, distances are in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// Whether to give the distances.
    #[param(default = true, changes_result)]
    return_distances: bool,
    /// Whether to give the nearest background pixel's indices, after the distances if both are asked for.
    #[param(default = false, changes_result)]
    return_indices: bool,
    #[param(keyword)] out: Out,
) -> Result<Either<Array, (Array, Array)>> {
    if !return_distances && !return_indices {
        bail!(Value, "return_distances and return_indices are false, and one must be true");
    }
    let spacing = pixel_size(input, &spacing)?;
    Ok(match distance::euclidean(&as_mask(input)?, &spacing, return_indices)? {
        (distances, Some(indices)) if return_distances => Either::Second((distances, indices)),
        (_, Some(only)) | (only, None) => Either::First(only),
    })
}

impl DistanceTransformEdt {
    /// Runs the operation, and gives the distances and the nearest background pixel's indices.
    ///
    /// ```
    /// use voxmill::{Array, Device, distance_transform_edt, local_maxima};
    ///
    /// let mask = Array::from_slice(&Device::cpu(), &[5], &[0u8, 1, 1, 1, 0])?;
    /// let (distances, nearest) = distance_transform_edt(&mask).spacing(2.0).run_with_indices()?;
    /// assert_eq!(distances.to_vec::<f32>()?, [0.0, 2.0, 4.0, 2.0, 0.0]);
    /// assert_eq!(nearest.to_vec::<i32>()?, [0, 0, 0, 4, 4]);
    /// assert_eq!(local_maxima(&distances).run_as_indices()?[0].to_vec::<i64>()?, [2]);
    /// # Ok::<(), voxmill::Error>(())
    /// ```
    pub fn run_with_indices(self) -> Result<(Array, Array)> {
        Convert::from_checked(self.0.with_named("return_indices", true).run()?)
    }
}
