//! The steps from a pixel to its neighbours, with their lengths as whole numbers.
//!
//! A step counts its longest side and a third of the others, which for cubes is the chamfer 3-4-5
//! (Borgefors, 1986). Paths then come closer to Euclidean lengths than with exact steps. And a move
//! aside costs the same wherever it is made, so that the best paths are found locally.

use crate::backend::Gpu;
use crate::primitives::regions::label::Adjacency;
use std::sync::Arc;
use voxmill_base::Result;
use voxmill_driver::Buffer;

/// The length of a step along the finest axis. Others are rounded to whole units.
const UNIT: f64 = 15.0;
const LONGEST_STEP: f64 = 65536.0;

/// As in `moves.cl`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(in crate::primitives) struct Move {
    /// The distance in memory.
    pub offset: i64,
    pub length: u32,
    /// The ends of the image, as `ends_at` gives them, from which it would lead outside.
    pub blocked_by: u16,
    /// The place in the list of the move that leads back.
    reverse: u16,
}

impl Move {
    #[inline(always)]
    pub fn from(self, at: usize) -> usize {
        at.wrapping_add_signed(self.offset as isize)
    }
}

pub(in crate::primitives) struct Moves {
    pub extent: [usize; 3],
    /// The length of a step along the axes whose bits are set: 4 for z, 2 for y and 1 for x. It is
    /// 0 if there is no such step, and otherwise even.
    pub lengths: [u32; 8],
    /// From short to long, and then in raster order.
    pub list: Vec<Move>,
}

impl Moves {
    pub fn new(extent: [usize; 3], connectivity: usize, spacing: &[f64]) -> Self {
        let finest = spacing.iter().copied().fold(f64::INFINITY, f64::min);
        let axes_of = |offset: &[i64; 3]| offset.iter().fold(0, |axes, it| axes * 2 + it.abs());
        let mut offsets = Adjacency::new(spacing.len(), connectivity).offsets();
        offsets.retain(|offset| (0..3).all(|axis| offset[axis] == 0 || extent[axis] > 1));
        let mut lengths = [0; 8];
        for axes in offsets.iter().map(axes_of) {
            let moved = spacing.iter().rev().enumerate().filter(|(bit, _)| axes >> bit & 1 == 1);
            let sides = moved.map(|(_, step)| step / finest);
            let length = (2.0 * sides.clone().fold(0.0, f64::max) + sides.sum::<f64>()) / 3.0;
            lengths[axes as usize] = (length * UNIT).round().clamp(UNIT, LONGEST_STEP) as u32;
        }
        // Small numbers let longer paths fit.
        let divides_all = |divisor: &u32| lengths.iter().all(|length| length % divisor == 0);
        let divisor = (1..=UNIT as u32).rfind(divides_all).unwrap_or(1);
        let lengths = lengths.map(|length| length / divisor * 2);
        offsets.sort_by_key(|offset| lengths[axes_of(offset) as usize]);
        let to_move = |offset @ &[z, y, x]: &[i64; 3]| Move {
            offset: (z * extent[1] as i64 + y) * extent[2] as i64 + x,
            length: lengths[axes_of(offset) as usize],
            blocked_by: packed(offset.map(|step| [step < 0, step > 0])),
            reverse: offsets.iter().position(|it| *it == [-z, -y, -x]).unwrap_or(0) as u16,
        };
        Self { extent, lengths, list: offsets.iter().map(to_move).collect() }
    }

    /// Which ends of the axes a pixel (z, y, x) lies at.
    #[inline(always)]
    pub fn ends_at(&self, position: [usize; 3]) -> u16 {
        let ends = |axis: usize| [position[axis] == 0, position[axis] + 1 == self.extent[axis]];
        packed([ends(0), ends(1), ends(2)])
    }

    /// The kernels' `Moves`.
    pub fn on_device(&self, gpu: Gpu) -> Result<Arc<Buffer>> {
        let [depth, height, width] = self.extent;
        let sizes = [depth, height, width, self.list.len()].map(|it| it as u32);
        let mut bytes = [bytemuck::bytes_of(&sizes), bytemuck::cast_slice(&self.list)].concat();
        bytes.resize(size_of_val(&sizes) + 26 * size_of::<Move>(), 0);
        gpu.constant(&bytes)
    }
}

#[inline(always)]
fn packed(ends: [[bool; 2]; 3]) -> u16 {
    ends.as_flattened().iter().fold(0, |bits, &end| bits * 2 + u16::from(end))
}
