//! `label`: connected regions of equal value, as numbers or as a mask of those that pass a test.
//!
//! Both devices cut rows into runs of equal value, join touching runs in a union-find forest whose
//! root is always the earliest run, and number the roots in order. That is raster order.
//! A mask is painted straight from the runs.

mod adjacency;
mod cpu;
mod forest;
mod gpu;
mod rows;
mod run_lengths;
mod seams;
mod tiled;

pub use adjacency::Adjacency;

use crate::array::{Dense, Memory};
use crate::backend::{Gpu, Number};
use crate::internal::Deferral;
use crate::primitives::volume;
use crate::{Array, Shape};
use voxmill_base::{DType, Error, Result, Scalar, bail, error, with_type};

fn too_many_runs() -> Error {
    error!(Value, "the image has more than {} runs of pixels, which uint32 cannot number", u32::MAX)
}

/// The extent of an image that can be cut into runs.
fn checked_extent(image: &Array) -> Result<[usize; 3]> {
    let extent = volume(image.shape())?;
    if image.dtype().is_float() {
        bail!(Type, "labelling takes integers or bool, not {}", image.dtype());
    }
    if image.size() > 0 && extent.iter().any(|&length| length > u32::MAX as usize) {
        bail!(Value, "an axis of a labelled image has at most {} pixels", u32::MAX);
    }
    Ok(extent)
}

/// Numbers the regions from 1, as uint32, with 0 for `background`. Neighbours are pixels that
/// differ by one along at most `connectivity` axes.
pub fn label(image: &Array, background: i128, connectivity: usize) -> Result<Array> {
    label_by(image, background, Adjacency::new(image.ndim(), connectivity))
}

/// The same for any adjacency.
pub fn label_by(image: &Array, background: i128, adjacency: Adjacency) -> Result<Array> {
    let (extent, dtype) = (checked_extent(image)?, image.dtype());
    if image.is_deferred() {
        return tiled::label(image, background, adjacency);
    }
    if image.size() == 0 {
        return Array::zeros(image.device(), image.shape(), DType::U32);
    }
    let dense = image.dense()?;
    let occurs =
        dtype.integer_range().is_some_and(|(low, high)| (low..=high).contains(&background));
    let memory: Memory = with_type!(dtype, T => {
        let background = occurs.then(|| T::saturating_from(Scalar::Int(background)));
        match image.device().gpu()? {
            Some(gpu) => gpu::Runs::find(gpu, &dense, extent, background, true)?.label(adjacency)?.into(),
            None => cpu::Runs::find(&dense, extent, background)?.label(adjacency)?.into(),
        }
    });
    Array::new(image.device(), image.shape(), DType::U32, memory)
}

/// As [`label`], where all values other than 0 count as equal.
pub fn label_nonzero(image: &Array, connectivity: usize) -> Result<Array> {
    match image.device().gpu()? {
        // A pass that makes a mask would add a quarter to the time.
        Some(gpu) if image.dtype() == DType::U8 && image.size() > 0 => {
            let (extent, dense) = (checked_extent(image)?, image.dense()?);
            let runs = gpu::Runs::packed(gpu, &dense, extent, Some(0u8), [true; 2])?;
            let labels = runs.label(Adjacency::new(image.ndim(), connectivity))?;
            Array::new(image.device(), image.shape(), DType::U32, labels)
        }
        _ => label(&image.ne(0).eval()?, 0, connectivity),
    }
}

/// What makes pixels one region.
#[derive(Clone, Copy)]
pub enum Regions {
    /// Having the same value other than 0, and being connected.
    Objects(Adjacency),
    /// Being false in a bool mask, and connected.
    Gaps(Adjacency),
    /// Having the same integer other than 0, wherever they are.
    Labels,
}

/// What a region needs to be kept.
#[derive(Clone, Copy)]
pub enum Test<Seeds> {
    /// A pixel that is true in this bool array.
    Seeded(Seeds),
    /// A pixel at either end of one of these axes (z, y, x).
    AtEdge([bool; 3]),
    /// More pixels than this.
    LargerThan(usize),
}

impl<Seeds> Test<Seeds> {
    /// A region passes with more than this many of the pixels that the test looks for.
    fn limit(&self) -> usize {
        if let Self::LargerThan(limit) = self { *limit } else { 0 }
    }
}

/// The regions of a bool mask that hold a true pixel of `seeds`.
pub fn connected_to(mask: &Array, seeds: &Array, connectivity: usize) -> Result<Array> {
    keep(mask, Regions::Objects(Adjacency::new(mask.ndim(), connectivity)), Test::Seeded(seeds))
}

/// The image as a bool mask, without the regions that fail the test: objects and labels are
/// cleared, and gaps are filled.
pub fn keep(image: &Array, regions: Regions, test: Test<&Array>) -> Result<Array> {
    let (extent, shape) = (checked_extent(image)?, image.shape());
    let is_mask = |array: &Array| array.dtype() == DType::Bool && array.shape() == shape;
    if (matches!(regions, Regions::Gaps(_)) && !is_mask(image))
        || matches!(test, Test::Seeded(seeds) if !is_mask(seeds))
    {
        bail!(Value, "choosing regions takes bool masks of shape {}", Shape(shape));
    }
    if image.size() == 0 {
        return Array::zeros(image.device(), shape, DType::Bool);
    }
    if image.is_deferred() {
        return tiled::keep(image, regions, test);
    }
    let test: Test<Dense> = match test {
        Test::Seeded(seeds) => Test::Seeded(seeds.dense()?),
        Test::AtEdge(axes) => Test::AtEdge(axes),
        Test::LargerThan(limit) => Test::LargerThan(limit.min(image.size())),
    };
    let (dense, gpu) = (image.dense()?, image.device().gpu()?);
    fn run<T: Number>(
        gpu: Option<Gpu>,
        (image, extent): (&Dense, [usize; 3]),
        regions: Regions,
        test: &Test<Dense>,
    ) -> Result<Memory> {
        let background = Some(T::saturating_from(matches!(regions, Regions::Gaps(_)).into()));
        Ok(match gpu {
            Some(gpu) => {
                let allows_gaps = !matches!(regions, Regions::Labels);
                gpu::Runs::find(gpu, image, extent, background, allows_gaps)?
                    .keep(regions, test)?
                    .into()
            }
            None => cpu::Runs::find(image, extent, background)?.keep(regions, test)?.into(),
        })
    }
    // Only equality matters, so signed integers are read as unsigned.
    let run = match image.dtype().size() {
        1 => run::<u8>,
        2 => run::<u16>,
        4 => run::<u32>,
        _ => run::<u64>,
    };
    Array::new(image.device(), shape, DType::Bool, run(gpu, (&dense, extent), regions, &test)?)
}
