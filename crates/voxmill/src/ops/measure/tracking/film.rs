//! A film of labels, which is measured frame by frame and then linked.

use super::Linking;
use super::tracks::{Detections, Tracks};
use crate::ops::common::axes::pixel_size;
use crate::ops::common::films::frames_of;
use crate::ops::common::operands::{converted, ensure_shape, row_of};
use crate::registry::{Arguments, Survey, Value};
use crate::{Array, DType, PerAxis, Property, Result, Table, map_array, regionprops_table};
use std::ops::Range;
use voxmill_base::error;
use voxmill_core::primitives::regions::measure::Cells;

pub(super) struct LabelFilm {
    options: Linking,
    spacing: Vec<f64>,
    shape: Vec<usize>,
    /// Each frame's objects, until they are linked.
    measured: Vec<Table>,
    /// Each frame's rows in the table of all.
    rows: Vec<Range<usize>>,
    linked: Option<(Table, Tracks)>,
}

impl LabelFilm {
    fn new(frame: &Array, spacing: Option<PerAxis<f64>>, options: Linking) -> Result<Self> {
        let (spacing, shape) = (pixel_size(frame, &spacing)?, frame.shape().to_vec());
        Ok(Self { options, spacing, shape, measured: Vec::new(), rows: Vec::new(), linked: None })
    }

    pub fn linked(
        labels: &Array,
        intensities: Option<&Array>,
        spacing: Option<PerAxis<f64>>,
        options: Linking,
    ) -> Result<Self> {
        let frames = frames_of("labels", labels)?;
        ensure_shape("intensity_image", intensities, labels)?;
        let intensities = intensities.map(|it| frames_of("intensity_image", it)).transpose()?;
        let mut film = Self::new(&frames[0], spacing, options)?;
        for (time, frame) in frames.iter().enumerate() {
            film.add(frame, intensities.as_ref().map(|it| &it[time]))?;
        }
        film.link().map(|()| film)
    }

    fn add(&mut self, labels: &Array, intensities: Option<&Array>) -> Result<()> {
        ensure_shape("intensity_image", intensities, labels)?;
        let place = [Property::Label, Property::Area, Property::Centroid];
        let call = regionprops_table(labels).spacing(&self.spacing[..]);
        let table = match intensities {
            Some(image) => call.intensity_image(image).properties(
                [&place[..], &[Property::IntensityMean, Property::IntensityMin]].concat(),
            ),
            None => call.properties(place),
        };
        let (table, time) = (table.run()?, self.rows.len() as i64);
        let first = self.rows.last().map_or(0, |it| it.end);
        self.rows.push(first..first + table.len());
        self.measured.push(table.with_column("frame", Cells::ints(table.len(), |_| time)?));
        Ok(())
    }

    fn link(&mut self) -> Result<()> {
        let all = Table::joined(&std::mem::take(&mut self.measured))?;
        let tracks = Detections::in_table(&all, &self.shape, &self.spacing).linked(self.options)?;
        let kept = ["frame", "intensity_mean", "intensity_min"]
            .into_iter()
            .fold(all, |all, it| all.without_column(it));
        self.linked = Some((tracks.added_to(&kept)?, tracks));
        Ok(())
    }

    fn results(&self) -> Result<&(Table, Tracks)> {
        self.linked.as_ref().ok_or_else(|| error!(Value, "the film has no frames"))
    }

    pub fn objects(&self) -> Result<Table> {
        let table = &self.results()?.0;
        let frame = |row| self.rows.partition_point(|it| it.end <= row) as i64;
        Ok(table.with_column("frame", Cells::ints(table.len(), frame)?))
    }

    pub fn tracks(&self, interval: Option<f64>) -> Result<Table> {
        self.results()?.1.table(interval.unwrap_or(1.0))
    }

    pub fn relabelled(&self, time: usize, labels: &Array) -> Result<Array> {
        let ((table, tracks), rows) = (self.results()?, self.rows[time].clone());
        let ids = Vec::from_iter(tracks.ids[rows.clone()].iter().map(|&it| it as u32));

        let old = row_of(&table.ids()[rows], labels.dtype())?;
        map_array(labels, &old, &row_of(&ids, DType::U32)?).run()
    }
}

/// What a pipeline's step gives for a frame.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Objects,
    Labels,
    /// Those that start in it.
    Tracks,
}

struct Step {
    film: LabelFilm,
    wanted: Wanted,
    interval: Option<f64>,
    /// Those that are wanted, with their first frames.
    tracks: Option<(Table, Vec<f64>)>,
}

fn started(arguments: &Arguments, wanted: Wanted) -> Result<Box<dyn Survey>> {
    let options = Linking {
        max_distance: arguments.get("max_distance")?,
        max_gap: arguments.get("max_gap")?,
        divisions: arguments.get("divisions")?,
    };
    let film = LabelFilm::new(&arguments.get("labels")?, arguments.get("spacing")?, options)?;
    Ok(Box::new(Step { film, wanted, interval: arguments.get("interval")?, tracks: None }))
}

pub(super) fn objects(arguments: &Arguments) -> Result<Box<dyn Survey>> {
    started(arguments, Wanted::Objects)
}

pub(super) fn labels(arguments: &Arguments) -> Result<Box<dyn Survey>> {
    started(arguments, Wanted::Labels)
}

pub(super) fn tracks(arguments: &Arguments) -> Result<Box<dyn Survey>> {
    started(arguments, Wanted::Tracks)
}

impl Survey for Step {
    fn add(&mut self, channels: &[Arguments]) -> Result<()> {
        let intensities: Option<Array> = channels[0].get("intensity_image")?;
        self.film.add(&channels[0].get("labels")?, intensities.as_ref())
    }

    fn finish(&mut self, interval: Option<f64>) -> Result<()> {
        self.film.link()?;
        if self.wanted == Wanted::Tracks {
            let table = self.film.tracks(self.interval.or(interval))?;
            self.tracks = Some((table.clone(), table.reals("first_frame")));
        }
        Ok(())
    }

    fn result(&self, time: usize, arguments: &Arguments) -> Result<Value> {
        let labels: Array = arguments.get("labels")?;
        match (self.wanted, &self.film.linked, &self.tracks) {
            (Wanted::Labels, None, _) => converted(&labels, Some(DType::U32)).map(Value::Array),
            (Wanted::Labels, ..) => self.film.relabelled(time, &labels).map(Value::Array),
            (_, None, _) => regionprops_table(&labels).run().map(Value::Table),
            (_, _, Some((tracks, starts))) => {
                let before = |time: usize| starts.partition_point(|&it| it < time as f64);
                tracks.rows_at(&Vec::from_iter(before(time)..before(time + 1))).map(Value::Table)
            }
            (_, Some((objects, _)), _) => {
                objects.rows_at(&Vec::from_iter(self.film.rows[time].clone())).map(Value::Table)
            }
        }
    }
}
