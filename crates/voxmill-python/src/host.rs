//! NumPy arrays, types and scalars to and from voxmill's.

use crate::array::PyArray;
use crate::calling::{attempted, unlocked};
use crate::cuda;
use crate::error::{exception, raise};
use crate::formula::PyFormula;
use numpy::{
    PyArray1, PyArrayDescr, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyList, PyTuple};
use voxmill::internal::{BoxTransfer, ExprInternals, Narrowing, RawBytes};
use voxmill::{Array, DType, Device, Expr, Scalar};
use voxmill_base::boxes::{Region, shape_of, whole};

pub fn numpy(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("numpy").map(Bound::unbind))?.bind(py))
}

/// The type that NumPy understands by `description`, in either byte order.
pub fn dtype_from(description: &Bound<'_, PyAny>) -> PyResult<DType> {
    let py = description.py();
    let Ok(descr) = PyArrayDescr::new(py, description) else {
        raise!(py, Type, "{description:?} is not an element type");
    };
    let kind = |dtype: DType| match dtype {
        DType::Bool => b'b',
        _ if dtype.is_float() => b'f',
        _ if dtype.is_complex() => b'c',
        _ if dtype.is_signed_integer() => b'i',
        _ => b'u',
    };
    match DType::real_and_complex()
        .find(|&dtype| (kind(dtype), dtype.size()) == (descr.kind(), descr.itemsize()))
    {
        Some(dtype) => Ok(dtype),
        None => raise!(
            py,
            Type,
            "arrays hold bool, 8- to 64-bit integers, float32, float64, complex64 or complex128, not {descr}"
        ),
    }
}

/// NumPy's conversions drop a mask, and the values under it would then count.
pub fn ensure_unmasked(object: &Bound<'_, PyAny>) -> PyResult<()> {
    let py = object.py();
    let check = |item: &Bound<'_, PyAny>| {
        if item.is_instance_of::<PyUntypedArray>()
            && item.hasattr(pyo3::intern!(py, "mask"))?
            && numpy(py)?.getattr("ma")?.call_method1("is_masked", (item,))?.is_truthy()?
        {
            raise!(py, Type, "voxmill's arrays have no mask: give a masked array's .filled(value)");
        }
        Ok(())
    };
    items_of(object).unwrap_or_else(|| vec![object.clone()]).iter().try_for_each(check)
}

/// NumPy's `asarray`, which here also fetches another library's array from a GPU.
pub fn converted<'py>(
    object: &Bound<'py, PyAny>,
    dtype: Option<DType>,
) -> PyResult<Bound<'py, PyAny>> {
    ensure_unmasked(object)?;
    numpy(object.py())?.call_method1("asarray", (cuda::on_host(object)?, dtype.map(DType::name)))
}

/// A NumPy array's elements, contiguous and in native byte order.
pub struct HostArray<'py> {
    pub shape: Vec<usize>,
    pub dtype: DType,
    pub bytes: Bound<'py, PyArray1<u8>>,
}

impl<'py> HostArray<'py> {
    /// Anything that NumPy makes an array of. Half floats are widened.
    pub fn new(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let (py, numpy) = (object.py(), numpy(object.py())?);
        let array = match converted(object, None) {
            Ok(array) => array.cast_into::<PyUntypedArray>()?,
            Err(cause) if cause.is_instance_of::<pyo3::exceptions::PyValueError>(py) => {
                raise!(py, Value, "cannot make an array: {}", cause.value(py))
            }
            Err(cause) => return Err(cause),
        };
        let dtype = array.dtype().into_any();
        let dtype = if is_half(&dtype) { DType::F32 } else { dtype_from(&dtype)? };
        let contiguous = numpy.call_method1("ascontiguousarray", (&array, dtype.name()))?;
        Ok(Self { shape: array.shape().to_vec(), dtype, bytes: bytes_of(&contiguous)? })
    }

