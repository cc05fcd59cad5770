//! `local_histogram`: statistics of the whole numbers in a window, some of which may be absent.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::{Dense, Memory};
use crate::primitives::common::grid::strides;
use crate::primitives::volume;
use voxmill_base::{DType, Result, bail};

/// The most pixels in a window, so that counts fit 16 bits and sums 32.
pub const MAX_PIXELS: usize = u16::MAX as usize;
/// What an entropy is multiplied by, to be summed exactly.
pub const ENTROPY_UNIT: f64 = (1u64 << 40) as f64;

/// Each gives two numbers for a window.
#[derive(Clone, Copy)]
pub enum Statistic<'a> {
    /// The values at two ranks, which are a function of the population. A rank below 0 gives 0,
    /// and one past the end the last bin.
    Ranks(&'a dyn Fn(usize) -> [i32; 2]),
    /// The count and the sum of the values from the first of those to below the second.
    Band(&'a dyn Fn(usize) -> [i32; 2]),
    /// The same of those whose difference from the centre lies between two bounds.
    Near([i32; 2]),
    /// The least distance of a value from the centre.
    Gap,
    /// The low and the high half of the entropy in bits, times the population and `ENTROPY_UNIT`.
    Entropy,
    /// The commonest value, or the least of several.
    Commonest,
    /// The value above 0 that ends the lower class by Otsu's method.
    Otsu,
}

struct Job<'a> {
    statistic: Statistic<'a>,
    padded: Dense,
    centres: Dense,
    extent: [usize; 3],
    /// Of the padded image.
    strides: [usize; 3],
    /// In increasing order, from the window's first corner.
    offsets: Vec<usize>,
    bins: usize,
    /// By population: two ranks, or the halves of n·log₂(n).
    table: Vec<[i32; 2]>,
}

/// Three uint32 images: the statistic's two numbers, and the population.
///
/// `centres` is int32 from 0 to below `bins`. `padded` is that image with -1 for absent pixels, and
/// with room around it for the window, whose pixels `offsets` (z, y, x) lists from its corner.
pub fn statistic(
    [padded, centres]: [&Array; 2],
    offsets: &[[usize; 3]],
    bins: usize,
    statistic: Statistic,
) -> Result<Array> {
    let (extent, larger) = (volume(centres.shape())?, volume(padded.shape())?);
    let fits = |offset: &[usize; 3]| (0..3).all(|it| extent[it] + offset[it] <= larger[it]);
    if offsets.len() > MAX_PIXELS || !offsets.iter().all(fits) || bins > 1 << 16 {
        bail!(Value, "the footprint has {} pixels, and the limit is {MAX_PIXELS}", offsets.len());
    }
    let shape = [&[3], centres.shape()].concat();
    if centres.size() == 0 {
        return Array::zeros(centres.device(), &shape, DType::U32);
    }
    let entry = |population: usize| match statistic {
        Statistic::Ranks(ranks) | Statistic::Band(ranks) => ranks(population),
        _ => {
            let term = population as f64 * (population.max(1) as f64).log2() * ENTROPY_UNIT;
            bytemuck::cast(term.round() as u64)
        }
    };
    let strides = strides(larger);
    let flat = |offset: &[usize; 3]| offset.iter().zip(strides).map(|it| it.0 * it.1).sum();
    let mut job = Job {
        statistic,
        padded: padded.dense()?,
        centres: centres.dense()?,
        extent,
        strides,
        offsets: offsets.iter().map(flat).collect(),
        bins,
        table: (0..=offsets.len()).map(entry).collect(),
    };
    job.offsets.sort_unstable();
    let memory: Memory = match centres.device().gpu()? {
        Some(gpu) => gpu::run(gpu, &job)?.into(),
        None => cpu::run(&job)?.into(),
    };
    Array::new(centres.device(), &shape, DType::U32, memory)
}
