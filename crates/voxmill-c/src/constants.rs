//! The enumerations. They are integers, since a Rust enum must never hold a wrong value.

use voxmill::{Address, DType, ErrorKind, Result, Storage};
use voxmill_base::error;

/// What went wrong: `VXM_OK`, or a `VXM_ERROR_` constant.
pub type vxm_code = i32;
/// The type of an array's elements, from `VXM_BOOL` to `VXM_COMPLEX128`.
pub type vxm_dtype = i32;
/// Where an array lives on its device: `VXM_BUFFER` or `VXM_IMAGE`.
pub type vxm_storage = i32;
/// What a value is: a `VXM_KIND_` constant. Each is one bit, so that they also make sets.
pub type vxm_kind = i32;
/// What a kernel reads outside an image: a `VXM_ADDRESS_` constant.
pub type vxm_address = i32;

/// The most axes that an array can have.
pub const VXM_MAX_AXES: usize = 5;

/// Nothing went wrong.
pub const VXM_OK: vxm_code = 0;
/// A value or a shape is not allowed, a pointer is NULL, or a handle has been freed.
pub const VXM_ERROR_VALUE: vxm_code = 1;
/// An argument, a handle or an array's elements are of the wrong kind.
pub const VXM_ERROR_TYPE: vxm_code = 2;
/// A position lies outside an array or a list.
pub const VXM_ERROR_INDEX: vxm_code = 3;
/// An integer does not fit the type that it meets.
pub const VXM_ERROR_OVERFLOW: vxm_code = 4;
/// The device or the host has too little memory.
pub const VXM_ERROR_MEMORY: vxm_code = 5;
/// A device is missing, lacks a feature or failed.
pub const VXM_ERROR_DEVICE: vxm_code = 6;
/// A kernel does not compile.
pub const VXM_ERROR_BUILD: vxm_code = 7;
/// A file or folder does not exist.
pub const VXM_ERROR_NOT_FOUND: vxm_code = 8;
/// The system could not read or write a file.
pub const VXM_ERROR_IO: vxm_code = 9;
/// A file is damaged, or in a format that voxmill does not read.
pub const VXM_ERROR_FORMAT: vxm_code = 10;
/// An image must be cut into tiles, and a step cannot work on those.
pub const VXM_ERROR_TILING: vxm_code = 11;
/// A fault in voxmill itself, which is worth reporting.
pub const VXM_ERROR_INTERNAL: vxm_code = 12;

/// One byte, in which anything but 0 is true.
pub const VXM_BOOL: vxm_dtype = 1;
pub const VXM_UINT8: vxm_dtype = 2;
pub const VXM_INT8: vxm_dtype = 3;
pub const VXM_UINT16: vxm_dtype = 4;
pub const VXM_INT16: vxm_dtype = 5;
pub const VXM_UINT32: vxm_dtype = 6;
pub const VXM_INT32: vxm_dtype = 7;
pub const VXM_UINT64: vxm_dtype = 8;
pub const VXM_INT64: vxm_dtype = 9;
pub const VXM_FLOAT32: vxm_dtype = 10;
pub const VXM_FLOAT64: vxm_dtype = 11;
/// Two floats: the real part, and then the imaginary part.
pub const VXM_COMPLEX64: vxm_dtype = 12;
/// The same with doubles.
pub const VXM_COMPLEX128: vxm_dtype = 13;

/// Linear memory.
pub const VXM_BUFFER: vxm_storage = 0;
/// An OpenCL image, where the device has one for the array's shape and type.
pub const VXM_IMAGE: vxm_storage = 1;

/// No value, as Python's None.
pub const VXM_KIND_NONE: vxm_kind = 1;
pub const VXM_KIND_BOOL: vxm_kind = 2;
pub const VXM_KIND_INTEGER: vxm_kind = 4;
pub const VXM_KIND_REAL: vxm_kind = 8;
pub const VXM_KIND_COMPLEX: vxm_kind = 16;
pub const VXM_KIND_TEXT: vxm_kind = 32;
pub const VXM_KIND_LIST: vxm_kind = 64;
pub const VXM_KIND_ARRAY: vxm_kind = 128;
pub const VXM_KIND_TABLE: vxm_kind = 256;

/// The nearest pixel.
pub const VXM_ADDRESS_CLAMP_TO_EDGE: vxm_address = 0;
/// Zero.
pub const VXM_ADDRESS_CLAMP: vxm_address = 1;
/// The image repeats.
pub const VXM_ADDRESS_REPEAT: vxm_address = 2;
/// The image repeats, mirrored each time.
pub const VXM_ADDRESS_MIRRORED_REPEAT: vxm_address = 3;

const DTYPES: [(vxm_dtype, DType); 13] = [
    (VXM_BOOL, DType::Bool),
    (VXM_UINT8, DType::U8),
    (VXM_INT8, DType::I8),
    (VXM_UINT16, DType::U16),
    (VXM_INT16, DType::I16),
    (VXM_UINT32, DType::U32),
    (VXM_INT32, DType::I32),
    (VXM_UINT64, DType::U64),
    (VXM_INT64, DType::I64),
    (VXM_FLOAT32, DType::F32),
    (VXM_FLOAT64, DType::F64),
    (VXM_COMPLEX64, DType::C64),
    (VXM_COMPLEX128, DType::C128),
];

fn meaning<T: Copy>(number: i32, name: &str, table: &[(i32, T)]) -> Result<T> {
    let found = table.iter().find(|entry| entry.0 == number).map(|entry| entry.1);
    found.ok_or_else(|| error!(Value, "{name} is {number}, which is no vxm_{name}"))
}

pub fn dtype_from(number: vxm_dtype) -> Result<DType> {
    meaning(number, "dtype", &DTYPES)
}

pub fn dtype_number(dtype: DType) -> Result<vxm_dtype> {
    let found = DTYPES.iter().find(|entry| entry.1 == dtype).map(|entry| entry.0);
    found.ok_or_else(|| error!(Type, "C has no constant for {dtype}"))
}

pub fn storage_from(number: vxm_storage) -> Result<Storage> {
    meaning(number, "storage", &[(VXM_BUFFER, Storage::Buffer), (VXM_IMAGE, Storage::Image)])
}

pub fn address_from(number: vxm_address) -> Result<Address> {
    let addresses = [
        (VXM_ADDRESS_CLAMP_TO_EDGE, Address::ClampToEdge),
        (VXM_ADDRESS_CLAMP, Address::Clamp),
        (VXM_ADDRESS_REPEAT, Address::Repeat),
        (VXM_ADDRESS_MIRRORED_REPEAT, Address::MirroredRepeat),
    ];
    meaning(number, "address", &addresses)
}

pub fn code_of(kind: ErrorKind) -> vxm_code {
    match kind {
        ErrorKind::Value => VXM_ERROR_VALUE,
        ErrorKind::Type => VXM_ERROR_TYPE,
        ErrorKind::Index => VXM_ERROR_INDEX,
        ErrorKind::Overflow => VXM_ERROR_OVERFLOW,
        ErrorKind::OutOfMemory => VXM_ERROR_MEMORY,
        ErrorKind::Device => VXM_ERROR_DEVICE,
        ErrorKind::Build => VXM_ERROR_BUILD,
        ErrorKind::NotFound => VXM_ERROR_NOT_FOUND,
        ErrorKind::Io => VXM_ERROR_IO,
        ErrorKind::Format => VXM_ERROR_FORMAT,
        ErrorKind::Tiling => VXM_ERROR_TILING,
        _ => VXM_ERROR_INTERNAL,
    }
}
