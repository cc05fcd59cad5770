//! Turns an expression into typed steps, so that both devices get NumPy's rules from one place.

use super::promote::{promote, promote_weak};
use super::{Conversion, Node};
use crate::primitives::map::{Binary, Program, Register, Step, Test, Unary};
use voxmill_base::{DType, Result, Scalar, bail, error};

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Computed(Register),
    /// A number, and its type unless it is weak.
    Number(Scalar, Option<DType>),
}

pub(super) fn lower(nodes: &[Node]) -> Result<Program> {
    let (mut program, mut stack) = (Program::default(), Vec::new());
    let malformed = || error!(Value, "the expression is malformed");
    for node in nodes {
        let mut pop = || stack.pop().ok_or_else(malformed);
        let operand = match *node {
            Node::Weak(value) => Operand::Number(value, None),
            Node::Typed(value, dtype) => Operand::Number(value, Some(dtype)),
            Node::Array(ref array) => Operand::Computed(program.load(array)),
            Node::Negative => Operand::Computed(program.negative(pop()?)?),
            Node::Absolute => Operand::Computed(program.absolute(pop()?)?),
            Node::Invert => Operand::Computed(program.invert(pop()?)?),
            Node::Convert(dtype, how) => Operand::Computed(program.convert(pop()?, dtype, how)?),
            Node::Arithmetic(op) => {
                let (right, left) = (pop()?, pop()?);
                Operand::Computed(program.arithmetic(op, left, right)?)
            }
            Node::Compare(op) => {
                let (right, left) = (pop()?, pop()?);
                Operand::Computed(program.compare(op, left, right)?)
            }
        };
        stack.push(operand);
    }
    let result = program.computed(stack.pop().ok_or_else(malformed)?)?;
    Ok(program.ending_at(result))
}

impl Program {
    /// The operand's type if it stood alone.
    fn own_type(&self, operand: Operand) -> DType {
        match operand {
            Operand::Computed(register) => self.type_of(register),
            Operand::Number(_, Some(dtype)) if !dtype.is_float() => dtype,
            Operand::Number(value, _) => promote_weak(DType::Bool, value),
        }
    }

    pub(super) fn computed(&mut self, operand: Operand) -> Result<Register> {
        self.convert(operand, self.own_type(operand), Conversion::Assign)
    }

    fn common_type(&self, a: Operand, b: Operand) -> DType {
        match (a, b) {
            (other, Operand::Number(value, None)) | (Operand::Number(value, None), other) => {
                promote_weak(self.own_type(other), value)
            }
            _ => promote(self.own_type(a), self.own_type(b)),
        }
    }

    fn convert(&mut self, operand: Operand, to: DType, how: Conversion) -> Result<Register> {
        let register = match operand {
            Operand::Computed(register) => register,
            Operand::Number(value, _) => return Ok(self.constant(fit(value, to, how)?, to)),
        };
        let from = self.type_of(register);
        if how == Conversion::Round && from.is_float() && !to.is_float() && to != DType::Bool {
            let rounded = self.push(Step::Unary(Unary::RoundToEven, register), from);
            return Ok(self.push(Step::Convert(rounded), to));
        }
        Ok(self.cast(register, to))
    }

    /// NumPy's `astype`. Where that is undefined, a float wraps as its 64-bit integer does.
    pub(super) fn cast(&mut self, register: Register, to: DType) -> Register {
        let from = self.type_of(register);
        if from == to {
            return register;
        }
        if to == DType::Bool {
            let zero = self.constant(0.into(), from);
            return self.test(Test::NotEqual, register, zero);
        }
        if !from.is_float() || to.is_float() || to == DType::I64 {
            return self.push(Step::Convert(register), to);
        }
        let whole = self.push(Step::Convert(register), DType::I64);
        let wrapped = self.push(Step::Convert(whole), to);
        if to != DType::U64 {
            return wrapped;
        }
        let zero = self.constant(0.into(), from);
        let is_negative = self.test(Test::Less, register, zero);
        let unsigned = self.push(Step::Convert(register), to);
        self.push(Step::Select(is_negative, wrapped, unsigned), to)
    }

    fn negative(&mut self, operand: Operand) -> Result<Register> {
        let register = self.computed(operand)?;
        match self.type_of(register) {
            DType::Bool => bail!(Type, "bool has no negative: invert it instead"),
            dtype => Ok(self.push(Step::Unary(Unary::Negative, register), dtype)),
        }
    }

    fn absolute(&mut self, operand: Operand) -> Result<Register> {
        let register = self.computed(operand)?;
        Ok(self.push(Step::Unary(Unary::Absolute, register), self.type_of(register)))
    }

    fn invert(&mut self, operand: Operand) -> Result<Register> {
        let dtype = self.own_type(operand);
        let all_bits = match dtype.integer_range() {
            Some((0, high)) => high,
            Some(_) => -1,
            None => bail!(Type, "inverting takes integers or bool, not {dtype}"),
        };
        self.arithmetic(Binary::Xor, operand, Operand::Number(Scalar::Int(all_bits), Some(dtype)))
    }

    fn arithmetic(&mut self, op: Binary, left: Operand, right: Operand) -> Result<Register> {
        use Binary::*;
        let common = self.common_type(left, right);
        let (op, dtype) = match (op, common) {
            (Divide, _) => (op, common.float_result()),
            (Add, DType::Bool) => (Or, common),
            (Subtract, DType::Bool) => bail!(Type, "bool cannot be subtracted: use exclusive or"),
            (FloorDivide | Remainder | Power, DType::Bool) => (op, DType::I8),
            (And | Or | Xor, _) if common.is_float() => {
                let (left, right) = (self.own_type(left), self.own_type(right));
                bail!(Type, "bitwise operators need a common integer type, not {left} and {right}")
            }
            _ => (op, common),
        };
        let first = self.convert(left, dtype, Conversion::Assign)?;
        if let (Power, Operand::Number(exponent, _)) = (op, right)
            && exponent.to_f64() == 2.0
        {
            return Ok(self.push(Step::Binary(Multiply, first, first), dtype));
        }
        let second = self.convert(right, dtype, Conversion::Assign)?;
        Ok(self.push(Step::Binary(op, first, second), dtype))
    }
}

/// A number converted to `dtype` on the host.
fn fit(value: Scalar, dtype: DType, how: Conversion) -> Result<Scalar> {
    let Some((low, high)) = dtype.integer_range().filter(|_| dtype != DType::Bool) else {
        return Ok(value);
    };
    let whole = value.to_i128().unwrap_or_else(|| value.to_f64() as i128);
    if how == Conversion::Assign && (!(low..=high).contains(&whole) || value.to_f64().is_nan()) {
        bail!(Overflow, "{value} does not fit {dtype}, which holds {low} to {high}");
    }
    Ok(Scalar::Int(whole.wrapping_sub(low).rem_euclid(high - low + 1) + low))
}
