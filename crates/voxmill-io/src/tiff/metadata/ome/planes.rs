//! Finding each plane that OME-XML describes, in its own file or in another.

use super::parse::{Attributes, Described, Document, TiffData, invalid, parse};
use super::{About, Stack, describes, stacked};
use crate::image::Axes;
use crate::source::{Source, damaged, too_large};
use crate::tiff::catalogue::{Catalogue, Entry};
use crate::tiff::data_set::{self, Member, Place, Run, beside};
use crate::tiff::directory::DirectoryReader;
use crate::tiff::page::Plane;
use crate::tiff::record::text_of;
use crate::{Contents, Series};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::boxes::product;
use voxmill_base::{DType, Error, Result, bail, error};

/// What Bio-Formats calls the pictures that come with a slide.
const ANCILLARY: [&str; 6] =
    ["label", "label image", "macro", "macro image", "overview", "thumbnail"];
/// No page takes fewer bytes of a file.
const SMALLEST_PAGE: u64 = 32;

pub(in crate::tiff) enum Found<'a> {
    /// The file holds all of its images. Those that are no series come second.
    Here(Vec<Stack<'a>>, Vec<Stack<'a>>),
    DataSet(Contents),
}

pub(in crate::tiff) fn read<'a>(
    path: &Path,
    xml: &str,
    catalogue: &'a Catalogue,
) -> Result<Found<'a>> {
    let document = parse(xml)?;
    if let Some(name) = &document.metadata_file {
        return open_metadata_file(&beside(path, name), Some(path)).map(Found::DataSet);
    }
    let mut files = Files::new(path, &document, Some(Member::catalogued(path, catalogue)));
    let images = files.locate(&document)?;
    let pages = &catalogue.entries;
    let stacks: Option<Vec<_>> = images.iter().map(|it| it.stack(&files, pages)).collect();
    let Some(stacks) = stacks else { return files.into_contents(images).map(Found::DataSet) };
    let (mut series, mut ancillary) = (Vec::new(), Vec::new());
    for (stack, image) in stacks.into_iter().zip(&images) {
        if image.is_ancillary { &mut ancillary } else { &mut series }.push(stack);
    }
    Ok(Found::Here(series, ancillary))
}

/// Opens a data set by the file that has its XML, alone or in a TIFF. `member` led to it.
pub(in crate::tiff) fn open_metadata_file(path: &Path, member: Option<&Path>) -> Result<Contents> {
    let file = Member::new(path.to_owned());
    let source = file.open()?;
    let is_tiff = matches!(source.read_range(0, 2)?[..], [b'I', b'I'] | [b'M', b'M']);
    let xml = match is_tiff {
        true => description_in(&source)?,
        false => text_of(&source.read_range(0, source.len())?),
    };
    let document = parse(&xml)?;
    let mut files = Files::new(path, &document, is_tiff.then_some(file));
    let images = files.locate(&document)?;
    if let Some(name) = member.and_then(Path::file_name)
        && !files.members.keys().any(|known| known.file_name() == Some(name))
    {
        let metadata = Path::new(path.file_name().unwrap_or_default()).display();
        bail!(Format, "is not among the files that {metadata} lists: was it renamed?");
    }
    files.into_contents(images)
}

fn description_in(source: &Source) -> Result<String> {
    let mut reader = DirectoryReader::open(source)?;
    let first = reader.first_offset().and_then(|offset| reader.directory(offset))?;
    let xml = reader.descriptions(&first)?.into_iter().find(|text| describes(text));
    xml.ok_or_else(|| invalid("no image"))
}

/// The files that a document names.
struct Files<'a> {
    /// That of the document.
    path: &'a Path,
    /// The document's own file, unless that has no pages.
    own: Option<Arc<Member>>,
    /// What the document calls its own file, which may have been renamed since.
    own_alias: Option<&'a TiffData>,
    /// Each with its length, unless it is missing.
    members: BTreeMap<PathBuf, (Arc<Member>, Option<u64>)>,
    /// The levels of the images of each size and type, so that not every file need be opened.
    levels: HashMap<[Option<&'a str>; 4], Vec<Plane>>,
}

/// An image with the pages of its planes.
struct Located {
    about: About,
    outer: Axes,
    levels: Vec<Plane>,
    runs: Vec<Run>,
    is_ancillary: bool,
}