    /// 64-bit floats are narrowed for a device that has none, if they fit.
    pub fn upload_fitted(&self, device: &Device) -> PyResult<Array> {
        if device.has_float64() || self.dtype.float_result() != DType::F64 {
            return self.upload(device);
        }
        let wide = self.upload(&Device::cpu())?;
        unlocked(self.bytes.py(), || wide.fitted_to(device))
    }

    pub fn upload(&self, device: &Device) -> PyResult<Array> {
        self.upload_box(&whole(&self.shape), device)?
            .map_err(|error| exception(self.bytes.py(), &error))
    }

    /// The same for a part, and with voxmill's own error, for a caller that acts on its kind.
    pub fn upload_box(&self, region: &Region, device: &Device) -> PyResult<voxmill::Result<Array>> {
        let bytes = self.bytes.try_readonly()?;
        let (bytes, shape, dtype) = (bytes.as_slice()?, &self.shape[..], self.dtype);
        let upload = |dtype| match shape_of(region) == shape {
            true => Array::from_bytes(device, shape, dtype, bytes),
            false => Array::from_box(device, bytes, (shape, dtype), region),
        };
        // NumPy takes any non-zero byte for true, and Pillow's masks use 255.
        attempted(self.bytes.py(), || {
            if dtype == DType::Bool { upload(DType::U8)?.ne(0).eval() } else { upload(dtype) }
        })
    }
}

pub fn bytes_of<'py>(contiguous: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<u8>>> {
    Ok(contiguous.call_method1("reshape", (-1,))?.call_method1("view", ("uint8",))?.cast_into()?)
}

/// An `Array`, or the one within an array of `voxmill.cle`.
pub fn own_array<'py>(object: &Bound<'py, PyAny>) -> Option<Bound<'py, PyArray>> {
    object.cast().ok().cloned().or_else(|| {
        object.getattr_opt(pyo3::intern!(object.py(), "_voxmill_array")).ok()??.cast_into().ok()
    })
}

/// An `Array` as it is, a list of them stacked, or anything else copied to `device`.
pub fn array_from(object: &Bound<'_, PyAny>, device: &Device) -> PyResult<Array> {
    match own_array(object) {
        Some(array) => Ok(array.get().0.clone()),
        None => match items_of(object).filter(|items| items.iter().any(is_on_device)) {
            Some(items) => {
                // One level only, since a list may hold itself.
                let array = |item: &Bound<'_, PyAny>| match item.cast::<PyArray>() {
                    Ok(array) => Ok(array.get().0.clone()),
                    Err(_) => copied_to(item, device),
                };
                let arrays = items.iter().map(array).collect::<PyResult<Vec<_>>>()?;
                unlocked(object.py(), || voxmill::stack(arrays).run())
            }
            None => copied_to(object, device),
        },
    }
}

fn is_on_device(item: &Bound<'_, PyAny>) -> bool {
    let is_plain = item.is_instance_of::<PyFloat>()
        || item.is_instance_of::<PyInt>()
        || item.is_instance_of::<PyList>();
    !is_plain && (item.is_instance_of::<PyArray>() || matches!(cuda::gpu_of(item), Ok(Some(_))))
}

/// Another library's array, or anything that NumPy makes one of.
fn copied_to(object: &Bound<'_, PyAny>, device: &Device) -> PyResult<Array> {
    match cuda::imported(object, device)? {
        Some(array) => Ok(array),
        None => HostArray::new(object)?.upload_fitted(device),
    }
}

/// The items of a list or a tuple.
pub fn items_of<'py>(object: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, PyAny>>> {
    let is_listed = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
    is_listed.then(|| object.extract().ok()).flatten()
}

