//! Users' own kernels.

use crate::argument::{Given, entries_from, vxm_arguments};
use crate::error::{giving, guarded, vxm_error};
use crate::handle::{Object, object};
use crate::options::{Setting, options_from};
use crate::pointer::text_at;
use std::ffi::c_char;
use std::mem::MaybeUninit;
use voxmill::internal::registry::Value;
use voxmill::internal::{DynamicArgument, DynamicLaunch, kernel_literal};
use voxmill::{Argument, Kernel, KernelCall, Result};

/// A kernel in OpenCL C, plain or in the CLIJ dialect. It is built at its first run on a device.
pub struct vxm_kernel(Kernel);

impl Object for vxm_kernel {
    const NAME: &'static str = "vxm_kernel";
}

/// The kernel called `name` in `source`. `constants` become macros, and may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vxm_kernel_new(
    source: *const c_char,
    name: *const c_char,
    constants: *const vxm_arguments,
    result: Option<&mut MaybeUninit<*mut vxm_kernel>>,
) -> *mut vxm_error {
    giving(result, || {
        // SAFETY: the caller passes two strings.
        let (source, name) = unsafe { (text_at(source, "source")?, text_at(name, "name")?) };
        let mut kernel = Kernel::new(source, name)?;
        for (name, given) in options_from(constants, "constants")?.iter() {
            kernel = match given.value(name)? {
                Value::Text(tokens) => kernel.constant(name, tokens)?,
                other => kernel.constant(name, kernel_literal(Setting(name, other).number()?)?)?,
            };
        }
        Ok(vxm_kernel(kernel).into_handle())
    })
}

fn with_argument<'a>(call: KernelCall<'a>, name: &str, given: &Given) -> Result<KernelCall<'a>> {
    let sizes = || Setting(name, given.value(name)?).each(Setting::integer::<usize>);
    let argument = match (name, given) {
        ("global_size", _) => return Ok(call.global_size(sizes()?)),
        ("local_size", _) => return Ok(call.local_size(sizes()?)),
        (_, Given::Kernel(argument)) => argument.clone(),
        (_, Given::Value(Value::Array(array))) => array.into(),
        (_, Given::Value(numbers)) => {
            let name = if name.is_empty() { "an argument" } else { name };
            Argument::untyped(Setting(name, numbers).each(Setting::number)?)
        }
    };
    Ok(if name.is_empty() { call.push(argument) } else { call.arg(name, argument) })
}

/// Checks the arguments against the kernel's signature, and queues it on the device of its arrays.
///
/// Numbers take the type of their parameter, and a list of them is a vector. "global_size" and
/// "local_size" are in the order (z, y, x). By default there is a work-item for each pixel of the
/// first array that is written. `seconds` may be NULL. Otherwise the call waits, and gives the
/// kernel's time.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_kernel_run(
    kernel: *const vxm_kernel,
    arguments: *const vxm_arguments,
    seconds: Option<&mut MaybeUninit<f64>>,
) -> *mut vxm_error {
    guarded(|| {
        let kernel = object(kernel, "kernel")?;
        let mut call = kernel.0.call();
        for (name, given) in entries_from(arguments, "arguments")?.iter() {
            call = with_argument(call, name, given)?;
        }
        let profile = call.launch(seconds.is_some())?;
        seconds.into_iter().for_each(|it| *it = MaybeUninit::new(profile.time.as_secs_f64()));
        Ok(())
    })
}
