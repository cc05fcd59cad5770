//! `lookup`: integers replaced by their entries in a table. Small keys index the table, and others
//! are found by bisection, so that a huge id takes no more memory than a small one.

pub mod search;

use crate::array::{Dense, Memory, ensure_supported};
use crate::backend::native::{self, HostBlock, JOB};
use crate::backend::{Gpu, Number, Source, arguments, with_size};
use crate::internal::Deferral;
use crate::primitives::array::sort::keys::Key;
use crate::tiling::{Margins, locally};
use crate::{Array, Device, Shape};
use rayon::prelude::*;
use voxmill_base::{DType, Result, bail, interrupt, with_type};
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "lookup", text: include_str!("lookup.cl") };
/// Elements a work-item; `BATCH` in the kernel.
const BATCH: usize = 4;
/// Keys index the table up to this, or up to a few times their number.
const FEW_KEYS: usize = 1 << 16;
const SLOTS_A_KEY: usize = 8;

/// Up to so many keys and elements, hashing a table on the device beats fetching it.
const HASHED: [usize; 2] = [1024, 1 << 22];

struct Table {
    /// The keys' bits in increasing order, or none if they index the values.
    keys: Vec<u64>,
    /// One more than `length`: the last is the 0 that a missing key gets.
    values: Vec<u8>,
    length: usize,
    dtype: DType,
}

/// Each element's value in a table on any device, or 0 if it is no key. Of equal keys the last counts.
pub fn replace(array: &Array, keys: &Array, values: &Array) -> Result<Array> {
    let (device, dtype) = (array.device(), values.dtype());
    ensure_supported(device, dtype)?;
    if keys.shape() != values.shape() {
        let (keys, values) = (Shape(keys.shape()), Shape(values.shape()));
        bail!(Value, "the keys have shape {keys}, and their values {values}");
    }
    let are_near = [keys, values].iter().all(|it| it.device() == device) && !array.is_deferred();
    let are_few = (1..=HASHED[0]).contains(&keys.size()) && (1..=HASHED[1]).contains(&array.size());
    let are_alike = keys.dtype() == array.dtype() && keys.dtype().integer_range().is_some();
    if are_near
        && are_few
        && are_alike
        && let Some(gpu) = device.gpu()?
    {
        let output = hashed(gpu, &array.dense()?, &keys.dense()?, &values.dense()?)?;
        return Array::new(device, array.shape(), dtype, output);
    }
    let host = &Device::cpu();
    let table = Table::new(array.dtype(), &keys.to_device(host)?, &values.to_device(host)?)?;
    locally(&[array], Margins::none(array.ndim()), move |arrays| {
        let (device, input) = (arrays[0].device(), arrays[0].dense()?);
        let memory: Memory = match device.gpu()? {
            Some(gpu) => table.on_device(gpu, &input)?.into(),
            None => with_size!(input.dtype, K => {
                with_size!(dtype, V => table.natively::<K, V>(input.host()?))
            })?
            .into(),
        };
        Array::new(device, arrays[0].shape(), dtype, memory)
    })
}

fn hashed(gpu: Gpu, input: &Dense, keys: &Dense, values: &Dense) -> Result<Buffer> {
    let (output, items) =
        (gpu.buffer(input.size * values.dtype.size())?, input.size.div_ceil(BATCH));
    let [key_size, value_size] = &[keys, values].map(|it| it.dtype.size() as u32);
    let (size, length) = (&(input.size as u64), &(keys.size as u32));
    let [input, keys, values] = [input.buffer()?, keys.buffer()?, values.buffer()?];
    let look_up = arguments![input, size, key_size, keys, length, values, value_size, &output];
    gpu.kernels(&SOURCE, &[], &[])?.run_items("look_up_hashed", items, look_up).map(|()| output)
}

impl Table {
    /// Leaves out the keys that no element of type `input` can equal.
    fn new(input: DType, keys: &Array, values: &Array) -> Result<Self> {
        let Some((low, high)) = input.integer_range() else {
            bail!(Type, "only integers can be looked up, and not {input}");
        };
        let (keys, dtype, values) = (keys.dense()?, values.dtype(), values.dense()?);
        let bits = |key: Option<i128>| {
            let key = key.filter(|key| (low..=high).contains(key))?;
            Some(key as u64 & u64::MAX >> (64 - 8 * input.size()))
        };
        let mut entries: Vec<(u64, usize)> = with_type!(keys.dtype, T => {
            let places = keys.host::<T>()?.iter().zip(0..);
            places.filter_map(|(key, at)| Some((bits(key.to_scalar().to_i128())?, at))).collect()
        });
        let greatest = entries.iter().map(|entry| entry.0).max().unwrap_or(0);
        let (mut keys, mut length) = (Vec::new(), greatest.saturating_add(1) as usize);
        if length > FEW_KEYS.max(SLOTS_A_KEY * entries.len()) {
            entries.sort_unstable_by_key(|&(key, at)| (key, !at));
            entries.dedup_by_key(|entry| entry.0);
            keys = entries
                .iter_mut()
                .zip(0..)
                .map(|(it, slot)| std::mem::replace(&mut it.0, slot))
                .collect();
            length = keys.len();
        }
        let mut table = vec![0; (length + 1) * dtype.size()];
        with_size!(dtype, V => {
            let (from, to) = (values.host::<V>()?, table.as_chunks_mut().0);
            entries.iter().for_each(|&(slot, at)| to[slot as usize] = from[at].to_ne_bytes());
        });
        Ok(Self { keys, values: table, length, dtype })
    }

    fn natively<K: Key, V: Key>(&self, input: &[K]) -> Result<HostBlock> {
        let values: Vec<V> = bytemuck::pod_collect_to_vec(&self.values);
        native::produce(input.len(), |output: &mut [V]| {
            output.par_chunks_mut(JOB).zip(input.par_chunks(JOB)).for_each(|(output, input)| {
                interrupt::checkpoint();
                let pairs = output.iter_mut().zip(input);
                if self.keys.is_empty() {
                    let last = values.len() as u64 - 1;
                    return pairs.for_each(|(to, key)| *to = values[key.bits().min(last) as usize]);
                }
                // Labels come in runs, which need one search each.
                let find =
                    |key: K| values[self.keys.binary_search(&key.bits()).unwrap_or(self.length)];
                let mut known = (input[0], find(input[0]));
                for (to, &key) in pairs {
                    if key != known.0 {
                        known = (key, find(key));
                    }
                    *to = known.1;
                }
            });
        })
    }

    fn on_device(&self, gpu: Gpu, input: &Dense) -> Result<Buffer> {
        let (keys, values) =
            (gpu.upload(bytemuck::cast_slice(&self.keys))?, gpu.upload(&self.values)?);
        let output = gpu.buffer(input.size * self.dtype.size())?;
        let [size, length] = [input.size, self.length].map(|it| it as u64);
        let [key_size, value_size] = [input.dtype, self.dtype].map(|it| it.size() as u32);
        let (input, is_sparse) = (input.buffer()?, u32::from(!self.keys.is_empty()));
        let arguments = arguments![
            input,
            &size,
            &key_size,
            &keys,
            &is_sparse,
            &length,
            &values,
            &value_size,
            &output
        ];
        gpu.kernels(&SOURCE, &[], &[])?.run_items(
            "look_up",
            (size as usize).div_ceil(BATCH),
            arguments,
        )?;
        Ok(output)
    }
}
