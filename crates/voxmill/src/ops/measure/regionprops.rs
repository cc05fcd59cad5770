//! Measurements of labelled regions.

use super::Property;
use super::regions::RunTable;
use crate::internal::Deferral;
use crate::ops::common::axes::{pixel_size, slice_at};
use crate::{Array, PerAxis, Result, Table};
use voxmill_base::bail;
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
/// - Higher moments: `moments`, `moments_central`, `moments_normalized` and, in 2D, `moments_hu`. They
///   go up to the third power along each axis, from the first corner of the bounding box, as does
///   `centroid_local`. With the intensities as weights they are `moments_weighted`,
///   `moments_weighted_central`, `moments_weighted_normalized`, `moments_weighted_hu` and
///   `centroid_weighted_local`.
/// - Holes: `area_filled`, and `euler_number`, which is the number of pieces less that of holes, or
///   in 3D less tunnels and plus cavities. For `euler_number`, pixels of the region that share a corner
///   are joined. For `area_filled`, a gap is no hole if it leads out through a corner.
/// - Convex hull, in 2D and 3D: `area_convex`, `solidity` and `feret_diameter_max`.
/// - Boundary: `perimeter` and `perimeter_crofton` in 2D, and `surface_area` in 3D. It includes holes
///   and the image's edge. Where pixels are not square, `perimeter` is `perimeter_crofton`.
///
/// The higher moments, the holes and the hull in 3D need the whole image, so a tiled run refuses them.
///
/// `perimeter_crofton` and `surface_area` count crossings in 4 or 13 directions, which are chosen
/// and weighted for the spacing. At anisotropies from 1 to 10, on shapes with semi-axes of 6 to 12
/// of the coarsest steps, they were within 2.5% for discs, ellipses, balls and ellipsoids. Tilted
/// boxes were from 8% low to 3% high, and boxes along the axes up to 8% low in 2D and 12% in 3D. A
/// ball of radius 3 was up to 6% low, and anything thinner than the coarsest step is far too low.
///
/// Returns a table with one row for each positive label that occurs, in increasing order. In
/// Python, a table is a dict of NumPy columns. `label`, `bbox`, `num_pixels` and `euler_number` are int64, and the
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
    // Each channel, with the ending of its columns' names.
    let channels = match intensity_image.map(|image| (image, image.shape().split_last())) {
        Some((image, Some((&count @ 1.., shape)))) if shape == label_image.shape() => {
            let channel = |at| Ok((format!("-{at}"), slice_at(image, ndim, at)?));
            (0..count).map(channel).collect::<Result<_>>()?
        }
        other => Vec::from_iter(other.map(|it| (String::new(), it.0.clone()))),
    };
    // Each property's columns with their channels, and each channel's quantities. The first has the
    // geometry too.
    let (mut plans, mut quantities) = (Vec::new(), vec![Vec::new(); channels.len().max(1)]);
    let distinct =
        properties.iter().enumerate().filter(|(index, it)| !properties[..*index].contains(it));
    for (_, &property) in distinct {
        let mut columns = Vec::new();
        for (name, quantity) in property.columns(ndim)? {
            let own = channels.iter().filter(|_| quantity.needs_intensity());
            let names: Vec<_> = own.map(|it| format!("{name}{}", it.0)).collect();
            for (channel, name) in
                if names.is_empty() { vec![name] } else { names }.into_iter().enumerate()
            {
                columns.push((name, channel));
                quantities[channel].push(quantity);
            }
        }
        if columns.is_empty()
            && intensity_image.into_iter().chain([label_image]).any(Array::is_deferred)
        {
            bail!(Tiling, "cannot be run tile by tile with the property {}", property.name());
        }
        plans.push((property, columns));
    }
    // The first channel's call also checks the arguments.
    let mut measured = Vec::new();
    for (channel, quantities) in quantities.iter().enumerate() {
        if channel == 0 || !quantities.is_empty() {
            let intensity = channels.get(channel).map(|it| &it.1);
            measured.push(measure(label_image, intensity, &spacing, quantities)?.into_iter());
        }
    }
    let (mut table, mut by_runs) = (Vec::new(), None);
    for (property, columns) in plans {
        if columns.is_empty() {
            let runs = match &mut by_runs {
                Some(runs) => runs,
                none => none.insert(RunTable::new(label_image, &channels, &spacing)?),
            };
            table.extend(runs.columns(property)?);
        }
        table.extend(
            columns
                .into_iter()
                .filter_map(|(name, channel)| Some((name, measured[channel].next()?))),
        );
    }
    Ok(Table::new(table))
}
