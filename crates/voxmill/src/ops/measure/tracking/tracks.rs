//! From tables of objects to their tracks, and a table of those.

use super::Linking;
use super::linking::link;
use super::nearby::{Place, distance, median, quantile};
use super::scene::{Object, Scene};
use crate::{Result, Table};
use voxmill_base::{bail, threads, try_reserve};
use voxmill_core::primitives::regions::measure::Cells;

/// About what linking holds for each object.
const BYTES_PER_OBJECT: usize = 320;
/// The k-d tree numbers its nodes in 30 bits.
const MAX_OBJECTS: usize = 1 << 28;
/// Products of a few lengths must not overflow.
const MAX_COORDINATE: f64 = 1e30;

/// Objects in any order.
pub(crate) struct Detections {
    pub frames: Vec<i64>,
    pub places: Vec<Place>,
    pub sizes: Option<Vec<f64>>,
    /// Each one's mean intensity, and its least.
    pub intensities: Option<[Vec<f64>; 2]>,
    /// The place of the image's last pixel.
    pub field: Option<Place>,
}

/// Up to three coordinates as the last ones of a place.
pub(super) fn place_of(coordinates: impl DoubleEndedIterator<Item = f64>) -> Place {
    let mut place = [0.0; 3];
    place.iter_mut().rev().zip(coordinates.rev()).for_each(|(own, given)| *own = given);
    place
}

impl Detections {
    /// From the columns of `regionprops_table` and `frame`, for images of this shape and voxel size.
    pub fn in_table(table: &Table, shape: &[usize], spacing: &[f64]) -> Self {
        let centroids =
            Vec::from_iter((0..shape.len()).map(|it| table.reals(&format!("centroid-{it}"))));
        let intensities = ["intensity_mean", "intensity_min"].map(|name| table.reals(name));
        let far = shape.iter().zip(spacing).map(|(&length, size)| (length as f64 - 1.0) * size);
        Self {
            frames: table.reals("frame").into_iter().map(|it| it as i64).collect(),
            places: (0..table.len())
                .map(|row| place_of(centroids.iter().map(|it| it[row])))
                .collect(),
            sizes: Some(table.reals("area")),
            intensities: Some(intensities).filter(|it| !it[0].is_empty()),
            field: Some(place_of(far)),
        }
    }

    /// The logarithm of each object's brightness above the background, over that of its frame's
    /// typical object. So a camera's offset, bleaching and flicker change nothing.
    fn brightness(&self, order: &[usize]) -> Option<Vec<f64>> {
        let [means, least] = self.intensities.as_ref()?;
        let of_frame = |rows: &[usize]| {
            let background = quantile(rows.iter().map(|&it| least[it]), 0.1).unwrap_or(0.0);
            let above = move |row: usize| (means[row] - background).max(0.0);
            let typical = median(rows.iter().map(|&it| above(it))).unwrap_or(0.0);
            let relative = |&row: &usize| (0.8 * above(row) / typical + 0.2).ln();
            Vec::from_iter(
                rows.iter().map(relative).map(|it| if it.is_finite() { it } else { 0.0 }),
            )
        };
        Some(order.chunk_by(|&a, &b| self.frames[a] == self.frames[b]).flat_map(of_frame).collect())
    }

