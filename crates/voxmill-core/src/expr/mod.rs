//! Pointwise expressions, which run as one pass.

mod compare;
mod complex;
mod graph;
mod lower;
mod operators;
mod promote;
mod saturate;

pub use promote::promote;

use crate::array::{Memory, broadcast_shapes};
use crate::internal::{Deferral, ResultStorage, SameDevice};
use crate::primitives::array::map::{self, Arrangement, Binary, Unary};
use crate::primitives::array::reduce;
use crate::tiling::{self, Margins};
use crate::{Array, Device};
use easy_ext::ext;
use graph::Entry;
use std::slice::from_ref;
use std::sync::Arc;
use voxmill_base::{DType, Result, Scalar, bail};

/// A pointwise formula over arrays and scalars, with NumPy's broadcasting and types.
///
/// Operators and comparisons on arrays build one. Nothing is read, checked or computed until
/// [`eval`](Expr::eval), which makes a single pass over memory.
#[derive(Clone)]
#[must_use = "an expression does nothing until `eval` is called"]
pub struct Expr(Arc<Entry>);

#[derive(Clone, Debug)]
enum Node {
    Array(Array),
    /// A number that takes the type of what it meets.
    Weak(Scalar),
    /// A number that counts as having this type.
    Typed(Scalar, DType),
    Position,
    Index(usize),
    /// A table, whose shape is not the formula's.
    Gather(Array),
    Unary(Unary),
    Invert,
    IsNan,
    /// Compares the magnitude with infinity.
    AgainstInfinity(Comparison),
    Real,
    Imaginary,
    Conjugate,
    Convert(DType, Conversion),
    Arithmetic(Binary),
    Compare(Comparison),
    Select,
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
        let parts = graph::parts_of(from_ref(self));
        let arrays = || parts.iter().filter_map(|part| part.0.array());
        let Some(first) = arrays().next() else {
            bail!(Type, "an expression needs at least one array");
        };
        let shape = common_shape(arrays())?;
        if arrays().any(Array::is_deferred) {
            return self.deferred(&shape);
        }
        let program = lower::lower_parts(from_ref(self), &parts)?;
        let (memory, dtype) = (map::run(&program, first.device(), &shape)?, program.dtype());
        let storage = first.storage_of_result(&shape, dtype);
        Array::stored(first.device(), &shape, dtype, Arc::new(memory), storage)
    }

    /// A recipe that evaluates the formula on each box of its arrays.
    fn deferred(&self, shape: &[usize]) -> Result<Array> {
        if self.entries().any(|it| matches!(it.node, Node::Position | Node::Index(_))) {
            bail!(Tiling, "cannot be run tile by tile, since it depends on the pixels' positions");
        }
        let formula = self.clone();
        let on_tiles = move |tiles: &[Array]| {
            let (device, mut tiles) = (tiles[0].device(), tiles.iter());
            let on_tile = |entry: &Entry| match entry.node {
                Node::Array(_) => Some((Node::Array(tiles.next()?.clone()), entry.saturates)),
                Node::Gather(ref table) => {
                    Some((Node::Gather(table.to_device(device).ok()?), entry.saturates))
                }
                _ => None,
            };
            formula.changed(on_tile).eval()
        };
        let (inputs, margins) = (self.arrays().cloned().collect(), Margins::none(shape.len()));
        tiling::Node::computed((shape, self.dtype()?), inputs, margins, Box::new(on_tiles))
    }

    /// The formula's values at every position of `shape`, and their type.
    pub(crate) fn evaluate_as(&self, device: &Device, shape: &[usize]) -> Result<(Memory, DType)> {
        let program = lower::lower(from_ref(self))?;
        Ok((map::run(&program, device, shape)?, program.dtype()))
    }

    fn decided(self, saturates: bool) -> Self {
        self.changed(|it| it.saturates.is_none().then(|| (it.node.clone(), Some(saturates))))
    }

    /// The one array, if the formula does nothing but convert it to the type that it has.
    pub(crate) fn as_array(&self) -> Option<&Array> {
        let mut entries = self.entries();
        let Node::Array(array) = &entries.next()?.node else { return None };
        let keeps = |it: &Entry| matches!(it.node, Node::Convert(to, _) if to == array.dtype());
        entries.all(keeps).then_some(array)
    }

    /// The formula's values, to be read: they are not copied if an array already holds them.
    pub(crate) fn computed(&self, device: &Device) -> Result<Array> {
        match self.as_array() {
            Some(array) => array.ensure_on(device).map(|()| array.clone()),
            None => self.eval_as(device, &self.shape()?),
        }
    }

    fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.entries().filter_map(Entry::array)
    }

    pub(crate) fn rounded_to_half(self) -> Self {
        self.then(Node::Unary(Unary::RoundToHalf))
    }

    fn then(self, node: Node) -> Self {
        Self::apply(node, [self])
    }

    fn with(self, other: impl Into<Expr>, node: Node) -> Self {
        Self::apply(node, [self, other.into()])
    }
}

