//! The main job: a microscope file in; labels, a table and a picture out.

use super::choices::{channel_in, choices};
use super::labelled::Labelled;
use super::measuring::measure;
use super::outlines::{OutlineFormat, Outlines, Shape};
use super::overlay::overlay;
use super::tracking::Tracking;
use super::{
    Length, Outputs, Product, Resources, Selection, Source, Summary, Task, counted, tables,
};
use crate::internal::ErrorContext;
use crate::io::Scan;
use crate::ops::measure::outlines::outlines_of;
use crate::ops::segmentation::{finding, models};
use crate::pipeline::assembly::{Assembled, Assembler, ChannelSource};
use crate::pipeline::frames::{Frames, Strategy, channel_count};
use crate::pipeline::grid::Grid;
use crate::pipeline::target::Written;
use crate::registry::Value;
use crate::{Array, DType, Result, Table};
use serde_json::json;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use voxmill_base::{bail, error};
use voxmill_core::primitives::network::Model;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_io::Header;

const TABLE: &str = ".csv";
const TRACKS: &str = ".tracks.csv";
const PICTURE: &str = ".overlay.png";

pub struct Segment {
    diameter: Option<Length>,
    /// Its channel is the one with the nuclei.
    selection: Selection,
    model_file: Option<PathBuf>,
    model: Arc<Model>,
    /// Whether the labels go into an OME-Zarr store with the image, and not into a TIFF file.
    pub writes_zarr: bool,
    pub outlines: Vec<OutlineFormat>,
    pub tracking: Option<Tracking>,
}

/// What was made of one time point.
struct Frame {
    labels: Array,
    table: Table,
    picture: Option<Scan>,
    shapes: Vec<Shape>,
    diameter: Option<f64>,
}

/// What was made of all time points.
struct Segmented {
    labels: Assembled,
    table: Assembled,
    /// That of the first.
    picture: Scan,
    shapes: Vec<Shape>,
    /// Of those that have nuclei.
    diameters: Vec<f64>,
}

impl Task for Segment {
    fn settings(&self) -> serde_json::Value {
        let (channel, diameter) =
            (&self.selection.channel, self.diameter.as_ref().map(Length::to_string));
        let model = format!("{:08x}", self.model.checksum());
        // An option that is not used is left out, so that earlier results stay up to date.
        let mut settings =
            json!({"command": "segment", "diameter": diameter, "channel": channel, "model": model});
        if let Some(tracking) = &self.tracking {
            settings["track"] = tracking.settings();
        }
        settings
    }

    fn time(&self) -> Option<usize> {
        self.selection.time
    }

    fn files(&self) -> &[PathBuf] {
        self.model_file.as_slice()
    }

    fn applies_palette(&self) -> bool {
        true
    }

    fn suffixes(&self) -> Vec<String> {
        let mut suffixes = vec![self.labels_suffix(), TABLE, PICTURE];
        suffixes.extend(self.tracking.as_ref().map(|_| TRACKS));
        suffixes.extend(self.outlines.iter().map(|it| it.suffix()));
        suffixes.into_iter().map(String::from).collect()
    }

    fn check(&self, header: &Header) -> Result<()> {
        if header.spatial_axes().len() < 2 {
            bail!(Format, "the axes are {}, and must include two of Z, Y and X", header.axes);
        }
        if self.writes_zarr {
            voxmill_io::check_labelled(header)?;
        }
        self.selection.in_image(header)?;
        self.tracking.iter().try_for_each(|it| it.options_for(header).map(drop))?;
        self.diameter_in(header).map(drop)
    }

    fn process(
        &self,
        source: &Source,
        resources: &Resources,
        outputs: &Outputs,
    ) -> Result<(Vec<Product>, Summary)> {
        let (header, subset) = (&source.header, self.selection.in_image(&source.header)?);
        let channel = channel_in(header, subset);
        let (Segmented { labels, table, picture, shapes, diameters }, report) =
            resources.run(source, subset, |frames| self.segmented(frames, channel, outputs))?;
        let (Assembled::Image(mut labels, mut described), Assembled::Table(table)) =
            (labels, table)
        else {
            bail!(Format, "the image has no frames");
        };
        if let Written::Array(array) = &mut labels
            && table.ids().iter().all(|&id| fits_uint16(id as usize))
        {
            (*array, described.dtype) = (array.astype(DType::U16).eval()?, DType::U16);
        }
        let mut result = counted(table.len(), "object");
        if let (count @ 2.., None) = (header.extent('T'), subset.time) {
            result += &format!(" over {count} frames");
        }
        let csv = |table: &Table| {
            tables::to_csv(table, &Grid::of(header), header, outputs.series.as_ref())
                .map(Product::Csv)
        };
        let mut labels = Product::of(labels, *described, &outputs.paths[0])?;
        if self.writes_zarr {
            labels = Product::Labelled(Labelled::new(source, subset.time, labels)?.into());
        }
        let mut products = HashMap::new();
        products.insert(self.labels_suffix(), labels);
        let tracked = self.tracking.as_ref().map(|it| it.run(&table, header)).transpose()?;
        let table = tracked.as_ref().map_or(table, |it| it.objects.clone());
        products.insert(TABLE, csv(&table)?);
        products.insert(PICTURE, Product::Image(picture));
        if !self.outlines.is_empty() {
            let outlines = Outlines::new(shapes, products[TABLE].csv(), &Grid::of(header), header);
            products.extend(self.outlines.iter().map(|&it| (it.suffix(), outlines.product(it))));
        }
        let (mut notes, choices) = choices(header, subset, self.diameter_in(header)?, diameters);
        if let Some(tracked) = tracked {
            products.insert(TRACKS, csv(&tracked.tracks)?);
            notes.push(tracked.note);
        }
        let summary = Summary { choices: Some(choices), ..Summary::new(result, notes, report) };
        Ok((self.in_order(products)?, summary))
    }
}

