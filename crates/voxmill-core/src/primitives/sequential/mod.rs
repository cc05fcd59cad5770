//! Algorithms whose result is defined by taking pixels one after another. Any other order would
//! give another result, so they run on the host for every device.

pub mod chamfer;
pub mod flood;
pub mod pieces;
pub mod thinning;

use crate::primitives::common::grid::strides;
use crate::primitives::volume;
use crate::{Array, Device};
use voxmill_base::{Element, Result, bail, try_reserve};

/// An image with a margin, so that neighbours lie at fixed offsets and need no check.
struct Padded {
    device: Device,
    shape: Vec<usize>,
    extent: [usize; 3],
    margins: [usize; 3],
    strides: [usize; 3],
    size: usize,
}

impl Padded {
    /// With room for these steps (z, y, x).
    fn around(image: &Array, steps: &[[i64; 3]]) -> Result<Self> {
        let extent = volume(image.shape())?;
        let reach = |axis: usize| steps.iter().fold(0, |far, it| it[axis].unsigned_abs().max(far));
        let margins = [0, 1, 2].map(|axis| reach(axis) as usize);
        let larger = [0, 1, 2].map(|axis| extent[axis] + 2 * margins[axis]);
        let size = larger.into_iter().fold(1, usize::saturating_mul);
        if size >= u32::MAX as usize {
            bail!(Value, "the image has {} pixels, and the limit is about 2³²", image.size());
        }
        let (device, shape) = (image.device().clone(), image.shape().to_vec());
        Ok(Self { device, shape, extent, margins, strides: strides(larger), size })
    }

    fn offsets(&self, steps: &[[i64; 3]]) -> Vec<isize> {
        let offset =
            |step: &[i64; 3]| (0..3).map(|it| step[it] as isize * self.strides[it] as isize).sum();
        steps.iter().map(offset).collect()
    }

    /// Where each of the image's rows lies.
    fn rows(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let ([depth, height, width], [z, y, x]) = (self.extent, self.margins);
        let start = move |row| {
            (row / height + z) * self.strides[0] + (row % height + y) * self.strides[1] + x
        };
        (0..if width == 0 { 0 } else { depth * height })
            .map(move |row| start(row)..start(row) + width)
    }

    fn position(&self, at: usize) -> [usize; 3] {
        [at / self.strides[0], at % self.strides[0] / self.strides[1], at % self.strides[1]]
    }

    /// The image as `T`, with `outside` around it.
    fn fetch<T: Element + bytemuck::CheckedBitPattern>(
        &self,
        image: &Array,
        outside: T,
    ) -> Result<Vec<T>> {
        let host = Device::cpu();
        let pixels = image.to_device(&host)?.astype(T::DTYPE).computed(&host)?.dense()?;
        let pixels: &[T] = bytemuck::checked::cast_slice(pixels.host::<u8>()?);
        try_reserve::ensure::<T>(self.size)?;
        let mut padded = vec![outside; self.size];
        for (row, pixels) in self.rows().zip(pixels.chunks(self.extent[2].max(1))) {
            padded[row].copy_from_slice(pixels);
        }
        Ok(padded)
    }

    fn store<T: Element>(&self, mut padded: Vec<T>) -> Result<Array> {
        let mut end = 0;
        for row in self.rows() {
            padded.copy_within(row.clone(), end);
            end += row.len();
        }
        Array::from_slice(&self.device, &self.shape, &padded[..end])
    }
}
