//! Bad files give errors: never a panic, a hang or a part of the image.

use crate::raw_tiff::{RawPage, file};
use crate::{assert_fails, noise, read, written};
use std::io::Cursor;
use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffEncoder, colortype};
use tiff::tags::Tag;
use voxmill_base::{DType, ErrorKind};

fn compressed(compression: Compression) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    let encoder = TiffEncoder::new_big(&mut bytes).unwrap();
    let mut encoder = encoder.with_compression(compression).with_predictor(Predictor::Horizontal);
    for _ in 0..2 {
        encoder.write_image::<colortype::Gray16>(7, 5, &Vec::from_iter(0..35)).unwrap();
    }
    bytes.into_inner()
}

fn specimens() -> Vec<Vec<u8>> {
    let mut stack = noise(DType::U16, "ZCYX", &[2, 2, 3, 5]);
    (stack.header.spacing, stack.header.unit) = (Some(vec![2.0, 0.5, 0.5]), Some("um".into()));
    let tiled =
        RawPage::new(3, 3, &[&[7u8; 4][..]; 4]).tag(Tag::TileWidth, 2).tag(Tag::TileLength, 2);
    let volume = tiled.tag(Tag::Unknown(32997), 2).tag(Tag::Unknown(32998), 2);
    vec![
        written("a.tif", &stack).unwrap(),
        written("a.ome.tif", &stack).unwrap(),
        written("a.tif", &noise(DType::Bool, "SYX", &[2, 3, 11])).unwrap(),
        written("a.png", &noise(DType::U16, "YXS", &[3, 5, 2])).unwrap(),
        file(&[volume.tag(Tag::BitsPerSample, 4).described(r#"{"shape": [2, 3, 3]}"#)]),
        compressed(Compression::Lzw),
        compressed(Compression::Packbits),
        compressed(Compression::Deflate(DeflateLevel::Fast)),
    ]
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    for bytes in specimens() {
        read(&bytes).unwrap();
        for len in 4..bytes.len() {
            assert_fails(read(&bytes[..len]), ErrorKind::Format, "truncated");
        }
    }
}

#[test]
fn changed_bytes_give_an_error_or_a_consistent_image() {
    let mut random = fastrand::Rng::with_seed(11);
    for original in specimens() {
        for _ in 0..1000 {
            let mut bytes = original.clone();
            for _ in 0..random.usize(1..4) {
                let values = [0, 1, 2, 255, random.u8(..), random.u8(b'0'..=b'9')];
                bytes[random.usize(..original.len())] = random.choice(values).unwrap();
            }
            match read(&bytes) {
                Ok(image) => image.validate().unwrap(),
                Err(error) => {
                    let expected =
                        matches!(error.kind(), ErrorKind::Format | ErrorKind::OutOfMemory)
                            || error.to_string().contains("several images");
                    assert!(expected && !error.to_string().contains("gave up"), "{error}");
                }
            }
        }
    }
}

#[test]
fn a_deflate_checksum_is_checked() {
    let page = |stream: &[u8]| file(&[RawPage::new(1, 1, &[stream]).tag(Tag::Compression, 8)]);
    let stored_block = |value| [0x78, 1, 1, 1, 0, 0xfe, 0xff, value, 0, 6, 0, 6];
    assert_eq!(*read(&page(&stored_block(5))).unwrap().data, [5]);
    assert_fails(read(&page(&stored_block(4))), ErrorKind::Format, "decompressed");
}

#[test]
fn more_pixels_than_the_file_can_hold_are_refused() {
    for compression in [1, 5, 7, 8, 32773, 50000] {
        let page = RawPage::new(1 << 20, 1 << 20, &[&[0; 64]]).tag(Tag::Compression, compression);
        assert_fails(read(&file(&[page])), ErrorKind::Format, "claims more pixels");
    }
    let beyond_memory = RawPage::new(u32::MAX, u32::MAX, &[&[0]]).tag(Tag::BitsPerSample, 64);
    assert_fails(read(&file(&[beyond_memory])), ErrorKind::OutOfMemory, "claims more pixels");

    let mut header_only = Vec::new();
    png::Encoder::new(&mut header_only, 1 << 20, 1 << 20).write_header().unwrap();
    assert_fails(read(&header_only), ErrorKind::Format, "truncated");
}

#[test]
fn pages_in_a_loop_are_refused() {
    let mut bytes = file(&[RawPage::new(1, 1, &[&[0]])]);
    let last_link = bytes.len() - 4;
    bytes.copy_within(4..8, last_link);
    assert_fails(read(&bytes), ErrorKind::Format, "loop");
}

#[test]
fn what_is_no_image_is_named() {
    let folder = tempfile::tempdir().unwrap();
    assert_fails(voxmill_io::read(folder.path()), ErrorKind::Io, "is a folder");
    assert_fails(voxmill_io::read(&folder.path().join("a.tif")), ErrorKind::NotFound, "no such");
    assert_fails(read(b""), ErrorKind::Format, "empty");
    assert_fails(read(b"II is a numeral"), ErrorKind::Format, "not a TIFF, PNG");
}
