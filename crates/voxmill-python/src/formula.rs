//! Formulas that have not run yet, behind `fuse` and `evaluate`.

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::device::device_of;
use crate::error::{exception, raise};
use crate::host::{array_from, dtype_from, number_from, operand_from};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use voxmill::internal::{ErrorContext, StoreResult, formula};
use voxmill::{Device, Expr};

/// Stands for an array inside a fused function, and records what is done with it.
#[pyclass(name = "Formula", module = "voxmill._native", frozen)]
pub struct PyFormula {
    pub expr: Expr,
    pub device: Device,
}

#[pymethods]
impl PyFormula {
    fn astype(&self, dtype: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(self.with(self.expr.clone().astype(dtype_from(dtype)?)))
    }

    #[pyo3(signature = (*_arguments, **_options))]
    fn __array__(
        &self,
        py: Python<'_>,
        _arguments: &Bound<'_, PyTuple>,
        _options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<()> {
        raise!(py, Type, "only pointwise operations can be part of a fused function")
    }

    fn __bool__(&self, py: Python<'_>) -> PyResult<bool> {
        raise!(py, Type, "a fused function cannot branch on pixels: use voxmill.where, & and |")
    }
}

impl PyFormula {
    pub fn with(&self, expr: Expr) -> Self {
        Self { expr, device: self.device.clone() }
    }
}

/// The arguments with each array replaced by a formula.
#[pyfunction]
pub fn trace<'py>(
    py: Python<'py>,
    arguments: Vec<Bound<'py, PyAny>>,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let device = device_of(py, arguments.iter().cloned())?;
    let traced = |argument: Bound<'py, PyAny>| {
        if argument.is_instance_of::<PyFormula>()
            || number_from(&argument)?.is_some()
            || !argument.hasattr("__array__")?
        {
            return Ok(argument);
        }
        let formula =
            PyFormula { expr: array_from(&argument, &device)?.into(), device: device.clone() };
        Ok(Bound::new(py, formula)?.into_any())
    };
    arguments.into_iter().map(traced).collect()
}

#[pyfunction]
#[pyo3(signature = (text, variables, *, is_c = false))]
pub fn parse_formula(text: &str, variables: &Bound<'_, PyDict>, is_c: bool) -> PyResult<PyFormula> {
    let py = variables.py();
    let device = device_of(py, variables.values())?;
    let named = |(name, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
        Ok((name.extract()?, operand_from(&value, &device)?))
    };
    let variables = variables.iter().map(named).collect::<PyResult<Vec<_>>>()?;
    let parse = if is_c { formula::parse_c } else { formula::parse };
    let expr =
        parse(text, &variables).map_err(|error| exception(py, &error.in_operation("evaluate")))?;
    Ok(PyFormula { expr, device })
}

/// Runs a formula in one pass.
#[pyfunction]
pub fn run_formula(
    py: Python<'_>,
    formula: &PyFormula,
    out: Option<&PyArray>,
) -> PyResult<PyArray> {
    let result = unlocked(py, || {
        let result = formula.expr.eval()?;
        out.map_or(Ok(result.clone()), |out| out.0.store(&result).map(|()| out.0.clone()))
    });
    result.map(PyArray)
}
