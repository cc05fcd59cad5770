//! Images whose planes lie in several files, or were not all acquired.
//!
//! Files are opened as they are read, since a process may keep only so many open.

use super::catalogue::Catalogue;
use super::directory::DirectoryReader;
use super::metadata::About;
use super::page::{Page, Plane};
use super::pixels::{self, read_page};
use crate::image::Axes;
use crate::source::{Source, damaged, too_large};
use crate::{Series, raw};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use voxmill_base::boxes::{Region, Strided, position_in, product, whole};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Error, Result, error, lock};

/// An acquisition that stopped early may lack many planes, but a header that claims more is wrong.
const MOST_ABSENT: usize = 1 << 20;

/// Each full-size page of a file, followed by its smaller copies.
type Pyramids = Arc<Vec<Vec<Arc<Page>>>>;

/// One file of a data set.
pub(super) struct Member {
    pub path: PathBuf,
    pyramids: Mutex<Option<Pyramids>>,
}

impl Member {
    pub(super) fn new(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, pyramids: Mutex::default() })
    }

    /// One whose pages have been read already.
    pub(super) fn catalogued(path: &Path, catalogue: &Catalogue) -> Arc<Self> {
        Arc::new(Self { path: path.into(), pyramids: Mutex::new(Some(pyramids_of(catalogue))) })
    }

    fn name(&self) -> &Path {
        Path::new(self.path.file_name().unwrap_or_default())
    }

    pub(super) fn open(&self) -> Result<Source> {
        let source = Source::open_if_present(&self.path).map_err(|it| it.in_file(self.name()))?;
        source.ok_or_else(|| self.missing())
    }

    pub(super) fn missing(&self) -> Error {
        error!(NotFound, "spans several files, and {} is missing", self.name().display())
    }

    /// The full-size pages from the one with some number on, which are none if it is absent.
    pub(super) fn pages_from<T>(
        &self,
        number: usize,
        look: impl FnOnce(&[Vec<Arc<Page>>]) -> T,
    ) -> Result<T> {
        let pyramids = match &mut *lock(&self.pyramids) {
            Some(pyramids) => pyramids.clone(),
            unread => {
                let source = self.open()?;
                let catalogue = Catalogue::read(&mut DirectoryReader::open(&source)?)?;
                unread.insert(pyramids_of(&catalogue)).clone()
            }
        };
        let first = pyramids.binary_search_by_key(&number, |pages| pages[0].number);
        Ok(look(first.map_or(&[], |first| &pyramids[first..])))
    }
}

fn pyramids_of(catalogue: &Catalogue) -> Pyramids {
    let pyramids = catalogue.entries.iter().map(|entry| {
        let mut pages = [std::slice::from_ref(&entry.page), &entry.reduced].concat();
        pages[1..].sort_by_key(|page| std::cmp::Reverse(page.plane.width));
        pages
    });
    Arc::new(pyramids.collect())
}

/// The path of a file that another names. It cannot lead out of that one's folder.
pub(super) fn beside(path: &Path, name: &str) -> PathBuf {
    let parts = Vec::from_iter(name.split(['/', '\\']));
    let leaves = parts.iter().any(|part| matches!(*part, "" | "..") || part.contains(':'));
    let mut found = path.parent().unwrap_or(path).to_owned();
    found.extend(&parts[if leaves { parts.len() - 1 } else { 0 }..]);
    found
}

/// Where in its file a plane is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// The page of this number.
    Page(usize),
    /// The page whose directory is at this offset.
    Directory(u64),
    /// Bare little-endian pixels at this offset.
    Pixels(u64),
}

/// Successive planes in successive pages. Only a page's number can start more than one.
pub(super) struct Run {
    pub first: usize,
    pub count: usize,
    pub member: Arc<Member>,
    pub place: Place,
}

impl Run {
    fn read(
        &self,
        step: usize,
        (level, plane): (usize, Plane),
        region: &Region,
        target: &mut [u8],
    ) -> Result<()> {
        let source = self.member.open()?;
        let mut read = || {
            let page = match self.place {
                Place::Page(number) => {
                    self.member.pages_from(number, |pages| pages.get(step)?.get(level).cloned())?
                }
                Place::Directory(offset) => Some(Arc::new(Page::at(&source, offset)?)),
                Place::Pixels(offset) => {
                    let size = plane.dtype.size();
                    let array = Strided::dense(&plane.shape(), size);
                    return raw::read(&source, offset, &array, region, target, &|piece| {
                        if cfg!(target_endian = "big") {
                            crate::samples::swap_bytes(piece, size);
                        }
                    });
                }
            };
            match page {
                Some(page) if page.plane == plane => read_page(&source, &page, 0, region, target),
                Some(_) => Err(damaged("its pages and the data set's others differ in size")),
                None => Err(error!(Format, "is incomplete: it lacks a page of its data set")),
            }
        };
        read().map_err(|error| error.in_file(self.member.name()))
    }
}

/// The image whose planes run along `outer`, with a level for each of `planes`, the largest first.
pub(super) fn series(
    about: About,
    outer: &Axes,
    planes: &[Plane],
    mut runs: Vec<Run>,
) -> Result<Series> {
    let outer: Axes = outer.iter().copied().filter(|axis| axis.1 > 1).collect();
    let count = product(&Vec::from_iter(outer.iter().map(|it| it.1))).ok_or_else(too_large)?;
    runs.retain(|run| run.count > 0);
    runs.sort_by_key(|run| run.first);
    let present: usize = runs.iter().map(|run| run.count).sum();
    if count - present > MOST_ABSENT {
        return Err(error!(Format, "is incomplete: it describes {count} planes but has {present}"));
    }
    let about = About { axes: [outer.clone(), planes[0].axes()].concat(), ..about };
    let (runs, mut levels) = (Arc::new(runs), Vec::new());
    for (level, &plane) in planes.iter().enumerate() {
        let Some(about) = about.reduced(planes[0], plane)? else { continue };
        let (runs, outer) = (runs.clone(), outer.clone());
        let read = move |index: usize, region: &Region, target: &mut [u8]| match runs
            [..runs.partition_point(|run| run.first <= index)]
            .last()
        {
            Some(run) if index - run.first < run.count => {
                run.read(index - run.first, (level, plane), region, target)
            }
            _ => Err(absent(&outer, &runs, index)),
        };
        let image = pixels::of_planes(about.header(plane.dtype)?, plane, read);
        levels.push(image.stating(about.calibration));
    }
    Ok(Series { name: about.name, levels })
}

/// Names the first absent plane of the gap that holds `index`, whichever thread meets it.
fn absent(outer: &Axes, runs: &[Run], index: usize) -> Error {
    let before = runs.iter().rfind(|run| run.first <= index);
    let index = before.map_or(0, |run| run.first + run.count);
    let position = position_in(&whole(&Vec::from_iter(outer.iter().map(|it| it.1))), index);
    let names = outer.iter().zip(position).map(|(axis, at)| format!("{}={at}", axis.0));
    match Vec::from_iter(names).join(", ") {
        place if place.is_empty() || runs.is_empty() => {
            error!(Format, "is incomplete: it describes an image of which it has no plane")
        }
        place => error!(
            Format,
            "is incomplete: it has no plane at {place}, so choose a region of those that it has"
        ),
    }
}
