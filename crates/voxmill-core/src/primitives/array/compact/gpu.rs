//! Packs and scans the mask, and then takes one launch for each result.

use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, unsigned_of_size};
use crate::primitives::array::scan;
use voxmill_base::{Result, bail};
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "compact", text: include_str!("compact.cl") };

pub(super) struct Ranks {
    size: usize,
    /// A bit for each element.
    words: Buffer,
    /// The chosen elements before each word.
    sums: Buffer,
}

impl Ranks {
    /// Also how many elements are chosen.
    pub fn of(gpu: Gpu, mask: &Dense) -> Result<(Self, usize)> {
        let (size, count) = (mask.size, mask.size.div_ceil(32));
        let (words, sums) = (gpu.buffer(count * 4)?, gpu.buffer(count * 4)?);
        let kernels = gpu.kernels(&SOURCE, &[], &[])?;
        kernels.run_items(
            "pack_chosen",
            count,
            arguments![mask.buffer()?, &(size as u64), &words, &sums],
        )?;
        let total = gpu.read::<u64>(&scan::exclusive_sum(gpu, &sums, count)?, 1)?[0];
        if total > u32::MAX.into() {
            bail!(Value, "a mask chooses under 2^32 elements on an OpenCL device, not {total}");
        }
        Ok((Self { size, words, sums }, total as usize))
    }

    pub fn elements(&self, gpu: Gpu, source: &Dense, count: usize) -> Result<Buffer> {
        let (result, size) = (gpu.buffer(count * source.dtype.size())?, self.size as u64);
        let kernels = gpu.kernels(&SOURCE, &[("T", unsigned_of_size(source.dtype.size()))], &[])?;
        let arguments = arguments![&self.words, &self.sums, &size, &result, source.buffer()?];
        kernels.run_items("elements", self.size.div_ceil(32), arguments).map(|()| result)
    }

    pub fn coordinates(
        &self,
        gpu: Gpu,
        step: usize,
        length: usize,
        count: usize,
    ) -> Result<Buffer> {
        let (result, kernels) = (gpu.buffer(count * 8)?, gpu.kernels(&SOURCE, &[], &[])?);
        let [size, step, length] = [self.size, step, length].map(|number| number as u64);
        let arguments = arguments![&self.words, &self.sums, &size, &result, &step, &length];
        kernels.run_items("coordinates", self.size.div_ceil(32), arguments).map(|()| result)
    }
}
