//! Measurements of labelled regions.

use super::axes::pixel_size;
use crate::registry::choices;
use crate::{Array, PerAxis, Result, Table};
use voxmill_core::primitives::measure::{self, Count, Quantity, Real};
use voxmill_macros::operation;

/// Something that [`regionprops_table()`] measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Property {
    /// The region's id.
    Label,
    /// Its length, area or volume.
    Area,
    /// The mean position of its pixels, one column an axis.
    Centroid,
    /// In pixels, its first index along each axis and then one past its last.
    Bbox,
    /// The mean intensity.
    IntensityMean,
    /// The least intensity.
    IntensityMin,
    /// The greatest intensity.
    IntensityMax,
    /// The intensities' standard deviation, as a population's.
    IntensityStd,
}

choices!(Property {
    "label" => Label,
    "area" => Area,
    "centroid" => Centroid,
    "bbox" => Bbox,
    "intensity_mean" => IntensityMean,
    "intensity_min" => IntensityMin,
    "intensity_max" => IntensityMax,
    "intensity_std" => IntensityStd,
});

impl Property {
    /// The property's columns, for pixels of this size.
    fn columns(self, spacing: &[f64]) -> Vec<(String, Quantity)> {
        let single = |name: &str, what| vec![(name.to_owned(), Quantity::Real(what, 1.0))];
        let numbered = |name: &str, quantities: &mut dyn Iterator<Item = Quantity>| {
            quantities.enumerate().map(|(index, what)| (format!("{name}-{index}"), what)).collect()
        };
        let axes = || 3 - spacing.len()..3;
        match self {
            Self::Label => vec![("label".into(), Quantity::Count(Count::Label))],
            Self::Area => {
                vec![("area".into(), Quantity::Real(Real::Area, spacing.iter().product()))]
            }
            Self::Centroid => {
                let centroid = |(axis, &step)| Quantity::Real(Real::Centroid(axis), step);
                numbered("centroid", &mut axes().zip(spacing).map(centroid))
            }
            Self::Bbox => {
                let limits = axes().map(Count::Start).chain(axes().map(Count::End));
                numbered("bbox", &mut limits.map(Quantity::Count))
            }
            Self::IntensityMean => single("intensity_mean", Real::Mean),
            Self::IntensityMin => single("intensity_min", Real::Min),
            Self::IntensityMax => single("intensity_max", Real::Max),
            Self::IntensityStd => single("intensity_std", Real::Deviation),
        }
    }
}

/// Measures every labelled region, into a table on the host.
///
/// There is one row for each positive label that occurs, in increasing order. A property with
/// several values has a column for each, such as `centroid-0` and `centroid-1`. `bbox` holds the
/// first index along each axis and then one past the last, always in pixels. A region with a NaN
/// has NaN for its intensity properties.
#[operation(reach = Whole)]
pub fn regionprops_table(
    /// Integer labels of 1 to 3 axes, with ids below 2 to the 32.
    label_image: &Array,
    /// An image of the same shape, for the intensity properties.
    intensity_image: Option<&Array>,
    /// What to measure.
    #[param(default = ["label", "bbox"])]
    properties: Vec<Property>,
    /// The size of a pixel, which scales `area` and `centroid`.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    let spacing = pixel_size(label_image, &spacing)?;
    let distinct =
        properties.iter().enumerate().filter(|(index, it)| !properties[..*index].contains(it));
    let (names, quantities): (Vec<_>, Vec<_>) =
        distinct.flat_map(|(_, it)| it.columns(&spacing)).unzip();
    let columns = measure::measure(label_image, intensity_image, &quantities)?;
    Ok(Table { names, columns: columns.into() })
}
