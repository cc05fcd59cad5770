//! Resampling an image so that its nuclei look round, and of a size that the network knows.

use crate::{Array, DType, Result};
use std::ops::Range;
use voxmill_base::boxes::Region;
use voxmill_core::primitives::network::{MOST_ZOOM, View};
use voxmill_core::primitives::transform::resample::bin;
use voxmill_core::tiling::{Mapping, kept};

/// Nuclei of these diameters are left as they are, and others are brought near the next two.
const KNOWN: Range<f64> = 8.0..36.0;
const ENLARGED: f64 = 14.0;
const SHRUNK: f64 = 24.0;
/// From this diameter on, a stack's side views look at two planes as one, which saves half their time.
const THICK_PLANES: f64 = 15.0;
/// How many side views the one from the top counts as, in the outlines and in the confidence, and the
/// least logit of a side view. Those reject nuclei that run through a thin stack like columns.
const TOP_VIEW: [f64; 2] = [2.0, 4.0];
const SIDE_FLOOR: f32 = -3.0;
/// A slab's thickness, in the network's pixels.
const SLAB: f64 = 4.0;
/// How far a pixel may lie from its nucleus's centre in a plane and in a stack. Tiles overlap by this.
const REACH: [usize; 2] = [96, 40];

/// Whole factors along z, y and x. Blocks of the image's pixels are averaged to the field's
/// *voxels*, and each of those is enlarged to some of the network's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Scale {
    pub shrink: [usize; 3],
    pub zoom: [usize; 3],
}

impl Scale {
    /// For network pixels of about this size. `steps` is a pixel's size, in the same unit.
    pub fn of_pixel(size: f64, steps: [f64; 3], extent: [usize; 3]) -> Self {
        let whole = |ratio: f64, most: usize| (ratio.round() as usize).clamp(1, most);
        let most_zoom = |axis: usize| if extent[axis] > 1 { MOST_ZOOM } else { 1 };
        Self {
            shrink: [0, 1, 2]
                .map(|axis| whole(size / steps[axis], extent[axis].min(bin::MAX_SIDE))),
            zoom: [0, 1, 2].map(|axis| whole(steps[axis] / size, most_zoom(axis))),
        }
    }

    /// The size of the network's pixels for nuclei of a diameter, both in the finest pixels.
    pub fn pixel_for(diameter: f64) -> f64 {
        match diameter {
            _ if diameter < KNOWN.start => 1.0 / (ENLARGED / diameter).round().clamp(2.0, 4.0),
            _ if diameter < KNOWN.end => 1.0,
            _ => (diameter / SHRUNK).round().max(2.0),
        }
    }

    /// The channels on the field's grid.
    pub fn shrunk(&self, channels: &[Array]) -> Result<Vec<Array>> {
        let shrunk = |channel: &Array| {
            if self.shrink == [1; 3] {
                return Ok(channel.clone());
            }
            let shape = [0, 1, 2].map(|axis| channel.shape()[axis] / self.shrink[axis]);
            kept(Blocks(self.shrink).apply(std::slice::from_ref(channel), &shape, DType::F32)?)
        };
        channels.iter().map(shrunk).collect()
    }

    /// The views of a plane or a stack whose nuclei are `diameter` of the network's pixels wide.
    ///
    /// Planes that are narrower than that count for less. Slabs show the nuclei of a faint or noisy
    /// plane, and whether a blur is a nucleus's end or only its glow.
    pub fn views(&self, extent: [usize; 3], diameter: f64, is_colour: bool) -> Vec<View> {
        if extent[0] == 1 {
            return vec![View::of_planes(self.zoom)];
        }
        let coverage =
            [0, 1, 2].map(|it| ((extent[it] * self.zoom[it]) as f64 / diameter).min(1.0));
        let sizes = [
            coverage[1].min(coverage[2]),
            coverage[0].min(coverage[2]),
            coverage[0].min(coverage[1]),
        ];
        let [weights, trust] = TOP_VIEW.map(|top| [top * sizes[0], sizes[1], sizes[2]]);
        let view = |across: usize| {
            let (zoom, is_side) = (self.zoom, across > 0);
            let share = |all: [f64; 3], without: f64| {
                (all[across] / (all.iter().sum::<f64>() - without)).min(1.0) as f32
            };
            let slab = (SLAB / zoom[across] as f64).round().max(1.0) as usize;
            View {
                across,
                zoom,
                thickness: 1 + usize::from(
                    is_side && zoom[across] == 1 && diameter >= THICK_PLANES,
                ),
                slab: if is_colour { 0 } else { slab },
                weights: [weights, trust].map(|it| share(it, 0.0)),
                floor: if is_side { SIDE_FLOOR } else { f32::MIN },
                // An arrow is the mean of the two views that can see along its axis.
                arrow_weights: weights.map(|blind| share(weights, blind)),
            }
        };
        (0..3).map(view).collect()
    }

    /// In voxels.
    pub fn reach(&self, is_stack: bool) -> [usize; 3] {
        self.zoom.map(|zoom| REACH[usize::from(is_stack)].div_ceil(zoom))
    }
}

/// The means of blocks with these sides. Pixels beyond the last whole block are left out.
struct Blocks([usize; 3]);

impl Mapping for Blocks {
    fn behind(&self, wanted: &Region) -> Vec<Range<usize>> {
        wanted
            .iter()
            .zip(self.0)
            .map(|(range, side)| range.start * side..range.end * side)
            .collect()
    }

    fn compute(&self, inputs: &[Array], _: &Region, _: &Region) -> Result<Array> {
        bin::means(&inputs[0], &self.0, 0.0)
    }
}
