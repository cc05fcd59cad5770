//! Launches the one OpenCL kernel of a program.

use super::source::Form;
use super::{Job, Step};
use crate::array::{MAX_AXES, Walk};
use crate::backend::{Gpu, Kernels, arguments, encode};
use crate::primitives::array::reduce;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

/// What OpenCL promises a kernel for its arguments.
const ARGUMENT_BYTES: usize = 1024;
/// The fewest elements for which a work-item is worth its part in a sum.
const LEAST_SUMMED: usize = 8;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Vec<Buffer>> {
    let size = job.layout.size();
    let results = job.widths().into_iter().map(|width| gpu.buffer(size.saturating_mul(width)));
    let results = results.collect::<Result<Vec<_>>>()?;
    let launch = Launch::new(gpu, job, results.len(), false)?;
    launch.run(size.div_ceil(launch.share * launch.kernels.group()), &results)?;
    Ok(results)
}

/// Each result's sum, with one wait. The results have one type.
pub(super) fn sums(gpu: Gpu, job: &Job) -> Result<Vec<f64>> {
    let (dtype, count) = (job.program.dtype(), job.program.results.len());
    let launch = Launch::new(gpu, job, 1, true)?;
    let groups = launch.kernels.striding_groups(job.layout.size().div_ceil(LEAST_SUMMED));
    let parts = [gpu.buffer(groups * count * 16)?];
    launch.run(groups, &parts)?;
    if dtype.is_float() {
        return reduce::sums_of_rows(gpu, &parts[0], dtype, [count, groups]);
    }
    let sum = |parts: &[u64]| match parts.iter().copied().fold(0, u64::wrapping_add) {
        sum if dtype.is_signed_integer() => sum as i64 as f64,
        sum => sum as f64,
    };
    Ok(gpu.read(&parts[0], groups * count)?.chunks(groups).map(sum).collect())
}

struct Launch<'a> {
    job: &'a Job<'a>,
    kernels: Kernels,
    constants: Vec<u8>,
    /// The elements that a work-item takes at once.
    share: usize,
}

impl<'a> Launch<'a> {
    fn new(gpu: Gpu, job: &'a Job, outputs: usize, is_summed: bool) -> Result<Self> {
        let (program, walks) = (job.program, job.inputs.len() + job.indices.len());
        let arguments = outputs + 2 + job.inputs.len() + walks + 2 * job.tables.len();
        let taken = 8 * (arguments + MAX_AXES) + walks * size_of::<Walk>();
        let (constants, passed) = packed_constants(job, ARGUMENT_BYTES.saturating_sub(taken));
        let form = Form::of(job, passed, is_summed);
        let kernels = gpu.generated(&form.key(program), || form.source(program))?;
        let kernels = kernels.computing_in(program.dtype());
        Ok(Self { job, kernels, constants, share: form.share() })
    }

    fn run(&self, groups: usize, results: &[Buffer]) -> Result<()> {
        let (job, size) = (self.job, self.job.layout.size());
        let layouts = job.inputs.iter().map(|input| &input.layout).chain(&job.indices);
        let walks: Vec<_> = layouts.map(|layout| layout.walk()).collect();
        let lasts: Vec<_> =
            job.tables.iter().map(|table| table.size.saturating_sub(1) as u64).collect();
        let (count, shape) = (size as u64, job.layout.padded_shape());
        let mut arguments = Vec::with_capacity(results.len() + 3 + 2 * (walks.len() + lasts.len()));
        arguments.extend(results.iter().map(Argument::from));
        arguments.extend(arguments![&count, &shape]);
        for input in &job.inputs {
            arguments.push(input.memory.buffer()?.into());
        }
        arguments.extend(walks.iter().map(Argument::from));
        for (table, last) in job.tables.iter().zip(&lasts) {
            arguments.extend(arguments![table.buffer()?, last]);
        }
        arguments.push(Argument::Value(&self.constants));
        let each = size.div_ceil(groups.max(1) * self.kernels.group());
        let kernels = self.kernels.costing(each * 16 * job.program.steps.len());
        kernels.run_groups("map", groups, &arguments)
    }
}

/// A spare word and then as many constants as fit, each in whole words; and how many that is.
fn packed_constants(job: &Job, room: usize) -> (Vec<u8>, usize) {
    let (mut bytes, mut count) = (vec![0; 4], 0);
    for &(step, dtype) in &job.program.steps {
        let Step::Constant(index) = step else { continue };
        if bytes.len() + dtype.size().max(4) > room {
            break;
        }
        bytes.extend(encode(job.program.constants[index], dtype));
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        count += 1;
    }
    (bytes, count)
}
