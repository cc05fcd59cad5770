//! The label that ImageJ shows above each plane, which is where it keeps channel names.
//!
//! One tag holds blocks of several kinds and another their lengths. The first block lists the kinds.

use crate::Header;
use crate::tiff::directory::{Directory, DirectoryReader};
use tiff::tags::{ByteOrder, Tag};

pub(in crate::tiff) const LENGTHS: Tag = Tag::Unknown(50838);
pub(in crate::tiff) const BLOCKS: Tag = Tag::Unknown(50839);
const MAGIC: u32 = u32::from_be_bytes(*b"IJIJ");
const LABELS: u32 = u32::from_be_bytes(*b"labl");

/// The first line of each plane's label.
pub(super) fn read(reader: &mut DirectoryReader, directory: &Directory) -> Option<Vec<String>> {
    let lengths = reader.numbers(directory, LENGTHS).ok()?;
    let bytes = reader.bytes(directory, BLOCKS).ok()?;
    let is_little = reader.flavour.byte_order == ByteOrder::LittleEndian;
    let word = if is_little { u32::from_le_bytes } else { u32::from_be_bytes };
    let code = if is_little { u16::from_le_bytes } else { u16::from_be_bytes };
    let mut rest = &bytes[..];
    let mut blocks = lengths.iter().map_while(|&len| rest.split_off(..usize::try_from(len).ok()?));
    let words = Vec::from_iter(blocks.next()?.as_chunks().0.iter().copied().map(word));
    let kinds = words.strip_prefix(&[MAGIC])?.as_chunks::<2>().0;
    let place = kinds.iter().position(|kind| kind[0] == LABELS)?;
    let before = kinds[..place].iter().map(|kind| kind[1] as usize).sum();
    let labels = blocks.skip(before).take(kinds[place][1] as usize).map(|block| {
        let codes = Vec::from_iter(block.as_chunks().0.iter().copied().map(code));
        String::from_utf16_lossy(&codes).lines().next().unwrap_or_default().to_owned()
    });
    Some(labels.collect())
}

/// The label that all planes of each channel share, in an image whose planes run along `outer`.
pub(super) fn channel_names(labels: &[String], outer: &[(char, usize)]) -> Option<Vec<String>> {
    let mut from_channels = outer.iter().skip_while(|axis| axis.0 != 'C').map(|axis| axis.1);
    let (count, stride) = (from_channels.next().unwrap_or(1), from_channels.product::<usize>());
    // The label of a lone plane is where it came from.
    if labels.len() < 2 {
        return None;
    }
    let names = (0..count).map(|channel| labels.get(channel * stride).cloned());
    let names: Vec<_> = names.collect::<Option<_>>()?;
    let fits = |(plane, label): (usize, &String)| {
        label.is_empty() && count > 1 || *label == names[plane / stride % count]
    };
    // Bio-Formats labels planes with their place, as in `c:1/3 - scan.czi`.
    let is_place = |name: &String| name.starts_with("c:");
    let has_names = names.iter().any(|name| !name.is_empty()) && !names.iter().any(is_place);
    (has_names && labels.iter().enumerate().all(fits)).then_some(names)
}

/// The blocks that label each plane of an image with its channel's name, in native byte order.
pub(in crate::tiff) fn blocks(image: &Header) -> Option<Vec<Vec<u8>>> {
    let names = image.channels.as_ref()?;
    let outer = || image.lengths().filter(|axis| "TZC".contains(axis.0));
    let planes: usize = outer().map(|axis| axis.1).product();
    let stride: usize = outer().skip_while(|axis| axis.0 != 'C').skip(1).map(|it| it.1).product();
    let kinds = [MAGIC, LABELS, planes.try_into().ok()?].map(u32::to_ne_bytes).concat();
    let labels = (0..planes).map(|plane| {
        names[plane / stride % names.len()].encode_utf16().flat_map(u16::to_ne_bytes).collect()
    });
    Some([kinds].into_iter().chain(labels).collect())
}
