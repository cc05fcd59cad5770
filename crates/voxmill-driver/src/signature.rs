//! Kernels' parameters as the compiler reports them.
//!
//! OpenCL only promises this for programs built from source, so it is kept beside each cached binary.

use crate::handle::{Handle, Raw};
use cl3::kernel::*;
use cl3::program::{CL_PROGRAM_KERNEL_NAMES, get_program_info};
use std::ffi::CString;

/// Where a parameter's data lives, and what the kernel may do with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value.
    Value,
    /// A pointer to global memory that may be written.
    Global,
    /// A pointer to global or constant memory that is only read.
    ReadOnly,
    /// A pointer to local memory.
    Local,
    /// An image that is read.
    ReadImage,
    /// An image that is written.
    WriteImage,
}

const PASSINGS: [Passing; 6] = {
    use Passing::*;
    [Value, Global, ReadOnly, Local, ReadImage, WriteImage]
};

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its type as written, with typedefs unresolved and `*` for a pointer.
    pub type_name: String,
    /// How it is passed.
    pub passing: Passing,
}

/// A kernel's name and parameters.
pub type Signature = (String, Vec<Parameter>);

/// Every kernel of a program built with `-cl-kernel-arg-info`.
pub(crate) fn query(program: Raw) -> Result<Vec<Signature>, i32> {
    let names = String::from(get_program_info(program, CL_PROGRAM_KERNEL_NAMES)?);
    let signature = |name: &str| {
        let kernel = create_kernel(program, &CString::new(name).unwrap_or_default())?;
        let kernel = Handle::new(kernel, release_kernel);
        let count = u32::from(get_kernel_info(kernel.raw(), CL_KERNEL_NUM_ARGS)?);
        let parameters = (0..count).map(|index| parameter(kernel.raw(), index));
        Ok((name.to_owned(), parameters.collect::<Result<_, i32>>()?))
    };
    names.split(';').filter(|name| !name.is_empty()).map(signature).collect()
}

fn parameter(kernel: Raw, index: u32) -> Result<Parameter, i32> {
    let info = |what| get_kernel_arg_info(kernel, index, what);
    let is_const =
        u64::from(info(CL_KERNEL_ARG_TYPE_QUALIFIER)?) & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    let access = u32::from(info(CL_KERNEL_ARG_ACCESS_QUALIFIER)?);
    let passing = match (access, u32::from(info(CL_KERNEL_ARG_ADDRESS_QUALIFIER)?)) {
        (CL_KERNEL_ARG_ACCESS_READ_ONLY, _) => Passing::ReadImage,
        (CL_KERNEL_ARG_ACCESS_WRITE_ONLY | CL_KERNEL_ARG_ACCESS_READ_WRITE, _) => {
            Passing::WriteImage
        }
        (_, CL_KERNEL_ARG_ADDRESS_GLOBAL) if !is_const => Passing::Global,
        (_, CL_KERNEL_ARG_ADDRESS_GLOBAL | CL_KERNEL_ARG_ADDRESS_CONSTANT) => Passing::ReadOnly,
        (_, CL_KERNEL_ARG_ADDRESS_LOCAL) => Passing::Local,
        _ => Passing::Value,
    };
    let type_name = String::from(info(CL_KERNEL_ARG_TYPE_NAME)?).replace(['\t', '\n', ';'], " ");
    Ok(Parameter {
        name: info(CL_KERNEL_ARG_NAME)?.into(),
        type_name: type_name.trim().into(),
        passing,
    })
}

/// One line a kernel, with tabs between its name and its parameters.
pub(crate) fn encode(signatures: &[Signature]) -> String {
    let field = |it: &Parameter| format!("\t{};{:?};{}", it.name, it.passing, it.type_name);
    let line = |(name, parameters): &Signature| {
        format!("{name}{}\n", parameters.iter().map(field).collect::<String>())
    };
    signatures.iter().map(line).collect()
}

pub(crate) fn decode(text: &str) -> Option<Vec<Signature>> {
    let parameter = |field: &str| {
        let [name, passing, type_name] = field.split(';').collect::<Vec<_>>()[..] else {
            return None;
        };
        let passing = PASSINGS.into_iter().find(|known| format!("{known:?}") == passing)?;
        Some(Parameter { name: name.into(), type_name: type_name.into(), passing })
    };
    let signature = |line: &str| {
        let mut fields = line.split('\t');
        Some((fields.next()?.to_owned(), fields.map(parameter).collect::<Option<_>>()?))
    };
    text.lines().map(signature).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signatures_survive_the_cache() {
        let parameter =
            |passing| Parameter { name: "p".into(), type_name: "struct Point*".into(), passing };
        let signatures =
            vec![("none".into(), vec![]), ("all".into(), PASSINGS.map(parameter).into())];
        assert_eq!(decode(&encode(&signatures)), Some(signatures));
    }
}
