//! Micro-Manager's own indexes: that of NDTiff, and that of a stack whose OME-XML was never written.

use super::data_set::{self, Member, Place, Run, beside};
use super::directory::DirectoryReader;
use super::metadata::{About, time};
use super::page::{Page, Plane};
use super::record::{Record, counted_at, longs_at, text_of};
use crate::calibration::{Calibration, Length};
use crate::source::{Source, damaged, too_large};
use crate::{Contents, Series, json};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tiff::tags::Tag;
use voxmill_base::boxes::{index_of, product};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{DType, Result, bail, error};

pub(super) const INDEX_NAME: &str = "NDTiff.index";
const STACK_INFIX: &str = "_MMStack";
const PLANE_METADATA: Tag = Tag::Unknown(51123);

// The numbers that announce each part of a file.
const NDTIFF: u32 = 483_729;
const STACK: u32 = 54_773_648;
const SUMMARY: u32 = 2_355_492;
const INDEX_MAP: u32 = 3_453_623;

/// A value along an axis.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Coordinate {
    Number(i64),
    Name(String),
}

/// One plane of an acquisition.
struct Exposure {
    /// Along T, C and Z.
    at: [Coordinate; 3],
    member: Arc<Member>,
    place: Place,
    /// The offset and length of its JSON, unless that is in its directory.
    metadata: Option<[u32; 2]>,
}

impl Exposure {
    /// The first of some keys that its metadata has a number for.
    fn number(&self, keys: &[&str]) -> Option<f64> {
        let source = self.member.open().ok()?;
        let text = match (self.metadata, self.place) {
            (Some([offset, len]), _) => {
                text_of(&source.read_range(offset.into(), len.into()).ok()?)
            }
            (None, Place::Directory(offset)) => {
                let mut reader = DirectoryReader::open(&source).ok()?;
                let directory = reader.directory(offset).ok()?;
                reader.text(&directory, PLANE_METADATA)
            }
            _ => return None,
        };
        let metadata = json::parse(&text).ok()?;
        keys.iter().find_map(|&key| number(&metadata[key]))
    }
}

/// Version 1 wrote many numbers as text.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

pub(super) fn is_ndtiff(source: &Source) -> bool {
    longs_at(source, 8).is_ok_and(|[mark]| mark == NDTIFF)
}

pub(super) fn is_stack(source: &Source) -> bool {
    longs_at(source, 8).is_ok_and(|[mark]| mark == STACK)
}

/// The index of the NDTiff data set that a folder is.
pub(crate) fn ndtiff_index_in(folder: &Path) -> Option<PathBuf> {
    let places = [folder.join(INDEX_NAME), folder.join("Full resolution").join(INDEX_NAME)];
    places.into_iter().find(|path| path.is_file())
}

/// The acquisition's settings, which follow a header whose length depends on the version.
fn summary(source: &Source) -> Result<Value> {
    let header: [u32; 9] = longs_at(source, 8)?;
    let invalid = || damaged("its Micro-Manager header is invalid");
    let place = header.iter().position(|&word| word == SUMMARY).ok_or_else(invalid)?;
    json::parse(&text_of(&counted_at(source, 12 + 4 * place as u64)?)).map_err(|_| invalid())
}

