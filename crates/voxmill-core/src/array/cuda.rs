//! Copying arrays to and from CUDA's memory, on the device.

use super::{Array, Layout, Memory, Storage, ensure_supported};
use crate::Device;
use crate::backend::Gpu;
use crate::primitives::array::reduce::{self, Fold};
use crate::primitives::array::texels;
use easy_ext::ext;
use std::sync::Arc;
use voxmill_base::{DType, Result, bail};
pub use voxmill_driver::{Cuda, Strided};
use voxmill_driver::{CudaBlock, Lent};

/// What another library's array holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CudaElement {
    /// One of voxmill's own types.
    Plain(DType),
    /// float16, which is widened to float32.
    Half,
}

/// An array's elements at one moment, in row-major order in CUDA's memory.
pub struct CudaCopy {
    /// One of these holds the elements, unless there are none.
    shared: Option<Arc<Memory>>,
    _plain: Option<CudaBlock>,
    /// Where the elements start, or 0 if there are none.
    pub address: u64,
    bytes: usize,
}

/// A device's other side.
#[ext(CudaDevice)]
pub impl Device {
    /// This device in CUDA, if the two can share memory.
    fn cuda(&self) -> Result<Option<&'static Cuda>> {
        self.gpu()?.map_or(Ok(None), |gpu| gpu.cuda())
    }
}

/// Copies between a device and its [`Cuda`]. Each is complete on return.
#[ext(CudaExchange)]
pub impl Array {
    /// A new array with a copy of another library's.
    ///
    /// # Safety
    ///
    /// The source must lie within one allocation on this device, which lasts until the call returns.
    unsafe fn from_cuda(device: &Device, source: &Strided, element: CudaElement) -> Result<Array> {
        let (dtype, stored) = match element {
            CudaElement::Plain(DType::Bool) => (DType::Bool, DType::U8),
            CudaElement::Plain(dtype) => (dtype, dtype),
            CudaElement::Half => (DType::F32, DType::U16),
        };
        ensure_supported(device, dtype)?;
        let (gpu, shape) = (gpu_of(device)?, &source.shape[..]);
        if source.item != stored.size() || source.strides.len() != shape.len() {
            bail!(Value, "the array's strides or element size do not fit its shape and type");
        }
        let size = Layout::dense(shape)?.size();
        if size == 0 {
            return Array::empty(device, shape, dtype);
        }
        // SAFETY: the caller vouches for the source.
        let (buffer, placement) = unsafe { gpu.copy_from_cuda(source) }?;
        let mut layout = Layout::at(placement.offset);
        for (&size, &stride) in shape.iter().zip(&placement.strides) {
            layout.push(size, stride)?;
        }
        if dtype == stored && layout.is_dense() && gpu.may_keep(&buffer, size * dtype.size()) {
            return Array::new(device, shape, dtype, buffer);
        }
        let view = Array::new(device, &[placement.len], stored, buffer)?.view(layout);
        match element {
            // As in NumPy, any byte but 0 is true.
            CudaElement::Plain(DType::Bool) => view.ne(0).eval(),
            CudaElement::Plain(_) => view.copy(),
            CudaElement::Half => {
                let widened = texels::widen_halves(gpu, view.dense()?.buffer()?, size)?;
                Array::new(device, shape, dtype, widened)
            }
        }
    }

    /// A copy for another library, which may change it.
    fn to_cuda(&self) -> Result<CudaCopy> {
        if self.size() == 0 {
            return Ok(CudaCopy { shared: None, _plain: None, address: 0, bytes: 0 });
        }
        let (gpu, (memory, start)) = (gpu_of(self.device())?, self.contiguous()?);
        let (lent, address) = gpu.copy_to_cuda(memory.buffer()?, start, self.bytes())?;
        let (shared, _plain) = match lent {
            Lent::Shared(buffer) => (Some(Arc::new(buffer.into())), None),
            Lent::Plain(block) => (None, Some(block)),
        };
        Ok(CudaCopy { shared, _plain, address, bytes: self.bytes() })
    }

    /// Whether a copy that was made of this array has the same bits still, once the work that is
    /// queued on both sides has run.
    fn is_same_as(&self, copy: &CudaCopy) -> Result<bool> {
        let (device, bytes) = (self.device(), self.bytes());
        let Some(cuda) = device.cuda()?.filter(|_| bytes == copy.bytes && bytes > 0) else {
            return Ok(bytes == copy.bytes);
        };
        cuda.synchronize()?;
        let (own, source) = (self.dense()?.memory, Strided::bytes(copy.address, bytes));
        let theirs = match &copy.shared {
            Some(memory) => memory.clone(),
            // SAFETY: the copy holds so many bytes there.
            None => Arc::new(unsafe { gpu_of(device)?.copy_from_cuda(&source) }?.0.into()),
        };
        for (dtype, range) in [(DType::U64, 0..bytes / 8), (DType::U8, bytes / 8 * 8..bytes)] {
            let words = |memory: &Arc<Memory>| {
                Array::stored(device, &[range.end], dtype, memory.clone(), Storage::Buffer)?
                    .slice(&[(range.start as isize..).into()])
            };
            if !range.is_empty() {
                let differences = words(&own)?.ne(words(&theirs)?).eval()?;
                if reduce::whole(&differences, Fold::Maximum)?.to_f64() != 0.0 {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}

fn gpu_of(device: &Device) -> Result<Gpu> {
    let Some(gpu) = device.gpu()? else { bail!(Device, "{device} cannot share memory with CUDA") };
    Ok(gpu)
}