    pub fn linked(self, options: Linking) -> Result<Tracks> {
        let count = self.frames.len();
        if count > MAX_OBJECTS {
            bail!(Value, "there are {count} objects, and at most {MAX_OBJECTS} can be linked");
        }
        if !self.places.iter().flatten().all(|it| it.abs() < MAX_COORDINATE) {
            bail!(Value, "a position is NaN or beyond {MAX_COORDINATE:e}, and must be finite");
        }
        try_reserve::ensure::<[u8; BYTES_PER_OBJECT]>(count)?;
        let mut order = Vec::from_iter(0..count);
        order.sort_by_key(|&row| self.frames[row]);
        let brightness = self.brightness(&order);
        let object = |(index, &row): (usize, &usize)| {
            let size = self.sizes.as_ref().map_or(0.0, |it| it[row].ln());
            let looks = [size, brightness.as_ref().map_or(0.0, |it| it[index])];
            Object { frame: self.frames[row], place: self.places[row], looks }
        };
        let objects = order.iter().enumerate().map(object).collect();
        let has_looks = [self.sizes.is_some(), brightness.is_some()];
        let (links, search_distance) =
            threads::parallel(|| link(&Scene::new(objects, has_looks, self.field), options))?;

        let (mut ids, mut tracks) = (vec![0; count], Vec::<Track>::new());
        for (index, &row) in order.iter().enumerate() {
            let (frame, place) = (self.frames[row], self.places[row]);
            let before =
                links.before[index].map(|it| (ids[order[it]], links.after[it][1].is_some()));
            if let Some((id, false)) = before {
                let track = &mut tracks[id - 1];
                track.length += distance(track.places[1], place);
                (track.frames[1], track.places[1], track.points) = (frame, place, track.points + 1);
                ids[row] = id;
                continue;
            }
            let parent = before.map_or(0, |it| it.0);
            let (frames, places) = ([frame; 2], [place; 2]);
            tracks.push(Track { parent, frames, places, points: 1, length: 0.0, divides: false });
            ids[row] = tracks.len();
            if parent > 0 {
                tracks[parent - 1].divides = true;
            }
        }
        Ok(Tracks { ids, tracks, search_distance })
    }
}

struct Track {
    parent: usize,
    /// The first and the last.
    frames: [i64; 2],
    places: [Place; 2],
    points: usize,
    length: f64,
    divides: bool,
}

pub(crate) struct Tracks {
    /// Each object's track, counted from 1 in the order in which they start.
    pub ids: Vec<usize>,
    tracks: Vec<Track>,
    pub search_distance: f64,
}

impl Tracks {
    pub fn count(&self) -> usize {
        self.tracks.len()
    }

    pub fn divisions(&self) -> usize {
        self.tracks.iter().filter(|it| it.divides).count()
    }

    /// The columns `track` and `parent_track` for the objects.
    pub fn columns(&self) -> Result<[(&'static str, Cells); 2]> {
        let (ids, rows) = (&self.ids, self.ids.len());
        let parents = Cells::ints(rows, |row| self.tracks[ids[row] - 1].parent as i64)?;
        Ok([("track", Cells::ints(rows, |row| ids[row] as i64)?), ("parent_track", parents)])
    }

    /// The objects' table with those columns.
    pub fn added_to(&self, table: &Table) -> Result<Table> {
        let add = |table: Table, (name, cells)| table.with_column(name, cells);
        Ok(self.columns()?.into_iter().fold(table.clone(), add))
    }

    /// A row for each track. `interval` is the time between frames.
    pub fn table(&self, interval: f64) -> Result<Table> {
        let (tracks, rows) = (&self.tracks, self.tracks.len());
        let whole = |value: fn(&Track) -> i64| Cells::ints(rows, |row| value(&tracks[row]));
        let duration =
            |row: usize| (tracks[row].frames[1] - tracks[row].frames[0]) as f64 * interval;
        let displacement = |row: usize| distance(tracks[row].places[0], tracks[row].places[1]);
        Ok(Table::new([
            ("track", Cells::ints(rows, |row| row as i64 + 1)?),
            ("parent_track", whole(|it| it.parent as i64)?),
            ("first_frame", whole(|it| it.frames[0])?),
            ("last_frame", whole(|it| it.frames[1])?),
            ("num_frames", whole(|it| it.points as i64)?),
            ("divides", whole(|it| it.divides.into())?),
            ("duration", Cells::reals(rows, duration)?),
            ("length", Cells::reals(rows, |row| tracks[row].length)?),
            ("displacement", Cells::reals(rows, displacement)?),
            ("speed", Cells::reals(rows, |row| tracks[row].length / duration(row))?),
        ]))
    }
}
