//! Moving an array to and from a box of a larger one on the host, with no copy in between.

use super::{Array, Memory, ensure_supported};
use crate::Device;
use rayon::prelude::*;
use voxmill_base::boxes::{Region, Strided};
use voxmill_base::{DType, Result, SharedBytes, bail, lock, threads};

/// Bytes that one thread copies at a time.
const PIECE: usize = 1 << 20;

/// Where a box lies among the bytes of a row-major array.
fn placed(bytes: &[u8], shape: &[usize], dtype: DType, region: &Region) -> Result<Strided> {
    let all = Strided::dense(shape, dtype.size());
    let fits = region.len() == shape.len()
        && region.iter().zip(shape).all(|(it, &length)| it.end <= length);
    if !fits || all.len_from(0) > bytes.len() {
        bail!(Index, "the box {region:?} does not lie in the shape {shape:?}");
    }
    Ok(all.cut(region))
}

impl Array {
    /// A copy of a box of the row-major array that `bytes` hold.
    #[doc(hidden)]
    pub fn from_box(
        device: &Device,
        bytes: &[u8],
        (shape, dtype): (&[usize], DType),
        region: &Region,
    ) -> Result<Self> {
        ensure_supported(device, dtype)?;
        let part = placed(bytes, shape, dtype, region)?;
        let fill = |offset: usize, piece: &mut [u8]| {
            part.for_each_run_of(offset..offset + piece.len(), |run, at| {
                piece[at..][..run.len()].copy_from_slice(&bytes[run]);
            });
        };
        match device.gpu()? {
            Some(gpu) => {
                Self::new(device, &part.shape, dtype, gpu.upload_from(part.len_from(0), fill)?)
            }
            None => Self::filled_by(device, &part.shape, dtype, |target| {
                let pieces = target.par_chunks_mut(PIECE).enumerate();
                threads::parallel(|| pieces.for_each(|(number, piece)| fill(number * PIECE, piece)))
            }),
        }
    }

    /// Copies the elements to a box of the row-major array that `bytes` hold.
    #[doc(hidden)]
    pub fn read_into_box(&self, bytes: &mut [u8], shape: &[usize], region: &Region) -> Result<()> {
        let (part, len) = (placed(bytes, shape, self.dtype(), region)?, self.bytes());
        if part.shape != self.shape() {
            bail!(Value, "the box {region:?} does not have the shape {:?}", self.shape());
        }
        let ((memory, start), bytes) = (self.unbroken()?, SharedBytes::new(bytes));
        let place = |number: usize, piece: &[u8]| {
            part.for_each_run_of(number * PIECE..number * PIECE + piece.len(), |run, at| {
                // SAFETY: each piece is placed once, and no two elements of a box overlap.
                unsafe { bytes.part(run.start, run.len()) }
                    .copy_from_slice(&piece[at..][..run.len()]);
            });
        };
        match self.device().gpu()? {
            Some(gpu) => gpu.download_pieces(
                memory.buffer()?,
                start..start + len,
                PIECE,
                0..len.div_ceil(PIECE),
                place,
            ),
            None => {
                let pieces = memory.host()?[start..][..len].par_chunks(PIECE).enumerate();
                threads::parallel(|| pieces.for_each(|(number, piece)| place(number, piece)))
            }
        }
    }

    /// Sets a box from an array of its shape and type, on any device.
    #[doc(hidden)]
    pub fn set_box(&self, region: &Region, source: &Self) -> Result<()> {
        if self.device().is_opencl() || !self.layout.is_dense() || source.dtype() != self.dtype() {
            return self.cut(region)?.store(&source.to_device(self.device())?);
        }
        // What has gaps is gathered first, while other threads may still write.
        let source =
            if source.layout.is_contiguous() { source.clone() } else { source.gathered()? };
        let mut current = lock(&self.contents.memory);
        let Memory::Host(block) = self.exclusive(&mut current, None)? else {
            bail!(Device, "expected host memory")
        };
        source.read_into_box(block, self.shape(), region)
    }
}
