//! Comparisons that are exact for every pair of types, with no help from float64.

use super::Comparison::{self, *};
use super::lower::Operand;
use super::promote::promote;
use crate::primitives::array::map::{Program, Register, Step, Test};
use std::cmp::Ordering;
use voxmill_base::{DType, Result, Scalar, bail};

impl Comparison {
    fn mirrored(self) -> Self {
        match self {
            Less => Greater,
            LessEqual => GreaterEqual,
            Greater => Less,
            GreaterEqual => LessEqual,
            Equal | NotEqual => self,
        }
    }

    /// The outcome for operands in this order, where `None` means that one is NaN.
    fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == NotEqual, |order| match self {
            Less => order.is_lt(),
            LessEqual => order.is_le(),
            Greater => order.is_gt(),
            GreaterEqual => order.is_ge(),
            Equal => order.is_eq(),
            NotEqual => order.is_ne(),
        })
    }
}

impl Program {
    pub(super) fn compare(&mut self, op: Comparison, a: Operand, b: Operand) -> Result<Register> {
        Ok(match (a, b) {
            (Operand::Computed(a), Operand::Computed(b)) => self.compare_computed(op, a, b),
            (Operand::Number(..), Operand::Computed(_)) => self.compare(op.mirrored(), b, a)?,
            (Operand::Parts(_), _) | (_, Operand::Parts(_)) => {
                bail!(Type, "complex numbers have no order")
            }
            (_, Operand::Number(value, own_type)) => {
                let a = self.computed(a)?;
                self.compare_with_number(op, a, value, own_type.is_none())
            }
        })
    }

    fn compare_same_type(&mut self, op: Comparison, a: Register, b: Register) -> Register {
        match op {
            Less => self.test(Test::Less, a, b),
            LessEqual => self.test(Test::LessEqual, a, b),
            Equal => self.test(Test::Equal, a, b),
            NotEqual => self.test(Test::NotEqual, a, b),
            Greater | GreaterEqual => self.compare_same_type(op.mirrored(), b, a),
        }
    }

    fn compare_as(&mut self, op: Comparison, a: Register, b: Register, dtype: DType) -> Register {
        let (a, b) = (self.cast(a, dtype), self.cast(b, dtype));
        self.compare_same_type(op, a, b)
    }

    fn compare_computed(&mut self, op: Comparison, a: Register, b: Register) -> Register {
        use DType::*;
        match (self.type_of(a), self.type_of(b)) {
            (F32, U32 | I32 | U64 | I64) | (I8 | I16 | I32 | I64, U64) => {
                self.compare_computed(op.mirrored(), b, a)
            }
            // Rounding keeps order, so only where the two round to one float do integers decide.
            (integer @ (U32 | I32 | U64 | I64), F32) => {
                let exact = self.compare_as(op, a, b, if integer == U64 { U64 } else { I64 });
                let rounded = self.compare_as(op, a, b, F32);
                let is_close = self.compare_as(Equal, a, b, F32);
                self.push(Step::Select(is_close, exact, rounded), Bool)
            }
            (U64, signed @ (I8 | I16 | I32 | I64)) => {
                let zero = self.constant(0.into(), signed);
                let is_negative = self.test(Test::Less, b, zero);
                let above = self.constant(op.holds(Some(Ordering::Greater)).into(), Bool);
                let unsigned = self.compare_as(op, a, b, U64);
                self.push(Step::Select(is_negative, above, unsigned), Bool)
            }
            (first, second) => self.compare_as(op, a, b, promote(first, second)),
        }
    }

    /// Replaces the number by the neighbouring value of the array's type that decides the same way.
    fn compare_with_number(
        &mut self,
        op: Comparison,
        a: Register,
        b: Scalar,
        weak: bool,
    ) -> Register {
        let (dtype, real) = (self.type_of(a), b.to_f64());
        let (below, above) = match dtype.integer_range() {
            _ if real.is_nan() => return self.constant(op.holds(None).into(), DType::Bool),
            Some((low, high)) => {
                let rounded = (real.floor() as i128, real.ceil() as i128);
                let (below, above) = b.to_i128().map_or(rounded, |exact| (exact, exact));
                if below < low || above > high {
                    let order = if below < low { Ordering::Greater } else { Ordering::Less };
                    return self.constant(op.holds(Some(order)).into(), DType::Bool);
                }
                (Scalar::Int(below), Scalar::Int(above))
            }
            None if weak || dtype == DType::F64 => (b, b),
            None => {
                let near = real as f32;
                let below = if f64::from(near) > real { near.next_down() } else { near };
                let above = if f64::from(near) < real { near.next_up() } else { near };
                (below.into(), above.into())
            }
        };
        let bound = match op {
            Equal | NotEqual if below != above => {
                return self.constant((op == NotEqual).into(), DType::Bool);
            }
            Less | GreaterEqual => above,
            _ => below,
        };
        let bound = self.constant(bound, dtype);
        self.compare_same_type(op, a, bound)
    }
}
