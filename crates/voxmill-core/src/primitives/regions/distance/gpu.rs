//! Launches the passes. Only a flag crosses to the host.

use super::{Pass, Plan};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments, encode};
use crate::primitives::array::scan::exclusive_sum;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "distance",
    text: concat!(
        include_str!("../../common/bools.cl"),
        include_str!("shared.cl"),
        include_str!("rows.cl"),
        include_str!("lines.cl")
    ),
};
const NEAR: Source = Source {
    name: "distance_near",
    text: concat!(
        include_str!("../../common/bools.cl"),
        include_str!("shared.cl"),
        include_str!("near.cl")
    ),
};
/// As in the kernels.
const NEAR_REACH: u64 = 32;
const BLOCK: usize = 16;
const LONG_SEARCH: usize = 512;
const SEARCH_BYTES: usize = 32;
/// Guides a line at the coarsest level, which searches whole lines.
const MAX_TOP_GUIDES: usize = 8;

struct Transform {
    gpu: Gpu,
    kernels: Kernels,
    size: usize,
    dtype: DType,
    unit: f32,
}

/// Where a pass writes.
struct Targets {
    /// Squares, or the distances if this is the last pass.
    values: Buffer,
    sources: Buffer,
    is_last: u32,
}

pub(super) fn euclidean(
    gpu: Gpu,
    mask: &Dense,
    plan: &Plan,
    dtype: DType,
) -> Result<(Buffer, Option<Buffer>)> {
    if let Some(distances) = near(gpu, mask, plan, dtype)? {
        return Ok((distances, None));
    }
    let flag = if plan.with_indices { "WITH_INDICES 1" } else { "WITH_INDICES 0" };
    let (kernels, size) = (gpu.kernels(&SOURCE, &[("K", dtype)], &[flag])?, mask.size);
    let transform = Transform { gpu, kernels, size, dtype, unit: plan.unit };
    let targets = |index: usize| -> Result<_> {
        let is_last = index + 1 == plan.passes.len();
        let values = gpu.buffer(size * if is_last { 4 } else { dtype.size() })?;
        let sources = gpu.buffer(if plan.with_indices { size * 4 } else { 4 })?;
        Ok(Targets { values, sources, is_last: is_last.into() })
    };
    let first = targets(0)?;
    transform.along_rows(mask.buffer()?, plan.passes[0], &first)?;
    let (mut values, mut sources) = (first.values, vec![first.sources]);
    for (index, &pass) in plan.passes.iter().enumerate().skip(1) {
        let next = targets(index)?;
        transform.across_rows(&values, pass, &next)?;
        values = next.values;
        sources.push(next.sources);
    }
    let indices = plan.with_indices.then(|| transform.trace(plan, &sources));
    Ok((values, indices.transpose()?))
}

/// The distances, if all are short enough for the kernels that look only nearby.
fn near(gpu: Gpu, mask: &Dense, plan: &Plan, dtype: DType) -> Result<Option<Buffer>> {
    let least_weight = plan.passes.iter().map(|pass| pass.weight).min().unwrap_or(0);
    let limit = u16::try_from(least_weight.saturating_mul(NEAR_REACH * NEAR_REACH)).ok();
    let is_possible =
        !plan.with_indices && dtype == DType::U32 && plan.passes.len() > 1 && mask.size < 1 << 31;
    let Some(limit) = limit.filter(|_| is_possible).map(u32::from) else { return Ok(None) };
    let (kernels, size) = (gpu.kernels(&NEAR, &[("K", dtype)], &[])?, mask.size);
    let (words, count) = (size.div_ceil(32), &(size as u64));
    let (mut source, is_too_far) = (gpu.buffer((words + 2) * 4)?, &gpu.buffer(4)?);
    kernels.run_items(
        "pack_near",
        words,
        arguments![mask.buffer()?, count, &source, is_too_far],
    )?;
    let row_weight = &(plan.passes[0].weight as u32);
    for (index, pass) in plan.passes.iter().enumerate().skip(1) {
        let is_last = index + 1 == plan.passes.len();
        let target = gpu.buffer(size * if is_last { 4 } else { 2 })?;
        let (slabs, blocks) = (size / pass.length / pass.stride, pass.length.div_ceil(BLOCK));
        let lines = &[slabs, pass.length, pass.stride, blocks].map(|it| it as u64);
        let (weight, is_last) = (&(pass.weight as u32), &u32::from(is_last));
        let solve = arguments![
            &source, lines, row_weight, weight, &limit, &plan.unit, is_last, &target, is_too_far
        ];
        let name = if index == 1 { "near_from_bits" } else { "near_from_squares" };
        let searching = kernels.costing(4 * BLOCK * NEAR_REACH as usize);
        searching.run_items(name, slabs * blocks * pass.stride, solve)?;
        source = target;
    }
    Ok((gpu.read::<u32>(is_too_far, 1)?[0] == 0).then_some(source))
}

