//! The header and directories of a file being written.

use crate::Header;
use std::io::Cursor;
use tiff::TiffResult;
use tiff::encoder::{Rational, TiffEncoder, TiffKind};
use tiff::tags::Tag;
use voxmill_base::DType;

/// All of a file that comes before its pixels.
pub(super) struct Head<'a> {
    pub image: &'a Header,
    pub description: String,
    /// Pixels a unit along y and x, as fractions.
    pub resolution: Option<[(u32, u32); 2]>,
    pub planar: bool,
    pub pages: usize,
    pub page_len: u64,
}

impl Head<'_> {
    pub(super) fn encode<K: TiffKind>(&self) -> TiffResult<Vec<u8>> {
        // The length does not depend on where the pixels start, so a first pass can measure it.
        let start = self.encode_for::<K>(0)?.len().next_multiple_of(16);
        let mut bytes = self.encode_for::<K>(start as u64)?;
        bytes.resize(start, 0);
        Ok(bytes)
    }

    fn encode_for<K: TiffKind>(&self, pixels_start: u64) -> TiffResult<Vec<u8>> {
        let Self { image, planar, page_len, .. } = *self;
        let (height, width) =
            (u32::try_from(image.extent('Y'))?, u32::try_from(image.extent('X'))?);
        let samples = u16::try_from(image.extent('S'))?;
        let for_each_sample = |value: u16| vec![value; samples.into()];
        let bits = if image.dtype == DType::Bool { 1 } else { image.dtype.size() as u16 * 8 };
        let format =
            if image.dtype.is_float() { 3 } else { 1 + u16::from(image.dtype.is_signed_integer()) };
        let rgb = matches!(samples, 3 | 4) && image.dtype != DType::Bool;
        // The fourth sample of a colour is its alpha; any other extra sample has no set meaning.
        let extra_samples = if rgb {
            vec![2u16; usize::from(samples) - 3]
        } else {
            vec![0; usize::from(samples) - 1]
        };
        let strips = if planar { u64::from(samples) } else { 1 };
        let strip_len = page_len / strips;

        let mut bytes = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::<_, K>::new_generic(&mut bytes)?;
        for page in 0..self.pages as u64 {
            let table = |entry: &dyn Fn(u64) -> u64| {
                (0..strips)
                    .map(|strip| K::convert_offset(entry(strip)))
                    .collect::<TiffResult<Vec<_>>>()
            };
            let offsets = table(&|strip| pixels_start + page * page_len + strip * strip_len)?;
            let mut directory = encoder.image_directory()?;
            directory.write_tag(Tag::ImageWidth, width)?;
            directory.write_tag(Tag::ImageLength, height)?;
            directory.write_tag(Tag::BitsPerSample, &for_each_sample(bits)[..])?;
            directory.write_tag(Tag::Compression, 1u16)?;
            directory.write_tag(Tag::PhotometricInterpretation, 1 + u16::from(rgb))?;
            directory.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
            directory.write_tag(Tag::SamplesPerPixel, samples)?;
            directory.write_tag(Tag::RowsPerStrip, height)?;
            directory.write_tag(Tag::StripByteCounts, K::convert_slice(&table(&|_| strip_len)?))?;
            directory.write_tag(Tag::PlanarConfiguration, 1 + u16::from(planar))?;
            directory.write_tag(Tag::SampleFormat, &for_each_sample(format)[..])?;
            if !extra_samples.is_empty() {
                directory.write_tag(Tag::ExtraSamples, &extra_samples[..])?;
            }
            if let Some([y, x]) = self.resolution {
                directory.write_tag(Tag::XResolution, Rational { n: x.0, d: x.1 })?;
                directory.write_tag(Tag::YResolution, Rational { n: y.0, d: y.1 })?;
                directory.write_tag(Tag::ResolutionUnit, 1u16)?;
            }
            if page == 0 {
                directory.write_tag(Tag::ImageDescription, &*self.description)?;
            }
            directory.finish()?;
        }
        Ok(bytes.into_inner())
    }
}
