//! Lengths as users type them.

use crate::registry::Value;
use crate::{Error, Result};
use voxmill_base::{bail, error};
use voxmill_io::picometres_in;

/// A length in pixels along x, such as `12`, or a physical one, such as `8um`.
#[derive(Clone, Debug)]
pub struct Length {
    value: f64,
    unit: Option<String>,
}

impl std::str::FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if let Some(length) = Self::signed(text).filter(|length| length.value > 0.0) {
            return Ok(length);
        }
        let advice = if text.contains(',') { ", with a point and not a decimal comma" } else { "" };
        bail!(Value, "a length is a number above 0, in pixels (12.5) or with a unit (8um){advice}")
    }
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.value, self.unit.as_deref().unwrap_or_default())
    }
}

impl Length {
    pub(super) fn signed(text: &str) -> Option<Self> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = voxmill_io::canonical_unit(&text.trim()[number.len()..]);
        let value = number.trim().parse::<f64>().ok().filter(|value| value.is_finite())?;
        unit.is_none_or(|unit| picometres_in(unit).is_some())
            .then(|| Self { value, unit: unit.map(String::from) })
    }

    pub(super) fn in_pixels(value: f64) -> Self {
        Self { value, unit: None }
    }

    /// The number, and its unit if it has one.
    pub fn parts(&self) -> (f64, Option<&str>) {
        (self.value, self.unit.as_deref())
    }

    /// A whole number with its sign, which is all that can be checked without a voxel size.
    pub(super) fn stand_in(&self) -> Value {
        Value::from(self.value.abs().ceil().copysign(self.value) as i32)
    }

    /// A physical length in the given unit; `None` for one in pixels.
    pub(crate) fn physical(&self, unit: Option<&str>) -> Result<Option<f64>> {
        let Some(own) = self.unit.as_deref().and_then(picometres_in) else { return Ok(None) };
        let uncalibrated =
            || error!(Value, "the image has no physical voxel size, so give {self} in pixels");
        Ok(Some(self.value * (own / unit.and_then(picometres_in).ok_or_else(uncalibrated)?)))
    }

    /// The length in the unit of a voxel size, or in pixels where there is none.
    pub(crate) fn in_units_of(&self, spacing: Option<&[f64]>, unit: Option<&str>) -> Result<f64> {
        let in_pixels = self.value * spacing.and_then(<[f64]>::last).unwrap_or(&1.0);
        Ok(self.physical(unit.filter(|_| spacing.is_some()))?.unwrap_or(in_pixels))
    }
}
