//! Short lines are sorted in local memory by one launch, and long rows by passes of a radix sort.

use super::Wanted;
use super::keys::Coding;
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments, unsigned_of_size};
use crate::primitives::array::{reduce, scan};
use crate::primitives::common::lines::Lines;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::Buffer;

const BITONIC: Source =
    Source { name: "bitonic", text: concat!(include_str!("keys.cl"), include_str!("bitonic.cl")) };
const RADIX: Source =
    Source { name: "radix", text: concat!(include_str!("keys.cl"), include_str!("radix.cl")) };

#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Pass {
    from: Coding,
    to: Coding,
    length: u32,
    tiles: u32,
    shift: u32,
    is_first: u32,
    is_last: u32,
    is_scanned: u32,
}

fn kernels(gpu: Gpu, source: &Source, dtype: DType, wanted: Wanted) -> Result<Kernels> {
    let flags: &[_] = if wanted == Wanted::Positions { &["POSITIONS"] } else { &[] };
    gpu.kernels(source, &[("T", unsigned_of_size(dtype.size()))], flags)
}

/// The program that sorts lines of this length in local memory, if they fit there.
fn for_short_lines(
    gpu: Gpu,
    length: usize,
    dtype: DType,
    wanted: Wanted,
) -> Result<Option<Kernels>> {
    // A line that fits no group is not worth a build.
    if length > tile(gpu.usual_group(), dtype, wanted) {
        return Ok(None);
    }
    let kernels = kernels(gpu, &BITONIC, dtype, wanted)?;
    Ok((length <= tile(kernels.group(), dtype, wanted)).then_some(kernels))
}

/// Whether lines of this length do not fit there.
pub(in crate::primitives) fn is_long(
    gpu: Gpu,
    length: usize,
    dtype: DType,
    wanted: Wanted,
) -> Result<bool> {
    Ok(for_short_lines(gpu, length, dtype, wanted)?.is_none())
}

/// The elements that a group sorts in local memory; `TILE` in the kernels.
fn tile(group: usize, dtype: DType, wanted: Wanted) -> usize {
    let item_size = dtype.size() + if wanted == Wanted::Positions { 2 } else { 0 };
    group * 64 / item_size.next_power_of_two().max(4)
}

/// Lines longer than a tile must be rows.
pub(super) fn run(gpu: Gpu, input: &Dense, lines: Lines, wanted: Wanted) -> Result<Buffer> {
    if u32::try_from(lines.length).is_err() {
        let length = lines.length;
        bail!(Value, "OpenCL sorts up to {} elements together, and not {length}", u32::MAX);
    }
    let picks = wanted.count(lines.length);
    let ranks: Vec<u32> = wanted.ranks().unwrap_or(&[]).iter().map(|&rank| rank as u32).collect();
    let ranks = gpu.constant(bytemuck::cast_slice(&ranks))?;
    let output = || gpu.buffer(lines.count() * picks * wanted.result_type(input.dtype).size());

    if let Some(kernels) = for_short_lines(gpu, lines.length, input.dtype, wanted)? {
        let tile = tile(kernels.group(), input.dtype, wanted);
        let (count, length, inner) =
            (lines.count() as u64, lines.length as u32, lines.inner as u64);
        let (coding, picks_all) = (wanted.coding(input.dtype), u32::from(wanted.ranks().is_none()));
        let (input, picks, output) = (input.buffer()?, picks as u32, output()?);
        kernels.costing(8 << 10).run_groups(
            "sort_tiles",
            lines.count().div_ceil(tile / lines.length.next_power_of_two()),
            arguments![
                input, &count, &length, &inner, &coding, &*ranks, &picks, &picks_all, &output
            ],
        )?;
        return Ok(output);
    }
    let kernels = kernels(gpu, &RADIX, input.dtype, wanted)?;
    let sorted = radix_sort(gpu, &kernels, input, lines, wanted)?;
    if wanted.ranks().is_none() {
        return Ok(sorted);
    }
    let [length, count, picks] = [lines.length, lines.count() * picks, picks].map(|it| it as u64);
    let output = output()?;
    let arguments = arguments![&sorted, &length, &*ranks, &picks, &count, &output];
    kernels.run_items("pick_ranks", count as usize, arguments).map(|()| output)
}

fn radix_sort(
    gpu: Gpu,
    kernels: &Kernels,
    input: &Dense,
    lines: Lines,
    wanted: Wanted,
) -> Result<Buffer> {
    let (coding, passes) = (wanted.coding(input.dtype), varying_bytes(gpu, input)?);
    let tiles = lines.length.div_ceil(tile(kernels.group(), input.dtype, Wanted::Elements));
    let groups = lines.outer * tiles;
    // Adding up a row's counts in every tile grows with their square. A CPU feels that sooner.
    let is_scanned = tiles > if gpu.capabilities().is_cpu { 2 } else { 192 };
    let places = gpu.buffer(groups * 256 * 4)?;
    let (mut keys, mut positions) = (None, gpu.buffer(0)?);
    for byte in 0..passes {
        let is_last = byte + 1 == passes;
        let pass = Pass {
            from: coding,
            to: if is_last { coding } else { Coding::NONE },
            length: lines.length as u32,
            tiles: tiles as u32,
            shift: 8 * byte,
            is_first: (byte == 0).into(),
            is_last: is_last.into(),
            is_scanned: is_scanned.into(),
        };
        let [key_size, position_size] = match wanted {
            Wanted::Positions if is_last => [0, 8],
            Wanted::Positions => [input.dtype.size(), 4],
            _ => [input.dtype.size(), 0],
        };
        let source = keys.as_ref().unwrap_or(input.buffer()?);
        let moved = (gpu.buffer(input.size * key_size)?, gpu.buffer(input.size * position_size)?);
        kernels.run_groups("count_digits", groups, arguments![source, &pass, &places])?;
        if is_scanned {
            scan::exclusive_sum(gpu, &places, groups * 256)?;
        }
        let arguments = arguments![source, &pass, &places, &moved.0, &positions, &moved.1];
        kernels.run_groups("move_keys", groups, arguments)?;
        (keys, positions) = (Some(moved.0), moved.1);
    }
    Ok(keys.filter(|_| wanted != Wanted::Positions).unwrap_or(positions))
}

/// How many low bytes need sorting. Wide integers, such as labels, often agree in all the others.
fn varying_bytes(gpu: Gpu, input: &Dense) -> Result<u32> {
    let size = input.dtype.size() as u32;
    if input.dtype.is_float() || size < 4 {
        return Ok(size);
    }
    let (low, high) = reduce::range(Some(gpu), input)?;
    let differing = low.to_i128().zip(high.to_i128()).map_or(-1, |(low, high)| low ^ high);
    Ok((128 - differing.leading_zeros()).div_ceil(8).clamp(1, size))
}
