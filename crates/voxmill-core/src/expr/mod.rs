//! Pointwise expressions, which run as one pass.

mod compare;
mod complex;
mod lower;
mod operators;
mod promote;
mod saturate;

pub use promote::promote;

use crate::array::{Memory, broadcast_shapes};
use crate::internal::{Deferral, ResultStorage, SameDevice};
use crate::primitives::array::map::{self, Binary, Unary};
use crate::tiling::{self, Margins};
use crate::{Array, Device};
use easy_ext::ext;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use voxmill_base::{DType, Result, Scalar, bail};

/// A pointwise formula over arrays and scalars, with NumPy's broadcasting and types.
///
/// Operators and comparisons on arrays build one. Nothing is read, checked or computed until
/// [`eval`](Expr::eval), which makes a single pass over memory.
#[derive(Clone, Debug)]
#[must_use = "an expression does nothing until `eval` is called"]
pub struct Expr {
    /// From left to right, each after its operands, so the last is the result.
    /// A flat list cannot overflow the stack, and a part that is used twice is listed once.
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    id: u64,
    node: Node,
    operands: [u64; 3],
    /// Whether an integer result stops at the ends of its type. It wraps unless that is decided.
    saturates: Option<bool>,
}

#[derive(Clone, Debug)]
enum Node {
    Array(Array),
    /// A number that takes the type of what it meets.
    Weak(Scalar),
    /// A number that counts as having this type.
    Typed(Scalar, DType),
    Position,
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
        let Some(first) = self.arrays().next() else {
            bail!(Type, "an expression needs at least one array");
        };
        let shape = self.shape()?;
        if self.arrays().any(Array::is_deferred) {
            return self.deferred(&shape);
        }
        let (memory, dtype) = self.evaluate_as(first.device(), &shape)?;
        let storage = first.storage_of_result(&shape, dtype);
        Array::stored(first.device(), &shape, dtype, Arc::new(memory), storage)
    }

    /// A recipe that evaluates the formula on each box of its arrays.
    fn deferred(&self, shape: &[usize]) -> Result<Array> {
        if self.entries.iter().any(|entry| matches!(entry.node, Node::Position)) {
            bail!(Tiling, "cannot be run tile by tile, since it depends on the pixels' positions");
        }
        let formula = self.clone();
        let on_tiles = move |tiles: &[Array]| {
            let mut formula = formula.clone();
            let arrays =
                formula.entries.iter_mut().filter(|entry| matches!(entry.node, Node::Array(_)));
            arrays.zip(tiles).for_each(|(entry, tile)| entry.node = Node::Array(tile.clone()));
            formula.eval()
        };
        let (inputs, margins) = (self.arrays().cloned().collect(), Margins::none(shape.len()));
        tiling::Node::computed((shape, self.dtype()?), inputs, margins, Box::new(on_tiles))
    }

    /// The formula's values at every position of `shape`, and their type.
    pub(crate) fn evaluate_as(&self, device: &Device, shape: &[usize]) -> Result<(Memory, DType)> {
        let program = lower::lower(&self.entries)?;
        Ok((map::run(&program, device, shape)?, program.dtype()))
    }

    fn decided(mut self, saturates: bool) -> Self {
        self.entries.iter_mut().for_each(|it| it.saturates = it.saturates.or(Some(saturates)));
        self
    }

    /// The one array, if the formula does nothing but convert it to the type that it has.
    pub(crate) fn as_array(&self) -> Option<&Array> {
        let (Entry { node: Node::Array(array), .. }, rest) = self.entries.split_first()? else {
            return None;
        };
        let keeps = |it: &Entry| matches!(it.node, Node::Convert(to, _) if to == array.dtype());
        rest.iter().all(keeps).then_some(array)
    }

    /// The formula's values, to be read: they are not copied if an array already holds them.
    pub(crate) fn computed(&self, device: &Device) -> Result<Array> {
        match self.as_array() {
            Some(array) => array.ensure_on(device).map(|()| array.clone()),
            None => self.eval_as(device, &self.shape()?),
        }
    }

    fn arrays(&self) -> impl Iterator<Item = &Array> {
        self.entries.iter().filter_map(|entry| match &entry.node {
            Node::Array(array) => Some(array),
            _ => None,
        })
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

    fn apply<const N: usize>(node: Node, operands: [Self; N]) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (mut entries, mut ids) = (Vec::new(), [0; 3]);
        for (id, operand) in ids.iter_mut().zip(operands) {
            *id = operand.entries.last().map_or(0, |entry| entry.id);
            entries.extend(operand.entries);
        }
        if N > 1 {
            let mut seen = rustc_hash::FxHashSet::default();
            entries.retain(|entry| seen.insert(entry.id));
        }
        entries.push(Entry {
            id: NEXT_ID.fetch_add(1, Relaxed),
            node,
            operands: ids,
            saturates: None,
        });
        Self { entries }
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

    /// The type of the formula's result.
    fn dtype(&self) -> Result<DType> {
        Ok(lower::lower(&self.entries)?.dtype())
    }

    /// The same if it is complex. This is quick for a formula with nothing complex in it.
    fn complex_type(&self) -> Option<DType> {
        let has_complex = self.entries.iter().any(|entry| match &entry.node {
            Node::Array(array) => array.dtype().is_complex(),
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
        self.arrays().count() <= map::MAX_ARRAYS / 3 && self.entries.len() <= 64
    }

    /// Converted as an assigned value is.
    fn assigned_to(self, dtype: DType) -> Self {
        self.then(Node::Convert(dtype, Conversion::Assign))
    }

    /// The formula's value, if it is made of plain numbers only.
    fn as_number(&self) -> Option<Scalar> {
        lower::number(&self.entries)
    }

    /// The shape that the formula's arrays broadcast to.
    fn shape(&self) -> Result<Vec<usize>> {
        self.arrays().try_fold(Vec::new(), |shape, array| broadcast_shapes(&shape, array.shape()))
    }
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

impl<T: Into<Scalar>> From<T> for Expr {
    fn from(value: T) -> Self {
        Self::apply(Node::Weak(value.into()), [])
    }
}
