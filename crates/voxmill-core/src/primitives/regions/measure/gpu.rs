//! Launches the measuring kernels and reads back one record per label.

use super::extras::{Extra, Extras};
use super::record::{Labelled, Record};
use super::table::{self, BATCH, Batch};
use super::tiles::{Grid, STRIP_STEPS, fetch, grown_table, sorted_keys, strip_count};
use super::{Cells, Detail, Job, hull};
use crate::Array;
use crate::array::Dense;
use crate::backend::{Gpu, Kernels, Source, arguments};
use rayon::prelude::*;
use std::sync::OnceLock;
use voxmill_base::{DType, Result, threads};
use voxmill_driver::{Argument, Buffer};

macro_rules! source {
    ($name:literal, $($file:literal),+) => {
        Source { name: $name, text: concat!(include_str!("tiles.cl"), include_str!("record.cl"), $(include_str!($file)),+) }
    };
}
const IDS: Source = source!("measure_ids", "ids.cl");
const RECORDS: Source = source!("measure", "keys.cl", "measure.cl");
const INTENSITY: Source = source!("measure_intensity", "keys.cl", "sums.cl", "intensity.cl");
const SHAPE: Source = source!("measure_shape", "sums.cl", "shape.cl", "hull.cl");

/// Ids index the records directly up to this, or up to a fraction of the pixels.
const FEW_IDS: usize = 1 << 14;
const PIXELS_AN_ID: usize = 128;
/// The first try has records for so many ids, or for a smaller fraction of the pixels.
const LIKELY_IDS: usize = 1 << 11;
const LIKELY_PIXELS_AN_ID: usize = 512;
/// Each transfer has a price of its own, so they are nearly as large as the driver allows.
const BATCHES_A_PIECE: usize = 4;
/// Bytes of a `Search` and of a `Row` in the kernels.
const SEARCH_SIZE: usize = 160;
const ROW_SIZE: usize = 16;

/// A label image and the records of its regions.
struct Survey<'a> {
    gpu: Gpu,
    job: &'a Job<'a>,
    slots: usize,
    /// The hash table of ids, if there are slots.
    ids: &'a Buffer,
    /// Each strip's runs.
    marks: Buffer,
    records: Buffer,
    count: usize,
}

pub(super) fn measure(gpu: Gpu, job: &Job) -> Result<Vec<Cells>> {
    let pixels = &job.labels;
    // Finding the greatest id beforehand would take a pass of its own.
    let guess = LIKELY_IDS.max(pixels.size / LIKELY_PIXELS_AN_ID).min(u32::MAX as usize);
    let mut survey = Survey::of(gpu, job, (pixels.buffer()?, 0), guess + 1)?;
    let greatest = gpu.read::<Record>(&survey.records, 1)?[0].height_sum as usize;
    let is_sparse = greatest > FEW_IDS.max(pixels.size / PIXELS_AN_ID);
    let numbered = is_sparse.then(|| number_ids(gpu, job)).transpose()?;
    let (table, slots, ids) = match &numbered {
        Some((table, ids)) => (table, table.size / 2, &ids[..]),
        None => (pixels, 0, &[][..]),
    };
    // Where an id is its record's number, the background's record has no area.
    let (first, count) = if is_sparse { (0, ids.len()) } else { (1, greatest + 1) };
    if greatest > guess {
        drop(survey);
        survey = Survey::of(gpu, job, (table.buffer()?, slots), count)?;
    }
    survey.count = count;
    let size = size_of::<Record>();
    let extras = Extras::gather(job, |extra, width| {
        let sums = gpu.zeroed(count * width * 16)?;
        survey.fill_extra(extra, &sums, width)?;
        fetch(gpu, &sums, count * width * 16)
    })?;

    let dtype = job.values().dtype;
    table::build(job.quantities, count - first, |batches| {
        let fill = |(index, batch): (usize, Batch), bytes: &[u8]| {
            let labelled = |(number, record): (usize, _)| {
                let label = ids.get(number).copied().unwrap_or(number as u32);
                Labelled { label, number, dtype, record }
            };
            let mut regions = Vec::with_capacity(BATCH);
            let records = (first + index * BATCH..).zip(bytemuck::cast_slice(bytes));
            regions.extend(records.map(labelled).filter(|region| region.record.area > 0));
            batch.fill(job, &regions, &extras);
        };
        let (count, range) = (batches.len().div_ceil(BATCHES_A_PIECE), first * size..count * size);
        let (mut batches, failure) = (batches.into_iter().enumerate(), OnceLock::new());
        let pieces = (0..count).map(|_| Vec::from_iter(batches.by_ref().take(BATCHES_A_PIECE)));
        gpu.download_pieces(
            &survey.records,
            range,
            BATCHES_A_PIECE * BATCH * size,
            pieces,
            |own, bytes| {
                if own.len() == 1 {
                    return own.into_iter().for_each(|batch| fill(batch, bytes));
                }
                let parts = own.into_par_iter().zip(bytes.par_chunks(BATCH * size));
                if let Err(error) =
                    threads::parallel(|| parts.for_each(|(batch, bytes)| fill(batch, bytes)))
                {
                    failure.get_or_init(|| error);
                }
            },
        )?;
        failure.into_inner().map_or(Ok(()), Err)
    })
}

