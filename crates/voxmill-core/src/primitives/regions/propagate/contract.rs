//! Solves long, thin masks on an OpenCL device, where a wave would take a launch for each tile on
//! its way. Only counts cross to the host.

use super::Moves;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::array::scan::exclusive_sum;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "contract",
    text: concat!(include_str!("moves.cl"), include_str!("contract.cl")),
};
/// As in the kernels.
const NODE_BYTES: usize = 12;
const LINK_BYTES: usize = 8;
/// Up to so many neighbours a pixel on average, a mask is quick to contract whole.
const THIN: usize = 3;
/// A round that takes out less than one node in so many ends the work.
const STALLED: usize = 128;

struct Graph {
    count: usize,
    nodes: Buffer,
    links: Buffer,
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
    // Two graphs and the counts are held at once, beside those put by. Links have 32-bit places.
    let fits = |bytes: usize, put_by: usize| {
        bytes as u64 <= can.max_allocation.min(1 << 34)
            && (3 * bytes + put_by) as u64 <= can.memory / 2
    };
    if size > u32::MAX as usize || !fits(size * 8, 0) {
        return Ok(false);
    }
    let kernels = gpu.kernels(&SOURCE, &[], &[])?;
    let graph_of = |count: usize, links: usize| -> Result<_> {
        let (nodes, links) = (gpu.buffer(count * NODE_BYTES)?, gpu.buffer(links * LINK_BYTES)?);
        Ok(Graph { count, nodes, links })
    };

    let (moves, pixels, sums) = (&*moves.on_device(gpu)?, &(size as u32), gpu.buffer(size * 8)?);
    let mask = &gpu.buffer(size)?;
    kernels.run_items(
        "unsettled",
        size,
        arguments![whole, pixels, distances, labels, &least, mask],
    )?;
    let (chosen, takes_all) = (gpu.buffer(size * 4)?, chosen_links == Links::AllIfThin);
    let flag = &u32::from(takes_all);
    let choose = arguments![mask, moves, pixels, distances, labels, flag, &chosen];
    kernels.run_items("choose_moves", size, choose)?;
    kernels.run_items("count_links", size, arguments![mask, moves, pixels, &chosen, &sums])?;
    let [nodes, links] = scan_rows(gpu, &sums, size)?;
    if (takes_all && links > nodes * THIN) || !fits(bytes(nodes, links), 0) {
        return Ok(false);
    }
    let mut graph = graph_of(nodes, links)?;
    let list = arguments![mask, moves, pixels, &chosen, &sums, &graph.nodes, &graph.links];
    kernels.run_items("list_links", size, list)?;
    drop((chosen, sums));

    let (mut taken_out, mut put_by) = (Vec::new(), 0);
    // The same scratch serves every round, so that the pool is not asked for ever new sizes.
    let (goes, sums) = (&gpu.buffer(nodes)?, &gpu.buffer(nodes * 12)?);
    while graph.count > 0 {
        let (Graph { count: items, nodes, links }, round) = (&graph, &(taken_out.len() as u32));
        let (items, count) = (*items, &(*items as u32));
        kernels.run_items("choose", items, arguments![nodes, links, count, round, goes])?;
        kernels.run_items("count_room", items, arguments![nodes, links, count, goes, sums])?;
        let [staying, link_capacity, going_links] = scan_rows(gpu, sums, items)?;
        put_by += bytes(items - staying, going_links);
        if (items - staying) * STALLED < items
            || !fits(bytes(staying, link_capacity + going_links), put_by)
        {
            break;
        }
        let (kept, gone) =
            (graph_of(staying, link_capacity)?, graph_of(items - staying, going_links)?);
        let (Graph { nodes: a, links: b, .. }, Graph { nodes: c, links: d, .. }) = (&kept, &gone);
        let eliminate = arguments![nodes, links, count, goes, sums, a, b, c, d, distances, labels];
        kernels.run_items("eliminate", items, eliminate)?;
        taken_out.push(gone);
        graph = kept;
    }
    for Graph { count, nodes, links } in taken_out.iter().rev() {
        let (items, count) = (*count, &(*count as u32));
        kernels.run_items("restore", items, arguments![nodes, links, count, distances, labels])?;
    }
    Ok(takes_all && graph.count == 0)
}

/// Scans rows of `length` counts as one, and gives each row's total. The last is too large if the
/// sums have wrapped.
fn scan_rows<const N: usize>(gpu: Gpu, sums: &Buffer, length: usize) -> Result<[usize; N]> {
    let mut left = gpu.read::<u64>(&exclusive_sum(gpu, sums, N * length)?, 1)?[0] as usize;
    let (mut totals, mut before) = ([0; N], 0);
    for (row, total) in totals[..N - 1].iter_mut().enumerate() {
        let mut through = 0u32;
        gpu.download(sums, (row + 1) * length * 4, bytemuck::bytes_of_mut(&mut through))?;
        *total = through.wrapping_sub(before) as usize;
        (before, left) = (through, left - *total);
    }
    totals[N - 1] = left;
    Ok(totals)
}
