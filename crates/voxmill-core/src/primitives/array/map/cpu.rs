//! Runs a program one step at a time over blocks that stay in the cache, each step a SIMD loop.

use super::functions::{real_binary, real_unary};
use super::{Arrangement, Binary, Job, Register, Step, Unary, steps};
use crate::backend::native::{self, HostBlock, JOB};
use crate::backend::{encode, with_size};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ops::Range;
use voxmill_base::{DType, Result, threads, with_type};

/// A block's elements of four bytes or more, in a short program and in one whose values would not stay in the cache.
const BLOCKS: [usize; 2] = [2048, 512];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u64; 8]);

/// Room for the values of one step on one block.
type Slot = Vec<Line>;

pub(super) fn run(job: &Job) -> Result<Vec<HostBlock>> {
    let (machine, size) = (Machine::new(job)?, job.layout.size());
    let widths = job.widths();
    let blocks = widths.iter().map(|width| native::allocate(size.saturating_mul(*width)));
    let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
    // A long program has enough work for a thread in fewer elements.
    let share = if job.program.steps.len() > 24 { JOB / 4 } else { JOB };
    let planes = if job.arrangement == Arrangement::Planes { job.program.results.len() } else { 1 };
    let mut pieces: Vec<Vec<&mut [u8]>> = (0..size.div_ceil(share)).map(|_| Vec::new()).collect();
    for (block, width) in blocks.iter_mut().zip(widths) {
        for plane in block[..size * width].chunks_mut((size * width / planes).max(1)) {
            let parts = pieces.iter_mut().zip(plane.chunks_mut(share * width / planes));
            parts.for_each(|(piece, part)| piece.push(part));
        }
    }
    let run_piece = |slots: &mut Vec<Slot>, (number, mut targets): (usize, Vec<&mut [u8]>)| {
        let end = size.min((number + 1) * share);
        for first in (number * share..end).step_by(machine.block) {
            machine.run_block(slots, first..end.min(first + machine.block), &mut targets);
        }
    };
    if machine.is_brief() {
        let mut slots = machine.slots();
        pieces.into_iter().enumerate().for_each(|piece| run_piece(&mut slots, piece));
        return Ok(blocks);
    }
    threads::parallel(|| {
        pieces.into_par_iter().enumerate().for_each_init(|| machine.slots(), run_piece)
    })?;
    Ok(blocks)
}

/// Each result's sum, in an order that does not depend on the threads.
pub(super) fn sums(job: &Job) -> Result<Vec<f64>> {
    let (machine, size, results) = (Machine::new(job)?, job.layout.size(), &job.program.results);
    let sum_piece = |slots: &mut Vec<Slot>, number: usize| {
        let (mut sums, end) = (vec![0.0; results.len()], size.min((number + 1) * JOB));
        for first in (number * JOB..end).step_by(machine.block) {
            let block = first..end.min(first + machine.block);
            machine.run_steps(slots, &block, job.program.steps.len());
            for (sum, &at) in sums.iter_mut().zip(results) {
                *sum += steps::sum(job.program.type_of(at), machine.values(slots, at, &block));
            }
        }
        sums
    };
    let numbers = 0..size.div_ceil(JOB);
    let pieces: Vec<_> = if machine.is_brief() {
        let mut slots = machine.slots();
        numbers.map(|number| sum_piece(&mut slots, number)).collect()
    } else {
        threads::parallel(|| {
            numbers.into_par_iter().map_init(|| machine.slots(), sum_piece).collect()
        })?
    };
    Ok((0..results.len()).map(|at| pieces.iter().fold(0.0, |sum, piece| sum + piece[at])).collect())
}

/// Where a step's values are.
#[derive(Clone, Copy)]
enum Place<'a> {
    Input(&'a [u8]),
    Slot(usize),
}

struct Machine<'a> {
    job: &'a Job<'a>,
    sources: Vec<&'a [u8]>,
    tables: Vec<&'a [u8]>,
    places: Vec<Place<'a>>,
    /// Each slot's bytes an element, and the pattern of its constant if it holds one.
    slots: Vec<(usize, Option<u64>)>,
    block: usize,
}

