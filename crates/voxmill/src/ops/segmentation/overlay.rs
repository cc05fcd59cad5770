//! A picture of labels on their image.

use super::picture::Picture;
use crate::internal::RawBytes;
use crate::ops::common::axes::pixel_size;
use crate::ops::common::label_inputs::checked_labels;
use crate::ops::common::operands::ensure_shape;
use crate::{Array, DType, PerAxis, Property, Result, Table, regionprops_table};
use voxmill_base::bail;
use voxmill_core::tiling::is_planned_ahead;
use voxmill_macros::operation;

/// Draws the outlines of labels on an image, as `voxmill segment` does.
///
/// A stack is shown as a section along y and x, with one along z and x below it and one along y and
/// z beside it. A pipeline writes the picture of its first time point as a PNG file, with the
/// channels side by side if it has one for each. The picture is finished on the host.
///
/// Returns a uint8 picture, with red, green and blue along its last axis.
///
/// ```pycon
/// >>> labels = np.pad(np.ones((4, 4), int), 2)
/// >>> print(vm.draw_overlay(labels, 100 * labels).shape)
/// (8, 8, 3)
/// ```
///
/// See also `find_boundaries`, `label` and `detect_spots`.
#[operation(reach = Passes, gives = Picture, voxel_size = Unknown)]
pub fn draw_overlay(
    /// Labels or a mask, of 2 or 3 axes.
    labels: &Array,
    /// An image of the same shape, which is shown in grey.
    image: &Array,
    /// A table of positions to put rings around, as `detect_spots` gives it.
    #[param(keyword)]
    spots: Option<&Table>,
    /// The size of a pixel, for the proportions of a stack and the positions of the spots.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Array> {
    ensure_shape("labels", Some(labels), image)?;
    if !(2..=3).contains(&image.ndim()) || image.size() == 0 {
        bail!(Value, "image must have 2 or 3 axes, and at least one pixel");
    }
    if is_planned_ahead(labels)? {
        bail!(Tiling, "cannot be run on chunks, since what it reads depends on the labels");
    }
    let mut picture = Picture::of(vec![image.clone()], &pixel_size(image, &spacing)?);
    if let Some(spots) = spots {
        for axis in 0..image.ndim() {
            crate::ops::measure::column_of(spots, "spots", &format!("position-{axis}"))?;
        }
        picture.mark(spots);
    }
    let labels = checked_labels("labels", labels)?.astype(DType::U32).eval()?;
    let boxes = regionprops_table(&labels).properties([Property::Bbox]).run()?;
    let drawn = picture.drawn(&labels, &boxes)?.0;
    Array::from_bytes(image.device(), &drawn.shape, DType::U8, &drawn.data)
}
