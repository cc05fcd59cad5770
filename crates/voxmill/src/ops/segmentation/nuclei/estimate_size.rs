//! Finding out how large the nuclei are, by letting the network look at a pyramid of the image.

use super::scale::Scale;
use crate::internal::Deferral;
use crate::{Array, Index, Result};
use std::ops::Range;
use std::slice::from_ref;
use std::sync::Arc;
use voxmill_core::primitives::array::reduce::{min_max, sum};
use voxmill_core::primitives::network::field::{Votes, votes};
use voxmill_core::primitives::network::{Model, View, predict};
use voxmill_core::primitives::volume;

/// Each level's pixel size, and the diameters that it is trusted with.
const LEVELS: [(f64, Range<f64>); 3] = [(1.0, 0.0..38.0), (3.0, 38.0..114.0), (9.0, 114.0..600.0)];
/// So many of a stack's planes are looked at.
const PLANES: usize = 12;
/// Of a plane with more pixels than this, the finest level sees only bands of so many rows, so far apart.
const LARGE: usize = 3 << 19;
const BAND: (usize, usize) = (96, 2100);
/// The least diameter that the second level can make out.
const LEAST_IN_SECOND: f64 = 15.0;
/// The coarser levels are left out once one is sure of this share of all that it takes for nuclei,
/// and of this share of the image. At a level that is too fine, the first stays under about 0.12.
const CLEAR: (f64, f64) = (0.35, 0.004);

/// A step between planes is good enough with this share of the best one's votes.
const NEARLY: f64 = 0.9;

/// A spot's block has this many times the usual deviation, which noise lacks, and this share of the
/// greatest pixel's, which a hot pixel lacks.
const SPOT: (f64, f64) = (8.0, 0.55);

pub(super) struct SizeEstimate {
    /// In the finest pixels of a plane. `None` if no nucleus was seen.
    pub diameter: Option<f64>,
    /// A whole plane's field at the finest level, which is often the right one.
    pub first: Option<(Scale, Array)>,
}

/// The median over the nuclei at all levels, each of which counts as often as it is wide. By area,
/// one large blot would outvote many nuclei, and by number, the nucleoli of a few large ones would.
pub(super) fn estimate_size(
    model: &Arc<Model>,
    channels: &[Array],
    steps: [f64; 3],
) -> Result<SizeEstimate> {
    let [depth, height, width] = volume(channels[0].shape())?;
    let step = depth.div_ceil(PLANES) as isize;
    let planes = [Index::Range { start: Some(step / 2), stop: None, step }];
    let planes: Vec<_> = channels.iter().map(|it| it.slice(&planes)).collect::<Result<_>>()?;
    let is_banded = depth == 1 && height * width > LARGE && height > 4 * BAND.0;
    let (mut widths, mut first) = (Vec::new(), None);
    // No nucleus is much wider than the image.
    let longest = (height as f64 * steps[1]).max(width as f64 * steps[2]);
    for (size, trusted) in LEVELS.into_iter().filter(|it| it.1.start <= longest) {
        let is_finest = size == 1.0;
        let seen: Vec<_> = match is_banded && is_finest {
            true => planes.iter().map(bands).collect::<Result<_>>()?,
            false => planes.clone(),
        };
        let scale = Scale::of_pixel(size, steps, [1, height, width]);
        let field = predict(model, &scale.shrunk(&seen)?, &[View::of_planes(scale.zoom)])?;
        let (all, voxels) = (votes(&field)?, field.size() as f64);
        // Bands may miss a few nuclei, which the next level then sees.
        let least = if is_banded && size == LEVELS[1].0 { LEAST_IN_SECOND } else { trusted.start };
        let own = all.iter().filter(|it| (least..trusted.end).contains(&(it.diameter * size)));
        let width_of = |it: &Votes| if height > 1 { it.diameter * size } else { 1.0 };
        widths
            .extend(own.clone().map(|it| (it.diameter * size, it.weight / voxels / width_of(it))));
        let (sure, taken) =
            (own.map(|it| it.weight).sum::<f64>(), all.iter().map(|it| it.pixels).sum::<f64>());
        if is_finest && depth == 1 && !is_banded {
            first = Some((scale, field));
        }
        // The second level sees a part of nuclei that are too large for it, if there are any.
        let sees_larger =
            all.iter().any(|it| it.pixels > 0.0 && it.diameter * size > 0.7 * trusted.end);
        let has_all = !is_finest && !sees_larger && widths.iter().any(|it| it.1 > 0.0);
        if has_all || sure >= CLEAR.0 * taken && sure >= CLEAR.1 * voxels {
            break;
        }
    }
    Ok(SizeEstimate { diameter: weighted_median(widths), first })
}

