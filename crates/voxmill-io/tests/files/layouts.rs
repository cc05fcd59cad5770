//! Small TIFF files whose right answers can be read off their bytes.

use crate::raw_tiff::{RawPage, file};
use crate::{assert_fails, read};
use tiff::tags::Tag;
use voxmill_base::ErrorKind::{Format, Value};

#[track_caller]
fn assert_reads(pages: &[RawPage], axes: &str, shape: &[usize], data: &[u8]) {
    let image = read(&file(pages)).unwrap();
    assert_eq!((&*image.axes, &*image.shape, &*image.data), (axes, shape, data));
}

/// Pages of one pixel, which holds the page's number. The first has the description.
fn numbered_pages(count: u8, description: &str) -> Vec<RawPage> {
    let mut pages: Vec<_> = (0..count).map(|number| RawPage::new(1, 1, &[&[number]])).collect();
    pages[0] = pages[0].clone().described(description);
    pages
}

fn ome(sizes: &str, inside: &str) -> String {
    format!(
        r#"<OME UUID="here"><Image><Pixels DimensionOrder="XYZCT" SizeX="1" SizeY="1" {sizes}>
        {inside}</Pixels></Image></OME>"#
    )
}

#[test]
fn one_imagej_directory_can_stand_for_every_plane() {
    let page = RawPage::new(1, 2, &[&[1, 2, 3, 4, 5, 6]]);
    let whole = page.clone().described("ImageJ=1\nimages=3\nframes=3");
    assert_reads(&[whole], "TYX", &[3, 1, 2], &[1, 2, 3, 4, 5, 6]);
    let too_many = page.described("ImageJ=1\nimages=30");
    assert_fails(read(&file(&[too_many])), Format, "describes 30 planes");
}

#[test]
fn image_depth_is_z() {
    let page = RawPage::new(1, 2, &[&[1, 2], &[3, 4]]).tag(Tag::Unknown(32997), 2);
    assert_reads(std::slice::from_ref(&page), "ZYX", &[2, 1, 2], &[1, 2, 3, 4]);
    assert_reads(&[page.clone(), page], "TZYX", &[2, 2, 1, 2], &[1, 2, 3, 4, 1, 2, 3, 4]);
}

#[test]
fn planar_edge_tiles_lose_their_padding() {
    let tiles: [&[u8]; 4] = [&[1, 2, 0, 0], &[3, 0, 0, 0], &[4, 5, 0, 0], &[6, 0, 0, 0]];
    let page = RawPage::new(1, 3, &tiles).tag(Tag::TileWidth, 2).tag(Tag::TileLength, 2);
    let page = page.tag(Tag::SamplesPerPixel, 2).tag(Tag::PlanarConfiguration, 2);
    assert_reads(&[page], "SYX", &[2, 1, 3], &[1, 2, 3, 4, 5, 6]);
}

#[test]
fn min_is_white_and_palettes_give_stored_values() {
    for photometric in [0, 3] {
        let page =
            RawPage::new(1, 2, &[&[1, 200]]).tag(Tag::PhotometricInterpretation, photometric);
        assert_reads(&[page], "YX", &[1, 2], &[1, 200]);
    }
}

#[test]
fn packed_rows_start_on_a_byte_and_follow_the_fill_order() {
    let page = RawPage::new(2, 3, &[&[0x12, 0x30, 0x45, 0x60]]).tag(Tag::BitsPerSample, 4);
    assert_reads(&[page], "YX", &[2, 3], &[1, 2, 3, 4, 5, 6]);
    let page = RawPage::new(1, 3, &[&[0b011]]).tag(Tag::BitsPerSample, 1).tag(Tag::FillOrder, 2);
    assert_reads(&[page], "YX", &[1, 3], &[1, 1, 0]);
}

