//! Convex hulls of masks.

use crate::ops::common::pixels::Pixels;
use crate::ops::measure::regions::{Outline, Regions, Run, hull_runs, painted};
use crate::ops::segmentation::label;
use crate::{Array, DType, Device, Result};
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::operation;

/// Fills the smallest convex shape around all non-zero pixels.
///
/// That is the shape of a rubber band, or in 3D of a tight skin. A pixel belongs to it if its centre
/// does. The arithmetic is exact.
///
/// Returns a bool mask of the image's shape.
///
/// ```pycon
/// >>> print(vm.convex_hull_image([[1, 0, 0], [0, 0, 0], [1, 0, 1]]).astype("uint8"))
/// [[1 0 0]
///  [1 1 0]
///  [1 1 1]]
/// ```
///
/// See also `convex_hull_object` and `binary_fill_holes`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn convex_hull_image(
    /// A mask of 1 to 3 axes.
    image: &Array,
    /// Whether the shape goes around the middles of the pixels' sides. Otherwise it goes around
    /// their centres, and is empty if it has no area, or in 3D no volume.
    #[param(default = true)]
    offset_coordinates: bool,
    /// Whether pixels whose centres lie exactly on its outline belong to it.
    #[param(keyword, default = true)]
    include_borders: bool,
) -> Result<Array> {
    let outline = Outline { around_sides: offset_coordinates, is_closed: include_borders };
    painted(image, hull_runs(&row_spans(image)?, image.ndim(), outline).iter())
}

/// From the first to the last non-zero pixel of each row that has one.
fn row_spans(image: &Array) -> Result<Vec<Run>> {
    let [_, height, width] = Regions::extent_of(image)?;
    if image.size() == 0 {
        return Ok(Vec::new());
    }
    let (pixels, is_set) = (Pixels::of(image), image.ne(0));
    let dtype = if width <= u16::MAX.into() { DType::U16 } else { DType::I32 };
    let x = pixels.index(image.ndim() - 1);
    let distances = [width as i64 - x, x + 1].map(|it| is_set.select(it, 0).astype(dtype));
    let farthest = reduce::along(&pixels.eval_planes(&distances)?, &[image.ndim()], Fold::Maximum)?;
    let farthest: Vec<i32> =
        farthest.to_device(&Device::cpu())?.astype(DType::I32).eval()?.to_vec()?;
    let (from_end, ends) = farthest.split_at(farthest.len() / 2);
    let span = |(row, (&from_end, &end)): (usize, (&i32, &i32))| Run {
        z: (row / height) as i32,
        y: (row % height) as i32,
        start: width as i32 - from_end,
        end,
    };
    Ok(from_end.iter().zip(ends).enumerate().map(span).filter(|it| it.end > 0).collect())
}

/// Replaces each connected object by the smallest convex shape around it.
///
/// The shapes are those of `convex_hull_image`. Those of separate objects may overlap and merge.
/// The objects' outlines go to the host, which finds the shapes.
///
/// Returns a bool mask of the image's shape.
///
/// ```pycon
/// >>> print(vm.convex_hull_object([[1, 0, 1, 0, 1], [1, 1, 1, 0, 1]]).astype("uint8"))
/// [[1 1 1 0 1]
///  [1 1 1 0 1]]
/// ```
///
/// See also `convex_hull_image` and `regionprops_table`.
#[operation(reach = Whole, voxel_size = Kept)]
pub fn convex_hull_object(
    /// A mask of 1 to 3 axes, or labels, of which each value forms its own objects.
    image: &Array,
    /// Along how many axes at once two neighbours may differ. By default along all.
    #[param(keyword, Positive)]
    connectivity: Option<usize>,
) -> Result<Array> {
    let objects = if image.dtype().is_float() { image.ne(0).eval()? } else { image.clone() };
    let labels = label(&objects).connectivity(connectivity.unwrap_or(image.ndim())).run()?;
    let hulls =
        Regions::of(&labels)?.each(|_, runs| hull_runs(runs, image.ndim(), Outline::USUAL))?;
    painted(image, hulls.iter().flatten())
}
