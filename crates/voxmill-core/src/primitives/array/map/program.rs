//! The typed steps that `map` runs.

use crate::Array;
use voxmill_base::{DType, Scalar};

/// The position of the step that computes a value.
pub(crate) type Register = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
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
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Test {
    Less,
    LessEqual,
    Equal,
    NotEqual,
}

/// Two operands always have the same type. Complex numbers are only loaded, split and joined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Load(usize),
    Constant(usize),
    /// The row-major position in the result.
    Position,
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

/// Steps with their result types; the last gives the program's result. Constants are kept apart
/// and passed as arguments, so that a new number compiles nothing.
#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(super) steps: Vec<(Step, DType)>,
    pub(super) arrays: Vec<Array>,
    pub(super) constants: Vec<Scalar>,
}

impl Program {
    pub fn dtype(&self) -> DType {
        self.steps.last().map_or(DType::Bool, |step| step.1)
    }

    pub fn type_of(&self, register: Register) -> DType {
        self.steps[register].1
    }

    /// Adds a step, unless an equal one is there.
    pub fn push(&mut self, step: Step, dtype: DType) -> Register {
        self.steps.iter().position(|&known| known == (step, dtype)).unwrap_or_else(|| {
            self.steps.push((step, dtype));
            self.steps.len() - 1
        })
    }

    pub fn load(&mut self, array: &Array) -> Register {
        let index = self.arrays.iter().position(|known| known.is_same_view(array));
        let index = index.unwrap_or_else(|| {
            self.arrays.push(array.clone());
            self.arrays.len() - 1
        });
        self.push(Step::Load(index), array.dtype())
    }

    pub fn constant(&mut self, value: Scalar, dtype: DType) -> Register {
        self.constants.push(value);
        self.push(Step::Constant(self.constants.len() - 1), dtype)
    }

    pub fn test(&mut self, test: Test, a: Register, b: Register) -> Register {
        self.push(Step::Test(test, a, b), DType::Bool)
    }

    /// The program whose result is `register`.
    pub fn ending_at(mut self, register: Register) -> Self {
        self.steps.truncate(register + 1);
        self
    }
}
