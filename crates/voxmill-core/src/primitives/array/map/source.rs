//! Writes a program as OpenCL C.

use super::{Arrangement, Binary, Input, Job, Program, Step, Test, Unary};
use crate::array::Layout;
use crate::backend::{encode, opencl_type};
use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use voxmill_base::DType;

const ADDRESSING: &str = include_str!("map.cl");
const ARITHMETIC: &str = include_str!("arithmetic.cl");
/// Runs of four results per work-item.
pub(super) const QUADS: usize = 2;

/// The most of an element's interleaved results that go through local memory.
const MAX_STAGED_BYTES: usize = 64;

/// What a kernel depends on beside its program's steps.
#[derive(Hash)]
pub(super) struct Form {
    /// Otherwise a work-item has one element, so that neighbours read a table together.
    pub is_in_quads: bool,
    /// For one element: how many axes it has, and whether 32 bits hold every offset.
    addressing: (usize, bool),
    arrangement: Arrangement,
    /// Whether each input is dense, and its type.
    inputs: Vec<(bool, DType)>,
    tables: Vec<DType>,
    /// The constants that are arguments. Any more are written into the source.
    passed: usize,
}

/// Writes down all that it is given, several times faster than formatting would.
struct Key(String);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        self.0.push(char::from(b'0' + used as u8));
        self.0.extend(bytes[..used].iter().map(|&byte| char::from(byte)));
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl Form {
    pub fn of(job: &Job, passed: usize) -> Self {
        let Job { program, tables, indices, .. } = job;
        // A quad of a channel's pixels would spread each load over many lines of memory.
        let has_gaps = |it: &Input| it.layout.strides().last().is_some_and(|step| step.abs() > 1);
        let is_in_quads = (tables.is_empty() && indices.is_empty() && program.results.len() == 1)
            && !job.inputs.iter().any(has_gaps);
        let is_near = |layout: &Layout| {
            let spans = layout.shape().iter().zip(layout.strides());
            spans.fold(layout.offset, |end, it| end + it.0 * it.1.unsigned_abs()) < 1 << 31
        };
        let is_narrow = job.inputs.iter().map(|it| &it.layout).chain([&job.layout]).all(is_near);
        Self {
            is_in_quads,
            addressing: if is_in_quads {
                (0, false)
            } else {
                (job.layout.shape().len(), is_narrow)
            },
            arrangement: job.arrangement,
            inputs: job.inputs.iter().map(|it| (it.layout.is_dense(), it.dtype)).collect(),
            tables: tables.iter().map(|table| table.dtype).collect(),
            passed,
        }
    }

    pub fn key(&self, program: &Program) -> String {
        let Program { steps, results, constants, axes, .. } = program;
        let mut key = Key(format!("map{:?}", constants.get(self.passed..)));
        (steps, axes.len(), self).hash(&mut key);
        results.iter().for_each(|result| result.hash(&mut key));
        key.0
    }

    pub fn source(&self, program: &Program) -> String {
        let (mut parameters, mut body, mut words) = (String::new(), String::new(), 1);
        for (index, &(_, dtype)) in self.inputs.iter().enumerate() {
            let _ = write!(parameters, ", INPUT({}) array{index}", opencl_type(dtype));
        }
        for index in 0..self.inputs.len() + program.axes.len() {
            let _ = write!(parameters, ", Walk walk{index}");
        }
        for (index, &dtype) in self.tables.iter().enumerate() {
            let name = opencl_type(dtype);
            let _ = write!(parameters, ", INPUT({name}) table{index}, ulong last{index}");
        }
        for (at, &(step, dtype)) in program.steps.iter().enumerate() {
            let name = opencl_type(dtype);
            let value = match step {
                Step::Constant(index) if index < self.passed => {
                    words += dtype.size().div_ceil(4);
                    format!("CONSTANT_OF_{}({name}, {})", dtype.size(), words - 1)
                }
                Step::Index(index) => format!("OFFSET_OF(here, walk{})", self.inputs.len() + index),
                _ => value(program, step, dtype),
            };
            let _ = writeln!(body, "const {name} r{at} = {value};");
        }
        let parameters = format!("ulong size, Position shape{parameters}, Constants constants");
        let kernel = match self.is_in_quads {
            true => self.in_quads(program, &parameters, &body),
            false => self.by_element(program, &parameters, &body),
        };
        let constants = format!("typedef struct {{ uint words[{words}]; }} Constants;\n");
        shared_source(program) + &constants + &kernel
    }

    /// A function for one element, and a kernel that calls it for each lane of a quad.
    fn in_quads(&self, program: &Program, parameters: &str, body: &str) -> String {
        let (out, out_quad) = (opencl_type(program.dtype()), quad_type(program.dtype()));
        let (mut formals, mut actuals, mut loads) = (String::new(), String::new(), String::new());
        for (index, &(is_dense, dtype)) in self.inputs.iter().enumerate() {
            let (name, quad) = (opencl_type(dtype), quad_type(dtype));
            let load = if is_dense {
                format!("((__global const {quad}*)array{index})[quad]")
            } else {
                let offsets = format!("offsets_of(first, is_in_one_row, shape, walk{index})");
                let _ = writeln!(loads, "const long4 at{index} = {offsets};");
                format!("GATHER_QUAD({quad}, array{index}, at{index})")
            };
            let _ = writeln!(loads, "const {quad} a{index} = {load};");
            let _ = write!(formals, ", {name} a{index}");
            let _ = match dtype.is_complex() {
                true => write!(actuals, ", ({name})(a{index}.even.lane, a{index}.odd.lane)"),
                false => write!(actuals, ", a{index}.lane"),
            };
        }
        let are_dense = self.inputs.iter().all(|input| input.0);
        let positions = if are_dense { "" } else { "QUAD_POSITIONS(quad, shape)" };
        let last = program.results[0];
        format!(
            "INLINE {out} element(const Constants constants, long position{formals}) {{\n\
             {body}return r{last};\n}}\n\
             #define LANE(lane) element(constants, quad * 4 + ((long4)(0, 1, 2, 3)).lane{actuals})\n\
             KERNEL map(OUTPUT({out_quad}) result, {parameters}) {{\n\
             FOR_EACH_QUAD(quad, size) {{\n{positions}\n{loads}\
             result[quad] = ({out_quad})(LANE(s0), LANE(s1), LANE(s2), LANE(s3));\n}}\n}}\n"
        )
    }

    fn by_element(&self, program: &Program, parameters: &str, body: &str) -> String {
        let (mut results, mut loads, mut stores) = (String::new(), String::new(), String::new());
        for (index, &(is_dense, dtype)) in self.inputs.iter().enumerate() {
            let at =
                if is_dense { "position".into() } else { format!("OFFSET_OF(here, walk{index})") };
            let _ = writeln!(loads, "const {} a{index} = array{index}[{at}];", opencl_type(dtype));
        }
        let (count, axes) = (program.results.len(), self.addressing.0);
        let index = if self.addressing.1 { "int" } else { "long" };
        let is_staged = self.arrangement == Arrangement::Interleaved
            && count * program.dtype().size() <= MAX_STAGED_BYTES;
        for (number, (at, dtype)) in program.results.iter().zip(program.dtypes()).enumerate() {
            if number == 0 || self.arrangement == Arrangement::Separate {
                let _ = write!(results, "OUTPUT({}) result{number}, ", opencl_type(dtype));
            }
            let place = match self.arrangement {
                Arrangement::Separate => format!("result{number}[position]"),
                Arrangement::Planes => format!("result0[{number} * size + position]"),
                _ if is_staged => format!("staged[LOCAL_ID * {count} + {number}]"),
                _ => format!("result0[position * {count} + {number}]"),
            };
            let _ = writeln!(stores, "{place} = r{at};");
        }
        let mut start = "const long position = ITEM_ID;\nif (position >= size) return;".to_owned();
        if is_staged {
            start = format!("START_STAGED({}, {count})", opencl_type(program.dtype()));
            let _ = writeln!(stores, "STORE_STAGED({count})");
        }
        format!(
            "#define USED_AXES {axes}\n#define INDEX {index}\nKERNEL map({results}{parameters}) {{\n\
             {start}\nPLACE_OF(here, position, shape)\n{loads}{body}{stores}}}\n"
        )
    }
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
    format!("#define QUADS {QUADS}\n{ARITHMETIC}{helpers}{ADDRESSING}\n")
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
