//! The peaks that have another near them, which are all that thinning has to look at.

use crate::Array;
use crate::array::Memory;
use crate::backend::native;
use crate::backend::{Source, arguments};
use crate::internal::SameDevice;
use crate::primitives::volume;
use rayon::prelude::*;
use voxmill_base::{DType, Result, bail, interrupt};

const SOURCE: Source = Source { name: "peaks_crowded", text: include_str!("crowded.cl") };

/// For each int64 place of a true pixel in a bool mask, whether another is at most `reach` away
/// along every axis.
pub fn crowded(places: &Array, mask: &Array, reach: usize) -> Result<Array> {
    let (device, extent, count) = (mask.device(), volume(mask.shape())?, places.size());
    if (places.dtype(), mask.dtype()) != (DType::I64, DType::Bool) {
        bail!(Value, "thinning peaks takes int64 places and a bool mask");
    }
    places.ensure_on(device)?;
    let reach = reach.min(mask.size());
    let pixels = extent.iter().map(|&length| length.min(2 * reach + 1)).product();
    let (listed, mask) = (places.dense()?, mask.dense()?);
    let memory: Memory = match device.gpu()? {
        Some(gpu) => {
            let (crowded, extent) = (gpu.buffer(count)?, &extent.map(|it| it as i64));
            let (items, reach) = (&(count as u64), &(reach as i64));
            let find = arguments![listed.buffer()?, items, mask.buffer()?, extent, reach, &crowded];
            gpu.kernels(&SOURCE, &[], &[])?.costing(pixels).run_items(
                "find_crowded",
                count,
                find,
            )?;
            crowded.into()
        }
        None => {
            let ([depth, height, width], mask) = (extent, mask.host::<u8>()?);
            let near =
                |at: usize, length: usize| at.saturating_sub(reach)..length.min(at + reach + 1);
            let is_crowded = |&place: &i64| {
                interrupt::checkpoint();
                let (row, across) = (place as usize / width, near(place as usize % width, width));
                let mut rows = near(row / height, depth)
                    .flat_map(|z| near(row % height, height).map(move |y| z * height + y));
                let mut seen = 0;
                u8::from(rows.any(|row| {
                    seen +=
                        mask[row * width..][across.clone()].iter().filter(|&&it| it != 0).count();
                    seen > 1
                }))
            };
            let listed = listed.host::<i64>()?;
            let fill = |flags: &mut [u8]| {
                flags.par_iter_mut().zip(listed).for_each(|(flag, at)| *flag = is_crowded(at));
            };
            native::produce(count, fill)?.into()
        }
    };
    Array::new(device, places.shape(), DType::Bool, memory)
}
