//! Flooding an image from markers.

use super::label;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::connectivity::adjacency;
use crate::ops::common::label_inputs::checked_labels;
use crate::ops::common::operands::ensure_shape;
use crate::ops::morphology::local_minima;
use crate::registry::Out;
use crate::{Array, DType, Expr, PerAxis, Result};
use voxmill_core::primitives::regions;
use voxmill_core::primitives::sequential::flood::{self, Flooding};
use voxmill_core::tiling::with_overlap;
use voxmill_macros::{internal_operation, operation};

/// Floods an image from markers, low pixels first, and gives each pixel the label that reaches it.
///
/// The labels are the same on every device. A pixel that no marker can reach gets 0. NaN counts as
/// outside the mask.
///
/// A pixel follows the neighbour that is flooded at the lowest level. Of several it follows the one
/// whose next few steps toward its marker fall soonest, then the nearest, then the first in raster
/// order. A plateau, or a basin that has no marker and fills to its rim, is split by the distance
/// within it to the pixels where water enters. Of equally near ones a marker wins, and then the
/// first in raster order. That distance adds up steps, each of which counts its longest side and a
/// third of the others, to a fifteenth of a pixel.
///
/// With `compactness` or `watershed_line`, pixels are flooded one at a time in scikit-image's order.
/// That runs on one core of the host for every device, and is much slower.
///
/// Returns uint32 labels in the image's shape, with the markers' ids.
///
/// ```pycon
/// >>> heights = [0, 1, 2, 3, 9, 2, 0]
/// >>> print(vm.watershed(heights, markers=[1, 0, 0, 0, 0, 0, 2]))
/// [1 1 1 1 2 2 2]
/// ```
///
/// See also `distance_transform_edt`, `h_minima` and `voronoi_otsu`.
#[operation(reach = Passes)]
pub fn watershed(
    /// The heights, of 1 to 3 axes and fewer than 2³² - 1 pixels.
    image: &Array,
    /// Labels that fit uint32, with 0 where there is no marker. By default each of the image's
    /// local minima is one, numbered in raster order. Those outside the mask are left out.
    markers: Option<&Array>,
    /// Along how many axes at once a step to a neighbour may go.
    #[param(default = 1, Positive)]
    connectivity: usize,
    /// An array that is non-zero where water may go, by default everywhere.
    #[param(keyword)]
    mask: Option<&Array>,
    /// The size of a pixel, for the distances on plateaus.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
    /// What each unit of distance from its marker adds to a pixel's height. More gives more regular basins.
    #[param(default = 0, NonNegative)]
    compactness: f64,
    /// Whether a line of 0 parts the basins.
    #[param(default = false)]
    watershed_line: bool,
    out: Out,
) -> Result<Array> {
    adjacency(image, connectivity)?;
    let spacing = pixel_size(image, &spacing)?;
    let mut inside = mask.map_or(Expr::from(true), |mask| mask.astype(DType::Bool));
    if image.dtype().is_float() {
        inside = inside & !image.isnan();
    }
    ensure_shape("mask", mask, image)?;
    ensure_shape("markers", markers, image)?;
    let marks_every_basin = markers.is_none() && mask.is_none();
    let markers = match markers {
        Some(markers) => checked_labels("markers", markers)?.clone(),
        None => {
            let mut minima = local_minima(image).connectivity(connectivity).run()?;
            if let Some(mask) = mask {
                minima = (&minima & mask.astype(DType::Bool)).eval()?;
            }
            label(&minima).connectivity(connectivity).run()?
        }
    };
    // The comparison gives the mask the image's shape, whether that is deferred or not.
    let inside = (inside & markers.eq(&markers)).eval()?;
    let size = image.size();
    with_overlap(&[image, &markers, &inside], 12, move |it| {
        // A tile's edge may part a basin from its marker.
        let marks_every_basin = marks_every_basin && it[0].size() == size;
        let markers = (&(it[1].astype(DType::U32) * &it[2]).eval()?, marks_every_basin);
        if compactness == 0.0 && !watershed_line {
            return regions::watershed::watershed(&it[0], markers, &it[2], connectivity, &spacing);
        }
        let steps = adjacency(&it[0], connectivity)?.offsets().concat();
        flooded_in_order(
            &it[0],
            markers.0,
            &it[2],
            steps,
            spacing.clone(),
            compactness,
            watershed_line,
        )?
        .astype(DType::U32)
        .eval()
    })
}

/// As int64. `steps` holds z, y and x of each step to a neighbour, in raster order.
#[internal_operation]
fn flooded_in_order(
    image: &Array,
    markers: &Array,
    inside: &Array,
    steps: Vec<i64>,
    spacing: Vec<f64>,
    compactness: f64,
    has_lines: bool,
) -> Result<Array> {
    let mut steps = steps.as_chunks::<3>().0.to_vec();
    steps.sort_by_key(|step| step.iter().map(|it| it * it).sum::<i64>());
    let spacing =
        [3, 2, 1].map(|back| spacing.len().checked_sub(back).map_or(1.0, |it| spacing[it]));
    flood::watershed(
        image,
        markers,
        inside,
        &Flooding { steps: &steps, compactness, spacing, has_lines },
    )
}