/// Whether the image has something several pixels wide that stands far out. With no nuclei beside
/// it, the network takes a small, sharp one for a speck unless it is enlarged.
pub(super) fn has_spots(image: &Array) -> Result<bool> {
    let [_, height, width] = volume(image.shape())?;
    let blocks =
        Scale::of_pixel(LEVELS[1].0, [1.0; 3], [1, height, width]).shrunk(from_ref(image))?;
    let (sizes, greatest) =
        (blocks[0].abs().eval()?, |it: &Array| min_max(it).map(|it| it.1.to_f64()));
    let (peak, usual) = (greatest(&sizes)?, sum(&sizes)?.to_f64() / sizes.size() as f64);
    Ok(peak > SPOT.0 * usual && peak > SPOT.1 * greatest(&image.abs().eval()?)?)
}

/// How far apart the planes of a stack without a voxel size are, in the finest pixels of a plane:
/// the least step with which its side views are nearly as convincing as with any.
pub(super) fn plane_step(
    model: &Arc<Model>,
    channels: &[Array],
    diameter: f64,
    least: f64,
) -> Result<f64> {
    let [depth, height, width] = volume(channels[0].shape())?;
    let step = height.div_ceil(PLANES) as isize;
    let rows = [Index::from(..), Index::Range { start: Some(step / 2), stop: None, step }];
    let rows: Vec<_> = channels.iter().map(|it| it.slice(&rows)).collect::<Result<_>>()?;
    let (pixel, mut scores) = (Scale::pixel_for(diameter), Vec::new());
    for step in (0..6).map(|it| least * 2f64.powi(it)).filter(|&it| it <= least.max(diameter / 2.0))
    {
        let scale = Scale::of_pixel(pixel, [step, pixel, 1.0], [depth, 1, width]);
        let view = View { across: 1, ..View::of_planes(scale.zoom) };
        let field = predict(model, &scale.shrunk(&rows)?, &[view])?;
        scores.push((
            step,
            votes(&field)?.iter().map(|it| it.weight).sum::<f64>() / field.size() as f64,
        ));
    }
    let best = scores.iter().map(|it| it.1).fold(0.0, f64::max);
    Ok(scores.into_iter().find(|it| it.1 >= NEARLY * best).map_or(least, |it| it.0))
}

/// Bands of a plane's rows, as planes.
fn bands(plane: &Array) -> Result<Array> {
    let [_, height, width] = volume(plane.shape())?;
    let count = height.div_ceil(BAND.1);
    let (pitch, start) = (height / count, (height / count - BAND.0) / 2);
    let rows = plane.cut(&[0..1, 0..count * pitch, 0..width])?.reshape(&[count, pitch, width])?;
    rows.cut(&[0..count, start..start + BAND.0, 0..width])
}

/// Of values with their weights. `None` if those are all 0.
pub(super) fn weighted_median(mut values: Vec<(f64, f64)>) -> Option<f64> {
    values.retain(|it| it.1 > 0.0);
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut above = values.iter().map(|it| it.1).sum::<f64>() / 2.0;
    let middle = values.into_iter().find(|&(_, weight)| {
        above -= weight;
        above <= 0.0
    });
    middle.map(|it| it.0)
}
