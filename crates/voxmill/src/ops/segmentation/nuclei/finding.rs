//! From an image to its nuclei: the steps in their order.

use super::estimate_size::{SizeEstimate, estimate_size, has_spots, plane_step};
use super::levels;
use super::scale::Scale;
use super::selection::{Selection, select};
use crate::ops::common::label_inputs::no_objects;
use crate::{Array, Result};
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_core::primitives::network::flow;
use voxmill_core::primitives::network::{Model, predict};
use voxmill_core::primitives::regions::label::label;
use voxmill_core::primitives::volume;
use voxmill_core::tiling::is_planned_ahead;

/// What is assumed where the size estimate saw no nucleus, in pixels, and the same where there are spots.
const USUAL_DIAMETER: f64 = 20.0;
const SPOT_DIAMETER: f64 = 7.0;
/// A stack without a voxel size is taken to be at least so many diameters deep.
const LEAST_DEPTH: f64 = 1.2;

pub(crate) struct Nuclei {
    pub labels: Array,
    /// From 0 to 1, for each label from 1 on.
    pub confidence: Vec<f64>,
    /// As given or estimated, in the unit of the spacing. `None` if no nucleus was seen.
    pub diameter: Option<f64>,
}

/// `channels` is one image, or its red, green and blue.
pub(crate) fn find(
    model: &Arc<Model>,
    channels: &[Array],
    diameter: Option<f64>,
    spacing: Option<&[f64]>,
) -> Result<Nuclei> {
    let image = &channels[0];
    let nothing = || Ok(Nuclei { labels: no_objects(image)?, confidence: Vec::new(), diameter });
    volume(image.shape())?;
    if image.size() <= 1 {
        return nothing();
    }
    if diameter.is_none() && is_planned_ahead(image)? {
        bail!(Tiling, "needs a diameter here, since the chunks' overlaps must be known beforehand");
    }
    // An axis of one pixel has no extent to count.
    let axes: Vec<_> = (0..image.ndim()).filter(|&axis| image.shape()[axis] > 1).collect();
    let extent = volume(&Vec::from_iter(axes.iter().map(|&axis| image.shape()[axis])))?;
    let size =
        |axis: usize| spacing.map_or(1.0, |it| it[axes[(axis + axes.len()).saturating_sub(3)]]);
    let finest = size(1).min(size(2));
    let mut steps = [0, 1, 2].map(|axis| size(axis) / finest);

    let channels: Vec<_> = channels.iter().map(|it| it.reshape(&extent)).collect::<Result<_>>()?;
    let Some(mut channels) = levels::normalised(&channels)? else { return nothing() };
    let SizeEstimate { diameter: known, first } = match diameter {
        Some(given) => SizeEstimate { diameter: Some(given / finest), first: None },
        None => estimate_size(model, &channels, steps)?,
    };
    let typical = match known {
        Some(known) => known,
        None if has_spots(&channels[0])? => SPOT_DIAMETER,
        None => USUAL_DIAMETER,
    };
    if spacing.is_none() && extent[0] > 1 {
        steps[0] = (LEAST_DEPTH * typical / extent[0] as f64).max(1.0);
        // With a diameter, the scale must not depend on the pixels, or Dask could not plan ahead.
        if diameter.is_none() {
            steps[0] = plane_step(model, &channels, typical, steps[0])?;
        }
    }
    let pixel = Scale::pixel_for(typical);
    let scale = Scale::of_pixel(pixel, steps, extent);
    let field = match first.filter(|first| first.0 == scale) {
        Some((_, field)) => field,
        None => {
            channels = scale.shrunk(&channels)?;
            let views =
                scale.views(volume(channels[0].shape())?, typical / pixel, channels.len() > 1);
            predict(model, &channels, &views)?
        }
    };
    drop(channels);

    let centres = label(&flow::sinks(&field)?, 0, 3)?;
    let mut regions = flow::follow(&field, &centres, scale.reach(extent[0] > 1))?;
    drop(centres);
    // Parts that do not touch become objects of their own, and all get numbers in raster order.
    regions = label(&regions, 0, 3)?;
    let Selection { labels, confidence, width } = select(regions, &field)?;
    let labels = flow::enlarge(&field, &labels, scale.shrink, &extent)?.reshape(image.shape())?;
    let estimate = known.or(width.map(|it| it * scale.shrink[2] as f64 * steps[2]));
    Ok(Nuclei { labels, confidence, diameter: diameter.or(estimate.map(|it| it * finest)) })
}
