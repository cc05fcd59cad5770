//! The squares or cubes between pixels that have corners both above a level and not above it.

use crate::internal::ExprInternals;
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::operands::converted;
use crate::ops::common::pixels::{Pixels, index_type};
use crate::{Array, DType, Device, Expr, Index, Result, Scalar};
use std::ops::Range;
use voxmill_core::primitives::array::compact::Chosen;

/// In raster order. A cell has its first corner's position, and its corners are in row-major order.
#[derive(Default)]
pub(super) struct Crossed {
    positions: Vec<i64>,
    values: Vec<f64>,
}

/// Halfway between the least and the greatest finite value.
pub(super) fn middle_level(image: &Array) -> Result<f64> {
    let [low, high] = finite_range(image)?;
    Ok(low.to_f64().midpoint(high.to_f64()))
}

/// The view that holds one corner of every cell.
pub(super) fn corner_of(array: &Array, corner: usize) -> Result<Array> {
    let along = |(axis, &length): (usize, &usize)| {
        let by = ((corner >> (array.ndim() - 1 - axis)) & 1) as isize;
        Index::from(by..length as isize - 1 + by)
    };
    array.slice(&array.shape().iter().enumerate().map(along).collect::<Vec<_>>())
}

/// Whether pixels exceed a level, which is not rounded to their type first.
fn above(image: &Array, level: f64) -> Expr {
    let rounded = level as f32;
    match image.dtype() {
        DType::F64 => image.gt(level),
        DType::F32 if f64::from(rounded) > level => image.ge(f64::from(rounded)),
        DType::F32 => image.gt(f64::from(rounded)),
        _ => image.gt(Scalar::Int(level.floor() as i128)),
    }
}

impl Crossed {
    /// `allowed` has an element for each cell.
    pub fn find(image: &Array, level: f64, allowed: Option<Expr>) -> Result<Self> {
        let (device, shape, count) = (image.device(), image.shape(), 1 << image.ndim());
        if !level.is_finite() || shape.iter().any(|&length| length < 2) {
            return Ok(Self::default());
        }
        let image = converted(image, (image.dtype() == DType::Bool).then_some(DType::U8))?;
        let high = above(&image, level).eval()?;
        let (first, mut differs) = (corner_of(&high, 0)?, Expr::from(false));
        for corner in 1..count {
            differs = differs | first.ne(&corner_of(&high, corner)?);
        }
        let crossed = Array::zeros(device, shape, DType::Bool)?;
        corner_of(&crossed, 0)?.assign(allowed.into_iter().fold(differs, |all, it| all & it))?;
        let positions = Chosen::by(&crossed)?.coordinates(&[image.size()])?.remove(0);
        if positions.size() == 0 {
            return Ok(Self::default());
        }
        let (flat, start) =
            (image.reshape(&[image.size()])?, positions.astype(index_type(image.size())));
        let value = |corner: usize| {
            let bits = (0..shape.len()).rev().map(|back| (corner >> back) & 1);
            (&start + bits.zip(shape).fold(0, |offset, (bit, length)| offset * length + bit))
                .gather(&flat)
        };
        let values =
            Pixels::of(&positions).eval_interleaved(&(0..count).map(value).collect::<Vec<_>>())?;
        let values = converted(&values.to_device(&Device::cpu())?, Some(DType::F64))?.to_vec()?;
        Ok(Self { positions: positions.to_vec()?, values })
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    /// The position and the `N` corners of each cell among some positions that has no NaN.
    pub fn cells<const N: usize>(
        &self,
        among: Range<usize>,
    ) -> impl Iterator<Item = (usize, &[f64; N])> {
        let [first, end] = [among.start, among.end]
            .map(|at| self.positions.partition_point(|&it| (it as usize) < at));
        let positions = self.positions[first..end].iter().map(|&it| it as usize);
        let all = positions.zip(&self.values.as_chunks().0[first..end]);
        all.filter(|(_, corners): &(_, &[f64; N])| !corners.iter().any(|it| it.is_nan()))
    }
}

/// How far from one value to the next a level lies. Beside an infinity, it is at the finite end.
pub(super) fn fraction(from: f64, to: f64, level: f64) -> f64 {
    if from.is_infinite() { 1.0 } else { (level - from) / (to - from) }
}

/// The sides between which a contour crosses a square. Side `i` leads from corner `i` to the next,
/// and a segment starts on one that leads down. Any that touches side 0 comes first.
pub(super) fn segments(high: [bool; 4], joins_high: bool) -> impl Iterator<Item = [usize; 2]> {
    let rises = move |side: &usize| !high[*side] && high[(side + 1) % 4];
    let starts = if joins_high { [0, 3, 2, 1] } else { [0, 1, 2, 3] };
    let turns = if joins_high { [1, 2, 3] } else { [3, 2, 1] };
    let falling = starts.into_iter().filter(move |&side| high[side] && !high[(side + 1) % 4]);
    falling.filter_map(move |from| {
        Some([from, turns.map(|by| (from + by) % 4).into_iter().find(rises)?])
    })
}