/// Opens the data set that a file belongs to, or is the index of.
pub(super) fn open_ndtiff(path: &Path) -> Result<Contents> {
    let index_file = Member::new(path.with_file_name(INDEX_NAME));
    let index = index_file.open().and_then(|source| source.read_range(0, source.len()))?;
    let (mut rest, mut members, mut positions) = (Record(&index), BTreeMap::new(), BTreeMap::new());
    // The index of an acquisition that broke off ends in zeros.
    while rest.0.iter().take(4).any(|&byte| byte != 0) {
        let (axes, name) = (rest.text()?, rest.text()?);
        let [offset, width, height, kind, compression, json_offset, json_len, _] = rest.longs()?;
        if !members.contains_key(&name) {
            let member = Member::new(beside(path, &name));
            members.insert(name.clone(), (member.open()?.len(), member));
        }
        let (dtype, samples) = match (kind, compression) {
            (0, 0) => (DType::U8, 1),
            (2, 0) => (DType::U8, 3),
            (1 | 3..=6, 0) => (DType::U16, 1),
            _ => bail!(Format, "NDTiff pixels of type {kind}.{compression} are not supported"),
        };
        let [height, width] = [height, width].map(|it| it as usize);
        let plane = Plane { depth: 1, height, width, samples, planar: false, dtype };
        let ((file_len, member), len) = (&members[&name], plane.len()? as u64);
        if len == 0 || len > file_len.saturating_sub(offset.into()) {
            return Err(crate::source::truncated().in_file(Path::new(&name)));
        }
        let mut axes = coordinates(&axes).ok_or_else(|| damaged("its index is invalid"))?;
        let at =
            ["time", "channel", "z"].map(|it| axes.remove(it).unwrap_or(Coordinate::Number(0)));
        let (place, metadata) = (Place::Pixels(offset.into()), Some([json_offset, json_len]));
        let (first, exposures) = positions.entry(axes).or_insert((plane, Vec::new()));
        if *first != plane {
            bail!(Format, "is not one stack: its planes differ in size or type");
        }
        exposures.push(Exposure { at, member: member.clone(), place, metadata });
    }
    let (_, first) = members.values().next().ok_or_else(|| damaged("its index is empty"))?;
    let summary = summary(&first.open()?)?;
    let series = positions.into_iter().map(|(axes, (plane, exposures))| {
        let parts = axes.into_iter().map(|(axis, value)| match value {
            Coordinate::Name(name) => name,
            Coordinate::Number(number) => format!("{axis} {number}"),
        });
        let name = Some(Vec::from_iter(parts).join(" ")).filter(|name| !name.is_empty());
        series(name, &summary, plane, exposures, [0, 1, 2])
    });
    let contents = Contents { format: "NDTiff", series: series.collect::<Result<_>>()? };
    let files = members.into_values().map(|it| it.1).chain([index_file]);
    Ok(contents.spanning(files.map(|member| member.path.clone())))
}

fn coordinates(text: &str) -> Option<BTreeMap<String, Coordinate>> {
    let Value::Object(axes) = json::parse(text).ok()? else { return None };
    let axes = axes.into_iter().map(|(axis, value)| match value {
        Value::String(name) => Some((axis, Coordinate::Name(name))),
        other => Some((axis, Coordinate::Number(other.as_i64()?))),
    });
    axes.collect()
}

/// Opens a file, and the others of its acquisition, by the index in each.
pub(super) fn open_stack(path: &Path, source: &Source) -> Result<Contents> {
    let (summary, mut positions) = (summary(source)?, BTreeMap::<_, Vec<_>>::new());
    let members = Vec::from_iter(stack_files(path)?.into_iter().map(Member::new));
    for member in &members {
        let source = member.open()?;
        let [_, offset] = longs_at(&source, 8)?;
        let [INDEX_MAP, count] = longs_at(&source, offset.into())? else {
            return Err(damaged("its Micro-Manager index is invalid"));
        };
        let map = source.read_range(u64::from(offset) + 8, 20 * u64::from(count))?;
        for entry in map.chunks(20) {
            let [channel, slice, frame, position, offset] = Record(entry).longs()?;
            let at = [frame, channel, slice].map(|it| Coordinate::Number(it.into()));
            let (member, place) = (member.clone(), Place::Directory(offset.into()));
            if offset != 0 {
                let exposure = Exposure { at, member, place, metadata: None };
                positions.entry(position).or_default().push((offset, exposure));
            }
        }
    }
    let order = if summary["SlicesFirst"] == true { [0, 1, 2] } else { [0, 2, 1] };
    let series = positions.into_iter().map(|(position, exposures)| {
        let (offset, first) = &exposures[0];
        let plane = Page::at(&first.member.open()?, (*offset).into())?.plane;
        let frames = BTreeSet::from_iter(exposures.iter().map(|it| &it.1.at[0]));
        if frames.last() != Some(&&Coordinate::Number(frames.len() as i64 - 1)) {
            bail!(NotFound, "spans several files, and one with some of its frames is missing");
        }
        let labels = ["StagePositions", "InitialPositionList"]
            .map(|key| summary[key][position as usize]["Label"].as_str());
        let name = labels.into_iter().flatten().next().map(String::from);
        series(name, &summary, plane, exposures.into_iter().map(|it| it.1).collect(), order)
    });
    let series: Vec<_> = series.collect::<Result<_>>()?;
    if series.is_empty() {
        return Err(error!(Format, "is incomplete: its Micro-Manager index is empty"));
    }
    let contents = Contents { format: "Micro-Manager stack", series };
    Ok(contents.spanning(members.iter().map(|member| member.path.clone())))
}

