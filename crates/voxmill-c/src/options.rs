//! Reading the arguments that no operation declares: those of files, pipelines and launches.

use crate::argument::{Entries, entries_from, vxm_arguments};
use voxmill::internal::registry::{Value, suggestion};
use voxmill::{Error, Result, Scalar};
use voxmill_base::{bail, error};

/// Options, of which NULL is none.
pub fn options_from(handle: *const vxm_arguments, name: &str) -> Result<Entries> {
    if handle.is_null() { Ok(Entries::default()) } else { entries_from(handle, name) }
}

/// The error for a name that is none of the `known` ones.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let hint = suggestion(name, known).map(|hint| format!(": {hint}")).unwrap_or_default();
    error!(Value, "there is no {what} called {name:?}{hint}")
}

/// An option's name and value.
#[derive(Clone, Copy)]
pub struct Setting<'a>(pub &'a str, pub &'a Value);

impl<'a> Setting<'a> {
    pub fn text(self) -> Result<&'a str> {
        match self {
            Self(_, Value::Text(text)) => Ok(text),
            Self(name, other) => bail!(Type, "{name} has {other} where it needs text"),
        }
    }

    pub fn number(self) -> Result<Scalar> {
        match self {
            Self(_, Value::Number(number)) => Ok(*number),
            Self(name, other) => bail!(Type, "{name} has {other} where it needs a number"),
        }
    }

    pub fn real(self) -> Result<f64> {
        match self.number()? {
            number if number.is_complex() => {
                bail!(Type, "{} has {number}, and must be real", self.0)
            }
            number => Ok(number.to_f64()),
        }
    }

    pub fn integer<T: TryFrom<i128>>(self) -> Result<T> {
        let (name, number) = (self.0, self.number()?);
        let Some(whole) = number.to_i128() else {
            bail!(Type, "{name} has {number} where it needs a whole number");
        };
        whole.try_into().map_err(|_| error!(Value, "{name} has {number}, which is out of range"))
    }

    /// A list's items, or the one value.
    pub fn each<T>(self, read: impl Fn(Self) -> Result<T>) -> Result<Vec<T>> {
        match self.1 {
            Value::List(items) => items.iter().map(|item| read(Self(self.0, item))).collect(),
            _ => Ok(vec![read(self)?]),
        }
    }
}
