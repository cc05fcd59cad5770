//! Pointwise functions under NumPy's names. In Rust, the methods of the same names fuse.

use super::pointwise::{binary, pointwise};
use crate::registry::Out;
use crate::{Expr, Result};

pointwise! {
    /// The square root of each element.
    sqrt(x: "The operand.") => x.sqrt();
    /// The exponential of each element.
    exp(x: "The operand.") => x.exp();
    /// The natural logarithm of each element.
    log(x: "The operand.") => x.log();
    /// The logarithm to base 2 of each element.
    log2(x: "The operand.") => x.log2();
    /// The logarithm to base 10 of each element.
    log10(x: "The operand.") => x.log10();
    /// The sine of each element, in radians.
    sin(x: "The operand.") => x.sin();
    /// The cosine of each element, in radians.
    cos(x: "The operand.") => x.cos();
    /// The tangent of each element, in radians.
    tan(x: "The operand.") => x.tan();
    /// The inverse sine of each element.
    arcsin(x: "The operand.") => x.arcsin();
    /// The inverse cosine of each element.
    arccos(x: "The operand.") => x.arccos();
    /// The inverse tangent of each element.
    arctan(x: "The operand.") => x.arctan();
    /// The hyperbolic tangent of each element.
    tanh(x: "The operand.") => x.tanh();
    /// Each element rounded down.
    floor(x: "The operand.") => x.floor();
    /// Each element rounded up.
    ceil(x: "The operand.") => x.ceil();
    /// Each element rounded toward zero.
    trunc(x: "The operand.") => x.trunc();
    /// Each element rounded to the nearest whole number, or of two the even one.
    rint(x: "The operand.") => x.rint();
    /// Whether each element is NaN.
    isnan(x: "The operand.") => x.isnan();
    /// Each element brought into a range.
    clip(a: "The operand.", a_min: "The least result.", a_max: "The greatest result.")
        => a.maximum(a_min).minimum(a_max);
    /// One operand where a condition holds, and another elsewhere.
    r#where(condition: "Where to take `x`.", x: "The first choice.", y: "The other choice.")
        => condition.select(x, y);
}

binary! { x1, x2:
    /// The lesser of two operands, or NaN if either is.
    minimum => x1.minimum(x2);
    /// The greater of two operands, or NaN if either is.
    maximum => x1.maximum(x2);
    /// The angle of the point whose y is the first operand and whose x is the second.
    arctan2 => x1.arctan2(x2);
    /// The length of the vector of two operands.
    hypot => x1.hypot(x2);
}
