//! NIfTI 1 and 2, in one file.

use super::{Fields, Flat, as_typed};
use crate::Header;
use crate::calibration::{Calibration, Length};
use crate::image::{Axes, UNKNOWN};
use crate::samples::Element;
use crate::source::damaged;
use voxmill_base::{DType, Result, bail};

/// Where a version keeps its fields, and how wide they are.
struct Version {
    len: i64,
    magic: usize,
    datatype: usize,
    dim: usize,
    dim_size: usize,
    pixdim: usize,
    real_size: usize,
    units: (usize, usize),
}

/// In both, the voxel sizes are followed by the data's offset, the slope and the intercept.
const VERSIONS: [Version; 2] = [
    Version {
        len: 348,
        magic: 344,
        datatype: 70,
        dim: 40,
        dim_size: 2,
        pixdim: 76,
        real_size: 4,
        units: (123, 1),
    },
    Version {
        len: 540,
        magic: 4,
        datatype: 12,
        dim: 16,
        dim_size: 8,
        pixdim: 104,
        real_size: 8,
        units: (500, 4),
    },
];

fn version(head: &[u8]) -> Option<(&'static Version, Fields<'_>)> {
    let candidates = VERSIONS.iter().flat_map(|version| {
        [false, true].map(|is_big_endian| (version, Fields { head, is_big_endian }))
    });
    candidates.into_iter().find(|(version, fields)| {
        fields.integer(0, 4).is_ok_and(|len| len == version.len)
            && matches!(head.get(version.magic..), Some([b'n', b'+' | b'i', b'1' | b'2', 0, ..]))
    })
}

pub(super) fn recognises(head: &[u8]) -> bool {
    version(head).is_some()
}

pub(super) fn describe(head: &[u8]) -> Result<Flat> {
    let invalid = || damaged("its NIfTI header is invalid");
    let (version, fields) = version(head).ok_or_else(invalid)?;
    if head[version.magic + 1] == b'i' {
        bail!(Format, "is the header of a NIfTI pair (.hdr and .img): save it as one .nii file");
    }
    let (dtype, samples) = element_type(fields.integer(version.datatype, 2)?)?;
    let dim = |index: usize| {
        let length = fields.integer(version.dim + index * version.dim_size, version.dim_size)?;
        usize::try_from(length).ok().filter(|&length| length > 0).ok_or_else(invalid)
    };
    let count @ ..=7 = dim(0)? else { return Err(invalid()) };
    let letters = ['X', 'Y', 'Z', 'T', 'C', UNKNOWN, UNKNOWN];
    let axes = (0..count).rev().map(|index| Ok((letters[index], dim(index + 1)?)));
    let mut axes: Axes = axes.collect::<Result<_>>()?;
    axes.retain(|&axis| axis != (UNKNOWN, 1));
    axes.extend((samples > 1).then_some(('S', samples)));

    let real =
        |index: usize| fields.real(version.pixdim + index * version.real_size, version.real_size);
    let unit = match fields.integer(version.units.0, version.units.1)? & 7 {
        1 => "m",
        2 => "mm",
        3 => "um",
        _ => "",
    };
    let length = |size: f64| {
        Length::new(if version.real_size == 4 { as_typed(size as f32) } else { size }, unit)
    };
    let calibration = Calibration { x: length(real(1)?), y: length(real(2)?), z: length(real(3)?) };
    let offset = match version.real_size {
        4 => real(8)? as i64,
        _ => fields.integer(version.pixdim + 64, 8)?,
    };
    if offset < version.len {
        return Err(invalid());
    }
    let (slope, intercept) = (real(9)?, real(10)?);
    let is_scaled =
        slope.is_finite() && slope != 0.0 && (slope, intercept) != (1.0, 0.0) && samples == 1;
    if is_scaled && (dtype.is_complex() || !intercept.is_finite()) {
        bail!(Format, "NIfTI's scaling by {slope} and {intercept} of {dtype} is not supported");
    }
    let (header, element) =
        (Header::new(dtype, axes, &calibration)?, Element::new(dtype, fields.is_big_endian));
    let scaling = is_scaled.then_some((slope, intercept));
    Ok(Flat { scaling, ..Flat::new("NIfTI", header, element, offset as u64) })
}

/// The type, and how many samples of it a pixel has.
fn element_type(code: i64) -> Result<(DType, usize)> {
    let dtype = match code {
        128 => return Ok((DType::U8, 3)),
        2304 => return Ok((DType::U8, 4)),
        2 => DType::U8,
        4 => DType::I16,
        8 => DType::I32,
        16 => DType::F32,
        32 => DType::C64,
        64 => DType::F64,
        256 => DType::I8,
        512 => DType::U16,
        768 => DType::U32,
        1024 => DType::I64,
        1280 => DType::U64,
        1792 => DType::C128,
        _ => bail!(Format, "NIfTI's data type {code} is not supported"),
    };
    Ok((dtype, 1))
}
