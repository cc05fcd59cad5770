//! Each tile is reduced on its own, and the results are joined in order.

use super::Fold;
use crate::Array;
use crate::tiling::{Packed, Pass, Tile};
use std::cmp::Ordering;
use voxmill_base::boxes::{index_of, position_in};
use voxmill_base::{Result, Scalar};

/// NaN comes before all else, in either direction.
fn order(a: Scalar, b: Scalar, is_rising: bool) -> Ordering {
    let (real_a, real_b) = (a.to_f64(), b.to_f64());
    let rising = match a.to_i128().zip(b.to_i128()) {
        Some((a, b)) => Some(a.cmp(&b)),
        None => real_a.partial_cmp(&real_b),
    };
    rising.map_or(
        real_b.is_nan().cmp(&real_a.is_nan()),
        |it| if is_rising { it } else { it.reverse() },
    )
}

fn first_of(a: Packed, b: Packed, is_rising: bool) -> Packed {
    if order(a.value(), b.value(), is_rising).is_le() { a } else { b }
}

/// Two numbers from each tile. A dry run gets `stand_in`.
fn pairs(
    kind: &'static str,
    array: &Array,
    map: impl Fn(&Tile, &Array) -> Result<[Scalar; 2]> + Sync,
    join: impl Fn([Packed; 2], [Packed; 2]) -> [Packed; 2],
    stand_in: [Scalar; 2],
) -> Result<[Scalar; 2]> {
    let map = |tile: &Tile| Ok(vec![map(tile, &tile.arrays()?[0])?.map(Packed::from)]);
    let found = Pass::new(kind, &[array]).folded(map, join)?;
    found.map_or(Ok(stand_in), |found| Ok(Packed::only(&found)?.map(Packed::value)))
}

pub(super) fn min_max(array: &Array) -> Result<(Scalar, Scalar)> {
    let widest = array
        .dtype()
        .integer_range()
        .map(|(_, high)| [0, high.min(u32::MAX.into())].map(Scalar::Int));
    let join =
        |a: [Packed; 2], b: [Packed; 2]| [first_of(a[0], b[0], true), first_of(a[1], b[1], false)];
    let map = |_: &Tile, pixels: &Array| super::min_max(pixels).map(Into::into);
    pairs("range", array, map, join, widest.unwrap_or([0.0, 1e6].map(Scalar::from))).map(Into::into)
}

pub(super) fn whole(array: &Array, fold: Fold) -> Result<Scalar> {
    let one = if fold.result_type(array.dtype()).is_float() {
        Scalar::Float(1.0)
    } else {
        Scalar::Int(1)
    };
    let is_least = matches!(fold, Fold::Minimum | Fold::FirstMinimum);
    let join = |a: Packed, b: Packed| match (fold, a.value(), b.value()) {
        (Fold::Minimum | Fold::Maximum, ..) => first_of(a, b, is_least),
        (Fold::Sum, Scalar::Int(a), Scalar::Int(b)) => Scalar::Int(a.wrapping_add(b)).into(),
        (_, Scalar::Int(a), Scalar::Int(b)) => Scalar::Int(a.wrapping_mul(b) as i64 as i128).into(),
        (Fold::Product, a, b) => Scalar::Float(a.to_f64() * b.to_f64()).into(),
        (_, a, b) => Scalar::Float(a.to_f64() + b.to_f64()).into(),
    };
    match fold {
        Fold::Variance { .. } => variance(array, fold),
        Fold::Deviation { .. } => Ok(variance(array, fold)?.to_f64().sqrt().into()),
        Fold::FirstMinimum | Fold::FirstMaximum => {
            let map = |tile: &Tile, pixels: &Array| {
                let place = super::whole(pixels, fold)?.to_i128().unwrap_or(0) as usize;
                let value =
                    super::whole(pixels, if is_least { Fold::Minimum } else { Fold::Maximum })?;
                Ok([
                    value,
                    Scalar::Int(index_of(&position_in(&tile.region, place), array.shape()) as i128),
                ])
            };
            let join = |a: [Packed; 2], b: [Packed; 2]| {
                let by_value = order(a[0].value(), b[0].value(), is_least);
                if by_value.then(order(a[1].value(), b[1].value(), true)).is_le() { a } else { b }
            };
            Ok(pairs("extreme", array, map, join, [one; 2])?[1])
        }
        _ => {
            let map = |tile: &Tile| {
                let pixels = &tile.arrays()?[0];
                let (value, share) =
                    (super::whole(pixels, fold)?, pixels.size() as f64 / array.size() as f64);
                Ok(vec![Packed::from(if fold == Fold::Mean {
                    (value.to_f64() * share).into()
                } else {
                    value
                })])
            };
            let found = Pass::new("total", &[array])
                .with_temporaries(if fold == Fold::Product { 3 } else { 1 })
                .folded(map, join)?;
            found.map_or(Ok(one), |found| Ok(Packed::only(&found)?.value()))
        }
    }
}

/// Counts, means and squared distances are joined as by Chan, Golub and LeVeque (1979).
fn variance(array: &Array, fold: Fold) -> Result<Scalar> {
    let map = |tile: &Tile| {
        let pixels = &tile.arrays()?[0];
        let [mean, variance] =
            [Fold::Mean, Fold::Variance { ddof: 0.0 }].map(|it| super::whole(pixels, it));
        let count = pixels.size() as f64;
        Ok(vec![[count, mean?.to_f64(), variance?.to_f64() * count]])
    };
    let join = |a: [f64; 3], b: [f64; 3]| {
        let (count, gap) = (a[0] + b[0], b[1] - a[1]);
        [count, a[1] + gap * b[0] / count, a[2] + b[2] + gap * gap * a[0] * b[0] / count]
    };
    let found = Pass::new("variance", &[array]).folded(map, join)?;
    let squares = found.map_or(Ok(1.0), |found| Packed::only(&found).map(|it| it[2]))?;
    Ok((squares / fold.divisor(array.size())).into())
}
