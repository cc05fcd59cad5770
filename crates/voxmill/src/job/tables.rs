//! Tables as CSV, for spreadsheets.

use super::Series;
use crate::pipeline::frames::channel_count;
use crate::pipeline::grid::{Grid, letters};
use crate::pipeline::selection::channel_name;
use crate::{Column, Error, Result, Table};
use rayon::prelude::*;
use voxmill_base::{error, threads};
use voxmill_io::Header;

const ROWS_PER_TASK: usize = 4096;
/// The headings for a series' number and name.
pub(super) const SERIES_COLUMNS: [&str; 2] = ["series", "series_name"];

/// What lengths are in.
pub(super) fn unit_name(unit: Option<&str>, has_voxel_size: bool) -> &str {
    unit.unwrap_or(if has_voxel_size { "unknown" } else { "pixel" })
}

/// Names the axes, gives boxes in the unit of every other length, and says that unit. The rows end
/// with the names of their channels in the `input`, and with its series.
pub(super) fn to_csv(
    table: &Table,
    grid: &Grid,
    input: &Header,
    series: Option<&Series>,
) -> Result<Vec<u8>> {
    let (headings, factors): (Vec<_>, Vec<_>) =
        table.columns().map(|it| heading(it.0, grid)).unzip();
    let has_lengths = headings
        .iter()
        .any(|name| !name.starts_with("value") && !["frame", "time", "channel"].contains(&&**name));
    let is_named = (0..channel_count(input)).any(|it| channel_name(input, it).is_some());
    let channels = table.columns().find_map(|column| match column {
        ("channel", Column::Int(numbers)) if is_named => Some(numbers),
        _ => None,
    });
    let texts = |channel: usize| {
        let unit = unit_name(grid.unit.as_deref(), grid.spacing.is_some());
        let cells = [
            ("unit", has_lengths.then(|| as_text(unit))),
            ("time_unit", time_unit(table, input).map(String::from)),
            ("channel_name", channels.map(|_| as_text(channel_name(input, channel).unwrap_or("")))),
            (SERIES_COLUMNS[0], series.map(|it| it.number.to_string())),
            (SERIES_COLUMNS[1], series.and_then(|it| it.name.as_deref()).map(as_text)),
        ];
        cells.into_iter().filter_map(|(heading, cell)| Some((heading.to_owned(), cell?)))
    };
    let mut text = line_of(headings.into_iter().chain(texts(0).map(|it| it.0)))?;
    // Numbers need no quotes, so only the rows' endings go through the writer.
    let ending = |channel| match texts(channel).count() {
        0 => Ok(b"\n".to_vec()),
        _ => line_of([String::new()].into_iter().chain(texts(channel).map(|it| it.1))),
    };
    let endings = (0..channels.map_or(1, |_| channel_count(input))).map(ending);
    let endings: Vec<_> = endings.collect::<Result<_>>()?;
    let columns = Vec::from_iter(table.columns().map(|it| it.1).zip(factors));
    let rows = |first: usize| {
        let mut text = Vec::new();
        for row in first..table.len().min(first + ROWS_PER_TASK) {
            for (place, &(column, factor)) in columns.iter().enumerate() {
                text.extend((place > 0).then_some(b','));
                match column {
                    Column::Int(values) if factor == 1.0 => write_whole(&mut text, values[row]),
                    Column::Int(values) => write_real(&mut text, values[row] as f64 * factor),
                    Column::Float(values) => write_real(&mut text, values[row]),
                    _ => {}
                }
            }
            text.extend(&endings[channels.map_or(0, |numbers| numbers[row] as usize)]);
        }
        text
    };
    let firsts = (0..table.len()).into_par_iter().step_by(ROWS_PER_TASK);
    let parts: Vec<_> = threads::parallel(|| firsts.map(rows).collect())?;
    text.reserve_exact(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| text.extend(part));
    Ok(text)
}

