//! Generates one OpenCL kernel for a program.

use super::{Binary, Input, Program, Step, Test, Unary};
use crate::array::Layout;
use crate::backend::{Gpu, Source, arguments, encode, opencl_type};
use std::collections::BTreeSet;
use std::fmt::Write;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source { name: "map", text: include_str!("map.cl") };
const ARITHMETIC: &str = include_str!("arithmetic.cl");
/// Runs of four results per work-item.
const QUADS: usize = 2;
/// Constants that fit among the arguments. Any more are written into the source.
const MAX_PASSED: usize = 32;

/// Whether an input is dense, and its type.
type Form = (bool, DType);

pub(super) fn run(
    gpu: Gpu,
    program: &Program,
    inputs: &[Input],
    layout: &Layout,
) -> Result<Buffer> {
    let size = layout.size();
    let result = gpu.buffer(size * program.dtype().size())?;
    let forms = forms_of(inputs);
    let source = || shared_source(program) + &kernel_source(program, &forms);
    let kernels = gpu.generated(&key_of(program, &forms), source)?.computing_in(program.dtype());

    let walks: Vec<_> = inputs.iter().map(|input| input.layout.walk()).collect();
    let constants: Vec<_> = constant_steps(program)
        .map(|(index, dtype)| encode(program.constants[index], dtype))
        .collect();
    let (count, shape) = (size as u64, layout.padded_shape());
    let mut arguments = arguments![&result, &count, &shape].to_vec();
    for (input, walk) in inputs.iter().zip(&walks) {
        arguments.extend(arguments![input.memory.buffer()?, walk]);
    }
    arguments.extend(constants.iter().map(|bytes| Argument::Value(bytes)));
    kernels.costing(4 * QUADS * 16 * program.steps.len()).run_items(
        "map",
        size.div_ceil(4 * QUADS),
        &arguments,
    )?;
    Ok(result)
}

fn forms_of(inputs: &[Input]) -> Vec<Form> {
    inputs.iter().map(|input| (input.layout.is_dense(), input.dtype)).collect()
}

fn key_of(program: &Program, forms: &[Form]) -> String {
    format!("map{:?}{forms:?}{:?}", program.steps, program.constants.get(MAX_PASSED..))
}

fn constant_steps(program: &Program) -> impl Iterator<Item = (usize, DType)> {
    program.steps.iter().filter_map(|&(step, dtype)| match step {
        Step::Constant(index) if index < MAX_PASSED => Some((index, dtype)),
        _ => None,
    })
}

/// A function for one element, and a kernel that calls it for each lane of a quad.
fn kernel_source(program: &Program, inputs: &[Form]) -> String {
    let (out, out_quad) = (opencl_type(program.dtype()), quad_type(program.dtype()));
    let mut formals = vec!["long position".to_owned()];
    let mut actuals = vec!["quad * 4 + ((long4)(0, 1, 2, 3)).lane".to_owned()];
    let (mut parameters, mut loads, mut body) = (String::new(), String::new(), String::new());
    for (index, &(is_dense, dtype)) in inputs.iter().enumerate() {
        let (name, quad) = (opencl_type(dtype), quad_type(dtype));
        let load = if is_dense {
            format!("((__global const {quad}*)array{index})[quad]")
        } else {
            let offsets = format!("offsets_of(first, is_in_one_row, shape, walk{index})");
            let _ = writeln!(loads, "const long4 at{index} = {offsets};");
            format!("GATHER_QUAD({quad}, array{index}, at{index})")
        };
        let _ = write!(parameters, ", INPUT({name}) array{index}, Walk walk{index}");
        let _ = writeln!(loads, "const {quad} a{index} = {load};");
        formals.push(format!("{name} a{index}"));
        actuals.push(match dtype.is_complex() {
            true => format!("({name})(a{index}.even.lane, a{index}.odd.lane)"),
            false => format!("a{index}.lane"),
        });
    }
    for (index, dtype) in constant_steps(program) {
        let _ = write!(parameters, ", {} c{index}", opencl_type(dtype));
        formals.push(format!("{} c{index}", opencl_type(dtype)));
        actuals.push(format!("c{index}"));
    }
    for (at, &(step, dtype)) in program.steps.iter().enumerate() {
        let _ =
            writeln!(body, "const {} r{at} = {};", opencl_type(dtype), value(program, step, dtype));
    }
    let positions = match inputs.iter().all(|input| input.0) {
        true => "",
        false => "QUAD_POSITIONS(quad, shape)",
    };
    let (formals, actuals, last) =
        (formals.join(", "), actuals.join(", "), program.steps.len() - 1);
    format!(
        "INLINE {out} element({formals}) {{\n{body}return r{last};\n}}\n\
         #define LANE(lane) element({actuals})\n\
         KERNEL map(OUTPUT({out_quad}) result, ulong size, Position shape{parameters}) {{\n\
         FOR_EACH_QUAD(quad, size) {{\n{positions}\n{loads}\
         result[quad] = ({out_quad})(LANE(s0), LANE(s1), LANE(s2), LANE(s3));\n}}\n}}\n"
    )
}

/// It defines the helpers of only those types that call any, since parsing them all is slow.
fn shared_source(program: &Program) -> String {
    use Binary::*;
    let definition = |&(step, dtype): &(Step, DType)| {
        let Step::Binary(
            FloorDivide | Remainder | ShiftLeft | ShiftRight | Power | SaturatingAdd
            | SaturatingSubtract | SaturatingMultiply | SaturatingPower,
            ..,
        ) = step
        else {
            return None;
        };
        let (name, is_signed) = (opencl_type(dtype), u8::from(dtype.is_signed_integer()));
        Some(match dtype.is_float() {
            true => format!("FLOAT_HELPERS({name})\n"),
            false => format!("INTEGER_HELPERS({name}, {is_signed})\n"),
        })
    };
    let helpers =
        String::from_iter(BTreeSet::from_iter(program.steps.iter().filter_map(definition)));
    format!("#define QUADS {QUADS}\n{ARITHMETIC}{helpers}{}\n", SOURCE.text)
}

/// The vector that holds four elements.
fn quad_type(dtype: DType) -> String {
    match dtype.is_complex() {
        true => format!("{}8", opencl_type(dtype.float_result())),
        false => format!("{}4", opencl_type(dtype)),
    }
}

fn value(program: &Program, step: Step, dtype: DType) -> String {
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
        Step::Constant(index) if index < MAX_PASSED => format!("c{index}"),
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
