//! Arguments and results whose type is known only at run time.

use crate::internal::{Deferral, ExprInternals};
use crate::{Array, DType, Expr, Scalar, Table};
use std::fmt;

/// An argument or a result.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    None,
    Number(Scalar),
    Text(String),
    Path(std::path::PathBuf),
    /// A file that has been read already.
    Loaded(std::path::PathBuf, std::sync::Arc<[u8]>),
    List(Vec<Value>),
    Array(Array),
    Operand(Expr),
    Table(Table),
}

impl Value {
    /// The first deferred array that it holds.
    pub(super) fn deferred_array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => array.is_deferred().then_some(array),
            Self::List(items) => items.iter().find_map(Self::deferred_array),
            _ => None,
        }
    }

    /// What is complex about the value, in words, if anything is.
    pub(super) fn complex_content(&self) -> Option<String> {
        let dtype = match self {
            Self::Number(number) => return number.is_complex().then(|| number.to_string()),
            Self::List(items) => return items.iter().find_map(Self::complex_content),
            Self::Text(name) => DType::named(name),
            Self::Array(array) => Some(array.dtype()),
            Self::Operand(formula) => formula.complex_type(),
            Self::None | Self::Path(_) | Self::Loaded(..) | Self::Table(_) => None,
        };
        dtype.filter(|dtype| dtype.is_complex()).map(|dtype| dtype.to_string())
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Number(value.into())
    }
}

impl From<i32> for Value {
    fn from(value: i32) -> Self {
        Self::Number(value.into())
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Number(value.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Self::List(items.map(Into::into).into())
    }
}

/// Plain values appear as Python writes them.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        match self {
            Self::None => f.write_str("None"),
            Self::Number(Scalar::Bool(value)) => f.write_str(if *value { "True" } else { "False" }),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Path(path) | Self::Loaded(path, _) => write!(f, "{path:?}"),
            Self::List(items) => {
                let shown: Vec<_> = items.iter().take(SHOWN).map(Self::to_string).collect();
                let end = match items.len() {
                    1 => ",",
                    0..=SHOWN => "",
                    _ => ", ...",
                };
                write!(f, "({}{end})", shown.join(", "))
            }
            Self::Array(_) | Self::Operand(_) => f.write_str("an array"),
            Self::Table(_) => f.write_str("a table"),
        }
    }
}
