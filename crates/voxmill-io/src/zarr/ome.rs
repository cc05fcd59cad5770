//! OME-Zarr's description of a pyramid.

use super::metadata::invalid;
use super::{Node, array, letter_for};
use crate::calibration::{Calibration, Length};
use crate::source::Source;
use crate::tiff::calibration_in;
use crate::{Header, Stored};
use serde_json::Value;
use std::path::{Component, Path};
use voxmill_base::{Result, bail};

/// A group's pyramids. Since version 0.5 they lie under a key of their own.
pub(super) fn pyramids(attributes: &Value) -> Option<&Vec<Value>> {
    attributes.get("ome").unwrap_or(attributes)["multiscales"].as_array()
}

pub(super) fn levels(group: &Path, pyramid: &Value) -> Result<Vec<Stored>> {
    if pyramid.get("coordinateSystems").is_some() {
        bail!(Format, "OME-Zarr after version 0.5 is not supported");
    }
    // Before version 0.3 the axes were fixed, and in 0.3 they were only names.
    let fixed = ["t", "c", "z", "y", "x"].map(Value::from).to_vec();
    let axes = pyramid["axes"].as_array().unwrap_or(&fixed);
    let letters: Vec<_> = axes.iter().map(letter).collect();
    let is_scaled = pyramid["datasets"][0].get("coordinateTransformations").is_some();
    let (beside, mut full) = (if is_scaled { None } else { calibration_beside(group) }, None);
    let level = |dataset: &Value| {
        let inner = dataset["path"].as_str().map(Path::new).ok_or_else(|| invalid("path"))?;
        if !inner.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(invalid("path"));
        }
        let Some(array) = Node::open(&group.join(inner))?.array else {
            bail!(Format, "is incomplete: its array {inner:?} is missing");
        };
        if array.shape.len() != letters.len() {
            return Err(invalid("axes"));
        }
        let length = |letter| {
            let axis = letters.iter().position(|&other| other == letter)?;
            let size = scale(dataset, axis)? * scale(pyramid, axis).unwrap_or(1.0);
            Length::new(size, axes[axis]["unit"].as_str().unwrap_or_default())
        };
        let lengths: Vec<_> = letters.iter().copied().zip(array.shape.iter().copied()).collect();
        let wholes = full.get_or_insert(array.shape.clone()).iter().zip(&lengths);
        let calibration = match beside.clone() {
            Some(sizes) => wholes.fold(sizes, |it, (&whole, own)| it.reduced(own.0, whole, own.1)),
            None => Calibration { z: length('Z'), y: length('Y'), x: length('X') },
        };
        let header = Header::new(array.element.dtype, lengths, &calibration)?;
        Ok(array::stored(&group.join(inner), array, header)?.stating(calibration))
    };
    let datasets = pyramid["datasets"].as_array().filter(|datasets| !datasets.is_empty());
    datasets.ok_or_else(|| invalid("datasets"))?.iter().map(level).collect()
}

/// Before version 0.4 there were no scales, and bioformats2raw kept its images' sizes as OME-XML.
fn calibration_beside(group: &Path) -> Option<Calibration> {
    let number = group.file_name()?.to_str()?.parse().ok()?;
    let source = Source::open(&group.with_file_name("OME").join("METADATA.ome.xml")).ok()?;
    calibration_in(str::from_utf8(&source.read_range(0, source.len()).ok()?).ok()?, number)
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
