//! `measure`: sizes, positions and intensities of labelled regions.

mod cpu;
mod gpu;
mod record;
mod table;

pub use table::{Column, Columns};

use super::{reduce, volume};
use crate::{Array, Expr, Shape};
use rayon::prelude::*;
use voxmill_base::{DType, Result, bail, threads};

/// A whole number about a region. Axes are 0 to 2 for z, y and x.
#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    /// Its id.
    Label,
    /// Its least coordinate along an axis.
    Start(usize),
    /// One past its greatest coordinate along an axis.
    End(usize),
}

/// A real number about a region, in pixels or in the intensity's units.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub enum Real {
    Area,
    Centroid(usize),
    Mean,
    Min,
    Max,
    /// The population's standard deviation.
    Deviation,
}

/// A column to compute.
#[derive(Clone, Copy)]
pub enum Quantity {
    /// Whole numbers.
    Count(Count),
    /// Real numbers, times a factor.
    Real(Real, f64),
}

/// What a device has gathered about one region.
trait Region: Sync {
    fn count(&self, what: Count) -> i64;
    fn real(&self, what: Real) -> f64;
}

/// How much of the intensity a request needs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Geometry,
    Range,
    Mean,
    Deviation,
}

/// One column a quantity, with a row for each positive label that occurs, in increasing order.
pub fn measure(
    labels: &Array,
    intensity: Option<&Array>,
    quantities: &[Quantity],
) -> Result<Columns> {
    let extent = volume(labels.shape())?;
    if extent.iter().any(|&length| length > u32::MAX as usize) {
        bail!(Value, "an axis of a label image has at most {} pixels", u32::MAX);
    }
    let detail = quantities
        .iter()
        .map(Quantity::detail)
        .fold(Detail::Geometry, |a, b| if b > a { b } else { a });
    match intensity {
        Some(image) if image.shape() != labels.shape() => bail!(
            Value,
            "the intensity image has shape {}, and must have the labels' {}",
            Shape(image.shape()),
            Shape(labels.shape())
        ),
        Some(image) => image.ensure_on(labels.device())?,
        None if detail > Detail::Geometry => {
            bail!(Value, "intensity properties need an intensity image")
        }
        None => {}
    }
    let labels = as_ids(labels)?;
    if labels.size() == 0 {
        return Columns::build(quantities, 0, |_| Ok(()));
    }
    let intensity =
        intensity.filter(|_| detail > Detail::Geometry).map(Array::dense).transpose()?;
    match labels.device().gpu()? {
        Some(gpu) => {
            gpu::measure(gpu, &labels.dense()?, intensity.as_ref(), extent, detail, quantities)
        }
        None => {
            let regions = cpu::measure(labels.dense()?.host()?, intensity.as_ref(), extent)?;
            Columns::build(quantities, regions.len(), |batches| {
                let jobs = batches.into_par_iter().zip(regions.par_chunks(table::BATCH));
                threads::parallel(|| jobs.for_each(|(batch, regions)| batch.fill(regions)))
            })
        }
    }
}

/// The labels as uint32, with negative ones as background.
fn as_ids(labels: &Array) -> Result<Array> {
    let dtype = labels.dtype();
    if dtype.is_float() || dtype == DType::Bool {
        bail!(Type, "the label image holds {dtype}, and must hold integers: label it first");
    }
    if dtype.size() == 8 && labels.size() > 0 {
        let greatest = reduce::min_max(labels)?.1;
        if greatest.to_f64() > f64::from(u32::MAX) {
            bail!(Value, "the label image holds {greatest}, and ids go up to {}", u32::MAX);
        }
    }
    let ids = match dtype {
        DType::U32 => return Ok(labels.clone()),
        _ if dtype.is_signed_integer() => labels * labels.gt(0),
        _ => Expr::from(labels),
    };
    let memory = ids.astype(DType::U32).evaluate_as(labels.device(), labels.shape())?.0;
    Array::new(labels.device(), labels.shape(), DType::U32, memory)
}

impl Quantity {
    fn detail(&self) -> Detail {
        match self {
            Self::Real(Real::Min | Real::Max, _) => Detail::Range,
            Self::Real(Real::Mean, _) => Detail::Mean,
            Self::Real(Real::Deviation, _) => Detail::Deviation,
            _ => Detail::Geometry,
        }
    }
}
