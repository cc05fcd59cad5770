//! What a parameter's type really is. The driver names typedefs and structs without resolving them,
//! so the compiler is asked about those in a kernel of their own.

use crate::backend::{Gpu, opencl_type};
use std::fmt::{self, Write};
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, BuildOptions, Parameter, Passing, Range};

const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// A value's type, or the type that a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    /// A scalar, or a vector of so many lanes.
    Number(DType, usize),
    /// A struct, a union or half floats, of so many bytes.
    Opaque(usize),
    Void,
    Sampler,
    /// A sampler of the dialect, which is an integer.
    SoftwareSampler,
    /// An image of so many dimensions.
    Image(usize),
    Unsupported,
}

impl Type {
    /// Bytes in memory, where three lanes take the room of four.
    pub fn size(self) -> usize {
        match self {
            Self::Number(dtype, lanes) => dtype.size() * lanes.next_power_of_two(),
            Self::Opaque(bytes) => bytes.max(1),
            _ => 1,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Number(dtype, 1) => f.write_str(opencl_type(dtype)),
            Self::Number(dtype, lanes) => write!(f, "{}{lanes}", opencl_type(dtype)),
            Self::Opaque(bytes) => write!(f, "{bytes} bytes of plain data"),
            Self::Void => f.write_str("void"),
            Self::Sampler | Self::SoftwareSampler => f.write_str("sampler_t"),
            Self::Image(dimensions) => write!(f, "image{dimensions}d_t"),
            Self::Unsupported => f.write_str("a type that voxmill cannot pass"),
        }
    }
}

fn numbers(has_float64: bool) -> impl Iterator<Item = Type> {
    let dtypes = DType::ALL
        .iter()
        .filter(move |&&it| it != DType::Bool && (it != DType::F64 || has_float64));
    dtypes.flat_map(|&dtype| LANES.map(|lanes| Type::Number(dtype, lanes)))
}

fn built_in(name: &str) -> Option<Type> {
    let name = name.replace("unsigned ", "u");
    let others = [Type::Void, Type::Sampler, Type::Image(1), Type::Image(2), Type::Image(3)];
    match name.as_str() {
        "vm_sample" => Some(Type::SoftwareSampler),
        "half" => Some(Type::Opaque(2)),
        "image1d_buffer_t" | "image1d_array_t" | "image2d_array_t" => Some(Type::Unsupported),
        _ => numbers(true).chain(others).find(|known| known.to_string() == name),
    }
}

/// The type of each parameter of a kernel in `source`.
pub(super) fn resolve(
    gpu: Gpu,
    source: &str,
    options: BuildOptions,
    parameters: &[Parameter],
) -> Result<Vec<Type>> {
    let known = |parameter: &Parameter| built_in(parameter.type_name.trim_end_matches(['*', ' ']));
    let mut types: Vec<_> =
        parameters.iter().map(|it| known(it).unwrap_or(Type::Unsupported)).collect();
    let unknown: Vec<_> =
        (0..parameters.len()).filter(|&index| known(&parameters[index]).is_none()).collect();
    if unknown.is_empty() {
        return Ok(types);
    }

    let has_float64 = gpu.capabilities().float64;
    let candidates = |parameter: &Parameter| -> Vec<(String, Type)> {
        let image = |access| {
            (1..=3).map(|count| (format!("{access} image{count}d_t"), Type::Image(count))).collect()
        };
        match parameter.passing {
            Passing::ReadImage => image("__read_only"),
            Passing::WriteImage => image("__write_only"),
            _ => numbers(has_float64)
                .chain([Type::Sampler])
                .map(|it| (it.to_string(), it))
                .chain([("signed char".into(), Type::Number(DType::I8, 1))])
                .collect(),
        }
    };
    let mut probe = format!("{source}\n__kernel void vm_probe(__global ulong* answers) {{\n");
    for (slot, parameter) in unknown.iter().map(|&index| &parameters[index]).enumerate() {
        let name = &parameter.type_name;
        let (subject, size) = match parameter.passing {
            Passing::ReadImage | Passing::WriteImage => (name.clone(), "0".to_owned()),
            Passing::Value => (name.clone(), format!("sizeof({name})")),
            _ => match name.strip_suffix('*') {
                Some(pointee) => (pointee.to_owned(), format!("sizeof({pointee})")),
                // The comma drops the address space.
                None => (format!("__typeof__((0, *({name})0))"), format!("sizeof(*({name})0)")),
            },
        };
        let _ = write!(probe, "answers[{}] = {size};\nanswers[{}] = ", 2 * slot, 2 * slot + 1);
        for (code, (candidate, _)) in candidates(parameter).iter().enumerate() {
            let _ =
                write!(probe, "__builtin_types_compatible_p({subject}, {candidate}) ? {code} : ");
        }
        probe += "9999;\n";
    }
    let program = gpu.build(&(probe + "}\n"), options)?;
    let answers = gpu.buffer(unknown.len() * 16)?;
    let one_item = Range { dimensions: 1, offset: [0; 3], size: [1; 3], group: None };
    gpu.launch(&program, "vm_probe", &[Argument::Buffer(&answers)], &one_item, None)?;
    for (&index, [size, code]) in unknown.iter().zip(gpu.read::<[u64; 2]>(&answers, unknown.len())?)
    {
        let otherwise = if size == 0 { Type::Unsupported } else { Type::Opaque(size as usize) };
        types[index] =
            candidates(&parameters[index]).get(code as usize).map_or(otherwise, |it| it.1);
    }
    Ok(types)
}
