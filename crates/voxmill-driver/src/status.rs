//! OpenCL status codes as voxmill errors.

use cl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS,
    DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Error, Result, error};

/// Calls the OpenCL library itself, where `cl3` would always ask for an event.
pub(crate) fn unwrapped(
    call: impl FnOnce(&cl3::OpenClRuntime) -> Option<i32>,
) -> std::result::Result<(), i32> {
    match cl3::load_library().as_ref().ok().and_then(call) {
        Some(CL_SUCCESS) => Ok(()),
        status => Err(status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)),
    }
}

pub(crate) trait Status<T> {
    /// Turns a status code into an error that says what the driver was asked to do.
    fn when(self, action: &str) -> Result<T>;
}

impl<T> Status<T> for std::result::Result<T, i32> {
    fn when(self, action: &str) -> Result<T> {
        self.map_err(|code| {
            let name = error_text(code);
            match code {
                CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES => {
                    Error::shortage(format_args!("OpenCL ran out of memory when {action} ({name})"))
                }
                _ => error!(Device, "OpenCL failed when {action} ({name}, {code})"),
            }
        })
    }
}
