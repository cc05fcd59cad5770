//! Plates: images that are spread over files by their names, their wells, and what is in those.

mod file_set;
mod flat_field;
mod grouping;
mod instruments;
mod map;
mod pattern;
mod place;
mod regrouping;
mod sheet;
mod sidecar;
mod well;

pub(super) use file_set::FileSet;
pub(super) use flat_field::{Correction, ESTIMATED};
pub use flat_field::{Dark, FlatField};
pub(super) use grouping::{files_under, grouped};
pub use map::PlateMap;
pub use pattern::NamePattern;
pub(super) use place::{Place, places_of_series, plate_names};
pub(super) use regrouping::{fill_in_places, supersede};
pub(super) use well::Well;

use super::inputs::Input;
use crate::Result;
use std::path::PathBuf;
use voxmill_base::bail;

/// What the user has said about a plate.
#[derive(Default)]
pub struct Plate {
    pub names: Option<NamePattern>,
    pub map: Option<PlateMap>,
    pub flat_field: Option<FlatField>,
    pub dark: Option<Dark>,
}

impl Plate {
    /// The flat fields and the dark image.
    pub(super) fn images(&self) -> impl Iterator<Item = &PathBuf> {
        let flats =
            if let Some(FlatField::Files(paths)) = &self.flat_field { &paths[..] } else { &[] };
        flats.iter().chain(if let Some(Dark::File(path)) = &self.dark { Some(path) } else { None })
    }

    /// Fails if wells are needed and no image has one. A file that cannot be opened says so itself.
    pub(super) fn check_wells(&self, inputs: &[Input]) -> Result<()> {
        let Some(first) = inputs.iter().find(|it| !it.file.series_names.is_empty()) else {
            return Ok(());
        };
        if inputs.iter().any(|it| it.place().is_some_and(|it| it.well.is_some())) {
            return Ok(());
        }
        if self.names.as_ref().is_some_and(NamePattern::is_auto) {
            bail!(
                Value,
                "--names auto knows the names of ImageXpress, Opera Phenix and Yokogawa, and {} is none \
                 of those: give a pattern such as \"*_{{well}}_s{{site}}_w{{channel}}.tif\"",
                first.subject()
            );
        }
        if self.map.is_some() {
            bail!(
                Value,
                "--plate-map needs the images' wells: give --names auto, or a pattern with {{well}}"
            );
        }
        Ok(())
    }
}

/// The texts in natural order, each once.
fn in_natural_order<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let distinct = std::collections::BTreeSet::from_iter(texts);
    let mut paths = Vec::from_iter(distinct.into_iter().map(PathBuf::from));
    voxmill_io::natural_order(&mut paths);
    paths.iter().map(|it| it.to_string_lossy().into_owned()).collect()
}

/// An expression that is part of the program.
#[allow(clippy::expect_used, reason = "the tests compile each one")]
fn built_in(expression: &str) -> regex::Regex {
    regex::Regex::new(expression).expect("a valid expression")
}
