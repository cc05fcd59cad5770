//! `segment --track`: following the nuclei through time.

use super::{Length, counted, tables};
use crate::ops::measure::tracking::{Detections, Linking};
use crate::pipeline::grid::Grid;
use crate::{Result, Table};
use serde_json::{Value, json};
use voxmill_base::bail;
use voxmill_io::Header;

pub struct Tracking {
    pub max_distance: Option<Length>,
    pub max_gap: Option<usize>,
    pub divisions: bool,
}

pub(super) struct Tracked {
    /// The nuclei's rows, with their tracks.
    pub objects: Table,
    pub tracks: Table,
    /// What was found and what was chosen, in words.
    pub note: String,
}

impl Tracking {
    pub(super) fn settings(&self) -> Value {
        let distance = self.max_distance.as_ref().map(Length::to_string);
        json!({"max_distance": distance, "max_gap": self.max_gap(), "divisions": self.divisions})
    }

    fn max_gap(&self) -> usize {
        self.max_gap.unwrap_or(Linking::default().max_gap)
    }

    /// Refuses an image that is no film.
    pub(super) fn options_for(&self, header: &Header) -> Result<Linking> {
        if header.extent('T') < 2 {
            let advice = match header.axes.contains('Z') && !header.axes.contains('T') {
                true => format!(": if Z is time, give --axes {}", header.axes.replace('Z', "T")),
                false => String::new(),
            };
            bail!(
                Value,
                "--track needs several time points, and the axes are {}{advice}",
                header.axes
            );
        }
        let convert =
            |it: &Length| it.in_units_of(header.spacing.as_deref(), header.unit.as_deref());
        let max_distance = self.max_distance.as_ref().map(convert).transpose()?;
        Ok(Linking { max_distance, max_gap: self.max_gap(), divisions: self.divisions })
    }

    pub(super) fn run(&self, objects: &Table, header: &Header) -> Result<Tracked> {
        let grid = Grid::of(header);
        let spacing = grid.measuring_spacing().unwrap_or(vec![1.0; grid.shape.len()]);
        let detections = Detections::in_table(objects, &grid.shape, &spacing);
        let tracks = detections.linked(self.options_for(header)?)?;
        let reach = tracks.search_distance;
        let reach = format!("{reach:.1e}").parse().unwrap_or(reach);
        let unit = match tables::unit_name(header.unit.as_deref(), header.spacing.is_some()) {
            "pixel" => "pixels",
            "unknown" => "in the file's unit",
            named => named,
        };
        let (count, divisions) =
            (counted(tracks.count(), "track"), counted(tracks.divisions(), "division"));
        Ok(Tracked {
            objects: tracks.added_to(objects)?,
            tracks: tracks.table(header.interval.unwrap_or(1.0))?,
            note: format!("{count} with {divisions}, linked within {reach} {unit}"),
        })
    }
}