impl<'a> Files<'a> {
    fn new(path: &'a Path, document: &'a Document, own: Option<Arc<Member>>) -> Self {
        let runs = || document.images.iter().flat_map(|image| &image.runs);
        let is_candidate = |run: &&TiffData| match &document.uuid {
            Some(_) => run.uuid == document.uuid,
            None => run.uuid.is_some(),
        };
        let names = HashSet::<_>::from_iter(runs().filter(is_candidate).map(|run| &run.file));
        let own_alias = runs().find(is_candidate).filter(|_| names.len() == 1);
        Self { path, own, own_alias, members: BTreeMap::new(), levels: HashMap::new() }
    }

    fn is_own(&self, member: &Arc<Member>) -> bool {
        self.own.as_ref().is_some_and(|own| Arc::ptr_eq(own, member))
    }

    fn member_of(&mut self, run: &TiffData) -> Result<Arc<Member>> {
        let path = run.file.as_ref().map(|name| beside(self.path, name));
        let is_alias =
            self.own_alias.is_some_and(|it| (&it.uuid, &it.file) == (&run.uuid, &run.file));
        let is_own = run.uuid.is_none() || is_alias || path.as_deref() == Some(self.path);
        let member = match (self.own.clone().filter(|_| is_own), path) {
            (Some(own), _) => own,
            (None, Some(path)) => Member::new(path),
            (None, None) => bail!(Format, "spans several files, and does not name them all"),
        };
        let known = self.members.entry(member.path.clone()).or_insert_with(|| {
            let len = member.path.metadata().ok().map(|it| it.len());
            (member, len)
        });
        Ok(known.0.clone())
    }

    fn locate(&mut self, document: &'a Document) -> Result<Vec<Located>> {
        let (mut images, mut next_page) = (Vec::<Located>::new(), 0);
        for described in &document.images {
            let mut image = self.image(described, next_page)?;
            next_page += image.runs.iter().map(|run| run.count).sum::<usize>();
            image.is_ancillary &= !images.is_empty();
            images.push(image);
        }
        let runs = images.iter().flat_map(|image| &image.runs).filter(|run| run.count > 0);
        let mut used =
            Vec::from_iter(runs.map(|run| (Arc::as_ptr(&run.member), page_of(run), run.count)));
        used.sort_unstable();
        if used.windows(2).any(|it| it[0].0 == it[1].0 && it[1].1 - it[0].1 < it[0].2) {
            return Err(misplaced());
        }
        if images.is_empty() { Err(invalid("no image")) } else { Ok(images) }
    }

    /// An image that lists no pages has those from `next_page` on.
    fn image(&mut self, image: &'a Described, next_page: usize) -> Result<Located> {
        let implied = [TiffData::default()];
        let listed =
            if image.runs.is_empty() && self.own.is_some() { &implied } else { &image.runs[..] };
        let starts = listed.iter().map(|run| {
            let first = if image.runs.is_empty() { next_page } else { 0 };
            Ok((self.member_of(run)?, run.attributes.number("IFD")?.unwrap_or(first)))
        });
        let starts: Vec<_> = starts.collect::<Result<_>>()?;
        let levels = self.levels_of(&image.pixels, &starts)?;
        let outer = outer_axes(&image.pixels, levels[0])?;
        let planes = product(&[outer[0].1, outer[1].1, outer[2].1]).ok_or_else(too_large)?;
        let mut runs = Vec::new();
        for (run, (member, page)) in listed.iter().zip(starts) {
            let (first, mut count) = extent(&run.attributes, &outer, planes)?;
            if self.is_own(&member) {
                count = member.pages_from(page, |pages| count.min(pages.len()))?;
            } else if count as u64
                > self.members[&member.path].1.unwrap_or(u32::MAX.into()).div_ceil(SMALLEST_PAGE)
            {
                return Err(invalid("it claims more planes than their file can hold"));
            }
            runs.push(Run { first, count, member, place: Place::Page(page) });
        }
        runs.sort_by_key(|run| (run.first, run.count));
        if runs.windows(2).any(|pair| pair[0].first + pair[0].count > pair[1].first) {
            return Err(misplaced());
        }
        let name = image.name.as_deref().unwrap_or_default().to_lowercase();
        let is_picture = (planes, levels[0].samples, levels[0].dtype) == (1, 3, DType::U8);
        let is_ancillary = is_picture && ANCILLARY.contains(&&*name);
        Ok(Located { about: image.about(), outer, levels, runs, is_ancillary })
    }

