//! Finding the images in a store.

use super::array::Chunks;
use super::metadata::Metadata;
use super::node::{Node, VERSION_3};
use super::store::Store;
use super::{is_store, letter_for, ome};
use crate::calibration::Calibration;
use crate::folder::visible_entries;
use crate::{Contents, Header, Series, Stored};
use rayon::prelude::*;
use serde_json::Value;
use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;
use voxmill_base::address::redacted;
use voxmill_base::paths::real_path;
use voxmill_base::{Result, bail, error, lock};

const DEEPEST: usize = 64;
/// A plate's fields lie three groups deep, and a server may give a group for any name.
const DEEPEST_ON_SERVER: usize = 3;
/// What Bio-Formats calls the pictures that accompany a slide's scans.
const NOT_SERIES: [&str; 3] = ["label image", "macro image", "thumbnail"];

#[derive(Default)]
struct Search {
    /// Links can lead in a circle.
    seen: Mutex<HashSet<PathBuf>>,
    is_ome: AtomicBool,
}

pub(crate) fn open(path: &Path) -> Result<Contents> {
    let (store, search) = (Store::at(path)?, Search::default());
    let series =
        store.in_parallel(0, || search.series_in(root(&store)?, Path::new(""), true))??;
    if series.is_empty() {
        bail!(Format, "is a Zarr group with no array in it");
    }
    Ok(Contents { format: if search.is_ome.into_inner() { "OME-Zarr" } else { "Zarr" }, series })
}

/// A text that changes when the store at an address is written anew: its metadata, and the tag and
/// time that the server gives for that. A server cannot be asked about all chunks. From one that
/// gives neither, the text is never the same twice.
pub fn remote_version(address: &Path) -> Result<String> {
    let root = root(&Store::at(address)?)?;
    let version = match root.version.trim() {
        "" => format!("{:?}", SystemTime::now()),
        stated => stated.to_owned(),
    };
    Ok(format!("{} {version} {} {}", redacted(address).display(), root.json, root.attributes()?))
}

fn root(store: &Store) -> Result<Node> {
    Node::open(store.clone(), VERSION_3)?.ok_or_else(|| {
        error!(NotFound, "there is no Zarr store here, and no other format is read from an address")
    })
}

impl Search {
    /// A series is called by its path, unless it `has_own_name` that says more.
    fn series_in(&self, node: Node, inner: &Path, has_own_name: bool) -> Result<Vec<Series>> {
        if let Some(folder) = node.store.folder()
            && !lock(&self.seen).insert(real_path(folder))
        {
            return Ok(Vec::new());
        }
        let name =
            Some(inner.to_string_lossy().replace(MAIN_SEPARATOR, "/")).filter(|it| !it.is_empty());
        let attributes = node.attributes()?;
        if node.is_array() {
            return Ok(vec![Series { name, levels: vec![plain(node, &attributes)?] }]);
        }
        if let Some(pyramids) = ome::pyramids(&attributes) {
            self.is_ome.store(true, Relaxed);
            let series = |pyramid: &Value| {
                let own = pyramid["name"].as_str().filter(|it| has_own_name && !it.is_empty());
                let name = own.map(String::from).or(name.clone());
                Ok(Series { name, levels: ome::levels(&node, &attributes, pyramid)? })
            };
            return pyramids.iter().map(series).collect();
        }
        let deepest = if node.store.folder().is_some() { DEEPEST } else { DEEPEST_ON_SERVER };
        if inner.iter().count() >= deepest {
            bail!(Format, "its groups lie more than {deepest} deep");
        }
        let is_numbered = ome::is_numbered(&attributes);
        let within = |member: &PathBuf| match node.child(member)? {
            Some(child) => self.series_in(child, &inner.join(member), is_numbered),
            None => Ok(Vec::new()),
        };
        let found: Result<Vec<_>> = match node.store.folder() {
            Some(folder) => stores_in(folder)?.iter().map(within).collect(),
            None => ome::members(&node, &attributes)?.par_iter().map(within).collect(),
        };
        let mut found = Vec::from_iter(found?.into_iter().flatten());
        // Only from the end, so that the others keep their numbers.
        let is_extra =
            |it: &mut Series| it.name.as_deref().is_some_and(|it| NOT_SERIES.contains(&it));
        while is_numbered && found.len() > 1 && found.pop_if(is_extra).is_some() {}
        Ok(found)
    }
}

/// The names of a group's groups and arrays.
fn stores_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let stores = visible_entries(folder)?.into_iter().filter(|it| is_store(it));
    Ok(stores.filter_map(|it| it.file_name().map(PathBuf::from)).collect())
}

fn plain(node: Node, attributes: &Value) -> Result<Stored> {
    let names = node.json.get("dimension_names").unwrap_or(&attributes["_ARRAY_DIMENSIONS"]);
    let names = names.as_array().into_iter().flatten();
    let letters = Vec::from_iter(names.map(|name| letter_for(name.as_str().unwrap_or_default())));
    let array = Metadata::parse(node.json)?;
    let (dtype, shape) = (array.element.dtype, &array.shape);
    let header = if letters.len() == shape.len() && letters.contains(&'X') {
        let axes = letters.into_iter().zip(shape.iter().copied()).collect();
        Header::new(dtype, axes, &Calibration::default())?
    } else {
        Header::plain(dtype, shape)?
    };
    Chunks::new(node.store, array).into_stored(header)
}
