//! Chains of operations, written as text.
//!
//! [`syntax`] reads the text, [`plan`] binds it to the registry and checks it, and [`execution`]
//! runs that plan on each of an image's [`frames`]. [`resources`] decides whether those are tiled.

mod arguments;
pub(crate) mod assembly;
mod call;
pub(crate) mod channel_images;
mod channels;
#[allow(missing_docs)]
pub(crate) mod chunked;
mod execution;
#[allow(missing_docs)]
mod files;
pub(crate) mod frames;
pub(crate) mod grid;
#[allow(missing_docs)]
pub(crate) mod layout;
mod length;
mod outlines;
mod plan;
mod points;
#[allow(missing_docs)]
pub(crate) mod resources;
mod saturation;
mod schedule;
pub(crate) mod selection;
mod shares;
pub(crate) mod slabs;
#[allow(missing_docs)]
pub(crate) mod source;
mod surveys;
mod syntax;
#[allow(missing_docs)]
pub(crate) mod target;
mod tokens;

pub use call::{CallEnds, PipelineCall, PipelineResult, PipelineResults, ResultHeader};
pub use files::Contents;
pub use length::Length;

use crate::internal::{ErrorContext, LazyReading};
use crate::io::ReadOptions;
use crate::{Array, Device, Error, Result};
use easy_ext::ext;
use plan::Plan;
use source::Source;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use voxmill_base::bail;

/// Steps that have been checked, and can run on any image.
///
/// ```
/// use voxmill::{Array, DType, Device, Pipeline};
///
/// let steps = Pipeline::new("gaussian_filter sigma=0.8um | threshold | label save nuclei | regionprops_table")?;
/// let image = Array::zeros(&Device::best()?, &[8, 32, 32], DType::U16)?;
/// image.slice(&[(2..6).into(), (4..12).into(), (4..12).into()])?.assign(1000)?;
/// let results = steps.call(&image).spacing(&[1.2, 0.4, 0.4]).unit("um").run()?;
/// assert_eq!(results.saved("nuclei").and_then(|it| it.array()).map(|it| it.ndim()), Some(3));
/// assert!(results.last().table().is_some_and(|table| table.len() == 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pipeline {
    text: String,
    pub(crate) plan: Arc<Plan>,
}

impl Pipeline {
    /// Reads and checks the steps, and loads the files that they name. An error gives the line and the column.
    pub fn new(text: &str) -> Result<Self> {
        Self::with_contents(text, Vec::new())
    }

    /// The same from a text file, in UTF-8 or with a byte-order mark.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let read = || {
            if path.metadata()?.len() > syntax::MAX_LENGTH as u64 {
                bail!(Value, "is too large to be a pipeline");
            }
            Self::new(&encoding_rs::UTF_8.decode(&std::fs::read(path)?).0)
        };
        read().map_err(|error: Error| error.in_file(path))
    }

    /// One that also saves the images which its tables measure, with the outputs' places in pairs.
    pub(crate) fn with_measured_images(text: &str) -> Result<(Self, Vec<(usize, usize)>)> {
        let mut plan = Plan::new(syntax::parse(text)?, files::Files::holding(Vec::new()))?;
        let pairs = plan.add_measured_images();
        Ok((Self { text: text.to_owned(), plan: Arc::new(plan) }, pairs))
    }

    /// The steps as they were written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The files that the steps load, such as a flat field or a model, as the text names them. One may
    /// be a folder, as a Zarr store is.
    pub fn files(&self) -> &[PathBuf] {
        &self.plan.files.paths
    }

    /// Starts a call on an image, which runs on that image's device.
    pub fn call(&self, image: &Array) -> PipelineCall {
        PipelineCall::new(self, Ok(Source::of_array(image)), image.device(), image.device())
    }

    /// Starts a call on a file, which is read only as far as the memory allows.
    pub fn call_file(&self, path: impl AsRef<Path>, device: &Device) -> PipelineCall {
        let path = path.as_ref();
        let source = ReadOptions::new().open(path).map(|image| Source::as_stored(image, path));
        PipelineCall::new(self, source, device, &Device::cpu())
    }
}

/// The contents of the files that the steps load.
#[ext(LoadedFiles)]
pub impl Pipeline {
    /// A pipeline with what another of this text loaded, so that no file is read.
    fn with_contents(text: &str, contents: Vec<Contents>) -> Result<Pipeline> {
        let plan = Plan::new(syntax::parse(text)?, files::Files::holding(contents))?;
        Ok(Self { text: text.to_owned(), plan: Arc::new(plan) })
    }

    /// What each of the files held.
    fn contents(&self) -> &[Contents] {
        &self.plan.files.contents
    }

    /// A hash of that.
    fn digest(&self) -> Result<String> {
        self.plan.files.digest()
    }

    /// The pipeline for one of `count` time points, which is given as an image of its own.
    fn at_time(&self, time: usize, count: usize) -> Result<Pipeline> {
        Self::with_contents(&self.text, self.plan.files.at_time(time, count)?)
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pipeline({:?})", self.text)
    }
}
