//! `matmul`: products of stacks of matrices.
//!
//! A long inner axis is cut into parts, whose products `reduce` then sums. That keeps a float's
//! rounding error small, and gives a small result enough parallel work.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::{Layout, Memory, broadcast_shapes};
use crate::primitives::array::reduce::{self, Fold};
use voxmill_base::{Result, bail};

/// The most terms that go into a part of a tiled product, which sums them in blocks.
const LONGEST_PART: usize = 1 << 16;

/// Matrices of `rows` by `depth` times ones of `depth` by `columns`, for each position in `batch`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Product {
    batch: [u64; 3],
    /// For each factor, the matrices from one position to the next along each axis of the batch.
    steps: [[u64; 3]; 2],
    rows: u64,
    depth: u64,
    columns: u64,
    /// The results have shape (batch, rows, parts, columns).
    parts: u64,
}

impl Product {
    fn matrices(&self) -> usize {
        self.batch.iter().product::<u64>() as usize
    }

    /// Whether it is one matrix of long rows times a few columns, as for an image's moments.
    fn is_narrow(&self) -> bool {
        self.matrices() == 1
            && (2..=4).contains(&self.columns)
            && self.depth >= 128
            && self.rows >= 8
    }

    fn sizes(&self) -> [usize; 4] {
        [self.rows, self.depth, self.columns, self.parts].map(|size| size as usize)
    }
}

/// Both factors have at least two axes, and one type of 32 or 64 bits. Integers wrap.
pub fn multiply(a: &Array, b: &Array) -> Result<Array> {
    let (device, dtype) = (a.device(), a.dtype());
    let (Some((left, &[rows, depth])), Some((right, &[inner, columns]))) =
        (a.shape().split_last_chunk(), b.shape().split_last_chunk())
    else {
        bail!(Value, "a matrix has two axes");
    };
    if inner != depth || b.dtype() != dtype || dtype.size() < 4 {
        bail!(Value, "{a:?} and {b:?} do not fit together");
    }
    let batch = broadcast_shapes(left, right)?;
    let shape = [&batch[..], &[rows, columns]].concat();
    if Layout::dense(&shape)?.size() == 0 || depth == 0 {
        return Array::zeros(device, &shape, dtype);
    }
    let all_rows = batch.iter().product::<usize>() * rows;
    let mut product = Product {
        batch: [1; 3],
        steps: [steps(left), steps(right)],
        rows: rows as u64,
        depth: depth as u64,
        columns: columns as u64,
        parts: 1,
    };
    if right.iter().all(|&size| size == 1) {
        // With one matrix on the right, those on the left are one tall matrix.
        product.rows = all_rows as u64;
    } else {
        product
            .batch
            .iter_mut()
            .rev()
            .zip(batch.iter().rev())
            .for_each(|(to, &size)| *to = size as u64);
    }
    let (a, b) = (a.dense()?, b.dense()?);
    let memory: Memory = match device.gpu()? {
        Some(gpu) => gpu::run(gpu, &a, &b, &mut product)?.into(),
        None => cpu::run(&a, &b, &mut product)?.into(),
    };
    if product.parts == 1 {
        return Array::new(device, &shape, dtype, memory);
    }
    let parts = Array::new(device, &[all_rows, product.parts as usize, columns], dtype, memory)?;
    let sums = reduce::along(&parts, &[1], Fold::Sum)?.reshape(&shape)?;
    if sums.dtype() == dtype { Ok(sums) } else { sums.astype(dtype).eval() }
}

fn steps(batch: &[usize]) -> [u64; 3] {
    let (mut steps, mut step) = ([0; 3], 1);
    for (to, &size) in steps.iter_mut().rev().zip(batch.iter().rev()) {
        *to = if size == 1 { 0 } else { step };
        step *= size as u64;
    }
    steps
}
