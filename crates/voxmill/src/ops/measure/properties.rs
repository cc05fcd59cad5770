//! The properties of regions, and their columns.

use crate::Result;
use crate::registry::{Convert, choices};
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::{Count, Quantity, Real};

/// Something that [`regionprops_table()`](super::regionprops_table()) measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Property {
    /// The region's id.
    Label,
    /// Its length, area or volume.
    Area,
    /// The mean position of its pixels, one column per axis.
    Centroid,
    /// In pixels, its first index along each axis and then one past its last.
    Bbox,
    /// The number of its pixels.
    NumPixels,
    /// The size of its bounding box.
    AreaBbox,
    /// Its share of its bounding box.
    Extent,
    /// The diameter of the disc or ball of its size.
    EquivalentDiameterArea,
    /// The mean position of its pixels, weighted by their intensities.
    CentroidWeighted,
    /// The mean intensity.
    IntensityMean,
    /// The least intensity.
    IntensityMin,
    /// The greatest intensity.
    IntensityMax,
    /// The intensities' standard deviation, as a population's.
    IntensityStd,
    /// The sum of the intensities.
    IntensitySum,
    /// The middle intensity, or the mean of the middle two.
    IntensityMedian,
    /// The longest axis of the ellipse or ellipsoid with its second moments.
    AxisMajorLength,
    /// The shortest axis of that.
    AxisMinorLength,
    /// In 2D and 3D, its inertia tensor about the centroid, for a mass of 1.
    InertiaTensor,
    /// That tensor's eigenvalues, from the greatest down.
    InertiaTensorEigvals,
    /// In 2D, the distance between the ellipse's foci over its major axis.
    Eccentricity,
    /// In 2D, the angle from the first axis to the ellipse's major axis, in radians.
    Orientation,
    /// In 2D and 3D, the size of the pixels in its convex hull.
    AreaConvex,
    /// In 2D and 3D, its share of those.
    Solidity,
    /// In 2D and 3D, the longest distance across those.
    FeretDiameterMax,
    /// In 2D, the length of a line through its border pixels.
    Perimeter,
    /// In 2D, the length of its boundary by Crofton's formula.
    PerimeterCrofton,
    /// In 3D, the area of its boundary by Crofton's formula.
    SurfaceArea,
    /// Its centroid, from the first corner of its bounding box.
    CentroidLocal,
    /// The same, weighted by the intensities.
    CentroidWeightedLocal,
    /// Its pieces less its holes; in 3D, less its tunnels and plus its cavities.
    EulerNumber,
    /// Its size with its holes filled.
    AreaFilled,
    /// Its moments about the first corner of its bounding box, to the third power along each axis.
    Moments,
    /// The same about its centroid.
    MomentsCentral,
    /// Those, made independent of its size.
    MomentsNormalized,
    /// In 2D, Hu's seven combinations of those, which are independent of rotation too.
    MomentsHu,
    /// Its moments, weighted by the intensities.
    MomentsWeighted,
    /// The same about its weighted centroid.
    MomentsWeightedCentral,
    /// Those, made independent of its size.
    MomentsWeightedNormalized,
    /// In 2D, Hu's seven combinations of those.
    MomentsWeightedHu,
}

choices!(Property {
    "label" => Label,
    "area" => Area,
    "centroid" => Centroid,
    "bbox" => Bbox,
    "num_pixels" => NumPixels,
    "area_bbox" => AreaBbox,
    "extent" => Extent,
    "equivalent_diameter_area" => EquivalentDiameterArea,
    "centroid_weighted" => CentroidWeighted,
    "intensity_mean" => IntensityMean,
    "intensity_min" => IntensityMin,
    "intensity_max" => IntensityMax,
    "intensity_std" => IntensityStd,
    "intensity_sum" => IntensitySum,
    "intensity_median" => IntensityMedian,
    "axis_major_length" => AxisMajorLength,
    "axis_minor_length" => AxisMinorLength,
    "inertia_tensor" => InertiaTensor,
    "inertia_tensor_eigvals" => InertiaTensorEigvals,
    "eccentricity" => Eccentricity,
    "orientation" => Orientation,
    "area_convex" => AreaConvex,
    "solidity" => Solidity,
    "feret_diameter_max" => FeretDiameterMax,
    "perimeter" => Perimeter,
    "perimeter_crofton" => PerimeterCrofton,
    "surface_area" => SurfaceArea,
    "centroid_local" => CentroidLocal,
    "centroid_weighted_local" => CentroidWeightedLocal,
    "euler_number" => EulerNumber,
    "area_filled" => AreaFilled,
    "moments" => Moments,
    "moments_central" => MomentsCentral,
    "moments_normalized" => MomentsNormalized,
    "moments_hu" => MomentsHu,
    "moments_weighted" => MomentsWeighted,
    "moments_weighted_central" => MomentsWeightedCentral,
    "moments_weighted_normalized" => MomentsWeightedNormalized,
    "moments_weighted_hu" => MomentsWeightedHu,
});

