//! Writing OME-Zarr 0.4, the version that most viewers open.

use super::{Metadata, array};
use crate::calibration::canonical_unit;
use crate::samples::numpy_code;
use crate::sink::{check_replaceable, put_in_place, resolved, staging_folder};
use crate::temp_files::atomically;
use crate::{Header, Image, Stored};
use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use voxmill_base::boxes::{Region, Strided, position_in, shape_of, whole, within};
use voxmill_base::{HostBytes, Result, bail, interrupt, threads};

/// Levels are added until one is at most this many pixels high and wide.
const SMALLEST_SIDE: usize = 64;
/// The chunks that are worked on at once take about this much, however many cores there are.
const BYTES_AT_ONCE: usize = 128 << 20;

pub(crate) fn write(path: &Path, image: &Image, name: &str) -> Result<()> {
    let path = resolved(path)?;
    check_replaceable(&path)?;
    let staging = staging_folder(path.parent().unwrap_or(&path))?;
    let surface = Surface::new(&staging.path().join("image"), image, name)?;
    surface.put(&whole(&image.shape), &image.data)?;
    surface.finish()?;
    atomically(|| put_in_place(&surface.group, &path))
}

/// A store whose full level takes its chunks in any order. It has no metadata until it is finished.
pub(crate) struct Surface {
    group: PathBuf,
    name: String,
    /// The image's axes, in the format's order.
    order: Vec<usize>,
    full: Level,
}

/// One resolution, with its axes in the format's order.
struct Level {
    folder: PathBuf,
    header: Header,
    /// Of a chunk.
    sides: Vec<usize>,
}

impl Surface {
    /// The format knows no samples, so they become channels.
    pub fn new(group: &Path, image: &Header, name: &str) -> Result<Self> {
        let axes = &image.axes;
        if !axes.contains('Y') || !axes.contains('X') || axes.contains('C') && axes.contains('S') {
            bail!(
                Value,
                "OME-Zarr needs the axes Y and X, and at most one of C and S, not {axes:?}"
            );
        }
        let axes = axes.replace('S', "C");
        let order: Vec<_> = "TCZYX".chars().filter_map(|axis| axes.find(axis)).collect();
        let header =
            image.with_axes(order.iter().map(|&at| (axes.as_bytes()[at].into(), image.shape[at])));
        Ok(Self {
            group: group.to_owned(),
            name: name.to_owned(),
            order,
            full: Level::new(group.join("0"), header),
        })
    }

    pub fn grain(&self) -> Vec<usize> {
        let mut grain = vec![1; self.order.len()];
        self.order.iter().zip(&self.full.sides).for_each(|(&axis, &side)| grain[axis] = side);
        grain
    }

    fn in_order(&self, region: &Region) -> Vec<Range<usize>> {
        self.order.iter().map(|&axis| region[axis].clone()).collect()
    }

    /// A chunk counts only if its checksum holds, since a machine that went down may have cut it short.
    pub fn has(&self, region: &Region) -> bool {
        let len =
            Strided::dense(&self.full.sides, self.full.header.dtype.size()).len_from(0) as u64;
        let check = |path: &Path, _: &Region| match io::copy(
            &mut ZlibDecoder::new(File::open(path)?),
            &mut io::sink(),
        )? {
            found if found == len => Ok(()),
            _ => bail!(Format, "a chunk is cut short"),
        };
        self.full.for_each_chunk(&self.in_order(region), 1, check).is_ok()
    }

    pub fn put(&self, region: &Region, bytes: &[u8]) -> Result<()> {
        let layout =
            Strided::dense(&shape_of(region), self.full.header.dtype.size()).permuted(&self.order);
        let region = self.in_order(region);
        self.full.for_each_chunk(&region, 1, |path, part| {
            self.full.write_chunk(path, &layout.cut(&within(part, &region)), bytes)
        })
    }

    /// Adds the smaller levels and the metadata.
    pub fn finish(&self) -> Result<()> {
        let (header, mut level) = (&self.full.header, self.full.described()?);
        let mut count = 1;
        while count == 1 || "YX".chars().any(|axis| level.header().extent(axis) > SMALLEST_SIDE) {
            level = halved(&level, self.group.join(count.to_string()))?;
            count += 1;
        }
        let dataset = |level: u32| {
            let factor = |axis| if "YX".contains(axis) { (1u64 << level) as f64 } else { 1.0 };
            let size = |axis| header.spacing_along(axis).unwrap_or(1.0) * factor(axis);
            let scale =
                json!({"type": "scale", "scale": Vec::from_iter(header.axes.chars().map(size))});
            json!({"path": level.to_string(), "coordinateTransformations": [scale]})
        };
        let axes: Vec<_> = header.axes.chars().map(|axis| describe_axis(axis, header)).collect();
        let datasets: Vec<_> = (0..count).map(dataset).collect();
        let pyramid =
            json!({"version": "0.4", "name": self.name, "axes": axes, "datasets": datasets});
        write_json(&self.group.join(".zgroup"), &json!({"zarr_format": 2}))?;
        write_json(&self.group.join(".zattrs"), &json!({"multiscales": [pyramid]}))
    }
}

