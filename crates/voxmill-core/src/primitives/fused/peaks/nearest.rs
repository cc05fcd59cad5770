//! The finite pixels of a float image that none of those they touch exceeds. None beside NaN is one.
//!
//! Most pixels fail a threshold or lie on a slope along their row, and only the others look around.

use crate::array::{Dense, Memory};
use crate::backend::native::{self, JOB, vectorised};
use crate::backend::{Gpu, Number, Source, arguments};
use crate::internal::SameDevice;
use crate::primitives::volume;
use crate::{Array, Shape};
use rayon::prelude::*;
use voxmill_base::{DType, Result, Scalar, bail, threads, try_reserve};

const SOURCE: Source = Source {
    name: "peaks_nearest",
    text: concat!(include_str!("../../common/bools.cl"), include_str!("nearest.cl")),
};
/// Pixels a work-item, and what they cost where all are peaks.
const LANES: usize = 16;
const STEPS: usize = LANES * 128;
/// A list starts with an entry for so many pixels.
const PIXELS_AN_ENTRY: usize = 128;
/// So many of those come to the host with the count, but only a sixteenth of a short list.
const FIRST_ENTRIES: usize = 1024;

/// A pixel's place in row-major order, and its value.
#[derive(Clone, Copy)]
pub struct Peak {
    /// Its place.
    pub place: usize,
    /// Its value.
    pub value: f64,
}

/// A bool mask of the peaks that lie in another.
pub fn within_mask(image: &Array, mask: &Array) -> Result<Array> {
    let (extent, size) = (checked_extent(image, [(mask, DType::Bool)])?, image.size());
    if size == 0 {
        return Ok(mask.clone());
    }
    let (values, mask) = (image.dense()?, mask.dense()?);
    let memory: Memory = match image.device().gpu()? {
        Some(gpu) => {
            let (peaks, extent) = (gpu.buffer(size)?, &extent.map(|it| it as u64));
            let kernels = gpu.kernels(&SOURCE, &[("T", values.dtype)], &[])?.costing(STEPS);
            let mark = arguments![values.buffer()?, mask.buffer()?, extent, &peaks];
            kernels.run_items("mark_peaks", size.div_ceil(LANES), mark)?;
            peaks.into()
        }
        None if values.dtype == DType::F32 => marked::<f32>(values.host()?, mask.host()?, extent)?,
        None => marked::<f64>(values.host()?, mask.host()?, extent)?,
    };
    Array::new(image.device(), image.shape(), DType::Bool, memory)
}

/// The peaks above `floor` that two other images do not exceed nearby either, in any order.
pub fn across_scales(image: &Array, others: [&Array; 2], floor: f64) -> Result<Vec<Peak>> {
    let extent = checked_extent(image, others.map(|other| (other, image.dtype())))?;
    if image.size() == 0 {
        return Ok(Vec::new());
    }
    let scales = [&image.dense()?, &others[0].dense()?, &others[1].dense()?];
    let gpu = image.device().gpu()?;
    match image.dtype() {
        DType::F32 => listed(gpu, scales, extent, floor as f32),
        _ => listed(gpu, scales, extent, floor),
    }
}

fn checked_extent<const N: usize>(
    image: &Array,
    others: [(&Array, DType); N],
) -> Result<[usize; 3]> {
    let fits = |&(other, dtype): &(&Array, DType)| {
        (other.shape(), other.dtype()) == (image.shape(), dtype)
    };
    if !matches!(image.dtype(), DType::F32 | DType::F64) || !others.iter().all(fits) {
        bail!(Value, "finding peaks takes floats, and arrays of shape {}", Shape(image.shape()));
    }
    others.iter().try_for_each(|other| other.0.ensure_on(image.device()))?;
    volume(image.shape())
}

