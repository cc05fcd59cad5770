//! `thin`: peels objects down to lines, and keeps their topology.
//!
//! Objects are connected through corners, and the background through faces. A pixel is *simple* if
//! clearing it changes neither. Both devices test a word of pixels at once, with the same logic.
//!
//! A row is packed as pairs of words, one for the even and one for the odd pixels of a stretch. So
//! each of the eight *subfields*, the pixels of one parity along every axis, has words of its own.
//! Pixels of a subfield never touch, and can all be cleared at once.

mod cpu;
mod gpu;
mod rules;

use crate::Array;
use crate::array::Memory;
use crate::primitives::volume;
use voxmill_base::{DType, Result, bail};

/// One step of a cycle that is repeated until nothing changes.
#[derive(Clone, Copy)]
enum Peel {
    /// Zhang and Suen's (1984) pass over a plane, or with `true` their opposite one.
    Corner(bool),
    /// After Lee, Kashyap and Chu (1994): marks the simple pixels that end no line and have
    /// background in this cell of their 3×3×3 cube. Then clears those that are still simple, a
    /// subfield at a time.
    Side(usize),
}

/// The packed image, with a pair of empty words before each row and empty rows all round.
struct Grid {
    extent: [usize; 3],
    /// Pairs of words in a row.
    pairs: usize,
    /// Words from one row to the next, and from one plane to the next.
    row: usize,
    plane: usize,
}

impl Grid {
    fn new(extent @ [_, height, width]: [usize; 3], word_bits: u32) -> Self {
        let pairs = width.div_ceil(2 * word_bits as usize);
        Self { extent, pairs, row: 2 * (pairs + 1), plane: 2 * (pairs + 1) * (height + 2) }
    }

    fn words(&self) -> usize {
        self.plane * (self.extent[0] + 2) + 2
    }
}

/// Thins a bool mask until only the ends of lines are simple. A single plane may go through Zhang
/// and Suen's passes first.
pub fn skeleton(mask: &Array, starts_at_corners: bool) -> Result<Array> {
    let (device, extent) = (mask.device(), volume(mask.shape())?);
    if mask.dtype() != DType::Bool || (starts_at_corners && extent[0] > 1) {
        bail!(Value, "thinning takes a bool mask, and from corners only one plane");
    }
    if mask.size() == 0 {
        return Array::zeros(device, mask.shape(), DType::Bool);
    }
    // An axis of one pixel has no sides, so that a plane is thinned as in 2D.
    let sides = [(1, 10), (1, 16), (2, 14), (2, 12), (0, 22), (0, 4)].into_iter();
    let sides = sides.filter(|side| extent[side.0] > 1).map(|side| Peel::Side(side.1)).collect();
    let cycles = [vec![Peel::Corner(false), Peel::Corner(true)], sides];
    let (cycles, dense) = (&cycles[usize::from(!starts_at_corners)..], mask.dense()?);
    let memory: Memory = match device.gpu()? {
        Some(gpu) => gpu::skeleton(gpu, &dense, extent, cycles)?.into(),
        None => cpu::skeleton(dense.host()?, extent, cycles)?.into(),
    };
    Array::new(device, mask.shape(), DType::Bool, memory)
}
