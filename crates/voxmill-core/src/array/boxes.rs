//! Moving an array to and from a box of a larger one on the host, with no copy in between.

use super::{Array, Memory, ensure_supported};
use crate::Device;
use crate::internal::{Deferral, RawBytes, StoreResult};
use easy_ext::ext;
use rayon::prelude::*;
use voxmill_base::boxes::{Region, Strided};
use voxmill_base::{DType, Result, bail, lock, threads};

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

/// Transfers of boxes.
#[ext(BoxTransfer)]
pub impl Array {
    /// A copy of a box of the row-major array that `bytes` hold.
    fn from_box(
        device: &Device,
        bytes: &[u8],
        (shape, dtype): (&[usize], DType),
        region: &Region,
    ) -> Result<Array> {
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
    fn read_into_box(&self, bytes: &mut [u8], shape: &[usize], region: &Region) -> Result<()> {
        let (part, len) = (placed(bytes, shape, self.dtype(), region)?, self.bytes());
        if part.shape != self.shape() {
            bail!(Value, "the box {region:?} does not have the shape {:?}", self.shape());
        }
        let (memory, start) = self.contiguous()?;
        // Each piece lies after the one before, so it can own the bytes up to its end.
        let (mut rest, mut owned) = (bytes, 0);
        let split = |first: usize| {
            let (last, begins) = (len.min(first + PIECE) - 1, owned);
            part.for_each_run_of(last..last + 1, |run, _| owned = run.end);
            (first, begins, rest.split_off_mut(..owned - begins).unwrap_or_default())
        };
        let targets: Vec<_> = (0..len).step_by(PIECE).map(split).collect();
        let place = |(first, begins, target): (usize, usize, &mut [u8]), piece: &[u8]| {
            part.for_each_run_of(first..first + piece.len(), |run, at| {
                target[run.start - begins..][..run.len()]
                    .copy_from_slice(&piece[at..][..run.len()]);
            });
        };
        match self.device().gpu()? {
            Some(gpu) => {
                let (buffer, targets) = (memory.buffer()?, targets.into_iter());
                gpu.download_pieces(buffer, start..start + len, PIECE, targets, place)
            }
            None => {
                let pieces = memory.host()?[start..][..len].par_chunks(PIECE).zip(targets);
                threads::parallel(|| pieces.for_each(|(piece, target)| place(target, piece)))
            }
        }
    }

    /// Sets a box from an array of its shape and type, on any device.
    fn set_box(&self, region: &Region, source: &Array) -> Result<()> {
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
