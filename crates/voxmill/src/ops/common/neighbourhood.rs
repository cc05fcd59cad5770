//! A filter's window as its parameters give it: a box, a footprint, or one with weights or heights.

use super::axes::chosen_axes;
use super::window::MAX_RADIUS;
use crate::{Array, DType, Element, Mode, PerAxis, Result, Scalar};
use std::ops::RangeInclusive;
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::stencil::footprint;
use voxmill_core::primitives::stencil::separable::{self, Finish, Pass};
use voxmill_core::primitives::{Extreme, Footprint};

/// The most pixels in the box of a window that is not filtered axis by axis.
pub(crate) const MAX_PIXELS: usize = 1 << 24;

#[derive(Clone)]
pub(crate) struct Neighbourhood {
    /// The offsets that its box covers along each of the input's axes.
    spans: Vec<RangeInclusive<i64>>,
    /// The filtered axes, each with its mode.
    modes: Vec<(usize, Mode)>,
    /// Which of the box's pixels count; `None` for all.
    selected: Option<Vec<bool>>,
    /// A weight or a height for each of them, or none.
    values: Vec<f64>,
    constant: Scalar,
}

/// Where a window lies, and how the image continues under it.
#[derive(Clone, Copy)]
pub(crate) struct Placement<'a> {
    pub input: &'a Array,
    pub axes: &'a Option<PerAxis<i64>>,
    pub origin: &'a PerAxis<i64>,
    pub mode: &'a PerAxis<Mode>,
    pub cval: Scalar,
}

impl Placement<'_> {
    pub fn box_of(self, size: &PerAxis<usize>) -> Result<Neighbourhood> {
        let axes = chosen_axes(self.input, self.axes)?;
        let (lengths, origins) =
            (size.expand(axes.len(), "size")?, self.origin.expand(axes.len(), "origin")?);
        let mut spans = vec![0..=0; self.input.ndim()];
        for ((&axis, length), origin) in axes.iter().zip(lengths).zip(origins) {
            spans[axis] = span(length, origin)?;
        }
        let modes = axes.iter().copied().zip(self.mode.expand(axes.len(), "mode")?).collect();
        Ok(Neighbourhood { spans, modes, selected: None, values: Vec::new(), constant: self.cval })
    }

    /// The box of `array`, which is the parameter `name`, and its elements. As in SciPy, its axes
    /// are in the input's order whatever the order of `axes`.
    pub fn box_around(self, array: &Array, name: &str) -> Result<(Neighbourhood, Vec<f64>)> {
        let axes = chosen_axes(self.input, self.axes)?;
        if array.ndim() != axes.len() || !(1..=MAX_PIXELS).contains(&array.size()) {
            let (shape, count) = (Shape(array.shape()), axes.len());
            bail!(
                Value,
                "{name} has shape {shape}, and must have {count} axes and 1 to {MAX_PIXELS} pixels"
            );
        }
        let length = |axis| array.shape()[axes.iter().filter(|&other| other < axis).count()];
        let lengths: Vec<_> = axes.iter().map(length).collect();
        Ok((self.box_of(&lengths.into())?, values_of(array)?))
    }

    /// The non-zero pixels of `array`, which is the parameter `name`.
    pub fn pixels_of(self, array: &Array, name: &str) -> Result<Neighbourhood> {
        let (window, values) = self.box_around(array, name)?;
        window.keeping(values.iter().map(|&value| value != 0.0).collect(), name)
    }

    pub fn box_or_footprint(
        self,
        size: &Option<PerAxis<usize>>,
        footprint: Option<&Array>,
    ) -> Result<Neighbourhood> {
        match (size, footprint) {
            (Some(size), None) => self.box_of(size),
            (None, Some(footprint)) => self.pixels_of(footprint, "footprint"),
            _ => bail!(Value, "give either size or footprint"),
        }
    }

    /// A weight of 0 leaves its pixel out, NaN or not.
    pub fn weighted(self, weights: &Array) -> Result<Neighbourhood> {
        let (window, values) = self.box_around(weights, "weights")?;
        Ok(Neighbourhood {
            selected: Some(values.iter().map(|&it| it != 0.0).collect()),
            values,
            ..window
        })
    }

    /// A structuring element, which is flat without `structure`.
    pub fn element(
        self,
        size: &Option<PerAxis<usize>>,
        footprint: Option<&Array>,
        structure: Option<&Array>,
    ) -> Result<Neighbourhood> {
        let Some(structure) = structure else { return self.box_or_footprint(size, footprint) };
        let (whole, heights) = self.box_around(structure, "structure")?;
        let window = match (size, footprint) {
            (None, None) => whole.clone(),
            _ => self.box_or_footprint(size, footprint)?,
        };
        if window.spans != whole.spans {
            bail!(
                Value,
                "structure has shape {}, and must have that of size or footprint",
                Shape(structure.shape())
            );
        }
        window.with_heights(heights, "structure")
    }
}

