//! From a pyramid back to the array.

use super::{Pyramid, Transform, as_type};
use crate::internal::{ComplexPairs, ErrorContext, SameDevice};
use crate::{Array, DType, Result};
use std::array::from_fn;
use std::ops::Range;
use voxmill_base::bail;
use voxmill_core::primitives::transform::filter_bank::{Extension, along, bands, synthesise};
use voxmill_core::{Shape, promote};

/// A call of [`Transform::inverse`]. Set its options, and then [`run`](Self::run) it.
#[must_use]
#[derive(Clone, Debug)]
pub struct Inverse<'a> {
    transform: &'a Transform,
    pyramid: &'a Pyramid,
    gain_mask: Option<Vec<f64>>,
}

impl<'a> Inverse<'a> {
    pub(super) fn new(transform: &'a Transform, pyramid: &'a Pyramid) -> Self {
        Self { transform, pyramid, gain_mask: None }
    }

    /// Factors on the bands: in 1D one a level, and in 2D a row of such for each of the six bands.
    pub fn gain_mask(self, gain_mask: impl Into<Vec<f64>>) -> Self {
        Self { gain_mask: Some(gain_mask.into()), ..self }
    }

    /// Runs the inverse.
    pub fn run(self) -> Result<Array> {
        self.array().map_err(|error| error.in_operation("inverse"))
    }

    fn array(&self) -> Result<Array> {
        let Pyramid { lowpass, highpasses, .. } = self.pyramid;
        self.check()?;
        let types = highpasses.iter().flatten().map(|highpass| highpass.dtype().float_result());
        let real = types.fold(lowpass.dtype().float_result(), promote);
        let lowpass = as_type("lowpass", lowpass, real)?;
        if highpasses.is_empty() {
            return lowpass.copy();
        }
        (0..highpasses.len()).rev().try_fold(lowpass, |lowpass, level| self.level(level, &lowpass))
    }

    fn check(&self) -> Result<()> {
        let (Pyramid { lowpass, highpasses, .. }, ndim) = (self.pyramid, self.transform.ndim);
        self.transform.check("lowpass", lowpass.shape())?;
        for (level, highpass) in highpasses.iter().enumerate() {
            let Some(highpass) = highpass else {
                if level == 0 {
                    continue;
                }
                bail!(Value, "highpasses[{level}] is missing, and only the first may be");
            };
            highpass.ensure_on(lowpass.device())?;
            let (shape, lengths) = (Shape(highpass.shape()), &["n", "y, x", "z, y, x"][ndim - 1]);
            let others = if ndim == 1 { lowpass.shape()[1..].into() } else { vec![bands(ndim)] };
            if shape.0.get(ndim..) != Some(&others) || highpass.size() == 0 {
                let others: String = others.iter().map(|length| format!(", {length}")).collect();
                bail!(
                    Value,
                    "highpasses[{level}] has shape {shape}, and must have ({lengths}{others})"
                );
            }
        }
        let Some(gains) = &self.gain_mask else { return Ok(()) };
        let (given, wanted) = (gains.len(), highpasses.len() * if ndim == 2 { 6 } else { 1 });
        if ndim == 3 {
            bail!(Value, "gain_mask is given, and the 3D transform has none");
        } else if given != wanted {
            bail!(Value, "gain_mask has {given} values, and must have {wanted}");
        } else if let Some(gain) = gains.iter().find(|gain| !gain.is_finite()) {
            bail!(Value, "gain_mask holds {gain}, and must hold finite numbers");
        }
        Ok(())
    }

    /// The lengths of the lowpass that goes with a level's bands.
    fn lengths_at(&self, level: usize) -> Option<Vec<usize>> {
        let cells = &self.pyramid.highpasses[level].as_ref()?.shape()[..self.transform.ndim];
        Some(cells.iter().map(|cells| 2 * cells).collect())
    }

