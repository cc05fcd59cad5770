//! `flow`: objects from a network's field, whose arrows lead to their centres.
//!
//! A *sink* is a voxel of an object at which the arrows stop or meet along every axis. Sinks that
//! touch are one centre, and every other voxel takes the label of the first sink on its way.

mod cpu;

use crate::array::{Dense, Memory};
use crate::backend::{Source, arguments};
use crate::primitives::volume;
use crate::tiling::{Mapping, Margins, locally};
use crate::{Array, Shape};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;
use voxmill_base::boxes::{Region, shape_of};
use voxmill_base::{DType, Result, bail};

const SOURCE: Source = Source { name: "flow", text: include_str!("flow.cl") };
/// A way has so many long steps, and in all so many with those of one voxel that follow.
const LEAPS: usize = 12;
const STEPS: usize = 28;

/// A field's extent, and how far a way may lead. Both are along z, y and x.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Flow {
    extent: [i64; 3],
    reach: [i32; 4],
}

impl Flow {
    fn new(field: &Array, reach: [usize; 3]) -> Result<Self> {
        let [z, y, x] = reach.map(|it| it as i32);
        Ok(Self { extent: volume(field.shape())?.map(|it| it as i64), reach: [z, y, x, 0] })
    }
}

fn check(field: &Array, labels: Option<&Array>) -> Result<()> {
    let fits = |it: &Array| (it.dtype(), it.shape()) == (DType::U32, field.shape());
    if (field.dtype(), field.ndim()) != (DType::U64, 3) || !labels.is_none_or(fits) {
        bail!(Value, "expected a field with uint32 labels of its shape {}", Shape(field.shape()));
    }
    Ok(())
}

/// 1 at the sinks and 0 elsewhere. It is uint32, so that a device compiles one program to label both it and the objects.
pub fn sinks(field: &Array) -> Result<Array> {
    check(field, None)?;
    locally(&[field], Margins::new(vec![1; 3], 0), move |it| {
        let (field, flow) = (it[0].dense()?, Flow::new(&it[0], [0; 3])?);
        let memory: Memory = match it[0].device().gpu()? {
            Some(gpu) => {
                let sinks = gpu.buffer(field.size * 4)?;
                let all = arguments![field.buffer()?, &flow, &sinks];
                gpu.kernels(&SOURCE, &[], &[])?.run_items("mark_sinks", field.size, all)?;
                sinks.into()
            }
            None => cpu::sinks(field.host()?, &flow)?.into(),
        };
        Array::new(it[0].device(), it[0].shape(), DType::U32, memory)
    })
}

/// Each voxel's label, from those of the sinks. It has none if its way leads beyond `reach`.
pub fn follow(field: &Array, centres: &Array, reach: [usize; 3]) -> Result<Array> {
    check(field, Some(centres))?;
    locally(&[field, centres], Margins::new(reach.map(|it| it + 1).into(), 0), move |it| {
        let (field, centres, flow) = (it[0].dense()?, it[1].dense()?, Flow::new(&it[0], reach)?);
        let memory: Memory = match it[0].device().gpu()? {
            Some(gpu) => {
                let (labels, counts) = (gpu.buffer(field.size * 4)?, [LEAPS as u32, STEPS as u32]);
                let all = arguments![field.buffer()?, centres.buffer()?, &flow, &counts, &labels];
                let kernels = gpu.kernels(&SOURCE, &[], &[])?.costing(64 * STEPS);
                kernels.run_items("follow_arrows", field.size, all)?;
                labels.into()
            }
            None => cpu::follow(field.host()?, centres.host()?, &flow)?.into(),
        };
        Array::new(it[0].device(), it[0].shape(), DType::U32, memory)
    })
}

/// Labels on a grid that is finer by whole factors, with outlines from the interpolated logit.
/// What `shape` has beyond whole voxels continues the last ones. No label is lost.
pub fn enlarge(
    field: &Array,
    labels: &Array,
    factors: [usize; 3],
    shape: &[usize],
) -> Result<Array> {
    check(field, Some(labels))?;
    if factors == [1; 3] {
        return Ok(labels.clone());
    }
    let enlargement = Enlargement { extent: volume(field.shape())?, factors };
    enlargement.apply(&[field.clone(), labels.clone()], shape, DType::U32)
}

struct Enlargement {
    extent: [usize; 3],
    factors: [usize; 3],
}

/// A fine pixel's two voxels along one axis, and the second one's share in 256ths.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Between {
    voxels: [u32; 2],
    share: i32,
    /// 1 or 2 if the pixel is the middle one of the first or the second voxel.
    middle: u32,
}

impl Enlargement {
    fn between(&self, axis: usize, pixel: usize, origin: usize) -> Between {
        let (factor, last) = (self.factors[axis], self.extent[axis] - 1);
        let at = (2 * pixel + 1).saturating_sub(factor).min(2 * factor * last);
        let (below, part) = (at / (2 * factor), at % (2 * factor));
        let is_middle = pixel % factor == factor / 2 && pixel / factor <= last;
        Between {
            voxels: [below, below + usize::from(part > 0)].map(|it| (it - origin) as u32),
            share: (part * 128 / factor) as i32,
            middle: if is_middle { 1 + (pixel / factor - below) as u32 } else { 0 },
        }
    }
}

impl Mapping for Enlargement {
    fn behind(&self, wanted: &Region) -> Vec<Range<usize>> {
        let voxel = |axis, pixel, side: usize| self.between(axis, pixel, 0).voxels[side] as usize;
        (0..3)
            .map(|it| voxel(it, wanted[it].start, 0)..voxel(it, wanted[it].end - 1, 1) + 1)
            .collect()
    }

    fn compute(&self, inputs: &[Array], held: &Region, wanted: &Region) -> Result<Array> {
        let (field, labels): (Dense, Dense) = (inputs[0].dense()?, inputs[1].dense()?);
        let (device, shape) = (inputs[0].device(), shape_of(wanted));
        let along = |axis: usize| {
            wanted[axis].clone().map(move |it| self.between(axis, it, held[axis].start))
        };
        let table: Vec<_> = (0..3).flat_map(along).collect();
        let sides = [held[1].len(), held[2].len(), shape[0], shape[1], shape[2]];
        let memory: Memory = match device.gpu()? {
            Some(gpu) => {
                let (size, table) =
                    (shape.iter().product(), gpu.constant(bytemuck::cast_slice(&table))?);
                let (fine, sides) = (gpu.buffer(size * 4)?, sides.map(|it| it as u64));
                let all = arguments![field.buffer()?, labels.buffer()?, &*table, &sides, &fine];
                gpu.kernels(&SOURCE, &[], &[])?.run_items("enlarge_labels", size, all)?;
                fine.into()
            }
            None => cpu::enlarge(field.host()?, labels.host()?, &table, sides)?.into(),
        };
        Array::new(device, &shape, DType::U32, memory)
    }
}
