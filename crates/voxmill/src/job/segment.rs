//! The main job: a microscope file in; labels, a table and a picture out.

use super::labelled::Labelled;
use super::overlay::overlay;
use super::stains::nuclear_channel;
use super::{
    Length, Outputs, Product, Resources, Selection, Source, Summary, Task, counted, tables,
};
use crate::internal::ErrorContext;
use crate::io::Scan;
use crate::ops::segmentation::{finding, models};
use crate::pipeline::assembly::{Assembled, Assembler, ChannelSource};
use crate::pipeline::frames::{FrameSubset, Frames, Strategy, channel_count};
use crate::pipeline::grid::Grid;
use crate::pipeline::selection::channel_name;
use crate::pipeline::target::Written;
use crate::registry::Value;
use crate::{Array, DType, Property, Result, Table, regionprops_table};
use serde_json::json;
use std::path::PathBuf;
use std::sync::Arc;
use voxmill_base::{bail, error};
use voxmill_core::primitives::network::Model;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_io::Header;

const PLACE: [Property; 4] = [Property::Label, Property::Area, Property::Centroid, Property::Bbox];
const INTENSITY: [Property; 4] = [
    Property::IntensityMean,
    Property::IntensityMin,
    Property::IntensityMax,
    Property::IntensityStd,
];

pub struct Segment {
    diameter: Option<Length>,
    /// Its channel is the one with the nuclei.
    selection: Selection,
    model_file: Option<PathBuf>,
    model: Arc<Model>,
    /// Whether the labels go into an OME-Zarr store with the image, and not into a TIFF file.
    pub writes_zarr: bool,
}

/// What was made of one time point.
struct Frame {
    labels: Array,
    table: Table,
    picture: Option<Scan>,
    diameter: Option<f64>,
}

/// What was made of all time points.
struct Segmented {
    labels: Assembled,
    table: Assembled,
    /// That of the first.
    picture: Scan,
    /// Of those that have nuclei.
    diameters: Vec<f64>,
}

impl Task for Segment {
    fn settings(&self) -> serde_json::Value {
        let (channel, diameter) =
            (&self.selection.channel, self.diameter.as_ref().map(Length::to_string));
        let model = format!("{:08x}", self.model.checksum());
        json!({"command": "segment", "diameter": diameter, "channel": channel, "model": model})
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
        let labels = if self.writes_zarr { ".segmented.ome.zarr" } else { ".labels.tif" };
        [labels, ".csv", ".overlay.png"].map(String::from).into()
    }

    fn check(&self, header: &Header) -> Result<()> {
        if header.spatial_axes().len() < 2 {
            bail!(Format, "the axes are {}, and must include two of Z, Y and X", header.axes);
        }
        if self.writes_zarr {
            voxmill_io::check_labelled(header)?;
        }
        self.selection.in_image(header)?;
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
        let (Segmented { labels, table, picture, diameters }, report) =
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
        let table = Product::Csv(tables::to_csv(
            &table,
            &Grid::of(header),
            header,
            outputs.series.as_ref(),
        )?);
        let mut labels = Product::of(labels, *described, &outputs.paths[0])?;
        if self.writes_zarr {
            labels = Product::Labelled(Labelled::new(source, subset.time, labels)?.into());
        }
        let products = vec![labels, table, Product::Image(picture)];
        let (notes, choices) = self.choices(header, subset, diameters);
        Ok((products, Summary { choices: Some(choices), ..Summary::new(result, notes, report) }))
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
        Ok(Self { diameter, selection, model, model_file, writes_zarr: false })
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
        let (mut picture, mut diameters) = (None, Vec::new());
        frames.map_in_order(
            frames.times(),
            |time| self.frame(frames, time, channel),
            |time, frame| {
                picture = picture.take().or(frame.picture);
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
            diameter: nuclei.diameter.filter(|_| !table.is_empty()),
            table,
        })
    }

    fn diameter_in(&self, header: &Header) -> Result<Option<f64>> {
        let convert =
            |it: &Length| it.in_units_of(header.spacing.as_deref(), header.unit.as_deref());
        self.diameter.as_ref().map(convert).transpose()
    }

    /// The axes, the channel and the diameter that were used, in words and for the record.
    fn choices(
        &self,
        header: &Header,
        subset: FrameSubset,
        mut diameters: Vec<f64>,
    ) -> (Vec<String>, serde_json::Value) {
        let (axes, channel) = (&header.axes, channel_in(header, subset));
        let mut notes = vec![match header.section_as_plane() {
            Some(plane) => format!("axes {axes}, taken as {plane}"),
            None if header.spacing.is_none() && header.extent('Z') > 1 => {
                format!("axes {axes}, with no voxel size")
            }
            _ => format!("axes {axes}"),
        }];
        notes.push(channel_note(header, subset));
        diameters.sort_by(f64::total_cmp);
        let given = self.diameter_in(header).ok().flatten();
        let diameter = given.or(diameters.get(diameters.len() / 2).copied());
        let diameter = diameter.map(|it| format!("{it:.2e}").parse().unwrap_or(it));
        let unit = tables::unit_name(header.unit.as_deref(), header.spacing.is_some());
        notes.extend(diameter.map(|diameter| {
            let unit = match unit {
                "pixel" => "pixels",
                "unknown" => "in the file's unit",
                named => named,
            };
            format!("{}diameter {diameter} {unit}", if given.is_none() { "estimated " } else { "" })
        }));
        let number = channel.map_or(json!("rgb"), |it| json!(it));
        let mut choices =
            json!({"axes": axes, "channel": number, "diameter": diameter, "unit": unit});
        if let Some(name) = channel.and_then(|it| channel_name(header, it)) {
            (choices["channel_name"], choices["channels"]) = (json!(name), json!(header.channels));
        }
        (notes, choices)
    }
}

fn stained_channel(header: &Header) -> Option<usize> {
    nuclear_channel(header.channels.as_deref().filter(|_| header.extent('S') == 1)?)
}

/// The channel with the nuclei, or `None` for red, green and blue together.
fn channel_in(header: &Header, subset: FrameSubset) -> Option<usize> {
    let is_colour = header.extent('C') == 1 && header.extent('S') >= 3;
    subset.channel.or_else(|| stained_channel(header)).or((!is_colour).then_some(0))
}

/// Which channel that is, and why.
fn channel_note(header: &Header, subset: FrameSubset) -> String {
    let Some(channel) = channel_in(header, subset) else {
        return "red, green and blue; choose one with --channel".into();
    };
    let name = channel_name(header, channel).map_or(String::new(), |name| format!(" {name:?}"));
    let reason = match channel_count(header) - 1 {
        last if last == 0 || subset.channel.is_some() => String::new(),
        _ if stained_channel(header).is_some() => ", a nuclear stain".into(),
        last => format!(" of 0 to {last}; choose with --channel"),
    };
    format!("channel {channel}{name}{reason}")
}

fn measure(
    labels: &Array,
    image: &Array,
    spacing: &[f64],
    channels: usize,
    load: impl Fn(usize) -> Result<Array>,
) -> Result<Table> {
    let call = || regionprops_table(labels).spacing(spacing);
    let mut table = call().intensity_image(image).properties([PLACE, INTENSITY].concat()).run()?;
    for channel in (0..channels).filter(|_| channels > 1) {
        let own = call().intensity_image(&load(channel)?).properties(INTENSITY).run()?;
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
