//! Launches the one OpenCL kernel of a program.

use super::source::{Form, QUADS};
use super::{Job, Step};
use crate::backend::{Gpu, arguments, encode};
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

/// What OpenCL promises a kernel for its arguments.
const ARGUMENT_BYTES: usize = 1024;

pub(super) fn run(gpu: Gpu, job: &Job) -> Result<Vec<Buffer>> {
    let (program, size) = (job.program, job.layout.size());
    let results = job.widths().into_iter().map(|width| gpu.buffer(size.saturating_mul(width)));
    let results = results.collect::<Result<Vec<_>>>()?;

    let layouts = job.inputs.iter().map(|input| &input.layout).chain(&job.indices);
    let walks: Vec<_> = layouts.map(|layout| layout.walk()).collect();
    let lasts: Vec<_> =
        job.tables.iter().map(|table| table.size.saturating_sub(1) as u64).collect();
    let (count, shape) = (size as u64, job.layout.padded_shape());
    let mut arguments: Vec<_> = results.iter().map(Argument::from).collect();
    arguments.extend(arguments![&count, &shape]);
    for input in &job.inputs {
        arguments.push(input.memory.buffer()?.into());
    }
    arguments.extend(walks.iter().map(Argument::from));
    for (table, last) in job.tables.iter().zip(&lasts) {
        arguments.extend(arguments![table.buffer()?, last]);
    }
    let taken = 8 * arguments.len() + size_of_val(&shape) + size_of_val(&walks[..]);
    let (constants, passed) = packed_constants(job, ARGUMENT_BYTES.saturating_sub(taken));
    arguments.push(Argument::Value(&constants));

    let form = Form::of(job, passed);
    let kernels = gpu.generated(&form.key(program), || form.source(program))?;
    let each = if form.is_in_quads { 4 * QUADS } else { 1 };
    let kernels = kernels.computing_in(program.dtype()).costing(each * 16 * program.steps.len());
    kernels.run_items("map", size.div_ceil(each), &arguments)?;
    Ok(results)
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
