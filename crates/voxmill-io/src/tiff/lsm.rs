//! Zeiss LSM: a page for each plane with its channels as samples, and a thumbnail after each.

use super::catalogue::Entry;
use super::directory::{Directory, DirectoryReader};
use super::metadata::{About, Stack, time, too_few_pages};
use super::record::{Record, longs_at, unwrap_offsets};
use crate::calibration::{Calibration, Length};
use crate::source::{Source, damaged, too_large};
use tiff::tags::Tag;
use voxmill_base::Result;
use voxmill_base::boxes::product;

pub(super) const INFO: Tag = Tag::Unknown(34412);
const MAGIC_NUMBERS: [u32; 2] = [0x0300_494c, 0x0400_494c];
const FLOAT_DATA: u32 = 5;

/// The record that describes the whole file.
struct Info {
    slices: usize,
    frames: usize,
    /// Positions and the tiles of a mosaic.
    series: usize,
    is_float: bool,
    /// Along x, y and z, in metres.
    voxel: [f64; 3],
    /// The axis that a page's rows run along, which is not Y in a line scan.
    rows: char,
    interval: f64,
    names_offset: u32,
    times_offset: u32,
}

impl Info {
    fn read(reader: &mut DirectoryReader, first: &Directory) -> Result<Self> {
        let bytes = reader.bytes(first, INFO)?;
        let [_, len, _, _, slices, _, frames, data_type] = match Record(&bytes).longs() {
            Ok(longs) if MAGIC_NUMBERS.contains(&longs[0]) => longs,
            _ => return Err(damaged("its LSM record is invalid")),
        };
        let info = Record(bytes.get(..len as usize).unwrap_or(&bytes));
        // The record has grown with each version.
        let [positions, tiles] = info.at(264).longs().unwrap_or_default();
        Ok(Self {
            slices: slices.max(1) as usize,
            frames: frames.max(1) as usize,
            series: (positions.max(1) as usize).saturating_mul(tiles.max(1) as usize),
            is_float: data_type == FLOAT_DATA,
            voxel: [info.at(40).double()?, info.at(48).double()?, info.at(56).double()?],
            rows: match info.at(88).short()? {
                1 | 4 | 8 | 9 => 'Z',
                2 | 5 | 10 => 'T',
                _ => 'Y',
            },
            interval: info.at(112).double()?,
            names_offset: info.at(108).long()?,
            times_offset: info.at(132).long().unwrap_or(0),
        })
    }

    fn channel_names(&self, source: &Source) -> Result<Vec<String>> {
        let [len, _, count, _, start] = longs_at(source, self.names_offset.into())?;
        let block = source.read_range(self.names_offset.into(), len.into())?;
        let mut names = Record(&block).at(start as usize);
        (0..count).map(|_| names.text()).collect()
    }

    /// That of each frame, in seconds.
    fn times(&self, source: &Source) -> Result<Vec<f64>> {
        let [_, count] = longs_at(source, self.times_offset.into())?;
        let block = source.read_range(u64::from(self.times_offset) + 8, 8 * u64::from(count))?;
        let times = block.as_chunks().0.iter().copied().map(f64::from_le_bytes);
        let each = [1, self.slices].into_iter().find(|it| it * self.frames == count as usize);
        Ok(each.map_or(Vec::new(), |each| times.step_by(each).collect()))
    }
}

/// Corrects the tags in which the full-size pages depart from TIFF.
pub(super) fn repair(reader: &mut DirectoryReader, pages: &mut [&mut Directory]) -> Result<()> {
    let Some(first) = pages.first() else { return Ok(()) };
    let info = Info::read(reader, first)?;
    let offsets = pages.iter().map(|page| reader.numbers(page, Tag::StripOffsets));
    let mut offsets: Vec<_> = offsets.collect::<Result<_>>()?;
    let file_len = reader.source.len();
    if file_len > u32::MAX.into() {
        // The pages run through one series after another, but the pixels lie frame by frame.
        let mut written = Vec::from_iter(offsets.iter_mut().enumerate());
        written
            .sort_by_key(|it| if info.rows == 'Y' { it.0 / info.slices % info.frames } else { 0 });
        unwrap_offsets(written.into_iter().flat_map(|it| it.1));
    }
    let mut starts = offsets.concat();
    starts.sort_unstable();
    for (page, offsets) in pages.iter_mut().zip(offsets) {
        if reader.number(page, Tag::Compression)?.unwrap_or(1) == 1 {
            page.replace(Tag::Predictor, vec![1]);
        } else {
            // The stated lengths are those before compression.
            let end = |offset| starts.get(starts.partition_point(|&it| it <= offset)).copied();
            let lens = offsets.iter().map(|&it| end(it).unwrap_or(file_len).saturating_sub(it));
            page.replace(Tag::StripByteCounts, lens.map(|len| len.max(1)).collect());
        }
        page.replace(Tag::StripOffsets, offsets);
        let mut bits = reader.numbers(page, Tag::BitsPerSample)?;
        // Two values fit the entry, yet it holds their offset.
        if let [low, high] = bits[..]
            && !(matches!(low, 8 | 16 | 32) && matches!(high, 8 | 16 | 32))
        {
            let [both] = longs_at(reader.source, high << 16 | low)?;
            bits = vec![(both & 0xffff).into(), (both >> 16).into()];
        }
        bits.truncate(reader.number(page, Tag::SamplesPerPixel)?.unwrap_or(1) as usize);
        page.replace(Tag::BitsPerSample, bits);
        if info.is_float {
            page.replace(Tag::SampleFormat, vec![3]);
        }
    }
    Ok(())
}

pub(super) fn read<'a>(reader: &mut DirectoryReader, pages: &'a [Entry]) -> Result<Vec<Stack<'a>>> {
    let (info, plane) = (Info::read(reader, &pages[0].directory)?, pages[0].page.plane);
    let mut axes = vec![('T', info.frames), ('Z', info.slices)];
    axes.retain(|&(axis, length)| axis != info.rows && length > 1);
    let planes = axes.iter().map(|axis| axis.1).chain([info.series]);
    let planes = product(&Vec::from_iter(planes)).ok_or_else(too_large)?;
    if planes != pages.len() {
        return Err(too_few_pages(planes, pages.len()));
    }
    for (axis, length) in plane.axes() {
        match axis {
            'S' if plane.planar => axes.push(('C', length)),
            'Y' if info.rows != 'Y' => axes.extend([(info.rows, length), ('Y', 1)]),
            _ => axes.push((axis, length)),
        }
    }
    let [x, y, z] = info.voxel.map(|metres| Length::new(metres * 1e6, "um"));
    let times = (info.times_offset != 0).then(|| info.times(reader.source)).transpose()?;
    let about = About {
        name: None,
        axes,
        calibration: Calibration { z, y, x },
        channels: (info.names_offset != 0)
            .then(|| info.channel_names(reader.source))
            .transpose()?,
        interval: time::interval(Some(info.interval), times.into_iter().flatten().enumerate()),
    };
    let stack =
        |pages: &'a [Entry]| Stack { about: about.clone(), entries: pages.iter().collect() };
    Ok(pages.chunks(planes / info.series).map(stack).collect())
}
