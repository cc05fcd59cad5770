//! Writing uncompressed ImageJ hyperstacks and OME-TIFF.
//!
//! All the directories come first and the pixels follow in one piece, which ImageJ relies on.

use super::head::Head;
use super::metadata::{imagej, ome};
use crate::Header;
use crate::flat::Spread;
use crate::image::AXES;
use tiff::encoder::{TiffKindBig, TiffKindStandard};
use voxmill_base::{DType, Result, bail, error};

/// The size beyond which classic TIFF's offsets overflow.
const CLASSIC_LIMIT: u64 = u32::MAX as u64;

/// For a valid image with at least one pixel.
pub(crate) fn spread(image: &Header, name: &str, force_ome: bool) -> Result<Spread> {
    spread_within(image, name, force_ome, CLASSIC_LIMIT)
}

fn spread_within(image: &Header, name: &str, force_ome: bool, limit: u64) -> Result<Spread> {
    let axes = &image.axes;
    if !axes.contains('Y') || !axes.contains('X') {
        bail!(Value, "TIFF needs the axes Y and X, but axes is {axes:?}");
    }
    let outer = axes.replace(['Y', 'X', 'S'], "");
    let planar = axes.ends_with("SYX");
    let inner = if planar { "SYX" } else { "YXS" };
    let order = outer.chars().chain(inner.chars()).filter_map(|axis| axes.find(axis)).collect();
    let spread = Spread { head: Vec::new(), order, is_packed: image.dtype == DType::Bool };
    let len = spread.body_len(image);

    let pages: usize = outer.chars().map(|axis| image.extent(axis)).product();
    let page_len = (len / pages) as u64;
    let resolution = resolution(image);
    let as_imagej = !force_ome
        && fits_imagej(image)
        && page_len <= limit
        && resolution.is_some() == image.spacing.is_some();
    let mut head = Head {
        image,
        description: match as_imagej {
            true => imagej::description(image),
            false => ome::description(image, name, &outer, planar),
        },
        resolution: resolution.filter(|_| as_imagej),
        planar: planar && image.extent('S') > 1,
        pages,
        page_len,
    };
    // With its terminator the text takes an even length, so what follows is aligned as it must be.
    if head.description.len().is_multiple_of(2) {
        head.description.push('\n');
    }
    let fits_classic = |head: &Vec<u8>| (head.len() + len) as u64 <= limit;
    let encoded = match head.encode::<TiffKindStandard>().ok().filter(fits_classic) {
        Some(encoded) => Ok(encoded),
        // ImageJ does not read BigTIFF: its large stacks have a directory for the first plane only.
        None if as_imagej => Head { pages: 1, ..head }.encode::<TiffKindStandard>(),
        None => head.encode::<TiffKindBig>(),
    };
    let encoded =
        encoded.map_err(|_| error!(Value, "the shape {:?} is too large for TIFF", image.shape))?;
    Ok(Spread { head: encoded, ..spread })
}

fn fits_imagej(image: &Header) -> bool {
    let in_order = AXES.chars().filter(|&axis| image.axes.contains(axis)).eq(image.axes.chars());
    let pixel = (image.dtype, image.extent('S'));
    in_order && matches!(pixel, (DType::U8, 1 | 3) | (DType::U16 | DType::F32, 1))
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
