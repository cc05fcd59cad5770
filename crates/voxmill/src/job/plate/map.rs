//! What was put into each well.

use super::{Place, Well, sheet};
use crate::Result;
use crate::internal::ErrorContext;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use voxmill_base::{bail, error};

/// Headings, in lower case and with only their letters.
const WELL: [&str; 9] = [
    "well",
    "wells",
    "wellid",
    "wellname",
    "wellposition",
    "welllocation",
    "metadatawell",
    "destinationwell",
    "position",
];
const ROW: [&str; 3] = ["row", "wellrow", "metadatarow"];
const COLUMN: [&str; 5] = ["column", "col", "wellcolumn", "wellcol", "metadatacolumn"];
const PLATE: [&str; 6] =
    ["plate", "plateid", "platename", "platebarcode", "barcode", "metadataplate"];
/// These differ between the wells of one condition.
const NO_CONDITION: [&str; 8] =
    ["replicate", "replicates", "rep", "repeat", "note", "notes", "comment", "comments"];

pub struct PlateMap {
    pub(crate) path: PathBuf,
    pub(crate) headings: Vec<String>,
    /// The places of the headings whose cells make up a condition.
    pub(crate) conditions: Vec<usize>,
    /// By the plate, which is empty if the map names none.
    plates: BTreeMap<String, Wells>,
}

type Wells = BTreeMap<Well, Vec<String>>;
type Contents = (Vec<String>, BTreeMap<String, Wells>);

