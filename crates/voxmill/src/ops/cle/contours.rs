//! Morphological active contours (Márquez-Neila, Baumela and Álvarez, IEEE TPAMI 36, 2014).

use super::{as_type, footprint_where, index_along};
use crate::internal::ExprInternals;
use crate::ops::filters::{correlate1d, maximum_filter, minimum_filter};
use crate::{Array, DType, Device, Expr, Mode, Result};
use voxmill_core::primitives::array::reduce::sum;
use voxmill_macros::internal_operation;

/// The lines through a pixel in 2D, or the planes in 3D, that run along the axes or their diagonals.
fn flat_footprints(ndim: usize) -> Result<Vec<Array>> {
    let mut footprints = Vec::new();
    for axis in 0..ndim {
        footprints.push(footprint_where(ndim, |offsets| offsets[axis] == 0)?);
        for (other, sign) in (0..axis).flat_map(|other| [(other, 1), (other, -1)]) {
            footprints
                .push(footprint_where(ndim, |offsets| offsets[axis] == sign * offsets[other])?);
        }
    }
    Ok(footprints)
}

/// Whether some flat footprint lies within the mask; or, for `inverted`, whether all meet it.
#[internal_operation]
fn curvature_step(mask: &Array, inverted: bool) -> Result<Array> {
    let mask = mask.ne(0).eval()?;
    let start = Array::full(mask.device(), mask.shape(), inverted, DType::Bool)?;
    flat_footprints(mask.ndim())?.iter().try_fold(start, |result, footprint| match inverted {
        true => (&result
            & &maximum_filter(&mask).footprint(footprint).mode(Mode::Constant).run()?)
            .eval(),
        false => (&result
            | &minimum_filter(&mask).footprint(footprint).mode(Mode::Constant).run()?)
            .eval(),
    })
}

/// Chan and Vese's two regions of even brightness, from a mask or from a checkerboard.
#[internal_operation]
fn chan_vese(
    image: &Array,
    start: Option<&Array>,
    rounds: usize,
    smoothing: usize,
    weights: (f64, f64),
) -> Result<Array> {
    const SQUARE: usize = 5;
    let (image, axes) = (as_type(image, DType::F32)?, 0..image.ndim());
    let mut mask = match start {
        Some(start) => start.ne(0).eval()?,
        None => {
            let squares =
                axes.clone().map(|axis| Ok(index_along(&image, axis)?.floor_divide(SQUARE)));
            let number = squares
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .fold(Expr::from(0), |sum, it| sum + it);
            (number % 2).eq(1).eval_as(image.device(), image.shape())?
        }
    };
    let difference = Array::from_slice(&Device::cpu(), &[3], &[-1f32, 0.0, 1.0])?;
    for _ in 0..rounds {
        let mean_in = |part: Expr| -> Result<f64> {
            let total = sum(&(&image * part.clone()).eval()?)?.to_f64();
            Ok(total / (sum(&part.eval()?)?.to_f64() + 1e-8))
        };
        let (inside, outside) = (&image - mean_in((&mask).into())?, &image - mean_in(!&mask)?);
        let pull = inside.pow(2) * weights.0 - outside.pow(2) * weights.1;
        let mut is_edge = Expr::from(false);
        for axis in axes.clone() {
            is_edge = is_edge
                | correlate1d(&mask, &difference)
                    .axis(axis as i64)
                    .mode(Mode::Nearest)
                    .run()?
                    .ne(0);
        }
        mask = (is_edge & pull.clone().ne(0)).select(pull.lt(0), &mask).eval()?;
        for is_odd in (0..smoothing).map(|step| step % 2 == 1) {
            mask = curvature_step(&curvature_step(&mask, is_odd)?, !is_odd)?;
        }
    }
    Ok(mask)
}
