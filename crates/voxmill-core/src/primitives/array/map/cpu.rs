//! Runs a program one step at a time over blocks that stay in the cache, each step a SIMD loop.

use super::arithmetic::Arithmetic;
use super::{Binary, Input, Program, Register, Step, Test, Unary};
use crate::array::Layout;
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::backend::{encode, with_size};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::ops::Range;
use voxmill_base::{DType, Result, with_type};

const BLOCK: usize = 2048;

pub(super) fn run(program: &Program, inputs: &[Input], size: usize) -> Result<HostBlock> {
    let sources = inputs.iter().map(|input| input.memory.host()).collect::<Result<Vec<_>>>()?;
    let machine = Machine { program, inputs, sources };
    let width = program.dtype().size();
    native::produce(size * width, |result: &mut [u8]| {
        let jobs = result.par_chunks_mut(JOB * width).enumerate();
        jobs.for_each_init(
            || machine.registers(size.min(BLOCK)),
            |registers, (job, result)| {
                for (block, result) in result.chunks_mut(BLOCK * width).enumerate() {
                    let first = job * JOB + block * BLOCK;
                    machine.run_block(registers, first..first + result.len() / width, result);
                }
            },
        );
    })
}

struct Machine<'a> {
    program: &'a Program,
    inputs: &'a [Input],
    sources: Vec<&'a [u8]>,
}

impl Machine<'_> {
    /// Room for each step's block, with the constants filled in.
    fn registers(&self, length: usize) -> Vec<Vec<u64>> {
        let register = |&(step, dtype): &(Step, DType)| {
            let mut words = vec![0; (length * dtype.size()).div_ceil(8)];
            if let Step::Constant(index) = step {
                let pattern = encode(self.program.constants[index], dtype).repeat(8 / dtype.size());
                words.fill(bytemuck::pod_read_unaligned(&pattern));
            }
            words
        };
        self.program.steps.iter().map(register).collect()
    }

    /// A step's values, read in place where an input allows it.
    fn values<'r>(
        &'r self,
        registers: &'r [Vec<u64>],
        at: Register,
        block: &Range<usize>,
    ) -> &'r [u8] {
        let (step, dtype) = self.program.steps[at];
        let bytes = match step {
            Step::Load(index) if self.inputs[index].layout.is_contiguous() => {
                &self.sources[index]
                    [(self.inputs[index].layout.offset + block.start) * dtype.size()..]
            }
            _ => cast_slice(&registers[at]),
        };
        &bytes[..block.len() * dtype.size()]
    }

    fn run_block(&self, registers: &mut [Vec<u64>], block: Range<usize>, result: &mut [u8]) {
        let last = registers.len() - 1;
        for (at, &(step, dtype)) in self.program.steps.iter().enumerate() {
            let is_ready = match step {
                Step::Load(index) => self.inputs[index].layout.is_contiguous(),
                other => matches!(other, Step::Constant(_)),
            };
            if is_ready {
                if at == last {
                    result.copy_from_slice(self.values(registers, at, &block));
                }
                continue;
            }
            let (earlier, own) = registers.split_at_mut(at);
            let target = match at == last {
                true => &mut *result,
                false => &mut cast_slice_mut(&mut own[0])[..block.len() * dtype.size()],
            };
            self.run_step(step, dtype, |at| self.values(earlier, at, &block), &block, target);
        }
    }

    fn run_step<'v>(
        &self,
        step: Step,
        dtype: DType,
        values: impl Fn(Register) -> &'v [u8],
        block: &Range<usize>,
        target: &mut [u8],
    ) {
        match step {
            Step::Constant(_) => {}
            Step::Position => {
                cast_slice_mut(target)
                    .iter_mut()
                    .zip(block.clone())
                    .for_each(|(to, at)| *to = at as i64);
            }
            Step::Load(index) => with_size!(any dtype, T => {
                let (source, target) = (cast_slice(self.sources[index]), cast_slice_mut(target));
                gather::<T>(source, &self.inputs[index].layout, block.clone(), target);
            }),
            Step::Convert(a) => with_type!(self.program.type_of(a), A => with_type!(dtype, T => {
                each(values(a), target, |a: A| a as T);
            })),
            Step::Unary(op, a) => with_type!(dtype, T => unary::<T>(op, values(a), target)),
            Step::Binary(op, a, b) => {
                with_type!(dtype, T => binary::<T>(op, values(a), values(b), target));
            }
            Step::Test(op, a, b) => {
                with_type!(self.program.type_of(a), T => test::<T>(op, values(a), values(b), target));
            }
            Step::Select(condition, a, b) => {
                with_size!(dtype, T => select::<T>(values(condition), values(a), values(b), target));
            }
            Step::Part(a, which) if dtype == DType::F32 => part::<u32>(values(a), which, target),
            Step::Part(a, which) => part::<u64>(values(a), which, target),
            Step::Join(a, b) if dtype == DType::C64 => {
                each_pair(values(a), values(b), target, |a: u32, b| [a, b]);
            }
            Step::Join(a, b) => each_pair(values(a), values(b), target, |a: u64, b| [a, b]),
        }
    }
}

