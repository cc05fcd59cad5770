//! What a command refuses to write over.

use super::fingerprint::{Fingerprint, Role};
use super::inputs::identity_of;
use crate::Result;
use crate::internal::ErrorContext;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use voxmill_base::bail;
use voxmill_base::paths::check_name;
use voxmill_io::{Target, is_store};

/// Fails unless there is nothing at `path`, or what voxmill `made` there, or the user `overwrites`.
pub(super) fn check_replaceable<'a>(
    path: &Path,
    made: impl IntoIterator<Item = &'a Fingerprint>,
    overwrites: bool,
) -> Result<()> {
    let (mut made, shown) = (made.into_iter().peekable(), path.display());
    check_name(path).map_err(|error| error.in_file(path))?;
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if metadata.is_dir() && !matches!(Target::of(path), Ok(Target::OmeZarr)) {
        bail!(Io, "{shown}: a folder has this name");
    }
    voxmill_io::check_replaceable(path).map_err(|error| error.in_file(path))?;
    if metadata.is_dir() && !is_store(path) {
        return Ok(());
    }
    let cause = match made.peek() {
        Some(_) => "has changed since voxmill wrote it",
        None => "exists, and no record lists it as voxmill's own",
    };
    if !overwrites && !made.any(|it| it.matches(path, Role::Output) == Some(true)) {
        bail!(Value, "{shown}: {cause}: choose another place, or give --overwrite to replace it");
    }
    Ok(())
}

/// The same for a command that keeps no record.
pub(super) fn refuse_replacing(path: &Path, overwrites: bool) -> Result<()> {
    check_replaceable(path, [], overwrites)
}

/// Whether a name that is not taken yet was meant for a file, and not for a folder.
pub fn is_meant_as_file(path: &Path) -> bool {
    // Dates, decimals and versions, as in sigma0.5um and results.v2, are no extensions.
    let letters = path.extension().unwrap_or_default().to_string_lossy();
    letters.len() <= 8
        && letters.chars().all(|it| it.is_ascii_alphanumeric())
        && letters.trim_start_matches('v').starts_with(|it: char| it.is_ascii_alphabetic())
        && !path.to_string_lossy().ends_with(std::path::is_separator)
        && !path.exists()
}

pub(super) fn check_folder(folder: &Path) -> Result<()> {
    let shown = folder.display();
    check_name(folder).map_err(|error| error.in_file(folder))?;
    if is_store(folder) {
        bail!(Value, "{shown}: is a Zarr store, and cannot be the folder for results");
    }
    if is_meant_as_file(folder) {
        bail!(
            Value,
            "{shown}: the results need a folder, and this is a file's name. To use it anyway, end it with /"
        );
    }
    Ok(())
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
                    || output.parent() == Some(folder) && Target::of(output).is_ok())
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
