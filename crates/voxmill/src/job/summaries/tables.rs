//! The rows and columns of `images.csv`, `wells.csv` and `conditions.csv`.

use super::annotations::{Annotation, Annotations};
use super::statistics::{Statistics, Values, common_unit, mean_and_deviation};
use super::{CONDITIONS, IMAGES, WELLS};
use crate::Result;
use crate::internal::ErrorContext;
use crate::job::combined::{Part, readers_for};
use crate::job::plate::Place;
use crate::job::tables::{SERIES_COLUMNS, as_text, failure, real_text};
use std::collections::{BTreeMap, BTreeSet};
use voxmill_base::ordered::in_order;

/// A heading, and the cell of the row with a given number.
type Column<'a> = (String, Box<dyn Fn(usize) -> String + 'a>);

/// The images of one well, or of one time point of it that was worked on alone.
struct WellRow<'a> {
    place: &'a Place,
    frame: Option<usize>,
    images: Vec<&'a Part>,
    statistics: Option<Statistics>,
}

impl WellRow<'_> {
    fn measured(&self) -> impl Iterator<Item = &&Part> {
        self.images.iter().filter(|it| it.path.is_some())
    }

    fn count(&self) -> f64 {
        self.statistics.as_ref().map_or(f64::NAN, |it| it.rows as f64)
    }

    /// Each frame of a film counts as an image.
    fn count_per_image(&self) -> f64 {
        self.count() / self.measured().map(|it| it.entry.frames.unwrap_or(1)).sum::<usize>() as f64
    }
}

/// The text of each, by its name.
pub(super) fn all(
    images: &[Part],
    annotations: &Annotations,
) -> Result<BTreeMap<&'static str, Vec<u8>>> {
    let (mut by_well, mut plates, mut groups) =
        (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
    for (at, image) in images.iter().enumerate() {
        let Some((place, well)) = image.entry.place.as_ref().and_then(|it| Some((it, it.well?)))
        else {
            groups.push(vec![at]);
            continue;
        };
        let plate = annotations.plate(place);
        plates.extend((!plates.contains(&plate)).then_some(plate));
        by_well
            .entry((plates.iter().position(|it| *it == plate), well, image.entry.time))
            .or_default()
            .push(at);
    }
    groups.extend(by_well.into_values());

    // Only a well's values are held at once, for its median.
    let summarise = |_, group: &Vec<usize>| {
        let (mut pooled, mut each) = (None::<Values>, Vec::new());
        for (at, path) in group.iter().filter_map(|&at| Some((at, images[at].path.as_ref()?))) {
            let mut values = Values::read(path).map_err(|it| it.in_file(path))?;
            each.push((at, values.statistics()));
            pooled.get_or_insert_default().add(values);
        }
        let place = images[group[0]].entry.place.as_ref().filter(|it| it.well.is_some());
        let well = place.map(|place| WellRow {
            place,
            frame: images[group[0]].entry.time,
            images: group.iter().map(|&at| &images[at]).collect(),
            statistics: pooled.as_mut().map(Values::statistics),
        });
        Result::Ok((each, well))
    };
    let (mut statistics, mut wells) = (Vec::from_iter(images.iter().map(|_| None)), Vec::new());
    in_order(groups.iter(), [readers_for(images)?; 2], summarise, |all| {
        for summarised in all {
            let (each, well) = summarised?;
            each.into_iter().for_each(|(at, own)| statistics[at] = Some(own));
            wells.extend(well);
        }
        Ok(())
    })?;

    let mut texts = BTreeMap::from([(IMAGES, of_images(images, &statistics, annotations)?)]);
    if !wells.is_empty() {
        texts.insert(WELLS, of_wells(&wells, annotations)?);
    }
    if let Some(map) = annotations.map {
        texts.insert(CONDITIONS, of_conditions(&wells, &map.conditions, annotations)?);
    }
    Ok(texts)
}

fn column<'a>(heading: &str, cell: impl Fn(usize) -> String + 'a) -> Column<'a> {
    (heading.to_owned(), Box::new(cell))
}

