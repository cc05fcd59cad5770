//! Reading OME-Zarr's description of pyramids, plates and other collections.

use super::array::Chunks;
use super::letter_for;
use super::metadata::{Metadata, invalid};
use super::node::{DOCUMENT, Node};
use super::store::Store;
use crate::calibration::{Calibration, Length};
use crate::tiff::calibration_in;
use crate::{Header, Stored, natural_order};
use serde_json::Value;
use std::path::{Component, Path, PathBuf};
use voxmill_base::{Result, bail};

/// Each costs a request to find, and a server may give a group for any name.
const MOST_UNLISTED: usize = 1000;

/// Each unit of time in seconds.
const TIME_UNITS: [(&str, f64); 8] = [
    ("picosecond", 1e-12),
    ("nanosecond", 1e-9),
    ("microsecond", 1e-6),
    ("millisecond", 1e-3),
    ("second", 1.0),
    ("minute", 60.0),
    ("hour", 3600.0),
    ("day", 86_400.0),
];

/// Since version 0.5 the attributes lie under a key of their own.
fn own(attributes: &Value) -> &Value {
    attributes.get("ome").unwrap_or(attributes)
}

pub(super) fn pyramids(attributes: &Value) -> Option<&Vec<Value>> {
    own(attributes)["multiscales"].as_array()
}

/// Whether a group holds one file's images as `0`, `1` and so on, as bioformats2raw writes them.
pub(super) fn is_numbered(attributes: &Value) -> bool {
    own(attributes).get("bioformats2raw.layout").is_some() && own(attributes)["plate"].is_null()
}

/// What a group on a server holds, in the order that a folder would give. A server lists nothing,
/// so the group's attributes must say it.
pub(super) fn members(group: &Node, attributes: &Value) -> Result<Vec<PathBuf>> {
    let attributes = own(attributes);
    let lists =
        [&attributes["plate"]["wells"], &attributes["well"]["images"], &attributes["labels"]];
    if let Some(list) = lists.into_iter().find_map(Value::as_array) {
        return paths_in(list);
    }
    if !is_numbered(attributes) {
        bail!(
            Format,
            "is a Zarr group that does not list its contents: give the address of one of its arrays"
        );
    }
    let listing = group.child("OME")?.map(|it| it.attributes()).transpose()?.unwrap_or_default();
    if let Some(list) = own(&listing)["series"].as_array() {
        return paths_in(list);
    }
    let mut numbered = Vec::new();
    while group.child(numbered.len().to_string())?.is_some() {
        if numbered.len() == MOST_UNLISTED {
            bail!(
                Format,
                "has more than {MOST_UNLISTED} images, and no list: give the address of one"
            );
        }
        numbered.push(numbered.len().to_string().into());
    }
    Ok(numbered)
}

fn paths_in(list: &[Value]) -> Result<Vec<PathBuf>> {
    let paths = list.iter().map(|it| inner_path(it.get("path").unwrap_or(it)).map(PathBuf::from));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    natural_order(&mut paths);
    paths.dedup();
    Ok(paths)
}

/// A path that leads into the group, and not out of it.
fn inner_path(json: &Value) -> Result<&Path> {
    let is_inner = |path: &&Path| {
        path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && path.file_name().is_some()
    };
    json.as_str().map(Path::new).filter(is_inner).ok_or_else(|| invalid("path"))
}

pub(super) fn levels(group: &Node, attributes: &Value, pyramid: &Value) -> Result<Vec<Stored>> {
    if pyramid.get("coordinateSystems").is_some() {
        bail!(Format, "OME-Zarr after version 0.5 is not supported");
    }
    // Before version 0.3 the axes were fixed, and in 0.3 they were only names.
    let fixed = ["t", "c", "z", "y", "x"].map(Value::from).to_vec();
    let axes = pyramid["axes"].as_array().unwrap_or(&fixed);
    let letters: Vec<_> = axes.iter().map(letter).collect();
    let is_scaled = pyramid["datasets"][0].get("coordinateTransformations").is_some();
    let (beside, mut full) =
        (if is_scaled { None } else { calibration_beside(&group.store)? }, None);
    let level = |dataset: &Value| {
        let inner = inner_path(&dataset["path"])?;
        let Some(node) = group.child(inner)?.filter(Node::is_array) else {
            bail!(Format, "is incomplete: its array {inner:?} is missing");
        };
        let array = Metadata::parse(node.json)?;
        if array.shape.len() != letters.len() {
            return Err(invalid("axes"));
        }
        let step = |letter| {
            let axis = letters.iter().position(|&other| other == letter)?;
            let size = scale(dataset, axis)? * scale(pyramid, axis).unwrap_or(1.0);
            Some((size, axes[axis]["unit"].as_str().unwrap_or_default()))
        };
        let length = |letter| step(letter).and_then(|(size, unit)| Length::new(size, unit));
        let lengths: Vec<_> = letters.iter().copied().zip(array.shape.iter().copied()).collect();
        let wholes = full.get_or_insert(array.shape.clone()).iter().zip(&lengths);
        let calibration = match beside.clone() {
            Some(sizes) => wholes.fold(sizes, |it, (&whole, own)| it.reduced(own.0, whole, own.1)),
            None => Calibration { z: length('Z'), y: length('Y'), x: length('X') },
        };
        let mut header = Header::new(array.element.dtype, lengths, &calibration)?;
        header.channels = channels(attributes);
        // Writers give a lone frame a step of 1, for want of a real one.
        header.interval =
            step('T').filter(|it| header.extent('T') > 1 || it.0 != 1.0).and_then(seconds);
        Ok(Chunks::new(node.store, array).into_stored(header)?.stating(calibration))
    };
    let datasets = pyramid["datasets"].as_array().filter(|datasets| !datasets.is_empty());
    datasets.ok_or_else(|| invalid("datasets"))?.iter().map(level).collect()
}

fn channels(attributes: &Value) -> Option<Vec<String>> {
    let name = |it: &Value| it["label"].as_str().unwrap_or_default().to_owned();
    let names = Vec::from_iter(own(attributes)["omero"]["channels"].as_array()?.iter().map(name));
    names.iter().any(|name| !name.is_empty()).then_some(names)
}

fn seconds((step, unit): (f64, &str)) -> Option<f64> {
    let (_, size) = TIME_UNITS.into_iter().find(|known| known.0 == unit)?;
    Some(step * size)
}

/// Before version 0.4 there were no scales, and bioformats2raw kept its images' sizes as OME-XML.
fn calibration_beside(group: &Store) -> Result<Option<Calibration>> {
    let numbered = group.split().and_then(|(parent, name)| Some((parent, name.parse().ok()?)));
    let Some((parent, number)) = numbered else { return Ok(None) };
    let xml = parent.get("OME/METADATA.ome.xml", DOCUMENT)?;
    Ok(xml.and_then(|xml| calibration_in(str::from_utf8(&xml).ok()?, number)))
}

fn letter(axis: &Value) -> char {
    match axis["type"].as_str() {
        Some(kind @ ("time" | "channel")) => letter_for(kind),
        _ => letter_for(axis["name"].as_str().or(axis.as_str()).unwrap_or_default()),
    }
}

fn scale(owner: &Value, axis: usize) -> Option<f64> {
    let mut steps = owner["coordinateTransformations"].as_array()?.iter();
    steps.find(|step| step["type"] == "scale")?["scale"][axis].as_f64()
}