/// What a table of tracks has its durations and speeds in.
fn time_unit(table: &Table, input: &Header) -> Option<&'static str> {
    table.column("last_frame").and(table.column("duration"))?;
    let [first, last, durations] =
        ["first_frame", "last_frame", "duration"].map(|it| table.reals(it));
    // A step may have been given the interval that the file lacks.
    let counts_frames = last.iter().zip(first).map(|(last, first)| last - first).eq(durations);
    Some(if input.interval.is_none() && counts_frames { "frame" } else { "s" })
}

fn line_of(cells: impl Iterator<Item = String>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).map_err(failure)?;
    writer.into_inner().map_err(failure)
}

/// A column's heading, and the factor for its values.
fn heading(name: &str, grid: &Grid) -> (String, f64) {
    // What a join has added to a name, as in `bbox-0_cell`, stays at its end.
    let suffix = name.find('-').and_then(|dash| Some(dash + name[dash..].find('_')?));
    if let Some((name, suffix)) = suffix.map(|at| name.split_at(at)) {
        let (heading, factor) = heading(name, grid);
        return (heading + suffix, factor);
    }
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
            (
                "centroid" | "centroid_weighted" | "position" | "sigma" | "shift" | "start" | "end",
                _,
            ) => String::new(),
            _ => return None,
        };
        Some((format!("{property}_{}{ending}", letter(axis)?), 1.0))
    };
    renamed().unwrap_or((name.replace('-', "_"), 1.0))
}

/// A spreadsheet must not run text from a file, or a file's name, as a formula.
pub(super) fn as_text(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// Empty for what is not a number.
pub(super) fn real_text(value: f64) -> String {
    let mut text = Vec::new();
    if value.is_finite() {
        write_real(&mut text, value);
    }
    String::from_utf8(text).unwrap_or_default()
}

fn write_whole(text: &mut Vec<u8>, value: impl itoa::Integer) {
    text.extend(itoa::Buffer::new().format(value).as_bytes());
}

/// Twelve significant digits keep every measured one, and drop tails such as 0.30000000000000004.
fn write_real(text: &mut Vec<u8>, value: f64) {
    let size = value.abs();
    if !(1e-4..1e11).contains(&size) {
        let is_exact = value.fract() == 0.0;
        let rounded =
            if is_exact { value } else { format!("{value:.11e}").parse().unwrap_or(value) };
        return text.extend(rounded.to_string().bytes());
    }
    // The usual sizes are rounded as whole numbers, which is ten times as fast.
    let scale = 10u64.pow((11 - size.log10().floor() as i32) as u32);
    let digits = (size * scale as f64).round_ties_even() as u64;
    text.extend((value < 0.0).then_some(b'-'));
    write_whole(text, digits / scale);
    if !digits.is_multiple_of(scale) {
        // The leading 1 keeps the zeros after the point, and makes way for it.
        let point = text.len();
        write_whole(text, scale + digits % scale);
        text[point] = b'.';
        while text.pop_if(|it| *it == b'0').is_some() {}
    }
}

pub(super) fn failure(cause: impl std::fmt::Display) -> Error {
    error!(Io, "cannot write the table: {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(value: f64) -> String {
        let mut text = Vec::new();
        write_real(&mut text, value);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn reals_have_twelve_digits() {
        let values = [0.1 + 0.2, -2.5, 1000.0, 0.00105, 9.9999999999999, 0.0, 1e15 + 1.0, f64::NAN];
        let texts = ["0.3", "-2.5", "1000", "0.00105", "10", "0", "1000000000000001", "NaN"];
        assert_eq!(values.map(written), texts);
        for value in (-900..1400).map(|it| 1.0233f64.powi(it)).filter(|it| it.fract() != 0.0) {
            let rounded: f64 = format!("{value:.11e}").parse().unwrap();
            assert_eq!(written(value), rounded.to_string());
        }
    }
}