impl Transform {
    fn along_rows(&self, mask: &Buffer, pass: Pass, targets: &Targets) -> Result<()> {
        let (Self { gpu, kernels, unit, .. }, Targets { values, sources, is_last }) =
            (self, targets);
        let (size, words) = (&(self.size as u64), self.size.div_ceil(32));
        let (bits, ranks) = (&gpu.buffer(words * 4)?, &gpu.buffer(words * 4)?);
        kernels.run_items("pack_background", words, arguments![mask, size, bits, ranks])?;
        let (count, ends) = (&exclusive_sum(*gpu, ranks, words)?, &gpu.buffer(words * 16)?);
        kernels.run_items("list_ends", words, arguments![bits, ranks, size, ends])?;
        let (width, weight) = (&(pass.length as u32), encode(pass.weight.into(), self.dtype));
        let weight = Argument::Value(&weight);
        kernels.run_items(
            "along_rows",
            self.size.div_ceil(16),
            arguments![
                bits, ranks, ends, count, size, width, weight, unit, is_last, values, sources
            ],
        )
    }

    fn across_rows(&self, squares: &Buffer, pass: Pass, targets: &Targets) -> Result<()> {
        let (Self { gpu, kernels, unit, .. }, Targets { values, sources, is_last }) =
            (self, targets);
        let Pass { length, stride, .. } = pass;
        let (slabs, blocks) = (self.size / length / stride, length.div_ceil(BLOCK));
        let lines = &[slabs, length, stride, blocks].map(|it| it as u64);
        let weight = encode(pass.weight.into(), self.dtype);
        let weight = || Argument::Value(&weight);
        let guides = &gpu.buffer(slabs * (blocks + 1) * stride * 4)?;
        // The top level has the most long searches. Below it, those of a line lie end to end.
        let later = &gpu.buffer(
            slabs * stride * (length / LONG_SEARCH) * (MAX_TOP_GUIDES + 1) * SEARCH_BYTES,
        )?;
        let has_long = length > LONG_SEARCH;
        let new_count = || if has_long { gpu.zeroed(4) } else { gpu.buffer(4) };
        // Those of a line's searches that are put off try each of its sources about once.
        let put_off = [self.size / LONG_SEARCH * BLOCK, 2 * LONG_SEARCH];
        let searching = kernels.costing(2 * BLOCK * length.min(LONG_SEARCH));

        let top = (0..).find(|level| blocks <= MAX_TOP_GUIDES << (2 * level)).unwrap_or(0);
        for level in (0..=top).rev() {
            let (step, count) = (1 << (2 * level), &new_count()?);
            let points = match level == top {
                true => blocks.div_ceil(step) + 1,
                false => blocks.div_ceil(step) - blocks.div_ceil(4 * step),
            };
            let items = slabs * stride.next_multiple_of(stride.min(32)) * points;
            let [step, points, is_top] =
                &[step, points, usize::from(level == top)].map(|it| it as u32);
            let guide =
                arguments![squares, lines, weight(), guides, later, count, step, points, is_top];
            searching.run_items("guide", items, guide)?;
            if has_long {
                let guide = arguments![squares, lines, weight(), guides, later, count];
                kernels.run_striding("guide_later", put_off, guide)?;
            }
        }
        let count = &new_count()?;
        let fill = arguments![
            squares,
            lines,
            weight(),
            guides,
            later,
            count,
            unit,
            is_last,
            values,
            sources
        ];
        searching.run_items("fill", slabs * blocks * stride, fill)?;
        if has_long {
            let fill =
                arguments![squares, lines, weight(), later, count, unit, is_last, values, sources];
            kernels.run_striding("fill_later", put_off, fill)?;
        }
        Ok(())
    }

    fn trace(&self, plan: &Plan, sources: &[Buffer]) -> Result<Buffer> {
        let (mut strides, mut of_axis) = ([0u64; 4], [&sources[0]; 3]);
        for (pass, sources) in plan.passes.iter().zip(sources) {
            (strides[pass.axis], of_axis[pass.axis]) = (pass.stride as u64, sources);
        }
        let (ndim, size, [first, second, third]) = (plan.ndim as u32, self.size as u64, of_axis);
        let indices = self.gpu.buffer(plan.ndim * self.size * 4)?;
        let trace = arguments![first, second, third, &sources[0], &strides, &ndim, &size, &indices];
        self.kernels.run_items("trace", self.size, trace).map(|()| indices)
    }
}
