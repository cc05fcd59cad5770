//! Binds arrays to a user's kernel in the form that it declares, and writes back what it writes.

use super::{Array, Memory, Storage};
use crate::Expr;
use crate::backend::Gpu;
use crate::primitives::array::texels;
use std::sync::Arc;
use voxmill_base::{DType, Result, lock};
use voxmill_driver::ImageFormat;

/// What a kernel may do to an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    /// Nothing forbids writing, and no write can be seen.
    MayWrite,
    Write,
}

/// One array argument.
pub(crate) struct Binding {
    pub array: Array,
    /// The image to pass, or else a buffer.
    pub image: Option<ImageFormat>,
    pub access: Access,
}

impl Array {
    /// The format of the image that holds exactly this array, if one does.
    pub(crate) fn own_image(&self) -> Option<ImageFormat> {
        let is_reshaped = self.shape() != self.contents.whole.shape();
        match &**lock(&self.contents.memory) {
            Memory::Image(image) if self.is_whole() && !is_reshaped => Some(image.format),
            _ => None,
        }
    }
}

impl Binding {
    /// Whether the array's own memory has the form that is wanted.
    fn fits(&self) -> bool {
        match self.image {
            Some(_) => self.array.own_image() == self.image,
            None => self.array.is_whole() && self.array.physical_storage() == Storage::Buffer,
        }
    }

    /// Bool and half arrays hold only some values, which a kernel need not keep to.
    fn is_in_place(&self) -> bool {
        let needs_rounding = self.array.contents.storage.is_half() && self.image.is_none();
        self.access > Access::Read
            && self.fits()
            && self.array.dtype() != DType::Bool
            && !needs_rounding
    }

    /// A broadcast view cannot be written, which is a fault only if the kernel surely tries.
    fn is_written_back(&self) -> bool {
        self.access > if self.array.layout.repeats() { Access::MayWrite } else { Access::Read }
    }

    fn shares_with(&self, other: &Self) -> bool {
        let are_written = self.access > Access::Read && other.access > Access::Read;
        let are_whole = self.array.is_whole() && other.array.is_whole();
        let is_same = self.array.is_same_view(&other.array)
            || are_whole && Arc::ptr_eq(&self.array.contents, &other.array.contents);
        are_written && is_same && self.image == other.image
    }

    /// A snapshot to read, or a private copy to write.
    fn stand_in(&self, gpu: Gpu) -> Result<Arc<Memory>> {
        let array = &self.array;
        let linear = match (self.access, self.image) {
            (Access::Read, _) if self.fits() => return Ok(lock(&array.contents.memory).clone()),
            (Access::Read, _) | (_, Some(_)) => array.dense()?.memory,
            _ if array.physical_storage() == Storage::Image && array.region().is_some() => {
                array.dense()?.memory
            }
            _ => Arc::new(Expr::from(array).evaluate_as(array.device(), array.shape())?.0),
        };
        match self.image {
            Some(format) => Ok(Arc::new(texels::image_of(gpu, format, linear.buffer()?)?.into())),
            None => Ok(linear),
        }
    }

    fn write_back(&self, gpu: Gpu, written: Arc<Memory>) -> Result<()> {
        let array = &self.array;
        let linear = match &*written {
            Memory::Image(image) => Arc::new(texels::read(gpu, image, &image.format.whole)?.into()),
            _ => written,
        };
        if array.dtype() == DType::Bool {
            return array.assign(Array::stored(
                array.device(),
                array.shape(),
                DType::U8,
                linear,
                Storage::Buffer,
            )?);
        }
        array.overwrite(linear)
    }
}

/// Calls `launch` with memory for each binding. An argument that is only read shows the array as it was
/// before the launch, even if another argument writes to the same array.
pub(crate) fn bind<R>(
    gpu: Gpu,
    bindings: &[Binding],
    launch: impl FnOnce(&[Arc<Memory>]) -> Result<R>,
) -> Result<R> {
    // Launches take turns, so none overwrites another's result with a stale copy, and only one
    // thread at a time holds several arrays' locks.
    let _turn = lock(&gpu.binding);
    let first_of = |index: usize| {
        bindings[..index].iter().position(|it| it.shares_with(&bindings[index])).unwrap_or(index)
    };
    let (in_place, copied): (Vec<_>, Vec<_>) = (0..bindings.len())
        .filter(|&index| first_of(index) == index)
        .partition(|&index| bindings[index].is_in_place());

    let mut memories = vec![None; bindings.len()];
    for &index in &copied {
        memories[index] = Some(bindings[index].stand_in(gpu)?);
    }
    let mut locks = Vec::new();
    for index in in_place {
        let array = &bindings[index].array;
        let mut current = lock(&array.contents.memory);
        array.exclusive(&mut current, Some(gpu))?;
        memories[index] = Some(current.clone());
        locks.push(current);
    }
    let passed: Vec<_> =
        (0..bindings.len()).filter_map(|index| memories[first_of(index)].clone()).collect();
    let outcome = launch(&passed)?;

    // Other references must go first, or writing back would copy the arrays again.
    let mut written: Vec<_> =
        copied.into_iter().filter(|&it| bindings[it].is_written_back()).collect();
    // What is surely written goes last, in case views overlap.
    written.sort_by_key(|&index| bindings[index].access);
    let written: Vec<_> =
        written.into_iter().map(|index| (&bindings[index], passed[index].clone())).collect();
    drop((passed, memories));
    drop(locks);
    written.into_iter().try_for_each(|(binding, memory)| binding.write_back(gpu, memory))?;
    Ok(outcome)
}
