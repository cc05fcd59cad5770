//! Lengths as users type them.

use crate::io::Scan;
use crate::{Error, Result};
use voxmill_base::{bail, error};

/// A length in pixels along x, such as `12`, or a physical one, such as `8um`.
#[derive(Clone, Debug)]
pub struct Length {
    value: f64,
    picometres_a_unit: Option<f64>,
}

impl std::str::FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = &text.trim()[number.len()..];
        let picometres_a_unit = voxmill_io::picometres_in(unit);
        match number.trim().parse::<f64>() {
            Ok(value)
                if value > 0.0
                    && value.is_finite()
                    && (picometres_a_unit.is_some() || ["", "px"].contains(&unit)) =>
            {
                Ok(Self { value, picometres_a_unit })
            }
            _ => {
                bail!(Value, "a length is a number above 0, in pixels (12.5) or with a unit (8um)")
            }
        }
    }
}

impl Length {
    /// The length in the unit of the file's voxel size, or in pixels if it has none.
    pub(super) fn in_units_of(&self, scan: &Scan) -> Result<f64> {
        let Some(own) = self.picometres_a_unit else {
            return Ok(self.value * scan.spacing().and_then(<[f64]>::last).unwrap_or(&1.0));
        };
        let files = scan.unit().and_then(voxmill_io::picometres_in);
        let uncalibrated =
            || error!(Value, "the file has no physical voxel size, so give lengths in pixels");
        Ok(self.value * (own / files.ok_or_else(uncalibrated)?))
    }
}
