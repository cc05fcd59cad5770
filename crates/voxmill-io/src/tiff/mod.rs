//! TIFF files.
//!
//! The `tiff` crate supplies tag values, PackBits, fax and the predictor for floats. Its
//! whole-image reader is not used: it drops planes and extra samples, refuses palettes and packed
//! samples, and inverts MinIsWhite. So [`page`] describes the layout and [`pixels`] assembles it.

mod catalogue;
mod codec;
mod decoder;
pub(crate) mod deflated;
mod directory;
mod head;
mod jpeg;
mod lzw;
mod metadata;
mod page;
mod pixels;
mod write;

pub(crate) use metadata::ome::calibration_in;
pub(crate) use write::spread;

use crate::calibration::Calibration;
use crate::image::Axes;
use crate::source::Source;
use crate::{Contents, Header, Series};
use catalogue::{Catalogue, grouped};
use directory::DirectoryReader;
use metadata::{About, Stack};
use page::{Page, Plane};
use std::sync::Arc;
use voxmill_base::Result;

pub(crate) fn open(source: Source) -> Result<Contents> {
    let source = Arc::new(source);
    let mut reader = DirectoryReader::open(&source)?;
    let Catalogue { entries, reduced } = Catalogue::read(&mut reader, &source)?;
    let (format, stacks) = metadata::describe(&mut reader, &entries)?;

    // Smaller copies that are pages of their own belong to the image before them.
    let mut starts: Vec<_> = stacks.iter().map(|it| it.entries[0].page.number).zip(0..).collect();
    starts.sort_unstable();
    let owner = |page: &Page| starts[starts.partition_point(|it| it.0 < page.number).max(1) - 1].1;
    let mut copies = vec![Vec::new(); stacks.len()];
    for pages in grouped(reduced.into_iter(), |page| (page.plane, owner(page))) {
        copies[owner(&pages[0])].push(pages);
    }
    let series =
        stacks.into_iter().zip(copies).map(|(stack, copies)| series(&source, stack, copies));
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
        if let Some((axes, calibration)) = reduced(&header, calibration, plane, pages[0].plane) {
            let small = About { axes, calibration: calibration.clone(), ..about.clone() };
            let header = small.header(plane.dtype)?;
            levels.push(pixels::stored(source, header, pages)?.stating(calibration));
        }
    }
    Ok(Series { name: about.name, levels })
}

/// `None` for a copy that differs in more than its resolution, such as a coloured thumbnail.
fn reduced(
    full: &Header,
    calibration: &Calibration,
    plane: Plane,
    small: Plane,
) -> Option<(Axes, Calibration)> {
    let is_copy = Plane { height: plane.height, width: plane.width, ..small } == plane;
    if !is_copy || small.height > plane.height || small.width > plane.width {
        return None;
    }
    let (mut axes, mut calibration) = (Axes::from_iter(full.lengths()), calibration.clone());
    let (places, _) = pixels::places_of_page_axes(&full.shape, plane.shape());
    for (place, length) in places.into_iter().zip(small.shape()) {
        let Some(axis) = place else { continue };
        let (letter, whole) = axes[axis];
        axes[axis].1 = length;
        calibration = calibration.reduced(letter, whole, length);
    }
    Some((axes, calibration))
}