impl<'a> Machine<'a> {
    /// A slot is used again once its values have been read for the last time.
    fn new(job: &'a Job) -> Result<Self> {
        let (program, last_uses) = (job.program, job.program.last_uses());
        let sources = job.inputs.iter().map(|it| it.memory.host()).collect::<Result<Vec<_>>>()?;
        let (mut places, mut slots, mut free) = (Vec::new(), Vec::new(), Vec::<usize>::new());
        let mut constants = FxHashMap::default();
        for (at, &(step, dtype)) in program.steps.iter().enumerate() {
            let size = dtype.size();
            let reused = free.iter().rposition(|&slot| slots[slot] == (size, None));
            let mut new_slot = |pattern| {
                slots.push((size, pattern));
                slots.len() - 1
            };
            places.push(match step {
                Step::Load(index) if job.inputs[index].layout.is_contiguous() => {
                    Place::Input(&sources[index][job.inputs[index].layout.offset * size..])
                }
                Step::Constant(index) => {
                    let bytes = encode(program.constants[index], dtype).repeat(8 / size);
                    let pattern: u64 = bytemuck::pod_read_unaligned(&bytes);
                    let known = constants.entry((size, pattern));
                    Place::Slot(*known.or_insert_with(|| new_slot(Some(pattern))))
                }
                _ => Place::Slot(reused.map_or_else(|| new_slot(None), |it| free.remove(it))),
            });
            for operand in step.operands().filter(|&operand| last_uses[operand] == at) {
                match places[operand] {
                    Place::Slot(slot) if !free.contains(&slot) => free.push(slot),
                    _ => {}
                }
            }
        }
        let tables = job.tables.iter().map(|table| table.host()).collect::<Result<_>>()?;
        let widest = program.steps.iter().map(|it| it.1.size()).max().unwrap_or(1);
        let block = BLOCKS[usize::from(slots.len() > 8)] * (4 / widest).max(1);
        let block = block.min(job.layout.size().max(1));
        Ok(Self { job, sources, tables, places, slots, block })
    }

    /// Whether the calling thread would be done before the others had woken.
    fn is_brief(&self) -> bool {
        use {Binary::*, Unary::*};
        let cost = |&(step, dtype): &(Step, DType)| {
            dtype.size()
                * match step {
                    Step::Constant(_) => 0,
                    Step::Unary(Negative | Absolute | Sign | Floor | Ceil | Trunc | Rint, _) => 1,
                    Step::Binary(
                        FloorDivide | Remainder | Power | SaturatingPower | Arctan2 | Hypot,
                        ..,
                    ) => 16,
                    Step::Unary(Sqrt, _) => 2,
                    Step::Unary(..) | Step::Gather(..) => 16,
                    _ => 1,
                }
        };
        let bytes: usize = self.job.program.steps.iter().map(cost).sum();
        bytes.saturating_mul(self.job.layout.size()) <= 3 * native::FEW_BYTES
    }

    fn slots(&self) -> Vec<Slot> {
        let slot = |&(size, pattern): &(usize, Option<u64>)| {
            vec![Line([pattern.unwrap_or(0); 8]); (self.block * size).div_ceil(size_of::<Line>())]
        };
        self.slots.iter().map(slot).collect()
    }

    fn values<'r>(&'r self, slots: &'r [Slot], at: Register, block: &Range<usize>) -> &'r [u8] {
        let size = self.job.program.type_of(at).size();
        match self.places[at] {
            Place::Input(bytes) => &bytes[block.start * size..block.end * size],
            Place::Slot(slot) => &cast_slice(&slots[slot])[..block.len() * size],
        }
    }

