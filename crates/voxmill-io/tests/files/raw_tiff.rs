//! TIFF files with any tags, valid or not.

use std::io::Cursor;
use tiff::encoder::TiffEncoder;
use tiff::tags::{Tag, Type};

/// An 8-bit grey page, until other tags say otherwise.
#[derive(Clone, Default)]
pub struct RawPage {
    tags: Vec<(Tag, u32)>,
    description: Vec<u8>,
    chunks: Vec<Vec<u8>>,
}

impl RawPage {
    pub fn new(height: u32, width: u32, chunks: &[&[u8]]) -> Self {
        Self { chunks: chunks.iter().map(|chunk| chunk.to_vec()).collect(), ..Self::default() }
            .tag(Tag::ImageLength, height)
            .tag(Tag::ImageWidth, width)
            .tag(Tag::BitsPerSample, 8)
            .tag(Tag::PhotometricInterpretation, 1)
    }

    pub fn tag(mut self, tag: Tag, value: u32) -> Self {
        self.tags.push((tag, value));
        self
    }

    pub fn described(self, text: impl AsRef<[u8]>) -> Self {
        Self { description: [text.as_ref(), b"\0"].concat(), ..self }
    }
}

/// A file in which each page's directory follows its pixels.
pub fn file(pages: &[RawPage]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    for page in pages {
        let mut directory = encoder.image_directory().unwrap();
        let (mut offsets, mut lens) = (Vec::new(), Vec::new());
        for chunk in &page.chunks {
            offsets.push(directory.write_data(&chunk[..]).unwrap() as u32);
            lens.push(chunk.len() as u32);
        }
        let tables = match page.tags.iter().any(|&(tag, _)| tag == Tag::TileWidth) {
            true => [Tag::TileOffsets, Tag::TileByteCounts],
            false => [Tag::StripOffsets, Tag::StripByteCounts],
        };
        directory.write_tag(tables[0], &offsets[..]).unwrap();
        directory.write_tag(tables[1], &lens[..]).unwrap();
        for &(tag, value) in &page.tags {
            directory.write_tag(tag, value).unwrap();
        }
        if !page.description.is_empty() {
            let entry = directory.write_entry_bytes(Type::ASCII, &page.description).unwrap();
            directory.extend_from(&[(Tag::ImageDescription, entry)].into_iter().collect());
        }
        directory.finish().unwrap();
    }
    bytes.into_inner()
}
