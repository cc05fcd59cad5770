//! Running a pipeline on a file.

use super::{Choice, Outputs, Product, Resources, Source, Summary, Task, counted, tables};
use crate::pipeline::gathering::{Gathered, Outcome};
use crate::{Pipeline, Result};
use serde_json::{Value, json};
use std::path::PathBuf;
use voxmill_io::Header;

pub struct Steps {
    pub pipeline: Pipeline,
    pub choice: Choice,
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
        let Choice { time, channel } = self.choice;
        json!({"command": "run", "steps": self.pipeline.text(), "time": time, "channel": channel})
    }

    fn suffixes(&self) -> Vec<String> {
        let suffixes = self.pipeline.plan.outputs.iter().map(|output| {
            let name = output.name.as_ref().map_or(String::new(), |name| format!(".{name}"));
            format!("{name}.{}", if output.is_image { &self.format } else { "csv" })
        });
        suffixes.collect()
    }

    fn files(&self) -> &[PathBuf] {
        self.pipeline.files()
    }

    fn check(&self, header: &Header) -> Result<()> {
        self.choice.check(header)?;
        self.pipeline.plan.check(header)
    }

    fn process(
        &self,
        source: &Source,
        resources: &Resources,
        outputs: &Outputs,
    ) -> Result<(Vec<Product>, Summary)> {
        let (outcomes, report) = resources.run(source, self.choice, |frames| {
            self.pipeline.plan.run(frames, &|index| outputs.target(index, frames))
        })?;
        let (mut products, mut results) = (Vec::new(), Vec::new());
        for (Outcome { value, grid }, path) in outcomes.into_iter().zip(&outputs.paths) {
            match value {
                Gathered::Image(image, header) => {
                    results.push(header.to_string());
                    products.push(Product::of(image, header, path)?);
                }
                Gathered::Table(table) => {
                    let unit = grid.unit.as_deref();
                    results.push(counted(table.len(), "row"));
                    products.push(Product::Csv(tables::to_csv(&table, &grid, unit)?));
                }
            }
        }
        Ok((products, Summary::new(results.join(", "), Vec::new(), report)))
    }
}
