//! `map`: a typed program for each element, in one pass. It reads arrays and views at the
//! element's own position, and tables wherever it likes.

mod arithmetic;
mod cpu;
mod elementary;
mod functions;
mod gpu;
mod program;
mod series;
mod source;
mod steps;
mod values;

pub(crate) use arithmetic::Arithmetic;
pub(crate) use program::{Binary, Program, Register, Step, Test, Unary};

use crate::array::{Dense, Layout, Memory, ensure_supported};
use crate::backend::{Gpu, native};
use crate::internal::SameDevice;
use crate::primitives::array::{copy, reduce, texels};
use crate::{Array, Device, Shape};
use std::sync::Arc;
use voxmill_base::{DType, Result, bail, error};

/// What fits in the 1024 bytes of arguments that OpenCL promises a kernel.
pub(crate) const MAX_ARRAYS: usize = 12;

/// One of a program's arrays, broadcast to the result's shape.
struct Input {
    memory: Arc<Memory>,
    layout: Layout,
    dtype: DType,
}

/// How a program's results are stored.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Arrangement {
    /// Each in an array of its own.
    Separate,
    /// In one array of one type, along a new first axis.
    Planes,
    /// The same along a new last axis.
    Interleaved,
}

/// Its layouts have one shape, with as few axes as they allow.
struct Job<'a> {
    program: &'a Program,
    arrangement: Arrangement,
    inputs: Vec<Input>,
    tables: Vec<Dense>,
    /// For each of the program's axes, the layout whose offsets are the indices along it.
    indices: Vec<Layout>,
    layout: Layout,
}

impl Job<'_> {
    /// The bytes of each array to write, for one element.
    fn widths(&self) -> Vec<usize> {
        let sizes = self.program.dtypes().map(DType::size);
        if self.arrangement == Arrangement::Separate { sizes.collect() } else { vec![sizes.sum()] }
    }
}

/// The program's one result at every position of `shape`.
pub(crate) fn run(program: &Program, device: &Device, shape: &[usize]) -> Result<Memory> {
    Ok(run_all(program, device, shape, Arrangement::Separate)?.remove(0))
}

pub(crate) fn run_all(
    program: &Program,
    device: &Device,
    shape: &[usize],
    arrangement: Arrangement,
) -> Result<Vec<Memory>> {
    let (inputs, gpu) = (inputs_of(program, device, shape)?, device.gpu()?);
    if let ([(Step::Load(index), dtype)], 1) = (&program.steps[..], program.results.len()) {
        return Ok(vec![copy::packed(gpu, &inputs[*index].memory, inputs[*index].layout, *dtype)?]);
    }
    let job = job_of(program, device, shape, arrangement, inputs)?;
    Ok(match gpu {
        Some(gpu) => gpu::run(gpu, &job)?.into_iter().map(Memory::from).collect(),
        None => cpu::run(&job)?.into_iter().map(Memory::from).collect(),
    })
}

/// The sum of each result, none of which is stored. They are real, and have one type.
pub(crate) fn sums(program: &Program, device: &Device, shape: &[usize]) -> Result<Vec<f64>> {
    let inputs = inputs_of(program, device, shape)?;
    let job = job_of(program, device, shape, Arrangement::Separate, inputs)?;
    match device.gpu()? {
        Some(_) if program.dtypes().any(|it| it != program.dtype()) => {
            bail!(Type, "formulas that are summed together must have one type")
        }
        Some(gpu) if job.layout.size() > 0 && !program.results.is_empty() => gpu::sums(gpu, &job),
        Some(_) => Ok(vec![0.0; program.results.len()]),
        None => cpu::sums(&job),
    }
}

