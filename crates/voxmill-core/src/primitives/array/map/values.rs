//! Writes one step of a program as an expression of OpenCL C.

use super::{Binary, Program, Step, Test, Unary};
use crate::backend::{encode, opencl_type};
use voxmill_base::DType;

pub(super) fn value(program: &Program, step: Step, dtype: DType) -> String {
    let name = opencl_type(dtype);
    // Signed overflow is undefined in C, so integers wrap in an unsigned type.
    let wrapping = match (dtype.is_float(), dtype.size()) {
        (true, _) => "",
        (false, 8) => "(ulong)",
        (false, _) => "(uint)",
    };
    match step {
        Step::Load(index) => format!("a{index}"),
        Step::Position => "position".into(),
        // The caller knows which walk this is.
        Step::Index(_) => String::new(),
        Step::Gather(table, at) if program.type_of(at).size() == 4 => {
            format!("table{table}[min((uint)r{at}, (uint)min(last{table}, (ulong)UINT_MAX))]")
        }
        Step::Gather(table, at) => format!("table{table}[min((ulong)r{at}, last{table})]"),
        Step::Constant(index) => {
            let bytes = encode(program.constants[index], dtype);
            let bytes: Vec<_> = bytes.iter().map(u8::to_string).collect();
            let lanes = if dtype.size() > 1 { dtype.size().to_string() } else { String::new() };
            format!("as_{name}((uchar{lanes})({}))", bytes.join(", "))
        }
        Step::Convert(a) => match dtype.integer_range() {
            Some((low, high)) if program.type_of(a).is_float() => match low {
                0 => format!("SATURATED({name}, r{a}, 0, {high}UL)"),
                _ => format!("SATURATED({name}, r{a}, -{high}L - 1, {high}L)"),
            },
            _ => format!("r{a}"),
        },
        Step::Unary(Unary::Negative, a) => format!("-{wrapping}r{a}"),
        Step::Unary(Unary::Absolute, a) if dtype.is_float() => format!("fabs(r{a})"),
        Step::Unary(Unary::Absolute, a) => format!("r{a} < 0 ? -{wrapping}r{a} : r{a}"),
        Step::Unary(Unary::Sign, a) => format!("r{a} != r{a} ? r{a} : (r{a} > 0) - (r{a} < 0)"),
        Step::Unary(Unary::RoundToHalf, a) => format!("round_to_half(r{a})"),
        // The other variants are named as OpenCL's functions, which say "a" for "arc".
        Step::Unary(op, a) => {
            format!("{}(r{a})", format!("{op:?}").to_lowercase().replace("arc", "a"))
        }
        Step::Binary(op, a, b) => {
            let infix = |symbol| format!("{wrapping}r{a} {symbol} {wrapping}r{b}");
            let call = |helper| format!("{helper}_{name}(r{a}, r{b})");
            match op {
                Binary::Add => infix("+"),
                Binary::Subtract => infix("-"),
                Binary::Multiply => infix("*"),
                Binary::Divide => infix("/"),
                Binary::And => infix("&"),
                Binary::Or => infix("|"),
                Binary::Xor => infix("^"),
                Binary::FloorDivide => call("floor_divide"),
                Binary::Remainder => call("remainder"),
                Binary::ShiftLeft => call("shift_left"),
                Binary::ShiftRight => call("shift_right"),
                Binary::Power => call("power"),
                Binary::SaturatingAdd => call("saturating_add"),
                Binary::SaturatingSubtract => call("saturating_subtract"),
                Binary::SaturatingMultiply => call("saturating_multiply"),
                Binary::SaturatingPower => call("saturating_power"),
                Binary::Minimum => format!("LESSER_OF(r{a}, r{b})"),
                Binary::Maximum => format!("GREATER_OF(r{a}, r{b})"),
                Binary::Arctan2 => format!("atan2(r{a}, r{b})"),
                Binary::Hypot => format!("hypot(r{a}, r{b})"),
            }
        }
        Step::Test(test, a, b) => match test {
            Test::Less => format!("r{a} < r{b}"),
            Test::LessEqual => format!("r{a} <= r{b}"),
            Test::Equal => format!("r{a} == r{b}"),
            Test::NotEqual => format!("r{a} != r{b}"),
        },
        Step::Select(condition, a, b) => format!("r{condition} ? r{a} : r{b}"),
        Step::Part(a, which) => format!("r{a}.s{which}"),
        Step::Join(a, b) => format!("({name})(r{a}, r{b})"),
    }
}
