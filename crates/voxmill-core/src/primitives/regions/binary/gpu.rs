//! Launches the kernels for packed masks. Nothing crosses to the host.

use super::{Element, Layout};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "binary",
    text: concat!(include_str!("../../common/bools.cl"), include_str!("binary.cl")),
};
/// About what a chord costs a work-item.
const CHORD_STEPS: usize = 16;

pub(super) fn pack(
    gpu: Gpu,
    mask: &Dense,
    within: Option<&Dense>,
    layout: Layout,
    border: u32,
) -> Result<[Buffer; 2]> {
    let (words, is_limited) = (layout.words as usize, &u32::from(within.is_some()));
    let (bits, changeable) = (gpu.buffer(words * 4)?, gpu.buffer(words * 4)?);
    let (mask, within) = (mask.buffer()?, within.unwrap_or(mask).buffer()?);
    let pack = arguments![mask, within, is_limited, &layout, &border, &bits, &changeable];
    gpu.kernels(&SOURCE, &[], &[])?.run_items("pack_mask", words, pack)?;
    Ok([bits, changeable])
}

pub(super) fn step(
    gpu: Gpu,
    [bits, changeable]: [&Dense; 2],
    Element { chords, flip }: &Element,
    count: usize,
) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[], &[])?.costing(CHORD_STEPS * chords.len());
    let (table, changeable) = (&*gpu.constant(bytemuck::cast_slice(chords))?, changeable.buffer()?);
    let (words, chords) = (&(bits.size as u32), &(chords.len() as u32));
    let once = |before: &Buffer| {
        let after = gpu.buffer(bits.size * 4)?;
        let step = arguments![before, changeable, words, table, chords, flip, &after];
        kernels.run_items("dilate_bits", bits.size, step).map(|()| after)
    };
    (1..count).try_fold(once(bits.buffer()?)?, |before, _| once(&before))
}

pub(super) fn unpack(gpu: Gpu, bits: &Dense, layout: Layout, size: usize) -> Result<Buffer> {
    let (mask, kernels) = (gpu.buffer(size)?, gpu.kernels(&SOURCE, &[], &[])?);
    let unpack = arguments![bits.buffer()?, &layout, &mask];
    kernels.run_items("unpack_mask", size.div_ceil(16), unpack).map(|()| mask)
}
