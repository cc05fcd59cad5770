//! Every operation as data. Rust's builders, the Python functions, the command line's help and the
//! reference page are all made from these entries, and all calls go through [`Call`].

mod call;
mod convert;
mod documentation;
mod effects;
mod film;
mod kind;
mod suggestion;
mod tiled;
mod value;

pub use call::Call;
pub(crate) use convert::{Convert, Either, Out, choices};
pub use documentation::Documentation;
pub(crate) use effects::{Gives, LeastSigma, Overflow, VoxelSize, Voxels};
pub use film::{Arguments, StartSurvey, Survey};
pub use kind::{Bounds, Kind};
pub use suggestion::suggestion;
pub use value::Value;

use crate::ops::FAMILIES;
use crate::{Error, Result};
use voxmill_base::bail;

/// An operation's declaration.
#[derive(Debug)]
pub struct Operation {
    pub name: &'static str,
    pub doc: &'static str,
    pub parameters: &'static [Parameter],
    pub returns: Kind,
    pub reach: Reach,
    /// About how many float32 images it holds beside its inputs and its result.
    pub(crate) temporaries: usize,
    /// Finds the defaults that depend on the whole image, for all tiles to share.
    pub(crate) defaults: Option<fn(Vec<Value>) -> Result<Defaults>>,
    pub(crate) gives: Gives,
    pub(crate) voxel_size: VoxelSize,
    pub(crate) least_sigma: LeastSigma,
    pub(crate) overflow: Overflow,
    pub(crate) module: &'static str,
    pub(crate) body: fn(Vec<Value>) -> Result<Value>,
}

/// A parameter's declaration.
#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub doc: &'static str,
    pub kind: Kind,
    /// `None` for a parameter that must be given.
    pub default: Option<fn() -> Value>,
    pub bounds: Bounds,
    /// Whether Python takes it by name only.
    pub keyword_only: bool,
    /// Whether it is a small array that is read on the host, such as a footprint, and so may be on any device.
    pub on_host: bool,
    /// Whether the body gets the array in its own storage, so that it can return a view.
    pub as_stored: bool,
    /// Whether its arrays, numbers or type may be complex.
    pub takes_complex: bool,
    pub measure: Measure,
    /// Whether a value of it joins opposite edges of the image.
    pub(crate) is_periodic: fn(&Value) -> bool,
}

/// A group of related operations, and a folder of `ops`.
#[derive(Debug, PartialEq)]
pub struct Family {
    /// That of its module.
    pub name: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
}

/// Whether a parameter is a length, which pipelines take in x-pixels or with a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Other,
    /// In the unit of the operation's `spacing` if it has one, and otherwise in pixels.
    Length,
    /// In pixels, with one for each axis that the operation works along.
    LengthPerAxis,
}

/// How far a pixel's result looks.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    Pointwise,
    /// As many pixels each way along each axis as the function says for a call's arguments.
    Window(fn(Vec<Value>) -> Result<Vec<usize>>),
    /// The result shows the input's pixels in another order.
    View,
    /// Along the lines of its `axis`; and without one, as for `Passes`.
    Lines,
    /// The whole image, but its body also works on deferred arrays.
    Passes,
    /// The whole image, though mostly what is near. Tiles with a wide overlap come close.
    Unbounded,
    Whole,
    /// Every frame of a film, whose first axis is time. A pipeline gives it one frame at a time.
    Film {
        start: StartSurvey,
    },
}

/// Values for parameters, by their names.
pub(crate) type Defaults = Vec<(&'static str, f64)>;

pub(crate) struct Entry(pub &'static Operation);

pub(crate) struct Internal(pub &'static Operation);

inventory::collect!(Entry);
inventory::collect!(Internal);

/// The operations that only the front ends call.
pub fn internal_operations() -> impl Iterator<Item = &'static Operation> {
    inventory::iter::<Internal>().map(|entry| entry.0)
}

/// All operations, by family and then by name.
pub fn operations() -> Vec<&'static Operation> {
    let mut all: Vec<_> = inventory::iter::<Entry>().map(|entry| entry.0).collect();
    all.sort_by_key(|operation| (operation.family_number(), operation.name));
    all
}

/// The operation with this name.
pub fn find(name: &str) -> Option<&'static Operation> {
    inventory::iter::<Entry>().map(|entry| entry.0).find(|operation| operation.name == name)
}

impl Operation {
    /// How many float32 images a tiled run allows it beside its inputs and its result, if tiles
    /// are sized by that.
    pub fn temporaries(&self) -> Option<usize> {
        let is_run_on_tiles =
            matches!(self.reach, Reach::Window(_) | Reach::Lines | Reach::Unbounded);
        is_run_on_tiles.then_some(self.temporaries)
    }

    /// The family in whose folder it is declared.
    pub fn family(&self) -> &'static Family {
        &FAMILIES[self.family_number()]
    }

    fn family_number(&self) -> usize {
        let folder = self.module.split("::").nth(2);
        FAMILIES.iter().position(|family| Some(family.name) == folder).unwrap_or_default()
    }

    /// The parts of its doc comment.
    pub fn documentation(&self) -> Documentation {
        Documentation::parse(self.doc)
    }

    /// The first paragraph of its documentation, on one line.
    pub fn summary(&self) -> String {
        self.doc.split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }
}

impl Parameter {
    /// Refuses a value that the parameter does not take.
    pub(crate) fn check(&self, value: &Value) -> Result<()> {
        let name = self.name;
        if !self.takes_complex
            && let Some(found) = value.complex_content()
        {
            bail!(Type, "{name} is {found}, and must be real");
        }
        let refusal =
            |kind| Error::new(kind, format!("{name} is {value}, and must be {}", self.allowed()));
        self.kind.check(value, self.bounds).map_err(refusal)
    }

    /// What the parameter takes, in words.
    pub fn allowed(&self) -> String {
        let words = self.kind.describe(self.bounds);
        if self.takes_complex && self.kind != Kind::Out {
            words + ", real or complex"
        } else {
            words
        }
    }
}

impl Reach {
    /// The reach in words.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Pointwise => "each pixel alone",
            Self::Window(_) => "a window around each pixel",
            Self::View => "the pixel that it shows",
            Self::Lines => "the lines along its axis, or the whole image; tiles give the same",
            Self::Passes => "the whole image; tiles are merged",
            Self::Unbounded => "the whole image; tiles need an overlap",
            Self::Whole => "the whole image at once",
            Self::Film { .. } => "every frame; a pipeline goes through the film once beforehand",
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_operation_is_in_a_listed_family() {
        for operation in super::operations() {
            let folder = format!("voxmill::ops::{}::", operation.family().name);
            assert!(operation.module.starts_with(&folder), "{}", operation.module);
        }
    }
}