/// The usual types are converted here, since waking the worker threads takes longer than a GPU's filter.
fn values_of(array: &Array) -> Result<Vec<f64>> {
    fn widened<T: Element + Into<f64>>(array: &Array) -> Result<Vec<f64>> {
        Ok(array.to_vec::<T>()?.into_iter().map(T::into).collect())
    }
    match array.dtype() {
        DType::Bool => widened::<bool>(array),
        DType::U8 => widened::<u8>(array),
        DType::F32 => widened::<f32>(array),
        DType::F64 => array.to_vec(),
        DType::I64 => Ok(array.to_vec::<i64>()?.into_iter().map(|it| it as f64).collect()),
        _ => array.astype(DType::F64).eval()?.to_vec(),
    }
}

/// The offsets that a window covers along an axis.
fn span(length: usize, origin: i64) -> Result<RangeInclusive<i64>> {
    if length > 2 * MAX_RADIUS {
        bail!(Value, "size is {length}, and must be at most {}", 2 * MAX_RADIUS);
    }
    let (before, after) = (length as i64 / 2, (length as i64 - 1) / 2);
    if !(-before..=after).contains(&origin) {
        bail!(
            Value,
            "origin is {origin}, and must be from {} to {after} for a size of {length}",
            -before
        );
    }
    Ok(-before - origin..=after - origin)
}

impl Neighbourhood {
    fn keeping(self, selected: Vec<bool>, name: &str) -> Result<Self> {
        if !selected.contains(&true) {
            bail!(Value, "{name} is all false, and must select at least one pixel");
        }
        Ok(Self { selected: selected.contains(&false).then_some(selected), ..self })
    }

    /// A height of minus infinity leaves its pixel out.
    pub fn with_heights(self, heights: Vec<f64>, name: &str) -> Result<Self> {
        let is_selected = |at: usize| self.selected.as_ref().is_none_or(|selected| selected[at]);
        let selected: Vec<_> = (0..heights.len())
            .map(|at| is_selected(at) && heights[at] != f64::NEG_INFINITY)
            .collect();
        let used = || heights.iter().zip(&selected).filter(|pair| *pair.1).map(|pair| *pair.0);
        if let Some(height) = used().find(|height| !height.is_finite()) {
            bail!(Value, "{name} holds {height}, and must be finite on the window's pixels");
        }
        let values = if used().all(|height| height == 0.0) { Vec::new() } else { heights };
        Self { values, ..self }.keeping(selected, name)
    }

    pub fn has_heights(&self) -> bool {
        !self.values.is_empty()
    }

    pub fn with_whole_heights(mut self) -> Self {
        self.values.iter_mut().for_each(|height| *height = height.round_ties_even());
        self
    }

