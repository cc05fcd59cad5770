//! Summaries of the numeric columns of some tables.

use crate::Result;
use crate::job::tables::failure;
use std::collections::BTreeMap;
use std::path::Path;

/// These name a row, or say where it is, and so have no mean worth knowing.
const NOT_MEASURED: [&str; 11] = [
    "label",
    "frame",
    "time",
    "channel",
    "channel_name",
    "series",
    "series_name",
    "unit",
    "track",
    "parent_track",
    "parent",
];
const POSITIONS: [&str; 3] = ["centroid_", "bbox_", "position_"];

/// The rows of one or more tables.
#[derive(Default)]
pub(super) struct Values {
    rows: usize,
    /// For tables that have a row for each channel.
    channel_rows: BTreeMap<usize, usize>,
    unit: Option<String>,
    /// Only the finite values.
    columns: Vec<(String, Vec<f64>)>,
}

#[derive(Default)]
pub(super) struct Statistics {
    pub rows: usize,
    pub channel_rows: BTreeMap<usize, usize>,
    pub unit: Option<String>,
    /// The mean, the median and the standard deviation, or NaN for too few values.
    pub columns: Vec<(String, [f64; 3])>,
}

impl Values {
    /// A table with a `channel` column gets a column for each channel, so that no stains are mixed.
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader =
            csv::ReaderBuilder::new().buffer_capacity(64 << 10).from_path(path).map_err(failure)?;
        let headings = reader.headers().map_err(failure)?.clone();
        let [channel_at, unit_at] =
            ["channel", "unit"].map(|name| headings.iter().position(|it| it == name));
        let is_measured = |name: &str| {
            !NOT_MEASURED.contains(&name) && !POSITIONS.iter().any(|it| name.starts_with(it))
        };
        let mut is_numeric = Vec::from_iter(headings.iter().map(is_measured));
        let (mut values, mut row) = (Self::default(), csv::StringRecord::new());
        let blank = || vec![Vec::new(); headings.len()];
        let mut by_channel = BTreeMap::from_iter(channel_at.is_none().then(|| (None, blank())));
        while reader.read_record(&mut row).map_err(failure)? {
            let channel = channel_at.and_then(|at| row[at].parse::<usize>().ok());
            values.rows += 1;
            channel.into_iter().for_each(|it| *values.channel_rows.entry(it).or_default() += 1);
            values.unit = values.unit.or_else(|| Some(row[unit_at?].to_owned()));
            let columns = by_channel.entry(channel).or_insert_with(blank);
            for ((cell, column), is_numeric) in
                row.iter().zip(columns).zip(&mut is_numeric).filter(|it| *it.1)
            {
                match cell.parse::<f64>() {
                    Ok(value) => column.extend(value.is_finite().then_some(value)),
                    Err(_) => *is_numeric = cell.is_empty(),
                }
            }
        }
        for (channel, columns) in by_channel {
            let ending = channel.map_or(String::new(), |it| format!("_c{it}"));
            let named = headings.iter().map(|name| format!("{name}{ending}")).zip(columns);
            values.columns.extend(named.zip(&is_numeric).filter(|it| *it.1).map(|it| it.0));
        }
        Ok(values)
    }

    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        other
            .channel_rows
            .into_iter()
            .for_each(|(it, rows)| *self.channel_rows.entry(it).or_default() += rows);
        self.unit = common_unit(self.unit.iter().chain(&other.unit));
        for (name, values) in other.columns {
            match self.columns.iter_mut().find(|it| it.0 == name) {
                Some(own) => own.1.extend(values),
                None => self.columns.push((name, values)),
            }
        }
    }

    pub fn statistics(&mut self) -> Statistics {
        let columns = self.columns.iter_mut().map(|(name, values)| {
            let [mean, deviation] = mean_and_deviation(values);
            (name.clone(), [mean, median(values), deviation])
        });
        Statistics {
            rows: self.rows,
            channel_rows: self.channel_rows.clone(),
            unit: self.unit.clone(),
            columns: columns.collect(),
        }
    }
}

pub(super) fn common_unit<'a>(mut units: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = units.next()?;
    Some(if units.all(|it| it == first) { first.clone() } else { "mixed".into() })
}

/// The deviation is that of a sample, as in a spreadsheet.
pub(super) fn mean_and_deviation(values: &[f64]) -> [f64; 2] {
    let (count, first) = (values.len() as f64, values.first().copied().unwrap_or(f64::NAN));
    let mean = first + values.iter().map(|it| it - first).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|it| (it - mean).powi(2)).sum();
    [mean, if values.len() > 1 { (squares / (count - 1.0)).sqrt() } else { f64::NAN }]
}

fn median(values: &mut [f64]) -> f64 {
    let count = values.len();
    if count == 0 {
        return f64::NAN;
    }
    let (lower, &mut middle, _) = values.select_nth_unstable_by(count / 2, f64::total_cmp);
    let below = lower.iter().copied().reduce(f64::max).filter(|_| count.is_multiple_of(2));
    below.map_or(middle, |it| it.midpoint(middle))
}
