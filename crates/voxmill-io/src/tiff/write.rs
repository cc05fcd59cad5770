//! Writing ImageJ hyperstacks and OME-TIFF.
//!
//! Without compression all the directories come first and the pixels follow in one piece, which
//! ImageJ relies on.

use super::head::{HEADER_LEN, Head};
use super::metadata::{imagej, ome};
use crate::Header;
use crate::calibration::canonical_unit;
use crate::flat::Spread;
use voxmill_base::{DType, Error, Result, bail, error};

/// The size beyond which classic TIFF's offsets overflow.
pub(super) const CLASSIC_LIMIT: u64 = u32::MAX as u64;

/// For a valid image with at least one pixel.
pub(crate) fn spread(image: &Header, name: &str, force_ome: bool) -> Result<Spread> {
    spread_within(image, name, force_ome, CLASSIC_LIMIT)
}

fn spread_within(image: &Header, name: &str, force_ome: bool, limit: u64) -> Result<Spread> {
    let spread =
        Spread { head: Vec::new(), order: order(image)?, is_packed: image.dtype == DType::Bool };
    let (len, pages) = (spread.body_len(image) as u64, page_count(image));
    let force_ome = force_ome || len / pages as u64 > limit;
    let head = head(image, name, force_ome);
    let strips = if head.planar { image.extent('S') } else { 1 };
    let strip_len = len / (pages * strips) as u64;
    let encode = |head: &Head, pages: usize| {
        let directories = |start: u64| {
            let strip = |index| start + index * strip_len..start + (index + 1) * strip_len;
            let all: Vec<_> = (0..(pages * strips) as u64).map(strip).collect();
            head.directories(HEADER_LEN, all.chunks(strips))
        };
        // The length does not depend on where the pixels start, so a first pass can measure it.
        let start = (HEADER_LEN + directories(0)?.len() as u64).next_multiple_of(16);
        let mut bytes = [head.header(HEADER_LEN)?, directories(start)?].concat();
        bytes.resize(start as usize, 0);
        Some(bytes)
    };
    let encoded = match encode(&head, pages).filter(|bytes| bytes.len() as u64 + len <= limit) {
        Some(encoded) => Some(encoded),
        // ImageJ does not read BigTIFF: its large stacks have a directory for the first plane only.
        None if !force_ome && is_hyperstack(image) => {
            encode(&Head { descriptions: vec![imagej::description(image)], ..head }, 1)
        }
        None => encode(&Head { is_big: true, ..head }, pages),
    };
    Ok(Spread { head: encoded.ok_or_else(|| too_large(image))?, ..spread })
}

pub(super) fn too_large(image: &Header) -> Error {
    error!(Value, "the shape {:?} is too large for TIFF", image.shape)
}

/// The image's axes in the file's order.
pub(super) fn order(image: &Header) -> Result<Vec<usize>> {
    let axes = &image.axes;
    if !axes.contains('Y') || !axes.contains('X') {
        bail!(Value, "TIFF needs the axes Y and X, but axes is {axes:?}");
    }
    let inner = if axes.ends_with("SYX") { "SYX" } else { "YXS" };
    Ok((outer_axes(image) + inner).chars().filter_map(|axis| axes.find(axis)).collect())
}

/// Those that the pages run along, the slowest first.
fn outer_axes(image: &Header) -> String {
    image.axes.replace(['Y', 'X', 'S'], "")
}

pub(super) fn page_count(image: &Header) -> usize {
    outer_axes(image).chars().map(|axis| image.extent(axis)).product()
}

/// Whether ImageJ opens such pixels, and its fractions can hold their size.
fn suits_imagej(image: &Header) -> bool {
    let is_rgb = image.dtype == DType::U8 && image.extent('S') == 3 && !image.axes.ends_with("SYX");
    (image.extent('S') == 1 || is_rgb) && resolution(image).is_some() == image.spacing.is_some()
}

/// Whether ImageJ itself could have saved it.
fn is_hyperstack(image: &Header) -> bool {
    suits_imagej(image)
        && imagej::has_its_order(image)
        && matches!(image.dtype, DType::U8 | DType::U16 | DType::F32)
}

