//! `reconstruct`: spreads a seed's values as far as a mask lets them through.
//!
//! Each pixel gets the best that any path to it carries, and a path carries its seed's value, cut
//! to the mask along the way. That does not depend on the order of the work.
//!
//! Both devices turn values into unsigned keys in which better is greater and 0 is a wall, and pad
//! the rows and planes with walls. A neighbour is then a distance in memory.

mod cpu;
mod gpu;
mod queue;

use crate::array::Memory;
use crate::primitives::volume;
use crate::{Array, Expr, Shape};
use voxmill_base::{DType, Result, bail};

/// Reconstructs by dilation, or by erosion. `seed` must not be better than `mask`, and values move
/// by `offsets` (z, y, x). A pixel where either is NaN lets nothing through, and gives NaN.
pub fn reconstruct(
    seed: &Array,
    mask: &Array,
    offsets: &[[i64; 3]],
    erodes: bool,
) -> Result<Array> {
    let (device, shape, dtype) = (mask.device(), mask.shape(), mask.dtype());
    if (seed.shape(), seed.dtype()) != (shape, dtype) {
        bail!(Value, "reconstruction takes two {dtype} arrays of shape {}", Shape(shape));
    }
    let grid = Grid::new(volume(shape)?, offsets);
    if mask.size() == 0 {
        return Array::zeros(device, shape, dtype);
    }
    let wide = if dtype.size() < 4 { DType::I32 } else { dtype };
    let converted = |array: &Array, dtype| match array.dtype() == dtype {
        true => Ok(array.clone()),
        false => Expr::from(array).astype(dtype).eval(),
    };
    let (seed, mask) = (converted(seed, wide)?.dense()?, converted(mask, wide)?.dense()?);
    let order = Order::new(wide, erodes);
    let memory: Memory = match device.gpu()? {
        Some(gpu) => gpu::reconstruct(gpu, &seed, &mask, &grid, order)?.into(),
        None if wide.size() == 4 => {
            cpu::reconstruct::<u32>(seed.host()?, mask.host()?, &grid, order)?.into()
        }
        None => cpu::reconstruct::<u64>(seed.host()?, mask.host()?, &grid, order)?.into(),
    };
    converted(&Array::new(device, shape, wide, memory)?, dtype)
}

/// How a type's bits become keys.
#[derive(Clone, Copy)]
struct Order {
    /// The bits to flip in a value whose top bit is clear, and in one where it is set.
    flips: [u64; 2],
    /// The bits of a float's infinity, and 0 for an integer.
    infinity: u64,
}

impl Order {
    fn new(dtype: DType, is_reversed: bool) -> Self {
        let all = u64::MAX >> (64 - 8 * dtype.size());
        let top = all / 2 + 1;
        let (flips, infinity) = match dtype {
            DType::F32 => ([top, all], f32::INFINITY.to_bits().into()),
            DType::F64 => ([top, all], f64::INFINITY.to_bits()),
            _ => ([if dtype.is_signed_integer() { top } else { 0 }; 2], 0),
        };
        Self { flips: flips.map(|flip| if is_reversed { flip ^ all } else { flip }), infinity }
    }
}

/// The padded image.
struct Grid {
    extent: [usize; 3],
    /// How far values move along each axis.
    reach: [usize; 3],
    /// Cells from one plane to the next, and from one row to the next.
    pitch: [usize; 2],
    /// The walls before the first pixel, and after the last plane.
    margin: usize,
    /// The offsets that can join two pixels, as distances in memory, in increasing order.
    steps: Vec<isize>,
}

impl Grid {
    fn new(extent: [usize; 3], offsets: &[[i64; 3]]) -> Self {
        let fits = |it: &&[i64; 3]| (0..3).all(|axis| it[axis].abs() < extent[axis] as i64);
        let offsets = offsets.iter().filter(|it| **it != [0; 3]).filter(fits);
        let reach = [0, 1, 2]
            .map(|axis| offsets.clone().map(|it| it[axis].abs()).max().unwrap_or(0) as usize);
        let row = extent[2] + reach[2];
        let plane = row * (extent[1] + reach[1]);
        let step = |&[z, y, x]: &[i64; 3]| (z * plane as i64 + y * row as i64 + x) as isize;
        let mut steps: Vec<_> = offsets.map(step).collect();
        steps.sort_unstable();
        let margin = steps.iter().map(|step| step.unsigned_abs()).max().unwrap_or(0);
        Self { extent, reach, pitch: [plane, row], margin: margin.max(1), steps }
    }

    fn cells(&self) -> usize {
        self.extent[0] * self.pitch[0] + 2 * self.margin
    }

    /// Whether values can move back by every step.
    fn is_symmetric(&self) -> bool {
        self.steps.iter().zip(self.steps.iter().rev()).all(|(a, b)| a + b == 0)
    }
}
