//! Reading a region of an array that is stored as a grid of equal chunks.

use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::boxes::{Region, Strided, position_in, product, shape_of};
use voxmill_base::{HostBytes, Result, SharedBytes, bail};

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
    let Some(count @ ..=MOST_CHUNKS) = product(&shape_of(&touched)) else {
        bail!(Format, "has too many chunks to read at once: choose a region");
    };
    let (result, len) = (Strided::dense(&shape_of(region), chunk.size), chunk.len_from(0));
    let target = SharedBytes::new(target);
    (0..count).into_par_iter().try_for_each_init(HostBytes::default, |decoded, number| {
        let place = position_in(&touched, number);
        let overlap = |((range, at), side): ((&Range<usize>, &usize), &usize)| {
            let corner = at * side;
            let (start, end) = (range.start.max(corner), range.end.min(corner + side));
            (start - corner..end - corner, start - range.start..end - range.start)
        };
        let (from, to): (Vec<_>, Vec<_>) =
            region.iter().zip(&place).zip(&chunk.shape).map(overlap).unzip();
        let (from, to) = (chunk.cut(&from), result.cut(&to));
        // SAFETY: only runs of `to` are asked for, one at a time, and no two chunks overlap.
        let own = |start, len| unsafe { target.part(start, len) };
        let is_direct = to.len_from(0) == len
            && (from.first_unbroken_axis(), to.first_unbroken_axis()) == (0, 0);
        if !is_direct && decoded.is_empty() {
            *decoded = HostBytes::zeroed(len)?;
        }
        if !decode(&place, if is_direct { own(to.start, len) } else { decoded })? {
            to.for_each_run(&to, |run, _| {
                let elements = own(run.start, run.len()).chunks_exact_mut(fill.len());
                elements.for_each(|element| element.copy_from_slice(fill));
            });
        } else if !is_direct {
            from.for_each_run(&to, |run, at| own(at, run.len()).copy_from_slice(&decoded[run]));
        }
        Ok(())
    })
}
