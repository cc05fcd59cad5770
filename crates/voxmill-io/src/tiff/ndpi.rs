//! Hamamatsu NDPI: a slide in which each level of each focal plane is one JPEG stream.
//!
//! A tag lists the stream's restart markers, between which the pieces decode alone. They are read
//! as tiles, which also gets round JPEG's limit of 65,535 pixels a side.

use super::catalogue::Entry;
use super::directory::{Directory, DirectoryReader};
use super::metadata::{About, Resolution, Stack, stacked};
use super::record::unwrap_offsets;
use crate::calibration::{Calibration, Length};
use crate::source::damaged;
use tiff::tags::Tag;
use voxmill_base::{HostBytes, Result};

pub(super) const MARK: Tag = Tag::Unknown(65420);
const MAGNIFICATION: Tag = Tag::Unknown(65421);
const FOCUS_IN_NM: Tag = Tag::Unknown(65424);
const RESTARTS: Tag = Tag::Unknown(65426);

const START_OF_FRAME: u8 = 0xc0;
const RESTART_INTERVAL: u8 = 0xdd;

/// The photograph of the whole slide and the map of what was scanned have negative magnifications.
pub(super) fn is_overview(reader: &mut DirectoryReader, directory: &Directory) -> Result<bool> {
    Ok(reader.real(directory, MAGNIFICATION)?.is_some_and(|it| it < 0.0))
}

/// Rewrites a directory as that of a tiled page, if it lists its restart markers.
pub(super) fn tile(reader: &mut DirectoryReader, directory: &mut Directory) -> Result<()> {
    let mut starts = reader.numbers(directory, RESTARTS)?;
    let stream = reader.number(directory, Tag::StripOffsets)?;
    let stream = stream.zip(reader.number(directory, Tag::StripByteCounts)?);
    let (Some((offset, len)), Some(&header_len)) = (stream, starts.first()) else { return Ok(()) };
    reader.source.check_range(offset, len)?;
    let mut header = reader.source.read_range(offset, header_len.min(1 << 16))?.to_vec();
    let unusable = || damaged("the JPEG stream of a level does not match its restart markers");
    let [height, width] = shrink_to_tile(&mut header).ok_or_else(unusable)?;
    if reader.number(directory, Tag::ImageWidth)?.is_none_or(|whole| whole % width != 0) {
        return Ok(());
    }
    unwrap_offsets(starts.iter_mut());
    // A tile starts with the marker before it, which stands in for a stream's first two bytes.
    let ends = starts[1..].iter().chain([&len]);
    let lens = starts.iter().zip(ends).map(|(start, end)| Some(end.checked_sub(*start)? + 2));
    directory.replace(Tag::TileByteCounts, lens.collect::<Option<_>>().ok_or_else(unusable)?);
    directory.replace(Tag::TileOffsets, starts.iter().map(|start| offset + start - 2).collect());
    directory.replace(Tag::TileLength, vec![height]);
    directory.replace(Tag::TileWidth, vec![width]);
    directory.jpeg_header = Some(HostBytes::copy_of(&[&header[..], b"\xff\xd9"].concat())?);
    Ok(())
}

/// Makes a stream's header that of one restart interval, and gives its height and width.
fn shrink_to_tile(header: &mut [u8]) -> Option<[u64; 2]> {
    let short = |at: usize| Some(u16::from_be_bytes(*header.get(at..)?.first_chunk()?));
    let body_of = |marker: u8| {
        let mut at = 2;
        while *header.get(at + 1)? != marker {
            at += 2 + usize::from(short(at + 2)?);
        }
        Some(at + 4)
    };
    let (frame, restart) = (body_of(START_OF_FRAME)?, body_of(RESTART_INTERVAL)?);
    // The first component is sampled most finely, and so gives the size of a coded unit.
    let sampling = if *header.get(frame + 5)? == 1 { 0x11 } else { *header.get(frame + 7)? };
    let [down, across] = [sampling & 15, sampling >> 4].map(|blocks| 8 * u16::from(blocks));
    let size = [down, across.checked_mul(short(restart)?)?];
    header
        .get_mut(frame + 1..frame + 5)?
        .copy_from_slice(size.map(u16::to_be_bytes).as_flattened());
    header[restart..restart + 2].fill(0);
    (!size.contains(&0)).then(|| size.map(u64::from))
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, pages: &'a [Entry]) -> Result<Stack<'a>> {
    let heights = pages.iter().map(|page| reader.real(&page.directory, FOCUS_IN_NM));
    let heights: Vec<_> = heights.filter_map(Result::transpose).collect::<Result<_>>()?;
    let steps = Vec::from_iter(heights.windows(2).map(|pair| pair[1] - pair[0]));
    let step = steps.first().filter(|first| steps.iter().all(|it| (it - *first).abs() <= 1.0));
    let plane = Resolution::read(reader, &pages[0].directory)?.in_microns();
    let about = About {
        axes: stacked([('Z', pages.len())], &pages[0]),
        calibration: Calibration { z: step.and_then(|&step| Length::new(step, "nm")), ..plane },
        ..About::default()
    };
    Ok(Stack { about, entries: pages.iter().collect() })
}
