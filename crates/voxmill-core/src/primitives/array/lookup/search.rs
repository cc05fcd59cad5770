//! Where elements belong in a sorted row, by bisection.

use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::native::{self, HostBlock, JOB};
use crate::backend::{Source, arguments, unsigned_of_size, with_size};
use crate::internal::SameDevice;
use crate::primitives::array::sort::keys::{Coding, Key};
use rayon::prelude::*;
use std::array::from_fn;
use std::hint::select_unpredictable;
use voxmill_base::{DType, Result, bail, interrupt};

const SOURCE: Source = Source {
    name: "search",
    text: concat!(include_str!("../sort/keys.cl"), include_str!("search.cl")),
};
const LANES: usize = 16;

/// For each element, how many of `sorted` are less than it, as int64. NaN is the greatest.
pub fn places(sorted: &Array, array: &Array) -> Result<Array> {
    let (device, dtype) = (array.device(), array.dtype());
    sorted.ensure_on(device)?;
    if sorted.dtype() != dtype {
        bail!(Type, "a row of {} cannot be searched for {dtype}", sorted.dtype());
    }
    let (sorted, input, coding) = (sorted.dense()?, array.dense()?, Coding::of_ties(dtype));
    let memory: Memory = match device.gpu()? {
        Some(gpu) => {
            let (places, size, length) =
                (gpu.buffer(input.size * 8)?, input.size as u64, sorted.size as u64);
            gpu.kernels(&SOURCE, &[("T", unsigned_of_size(dtype.size()))], &[])?.run_items(
                "find_places",
                input.size,
                arguments![sorted.buffer()?, &length, input.buffer()?, &size, &coding, &places],
            )?;
            places.into()
        }
        None => with_size!(dtype, K => natively::<K>(&sorted, &input, coding))?.into(),
    };
    Array::new(device, array.shape(), DType::I64, memory)
}

fn natively<K: Key>(sorted: &Dense, input: &Dense, coding: Coding) -> Result<HostBlock> {
    let keys: Vec<K> = sorted.host::<K>()?.iter().map(|value| value.encoded(coding)).collect();
    let values = input.host::<K>()?;
    native::produce(values.len(), |places: &mut [u64]| {
        places.par_chunks_mut(JOB).zip(values.par_chunks(JOB)).for_each(|(places, values)| {
            interrupt::checkpoint();
            // Labels come in runs, which need one search each.
            let mut last = None;
            for (places, values) in places.chunks_mut(LANES).zip(values.chunks(LANES)) {
                match last {
                    Some((known, place)) if values.iter().all(|&it| it == known) => {
                        places.fill(place)
                    }
                    _ => {
                        let sought = from_fn(|at| values[at.min(values.len() - 1)].encoded(coding));
                        let found = bisect(&keys, sought);
                        places.iter_mut().zip(found).for_each(|(to, place)| *to = place as u64);
                        last = Some((values[values.len() - 1], found[LANES - 1] as u64));
                    }
                }
            }
        });
    })
}

/// Several searches in step, so that their waits for memory overlap.
fn bisect<K: Key>(keys: &[K], sought: [K; LANES]) -> [usize; LANES] {
    let (mut starts, mut length) = ([0; LANES], keys.len());
    while length > 0 {
        let half = length.div_ceil(2);
        for (start, &key) in starts.iter_mut().zip(&sought) {
            *start += select_unpredictable(keys[*start + half - 1] < key, half, 0);
        }
        length -= half;
    }
    starts
}