fn listed<T: Number + Into<f64>>(
    gpu: Option<Gpu>,
    [image, finer, coarser]: [&Dense; 3],
    extent: [usize; 3],
    floor: T,
) -> Result<Vec<Peak>> {
    let Some(gpu) = gpu else {
        let scales = [image.host::<T>()?, finer.host()?, coarser.host()?];
        let in_job = |job: usize| {
            let mut peaks = Vec::new();
            for_each_peak(&scales, None, extent, floor, job, |place| {
                peaks.push(Peak { place, value: scales[0][place].into() });
            });
            peaks
        };
        let jobs = (0..image.size.div_ceil(JOB)).into_par_iter();
        let parts: Vec<_> = threads::parallel(|| jobs.map(in_job).collect())?;
        try_reserve::ensure::<Peak>(parts.iter().map(Vec::len).sum())?;
        return Ok(parts.concat());
    };
    let kernels = gpu.kernels(&SOURCE, &[("T", image.dtype)], &[])?.costing(STEPS);
    let (items, extent) = (image.size.div_ceil(LANES), &extent.map(|it| it as u64));
    let [image, finer, coarser] = [image.buffer()?, finer.buffer()?, coarser.buffer()?];
    let mut capacity = (items * LANES).div_ceil(PIXELS_AN_ENTRY);
    let first = (capacity / 16).min(FIRST_ENTRIES);
    loop {
        let Ok(limit) = u32::try_from(capacity) else {
            bail!(Value, "an OpenCL device lists under 2^32 peaks, not {capacity}");
        };
        let list = &gpu.zeroed((capacity + 1) * 16)?;
        let find = arguments![image, finer, coarser, extent, &floor, &limit, list];
        kernels.run_items("list_peaks", items, find)?;
        let mut entries = gpu.read::<[u64; 2]>(list, first + 1)?;
        let count = entries[0][0] as usize;
        if count > capacity {
            capacity = count;
            continue;
        }
        if count > first {
            try_reserve::ensure::<[Peak; 2]>(count)?;
            entries = gpu.read(list, count + 1)?;
        }
        let value = |bits: &u64| bytemuck::cast_slice::<_, T>(&[*bits])[0].into();
        let peak = |[place, bits]: &[u64; 2]| Peak { place: *place as usize, value: value(bits) };
        return Ok(entries[1..=count].iter().map(peak).collect());
    }
}

fn marked<T: Number>(image: &[T], mask: &[u8], extent: [usize; 3]) -> Result<Memory> {
    let floor = T::saturating_from(Scalar::from(f64::NEG_INFINITY));
    let block = native::produce(image.len(), |peaks: &mut [u8]| {
        peaks.par_chunks_mut(JOB).enumerate().for_each(|(job, peaks)| {
            peaks.fill(0);
            for_each_peak(&[image], Some(mask), extent, floor, job, |place| peaks[place % JOB] = 1);
        });
    })?;
    Ok(block.into())
}

/// Visits the first scale's peaks among a job's pixels.
fn for_each_peak<T: Number>(
    scales: &[&[T]],
    mask: Option<&[u8]>,
    [depth, height, width]: [usize; 3],
    floor: T,
    job: usize,
    mut visit: impl FnMut(usize),
) {
    let (image, ceiling) = (scales[0], T::saturating_from(Scalar::from(f64::INFINITY)));
    let near = |at: usize, length: usize| at.saturating_sub(1)..length.min(at + 2);
    let is_peak = |place: usize| {
        let (row, own) = (place / width, image[place]);
        let rows = near(row / height, depth)
            .flat_map(|z| near(row % height, height).map(move |y| (z * height + y) * width));
        let tops = |scale: &&[T]| {
            rows.clone()
                .all(|row| scale[row..][near(place % width, width)].iter().all(|&it| own >= it))
        };
        own > floor
            && own < ceiling
            && mask.is_none_or(|it| it[place] != 0)
            && scales.iter().all(tops)
    };
    let (mut start, end) = (job * JOB, image.len().min((job + 1) * JOB));
    vectorised(
        #[inline(always)]
        || {
            while start < end {
                let (x, y) = (start % width, start / width % height);
                let stop = end.min(start - x + width);
                let rows = [
                    start - width * usize::from(y > 0),
                    start + width * usize::from(y + 1 < height),
                ];
                for first in (start..stop).step_by(64) {
                    let count = (stop - first).min(64);
                    let whole = |at: usize| image.get(at..)?.first_chunk::<64>();
                    let [above, below] = rows.map(|row| whole(row + first - start));
                    let mut bits = u64::MAX >> (64 - count);
                    if let Some(mask) = mask.and_then(|it| it[first..].first_chunk::<64>()) {
                        bits &= (0..64).fold(0, |bits, at| bits | u64::from(mask[at] != 0) << at);
                    }
                    let sides = [whole(first.wrapping_sub(1)), whole(first), whole(first + 1)];
                    if let ([Some(left), Some(own), Some(right)], Some(above), Some(below), 1..) =
                        (sides, above, below, bits)
                    {
                        let may_be = |at: usize| {
                            let tops = |other: &[T; 64]| own[at] >= other[at];
                            (own[at] > floor) & tops(left) & tops(right) & tops(above) & tops(below)
                        };
                        // A row's ends have been compared with the rows beside it.
                        let ends = u64::from(first == start)
                            | u64::from(first + count == stop) << (count - 1);
                        bits &= (0..64).fold(ends, |bits, at| bits | u64::from(may_be(at)) << at);
                    }
                    while bits != 0 {
                        let place = first + bits.trailing_zeros() as usize;
                        if is_peak(place) {
                            visit(place);
                        }
                        bits &= bits - 1;
                    }
                }
                start = stop;
            }
        },
    );
}
