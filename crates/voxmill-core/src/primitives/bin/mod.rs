//! `bin`: the means of small blocks that tile an image.

mod cpu;

use super::grid::{Grid, ROWS, grid_source};
use super::real::{dense_reals, encode_all};
use super::volume;
use super::window::shrink_for;
use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::{Gpu, Source, arguments};
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = grid_source!("bin");

/// The longest side of a block, along which a plain float32 sum is still precise.
pub const MAX_SIDE: usize = 32;

struct Job {
    input: Dense,
    image: [usize; 3],
    block: [usize; 3],
    extent: [usize; 3],
    constant: f64,
    /// The factor on each term, and what their sum is divided by.
    shrink: f64,
    count: f64,
}

/// The result is float32 unless the image is float64. `constant` fills up the last blocks.
pub fn means(image: &Array, block: &[usize], constant: f64) -> Result<Array> {
    let shape: Vec<_> =
        image.shape().iter().zip(block).map(|(all, &it)| all.div_ceil(it)).collect();
    let (dtype, count) = (image.dtype().float_result(), block.iter().product());
    let job = Job {
        input: match image.dtype() {
            DType::U8 | DType::U16 => image.dense()?,
            _ => dense_reals(image)?,
        },
        image: volume(image.shape())?,
        block: volume(block)?,
        extent: volume(&shape)?,
        constant,
        shrink: shrink_for(count),
        count: shrink_for(count) * count as f64,
    };
    let memory: Memory = match (image.device().gpu()?, job.input.dtype) {
        _ if image.size() == 0 => return Array::empty(image.device(), &shape, dtype),
        (Some(gpu), _) => launch(gpu, &job)?.into(),
        (None, DType::U8) => cpu::means::<u8, f32>(&job)?.into(),
        (None, DType::U16) => cpu::means::<u16, f32>(&job)?.into(),
        (None, DType::F32) => cpu::means::<f32, f32>(&job)?.into(),
        (None, _) => cpu::means::<f64, f64>(&job)?.into(),
    };
    Array::new(image.device(), &shape, dtype, memory)
}

fn launch(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let dtype = job.input.dtype.float_result();
    let kernels = gpu.kernels(&SOURCE, &[("SOURCE", job.input.dtype), ("T", dtype)], &[])?;
    let grid = Grid::new(&kernels, job.extent);
    let target = gpu.buffer(job.extent.iter().product::<usize>() * dtype.size())?;
    let [image, block] = [job.image, job.block].map(|[z, y, x]| [x as i64, y as i64, z as i64, 0]);
    let numbers = encode_all(&[job.constant, job.shrink, job.count, 0.0], dtype);
    let numbers = Argument::Value(&numbers);
    let all = arguments![&target, job.input.buffer()?, &grid, &image, &block, numbers];
    let steps = job.block.into_iter().fold(8 * ROWS, usize::saturating_mul);
    kernels.costing(steps).run_groups("means", grid.groups(), all)?;
    Ok(target)
}
