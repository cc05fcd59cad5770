//! A task on an image that a viewer holds, with results for that viewer and not for a folder.

use super::{OutlineFormat, Outputs, Product, Resources, Selection, Source, Steps, Summary, Task};
use crate::pipeline::target::Provenance;
use crate::{Array, Device, Pipeline, Result};
use std::path::PathBuf;
use voxmill_io::Header;

/// One result.
pub enum Viewed {
    Image(Array, Box<Header>),
    /// An image that is too large to hold.
    File(PathBuf),
    /// As a batch would write it.
    Csv(Vec<u8>),
}

/// Gives each of a task's results that a viewer can show, with its suffix. Images that do not fit
/// the memory are written into the folder of the `resources`.
pub fn view(
    task: &dyn Task,
    source: Source,
    resources: &Resources,
) -> Result<(Vec<(String, Viewed)>, Summary)> {
    source.header.validate()?;
    let (source, suffixes) = (source.without_single_slice(), task.suffixes());
    task.check(&source.header)?;
    let path = |place| resources.folder.join(format!("{place}.ome.zarr"));
    let (settings, devices) = (task.settings(), resources.devices.clone());
    let outputs = Outputs {
        paths: (0..suffixes.len()).map(path).collect(),
        provenance: Provenance { settings, files: Vec::new(), devices },
        series: None,
        are_viewed: true,
    };
    let (products, summary) = task.process(&source, resources, &outputs)?;
    let mut results = Vec::new();
    for ((suffix, product), path) in suffixes.into_iter().zip(products).zip(outputs.paths) {
        let viewed = match product {
            Product::Array(array, header) => Viewed::Image(array, header),
            Product::Image(scan) => {
                Viewed::Image(scan.to_array(&Device::cpu())?, scan.0.header.into())
            }
            Product::Staged(image) => image.move_to(&path).map(|()| Viewed::File(path))?,
            Product::Csv(text) => Viewed::Csv(text),
            Product::Labelled(_) | Product::Outlines(..) => continue,
        };
        results.push((suffix, viewed));
    }
    Ok((results, summary))
}

impl Steps {
    /// Steps that also give the image which each of their tables measures. Beside them come pairs
    /// of suffixes: a table's, and that image's.
    pub fn for_viewing(text: &str, selection: Selection) -> Result<(Self, Vec<(String, String)>)> {
        let (pipeline, places) = Pipeline::with_measured_images(text)?;
        let (format, picture_format) = ("tif".into(), "png".into());
        let steps =
            Self { pipeline, selection, format, picture_format, outlines: OutlineFormat::GeoJson };
        let suffixes = steps.suffixes();
        let pair =
            |(table, image): (usize, usize)| (suffixes[table].clone(), suffixes[image].clone());
        Ok((steps, places.into_iter().map(pair).collect()))
    }
}
