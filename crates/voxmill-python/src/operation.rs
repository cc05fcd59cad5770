//! The registry's operations, described for Python and called from it.

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::device::device_of;
use crate::download::download;
use crate::error::{blame, raise};
use crate::formula::PyFormula;
use crate::host::{array_from, dtype_from, items_of, number_from, number_object, operand_from};
use crate::pipeline::warn;
use crate::table::{table_from, table_object};
use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use voxmill::internal::ExprInternals;
use voxmill::internal::registry::{self, Bounds, Call, Kind, Measure, Operation, Parameter, Value};
use voxmill::{Array, DType, Device, Expr};
use voxmill_base::warning;

/// Deep enough for a list of pairs, and a stop for a list that holds itself.
const MAX_NESTING: usize = 3;

/// The fields of `Parameter` in `_declarations.py`.
type Described = (&'static str, String, Option<String>, bool, String, &'static str);

/// A parameter's form, the words that it may be, the least and the most that its numbers may be,
/// whether that least is itself refused, and whether it is a length.
type Control = (&'static str, Vec<&'static str>, Option<f64>, Option<f64>, bool, bool);

fn control_for(parameter: &Parameter) -> Control {
    fn form(kind: Kind) -> &'static str {
        match kind {
            Kind::Optional(inner) | Kind::Either(inner, _) => form(*inner),
            Kind::Out => "out",
            Kind::Array | Kind::Table => "result",
            Kind::Operand => "operand",
            Kind::Bool => "bool",
            Kind::Integer => "integer",
            Kind::Real | Kind::Number => "real",
            Kind::Choice(_) | Kind::DType => "choice",
            Kind::List(Kind::Choice(_)) => "choices",
            Kind::Text => "text",
            Kind::File => "file",
            Kind::List(_) | Kind::Pair(_) => "list",
        }
    }
    let (least, most) = match parameter.bounds {
        Bounds::Any | Bounds::Finite => (None, None),
        Bounds::NonNegative | Bounds::Positive => (Some(0.0), None),
        Bounds::Within(least, most) => (Some(least as f64), Some(most as f64)),
    };
    let (is_open, is_length) =
        (parameter.bounds == Bounds::Positive, parameter.measure != Measure::Other);
    (form(parameter.kind), parameter.kind.words(), least, most, is_open, is_length)
}

