//! Running a pipeline on a file.

use super::outlines::{OutlineFormat, Outlines, Shape};
use super::{Outputs, Product, Resources, Selection, Source, Summary, Task, counted, tables};
use crate::pipeline::assembly::{Assembled, Outcome};
use crate::pipeline::target::Target;
use crate::{Device, Pipeline, Result};
use serde_json::{Value, json};
use std::path::PathBuf;
use voxmill_io::Header;

pub struct Steps {
    pub pipeline: Pipeline,
    pub selection: Selection,
    /// The extension of the images, such as `ome.tif`.
    pub format: String,
    /// The same for the results of `draw_overlay`.
    pub picture_format: String,
    /// For the results of `find_outlines`.
    pub outlines: OutlineFormat,
}

impl Steps {
    /// Whether the last step gives an image, and not a table.
    pub fn gives_image(&self) -> bool {
        self.pipeline.plan.outputs[0].is_image
    }

    /// Makes the last step's image a file with this extension, and so all others of its kind.
    pub fn set_format(&mut self, extension: &str) {
        let is_picture = self.pipeline.plan.gives_picture(0);
        *if is_picture { &mut self.picture_format } else { &mut self.format } = extension.into();
    }

    /// Whether each output is outlines. The last step's comes first.
    pub fn gives_outlines(&self) -> Vec<bool> {
        let plan = &self.pipeline.plan;
        (0..plan.outputs.len()).map(|at| plan.gives_outlines(at)).collect()
    }
}

impl Task for Steps {
    fn settings(&self) -> Value {
        let channel = &self.selection.channel;
        json!({"command": "run", "steps": self.pipeline.text(), "channel": channel})
    }

    fn suffixes(&self) -> Vec<String> {
        let suffixes = self.pipeline.plan.outputs.iter().zip(self.gives_outlines()).enumerate();
        let suffixes = suffixes.map(|(index, (output, is_outlines))| {
            let is_picture = self.pipeline.plan.gives_picture(index);
            let image = if is_picture { &self.picture_format } else { &self.format };
            let table = if is_outlines { self.outlines.extension() } else { "csv" };
            let name = output.name.as_ref().map_or(String::new(), |name| format!(".{name}"));
            format!("{name}.{}", if output.is_image { image } else { table })
        });
        suffixes.collect()
    }

    fn time(&self) -> Option<usize> {
        self.selection.time
    }

    fn files(&self) -> &[PathBuf] {
        self.pipeline.files()
    }

    fn check(&self, header: &Header) -> Result<()> {
        self.selection.in_image(header)?;
        self.pipeline.plan.check(header)
    }

    fn process(
        &self,
        source: &Source,
        resources: &Resources,
        outputs: &Outputs,
    ) -> Result<(Vec<Product>, Summary)> {
        let subset = self.selection.in_image(&source.header)?;
        let (outcomes, report) = resources.run(source, subset, |frames| {
            self.pipeline.plan.run(frames, &|index| match self.pipeline.plan.gives_picture(index) {
                true => Target::Device(Device::cpu()),
                false => outputs.target_at(&outputs.paths[index], frames),
            })
        })?;
        let (mut products, mut results) = (Vec::new(), Vec::new());
        let (plan, mut traced) = (&self.pipeline.plan, Vec::new());
        for (Outcome { value, grid }, path) in outcomes.into_iter().zip(&outputs.paths) {
            match value {
                Assembled::Table(table) if plan.gives_outlines(products.len()) => {
                    let shapes = Shape::of_table(&table, &grid);
                    results.push(counted(shapes.len(), "outline"));
                    traced.push((products.len(), shapes, grid));
                    // Their measurements may be a later output.
                    products.push(Product::Csv(Vec::new()));
                }
                Assembled::Image(image, header) => {
                    results.push(header.to_string());
                    products.push(outputs.product(image, *header, path)?);
                }
                Assembled::Table(table) => {
                    let text =
                        tables::to_csv(&table, &grid, &source.header, outputs.series.as_ref())?;
                    results.push(counted(table.len(), "row"));
                    products.push(Product::Csv(text));
                }
            }
        }
        for (at, shapes, grid) in traced {
            let table = plan.table_for(at).and_then(|table| products[table].csv());
            products[at] =
                Outlines::new(shapes, table, &grid, &source.header).product(self.outlines);
        }
        Ok((products, Summary::new(results.join(", "), Vec::new(), report)))
    }
}
