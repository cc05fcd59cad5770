//! Queuing kernels.

use crate::handle::{Handle, Raw};
use crate::status::Status;
use crate::{Buffer, Context, Program};
use bytemuck::NoUninit;
use cl3::command_queue::enqueue_nd_range_kernel;
use cl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use std::ffi::CString;
use std::ptr::null;
use std::sync::LazyLock;
use std::time::Instant;
use voxmill_base::{Result, lock};

/// One argument of a kernel.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A `__global` pointer.
    Buffer(&'a Buffer),
    /// A scalar, vector or struct, as its bytes.
    Value(&'a [u8]),
}

impl<'a> From<&'a Buffer> for Argument<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl<'a, T: NoUninit> From<&'a T> for Argument<'a> {
    fn from(value: &'a T) -> Self {
        Self::Value(bytemuck::bytes_of(value))
    }
}

impl Context {
    /// Queues `groups` work-groups of `group_size` items along one axis.
    ///
    /// The caller answers for the kernel staying inside its buffers.
    pub fn launch(
        &self,
        program: &Program,
        name: &str,
        arguments: &[Argument],
        groups: usize,
        group_size: usize,
    ) -> Result<()> {
        let queue = self.queue()?;
        if groups == 0 {
            return Ok(());
        }
        let mut kernels = lock(&program.kernels);
        let kernel = match kernels.get(name) {
            Some(kernel) => kernel.raw(),
            None => {
                let symbol = CString::new(name).unwrap_or_default();
                let kernel =
                    create_kernel(program.handle.raw(), &symbol).when(&format!("making {name}"))?;
                kernels.insert(name.to_owned(), Handle::new(kernel, release_kernel));
                kernel
            }
        };
        for (index, argument) in (0..).zip(arguments) {
            set_argument(kernel, index, argument)
                .or_else(|code| Err(code).when(&format!("setting argument {index} of {name}")))?;
        }
        let total = groups * group_size;
        let trace = tracing().then(|| self.finish().map(|()| Instant::now())).transpose()?;
        // SAFETY: both sizes have the one dimension stated, and the lock keeps other threads from
        // changing the arguments.
        let event = unsafe {
            enqueue_nd_range_kernel(queue, kernel, 1, null(), &total, &group_size, 0, null())
        };
        Handle::event(event.or_else(|code| Err(code).when(&format!("launching {name}")))?);
        if let Some(start) = trace {
            self.finish()?;
            eprintln!("voxmill: {name}, {groups} groups: {} us", start.elapsed().as_micros());
        }
        Ok(())
    }
}

/// Whether `VOXMILL_TRACE` asks for each launch to be waited for and its time printed.
fn tracing() -> bool {
    static IS_SET: LazyLock<bool> = LazyLock::new(|| std::env::var_os("VOXMILL_TRACE").is_some());
    *IS_SET
}

fn set_argument(kernel: Raw, index: u32, argument: &Argument) -> std::result::Result<(), i32> {
    // SAFETY: each pointer is valid for the size stated, and is copied before the call returns.
    unsafe {
        match argument {
            Argument::Buffer(buffer) => {
                let memory = buffer.raw();
                set_kernel_arg(kernel, index, size_of::<Raw>(), (&raw const memory).cast())
            }
            Argument::Value(bytes) => {
                set_kernel_arg(kernel, index, bytes.len(), bytes.as_ptr().cast())
            }
        }
    }
}