#[pyclass(name = "Operation", module = "voxmill._native", frozen)]
pub struct PyOperation(&'static Operation);

#[pyfunction]
pub fn operations() -> Vec<PyOperation> {
    registry::operations().into_iter().map(PyOperation).collect()
}

#[pyfunction]
pub fn internal_operations() -> Vec<PyOperation> {
    registry::internal_operations().map(PyOperation).collect()
}

#[pymethods]
impl PyOperation {
    #[getter]
    fn name(&self) -> &'static str {
        self.0.name
    }

    #[getter]
    fn family(&self) -> &'static str {
        self.0.family().name
    }

    /// The family's title and summary.
    #[getter]
    fn family_heading(&self) -> (&'static str, &'static str) {
        (self.0.family().title, self.0.family().summary)
    }

    /// The fields of `Documentation` in `_declarations.py`.
    #[getter]
    fn documentation(&self) -> (&'static str, &'static str, &'static str, Vec<&'static str>) {
        let parts = self.0.documentation();
        (parts.description, parts.returns, parts.example, parts.related)
    }

    #[getter]
    fn reach(&self) -> &'static str {
        self.0.reach.describe()
    }

    #[getter]
    fn temporaries(&self) -> Option<usize> {
        self.0.temporaries()
    }

    #[getter]
    fn returns(&self) -> String {
        annotation(self.0.returns, true)
    }

    #[getter]
    fn parameters(&self) -> Vec<Described> {
        let describe = |it: &Parameter| {
            let default = it.default.map(|default| default().to_string());
            (it.name, annotation(it.kind, false), default, it.keyword_only, it.allowed(), it.doc)
        };
        self.0.parameters.iter().map(describe).collect()
    }

    /// What an editor needs of each parameter.
    #[getter]
    fn controls(&self) -> Vec<Control> {
        self.0.parameters.iter().map(control_for).collect()
    }

    /// Takes one argument for each parameter.
    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let placed = self.0.parameters.iter().zip(arguments).filter(|it| !it.0.on_host);
        let device = device_of(py, placed.flat_map(|it| items_of(&it.1).unwrap_or(vec![it.1])))?;
        let (mut call, mut out) = (Call::new(self.0), None);
        for (index, (parameter, argument)) in self.0.parameters.iter().zip(arguments).enumerate() {
            let target = if parameter.on_host { &Device::cpu() } else { &device };
            let value = value_for(parameter.kind, &argument, target).map_err(|cause| {
                blame(py, &format!("{}: {}", self.0.name, parameter.name), cause)
            })?;
            if parameter.kind == Kind::Out && !argument.is_none() {
                out = Some((argument, value.clone()));
            }
            call.set(index, value);
        }
        if arguments.iter().any(|argument| argument.is_instance_of::<PyFormula>()) {
            return PyFormula { expr: unlocked(py, || call.formula())?, device }
                .into_bound_py_any(py);
        }
        let (result, warnings) = unlocked(py, || {
            let (result, warnings) = warning::collected(|| call.run());
            Ok((result?, warnings))
        })?;
        warn(py, &warnings)?;
        match (result, out) {
            (result, None) => object_from(py, result),
            (Value::List(mut results), Some(out)) if !results.is_empty() => {
                let first = through(results.remove(0), out);
                let others = results.into_iter().map(|result| object_from(py, result));
                PyTuple::new(
                    py,
                    std::iter::once(first).chain(others).collect::<PyResult<Vec<_>>>()?,
                )?
                .into_bound_py_any(py)
            }
            (result, Some(out)) => through(result, out),
        }
    }
}

/// The result as `out` asks for it: an array, with the one on the device that was written, or a type.
fn through<'py>(
    result: Value,
    (out, written): (Bound<'py, PyAny>, Value),
) -> PyResult<Bound<'py, PyAny>> {
    let py = out.py();
    match (written, result) {
        (Value::Array(_), _) if out.is_instance_of::<PyArray>() => Ok(out),
        (Value::Array(written), _) => {
            out.set_item(py.Ellipsis(), download(py, &written)?).map(|()| out)
        }
        (_, Value::Array(result)) => {
            let dtype = dtype_from(&out)?;
            object_from(py, Value::Operand(Expr::from(result).rounded_to(dtype)))
        }
        _ => raise!(py, Type, "out is a type, and must be an array for a result on the host"),
    }
}

fn is_array(object: &Bound<'_, PyAny>) -> bool {
    object.is_instance_of::<PyArray>() || object.is_instance_of::<PyUntypedArray>()
}

fn value_for(kind: Kind, argument: &Bound<'_, PyAny>, device: &Device) -> PyResult<Value> {
    Ok(match (kind, argument.cast::<PyUntypedArray>()) {
        _ if argument.is_none() => Value::None,
        (Kind::Out, Ok(host)) => {
            let (shape, dtype) = (host.shape().to_vec(), dtype_from(host.dtype().as_any())?);
            // NumPy widens it on the host.
            let dtype =
                if dtype == DType::F64 && !device.has_float64() { DType::F32 } else { dtype };
            Value::Array(unlocked(argument.py(), || Array::empty(device, &shape, dtype))?)
        }
        // NumPy would take its `dtype` for a type, and nothing would be written to it.
        (Kind::Out, _) if !is_array(argument) && crate::cuda::is_foreign(argument)? => raise!(
            argument.py(),
            Type,
            "another library's array cannot be written: give an Array or a NumPy array"
        ),
        // SciPy's `output=` may be a type.
        (Kind::Out, _) if !is_array(argument) => dtype_from(argument).map(|_| Value::None)?,
        (Kind::DType | Kind::Optional(Kind::DType), _) => dtype_from(argument)?.name().into(),
        _ if kind.takes_file() => match argument.extract() {
            Ok(path) => Value::Path(path),
            Err(_) => {
                raise!(argument.py(), Type, "expected a path, not {}", argument.get_type().name()?)
            }
        },
        _ if kind.takes_table() => Value::Table(table_from(argument)?),
        _ if kind.is_operand() => Value::Operand(operand_from(argument, device)?),
        (Kind::List(Kind::Array), _) => {
            let Ok(items) = argument.try_iter() else {
                raise!(argument.py(), Type, "expected a list, not {}", argument.get_type().name()?)
            };
            Value::List(
                items
                    .map(|it| array_from(&it?, device).map(Value::Array))
                    .collect::<PyResult<_>>()?,
            )
        }
        _ if kind.takes_array() => Value::Array(array_from(argument, device)?),
        _ => plain_value(argument, MAX_NESTING)?,
    })
}

