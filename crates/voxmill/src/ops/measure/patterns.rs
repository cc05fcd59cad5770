//! Counts of the small patterns in a mask, from which its perimeter and Euler number follow.

use crate::ops::common::pixels::sum_of;
use crate::{Array, DType, Expr, Index, Result};
use std::f64::consts::SQRT_2;
use voxmill_base::bail;
use voxmill_core::primitives::array::histogram::tally;
use voxmill_macros::internal_operation;

/// Which pixels are positive, as uint8 with a margin of zeros.
fn framed(image: &Array, margin: usize) -> Result<Array> {
    let shape: Vec<_> = image.shape().iter().map(|length| length + 2 * margin).collect();
    let frame = Array::zeros(image.device(), &shape, DType::U8)?;
    let inner = |&length: &usize| Index::from(margin as isize..(margin + length) as isize);
    frame
        .slice(&image.shape().iter().map(inner).collect::<Vec<_>>())?
        .assign(image.gt(0).astype(DType::U8))?;
    Ok(frame)
}

/// A view for each place in a window of `side` pixels along each axis, in row-major order.
fn window(array: &Array, side: usize) -> Result<Vec<Array>> {
    let view = |place: usize| {
        let along = |(back, &length): (usize, &usize)| {
            let by = place / side.pow(back as u32) % side;
            Index::from(by as isize..(length + by + 1 - side) as isize)
        };
        array.slice(&array.shape().iter().rev().enumerate().map(along).rev().collect::<Vec<_>>())
    };
    (0..side.pow(array.ndim() as u32)).map(view).collect()
}

/// How often each pattern of 2 pixels along each axis occurs, with zeros around the image. A
/// pattern has a bit for each pixel, in row-major order from the lowest.
#[internal_operation]
fn corner_pattern_counts(image: &Array) -> Result<Array> {
    if !(1..=3).contains(&image.ndim()) {
        bail!(Value, "the image has {} axes, and must have 1 to 3", image.ndim());
    }
    let corners = window(&framed(image, 1)?, 2)?;
    let bits = corners.iter().enumerate().map(|(bit, corner)| corner * (1_i64 << bit));
    tally(&sum_of(bits).eval()?, 0, 1 << corners.len())
}

/// The length of a line through the border pixels (Benkrid, Crookes and Benkrid, 2000). A pixel is
/// on the border if one of its 4 neighbours is background, or with `diagonals` one of its 8.
#[internal_operation]
fn border_length(image: &Array, diagonals: bool) -> Result<f64> {
    if image.ndim() != 2 {
        bail!(Value, "the image has {} axes, and must have 2", image.ndim());
    }
    if image.size() == 0 {
        return Ok(0.0);
    }
    let near = window(&framed(image, 2)?, 3)?;
    let neighbours = (0..9).filter(|place| diagonals || place % 2 == 1);
    let inner = neighbours.fold(Expr::from(&near[4]), |all, place| all & &near[place]);
    let border = window(&(&near[4] - inner).eval()?, 3)?;
    let count = |places: [usize; 4]| sum_of(places.map(|place| Expr::from(&border[place])));
    let kinds = (count([1, 3, 5, 7]) * 5 + count([0, 2, 6, 8])) * &border[4];
    let counts: Vec<i64> = tally(&kinds.eval()?, 0, 25)?.to_vec()?;
    // By the numbers of border pixels beside it and diagonal to it.
    let length = |kind: usize| match (kind / 5, kind % 5) {
        (2 | 3, 0..=2) => 1.0,
        (0, 2) | (1, 3) => SQRT_2,
        (1, 1 | 2) => SQRT_2.midpoint(1.0),
        _ => 0.0,
    };
    Ok(counts.iter().enumerate().map(|(kind, &count)| count as f64 * length(kind)).sum())
}