/// A column that is there only if some row has a value for it.
fn optional<'a, T: ToString>(
    heading: &str,
    rows: usize,
    cell: impl Fn(usize) -> Option<T> + 'a,
) -> Option<Column<'a>> {
    (0..rows)
        .any(|row| cell(row).is_some())
        .then(|| column(heading, move |row| cell(row).map_or(String::new(), |it| it.to_string())))
}

fn of_images(
    images: &[Part],
    statistics: &[Option<Statistics>],
    annotations: &Annotations,
) -> Result<Vec<u8>> {
    let (rows, entry) = (images.len(), |row: usize| &images[row].entry);
    let before = [
        Some(column("file", |row| as_text(&images[row].file))),
        optional(SERIES_COLUMNS[0], rows, |row| entry(row).series),
        optional(SERIES_COLUMNS[1], rows, |row| entry(row).series_name.as_deref().map(as_text)),
    ];
    let has_films = images.iter().any(|it| it.entry.frames.is_some());
    let frames = |row: usize| {
        (has_films && images[row].path.is_some()).then(|| entry(row).frames.unwrap_or(1))
    };
    let all = Vec::from_iter(statistics.iter().map(Option::as_ref));
    let mut after = Vec::from_iter(
        [optional("frame", rows, |row| entry(row).time), optional("frames", rows, frames)]
            .into_iter()
            .flatten(),
    );
    after.extend(counts(&all));
    after.extend(measurements(&all));
    after.extend(optional("error", rows, |row| entry(row).error.as_deref().map(as_text)));
    let places = Vec::from_iter(images.iter().map(|it| it.entry.place.as_ref()));
    text_of(
        [before.into_iter().flatten().collect(), after],
        (annotations, &annotations.columns),
        &places,
    )
}

fn of_wells(wells: &[WellRow], annotations: &Annotations) -> Result<Vec<u8>> {
    // A field belongs to the wells if each has one value of it.
    let is_shared = |column: &Annotation| {
        let cell = |image: &&Part| annotations.cells(&[*column], image.entry.place.as_ref());
        let is_even = |well: &WellRow| BTreeSet::from_iter(well.images.iter().map(cell)).len() == 1;
        *column != Annotation::Site
            && (!matches!(column, Annotation::Field(_)) || wells.iter().all(is_even))
    };
    let shown = Vec::from_iter(annotations.columns.iter().copied().filter(is_shared));
    let failed = |row: usize| wells[row].images.len() - wells[row].measured().count();
    let all = Vec::from_iter(wells.iter().map(|it| it.statistics.as_ref()));
    let mut after = Vec::from_iter(optional("frame", wells.len(), |row| wells[row].frame));
    after.push(column("images", |row| wells[row].measured().count().to_string()));
    after.extend(
        (0..wells.len())
            .any(|row| failed(row) > 0)
            .then(|| column("failed", |row| failed(row).to_string())),
    );
    after.extend(counts(&all));
    after.push(column("count_per_image", |row| real_text(wells[row].count_per_image())));
    after.extend(measurements(&all));
    text_of(
        [Vec::new(), after],
        (annotations, &shown),
        &Vec::from_iter(wells.iter().map(|it| Some(it.place))),
    )
}

