//! Zarr 2 and 3 stores in a folder, plain or OME-Zarr.
//!
//! The codecs are other crates', and the layout is read here: `zarrs` would add half again to the
//! time of a clean build.

mod array;
mod blosc;
mod codecs;
mod metadata;
mod ome;
mod replacing;
mod write;

pub(crate) use replacing::check_is_one_image;
pub(crate) use write::{Surface, write};

use crate::calibration::Calibration;
use crate::folder::visible_entries;
use crate::image::UNKNOWN;
use crate::source::{Source, damaged};
use crate::{Contents, Header, Series, Stored, json};
use metadata::Metadata;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use voxmill_base::{Result, bail};

/// Whether a folder is a Zarr array or group.
pub fn is_store(path: &Path) -> bool {
    ["zarr.json", ".zarray", ".zgroup"].iter().any(|name| path.join(name).is_file())
}

/// An array or a group.
struct Node {
    array: Option<Metadata>,
    attributes: Value,
}

impl Node {
    fn open(path: &Path) -> Result<Self> {
        if let Some(mut json) = document(path, "zarr.json")? {
            let array = (json["node_type"] != "group").then(|| Metadata::version_3(&json));
            let attributes = json.get_mut("attributes").map(Value::take).unwrap_or_default();
            return Ok(Self { array: array.transpose()?, attributes });
        }
        let attributes = document(path, ".zattrs")?.unwrap_or_default();
        let array = document(path, ".zarray")?.map(|json| Metadata::version_2(&json, &attributes));
        let mut array = array.transpose()?;
        if let Some(array) = &mut array {
            array.separator = separator_in(path)?.unwrap_or(array.separator);
        }
        Ok(Self { array, attributes })
    }
}

/// How the chunks of a version 2 array are really named, if it has any. OME-Zarr 0.2 and older
/// libraries nest them without saying so, and a chunk that is not found would read as empty.
fn separator_in(array: &Path) -> Result<Option<&'static str>> {
    // A folder that may not be listed can still be read by name.
    for entry in array.read_dir().into_iter().flatten() {
        let entry = entry?;
        if is_chunk_number(&entry.file_name().to_string_lossy()) {
            return Ok(Some(if entry.path().is_dir() { "/" } else { "." }));
        }
    }
    Ok(None)
}

/// Whether a name is like `3` or `0.12.7`.
fn is_chunk_number(name: &str) -> bool {
    name.split('.').all(|part| part.parse::<u64>().is_ok())
}

fn document(folder: &Path, name: &str) -> Result<Option<Value>> {
    let Some(source) = Source::open_if_present(&folder.join(name))? else { return Ok(None) };
    let json = json::parse(&String::from_utf8_lossy(&source.read_range(0, source.len())?));
    json.map(Some).map_err(|cause| damaged(format!("its {name} is not JSON ({cause})")))
}

pub(crate) fn open(root: &Path) -> Result<Contents> {
    let mut contents = Contents { format: "Zarr", series: Vec::new() };
    // Links can lead in a circle.
    let (mut waiting, mut seen) = (vec![root.to_owned()], HashSet::<PathBuf>::new());
    while let Some(path) = waiting.pop() {
        if !seen.insert(path.canonicalize()?) {
            continue;
        }
        let Node { array, attributes } = Node::open(&path)?;
        let inner = path.strip_prefix(root).ok().filter(|inner| *inner != Path::new(""));
        let name = inner.map(|inner| inner.to_string_lossy().into_owned());
        if let Some(array) = array {
            contents.series.push(Series { name, levels: vec![plain(&path, array)?] });
        } else if let Some(pyramids) = ome::pyramids(&attributes) {
            contents.format = "OME-Zarr";
            for pyramid in pyramids {
                let name = name.clone().or_else(|| pyramid["name"].as_str().map(String::from));
                contents.series.push(Series { name, levels: ome::levels(&path, pyramid)? });
            }
        } else {
            waiting.extend(visible_entries(&path)?.into_iter().rev().filter(|it| is_store(it)));
        }
    }
    if contents.series.is_empty() {
        bail!(Format, "is a Zarr group with no array in it");
    }
    Ok(contents)
}

fn plain(path: &Path, array: Metadata) -> Result<Stored> {
    let (dtype, letters) = (array.element.dtype, array.names.iter().map(|name| letter_for(name)));
    let axes: Vec<_> = letters.zip(array.shape.iter().copied()).collect();
    let header = match axes.len() == array.shape.len() && axes.iter().any(|axis| axis.0 == 'X') {
        true => Header::new(dtype, axes, &Calibration::default())?,
        false => Header::plain(dtype, &array.shape)?,
    };
    array::stored(path, array, header)
}

fn letter_for(name: &str) -> char {
    match &*name.to_lowercase() {
        "t" | "time" => 'T',
        "c" | "channel" => 'C',
        "z" => 'Z',
        "y" => 'Y',
        "x" => 'X',
        "s" => 'S',
        _ => UNKNOWN,
    }
}
