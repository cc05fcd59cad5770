//! Launches the labelling kernels. Only the number of runs crosses to the host.

use super::{Adjacency, Regions, Test, too_many_runs};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Number, Source, arguments};
use crate::primitives::array::scan::exclusive_sum;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "label",
    text: concat!(include_str!("runs.cl"), include_str!("forest.cl"), include_str!("label.cl")),
};
const KEEP: Source = Source {
    name: "label_keep",
    text: concat!(
        include_str!("../../common/bools.cl"),
        include_str!("runs.cl"),
        include_str!("keep.cl")
    ),
};

/// An image packed into runs.
pub(super) struct Runs<'a> {
    gpu: Gpu,
    kernels: Kernels,
    image: &'a Dense,
    extent: [u32; 3],
    has_one_value: bool,
    bits: Buffer,
    runs_before: Buffer,
    count: u32,
}

impl<'a> Runs<'a> {
    pub fn find<T: Number>(
        gpu: Gpu,
        image: &'a Dense,
        extent: [usize; 3],
        background: Option<T>,
    ) -> Result<Self> {
        let has_one_value = image.dtype == DType::Bool && background.is_some();
        Self::packed(gpu, image, extent, background, has_one_value)
    }

    /// With `has_one_value`, all that is not background counts as equal.
    pub fn packed<T: Number>(
        gpu: Gpu,
        image: &'a Dense,
        extent: [usize; 3],
        background: Option<T>,
        has_one_value: bool,
    ) -> Result<Self> {
        let kernels = gpu.kernels(&SOURCE, &[("T", image.dtype)], &[])?;
        let (source, size, words) = (image.buffer()?, image.size as u64, image.size.div_ceil(32));
        let extent = extent.map(|length| length as u32);
        let (bits, runs_before) = (gpu.buffer(words * 8)?, gpu.buffer(words * 4)?);
        let (has_value, value) = (u32::from(background.is_some()), background.unwrap_or_default());
        let (width, one_value) = (&extent[2], &u32::from(has_one_value));
        let pack =
            arguments![source, &size, width, &value, &has_value, one_value, &bits, &runs_before];
        kernels.run_items("pack", words, pack)?;
        let total = exclusive_sum(gpu, &runs_before, words)?;
        let count = u32::try_from(gpu.read::<u64>(&total, 1)?[0]).map_err(|_| too_many_runs())?;
        Ok(Self { gpu, kernels, image, extent, has_one_value, bits, runs_before, count })
    }

    fn words(&self) -> usize {
        self.image.size.div_ceil(32)
    }

    /// Room for 32 bits a run.
    fn table(&self) -> Result<Buffer> {
        self.gpu.buffer(self.count as usize * 4)
    }

    /// The first run of each run's region, and whether that is the run itself.
    fn roots(&self, adjacency: Adjacency) -> Result<(Buffer, Buffer)> {
        let Self { kernels, extent: [_, height, width], bits, runs_before, count, .. } = self;
        let mut rows = [[0i32; 4]; 4];
        let earlier = adjacency.earlier_rows(self.extent.map(|length| length as usize));
        for (entry, row) in rows.iter_mut().zip(earlier) {
            *entry = [row.dz, row.dy, row.diagonal.into(), 1];
        }
        let (image, size, runs) = (self.image.buffer()?, self.image.size as u64, *count as usize);
        let (parents, roots, is_root) = (self.table()?, self.table()?, self.table()?);
        let one_value = u32::from(self.has_one_value);
        kernels.run_items("separate", runs, arguments![&parents, count])?;
        kernels.run_items(
            "join",
            self.words(),
            arguments![image, &size, width, height, &rows, &one_value, bits, runs_before, &parents],
        )?;
        kernels.run_items("find_roots", runs, arguments![&parents, count, &roots, &is_root])?;
        Ok((roots, is_root))
    }

    /// For each run, the one that stands for all runs of its value.
    fn representatives(&self, kernels: &Kernels) -> Result<Buffer> {
        let Self { gpu, image, bits, runs_before, count, .. } = self;
        let (runs, words) = (*count as usize, self.words());
        let values = gpu.buffer(runs * image.dtype.size())?;
        let word_count = words as u64;
        let list = arguments![image.buffer()?, &word_count, bits, runs_before, &values];
        kernels.run_items("list_values", words, list)?;
        let slot_bits = (runs * 2 + 2).next_power_of_two().ilog2();
        let (slots, roots) = (gpu.zeroed(4 << slot_bits)?, self.table()?);
        let group = arguments![&values, count, &slots, &slot_bits, &roots];
        kernels.run_items("group_values", runs, group).map(|()| roots)
    }

    pub fn label(&self, adjacency: Adjacency) -> Result<Buffer> {
        let Self { gpu, kernels, image, bits, runs_before, count, .. } = self;
        let ((roots, numbers), runs) = (self.roots(adjacency)?, *count as usize);
        exclusive_sum(*gpu, &numbers, runs)?;
        kernels.run_items("number_runs", runs, arguments![&roots, count, &numbers])?;
        let labels = gpu.buffer(image.size * 4)?;
        let size = image.size as u64;
        let paint = arguments![bits, runs_before, &roots, &size, &labels];
        kernels.run_items("paint", image.size.div_ceil(16), paint).map(|()| labels)
    }

    pub fn keep(&self, regions: Regions, test: &Test<Dense>) -> Result<Buffer> {
        let Self { gpu, image, extent: [z, y, x], bits, runs_before, count, .. } = self;
        let kernels = &gpu.kernels(&KEEP, &[("T", image.dtype)], &[])?;
        // Tallies have 32 bits, and work-items that run together may carry one past the limit.
        if image.size > u32::MAX as usize && test.limit() > 1 << 31 {
            bail!(Value, "max_size must be at most {} for an image of this size", 1u32 << 31);
        }
        let roots = &match regions {
            Regions::Objects(adjacency) | Regions::Gaps(adjacency) => self.roots(adjacency)?.0,
            Regions::Labels => self.representatives(kernels)?,
        };
        let (kind, seeds, edges) = match test {
            Test::Seeded(seeds) => (0u32, seeds.buffer()?, [0; 3]),
            Test::AtEdge(axes) => (1, bits, axes.map(u32::from)),
            Test::LargerThan(_) => (2, bits, [0; 3]),
        };
        let (size, edges) = (&[*x, *y, *z, 0], &[edges[2], edges[1], edges[0], 0]);
        let (words, limit) = (&(self.words() as u64), &(test.limit() as u32));
        let tallies = &gpu.zeroed(*count as usize * 4)?;
        kernels.run_items(
            "tally",
            self.words(),
            arguments![bits, runs_before, roots, words, tallies, limit, &kind, seeds, size, edges],
        )?;
        let (mask, flip) =
            (gpu.buffer(image.size)?, u32::from(matches!(regions, Regions::Gaps(_))));
        let paint = arguments![bits, runs_before, roots, words, tallies, limit, &flip, &mask];
        kernels.run_items("paint_kept", self.words() * 2, paint).map(|()| mask)
    }
}
