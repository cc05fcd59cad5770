//! `radii`: each pixel's distance to a point that belongs to its label.

use super::volume;
use crate::Array;
use crate::array::Memory;
use crate::backend::native;
use crate::backend::{Source, arguments};
use rayon::prelude::*;
use voxmill_base::{DType, Result, bail};

const SOURCE: Source = Source { name: "radii", text: include_str!("radii.cl") };

/// `points` has x, y and z for the labels from 1 on. Other pixels get 0.
pub fn to_points(labels: &Array, points: &[[f32; 3]]) -> Result<Array> {
    let (device, size, [_, height, width]) =
        (labels.device(), labels.size(), volume(labels.shape())?);
    if labels.dtype() != DType::U32 {
        bail!(Type, "distances to points take uint32 labels, not {}", labels.dtype());
    }
    if size == 0 || points.is_empty() {
        return Array::zeros(device, labels.shape(), DType::F32);
    }
    let ids = labels.dense()?;
    let memory: Memory = match device.gpu()? {
        Some(gpu) => {
            let (table, radii) =
                (&gpu.upload(bytemuck::cast_slice(points))?, gpu.buffer(size * 4)?);
            let [count, length, height, width] =
                &[points.len(), size, height, width].map(|it| it as u64);
            let find = arguments![ids.buffer()?, length, height, width, table, count, &radii];
            gpu.kernels(&SOURCE, &[], &[])?.run_items("find_radii", size.div_ceil(4), find)?;
            radii.into()
        }
        None => {
            let ids = ids.host::<u32>()?;
            let in_row = |(row, (radii, ids)): (usize, (&mut [f32], &[u32]))| {
                for (x, (radius, &id)) in radii.iter_mut().zip(ids).enumerate() {
                    *radius = points.get((id as usize).wrapping_sub(1)).map_or(0.0, |point| {
                        let gaps = [x, row % height, row / height].into_iter().zip(point);
                        gaps.map(|(at, centre)| (at as f32 - centre).powi(2)).sum::<f32>().sqrt()
                    });
                }
            };
            native::produce(size, |radii: &mut [f32]| {
                radii.par_chunks_mut(width).zip(ids.par_chunks(width)).enumerate().for_each(in_row);
            })?
            .into()
        }
    };
    Array::new(device, labels.shape(), DType::F32, memory)
}