/// Whether so many labels fit uint16, which ImageJ opens natively.
fn fits_uint16(count: usize) -> bool {
    u16::try_from(count).is_ok()
}

impl Segment {
    /// Fails at once if `model_file` holds no model.
    pub fn new(
        diameter: Option<Length>,
        selection: Selection,
        model_file: Option<PathBuf>,
    ) -> Result<Self> {
        let model = models::load(model_file.as_deref())?;
        Ok(Self {
            diameter,
            selection,
            model,
            model_file,
            writes_zarr: false,
            outlines: Vec::new(),
            tracking: None,
        })
    }

    fn labels_suffix(&self) -> &'static str {
        if self.writes_zarr { ".segmented.ome.zarr" } else { ".labels.tif" }
    }

    /// The products in the order of their suffixes.
    fn in_order(&self, mut products: HashMap<&str, Product>) -> Result<Vec<Product>> {
        let take = |suffix: &String| {
            products.remove(&**suffix).ok_or_else(|| error!(Value, "{suffix} was not made"))
        };
        self.suffixes().iter().map(take).collect()
    }

    fn segmented(
        &self,
        frames: &Frames,
        channel: Option<usize>,
        outputs: &Outputs,
    ) -> Result<Segmented> {
        let grid = Grid::of(&frames.header);
        let [mut labels, mut rows] = [(); 2]
            .map(|()| Assembler::new(frames, ChannelSource::Other, outputs.target(0, frames)));
        let (mut picture, mut diameters, mut shapes) = (None, Vec::new(), Vec::new());
        frames.map_in_order(
            frames.times(),
            |time| self.frame(frames, time, channel),
            |time, frame| {
                picture = picture.take().or(frame.picture);
                shapes.extend(frame.shapes);
                diameters.extend(frame.diameter);
                labels.add(time, 0, &Value::Array(frame.labels), &grid, true)?;
                rows.add(time, 0, &Value::Table(frame.table), &grid, false)
            },
        )?;
        let picture = picture.ok_or_else(|| error!(Format, "the image has no frames"))?;
        Ok(Segmented {
            labels: labels.finish()?.value,
            table: rows.finish()?.value,
            picture,
            shapes,
            diameters,
        })
    }

    fn frame(&self, frames: &Frames, time: usize, channel: Option<usize>) -> Result<Frame> {
        let (grid, diameter) = (Grid::of(&frames.header), self.diameter_in(&frames.header)?);
        let spacing = grid.spacing.clone().unwrap_or(vec![1.0; grid.shape.len()]);
        let colours = channel.map_or(0..3, |it| it..it + 1).map(|it| frames.load(time, it));
        let colours: Vec<_> = colours.collect::<Result<_>>()?;
        let nuclei = finding::find(&self.model, &colours, diameter, grid.spacing.as_deref())
            .map_err(|error| error.in_operation("segment_nuclei"))?;
        let (mut labels, image) = match &colours[..] {
            [red, green, blue] => {
                let [red, green, blue] = [red, green, blue].map(|it| it.astype(DType::F32));
                (nuclei.labels, ((red + green + blue) / 3).eval()?)
            }
            grey => (nuclei.labels, grey[0].clone()),
        };
        let load = |wanted: usize| match wanted
            .checked_sub(channel.unwrap_or(0))
            .and_then(|it| colours.get(it))
        {
            Some(loaded) => Ok(loaded.clone()),
            None => frames.load(time, wanted),
        };
        let sizes = grid.measuring_spacing().unwrap_or(spacing.clone());
        let table = measure(&labels, &image, &sizes, channel_count(&frames.header), load)?;
        // A dry run's tables are stand-ins, which need not agree.
        let sure =
            |row: usize| nuclei.confidence.get(row).map_or(0.0, |it| (it * 1e3).round() / 1e3);
        let table = table.with_column("confidence", Cells::reals(table.len(), sure)?);
        let is_first = time == frames.times().start;
        let picture = is_first.then(|| overlay(&colours, &labels, &table, &spacing)).transpose()?;
        let shapes = match self.outlines.is_empty() {
            true => Vec::new(),
            false => Shape::of_frame(time, outlines_of(&labels)?, None),
        };
        // A file that is written frame by frame needs its type before the later frames are counted.
        if frames.strategy != Strategy::Whole
            && frames.times().len() == 1
            && fits_uint16(table.len())
        {
            labels = labels.astype(DType::U16).eval()?;
        }
        Ok(Frame {
            labels,
            picture,
            shapes,
            diameter: nuclei.diameter.filter(|_| !table.is_empty()),
            table,
        })
    }

    fn diameter_in(&self, header: &Header) -> Result<Option<f64>> {
        let convert =
            |it: &Length| it.in_units_of(header.spacing.as_deref(), header.unit.as_deref());
        self.diameter.as_ref().map(convert).transpose()
    }
}
