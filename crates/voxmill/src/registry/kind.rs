//! What a parameter takes, and checking a value against it.

use super::Value;
use crate::{DType, ErrorKind, Scalar};

/// The form of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Array,
    /// A destination array, or nothing.
    Out,
    /// An array or a number.
    Operand,
    Bool,
    Integer,
    Real,
    /// A bool, an integer or a real, kept exact.
    Number,
    Choice(&'static [&'static str]),
    /// An element type, by its name.
    DType,
    Table,
    /// Any text, such as a column's name.
    Text,
    /// A file's path.
    File,
    Optional(&'static Kind),
    List(&'static Kind),
    Pair(&'static Kind),
    Either(&'static Kind, &'static Kind),
}

/// The values that a parameter's numbers may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bounds {
    Any,
    Finite,
    NonNegative,
    Positive,
    /// From the first to the second.
    Within(usize, usize),
}

impl Bounds {
    fn holds(self, number: f64) -> bool {
        match self {
            Self::Any => true,
            Self::Finite => number.is_finite(),
            Self::NonNegative => number.is_finite() && number >= 0.0,
            Self::Positive => number.is_finite() && number > 0.0,
            Self::Within(least, most) => (least as f64..=most as f64).contains(&number),
        }
    }
}

impl Kind {
    /// Whether the value's type or its content is wrong, if either is.
    pub(super) fn check(self, value: &Value, bounds: Bounds) -> Result<(), ErrorKind> {
        let require = |holds: bool| if holds { Ok(()) } else { Err(ErrorKind::Value) };
        match (self, value) {
            (Self::Out | Self::Optional(_), Value::None)
            | (Self::Array | Self::Out | Self::Operand, Value::Array(_))
            | (Self::Operand, Value::Operand(_) | Value::Number(_))
            | (Self::File, Value::Path(_) | Value::Loaded(..))
            | (Self::Text, Value::Text(_))
            | (Self::Table, Value::Table(_)) => Ok(()),
            (Self::Bool, Value::Number(number)) => require(matches!(number.to_i128(), Some(0 | 1))),
            (Self::DType, Value::Text(text)) => require(DType::named(text).is_some()),
            (Self::Integer, Value::Number(Scalar::Float(_) | Scalar::Complex(..))) => {
                Err(ErrorKind::Type)
            }
            (Self::Integer, Value::Number(number)) => {
                let fits = number.to_i128().is_some_and(|whole| i64::try_from(whole).is_ok());
                require(fits && bounds.holds(number.to_f64()))
            }
            (Self::Real | Self::Number, Value::Number(number)) => {
                require(bounds.holds(number.to_f64()))
            }
            (Self::Choice(names), Value::Text(text)) => require(names.contains(&text.as_str())),
            (Self::Optional(inner), _) => inner.check(value, bounds),
            (Self::Pair(_), Value::List(items)) if items.len() != 2 => Err(ErrorKind::Value),
            (Self::List(item) | Self::Pair(item), Value::List(items)) => {
                items.iter().try_for_each(|value| item.check(value, bounds))
            }
            (Self::Either(first, second), _) => match first.check(value, bounds) {
                Err(ErrorKind::Type) => second.check(value, bounds),
                decided => decided,
            },
            _ => Err(ErrorKind::Type),
        }
    }

    pub(super) fn describe(self, bounds: Bounds) -> String {
        let number = |noun: &str| match bounds {
            Bounds::Any => format!("a {noun}"),
            Bounds::Finite if self == Self::Integer => format!("a {noun}"),
            Bounds::Finite => format!("a finite {noun}"),
            Bounds::NonNegative => format!("a {noun} of at least 0"),
            Bounds::Positive => format!("a {noun} above 0"),
            Bounds::Within(least, most) => format!("a {noun} from {least} to {most}"),
        };
        match self {
            Self::Array | Self::Out => "an array".into(),
            Self::Operand => "an array or a number".into(),
            Self::Bool => "true or false".into(),
            Self::DType => "an element type".into(),
            Self::Integer => number("whole number"),
            Self::Real | Self::Number => number("number"),
            Self::Choice(names) => format!("one of {}", names.join(", ")),
            Self::Table => "a table".into(),
            Self::Text => "text".into(),
            Self::File => "a file's name".into(),
            Self::Optional(inner) => inner.describe(bounds),
            Self::List(item) => format!("a list, each {}", item.describe(bounds)),
            Self::Pair(item) => format!("a pair, each {}", item.describe(bounds)),
            Self::Either(one, Self::List(item)) if one == *item => {
                format!("{}, or a list of them", one.describe(bounds))
            }
            Self::Either(one, Self::Either(Self::List(item), Self::List(Self::List(_))))
                if one == *item =>
            {
                format!("{}, a list of them, or a list of such lists", one.describe(bounds))
            }
            Self::Either(first, second) => {
                format!("{}, or {}", first.describe(bounds), second.describe(bounds))
            }
        }
    }

    /// The names that the value, or a part of it, may be.
    pub fn words<'a>(self) -> Vec<&'a str> {
        match self {
            Self::Choice(names) => names.to_vec(),
            Self::DType => DType::real_and_complex().map(DType::name).collect(),
            Self::Optional(inner) | Self::List(inner) | Self::Pair(inner) => inner.words(),
            Self::Either(first, second) => [first.words(), second.words()].concat(),
            _ => Vec::new(),
        }
    }

    /// Whether a front end should read the value as an array.
    pub fn takes_array(self) -> bool {
        matches!(self, Self::Array | Self::Out | Self::Optional(Self::Array)) || self.is_operand()
    }

    /// Whether a front end should read the value as a table.
    pub fn takes_table(self) -> bool {
        matches!(self, Self::Table | Self::Optional(Self::Table))
    }

    /// Whether the value, or its items, may be any text.
    pub(crate) fn takes_text(self) -> bool {
        match self {
            Self::Optional(inner) | Self::List(inner) | Self::Either(inner, _) => {
                inner.takes_text()
            }
            other => other == Self::Text,
        }
    }

    /// Whether a front end should read the value as a path.
    pub fn takes_file(self) -> bool {
        matches!(self, Self::File | Self::Optional(Self::File))
    }

    /// Whether the value may be part of a formula.
    pub fn is_operand(self) -> bool {
        matches!(self, Self::Operand | Self::Optional(Self::Operand))
    }
}
