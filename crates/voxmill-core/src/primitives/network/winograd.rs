//! 3x3 convolutions by Winograd's minimal filtering (Lavin and Gray, 2016).
//!
//! A tile of 4x4 results takes 36 products for each pair of channels in place of 144, and one of
//! 2x2 takes 16 in place of 36. Inputs are read once from memory, and the rest stays in the cache.

use super::cpu::{Layout, Rows};
use super::model::{BLOCK, Layer};
use super::simd::{Floats, Halves, Simd, Work};
use super::unet::Input;
use bytemuck::Zeroable;
use std::cell::RefCell;

/// The paper's matrices G.
const FOR_TWO: [[f32; 3]; 4] = [[1., 0., 0.], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0., 0., 1.]];
const FOR_FOUR: [[f32; 3]; 6] = [
    [1. / 4., 0., 0.],
    [-1. / 6., -1. / 6., -1. / 6.],
    [-1. / 6., 1. / 6., -1. / 6.],
    [1. / 24., 1. / 12., 1. / 6.],
    [1. / 24., -1. / 12., 1. / 6.],
    [0., 0., 1.],
];

/// A layer's transformed weights.
pub(super) struct Filters {
    /// That of a tile of results.
    pub side: usize,
    input_blocks: usize,
    /// By block of outputs, point of the transform and input.
    weights: Vec<Floats>,
    biases: Vec<Floats>,
}

impl Filters {
    pub fn new(layer: &Layer, side: usize) -> Self {
        let matrix = if side == 4 { &FOR_FOUR[..] } else { &FOR_TWO };
        let points = matrix.len() * matrix.len();
        let mut weights = vec![Floats::zeroed(); layer.outputs / BLOCK * points * layer.inputs];
        for (block, weights) in weights.chunks_mut(points * layer.inputs).enumerate() {
            for input in 0..layer.inputs {
                let mut taps = [[0.0; BLOCK]; 9];
                for lane in 0..BLOCK {
                    let own = layer.taps(block * BLOCK + lane, input);
                    taps.iter_mut().zip(own).for_each(|(tap, own)| tap[lane] = own.to_f32());
                }
                for point in 0..points {
                    let (down, across) =
                        (matrix[point / matrix.len()], matrix[point % matrix.len()]);
                    let sums = &mut weights[point * layer.inputs + input].0;
                    for (at, tap) in taps.iter().enumerate() {
                        let factor = down[at / 3] * across[at % 3];
                        sums.iter_mut().zip(tap).for_each(|(sum, tap)| *sum += factor * tap);
                    }
                }
            }
        }
        let biases = layer.biases.as_chunks().0.iter().map(|&it| Floats(it)).collect();
        Self { side, input_blocks: layer.inputs / BLOCK, weights, biases }
    }

    pub fn outputs(&self) -> usize {
        self.biases.len() * BLOCK
    }
}

/// The transforms along one axis, for `N` inputs and two results fewer.
trait Transform<const N: usize> {
    fn forward<S: Simd>(simd: S, values: [S::Vector; N]) -> [S::Vector; N];
    /// The results come first.
    fn back<S: Simd>(simd: S, values: [S::Vector; N]) -> [S::Vector; N];
}

struct Lavin;

impl Transform<4> for Lavin {
    #[inline(always)]
    fn forward<S: Simd>(s: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
        [s.sub(a, c), s.add(b, c), s.sub(c, b), s.sub(b, d)]
    }

    #[inline(always)]
    fn back<S: Simd>(s: S, [a, b, c, d]: [S::Vector; 4]) -> [S::Vector; 4] {
        [s.add(s.add(a, b), c), s.sub(s.sub(b, c), d), a, a]
    }
}

impl Transform<6> for Lavin {
    #[inline(always)]
    fn forward<S: Simd>(s: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 6] {
        let (two, minus_four) = (s.splat(2.0), s.splat(-4.0));
        let (even, odd) = (s.mul_add(minus_four, c, e), s.mul_add(minus_four, b, d));
        let (upper, lower) = (s.sub(e, c), s.sub(d, b));
        [
            s.mul_add(minus_four, s.sub(c, a), upper),
            s.add(even, odd),
            s.sub(even, odd),
            s.mul_add(two, lower, upper),
            s.mul_add(s.splat(-2.0), lower, upper),
            s.mul_add(minus_four, lower, s.sub(f, d)),
        ]
    }

    #[inline(always)]
    fn back<S: Simd>(s: S, [a, b, c, d, e, f]: [S::Vector; 6]) -> [S::Vector; 6] {
        let (near_sum, near_gap) = (s.add(b, c), s.sub(b, c));
        let (far_sum, far_gap) = (s.add(d, e), s.sub(d, e));
        [
            s.add(s.add(a, near_sum), far_sum),
            s.mul_add(s.splat(2.0), far_gap, near_gap),
            s.mul_add(s.splat(4.0), far_sum, near_sum),
            s.add(s.mul_add(s.splat(8.0), far_gap, near_gap), f),
            a,
            a,
        ]
    }
}

