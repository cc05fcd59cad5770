//! The tables that join every input's rows.

use super::Event;
use super::inputs::Key;
use super::record::{Entry, Listed, Record};
use super::summaries::Annotations;
use super::tables::{SERIES_COLUMNS, as_text, failure};
use crate::Result;
use crate::internal::ErrorContext;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::ordered::in_order;
use voxmill_base::threads;
use voxmill_io::natural_order;

/// Their stem.
pub(super) const COMBINED: &str = "combined";
const FILE_COLUMN: &str = "file";

/// One input's table.
#[derive(Clone)]
pub(super) struct Part {
    /// The input, as the rows name it.
    pub file: String,
    pub entry: Arc<Entry>,
    /// None if the input has failed.
    pub path: Option<PathBuf>,
}

impl Part {
    /// The input is named by its whole path, unless `as_given`.
    pub fn of(entry: &Entry, as_given: bool, path: Option<PathBuf>) -> Self {
        let given = entry.given.clone().filter(|_| as_given);
        let file = given.unwrap_or_else(|| entry.input.to_string_lossy().into_owned());
        Self { file, entry: Arc::new(entry.clone()), path }
    }

    fn table(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(""))
    }
}

/// Each table is held whole, so only small ones are read side by side.
pub(super) fn readers_for(parts: &[Part]) -> Result<usize> {
    let is_large = |part: &Part| fs::metadata(part.table()).is_ok_and(|it| it.len() >= 2 << 20);
    Ok(if parts.iter().any(is_large) { 1 } else { threads::count()?.min(parts.len()).max(1) })
}

pub(super) fn has_file_column(path: &Path) -> bool {
    headings_of(path).is_ok_and(|it| it.get(0) == Some(FILE_COLUMN))
}

/// The tables in the folder, by the name of the one that joins them. They are in the order of
/// `inputs` if those made them all, and otherwise in the natural order of their inputs' paths.
/// A file's series and time points are in their own order.
pub(super) fn parts_in(
    record: &Record,
    inputs: &[&Path],
    on_event: &mut dyn FnMut(Event),
) -> BTreeMap<String, Vec<Part>> {
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    let current = record.listed().filter(|it| !it.entry.superseded);
    for (listed, suffix) in current.filter_map(|it| Some((it, it.table_suffix()?))) {
        let (name, path) = (format!("{COMBINED}{suffix}"), record.path_of(listed.name));
        match record.holds(&listed) {
            true => tables.entry(name).or_default().push(listed),
            false => on_event(Event::Warning(format!(
                "{} has changed since voxmill wrote it, so {name} leaves it out",
                path.display()
            ))),
        }
    }
    let parts = tables.into_iter().map(|(name, mut tables)| {
        // A time point's rows must not count twice.
        let keys: HashSet<_> = tables.iter().map(|it| it.entry.key()).collect();
        let is_repeated = |it: &mut Listed| {
            it.entry.time.is_some() && keys.contains(&Key { time: None, ..it.entry.key() })
        };
        let repeated = Vec::from_iter(tables.extract_if(.., is_repeated));
        let is_written = tables.len() > 1 || record.combined_as(&name).is_some();
        for repeated in repeated.iter().filter(|_| is_written) {
            on_event(Event::Note(format!(
                "{name} has the whole time series, so it leaves out {}",
                record.path_of(repeated.name).display()
            )));
        }
        if tables.iter().any(|it| !it.run.is_like(tables[0].run)) {
            on_event(Event::Note(format!(
                "the tables for {name} were not all made in the same way: see the record"
            )));
        }
        // Columns such as intensity_mean_c0 go by a channel's number.
        let channels = tables.iter().filter_map(|it| it.entry.choices.as_ref()?.get("channels"));
        let channels = channels.filter(|it| it.as_array().is_some_and(|all| all.len() > 1));
        if channels.collect::<HashSet<_>>().len() > 1 {
            on_event(Event::Note(format!(
                "the images in {name} have different channels, so a column such as \
                 intensity_mean_c0 mixes them: see the record"
            )));
        }
        // Runs from different working folders may have given two inputs the same name.
        let mut names = HashMap::new();
        let are_distinct = tables
            .iter()
            .map(|it| it.entry)
            .all(|entry| *names.entry(&entry.given).or_insert(&entry.input) == &entry.input);
        let part = |it: &Listed| Part::of(it.entry, are_distinct, Some(record.path_of(it.name)));
        let mut parts = Vec::from_iter(tables.iter().map(part));
        sort(&mut parts, inputs);
        (name, parts)
    });
    parts.collect()
}