/// Every second pixel makes the next level, so that labels stay labels.
fn halved(larger: &Stored, folder: PathBuf) -> Result<Stored> {
    let (header, plane) = (larger.header(), larger.header().shape.len() - 2);
    let half = |(axis, length): (char, usize)| {
        (axis, if "YX".contains(axis) { length.div_ceil(2) } else { length })
    };
    let level = Level::new(folder, header.with_axes(header.lengths().map(half)));
    // Four larger chunks are decoded for each.
    level.for_each_chunk(&whole(&level.header.shape), 8, |path, part| {
        let mut region = part.to_vec();
        region[plane..].iter_mut().for_each(|range| *range = 2 * range.start..2 * range.end - 1);
        let mut layout = Strided::dense(&shape_of(&region), header.dtype.size());
        let mut bytes = HostBytes::zeroed(layout.len_from(0))?;
        larger.read_region(&region, &mut bytes)?;
        layout.shape = shape_of(part);
        layout.strides[plane..].iter_mut().for_each(|stride| *stride *= 2);
        level.write_chunk(path, &layout, &bytes)
    })?;
    level.described()
}

impl Level {
    fn new(folder: PathBuf, header: Header) -> Self {
        let side = |(axis, length): (char, usize)| match axis {
            'Z' => length.min(16),
            'Y' | 'X' => length.min(if header.extent('Z') > 1 { 256 } else { 1024 }),
            _ => 1,
        };
        Self { folder, sides: header.lengths().map(side).collect(), header }
    }

    /// Calls `visit` on all threads with the file and the box of each chunk in a region. It may
    /// hold so many `copies` of a chunk.
    fn for_each_chunk(
        &self,
        region: &Region,
        copies: usize,
        visit: impl Fn(&Path, &Region) -> Result<()> + Sync,
    ) -> Result<()> {
        let spans = region
            .iter()
            .zip(&self.sides)
            .map(|(range, &side)| range.start / side..range.end.div_ceil(side));
        let spans: Vec<_> = spans.collect();
        let chunk = |number| {
            let place = position_in(&spans, number);
            let range = |axis: usize| {
                let side = self.sides[axis];
                place[axis] * side..self.header.shape[axis].min((place[axis] + 1) * side)
            };
            let path = place.iter().fold(self.folder.clone(), |path, at| path.join(at.to_string()));
            interrupt::check()?;
            visit(&path, &Vec::from_iter((0..place.len()).map(range)))
        };
        let bytes = Strided::dense(&self.sides, self.header.dtype.size()).len_from(0);
        let (count, at_once) =
            (shape_of(&spans).iter().product(), BYTES_AT_ONCE.div_ceil(copies * bytes));
        (0..count).step_by(at_once).try_for_each(|first| {
            threads::parallel(|| {
                (first..usize::min(count, first + at_once)).into_par_iter().try_for_each(chunk)
            })?
        })
    }

    fn write_chunk(&self, path: &Path, part: &Strided, data: &[u8]) -> Result<()> {
        let chunk = Strided::dense(&self.sides, part.size);
        let mut bytes = HostBytes::zeroed(chunk.len_from(0))?;
        part.copy(data, &chunk.cut(&whole(&part.shape)), &mut bytes);
        atomically(|| fs::create_dir_all(path.parent().unwrap_or(&self.folder)))?;
        let mut encoder = ZlibEncoder::new(File::create(path)?, Compression::new(2));
        encoder.write_all(&bytes)?;
        Ok(encoder.try_finish()?)
    }

    /// Writes its metadata, and opens it.
    fn described(&self) -> Result<Stored> {
        let Self { folder, header, sides } = self;
        let fill = if header.dtype == voxmill_base::DType::Bool { json!(false) } else { json!(0) };
        let array = json!({
            "zarr_format": 2, "shape": header.shape, "chunks": sides, "dtype": numpy_code(header.dtype),
            "compressor": {"id": "zlib", "level": 2}, "fill_value": fill, "order": "C", "filters": null,
            "dimension_separator": "/",
        });
        write_json(&folder.join(".zarray"), &array)?;
        array::stored(folder, Metadata::version_2(&array, &Value::Null)?, header.clone())
    }
}

fn describe_axis(axis: char, header: &Header) -> Value {
    let kind = match axis {
        'T' => "time",
        'C' => "channel",
        _ => "space",
    };
    let mut description = json!({"name": axis.to_ascii_lowercase().to_string(), "type": kind});
    if let (Some(unit), "space") = (header.unit.as_deref().and_then(canonical_unit), kind) {
        description["unit"] = Value::from(match unit {
            "pm" => "picometer",
            "nm" => "nanometer",
            "um" => "micrometer",
            "mm" => "millimeter",
            "cm" => "centimeter",
            "m" => "meter",
            other => other,
        });
    }
    description
}

fn write_json(path: &Path, json: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{json:#}\n"))?)
}
