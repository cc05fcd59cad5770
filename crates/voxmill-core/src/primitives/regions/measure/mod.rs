//! `measure`: sizes, positions, shapes and intensities of labelled regions.

mod cpu;
mod extras;
mod formulas;
mod gpu;
mod hull;
mod outline;
mod quantity;
mod record;
mod runs;
mod table;
mod tiled;
pub(in crate::primitives) mod tiles;
mod whole_regions;

pub use quantity::{Count, Quantity, Real};
pub use table::{Cells, Column};

use crate::array::Dense;
use crate::internal::{Deferral, ExprInternals, SameDevice};
use crate::primitives::array::reduce;
use crate::primitives::volume;
use crate::{Array, Device, Expr, Shape};
use extras::Extra;
use outline::Crofton;
use quantity::Detail;
use std::ops::Range;
use voxmill_base::{DType, Result, bail};

/// What a device has gathered about one region, in pixels. Axes are 0 to 2 for z, y and x.
trait Region: Sync {
    fn label(&self) -> u32;
    /// Its place in the extras.
    fn number(&self) -> usize;
    fn area(&self) -> u64;
    fn coordinate_sum(&self, axis: usize) -> u64;
    fn start(&self, axis: usize) -> u32;
    fn end(&self, axis: usize) -> u32;
    fn min(&self) -> f64;
    fn max(&self) -> f64;
    fn mean(&self) -> f64;
    fn deviation(&self) -> f64;
    /// The intensity behind a half of [`Extra::Middles`].
    fn middle(&self, bits: u64) -> f64;
}

#[derive(Clone)]
struct Job<'a> {
    device: &'a Device,
    labels: Dense,
    /// Only if a quantity needs it.
    intensity: Option<Dense>,
    ndim: usize,
    extent: [usize; 3],
    /// With 1 for the axes that the image lacks.
    spacing: [f64; 3],
    quantities: &'a [Quantity],
    detail: Detail,
    /// Empty unless a quantity needs it.
    crofton: Crofton,
}

/// One column a quantity, with a row for each positive label that occurs, in increasing order.
///
/// `spacing` has a size for each of the labels' axes, and the quantities must exist for that many.
pub fn measure(
    labels: &Array,
    intensity: Option<&Array>,
    spacing: &[f64],
    quantities: &[Quantity],
) -> Result<Vec<Cells>> {
    let detail = quantities.iter().map(Quantity::detail).fold(Detail::Geometry, Ord::max);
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
    let intensity = intensity.filter(|_| detail > Detail::Geometry);
    let is_deferred = labels.is_deferred() || intensity.is_some_and(Array::is_deferred);
    let pixels =
        |it: &Array| if is_deferred { tiled::without_pixels(it.dtype()) } else { it.dense() };
    ensure_ids(labels)?;
    let mut job = Job {
        device: labels.device(),
        labels: if is_deferred { pixels(labels) } else { as_ids(labels) }?,
        intensity: intensity.map(pixels).transpose()?,
        ndim: labels.ndim(),
        extent: volume(labels.shape())?,
        spacing: padded(spacing),
        quantities,
        detail,
        crofton: Crofton::default(),
    };
    if job.reals().any(|real| real.extra(&job) == Some(Extra::Exits)) {
        job.crofton = Crofton::new(job.spacing, job.ndim)?;
    }
    match job.device.gpu()? {
        _ if labels.size() == 0 => table::build(quantities, 0, |_| Ok(())),
        _ if is_deferred => tiled::measure_all(labels, intensity, &job),
        Some(gpu) => gpu::measure(gpu, &job),
        None => cpu::measure(&job),
    }
}

/// A pixel's size along z, y and x, from that along the last 1 to 3 of them.
pub(in crate::primitives) fn padded(spacing: &[f64]) -> [f64; 3] {
    [3, 2, 1].map(|back| spacing.len().checked_sub(back).map_or(1.0, |axis| spacing[axis]))
}

/// Where an id is among positive ones in increasing order. They usually have no gaps.
pub(in crate::primitives) fn place_of(id: u64, ids: &[u64]) -> usize {
    match ids.get(id as usize - 1) {
        Some(&same) if same == id => id as usize - 1,
        _ => ids.partition_point(|&other| other < id),
    }
}

fn ensure_ids(labels: &Array) -> Result<()> {
    if volume(labels.shape())?.iter().any(|&length| length > u32::MAX as usize) {
        bail!(Value, "an axis of a label image has at most {} pixels", u32::MAX);
    }
    let dtype = labels.dtype();
    if dtype.is_float() || dtype == DType::Bool {
        bail!(Type, "the label image holds {dtype}, and must hold integers: label it first");
    }
    Ok(())
}

/// The labels as uint32, with negative ones as background.
pub(in crate::primitives) fn as_ids(labels: &Array) -> Result<Dense> {
    ensure_ids(labels)?;
    let dtype = labels.dtype();
    if dtype.size() == 8 && labels.size() > 0 {
        let greatest = reduce::min_max(labels)?.1;
        if greatest.to_f64() > f64::from(u32::MAX) {
            bail!(Value, "the label image holds {greatest}, and ids go up to {}", u32::MAX);
        }
    }
    let ids = match dtype {
        DType::U32 => return labels.dense(),
        _ if dtype.is_signed_integer() => labels * labels.gt(0),
        _ => Expr::from(labels),
    };
    ids.astype(DType::U32).eval_as(labels.device(), labels.shape())?.dense()
}

impl Job<'_> {
    fn axes(&self) -> Range<usize> {
        3 - self.ndim..3
    }

    /// The intensities; or the labels, for a kernel that will not read them.
    fn values(&self) -> &Dense {
        self.intensity.as_ref().unwrap_or(&self.labels)
    }

    fn reals(&self) -> impl Iterator<Item = Real> {
        self.quantities.iter().filter_map(|quantity| match quantity {
            Quantity::Real(real) => Some(*real),
            Quantity::Count(_) => None,
        })
    }
}
