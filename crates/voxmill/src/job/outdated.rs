//! Moving results that no longer hold into a folder of their own.

use super::record::{Entry, Record, Run, Status};
use super::segment::PICTURE;
use crate::internal::ErrorContext;
use crate::{Error, Result};
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use voxmill_io::rename;

const OUTDATED: &str = "outdated";

/// Moves an entry's files to where they replace nothing, and gives that folder.
pub(super) fn set_aside(record: &Record, entry: &Entry) -> Result<PathBuf> {
    let first = record.path_of(OUTDATED);
    let further = (1..).map(|it| first.join(it.to_string()));
    let is_free = |it: &PathBuf| entry.outputs.iter().all(|name| !it.join(name).exists());
    let folder = [first.clone()].into_iter().chain(further).find(is_free).unwrap_or_default();
    let mut present = entry.outputs.iter().filter(|name| record.path_of(name).exists());
    let moved = fs::create_dir_all(&folder).and_then(|()| {
        present.try_for_each(|name| rename(record.path_of(name), folder.join(name)))
    });
    moved.map_err(|cause| Error::from(cause).in_file(&folder)).map(|()| folder)
}

/// Where `segment` has found an image's nuclei anew, what only the earlier run wrote, such as spots
/// or outlines, would name other nuclei by the same labels.
pub(super) fn set_aside_leftovers(record: &Record, warn: &mut dyn FnMut(String)) -> Result<()> {
    let is_segmented =
        |it: &(&Run, &Entry)| it.1.status == Status::Done && it.0.settings["command"] == "segment";
    let has_picture = |it: &(&Run, &Entry)| {
        it.1.outputs.iter().any(|name| name.to_string_lossy().ends_with(PICTURE))
    };
    let (present, earlier): (Vec<_>, Vec<_>) =
        record.entries().filter(is_segmented).partition(has_picture);
    let present = HashMap::<_, _>::from_iter(present.into_iter().map(|it| (it.1.key(), it)));
    let mut folders = BTreeSet::new();
    for old in earlier {
        let is_there = old.1.outputs.iter().any(|name| record.path_of(name).exists());
        if is_there && present.get(&old.1.key()).is_some_and(|&new| !have_same_nuclei(old, new)) {
            folders.insert(set_aside(record, old.1)?);
        }
    }
    for folder in folders {
        warn(format!(
            "earlier results that belong to other nuclei were moved to {}",
            folder.display()
        ));
    }
    Ok(())
}

fn have_same_nuclei(old: (&Run, &Entry), new: (&Run, &Entry)) -> bool {
    let [old, new] = [old, new].map(|(run, entry)| {
        let mut settings = run.settings.as_object().cloned().unwrap_or_default();
        settings.retain(|name, _| !matches!(&name[..], "cells" | "spots" | "track" | "outlines"));
        let files = run.loaded.iter().map(|it| &it.fingerprint).chain(&entry.fingerprint);
        (&run.version, settings, Vec::from_iter(files.map(|it| it.key())), &entry.companions)
    });
    old == new
}