fn each<A: Pod, T: Pod>(a: &[u8], target: &mut [u8], compute: impl Fn(A) -> T) {
    let pairs = cast_slice_mut(target).iter_mut().zip(cast_slice(a));
    vectorised(
        #[inline(always)]
        || {
            for (to, &a) in pairs {
                *to = compute(a);
            }
        },
    );
}

fn each_pair<A: Pod, T: Pod>(a: &[u8], b: &[u8], target: &mut [u8], compute: impl Fn(A, A) -> T) {
    let triples = cast_slice_mut(target).iter_mut().zip(cast_slice(a)).zip(cast_slice(b));
    vectorised(
        #[inline(always)]
        || {
            for ((to, &a), &b) in triples {
                *to = compute(a, b);
            }
        },
    );
}

fn part<T: Pod>(pairs: &[u8], which: usize, target: &mut [u8]) {
    match which {
        0 => each(pairs, target, |[real, _]: [T; 2]| real),
        _ => each(pairs, target, |[_, imaginary]: [T; 2]| imaginary),
    }
}

fn unary<T: Arithmetic>(op: Unary, a: &[u8], target: &mut [u8]) {
    macro_rules! one_loop_each {
        ($($op:ident)+) => {
            match op {
                $(Unary::$op => each(a, target, |a: T| a.unary(Unary::$op)),)+
                // These call the maths library, and gain nothing from a loop of their own.
                _ => each(a, target, |a: T| a.unary(op)),
            }
        };
    }
    one_loop_each!(Negative Absolute Sign Sqrt Floor Ceil Trunc Rint);
}

fn binary<T: Arithmetic>(op: Binary, a: &[u8], b: &[u8], target: &mut [u8]) {
    macro_rules! one_loop_each {
        ($($op:ident)+) => {
            match op {
                $(Binary::$op => each_pair(a, b, target, |a: T, b| a.binary(Binary::$op, b)),)+
                _ => each_pair(a, b, target, |a: T, b| a.binary(op, b)),
            }
        };
    }
    one_loop_each!(Add Subtract Multiply Divide And Or Xor Minimum Maximum SaturatingAdd SaturatingSubtract SaturatingMultiply);
}

fn test<T: Arithmetic>(op: Test, a: &[u8], b: &[u8], target: &mut [u8]) {
    match op {
        Test::Less => each_pair(a, b, target, |a: T, b| u8::from(a < b)),
        Test::LessEqual => each_pair(a, b, target, |a: T, b| u8::from(a <= b)),
        Test::Equal => each_pair(a, b, target, |a: T, b| u8::from(a == b)),
        Test::NotEqual => each_pair(a, b, target, |a: T, b| u8::from(a != b)),
    }
}

fn select<T: Pod>(condition: &[u8], a: &[u8], b: &[u8], target: &mut [u8]) {
    let choices = cast_slice::<_, T>(a).iter().zip(cast_slice(b));
    for ((to, &condition), (&a, &b)) in
        cast_slice_mut(target).iter_mut().zip(condition).zip(choices)
    {
        *to = if condition != 0 { a } else { b };
    }
}

fn gather<T: Pod>(source: &[T], layout: &Layout, positions: Range<usize>, target: &mut [T]) {
    layout.for_each_row(positions, |piece, first, step| {
        let row = &mut target[piece];
        match step {
            0 => row.fill(source[first as usize]),
            1 => row.copy_from_slice(&source[first as usize..][..row.len()]),
            _ => (0..).zip(row).for_each(|(x, to)| *to = source[(first + x * step) as usize]),
        }
    });
}
