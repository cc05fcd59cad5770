//! The main job: a microscope file in; labels, a table and a picture out.

use super::overlay::Overlay;
use super::warm_up;
use super::{Choice, Length, Outputs, Product, Resources, Source, Summary, Task, counted, tables};
use crate::pipeline::frames::{Frames, Manner, channels_of};
use crate::pipeline::gathering::{Gathered, Gatherer};
use crate::pipeline::grid::Grid;
use crate::pipeline::target::Filled;
use crate::registry::Value;
use crate::{Array, DType, Property, Result, Table, regionprops_table, segment_nuclei};
use serde_json::json;
use voxmill_base::bail;
use voxmill_core::primitives::measure::Cells;
use voxmill_io::Header;

const PLACE: [Property; 4] = [Property::Label, Property::Area, Property::Centroid, Property::Bbox];
const INTENSITY: [Property; 4] = [
    Property::IntensityMean,
    Property::IntensityMin,
    Property::IntensityMax,
    Property::IntensityStd,
];

pub struct Segment {
    pub diameter: Option<Length>,
    /// Its channel is the one with the nuclei.
    pub choice: Choice,
}

impl Task for Segment {
    fn settings(&self) -> serde_json::Value {
        let (Choice { time, channel }, diameter) =
            (self.choice, self.diameter.as_ref().map(Length::to_string));
        json!({"command": "segment", "diameter": diameter, "time": time, "channel": channel})
    }

    fn suffixes(&self) -> Vec<String> {
        [".labels.tif", ".csv", ".overlay.png"].map(String::from).into()
    }

    fn check(&self, header: &Header) -> Result<()> {
        if !header.spatial_axes().ends_with("YX") {
            bail!(Format, "the axes are {}, and must include Y and X", header.axes);
        }
        self.choice.check(header)?;
        self.diameter_in(header).map(drop)
    }

    fn process(
        &self,
        source: &Source,
        resources: &Resources,
        outputs: &Outputs,
    ) -> Result<(Vec<Product>, Summary)> {
        let (header, (channel, note)) = (&source.header, self.channel_in(&source.header));
        let spacing = spacing_of(&Grid::of(header));
        let ((labels, table, picture), report) =
            warm_up::beside(resources.devices.first(), header.dtype, &spacing, || {
                resources
                    .run(source, self.choice, |frames| self.segmented(frames, channel, outputs))
            })?;
        let (Gathered::Image(mut labels, mut described), Gathered::Table(table)) = (labels, table)
        else {
            bail!(Format, "the image has no frames");
        };
        if let Filled::Array(array) = &mut labels
            && table.ids().iter().all(|&id| is_short(id as usize))
        {
            (*array, described.dtype) = (array.astype(DType::U16).eval()?, DType::U16);
        }
        let mut result = counted(table.len(), "object");
        if let (count @ 2.., None) = (header.extent('T'), self.choice.time) {
            result += &format!(" over {count} frames");
        }
        let table =
            Product::Csv(tables::to_csv(&table, &Grid::of(header), header.unit.as_deref())?);
        let products =
            vec![Product::of(labels, described)?, table, Product::Image(picture.drawn()?)];
        Ok((products, Summary::new(result, note, report)))
    }
}

fn spacing_of(grid: &Grid) -> Vec<f64> {
    grid.spacing.clone().unwrap_or(vec![1.0; grid.shape.len()])
}

/// Whether so many labels fit uint16, which ImageJ opens natively.
fn is_short(count: usize) -> bool {
    u16::try_from(count).is_ok()
}

impl Segment {
    /// The labels, the table, and the picture of the first time point.
    fn segmented(
        &self,
        frames: &Frames,
        channel: Option<usize>,
        outputs: &Outputs,
    ) -> Result<(Gathered, Gathered, Overlay)> {
        let (grid, diameter) = (Grid::of(&frames.header), self.diameter_in(&frames.header)?);
        let spacing = spacing_of(&grid);
        let [mut labels, mut rows] =
            [(); 2].map(|()| Gatherer::new(frames, false, outputs.target(0, frames)));
        let picture = Overlay::new(&grid.shape, frames.manner == Manner::Tiled)?;
        for time in frames.times() {
            let image = match channel {
                Some(channel) => frames.load(time, channel)?,
                None => {
                    let colour =
                        |channel| frames.load(time, channel).map(|it| it.astype(DType::F32));
                    ((colour(0)? + colour(1)? + colour(2)?) / 3).eval()?
                }
            };
            let call = segment_nuclei(&image).spacing(&spacing[..]);
            let mut found =
                diameter.into_iter().fold(call, |call, diameter| call.diameter(diameter)).run()?;
            let table = measure(&found, &image, &spacing, frames, time)?;
            if time == frames.times().start {
                picture.add(&image, &found, &table.reals("intensity_mean"))?;
            }
            // A file that is written frame by frame needs its type before the later frames are counted.
            if frames.manner != Manner::Whole && frames.times().len() == 1 && is_short(table.len())
            {
                found = found.astype(DType::U16).eval()?;
            }
            labels.add(time, 0, &Value::Array(found), &grid, true)?;
            rows.add(time, 0, &Value::Table(table), &grid, false)?;
        }
        Ok((labels.finish()?.value, rows.finish()?.value, picture))
    }

    fn diameter_in(&self, header: &Header) -> Result<Option<f64>> {
        let convert =
            |it: &Length| it.in_units_of(header.spacing.as_deref(), header.unit.as_deref());
        self.diameter.as_ref().map(convert).transpose()
    }

    /// The channel with the nuclei, or `None` for the mean of red, green and blue, and any note.
    fn channel_in(&self, header: &Header) -> (Option<usize>, Option<String>) {
        match (self.choice.channel, channels_of(header) - 1) {
            (None, _) if header.extent('C') == 1 && header.extent('S') >= 3 => (
                None,
                Some("used the mean of red, green and blue; choose one with --channel".into()),
            ),
            (None, last @ 1..) => {
                (Some(0), Some(format!("used channel 0 of 0 to {last}; choose with --channel")))
            }
            (chosen, _) => (chosen.or(Some(0)), None),
        }
    }
}

fn measure(
    labels: &Array,
    image: &Array,
    spacing: &[f64],
    frames: &Frames,
    time: usize,
) -> Result<Table> {
    let call = || regionprops_table(labels).spacing(spacing);
    let mut table = call().intensity_image(image).properties([PLACE, INTENSITY].concat()).run()?;
    let channels = channels_of(&frames.header);
    for channel in (0..channels).filter(|_| channels > 1) {
        let own =
            call().intensity_image(&frames.load(time, channel)?).properties(INTENSITY).run()?;
        for (name, _) in own.columns() {
            let values = own.reals(name);
            table = table.with_column(
                &format!("{name}_c{channel}"),
                Cells::reals(own.len(), |row| values[row])?,
            );
        }
    }
    // A single slice has no top or bottom to be cut by.
    let sides =
        labels.shape().iter().enumerate().filter(|side| *side.1 > 1).map(|(axis, &length)| {
            let [starts, ends] =
                [axis, labels.ndim() + axis].map(|at| table.reals(&format!("bbox-{at}")));
            (starts, ends, length as f64)
        });
    let sides: Vec<_> = sides.collect();
    let touches = |row: usize| {
        sides.iter().any(|(starts, ends, length)| starts[row] == 0.0 || ends[row] == *length)
    };
    Ok(table.with_column("touches_border", Cells::ints(table.len(), |row| touches(row).into())?))
}
