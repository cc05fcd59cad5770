//! Reading a region of an image that is made of pages.

use super::page::{Chunk, Page, Plane};
use crate::decompress::guarded;
use crate::palette::painted;
use crate::source::{Source, truncated};
use crate::{Header, Stored, chunks, raw};
use rayon::prelude::*;
use std::sync::Arc;
use voxmill_base::boxes::{Region, Strided, index_of, position_in, shape_of};
use voxmill_base::{HostBytes, Result, bail};

/// A strip for each thread of up to so many bytes fits the memory that is always kept free.
const LARGEST_UNCHECKED: u64 = 256 << 10;

/// The image whose planes are `pages`, which are alike. A single page may stand for all planes,
/// which then follow its own.
pub(super) fn stored(
    source: &Arc<Source>,
    header: Header,
    pages: Vec<Arc<Page>>,
) -> Result<Stored> {
    let (source, plane) = (source.clone(), pages[0].plane);
    let outer = places_of_page_axes(&header.shape, plane.shape()).1;
    let (page_len, planes) = (plane.len()?, header.shape[..outer].iter().product());
    if planes > pages.len() {
        check_followers(&source, &pages[0], planes)?;
    }
    let (file, all) = (source.clone(), pages.clone());
    let image = of_planes(header, plane, move |index, region, target| match pages.get(index) {
        Some(page) => read_page(&source, page, 0, region, target),
        None => read_page(&source, &pages[0], index * page_len, region, target),
    });
    Ok(image.appearing(move |indices| coloured(&file, &all, indices)))
}

/// The image of which `read` gives a region of any plane, by the plane's number.
pub(super) fn of_planes(
    header: Header,
    plane: Plane,
    read: impl Fn(usize, &Region, &mut [u8]) -> Result<()> + Send + Sync + 'static,
) -> Stored {
    let (places, outer) = places_of_page_axes(&header.shape, plane.shape());
    let counts = header.shape[..outer].to_vec();
    Stored::new(header, move |region, target| {
        let within = places.map(|place| place.map_or(0..1, |axis| region[axis].clone()));
        let len = Strided::dense(&shape_of(&within), plane.dtype.size()).len_from(0);
        target.par_chunks_mut(len).enumerate().try_for_each(|(number, target)| {
            read(index_of(&position_in(&region[..outer], number), &counts), &within, target)
        })
    })
}

fn coloured(source: &Source, pages: &[Arc<Page>], indices: Stored) -> Result<Stored> {
    let mut palettes = Vec::new();
    for page in pages {
        match page.palette(source)? {
            Some(palette) if !palettes.is_empty() || !palette.is_lookup_table() => {
                palettes.push(palette)
            }
            _ => return Ok(indices),
        }
    }
    painted(indices, palettes)
}

/// Which of an image's axes each of a page's is, if it is longer than 1, and how many come before.
pub(super) fn places_of_page_axes(
    shape: &[usize],
    page: [usize; 5],
) -> ([Option<usize>; 5], usize) {
    let (mut places, mut outer) = ([None; 5], shape.len());
    for axis in (0..5).rev().filter(|&axis| page[axis] > 1) {
        places[axis] = shape[..outer].iter().rposition(|&length| length > 1);
        outer = places[axis].unwrap_or(0);
    }
    (places, outer)
}

fn check_followers(source: &Source, page: &Page, planes: usize) -> Result<()> {
    let Some(offset) = page.plain_offset else {
        bail!(Format, "is incomplete: it describes {planes} planes but holds one");
    };
    let len = page.plane.len()?.checked_mul(planes).ok_or_else(truncated)? as u64;
    source.check_range(offset, len)?;
    if page.directory_offsets.iter().any(|directory| (offset..offset + len).contains(directory)) {
        bail!(Format, "is incomplete: it describes {planes} planes but holds fewer");
    }
    Ok(())
}

pub(super) fn read_page(
    source: &Source,
    page: &Page,
    skipped: usize,
    region: &Region,
    target: &mut [u8],
) -> Result<()> {
    let size = page.plane.dtype.size();
    if let Some(offset) = page.plain_offset {
        let (array, finish) = (Strided::dense(&page.plane.shape(), size), |piece: &mut [u8]| {
            page.encoding.make_native(piece)
        });
        return raw::read(source, offset + skipped as u64, &array, region, target, &finish);
    }
    let ([depth, height, width], [deep, down, across]) = (page.chunk_shape, page.grid());
    let chunk = Strided::dense(&[1, depth, height, width, page.plane.interleaved()], size);
    chunks::read(&chunk, &[0], region, target, |place, elements| {
        let stored = &page.chunks[index_of(place, &[0, deep, down, across, 1])];
        if stored.len == 0 {
            return Ok(false);
        }
        let (encoding, row_len) = (&page.encoding, chunk.len_from(3));
        if encoding.stores_elements() {
            read_chunk(source, page, stored, &mut elements[..stored.rows * row_len])?;
            return Ok(true);
        }
        let mut packed = HostBytes::zeroed(stored.rows * encoding.row_len)?;
        read_chunk(source, page, stored, &mut packed)?;
        let rows = packed.chunks(encoding.row_len).zip(elements.chunks_mut(row_len));
        rows.for_each(|(packed, row)| encoding.expand_row(packed, row));
        Ok(true)
    })
}

fn read_chunk(source: &Source, page: &Page, chunk: &Chunk, rows: &mut [u8]) -> Result<()> {
    if page.encoding.is_plain() {
        return source.read_into(chunk.offset, rows).map(|()| page.encoding.make_native(rows));
    }
    // Checking that memory is left costs two system calls, which would stall the other threads.
    let mut decode = |stored: &mut [u8]| guarded(|| page.encoding.decode(stored, rows));
    if chunk.len > LARGEST_UNCHECKED {
        return decode(&mut source.read_range(chunk.offset, chunk.len)?);
    }
    let mut stored = vec![0; chunk.len as usize];
    source.read_into(chunk.offset, &mut stored).and_then(|()| decode(&mut stored))
}
