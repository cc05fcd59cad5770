//! ImageJ's, OME's and tifffile's descriptions, on a TIFF file of six small pages.

#![no_main]

use std::io::Cursor;
use tiff::encoder::{TiffEncoder, colortype::Gray8};
use tiff::tags::{Tag, Type};

fn described(description: &[u8]) -> tiff::TiffResult<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes)?;
    for number in 0..6 {
        let mut page = encoder.new_image::<Gray8>(5, 4)?;
        if number == 0 {
            let entry =
                page.encoder().write_entry_bytes(Type::ASCII, &[description, b"\0"].concat())?;
            page.encoder().extend_from(&[(Tag::ImageDescription, entry)].into_iter().collect());
        }
        page.write_data(&[number; 20])?;
    }
    Ok(bytes.into_inner())
}

libfuzzer_sys::fuzz_target!(|description: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, described(description).unwrap()).unwrap();
    let _ = voxmill::io::read(&file);
});
