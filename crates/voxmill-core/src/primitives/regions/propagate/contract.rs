//! Solves long, thin masks on an OpenCL device, where a wave would take a launch for each tile on
//! its way. Only counts cross to the host.

use super::Moves;
use crate::backend::{Gpu, Source, arguments};
use std::ops::Range;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "contract",
    text: concat!(
        include_str!("../../common/places.cl"),
        include_str!("moves.cl"),
        include_str!("contract.cl")
    ),
};
/// As in the kernels.
const NODE_BYTES: usize = 12;
const LINK_BYTES: usize = 8;
/// Up to so many neighbours a pixel on average, a mask is quick to contract whole.
const THIN: usize = 3;
/// A round that takes out less than one node in so many ends the work.
const STALLED: usize = 128;

/// Rounds that have room for their totals. Each takes out a share of the nodes, so few graphs need more.
const MOST_ROUNDS: usize = 1024;

/// Memory that serves round after round, so that the pool is not asked for ever new sizes.
struct Room {
    buffer: Buffer,
    bytes: usize,
}

impl Room {
    fn new(gpu: Gpu, bytes: usize) -> Result<Self> {
        Ok(Self { buffer: gpu.buffer(bytes)?, bytes })
    }

    /// Its contents may be lost.
    fn at_least(self, gpu: Gpu, bytes: usize) -> Result<Self> {
        if bytes <= self.bytes { Ok(self) } else { Self::new(gpu, bytes) }
    }
}

/// Which steps between the mask's pixels are solved for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Links {
    /// All, or none if there are many.
    AllIfThin,
    /// Little more than a tree.
    Few,
}

/// Lowers the keys as `settle` does, and says whether they are sure to be final. The work stops
/// where it would take too much time or memory. Distances below `least` are final already.
pub(super) fn contract(
    gpu: Gpu,
    [distances, labels]: [&Buffer; 2],
    (whole, least): (&Buffer, u32),
    moves: &Moves,
    chosen_links: Links,
) -> Result<bool> {
    let (size, can) = (moves.extent.iter().product::<usize>(), gpu.capabilities());
    let bytes = |nodes: usize, links: usize| nodes * NODE_BYTES + links * LINK_BYTES;
    // Three graphs and the places are held at once, beside those put by. Links have 32-bit places.
    let fits = |bytes: usize, put_by: usize| {
        bytes as u64 <= can.max_allocation.min(1 << 34)
            && (4 * bytes + put_by) as u64 <= can.memory / 2
    };
    if size > u32::MAX as usize || !fits(size * 8, 0) {
        return Ok(false);
    }
    let kernels = gpu.kernels(&SOURCE, &[], &[])?;
    let (moves, pixels) = (&*moves.on_device(gpu)?, &(size as u32));
    let (mask, totals) = (&gpu.buffer(size)?, &gpu.zeroed((MOST_ROUNDS + 1) * 32)?);
    let totals_of = |round: usize| -> Result<_> {
        let mut found = [0u64; 4];
        gpu.download(totals, round * 32, bytemuck::bytes_of_mut(&mut found))?;
        Ok(found.map(|total| total as usize))
    };
    kernels.run_items(
        "unsettled",
        size,
        arguments![whole, pixels, distances, labels, &least, mask],
    )?;
    let (chosen, takes_all) = (gpu.buffer(size * 4)?, chosen_links == Links::AllIfThin);
    let flag = &u32::from(takes_all);
    let choose = arguments![mask, moves, pixels, distances, labels, flag, &chosen];
    kernels.run_items("choose_moves", size, choose)?;
    let (places, linked) = (&gpu.buffer(size * 8)?, gpu.buffer(size * 4)?);
    kernels.run_items(
        "count_links",
        size,
        arguments![mask, moves, pixels, &chosen, places, &linked, totals],
    )?;
    drop(chosen);
    let [mut count, link_count, ..] = totals_of(0)?;
    if (takes_all && link_count > count * THIN) || !fits(bytes(count, link_count), 0) {
        return Ok(false);
    }
    let node_list = || gpu.buffer(count * NODE_BYTES);
    let link_list = || Room::new(gpu, link_count * LINK_BYTES);
    let (mut nodes, mut links) = (node_list()?, link_list()?);
    kernels.run_items(
        "list_links",
        size,
        arguments![mask, moves, pixels, &linked, places, &nodes, &links.buffer],
    )?;
    drop(linked);

    let (mut kept_nodes, mut kept_links, goes) = (node_list()?, link_list()?, mask);
    let (gone_nodes, mut gone_links, mut links_in_last) = (node_list()?, vec![link_list()?], 0);
    // Each round's nodes among those that have gone, and which list has their links.
    let (mut rounds, mut put_by) = (Vec::<(Range<usize>, usize)>::new(), 0);
    while count > 0 && rounds.len() < MOST_ROUNDS {
        let (items, round) = (&(count as u32), &(rounds.len() as u32));
        let graph = (&nodes, &links.buffer);
        kernels.run_items("choose", count, arguments![graph.0, graph.1, items, round, goes])?;
        kernels.run_items(
            "count_room",
            count,
            arguments![graph.0, graph.1, items, goes, places, totals, round],
        )?;
        let [staying, link_capacity, going, going_links] = totals_of(rounds.len() + 1)?;
        put_by += bytes(going, going_links);
        if going * STALLED < count || !fits(bytes(staying, link_capacity + going_links), put_by) {
            break;
        }
        kept_links = kept_links.at_least(gpu, link_capacity * LINK_BYTES)?;
        if (links_in_last + going_links) * LINK_BYTES > gone_links[gone_links.len() - 1].bytes {
            gone_links.push(Room::new(gpu, going_links.max(link_count / 2) * LINK_BYTES)?);
            links_in_last = 0;
        }
        let (first, list) = (rounds.last().map_or(0, |last| last.0.end), gone_links.len() - 1);
        let before = &[first as u32, links_in_last as u32];
        let (kept, gone) = (&kept_links.buffer, &gone_links[list].buffer);
        let eliminate = arguments![
            graph.0,
            graph.1,
            items,
            goes,
            places,
            &kept_nodes,
            kept,
            &gone_nodes,
            gone,
            before,
            distances,
            labels
        ];
        kernels.run_items("eliminate", count, eliminate)?;
        rounds.push((first..first + going, list));
        (count, links_in_last) = (staying, links_in_last + going_links);
        std::mem::swap(&mut nodes, &mut kept_nodes);
        std::mem::swap(&mut links, &mut kept_links);
    }
    for (range, list) in rounds.into_iter().rev() {
        let (links, [first, items]) =
            (&gone_links[list].buffer, &[range.start, range.len()].map(|it| it as u32));
        kernels.run_items(
            "restore",
            range.len(),
            arguments![&gone_nodes, links, first, items, distances, labels],
        )?;
    }
    Ok(takes_all && count == 0)
}
