//! Integer arithmetic that stops at the ends of its type, as in ImageJ.

use super::lower::Operand;
use super::{Conversion, Node};
use crate::primitives::array::map::{Binary, Program, Register, Step, Test, Unary};
use voxmill_base::{DType, Result, Scalar};

/// The ends of an integer type. Bool has no arithmetic that could wrap.
fn ends(dtype: DType) -> Option<(i128, i128)> {
    dtype.integer_range().filter(|_| dtype != DType::Bool)
}

impl Program {
    /// The node's result, or `None` if it could not have wrapped.
    pub(super) fn saturated(&mut self, node: &Node, given: &[Operand]) -> Result<Option<Register>> {
        Ok(match (node, given) {
            (&Node::Convert(to, _), &[Operand::Computed(value) | Operand::Parts([value, _])]) => {
                let rounds = matches!(node, Node::Convert(_, Conversion::Round));
                let is_usual = ends(to).is_none() || rounds && self.type_of(value).is_float();
                (!is_usual).then(|| self.narrowed(value, to))
            }
            (
                &Node::Unary(op @ (Unary::Negative | Unary::Absolute)),
                &[Operand::Computed(value)],
            ) if ends(self.type_of(value)).is_some() => {
                let negative = self.negated(value);
                Some(match op {
                    Unary::Negative => negative,
                    _ => self.joined(Binary::Maximum, value, negative),
                })
            }
            (Node::Arithmetic(_), [Operand::Number(_, None), Operand::Number(_, None)]) => None,
            (&Node::Arithmetic(op), &[a, b]) => self.saturated_arithmetic(op, [a, b])?,
            _ => None,
        })
    }

    fn saturated_arithmetic(&mut self, op: Binary, pair: [Operand; 2]) -> Result<Option<Register>> {
        let dtype = self.common_type(pair[0], pair[1]);
        let Some((low, high)) = ends(dtype) else { return Ok(None) };
        let op = match op {
            Binary::Add => Binary::SaturatingAdd,
            Binary::Subtract => Binary::SaturatingSubtract,
            Binary::Multiply => Binary::SaturatingMultiply,
            Binary::Power if matches!(pair[1], Operand::Number(Scalar::Int(2), None)) => {
                return self.saturated_arithmetic(Binary::Multiply, [pair[0]; 2]);
            }
            Binary::Power => Binary::SaturatingPower,
            Binary::FloorDivide if low < 0 => op,
            _ => return Ok(None),
        };
        // A number need not fit the image's type: adding -100 subtracts.
        let fits = |operand: &Operand| match operand {
            Operand::Number(Scalar::Int(whole), _) => (low..=high).contains(whole),
            _ => true,
        };
        let working = if pair.iter().all(fits) || dtype.size() == 8 { dtype } else { DType::I64 };
        if let (Binary::SaturatingAdd, [value, Operand::Number(Scalar::Int(whole @ ..0), None)]) =
            (op, pair)
            && low == 0
        {
            let amount = Operand::Number(Scalar::Int(whole.saturating_neg()), None);
            return self.saturated_arithmetic(Binary::Subtract, [value, amount]);
        }
        let a = self.convert(pair[0], working, Conversion::Assign)?;
        let b = self.convert(pair[1], working, Conversion::Assign)?;
        let mut result = self.joined(op, a, b);
        if op == Binary::FloorDivide {
            // Only the least value divided by -1 has no room.
            let minus_one = self.constant((-1).into(), working);
            let (negates, negative) = (self.test(Test::Equal, b, minus_one), self.negated(a));
            result = self.push(Step::Select(negates, negative, result), working);
        }
        Ok(Some(self.narrowed(result, dtype)))
    }

    fn joined(&mut self, op: Binary, a: Register, b: Register) -> Register {
        self.push(Step::Binary(op, a, b), self.type_of(a))
    }

    fn negated(&mut self, value: Register) -> Register {
        let zero = self.constant(0.into(), self.type_of(value));
        self.joined(Binary::SaturatingSubtract, zero, value)
    }

    /// A real value as the integer type `to`. A float's conversion saturates by itself.
    fn narrowed(&mut self, mut value: Register, to: DType) -> Register {
        let from = self.type_of(value);
        if let Some(((least, most), (low, high))) = ends(from).zip(ends(to)) {
            for (op, end, is_passed) in
                [(Binary::Maximum, low, least < low), (Binary::Minimum, high, most > high)]
            {
                if is_passed {
                    let end = self.constant(Scalar::Int(end), from);
                    value = self.joined(op, value, end);
                }
            }
        }
        if from == to { value } else { self.push(Step::Convert(value), to) }
    }
}
