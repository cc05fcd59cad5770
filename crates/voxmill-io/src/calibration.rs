//! Voxel sizes and their units.

use crate::Header;

/// Each unit's canonical name, its length in picometres, and its other names in lower case.
const UNITS: &[(&str, f64, &[&str])] = &[
    ("pm", 1.0, &["picometer", "picometre"]),
    ("angstrom", 1e2, &["\u{e5}", "\u{e5}ngstr\u{f6}m"]),
    ("nm", 1e3, &["nanometer", "nanometre"]),
    ("um", 1e6, &["\u{b5}m", "\u{3bc}m", "micron", "micrometer", "micrometre"]),
    ("mm", 1e9, &["millimeter", "millimetre"]),
    ("cm", 1e10, &["centimeter", "centimetre"]),
    ("m", 1e12, &["meter", "metre"]),
    ("inch", 2.54e10, &["in", "inches"]),
];

/// Stands in for the size along an axis of length 1 that has none. It leaves an area an area.
pub(crate) const NO_THICKNESS: f64 = 1.0;

/// Whether a number can be the size of a voxel.
pub(crate) fn is_length(value: f64) -> bool {
    value.is_finite() && value > 0.0
}

/// The one name for a unit. An unknown unit keeps its name, and pixels are no unit.
pub fn canonical_unit(name: &str) -> Option<&str> {
    let name = name.trim();
    // Case tells these from millimetres and picometres.
    if matches!(name, "Mm" | "Pm") {
        return Some(name);
    }
    let lower = name.to_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    if matches!(&*lower, "" | "px" | "pixel" | "pixels" | "reference frame") {
        return None;
    }
    let known = UNITS.iter().find(|(canonical, _, others)| {
        *canonical == lower || others.contains(&&*lower) || others.contains(&singular)
    });
    Some(known.map_or(name, |(canonical, ..)| canonical))
}

/// The length of a unit, by any of its names.
pub fn picometres_in(unit: &str) -> Option<f64> {
    let name = canonical_unit(unit)?;
    UNITS.iter().find(|known| known.0 == name).map(|known| known.1)
}

/// A voxel's size along one axis, as a file states it.
#[derive(Clone, Debug)]
pub(crate) struct Length {
    value: f64,
    unit: Option<String>,
}

impl Length {
    /// `None` for a value that no voxel can have. A sign only says which way the stage moved.
    pub(crate) fn new(value: f64, unit: &str) -> Option<Self> {
        let unit = canonical_unit(unit).map(|unit| unit.replace(char::is_control, " "));
        is_length(value.abs()).then_some(Self { value: value.abs(), unit })
    }

    fn value_in(&self, unit: Option<&str>) -> Option<f64> {
        if self.unit.as_deref() == unit {
            return Some(self.value);
        }
        Some(self.value * picometres_in(self.unit.as_deref()?)? / picometres_in(unit?)?)
            .filter(|&value| is_length(value))
    }
}

/// The voxel sizes that a file states.
#[derive(Clone, Debug, Default)]
pub(crate) struct Calibration {
    pub z: Option<Length>,
    pub y: Option<Length>,
    pub x: Option<Length>,
}

impl Calibration {
    /// The spacing of an image with these axes, in x's unit, and that unit. `None` unless every
    /// spatial axis that is longer than 1 has a size: a guess would falsify measurements.
    pub(crate) fn for_axes(&self, axes: &[(char, usize)]) -> Option<(Vec<f64>, Option<String>)> {
        let present = [('Z', &self.z), ('Y', &self.y), ('X', &self.x)].into_iter();
        let present = present.filter_map(|(letter, size)| {
            Some((axes.iter().find(|axis| axis.0 == letter)?.1 != 1, size.as_ref()))
        });
        let present: Vec<_> = present.collect();
        let stated = present.iter().filter_map(|&(is_long, size)| Some((is_long, size?)));
        let unit = stated.max_by_key(|it| it.0)?.1.unit.clone();
        let (mut spacing, mut is_calibrated) = (Vec::new(), unit.is_some());
        for (is_long, size) in present {
            let size = size.and_then(|size| size.value_in(unit.as_deref()));
            is_calibrated |= is_long && size != Some(1.0);
            spacing.push(size.or((!is_long).then_some(NO_THICKNESS))?);
        }
        is_calibrated.then_some((spacing, unit))
    }

    /// That of a copy that has `length` pixels along an axis in place of `whole`.
    pub(crate) fn reduced(mut self, axis: char, whole: usize, length: usize) -> Self {
        // A whole factor leaves a remainder, which writers round up or down.
        let ratio = whole as f64 / length as f64;
        let is_whole = (whole as f64 / ratio.round() - length as f64).abs() < 1.0;
        let factor = if is_whole { ratio.round() } else { ratio };
        let size = match axis {
            'Z' => &mut self.z,
            'Y' => &mut self.y,
            'X' => &mut self.x,
            _ => return self,
        };
        size.iter_mut().for_each(|size| size.value *= factor);
        self
    }

    /// The sizes within a plane alone.
    pub(crate) fn of_plane(header: &Header) -> Self {
        let unit = header.unit.as_deref().unwrap_or_default();
        let size = |axis| Length::new(header.spacing_along(axis)?, unit);
        Self { z: None, y: size('Y'), x: size('X') }
    }
}