#[test]
fn packed_samples_may_be_signed_or_wider_than_32_bits() {
    let page = RawPage::new(1, 2, &[&[0x7f, 0xf8, 0x01]]).tag(Tag::BitsPerSample, 12);
    let signed = read(&file(&[page.tag(Tag::SampleFormat, 2)])).unwrap();
    assert_eq!(signed.data.elements::<i16>(), [2047, -2047]);
    let page = RawPage::new(1, 2, &[&[1, 2, 3, 4, 0x5f, 0, 0, 0, 9]]).tag(Tag::BitsPerSample, 36);
    assert_eq!(read(&file(&[page])).unwrap().data.elements::<u64>(), [0x1020_3045, 0xf_0000_0009]);
}

#[test]
fn only_thumbnails_may_differ_from_the_other_pages() {
    let (large, small) = (RawPage::new(1, 2, &[&[1, 2]]), RawPage::new(1, 1, &[&[9]]));
    let thumbnail = small.clone().tag(Tag::NewSubfileType, 1);
    assert_reads(&[thumbnail, large.clone(), large.clone()], "ZYX", &[2, 1, 2], &[1, 2, 1, 2]);
    assert_fails(read(&file(&[large, small])), Value, "1 (YX 1x1 uint8)");
}

#[test]
fn a_description_must_account_for_every_page() {
    let three = [
        "ImageJ=1\nimages=3\nslices=3",
        r#"{"shape": [3, 1, 1]}"#,
        &ome(r#"SizeZ="3" SizeC="1" SizeT="1""#, ""),
    ];
    for description in three {
        assert_reads(&numbered_pages(3, description), "ZYX", &[3, 1, 1], &[0, 1, 2]);
        assert_fails(read(&file(&numbered_pages(2, description))), Format, "incomplete");
        assert_fails(read(&file(&numbered_pages(4, description))), Value, "several images");
    }
}

#[test]
fn imagej_channels_may_be_the_samples_of_a_pixel() {
    let page = RawPage::new(1, 1, &[&[1, 2, 3]]).tag(Tag::SamplesPerPixel, 3);
    let first = page.clone().described("ImageJ=1\nimages=2\nchannels=3\nframes=2");
    assert_reads(&[first, page], "TYXS", &[2, 1, 1, 3], &[1, 2, 3, 1, 2, 3]);
}

#[test]
fn ome_planes_come_from_the_pages_that_the_metadata_names() {
    let pages = |runs| numbered_pages(4, &ome(r#"SizeZ="2" SizeC="2" SizeT="1""#, runs));
    let shuffled = r#"<TiffData IFD="0" FirstC="1" PlaneCount="2"/><TiffData IFD="3"/>
        <TiffData IFD="2" FirstZ="1"><UUID>here</UUID></TiffData>"#;
    assert_reads(&pages(shuffled), "CZYX", &[2, 2, 1, 1], &[3, 2, 0, 1]);
    for (runs, words) in [
        (r#"<TiffData PlaneCount="3"/>"#, "no plane at C=1, Z=1"),
        (r#"<TiffData PlaneCount="3"/><TiffData IFD="0" FirstZ="1" FirstC="1"/>"#, "one to one"),
        ("<TiffData><UUID>elsewhere</UUID></TiffData>", "several files"),
        ("<ModuloAlongZ/>", "modulo"),
    ] {
        assert_fails(read(&file(&pages(runs))), Format, words);
    }
}

#[test]
fn a_description_may_be_latin_1() {
    let page = RawPage::new(1, 1, &[&[0]]).described(b"ImageJ=1\nunit=\xb5m");
    assert_eq!(read(&file(&[page])).unwrap().unit.as_deref(), Some("um"));
}

#[test]
fn unsupported_features_are_named() {
    for (tag, value, words) in [
        (Tag::Compression, 34887, "LERC"),
        (Tag::Compression, 999, "compression 999"),
        (Tag::SampleFormat, 6, "complex"),
        (Tag::Unknown(34412), 1, "LSM"),
        (Tag::Predictor, 3, "predictor 3"),
        (Tag::PhotometricInterpretation, 6, "subsampled"),
        (Tag::StripOffsets, 0, "sparse"),
    ] {
        assert_fails(read(&file(&[RawPage::new(1, 1, &[&[0]]).tag(tag, value)])), Format, words);
    }
}
