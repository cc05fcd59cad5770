//! From what the user typed to a list of images.

use super::fingerprint::{Fingerprint, Role};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use voxmill_io::{images_in, is_store, natural_order};

pub(super) struct Input {
    /// As the user would write it.
    pub path: PathBuf,
    /// The same for every way to write it.
    pub identity: PathBuf,
    /// Whether it came from a folder or a pattern.
    pub is_found: bool,
}

impl Input {
    pub fn is_still(&self, earlier: &Fingerprint) -> bool {
        earlier.matches(&self.path, Role::Input) == Some(true)
    }
}

/// A path without links or dots, even if its last parts do not exist yet.
pub(super) fn identity_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => identity_of(parent).join(name),
        (Some(parent), None) => identity_of(parent).parent().unwrap_or(&path).to_owned(),
        _ => path.clone(),
    })
}

/// Each image once. What names none stays, so that reading it reports why.
pub(super) fn expand(typed: &[PathBuf], folders_are_stacks: bool) -> Vec<Input> {
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for given in typed {
        for matched in matches_of(given) {
            let is_batch = matched.is_dir() && !is_store(&matched) && !folders_are_stacks;
            let within =
                is_batch.then(|| images_in(&matched).ok()).flatten().filter(|it| !it.is_empty());
            for path in within.unwrap_or(vec![matched]) {
                let (identity, is_found) = (identity_of(&path), path != *given);
                inputs.extend(seen.insert(identity.clone()).then_some(Input {
                    path,
                    identity,
                    is_found,
                }));
            }
        }
    }
    inputs
}

/// Not every shell expands patterns, and none does within quotes.
fn matches_of(given: &Path) -> Vec<PathBuf> {
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let pattern = given.to_str().filter(|_| !given.exists());
    let found = pattern.and_then(|pattern| glob::glob_with(pattern, options).ok());
    let mut paths: Vec<_> = found.into_iter().flatten().flatten().collect();
    natural_order(&mut paths);
    if paths.is_empty() { vec![given.to_owned()] } else { paths }
}
