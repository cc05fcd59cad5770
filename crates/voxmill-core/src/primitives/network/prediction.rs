//! One view of a volume, in batches that bound the memory and give the bits of the whole.

use super::canvas::{Canvas, Readout};
use super::slabs::Slabs;
use super::{Model, View, cpu, field, gpu, unet};
use crate::array::{Dense, Memory};
use crate::internal::Deferral;
use crate::primitives::volume;
use crate::tiling::Mapping;
use crate::{Array, Device, Index};
use std::ops::Range;
use std::sync::Arc;
use voxmill_base::boxes::{Region, shape_of, within};
use voxmill_base::{DType, Result, threads};

/// The pixels that go through the network at once: a quarter of a plane's values, but within these.
const BATCH: (usize, usize) = (5 << 20, 1 << 26);
/// A native batch of several planes has this many for each thread, to stay in the cache.
const BATCH_A_THREAD: usize = 1 << 18;
/// A batch of several planes has at most one in so many of the volume's voxels, or else this many.
const BATCH_OF_VOLUME: (usize, usize) = (24, 1 << 20);
/// About what a batch holds for each pixel.
const BYTES_A_PIXEL: f64 = 64.0;

/// Its axes are the view's planes, their rows and their columns.
pub(super) struct Prediction {
    pub model: Arc<Model>,
    pub extent: [usize; 3],
    pub view: View,
}

impl Mapping for Prediction {
    fn behind(&self, wanted: &Region) -> Vec<Range<usize>> {
        let planes = self.planes(&wanted[0]);
        let planes = planes.start.max(0) as usize..self.extent[0].min(planes.end as usize);
        vec![planes, self.context(1, &wanted[1]), self.context(2, &wanted[2])]
    }

    fn scratch(&self, held: &Region) -> f64 {
        let pixels = held[0].len().saturating_mul(self.side(1, &held[1]) * self.side(2, &held[2]));
        pixels.min(batch_for(held)) as f64 * BYTES_A_PIXEL
    }

    fn compute(&self, inputs: &[Array], held: &Region, wanted: &Region) -> Result<Array> {
        let (batches, capacity) = self.batches(inputs[0].device(), wanted, batch_for(held))?;
        if batches.len() == 1 && self.view.thickness == 1 {
            return self.field(inputs, held, wanted, capacity);
        }
        let (device, shape) = (inputs[0].device(), shape_of(wanted));
        let field = match device.gpu()? {
            // The driver clears it, so that a larger image compiles no other program.
            Some(gpu) => Array::new(
                device,
                &shape,
                DType::U64,
                gpu.zeroed(8 * shape.iter().product::<usize>())?,
            ),
            None => Array::zeros(device, &shape, DType::U64),
        }?;
        self.add(inputs, held, wanted, &field).map(|()| field)
    }
}

fn batch_for(held: &Region) -> usize {
    (held[1].len() * held[2].len() / 4).clamp(BATCH.0, BATCH.1)
}

/// Every so many planes of an array, from one on.
fn every(array: &Array, step: usize, first: usize, count: usize) -> Result<Array> {
    let stop = Some((first + step * (count - 1) + 1) as isize);
    array.slice(&[Index::Range { start: Some(first as isize), stop, step: step as isize }])
}

impl Prediction {
    fn zoom(&self, axis: usize) -> usize {
        self.view.zoom[self.view.orders()[0][axis]]
    }

    /// The planes that some results look at, which may lie beyond the volume.
    fn planes(&self, wanted: &Range<usize>) -> Range<isize> {
        let View { thickness, slab, .. } = self.view;
        let start = (wanted.start / thickness * thickness) as isize - slab as isize;
        start..(wanted.end.next_multiple_of(thickness) + slab) as isize
    }

    /// The rows or columns that give some results to the last bit, whatever lies beyond them.
    fn context(&self, axis: usize, wanted: &Range<usize>) -> Range<usize> {
        let zoom = self.zoom(axis);
        let pixels = unet::context(wanted.start * zoom..wanted.end * zoom);
        // Enlarging interpolates toward the next value.
        let more = usize::from(zoom > 1);
        let mut start = (pixels.start.max(0) as usize / zoom).saturating_sub(more);
        while !(start * zoom).is_multiple_of(unet::PERIOD) {
            start -= 1;
        }
        start..((pixels.end as usize).div_ceil(zoom) + more).min(self.extent[axis])
    }

    /// The pixels that the layers need room for.
    fn side(&self, axis: usize, values: &Range<usize>) -> usize {
        (values.len() * self.zoom(axis)).next_multiple_of(unet::PERIOD)
    }

