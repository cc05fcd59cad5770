//! An image of which any box can be had, wherever it is.

use super::slabs::{self, Slabs};
use crate::internal::{BoxTransfer, Deferral, Narrowing, RawBytes};
use crate::io::Scan;
use crate::{Array, DType, Device, Result, Storage};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::boxes::{Region, moved, shape_of};
use voxmill_core::tiling::Reader;
use voxmill_io::{Header, Stored, is_store};

#[derive(Clone)]
pub struct Source {
    pub header: Header,
    /// Where it is, if it is not in memory.
    pub file: Option<PathBuf>,
    read: Arc<Reader>,
}

impl Source {
    /// An image without metadata. The axes of one that has more than three must still be named.
    pub fn new(
        shape: &[usize],
        dtype: DType,
        read: impl Fn(&Region, &Device) -> Result<Array> + Send + Sync + 'static,
    ) -> Self {
        let axes = super::grid::letters(shape.len()).to_owned();
        let header = Header::bare(dtype, shape.to_vec(), axes);
        Self { header, file: None, read: Arc::new(read) }
    }

    pub fn of_array(array: &Array) -> Self {
        let (shape, pixels) = (array.shape(), array.clone());
        Self::new(shape, array.dtype(), move |region, device| {
            pixels.cut(region)?.to_storage(Storage::Buffer)?.to_device(device)
        })
    }

    pub fn of_scan(Scan(image): Scan) -> Self {
        let header = image.header.clone();
        let read = move |region: &Region, device: &Device| {
            Array::from_box(device, &image.data, (&image.shape, image.dtype), region)
        };
        Self { header, file: None, read: Arc::new(read) }.without_single_slice()
    }

    pub fn of_file(image: Stored, path: &Path) -> Self {
        Self::as_stored(image, path).without_single_slice()
    }

    /// Whether a file is large, and takes no longer to read a few planes at a time. A store's chunks
    /// may span many planes.
    pub(crate) fn is_read_by_planes(image: &Stored, path: &Path) -> bool {
        let header = image.header();
        header.byte_count().is_ok_and(|bytes| bytes > slabs::LARGE)
            && header.axes.ends_with("YX")
            && header.shape.len() > 2
            && !is_store(path)
    }

    /// With every axis that the file has.
    pub(super) fn as_stored(image: Stored, path: &Path) -> Self {
        let (header, by_planes) = (image.header().clone(), Self::is_read_by_planes(&image, path));
        let read = move |region: &Region, device: &Device| {
            let part = |region: &Region| {
                let part = image.cropped(region.to_vec(), "")?;
                Array::filled_by(device, &shape_of(region), header.dtype, |it| part.read_into(it))
            };
            let shape = shape_of(region);
            let slabs = Slabs::of(&shape, header.dtype, device);
            let Some(slabs) = slabs.filter(|it| by_planes && it.axis + 2 < shape.len()) else {
                return part(region);
            };
            let (all, origin) = (
                Array::empty(device, &shape, header.dtype)?,
                Vec::from_iter(region.iter().map(|it| it.start)),
            );
            slabs.for_each(
                1,
                |slab| part(&moved(slab, &origin)),
                |slab, part| all.set_box(slab, &part),
            )?;
            Ok(all)
        };
        Self { header, file: Some(path.to_owned()), read: Arc::new(read) }
    }

    /// A stack of one slice as the plane that it is, so that every format gives one result.
    pub(crate) fn without_single_slice(self) -> Self {
        let Some(at) = self.header.single_slice_axis() else { return self };
        let header = self.header.with_axes(self.header.lengths().filter(|axis| axis.0 != 'Z'));
        let read = move |region: &Region, device: &Device| {
            let mut stored = region.to_vec();
            stored.insert(at, 0..1);
            (self.read)(&stored, device)?.reshape(&shape_of(region))
        };
        Self { header, file: self.file, read: Arc::new(read) }
    }

    /// The image of type `dtype` that `change` makes of each box as it is read.
    pub(crate) fn mapped(
        self,
        dtype: DType,
        change: impl Fn(Array, &Region) -> Result<Array> + Send + Sync + 'static,
    ) -> Self {
        let (header, file) = (Header { dtype, ..self.header.clone() }, self.file.clone());
        let read = move |region: &Region, device: &Device| {
            change(self.reader_for(std::slice::from_ref(device)).1(region, device)?, region)
        };
        Self { header, file, read: Arc::new(read) }
    }

    /// For writing a copy of it.
    pub(crate) fn to_stored(&self) -> Stored {
        let read = self.read.clone();
        Stored::new(self.header.clone(), move |region, target| {
            read(region, &Device::cpu())?.with_bytes(|bytes| {
                target.copy_from_slice(bytes);
                Ok(())
            })
        })
    }

    /// With its type for these devices: float64 is narrowed if one of them lacks it.
    pub(super) fn reader_for(&self, devices: &[Device]) -> (DType, Arc<Reader>) {
        let (dtype, read) = (self.header.dtype, self.read.clone());
        if dtype != DType::F64 || devices.iter().all(Device::has_float64) {
            return (dtype, read);
        }
        let narrowed = move |region: &Region, device: &Device| {
            let wide = read(region, &Device::cpu())?;
            match device.has_float64() {
                true => wide.astype(DType::F32).eval()?.to_device(device),
                false => wide.fitted_to(device),
            }
        };
        (DType::F32, Arc::new(narrowed))
    }
}