fn letters_of(heading: &str) -> String {
    heading.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

fn cell(row: &[String], at: usize) -> &str {
    row.get(at).map_or("", String::as_str)
}

impl PlateMap {
    /// Wells are replicates if they agree in the columns `group_by`, or by default in all.
    pub fn read(path: &Path, group_by: &[String]) -> Result<Self> {
        let read = || {
            let rows = sheet::read(path)?;
            let Some((headings, plates)) = contents_of(&rows).transpose()? else {
                bail!(
                    Format,
                    "a plate map needs a column called well, or columns called row and column, or a grid with 1, 2, 3 along its top and A, B, C down its side"
                );
            };
            if headings.is_empty() || plates.is_empty() {
                bail!(Format, "the plate map says nothing about any well");
            }
            let find = |name: &String| {
                let exact = headings.iter().position(|it| it == name.trim());
                exact
                    .or_else(|| headings.iter().position(|it| it.eq_ignore_ascii_case(name.trim())))
                    .ok_or_else(|| {
                        error!(
                            Value,
                            "--group-by has {name:?}, and the map's columns are {headings:?}"
                        )
                    })
            };
            let conditions = match group_by {
                [] => (0..headings.len())
                    .filter(|&at| !NO_CONDITION.contains(&&*letters_of(&headings[at])))
                    .collect(),
                names => names.iter().map(find).collect::<Result<_>>()?,
            };
            Ok(Self { path: path.to_owned(), headings, conditions, plates })
        };
        read().map_err(|it: crate::Error| it.in_file(path))
    }

    /// The part for an image's plate, which the tables call `name`. A batch's only plate needs no name.
    pub(crate) fn wells_of(&self, place: &Place, name: Option<&str>) -> Option<&Wells> {
        let named = |word: &str| self.plates.iter().find(|it| it.0.eq_ignore_ascii_case(word));
        let only = self
            .plates
            .first_key_value()
            .filter(|it| self.plates.len() == 1 && (name.is_none() || it.0.is_empty()));
        only.or_else(|| {
            name.into_iter().chain(place.plate_words()).filter(|it| !it.is_empty()).find_map(named)
        })
        .map(|it| it.1)
    }
}

/// A grid's corner may say "well", and a list's cells may count 1, 2, 3.
fn contents_of(rows: &[Vec<String>]) -> Option<Result<Contents>> {
    match list(rows) {
        Some(Ok(listed)) => Some(Ok(listed)),
        other => grids(rows).or(other),
    }
}

/// A row for each well, under headings that a title may precede.
fn list(rows: &[Vec<String>]) -> Option<Result<Contents>> {
    let find = |row: &[String], names: &[&str]| {
        names.iter().find_map(|name| row.iter().position(|it| letters_of(it) == *name))
    };
    let has_headings = |row: &Vec<String>| {
        find(row, &WELL).is_some() || find(row, &ROW).and(find(row, &COLUMN)).is_some()
    };
    let top = rows.iter().position(has_headings)?;
    let (headings, rows) = (&rows[top], &rows[top + 1..]);
    let keys = [&WELL[..], &ROW, &COLUMN, &PLATE].map(|names| find(headings, names));
    let [well, row_at, column_at, plate] = keys;
    let width = rows.iter().map(Vec::len).fold(headings.len(), usize::max);
    let is_used = |&at: &usize| !cell(headings, at).is_empty() && !keys.contains(&Some(at));
    let columns = Vec::from_iter((0..width).filter(is_used));
    let mut plates = BTreeMap::<_, Wells>::new();
    let mut add = |row: &[String]| {
        let cells = Vec::from_iter(columns.iter().map(|&at| cell(row, at).to_owned()));
        if row.iter().skip(headings.len()).any(|it| !it.is_empty()) {
            bail!(Format, "the row {:?} has more cells than there are headings", row.join(","));
        }
        if cells.iter().all(String::is_empty) {
            return Ok(());
        }
        let text = |at: Option<usize>| at.map_or("", |at| cell(row, at));
        let Some(well) =
            Well::parse(text(well)).or_else(|| Well::at(text(row_at), text(column_at)))
        else {
            bail!(Format, "the row {:?} names no well such as B03", row.join(","));
        };
        let earlier = plates.entry(text(plate).to_owned()).or_default().insert(well, cells.clone());
        if earlier.is_some_and(|it| it != cells) {
            bail!(
                Format,
                "the well {well} has two rows that differ. For several plates, add a column called plate"
            );
        }
        Ok(())
    };
    let added = rows.iter().try_for_each(|row| add(row));
    Some(added.map(|()| (columns.iter().map(|&at| headings[at].clone()).collect(), plates)))
}

/// Blocks in the shape of the plate, each named in its corner or on the line above.
fn grids(rows: &[Vec<String>]) -> Option<Result<Contents>> {
    let (mut headings, mut wells) = (Vec::new(), Wells::new());
    for (top, row) in rows.iter().enumerate() {
        let number = |at| cell(row, at).parse::<u32>().ok();
        let lettered = |row: &[String], side| {
            let text = cell(row, side);
            Well::at(text, "1").filter(|_| text.starts_with(char::is_alphabetic)).map(|it| it.row)
        };
        let mut start = 1;
        while start < row.len() {
            let first = number(start).unwrap_or(u32::MAX - 1);
            let follows = |at: &usize| {
                number(*at).is_some_and(|it| it.checked_sub(first) == Some((at - start) as u32))
            };
            let width = (start..row.len()).take_while(follows).count();
            let (side, below) = (start - 1, &rows[top + 1..]);
            // A row of a grid may hold 1, 2, 3 too, and then has a letter beside it.
            let is_top = width > 1
                && lettered(row, side).is_none()
                && below.first().is_some_and(|it| lettered(it, side).is_some());
            if is_top {
                let above = top
                    .checked_sub(1)
                    .map(|it| &rows[it])
                    .filter(|it| lettered(it, side).is_none());
                let names = [cell(row, side)]
                    .into_iter()
                    .chain(above.into_iter().flat_map(|it| [cell(it, side), cell(it, start)]));
                let name = names.into_iter().find(|it| {
                    !it.is_empty() && !["", "row", "rows", "well"].contains(&&*letters_of(it))
                });
                headings.push(name.unwrap_or("condition").to_owned());
                for (letter, line) in below.iter().map_while(|it| Some((lettered(it, side)?, it))) {
                    for offset in (0..width).filter(|it| !cell(line, start + it).is_empty()) {
                        let Some(well) = Well::new(letter, first + offset as u32) else {
                            return Some(Err(error!(
                                Format,
                                "no plate has a column {}",
                                first + offset as u32
                            )));
                        };
                        let cells = wells.entry(well).or_default();
                        cells.resize(headings.len() - 1, String::new());
                        cells.push(cell(line, start + offset).to_owned());
                    }
                }
            }
            start += width.max(1);
        }
    }
    wells.values_mut().for_each(|it| it.resize(headings.len(), String::new()));
    let plates = (!wells.is_empty()).then(|| BTreeMap::from([(String::new(), wells)]))?;
    Some(Ok((headings, plates)))
}
