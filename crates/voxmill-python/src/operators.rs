//! Python's operators on arrays and on formulas.

// The wrappers that PyO3 generates count as this file's code when they come through a macro.
#![allow(unsafe_op_in_unsafe_fn)]

use crate::array::PyArray;
use crate::calling::unlocked;
use crate::error::raise;
use crate::formula::PyFormula;
use crate::host::operand_from;
use pyo3::IntoPyObjectExt;
use pyo3::basic::CompareOp;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyString};
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};
use voxmill::internal::StoreResult;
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
        if !(is_numeric || object.is_instance_of::<PyComplex>())
            || object.is_instance_of::<PyString>()
        {
            raise!(object.py(), Type, "not an array or a number");
        }
        Ok(Self(object.to_owned()))
    }
}

impl PyFormula {
    fn applied(&self, _py: Python<'_>, formula: impl FnOnce(Expr) -> Expr) -> PyResult<Self> {
        Ok(self.with(formula(self.expr.clone())))
    }

    fn combined(&self, other: &Other, formula: Formula) -> PyResult<Self> {
        Ok(self.with(formula(self.expr.clone(), operand_from(&other.0, &self.device)?)))
    }
}

impl PyArray {
    fn applied(&self, py: Python<'_>, formula: impl FnOnce(Expr) -> Expr + Send) -> PyResult<Self> {
        unlocked(py, || formula((&self.0).into()).eval()).map(Self)
    }

    /// An array that meets a formula becomes part of it.
    fn combined<'py>(&self, other: &Other<'py>, formula: Formula) -> PyResult<Bound<'py, PyAny>> {
        let (py, operand) = (other.0.py(), operand_from(&other.0, self.0.device())?);
        match other.0.cast::<PyFormula>() {
            Ok(traced) => {
                traced.get().with(formula((&self.0).into(), operand)).into_bound_py_any(py)
            }
            Err(_) => self.applied(py, |own| formula(own, operand))?.into_bound_py_any(py),
        }
    }

    /// As in NumPy, a result may narrow to the array's type, but not change to a lower kind.
    fn update(&self, other: &Other, formula: Formula) -> PyResult<()> {
        let kind = |array: &Array| {
            (
                array.dtype().is_complex(),
                array.dtype().is_float(),
                array.dtype().is_signed_integer(),
                array.dtype() != DType::Bool,
            )
        };
        let (py, operand) = (other.0.py(), operand_from(&other.0, self.0.device())?);
        let result = self.applied(py, |own| formula(own, operand))?.0;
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

macro_rules! operators {
    ($($plain:ident $reflected:ident $in_place:ident ($($extra:ident)?) => $formula:path,)+) => {
        operators!(@shared PyArray, Bound<'py, PyAny>, $($plain $reflected ($($extra)?) $formula,)+);
        operators!(@shared PyFormula, PyFormula, $($plain $reflected ($($extra)?) $formula,)+);

        #[pymethods]
        impl PyArray {$(
            fn $in_place(&self, other: Other $(, $extra: NoModulus)?) -> PyResult<()> {
                self.update(&other, $formula)
            }
        )+}
    };
    (@shared $class:ident, $result:ty, $($plain:ident $reflected:ident ($($extra:ident)?) $formula:path,)+) => {
        #[pymethods]
        impl $class {
            $(
                fn $plain<'py>(&self, other: Other<'py> $(, $extra: NoModulus)?) -> PyResult<$result> {
                    self.combined(&other, $formula)
                }

                fn $reflected<'py>(&self, other: Other<'py> $(, $extra: NoModulus)?) -> PyResult<$result> {
                    self.combined(&other, |own, other| $formula(other, own))
                }
            )+

            fn __richcmp__<'py>(&self, other: Other<'py>, op: CompareOp) -> PyResult<$result> {
                self.combined(&other, comparison(op))
            }

            fn __neg__(&self, py: Python<'_>) -> PyResult<Self> {
                self.applied(py, Neg::neg)
            }

            fn __pos__(&self, py: Python<'_>) -> PyResult<Self> {
                self.applied(py, |own| own)
            }

            fn __abs__(&self, py: Python<'_>) -> PyResult<Self> {
                self.applied(py, |own| own.abs())
            }

            fn __invert__(&self, py: Python<'_>) -> PyResult<Self> {
                self.applied(py, Not::not)
            }
        }
    };
}

operators! {
    __add__ __radd__ __iadd__ () => Add::add,
    __sub__ __rsub__ __isub__ () => Sub::sub,
    __mul__ __rmul__ __imul__ () => Mul::mul,
    __truediv__ __rtruediv__ __itruediv__ () => Div::div,
    __floordiv__ __rfloordiv__ __ifloordiv__ () => floor_divide,
    __mod__ __rmod__ __imod__ () => Rem::rem,
    __pow__ __rpow__ __ipow__ (_modulus) => power,
    __and__ __rand__ __iand__ () => BitAnd::bitand,
    __or__ __ror__ __ior__ () => BitOr::bitor,
    __xor__ __rxor__ __ixor__ () => BitXor::bitxor,
    __lshift__ __rlshift__ __ilshift__ () => Shl::shl,
    __rshift__ __rrshift__ __irshift__ () => Shr::shr,
}

fn floor_divide(a: Expr, b: Expr) -> Expr {
    a.floor_divide(b)
}

fn power(a: Expr, b: Expr) -> Expr {
    a.pow(b)
}

fn comparison(op: CompareOp) -> Formula {
    match op {
        CompareOp::Lt => |a, b| a.lt(b),
        CompareOp::Le => |a, b| a.le(b),
        CompareOp::Eq => |a, b| a.eq(b),
        CompareOp::Ne => |a, b| a.ne(b),
        CompareOp::Gt => |a, b| a.gt(b),
        CompareOp::Ge => |a, b| a.ge(b),
    }
}

/// Only `None` extracts, so that three-argument `pow` is refused.
type NoModulus<'py> = Bound<'py, pyo3::types::PyNone>;
