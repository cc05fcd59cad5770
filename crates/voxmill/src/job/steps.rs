//! Running a pipeline on a file.

use super::{Outputs, Product, Resources, Selection, Source, Summary, Task, counted, tables};
use crate::pipeline::assembly::{Assembled, Outcome};
use crate::{Pipeline, Result};
use serde_json::{Value, json};
use std::path::PathBuf;
use voxmill_io::Header;

pub struct Steps {
    pub pipeline: Pipeline,
    pub selection: Selection,
    /// The extension of the images, such as `ome.tif`.
    pub format: String,
}

impl Steps {
    /// Whether the last step gives an image, and not a table.
    pub fn gives_image(&self) -> bool {
        self.pipeline.plan.outputs[0].is_image
    }
}

impl Task for Steps {
    fn settings(&self) -> Value {
        let channel = &self.selection.channel;
        json!({"command": "run", "steps": self.pipeline.text(), "channel": channel})
    }

    fn suffixes(&self) -> Vec<String> {
        let suffixes = self.pipeline.plan.outputs.iter().map(|output| {
            let name = output.name.as_ref().map_or(String::new(), |name| format!(".{name}"));
            format!("{name}.{}", if output.is_image { &self.format } else { "csv" })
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
            self.pipeline.plan.run(frames, &|index| outputs.target(index, frames))
        })?;
        let (mut products, mut results) = (Vec::new(), Vec::new());
        for (Outcome { value, grid }, path) in outcomes.into_iter().zip(&outputs.paths) {
            match value {
                Assembled::Image(image, header) => {
                    results.push(header.to_string());
                    products.push(Product::of(image, *header, path)?);
                }
                Assembled::Table(table) => {
                    let text =
                        tables::to_csv(&table, &grid, &source.header, outputs.series.as_ref())?;
                    results.push(counted(table.len(), "row"));
                    products.push(Product::Csv(text));
                }
            }
        }
        Ok((products, Summary::new(results.join(", "), Vec::new(), report)))
    }
}
