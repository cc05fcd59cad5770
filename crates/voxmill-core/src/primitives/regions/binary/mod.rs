//! `binary`: erosion and dilation of masks, 32 pixels to a word.
//!
//! Rows and planes are padded with the value past the edges, so that a neighbour is a distance in
//! bits. A second set of bits says which pixels may change, and none of the padding may.

mod cpu;
mod gpu;

use crate::array::Memory;
use crate::internal::SameDevice;
use crate::primitives::{Extreme, Footprint, volume};
use crate::{Array, Shape};
use voxmill_base::{DType, Result, bail};

/// Words that native code takes at once.
const BLOCK: usize = 64;
/// Sixteen pixels then lie in at most two rows.
const LEAST_WIDTH: usize = 16;

/// Where an image's pixels lie among the words. As in the kernels.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Layout {
    depth: u32,
    height: u32,
    width: u32,
    /// Words from one row to the next, and from one plane to the next.
    row: u32,
    plane: u32,
    /// The words before the first plane. There are a few more after the last.
    margin: u32,
    words: u32,
}

/// Up to 32 of an element's pixels in a row. As in the kernels.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Chord {
    /// The distance to its first pixel, in whole words and then in bits.
    words: i32,
    bits: u32,
    length: u32,
}

/// An erosion or a dilation, for one layout.
pub struct Element {
    chords: Vec<Chord>,
    /// All ones for an erosion, which dilates the complement.
    flip: u32,
}

/// How masks of one shape are packed, and which of their pixels may change.
pub struct Packing {
    layout: Layout,
    shape: Vec<usize>,
    changeable: Array,
}

impl Layout {
    /// For elements that reach so far along each axis. None if the padding would be most of it.
    pub fn new(shape: &[usize], reach: &[usize]) -> Option<Self> {
        let [depth, height, width] = volume(shape).ok()?.map(|it| it as u128);
        let [z, y, x] = volume(&Vec::from_iter(reach.iter().map(|it| it + 1))).ok()?;
        let [z, y, x] = [z, y, x].map(|it| it as u128 - 1);
        let row = (width + x).div_ceil(32);
        let plane = row * (height + y);
        let margin = z * plane + y * row + x.div_ceil(32) + 2;
        let (words, size) = (depth * plane + 2 * margin, depth * height * width);
        let fits =
            words * 4 <= size.min(1 << 32) && (LEAST_WIDTH as u128..1 << 31).contains(&width);
        let [depth, height, width, row, plane, margin, words] =
            [depth, height, width, row, plane, margin, words + BLOCK as u128].map(|it| it as u32);
        fits.then_some(Self { depth, height, width, row, plane, margin, words })
    }

    /// The least or the greatest in a footprint, which lies within the layout's reach.
    pub fn element(&self, footprint: &Footprint, extreme: Extreme) -> Element {
        let mut chords = Vec::<Chord>::new();
        let mut follows = None;
        for [z, y, x] in footprint.offsets() {
            match chords.last_mut() {
                Some(last) if follows == Some([z, y, x]) && last.length < 32 => last.length += 1,
                _ => {
                    let words = z * i64::from(self.plane) + y * i64::from(self.row) + (x >> 5);
                    chords.push(Chord { words: words as i32, bits: x as u32 % 32, length: 1 });
                }
            }
            follows = Some([z, y, x + 1]);
        }
        Element { chords, flip: if matches!(extreme, Extreme::Least) { u32::MAX } else { 0 } }
    }
}

impl Packing {
    /// Packs a bool mask that has `border` past its edges, and may change only `within` another.
    pub fn of(
        mask: &Array,
        within: Option<&Array>,
        layout: Layout,
        border: bool,
    ) -> Result<(Self, Array)> {
        let (device, shape) = (mask.device(), mask.shape());
        for array in within.into_iter().chain([mask]) {
            array.ensure_on(device)?;
            if (array.dtype(), array.shape()) != (DType::Bool, shape) {
                bail!(Value, "packing takes bool masks of shape {}", Shape(shape));
            }
        }
        let (mask, within) = (mask.dense()?, within.map(Array::dense).transpose()?);
        let border = if border { u32::MAX } else { 0 };
        let [bits, changeable]: [Memory; 2] = match device.gpu()? {
            Some(gpu) => gpu::pack(gpu, &mask, within.as_ref(), layout, border)?.map(Into::into),
            None => cpu::pack(&mask, within.as_ref(), layout, border)?.map(Into::into),
        };
        let words = |memory| Array::new(device, &[layout.words as usize], DType::U32, memory);
        Ok((Self { layout, shape: shape.to_vec(), changeable: words(changeable)? }, words(bits)?))
    }

    /// Packed bits after so many steps, of which there is at least one.
    pub fn stepped(&self, bits: &Array, element: &Element, count: usize) -> Result<Array> {
        let (device, words) = (bits.device(), [&bits.dense()?, &self.changeable.dense()?]);
        let memory: Memory = match device.gpu()? {
            Some(gpu) => gpu::step(gpu, words, element, count)?.into(),
            None => cpu::step(words, self.layout, element, count)?.into(),
        };
        Array::new(device, bits.shape(), DType::U32, memory)
    }

    /// Packed bits as a bool mask.
    pub fn unpacked(&self, bits: &Array) -> Result<Array> {
        let (device, size) = (bits.device(), self.shape.iter().product());
        let memory: Memory = match device.gpu()? {
            Some(gpu) => gpu::unpack(gpu, &bits.dense()?, self.layout, size)?.into(),
            None => cpu::unpack(bits.dense()?.host()?, self.layout, size)?.into(),
        };
        Array::new(device, &self.shape, DType::Bool, memory)
    }
}
