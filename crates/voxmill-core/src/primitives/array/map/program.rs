//! The typed steps that `map` runs.

use crate::Array;
use rustc_hash::FxHashMap;
use voxmill_base::{DType, Scalar};

/// The position of the step that computes a value.
pub(crate) type Register = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Negative,
    Absolute,
    Sign,
    // The rest take floats only.
    RoundToHalf,
    Sqrt,
    Cbrt,
    Exp,
    Exp2,
    Expm1,
    Log1p,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Arcsin,
    Arccos,
    Arctan,
    Sinh,
    Cosh,
    Tanh,
    Floor,
    Ceil,
    Trunc,
    Rint,
}

/// Integers wrap, and give 0 when divided by 0. The remainder has the divisor's sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Power,
    And,
    Or,
    Xor,
    /// A count that is negative, or the width or more, shifts every bit out.
    ShiftLeft,
    ShiftRight,
    Minimum,
    Maximum,
    // These take floats only.
    Arctan2,
    Hypot,
    // These take integers only, and stop at the ends of their type.
    SaturatingAdd,
    SaturatingSubtract,
    SaturatingMultiply,
    SaturatingPower,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Less,
    LessEqual,
    Equal,
    NotEqual,
}

/// Two operands always have the same type. Complex numbers are only loaded, split and joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Load(usize),
    Constant(usize),
    /// The row-major position in the result.
    Position,
    /// The index in the result along one of the program's `axes`.
    Index(usize),
    /// A table's element at a row-major index of 32 or 64 bits. One outside it gives the last.
    Gather(usize, Register),
    /// Rust's `as`: integers wrap, and floats truncate and saturate, with 0 for NaN.
    Convert(Register),
    Unary(Unary, Register),
    Binary(Binary, Register, Register),
    Test(Test, Register, Register),
    /// The second if the first is true, else the third.
    Select(Register, Register, Register),
    /// A complex number's real part for 0, and its imaginary part for 1.
    Part(Register, usize),
    /// A complex number from its two parts.
    Join(Register, Register),
}

impl Step {
    pub fn operands(self) -> impl Iterator<Item = Register> {
        let (count, registers) = match self {
            Self::Load(_) | Self::Constant(_) | Self::Position | Self::Index(_) => (0, [0; 3]),
            Self::Gather(_, a) | Self::Convert(a) | Self::Unary(_, a) | Self::Part(a, _) => {
                (1, [a; 3])
            }
            Self::Binary(_, a, b) | Self::Test(_, a, b) | Self::Join(a, b) => (2, [a, b, b]),
            Self::Select(a, b, c) => (3, [a, b, c]),
        };
        registers.into_iter().take(count)
    }
}

/// Steps with their result types. Constants are kept apart and passed as arguments, so that a new
/// number compiles nothing.
#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(super) steps: Vec<(Step, DType)>,
    pub(super) arrays: Vec<Array>,
    pub(super) tables: Vec<Array>,
    pub(super) axes: Vec<usize>,
    pub(super) constants: Vec<Scalar>,
    pub(super) results: Vec<Register>,
    known: FxHashMap<(Step, DType), Register>,
}

impl Program {
    pub fn with_room_for(steps: usize) -> Self {
        let known = FxHashMap::with_capacity_and_hasher(steps, Default::default());
        Self { steps: Vec::with_capacity(steps), known, ..Self::default() }
    }

    /// Those that are read at the element's own position.
    pub fn arrays(&self) -> &[Array] {
        &self.arrays
    }

    /// The first result's type.
    pub fn dtype(&self) -> DType {
        self.dtypes().next().unwrap_or(DType::Bool)
    }

    pub fn dtypes(&self) -> impl Iterator<Item = DType> {
        self.results.iter().map(|&at| self.type_of(at))
    }

    /// The step that reads each register last. A result's is past the end.
    pub(super) fn last_uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.steps.len()];
        for (at, (step, _)) in self.steps.iter().enumerate() {
            step.operands().for_each(|operand| uses[operand] = at);
        }
        self.results.iter().for_each(|&result| uses[result] = usize::MAX);
        uses
    }

    pub fn type_of(&self, register: Register) -> DType {
        self.steps[register].1
    }

    /// Adds a step, unless an equal one is there.
    pub fn push(&mut self, step: Step, dtype: DType) -> Register {
        *self.known.entry((step, dtype)).or_insert_with(|| {
            self.steps.push((step, dtype));
            self.steps.len() - 1
        })
    }

    pub fn load(&mut self, array: &Array) -> Register {
        let index = place_among(&mut self.arrays, array, Array::is_same_view);
        self.push(Step::Load(index), array.dtype())
    }

    pub fn gather(&mut self, table: &Array, at: Register) -> Register {
        let index = place_among(&mut self.tables, table, Array::is_same_view);
        self.push(Step::Gather(index, at), table.dtype())
    }

    pub fn index(&mut self, axis: usize) -> Register {
        let index = place_among(&mut self.axes, &axis, usize::eq);
        self.push(Step::Index(index), DType::I64)
    }

    pub fn constant(&mut self, value: Scalar, dtype: DType) -> Register {
        self.constants.push(value);
        self.steps.push((Step::Constant(self.constants.len() - 1), dtype));
        self.steps.len() - 1
    }

    pub fn test(&mut self, test: Test, a: Register, b: Register) -> Register {
        self.push(Step::Test(test, a, b), DType::Bool)
    }

    /// The program with these results.
    pub fn giving(mut self, results: Vec<Register>) -> Self {
        self.steps.truncate(results.iter().max().map_or(0, |last| last + 1));
        Self { results, known: FxHashMap::default(), ..self }
    }
}

/// Where an item is in a list, to which it is added if it is new.
fn place_among<T: Clone>(list: &mut Vec<T>, item: &T, is_same: fn(&T, &T) -> bool) -> usize {
    list.iter().position(|known| is_same(known, item)).unwrap_or_else(|| {
        list.push(item.clone());
        list.len() - 1
    })
}