fn plain_value(object: &Bound<'_, PyAny>, nesting: usize) -> PyResult<Value> {
    if let Some((number, _)) = number_from(object)? {
        return Ok(Value::Number(number));
    }
    if let Ok(text) = object.cast::<PyString>() {
        return Ok(Value::Text(text.to_cow()?.into_owned()));
    }
    if object.is_none() {
        return Ok(Value::None);
    }
    if nesting > 0 && is_array(object) {
        return plain_value(
            &object.call_method0("__array__")?.call_method0("tolist")?,
            nesting - 1,
        );
    }
    match object.len().and_then(|_| object.try_iter()) {
        Ok(items) if nesting > 0 => items
            .map(|item| plain_value(&item?, nesting - 1))
            .collect::<PyResult<_>>()
            .map(Value::List),
        _ => {
            raise!(object.py(), Type, "expected numbers or text, not {}", object.get_type().name()?)
        }
    }
}

fn object_from(py: Python<'_>, value: Value) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Value::None => Ok(py.None().into_bound(py)),
        Value::Number(number) => number_object(py, number),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Path(path) | Value::Loaded(path, _) => path.into_bound_py_any(py),
        Value::Array(array) => PyArray(array).into_bound_py_any(py),
        Value::Operand(expr) => PyArray(unlocked(py, || expr.eval())?).into_bound_py_any(py),
        Value::List(items) => {
            let items = items
                .into_iter()
                .map(|item| object_from(py, item))
                .collect::<PyResult<Vec<_>>>()?;
            Ok(PyTuple::new(py, items)?.into_any())
        }
        Value::Table(table) => table_object(py, table),
    }
}

fn annotation(kind: Kind, is_result: bool) -> String {
    let inner = |kind: &Kind| annotation(*kind, is_result);
    match kind {
        Kind::Array | Kind::Operand if is_result => "Array".into(),
        Kind::Array | Kind::Operand => "ArrayLike".into(),
        Kind::Out => "Array | NDArray[Any] | DTypeLike | None".into(),
        Kind::Bool => "bool".into(),
        Kind::DType => "DTypeLike".into(),
        // A union would make every caller narrow it.
        Kind::Either(..) if is_result => "Any".into(),
        Kind::Integer => "int".into(),
        Kind::Real | Kind::Number => "float".into(),
        Kind::Choice(_) | Kind::Text => "str".into(),
        Kind::File => "str | PathLike[str]".into(),
        Kind::Table if !is_result => "Any".into(),
        Kind::Table => "dict[str, NDArray[Any]]".into(),
        Kind::Optional(kind) => format!("{} | None", inner(kind)),
        Kind::List(kind) if is_result => format!("tuple[{}, ...]", inner(kind)),
        Kind::List(kind) => format!("Sequence[{}]", inner(kind)),
        Kind::Pair(kind) => format!("tuple[{0}, {0}]", inner(kind)),
        Kind::Either(first, second) => format!("{} | {}", inner(first), inner(second)),
    }
}
