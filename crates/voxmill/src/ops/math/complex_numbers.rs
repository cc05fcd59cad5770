//! The parts of complex numbers, under NumPy's names. In Rust, the methods of the same names fuse.

use super::pointwise::pointwise;
use crate::registry::Out;
use crate::{Expr, Result};
use voxmill_macros::operation;

pointwise! { complex;
    /// A copy of each element's real part. An array's own `real` is a view.
    ///
    /// Returns a real array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.real([1 + 2j, 3 - 4j]))
    /// [1. 3.]
    /// ```
    ///
    /// See also `imag` and `absolute`.
    real(val: "The operand.") => val.real();

    /// A copy of each element's imaginary part, which is 0 for a real one. An array's own `imag` is
    /// a view.
    ///
    /// Returns a real array of the operand's shape.
    ///
    /// ```pycon
    /// >>> print(vm.imag([1 + 2j, 3 - 4j]))
    /// [ 2. -4.]
    /// ```
    ///
    /// See also `real` and `angle`.
    imag(val: "The operand.") => val.imag();

    /// Each element with the sign of its imaginary part changed.
    ///
    /// Returns an array of the operand's shape and type, except that bool gives int8.
    ///
    /// ```pycon
    /// >>> print(vm.conjugate([1 + 2j, 3 - 4j]))
    /// [1.-2.j 3.+4.j]
    /// ```
    ///
    /// See also `imag` and `angle`.
    conjugate(x: "The operand.") => super::arithmetic::bool_as_int8(x)?.conj();
}

/// Each element's angle from the positive real axis, from -π to π.
///
/// Returns the angles, as float32 unless the operand is float64 or complex128.
///
/// ```pycon
/// >>> print(vm.angle([1, 1j, -1], deg=True).round())
/// [  0.  90. 180.]
/// ```
///
/// See also `absolute` and `arctan2`.
#[operation(reach = Pointwise)]
pub fn angle(
    /// The operand.
    #[param(complex)]
    z: Expr,
    /// Whether the angle is in degrees instead of radians.
    #[param(default = false)]
    deg: bool,
    #[param(keyword)] out: Out,
) -> Result<Expr> {
    Ok(if deg { z.angle() * 1f64.to_degrees() } else { z.angle() })
}
