//! `radii`: how far each label's pixels lie from two points of its own.

use crate::Array;
use crate::backend::native::{JOB, vectorised};
use crate::backend::{Source, arguments};
use crate::primitives::common::runs::for_each_run;
use crate::primitives::volume;
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use voxmill_base::{DType, Result, bail, threads, try_reserve};

const SOURCE: Source = Source { name: "radii", text: include_str!("radii.cl") };

/// Two of x, y and z.
pub type Points = [[f32; 3]; 2];

/// For each label from 1 on and each of its points, the sum of the distances and the greatest.
/// Both are NaN for a point that is not finite.
pub fn to_points(labels: &Array, points: &[Points]) -> Result<Vec<[[f64; 2]; 2]>> {
    let (size, extent) = (labels.size(), volume(labels.shape())?);
    if labels.dtype() != DType::U32 {
        bail!(Type, "distances to points take uint32 labels, not {}", labels.dtype());
    }
    if size == 0 || points.is_empty() {
        return Ok(vec![[[0.0; 2]; 2]; points.len()]);
    }
    // Each gets the finest step in which no sum overflows. Negative weights can put it far outside.
    let with_scale = |&[x, y, z]: &[f32; 3]| {
        let reach = extent.iter().sum::<usize>() as f64 + f64::from(x.abs() + y.abs() + z.abs());
        [x, y, z, ((1u64 << 62) as f64 / (reach * size as f64)) as f32]
    };
    let points = &Vec::from_iter(points.iter().map(|pair| pair.each_ref().map(with_scale)));
    let ids = labels.dense()?;
    // Each is the sum, and the bits of the greatest.
    let totals: Vec<[u64; 2]> = match labels.device().gpu()? {
        Some(gpu) => {
            let table = &gpu.upload(bytemuck::cast_slice(points))?;
            let totals = &gpu.zeroed(points.len() * size_of::<[u64; 4]>())?;
            let [count, length, height, width] =
                &[points.len(), size, extent[1], extent[2]].map(|it| it as u64);
            let add = arguments![ids.buffer()?, length, height, width, table, count, totals];
            gpu.kernels(&SOURCE, &[], &[])?.run_items("add_radii", size.div_ceil(8), add)?;
            gpu.read(totals, 2 * points.len())?
        }
        None => natively(ids.host()?, extent, points)?,
    };
    let unscaled = |[sum, greatest]: [u64; 2], [.., scale]: [f32; 4]| match scale > 0.0 {
        true => [sum as f64 / f64::from(scale), f32::from_bits(greatest as u32).into()],
        false => [f64::NAN; 2],
    };
    Ok(totals
        .chunks(2)
        .zip(points)
        .map(|(own, points)| [0, 1].map(|it| unscaled(own[it], points[it])))
        .collect())
}

fn natively(
    ids: &[u32],
    [_, height, width]: [usize; 3],
    points: &[[[f32; 4]; 2]],
) -> Result<Vec<[u64; 2]>> {
    try_reserve::ensure::<[u64; 4]>(points.len())?;
    let totals = Vec::from_iter((0..2 * points.len()).map(|_| [0, 0].map(AtomicU64::new)));
    let in_row = |(row, ids): (usize, &[u32])| {
        for_each_run(ids, |span, id| {
            let own = (id as usize).wrapping_sub(1);
            for (side, point) in points.get(own).into_iter().flatten().enumerate() {
                let [y, z] = [(row % height) as f32 - point[1], (row / height) as f32 - point[2]];
                let radii =
                    span.clone().map(|x| ((x as f32 - point[0]).powi(2) + y * y + z * z).sqrt());
                let (sum, greatest) = radii.fold((0u64, 0f32), |(sum, greatest), radius| {
                    (sum.wrapping_add((radius * point[3]) as u64), greatest.max(radius))
                });
                totals[2 * own + side][0].fetch_add(sum, Relaxed);
                totals[2 * own + side][1].fetch_max(greatest.to_bits().into(), Relaxed);
            }
        });
    };
    let rows = ids.par_chunks(width).enumerate().with_min_len(JOB.div_ceil(width));
    threads::parallel(|| {
        rows.for_each(|row| {
            vectorised(
                #[inline(always)]
                || in_row(row),
            )
        })
    })?;
    Ok(totals.into_iter().map(|it| it.map(AtomicU64::into_inner)).collect())
}
