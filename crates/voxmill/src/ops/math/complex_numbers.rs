//! The parts of complex numbers, under NumPy's names. In Rust, the methods of the same names fuse.

use super::pointwise::pointwise;
use crate::registry::Out;
use crate::{Expr, Result};
use voxmill_macros::operation;

pointwise! { complex;
    /// A copy of each element's real part. An array's own `real` is a view.
    real(val: "The operand.") => val.real();
    /// A copy of each element's imaginary part, which is 0 for a real one. An array's own `imag` is a view.
    imag(val: "The operand.") => val.imag();
    /// Each element with the sign of its imaginary part changed.
    conjugate(x: "The operand.") => super::arithmetic::counted(x)?.conj();
}

/// Each element's angle from the positive real axis, from -π to π.
///
/// The result is float32, unless the operand is float64 or complex128.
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
