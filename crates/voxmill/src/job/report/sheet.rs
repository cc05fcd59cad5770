//! One of the folder's tables, as the page takes it.

use crate::Result;
use crate::job::tables::{as_text, failure};
use csv::ByteRecord;
use serde::Serialize;
use std::collections::BinaryHeap;
use std::path::Path;
use twox_hash::XxHash3_64;

/// Columns of names, even if those look like numbers.
const NAMES: [&str; 7] = ["file", "series_name", "channel_name", "plate", "well", "site", "error"];

#[derive(Serialize)]
pub(super) struct Sheet {
    /// How many the file has. The columns may have a sample of them.
    pub rows: usize,
    columns: Vec<(String, Column)>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Column {
    Numbers(Vec<Number>),
    Texts(Vec<String>),
}

/// A chart needs no more digits than these. What is not finite is written as `null`.
#[derive(Serialize)]
#[serde(untagged)]
enum Number {
    Whole(i64),
    Real(f32),
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = reader_of(path)?;
        let rows = reader.byte_records().collect::<csv::Result<Vec<_>>>().map_err(failure)?;
        Ok(Self::of(reader.byte_headers().map_err(failure)?, &rows, rows.len()))
    }

    /// The rows whose numbers have the least hashes, which is a fair sample and always the same.
    /// Of the texts it keeps only the unit.
    pub fn sampled(path: &Path, most: usize) -> Result<Self> {
        let (mut reader, mut row) = (reader_of(path)?, ByteRecord::new());
        let (mut kept, mut hashes, mut count) = (Vec::new(), BinaryHeap::new(), 0usize);
        while reader.read_byte_record(&mut row).map_err(failure)? {
            let hash = XxHash3_64::oneshot(&(count as u64).to_le_bytes());
            count += 1;
            if kept.len() < most {
                hashes.push((hash, kept.len()));
                kept.push(row.clone());
            } else if let Some(mut greatest) = hashes.peek_mut().filter(|it| hash < it.0) {
                greatest.0 = hash;
                std::mem::swap(&mut kept[greatest.1], &mut row);
            }
        }
        let mut sheet = Self::of(reader.byte_headers().map_err(failure)?, &kept, count);
        sheet.columns.retain(|it| matches!(it.1, Column::Numbers(_)) || it.0 == "unit");
        Ok(sheet)
    }

    fn of(headings: &ByteRecord, rows: &[ByteRecord], count: usize) -> Self {
        let column = |(at, heading): (usize, &[u8])| {
            let (name, cells) = (text_of(heading), || rows.iter().map(|row| &row[at]));
            let numbers = (!NAMES.contains(&&*name)).then(|| cells().map(number_of).collect());
            let texts = || Column::Texts(cells().map(text_of).collect());
            (name, numbers.flatten().map_or_else(texts, Column::Numbers))
        };
        Self { rows: count, columns: headings.iter().enumerate().map(column).collect() }
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|it| it.0 == name).map(|it| &it.1)
    }

    pub fn text(&self, name: &str, row: usize) -> Option<&str> {
        let Column::Texts(texts) = self.column(name)? else { return None };
        texts.get(row).map(String::as_str)
    }

    pub fn whole(&self, name: &str, row: usize) -> Option<usize> {
        let Column::Numbers(numbers) = self.column(name)? else { return None };
        let Number::Whole(whole) = numbers.get(row)? else { return None };
        (*whole).try_into().ok()
    }
}

fn reader_of(path: &Path) -> Result<csv::Reader<std::fs::File>> {
    csv::ReaderBuilder::new().buffer_capacity(64 << 10).from_path(path).map_err(failure)
}

fn number_of(cell: &[u8]) -> Option<Number> {
    let text = if cell.is_empty() { "NaN" } else { str::from_utf8(cell).ok()? };
    text.parse().map(Number::Whole).ok().or_else(|| text.parse().map(Number::Real).ok())
}

/// Without the mark that keeps a spreadsheet from running it.
fn text_of(cell: &[u8]) -> String {
    let text = String::from_utf8_lossy(cell);
    text.strip_prefix('\'').filter(|rest| as_text(rest) == text).unwrap_or(&text).to_owned()
}
