//! The few calls of CUDA's driver that sharing memory needs. They come with NVIDIA's display
//! driver, and are loaded on first use.

use crate::handle::Raw;
use libloading::Library;
use std::ffi::{CStr, c_char};
use std::ptr::null;
use std::sync::OnceLock;
use voxmill_base::internal::ErrorContext;
use voxmill_base::{Error, Result, bail};

const OUT_OF_MEMORY: i32 = 2;

pub const NON_BLOCKING: u32 = 1;
pub const PINNED: i32 = 1;
pub const FILE_DESCRIPTOR: i32 = 1;
pub const ON_DEVICE: i32 = 1;
pub const READ_WRITE: i32 = 3;
pub const DEVICE_MEMORY: i32 = 2;
/// An attribute of a pointer.
pub const DEVICE_ORDINAL: i32 = 9;
/// An attribute of a device.
pub const HAS_FILE_DESCRIPTORS: i32 = 103;

/// `CUresult`.
#[must_use]
#[repr(transparent)]
pub struct Outcome(i32);

/// `CUmemLocation`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Location {
    pub kind: i32,
    pub device: i32,
}

/// `CUmemAllocationProp`.
#[repr(C)]
pub struct Allocation {
    pub kind: i32,
    pub handle_types: i32,
    pub location: Location,
    pub unused: [u64; 2],
}

/// `CUmemAccessDesc`.
#[repr(C)]
pub struct Access {
    pub location: Location,
    pub flags: i32,
}

/// The source's or the target's fields of `CUDA_MEMCPY2D`.
#[repr(C)]
#[derive(Default)]
pub struct Rows {
    pub origin: [usize; 2],
    pub memory_type: i32,
    pub host: usize,
    pub address: u64,
    pub array: usize,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct RowCopy {
    pub source: Rows,
    pub target: Rows,
    pub width: usize,
    pub height: usize,
}

macro_rules! functions {
    ($($name:ident = $symbol:ident($($parameter:ty),*);)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> Outcome,)*
            _library: Library,
        }

        fn load() -> Option<Api> {
            // SAFETY: this is NVIDIA's library, and the signatures are those of its `cuda.h`. The
            // table keeps it loaded.
            unsafe {
                let library = Library::new("libcuda.so.1").ok()?;
                Some(Api { $($name: *library.get(stringify!($symbol)).ok()?,)* _library: library })
            }
        }
    };
}

functions! {
    init = cuInit(u32);
    error_name = cuGetErrorName(i32, *mut *const c_char);
    device_count = cuDeviceGetCount(*mut i32);
    device = cuDeviceGet(*mut i32, i32);
    device_uuid = cuDeviceGetUuid_v2(*mut [u8; 16], i32);
    device_attribute = cuDeviceGetAttribute(*mut i32, i32, i32);
    retain_primary_context = cuDevicePrimaryCtxRetain(*mut Raw, i32);
    push_context = cuCtxPushCurrent_v2(Raw);
    pop_context = cuCtxPopCurrent_v2(*mut Raw);
    synchronize_context = cuCtxSynchronize();
    create_stream = cuStreamCreate(*mut Raw, u32);
    synchronize_stream = cuStreamSynchronize(Raw);
    pointer_attribute = cuPointerGetAttribute(*mut i32, i32, u64);
    granularity = cuMemGetAllocationGranularity(*mut usize, *const Allocation, i32);
    create = cuMemCreate(*mut u64, usize, *const Allocation, u64);
    release = cuMemRelease(u64);
    export = cuMemExportToShareableHandle(*mut i32, u64, i32, u64);
    reserve_addresses = cuMemAddressReserve(*mut u64, usize, usize, u64, u64);
    free_addresses = cuMemAddressFree(u64, usize);
    map = cuMemMap(u64, usize, usize, u64, u64);
    unmap = cuMemUnmap(u64, usize);
    set_access = cuMemSetAccess(u64, usize, *const Access, usize);
    allocate = cuMemAlloc_v2(*mut u64, usize);
    free = cuMemFree_v2(u64);
    copy = cuMemcpyDtoDAsync_v2(u64, u64, usize, Raw);
    copy_rows = cuMemcpy2DAsync_v2(*const RowCopy, Raw);
}

/// The started driver, if it is installed and has a device.
pub fn api() -> Option<&'static Api> {
    static API: OnceLock<Option<Api>> = OnceLock::new();
    // SAFETY: the call takes no pointer, and may be repeated.
    API.get_or_init(load).as_ref().filter(|api| unsafe { (api.init)(0) }.is_ok())
}

impl Outcome {
    pub fn is_ok(&self) -> bool {
        self.0 == 0
    }

    /// Turns a failure into an error that says what CUDA was asked to do.
    pub fn when(self, action: &str) -> Result<()> {
        match self.0 {
            0 => Ok(()),
            OUT_OF_MEMORY => {
                Err(Error::shortage(format_args!("CUDA ran out of memory when {action}")))
            }
            code => {
                let name = name_of(code).unwrap_or("unknown");
                bail!(Device, "CUDA failed when {action} ({name}, {code})")
            }
        }
    }
}

fn name_of(code: i32) -> Option<&'static str> {
    let mut name = null();
    // SAFETY: on success, the name is a C string within the library, which stays loaded.
    unsafe { (api()?.error_name)(code, &mut name).is_ok().then(|| CStr::from_ptr(name)) }?
        .to_str()
        .ok()
}
