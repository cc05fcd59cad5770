//! Writing OME-Zarr 0.4, the version that most viewers open.

use super::level::{Level, write_json};
use super::{BYTES_AT_ONCE, attributes};
use crate::sink::{check_replaceable, put_in_place, resolved, staging_folder};
use crate::{Header, Image, Stored, atomically};
use serde_json::{Value, json};
use std::ops::Range;
use std::path::{Path, PathBuf};
use voxmill_base::boxes::{Region, Strided, position_in, shape_of, whole, within};
use voxmill_base::{HostBytes, Result, bail};

/// Levels are added until one is at most this many pixels high and wide.
const SMALLEST_SIDE: usize = 64;

pub(crate) fn write(path: &Path, image: &Image, name: &str) -> Result<()> {
    write_whole(path, |group| {
        let surface = Surface::new(group, image, name)?;
        surface.put(&whole(&image.shape), &image.data)?;
        surface.finish()
    })
}

/// Has `fill` make a group in a hidden folder, which then takes the name `path`.
pub(super) fn write_whole(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let path = resolved(path)?;
    check_replaceable(&path)?;
    let staging = staging_folder(path.parent().unwrap_or(&path))?;
    let group = staging.path().join("image");
    fill(&group)?;
    atomically(|| put_in_place(&group, &path))
}

pub(super) fn check_axes(axes: &str) -> Result<()> {
    if !axes.contains('Y') || !axes.contains('X') || axes.contains('C') && axes.contains('S') {
        bail!(Value, "OME-Zarr needs the axes Y and X, and at most one of C and S, not {axes:?}");
    }
    Ok(())
}

/// A store whose full level takes its chunks in any order. It has no metadata until it is finished.
pub(crate) struct Surface {
    group: PathBuf,
    name: String,
    /// The image's axes, in the format's order.
    order: Vec<usize>,
    is_rgb: bool,
    full: Box<Level>,
}

impl Surface {
    /// The format knows no samples, so they become channels.
    pub fn new(group: &Path, image: &Header, name: &str) -> Result<Self> {
        check_axes(&image.axes)?;
        let axes = image.axes.replace('S', "C");
        let order: Vec<_> = "TCZYX".chars().filter_map(|axis| axes.find(axis)).collect();
        let mut header =
            image.with_axes(order.iter().map(|&at| (axes.as_bytes()[at].into(), image.shape[at])));
        header.channels = image.channels.clone().filter(|it| it.len() == header.extent('C'));
        header.interval = image.interval;
        let (is_rgb, full) = (image.extent('S') >= 3, Level::new(group.join("0"), header)?.into());
        Ok(Self { group: group.to_owned(), name: name.to_owned(), order, is_rgb, full })
    }

    /// The shape of a chunk, along the image's own axes.
    pub fn grain(&self) -> Vec<usize> {
        let mut grain = vec![1; self.order.len()];
        self.order.iter().zip(&self.full.sides).for_each(|(&axis, &side)| grain[axis] = side);
        grain
    }

    fn in_order(&self, region: &Region) -> Vec<Range<usize>> {
        self.order.iter().map(|&axis| region[axis].clone()).collect()
    }

    pub fn has(&self, region: &Region) -> bool {
        self.full.has(&self.in_order(region))
    }

    pub fn put(&self, region: &Region, bytes: &[u8]) -> Result<()> {
        let layout =
            Strided::dense(&shape_of(region), self.full.header.dtype.size()).permuted(&self.order);
        let region = self.in_order(region);
        self.full.for_each_chunk(&region, 1, |place, part| {
            self.full.write_chunk(place, &layout.cut(&within(part, &region)), bytes)
        })
    }

    /// Puts all of an image, in boxes that are as wide as memory allows, since files hold whole rows.
    pub(super) fn copy(&self, image: &Stored) -> Result<()> {
        let (header, mut sides) = (image.header(), self.grain());
        for (axis, &length) in header.shape.iter().enumerate().rev() {
            let bytes = Strided::dense(&sides, header.dtype.size()).len_from(0);
            sides[axis] = length.min(sides[axis] * (BYTES_AT_ONCE / 8 / bytes).max(1));
        }
        let counts =
            Vec::from_iter(header.shape.iter().zip(&sides).map(|(all, &it)| all.div_ceil(it)));
        (0..counts.iter().product()).try_for_each(|number| {
            let place = position_in(&whole(&counts), number);
            let range = |axis: usize| {
                place[axis] * sides[axis]..header.shape[axis].min((place[axis] + 1) * sides[axis])
            };
            let region = Vec::from_iter((0..place.len()).map(range));
            self.put(&region, &image.cropped(region.clone(), "")?.read()?.data)
        })
    }

    /// Adds the smaller levels and the metadata.
    pub fn finish(&self) -> Result<()> {
        self.finish_with(json!({}), self.full.header.channels.is_some())
    }

    /// The same with more attributes, and with or without the settings for showing the channels.
    pub(super) fn finish_with(&self, mut attributes: Value, has_display: bool) -> Result<()> {
        let (header, mut level) = (&self.full.header, self.full.finish()?);
        let mut count = 1;
        while count == 1 || "YX".chars().any(|axis| level.header().extent(axis) > SMALLEST_SIDE) {
            level = halved(&level, self.group.join(count.to_string()))?;
            count += 1;
        }
        attributes["multiscales"] = attributes::multiscales(header, &self.name, count);
        if has_display {
            attributes["omero"] = attributes::omero(header, &level, self.is_rgb)?;
        }
        write_group(&self.group, &attributes)
    }
}

pub(super) fn write_group(folder: &Path, attributes: &Value) -> Result<()> {
    write_json(&folder.join(".zgroup"), &json!({"zarr_format": 2}))?;
    write_json(&folder.join(".zattrs"), attributes)
}

/// Every second pixel makes the next level, so that labels stay labels.
fn halved(larger: &Stored, folder: PathBuf) -> Result<Stored> {
    let (header, plane) = (larger.header(), larger.header().shape.len() - 2);
    let half = |(axis, length): (char, usize)| {
        (axis, if "YX".contains(axis) { length.div_ceil(2) } else { length })
    };
    let level = Level::new(folder, header.with_axes(header.lengths().map(half)))?;
    // Four larger chunks are decoded for each.
    level.for_each_chunk(&whole(&level.header.shape), 8, |place, part| {
        let mut region = part.to_vec();
        region[plane..].iter_mut().for_each(|range| *range = 2 * range.start..2 * range.end - 1);
        let mut layout = Strided::dense(&shape_of(&region), header.dtype.size());
        let mut bytes = HostBytes::returnable(layout.len_from(0))?;
        larger.read_region(&region, &mut bytes)?;
        layout.shape = shape_of(part);
        layout.strides[plane..].iter_mut().for_each(|stride| *stride *= 2);
        level.write_chunk(place, &layout, &bytes)
    })?;
    level.finish()
}
