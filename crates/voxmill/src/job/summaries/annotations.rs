//! The columns that say where an image was taken, and what was put there.

use crate::job::counted;
use crate::job::plate::{Place, PlateMap, Well, plate_names};
use crate::job::record::Record;
use crate::job::tables::as_text;
use std::collections::{BTreeSet, HashMap};

/// A field or a map's column gets a prefix in place of these, so that it has one name in all tables.
const RESERVED: [&str; 19] = [
    "file",
    "series",
    "series_name",
    "well",
    "plate",
    "site",
    "images",
    "wells",
    "failed",
    "error",
    "count",
    "count_per_image",
    "frame",
    "frames",
    "time",
    "channel",
    "unit",
    "label",
    "area",
];
const MOST_NAMED: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Annotation {
    Well,
    Plate,
    Site,
    /// By its place among the names' fields.
    Field(usize),
    /// By its place among the map's columns.
    Mapped(usize),
}

pub(crate) struct Annotations<'a> {
    /// Those that any image has.
    pub columns: Vec<Annotation>,
    pub map: Option<&'a PlateMap>,
    fields: Vec<String>,
    /// By each place's source and its field for the plate.
    plates: HashMap<(String, Option<String>), Option<String>>,
    places: Vec<Place>,
}

impl<'a> Annotations<'a> {
    pub fn new(record: &Record, map: Option<&'a PlateMap>) -> Self {
        let entries = record.entries().map(|it| it.1).filter(|it| !it.superseded);
        let current = entries
            .filter(|it| !it.output_fingerprints.is_empty() || it.error.is_some() && !it.is_gone());
        let places = Vec::from_iter(current.filter_map(|it| it.place.as_ref()));
        let (names, mut fields) = (plate_names(&places), Vec::new());
        for (name, _) in places.iter().flat_map(|it| &it.fields) {
            fields.extend((!fields.contains(name)).then(|| name.clone()));
        }
        let present = [
            (Annotation::Well, places.iter().any(|it| it.well.is_some())),
            (Annotation::Plate, names.iter().any(Option::is_some)),
            (Annotation::Site, places.iter().any(|it| it.site.is_some())),
        ];
        let columns = present.into_iter().filter(|it| it.1).map(|it| it.0);
        let columns = columns.chain((0..fields.len()).map(Annotation::Field));
        let columns =
            columns.chain((0..map.map_or(0, |it| it.headings.len())).map(Annotation::Mapped));
        let plates =
            places.iter().map(|it| (it.source.clone(), it.plate.clone())).zip(names).collect();
        Self {
            columns: columns.collect(),
            map,
            fields,
            plates,
            places: places.into_iter().cloned().collect(),
        }
    }

    /// For a table whose other columns are `taken`.
    pub fn headings(&self, columns: &[Annotation], taken: &[String]) -> Vec<String> {
        let mut headings = Vec::new();
        for &column in columns {
            let (mut name, prefix, reserved) = match column {
                Annotation::Well => ("well".to_owned(), "name_", &[][..]),
                Annotation::Plate => ("plate".to_owned(), "name_", &[][..]),
                Annotation::Site => ("site".to_owned(), "name_", &[][..]),
                Annotation::Field(at) => (self.fields[at].clone(), "name_", &RESERVED[..]),
                Annotation::Mapped(at) => {
                    let name = self.map.map_or("", |it| &it.headings[at]);
                    let prefix = if self.fields.iter().any(|it| it == name) { "map_" } else { "" };
                    (as_text(&format!("{prefix}{name}")), "map_", &RESERVED[..])
                }
            };
            while reserved.contains(&&*name) || taken.contains(&name) || headings.contains(&name) {
                name.insert_str(0, prefix);
            }
            headings.push(name);
        }
        headings
    }

    pub fn plate(&self, place: &Place) -> Option<&str> {
        self.plates.get(&(place.source.clone(), place.plate.clone()))?.as_deref()
    }

    /// What the map says about a place.
    pub fn mapped(&self, place: &Place) -> Option<&Vec<String>> {
        self.map?.wells_of(place, self.plate(place))?.get(&place.well?)
    }

    pub fn cells(&self, columns: &[Annotation], place: Option<&Place>) -> Vec<String> {
        let mapped = place.and_then(|it| self.mapped(it));
        let cell = |column: Annotation| match column {
            Annotation::Well => Some(place?.well?.to_string()),
            Annotation::Plate => self.plate(place?).map(String::from),
            Annotation::Site => place?.site.clone(),
            Annotation::Field(at) => {
                Some(place?.fields.iter().find(|it| it.0 == self.fields[at])?.1.clone())
            }
            Annotation::Mapped(at) => mapped?.get(at).cloned(),
        };
        // A negative dose's logarithm is a number, and no formula.
        let safe = |text: String| {
            if text.parse().is_ok_and(f64::is_finite) { text } else { as_text(&text) }
        };
        columns.iter().map(|&it| cell(it).map_or(String::new(), safe)).collect()
    }

    /// Where the map and the images disagree.
    pub fn warnings(&self) -> Vec<String> {
        let Some(map) = self.map else { return Vec::new() };
        let wells = || self.places.iter().filter_map(|it| Some(((self.plate(it), it.well?), it)));
        let imaged = BTreeSet::from_iter(wells().map(|it| it.0));
        let unmapped =
            BTreeSet::from_iter(wells().filter(|it| self.mapped(it.1).is_none()).map(|it| it.0));
        let plates = HashMap::<_, _>::from_iter(wells().map(|((plate, _), place)| (plate, place)));
        let mapped = plates.into_iter().flat_map(|(plate, place)| {
            map.wells_of(place, plate)
                .into_iter()
                .flat_map(move |it| it.keys().map(move |well| (plate, *well)))
        });
        let unseen = BTreeSet::from_iter(mapped.filter(|it| !imaged.contains(it)));
        let path = map.path.display();
        let named = |wells: &BTreeSet<(Option<&str>, Well)>| {
            let name = |(plate, well): &(Option<&str>, Well)| {
                plate.map_or(well.to_string(), |it| format!("{well} of {it}"))
            };
            let names = Vec::from_iter(wells.iter().take(MOST_NAMED).map(name)).join(", ");
            let more = if wells.len() > MOST_NAMED { " and more" } else { "" };
            (!wells.is_empty()).then(|| format!("{}: {names}{more}", counted(wells.len(), "well")))
        };
        let warnings = [
            named(&unmapped).map(|it| format!("{path} says nothing about {it}")),
            named(&unseen).map(|it| format!("{path} is not matched by any image for {it}")),
        ];
        warnings.into_iter().flatten().collect()
    }
}
