//! Launches the labelling kernels. At most the number of runs crosses to the host.

use super::{Adjacency, Regions, Test, too_many_runs};
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Number, Source, arguments};
use crate::primitives::array::scan::{exclusive_sum, prepare_sums};
use voxmill_base::{DType, Result, bail};
use voxmill_driver::Buffer;

const SOURCE: Source = Source {
    name: "label",
    text: concat!(
        include_str!("../../common/places.cl"),
        include_str!("runs.cl"),
        include_str!("forest.cl"),
        include_str!("label.cl")
    ),
};
const KEEP: Source = Source {
    name: "label_keep",
    text: concat!(
        include_str!("../../common/bools.cl"),
        include_str!("runs.cl"),
        include_str!("keep.cl")
    ),
};

/// Up to so many pixels, room for every possible run costs less than waiting for their count.
const FEW_PIXELS: usize = 1 << 22;
/// Up to so many groups, each sums the totals of those before it.
const FEW_GROUPS: usize = 1024;
/// Work-items in a group of `join`.
const JOINING_GROUP: usize = 64;

/// An image packed into runs.
pub(super) struct Runs<'a> {
    gpu: Gpu,
    kernels: Kernels,
    image: &'a Dense,
    extent: [u32; 3],
    has_one_value: bool,
    bits: Buffer,
    runs_before: Buffer,
    /// A forest in which each run is a tree, until they are joined.
    parents: Buffer,
    /// One more than the last run's number, or more if the numbers have gaps.
    count: u32,
    /// If they have, how many numbers a block has room for, and how many runs each has. Else 0.
    room: u32,
    totals: Buffer,
}

impl<'a> Runs<'a> {
    pub fn find<T: Number>(
        gpu: Gpu,
        image: &'a Dense,
        extent: [usize; 3],
        background: Option<T>,
        allows_gaps: bool,
    ) -> Result<Self> {
        let has_one_value = image.dtype == DType::Bool && background.is_some();
        Self::packed(gpu, image, extent, background, [has_one_value, allows_gaps])
    }

    /// With `has_one_value`, all that is not background counts as equal. With `allows_gaps`, the
    /// runs' numbers need not follow each other.
    pub fn packed<T: Number>(
        gpu: Gpu,
        image: &'a Dense,
        extent: [usize; 3],
        background: Option<T>,
        [has_one_value, allows_gaps]: [bool; 2],
    ) -> Result<Self> {
        let kernels = gpu.kernels(&SOURCE, &[("T", image.dtype)], &[])?;
        let (source, size, words) = (image.buffer()?, image.size as u64, image.size.div_ceil(32));
        let extent = extent.map(|length| length as u32);
        let (bits, runs_before) = (gpu.buffer(words * 8)?, gpu.buffer(words * 4)?);
        let (has_value, value) = (u32::from(background.is_some()), background.unwrap_or_default());
        let (width, one_value) = (&extent[2], &u32::from(has_one_value));
        let blocks = words.div_ceil(kernels.group());
        // In a mask, every other pixel can start a run, and so can a row.
        let runs_a_word = if has_one_value && *width >= 32 { 17 } else { 32 };
        let has_gaps = allows_gaps && image.size <= FEW_PIXELS;
        let room = if has_gaps { runs_a_word * kernels.group() as u32 } else { 0 };
        let mut count = room * blocks as u32;
        let (totals, mut parents) = (gpu.buffer(blocks * 4)?, gpu.buffer(count as usize * 4)?);
        let pack = arguments![
            source,
            &size,
            width,
            &value,
            &has_value,
            one_value,
            &room,
            &bits,
            &runs_before,
            &totals,
            &parents
        ];
        kernels.run_items("pack", words, pack)?;
        if has_gaps {
            prepare_sums(gpu)?;
        } else {
            let total = gpu.read::<u64>(&exclusive_sum(gpu, &totals, blocks)?, 1)?[0];
            count = u32::try_from(total).map_err(|_| too_many_runs())?;
            parents = gpu.buffer(count as usize * 4)?;
            let word_count = words as u64;
            let separate = arguments![&bits, &word_count, &totals, &runs_before, &parents];
            kernels.run_items("separate", words, separate)?;
        }
        Ok(Self {
            gpu,
            kernels,
            image,
            extent,
            has_one_value,
            bits,
            runs_before,
            parents,
            count,
            room,
            totals,
        })
    }

    fn words(&self) -> usize {
        self.image.size.div_ceil(32)
    }

