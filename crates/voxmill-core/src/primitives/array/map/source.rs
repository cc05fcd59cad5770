//! Writes a program as OpenCL C.

use super::values::value;
use super::{Arrangement, Binary, Input, Job, Program, Step};
use crate::array::Layout;
use crate::backend::opencl_type;
use std::collections::BTreeSet;
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use voxmill_base::DType;

const ADDRESSING: &str = include_str!("map.cl");
const ARITHMETIC: &str = include_str!("arithmetic.cl");
const SUMS: &str = concat!(include_str!("../reduce/pair.cl"), include_str!("sums.cl"));

/// The most of a work-item's interleaved results that go through local memory.
const MAX_STAGED_BYTES: usize = 64;

/// What a kernel depends on beside its program's steps.
#[derive(Hash)]
pub(super) struct Form {
    /// Otherwise a work-item takes single elements, so that neighbours read a table together.
    is_in_quads: bool,
    /// How many of either it takes at once. A short program needs several loads in flight.
    turns: usize,
    /// Whether it adds its results up, and does not store them.
    is_summed: bool,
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
    pub fn of(job: &Job, passed: usize, is_summed: bool) -> Self {
        let Job { program, tables, indices, .. } = job;
        // A quad of a channel's pixels would spread each load over many lines of memory.
        let has_gaps = |it: &Input| it.layout.strides().last().is_some_and(|step| step.abs() > 1);
        let is_in_quads = (tables.is_empty() && indices.is_empty() && program.results.len() == 1)
            && !job.inputs.iter().any(has_gaps)
            && program.dtype().size() <= 4
            && !is_summed;
        let work = program.steps.len().saturating_sub(program.constants.len());
        let most = [12, 32, 96].iter().fold(1, |turns, &limit| turns << usize::from(work <= limit));
        let bytes: usize = job.inputs.iter().map(|it| it.dtype.size()).sum();
        let width = program.results.len() * program.dtype().size();
        let wanted = match job.arrangement {
            _ if is_in_quads => (8 / bytes.max(1)).max(2),
            _ if is_summed => 8,
            Arrangement::Interleaved => (MAX_STAGED_BYTES / width).clamp(1, 4),
            _ => 4,
        };
        let is_near = |layout: &Layout| {
            let spans = layout.shape().iter().zip(layout.strides());
            spans.fold(layout.offset, |end, it| end + it.0 * it.1.unsigned_abs()) < 1 << 31
        };
        let is_narrow = job.inputs.iter().map(|it| &it.layout).chain([&job.layout]).all(is_near);
        Self {
            is_in_quads,
            turns: wanted.min(most),
            is_summed,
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

    /// The elements that a work-item takes at once.
    pub fn share(&self) -> usize {
        self.turns * if self.is_in_quads { 4 } else { 1 }
    }

    pub fn key(&self, program: &Program) -> String {
        let Program { steps, results, constants, axes, .. } = program;
        let mut key = Key(String::with_capacity(64 + 16 * steps.len()) + "map");
        if let Some(written @ [_, ..]) = constants.get(self.passed..) {
            let _ = write!(key.0, "{written:?}");
        }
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
        format!("#define TURNS {}\n{}{constants}{kernel}", self.turns, shared_source(program))
    }

    /// A function for one element, and a kernel that calls it for each lane of a quad.
    fn in_quads(&self, program: &Program, parameters: &str, body: &str) -> String {
        let (out, out_quad) = (opencl_type(program.dtype()), quad_type(program.dtype()));
        let (mut formals, mut actuals, mut loads) = (String::new(), String::new(), String::new());
        let mut arrays = String::new();
        for (index, &(is_dense, dtype)) in self.inputs.iter().enumerate() {
            let (name, quad) = (opencl_type(dtype), quad_type(dtype));
            let load = if is_dense {
                format!("((__global const {quad}*)array{index})[quad]")
            } else {
                let offsets = format!("offsets_of(first, is_in_one_row, shape, walk{index})");
                let _ = writeln!(loads, "const long4 at{index} = {offsets};");
                format!("GATHER_QUAD({quad}, array{index}, at{index})")
            };
            let _ = writeln!(arrays, "{quad} a{index}[TURNS];");
            let _ = writeln!(loads, "a{index}[turn] = {load};");
            let _ = write!(formals, ", {name} a{index}");
            let _ = match dtype.is_complex() {
                true => {
                    write!(actuals, ", ({name})(a{index}[turn].even.lane, a{index}[turn].odd.lane)")
                }
                false => write!(actuals, ", a{index}[turn].lane"),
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
             {arrays}EACH_TURN {{\nconst ulong quad = min(QUAD_ID, (size - 1) / 4);\n\
             {positions}\n{loads}}}\n\
             EACH_TURN {{\nconst ulong quad = QUAD_ID;\nif (quad * 4 < size) \
             result[quad] = ({out_quad})(LANE(s0), LANE(s1), LANE(s2), LANE(s3));\n}}\n}}\n"
        )
    }

    /// All turns' loads come first and their stores last, so that nothing keeps the loads apart.
    fn by_element(&self, program: &Program, parameters: &str, body: &str) -> String {
        let [mut arrays, mut loads, mut taken, mut kept] = [const { String::new() }; 4];
        for (index, &(is_dense, dtype)) in self.inputs.iter().enumerate() {
            let name = opencl_type(dtype);
            let at =
                if is_dense { "position".into() } else { format!("OFFSET_OF(here, walk{index})") };
            let _ = writeln!(arrays, "{name} loaded{index}[TURNS];");
            let _ = writeln!(loads, "loaded{index}[turn] = array{index}[{at}];");
            let _ = writeln!(taken, "const {name} a{index} = loaded{index}[turn];");
        }
        let (count, first_type) = (program.results.len(), opencl_type(program.dtype()));
        let is_staged = self.arrangement == Arrangement::Interleaved
            && count * program.dtype().size() <= MAX_STAGED_BYTES;
        let (mut results, mut stores) = (String::new(), String::new());
        for (number, (at, dtype)) in program.results.iter().zip(program.dtypes()).enumerate() {
            if number == 0 || self.arrangement == Arrangement::Separate {
                let _ = write!(results, "OUTPUT({}) result{number}, ", opencl_type(dtype));
            }
            let _ = writeln!(arrays, "{} kept{number}[TURNS];", opencl_type(dtype));
            let _ = writeln!(kept, "kept{number}[turn] = r{at};");
            let place = match self.arrangement {
                _ if self.is_summed => {
                    let _ = writeln!(stores, "ADD_TO(sums[{number}], kept{number}[turn]);");
                    continue;
                }
                Arrangement::Separate => format!("result{number}[position]"),
                Arrangement::Planes => format!("result0[{number} * size + position]"),
                _ if is_staged => format!("staged[(turn * GROUP + LOCAL_ID) * {count} + {number}]"),
                _ => format!("result0[position * {count} + {number}]"),
            };
            let _ = writeln!(stores, "{place} = kept{number}[turn];");
        }
        let (axes, index) = (self.addressing.0, if self.addressing.1 { "int" } else { "long" });
        let mut head = format!("#define USED_AXES {axes}\n#define INDEX {index}\n");
        let (start, end) = if self.is_summed {
            let is_float = u8::from(program.dtype().is_float());
            let _ = write!(head, "#define T {first_type}\n#define T_IS_FLOAT {is_float}\n{SUMS}");
            results = "OUTPUT(Sum) parts, ".into();
            (format!("START_SUMS({count})"), format!("STORE_SUMS({count})"))
        } else if is_staged {
            (format!("START_STAGED({first_type}, {count})"), format!("STORE_STAGED({count})"))
        } else {
            ("START_SHARE".into(), String::new())
        };
        format!(
            "{head}KERNEL map({results}{parameters}) {{\n{start} {{\n{arrays}\
             EACH_TURN {{\nFIND_PLACE\n{loads}}}\n\
             EACH_TURN {{\nFIND_PLACE\n{taken}{body}{kept}}}\n\
             EACH_TURN {{\nconst ulong position = first + turn * GROUP;\n\
             if (position < size) {{\n{stores}}}\n}}\n}}\n{end}\n}}\n"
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
    format!("{ARITHMETIC}{helpers}{ADDRESSING}\n")
}

/// The vector that holds four elements.
fn quad_type(dtype: DType) -> String {
    match dtype.is_complex() {
        true => format!("{}8", opencl_type(dtype.float_result())),
        false => format!("{}4", opencl_type(dtype)),
    }
}
