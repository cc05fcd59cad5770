//! Building and launching the primitives' OpenCL kernels.

use std::fmt::Write;
use std::sync::Arc;
use voxmill_base::{DType, Result};
use voxmill_driver::{Argument, Buffer, Context, Program, Range};

const PRELUDE: &str = include_str!("prelude.cl");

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

/// A built program, ready to launch.
pub(crate) struct Kernels {
    gpu: Gpu,
    program: Arc<Program>,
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

impl Gpu {
    pub fn new(context: &'static Context) -> Self {
        Self { context, max_group: 256 }
    }

    /// For building and launching a program whose groups are smaller than usual.
    pub fn with_group(self, max_group: usize) -> Self {
        Self { max_group, ..self }
    }

    /// Work-items in a built-in kernel's groups: usually 64, 128 or 256. `GROUP` in OpenCL C.
    pub fn group(self) -> usize {
        1 << self.capabilities().max_group.min(self.max_group).ilog2()
    }

    /// Groups for a kernel that strides over `items` and then merges once a group.
    pub fn striding_groups(self, items: usize) -> usize {
        // A group's share must also fit its 32-bit counters.
        let to_fill_device = (self.capabilities().compute_units * 8).max(items >> 28);
        items.div_ceil(self.group()).clamp(1, to_fill_device)
    }

    /// Builds a file for some element types and flags, which are all that it may be specialised on.
    ///
    /// A type `T` also defines `T_BITS`, `T_IS_FLOAT` and `T_IS_SIGNED` (for integers).
    pub fn kernels(
        self,
        source: &Source,
        types: &[(&str, DType)],
        flags: &[&str],
    ) -> Result<Kernels> {
        self.generated(&format!("{}{types:?}{flags:?}", source.name), || {
            let mut text = String::new();
            for &(name, dtype) in types {
                let _ = writeln!(
                    text,
                    "#define {name} {}\n#define {name}_BITS {}\n\
                     #define {name}_IS_FLOAT {}\n#define {name}_IS_SIGNED {}",
                    opencl_type(dtype),
                    dtype.size() * 8,
                    u8::from(dtype.is_float()),
                    u8::from(dtype.is_signed_integer()),
                );
            }
            for flag in flags {
                let _ = writeln!(text, "#define {flag}");
            }
            text + source.text
        })
    }

    /// Builds text that `key` stands for, after the prelude.
    pub fn generated(self, key: &str, text: impl FnOnce() -> String) -> Result<Kernels> {
        Ok(Kernels { gpu: self, program: self.program(key, || self.after_prelude(&text()))? })
    }

    pub fn after_prelude(self, text: &str) -> String {
        let can = self.capabilities();
        format!(
            "#define GROUP {}\n#define HAS_FLOAT64 {}\n#define HAS_INT64_ATOMICS {}\n\
             #define IS_CPU {}\n#define NVIDIA_GENERATION {}\n{PRELUDE}{text}",
            self.group(),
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

impl Kernels {
    pub fn run_groups(&self, name: &str, groups: usize, arguments: &[Argument]) -> Result<()> {
        self.run_groups_of(name, [groups, self.gpu.group()], arguments)
    }

    /// For a kernel that does not fix the size of its groups.
    pub fn run_groups_of(
        &self,
        name: &str,
        [groups, items]: [usize; 2],
        arguments: &[Argument],
    ) -> Result<()> {
        let (size, group) = ([groups * items, 1, 1], Some([items, 1, 1]));
        self.gpu.launch(
            &self.program,
            name,
            arguments,
            &Range { dimensions: 1, offset: [0; 3], size, group },
        )
    }

    /// Launches at least `items` work-items.
    pub fn run_items(&self, name: &str, items: usize, arguments: &[Argument]) -> Result<()> {
        self.run_groups(name, items.div_ceil(self.gpu.group()), arguments)
    }
}
