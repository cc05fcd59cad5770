//! Launches cycles of peels until one changes nothing. Only that flag crosses to the host.

use super::{Grid, Peel};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "thin", text: include_str!("thin.cl") };
/// Cycles between two questions to the device grow to this.
const MAX_BATCH: u32 = 32;

pub(super) fn skeleton(
    gpu: Gpu,
    mask: &Dense,
    extent @ [depth, height, width]: [usize; 3],
    cycles: &[Vec<Peel>],
) -> Result<Buffer> {
    let (kernels, grid) = (gpu.kernels(&SOURCE, &[], &[])?, Grid::new(extent, u32::BITS));
    let layout = &[depth, height, width, grid.pairs, grid.row, grid.plane].map(|it| it as u64);
    let items = depth * grid.plane;
    let in_subfield = depth.div_ceil(2) * height.div_ceil(2) * grid.pairs;
    let (mut words, mut spare) = (gpu.zeroed(grid.words() * 4)?, gpu.zeroed(grid.words() * 4)?);
    kernels.run_items("pack_object", items, arguments![mask.buffer()?, layout, &words])?;

    let mut run = |peel: Peel, round: &u32, last_change: &Buffer| match peel {
        Peel::Corner(is_opposite) => {
            std::mem::swap(&mut words, &mut spare);
            let is_opposite = &u32::from(is_opposite);
            let peel = arguments![&spare, layout, is_opposite, round, &words, last_change];
            kernels.run_items("peel_corner", items, peel)
        }
        Peel::Side(cell) => {
            let cell = &(cell as i32);
            let mark = arguments![&words, layout, cell, round, &spare, last_change];
            kernels.run_items("mark_side", items, mark)?;
            (0..if depth > 1 { 8u32 } else { 4 }).try_for_each(|subfield| {
                let clear = arguments![&words, &spare, layout, &subfield];
                kernels.run_items("clear_subfield", in_subfield, clear)
            })
        }
    };
    for cycle in cycles {
        let (last_change, mut round) = (gpu.zeroed(4)?, 0u32);
        while round == 0 || gpu.read::<u32>(&last_change, 1)?[0] == round {
            for _ in 0..(round / 8).clamp(1, MAX_BATCH) {
                round += 1;
                cycle.iter().try_for_each(|&peel| run(peel, &round, &last_change))?;
            }
        }
    }
    let thinned = gpu.buffer(mask.size)?;
    kernels.run_items("unpack", mask.size.div_ceil(4), arguments![&words, layout, &thinned])?;
    Ok(thinned)
}