/// Some rows of a layer's result, counted through all planes.
pub(super) struct Band<'a> {
    pub filters: &'a Filters,
    pub input: Input<Rows<'a>>,
    pub layout: Layout,
    pub first_row: usize,
    /// No result is lower: 0 for a ReLU.
    pub floor: f32,
    pub output: &'a mut [Halves],
}

/// A tile's plane, its first row and column there, and its first row in the band.
#[derive(Clone, Copy)]
struct Tile {
    plane: usize,
    y: usize,
    x: usize,
    row: usize,
}

/// The transforms of `ROWS` tiles, for one block of channels.
type Transformed<const N: usize, const ROWS: usize> = [[[Floats; ROWS]; N]; N];

thread_local! {
    static SCRATCH: RefCell<Vec<Floats>> = const { RefCell::new(Vec::new()) };
}

impl Work for Band<'_> {
    #[inline(always)]
    fn run<S: Simd, const ROWS: usize>(mut self, simd: S) {
        let mut scratch = SCRATCH.take();
        match self.filters.side {
            4 => self.convolve::<S, 6, ROWS>(simd, &mut scratch),
            _ => self.convolve::<S, 4, ROWS>(simd, &mut scratch),
        }
        SCRATCH.set(scratch);
    }
}

impl Band<'_> {
    #[inline(always)]
    fn convolve<S: Simd, const N: usize, const ROWS: usize>(
        &mut self,
        simd: S,
        scratch: &mut Vec<Floats>,
    ) where
        Lavin: Transform<N>,
    {
        let (Filters { input_blocks, weights, biases, .. }, layout) = (self.filters, self.layout);
        let mut tiles = Vec::new();
        for row in (0..self.output.len() / layout.row_length()).step_by(N - 2) {
            let (plane, y) =
                ((self.first_row + row) / layout.rows(), (self.first_row + row) % layout.rows());
            let columns = (0..layout.width).step_by(N - 2).filter(|_| y < layout.height);
            tiles.extend(columns.map(|x| Tile { plane, y, x, row }));
        }
        // More tiles at a time share the fetching of more weights, and fewer stay in the first cache.
        let groups = if input_blocks * biases.len() > 4 { 24 / ROWS } else { 1 };
        let needed = groups * (input_blocks + 1) * N * N * ROWS;
        scratch.resize(scratch.len().max(needed), Floats::zeroed());
        let (products, inputs) =
            bytemuck::cast_slice_mut::<_, Transformed<N, ROWS>>(&mut scratch[..needed])
                .split_at_mut(groups);

        for batch in tiles.chunks(groups * ROWS) {
            for (tiles, inputs) in batch.chunks(ROWS).zip(inputs.chunks_mut(*input_blocks)) {
                for (block, inputs) in inputs.iter_mut().enumerate() {
                    for (slot, &tile) in (0..ROWS).zip(tiles) {
                        self.transform::<S, N, ROWS>(simd, tile, block, inputs, slot);
                    }
                }
            }
            let products = &mut products[..batch.len().div_ceil(ROWS)];
            let by_block = weights.as_chunks::<BLOCK>().0.chunks_exact(N * N * input_blocks);
            for (block, (weights, bias)) in by_block.zip(biases).enumerate() {
                for (point, weights) in (0..N * N).zip(weights.chunks_exact(*input_blocks)) {
                    for (products, inputs) in
                        products.iter_mut().zip(inputs.chunks_exact(*input_blocks))
                    {
                        products[point / N][point % N] = multiply(simd, inputs, point, weights);
                    }
                }
                for (tiles, products) in batch.chunks(ROWS).zip(&*products) {
                    for (slot, &tile) in (0..ROWS).zip(tiles) {
                        self.transform_back::<S, N, ROWS>(
                            simd,
                            tile,
                            (block, bias),
                            products,
                            slot,
                        );
                    }
                }
            }
        }
    }

    /// `N` inputs of a row from one before `x` on, which are 0 beyond the plane.
    #[inline(always)]
    fn load<S: Simd, const N: usize>(
        &self,
        simd: S,
        (plane, y, x): (usize, usize, usize),
        block: usize,
    ) -> [S::Vector; N] {
        let mut values = [simd.splat(0.0); N];
        let first = x.wrapping_sub(1);
        match &self.input {
            Input::Same(source) => {
                let row = source.row(plane, y, block);
                for (at, value) in values.iter_mut().enumerate() {
                    *value = simd.widen(row.get(first.wrapping_add(at)).unwrap_or(&[0; BLOCK]));
                }
            }
            Input::Pooled(_) | Input::Joined(..) if y >= self.layout.height => {}
            Input::Pooled(finer) => {
                let upper = finer.row(plane, 2 * y, block).as_chunks().0;
                let lower = finer.row(plane, 2 * y + 1, block).as_chunks().0;
                for (at, value) in values.iter_mut().enumerate() {
                    let at = first.wrapping_add(at);
                    if let (Some([a, b]), Some([c, d])) = (upper.get(at), lower.get(at)) {
                        // After a ReLU, the bits are in the order of the values.
                        let mut greatest = *a;
                        for lane in 0..BLOCK {
                            greatest[lane] = a[lane].max(b[lane]).max(c[lane].max(d[lane]));
                        }
                        *value = simd.widen(&greatest);
                    }
                }
            }
            Input::Joined(coarser, skip) => {
                let (coarse, fine) = (coarser.row(plane, y / 2, block), skip.row(plane, y, block));
                for (at, value) in values.iter_mut().enumerate() {
                    let at = first.wrapping_add(at);
                    if let (Some(coarse), Some(fine)) = (coarse.get(at / 2), fine.get(at)) {
                        *value = simd.add(simd.widen(coarse), simd.widen(fine));
                    }
                }
            }
        }
        values
    }

    #[inline(always)]
    fn transform<S: Simd, const N: usize, const ROWS: usize>(
        &self,
        simd: S,
        Tile { plane, y, x, .. }: Tile,
        block: usize,
        target: &mut Transformed<N, ROWS>,
        slot: usize,
    ) where
        Lavin: Transform<N>,
    {
        for (row, target) in target.iter_mut().enumerate() {
            let values = self.load(simd, (plane, (y + row).wrapping_sub(1), x), block);
            let values = Lavin::forward(simd, values);
            for column in 0..N {
                target[column][slot] = simd.floats(values[column]);
            }
        }
        for column in 0..N {
            let values = Lavin::forward(simd, column_of(simd, target, column, slot));
            for row in 0..N {
                target[row][column][slot] = simd.floats(values[row]);
            }
        }
    }

    #[inline(always)]
    fn transform_back<S: Simd, const N: usize, const ROWS: usize>(
        &mut self,
        simd: S,
        tile: Tile,
        (block, bias): (usize, &Floats),
        products: &Transformed<N, ROWS>,
        slot: usize,
    ) where
        Lavin: Transform<N>,
    {
        let mut rows = [[simd.splat(0.0); N]; 4];
        for column in 0..N {
            let values = Lavin::back(simd, column_of(simd, products, column, slot));
            for (row, value) in rows[..N - 2].iter_mut().zip(values) {
                row[column] = value;
            }
        }
        let (Layout { width, blocks, .. }, floor) = (self.layout, simd.splat(self.floor));
        for (row, &values) in rows[..N - 2].iter().enumerate() {
            let values = Lavin::back(simd, values);
            let output =
                &mut self.output[((tile.row + row) * blocks + block) * width..][tile.x..width];
            for (column, &value) in values[..N - 2].iter().enumerate() {
                if let Some(output) = output.get_mut(column) {
                    *output = simd.narrow(simd.max(simd.add(value, simd.load(bias)), floor));
                }
            }
        }
    }
}

