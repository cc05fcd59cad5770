//! Image file formats and their metadata.
//!
//! Opening a file reads its headers and gives its [`Contents`]. Each image in it is a [`Stored`],
//! which reads any box of its pixels on demand.
//!
//! Internal: programs depend on the `voxmill` crate.

mod calibration;
mod canvas;
mod chunks;
mod contents;
mod decompress;
mod flat;
mod folder;
mod folder_lock;
mod formats;
mod image;
mod in_use;
mod jpeg;
mod json;
mod palette;
mod png;
mod raw;
#[cfg(feature = "remote")]
mod remote;
mod samples;
mod sink;
mod source;
mod stored;
mod temp_files;
mod tiff;
mod unread;
#[cfg(feature = "vendor")]
mod vendor;
mod zarr;

pub use calibration::{canonical_unit, picometres_in};
pub use canvas::{Canvas, Staged};
pub use contents::{Contents, Series};
pub use folder::{images_in, natural_order, open_stacked};
pub use folder_lock::{FolderLock, SharedStaging};
pub use formats::{Target, stem_of};
pub use image::{Header, Image};
pub use in_use::rename;
pub use sink::{check_replaceable, put_in_place, staging_folder, write_whole};
pub use stored::Stored;
pub use temp_files::{TempFile, abandon_writing, atomically};
pub use zarr::{check_labelled, is_store, remote_version, write_labelled};

use std::path::Path;
use voxmill_base::Result;
use voxmill_base::internal::ErrorContext;

/// Reads the headers of a file or a folder. The content decides the format, whatever the name.
pub fn open(path: &Path) -> Result<Contents> {
    formats::open(path).map_err(|error| error.in_file(path))
}

/// Reads the only image of a file or a folder.
pub fn read(path: &Path) -> Result<Image> {
    let read = || formats::open(path)?.choose(None, 0)?.read();
    read().map_err(|error| error.in_file(path))
}

/// Writes the format that the name's extension says. The result appears whole or not at all.
pub fn write(path: &Path, image: &Image) -> Result<()> {
    write_unnamed(path, image).map_err(|error| error.in_file(path))
}

/// The same with errors that leave out the path, for one that the user will never see.
pub fn write_unnamed(path: &Path, image: &Image) -> Result<()> {
    image.validate()?;
    Target::of(path)?.write(path, image)
}
