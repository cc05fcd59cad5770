//! Writing OME-Zarr 0.4, the version that most viewers open.

use crate::boxes::{Strided, position_in, whole};
use crate::calibration::canonical_unit;
use crate::samples::numpy_code;
use crate::sink::{put_in_place, resolved, staging_folder};
use crate::{Header, Image};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::Path;
use voxmill_base::{HostBytes, Result, bail, threads};

/// Levels are added until one is at most this many pixels high and wide.
const SMALLEST_SIDE: usize = 64;

pub(crate) fn write(path: &Path, image: &Image, name: &str) -> Result<()> {
    let (header, mut layout) = in_standard_order(image)?;
    let path = resolved(path)?;
    let staging = staging_folder(path.parent().unwrap_or(&path))?;
    let group = staging.path().join("image");
    let (mut datasets, plane) = (Vec::new(), header.shape.len() - 2);
    // Every second pixel makes the next level, so that labels stay labels.
    loop {
        let level = datasets.len();
        write_array(&group.join(level.to_string()), &header, &layout, &image.data)?;
        let factor = |axis| if "YX".contains(axis) { (1u64 << level) as f64 } else { 1.0 };
        let size = |axis| header.spacing_along(axis).unwrap_or(1.0) * factor(axis);
        let scale =
            json!({"type": "scale", "scale": Vec::from_iter(header.axes.chars().map(size))});
        datasets.push(json!({"path": level.to_string(), "coordinateTransformations": [scale]}));
        if level > 0 && layout.shape[plane..].iter().all(|&side| side <= SMALLEST_SIDE) {
            break;
        }
        for axis in [plane, plane + 1] {
            layout.shape[axis] = layout.shape[axis].div_ceil(2);
            layout.strides[axis] *= 2;
        }
    }
    let axes: Vec<_> = header.axes.chars().map(|axis| describe_axis(axis, &header)).collect();
    let pyramid = json!({"version": "0.4", "name": name, "axes": axes, "datasets": datasets});
    write_json(&group.join(".zgroup"), &json!({"zarr_format": 2}))?;
    write_json(&group.join(".zattrs"), &json!({"multiscales": [pyramid]}))?;
    put_in_place(&group, &path)
}

/// The image as the format orders it. It knows no samples, so they become channels.
fn in_standard_order(image: &Image) -> Result<(Header, Strided)> {
    let axes = &image.axes;
    if !axes.contains('Y') || !axes.contains('X') || axes.contains('C') && axes.contains('S') {
        bail!(Value, "OME-Zarr needs the axes Y and X, and at most one of C and S, not {axes:?}");
    }
    let axes = axes.replace('S', "C");
    let order: Vec<_> = "TCZYX".chars().filter_map(|axis| axes.find(axis)).collect();
    let lengths = order.iter().map(|&at| (axes.as_bytes()[at].into(), image.shape[at]));
    Ok((
        image.with_axes(lengths),
        Strided::dense(&image.shape, image.dtype.size()).permuted(&order),
    ))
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

fn write_array(folder: &Path, header: &Header, layout: &Strided, data: &[u8]) -> Result<()> {
    let side = |(axis, &length): (char, &usize)| match axis {
        'Z' => length.min(16),
        'Y' | 'X' => length.min(if header.extent('Z') > 1 { 256 } else { 1024 }),
        _ => 1,
    };
    let sides: Vec<_> = header.axes.chars().zip(&layout.shape).map(side).collect();
    let counts: Vec<_> =
        layout.shape.iter().zip(&sides).map(|(all, one)| all.div_ceil(*one)).collect();
    let (chunk, grid) = (Strided::dense(&sides, layout.size), whole(&counts));
    let write_chunk = |number| -> Result<()> {
        let place = position_in(&grid, number);
        let range = |axis: usize| {
            place[axis] * sides[axis]..layout.shape[axis].min((place[axis] + 1) * sides[axis])
        };
        let part = layout.cut(&Vec::from_iter((0..place.len()).map(range)));
        let mut bytes = HostBytes::zeroed(chunk.len_from(0))?;
        part.copy(data, &chunk.cut(&whole(&part.shape)), &mut bytes);
        let path = place.iter().fold(folder.to_owned(), |path, at| path.join(at.to_string()));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(&bytes)?;
        Ok(fs::write(path, encoder.finish()?)?)
    };
    threads::parallel(|| (0..counts.iter().product()).into_par_iter().try_for_each(write_chunk))??;
    let fill = if header.dtype == voxmill_base::DType::Bool { json!(false) } else { json!(0) };
    let array = json!({
        "zarr_format": 2, "shape": layout.shape, "chunks": sides, "dtype": numpy_code(header.dtype),
        "compressor": {"id": "zlib", "level": 2}, "fill_value": fill, "order": "C", "filters": null,
        "dimension_separator": "/",
    });
    write_json(&folder.join(".zarray"), &array)
}

fn write_json(path: &Path, json: &Value) -> Result<()> {
    Ok(fs::write(path, format!("{json:#}\n"))?)
}
