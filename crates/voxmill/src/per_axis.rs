//! Parameters that may differ between axes.

use voxmill_base::{Result, bail};

/// One value for all axes, or one for each in (z, y, x) order. A value, an array, a slice or a
/// `Vec` converts into it.
#[derive(Clone, Debug, PartialEq)]
pub struct PerAxis<T>(pub(crate) Spread<T>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spread<T> {
    All(T),
    Each(Vec<T>),
}

impl<T: Clone> PerAxis<T> {
    /// One value for each of `count` axes. `parameter` names it in the error.
    pub(crate) fn expand(&self, count: usize, parameter: &str) -> Result<Vec<T>> {
        match &self.0 {
            Spread::All(value) => Ok(vec![value.clone(); count]),
            Spread::Each(values) if values.len() == count => Ok(values.clone()),
            Spread::Each(values) => bail!(
                Value,
                "{parameter} has {} values, and must have one for each of {count} axes",
                values.len()
            ),
        }
    }

    /// The values as given.
    pub(crate) fn listed(&self) -> &[T] {
        match &self.0 {
            Spread::All(value) => std::slice::from_ref(value),
            Spread::Each(values) => values,
        }
    }
}

impl<T> From<T> for PerAxis<T> {
    fn from(value: T) -> Self {
        Self(Spread::All(value))
    }
}

impl From<&str> for PerAxis<String> {
    fn from(name: &str) -> Self {
        name.to_owned().into()
    }
}

impl<T> From<Vec<T>> for PerAxis<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Spread::Each(values))
    }
}

impl<T, const N: usize> From<[T; N]> for PerAxis<T> {
    fn from(values: [T; N]) -> Self {
        Vec::from(values).into()
    }
}

impl<T: Clone> From<&[T]> for PerAxis<T> {
    fn from(values: &[T]) -> Self {
        values.to_vec().into()
    }
}
