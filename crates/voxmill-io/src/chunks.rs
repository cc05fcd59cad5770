//! Reading a region of an array that is stored as a grid of equal chunks.

use rayon::prelude::*;
use voxmill_base::blocks::par_blocks;
use voxmill_base::boxes::{Region, Strided, product, shape_of};
use voxmill_base::{HostBytes, Result, bail};

/// More chunks than this would take minutes even if none of them existed.
const MOST_CHUNKS: usize = 1 << 24;

/// Fills `target` with a region that is not empty. `chunk` is the layout of a decoded chunk, and
/// `decode` fills one from its place in the grid, or gives false for one that is all `fill`.
pub(crate) fn read(
    chunk: &Strided,
    fill: &[u8],
    region: &Region,
    target: &mut [u8],
    decode: impl Fn(&[usize], &mut [u8]) -> Result<bool> + Sync,
) -> Result<()> {
    let touched = region.iter().zip(&chunk.shape);
    let touched: Vec<_> =
        touched.map(|(range, side)| range.start / side..range.end.div_ceil(*side)).collect();
    if product(&shape_of(&touched)).is_none_or(|count| count > MOST_CHUNKS) {
        bail!(Format, "has too many chunks to read at once: choose a region");
    }
    let len = chunk.len_from(0);
    // An element's bytes are one more axis.
    let [shape, sides] =
        [&shape_of(region), &chunk.shape].map(|it| [it, &[chunk.size][..]].concat());
    let skipped = region.iter().zip(&chunk.shape).map(|(range, side)| range.start % side);
    let blocks = par_blocks(target, shape, sides, skipped.chain([0]).collect());
    blocks.try_for_each_init(HostBytes::default, |decoded, mut block| {
        let locate = |axis: usize| {
            let (at, side) = (region[axis].start + block.corner()[axis], chunk.shape[axis]);
            (at / side, at % side..at % side + block.shape()[axis])
        };
        let (place, from): (Vec<_>, Vec<_>) = (0..region.len()).map(locate).unzip();
        let from = chunk.cut(&from);
        let is_whole = from.len_from(0) == len && from.first_contiguous_axis() == 0;
        let direct = block.as_slice().filter(|_| is_whole);
        let is_direct = direct.is_some();
        if !is_direct && decoded.is_empty() {
            *decoded = HostBytes::zeroed(len)?;
        }
        if !decode(&place, direct.unwrap_or(decoded))? {
            block.for_each_run(&Strided::dense(&from.shape, from.size), |run, _| {
                run.chunks_exact_mut(fill.len()).for_each(|element| element.copy_from_slice(fill));
            });
        } else if !is_direct {
            block.for_each_run(&from, |run, at| run.copy_from_slice(&decoded[at..][..run.len()]));
        }
        Ok(())
    })
}
