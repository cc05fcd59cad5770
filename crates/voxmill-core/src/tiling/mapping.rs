//! Steps that must know where their tile lies, such as those that change an image's size.

use super::Runner;
use super::node::{Node, Recipe};
use crate::Array;
use crate::internal::Deferral;
use std::ops::Range;
use voxmill_base::boxes::{Region, whole};
use voxmill_base::{DType, Result};

/// Makes any box of a result from a box of its inputs, which have one shape.
pub trait Mapping: Send + Sync + 'static {
    /// The box of the inputs that a box of the result needs.
    fn behind(&self, wanted: &Region) -> Vec<Range<usize>>;

    /// The bytes that it holds beside that box and its result.
    fn scratch(&self, _held: &Region) -> f64 {
        0.0
    }

    /// A box of the result, from the inputs' box `held`.
    fn compute(&self, inputs: &[Array], held: &Region, wanted: &Region) -> Result<Array>;

    /// The whole result, or its recipe if an input is deferred.
    fn apply(self, inputs: &[Array], shape: &[usize], dtype: DType) -> Result<Array>
    where
        Self: Sized,
    {
        if inputs.iter().any(Array::is_deferred) {
            let recipe = Recipe::Map(inputs.to_vec(), Box::new(self));
            return Node::into_array(shape, dtype, &Runner::among(inputs)?, recipe);
        }
        let (wanted, held) = (whole(shape), self.behind(&whole(shape)));
        let inputs: Vec<_> = inputs.iter().map(|it| it.cut(&held)).collect::<Result<_>>()?;
        self.compute(&inputs, &held, &wanted)
    }
}
