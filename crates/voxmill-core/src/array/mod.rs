//! The array type.

mod axes;
mod bind;
pub(crate) mod boxes;
pub(crate) mod complex;
mod create;
pub(crate) mod cuda;
pub(crate) mod deferred;
pub(crate) mod host;
mod index;
mod key;
mod layout;
mod memory;
pub(crate) mod narrowing;
#[cfg(feature = "ndarray")]
mod ndarray;
pub(crate) mod storage;
mod view;
pub(crate) mod write;

pub(crate) use bind::{Access, Binding, bind};
pub use index::Index;
pub use key::Key;
pub use layout::Shape;
pub(crate) use layout::{Layout, MAX_AXES, Walk, broadcast_shapes};
pub(crate) use memory::{Dense, Memory};
pub use storage::{Storage, Texture};

use crate::primitives::array::texels;
use crate::{Device, Expr};
use easy_ext::ext;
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
    bytes: usize,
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
    /// Views differ in this only where one shows the parts of complex numbers.
    dtype: DType,
}

impl Array {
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
        self.dtype
    }

    /// The device that holds the array.
    pub fn device(&self) -> &Device {
        &self.contents.device
    }

    /// The storage in use: a buffer wherever the device has no image for this array.
    pub fn physical_storage(&self) -> Storage {
        match **lock(&self.contents.memory) {
            Memory::Image(_) => Storage::Image,
            _ => Storage::Buffer,
        }
    }

    /// A new array with the same elements, in the same storage.
    pub fn copy(&self) -> Result<Self> {
        let memory = Expr::from(self).evaluate_as(self.device(), self.shape())?.0;
        Self::stored(self.device(), self.shape(), self.dtype(), Arc::new(memory), self.storage())
    }

    /// The elements in another storage, copied on the device; or this array, if it is there.
    pub fn to_storage(&self, storage: impl Into<Storage>) -> Result<Self> {
        let storage = storage.into();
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
        let pixels =
            (storage != Storage::Buffer).then(|| storage.pixels(shape, dtype)).transpose()?;
        let mut memory = as_stored(storage, device, shape, linear)?;
        if let Some((gpu, pixels)) = device.gpu()?.zip(pixels)
            && let Ok(format) = gpu.image_format(&pixels.shape, pixels.channels, pixels.channel)
        {
            memory = Arc::new(texels::image_of(gpu, format, memory.buffer()?)?.into());
        }
        let memory = Mutex::new(memory);
        let bytes = whole.size() * dtype.size();
        let contents = Contents { memory, whole, bytes, storage, device: device.clone() };
        Ok(Self { contents: Arc::new(contents), layout: whole, dtype })
    }

    /// The present elements in linear memory, and where they lie in it. From an image, only the
    /// region that this view covers is copied if it is a box.
    pub(crate) fn linear(&self) -> Result<(Arc<Memory>, Layout)> {
        let memory = lock(&self.contents.memory).clone();
        if let Memory::Deferred(_) = *memory {
            bail!(Tiling, "cannot be run tile by tile with these arguments");
        }
        let (Memory::Image(image), Some(gpu)) = (&*memory, self.device().gpu()?) else {
            return Ok((memory, self.layout));
        };
        let (region, layout) = match self.region() {
            Some(region) => (region, Layout::dense(self.shape())?),
            None => (image.format.whole, self.layout),
        };
        Ok((Arc::new(texels::read(gpu, image, &region)?.into()), layout))
    }

    /// The present elements, gathered on the device if this is a view with gaps.
    pub(crate) fn dense(&self) -> Result<Dense> {
        let is_box_of_image =
            || self.physical_storage() == Storage::Image && self.region().is_some();
        let memory = match self.layout.is_dense() || is_box_of_image() {
            true => self.linear()?.0,
            false => Arc::new(Expr::from(self).evaluate_as(self.device(), self.shape())?.0),
        };
        Ok(Dense { memory, size: self.size(), dtype: self.dtype() })
    }

    /// The same elements without gaps, for several primitives to read.
    pub(crate) fn gathered(&self) -> Result<Self> {
        Self::stored(
            self.device(),
            self.shape(),
            self.dtype(),
            self.dense()?.memory,
            Storage::Buffer,
        )
    }

    fn is_whole(&self) -> bool {
        self.layout.is_dense() && self.bytes() == self.contents.bytes
    }

    pub(crate) fn is_same_view(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents)
            && (self.layout, self.dtype) == (other.layout, other.dtype)
    }
}

/// Checking that arrays can be used together.
#[ext(SameDevice)]
pub impl Array {
    /// Refuses an array that is not on `device`.
    fn ensure_on(&self, device: &Device) -> Result<()> {
        if self.device() != device {
            let own = self.device();
            bail!(Value, "the arrays are on different devices, {device} and {own}: move one first");
        }
        Ok(())
    }
}

/// Dense elements as `storage` keeps them, so that a buffer standing in for half floats rounds too.
fn as_stored(
    storage: Storage,
    device: &Device,
    shape: &[usize],
    elements: Arc<Memory>,
) -> Result<Arc<Memory>> {
    if !storage.is_half() {
        return Ok(elements);
    }
    let exact = Array::stored(device, shape, DType::F32, elements, Storage::Buffer)?;
    Ok(Arc::new(Expr::from(exact).rounded_to_half().evaluate_as(device, shape)?.0))
}

/// Refuses a type that the device cannot compute in.
pub(crate) fn ensure_supported(device: &Device, dtype: DType) -> Result<()> {
    if dtype.float_result() == DType::F64 && !device.has_float64() {
        let narrow = if dtype.is_complex() { DType::C64 } else { DType::F32 };
        bail!(Type, "{device} has no float64: convert to {narrow}, or use the native CPU");
    }
    Ok(())
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, dtype, device) = (Shape(self.shape()), self.dtype(), self.device());
        write!(f, "Array({shape}, {dtype}, {:?} on {device})", self.storage())
    }
}