/// A hash table from each id that occurs to its rank, and those ids in order.
fn number_ids(gpu: Gpu, job: &Job) -> Result<(Dense, Vec<u32>)> {
    let kernels = gpu.kernels(&IDS, &[], &[])?;
    let (labels, size) = (job.labels.buffer()?, job.labels.size);
    let (table, slots) = grown_table(gpu, size, |slots, is_full| {
        let table = gpu.zeroed(slots * 8)?;
        let (size, slots) = (size as u64, slots as u32);
        let arguments = arguments![labels, &size, &table, &slots, is_full];
        kernels.run_items("collect_ids", size as usize, arguments).map(|()| table)
    })?;
    let table = Array::new(job.device, &[2 * slots], DType::U32, table)?;
    let (ids, table) = (sorted_keys(&table)?, table.dense()?);
    let (sorted, count, slots) = (ids.dense()?, ids.size() as u32, slots as u32);
    let arguments = arguments![sorted.buffer()?, &count, table.buffer()?, &slots];
    kernels.run_items("number_ids", ids.size(), arguments)?;
    Ok((table, ids.to_vec()?))
}

impl<'a> Survey<'a> {
    fn of(gpu: Gpu, job: &'a Job, (ids, slots): (&'a Buffer, usize), count: usize) -> Result<Self> {
        // Where no values are read any type's program serves, and floats' is the likeliest to be built.
        let value_type = job.intensity.as_ref().map_or(DType::F32, |it| it.dtype);
        let kernels = &gpu.kernels(&RECORDS, &[("T", value_type)], &[])?;
        let marks = gpu.buffer(strip_count(job.extent) * 4)?;
        let records = gpu.zeroed(count * size_of::<Record>())?;
        let survey = Self { gpu, job, slots, ids, marks, records, count };
        survey.fill_records(kernels).map(|()| survey)
    }

    fn over_tiles(&self, kernels: &Kernels, name: &str, rest: &[Argument]) -> Result<()> {
        let grid = Grid::new(kernels, self.job.extent, self.slots);
        let shared: &[Argument] =
            arguments![self.job.labels.buffer()?, &self.marks, &grid, self.ids, &self.records];
        kernels.costing(STRIP_STEPS).run_groups(name, grid.tiles(), &[shared, rest].concat())
    }

    fn fill_records(&self, kernels: &Kernels) -> Result<()> {
        let (detail, values) = (self.job.detail, self.job.values().buffer()?);
        let with_values = u32::from(detail > Detail::Geometry);
        let last_id = if self.slots > 0 { u32::MAX } else { (self.count - 1) as u32 };
        self.over_tiles(kernels, "gather_extents", arguments![values, &with_values, &last_id])?;
        if self.job.values().dtype.size() == 8 {
            self.over_tiles(kernels, "refine_range", arguments![values])?;
        }
        if detail >= Detail::Mean {
            let (count, with_squares) = (self.count as u64, u32::from(detail == Detail::Deviation));
            kernels.run_items("choose_scales", self.count, arguments![&self.records, &count])?;
            self.over_tiles(kernels, "gather_moments", arguments![values, &with_squares])?;
        }
        Ok(())
    }

    fn fill_extra(&self, extra: Extra, sums: &Buffer, width: usize) -> Result<()> {
        let (gpu, values, width) = (self.gpu, self.job.values(), &(width as u32));
        let kernels = &match extra {
            Extra::Weights | Extra::Middles => gpu.kernels(&INTENSITY, &[("T", values.dtype)], &[]),
            _ => gpu.kernels(&SHAPE, &[], &[]),
        }?;
        match extra {
            Extra::Products => self.over_tiles(kernels, "gather_products", arguments![sums, width]),
            Extra::HalfSteps => {
                self.over_tiles(kernels, "gather_half_steps", arguments![sums, width])
            }
            Extra::Weights => self.over_tiles(
                kernels,
                "gather_weights",
                arguments![sums, width, values.buffer()?],
            ),
            Extra::Exits => {
                let directions = &self.job.crofton.directions;
                let (table, count) =
                    (gpu.constant(bytemuck::cast_slice(directions))?, directions.len() as u32);
                self.over_tiles(kernels, "gather_exits", arguments![sums, width, &*table, &count])
            }
            Extra::Middles => self.find_middles(kernels, values, sums),
            Extra::Hull => self.wrap_hulls(kernels, sums),
        }
    }

    fn find_middles(&self, kernels: &Kernels, values: &Dense, middles: &Buffer) -> Result<()> {
        let (searches, count) = (self.gpu.zeroed(self.count * SEARCH_SIZE)?, self.count as u64);
        for shift in (0..values.dtype.size() as u32 * 2).rev().map(|digit| 4 * digit) {
            self.over_tiles(
                kernels,
                "tally_digits",
                arguments![values.buffer()?, &searches, &shift],
            )?;
            let arguments = arguments![&self.records, &count, &searches, &shift, middles];
            kernels.run_items("choose_digits", self.count, arguments)?;
        }
        Ok(())
    }

    /// Scattered labels can span far more rows than there are pixels, so they take turns in no more
    /// memory than the image has.
    fn wrap_hulls(&self, kernels: &Kernels, hulls: &Buffer) -> Result<()> {
        let (gpu, count) = (self.gpu, self.count as u64);
        let heights = gpu.buffer(self.count * 4)?;
        kernels.run_items(
            "list_heights",
            self.count,
            arguments![&self.records, &count, &heights],
        )?;
        let mut offsets = vec![0; self.count + 1];
        for (record, height) in gpu.read::<u32>(&heights, self.count)?.into_iter().enumerate() {
            offsets[record + 1] = offsets[record] + u64::from(height);
        }
        let (on_device, scale) =
            (gpu.upload(bytemuck::cast_slice(&offsets))?, hull::scale(self.job));
        let [_, height, width] = self.job.extent.map(|it| it as u32);
        let most_rows = (self.job.labels.size as u64 / 4).max(height.into()).max(1 << 14);
        let mut begin = 0;
        while begin < self.count {
            let end = offsets.partition_point(|&offset| offset <= offsets[begin] + most_rows) - 1;
            let rows = gpu.zeroed((offsets[end] - offsets[begin]) as usize * ROW_SIZE)?;
            let range = [begin as u64, end as u64];
            let turn: &[Argument] = arguments![&on_device, &range[0], &range[1], &rows];
            self.over_tiles(kernels, "gather_reaches", turn)?;
            let arguments = [arguments![&width, &scale, hulls], turn].concat();
            let steps = 64 * (offsets[end] - offsets[begin]) as usize / (end - begin);
            kernels.costing(steps).run_items("wrap_hulls", end - begin, &arguments)?;
            begin = end;
        }
        Ok(())
    }
}
