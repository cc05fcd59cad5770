//! Which of the network's objects are kept, and whether to warn of them.

use super::estimate_size::weighted_median;
use crate::ops::common::operands::row_of;
use crate::{Array, DType, Result};
use voxmill_base::warning;
use voxmill_core::primitives::array::lookup::replace;
use voxmill_core::primitives::network::field;
use voxmill_core::primitives::regions::measure::{Count, Quantity, Real, measure};

/// The typical width is that of the objects with at least this confidence, or this share of the image.
const FAIR: (f64, f64) = (0.6, 0.05);
/// An object narrower than this share of the typical width is debris, and so is one of so few voxels.
const DEBRIS: (f64, u64) = (0.2, 3);
/// The confidence that an object of no width needs, and one of the typical width. On labelled images,
/// about half of the objects on this line are right.
const NEEDED: (f64, f64) = (0.8, 0.45);
/// There is a warning if the mean confidence over all objects' voxels is below this, unless none is
/// kept and they cover less than this share of the image.
const UNSURE: (f64, f64) = (0.7, 0.005);

pub(super) struct Selection {
    /// Numbered without gaps.
    pub labels: Array,
    pub confidence: Vec<f64>,
    /// A typical object's, in voxels.
    pub width: Option<f64>,
}

/// `regions` are numbered without gaps.
pub(super) fn select(regions: Array, field: &Array) -> Result<Selection> {
    let (grades, probability) = field::confidence(field)?;
    let quantities = [Quantity::Count(Count::Pixels), Quantity::Real(Real::Mean)];
    let table = measure(&regions, Some(&grades), &[], &quantities)?;
    drop(grades);
    let ndim = field.shape().iter().filter(|&&it| it > 1).count().max(1);
    let ball = [1.0, std::f64::consts::FRAC_PI_4, std::f64::consts::FRAC_PI_6][ndim - 1];
    let objects = table[0].values::<u64>().iter().zip(table[1].values());
    let objects: Vec<_> = objects
        .map(|(&voxels, &mean)| {
            (voxels, (voxels as f64 / ball).powf(1.0 / ndim as f64), probability(mean))
        })
        .collect();
    let fair =
        objects.iter().filter(|it| it.2 >= FAIR.0 || it.0 as f64 >= FAIR.1 * field.size() as f64);
    let width = weighted_median(fair.map(|it| (it.1, it.1)).collect());

    let (mut numbers, mut confidence, mut all, mut sure) = (vec![0u32], Vec::new(), 0.0, 0.0);
    for &(voxels, own_width, own) in &objects {
        let relative = width.map_or(0.0, |typical| (own_width / typical).min(1.0));
        let is_debris = relative < DEBRIS.0 || voxels <= DEBRIS.1;
        let is_kept = !is_debris && own >= NEEDED.0 + (NEEDED.1 - NEEDED.0) * relative;
        confidence.extend(is_kept.then_some(own));
        numbers.push(if is_kept { confidence.len() as u32 } else { 0 });
        (all, sure) = (all + voxels as f64, sure + own * voxels as f64);
    }
    if sure < UNSURE.0 * all && (!confidence.is_empty() || all > UNSURE.1 * field.size() as f64) {
        warning::warn(format!(
            "the network is unsure of this image, with a mean confidence of {:.2}: \
             look at the outlines, and check the channel and the diameter",
            sure / all
        ));
    }
    let ids = row_of(&Vec::from_iter(0..numbers.len() as u32), DType::U32)?;
    let labels = replace(&regions, &ids, &row_of(&numbers, DType::U32)?)?;
    Ok(Selection { labels, confidence, width })
}
