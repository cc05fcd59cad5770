//! The record beside the results, which says what made each of them.

use crate::{Device, Result};
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use voxmill_base::bail;

const FORMAT: u64 = 1;

/// The runs that still have results in a folder, the oldest first.
pub(super) struct Record {
    path: PathBuf,
    runs: Vec<Value>,
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn outputs_of(file: &Value) -> impl Iterator<Item = &str> {
    items(&file["outputs"]).filter_map(Value::as_str)
}

impl Record {
    pub fn open(path: PathBuf) -> Result<Self> {
        if !path.is_file() {
            return Ok(Self { path, runs: Vec::new() });
        }
        let bytes =
            std::fs::read(&path).map_err(|cause| crate::Error::from(cause).in_file(&path))?;
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_whole = |run: &Value| run["files"].is_array();
        if json["format"] != FORMAT
            || !json["runs"].is_array()
            || !items(&json["runs"]).all(is_whole)
        {
            bail!(
                Format,
                "{}: is not a record that this version knows: move it, or choose another --out",
                path.display()
            );
        }
        Ok(Self { runs: items(&json["runs"]).cloned().collect(), path })
    }

    fn files(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.runs.iter().flat_map(|run| items(&run["files"]).map(move |file| (run, file)))
    }

    /// Each output that is still there, with its input if that is too.
    pub fn owners(&self) -> impl Iterator<Item = (&str, &str)> {
        let inputs = self.files().filter_map(|(_, file)| Some((file, file["input"].as_str()?)));
        let outputs =
            inputs.flat_map(|(file, input)| outputs_of(file).map(move |name| (name, input)));
        outputs.filter(|(name, input)| {
            Path::new(input).exists() && self.path.with_file_name(name).exists()
        })
    }

    /// The settings that each output may have been made with. It has several after a run that
    /// was to replace it broke off.
    pub fn settings(&self) -> HashMap<&str, Vec<&Value>> {
        let mut settings = HashMap::<_, Vec<_>>::new();
        for (run, file) in self.files() {
            outputs_of(file)
                .for_each(|name| settings.entry(name).or_default().push(&run["settings"]));
        }
        settings
    }

    /// Writes the earlier runs and this one. The outputs of a file that is `done` are this run's alone.
    pub fn write(&self, settings: &Value, device: &Device, files: Vec<Value>) -> Result<()> {
        let done = files.iter().filter(|file| file["status"] == "done");
        let replaced: HashSet<_> = done.flat_map(outputs_of).collect();
        let mut runs = self.runs.clone();
        for earlier in runs.iter_mut().filter_map(|run| run["files"].as_array_mut()) {
            earlier.retain(|file| outputs_of(file).any(|name| !replaced.contains(name)));
        }
        runs.push(json!({
            "version": env!("CARGO_PKG_VERSION"),
            "device": format!("{device} ({})", device.driver()),
            "settings": settings,
            "files": files,
        }));
        runs.retain(|run| items(&run["files"]).next().is_some());
        let json = json!({"format": FORMAT, "runs": runs});
        let written = voxmill_io::write_whole(&self.path, |file| Ok(writeln!(file, "{json:#}")?));
        written.map_err(|error| error.in_file(&self.path))
    }
}
