//! Measurements of labelled regions.

use super::Property;
use crate::ops::common::axes::{pixel_size, slice_at};
use crate::{Array, PerAxis, Result, Table};
use voxmill_core::primitives::regions::measure::measure;
use voxmill_macros::operation;

/// Measures every labelled region.
///
/// A property with several values has a column for each, such as `centroid-0` and `centroid-1`.
/// Only what is asked for is computed.
///
/// - Position and size: `label`, `area`, `num_pixels`, `centroid`, `bbox` (the first index along each
///   axis, then one past the last), `area_bbox`, `extent` and `equivalent_diameter_area`.
/// - Intensity: `intensity_mean`, `intensity_min`, `intensity_max`, `intensity_std`, `intensity_sum`,
///   `intensity_median` and `centroid_weighted`. A region with a NaN has NaN for all of them.
/// - Second moments: `axis_major_length` and `axis_minor_length`; in 2D and 3D `inertia_tensor` and
///   `inertia_tensor_eigvals`; in 2D `eccentricity` and `orientation`. That is the angle from the
///   first axis to the major one, above -π/2 and up to π/2, and -π/4 if there is no major axis.
/// - Convex hull, in 2D: `area_convex`, `solidity` and `feret_diameter_max`.
/// - Boundary: `perimeter` and `perimeter_crofton` in 2D, and `surface_area` in 3D. It includes holes
///   and the image's edge. Where pixels are not square, `perimeter` is `perimeter_crofton`.
///
/// `perimeter_crofton` and `surface_area` count crossings in 4 or 13 directions, which are chosen
/// and weighted for the spacing. At anisotropies from 1 to 10, on shapes with semi-axes of 6 to 12
/// of the coarsest steps, they were within 2.5% for discs, ellipses, balls and ellipsoids. Tilted
/// boxes were from 8% low to 3% high, and boxes along the axes up to 8% low in 2D and 12% in 3D. A
/// ball of radius 3 was up to 6% low, and anything thinner than the coarsest step is far too low.
///
/// Returns a table with one row for each positive label that occurs, in increasing order. In
/// Python, a table is a dict of NumPy columns. `label`, `bbox` and `num_pixels` are int64, and the
/// others float64.
///
/// ```pycon
/// >>> labels, image = [[1, 1, 0], [2, 2, 2]], [[10, 20, 0], [5, 6, 7]]
/// >>> table = vm.regionprops_table(labels, image, ["label", "area", "intensity_mean"])
/// >>> print(table["label"], table["area"], table["intensity_mean"])
/// [1 2] [2. 3.] [15.  6.]
/// ```
///
/// See also `label`, `keep_labels` and `property_map`.
#[operation(reach = Passes)]
pub fn regionprops_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    label_image: &Array,
    /// An image of the same shape, for the intensity properties. It may have a last axis of channels,
    /// and each of those properties then has a column per channel.
    intensity_image: Option<&Array>,
    /// What to measure.
    #[param(default = ["label", "bbox"])]
    properties: Vec<Property>,
    /// The size of a pixel. With it, every position and size but `bbox` and `num_pixels` is in its unit.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let (spacing, ndim) = (pixel_size(label_image, &spacing)?, label_image.ndim());
    let channels = intensity_image.and_then(|image| match image.shape().split_last() {
        Some((&count @ 1.., shape)) if shape == label_image.shape() => Some(count),
        _ => None,
    });
    // Each column's name and channel, and each channel's quantities. The first has the geometry too.
    let (mut columns, mut quantities) = (Vec::new(), vec![Vec::new(); channels.unwrap_or(1)]);
    let distinct =
        properties.iter().enumerate().filter(|(index, it)| !properties[..*index].contains(it));
    for (_, property) in distinct {
        for (name, quantity) in property.columns(ndim)? {
            let count = channels.filter(|_| quantity.needs_intensity());
            for (channel, quantities) in quantities.iter_mut().enumerate().take(count.unwrap_or(1))
            {
                columns
                    .push((count.map_or(name.clone(), |_| format!("{name}-{channel}")), channel));
                quantities.push(quantity);
            }
        }
    }
    let mut measured = Vec::new();
    for (channel, quantities) in quantities.iter().enumerate() {
        let intensity = match intensity_image {
            _ if channel > 0 && quantities.is_empty() => break,
            Some(image) if channels.is_some() => Some(slice_at(image, ndim, channel)?),
            image => image.cloned(),
        };
        measured.push(measure(label_image, intensity.as_ref(), &spacing, quantities)?.into_iter());
    }
    Ok(Table::new(
        columns.into_iter().filter_map(|(name, channel)| Some((name, measured[channel].next()?))),
    ))
}
