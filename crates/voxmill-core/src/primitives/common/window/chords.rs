//! The host's side of `chords.cl`.

use super::launch::lanes;
use super::{Job, Sweep, span, sweep_launch};
use crate::backend::{Gpu, Kernels, arguments};
use bytemuck::{Pod, Zeroable, cast_slice};
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

/// What a tile may take of OpenCL's least local memory.
const TILE_BYTES: usize = 31 << 10;

/// A box within one plane of a footprint.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Patch {
    /// From a result to its first pixel.
    first: [i64; 3],
    sides: [u32; 2],
    chords: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Chord {
    /// In the tile.
    offset: u32,
    taps: u32,
    first_weight: u32,
}

#[derive(Default)]
struct Plan {
    patches: Vec<Patch>,
    chords: Vec<Chord>,
    /// Of the footprint's box, chord after chord.
    cells: Vec<usize>,
}

impl Plan {
    fn add_patch(
        &mut self,
        sweep: Sweep,
        corner: [usize; 3],
        [height, width]: [usize; 2],
        pitch: usize,
    ) {
        let first_chord = self.chords.len();
        for x in 0..width {
            let cell = |y| sweep.cell([corner[0], corner[1] + y, corner[2] + x]);
            let rows: Vec<_> = (0..height).filter(|&y| sweep.selected[cell(y)]).collect();
            for chord in rows.chunk_by(|above, below| above + 1 == *below) {
                let [offset, taps, first_weight] =
                    [x * pitch + chord[0], chord.len(), self.cells.len()].map(|it| it as u32);
                self.chords.push(Chord { offset, taps, first_weight });
                self.cells.extend(chord.iter().map(|&y| cell(y)));
            }
        }
        if self.chords.len() > first_chord {
            let first = std::array::from_fn(|axis| {
                let offset = sweep.first[axis] + corner[axis] as i64;
                sweep.mode.period(sweep.image[axis]).map_or(offset, |period| offset % period)
            });
            let chords = [first_chord as u32, self.chords.len() as u32];
            self.patches.push(Patch { first, sides: [height as u32, width as u32], chords });
        }
    }
}

/// Launches a kernel that starts with `CHORD_PARAMETERS` and visits each pixel of the footprint
/// `visits` times. `weights` has one for each pixel of its box, or none.
pub(crate) fn chord_launch(
    (gpu, kernels, name): (Gpu, &Kernels, &str),
    (sweep, input, working): Job,
    (weights, visits): (&[f64], usize),
    own: &[Argument],
) -> Result<Buffer> {
    let (sweep, span, bytes) = (sweep.upright(), span(working.dtype), working.dtype.size().max(4));
    let ([depth, height, width], lanes) = (sweep.extent, lanes(kernels, sweep));
    let evenly = |length: usize, most: usize| length.div_ceil(length.div_ceil(most));
    let patch_height = evenly(height, 2 * span);
    // An odd pitch puts the columns of a row in different banks.
    let pitch = (kernels.group() / lanes * span + patch_height - 1) | 1;
    let patch_width = evenly(width, (TILE_BYTES / bytes / pitch).min(kernels.group()) + 1 - lanes);
    let mut plan = Plan::default();
    for (z, y) in (0..depth).flat_map(|z| (0..height).step_by(patch_height).map(move |y| (z, y))) {
        for x in (0..width).step_by(patch_width) {
            plan.add_patch(
                sweep,
                [z, y, x],
                [patch_height.min(height - y), patch_width.min(width - x)],
                pitch,
            );
        }
    }

    let weights = working.encoded(plan.cells.iter().filter_map(|&cell| weights.get(cell).copied()));
    let (patches, chords) =
        (gpu.constant(cast_slice(&plan.patches))?, gpu.constant(cast_slice(&plan.chords))?);
    let (weights, counts) = (
        gpu.constant(&weights)?,
        [plan.patches.len(), plan.cells.len(), pitch].map(|it| it as u32),
    );
    let tile = Argument::Local((lanes + patch_width - 1) * pitch * bytes);
    let shared = arguments![&*patches, &*chords, &*weights, &counts, tile];
    let cost = (span, plan.cells.len() * visits);
    sweep_launch((gpu, kernels, name), (sweep, input, working), cost, &[shared, own].concat())
}