/// That of classic TIFF with one uncompressed strip a plane.
pub(super) fn head<'a>(image: &'a Header, name: &str, force_ome: bool) -> Head<'a> {
    let planar = image.axes.ends_with("SYX") && image.extent('S') > 1;
    // In ImageJ's metadata Bio-Formats takes any step for micrometres, finds no channel names, and
    // misreads RGB channels.
    let needs_ome = force_ome
        || !is_hyperstack(image)
        || image.channels.is_some()
        || image.spacing.is_some() && image.unit.as_deref().and_then(canonical_unit) != Some("um")
        || image.extent('S') > 1 && image.extent('C') > 1;
    // Of two descriptions, OME's readers take the first and ImageJ, which knows no OME, the last.
    let descriptions = [
        needs_ome.then(|| ome::description(image, name, &outer_axes(image), planar)),
        suits_imagej(image).then(|| imagej::description(image)),
    ];
    Head {
        image,
        descriptions: descriptions.into_iter().flatten().collect(),
        resolution: resolution(image).filter(|_| suits_imagej(image)),
        planar,
        rows_per_strip: image.extent('Y'),
        is_deflated: false,
        is_big: false,
    }
}

/// Pixels a unit along y and x, if the image is calibrated and fractions can say it.
fn resolution(image: &Header) -> Option<[(u32, u32); 2]> {
    let [.., height, width] = image.spacing.as_ref()?[..] else { return None };
    Some([fraction(1.0 / height)?, fraction(1.0 / width)?])
}

/// The last convergent of the value's continued fraction that fits 32 bits, if it is within 1e-9.
fn fraction(value: f64) -> Option<(u32, u32)> {
    let (mut earlier, mut best, mut rest) = ((0.0, 1.0), (1.0, 0.0), value);
    loop {
        let whole = rest.floor();
        let next = (whole * best.0 + earlier.0, whole * best.1 + earlier.1);
        if !whole.is_finite() || next.0.max(next.1) > f64::from(u32::MAX) {
            let close = (best.0 / best.1 / value - 1.0).abs() < 1e-9;
            return close.then_some((best.0 as u32, best.1 as u32));
        }
        (earlier, best, rest) = (best, next, 1.0 / (rest - whole));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Image;
    use std::io::Cursor;
    use voxmill_base::HostBytes;

    /// The file written as if classic TIFF ended at 1000 bytes, once it has read back unchanged.
    fn written_over_the_limit(dtype: DType, shape: [usize; 3]) -> Vec<u8> {
        let len = shape.iter().product::<usize>() * dtype.size();
        let data = HostBytes::copy_of(&(0..len).map(|at| at as u8).collect::<Vec<_>>()).unwrap();
        let image = Image { header: crate::Header::plain(dtype, &shape).unwrap(), data };
        let mut file = tempfile::NamedTempFile::new().unwrap();
        spread_within(&image, "", false, 1000).unwrap().write(&mut file, &image).unwrap();
        assert_eq!(crate::read(file.path()).unwrap(), image);
        std::fs::read(file).unwrap()
    }

    #[test]
    fn a_large_imagej_stack_is_classic_tiff_with_one_directory() {
        let file = written_over_the_limit(DType::U16, [9, 10, 11]);
        assert!(file[2..4].contains(&42));
        assert!(!tiff::decoder::Decoder::new(Cursor::new(file)).unwrap().more_images());
    }

    #[test]
    fn other_large_images_are_bigtiff() {
        assert!(written_over_the_limit(DType::U32, [9, 10, 11])[2..4].contains(&43));
        assert!(written_over_the_limit(DType::U8, [2, 40, 40])[2..4].contains(&43));
    }

    #[test]
    fn fractions_are_exact_where_they_can_be_and_close_elsewhere() {
        assert_eq!(fraction(2.5), Some((5, 2)));
        assert_eq!([1e10, 1e-10, f64::INFINITY].map(fraction), [None; 3]);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let value = 10f64.powf(random.f64() * 18.0 - 9.0);
            let (above, below) = fraction(value).unwrap();
            assert!((f64::from(above) / f64::from(below) / value - 1.0).abs() < 1e-9, "{value}");
        }
    }
}
