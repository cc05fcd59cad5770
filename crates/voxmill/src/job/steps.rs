//! Running a pipeline on a file.

use super::{Choice, Product, Summary, Task, counted, tables};
use crate::io::Scan;
use crate::pipeline::frames::Frames;
use crate::pipeline::gathering::{Gathered, Outcome};
use crate::{Device, Pipeline, Result};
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
        &self.pipeline.plan.files
    }

    fn check(&self, header: &Header) -> Result<()> {
        self.choice.check(header)?;
        self.pipeline.plan.check(header)
    }

    fn process(&self, scan: Scan, device: &Device) -> Result<(Vec<Product>, Summary)> {
        let frames = Frames::of_scan(scan, self.choice, device)?;
        let (mut products, mut results) = (Vec::new(), Vec::new());
        for Outcome { value, grid } in self.pipeline.plan.run(&frames, &Device::cpu())? {
            let unit = frames.header.unit.as_deref().filter(|_| grid.spacing.is_some());
            match value {
                Gathered::Image(array, axes) => {
                    let scan = Scan::from_array(&array, &axes)?
                        .calibrated(grid.spacing.as_deref(), unit)?;
                    results.push(scan.0.header.to_string());
                    products.push(Product::Image(scan));
                }
                Gathered::Table(table) => {
                    results.push(counted(table.len(), "row"));
                    products.push(Product::Csv(tables::to_csv(&table, &grid, unit)?));
                }
            }
        }
        Ok((products, Summary { result: results.join(", "), note: None }))
    }
}
