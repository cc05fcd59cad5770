//! TIFF files.
//!
//! The `tiff` crate supplies tag values, PackBits, fax and the predictor for floats. Its
//! whole-image reader is not used: it drops planes and extra samples, refuses palettes and packed
//! samples, and inverts MinIsWhite. So [`page`] describes the layout and [`pixels`] assembles it.

mod catalogue;
mod codec;
mod data_set;
mod decoder;
pub(crate) mod deflated;
mod dialect;
mod directory;
mod head;
mod jpeg;
#[cfg(feature = "vendor")]
mod jpeg2000;
mod lsm;
mod lzw;
mod metadata;
mod micromanager;
mod ndpi;
mod page;
mod pixels;
mod record;
mod write;

pub(crate) use metadata::ome::calibration_in;
pub(crate) use micromanager::ndtiff_index_in;
pub(crate) use write::spread;

use crate::source::Source;
use crate::{Contents, Series};
use catalogue::{Catalogue, grouped};
use directory::DirectoryReader;
use metadata::{Meaning, Stack};
use page::Page;
use std::path::Path;
use std::sync::Arc;
use voxmill_base::{ErrorKind, Result};

/// Opens a file, and with it any others of its data set.
pub(crate) fn open(path: &Path, source: Source) -> Result<Contents> {
    let source = Arc::new(source);
    if micromanager::is_ndtiff(&source) {
        return micromanager::open_ndtiff(path);
    }
    let opened = open_pages(path, &source);
    // Micro-Manager writes its OME-XML last, so a stack that it never closed has only its index.
    let has_ome = match &opened {
        Ok(contents) => contents.format == "OME-TIFF",
        Err(error) => error.kind() == ErrorKind::NotFound,
    };
    if !has_ome && micromanager::is_stack(&source) {
        return micromanager::open_stack(path, &source);
    }
    opened
}

/// Whether a file has no pixels, but describes those of TIFF files beside it.
pub(crate) fn is_companion(path: &Path) -> bool {
    path.ends_with(micromanager::INDEX_NAME)
        || path.to_string_lossy().to_lowercase().ends_with(".companion.ome")
}

pub(crate) fn open_companion(path: &Path) -> Result<Contents> {
    match path.ends_with(micromanager::INDEX_NAME) {
        true => micromanager::open_ndtiff(path),
        false => metadata::ome::open_metadata_file(path, None),
    }
}

fn open_pages(path: &Path, source: &Arc<Source>) -> Result<Contents> {
    let mut reader = DirectoryReader::open(source)?;
    let catalogue = Catalogue::read(&mut reader)?;
    let (format, stacks) = match metadata::describe(path, &mut reader, &catalogue)? {
        Meaning::Stacks(format, stacks) => (format, stacks),
        Meaning::DataSet(contents) => return Ok(contents),
    };

    // Smaller copies that are pages of their own belong to the image before them.
    let mut starts: Vec<_> = stacks.iter().map(|it| it.entries[0].page.number).zip(0..).collect();
    starts.sort_unstable();
    let owner = |page: &Page| starts[starts.partition_point(|it| it.0 < page.number).max(1) - 1].1;
    let mut copies = vec![Vec::new(); stacks.len()];
    for pages in grouped(catalogue.reduced.iter().cloned(), |page| (page.plane, owner(page))) {
        copies[owner(&pages[0])].push(pages);
    }
    let series =
        stacks.into_iter().zip(copies).map(|(stack, copies)| series(source, stack, copies));
    Ok(Contents { format, series: series.collect::<Result<_>>()? })
}

fn series(source: &Arc<Source>, stack: Stack, mut copies: Vec<Vec<Arc<Page>>>) -> Result<Series> {
    let Stack { about, entries } = stack;
    let plane = entries[0].page.plane;
    let header = about.header(plane.dtype)?;
    let calibration = &about.calibration;
    let nested = entries.iter().flat_map(|entry| entry.reduced.iter().cloned());
    copies.extend(grouped(nested, |page| (page.plane, 0)));
    copies.sort_by_key(|pages| std::cmp::Reverse(pages[0].plane.width));

    let planes = header.byte_count()? / plane.len()?;
    let pages = entries.iter().map(|entry| entry.page.clone()).collect();
    let mut levels =
        vec![pixels::stored(source, header.clone(), pages)?.stating(calibration.clone())];
    for pages in copies.into_iter().filter(|pages| pages.len() == planes) {
        if let Some(small) = about.reduced(plane, pages[0].plane)? {
            let image = pixels::stored(source, small.header(plane.dtype)?, pages)?;
            levels.push(image.stating(small.calibration));
        }
    }
    Ok(Series { name: about.name, levels })
}
