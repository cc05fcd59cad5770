//! The pixels that have no higher one of their own label near them.
//!
//! A pixel looks at the nearest first and stops at a higher one, so only peaks see the whole window.

use crate::array::Memory;
use crate::backend::native::{self, HostBlock, JOB};
use crate::backend::{Source, arguments, unsigned_of_size};
use crate::primitives::array::sort::keys::{Coding, Key};
use crate::primitives::volume;
use crate::{Array, Shape};
use rayon::prelude::*;
use voxmill_base::{DType, Result, bail, interrupt};

const SOURCE: Source = Source {
    name: "peaks",
    text: concat!(include_str!("../../array/sort/keys.cl"), include_str!("labelled.cl")),
};

/// A bool mask of the pixels with a uint32 label other than 0, for which no pixel at one of
/// `offsets` (z, y, x) has that label and a higher value. NaN is the highest.
pub fn within_labels(image: &Array, labels: &Array, offsets: &[[i64; 3]]) -> Result<Array> {
    let (device, shape, size) = (image.device(), image.shape(), image.size());
    let extent = volume(shape)?.map(|length| length as i64);
    if (labels.shape(), labels.dtype()) != (shape, DType::U32) {
        bail!(Value, "finding peaks takes uint32 labels of shape {}", Shape(shape));
    }
    if size == 0 {
        return Array::zeros(device, shape, DType::Bool);
    }
    let wide = if image.dtype().size() < 4 { DType::I32 } else { image.dtype() };
    let (values, labels) = (image.astype(wide).computed(device)?.dense()?, labels.dense()?);
    // The pixel itself keeps the list from being empty.
    let mut offsets = [&[[0; 3]], offsets].concat();
    offsets.sort_by_key(|offset| offset.iter().map(|step| step * step).sum::<i64>());
    let (coding, key) = (Coding::of_ties(wide), unsigned_of_size(wide.size()));
    let memory: Memory = match device.gpu()? {
        Some(gpu) => {
            let (peaks, count) = (gpu.buffer(size)?, &(offsets.len() as u32));
            let offsets = &gpu.upload(bytemuck::cast_slice(&offsets))?;
            let (values, labels) = (values.buffer()?, labels.buffer()?);
            let find = arguments![values, &coding, labels, &extent, offsets, count, &peaks];
            gpu.kernels(&SOURCE, &[("T", key)], &[])?.run_items("find_peaks", size, find)?;
            peaks.into()
        }
        None if key == DType::U32 => {
            natively::<u32>(values.host()?, coding, labels.host()?, extent, &offsets)?.into()
        }
        None => natively::<u64>(values.host()?, coding, labels.host()?, extent, &offsets)?.into(),
    };
    Array::new(device, shape, DType::Bool, memory)
}

fn natively<K: Key>(
    values: &[K],
    coding: Coding,
    labels: &[u32],
    [depth, height, width]: [i64; 3],
    offsets: &[[i64; 3]],
) -> Result<HostBlock> {
    let is_peak = |at: usize| {
        interrupt::checkpoint();
        let (row, own) = (at as i64 / width, values[at].encoded(coding));
        let (z, y, x) = (row / height, row % height, at as i64 % width);
        let mut near = offsets.iter().map(|[dz, dy, dx]| (z + dz, y + dy, x + dx));
        !near.any(|(z, y, x)| {
            let other = ((z * height + y) * width + x) as usize;
            ((0..depth).contains(&z) && (0..height).contains(&y) && (0..width).contains(&x))
                && labels[other] == labels[at]
                && values[other].encoded(coding) > own
        })
    };
    native::produce(values.len(), |peaks: &mut [u8]| {
        let pixels = peaks.par_iter_mut().enumerate().with_min_len(JOB);
        pixels.for_each(|(at, peak)| *peak = u8::from(labels[at] != 0 && is_peak(at)));
    })
}
