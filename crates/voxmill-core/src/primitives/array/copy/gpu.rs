//! Cuts a transfer into tiles. Programs differ by the elements' size, and not by their type.

use super::{Layouts, Role, Transfer};
use crate::array::{Layout, MAX_AXES, Walk};
use crate::backend::{Gpu, Source, arguments, unsigned_of_size};
use voxmill_base::{Result, bail};
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "copy", text: include_str!("copy.cl") };
/// A straight copy's tiles are 2^7 wide: whole lines of memory, and little waste at the edge.
const WIDTH_BITS: u32 = 7;

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Plan {
    counts: [u32; MAX_AXES],
    width_bits: u32,
    height: i64,
    width: i64,
    walks: [Walk; 3],
}

/// False if a checked index was outside its axis.
pub(super) fn run(
    gpu: Gpu,
    transfer: &Transfer,
    layouts: Layouts,
    target: &Buffer,
) -> Result<bool> {
    let (layouts, bytes) = match transfer.guide {
        None => widened(layouts, transfer.dtype.size()),
        Some(_) => (layouts, transfer.dtype.size()),
    };
    let across = layouts[0].faster_axis().filter(|_| transfer.guide.is_none());
    let element = ("T", unsigned_of_size(bytes));
    let kernels = match transfer.guide {
        None => gpu.kernels(&SOURCE, &[element], &["TRANSPOSE"][..across.is_some().into()]),
        Some(guide) => {
            let flag = match guide.role {
                Role::Mask => "MASK",
                Role::Gather | Role::CheckedGather => "GATHER",
                Role::Scatter => "SCATTER",
                Role::OrderedScatter => "ORDERED",
            };
            gpu.kernels(&SOURCE, &[element, ("G", guide.dtype)], &[flag])
        }
    }?;
    let plan = Plan::new(layouts, across, kernels.group() * (64 / bytes).min(16));
    let groups = plan.counts.iter().map(|&count| count as usize).product();
    let moved = arguments![transfer.source.buffer()?, target, &plan];
    let Some(guide) = transfer.guide else {
        let name = if across.is_some() { "copy_turned" } else { "copy" };
        return kernels.run_groups(name, groups, moved).map(|()| true);
    };
    let (values, length, stride) =
        (guide.memory.buffer()?, guide.length as i64, guide.stride as i64);
    let guided = [&moved[..], arguments![values, &length, &stride]].concat();
    if matches!(guide.role, Role::Gather | Role::CheckedGather) {
        let (strays, is_checked) = (gpu.buffer(groups)?, guide.role == Role::CheckedGather);
        let checks = u32::from(is_checked);
        kernels.run_groups(
            "copy_guided",
            groups,
            &[&guided[..], arguments![&checks, &strays]].concat(),
        )?;
        return Ok(!is_checked || !gpu.read::<u8>(&strays, groups)?.contains(&1));
    }
    if guide.role != Role::OrderedScatter {
        return kernels.run_groups("copy_guided", groups, &guided).map(|()| true);
    }
    let count = guide.layout.without_repeats().size();
    if count >= u32::MAX as usize {
        bail!(Value, "one assignment takes under 2^32 indices on an OpenCL device, not {count}");
    }
    let bits = count.next_power_of_two().ilog2() + 1;
    let slots = gpu.zeroed(4 << bits)?;
    kernels.run_items(
        "claim",
        count,
        arguments![values, &(count as u64), &length, &slots, &bits],
    )?;
    kernels.run_groups(
        "copy_guided",
        groups,
        &[&guided[..], arguments![&slots, &bits]].concat(),
    )?;
    Ok(true)
}

/// Rows without gaps move in words of up to 8 bytes, if they all start and end on one.
fn widened(mut layouts: Layouts, mut bytes: usize) -> (Layouts, usize) {
    while let (true, [Some(from), Some(to), _]) = (bytes < 8, layouts.map(Layout::in_pairs)) {
        (layouts, bytes) = ([from, to, to], bytes * 2);
    }
    (layouts, bytes)
}

impl Plan {
    /// `across` is the axis along which the source runs, if that is not the last.
    fn new(mut layouts: Layouts, across: Option<usize>, tile: usize) -> Self {
        if let Some((&width, others)) = layouts[0].shape().split_last()
            && let Some(&next) = others.last()
        {
            // Two short axes would leave most of a tile idle.
            let longest = (0..others.len()).max_by_key(|&axis| others[axis]);
            let rows = across.or(longest.filter(|_| width * next < tile));
            let next = others.len() - 1;
            layouts = layouts.map(|layout| layout.swapped(rows.unwrap_or(next), next));
        }
        let mut counts = layouts[0].padded_shape().map(|length| length as usize);
        let [.., height, width] = counts;
        let bits = |length: usize| length.next_power_of_two().ilog2();
        let usual = if across.is_some() { bits(tile) / 2 } else { WIDTH_BITS };
        let width_bits = bits(width).min(usual.max(bits(tile).saturating_sub(bits(height))));
        counts[MAX_AXES - 2] = height.div_ceil(tile >> width_bits);
        counts[MAX_AXES - 1] = width.div_ceil(1 << width_bits);
        Self {
            counts: counts.map(|count| count as u32),
            width_bits,
            height: height as i64,
            width: width as i64,
            walks: layouts.map(|layout| layout.walk()),
        }
    }
}
