//! The host's side of `volume.cl`.

use super::{Filter, Pass};
use crate::backend::Gpu;
use crate::primitives::common::window::{Fold, March, Sweep};
use voxmill_base::Result;
use voxmill_driver::Buffer;

/// Longer windows are quicker in two trips through memory.
const MAX_TAPS: usize = 9;

/// Runs the first three passes, if they are short and alike and along the last three axes. A CPU's
/// driver would compile for longer than this saves.
pub(super) fn run(gpu: Gpu, filter: &Filter, passes: &[Pass]) -> Result<Option<Buffer>> {
    let Filter { fold, shape, input, working } = filter;
    let (Some(passes @ [z, ..]), Some(&image)) = (passes.first_chunk::<3>(), shape.last_chunk())
    else {
        return Ok(None);
    };
    let suits = |(pass, axis): (&Pass, usize)| {
        (pass.axis, pass.mode, pass.weights.is_empty()) == (axis, z.mode, z.weights.is_empty())
            && pass.taps <= MAX_TAPS
    };
    let is_quicker = !gpu.capabilities().is_cpu && working.dtype.size() <= 4;
    if !(is_quicker && passes.iter().zip(shape.len() - 3..).all(suits) && filter.commutes(z)) {
        return Ok(None);
    }
    let (first, extent) =
        (passes.each_ref().map(|it| it.first), passes.each_ref().map(|it| it.taps));
    let sweep = Sweep { image, first, extent, selected: &[], mode: z.mode, is_line: false };
    let weights =
        Vec::from_iter(passes.iter().flat_map(|pass| (0..pass.taps).map(|tap| pass.weight(tap))));
    let (text, extra) = (&|| include_str!("volume.cl").to_owned(), bytemuck::cast_slice(&weights));
    let march = March { name: [Fold::flag(*fold), "separable"], rows: 8, ring: 1, text, extra };
    march.run(gpu, (sweep, input, working)).map(Some)
}
