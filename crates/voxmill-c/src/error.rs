//! Errors, and the guard that keeps a panic from crossing into C.

use crate::constants::{VXM_ERROR_INTERNAL, VXM_ERROR_VALUE, VXM_OK, code_of, vxm_code};
use crate::handle::{Object, object};
use crate::pointer::c_string;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use voxmill::Result;
use voxmill_base::bail;

/// A failure. A function that can fail returns one, which the caller frees, or NULL for success.
pub struct vxm_error {
    code: vxm_code,
    message: CString,
    log: CString,
}

impl Object for vxm_error {
    const NAME: &'static str = "vxm_error";
}

/// Runs the body of an exported function.
pub fn guarded(work: impl FnOnce() -> Result<()>) -> *mut vxm_error {
    let (code, message, log) = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return std::ptr::null_mut(),
        Ok(Err(error)) => {
            let log = c_string(error.build_log().unwrap_or_default());
            (code_of(error.kind()), error.to_string(), log)
        }
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
            (VXM_ERROR_INTERNAL, format!("a fault in voxmill: {text}"), CString::default())
        }
    };
    vxm_error { code, message: c_string(&message), log }.into_handle()
}

/// The same for one that has a result, which is written only on success.
pub fn giving<T>(
    result: Option<&mut MaybeUninit<T>>,
    work: impl FnOnce() -> Result<T>,
) -> *mut vxm_error {
    guarded(|| {
        let Some(result) = result else { bail!(Value, "result is NULL, and must be an address") };
        result.write(work()?);
        Ok(())
    })
}

/// What went wrong, for a program to act on. For NULL it is `VXM_OK`.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_error_code(error: *const vxm_error) -> vxm_code {
    let otherwise = if error.is_null() { VXM_OK } else { VXM_ERROR_VALUE };
    object(error, "error").map_or(otherwise, |error| error.code)
}

/// What went wrong, for people. It is never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vxm_error_message(error: *const vxm_error) -> *const c_char {
    let otherwise =
        if error.is_null() { c"" } else { c"error has been freed, or was never a vxm_error" };
    object(error, "error").map_or(otherwise.as_ptr(), |error| error.message.as_ptr())
}

/// All that the compiler said about a kernel that does not compile, and otherwise "".
#[unsafe(no_mangle)]
pub extern "C" fn vxm_error_log(error: *const vxm_error) -> *const c_char {
    object(error, "error").map_or(c"".as_ptr(), |error| error.log.as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let number = std::hint::black_box(7);
        let errors = [guarded(|| panic!("plain")), guarded(|| panic!("with\0{number}"))];
        for (error, ending) in errors.into_iter().zip(["plain", "with\u{fffd}7"]) {
            let error = object(error, "error").unwrap();
            assert_eq!(error.code, VXM_ERROR_INTERNAL);
            assert_eq!(error.message.to_str().unwrap(), format!("a fault in voxmill: {ending}"));
        }
    }
}
