//! TIFF files.
//!
//! The `tiff` crate supplies tag values, LZW, PackBits, fax, the predictors and the encoder. Its
//! whole-image reader is not used: it drops planes and extra samples, refuses palettes and packed
//! samples, and inverts MinIsWhite. So [`page`] describes the layout and [`pixels`] assembles it.

mod codec;
mod decoder;
mod directory;
mod head;
mod jpeg;
mod metadata;
mod page;
mod pixels;
mod write;

pub(crate) use write::write;

use crate::Image;
use crate::source::{Source, damaged};
use directory::{Directory, DirectoryReader};
use metadata::{Order, Stack};
use page::Page;
use std::collections::HashSet;
use tiff::tags::Tag;
use voxmill_base::{Result, bail};

/// MetaMorph's tag with one value for each plane that follows a file's only directory.
const METAMORPH_PLANES: Tag = Tag::Unknown(33629);

pub(crate) fn read(source: &Source) -> Result<Image> {
    let mut reader = DirectoryReader::open(source)?;
    let (first, pages) = read_pages(&mut reader, source)?;
    let Stack { axes, order, calibration } = metadata::describe(&mut reader, &first, &pages)?;
    let data = match order {
        Order::Pages(order) => {
            pixels::read_pages(source, &order.iter().map(|&at| &pages[at]).collect::<Vec<_>>())?
        }
        Order::Contiguous(planes) => pixels::read_contiguous(source, &pages[0], planes)?,
    };
    let (axes, shape): (String, _) = axes.into_iter().unzip();
    let (spacing, unit) = calibration.for_axes(&axes).unzip();
    Ok(Image { data, dtype: pages[0].plane.dtype, shape, axes, spacing, unit: unit.flatten() })
}

/// The pages that are not thumbnails, all alike and at least one, and the directory of the first.
fn read_pages(reader: &mut DirectoryReader, source: &Source) -> Result<(Directory, Vec<Page>)> {
    let mut directories = read_chain(reader)?;
    // A file of thumbnails alone is one level cut from a pyramid.
    if directories.iter().any(|&(_, _, thumbnail)| !thumbnail) {
        directories.retain(|&(_, _, thumbnail)| !thumbnail);
    }
    let mut pages: Vec<Page> = Vec::new();
    for (number, directory, _) in &directories {
        let page = Page::read(reader, directory, *number, source)?;
        if let Some(first) = pages.first().filter(|first| first.plane != page.plane) {
            bail!(
                Format,
                "holds several images, which is not supported: page {} is {} and page {} is {}",
                first.number + 1,
                first.plane,
                number + 1,
                page.plane
            );
        }
        refuse_hidden_images(reader, directory)?;
        pages.push(page);
    }
    let (_, first, _) = directories.into_iter().next().ok_or_else(|| damaged("it has no page"))?;
    Ok((first, pages))
}

/// Every top-level directory, with its number and whether it is a thumbnail.
fn read_chain(reader: &mut DirectoryReader) -> Result<Vec<(usize, Directory, bool)>> {
    let (mut chain, mut seen) = (Vec::new(), HashSet::new());
    let mut offset = reader.first_offset()?;
    while offset != 0 {
        if !seen.insert(offset) {
            return Err(damaged("its pages form a loop"));
        }
        let directory = reader.directory(offset)?;
        offset = directory.next;
        let thumbnail = is_thumbnail(reader, &directory)?;
        chain.push((chain.len(), directory, thumbnail));
    }
    Ok(chain)
}

fn is_thumbnail(reader: &mut DirectoryReader, directory: &Directory) -> Result<bool> {
    Ok(reader.number(directory, Tag::NewSubfileType)?.is_some_and(|flags| flags & 1 != 0)
        || reader.number(directory, Tag::SubfileType)? == Some(2))
}

/// Fails if a directory leads to pixels that reading its own page would leave out.
fn refuse_hidden_images(reader: &mut DirectoryReader, directory: &Directory) -> Result<()> {
    if directory.count(METAMORPH_PLANES) > 1 {
        bail!(Format, "MetaMorph STK stacks are not supported");
    }
    for offset in reader.numbers(directory, Tag::SubIfd)? {
        let child = reader.directory(offset)?;
        if !is_thumbnail(reader, &child)? {
            bail!(Format, "holds several images (in sub-directories), which is not supported");
        }
    }
    Ok(())
}
