//! Comparing the native device with that of another machine, whose instructions may differ.

use super::comparison::{Numbers, flattened, flattened_difference};
use super::inputs::Inputs;
use super::{CASES, Case};
use crate::internal::ErrorContext;
use crate::{Device, Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use voxmill_base::{error, warning};

/// One array, column or number of a result, by its bits, since JSON has no NaN.
#[derive(Serialize, Deserialize)]
struct Stored {
    form: String,
    is_real: bool,
    bits: Vec<u64>,
}

/// How a case's result compares with the other machine's.
pub enum Agreement {
    /// Every value is the same.
    Equal,
    /// Within the case's tolerance.
    Near,
    /// Beyond it, in this way.
    Different(String),
}

impl Case {
    fn native_result(&self) -> Result<Vec<(String, Numbers)>> {
        flattened(&warning::collected(|| (self.run)(&Inputs::new(&Device::cpu(), true))).0?)
    }

    fn key(&self) -> String {
        format!("{}: {}", self.primitive, self.name)
    }
}

/// Writes every case's native result.
pub fn save_native(path: &Path) -> Result<()> {
    let stored = |(form, numbers)| match numbers {
        Numbers::Whole(it) => Stored { form, is_real: false, bits: bytemuck::cast_vec(it) },
        Numbers::Real(it) => Stored { form, is_real: true, bits: bytemuck::cast_vec(it) },
    };
    let of = |case: &Case| {
        Ok((case.key(), Vec::from_iter(case.native_result()?.into_iter().map(stored))))
    };
    let results = CASES.iter().map(of).collect::<Result<BTreeMap<_, _>>>()?;
    let text = serde_json::to_vec(&results).map_err(std::io::Error::from)?;
    voxmill_io::write_whole(path, |file| Ok(file.write_all(&text)?)).map_err(|it| it.in_file(path))
}

/// Tells how each case's native result compares with what [`save_native`] wrote.
pub fn compare_native(path: &Path, tell: &mut dyn FnMut(&Case, Agreement)) -> Result<()> {
    let text = std::fs::read(path).map_err(|cause| Error::from(cause).in_file(path))?;
    let foreign = || error!(Format, "does not hold the results of this version").in_file(path);
    let mut results: BTreeMap<String, Vec<Stored>> =
        serde_json::from_slice(&text).map_err(|_| foreign())?;
    let loaded = |Stored { form, is_real, bits }| match is_real {
        false => (form, Numbers::Whole(bytemuck::cast_vec(bits))),
        true => (form, Numbers::Real(bytemuck::cast_vec(bits))),
    };
    for case in CASES {
        let other = results.remove(&case.key()).ok_or_else(foreign)?;
        let (own, other) = (case.native_result()?, Vec::from_iter(other.into_iter().map(loaded)));
        let within = |tolerance| flattened_difference(&own, &other, tolerance);
        let agreement = match within(case.tolerance) {
            Some(difference) => Agreement::Different(difference),
            None if within(Default::default()).is_some() => Agreement::Near,
            None => Agreement::Equal,
        };
        tell(case, agreement);
    }
    Ok(())
}
