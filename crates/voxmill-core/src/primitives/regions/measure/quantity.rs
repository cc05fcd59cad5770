//! What can be measured, and what each takes. Axes are 0 to 2 for z, y and x.

use super::{Extra, Job};

/// Pixels count as square if their sides differ by less, as after a file's rounding.
const SQUARE_ENOUGH: f64 = 1e-6;

/// A whole number about a region.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    /// Its id.
    Label,
    /// How many pixels it has.
    Pixels,
    /// Its least coordinate along an axis.
    Start(usize),
    /// One past its greatest coordinate along an axis.
    End(usize),
    /// The sum of its coordinates along an axis.
    CoordinateSum(usize),
}

/// A real number about a region, in the unit of the spacing or of the intensity.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Real {
    Area,
    BoxArea,
    Extent,
    /// Of the ball that has its size.
    Diameter,
    Centroid(usize),
    WeightedCentroid(usize),
    Mean,
    Min,
    Max,
    /// The population's standard deviation.
    Deviation,
    Sum,
    Median,
    ConvexArea,
    Solidity,
    Feret,
    /// An element of the inertia tensor.
    Inertia(usize, usize),
    /// An eigenvalue of it, counted from the greatest.
    PrincipalInertia(usize),
    /// An axis of the ellipsoid with the same second moments, counted from the longest.
    AxisLength(usize),
    Eccentricity,
    Orientation,
    /// Along the border pixels if they are square, and else the boundary.
    Perimeter,
    /// By Crofton's formula.
    Boundary,
    /// The sum of the intensities times their coordinates along an axis, in pixels.
    Moment(usize),
    /// No real, but the lower or upper 64 bits of a sum of the products of coordinates.
    ProductHalf(usize, usize),
}

/// A column to compute.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Quantity {
    Count(Count),
    Real(Real),
}

/// How much of the intensity a region's record needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    Geometry,
    Range,
    Mean,
    Deviation,
}

impl Quantity {
    /// Whether it depends on the intensity image.
    pub fn needs_intensity(&self) -> bool {
        self.detail() > Detail::Geometry
    }

    pub(super) fn detail(&self) -> Detail {
        use Real::*;
        match self {
            Self::Real(Min | Max | Sum | Median | WeightedCentroid(_) | Moment(_)) => Detail::Range,
            Self::Real(Mean) => Detail::Mean,
            Self::Real(Deviation) => Detail::Deviation,
            _ => Detail::Geometry,
        }
    }
}

impl Real {
    pub(super) fn extra(self, job: &Job) -> Option<Extra> {
        use Real::*;
        let is_square = (job.spacing[1] / job.spacing[2] - 1.0).abs() < SQUARE_ENOUGH;
        Some(match self {
            Area | BoxArea | Extent | Diameter | Centroid(_) | Mean | Min | Max | Deviation => {
                return None;
            }
            Sum | WeightedCentroid(_) | Moment(_) => Extra::Weights,
            ProductHalf(..) => Extra::Products,
            Median => Extra::Middles,
            ConvexArea | Solidity | Feret => Extra::Hull,
            Inertia(..) | PrincipalInertia(_) | AxisLength(_) | Eccentricity | Orientation => {
                Extra::Products
            }
            Perimeter if is_square => Extra::HalfSteps,
            Perimeter | Boundary => Extra::Exits,
        })
    }
}