impl Property {
    pub(super) fn name(self) -> String {
        self.into_value().to_string().replace('"', "")
    }

    /// The property's columns for an image of `ndim` axes, and their names. It has none here if it
    /// is measured from runs.
    pub(super) fn columns(self, ndim: usize) -> Result<Vec<(String, Quantity)>> {
        use Property::*;
        let name = self.name();
        let (exists, allowed) = match self {
            InertiaTensor | InertiaTensorEigvals | AreaConvex | Solidity | FeretDiameterMax => {
                (ndim > 1, "2D and 3D")
            }
            Eccentricity | Orientation | MomentsHu | MomentsWeightedHu => (ndim == 2, "2D"),
            Perimeter | PerimeterCrofton => (ndim == 2, "2D (3D has surface_area)"),
            SurfaceArea => (ndim == 3, "3D (2D has perimeter)"),
            _ => (true, ""),
        };
        if !exists {
            bail!(Value, "the labels are {ndim}D, and {name} exists only in {allowed}");
        }
        let first = 3 - ndim;
        let single = |real| vec![(name.clone(), Quantity::Real(real))];
        let several = |count, quantity: &dyn Fn(usize) -> Quantity| {
            (0..count).map(|index| (format!("{name}-{index}"), quantity(index))).collect()
        };
        Ok(match self {
            Label => vec![(name, Quantity::Count(Count::Label))],
            NumPixels => vec![(name, Quantity::Count(Count::Pixels))],
            Bbox => several(2 * ndim, &|index| {
                let limit = if index < ndim { Count::Start } else { Count::End };
                Quantity::Count(limit(first + index % ndim))
            }),
            Centroid => several(ndim, &|axis| Quantity::Real(Real::Centroid(first + axis))),
            CentroidWeighted => {
                several(ndim, &|axis| Quantity::Real(Real::WeightedCentroid(first + axis)))
            }
            InertiaTensorEigvals => {
                several(ndim, &|rank| Quantity::Real(Real::PrincipalInertia(rank)))
            }
            InertiaTensor => {
                let element = |(a, b)| {
                    (format!("{name}-{a}-{b}"), Quantity::Real(Real::Inertia(first + a, first + b)))
                };
                (0..ndim * ndim).map(|index| element((index / ndim, index % ndim))).collect()
            }
            Area => single(Real::Area),
            AreaBbox => single(Real::BoxArea),
            Extent => single(Real::Extent),
            EquivalentDiameterArea => single(Real::Diameter),
            IntensityMean => single(Real::Mean),
            IntensityMin => single(Real::Min),
            IntensityMax => single(Real::Max),
            IntensityStd => single(Real::Deviation),
            IntensitySum => single(Real::Sum),
            IntensityMedian => single(Real::Median),
            AxisMajorLength => single(Real::AxisLength(0)),
            AxisMinorLength => single(Real::AxisLength(ndim - 1)),
            Eccentricity => single(Real::Eccentricity),
            Orientation => single(Real::Orientation),
            AreaConvex | Solidity | FeretDiameterMax if ndim == 3 => Vec::new(),
            AreaConvex => single(Real::ConvexArea),
            Solidity => single(Real::Solidity),
            FeretDiameterMax => single(Real::Feret),
            Perimeter => single(Real::Perimeter),
            PerimeterCrofton | SurfaceArea => single(Real::Boundary),
            CentroidLocal
            | CentroidWeightedLocal
            | EulerNumber
            | AreaFilled
            | Moments
            | MomentsCentral
            | MomentsNormalized
            | MomentsHu
            | MomentsWeighted
            | MomentsWeightedCentral
            | MomentsWeightedNormalized
            | MomentsWeightedHu => Vec::new(),
        })
    }
}
