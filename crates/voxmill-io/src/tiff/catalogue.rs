//! Every page of a file, sorted into images and their smaller copies.

use super::directory::{Directory, DirectoryReader};
use super::page::{Page, Plane};
use crate::formats::needs_converting;
use crate::source::{Source, damaged};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tiff::tags::Tag;
use voxmill_base::Result;

/// MetaMorph's tag with one value for each plane that follows a file's only directory.
const METAMORPH_PLANES: Tag = Tag::Unknown(33629);
/// Zeiss's own account of the axes, without which time points would pass for slices.
const LSM_INFO: Tag = Tag::Unknown(34412);

/// A page at full resolution.
pub(super) struct Entry {
    pub directory: Directory,
    pub page: Arc<Page>,
    /// The smaller copies in its sub-directories.
    pub reduced: Vec<Arc<Page>>,
    /// Whether it lies in another page's sub-directory.
    pub is_nested: bool,
}

pub(super) struct Catalogue {
    /// At least one, in the order of their numbers.
    pub entries: Vec<Entry>,
    /// The smaller copies that are pages of their own.
    pub reduced: Vec<Arc<Page>>,
}

impl Catalogue {
    pub(super) fn read(reader: &mut DirectoryReader, source: &Source) -> Result<Self> {
        let chain = read_chain(reader)?;
        // A file of thumbnails alone is one level cut from a pyramid.
        let has_full = chain.iter().any(|&(_, is_reduced)| !is_reduced);
        let (mut entries, mut nested, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let count = chain.len();
        for (number, (directory, is_copy)) in chain.into_iter().enumerate() {
            if directory.count(METAMORPH_PLANES) > 1 {
                return Err(needs_converting("a MetaMorph STK stack"));
            }
            if directory.count(LSM_INFO) > 0 {
                return Err(needs_converting("a Zeiss LSM file"));
            }
            // A thumbnail that cannot be read is no reason to refuse the image.
            let page = Page::read(reader, &directory, number, source).map(Arc::new);
            if is_copy && has_full {
                copies.extend(page);
                continue;
            }
            let (page, mut reduced) = (page?, Vec::new());
            for offset in reader.numbers(&directory, Tag::SubIfd)? {
                let directory = reader.directory(offset)?;
                let child =
                    Page::read(reader, &directory, count + nested.len(), source).map(Arc::new);
                if is_reduced(reader, &directory)? {
                    reduced.extend(child);
                } else {
                    nested.push(Entry {
                        directory,
                        page: child?,
                        reduced: vec![],
                        is_nested: true,
                    });
                }
            }
            entries.push(Entry { directory, page, reduced, is_nested: false });
        }
        if entries.is_empty() {
            return Err(damaged("it has no page"));
        }
        entries.append(&mut nested);
        Ok(Self { entries, reduced: copies })
    }
}

/// The items that have equal keys, together and in their order.
pub(super) fn grouped<T>(
    items: impl Iterator<Item = T>,
    key: impl Fn(&T) -> (Plane, usize),
) -> Vec<Vec<T>> {
    let (mut groups, mut numbers) = (Vec::new(), HashMap::new());
    for item in items {
        let number = *numbers.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    groups
}

/// Every top-level directory, and whether it is marked as a smaller copy.
fn read_chain(reader: &mut DirectoryReader) -> Result<Vec<(Directory, bool)>> {
    let (mut chain, mut seen) = (Vec::new(), HashSet::new());
    let mut offset = reader.first_offset()?;
    while offset != 0 {
        if !seen.insert(offset) {
            return Err(damaged("its pages form a loop"));
        }
        let directory = reader.directory(offset)?;
        offset = directory.next;
        if chain.is_empty() {
            let software = reader.bytes(&directory, Tag::Software);
            reader.is_from_tifffile = software.is_ok_and(|name| name.starts_with(b"tifffile"));
        }
        let is_reduced = is_reduced(reader, &directory)?;
        chain.push((directory, is_reduced));
    }
    Ok(chain)
}

fn is_reduced(reader: &mut DirectoryReader, directory: &Directory) -> Result<bool> {
    Ok(reader.number(directory, Tag::NewSubfileType)?.is_some_and(|flags| flags & 1 != 0)
        || reader.number(directory, Tag::SubfileType)? == Some(2))
}
