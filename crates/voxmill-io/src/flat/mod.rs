//! The formats that are a header and then one plain array: NPY, NIfTI and MRC, also within gzip,
//! and DeltaVision.

pub(crate) mod deltavision;
mod mrc;
mod nifti;
mod npy;
mod surface;

pub(crate) use npy::spread as npy_spread;
pub(crate) use surface::{Spread, Surface};

use crate::decompress::{DEFLATE_EXPANSION, fill, undecodable};
use crate::samples::Element;
use crate::source::{Source, truncated};
use crate::{Contents, Header, Stored, raw};
use flate2::bufread::MultiGzDecoder;
use std::io::{self, Read};
use voxmill_base::boxes::Strided;
use voxmill_base::{DType, HostBytes, Result, Scalar, bail, with_type};

/// Holds any header of these formats.
const HEAD_LEN: u64 = 1 << 14;

/// What a header says.
struct Flat {
    format: &'static str,
    header: Header,
    element: Element,
    offset: u64,
    /// Whether the first axis is the fastest, as in Fortran.
    is_reversed: bool,
    /// A factor and then an offset that turn stored values into the real ones.
    scaling: Option<(f64, f64)>,
}

type Parser = fn(&[u8]) -> Result<Flat>;

fn parser(head: &[u8]) -> Option<Parser> {
    match head {
        _ if npy::recognises(head) => Some(npy::describe),
        _ if nifti::recognises(head) => Some(nifti::describe),
        _ if mrc::recognises(head) => Some(mrc::describe),
        _ => None,
    }
}

pub(crate) fn recognises(head: &[u8]) -> bool {
    parser(head).is_some()
}

fn describe(head: &[u8]) -> Result<Flat> {
    let Some(parser) = parser(head) else {
        bail!(Format, "is gzip data that holds no NIfTI, MRC or NPY image: unpack it first");
    };
    parser(head)
}

pub(crate) fn open(source: Source) -> Result<Contents> {
    describe(&source.read_range(0, source.len().min(HEAD_LEN))?)?.within(source)
}

pub(crate) fn open_gzipped(source: Source) -> Result<Contents> {
    let mut head = Vec::new();
    MultiGzDecoder::new(source.stream())
        .take(HEAD_LEN)
        .read_to_end(&mut head)
        .map_err(undecodable)?;
    let flat = describe(&head)?;
    if flat.offset.saturating_add(flat.header.byte_count()? as u64) / DEFLATE_EXPANSION
        > source.len()
    {
        return Err(truncated());
    }
    flat.contents(|header, offset, element| {
        Stored::decoded_whole(header, move |target| {
            let mut stream = MultiGzDecoder::new(source.stream());
            io::copy(&mut (&mut stream).take(offset), &mut io::sink()).map_err(undecodable)?;
            fill(stream, target).map(|_| element.make_native(target))
        })
    })
}

impl Flat {
    fn new(format: &'static str, header: Header, element: Element, offset: u64) -> Self {
        Self { format, header, element, offset, is_reversed: false, scaling: None }
    }

    /// The image of a file that is not compressed.
    fn within(self, source: Source) -> Result<Contents> {
        source.check_range(self.offset, self.header.byte_count()? as u64)?;
        self.contents(|header, offset, element| {
            let array = Strided::dense(&header.shape, header.dtype.size());
            Stored::new(header, move |region, target| {
                raw::read(&source, offset, &array, region, target, &|it| element.make_native(it))
            })
        })
    }

    /// `stored` reads the array that lies at an offset in C order.
    fn contents(self, stored: impl FnOnce(Header, u64, Element) -> Stored) -> Result<Contents> {
        let Self { format, header, element, offset, is_reversed, scaling } = self;
        let mut as_stored = header.clone();
        if is_reversed {
            as_stored.shape.reverse();
        }
        let mut image = stored(as_stored, offset, element);
        if is_reversed {
            image = with_axes_reversed(image, header);
        }
        image = element.widened(image)?;
        if let Some((factor, offset)) = scaling {
            let dtype = image.header().dtype;
            image = image.converted(DType::F64, move |stored, target| {
                let pairs = stored.chunks_exact(dtype.size()).zip(target.as_chunks_mut().0);
                with_type!(dtype, T => pairs.for_each(|(stored, real)| {
                    let value = T::from_ne_bytes(stored.try_into().unwrap_or_default());
                    *real = (Scalar::from(value).to_f64() * factor + offset).to_ne_bytes();
                }));
            })?;
        }
        Ok(Contents::single(format, image))
    }
}

fn with_axes_reversed(stored: Stored, header: Header) -> Stored {
    let size = header.dtype.size();
    Stored::new(header, move |region, target| {
        let reversed: Vec<_> = region.iter().rev().cloned().collect();
        let mut bytes = HostBytes::zeroed(target.len())?;
        stored.read_region(&reversed, &mut bytes)?;
        let layout = Strided::dense(&voxmill_base::boxes::shape_of(&reversed), size);
        layout.permuted(&Vec::from_iter((0..region.len()).rev())).gather(&bytes, target);
        Ok(())
    })
}

/// A binary header's numbers.
struct Fields<'a> {
    head: &'a [u8],
    is_big_endian: bool,
}

impl Fields<'_> {
    /// The signed number of `size` bytes at an offset.
    fn integer(&self, offset: usize, size: usize) -> Result<i64> {
        let bytes = self.head.get(offset..offset + size).ok_or_else(truncated)?.iter();
        let append = |value: i64, &byte: &u8| value << 8 | i64::from(byte);
        let value =
            if self.is_big_endian { bytes.fold(0, append) } else { bytes.rev().fold(0, append) };
        Ok(value << (64 - 8 * size) >> (64 - 8 * size))
    }

    fn real(&self, offset: usize, size: usize) -> Result<f64> {
        let bits = self.integer(offset, size)?;
        Ok(if size == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) })
    }
}

/// The decimal number that a float32 was made from: 0.1, and not 0.10000000149.
fn as_typed(single: f32) -> f64 {
    single.to_string().parse().unwrap_or(single.into())
}
