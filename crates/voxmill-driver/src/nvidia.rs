//! Finds NVIDIA's OpenCL driver where no `.icd` file announces it, as in most GPU containers.

use crate::handle::Raw;
use libloading::Library;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

pub(crate) const LIBRARY: &str = "libnvidia-opencl.so.1";

type GetAddress = unsafe extern "C" fn(*const c_char) -> *mut c_void;
type GetPlatforms = unsafe extern "C" fn(u32, *mut Raw, *mut u32) -> i32;

fn open() -> Option<&'static Library> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    // SAFETY: this is the library that the OpenCL loader would open if an `.icd` file named it.
    let library = unsafe { Library::new(LIBRARY) }.ok()?;
    // Platforms point into the library, so it is never unloaded.
    Some(Box::leak(Box::new(library)))
}

pub(crate) fn is_installed() -> bool {
    open().is_some()
}

/// The driver's platforms. The ordinary loader dispatches on them like on its own.
pub(crate) fn platforms() -> Option<Vec<Raw>> {
    let library = open()?;
    // SAFETY: both signatures are those of the `cl_khr_icd` extension, the address is checked for
    // null, and the list has room for the count that is passed.
    unsafe {
        let get_address = library.get::<GetAddress>(b"clGetExtensionFunctionAddress\0").ok()?;
        let address = get_address(c"clIcdGetPlatformIDsKHR".as_ptr());
        let get_platforms = std::mem::transmute::<*mut c_void, Option<GetPlatforms>>(address)?;
        let mut count = 0;
        if get_platforms(0, null_mut(), &mut count) != 0 {
            return None;
        }
        let mut platforms = vec![null_mut(); count as usize];
        (get_platforms(count, platforms.as_mut_ptr(), null_mut()) == 0).then_some(platforms)
    }
}
