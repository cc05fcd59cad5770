//! Thinning objects to lines.

use crate::ops::common::connectivity::as_mask;
use crate::registry::{Out, choices};
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_core::primitives::regions::thin;
use voxmill_macros::operation;

/// How [`skeletonize()`] peels objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SkeletonMethod {
    /// From two opposite corners in turn, after Zhang and Suen (1984). Not for 3D images.
    Zhang,
    /// From each side in turn, after Lee, Kashyap and Chu (1994). It leaves fewer branches.
    Lee,
}

choices!(SkeletonMethod { "zhang" => Zhang, "lee" => Lee });

/// Thins each object to lines that are one pixel wide, and keeps its holes, tunnels and cavities.
///
/// The result is the same on every device. Objects are connected through corners, and the
/// background through faces. No object vanishes, and only a line's end could still be cleared
/// without changing the topology. The lines lie close to scikit-image's, but not on the same
/// pixels.
///
/// Returns a bool mask of the input's shape.
///
/// ```pycon
/// >>> bar = vm.zeros((5, 11), "bool")
/// >>> bar[1:4, 1:10] = True
/// >>> print(vm.skeletonize(bar)[:, 4:7].astype("uint8"))
/// [[0 0 0]
///  [0 0 0]
///  [1 1 1]
///  [0 0 0]
///  [0 0 0]]
/// ```
///
/// See also `distance_transform_edt`, `binary_erosion` and `sato`.
#[operation(reach = Unbounded)]
pub fn skeletonize(
    /// An image of 1 to 3 axes. Whatever is not 0 is foreground, NaN too.
    image: &Array,
    /// The order of peeling: by default `zhang`, and `lee` for an image of 3 axes.
    #[param(keyword)]
    method: Option<SkeletonMethod>,
    out: Out,
) -> Result<Array> {
    let is_volume = image.ndim() == 3;
    let is_zhang = method.map_or(!is_volume, |method| method == SkeletonMethod::Zhang);
    if is_zhang && is_volume {
        bail!(Value, "method is \"zhang\", and must be \"lee\" for an image of 3 axes");
    }
    thin::skeleton(&as_mask(image)?, is_zhang)
}
