//! Formulas as text. One parser reads each syntax, whose operators and functions are operations.

mod c;
mod parser;
mod python;
mod syntax;

pub use c::parse_c;
pub use python::parse;