    /// Puts the values of the first `count` steps in their slots.
    fn run_steps(&self, slots: &mut [Slot], block: &Range<usize>, count: usize) {
        for (at, &(step, dtype)) in self.job.program.steps[..count].iter().enumerate() {
            let (Place::Slot(slot), false) = (self.places[at], matches!(step, Step::Constant(_)))
            else {
                continue;
            };
            let mut own = std::mem::take(&mut slots[slot]);
            let target = &mut cast_slice_mut(&mut own)[..block.len() * dtype.size()];
            self.run_step(step, dtype, |at| self.values(slots, at, block), block, target);
            slots[slot] = own;
        }
    }

    /// Fills the start of each target, and leaves the rest of it there.
    fn run_block(&self, slots: &mut [Slot], block: Range<usize>, targets: &mut [&mut [u8]]) {
        let program = self.job.program;
        let mut next = |target: usize, dtype: DType, count: usize| {
            targets[target].split_off_mut(..block.len() * dtype.size() * count).unwrap_or_default()
        };
        if let [at] = program.results[..]
            && let (Place::Slot(_), (step, dtype)) = (self.places[at], program.steps[at])
            && !matches!(step, Step::Constant(_))
        {
            self.run_steps(slots, &block, at);
            let values = |at| self.values(slots, at, &block);
            return self.run_step(step, dtype, values, &block, next(0, dtype, 1));
        }
        self.run_steps(slots, &block, program.steps.len());
        let results = program.results.iter().map(|&at| self.values(slots, at, &block));
        if self.job.arrangement == Arrangement::Interleaved {
            let (results, dtype) = (Vec::from_iter(results), program.dtype());
            let target = next(0, dtype, results.len());
            return with_size!(any dtype, T => steps::interleave::<T>(&results, cast_slice_mut(target)));
        }
        for (number, (values, &at)) in results.zip(&program.results).enumerate() {
            next(number, program.type_of(at), 1).copy_from_slice(values);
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
        use steps::{binary, each_pair, gather, part, unary};
        let (job, block) = (self.job, block.clone());
        match step {
            Step::Constant(_) => {}
            Step::Position => steps::offsets(&job.layout, block, cast_slice_mut(target)),
            Step::Index(index) => {
                steps::offsets(&job.indices[index], block, cast_slice_mut(target))
            }
            Step::Load(index) => with_size!(any dtype, T => {
                let (source, target) = (cast_slice(self.sources[index]), cast_slice_mut(target));
                steps::load::<T>(source, &job.inputs[index].layout, block, target);
            }),
            Step::Gather(table, at) => with_size!(any dtype, T => {
                let table = &cast_slice(self.tables[table])[..job.tables[table].size];
                match job.program.type_of(at).size() {
                    4 => gather::<T, u32>(table, values(at), cast_slice_mut(target)),
                    _ => gather::<T, u64>(table, values(at), cast_slice_mut(target)),
                }
            }),
            Step::Convert(a) => steps::convert(job.program.type_of(a), dtype, values(a), target),
            Step::Unary(op, a) => match dtype {
                DType::F32 => real_unary::<f32, false>(op, values(a), target),
                DType::F64 => real_unary::<f64, true>(op, values(a), target),
                _ => with_type!(dtype, T => unary::<T>(op, values(a), target)),
            },
            Step::Binary(op, a, b) => match dtype {
                DType::F32 => real_binary::<f32, false>(op, [values(a), values(b)], target),
                DType::F64 => real_binary::<f64, true>(op, [values(a), values(b)], target),
                _ => with_type!(dtype, T => binary::<T>(op, values(a), values(b), target)),
            },
            Step::Test(op, a, b) => with_type!(job.program.type_of(a), T => {
                steps::test::<T>(op, values(a), values(b), target);
            }),
            Step::Select(condition, a, b) => with_size!(dtype, T => {
                steps::select::<T>(values(condition), values(a), values(b), target);
            }),
            Step::Part(a, which) if dtype == DType::F32 => part::<u32>(values(a), which, target),
            Step::Part(a, which) => part::<u64>(values(a), which, target),
            Step::Join(a, b) if dtype == DType::C64 => {
                each_pair(values(a), values(b), target, |a: u32, b| [a, b]);
            }
            Step::Join(a, b) => each_pair(values(a), values(b), target, |a: u64, b| [a, b]),
        }
    }
}
