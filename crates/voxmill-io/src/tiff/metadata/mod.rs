//! What a file's pages mean: their series, axes and order, and the voxel size.

pub(super) mod imagej;
mod metaseries;
pub(super) mod ome;
mod resolution;
mod shaped;
pub(super) mod slice_labels;
mod time;

use super::catalogue::{Entry, grouped};
use super::directory::DirectoryReader;
use crate::Header;
use crate::calibration::Calibration;
use crate::image::{Axes, UNKNOWN};
use resolution::Resolution;
use std::collections::HashSet;
use voxmill_base::{DType, Error, Result, error};

/// An image made of a file's pages.
pub(super) struct Stack<'a> {
    pub about: About,
    /// A page for each plane, or one whose pixels all the planes follow.
    pub entries: Vec<&'a Entry>,
}

/// What a file says about an image.
#[derive(Clone, Default)]
pub(super) struct About {
    pub name: Option<String>,
    pub axes: Axes,
    pub calibration: Calibration,
    pub channels: Option<Vec<String>>,
    /// In seconds.
    pub interval: Option<f64>,
}

impl About {
    pub(super) fn header(&self, dtype: DType) -> Result<Header> {
        let header = Header::new(dtype, self.axes.clone(), &self.calibration)?;
        let channels = self.channels.clone().filter(|all| all.iter().any(|it| !it.is_empty()));
        Ok(Header { channels, interval: self.interval, ..header })
    }
}

/// The kind of TIFF and its images, which between them have every page.
pub(super) fn describe<'a>(
    reader: &mut DirectoryReader,
    entries: &'a [Entry],
) -> Result<(&'static str, Vec<Stack<'a>>)> {
    let texts = reader.descriptions(&entries[0].directory)?;
    let (format, mut stacks) = match texts.iter().find(|text| ome::describes(text)) {
        Some(xml) => ("OME-TIFF", ome::read(xml, entries)?),
        None if texts.iter().any(|text| imagej::describes(text)) => ("ImageJ TIFF", vec![]),
        None => ("TIFF", vec![]),
    };
    for stack in stacks.iter_mut().filter(|stack| stack.about.calibration.x.is_none()) {
        let plane = Resolution::read(reader, &stack.entries[0].directory)?.calibration();
        stack.about.calibration = Calibration { z: stack.about.calibration.z.take(), ..plane };
    }
    let numbers = stacks.iter().flat_map(|stack| &stack.entries).map(|entry| entry.page.number);
    let (taken, described): (HashSet<_>, _) = (numbers.collect(), stacks.len());
    let others = entries.iter().filter(|entry| !taken.contains(&entry.page.number));
    for group in grouped(others, |entry| (entry.page.plane, entry.is_nested.into())) {
        let mut rest = &group[..];
        while !rest.is_empty() {
            let stack = first_stack(reader, rest)?;
            rest = &rest[stack.entries.len()..];
            stacks.push(stack);
        }
    }
    stacks[described..].sort_by_key(|stack| stack.entries[0].page.number);
    Ok((format, stacks))
}

/// The image that some pages of one shape start with.
fn first_stack<'a>(reader: &mut DirectoryReader, pages: &[&'a Entry]) -> Result<Stack<'a>> {
    let texts = reader.descriptions(&pages[0].directory)?;
    let resolution = Resolution::read(reader, &pages[0].directory)?;
    if let Some(text) = texts.iter().find(|text| imagej::describes(text)) {
        let labels = slice_labels::read(reader, &pages[0].directory).unwrap_or_default();
        return imagej::read(text, &resolution, &labels, pages);
    }
    let stated = texts.iter().find_map(|text| metaseries::calibration(text));
    let calibration = stated.unwrap_or_else(|| resolution.calibration());
    match texts.iter().find_map(|text| shaped::read(text, pages).transpose()) {
        Some(stack) => stack.map(|it| Stack { about: About { calibration, ..it.about }, ..it }),
        None => {
            let axes = stacked([(UNKNOWN, pages.len())], pages[0]);
            let about = About { axes, calibration, ..About::default() };
            Ok(Stack { about, entries: pages.to_vec() })
        }
    }
}

/// The `outer` axes that are longer than 1, and then those of a page.
fn stacked(outer: impl IntoIterator<Item = (char, usize)>, page: &Entry) -> Axes {
    outer.into_iter().filter(|&(_, length)| length > 1).chain(page.page.plane.axes()).collect()
}

fn too_few_pages(planes: usize, pages: usize) -> Error {
    error!(Format, "is incomplete: it describes {planes} planes but has {pages} pages")
}
