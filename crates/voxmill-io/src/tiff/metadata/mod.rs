//! What a file's pages mean: their series, axes and order, and the voxel size.

mod exposures;
pub(super) mod imagej;
mod metaseries;
pub(super) mod ome;
pub(super) mod qptiff;
mod resolution;
pub(super) mod scanimage;
mod shaped;
pub(super) mod slice_labels;
pub(super) mod stk;
pub(super) mod svs;
pub(super) mod time;

pub(super) use resolution::Resolution;

use super::catalogue::{Catalogue, Entry, grouped};
use super::dialect::Dialect;
use super::directory::DirectoryReader;
use super::page::Plane;
use super::pixels::places_of_page_axes;
use super::{lsm, ndpi};
use crate::calibration::Calibration;
use crate::image::{Axes, UNKNOWN};
use crate::source::damaged;
use crate::{Contents, Header};
use std::collections::HashSet;
use std::path::Path;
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

    /// The same at another resolution, where a `small` page stands for each `plane`. `None` for a
    /// copy that differs in more than that, such as a coloured thumbnail.
    pub(super) fn reduced(&self, plane: Plane, small: Plane) -> Result<Option<Self>> {
        let is_copy = Plane { height: plane.height, width: plane.width, ..small } == plane;
        if !is_copy || small.height > plane.height || small.width > plane.width {
            return Ok(None);
        }
        let full = self.header(plane.dtype)?;
        let mut copy = Self { axes: full.lengths().collect(), ..self.clone() };
        let (places, _) = places_of_page_axes(&full.shape, plane.shape());
        for (place, length) in places.into_iter().zip(small.shape()) {
            let Some(axis) = place else { continue };
            let (letter, whole) = copy.axes[axis];
            copy.axes[axis].1 = length;
            copy.calibration = copy.calibration.reduced(letter, whole, length);
        }
        Ok(Some(copy))
    }
}

pub(super) enum Meaning<'a> {
    /// The kind of TIFF and its images.
    Stacks(&'static str, Vec<Stack<'a>>),
    /// The file is a part of this.
    DataSet(Contents),
}

pub(super) fn describe<'a>(
    path: &Path,
    reader: &mut DirectoryReader,
    catalogue: &'a Catalogue,
) -> Result<Meaning<'a>> {
    let pages = &catalogue.entries;
    let (format, stacks) = match reader.dialect {
        Dialect::Standard => return describe_standard(path, reader, catalogue),
        _ if pages.iter().any(|entry| entry.page.plane != pages[0].page.plane) => {
            return Err(damaged("its pages differ in size or type"));
        }
        Dialect::Lsm => ("Zeiss LSM", lsm::read(reader, pages)?),
        Dialect::Ndpi => ("Hamamatsu NDPI", vec![ndpi::read(reader, pages)?]),
        Dialect::Qptiff => ("QPTIFF", vec![qptiff::read(reader, pages)?]),
        Dialect::ScanImage => ("ScanImage TIFF", vec![scanimage::read(reader, pages)?]),
        Dialect::Svs => ("Aperio SVS", vec![svs::read(reader, pages)?]),
    };
    Ok(Meaning::Stacks(format, stacks))
}

/// Pages that the first description leaves out are images of their own.
fn describe_standard<'a>(
    path: &Path,
    reader: &mut DirectoryReader,
    catalogue: &'a Catalogue,
) -> Result<Meaning<'a>> {
    let entries = &catalogue.entries;
    let texts = reader.descriptions(&entries[0].directory)?;
    let says = |describes: fn(&str) -> bool| texts.iter().find(|text| describes(text));
    let (format, mut stacks, ancillary) = match says(ome::describes) {
        Some(xml) => match ome::read(path, xml, catalogue)? {
            ome::Found::Here(stacks, ancillary) => ("OME-TIFF", stacks, ancillary),
            ome::Found::DataSet(contents) => return Ok(Meaning::DataSet(contents)),
        },
        None if says(imagej::describes).is_some() => ("ImageJ TIFF", vec![], vec![]),
        None if says(metaseries::describes).is_some() => ("MetaSeries TIFF", vec![], vec![]),
        None if stk::is_stack(&entries[0].directory) => ("MetaMorph STK", vec![], vec![]),
        None => ("TIFF", vec![], vec![]),
    };
    for stack in stacks.iter_mut().filter(|stack| stack.about.calibration.x.is_none()) {
        let plane = Resolution::read(reader, &stack.entries[0].directory)?.calibration();
        stack.about.calibration = Calibration { z: stack.about.calibration.z.take(), ..plane };
    }
    let numbers = stacks
        .iter()
        .chain(&ancillary)
        .flat_map(|stack| &stack.entries)
        .map(|entry| entry.page.number);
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
    Ok(Meaning::Stacks(format, stacks))
}

/// The image that some pages of one shape start with.
fn first_stack<'a>(reader: &mut DirectoryReader, pages: &[&'a Entry]) -> Result<Stack<'a>> {
    let texts = reader.descriptions(&pages[0].directory)?;
    let resolution = Resolution::read(reader, &pages[0].directory)?;
    if let Some(text) = texts.iter().find(|text| imagej::describes(text)) {
        let labels = slice_labels::read(reader, &pages[0].directory).unwrap_or_default();
        return imagej::read(text, &resolution, &labels, pages);
    }
    if texts.iter().any(|text| metaseries::describes(text)) {
        return metaseries::read(reader, pages, resolution.calibration());
    }
    if pages.len() == 1 && stk::is_stack(&pages[0].directory) {
        return stk::read(reader, pages[0]);
    }
    // A program that copies MetaMorph's tags leaves their offsets pointing nowhere.
    let stated = stk::calibration(reader, &pages[0].directory).ok().flatten();
    let calibration = stated.unwrap_or_else(|| resolution.calibration());
    let shaped = texts.iter().find_map(|text| shaped::read(text, pages).transpose()).transpose()?;
    // Planes that were appended one at a time are each described as a whole image.
    let is_appended = |stack: &Stack| {
        stack.entries.len() < pages.len()
            && stack.about.name.is_none()
            && stack.about.axes == pages[0].page.plane.axes()
    };
    let count = match shaped {
        Some(stack) if !is_appended(&stack) => {
            return Ok(Stack { about: About { calibration, ..stack.about }, ..stack });
        }
        Some(_) => {
            let is_alike = |page: &&&Entry| {
                reader.descriptions(&page.directory).is_ok_and(|other| other == texts)
            };
            pages.iter().take_while(is_alike).count().max(1)
        }
        None => pages.len(),
    };
    let axes = stacked([(UNKNOWN, count)], pages[0]);
    let about = About { axes, calibration, ..About::default() };
    Ok(Stack { about, entries: pages[..count].to_vec() })
}

/// The `outer` axes that are longer than 1, and then those of a page.
pub(super) fn stacked(outer: impl IntoIterator<Item = (char, usize)>, page: &Entry) -> Axes {
    outer.into_iter().filter(|&(_, length)| length > 1).chain(page.page.plane.axes()).collect()
}

pub(super) fn too_few_pages(planes: usize, pages: usize) -> Error {
    error!(Format, "is incomplete: it describes {planes} planes but has {pages} pages")
}