#[inline(always)]
fn column_of<S: Simd, const N: usize, const ROWS: usize>(
    simd: S,
    values: &Transformed<N, ROWS>,
    column: usize,
    slot: usize,
) -> [S::Vector; N] {
    let mut vectors = [simd.splat(0.0); N];
    for row in 0..N {
        vectors[row] = simd.load(&values[row][column][slot]);
    }
    vectors
}

/// One point of the transform: each tile's inputs times the weights for a block of outputs.
#[inline(always)]
fn multiply<S: Simd, const N: usize, const ROWS: usize>(
    simd: S,
    inputs: &[Transformed<N, ROWS>],
    point: usize,
    weights: &[[Floats; BLOCK]],
) -> [Floats; ROWS] {
    let mut sums = [simd.splat(0.0); ROWS];
    for (inputs, weights) in inputs.iter().zip(weights) {
        let inputs = &inputs[point / N][point % N];
        for (channel, weights) in weights.iter().enumerate() {
            let weights = simd.load(weights);
            for slot in 0..ROWS {
                sums[slot] = simd.mul_add(simd.splat(inputs[slot].0[channel]), weights, sums[slot]);
            }
        }
    }
    let mut results = [Floats::zeroed(); ROWS];
    for slot in 0..ROWS {
        results[slot] = simd.floats(sums[slot]);
    }
    results
}