    /// The window turned through its origin, as convolution and dilation use it.
    pub fn mirrored(mut self) -> Self {
        self.spans.iter_mut().for_each(|span| *span = -span.end()..=-span.start());
        self.selected.iter_mut().for_each(|selected| selected.reverse());
        self.values.reverse();
        self
    }

    /// Pixels each way along each axis after so many `steps`.
    pub fn reach(&self, steps: usize) -> Vec<usize> {
        let one = |span: &RangeInclusive<i64>| (-span.start()).max(*span.end()) as usize;
        self.spans.iter().map(|span| one(span).saturating_mul(steps)).collect()
    }

    /// How many pixels count, if that is not beyond counting.
    pub fn count(&self) -> usize {
        let lengths = self.spans.iter().map(|span| (span.end() - span.start() + 1) as usize);
        match &self.selected {
            Some(selected) => selected.iter().filter(|&&it| it).count(),
            None => lengths.fold(1, usize::saturating_mul),
        }
    }

    pub fn footprint(&self) -> Result<Footprint> {
        let mode = self.modes.first().map_or(Mode::Nearest, |first| first.1);
        if self.modes.iter().any(|other| other.1 != mode) {
            bail!(Value, "mode differs between axes, and must be a single mode for this window");
        }
        let selected = match (&self.selected, self.count()) {
            (Some(selected), _) => selected.clone(),
            (None, count @ ..=MAX_PIXELS) => vec![true; count],
            (None, _) => bail!(Value, "size must give a window of at most {MAX_PIXELS} pixels"),
        };
        Ok(Footprint { spans: self.spans.clone(), selected, mode })
    }

    fn passes(
        &self,
        input: &Array,
        pass: fn(&[usize], usize, Mode, RangeInclusive<i64>) -> Pass,
    ) -> Vec<Pass> {
        let long = self.modes.iter().filter(|(axis, _)| self.spans[*axis] != (0..=0));
        long.map(|&(axis, mode)| pass(input.shape(), axis, mode, self.spans[axis].clone()))
            .collect()
    }

    /// The mean over its box.
    pub fn mean(&self, input: &Array) -> Result<Array> {
        separable::correlate(input, &self.passes(input, Pass::mean), self.constant)
    }

    /// The weighted sum, for a window along one axis.
    pub fn weighted_line(&self, input: &Array) -> Result<Array> {
        let pass = |&(axis, mode): &(usize, Mode)| {
            Pass::weighted(input.shape(), axis, mode, *self.spans[axis].start(), &self.values)
        };
        separable::correlate(input, &self.modes.iter().map(pass).collect::<Vec<_>>(), self.constant)
    }

    pub fn weighted_sum(&self, input: &Array) -> Result<Array> {
        footprint::correlate(input, &self.footprint()?, &self.values, self.constant)
    }

    /// The greatest of the values plus their heights, or the least of the values minus them.
    pub fn extreme(&self, input: &Array, extreme: Extreme) -> Result<Array> {
        self.extreme_and(input, extreme, None)
    }

    /// The same with a last step.
    pub fn extreme_and(&self, input: &Array, extreme: Extreme, finish: Finish) -> Result<Array> {
        let result = match (&self.selected, &self.values[..]) {
            (None, []) => {
                let passes = self.passes(input, Pass::plain);
                return separable::extreme_and(input, &passes, extreme, self.constant, finish);
            }
            (_, []) => footprint::extreme(input, &self.footprint()?, extreme, self.constant),
            (_, heights) => footprint::extreme_with_heights(
                input,
                &self.footprint()?,
                heights,
                extreme,
                self.constant,
            ),
        }?;
        finish.map_or(Ok(result.clone()), |(how, other)| how.of(&result, other).eval())
    }

    pub fn erode(&self, input: &Array) -> Result<Array> {
        self.extreme(input, Extreme::Least)
    }

    pub fn dilate(&self, input: &Array) -> Result<Array> {
        self.clone().mirrored().extreme(input, Extreme::Greatest)
    }
}