    /// Parts of a box that have at most so many pixels with their context, and the pixels that all
    /// have room for. With one such number, each batch reuses the last one's memory.
    pub(super) fn batches(
        &self,
        device: &Device,
        wanted: &Region,
        most: usize,
    ) -> Result<(Vec<Vec<Range<usize>>>, usize)> {
        let cut = |range: &Range<usize>, side: usize| -> Vec<_> {
            range.clone().step_by(side).map(|at| at..range.end.min(at + side)).collect()
        };
        let pieces =
            |axis: usize, count: usize| cut(&wanted[axis], wanted[axis].len().div_ceil(count));
        let longest = |axis: usize, count: usize| {
            let sides =
                pieces(axis, count).into_iter().map(|it| self.side(axis, &self.context(axis, &it)));
            sides.max().unwrap_or(1)
        };
        let mut counts = [1, 1];
        let pixels = loop {
            let sides = [0, 1].map(|it| longest(it + 1, counts[it]));
            if sides[0] * sides[1] <= most {
                break sides[0] * sides[1];
            }
            let longer = usize::from(sides[1] > sides[0]);
            counts[longer] += 1 + counts[longer] / 16;
        };
        let share = self.extent.iter().product::<usize>() / BATCH_OF_VOLUME.0;
        let cached = if device.is_opencl() { most } else { BATCH_A_THREAD * threads::count()? };
        let together = most.min(cached).min(share.max(BATCH_OF_VOLUME.1));
        let (planes, thickness) = ((together / pixels).max(1), self.view.thickness);
        let aligned = wanted[0].start / thickness * thickness..wanted[0].end;
        let mut batches = Vec::new();
        for planes in cut(&aligned, planes * thickness) {
            let planes = planes.start.max(wanted[0].start)..planes.end;
            for rows in pieces(1, counts[0]) {
                let columns = pieces(2, counts[1]).into_iter();
                batches.extend(columns.map(|columns| vec![planes.clone(), rows.clone(), columns]));
            }
        }
        let needed = pixels * planes.min(aligned.len().div_ceil(thickness));
        let largest =
            needed.next_power_of_two().min(if pixels > together { most } else { together });
        let capacity = if batches.len() > 1 { largest } else { needed };
        Ok((batches, capacity))
    }

    /// Adds a box of the field to an array of its shape.
    pub fn add(&self, inputs: &[Array], held: &Region, wanted: &Region, sum: &Array) -> Result<()> {
        let ((batches, capacity), thickness) =
            (self.batches(sum.device(), wanted, batch_for(held))?, self.view.thickness);
        for part in batches {
            let (field, sum) =
                (self.field(inputs, held, &part, capacity)?, sum.cut(&within(&part, wanted))?);
            for first in 0..thickness.min(part[0].len()) {
                let count = (part[0].len() - first).div_ceil(thickness);
                let own = every(&field, 1, (part[0].start % thickness + first) / thickness, count)?;
                let sum = every(&sum, thickness, first, count)?;
                // Dense terms make this one formula for a device to compile, whatever the box.
                sum.assign(&sum.gathered()? + &own.gathered()?)?;
            }
        }
        Ok(())
    }

    /// What the network is shown for some planes, from the box that they look at.
    fn channels(
        &self,
        inputs: &[Array],
        behind: &Region,
        wanted: &Range<usize>,
    ) -> Result<Vec<Array>> {
        let (View { thickness, slab, .. }, planes) = (self.view, self.planes(wanted));
        if planes.len() == wanted.len() && thickness == 1 {
            return Ok(inputs.to_vec());
        }
        let (count, mut channels) = ((planes.len() - 2 * slab) / thickness, Vec::new());
        let first = planes.start - behind[0].start as isize;
        for input in inputs {
            let block = input.gathered()?;
            for (start, terms) in [(slab, thickness), (0, slab), (slab + thickness, slab)] {
                let slabs = Slabs { count, first: first + start as isize, step: thickness, terms };
                channels.extend((terms > 0).then(|| slabs.means(&block, &self.model)).transpose()?);
            }
        }
        Ok(channels)
    }

    /// One batch's field, with a plane for each `thickness` of them.
    fn field(
        &self,
        inputs: &[Array],
        held: &Region,
        part: &Region,
        capacity: usize,
    ) -> Result<Array> {
        let (behind, device) = (self.behind(part), inputs[0].device());
        let inputs: Vec<_> =
            inputs.iter().map(|it| it.cut(&within(&behind, held))).collect::<Result<_>>()?;
        let channels = self.channels(&inputs, &behind, &part[0])?;
        let (extent, inner) = (volume(channels[0].shape())?, within(part, &behind));
        let canvas =
            Canvas::new(channels.len(), extent, [self.zoom(1), self.zoom(2)], self.view.slab > 0);
        let [_, axes @ ..] = self.view.orders()[0];
        let readout = Readout {
            start: [1, 2].map(|axis| inner[axis].start as u32),
            sides: [1, 2].map(|axis| inner[axis].len() as u32),
            shifts: axes.map(|axis| 8 * (field::ARROWS + axis) as u32),
            arrow_weights: axes.map(|axis| self.view.arrow_weights[axis]),
            weights: self.view.weights,
            floor: self.view.floor,
        };
        let channels: Vec<Dense> =
            channels.into_iter().map(|it| it.dense()).collect::<Result<_>>()?;
        let field: Memory = match device.gpu()? {
            Some(gpu) => {
                gpu::predict(gpu, &self.model, channels, (&canvas, capacity), &readout)?.into()
            }
            None => cpu::predict(&self.model, channels, (&canvas, capacity), &readout)?.into(),
        };
        Array::new(device, &[extent[0], inner[1].len(), inner[2].len()], DType::U64, field)
    }
}
