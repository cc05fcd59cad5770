//! A zip of ImageJ's ROI files, as its ROI manager saves one. Their numbers are big-endian.

use super::{Kind, Outlines, Shape};
use crate::Result;
use crate::ops::measure::outlines::{Outline, Ring};
use std::io::{self, Cursor, Write};
use voxmill_base::interrupt;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const VERSION: i16 = 228;
/// The size of the header before the coordinates, and of the one after them.
const HEADER: usize = 64;
/// Types of ROI. A composite one is a rectangle with a path.
const RECTANGLE: u8 = 1;
const TRACED: u8 = 8;
/// The steps of a path.
const MOVE: f32 = 0.0;
const LINE: f32 = 1.0;
const CLOSE: f32 = 4.0;

pub(super) fn write(outlines: &Outlines, file: &mut impl Write) -> Result<()> {
    // The writer goes back to each entry's header, which would cost a file several calls an entry.
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for shape in &outlines.shapes {
        interrupt::check()?;
        let parts = match &shape.kind {
            Kind::Plain => [Some((&shape.outline, "")), None],
            Kind::Cell(nucleus) => {
                [nucleus.as_ref().map(|it| (it, "")), Some((&shape.outline, "_cell"))]
            }
        };
        for (outline, ending) in parts.into_iter().flatten() {
            let name = name_of(shape, outlines) + ending;
            zip.start_file(format!("{name}.roi"), options).map_err(io::Error::from)?;
            zip.write_all(&encoded(outline, &name, position_of(shape, outlines)))?;
        }
    }
    Ok(file.write_all(zip.finish().map_err(io::Error::from)?.get_ref())?)
}

fn name_of(shape: &Shape, outlines: &Outlines) -> String {
    let places = [
        shape.channel.map(|it| format!("_c{it}")),
        outlines.is_stack.then(|| format!("_z{}", shape.outline.z)),
        outlines.is_film.then(|| format!("_t{}", shape.frame)),
    ];
    places.into_iter().flatten().fold(shape.outline.label.to_string(), |name, it| name + &it)
}

/// The slice of a plain stack, or else the channel, z and time of a hyperstack. They count from 1,
/// and 0 stands for any.
fn position_of(shape: &Shape, outlines: &Outlines) -> [i32; 4] {
    let channel = shape.channel.filter(|_| outlines.has_channels).map_or(0, |it| it as i32 + 1);
    let z = if outlines.is_stack { shape.outline.z + 1 } else { 0 };
    let time = if outlines.is_film { shape.frame as i32 + 1 } else { 0 };
    match [outlines.has_channels, outlines.is_stack, outlines.is_film].map(u8::from).iter().sum() {
        0u8 | 1 => [channel + z + time, 0, 0, 0],
        _ => [0, channel, z, time],
    }
}

fn encoded(outline: &Outline, name: &str, [slice, channel, z, time]: [i32; 4]) -> Vec<u8> {
    let rings = Vec::from_iter(outline.polygons.iter().flatten());
    let along = |axis: usize| rings.iter().copied().flatten().map(move |it| it[axis]);
    let [left, top] = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
    let [right, bottom] = [0, 1].map(|axis| along(axis).max().unwrap_or(0));
    let short = |value: i32| (value.min(i16::MAX.into()) as i16).to_be_bytes();
    let long = |value: usize| (value as i32).to_be_bytes();

    let mut bytes = vec![0; HEADER];
    put(&mut bytes, 0, b"Iout");
    put(&mut bytes, 4, &VERSION.to_be_bytes());
    put(&mut bytes, 8, [top, left, bottom, right].map(short).as_flattened());
    put(&mut bytes, 56, &slice.to_be_bytes());
    match rings[..] {
        // A polygon's numbers have 16 bits.
        [ring] if right.max(bottom).max(ring.len() as i32) <= i16::MAX.into() => {
            bytes[6] = TRACED;
            put(&mut bytes, 16, &short(ring.len() as i32));
            bytes.extend(along(0).flat_map(|x| short(x - left)));
            bytes.extend(along(1).flat_map(|y| short(y - top)));
        }
        _ => {
            let path = Vec::from_iter(rings.iter().copied().flat_map(path_of));
            bytes[6] = RECTANGLE;
            put(&mut bytes, 36, &long(path.len()));
            bytes.extend(path.into_iter().flat_map(f32::to_be_bytes));
        }
    }
    let second = bytes.len();
    bytes.resize(second + HEADER, 0);
    put(&mut bytes, 60, &long(second));
    put(&mut bytes, second + 4, [channel, z, time].map(i32::to_be_bytes).as_flattened());
    put(&mut bytes, second + 16, [second + HEADER, name.len()].map(long).as_flattened());
    bytes.extend(name.encode_utf16().flat_map(u16::to_be_bytes));
    bytes
}

fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

fn path_of(ring: &Ring) -> impl Iterator<Item = f32> {
    let steps = std::iter::once(MOVE).chain(std::iter::repeat(LINE));
    steps.zip(ring).flat_map(|(step, &[x, y])| [step, x as f32, y as f32]).chain([CLOSE])
}
