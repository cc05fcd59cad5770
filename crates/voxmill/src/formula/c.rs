//! OpenCL C's syntax with every value a float32, as pyclesperanto's `evaluate` takes it.

use super::parser::read;
use super::syntax::{Infix, Syntax, apply};
use crate::internal::ExprInternals;
use crate::ops::cle::numbers::{round_half_away, truncated_remainder};
use crate::{DType, Expr, Result, Scalar};
use std::f64::consts::{E, PI};

const INFIXES: &[Infix] = &[
    ("*", 6, "multiply"),
    ("/", 6, "divide"),
    ("%", 6, "fmod"),
    ("+", 5, "add"),
    ("-", 5, "subtract"),
    ("<=", 4, "less_equal"),
    (">=", 4, "greater_equal"),
    ("<", 4, "less"),
    (">", 4, "greater"),
    ("==", 3, "equal"),
    ("!=", 3, "not_equal"),
    ("&&", 2, "logical_and"),
    ("||", 1, "logical_or"),
];

const C: Syntax = Syntax {
    infixes: INFIXES,
    prefixes: &[
        ("-", Some("negative")),
        ("!", Some("logical_not")),
        ("+", None),
        ("( float )", None),
    ],
    prefix_precedence: 7,
    chaining: None,
    has_conditional: true,
    constants: &[
        ("M_PI", PI),
        ("M_PI_F", PI),
        ("M_E", E),
        ("M_E_F", E),
        ("INFINITY", f64::INFINITY),
        ("NAN", f64::NAN),
    ],
    number: |digits| digits.trim_end_matches(['f', 'F']).parse().map(Scalar::Float).ok(),
    function,
    converted: |value| value.astype(DType::F32),
};

/// Reads a formula in C's syntax. One that names no array has the shape of the first.
pub fn parse_c(text: &str, variables: &[(String, Expr)]) -> Result<Expr> {
    let formula = read(&C, text, variables)?;
    let is_array = |it: &Expr| it.shape().is_ok_and(|shape| !shape.is_empty());
    Ok(match variables.iter().map(|it| &it.1).find(|it| is_array(it)) {
        Some(first) if !is_array(&formula) => first.clone().eq(0).select(formula.clone(), formula),
        _ => formula,
    })
}

fn function(name: &str, arguments: Vec<Expr>) -> Result<Expr> {
    let operation = match (name, &arguments[..]) {
        ("fmod", [x, y]) => return truncated_remainder(x.clone(), y.clone()),
        ("round", [x]) => return round_half_away(x.clone()),
        ("exp10", [x]) => return Ok(Expr::from(10.0).pow(x.clone())),
        ("rsqrt", [x]) => return Ok(Expr::from(1.0) / x.clone().sqrt()),
        ("asin" | "acos" | "atan" | "atan2", _) => &name.replacen('a', "arc", 1),
        ("abs" | "fabs", _) => "absolute",
        ("max" | "fmax", _) => "maximum",
        ("min" | "fmin", _) => "minimum",
        ("pow" | "powr" | "pown", _) => "power",
        ("clamp", _) => "clip",
        _ => name,
    };
    apply(operation, arguments)
}
