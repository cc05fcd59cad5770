//! Tables as CSV, for spreadsheets.

use crate::pipeline::grid::{Grid, letters};
use crate::{Column, Error, Result, Table};
use std::path::{Path, PathBuf};
use voxmill_base::error;

/// What lengths are in.
pub(super) fn unit_name(unit: Option<&str>, has_voxel_size: bool) -> &str {
    unit.unwrap_or(if has_voxel_size { "unknown" } else { "pixel" })
}

/// Names the axes, gives boxes in the unit of every other length, and says that unit.
pub(super) fn to_csv(table: &Table, grid: &Grid, unit: Option<&str>) -> Result<Vec<u8>> {
    let unit = as_text(unit_name(unit, grid.spacing.is_some()));
    let has_lengths = table
        .columns()
        .any(|(name, _)| !name.starts_with("value") && !["frame", "channel"].contains(&name));
    let (headings, factors): (Vec<_>, Vec<_>) =
        table.columns().map(|it| heading(it.0, grid)).unzip();
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer
        .write_record(headings.into_iter().chain(has_lengths.then(|| "unit".into())))
        .map_err(failure)?;
    for row in 0..table.len() {
        let cells = table.columns().zip(&factors).map(|((_, column), &factor)| match column {
            Column::Int(values) if factor == 1.0 => values[row].to_string(),
            Column::Int(values) => shortened(values[row] as f64 * factor),
            Column::Float(values) => shortened(values[row]),
            _ => String::new(),
        });
        writer.write_record(cells.chain(has_lengths.then(|| unit.clone()))).map_err(failure)?;
    }
    writer.into_inner().map_err(failure)
}

/// A column's heading, and the factor for its values.
fn heading(name: &str, grid: &Grid) -> (String, f64) {
    let (ndim, letters) = (grid.shape.len(), letters(grid.shape.len()).to_lowercase());
    let renamed = || {
        let mut parts = name.split('-');
        let (property, index) = (parts.next()?, parts.next()?.parse::<usize>().ok()?);
        let letter = |axis: usize| letters.get(axis..=axis);
        let (axis, rest) = (index.checked_rem(ndim)?, parts.next());
        let ending = match (property, rest) {
            ("bbox", _) => {
                let end = if index < ndim { "min" } else { "max" };
                let size = grid.spacing.as_ref().map_or(1.0, |it| it[axis]);
                return Some((format!("bbox_{end}_{}", letter(axis)?), size));
            }
            ("inertia_tensor", Some(other)) => format!("_{}", letter(other.parse().ok()?)?),
            ("centroid_weighted", Some(channel)) => format!("_{channel}"),
            ("centroid" | "centroid_weighted" | "position" | "sigma" | "shift", _) => String::new(),
            _ => return None,
        };
        Some((format!("{property}_{}{ending}", letter(axis)?), 1.0))
    };
    renamed().unwrap_or((name.replace('-', "_"), 1.0))
}

/// Joins the tables of several inputs under a column for the file, with every column that any has.
pub(super) fn combine(parts: &[(&Path, PathBuf)], target: &Path) -> Result<()> {
    let open = |path| csv::Reader::from_path(path).map_err(|cause| failure(cause).in_file(path));
    let mut headings = vec!["file".to_owned()];
    for (_, path) in parts {
        // A new column goes after its neighbour, so that centroid_z comes beside centroid_y.
        let mut place = 0;
        for heading in open(path)?.headers().map_err(|cause| failure(cause).in_file(path))? {
            place = headings.iter().position(|known| known == heading).unwrap_or_else(|| {
                headings.insert(place + 1, heading.to_owned());
                place + 1
            });
        }
    }
    let written = voxmill_io::write_whole(target, |file| {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(&headings).map_err(failure)?;
        for (input, path) in parts {
            let (mut reader, name) = (open(path)?, as_text(&input.to_string_lossy()));
            let own = reader.headers().map_err(failure)?;
            let places: Vec<_> =
                headings[1..].iter().map(|it| own.iter().position(|own| own == it)).collect();
            for row in reader.records() {
                let row = row.map_err(|cause| failure(cause).in_file(path))?;
                let cells =
                    places.iter().map(|place| place.and_then(|at| row.get(at)).unwrap_or_default());
                writer.write_record([&*name].into_iter().chain(cells)).map_err(failure)?;
            }
        }
        Ok(writer.flush()?)
    });
    written.map_err(|error| error.in_file(target))
}

/// A spreadsheet must not run text from a file, or a file's name, as a formula.
fn as_text(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// Twelve significant digits keep every measured one, and drop tails such as 0.30000000000000004.
fn shortened(value: f64) -> String {
    if value.fract() == 0.0 { value } else { format!("{value:.11e}").parse().unwrap_or(value) }
        .to_string()
}

fn failure(cause: impl std::fmt::Display) -> Error {
    error!(Io, "cannot write the table: {cause}")
}
