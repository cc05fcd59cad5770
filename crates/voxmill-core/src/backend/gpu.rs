//! Building the primitives' OpenCL kernels.

use super::Kernels;
use std::borrow::Cow;
use std::fmt::Write;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Buffer, Context};

const PRELUDE: &str = include_str!("prelude.cl");
/// The kernels are written for groups of at least so many work-items.
const LEAST_GROUP: usize = 64;

/// An open OpenCL device. It may be a CPU too, as with PoCL.
#[derive(Clone, Copy)]
pub(crate) struct Gpu {
    context: &'static Context,
    max_group: usize,
}

impl std::ops::Deref for Gpu {
    type Target = Context;
    fn deref(&self) -> &Context {
        self.context
    }
}

/// A `.cl` file.
pub(crate) struct Source {
    pub name: &'static str,
    pub text: &'static str,
}

/// A kernel's arguments, from references to buffers and plain values.
macro_rules! arguments {
    ($($argument:expr),* $(,)?) => {
        &[$(voxmill_driver::Argument::from($argument)),*]
    };
}
pub(crate) use arguments;

pub(crate) fn opencl_type(dtype: DType) -> &'static str {
    match dtype {
        DType::I8 => "char",
        DType::U16 => "ushort",
        DType::I16 => "short",
        DType::U32 => "uint",
        DType::I32 => "int",
        DType::U64 => "ulong",
        DType::I64 => "long",
        DType::F32 => "float",
        DType::F64 => "double",
        DType::C64 => "float2",
        DType::C128 => "double2",
        _ => "uchar",
    }
}

/// A type `T` also defines `T_BITS`, `T_IS_FLOAT` and `T_IS_SIGNED` (for integers).
pub(crate) fn type_definitions(types: &[(&str, DType)]) -> String {
    let define = |&(name, dtype): &(&str, DType)| {
        format!(
            "#define {name} {}\n#define {name}_BITS {}\n\
             #define {name}_IS_FLOAT {}\n#define {name}_IS_SIGNED {}\n",
            opencl_type(dtype),
            dtype.size() * 8,
            u8::from(dtype.is_float()),
            u8::from(dtype.is_signed_integer()),
        )
    };
    types.iter().map(define).collect()
}

impl Gpu {
    pub fn new(context: &'static Context) -> Self {
        Self { context, max_group: 256 }
    }

    /// For building a program whose groups are smaller than usual.
    pub fn with_group(self, max_group: usize) -> Self {
        Self { max_group, ..self }
    }

    /// The group that a program is first built for. A launch must go by [`Kernels::group`].
    pub fn usual_group(self) -> usize {
        1 << self.capabilities().max_group.min(self.max_group).ilog2()
    }

    /// Builds a file for some element types and flags, which are all that it may be specialised on.
    pub fn kernels(
        self,
        source: &Source,
        types: &[(&str, DType)],
        flags: &[&str],
    ) -> Result<Kernels> {
        let kernels = self.generated(&format!("{}{types:?}{flags:?}", source.name), || {
            let mut text = type_definitions(types);
            for flag in flags {
                let _ = writeln!(text, "#define {flag}");
            }
            text + source.text
        })?;
        Ok(types.iter().fold(kernels, |kernels, it| kernels.computing_in(it.1)))
    }

    /// Builds text that `key` stands for, after the prelude. If one of its kernels then allows
    /// fewer work-items in a group than it was built for, it is built again for those.
    pub fn generated(self, key: &str, text: impl Fn() -> String) -> Result<Kernels> {
        let (mut key, mut group) = (Cow::from(key), self.usual_group());
        loop {
            let program = self.program(&key, || self.after_prelude(group, &text()))?;
            let allowed = program.max_group;
            if allowed >= group {
                return Ok(Kernels::new(self, program, group));
            }
            if allowed < LEAST_GROUP {
                bail!(
                    Device,
                    "the driver allows a kernel groups of {allowed} work-items, and voxmill needs \
                     {LEAST_GROUP}: use the native CPU"
                );
            }
            group = 1 << allowed.ilog2();
            key = format!("{key} in groups of {group}").into();
        }
    }

    fn after_prelude(self, group: usize, text: &str) -> String {
        let can = self.capabilities();
        format!(
            "#define GROUP {group}\n#define HAS_FLOAT64 {}\n#define HAS_INT64_ATOMICS {}\n\
             #define IS_CPU {}\n#define NVIDIA_GENERATION {}\n{PRELUDE}{text}",
            u8::from(can.float64),
            u8::from(can.int64_atomics),
            u8::from(can.is_cpu),
            can.nvidia_generation,
        )
    }

    /// The first `count` values of a buffer, on the host.
    pub fn read<T: bytemuck::Pod>(self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); count];
        self.download(buffer, 0, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }
}