/// An acquisition's files share their names up to `_MMStack`.
fn stack_files(path: &Path) -> Result<Vec<PathBuf>> {
    let prefix = |path: &Path| {
        Some(path.file_name()?.to_string_lossy().rsplit_once(STACK_INFIX)?.0.to_owned())
    };
    let Some(own) = prefix(path) else { return Ok(vec![path.to_owned()]) };
    let mut files = crate::folder::visible_entries(&path.with_file_name("."))?;
    files
        .retain(|file| prefix(file).as_ref() == Some(&own) && file.extension() == path.extension());
    Ok(files)
}

/// One position. `order` says which of T, C and Z the image's axes are.
fn series(
    name: Option<String>,
    summary: &Value,
    plane: Plane,
    exposures: Vec<Exposure>,
    order: [usize; 3],
) -> Result<Series> {
    let values = [0, 1, 2].map(|axis| {
        Vec::from_iter(BTreeSet::from_iter(exposures.iter().map(|it| it.at[axis].clone())))
    });
    let mut counts = order.map(|axis| values[axis].len());
    product(&counts).ok_or_else(too_large)?;
    // A plane that was taken again replaces the first.
    let mut planes = BTreeMap::from_iter(exposures.iter().map(|exposure| {
        let at = order.map(|axis| values[axis].partition_point(|it| *it < exposure.at[axis]));
        (index_of(&at, &counts), exposure)
    }));
    // An acquisition that was stopped ends within a frame.
    let frame_len = counts[1] * counts[2];
    let last = (counts[0] - 1) * frame_len;
    if last > 0 && planes.range(..last).count() == last && planes.len() < last + frame_len {
        planes.split_off(&last);
        counts[0] -= 1;
    }
    let ends = |stride: usize, count: usize, keys: &[&str]| {
        let value = |at: usize| Some((at, planes.get(&(at * stride))?.number(keys)?));
        Vec::from_iter([0, count - 1].into_iter().filter(|_| count > 1).filter_map(value))
    };
    let z_stride = if order[2] == 2 { 1 } else { counts[2] };
    let heights = ends(z_stride, values[2].len(), &["ZPosition_um_Intended", "ZPositionUm"]);
    let step = number(&summary["z-step_um"]).filter(|&step| step != 0.0).or(match heights[..] {
        [(_, first), (steps, last)] => Some((last - first) / steps as f64),
        _ => None,
    });
    let size = exposures[0].number(&["PixelSizeUm"]).or(number(&summary["PixelSize_um"]));
    let [z, y, x] = [step, size, size].map(|size| Length::new(size?, "um"));
    let times = ends(frame_len, counts[0], &["ElapsedTime-ms"]);
    let interval = time::interval(number(&summary["Interval_ms"]), times).map(|ms| ms / 1e3);
    let channels = values[1].iter().map(|channel| match channel {
        Coordinate::Name(name) => Some(name.clone()),
        Coordinate::Number(index) => {
            Some(summary["ChNames"][usize::try_from(*index).ok()?].as_str()?.to_owned())
        }
    });
    let (channels, calibration) = (channels.collect(), Calibration { z, y, x });
    let about = About { name, axes: Vec::new(), calibration, channels, interval };
    let outer = order.into_iter().map(|axis| ['T', 'C', 'Z'][axis]).zip(counts).collect();
    let runs = planes.into_iter().map(|(first, exposure)| Run {
        first,
        count: 1,
        member: exposure.member.clone(),
        place: exposure.place,
    });
    data_set::series(about, &outer, &[plane], runs.collect())
}