/// A Python or NumPy number, with the type of a NumPy one; `None` for anything else.
pub fn number_from(object: &Bound<'_, PyAny>) -> PyResult<Option<(Scalar, Option<DType>)>> {
    let py = object.py();
    let is_plain = object.is_exact_instance_of::<PyFloat>() || object.is_instance_of::<PyInt>();
    if !is_plain && object.is_instance(&numpy(py)?.getattr("generic")?)? {
        let (item, dtype) =
            (object.call_method0("item")?, dtype_from(&object.getattr("dtype")?).ok());
        let is_number = item.is_instance_of::<PyFloat>()
            || item.is_instance_of::<PyInt>()
            || item.is_instance_of::<PyComplex>();
        return Ok(if is_number {
            number_from(&item)?.map(|number| (number.0, dtype))
        } else {
            None
        });
    }
    let value = if let Ok(truth) = object.cast::<PyBool>() {
        Scalar::Bool(truth.is_true())
    } else if object.is_instance_of::<PyInt>() {
        let Ok(whole) = object.extract() else {
            raise!(py, Overflow, "{object} is too large an integer")
        };
        Scalar::Int(whole)
    } else if let Ok(real) = object.cast::<PyFloat>() {
        Scalar::Float(real.value())
    } else if let Ok(complex) = object.cast::<PyComplex>() {
        Scalar::Complex(complex.real(), complex.imag())
    } else {
        return Ok(None);
    };
    Ok(Some((value, None)))
}

/// One number, or a sequence of them.
pub fn numbers_from(object: &Bound<'_, PyAny>) -> PyResult<Vec<Scalar>> {
    let number = |item: &Bound<'_, PyAny>| match number_from(item)? {
        Some((number, _)) => Ok(number),
        None => raise!(
            object.py(),
            Type,
            "expected a number or a sequence of numbers, not {}",
            object.repr()?
        ),
    };
    match object.len().and_then(|_| object.try_iter()) {
        Ok(items) => items.map(|item| number(&item?)).collect(),
        Err(_) => Ok(vec![number(object)?]),
    }
}

/// Whether NumPy takes `description` for float16.
pub fn is_half(description: &Bound<'_, PyAny>) -> bool {
    PyArrayDescr::new(description.py(), description)
        .is_ok_and(|it| (it.kind(), it.itemsize()) == (b'f', 2))
}

/// A number or an array as part of an expression on `device`.
pub fn operand_from(object: &Bound<'_, PyAny>, device: &Device) -> PyResult<Expr> {
    if let Ok(formula) = object.cast::<PyFormula>() {
        return Ok(formula.get().expr.clone());
    }
    Ok(match number_from(object)? {
        Some((value, Some(dtype))) => Expr::typed(value, dtype),
        Some((value, None)) => value.into(),
        None => array_from(object, device)?.into(),
    })
}

/// The same for a value that goes into an array of `dtype`.
pub fn assigned_from(object: &Bound<'_, PyAny>, device: &Device, dtype: DType) -> PyResult<Expr> {
    // Converted on the host, a list's integers must fit, and its floats need no float64 on the device.
    let is_list = object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>();
    if is_list
        || matches!(dtype, DType::F32 | DType::C64) && object.is_instance_of::<PyUntypedArray>()
    {
        let numpy = numpy(object.py())?;
        if !dtype.is_complex() && numpy.call_method1("iscomplexobj", (object,))?.is_truthy()? {
            raise!(
                object.py(),
                Type,
                "{dtype} cannot hold complex numbers: take their real part or abs first"
            );
        }
        return operand_from(&converted(object, Some(dtype))?, device);
    }
    operand_from(object, device)
}

pub fn number_object(py: Python<'_>, number: Scalar) -> PyResult<Bound<'_, PyAny>> {
    match number {
        Scalar::Bool(truth) => truth.into_bound_py_any(py),
        Scalar::Int(whole) => whole.into_bound_py_any(py),
        Scalar::Complex(real, imaginary) => {
            Ok(PyComplex::from_doubles(py, real, imaginary).into_any())
        }
        real => real.to_f64().into_bound_py_any(py),
    }
}
