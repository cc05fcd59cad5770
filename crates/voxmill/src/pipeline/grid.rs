//! Following the voxel size through the steps, and turning lengths into pixels.

use super::Length;
use crate::PerAxis;
use crate::Result;
use crate::registry::{Convert, Kind, LeastSigma, Measure, Operation, Parameter, Value};
use crate::registry::{VoxelSize, Voxels};
use voxmill_base::{bail, error};
use voxmill_io::Header;

/// An array's last axes, which are spatial. Any before them hold components, such as eigenvalues.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub shape: Vec<usize>,
    pub spacing: Option<Vec<f64>>,
    pub unit: Option<String>,
}

/// The letters of up to three spatial axes.
pub(crate) fn letters(count: usize) -> &'static str {
    &"ZYX"[3usize.saturating_sub(count)..]
}

/// The arguments of a call, with their defaults.
pub(super) struct CallArguments<'a> {
    pub operation: &'a Operation,
    pub values: &'a [Value],
}

impl CallArguments<'_> {
    pub fn get(&self, name: &str) -> Option<&Value> {
        let index = self.operation.parameters.iter().position(|it| it.name == name)?;
        self.values.get(index).filter(|value| !matches!(value, Value::None))
    }

    pub fn each(&self, name: &str, count: usize) -> Option<Vec<f64>> {
        PerAxis::<f64>::from_value(self.get(name)?.clone())?.expand(count, "").ok()
    }

    /// The least width in pixels that can be sampled along one of `count` axes, if the step takes a
    /// Gaussian's derivative along it.
    fn least_sigma(&self, place: usize, count: usize) -> Option<f64> {
        match self.operation.least_sigma {
            LeastSigma::None => None,
            LeastSigma::Always(least) => Some(least),
            LeastSigma::Where(name, least) => {
                (*self.each(name, count)?.get(place)? > 0.0).then_some(least)
            }
        }
    }

    /// Along an axis with a width of 0, SciPy's rule takes the image itself for its derivative.
    pub fn check_widths(&self) -> Result<()> {
        let sigmas =
            self.get("sigma").cloned().and_then(Vec::<f64>::from_value).unwrap_or_default();
        let is_missing =
            |at: usize| sigmas[at] == 0.0 && self.least_sigma(at, sigmas.len()).is_some();
        if (0..sigmas.len()).any(is_missing) {
            bail!(
                Value,
                "sigma is 0 along an axis that has a derivative: name the others with axes"
            );
        }
        Ok(())
    }

    /// Axis numbers, counted from the first.
    fn axes(&self, name: &str, ndim: usize) -> Option<Vec<usize>> {
        let value = self.get(name)?.clone();
        let axes =
            Vec::from_value(value.clone()).or_else(|| Some(vec![i64::from_value(value)?]))?;
        let place =
            |axis: i64| usize::try_from(if axis < 0 { axis + ndim as i64 } else { axis }).ok();
        axes.into_iter().map(|axis| place(axis).filter(|&axis| axis < ndim)).collect()
    }
}

impl Grid {
    pub fn of(header: &Header) -> Self {
        let shape = header.spatial_axes().chars().map(|axis| header.extent(axis)).collect();
        Self { shape, spacing: header.spacing.clone(), unit: header.unit.clone() }
    }

    /// The voxel size, or 1 along each axis if there is none.
    pub fn steps(&self) -> Vec<f64> {
        self.spacing.clone().unwrap_or(vec![1.0; self.shape.len()])
    }

    /// The header of an image like this one whose frames lie on the grid.
    pub fn describe(&self, like: &Header) -> Header {
        let spacing = (self.spacing.clone(), self.unit.clone());
        let mut header = like.clone();
        if self.shape != Self::of(like).shape {
            let others = like.lengths().filter(|axis| !"ZYX".contains(axis.0));
            let own = letters(self.shape.len()).chars().zip(self.shape.iter().copied());
            header = like.with_axes(others.chain(own));
        }
        (header.spacing, header.unit) = spacing;
        header
    }

    /// The voxel size for measuring objects. A single layer of a volume has areas, not volumes.
    pub fn measuring_spacing(&self) -> Option<Vec<f64>> {
        let size = |(&size, &length)| if length == 1 && self.shape.len() == 3 { 1.0 } else { size };
        Some(self.spacing.as_ref()?.iter().zip(&self.shape).map(size).collect())
    }

