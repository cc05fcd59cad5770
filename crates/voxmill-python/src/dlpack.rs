//! DLPack's capsules, for arrays in CUDA's memory. NumPy handles those on the host.

use crate::error::raise;
use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};
use std::ffi::{CStr, c_void};
use std::ptr::null;
use voxmill::DType;
use voxmill_core::internal::{CudaCopy, CudaElement, Strided};

pub const HOST: i32 = 1;
pub const CUDA: i32 = 2;
pub const PINNED_HOST: [i32; 2] = [3, 11];
pub const CUDA_MANAGED: i32 = 13;

const PLAIN: &CStr = c"dltensor";
const VERSIONED: &CStr = c"dltensor_versioned";
const VERSION: [u32; 2] = [1, 0];
const IS_COPIED: u64 = 2;
const FLOAT: u8 = 2;
const BFLOAT: u8 = 4;

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: usize,
    device: [i32; 2],
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

type Deleter = unsafe extern "C" fn(*mut c_void);

/// `DLManagedTensor`.
#[repr(C)]
struct Plain {
    tensor: Tensor,
    context: *const c_void,
    deleter: Option<Deleter>,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *const c_void,
    deleter: Option<Deleter>,
    flags: u64,
    tensor: Tensor,
}

fn code_of(dtype: DType) -> u8 {
    match dtype {
        DType::Bool => 6,
        _ if dtype.is_float() => FLOAT,
        _ if dtype.is_complex() => 5,
        _ if dtype.is_signed_integer() => 0,
        _ => 1,
    }
}

/// The strides of row-major order.
pub fn dense_strides(shape: &[usize]) -> Vec<isize> {
    let product = |sizes: &[usize]| sizes.iter().fold(1usize, |all, &it| all.saturating_mul(it));
    (1..=shape.len()).map(|axis| product(&shape[axis..]) as isize).collect()
}

/// Asks for an array's capsule, which makes `stream` wait for the array's pending work. The memory
/// lasts as long as the capsule, which is left unused and so frees it.
pub fn request<'py>(
    object: &Bound<'py, PyAny>,
    stream: usize,
) -> PyResult<(Bound<'py, PyAny>, Strided, CudaElement)> {
    let py = object.py();
    let options = [("stream", stream)].into_py_dict(py)?;
    options.set_item("max_version", (VERSION[0], VERSION[1]))?;
    let capsule = match object.call_method("__dlpack__", (), Some(&options)) {
        Err(cause) if cause.is_instance_of::<PyTypeError>(py) => {
            options.del_item("max_version")?;
            object.call_method("__dlpack__", (), Some(&options))?
        }
        capsule => capsule?,
    };
    let pointer = |name| capsule.cast::<PyCapsule>().ok()?.pointer_checked(Some(name)).ok();
    // SAFETY: a capsule of either name points to that struct. Every version starts with its number.
    let tensor = unsafe {
        match (pointer(VERSIONED), pointer(PLAIN)) {
            (Some(it), _) if it.cast::<u32>().read() == VERSION[0] => {
                &it.cast::<Versioned>().as_ref().tensor
            }
            (_, Some(it)) => &it.cast::<Plain>().as_ref().tensor,
            _ => raise!(py, Type, "__dlpack__ gave {capsule}, which is no tensor of DLPack 1"),
        }
    };
    let (code, bits) = (tensor.code, usize::from(tensor.bits));
    let own = DType::real_and_complex().find(|&it| (code_of(it), it.size() * 8) == (code, bits));
    let element = match (own, code, bits, tensor.lanes) {
        (Some(dtype), _, _, 1) => CudaElement::Plain(dtype),
        (_, FLOAT, 16, 1) => CudaElement::Half,
        (_, BFLOAT, ..) => raise!(py, Type, "arrays do not hold bfloat16: convert it to float32"),
        _ => raise!(py, Type, "arrays do not hold DLPack's type {code} of {bits} bits"),
    };
    // SAFETY: the shape, and the strides if there are any, have an entry for each axis.
    let entries =
        |list: *const i64| (0..tensor.ndim).map(move |at| unsafe { *list.offset(at as _) });
    let shape: Vec<_> = entries(tensor.shape).map(|it| it as usize).collect();
    // CuPy divides a negative stride by the element's size as if it had no sign.
    let item = bits / 8;
    let signed = |stride: i64| (stride.wrapping_mul(item as i64) / item as i64) as isize;
    let strides = match tensor.strides.is_null() {
        true => dense_strides(&shape),
        false => entries(tensor.strides).map(signed).collect(),
    };
    let address = (tensor.data as u64).wrapping_add(tensor.byte_offset);
    Ok((capsule, Strided { address, item, shape, strides }, element))
}

/// A managed tensor, followed by what it points to.
#[repr(C)]
struct Export<M> {
    managed: M,
    _lists: [Vec<i64>; 2],
    _copy: CudaCopy,
}

/// A capsule that owns `copy`.
pub fn capsule<'py>(
    py: Python<'py>,
    copy: CudaCopy,
    (shape, dtype): (&[usize], DType),
    ordinal: i32,
    is_versioned: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let lists: [Vec<i64>; 2] = [
        shape.iter().map(|&it| it as i64).collect(),
        dense_strides(shape).iter().map(|&it| it as i64).collect(),
    ];
    let tensor = Tensor {
        data: copy.address as usize,
        device: [CUDA, ordinal],
        ndim: shape.len() as i32,
        code: code_of(dtype),
        bits: (dtype.size() * 8) as u8,
        lanes: 1,
        shape: lists[0].as_ptr(),
        strides: lists[1].as_ptr(),
        byte_offset: 0,
    };
    let context = null();
    if is_versioned {
        let deleter = Some(delete::<Versioned> as Deleter);
        let managed = Versioned { version: VERSION, context, deleter, flags: IS_COPIED, tensor };
        return wrap(py, Export { managed, _lists: lists, _copy: copy }, VERSIONED);
    }
    let managed = Plain { tensor, context, deleter: Some(delete::<Plain>) };
    wrap(py, Export { managed, _lists: lists, _copy: copy }, PLAIN)
}

fn wrap<'py, M>(
    py: Python<'py>,
    export: Export<M>,
    name: &'static CStr,
) -> PyResult<Bound<'py, PyAny>> {
    let export = Box::into_raw(Box::new(export)).cast();
    // SAFETY: the name outlives the capsule, which owns the box unless it could not be made.
    unsafe {
        let capsule = ffi::PyCapsule_New(export, name.as_ptr(), Some(delete_unused::<M>));
        Bound::from_owned_ptr_or_err(py, capsule).inspect_err(|_| delete::<M>(export))
    }
}

/// A consumer calls this from any thread, with or without the GIL.
unsafe extern "C" fn delete<M>(managed: *mut c_void) {
    // SAFETY: the managed tensor is the first field of a boxed export, and is deleted once.
    drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
}

/// A consumer that takes the tensor renames the capsule.
unsafe extern "C" fn delete_unused<M>(capsule: *mut ffi::PyObject) {
    for name in [PLAIN, VERSIONED].map(CStr::as_ptr) {
        // SAFETY: Python passes the capsule, which still owns its export if it has its first name.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, name) != 0 {
                delete::<M>(ffi::PyCapsule_GetPointer(capsule, name));
            }
        }
    }
}
