//! Chains of operations, written as text.
//!
//! [`syntax`] reads the text, [`plan`] binds it to the registry and checks it, and [`execution`]
//! runs that plan on each of an image's [`frames`].

mod arguments;
mod execution;
pub(crate) mod frames;
pub(crate) mod gathering;
pub(crate) mod grid;
mod length;
mod plan;
mod syntax;
mod tokens;

pub use length::Length;

use crate::{Array, Error, Result, Table};
use frames::{Choice, Frames};
use gathering::{Gathered, Outcome};
use plan::Plan;
use std::path::Path;
use std::sync::Arc;
use voxmill_base::bail;
use voxmill_io::Header;

/// Steps that have been checked, and can run on any image.
///
/// ```
/// use voxmill::{Device, Pipeline};
///
/// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
/// let steps = Pipeline::new("gaussian_filter sigma=0.8um | threshold | label save nuclei | regionprops_table")?;
/// let scan = voxmill::io::read("examples/nuclei.tif")?;
/// let image = scan.to_array(&Device::best()?)?;
/// let results = steps.call(&image).spacing(&[1.2, 0.4, 0.4]).unit("um").run()?;
/// assert_eq!(results.saved("nuclei").and_then(|it| it.array()).map(|it| it.ndim()), Some(3));
/// assert!(results.last().table().is_some_and(|table| table.len() > 10));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pipeline {
    text: String,
    pub(crate) plan: Arc<Plan>,
}

impl Pipeline {
    /// Reads and checks the steps. An error gives the line and the column.
    pub fn new(text: &str) -> Result<Self> {
        Ok(Self { text: text.to_owned(), plan: Arc::new(Plan::new(syntax::parse(text)?)?) })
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

    /// The steps as they were written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Starts a call on an image, which runs on that image's device.
    pub fn call(&self, image: &Array) -> PipelineCall {
        PipelineCall {
            plan: self.plan.clone(),
            image: image.clone(),
            axes: None,
            spacing: None,
            unit: None,
        }
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Pipeline({:?})", self.text)
    }
}

/// A call of a [`Pipeline`] that is being put together.
#[must_use = "a pipeline does nothing until `run` is called"]
pub struct PipelineCall {
    plan: Arc<Plan>,
    image: Array,
    axes: Option<String>,
    spacing: Option<Vec<f64>>,
    unit: Option<String>,
}

impl PipelineCall {
    /// One letter of `TZCYXS` for each axis. Time points and channels are looped over. By default
    /// there are only spatial axes.
    pub fn axes(self, axes: &str) -> Self {
        Self { axes: Some(axes.to_owned()), ..self }
    }

    /// The voxel size along each spatial axis, in (z, y, x) order.
    pub fn spacing(self, spacing: &[f64]) -> Self {
        Self { spacing: Some(spacing.to_vec()), ..self }
    }

    /// The unit of the voxel size, which lengths such as `2um` need.
    pub fn unit(self, unit: &str) -> Self {
        Self { unit: Some(unit.to_owned()), ..self }
    }

    /// Runs the steps.
    pub fn run(self) -> Result<PipelineResults> {
        let Self { plan, image, axes, spacing, unit } = self;
        let axes = match (axes, image.ndim()) {
            (Some(axes), _) => axes,
            (None, count @ ..=3) => grid::letters(count).to_owned(),
            (None, count) => {
                bail!(Value, "give the axes of an image that has {count}, such as TZYX")
            }
        };
        let header =
            Header { dtype: image.dtype(), shape: image.shape().to_vec(), axes, spacing, unit };
        header.validate()?;
        plan.check(&header)?;
        let device = image.device().clone();
        let frames = Frames::new(header, image, Choice::default(), &device)?;
        let results = plan.run(&frames, &device)?.into_iter().map(PipelineResult);
        let names = plan.outputs.iter().map(|output| output.name.clone());
        Ok(PipelineResults(names.zip(results).collect()))
    }
}

/// What a [`Pipeline`] gave.
#[derive(Clone, Debug)]
pub struct PipelineResults(Vec<(Option<String>, PipelineResult)>);

impl PipelineResults {
    /// The last step's result.
    pub fn last(&self) -> &PipelineResult {
        &self.0[0].1
    }

    /// The result that a step saved under this name.
    pub fn saved(&self, name: &str) -> Option<&PipelineResult> {
        self.iter_saved().find(|saved| saved.0.eq_ignore_ascii_case(name)).map(|saved| saved.1)
    }

    /// Every saved result, with its name.
    pub fn iter_saved(&self) -> impl Iterator<Item = (&str, &PipelineResult)> {
        self.0.iter().filter_map(|(name, result)| Some((name.as_deref()?, result)))
    }
}

/// An image or a table, over all time points and channels.
#[derive(Clone, Debug)]
pub struct PipelineResult(Outcome);

impl PipelineResult {
    /// The image, if it is one.
    pub fn array(&self) -> Option<&Array> {
        if let Gathered::Image(array, _) = &self.0.value { Some(array) } else { None }
    }

    /// An image's axis letters.
    pub fn axes(&self) -> Option<&str> {
        if let Gathered::Image(_, axes) = &self.0.value { Some(axes) } else { None }
    }

    /// The table, if it is one. A number is a table of one row.
    pub fn table(&self) -> Option<&Table> {
        if let Gathered::Table(table) = &self.0.value { Some(table) } else { None }
    }

    /// The voxel size after the steps, in (z, y, x) order, if it is known.
    pub fn spacing(&self) -> Option<&[f64]> {
        self.0.grid.spacing.as_deref()
    }
}
