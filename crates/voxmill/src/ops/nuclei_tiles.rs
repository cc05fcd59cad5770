//! The steps of finding nuclei that look far, as they must go for a deferred image.

use super::nuclei_survey::Picture;
use super::*;
use crate::{Array, Mode, Result};
use voxmill_core::Shape;
use voxmill_core::primitives::reduce::min_max;
use voxmill_core::tiling::{Margins, Runner, kept, locally};

/// Unless the user says otherwise, tiles overlap by at most this many diameters.
const MOST_OVERLAP: f64 = 4.0;
/// The depth, in pixels, to which objects of unknown size are first measured.
const FIRST_DEPTH: f64 = 32.0;

/// An opening. A box that is wide along all axes would leave little of a tile, so z goes on its own.
pub(super) fn opened(image: &Array, window: Vec<usize>) -> Result<Array> {
    let opening =
        |image: &Array, window| grey_opening(image).size(window).mode(Mode::Nearest).run();
    let (true, &[depth @ (2..), height, width]) = (image.is_deferred(), &window[..]) else {
        return kept(opening(image, window)?);
    };
    let eroded = kept(minimum_filter(image).size(vec![depth, 1, 1]).mode(Mode::Nearest).run()?)?;
    let in_planes = kept(opening(&eroded, vec![1, height, width])?)?;
    kept(maximum_filter(&in_planes).size(vec![depth, 1, 1]).mode(Mode::Nearest).run()?)
}

impl Picture {
    fn pixels_along_axes(&self, length: f64) -> Vec<usize> {
        self.spacing.iter().map(|step| (length / step).ceil() as usize).collect()
    }

    /// The distance to the background over `unit`, where that lies within `overlap` pixels. It
    /// stays finite where there is none.
    pub fn depth(&self, mask: &Array, unit: f64, overlap: &[usize]) -> Result<Array> {
        let (spacing, most) = (self.spacing.clone(), self.diagonal());
        let margins = Margins::new(overlap.to_vec(), 5);
        kept(locally(&[mask], margins, move |mask| {
            (distance_transform_edt(&mask[0]).spacing(&spacing[..]).run()?.minimum(most) / unit)
                .eval()
        })?)
    }

    /// The same in pixels, however deep the objects are.
    pub fn full_depth(&self, mask: &Array) -> Result<Array> {
        let mut reach = FIRST_DEPTH;
        loop {
            let depth = self.depth(mask, 1.0, &self.pixels_along_axes(reach))?;
            let is_settled = !mask.is_deferred() || Runner::of(mask)?.is_rehearsal();
            if is_settled || reach >= self.diagonal() || min_max(&depth)?.1.to_f64() < reach {
                return Ok(depth);
            }
            reach *= 2.0;
        }
    }

    /// The pixels around a tile that hold every clump of nuclei whole, or else a warning.
    pub fn overlap_for(&self, mask: &Array, diameter: f64) -> Result<Vec<usize>> {
        if !mask.is_deferred() {
            return Ok(Vec::new());
        }
        let (runner, ndim) = (Runner::of(mask)?, mask.ndim());
        let boxes = regionprops_table(&label(mask).run()?).properties([Property::Bbox]).run()?;
        let longest = |axis: usize| {
            let [starts, ends] = [axis, ndim + axis].map(|it| boxes.reals(&format!("bbox-{it}")));
            starts.iter().zip(ends).map(|(start, end)| (end - start) as usize).fold(1, usize::max)
        };
        let needed: Vec<_> = (0..ndim).map(longest).collect();
        let most = self.pixels_along_axes(MOST_OVERLAP * diameter);
        let overlap = match runner.overlap_for(ndim)? {
            Some(chosen) => chosen,
            None if runner.is_planned_ahead() => most,
            None => most.into_iter().zip(&needed).map(|(most, &needed)| most.min(needed)).collect(),
        };
        if overlap.iter().zip(&needed).any(|(overlap, needed)| overlap < needed) {
            runner.warn(format!(
                "clumps of nuclei span up to {} pixels and the tiles overlap by {}, so the largest may be split \
                 differently than in one piece: give a larger overlap",
                Shape(&needed),
                Shape(&overlap)
            ));
        }
        Ok(overlap)
    }
}
