//! Assembling strips and tiles into one array.

use super::codec::undecodable;
use super::page::{Chunk, Page, Plane};
use crate::source::{Source, too_large, truncated};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use voxmill_base::{HostBytes, Result, bail, threads};

/// The pixels of `pages`, which are all alike, one after another.
pub(super) fn read_pages(source: &Source, pages: &[&Page]) -> Result<HostBytes> {
    let page_len = pages[0].plane.len()?;
    let mut data = HostBytes::zeroed(page_len.checked_mul(pages.len()).ok_or_else(too_large)?)?;
    let mut bands = Vec::new();
    for (page, pixels) in pages.iter().zip(data.chunks_mut(page_len)) {
        match page.plain_offset() {
            Some(offset) => read_plain(source, page, offset, pixels)?,
            None => split_into_bands(page, pixels, &mut bands),
        }
    }
    if !bands.is_empty() {
        threads::parallel(|| bands.into_par_iter().try_for_each(|band| band.read(source)))??;
    }
    Ok(data)
}

/// The pixels of `page` and of the planes that follow it with no directory of their own.
pub(super) fn read_contiguous(source: &Source, page: &Page, planes: usize) -> Result<HostBytes> {
    let Some(offset) = page.plain_offset() else {
        bail!(Format, "is incomplete: it describes {planes} planes but holds one");
    };
    let len = page.plane.len()?.checked_mul(planes).ok_or_else(truncated)?;
    source.check_range(offset, len as u64)?;
    if (offset..offset + len as u64).contains(&page.directory_offset) {
        bail!(Format, "is incomplete: it describes {planes} planes but holds fewer");
    }
    let mut data = HostBytes::zeroed(len)?;
    read_plain(source, page, offset, &mut data)?;
    Ok(data)
}

fn read_plain(source: &Source, page: &Page, offset: u64, pixels: &mut [u8]) -> Result<()> {
    source.read_into(offset, pixels)?;
    page.encoding.make_native(pixels);
    Ok(())
}

/// Chunks that together fill one unbroken part of the result: a strip, a row of tiles, or a layer
/// of tiles that span several slices.
struct Band<'a> {
    page: &'a Page,
    chunks: &'a [Chunk],
    /// The rows that the band has of each slice.
    height: usize,
    pixels: &'a mut [u8],
}

fn pixel_len(plane: &Plane) -> usize {
    plane.interleaved() * plane.dtype.size()
}

fn split_into_bands<'a>(page: &'a Page, pixels: &'a mut [u8], bands: &mut Vec<Band<'a>>) {
    let Plane { depth, height, width, .. } = page.plane;
    let ([chunk_depth, chunk_height, _], [_, down, across]) = (page.chunk_shape, page.grid());
    let row_len = width * pixel_len(&page.plane);
    let slice_len = height * row_len;
    let layers = pixels
        .chunks_mut(depth * slice_len)
        .flat_map(|volume| volume.chunks_mut(chunk_depth.min(depth) * slice_len));
    for (chunks, pixels) in page.chunks.chunks(down * across).zip(layers) {
        if pixels.len() > slice_len {
            bands.push(Band { page, chunks, height, pixels });
            continue;
        }
        let parts = pixels.chunks_mut(chunk_height.min(height) * row_len);
        for (chunks, pixels) in chunks.chunks(across).zip(parts) {
            bands.push(Band { page, chunks, height: pixels.len() / row_len, pixels });
        }
    }
}

impl Band<'_> {
    fn read(self, source: &Source) -> Result<()> {
        let Self { page, chunks, height, pixels } = self;
        let (encoding, [_, chunk_height, chunk_width]) = (&page.encoding, page.chunk_shape);
        let (width, pixel_len) = (page.plane.width, pixel_len(&page.plane));
        if let [chunk] = chunks
            && encoding.stores_elements()
            && chunk_width == width
            && (chunk.rows == height || chunk_height == height)
            && chunk.rows * encoding.row_len == pixels.len()
        {
            return read_chunk(source, page, chunk, pixels);
        }
        let (row_len, [.., across]) = (width * pixel_len, page.grid());
        // Only a page's last strip has fewer rows, and a strip is alone in its band.
        let mut decoded = HostBytes::zeroed(chunks[0].rows * encoding.row_len)?;
        for (index, chunk) in chunks.iter().enumerate() {
            read_chunk(source, page, chunk, &mut decoded)?;
            let (top, left) = (index / across * chunk_height, index % across * chunk_width);
            let columns = left * pixel_len..(left + chunk_width).min(width) * pixel_len;
            let slices = decoded.chunks(chunk_height * encoding.row_len);
            for (from, to) in slices.zip(pixels.chunks_mut(height * row_len)) {
                let rows = to[top * row_len..].chunks_mut(row_len);
                for (from, to) in from.chunks(encoding.row_len).zip(rows) {
                    encoding.expand_row(from, &mut to[columns.clone()]);
                }
            }
        }
        Ok(())
    }
}

fn read_chunk(source: &Source, page: &Page, chunk: &Chunk, rows: &mut [u8]) -> Result<()> {
    if page.encoding.is_plain() {
        return read_plain(source, page, chunk.offset, rows);
    }
    let stored = source.read_range(chunk.offset, chunk.len)?;
    // The codecs are other crates', and not all of them promise never to panic on damaged data.
    catch_unwind(AssertUnwindSafe(|| page.encoding.decode(stored, rows)))
        .unwrap_or_else(|_| Err(undecodable("the decoder gave up")))
}
