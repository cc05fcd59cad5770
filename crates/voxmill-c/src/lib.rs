//! voxmill's C interface. `include/voxmill.h` is generated from this crate, comments included.
//!
//! Every exported function runs inside [`error::guarded`], and trusts its caller for one thing: a
//! pointer that is neither NULL nor a handle leads to as much memory as the call says.

#![allow(non_camel_case_types)]

mod argument;
mod array;
mod calibration;
mod coercion;
mod constants;
mod device;
mod error;
mod file;
mod handle;
mod host;
mod kernel;
mod operation;
mod options;
mod pipeline;
mod pointer;
mod table;
mod value;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn vxm_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
