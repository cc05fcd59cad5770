//! The columns of the properties that are measured from runs.

use super::super::Property;
use super::hull::{Outline, diameter, hull_runs};
use super::moments::{Moments, cut_short, hu_invariants, normalized};
use super::runs::{Regions, Run};
use super::topology::{euler_number, filled_area};
use crate::{Array, Result};
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;

type Columns = Vec<(String, Cells)>;

/// Keeps what several properties share.
pub(crate) struct RunTable<'a> {
    regions: Regions,
    spacing: &'a [f64],
    /// The intensity image's channels, each with the ending of its columns' names.
    channels: &'a [(String, Array)],
    hulls: Option<Vec<Vec<Run>>>,
    shapes: Option<Vec<Moments>>,
    intensities: Vec<Vec<Moments>>,
}

fn area(runs: &[Run]) -> f64 {
    runs.iter().map(Run::length).sum::<i64>() as f64
}

impl<'a> RunTable<'a> {
    pub fn new(
        labels: &Array,
        channels: &'a [(String, Array)],
        spacing: &'a [f64],
    ) -> Result<Self> {
        let regions = Regions::of(labels)?;
        Ok(Self { regions, spacing, channels, hulls: None, shapes: None, intensities: Vec::new() })
    }

    pub fn columns(&mut self, property: Property) -> Result<Columns> {
        let (ndim, pixel) = (self.spacing.len(), self.spacing.iter().product::<f64>());
        let (regions, rows) = (&self.regions, self.regions.ranges.len());
        let values = match property {
            Property::EulerNumber => {
                let numbers = regions.each(|_, runs| euler_number(runs, ndim))?;
                return Ok(vec![(property.name(), Cells::ints(rows, |row| numbers[row])?)]);
            }
            Property::AreaFilled => {
                regions.each(|_, runs| filled_area(runs, ndim) as f64 * pixel)?
            }
            Property::AreaConvex | Property::Solidity | Property::FeretDiameterMax => {
                if self.hulls.is_none() {
                    self.hulls =
                        Some(regions.each(|_, runs| hull_runs(runs, ndim, Outline::USUAL))?);
                }
                let (hulls, spacing) = (self.hulls.as_deref().unwrap_or_default(), self.spacing);
                regions.each(|row, runs| match property {
                    Property::AreaConvex => area(&hulls[row]) * pixel,
                    Property::Solidity => area(runs) / area(&hulls[row]),
                    _ => diameter(&hulls[row], [spacing[0], spacing[1], spacing[2]]),
                })?
            }
            _ => return self.moment_columns(property),
        };
        Ok(vec![(property.name(), Cells::reals(rows, |row| values[row])?)])
    }

    /// Computes the moments of the shapes or of each channel, unless they are known.
    fn find_moments(&mut self, is_weighted: bool) -> Result<()> {
        if !is_weighted && self.shapes.is_none() {
            self.shapes = Some(Moments::of_shapes(&self.regions, self.spacing)?);
        }
        if is_weighted && self.intensities.is_empty() {
            if self.channels.is_empty() {
                bail!(Value, "intensity properties need an intensity image");
            }
            let pieces = cut_short(&self.regions);
            let of =
                |(_, image): &(_, Array)| Moments::of_intensities(&pieces, image, self.spacing);
            self.intensities = self.channels.iter().map(of).collect::<Result<_>>()?;
        }
        Ok(())
    }

    fn moment_columns(&mut self, property: Property) -> Result<Columns> {
        use Property::{
            CentroidLocal, CentroidWeightedLocal, MomentsCentral, MomentsHu, MomentsNormalized,
            MomentsWeighted, MomentsWeightedCentral, MomentsWeightedHu, MomentsWeightedNormalized,
        };
        let is_weighted = matches!(
            property,
            CentroidWeightedLocal
                | MomentsWeighted
                | MomentsWeightedCentral
                | MomentsWeightedNormalized
                | MomentsWeightedHu
        );
        self.find_moments(is_weighted)?;
        let sources: Vec<(&str, &Vec<Moments>)> = match is_weighted {
            true => self.channels.iter().map(|it| it.0.as_str()).zip(&self.intensities).collect(),
            false => self.shapes.iter().map(|it| ("", it)).collect(),
        };
        let (ndim, unit) =
            (self.spacing.len(), self.spacing.iter().copied().fold(f64::MAX, f64::min));
        let scaled = |it: &Moments| normalized(&it.central, 4, ndim, unit);
        let values = |it: &Moments| match property {
            CentroidLocal | CentroidWeightedLocal => it.centroid.clone(),
            MomentsCentral | MomentsWeightedCentral => it.central.clone(),
            MomentsNormalized | MomentsWeightedNormalized => scaled(it),
            MomentsHu | MomentsWeightedHu => hu_invariants(&scaled(it)),
            _ => it.raw.clone(),
        };
        let (length, axes) = match property {
            CentroidLocal | CentroidWeightedLocal => (ndim, 1),
            MomentsHu | MomentsWeightedHu => (7, 1),
            _ => (4, ndim as u32),
        };
        let tables = sources.iter().map(|it| self.regions.each(|row, _| values(&it.1[row])));
        let tables = tables.collect::<Result<Vec<_>>>()?;
        let (mut names, mut readers, name) = (Vec::new(), Vec::new(), property.name());
        for index in 0..length.pow(axes) {
            let digits =
                (0..axes).rev().map(|axis| format!("-{}", index / length.pow(axis) % length));
            let digits = digits.collect::<Vec<_>>().concat();
            for ((ending, _), table) in sources.iter().zip(&tables) {
                names.push(format!("{name}{digits}{ending}"));
                readers.push(move |row: usize| table[row][index]);
            }
        }
        Ok(names.into_iter().zip(Cells::several(self.regions.ranges.len(), &readers)?).collect())
    }
}