    /// The part of a level's result that is the array which the level was made from.
    fn kept(&self, level: usize, lowpass: &Array) -> Result<Vec<Range<usize>>> {
        let (ndim, shape) = (self.transform.ndim, &self.pyramid.shape);
        let own = &lowpass.shape()[..ndim];
        if let Some(wanted) = self.lengths_at(level).filter(|wanted| wanted != own) {
            let (own, wanted) = (Shape(own), Shape(&wanted));
            bail!(Value, "lowpass has the lengths {own}, and highpasses[{level}] needs {wanted}");
        }
        let made: Vec<_> = own.iter().map(|length| length << level.min(1)).collect();
        let original = shape.as_ref().map(|shape| shape.get(..ndim).unwrap_or(shape).to_vec());
        let (name, wanted) = match level.checked_sub(1).and_then(|finer| self.lengths_at(finer)) {
            Some(lengths) => (format!("highpasses[{}]", level - 1), lengths),
            None => {
                let even = |it: Vec<usize>| it.iter().map(|length| length + length % 2).collect();
                let lengths = if level == 0 { original } else { original.map(even) };
                ("the pyramid's shape".into(), lengths.unwrap_or(made.clone()))
            }
        };
        let is_possible = wanted.len() == ndim && wanted.iter().zip(&made).all(|it| it.0 <= it.1);
        let extensions =
            if is_possible { self.transform.extensions(level, &wanted) } else { vec![] };
        let padded: Vec<_> = extensions.iter().map(|it| it.padded()).collect();
        if padded != made || own.iter().any(|length| length % 2 != 0) {
            let (made, wanted, level) = (Shape(&made), Shape(&wanted), level + 1);
            bail!(
                Value,
                "level {level} gives the lengths {made}, which do not fit the {wanted} of {name}"
            );
        }
        Ok(extensions.iter().map(|it| it.stored()).collect())
    }

    fn level(&self, level: usize, lowpass: &Array) -> Result<Array> {
        let (bank, kept) = (self.transform.bank(level, true), self.kept(level, lowpass)?);
        let mirrored = |axis: usize| Extension::none(lowpass.shape()[axis]);
        let Some(highpass) = &self.pyramid.highpasses[level] else {
            return kept
                .into_iter()
                .enumerate()
                .try_fold(lowpass.clone(), |array, (axis, kept)| {
                    along(&[(&array, &bank.low)], axis, mirrored(axis), kept)
                });
        };
        let highpass = &as_type("highpass", highpass, lowpass.dtype().complex_result())?;
        let gain = |band: usize| match &self.gain_mask {
            Some(gains) => gains[band * self.pyramid.highpasses.len() + level],
            None => 1.0,
        };
        match (kept.len(), &bank.bandpass) {
            (1, _) => {
                let rows = as_rows(highpass, gain(0), lowpass.dtype())?.reshape(lowpass.shape())?;
                let terms = [(lowpass, &bank.low), (&rows, &bank.high)];
                along(&terms, 0, mirrored(0), kept[0].clone())
            }
            (2, Some(bandpass)) => {
                let part = |lowpass: &Array, high, is_diagonal: bool| {
                    let gains =
                        from_fn(|it| if (it % 3 == 1) == is_diagonal { gain(it) } else { 0.0 });
                    synthesise((lowpass, highpass), [&bank.low, high], gains, &kept)
                };
                let zeros = Array::zeros(lowpass.device(), lowpass.shape(), lowpass.dtype())?;
                (&part(lowpass, &bank.high, false)? + part(&zeros, bandpass, true)?).eval()
            }
            _ => synthesise((lowpass, highpass), [&bank.low, &bank.high], from_fn(gain), &kept),
        }
    }
}

/// Each complex row as two real ones, times `gain`.
fn as_rows(highpass: &Array, gain: f64, real: DType) -> Result<Array> {
    let rows = highpass.shape()[0];
    let pairs = highpass.reshape(&[rows, highpass.size() / rows])?.as_pairs()?;
    let pairs = pairs.transpose(&[0, 2, 1])?;
    if gain == 1.0 { Ok(pairs) } else { (&pairs * gain).astype(real).eval() }
}
