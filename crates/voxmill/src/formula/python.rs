//! Python's syntax, with NumPy's types.

use super::parser::read;
use super::syntax::{Infix, Syntax, apply};
use crate::{Expr, Result, Scalar};
use std::f64::consts::{E, PI};

const COMPARISON: u8 = 1;
const PREFIX: u8 = 8;

const INFIXES: &[Infix] = &[
    ("**", PREFIX + 1, "power"),
    ("//", 7, "floor_divide"),
    ("*", 7, "multiply"),
    ("/", 7, "divide"),
    ("%", 7, "remainder"),
    ("+", 6, "add"),
    ("-", 6, "subtract"),
    ("<<", 5, "left_shift"),
    (">>", 5, "right_shift"),
    ("&", 4, "bitwise_and"),
    ("^", 3, "bitwise_xor"),
    ("|", 2, "bitwise_or"),
    ("==", COMPARISON, "equal"),
    ("!=", COMPARISON, "not_equal"),
    ("<=", COMPARISON, "less_equal"),
    (">=", COMPARISON, "greater_equal"),
    ("<", COMPARISON, "less"),
    (">", COMPARISON, "greater"),
];

const PYTHON: Syntax = Syntax {
    infixes: INFIXES,
    prefixes: &[("-", Some("negative")), ("~", Some("invert")), ("+", None)],
    prefix_precedence: PREFIX,
    chaining: Some(COMPARISON),
    has_conditional: false,
    constants: &[("pi", PI), ("e", E), ("inf", f64::INFINITY), ("nan", f64::NAN)],
    number,
    function,
    converted: |value| value,
};

/// Reads a formula in Python's syntax, whose names are looked up in `variables`.
pub fn parse(text: &str, variables: &[(String, Expr)]) -> Result<Expr> {
    read(&PYTHON, text, variables)
}

fn number(digits: &str) -> Option<Scalar> {
    match digits.strip_suffix(['j', 'J']) {
        Some(imaginary) => imaginary.parse().map(|it| Scalar::Complex(0.0, it)).ok(),
        None => digits.parse().map(Scalar::Int).or_else(|_| digits.parse().map(Scalar::Float)).ok(),
    }
}

fn function(name: &str, arguments: Vec<Expr>) -> Result<Expr> {
    match name {
        "abs" => apply("absolute", arguments),
        "conj" => apply("conjugate", arguments),
        other => apply(other, arguments),
    }
}
