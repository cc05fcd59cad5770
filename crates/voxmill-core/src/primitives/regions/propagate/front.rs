//! Grows by a launch for each step of distance, as long as the front is wide enough to pay for it.

use super::{FAR, Moves};
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "propagate_front",
    text: concat!(
        include_str!("../../common/places.cl"),
        include_str!("moves.cl"),
        include_str!("front.cl")
    ),
};
/// As in the kernel.
const PIXELS_AN_ITEM: usize = 32;
/// A front has room for one pixel in so many.
const PIXELS_AN_ENTRY: usize = 4;
/// What a pixel of the front costs, with 26 neighbours.
const STEPS: usize = 512;
/// Launches between two questions to the device: at first, then as usual, and after that.
const BATCHES: [u32; 3] = [4, 10, 32];
/// Most objects are filled in fewer launches. After them, a front must be this wide to go on.
const USUAL_LAUNCHES: u32 = 64;
const WIDE: u64 = 4096;
/// Those that have room for their lengths.
const MOST_LAUNCHES: usize = 1 << 13;

/// Lowers the keys as `settle` does, and says whether they are final.
pub(super) fn advance(
    gpu: Gpu,
    [distances, labels]: [&Buffer; 2],
    seeds: Option<&Buffer>,
    mask: &Buffer,
    moves: &Moves,
) -> Result<bool> {
    let (kernels, size) = (gpu.kernels(&SOURCE, &[], &[])?, moves.extent.iter().product::<usize>());
    let entries = if size < u32::MAX as usize { size.div_ceil(PIXELS_AN_ENTRY) } else { 0 };
    let (mut front, mut next) = (gpu.buffer(entries * 4)?, gpu.buffer(entries * 4)?);
    let (capacity, pixels) = (&(entries as u32), &(size as u64));
    let lengths = &gpu.zeroed((MOST_LAUNCHES + 1) * 8)?;
    let (has_keys, seeds) = (&u32::from(seeds.is_none()), seeds.unwrap_or(labels));
    let list =
        arguments![mask, pixels, seeds, has_keys, labels, distances, &front, capacity, lengths];
    kernels.run_items("list_seeds", size.div_ceil(PIXELS_AN_ITEM), list)?;
    let Some(shortest) = moves.list.first().map(|step| step.length) else { return Ok(true) };

    let (moves, mut launches) = (&*moves.on_device(gpu)?, 0u32);
    let mut likely = entries;
    loop {
        let batch = BATCHES[usize::from(launches > 0) + usize::from(launches >= USUAL_LAUNCHES)];
        if entries == 0
            || (launches + batch) as usize > MOST_LAUNCHES
            || (launches + batch) * shortest >= FAR / 2
        {
            break;
        }
        for number in launches..launches + batch {
            let bound = &((number + 1) * shortest);
            let advance = arguments![
                &front, lengths, &number, capacity, bound, moves, labels, distances, &next
            ];
            kernels.run_striding("advance_front", [likely, STEPS], advance)?;
            std::mem::swap(&mut front, &mut next);
        }
        launches += batch;
        let mut length = 0u64;
        gpu.download(lengths, launches as usize * 8, bytemuck::bytes_of_mut(&mut length))?;
        if length == 0 {
            return Ok(true);
        }
        if length > entries as u64 || (launches >= USUAL_LAUNCHES && length < WIDE) {
            break;
        }
        likely = entries.min(16 * length as usize);
    }
    Ok(false)
}