pub(super) fn sort(tables: &mut [Part], inputs: &[&Path]) {
    let places = |paths: &mut dyn Iterator<Item = PathBuf>| paths.zip(0..).collect();
    let input = |it: &Part| PathBuf::from(&*it.entry.input);
    let mut order: HashMap<_, usize> = places(&mut inputs.iter().map(PathBuf::from));
    if !tables.iter().all(|it| order.contains_key(&input(it))) {
        let mut all = Vec::from_iter(tables.iter().map(input));
        natural_order(&mut all);
        order = places(&mut all.into_iter());
    }
    tables.sort_by_cached_key(|it| {
        (order.get(&input(it)).copied(), it.entry.key().series, it.entry.time)
    });
}

/// Joins tables under a column for the file, with every column that any has.
pub(super) fn write(parts: &[Part], annotations: &Annotations, target: &Path) -> Result<()> {
    let threads = threads::count()?.min(parts.len());
    let mut headings = vec![FILE_COLUMN.to_owned()];
    in_order(
        parts.iter(),
        [threads, parts.len()],
        |_, part| headings_of(part.table()),
        |all| {
            for own in all {
                // A new column goes after its neighbour, so that centroid_z comes beside centroid_y.
                let mut place = 0;
                for heading in &own? {
                    place =
                        headings.iter().position(|known| known == heading).unwrap_or_else(|| {
                            headings.insert(place + 1, heading.to_owned());
                            place + 1
                        });
                }
            }
            Ok(())
        },
    )?;
    // A row's series stands beside its file.
    headings[1..].sort_by_key(|heading| !SERIES_COLUMNS.contains(&heading.as_str()));
    let mut writer = csv::Writer::from_writer(File::create(target)?);
    // Its well and what the plate map says follow.
    let split = 1 + headings.iter().filter(|it| SERIES_COLUMNS.contains(&it.as_str())).count();
    let added = annotations.headings(&annotations.columns, &headings);
    writer
        .write_record([&headings[..split], &added, &headings[split..]].concat())
        .map_err(failure)?;
    let mut file = std::io::BufWriter::new(writer.into_inner().map_err(failure)?);
    let rows = |_, part: &Part| {
        let cells = annotations.cells(&annotations.columns, part.entry.place.as_ref());
        rows_of(part, &headings[1..], (split - 1, &cells)).map_err(|it| it.in_file(part.table()))
    };
    in_order(parts.iter(), [readers_for(parts)?; 2], rows, |mut all| {
        Iterator::try_for_each(&mut all, |rows| Ok(file.write_all(&rows?)?))
    })?;
    Ok(file.flush()?)
}

fn headings_of(path: &Path) -> Result<csv::StringRecord> {
    let headings = csv::Reader::from_path(path).and_then(|mut it| it.headers().cloned());
    headings.map_err(|cause| failure(cause).in_file(path))
}

/// The cells `added` go before the heading at `split`.
fn rows_of(
    part: &Part,
    headings: &[String],
    (split, added): (usize, &[String]),
) -> Result<Vec<u8>> {
    let mut reader = csv::ReaderBuilder::new()
        .buffer_capacity(64 << 10)
        .from_path(part.table())
        .map_err(failure)?;
    let own = reader.headers().map_err(failure)?;
    let places: Vec<_> = headings.iter().map(|it| own.iter().position(|own| own == it)).collect();
    let (name, mut writer) = (as_text(&part.file), csv::Writer::from_writer(Vec::new()));
    let [mut row, mut joined] = [(); 2].map(|()| csv::ByteRecord::new());
    while reader.read_byte_record(&mut row).map_err(failure)? {
        joined.clear();
        joined.push_field(name.as_bytes());
        let cell = |place: &Option<usize>| place.and_then(|at| row.get(at)).unwrap_or_default();
        joined.extend(places[..split].iter().map(cell));
        joined.extend(added);
        joined.extend(places[split..].iter().map(cell));
        writer.write_byte_record(&joined).map_err(failure)?;
    }
    writer.into_inner().map_err(failure)
}