fn inputs_of(program: &Program, device: &Device, shape: &[usize]) -> Result<Vec<Input>> {
    if program.arrays.len() > MAX_ARRAYS {
        bail!(
            Value,
            "one expression takes at most {MAX_ARRAYS} arrays: evaluate a part of it first"
        );
    }
    program.steps.iter().rev().try_for_each(|&(_, dtype)| ensure_supported(device, dtype))?;
    let input = |array: &Array| {
        array.ensure_on(device)?;
        let (memory, layout) = array.linear()?;
        let layout = layout.broadcast_to(shape).ok_or_else(|| {
            error!(Value, "shape {} cannot be broadcast to {}", Shape(array.shape()), Shape(shape))
        })?;
        Ok(Input { memory, layout, dtype: array.dtype() })
    };
    let inputs = program.arrays.iter().map(input).collect::<Result<Vec<_>>>()?;
    refuse_negative_exponents(program, device, shape)?;
    Ok(inputs)
}

fn job_of<'a>(
    program: &'a Program,
    device: &Device,
    shape: &[usize],
    arrangement: Arrangement,
    mut inputs: Vec<Input>,
) -> Result<Job<'a>> {
    let (result, gpu) = (Layout::dense(shape)?, device.gpu()?);
    inputs.iter_mut().try_for_each(|input| input.straighten(gpu))?;
    let mut layouts: Vec<_> = inputs.iter().map(|input| input.layout).chain([result]).collect();
    for &axis in &program.axes {
        let mut layout = Layout::default();
        (0..shape.len()).try_for_each(|it| layout.push(shape[it], (it == axis).into()))?;
        layouts.push(layout);
    }
    let mut layouts = Layout::merged(layouts);
    inputs.iter_mut().zip(&layouts).for_each(|(input, &layout)| input.layout = layout);
    let tables = program.tables.iter().map(|it| it.ensure_on(device).and_then(|()| it.dense()));
    Ok(Job {
        program,
        arrangement,
        tables: tables.collect::<Result<_>>()?,
        indices: layouts.split_off(inputs.len() + 1),
        layout: layouts[inputs.len()],
        inputs,
    })
}

impl Input {
    /// Packs a large transposed view first, since rows would read one element of each line of memory.
    fn straighten(&mut self, gpu: Option<Gpu>) -> Result<()> {
        let own = self.layout.without_repeats();
        if own.size() > native::JOB && Layout::merged([own])[0].faster_axis().is_some() {
            self.memory = Arc::new(copy::packed(gpu, &self.memory, own, self.dtype)?);
            let packed = Layout::dense(own.shape())?;
            self.layout = packed.broadcast_to(self.layout.shape()).unwrap_or(packed);
        }
        Ok(())
    }
}

/// An integer has no negative integer power, and a kernel has no way to say so.
fn refuse_negative_exponents(program: &Program, device: &Device, shape: &[usize]) -> Result<()> {
    for &(step, dtype) in &program.steps {
        let Step::Binary(Binary::Power | Binary::SaturatingPower, _, exponent) = step else {
            continue;
        };
        if !dtype.is_signed_integer() || shape.contains(&0) {
            continue;
        }
        let least = match program.steps[exponent].0 {
            Step::Constant(index) => program.constants[index],
            _ => {
                let exponents = run(&program.clone().giving(vec![exponent]), device, shape)?;
                reduce::min_max(&Array::new(device, shape, dtype, exponents)?)?.0
            }
        };
        if least.to_f64() < 0.0 {
            bail!(Value, "an integer cannot be raised to the power {least}: convert it to float");
        }
    }
    Ok(())
}

/// A copy of an image, or of the first `bytes` bytes of linear memory, that waits for no worker threads.
pub(crate) fn duplicate(gpu: Option<Gpu>, memory: &Memory, bytes: usize) -> Result<Memory> {
    Ok(match (gpu, memory) {
        (Some(gpu), Memory::Image(image)) => {
            texels::image_of(gpu, image.format, &texels::read(gpu, image, &image.format.whole)?)?
                .into()
        }
        (Some(gpu), _) => gpu.duplicate(memory.buffer()?, bytes)?.into(),
        (None, _) => {
            let mut copy = native::allocate(bytes)?;
            copy[..bytes].copy_from_slice(&memory.host()?[..bytes]);
            copy.into()
        }
    })
}
