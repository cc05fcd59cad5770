//! The main job: a microscope file in; labels, a table and a picture out.

use super::choices::{channel_in, choices};
use super::labelled::Labelled;
use super::outlines::{OutlineFormat, Outlines};
use super::segmenting::Segmented;
use super::tracking::Tracking;
use super::{
    CellBodies, Length, Outputs, Product, Resources, Selection, Source, Spots, Summary, Task,
    counted, tables,
};
use crate::internal::ErrorContext;
use crate::ops::segmentation::models;
use crate::pipeline::channel_images::Preparation;
use crate::pipeline::frames::FrameSubset;
use crate::pipeline::grid::Grid;
use crate::{Pipeline, Result, Table};
use serde_json::json;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use voxmill_base::{bail, error};
use voxmill_core::primitives::network::Model;
use voxmill_io::Header;

const CELLS: &str = ".cells.tif";
const SPOTS: &str = ".spots.csv";
const TABLE: &str = ".csv";
const TRACKS: &str = ".tracks.csv";
pub(super) const PICTURE: &str = ".overlay.png";

pub struct Segment {
    diameter: Option<Length>,
    /// Its channel is the one with the nuclei.
    selection: Selection,
    /// Any model, and what the steps load.
    files: Vec<PathBuf>,
    pub(super) model: Arc<Model>,
    before: Option<Pipeline>,
    pub cells: Option<CellBodies>,
    pub spots: Option<Spots>,
    /// Whether the labels go into an OME-Zarr store with the image, and not into a TIFF file.
    pub writes_zarr: bool,
    pub outlines: Vec<OutlineFormat>,
    pub tracking: Option<Tracking>,
}

impl Task for Segment {
    fn settings(&self) -> serde_json::Value {
        let (channel, diameter) =
            (&self.selection.channel, self.diameter.as_ref().map(Length::to_string));
        let model = format!("{:08x}", self.model.checksum());
        // An option that is not used is left out, so that earlier results stay up to date.
        let mut settings =
            json!({"command": "segment", "diameter": diameter, "channel": channel, "model": model});
        let options = [
            ("before", self.before.as_ref().map(|it| it.text().into())),
            ("cells", self.cells.as_ref().map(CellBodies::settings)),
            ("spots", self.spots.as_ref().map(Spots::settings)),
            ("track", self.tracking.as_ref().map(Tracking::settings)),
        ];
        for (name, value) in options.into_iter().filter_map(|it| Some((it.0, it.1?))) {
            settings[name] = value;
        }
        settings
    }

    fn time(&self) -> Option<usize> {
        self.selection.time
    }

    fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn applies_palette(&self) -> bool {
        true
    }

    fn suffixes(&self) -> Vec<String> {
        let mut suffixes = vec![self.labels_suffix(), TABLE, PICTURE];
        suffixes.extend((self.cells.is_some() && !self.writes_zarr).then_some(CELLS));
        suffixes.extend(self.spots.as_ref().map(|_| SPOTS));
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
        self.before
            .iter()
            .try_for_each(|it| it.plan.check(header).map_err(|it| it.in_operation("before")))?;
        self.cells.iter().try_for_each(|it| it.extent_in(header).map(drop))?;
        self.spots.iter().try_for_each(|it| it.channels_in(header).map(drop))?;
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
        let paths = self.label_paths(outputs);
        // Every channel is measured, and so goes through any steps.
        let (segmented, report) =
            resources.run(source, FrameSubset { channel: None, ..subset }, |frames| {
                self.segmented(
                    frames,
                    channel,
                    paths.iter().map(|it| outputs.target_at(it, frames)).collect(),
                )
            })?;
        let Segmented { labels, table, spots, picture, shapes, diameters, stains, grid } =
            segmented;
        if self.writes_zarr && grid.shape != Grid::of(header).shape {
            bail!(
                Value,
                "the steps change the image's shape, so the labels cannot go into one store with it: leave out --format zarr"
            );
        }
        let header = &grid.describe(header);
        let mut result = counted(table.len(), "object");
        if let Some(spots) = &spots {
            result += &format!(" and {}", counted(spots.len(), "spot"));
        }
        if let (count @ 2.., None) = (header.extent('T'), subset.time) {
            result += &format!(" over {count} frames");
        }
        let csv = |table: &Table| {
            tables::to_csv(table, &Grid::of(header), header, outputs.series.as_ref())
                .map(Product::Csv)
        };
        let labels =
            labels.into_iter().zip(&paths).map(|(it, path)| outputs.product(it.0, it.1, path));
        let mut labels: Vec<_> = labels.collect::<Result<_>>()?;
        if self.writes_zarr {
            labels = vec![Product::Labelled(Labelled::new(source, subset.time, labels)?.into())];
        }
        let mut products =
            HashMap::<_, _>::from_iter([self.labels_suffix(), CELLS].into_iter().zip(labels));
        let tracked = self.tracking.as_ref().map(|it| it.run(&table, header)).transpose()?;
        let table = tracked.as_ref().map_or(table, |it| it.objects.clone());
        products.insert(TABLE, csv(&table)?);
        products.insert(PICTURE, Product::Image(picture));
        if let Some(spots) = &spots {
            products.insert(SPOTS, csv(spots)?);
        }
        if !self.outlines.is_empty() {
            let outlines = Outlines::new(shapes, products[TABLE].csv(), &Grid::of(header), header);
            products.extend(self.outlines.iter().map(|&it| (it.suffix(), outlines.product(it))));
        }
        let (mut notes, mut choices) =
            choices(header, subset, self.diameter_in(header)?, diameters);
        if let Some(cells) = &self.cells {
            let (note, chosen) = cells.choices(header, &stains)?;
            notes.push(note);
            choices["cells"] = chosen;
        }
        if let Some(tracked) = tracked {
            products.insert(TRACKS, csv(&tracked.tracks)?);
            notes.push(tracked.note);
        }
        let summary = Summary { choices: Some(choices), ..Summary::new(result, notes, report) };
        Ok((self.in_order(products)?, summary))
    }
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
            files: Vec::from_iter(model_file),
            before: None,
            cells: None,
            spots: None,
            writes_zarr: false,
            outlines: Vec::new(),
            tracking: None,
        })
    }

    /// Runs these steps on the images before they are segmented.
    pub fn prepare_with(&mut self, steps: Pipeline) -> Result<()> {
        Preparation::check(&steps.plan)?;
        self.files.extend_from_slice(steps.files());
        self.before = Some(steps);
        Ok(())
    }

    pub(super) fn before(&self) -> Option<&Pipeline> {
        self.before.as_ref()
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

    /// Where the labels of the nuclei, and then of any cells, are written if they do not fit the memory.
    fn label_paths(&self, outputs: &Outputs) -> Vec<PathBuf> {
        let cells = match self.suffixes().iter().position(|it| it == CELLS) {
            Some(place) => outputs.paths[place].clone(),
            None => outputs.paths[0].with_extension("cells.ome.zarr"),
        };
        [outputs.paths[0].clone()].into_iter().chain(self.cells.as_ref().map(|_| cells)).collect()
    }

    pub(super) fn diameter_in(&self, header: &Header) -> Result<Option<f64>> {
        let convert =
            |it: &Length| it.in_units_of(header.spacing.as_deref(), header.unit.as_deref());
        self.diameter.as_ref().map(convert).transpose()
    }
}
