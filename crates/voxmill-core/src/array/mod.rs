//! The array type.

mod host;
mod index;
mod layout;
mod memory;
mod write;

pub use index::Index;
pub use layout::Shape;
pub(crate) use layout::{Layout, broadcast_shapes};
pub use memory::Storage;
pub(crate) use memory::{Dense, Memory};

use crate::{Device, Expr};
use std::fmt;
use std::sync::{Arc, Mutex};
use voxmill_base::{DType, Result, bail, lock};

/// What an array and its views share.
///
/// A reader takes its own reference to the present memory and holds no lock while it works. A
/// writer replaces the memory, or changes it in place if no reader has it. So an output may be an
/// input, and threads never see half of a write.
struct Contents {
    memory: Mutex<Arc<Memory>>,
    whole: Layout,
    dtype: DType,
    storage: Storage,
    device: Device,
}

/// An array of 0 to 5 axes on a device, in (z, y, x) order.
///
/// This is a handle: `clone` shares the elements, as views do, and [`copy`](Array::copy)
/// duplicates them. Operators on `&Array` build an [`Expr`].
#[derive(Clone)]
pub struct Array {
    contents: Arc<Contents>,
    layout: Layout,
}

impl Array {
    /// A new array whose elements are unspecified.
    pub fn empty(device: &Device, shape: &[usize], dtype: DType) -> Result<Self> {
        // Cleared all the same: a pooled block holds other arrays' data, and maybe no valid bool.
        let zeros = Expr::from(0).astype(dtype).evaluate_as(device, shape)?;
        Self::new(device, shape, dtype, zeros.0)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The elements' type.
    pub fn dtype(&self) -> DType {
        self.contents.dtype
    }

    /// The device that holds the array.
    pub fn device(&self) -> &Device {
        &self.contents.device
    }

    /// The storage that was asked for. Results take that of their first input.
    pub fn storage(&self) -> Storage {
        self.contents.storage
    }

    /// The storage in use: a buffer wherever the device has no image for this array.
    pub fn physical_storage(&self) -> Storage {
        match **lock(&self.contents.memory) {
            Memory::Image(_) => Storage::Image,
            _ => Storage::Buffer,
        }
    }

    /// A view that shares this array's elements, so that writes go through. Axes that `indices`
    /// do not reach are taken whole.
    pub fn slice(&self, indices: &[Index]) -> Result<Self> {
        Ok(Self { contents: self.contents.clone(), layout: self.layout.indexed(indices)? })
    }

    /// A new array with the same elements.
    pub fn copy(&self) -> Result<Self> {
        Expr::from(self).eval()
    }

    /// The elements in another storage, copied on the device; or this array, if it is there.
    pub fn to_storage(&self, storage: Storage) -> Result<Self> {
        if storage == self.storage() {
            return Ok(self.clone());
        }
        Self::stored(self.device(), self.shape(), self.dtype(), self.dense()?.memory, storage)
    }

    /// A new array in buffer storage around linear memory.
    pub(crate) fn new(
        device: &Device,
        shape: &[usize],
        dtype: DType,
        memory: impl Into<Memory>,
    ) -> Result<Self> {
        Self::stored(device, shape, dtype, Arc::new(memory.into()), Storage::Buffer)
    }

    pub(crate) fn stored(
        device: &Device,
        shape: &[usize],
        dtype: DType,
        linear: Arc<Memory>,
        storage: Storage,
    ) -> Result<Self> {
        let whole = Layout::dense(shape)?;
        let memory = Mutex::new(linear.into_storage(storage, device.gpu()?, shape, dtype)?);
        let contents = Contents { memory, whole, dtype, storage, device: device.clone() };
        Ok(Self { contents: Arc::new(contents), layout: whole })
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The present memory that [`Self::layout`] refers to, out of an image if need be.
    pub(crate) fn linear(&self) -> Result<Arc<Memory>> {
        let memory = lock(&self.contents.memory).clone();
        memory.into_linear(self.device().gpu()?)
    }

    /// The present elements, gathered on the device if this is a view with gaps.
    pub(crate) fn dense(&self) -> Result<Dense> {
        let memory = match self.layout.is_dense() {
            true => self.linear()?,
            false => Arc::new(Expr::from(self).evaluate_as(self.device(), self.shape())?.0),
        };
        Ok(Dense { memory, size: self.size(), dtype: self.dtype() })
    }

    pub(crate) fn is_same_view(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents) && self.layout == other.layout
    }

    /// Refuses an array that is not on `device`.
    #[doc(hidden)]
    pub fn ensure_on(&self, device: &Device) -> Result<()> {
        if self.device() != device {
            let own = self.device();
            bail!(Value, "the arrays are on different devices, {device} and {own}: move one first");
        }
        Ok(())
    }
}

/// Refuses a type that the device cannot compute in.
pub(crate) fn ensure_supported(device: &Device, dtype: DType) -> Result<()> {
    if dtype == DType::F64 && !device.has_float64() {
        bail!(Type, "{device} has no float64: convert to float32, or use the native CPU");
    }
    Ok(())
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, dtype, device) = (Shape(self.shape()), self.dtype(), self.device());
        write!(f, "Array({shape}, {dtype}, {:?} on {device})", self.storage())
    }
}