    /// From one of an image's pages. Where none can be read, reading its pixels will say why.
    fn levels_of(
        &mut self,
        pixels: &'a Attributes,
        starts: &[(Arc<Member>, usize)],
    ) -> Result<Vec<Plane>> {
        let key = ["SizeY", "SizeX", "SizeC", "Type"].map(|name| pixels.get(name));
        let of_page = |(member, page): &(Arc<Member>, usize)| -> Option<Vec<_>> {
            let planes = |pages: &[Vec<Arc<_>>]| Some(planes_of(pages.first()?));
            member.pages_from(*page, planes).ok()?
        };
        let own = starts.iter().filter(|start| self.is_own(&start.0)).find_map(of_page);
        let found =
            own.or_else(|| self.levels.get(&key).cloned()).or_else(|| of_page(starts.first()?));
        let (height, width) = (pixels.size('Y')?, pixels.size('X')?);
        let Some(levels) = found else {
            let dtype = pixels.element_type()?;
            return Ok(vec![Plane { depth: 1, height, width, samples: 1, planar: false, dtype }]);
        };
        if (height, width, 1) != (levels[0].height, levels[0].width, levels[0].depth) {
            return Err(damaged("its OME metadata and its pages differ in size"));
        }
        self.levels.insert(key, levels.clone());
        Ok(levels)
    }

    fn into_contents(self, mut images: Vec<Located>) -> Result<Contents> {
        images.retain(|image| !image.is_ancillary);
        // A position that is whole can be read without the others' files.
        let flaws = images.iter().map(|image| {
            let absent = image.runs.iter().find(|run| self.members[&run.member.path].1.is_none());
            let is_empty = image.runs.iter().all(|run| run.count == 0);
            let empty = || is_empty.then(|| error!(Format, "is incomplete: it has no plane"));
            absent.map(|run| run.member.missing()).or_else(empty)
        });
        if let Some(mut flaws) = flaws.collect::<Option<Vec<_>>>() {
            return Err(flaws.swap_remove(0));
        }
        let series =
            images.into_iter().map(|it| data_set::series(it.about, &it.outer, &it.levels, it.runs));
        let series: Vec<Series> = series.collect::<Result<_>>()?;
        let present = self.members.into_iter().filter(|it| it.1.1.is_some() && it.0 != self.path);
        let mut files = Vec::from_iter(present.map(|it| it.0));
        files.extend((!files.is_empty()).then(|| self.path.to_owned()));
        crate::natural_order(&mut files);
        Ok(Contents { format: "OME-TIFF", series }.spanning(files))
    }
}

impl Located {
    /// `None` unless `pages`, which are the document's own, hold all of it and are alike.
    fn stack<'a>(&self, files: &Files, pages: &'a [Entry]) -> Option<Stack<'a>> {
        let mut entries = Vec::new();
        for run in &self.runs {
            let first = pages.binary_search_by_key(&page_of(run), |it| it.page.number).ok();
            entries.extend(&pages[first.filter(|_| files.is_own(&run.member))?..][..run.count]);
        }
        let is_whole = entries.len() == self.outer.iter().map(|axis| axis.1).product::<usize>()
            && entries.iter().all(|entry| entry.page.plane == self.levels[0]);
        let axes = is_whole.then(|| stacked(self.outer.clone(), entries[0]))?;
        Some(Stack { about: About { axes, ..self.about.clone() }, entries })
    }
}

fn planes_of(pyramid: &[Arc<crate::tiff::page::Page>]) -> Vec<Plane> {
    pyramid.iter().map(|page| page.plane).collect()
}

fn page_of(run: &Run) -> usize {
    if let Place::Page(number) = run.place { number } else { 0 }
}

/// The axes that the planes run along, the slowest first.
fn outer_axes(pixels: &Attributes, plane: Plane) -> Result<Axes> {
    let order = match pixels.get("DimensionOrder").and_then(|order| order.strip_prefix("XY")) {
        Some(order @ ("ZCT" | "ZTC" | "CZT" | "CTZ" | "TZC" | "TCZ")) => order.chars().rev(),
        _ => return Err(invalid("no dimension order")),
    };
    // SizeC counts the samples of every channel.
    let samples = |axis| if axis == 'C' { plane.samples } else { 1 };
    order.map(|axis| Ok((axis, pixels.size(axis)?.div_ceil(samples(axis))))).collect()
}

/// The first plane of a `TiffData` element, and how many it has.
fn extent(run: &Attributes, outer: &Axes, planes: usize) -> Result<(usize, usize)> {
    let mut first = 0;
    for &(axis, length) in outer {
        let position = run.number(&format!("First{axis}"))?.unwrap_or(0);
        if position >= length {
            return Err(misplaced());
        }
        first = first * length + position;
    }
    let count = run.number("PlaneCount")?.or(run.number("NumPlanes")?);
    let count = count.unwrap_or(if run.get("IFD").is_some() { 1 } else { planes - first });
    if count > planes - first { Err(misplaced()) } else { Ok((first, count)) }
}

fn misplaced() -> Error {
    invalid("its planes do not match the pages one to one")
}
