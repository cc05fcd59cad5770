//! Telling a store that is one image, which a new image may replace, from one that holds more.

use super::labelled::{LABELS, is_own};
use super::node::{Node, VERSION_3};
use super::ome;
use super::store::Store;
use serde_json::Value;
use std::path::{Path, PathBuf};
use voxmill_base::{Result, bail};

/// The format's own files, and those that file managers leave in any folder.
const NOT_DATA: [&str; 8] = [
    "zarr.json",
    ".zarray",
    ".zgroup",
    ".zattrs",
    ".zmetadata",
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
];

/// Fails unless the store holds one array or one pyramid, and nothing else but labels that voxmill
/// wrote with it.
pub(crate) fn check_is_one_image(store: &Path) -> Result<()> {
    let Some(root) = Node::open(Store::Folder(store.to_owned()), VERSION_3)? else {
        bail!(Io, "a folder has this name");
    };
    let attributes = root.attributes()?;
    let mut arrays =
        if root.is_array() { vec![store.to_owned()] } else { levels_in(store, &attributes) };
    for place in LABELS {
        if store.join(place).is_dir()
            && let Some(labels) = root.child(place)?.map(|it| it.attributes()).transpose()?
            && is_own(&labels)
        {
            arrays.extend(levels_in(&store.join(place), &labels));
        }
    }
    let holds = match other_entry(store, &arrays)? {
        Some(other) => format!("{:?}", other.strip_prefix(store).unwrap_or(&other)),
        None if arrays.is_empty() && has_entries(&attributes) => "attributes of its own".into(),
        None => return Ok(()),
    };
    bail!(
        Io,
        "is a Zarr store that is more than one image, and so is not replaced: it holds {holds}. \
         Choose another name, or delete it yourself"
    )
}

/// The arrays of a group's only pyramid.
fn levels_in(group: &Path, attributes: &Value) -> Vec<PathBuf> {
    let Some([pyramid]) = ome::pyramids(attributes).map(Vec::as_slice) else { return Vec::new() };
    let datasets = pyramid["datasets"].as_array().into_iter().flatten();
    datasets.filter_map(|it| Some(group.join(it["path"].as_str()?))).collect()
}

/// Whether a name is like `3` or `0.12.7`.
fn is_chunk_number(name: &str) -> bool {
    name.split('.').all(|part| part.parse::<u64>().is_ok())
}

fn has_entries(attributes: &Value) -> bool {
    attributes.as_object().is_some_and(|entries| !entries.is_empty())
}

/// Something within a folder that is neither metadata nor part of these arrays.
fn other_entry(folder: &Path, arrays: &[PathBuf]) -> Result<Option<PathBuf>> {
    let is_in_array = arrays.iter().any(|array| folder.starts_with(array));
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        // A Mac keeps a file's attributes beside it, on disks that have no place for them.
        if NOT_DATA.contains(&&*name) || name.starts_with("._") {
            continue;
        }
        let is_chunk = name == "c" || is_chunk_number(name.trim_start_matches("c."));
        if !(is_in_array && is_chunk || arrays.iter().any(|array| array.starts_with(&path))) {
            return Ok(Some(path));
        }
        if entry.file_type()?.is_dir()
            && let Some(other) = other_entry(&path, arrays)?
        {
            return Ok(Some(other));
        }
    }
    Ok(None)
}
