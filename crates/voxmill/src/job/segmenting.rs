//! What `segment` does with each time point, and how the results are put together.

use super::Segment;
use super::measuring::{Measured, Measuring};
use super::outlines::Shape;
use crate::internal::ErrorContext;
use crate::io::Scan;
use crate::ops::measure::outlines::outlines_of;
use crate::ops::segmentation::finding;
use crate::pipeline::assembly::{Assembled, Assembler, ChannelSource};
use crate::pipeline::channel_images::Preparation;
use crate::pipeline::frames::{Frames, Strategy};
use crate::pipeline::grid::Grid;
use crate::pipeline::target::{Target, Written};
use crate::registry::Value;
use crate::{Array, CellStain, DType, Result, Table};
use voxmill_base::{bail, error};
use voxmill_io::Header;

/// What was made of one time point.
struct Frame {
    /// Those of the nuclei, and then of any cells.
    labels: Vec<Array>,
    measured: Measured,
    shapes: Vec<Shape>,
    diameter: Option<f64>,
    grid: Grid,
}

/// What was made of all time points.
pub(super) struct Segmented {
    /// Those of the nuclei, and then of any cells.
    pub labels: Vec<(Written, Header)>,
    pub table: Table,
    pub spots: Option<Table>,
    /// That of the first.
    pub picture: Scan,
    pub shapes: Vec<Shape>,
    /// Of those that have nuclei.
    pub diameters: Vec<f64>,
    pub stains: Vec<CellStain>,
    /// That of the labels, which differs from the file's if steps have changed it.
    pub grid: Grid,
}

/// Whether so many labels fit uint16, which ImageJ opens natively.
fn fits_uint16(count: usize) -> bool {
    u16::try_from(count).is_ok()
}

impl Segment {
    /// The nuclei are in `channel`, or in red, green and blue. There is a target for each image of labels.
    pub(super) fn segmented(
        &self,
        frames: &Frames,
        channel: Option<usize>,
        targets: Vec<Target>,
    ) -> Result<Segmented> {
        let preparation = Preparation::new(frames, self.before().map(|it| &*it.plan))?;
        let assembler = |target| Assembler::new(frames, ChannelSource::Other, target);
        let [mut rows, mut spots] = [(); 2].map(|()| assembler(targets[0].clone()));
        let mut labels = Vec::from_iter(targets.into_iter().map(assembler));
        let (mut picture, mut diameters, mut shapes, mut stains) =
            (None, Vec::new(), Vec::new(), Vec::new());
        let colours = Vec::from_iter(channel.map_or(0..3, |it| it..it + 1));
        frames.map_in_order(
            frames.times(),
            |time| self.frame(frames, &preparation, time, &colours),
            |time, Frame { labels: own, measured, shapes: outlines, diameter, grid }| {
                picture = picture.take().or(measured.picture);
                shapes.extend(outlines);
                diameters.extend(diameter);
                stains.extend(measured.stain);
                for (all, own) in labels.iter_mut().zip(own) {
                    all.add(time, 0, &Value::Array(own), &grid, true)?;
                }
                if let Some(own) = measured.spots {
                    spots.add(time, 0, &Value::Table(own), &grid, false)?;
                }
                rows.add(time, 0, &Value::Table(measured.table), &grid, false)
            },
        )?;
        let picture = picture.ok_or_else(|| error!(Format, "the image has no frames"))?;
        let (table, grid) = table_from(rows)?;
        let spots = self.spots.as_ref().map(|_| table_from(spots)).transpose()?.map(|it| it.0);
        let is_few = table.ids().iter().all(|&id| fits_uint16(id as usize));
        let image = |assembler: Assembler| match assembler.finish()?.value {
            Assembled::Image(Written::Array(array), header) if is_few => {
                let narrow = Written::Array(array.astype(DType::U16).eval()?);
                Ok((narrow, Header { dtype: DType::U16, ..*header }))
            }
            Assembled::Image(image, header) => Ok((image, *header)),
            Assembled::Table(_) => bail!(Value, "the labels are not an image"),
        };
        let labels = labels.into_iter().map(image).collect::<Result<_>>()?;
        Ok(Segmented { labels, table, spots, picture, shapes, diameters, stains, grid })
    }

    fn frame(
        &self,
        frames: &Frames,
        preparation: &Preparation,
        time: usize,
        colours: &[usize],
    ) -> Result<Frame> {
        let mut images = preparation.at(time, colours[0])?;
        let grid = images.grid.clone();
        let diameter = self.diameter_in(&grid.describe(&frames.header))?;
        let nuclei = finding::find(
            &self.model,
            &images.searched(colours)?,
            diameter,
            grid.spacing.as_deref(),
        )
        .map_err(|error| error.in_operation("segment_nuclei"))?;
        let draws = time == frames.times().start;
        let measuring = Measuring { cells: self.cells.as_ref(), spots: self.spots.as_ref(), draws };
        let mut measured = measuring.run(&nuclei, colours, &mut images)?;
        drop(images);
        let mut labels = Vec::from_iter([nuclei.labels].into_iter().chain(measured.cells.take()));
        let mut shapes = Vec::new();
        if !self.outlines.is_empty() {
            let cells = labels.get(1).map(outlines_of).transpose()?;
            shapes = Shape::of_frame(time, outlines_of(&labels[0])?, cells);
        }
        // A file that is written frame by frame needs its type before the later frames are counted.
        let count = measured.table.len();
        if frames.strategy != Strategy::Whole && frames.times().len() == 1 && fits_uint16(count) {
            labels = labels.iter().map(|it| it.astype(DType::U16).eval()).collect::<Result<_>>()?;
        }
        let diameter = nuclei.diameter.filter(|_| count > 0);
        Ok(Frame { labels, measured, shapes, diameter, grid })
    }
}

fn table_from(rows: Assembler) -> Result<(Table, Grid)> {
    let outcome = rows.finish()?;
    match outcome.value {
        Assembled::Table(table) => Ok((table, outcome.grid)),
        Assembled::Image(..) => bail!(Value, "the rows are not a table"),
    }
}
