//! Launches the tensor kernels.

use super::{Job, Task};
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source {
    name: "tensor",
    text: concat!(include_str!("../../common/real/real.cl"), include_str!("tensor.cl")),
};
/// As in the kernels.
const PIXELS_AN_ITEM: usize = 2;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Buffer> {
    let dtype = job.inputs[0].dtype;
    let target = gpu.buffer(job.outputs() * job.pixels * dtype.size())?;
    let kernels = gpu.kernels(&SOURCE, &[("T", dtype)], &[&format!("RANK {}", job.rank)])?;
    let (pixels, stride) = (job.pixels as u64, job.element(1).1 as u64);
    let mut arguments = arguments![&target, &pixels, &stride].to_vec();
    for index in 0..6 {
        arguments.push(job.element(index).0.buffer()?.into());
    }
    let (task, has_best) = (job.task as u32, u32::from(job.best.is_some()));
    let (best, factors) = (job.best.unwrap_or(&job.inputs[0]), encode_all(&job.factors, dtype));
    let name = match job.task {
        Task::Products => "outer_products",
        Task::Eigenvalues => "all_eigenvalues",
        _ => {
            let own = arguments![&task, Argument::Value(&factors), best.buffer()?, &has_best];
            arguments.extend(own);
            "measure"
        }
    };
    kernels.run_items(name, job.pixels.div_ceil(PIXELS_AN_ITEM), &arguments)?;
    Ok(target)
}
