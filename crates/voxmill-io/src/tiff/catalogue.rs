//! Every page of a file, sorted into images and their smaller copies.

use super::dialect::{Dialect, Role, is_marked_reduced};
use super::directory::{Directory, DirectoryReader};
use super::page::{Page, Plane};
use super::{lsm, ndpi};
use crate::source::damaged;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tiff::tags::Tag;
use voxmill_base::Result;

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
    pub(super) fn read(reader: &mut DirectoryReader) -> Result<Self> {
        let chain = read_chain(reader)?;
        // A file of thumbnails alone is one level cut from a pyramid.
        let has_full = chain.iter().any(|&(_, role)| role == Role::Full);
        let (mut entries, mut nested, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        let count = chain.len();
        for (number, (directory, role)) in chain.into_iter().enumerate() {
            if role == Role::Ancillary && has_full {
                continue;
            }
            // A thumbnail that cannot be read is no reason to refuse the image.
            let page = Page::read(reader, &directory, number).map(Arc::new);
            if role == Role::Reduced && has_full {
                copies.extend(page);
                continue;
            }
            let (page, mut reduced) = (page?, Vec::new());
            for offset in reader.numbers(&directory, Tag::SubIfd)? {
                let directory = reader.directory(offset)?;
                let child = Page::read(reader, &directory, count + nested.len()).map(Arc::new);
                if is_marked_reduced(reader, &directory)? {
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

/// Every top-level directory, as TIFF would have it.
fn read_chain(reader: &mut DirectoryReader) -> Result<Vec<(Directory, Role)>> {
    let (mut chain, mut seen) = (Vec::<(Directory, Role)>::new(), HashSet::new());
    let mut offset = reader.first_offset()?;
    while offset != 0 {
        if !seen.insert(offset) {
            return Err(damaged("its pages form a loop"));
        }
        let mut directory = reader.directory(offset)?;
        offset = directory.next;
        if chain.is_empty() {
            reader.is_from_tifffile =
                reader.text(&directory, Tag::Software).starts_with("tifffile");
            reader.dialect = Dialect::of(reader, &directory)?;
        }
        let first = chain.first().map_or(&directory, |first| &first.0);
        let role = reader.dialect.role(reader, &directory, first)?;
        if reader.dialect == Dialect::Ndpi && role != Role::Ancillary {
            ndpi::tile(reader, &mut directory)?;
        }
        chain.push((directory, role));
    }
    if reader.dialect == Dialect::Lsm {
        let full = chain.iter_mut().filter(|it| it.1 == Role::Full);
        lsm::repair(reader, &mut Vec::from_iter(full.map(|it| &mut it.0)))?;
    }
    Ok(chain)
}
