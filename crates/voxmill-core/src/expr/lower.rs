//! Turns an expression into typed steps, so that both devices get NumPy's rules from one place.

use super::graph::parts_of;
use super::promote::{promote, promote_weak};
use super::{Comparison, Conversion, Expr, Node};
use crate::primitives::array::map::{Arithmetic, Binary, Program, Register, Step, Test, Unary};
use rustc_hash::FxHashMap;
use voxmill_base::{DType, Result, Scalar, bail};

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Computed(Register),
    /// A number, and its type unless it is weak.
    Number(Scalar, Option<DType>),
    /// The real and the imaginary part of a complex value.
    Parts([Register; 2]),
}

pub(super) fn lower(formulas: &[Expr]) -> Result<Program> {
    lower_parts(formulas, &parts_of(formulas))
}

/// The same for a caller that has listed the formulas' parts.
pub(super) fn lower_parts(formulas: &[Expr], parts: &[&Expr]) -> Result<Program> {
    let (mut program, results) = lower_all(formulas, parts)?;
    let results = results.into_iter().map(|it| program.computed(it)).collect::<Result<_>>()?;
    Ok(program.giving(results))
}

/// The result, if it is a weak number.
pub(super) fn number(formula: &Expr) -> Option<Scalar> {
    let formulas = std::slice::from_ref(formula);
    let results = lower_all(formulas, &parts_of(formulas)).ok()?.1;
    let [Operand::Number(value, None)] = results[..] else { return None };
    Some(value)
}

fn lower_all(formulas: &[Expr], parts: &[&Expr]) -> Result<(Program, Vec<Operand>)> {
    let mut lowered = FxHashMap::with_capacity_and_hasher(parts.len(), Default::default());
    let (mut program, mut given) = (Program::with_room_for(parts.len()), Vec::<Operand>::new());
    for Expr(entry) in parts {
        given.clear();
        given.extend(entry.operands.iter().map(|it| lowered[&it.0.id()]));
        let is_complex = given.iter().any(|&it| program.own_type(it).is_complex())
            || matches!(entry.node, Node::Convert(dtype, _) if dtype.is_complex());
        if entry.saturates == Some(true)
            && let Some(register) = program.saturated(&entry.node, &given)?
        {
            lowered.insert(entry.id(), register.into());
            continue;
        }
        let computed = match entry.node {
            _ if is_complex => program.complex(&entry.node, &given)?,
            Node::Weak(value) => Operand::Number(value, None),
            Node::Typed(value, dtype) => Operand::Number(value, Some(dtype)),
            Node::Array(ref array) => program.load(array).into(),
            Node::Position => program.push(Step::Position, DType::I64).into(),
            Node::Index(axis) => program.index(axis).into(),
            Node::Gather(ref table) => {
                let is_short = program.own_type(given[0]).size() <= 4;
                let dtype = if is_short { DType::I32 } else { DType::I64 };
                let at = program.convert(given[0], dtype, Conversion::Wrap)?;
                program.gather(table, at).into()
            }
            Node::Unary(op) => program.unary(op, given[0])?,
            Node::Invert => program.invert(given[0])?.into(),
            Node::IsNan => program.compare(Comparison::NotEqual, given[0], given[0])?.into(),
            Node::AgainstInfinity(op) => program.against_infinity(op, given[0])?.into(),
            Node::Real | Node::Conjugate => given[0],
            Node::Imaginary => program.constant(0.into(), program.own_type(given[0])).into(),
            Node::Convert(dtype, how) => program.convert(given[0], dtype, how)?.into(),
            Node::Arithmetic(op) => match fold(op, given[0], given[1]) {
                Some(number) => Operand::Number(number, None),
                None => program.arithmetic(op, given[0], given[1])?.into(),
            },
            Node::Compare(op) => program.compare(op, given[0], given[1])?.into(),
            Node::Select => program.select(given[0], given[1], given[2])?.into(),
        };
        lowered.insert(entry.id(), computed);
    }
    Ok((program, formulas.iter().map(|it| lowered[&it.0.id()]).collect()))
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Computed(register)
    }
}

/// Arithmetic on two weak numbers as Python does it, so that `a * (1 / 3)` keeps a float64 array's
/// precision and `a + 2 * 3` keeps a uint8 array's type.
fn fold(op: Binary, a: Operand, b: Operand) -> Option<Scalar> {
    use Binary::*;
    let (Operand::Number(a, None), Operand::Number(b, None)) = (a, b) else { return None };
    let exact = a.to_i128().zip(b.to_i128()).and_then(|(a, b)| match op {
        Add => a.checked_add(b),
        Subtract => a.checked_sub(b),
        Multiply => a.checked_mul(b),
        Power => a.checked_pow(b.try_into().ok()?),
        ShiftLeft => a.checked_mul(2i128.checked_pow(b.try_into().ok()?)?),
        ShiftRight => a.checked_shr(b.try_into().ok()?),
        FloorDivide | Remainder => {
            Some(i64::try_from(a).ok()?.binary(op, b.try_into().ok()?).into())
        }
        _ => None,
    });
    let is_real = !matches!(op, And | Or | Xor | ShiftLeft | ShiftRight | Minimum | Maximum);
    exact.map(Scalar::Int).or_else(|| is_real.then(|| a.to_f64().binary(op, b.to_f64()).into()))
}

