//! Names for the outputs, such that no two inputs share one and no input is overwritten.

use super::inputs::{Input, identity_of};
use super::record::Record;
use crate::Result;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use voxmill_base::bail;
use voxmill_io::{is_store, stem_of};

/// The stem of the tables that join every input's.
pub(super) const COMBINED: &str = "combined";

pub(super) fn joined(parts: &[&OsStr]) -> OsString {
    parts.iter().copied().collect()
}

/// Many file systems ignore letter case.
fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// Each input's outputs. An input keeps the names that the record has for it.
pub(super) fn assign(inputs: &[Input], suffixes: &[String], record: &Record) -> Vec<Vec<OsString>> {
    let names =
        |stem: &OsStr| suffixes.iter().map(|it| joined(&[stem, it.as_ref()])).collect::<Vec<_>>();
    let candidates: Vec<_> = inputs.iter().map(stems_for).collect();
    let mut wanted = HashMap::<_, usize>::new();
    candidates.iter().flatten().for_each(|stem| *wanted.entry(folded(stem)).or_default() += 1);
    let mut taken: HashSet<_> = names(COMBINED.as_ref()).iter().map(|name| folded(name)).collect();
    let owners: HashMap<_, _> =
        record.owners().map(|(name, input)| (name.to_lowercase(), input)).collect();

    let choose = |(input, stems): (&Input, &Vec<OsString>)| {
        let owner = |name: &OsString| {
            owners.get(&folded(name)).map(|it| *it == input.identity.to_string_lossy())
        };
        let kept =
            stems.iter().filter(|stem| names(stem).iter().any(|name| owner(name) == Some(true)));
        let distinct = stems.iter().filter(|stem| wanted[&folded(stem)] == 1);
        let numbered = (1..).map(|number| joined(&[&stems[0], format!("_{number}").as_ref()]));
        let mut choices = kept.chain(distinct).cloned().chain(numbered).map(|stem| names(&stem));
        let is_free =
            |name: &OsString| !taken.contains(&folded(name)) && owner(name) != Some(false);
        let chosen = choices.find(|names| names.iter().all(is_free)).unwrap_or_default();
        taken.extend(chosen.iter().map(|name| folded(name)));
        chosen
    };
    inputs.iter().zip(&candidates).map(choose).collect()
}

/// The stem, and then the same with the folder or the extension that might tell it from others.
fn stems_for(input: &Input) -> Vec<OsString> {
    let path = if input.path.file_name().is_some() { &input.path } else { &input.identity };
    let is_stack = path.is_dir() && !is_store(path);
    let stem =
        if is_stack { path.file_name().unwrap_or_default().to_owned() } else { stem_of(path) };
    let folder = path.parent().map(|it| identity_of(&it.join("."))).unwrap_or_default();
    let longer = [
        folder.file_name().map(|folder| joined(&[folder, "_".as_ref(), &stem])),
        path.extension().map(|extension| joined(&[&stem, "_".as_ref(), extension])),
    ];
    [stem].into_iter().chain(longer.into_iter().flatten()).collect()
}

/// Fails if writing one of the outputs would change one of the inputs.
pub fn refuse_overwriting<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    outputs: impl IntoIterator<Item = PathBuf>,
) -> Result<()> {
    let inputs: HashMap<_, _> =
        inputs.into_iter().map(|input| (identity_of(input), input)).collect();
    let outputs: HashSet<_> = outputs.into_iter().map(|output| identity_of(&output)).collect();
    let replaced = inputs
        .iter()
        .filter(|(input, _)| input.exists() && input.ancestors().any(|it| outputs.contains(it)));
    // An image within a store, or among a stack's slices, would become a part of it.
    let entered = outputs.iter().flat_map(|output| {
        let is_changed = |folder: &&Path| {
            inputs.contains_key(*folder)
                && folder.is_dir()
                && (is_store(folder)
                    || output.parent() == Some(folder) && voxmill_io::Target::of(output).is_ok())
        };
        output.ancestors().filter(is_changed).filter_map(|folder| inputs.get(folder))
    });
    match replaced.map(|input| input.1).chain(entered).min() {
        Some(input) => bail!(
            Value,
            "{}: an output would overwrite this input: choose another place",
            input.display()
        ),
        None => Ok(()),
    }
}