/// The wells are the replicates, so each counts alike, however many cells it has.
fn of_conditions(wells: &[WellRow], keys: &[usize], annotations: &Annotations) -> Result<Vec<u8>> {
    let mapped = wells
        .iter()
        .filter(|it| it.statistics.is_some())
        .filter_map(|it| Some((it, annotations.mapped(it.place)?)));
    // Numbers go by their size, and so 1 and 1.0 are one dose. Texts go by where they first stand.
    let (mut texts, mut groups) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (well, cells) in mapped {
        let mut rank = |at: usize| match cells[at].parse::<f64>().ok().filter(|it| it.is_finite()) {
            Some(number) => (false, (number.abs().to_bits() as i64) * number.signum() as i64),
            None => {
                let next = texts.len() as i64;
                (true, *texts.entry((at, &cells[at])).or_insert(next))
            }
        };
        groups
            .entry((Vec::from_iter(keys.iter().map(|&at| rank(at))), well.frame))
            .or_default()
            .push(well);
    }
    let groups = &Vec::from_iter(groups.into_values());
    let spread = |name: &str, value: &dyn Fn(&WellRow) -> f64| {
        let cells = groups.iter().map(|group| {
            let values =
                Vec::from_iter(group.iter().map(|it| value(it)).filter(|it| it.is_finite()));
            let [mean, deviation] = mean_and_deviation(&values);
            [mean, deviation / (values.len() as f64).sqrt()]
        });
        let cells = Vec::from_iter(cells);
        [(0, "mean"), (1, "sem")].map(|(at, word)| {
            let cells = cells.clone();
            column(&format!("{name}_{word}"), move |row| real_text(cells[row][at]))
        })
    };
    let mut after = Vec::from_iter(optional("frame", groups.len(), |row| groups[row][0].frame));
    after.push(column("wells", |row| groups[row].len().to_string()));
    after.push(column("images", |row| {
        groups[row].iter().flat_map(|it| it.measured()).count().to_string()
    }));
    after.extend(spread("count", &|well| well.count()));
    after.extend(spread("count_per_image", &|well| well.count_per_image()));
    for name in names_in(wells.iter().filter_map(|it| it.statistics.as_ref()))
        .into_iter()
        .filter(|it| *it != "count")
    {
        after.extend(spread(name, &|well| statistic(well.statistics.as_ref(), name, 0)));
    }
    let unit = |row: usize| {
        common_unit(groups[row].iter().filter_map(|it| it.statistics.as_ref()?.unit.as_ref()))
    };
    after.extend(optional("unit", groups.len(), unit));
    let shown = Vec::from_iter(keys.iter().map(|&at| Annotation::Mapped(at)));
    text_of(
        [Vec::new(), after],
        (annotations, &shown),
        &Vec::from_iter(groups.iter().map(|it| Some(it[0].place))),
    )
}

fn names_in<'a>(all: impl Iterator<Item = &'a Statistics>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    all.flat_map(|it| &it.columns).map(|it| it.0.as_str()).filter(|it| seen.insert(*it)).collect()
}

fn statistic(statistics: Option<&Statistics>, name: &str, at: usize) -> f64 {
    statistics
        .and_then(|it| it.columns.iter().find(|it| it.0 == name))
        .map_or(f64::NAN, |it| it.1[at])
}

fn counts<'a>(all: &'a [Option<&Statistics>]) -> impl Iterator<Item = Column<'a>> {
    let channels = BTreeSet::from_iter(all.iter().flatten().flat_map(|it| it.channel_rows.keys()));
    [None].into_iter().chain(channels.into_iter().map(Some)).map(move |channel| {
        let count = move |it: &Statistics| {
            channel.map_or(it.rows, |at| it.channel_rows.get(at).copied().unwrap_or(0))
        };
        let heading = channel.map_or("count".into(), |it| format!("count_c{it}"));
        column(&heading, move |row| all[row].map_or(String::new(), |it| count(it).to_string()))
    })
}

fn measurements<'a>(all: &'a [Option<&Statistics>]) -> impl Iterator<Item = Column<'a>> {
    let columns = names_in(all.iter().flatten().copied()).into_iter().flat_map(move |name| {
        [(0, "mean"), (1, "median"), (2, "std")].map(|(at, word)| {
            column(&format!("{name}_{word}"), move |row| real_text(statistic(all[row], name, at)))
        })
    });
    columns.chain(optional("unit", all.len(), move |row| all[row]?.unit.as_ref()))
}

/// A row for each place, with its annotations between the two lists of columns.
fn text_of(
    [before, after]: [Vec<Column>; 2],
    (annotations, shown): (&Annotations, &[Annotation]),
    places: &[Option<&Place>],
) -> Result<Vec<u8>> {
    let mut headings = Vec::from_iter(before.iter().chain(&after).map(|it| it.0.clone()));
    headings.splice(before.len()..before.len(), annotations.headings(shown, &headings));
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings).map_err(failure)?;
    for (row, place) in places.iter().enumerate() {
        let cell = |column: &Column| column.1(row);
        let cells = before
            .iter()
            .map(cell)
            .chain(annotations.cells(shown, *place))
            .chain(after.iter().map(cell));
        writer.write_record(cells).map_err(failure)?;
    }
    writer.into_inner().map_err(failure)
}
