//! Reading a region of an array that a file holds just as memory does.

use crate::source::Source;
use rayon::prelude::*;
use voxmill_base::boxes::{Region, Strided, position_in, shape_of, whole};
use voxmill_base::{HostBytes, Result};

/// Long runs are shared among threads in pieces of whole huge pages, which also fit the cache.
const PIECE: usize = 2 << 20;
/// Reading this many bytes too many is cheaper than asking the system once more.
const WORTH_A_CALL: usize = 1024;

/// Fills `target` with a region that is not empty. `finish` gets each piece of whole elements.
pub(crate) fn read(
    source: &Source,
    offset: u64,
    array: &Strided,
    region: &Region,
    target: &mut [u8],
    finish: &(dyn Fn(&mut [u8]) + Sync),
) -> Result<()> {
    let mut wide = region.to_vec();
    for axis in (0..wide.len()).filter(|&axis| array.len_from(axis) <= WORTH_A_CALL) {
        wide[axis] = 0..array.shape[axis];
    }
    if wide != region {
        let layout = Strided::dense(&shape_of(&wide), array.size);
        let mut bytes = HostBytes::zeroed(layout.len_from(0))?;
        read(source, offset, array, &wide, &mut bytes, finish)?;
        let within =
            region.iter().zip(&wide).map(|(it, by)| it.start - by.start..it.end - by.start);
        layout.cut(&within.collect::<Vec<_>>()).gather(&bytes, target);
        return Ok(());
    }
    let part = array.cut(region);
    let outer = part.first_contiguous_axis();
    let runs = whole(&part.shape[..outer]);
    target.par_chunks_mut(part.len_from(outer)).enumerate().try_for_each(|(number, run)| {
        let position = position_in(&runs, number);
        let start =
            part.start + position.iter().zip(&part.strides).map(|it| it.0 * it.1).sum::<usize>();
        run.par_chunks_mut(PIECE).enumerate().try_for_each(|(index, piece)| {
            source.read_into(offset + (start + index * PIECE) as u64, piece).map(|()| finish(piece))
        })
    })
}
