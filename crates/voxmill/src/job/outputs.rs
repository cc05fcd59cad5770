//! Where a file's results go, and putting them there together.

use crate::io::{self, Scan};
use crate::{Error, Result};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use voxmill_base::{bail, error};

const SUFFIXES: [&str; 3] = [".labels.tif", ".csv", ".overlay.png"];

/// The three files that one input gives.
pub struct Outputs {
    folder: PathBuf,
    stem: OsString,
}

impl Outputs {
    /// Each input's outputs. Refuses names that would overwrite an input or each other.
    pub fn plan(inputs: &[PathBuf], folder: &Path) -> Result<Vec<Self>> {
        let existing: HashMap<_, _> =
            inputs.iter().filter_map(|input| Some((input.canonicalize().ok()?, input))).collect();
        let mut owners = HashMap::new();
        let plan_one = |input: &PathBuf| {
            let outputs = Self { folder: folder.to_owned(), stem: stem_of(input) };
            // Many file systems ignore letter case.
            if let Some(other) = owners.insert(outputs.stem.to_ascii_lowercase(), input.clone()) {
                let (first, second) = (other.display(), input.display());
                bail!(
                    Value,
                    "{first} and {second} would give the same outputs: run them with different --out"
                );
            }
            for path in outputs.paths_in(folder) {
                if let Some(input) = path.canonicalize().ok().and_then(|path| existing.get(&path)) {
                    bail!(
                        Value,
                        "{}: an output would overwrite this input: choose another --out",
                        input.display()
                    );
                }
            }
            Ok(outputs)
        };
        inputs.iter().map(plan_one).collect()
    }

    fn paths_in(&self, folder: &Path) -> [PathBuf; 3] {
        SUFFIXES.map(|suffix| {
            let mut name = self.stem.clone();
            name.push(suffix);
            folder.join(name)
        })
    }

    /// Writes into a hidden folder first, so that a full disk leaves no part of a result.
    pub(super) fn write(&self, labels: &Scan, table: &[u8], overlay: &Scan) -> Result<()> {
        let failed = |path: &Path, cause| Error::from(cause).in_file(path);
        let in_folder =
            |cause: std::io::Error| error!(Io, "cannot write here: {cause}").in_file(&self.folder);
        fs::create_dir_all(&self.folder).map_err(in_folder)?;
        let staging = tempfile::Builder::new()
            .prefix(".voxmill-")
            .tempdir_in(&self.folder)
            .map_err(in_folder)?;
        let (staged, targets) = (self.paths_in(staging.path()), self.paths_in(&self.folder));
        if let Some(taken) = targets.iter().find(|target| target.is_dir()) {
            return Err(error!(Io, "a folder has this name").in_file(taken));
        }
        io::write(&staged[0], labels)?;
        fs::write(&staged[1], table).map_err(|cause| failed(&targets[1], cause))?;
        io::write(&staged[2], overlay)?;
        for (moved, (from, to)) in staged.iter().zip(&targets).enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                targets[..moved].iter().for_each(|target| drop(fs::remove_file(target)));
                return Err(failed(to, cause));
            }
        }
        Ok(())
    }
}

/// The name without its extension, where `.ome.tif` counts as one.
fn stem_of(path: &Path) -> OsString {
    let stem = Path::new(path.file_stem().unwrap_or_default());
    match (stem.extension(), stem.file_stem()) {
        (Some(inner), Some(shorter)) if inner.eq_ignore_ascii_case("ome") => shorter.into(),
        _ => stem.into(),
    }
}
