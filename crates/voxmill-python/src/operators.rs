//! Python's operators on `Array`.

// The wrappers that PyO3 generates count as this file's code when they come through a macro.
#![allow(unsafe_op_in_unsafe_fn)]

use crate::array::PyArray;
use crate::error::{raise, unlocked};
use crate::host::operand_from;
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use pyo3::types::PyString;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Rem, Sub};
use voxmill::{Array, DType, Expr};

type Formula = fn(Expr, Expr) -> Expr;

/// An operator's other side. What cannot be one is left to Python, so `a == None` is false.
struct Other<'py>(Bound<'py, PyAny>);

impl<'py> FromPyObject<'_, 'py> for Other<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let is_numeric = ["__array__", "__float__", "__len__"]
            .iter()
            .any(|name| object.hasattr(name).unwrap_or(false));
        if !is_numeric || object.is_instance_of::<PyString>() {
            raise!(object.py(), Type, "not an array or a number");
        }
        Ok(Self(object.to_owned()))
    }
}

impl PyArray {
    fn combined(&self, other: &Other, formula: Formula) -> PyResult<Self> {
        let operand = operand_from(&other.0, self.0.device())?;
        unlocked(other.0.py(), || formula((&self.0).into(), operand).eval()).map(Self)
    }

    /// As in NumPy, a result may narrow to the array's type, but not change to a lower kind.
    fn update(&self, other: &Other, formula: Formula) -> PyResult<()> {
        let kind = |array: &Array| {
            (
                array.dtype().is_float(),
                array.dtype().is_signed_integer(),
                array.dtype() != DType::Bool,
            )
        };
        let (py, result) = (other.0.py(), self.combined(other, formula)?.0);
        if kind(&result) > kind(&self.0) {
            raise!(
                py,
                Type,
                "a {} result cannot update a {} array in place",
                result.dtype(),
                self.0.dtype()
            );
        }
        unlocked(py, || self.0.store(&result))
    }
}

macro_rules! binary_operators {
    ($($plain:ident $reflected:ident $in_place:ident => $formula:path,)+) => {
        #[pymethods]
        impl PyArray {$(
            fn $plain(&self, other: Other) -> PyResult<Self> {
                self.combined(&other, $formula)
            }

            fn $reflected(&self, other: Other) -> PyResult<Self> {
                self.combined(&other, |own, other| $formula(other, own))
            }

            fn $in_place(&self, other: Other) -> PyResult<()> {
                self.update(&other, $formula)
            }
        )+}
    };
}

binary_operators! {
    __add__ __radd__ __iadd__ => Add::add,
    __sub__ __rsub__ __isub__ => Sub::sub,
    __mul__ __rmul__ __imul__ => Mul::mul,
    __truediv__ __rtruediv__ __itruediv__ => Div::div,
    __floordiv__ __rfloordiv__ __ifloordiv__ => Expr::floor_divide,
    __mod__ __rmod__ __imod__ => Rem::rem,
    __and__ __rand__ __iand__ => BitAnd::bitand,
    __or__ __ror__ __ior__ => BitOr::bitor,
    __xor__ __rxor__ __ixor__ => BitXor::bitxor,
}

#[pymethods]
impl PyArray {
    fn __pow__(&self, other: Other, _modulus: NoModulus) -> PyResult<Self> {
        self.combined(&other, Expr::pow)
    }

    fn __rpow__(&self, other: Other, _modulus: NoModulus) -> PyResult<Self> {
        self.combined(&other, |own, other| other.pow(own))
    }

    fn __ipow__(&self, other: Other, _modulus: NoModulus) -> PyResult<()> {
        self.update(&other, Expr::pow)
    }

    fn __richcmp__(&self, other: Other, op: CompareOp) -> PyResult<Self> {
        let formula: Formula = match op {
            CompareOp::Lt => Expr::lt,
            CompareOp::Le => Expr::le,
            CompareOp::Eq => Expr::eq,
            CompareOp::Ne => Expr::ne,
            CompareOp::Gt => Expr::gt,
            CompareOp::Ge => Expr::ge,
        };
        self.combined(&other, formula)
    }

    fn __neg__(&self, py: Python<'_>) -> PyResult<Self> {
        unlocked(py, || (-&self.0).eval()).map(Self)
    }

    fn __abs__(&self, py: Python<'_>) -> PyResult<Self> {
        unlocked(py, || self.0.abs().eval()).map(Self)
    }

    fn __invert__(&self, py: Python<'_>) -> PyResult<Self> {
        unlocked(py, || (!&self.0).eval()).map(Self)
    }
}

/// Only `None` extracts, so that three-argument `pow` is refused.
type NoModulus<'py> = Bound<'py, pyo3::types::PyNone>;
