//! Python objects as a kernel's arguments, with the classes that only kernels take.

use crate::error::raise;
use crate::host::{self, HostArray, number_from};
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMemoryView};
use voxmill::internal::DynamicArgument;
use voxmill::{Address, Argument, Array, DType, Device, Sampler};

const ADDRESSES: [(&str, Address); 4] = [
    ("clamp_to_edge", Address::ClampToEdge),
    ("clamp", Address::Clamp),
    ("repeat", Address::Repeat),
    ("mirrored_repeat", Address::MirroredRepeat),
];

/// An argument for a kernel's `sampler_t`.
///
/// `address` is "clamp_to_edge", "clamp" (zero outside), "repeat" or "mirrored_repeat". With `linear`
/// it interpolates, and with `normalized` positions run from 0 to 1.
#[pyclass(name = "Sampler", module = "voxmill", frozen)]
pub struct PySampler(Sampler);

#[pymethods]
impl PySampler {
    #[new]
    #[pyo3(signature = (address="clamp_to_edge", *, linear=false, normalized=false))]
    fn new(py: Python<'_>, address: &str, linear: bool, normalized: bool) -> PyResult<Self> {
        let Some(&(_, found)) = ADDRESSES.iter().find(|known| known.0 == address) else {
            raise!(
                py,
                Value,
                "address is {address:?}, and must be one of {}",
                ADDRESSES.map(|it| it.0).join(", ")
            );
        };
        Ok(Self(Sampler::default().address(found).linear(linear).normalized(normalized)))
    }

    fn __repr__(&self) -> String {
        let address =
            ADDRESSES.iter().find(|known| known.1 == self.0.address).map_or("", |known| known.0);
        let [linear, normalized] =
            [self.0.linear, self.0.normalized].map(|is_set| if is_set { "True" } else { "False" });
        format!("Sampler({address:?}, linear={linear}, normalized={normalized})")
    }
}

/// An argument for a kernel's `__local` pointer: so many bytes for each work-group.
#[pyclass(name = "LocalMemory", module = "voxmill", frozen)]
pub struct PyLocalMemory(usize);

#[pymethods]
impl PyLocalMemory {
    #[new]
    fn new(py: Python<'_>, nbytes: i64) -> PyResult<Self> {
        match usize::try_from(nbytes) {
            Ok(bytes @ 1..) => Ok(Self(bytes)),
            _ => raise!(py, Value, "nbytes is {nbytes}, and must be at least 1"),
        }
    }

    fn __repr__(&self) -> String {
        format!("LocalMemory({})", self.0)
    }
}

/// A NumPy array, and its copy on the device.
type Copy<'py> = Option<(Bound<'py, PyAny>, Array)>;

pub fn argument_from<'py>(
    value: &Bound<'py, PyAny>,
    device: &Device,
) -> PyResult<(Argument, Copy<'py>)> {
    let py = value.py();
    let argument = if let Some(array) = crate::host::own_array(value) {
        (&array.get().0).into()
    } else if let Ok(sampler) = value.cast::<PySampler>() {
        sampler.get().0.into()
    } else if let Ok(local) = value.cast::<PyLocalMemory>() {
        Argument::local_memory(local.get().0)
    } else if let Some((number, _)) = number_from(value)? {
        Argument::untyped(vec![number])
    } else if let Ok(array) = value.cast::<PyUntypedArray>() {
        // Records go as their bytes, along a new last axis.
        let host = match array.dtype().has_fields() {
            true => value.get_item((py.Ellipsis(), py.None()))?.call_method1("view", ("uint8",))?,
            false => value.clone(),
        };
        let elements = HostArray::new(&host)?;
        // Where it cannot be an array, it can still be a vector.
        if elements.dtype == DType::F64
            && !device.has_float64()
            && matches!(elements.shape[..], [..=16])
        {
            return Ok((Argument::untyped(host::numbers_from(value)?), None));
        }
        let copy = elements.upload(device)?;
        return Ok((Argument::from_host(copy.clone()), Some((host, copy))));
    } else if let Ok(view) = PyMemoryView::from(value) {
        Argument::from_bytes(view.call_method0("tobytes")?.cast::<PyBytes>()?.as_bytes())
    } else {
        Argument::untyped(host::numbers_from(value)?)
    };
    Ok((argument, None))
}
