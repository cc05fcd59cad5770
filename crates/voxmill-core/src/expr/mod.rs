//! Pointwise expressions, which run as one pass.

mod compare;
mod lower;
mod operators;
mod promote;

use crate::array::{Memory, broadcast_shapes};
use crate::primitives::map::{self, Binary};
use crate::{Array, Device};
use std::sync::Arc;
use voxmill_base::{DType, Result, Scalar, bail};

/// A pointwise formula over arrays and scalars, with NumPy's broadcasting and types.
///
/// Operators and comparisons on arrays build one. Nothing is read, checked or computed until
/// [`eval`](Expr::eval), which makes a single pass over memory.
#[derive(Clone, Debug)]
#[must_use = "an expression does nothing until `eval` is called"]
pub struct Expr {
    /// In postfix order, so that no length of formula can overflow the stack.
    nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
enum Node {
    Array(Array),
    /// A number that takes the type of what it meets.
    Weak(Scalar),
    /// A number that counts as having this type.
    Typed(Scalar, DType),
    Negative,
    Absolute,
    Invert,
    Convert(DType, Conversion),
    Arithmetic(Binary),
    Compare(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Conversion {
    /// As NumPy's `astype`.
    Wrap,
    /// The same, but an integer scalar must fit.
    Assign,
    /// A float is rounded and saturated.
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Comparison {
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
}

impl Expr {
    /// Computes the formula into a new array, on its arrays' device and in the first one's storage.
    pub fn eval(&self) -> Result<Array> {
        let Some(first) = self.arrays().next() else {
            bail!(Type, "an expression needs at least one array");
        };
        let shape = self
            .arrays()
            .try_fold(Vec::new(), |shape, array| broadcast_shapes(&shape, array.shape()))?;
        let (memory, dtype) = self.evaluate_as(first.device(), &shape)?;
        Array::stored(first.device(), &shape, dtype, Arc::new(memory), first.storage())
    }

    /// The formula's values at every position of `shape`, and their type.
    pub(crate) fn evaluate_as(&self, device: &Device, shape: &[usize]) -> Result<(Memory, DType)> {
        let program = lower::lower(&self.nodes)?;
        Ok((map::run(&program, device, shape)?, program.dtype()))
    }

    /// A number that has a type of its own, as a NumPy scalar does.
    #[doc(hidden)]
    pub fn typed(value: Scalar, dtype: DType) -> Self {
        Self { nodes: vec![Node::Typed(value, dtype)] }
    }

    /// Converted as a result stored into `out=` is.
    #[doc(hidden)]
    pub fn rounded_to(self, dtype: DType) -> Self {
        self.then(Node::Convert(dtype, Conversion::Round))
    }

    pub(crate) fn assigned_to(self, dtype: DType) -> Self {
        self.then(Node::Convert(dtype, Conversion::Assign))
    }

    fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Array(array) => Some(array),
            _ => None,
        })
    }

    fn then(mut self, node: Node) -> Self {
        self.nodes.push(node);
        self
    }

    fn with(mut self, other: impl Into<Expr>, node: Node) -> Self {
        self.nodes.append(&mut other.into().nodes);
        self.then(node)
    }
}

impl From<Array> for Expr {
    fn from(array: Array) -> Self {
        Self { nodes: vec![Node::Array(array)] }
    }
}

impl From<&Array> for Expr {
    fn from(array: &Array) -> Self {
        array.clone().into()
    }
}

impl<T: Into<Scalar>> From<T> for Expr {
    fn from(value: T) -> Self {
        Self { nodes: vec![Node::Weak(value.into())] }
    }
}
