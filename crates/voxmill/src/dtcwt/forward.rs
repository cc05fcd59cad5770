//! From an array to its pyramid.

use super::{Pyramid, Transform, as_type};
use crate::internal::{ComplexPairs, ErrorContext};
use crate::{Array, Index, Result};
use voxmill_base::bail;
use voxmill_core::Shape;
use voxmill_core::primitives::transform::filter_bank::{Extension, Filter, along, analyse};

/// A call of [`Transform::forward`]. Set its options, and then [`run`](Self::run) it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Forward<'a> {
    transform: &'a Transform,
    x: Array,
    nlevels: usize,
    include_scale: bool,
    discard_level_1: bool,
}

impl<'a> Forward<'a> {
    pub(super) fn new(transform: &'a Transform, x: &Array) -> Self {
        Self { transform, x: x.clone(), nlevels: 3, include_scale: false, discard_level_1: false }
    }

    /// The number of levels, by default 3. It may be two more than halve the longest axis to one
    /// sample, and always 6.
    pub fn nlevels(self, nlevels: usize) -> Self {
        Self { nlevels, ..self }
    }

    /// Whether to keep the lowpass of every level.
    pub fn include_scale(self, include_scale: bool) -> Self {
        Self { include_scale, ..self }
    }

    /// Whether to leave out the first level's bands, which take most of the memory.
    pub fn discard_level_1(self, discard_level_1: bool) -> Self {
        Self { discard_level_1, ..self }
    }

    /// Runs the transform.
    pub fn run(self) -> Result<Pyramid> {
        self.pyramid().map_err(|error| error.in_operation("forward"))
    }

    fn pyramid(&self) -> Result<Pyramid> {
        self.check()?;
        let mut lowpass = as_type("X", &self.x, self.x.dtype().float_result())?;
        let (mut highpasses, mut scales) = (Vec::new(), Vec::new());
        for level in 0..self.nlevels {
            let (next, highpass) = self.level(level, &lowpass)?;
            highpasses.push(highpass);
            scales.extend(self.include_scale.then(|| next.clone()));
            lowpass = next;
        }
        // Editing it must change neither the input nor a scale.
        if self.nlevels == 0 || self.include_scale {
            lowpass = lowpass.copy()?;
        }
        Ok(Pyramid { lowpass, highpasses, scales, shape: Some(self.x.shape().into()) })
    }

    fn check(&self) -> Result<()> {
        let Self { transform, nlevels, .. } = *self;
        transform.check("X", self.x.shape())?;
        let (shape, lengths) = (Shape(self.x.shape()), &self.x.shape()[..transform.ndim]);
        let unit = transform.ext_mode / 2;
        if !transform.takes_odd_lengths && lengths.iter().any(|length| length % unit != 0) {
            let which = if transform.ndim == 1 { "its length" } else { "each length" };
            bail!(Value, "X has shape {shape}, and {which} must be a multiple of {unit}");
        }
        let longest = lengths.iter().copied().max().unwrap_or(1);
        let most = (longest.next_power_of_two().ilog2() as usize + 2).max(6);
        if nlevels > most {
            bail!(Value, "nlevels is {nlevels}, and must be at most {most} for shape {shape}");
        }
        Ok(())
    }

    fn level(&self, level: usize, input: &Array) -> Result<(Array, Option<Array>)> {
        let (bank, ndim) = (self.transform.bank(level, false), self.transform.ndim);
        let extensions = &self.transform.extensions(level, input.shape());
        if level == 0 && self.discard_level_1 {
            return Ok((filtered(input, &bank.low, extensions)?, None));
        }
        if ndim == 1 {
            let highpass = in_pairs(&filtered(input, &bank.high, extensions)?)?;
            return Ok((filtered(input, &bank.low, extensions)?, Some(highpass)));
        }
        let (lowpass, highpass) = analyse(input, [&bank.low, &bank.high], extensions)?;
        if let (2, Some(bandpass)) = (ndim, &bank.bandpass) {
            let diagonals =
                [(..).into(), (..).into(), Index::Range { start: Some(1), stop: None, step: 3 }];
            let (_, narrower) = analyse(input, [&bank.low, bandpass], extensions)?;
            highpass.slice(&diagonals)?.assign(narrower.slice(&diagonals)?)?;
        }
        Ok((lowpass, Some(highpass)))
    }
}

/// Along each axis that has an extension.
fn filtered(input: &Array, filter: &Filter, extensions: &[Extension]) -> Result<Array> {
    extensions.iter().enumerate().try_fold(input.clone(), |array, (axis, &extension)| {
        along(&[(&array, filter)], axis, extension, 0..filter.results_of(extension.padded()))
    })
}

/// Each two rows as one complex row.
fn in_pairs(rows: &Array) -> Result<Array> {
    let mut shape = rows.shape().to_vec();
    shape[0] /= 2;
    let pairs = rows.reshape(&[shape[0], 2, shape[1..].iter().product()])?;
    Array::from_pairs(&pairs.transpose(&[0, 2, 1])?, &shape)
}