/// Building and inspecting formulas in operations and front ends.
#[ext(ExprInternals)]
pub impl Expr {
    /// Computes the formula at every position of `shape`, into a buffer. It needs no array.
    fn eval_as(&self, device: &Device, shape: &[usize]) -> Result<Array> {
        if self.arrays().any(Array::is_deferred) && self.shape()? == shape {
            return self.deferred(shape);
        }
        let (memory, dtype) = self.evaluate_as(device, shape)?;
        Array::new(device, shape, dtype, memory)
    }

    /// Computes several formulas in one pass, and what they share only once. Unless they stay
    /// separate, they must have one type.
    fn eval_all(
        formulas: &[Expr],
        device: &Device,
        shape: &[usize],
        arrangement: Arrangement,
    ) -> Result<Vec<Array>> {
        let (program, count) = (lower::lower(formulas)?, [formulas.len()]);
        let stacked = match arrangement {
            Arrangement::Separate => shape.to_vec(),
            _ if formulas.is_empty() || program.dtypes().any(|it| it != program.dtype()) => {
                bail!(Type, "formulas that are stacked must have one type")
            }
            Arrangement::Planes => [&count, shape].concat(),
            Arrangement::Interleaved => [shape, &count].concat(),
        };
        let results = map::run_all(&program, device, shape, arrangement)?.into_iter();
        results.zip(program.dtypes()).map(|it| Array::new(device, &stacked, it.1, it.0)).collect()
    }

    /// The sums of real formulas of one type over all positions of `shape`, with one wait for them all.
    fn sums(formulas: &[Expr], device: &Device, shape: &[usize]) -> Result<Vec<f64>> {
        let program = lower::lower(formulas)?;
        if !program.arrays().iter().any(Array::is_deferred) {
            return map::sums(&program, device, shape);
        }
        let sum = |it: &Expr| Ok(reduce::sum(&it.eval_as(device, shape)?)?.to_f64());
        formulas.iter().map(sum).collect()
    }

    /// Each element's index along an axis of the result, as int64.
    fn index(axis: usize) -> Self {
        Self::apply(Node::Index(axis), [])
    }

    /// The elements of `table` at these row-major indices. One outside it gives any of them.
    fn gather(self, table: &Array) -> Self {
        self.then(Node::Gather(table.clone()))
    }

    /// The type of the formula's result.
    fn dtype(&self) -> Result<DType> {
        Ok(lower::lower(from_ref(self))?.dtype())
    }

    /// The same if it is complex. This is quick for a formula with nothing complex in it.
    fn complex_type(&self) -> Option<DType> {
        let has_complex = self.entries().any(|entry| match &entry.node {
            Node::Array(array) | Node::Gather(array) => array.dtype().is_complex(),
            Node::Weak(number) | Node::Typed(number, _) => number.is_complex(),
            Node::Convert(dtype, _) => dtype.is_complex(),
            _ => false,
        });
        has_complex.then(|| self.dtype().ok()).flatten().filter(|dtype| dtype.is_complex())
    }

    /// Each element's row-major position in the result, as int64.
    fn position() -> Self {
        Self::apply(Node::Position, [])
    }

    /// A number that has a type of its own, as a NumPy scalar does.
    fn typed(value: Scalar, dtype: DType) -> Self {
        Self::apply(Node::Typed(value, dtype), [])
    }

    /// Converted as a result stored into `out=` is.
    fn rounded_to(self, dtype: DType) -> Self {
        self.then(Node::Convert(dtype, Conversion::Round))
    }

    /// The same formula, in which integer arithmetic and conversions stop at the ends of their type.
    /// Bitwise operators stay as they are.
    fn saturating(self) -> Self {
        self.decided(true)
    }

    /// The same formula, which a larger one cannot make saturate.
    fn wrapping(self) -> Self {
        self.decided(false)
    }

    /// Whether one pass can still take an operation on three such formulas.
    fn can_grow(&self) -> bool {
        self.arrays().count() <= map::MAX_ARRAYS / 3 && self.entries().count() <= 64
    }

    /// Converted as an assigned value is.
    fn assigned_to(self, dtype: DType) -> Self {
        self.then(Node::Convert(dtype, Conversion::Assign))
    }

    /// The formula's value, if it is made of plain numbers only.
    fn as_number(&self) -> Option<Scalar> {
        lower::number(self)
    }

    /// The shape that the formula's arrays broadcast to.
    fn shape(&self) -> Result<Vec<usize>> {
        common_shape(self.arrays())
    }
}

fn common_shape<'a>(mut arrays: impl Iterator<Item = &'a Array>) -> Result<Vec<usize>> {
    arrays.try_fold(Vec::new(), |shape, array| match shape == array.shape() {
        true => Ok(shape),
        false => broadcast_shapes(&shape, array.shape()),
    })
}

impl From<Array> for Expr {
    fn from(array: Array) -> Self {
        Self::apply(Node::Array(array), [])
    }
}

impl From<&Array> for Expr {
    fn from(array: &Array) -> Self {
        array.clone().into()
    }
}

impl From<&Expr> for Expr {
    fn from(formula: &Expr) -> Self {
        formula.clone()
    }
}

impl<T: Into<Scalar>> From<T> for Expr {
    fn from(value: T) -> Self {
        Self::apply(Node::Weak(value.into()), [])
    }
}
