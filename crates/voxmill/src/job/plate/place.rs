//! Where on which plate an image was taken.

use super::{Well, built_in};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::LazyLock;
use voxmill_io::Contents;

/// What an image's name or its file says about it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    /// What would tell its plate from another: the file that holds the plate, or else the folder
    /// and what the names start with.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub well: Option<Well>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    /// The other fields of its name, in their order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<(String, String)>,
}

impl Place {
    /// The words by which a plate map may mean its plate.
    pub fn plate_words(&self) -> Vec<&str> {
        if let Some(plate) = &self.plate {
            return vec![plate];
        }
        let parts = self.source.rsplit(['/', MAIN_SEPARATOR]);
        // Harmony follows a plate's name with two underscores and the date.
        let forms = parts.flat_map(|it| [Some(it), it.split("__").next(), it.split('.').next()]);
        forms.flatten().collect()
    }
}

/// The name of each place's plate. Unless the names have a field for it, there are several plates
/// only if two sources have an image of the same place.
pub(crate) fn plate_names(places: &[&Place]) -> Vec<Option<String>> {
    let mut seen = HashMap::new();
    let are_several = places.iter().filter(|it| it.well.is_some()).any(|it| {
        *seen.entry((&it.plate, it.well, &it.site, &it.fields)).or_insert(&it.source) != &it.source
    });

    let sources = places.iter().filter(|it| it.well.is_some()).map(|it| it.source.as_str());
    let all = Vec::from_iter(BTreeSet::from_iter(sources).into_iter().map(parts_of));
    // The parts that all sources share say nothing.
    let spare = all.iter().map(Vec::len).min().unwrap_or(1) - 1;
    let start = (0..spare).take_while(|&at| all.iter().all(|it| it[at] == all[0][at])).count();
    let ends_alike =
        |&at: &usize| all.iter().all(|it| it.iter().nth_back(at) == all[0].iter().nth_back(at));
    let end = (0..spare - start).take_while(ends_alike).count();
    let name = |place: &&Place| {
        let own = (are_several && place.well.is_some()).then(|| {
            let parts = parts_of(&place.source);
            parts[start..parts.len() - end].join("/")
        });
        [own, place.plate.clone()].into_iter().flatten().reduce(|a, b| format!("{a}/{b}"))
    };
    places.iter().map(name).collect()
}

fn parts_of(source: &str) -> Vec<&str> {
    source.split(['/', MAIN_SEPARATOR]).collect()
}

/// One for each series of a file that holds a plate, and otherwise none.
pub(crate) fn places_of_series(contents: &Contents, file: &Path) -> Vec<Option<Place>> {
    let stated = contents.series.iter().map(|it| Some((Well::parse(it.well()?)?, None)));
    let mut wells = Vec::from_iter(stated);
    if wells.iter().all(Option::is_none) {
        wells = contents.series.iter().map(|it| well_in(it.name.as_deref()?)).collect();
        let is_zarr_plate = contents.format == "OME-Zarr"
            && contents
                .series
                .iter()
                .all(|it| it.name.as_ref().is_some_and(|it| it.matches(['/', '\\']).count() == 2));
        // Positions that are called P1, P2 and so on are no row of a plate.
        let rows = BTreeSet::from_iter(wells.iter().flatten().map(|it| it.0.row));
        let is_counting = rows.len() == 1 && rows.first() >= Some(&16);
        if wells.contains(&None) || !is_zarr_plate && (wells.len() < 2 || is_counting) {
            return Vec::new();
        }
    }
    let mut counts = HashMap::<_, usize>::new();
    let mut place = |(well, site): (Well, Option<u64>)| {
        let count = counts.entry(well).or_default();
        *count += 1;
        let site = Some(site.unwrap_or(*count as u64).to_string());
        Place { source: file.to_string_lossy().into(), well: Some(well), site, ..Place::default() }
    };
    wells.into_iter().map(|it| it.map(&mut place)).collect()
}

/// The well and the site in a series' name.
fn well_in(name: &str) -> Option<(Well, Option<u64>)> {
    const SITE: &str =
        r"(?:[-_ ,/\\#]+(?i:site|field|fov|region|position|pos|[frps])?[-_ #]*(?<site>[0-9]+))?";
    static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            // OME-Zarr's B/3/0, Micro-Manager's B3-Site_0, NIS-Elements' B03_0001, and LAS X's
            // TileScan 1/B/3/R1.
            format!(
                r"^(?:.*?/)??(?i:well[ _]?)?(?<row>A?[A-Z])[-/\\]?(?<column>[0-9]{{1,2}}){SITE}$"
            ),
            format!(
                r"^(?i:.*\bwell[ _]?)(?<row>A?[A-Z])-?(?<column>[0-9]{{1,2}}){SITE}(?: \(.*\))?$"
            ),
            // Yokogawa's CQ1.
            r"^W[0-9]+\(R(?<row>[0-9]+)C(?<column>[0-9]+)\),A[0-9]+,F(?<site>[0-9]+)$".into(),
        ]
        .map(|it| built_in(&it))
    });
    let found = FORMS.iter().find_map(|form| form.captures(name.trim()))?;
    let site = found.name("site").and_then(|it| it.as_str().parse().ok());
    Some((Well::at(&found["row"], &found["column"])?, site))
}
