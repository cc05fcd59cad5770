//! Slides a histogram of few bins, or else reads each window afresh.

use super::{Job, Statistic};
use crate::backend::{Gpu, Kernels, Source, arguments};
use bytemuck::cast_slice;
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "local_histogram", text: include_str!("local_histogram.cl") };
const SLIDING: Source = Source {
    name: "sliding histogram",
    text: concat!(
        "#define SLIDING\n",
        include_str!("local_histogram.cl"),
        include_str!("sliding.cl")
    ),
};
/// As in `sliding.cl`.
const MOST_BINS: usize = 256;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let passes = 2 + job.bins.next_power_of_two().ilog2() as usize;
    let (name, bounds, passes) = match job.statistic {
        Statistic::Ranks(_) => ("RANKS", [0; 2], passes),
        Statistic::Band(_) => ("BAND", [0; 2], passes),
        Statistic::Near(bounds) => ("NEAR", bounds, 1),
        Statistic::Gap => ("GAP", [0; 2], 1),
        Statistic::Entropy => ("ENTROPY", [0; 2], 2 + job.bins / 64),
        Statistic::Commonest => ("COMMONEST", [0; 2], 2 + job.bins / 64),
        Statistic::Otsu => ("OTSU", [0; 2], 2 + job.bins / 64),
    };
    let (flag, size, count) = (format!("STATISTIC {name}"), job.centres.size, job.offsets.len());
    let target = gpu.buffer(12 * size)?;
    let launch = |kernels: Kernels, name, items, more: &[usize], [third, fourth]: [i32; 2]| {
        let offsets = Vec::from_iter(job.offsets.iter().chain(more).map(|&it| it as u64));
        let (offsets, table) =
            (gpu.constant(cast_slice(&offsets))?, gpu.constant(cast_slice(&job.table))?);
        let sizes =
            [job.extent[2], job.extent[1], job.strides[1], job.strides[0]].map(|it| it as u64);
        let numbers = [count as i32, job.bins as i32, third, fourth];
        let (padded, centres, size) = (job.padded.buffer()?, job.centres.buffer()?, size as u64);
        let all = arguments![&target, padded, centres, &*offsets, &*table, &size, &sizes, &numbers];
        kernels.run_items(name, items, all)
    };
    if passes == 1 || job.bins > MOST_BINS {
        let kernels = gpu.with_group(64).kernels(&SOURCE, &[], &[&flag])?;
        launch(kernels.costing(4 * count * passes), "statistic", size, &[], bounds)?;
    } else {
        let (ends, [depth, height, width]) = (ends_of_columns(job), job.extent);
        // Enough results to pay for the first window, if the device can still be filled.
        let rows = (size / (512 * gpu.capabilities().compute_units)).clamp(8, 64);
        let kernels = gpu.with_group(32).kernels(&SLIDING, &[], &[&flag])?;
        let kernels = kernels.costing(4 * (count + rows * (ends.len() + job.bins)));
        let (items, numbers) =
            (depth * height.div_ceil(rows) * width, [ends.len() as i32 / 2, rows as i32]);
        launch(kernels, "slide_histogram", items, &ends, numbers)?;
    }
    Ok(target)
}

/// By turns, a pixel that leaves the window as it moves down a row, and one that enters.
fn ends_of_columns(job: &Job) -> Vec<usize> {
    let (has, row) = (|offset: &usize| job.offsets.binary_search(offset).is_ok(), job.strides[1]);
    let leaving =
        job.offsets.iter().filter(|it| !it.checked_sub(row).is_some_and(|above| has(&above)));
    let entering = job.offsets.iter().map(|it| it + row).filter(|below| !has(below));
    leaving.zip(entering).flat_map(|(&leaving, entering)| [leaving, entering]).collect()
}
