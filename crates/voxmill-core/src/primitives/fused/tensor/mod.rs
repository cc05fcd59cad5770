//! `tensor`: a symmetric matrix of 1 to 3 rows at each pixel, as its upper triangle by rows.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::{Dense, Memory};
use crate::primitives::common::real::{dense_reals, finite_factor, with_real};
use voxmill_base::Result;

/// A number that says how much a Hessian looks like a dark ridge.
#[derive(Clone, Copy)]
pub enum Measure {
    /// The Frobenius norm.
    Norm,
    /// The geometric mean of all eigenvalues but the least, as far as they are positive, times a factor.
    Sato(f64),
    /// Frangi's vesselness with his alpha, beta and gamma.
    Frangi([f64; 3]),
}

/// What is made of each pixel's elements. The kernels know these numbers.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Products = 0,
    Eigenvalues = 1,
    Norm = 2,
    Sato = 3,
    Frangi = 4,
}

struct Job<'a> {
    task: Task,
    rank: usize,
    pixels: usize,
    /// An array for each element, or one stack of them all.
    inputs: &'a [Dense],
    /// The results so far, of which a measure keeps the greater.
    best: Option<&'a Dense>,
    /// The sign that the matrix is given, and the measure's own factors.
    factors: [f64; 4],
}

/// The stacked products of each pair of a vector's components, which are float arrays of one shape.
pub fn outer_products(vector: &[Array]) -> Result<Array> {
    let inputs = &vector.iter().map(dense_reals).collect::<Result<Vec<_>>>()?;
    let (rank, pixels) = (vector.len(), vector[0].size());
    let job = Job { task: Task::Products, rank, pixels, inputs, best: None, factors: [1.0; 4] };
    job.run(&vector[0], &[&[job.outputs()], vector[0].shape()].concat())
}

/// The eigenvalues of a stack of 1, 3 or 6 elements, stacked from the greatest down. They are NaN
/// unless the matrix is finite.
pub fn eigenvalues(stack: &Array) -> Result<Array> {
    let (rank, shape) = (rank_of(stack.shape()[0]), &stack.shape()[1..]);
    let (inputs, pixels) = (&[dense_reals(stack)?], shape.iter().product());
    let job = Job { task: Task::Eigenvalues, rank, pixels, inputs, best: None, factors: [1.0; 4] };
    job.run(stack, &[&[rank], shape].concat())
}

/// The greater of `best` and a measure of `sign` times the matrix, whose elements are float arrays
/// of one shape.
pub fn measure(
    elements: &[Array],
    sign: f64,
    measure: Measure,
    best: Option<&Array>,
) -> Result<Array> {
    let (first, best) = (&elements[0], best.map(Array::dense).transpose()?);
    let inverse = |width: f64| finite_factor(0.5f64.sqrt() / width, first.dtype());
    let (task, [a, b, c]) = match measure {
        Measure::Norm => (Task::Norm, [0.0; 3]),
        Measure::Sato(factor) => (Task::Sato, [factor; 3]),
        Measure::Frangi(widths) => (Task::Frangi, widths.map(inverse)),
    };
    let inputs = &elements.iter().map(dense_reals).collect::<Result<Vec<_>>>()?;
    let (rank, pixels) = (rank_of(elements.len()), first.size());
    Job { task, rank, pixels, inputs, best: best.as_ref(), factors: [sign, a, b, c] }
        .run(first, first.shape())
}

fn rank_of(elements: usize) -> usize {
    (2 * elements).isqrt()
}

impl Job<'_> {
    fn outputs(&self) -> usize {
        match self.task {
            Task::Products => self.rank * (self.rank + 1) / 2,
            Task::Eigenvalues => self.rank,
            _ => 1,
        }
    }

    /// The array that holds an element, and where the element starts in it.
    fn element(&self, index: usize) -> (&Dense, usize) {
        match self.inputs {
            [stack] => (stack, index * self.pixels),
            each => (&each[index.min(each.len() - 1)], 0),
        }
    }

    fn run(&self, like: &Array, shape: &[usize]) -> Result<Array> {
        let dtype = self.inputs[0].dtype;
        let memory: Memory = match like.device().gpu()? {
            Some(gpu) => gpu::run(gpu, self)?.into(),
            None => with_real!(dtype, T => cpu::run::<T>(self)?.into()),
        };
        Array::new(like.device(), shape, dtype, memory)
    }
}