impl Program {
    /// The operand's type if it stood alone.
    pub(super) fn own_type(&self, operand: Operand) -> DType {
        match operand {
            Operand::Computed(register) => self.type_of(register),
            Operand::Number(_, Some(dtype)) if dtype.integer_range().is_some() => dtype,
            Operand::Parts([real, _]) => self.type_of(real).complex_result(),
            Operand::Number(value, _) => promote_weak(DType::Bool, value),
        }
    }

    pub(super) fn computed(&mut self, operand: Operand) -> Result<Register> {
        match (operand, self.own_type(operand)) {
            (Operand::Computed(register), _) => Ok(register),
            (_, dtype) if dtype.is_complex() => {
                let [real, imaginary] = self.parts(operand, dtype);
                Ok(self.push(Step::Join(real, imaginary), dtype))
            }
            (_, dtype) => self.convert(operand, dtype, Conversion::Assign),
        }
    }

    pub(super) fn common_type(&self, a: Operand, b: Operand) -> DType {
        match (a, b) {
            (other, Operand::Number(value, None)) | (Operand::Number(value, None), other) => {
                promote_weak(self.own_type(other), value)
            }
            _ => promote(self.own_type(a), self.own_type(b)),
        }
    }

    pub(super) fn convert(
        &mut self,
        operand: Operand,
        to: DType,
        how: Conversion,
    ) -> Result<Register> {
        let register = match operand {
            Operand::Computed(register) | Operand::Parts([register, _]) => register,
            Operand::Number(value, _) => return Ok(self.constant(fit(value, to, how)?, to)),
        };
        let from = self.type_of(register);
        if how == Conversion::Round && from.is_float() && !to.is_float() && to != DType::Bool {
            let rounded = self.push(Step::Unary(Unary::Rint, register), from);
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

    fn unary(&mut self, op: Unary, operand: Operand) -> Result<Operand> {
        use Unary::*;
        let own = self.own_type(operand);
        let dtype = match (op, operand) {
            (Negative, Operand::Number(Scalar::Int(whole), None)) => {
                return Ok(Operand::Number(Scalar::Int(whole.saturating_neg()), None));
            }
            (Negative, _) if own == DType::Bool => {
                bail!(Type, "bool has no negative: invert it instead")
            }
            (Sign, _) if own == DType::Bool => bail!(Type, "bool has no sign"),
            (Floor | Ceil | Trunc, _) if !own.is_float() => return Ok(operand),
            (Negative | Absolute | Sign, _) => own,
            _ => own.float_result(),
        };
        if let (Operand::Number(value, None), true) = (operand, dtype.is_float()) {
            return Ok(Operand::Number(value.to_f64().unary(op).into(), None));
        }
        let register = self.convert(operand, dtype, Conversion::Assign)?;
        Ok(self.push(Step::Unary(op, register), dtype).into())
    }

    pub(super) fn against_infinity(
        &mut self,
        op: Comparison,
        operand: Operand,
    ) -> Result<Register> {
        let magnitude = self.unary(Unary::Absolute, operand)?;
        self.compare(op, magnitude, Operand::Number(f64::INFINITY.into(), None))
    }

    pub(super) fn select(
        &mut self,
        condition: Operand,
        a: Operand,
        b: Operand,
    ) -> Result<Register> {
        let (condition, dtype) =
            (self.convert(condition, DType::Bool, Conversion::Wrap)?, self.common_type(a, b));
        let a = self.convert(a, dtype, Conversion::Assign)?;
        let b = self.convert(b, dtype, Conversion::Assign)?;
        Ok(self.push(Step::Select(condition, a, b), dtype))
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
            (Divide | Arctan2 | Hypot, _) => (op, common.float_result()),
            (Add, DType::Bool) => (Or, common),
            (Subtract, DType::Bool) => bail!(Type, "bool cannot be subtracted: use exclusive or"),
            (FloorDivide | Remainder | Power | ShiftLeft | ShiftRight, DType::Bool) => {
                (op, DType::I8)
            }
            (And | Or | Xor | ShiftLeft | ShiftRight, _) if common.is_float() => {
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
