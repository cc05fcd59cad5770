//! The means of small blocks that tile an image.

use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::native::{HostBlock, vectorised};
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::grid::{Grid, ROWS, Run, grid_source, produce_runs};
use crate::primitives::common::real::{Real, dense_reals, encode_all};
use crate::primitives::common::window::shrink_for;
use crate::primitives::volume;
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
        (None, DType::U8) => natively::<u8, f32>(&job)?.into(),
        (None, DType::U16) => natively::<u16, f32>(&job)?.into(),
        (None, DType::F32) => natively::<f32, f32>(&job)?.into(),
        (None, _) => natively::<f64, f64>(&job)?.into(),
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

/// Pixels of a row that are worked on at once.
const STRIP: usize = 512;

/// Adds a block's rows in SIMD, and then the neighbours in that sum.
fn natively<S: bytemuck::Pod + Sync + Into<T>, T: Real>(job: &Job) -> Result<HostBlock> {
    let (pixels, [depth, height, width], block) = (job.input.host::<S>()?, job.image, job.block);
    let [shrink, count, outside] = [job.shrink, job.count, job.constant * job.shrink].map(T::of);
    let fill = |Run { position, .. }: Run, targets: &mut [&mut [T]]| {
        let ([z, y, x], results) = ([0, 1, 2].map(|it| position[it] * block[it]), STRIP / block[2]);
        let (mut total, mut plane) = ([T::zero(); STRIP], [T::zero(); STRIP]);
        for (x, target) in (x..).step_by(results * block[2]).zip(targets[0].chunks_mut(results)) {
            let length = target.len() * block[2];
            let (total, plane) = (&mut total[..length], &mut plane[..length]);
            vectorised(
                #[inline(always)]
                || {
                    total.fill(T::zero());
                    for z in z..z + block[0] {
                        plane.fill(T::zero());
                        for y in y..y + block[1] {
                            let row = match z < depth && y < height {
                                true => &pixels[(z * height + y) * width..][x..width],
                                false => &[],
                            };
                            let (inside, beyond) = plane.split_at_mut(length.min(row.len()));
                            for (sum, &pixel) in inside.iter_mut().zip(row) {
                                *sum = *sum + shrink * pixel.into();
                            }
                            beyond.iter_mut().for_each(|sum| *sum = *sum + outside);
                        }
                        total.iter_mut().zip(&*plane).for_each(|(sum, &it)| *sum = *sum + it);
                    }
                    // A known side lets the loop vectorise.
                    match block[2] {
                        1 => add_along(total, 1, count, target),
                        2 => add_along(total, 2, count, target),
                        4 => add_along(total, 4, count, target),
                        side => add_along(total, side, count, target),
                    }
                },
            );
        }
    };
    produce_runs(1, job.extent, 0, &fill)
}

#[inline(always)]
fn add_along<T: Real>(sums: &[T], side: usize, count: T, means: &mut [T]) {
    for (mean, sums) in means.iter_mut().zip(sums.chunks_exact(side)) {
        *mean = sums.iter().fold(T::zero(), |total, &it| total + it) / count;
    }
}
