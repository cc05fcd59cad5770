//! `map`: a typed pointwise program over arrays and views, in one pass.

mod arithmetic;
mod cpu;
mod gpu;
mod program;

pub(crate) use arithmetic::Arithmetic;
pub(crate) use program::{Binary, Program, Register, Step, Test, Unary};

use crate::array::{Layout, Memory, ensure_supported};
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

/// The program's result at every position of `shape`.
pub(crate) fn run(program: &Program, device: &Device, shape: &[usize]) -> Result<Memory> {
    if program.arrays.len() > MAX_ARRAYS {
        bail!(
            Value,
            "one expression takes at most {MAX_ARRAYS} arrays: evaluate a part of it first"
        );
    }
    program.steps.iter().rev().try_for_each(|&(_, dtype)| ensure_supported(device, dtype))?;
    let result = Layout::dense(shape)?;
    let input = |array: &Array| {
        array.ensure_on(device)?;
        let (memory, layout) = array.linear()?;
        let layout = layout.broadcast_to(shape).ok_or_else(|| {
            error!(Value, "shape {} cannot be broadcast to {}", Shape(array.shape()), Shape(shape))
        })?;
        Ok(Input { memory, layout, dtype: array.dtype() })
    };
    let mut inputs = program.arrays.iter().map(input).collect::<Result<Vec<_>>>()?;
    refuse_negative_exponents(program, device, shape)?;
    let gpu = device.gpu()?;
    if let [(Step::Load(index), dtype)] = program.steps[..] {
        return copy::packed(gpu, &inputs[index].memory, inputs[index].layout, dtype);
    }
    inputs.iter_mut().try_for_each(|input| input.straighten(gpu))?;
    let layouts = inputs.iter().map(|input| input.layout).chain([result]);
    let layouts = Layout::merged(layouts.collect::<Vec<_>>());
    inputs.iter_mut().zip(&layouts).for_each(|(input, &layout)| input.layout = layout);
    Ok(match gpu {
        Some(gpu) => gpu::run(gpu, program, &inputs, &layouts[inputs.len()])?.into(),
        None => cpu::run(program, &inputs, result.size())?.into(),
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
                let exponents = run(&program.clone().ending_at(exponent), device, shape)?;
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