    /// Room for 32 bits a run.
    fn table(&self) -> Result<Buffer> {
        self.gpu.buffer(self.count as usize * 4)
    }

    /// The first run of each run's region. Then the count of such runs before each run in its
    /// group, and in each group.
    fn roots(&self, adjacency: Adjacency) -> Result<[Buffer; 3]> {
        let Self { gpu, kernels, extent: [_, height, width], bits, runs_before, parents, .. } =
            self;
        let mut rows = [[0i32; 4]; 4];
        let earlier = adjacency.earlier_rows(self.extent.map(|length| length as usize));
        for (entry, row) in rows.iter_mut().zip(earlier) {
            *entry = [row.dz, row.dy, row.diagonal.into(), 1];
        }
        let (image, size, words) = (self.image.buffer()?, self.image.size as u64, self.words());
        let one_value = u32::from(self.has_one_value);
        let join =
            arguments![image, &size, width, height, &rows, &one_value, bits, runs_before, parents];
        kernels.run_groups_of("join", [words.div_ceil(JOINING_GROUP), JOINING_GROUP], join)?;
        let (runs, Self { count, room, totals: counts, .. }) = (self.count as usize, self);
        let (roots, before) = (self.table()?, gpu.buffer(runs)?);
        let totals = gpu.buffer(runs.div_ceil(kernels.group()) * 4)?;
        let find = arguments![count, room, counts, parents, &roots, &before, &totals];
        kernels.run_items("find_roots", runs, find).map(|()| [roots, before, totals])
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
        // Once the roots are known, the forest's memory holds their numbers.
        let Self { gpu, kernels, image, bits, runs_before, parents: numbers, .. } = self;
        let ([roots, before, totals], runs) = (&self.roots(adjacency)?, self.count as usize);
        let groups = runs.div_ceil(kernels.group());
        if groups > FEW_GROUPS {
            exclusive_sum(*gpu, totals, groups)?;
        }
        let (are_summed, counts) = (&u32::from(groups > FEW_GROUPS), &self.totals);
        let number =
            arguments![&self.count, &self.room, counts, roots, before, totals, are_summed, numbers];
        kernels.run_items("number_roots", runs, number)?;
        let (labels, size) = (gpu.buffer(image.size * 4)?, image.size as u64);
        let paint = arguments![bits, runs_before, roots, numbers, &size, &labels];
        kernels.run_items("paint", image.size.div_ceil(16), paint).map(|()| labels)
    }

    pub fn keep(self, regions: Regions, test: &Test<Dense>) -> Result<Buffer> {
        let (gpu, image, word_count) = (self.gpu, self.image, self.words());
        let kernels = &gpu.kernels(&KEEP, &[("T", image.dtype)], &[])?;
        // Tallies have 32 bits, and work-items that run together may carry one past the limit.
        if image.size > u32::MAX as usize && test.limit() > 1 << 31 {
            bail!(Value, "max_size must be at most {} for an image of this size", 1u32 << 31);
        }
        let roots = &match regions {
            Regions::Objects(adjacency) | Regions::Gaps(adjacency) => {
                let [roots, ..] = self.roots(adjacency)?;
                roots
            }
            Regions::Labels => self.representatives(kernels)?,
        };
        // The tallies take the forest's place.
        drop(self.parents);
        let (bits, runs_before, [z, y, x]) = (&self.bits, &self.runs_before, &self.extent);
        let (kind, seeds, edges) = match test {
            Test::Seeded(seeds) => (0u32, seeds.buffer()?, [0; 3]),
            Test::AtEdge(axes) => (1, bits, axes.map(u32::from)),
            Test::LargerThan(_) => (2, bits, [0; 3]),
        };
        let (size, edges) = (&[*x, *y, *z, 0], &[edges[2], edges[1], edges[0], 0]);
        let (words, limit) = (&(word_count as u64), &(test.limit() as u32));
        let tallies = &gpu.zeroed(self.count as usize * 4)?;
        kernels.run_items(
            "tally",
            word_count,
            arguments![bits, runs_before, roots, words, tallies, limit, &kind, seeds, size, edges],
        )?;
        let (mask, flip) =
            (gpu.buffer(image.size)?, u32::from(matches!(regions, Regions::Gaps(_))));
        let paint = arguments![bits, runs_before, roots, words, tallies, limit, &flip, &mask];
        kernels.run_items("paint_kept", word_count * 2, paint).map(|()| mask)
    }
}