    /// The grid of a result of this shape. Where a step's effect is not known, there is no voxel size.
    pub(super) fn after(&self, call: &CallArguments, shape: &[usize]) -> Self {
        let spacing = self.spacing.as_deref().and_then(|old| self.spacing_after(old, call, shape));
        let ndim = match &spacing {
            Some(spacing) => spacing.len(),
            None if shape.ends_with(&self.shape) && !self.shape.is_empty() => self.shape.len(),
            None => 3,
        };
        let kept = shape[shape.len().saturating_sub(ndim)..].to_vec();
        let spacing = spacing.filter(|spacing| spacing.len() == kept.len() && ndim > 0);
        Self { unit: self.unit.clone().filter(|_| spacing.is_some()), spacing, shape: kept }
    }

    /// The grid that a table was measured in. A voxel size that was typed says nothing of its unit.
    pub(super) fn of_table(&self, call: &CallArguments) -> Self {
        let shape = match call.values.first() {
            Some(Value::Array(labels)) => labels.shape().to_vec(),
            _ => self.shape.clone(),
        };
        let used = call.each("spacing", shape.len());
        if used == self.spacing || used == self.measuring_spacing() {
            return Self { shape, spacing: used, unit: self.unit.clone() };
        }
        Self { shape, spacing: used.filter(|it| it.iter().any(|&size| size != 1.0)), unit: None }
    }

    fn spacing_after(
        &self,
        old: &[f64],
        call: &CallArguments,
        shape: &[usize],
    ) -> Option<Vec<f64>> {
        // A rule knows nothing of leading axes of components.
        let is_plain =
            matches!(call.values.first(), Some(Value::Array(first)) if first.ndim() == old.len());
        match call.operation.voxel_size {
            VoxelSize::Unknown => None,
            VoxelSize::Extended if shape.len() == old.len() => Some(old.to_vec()),
            VoxelSize::Changed(rule) if is_plain => {
                let voxels = Voxels { size: old, shape: &self.shape, result_shape: shape };
                rule(call.values.to_vec(), voxels).ok()?
            }
            _ => shape.ends_with(&self.shape).then(|| old.to_vec()),
        }
    }

    /// What a parameter gets for one length. `place` is its index in a list of one for each axis.
    pub(super) fn resolve(
        &self,
        length: &Length,
        unit: Option<&str>,
        parameter: &Parameter,
        place: Option<usize>,
        call: &CallArguments,
    ) -> Result<Value> {
        // A bare number would count pixels, which nobody means by a wavelength.
        if parameter.name.ends_with("wavelength") && length.parts().1.is_none() {
            let name = parameter.name;
            bail!(Value, "{name} needs a unit, as in 520nm, and an image with a voxel size");
        }
        let own = call.each("spacing", self.shape.len());
        let spacing = own.as_deref().or(self.spacing.as_deref());
        let size = length.in_units_of(spacing, unit)?;
        let Some(spacing) = spacing.filter(|_| own.is_none()) else {
            return Ok(real_or_whole(size, parameter));
        };
        let axes = call.axes("axes", spacing.len()).or_else(|| call.axes("axis", spacing.len()));
        let sizes: Vec<_> =
            axes.map_or(spacing.to_vec(), |axes| axes.iter().map(|&it| spacing[it]).collect());
        // Dividing last would turn 3 pixels into 3.0000000000000004, and so could widen a window.
        let in_pixels = |step: &f64| match length.parts() {
            (pixels, None) => pixels * (spacing[spacing.len() - 1] / step),
            _ => format!("{:.14e}", size / step).parse().unwrap_or(size / step),
        };
        // Coarse voxels must not make a derivative too narrow. A number of pixels stays as written.
        let written = if let (pixels, None) = length.parts() { pixels } else { f64::INFINITY };
        let sampled = |(place, step)| match call.least_sigma(place, sizes.len()) {
            Some(least) if size > 0.0 => in_pixels(step).max(least.min(written)),
            _ => in_pixels(step),
        };
        let pixels: Vec<_> = sizes.iter().enumerate().map(sampled).collect();
        let name = parameter.name;
        Ok(match (parameter.measure, place) {
            (Measure::LengthPerAxis, None) => pixels.into_value(),
            (Measure::LengthPerAxis, Some(place)) => (*pixels
                .get(place)
                .ok_or_else(|| error!(Value, "{name} has more values than axes"))?)
            .into(),
            _ if !pixels.is_empty()
                && pixels.iter().all(|it| (it - pixels[0]).abs() <= 1e-6 * it.abs()) =>
            {
                real_or_whole(pixels[0], parameter)
            }
            _ if length.parts().1.is_none() => real_or_whole(length.parts().0, parameter),
            _ => bail!(
                Value,
                "{name} is the same number of pixels along each axis, and the voxels are not cubes: give it in \
                 pixels, or put resample_isotropic first"
            ),
        })
    }
}

fn real_or_whole(pixels: f64, parameter: &Parameter) -> Value {
    match parameter.kind {
        Kind::Integer => (pixels.round() as i64).into_value(),
        _ => pixels.into(),
    }
}
