//! The cells of a CSV file, as spreadsheets in any language save it.

use super::built_in;
use crate::Result;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;
use voxmill_base::{bail, error};

const MOST_BYTES: u64 = 64 << 20;

/// The rows, with their cells trimmed and with decimal points for decimal commas.
pub(super) fn read(path: &Path) -> Result<Vec<Vec<String>>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > MOST_BYTES {
        bail!(Value, "a plate map must be a file of at most {} MiB", MOST_BYTES >> 20);
    }
    let bytes = std::fs::read(path)?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        bail!(Format, "is a spreadsheet's own file: save the sheet as CSV");
    }
    // Without a byte-order mark, Excel's "CSV" is in the system's code page.
    let unmarked =
        if Encoding::utf8_valid_up_to(&bytes) == bytes.len() { UTF_8 } else { WINDOWS_1252 };
    let text = unmarked.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let delimiter = delimiter_of(&text);
    let mut rows = Vec::new();
    let mut reader = reader_of(&text, delimiter);
    for row in reader.records() {
        let row = row.map_err(|cause| error!(Format, "is not CSV: {cause}"))?;
        rows.push(Vec::from_iter(row.iter().map(|it| it.trim().to_owned())));
    }
    use_decimal_points(&mut rows, delimiter);
    Ok(rows)
}

fn reader_of(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes())
}

/// The one that parts the most rows. A comma may also stand within cells, and so comes last.
fn delimiter_of(text: &str) -> u8 {
    let parted = |&delimiter: &u8| {
        let rows = reader_of(text, delimiter).into_records().take(200).flatten();
        rows.filter(|row| row.len() > 1).count()
    };
    (*b",;\t").into_iter().max_by_key(parted).unwrap_or(b',')
}

/// In 1,000 the comma groups thousands, unless the delimiter or another number shows it to be decimal.
fn use_decimal_points(rows: &mut [Vec<String>], delimiter: u8) {
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"^[-+]?[0-9]+,[0-9]+(?:[eE][-+]?[0-9]+)?$",
            r"^[-+]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?$",
        ]
        .map(built_in)
    });
    let [decimal, grouped] = &*FORMS;
    let is_decimal = delimiter == b';'
        || rows.iter().flatten().any(|it| decimal.is_match(it) && !grouped.is_match(it));
    let (form, replacement) = if is_decimal { (decimal, ".") } else { (grouped, "") };
    for cell in rows.iter_mut().flatten().filter(|it| form.is_match(it)) {
        *cell = cell.replace(',', replacement);
    }
}
