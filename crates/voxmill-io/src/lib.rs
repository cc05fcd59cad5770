//! Image file formats and their metadata.
//!
//! Internal: programs depend on the `voxmill` crate.

mod calibration;
mod image;
mod png;
mod samples;
mod sink;
mod source;
mod tiff;

pub use calibration::picometres_in;
pub use image::Image;

use source::Source;
use std::path::Path;
use voxmill_base::{Result, bail};

/// Reads a TIFF or PNG file. Its content decides the format, whatever its name.
pub fn read(path: &Path) -> Result<Image> {
    read_by_content(path).map_err(|error| error.in_file(path))
}

/// Writes a TIFF or PNG file, as the name's extension says. It appears whole or not at all.
pub fn write(path: &Path, image: &Image) -> Result<()> {
    write_by_name(path, image).map_err(|error| error.in_file(path))
}

fn read_by_content(path: &Path) -> Result<Image> {
    let source = Source::open(path)?;
    let start = source.read_range(0, source.len().min(8))?;
    match *start {
        [] => bail!(Format, "the file is empty"),
        [0x89, b'P', b'N', b'G', ..] => png::read(&source),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => tiff::read(&source),
        _ => bail!(Format, "not a TIFF or PNG image"),
    }
}

fn write_by_name(path: &Path, image: &Image) -> Result<()> {
    image.validate()?;
    if image.shape.contains(&0) {
        bail!(Value, "cannot write an image with no pixels (its shape is {:?})", image.shape);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "tif" | "tiff")) => {
            sink::write_whole(path, |file| tiff::write(file, image, stem.ends_with(".ome")))
        }
        Some((_, "png")) => sink::write_whole(path, |file| png::write(file, image)),
        _ => bail!(Value, "the name must end in .tif, .tiff, .ome.tif or .png"),
    }
}
