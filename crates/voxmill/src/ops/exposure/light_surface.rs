//! The smooth surface that the background of many images follows.

use crate::ops::common::finite_stats::finite_mean;
use crate::ops::common::operands::on_device_of;
use crate::{
    Array, DType, Device, Expr, Index, PercentileMethod, Result, downscale_local_mean, matmul,
    percentile,
};
use std::array::from_fn;
use voxmill_core::primitives::array::reduce::{Fold, along};

/// A plane is cut into at least so many blocks along each side, if it has the pixels.
const BLOCKS: usize = 24;
/// A block has up to so many parts along each side, each at least so many pixels wide.
const PARTS: usize = 4;
/// Cells are bright, so the background is sought at this percentile.
const BACKGROUND: f64 = 25.0;
/// What is tried as the cells get more crowded. The last is the mean, for a confluent layer.
const PERCENTILES: [Option<f64>; 3] = [Some(BACKGROUND), Some(5.0), None];
/// The number of polynomials along each side.
const TERMS: usize = 5;
const ROUNDS: usize = 30;
/// In each round, a block counts as lying within so many median residuals of the surface.
const RESIDUALS: f64 = 2.0;
/// Above these relative uncertainties, the next percentile is tried, and an estimate is not used.
const DOUBTS: [f64; 2] = [0.01, 0.02];

/// Along a side: the number of blocks, of parts in each, and of pixels in a part.
fn cuts(length: usize) -> [usize; 3] {
    let side = (length / BLOCKS).max(1);
    let parts = (side / PARTS).clamp(1, PARTS);
    [length / (side / parts * parts), parts, side / parts]
}

/// The logarithm of the darkest part of each block, with a row for each plane of a stack. What says
/// nothing counts as brightest, and so is passed over.
pub(crate) fn blocks_of(planes: &Array) -> Result<Array> {
    let (count, [down, across]) =
        (planes.shape()[0], [1, 2].map(|axis| cuts(planes.shape()[axis])));
    let [high, wide] =
        [down, across].map(|it| Index::from(0..it.iter().product::<usize>() as isize));
    let whole = planes.slice(&[Index::from(..), high, wide])?;
    let parts = downscale_local_mean(&whole, &[1, down[2], across[2]][..]).run()?;
    let known = parts.isfinite().select(parts.maximum(0).log(), f64::INFINITY).eval()?;
    let blocks = known.reshape(&[count, down[0], down[1], across[0], across[1]])?;
    along(&blocks, &[2, 4], Fold::Minimum)?.reshape(&[count, down[0] * across[0]])
}

/// Each block's value across the planes, less each plane's own brightness: a percentile, or else the mean.
fn typical(blocks: &Array, percent: Option<f64>) -> Result<Array> {
    let lowest = |values: &Array, axis: i64| {
        let call = percentile(values, percent.unwrap_or(BACKGROUND));
        call.method(PercentileMethod::Lower).run_along_keepdims(axis)
    };
    let levelled = |even: &Array| {
        let levels = lowest(even, 1)?;
        levels.isfinite().select(blocks - &levels, f64::INFINITY).eval()
    };
    // The planes' brightness is found anew once the light is roughly known.
    let light = lowest(&levelled(blocks)?, 0)?;
    let blocks = &levelled(&(blocks - light.isfinite().select(&light, 0)).eval()?)?;
    if percent.is_some() {
        return lowest(blocks, 0);
    }
    let mean = |values: Expr| along(&values.astype(DType::F32).eval()?, &[0], Fold::Mean);
    (&mean(blocks.isfinite().select(blocks, 0))? / &mean(blocks.isfinite())?).eval()
}

/// The logarithm of a flat field, as the coefficients of polynomials in y and in x. By default it is even.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Surface([[f64; TERMS]; TERMS]);

/// The polynomials that are orthonormal on the centres of a side's blocks, at some places in pixels.
fn polynomials(length: usize, places: impl Iterator<Item = f64>) -> Vec<[f64; TERMS]> {
    let [count, parts, pixels] = cuts(length);
    let side = (parts * pixels) as f64;
    let squared = (count * count) as f64;
    // The recurrence of Gram's polynomials.
    let norm = |k: f64| (k * k * (squared - k * k) / (16.0 * k * k - 4.0)).abs().sqrt();
    let at = |place: f64| {
        let (x, mut values) = ((place + 0.5) / side - count as f64 / 2.0, [0.0; TERMS]);
        values[0] = (count as f64).sqrt().recip();
        for k in 1..TERMS.min(count) {
            let earlier = if k > 1 { norm(k as f64 - 1.0) * values[k - 2] } else { 0.0 };
            values[k] = (x * values[k - 1] - earlier) / norm(k as f64);
        }
        values
    };
    places.map(at).collect()
}

impl Surface {
    /// From the [`blocks_of`] planes of this shape. If they do not say, it is even, and a warning follows.
    pub fn estimated(blocks: &Array, shape: [usize; 2]) -> Result<(Self, Option<String>)> {
        let (mut best, mut doubt) = (Self::default(), f64::INFINITY);
        for percent in PERCENTILES {
            let half = |start| {
                let planes =
                    blocks.slice(&[Index::Range { start: Some(start), stop: None, step: 2 }])?;
                Result::Ok(Self::fitted(&typical(&planes, percent)?.to_vec()?, shape))
            };
            let Some((even, odd)) = half(0)?.zip(half((blocks.shape()[0] > 1).into())?) else {
                break;
            };
            // How far the even and the odd planes disagree says how sure their mean is.
            let pairs = even.0.as_flattened().iter().zip(odd.0.as_flattened());
            let squares: f64 = pairs.skip(1).map(|(a, b)| (a - b).powi(2)).sum();
            let own = (squares / blocks.shape()[1] as f64).sqrt() / 2.0;
            if own < doubt {
                (best, doubt) =
                    (Self(from_fn(|y| from_fn(|x| even.0[y][x].midpoint(odd.0[y][x])))), own);
            }
            if doubt <= DOUBTS[0] {
                break;
            }
        }
        let cause = match doubt {
            _ if doubt <= DOUBTS[1] => return Ok((best, None)),
            f64::INFINITY => "have no background from which",
            _ => "are too few or too crowded",
        };
        Ok((
            Self::default(),
            Some(format!("the images {cause} to estimate a flat field, so it is taken as even")),
        ))
    }

    /// Nothing unless most blocks have a finite value.
    fn fitted(blocks: &[f32], shape: [usize; 2]) -> Option<Self> {
        let logarithms = Vec::from_iter(blocks.iter().copied().map(f64::from));
        if logarithms.iter().filter(|it| it.is_finite()).count() * 2 <= logarithms.len() {
            return None;
        }
        let [down, across] = shape.map(|length| {
            let [count, parts, pixels] = cuts(length);
            polynomials(
                length,
                (0..count).map(|it| (it as f64 + 0.5) * (parts * pixels) as f64 - 0.5),
            )
        });
        let terms = |block: usize| {
            let (ys, xs) = (down[block / across.len()], across[block % across.len()]);
            (0..TERMS * TERMS).map(move |it| ys[it / TERMS] * xs[it % TERMS])
        };
        // Huber's estimate: each round fits the residuals, with the large ones cut back.
        let mut surface = Self::default();
        for round in 0..ROUNDS {
            let fit =
                |block| terms(block).zip(surface.0.as_flattened()).map(|(a, b)| a * b).sum::<f64>();
            let residuals =
                logarithms.iter().enumerate().map(|(block, it)| (block, it - fit(block)));
            let residuals = Vec::from_iter(residuals.filter(|it| it.1.is_finite()));
            let mut sizes = Vec::from_iter(residuals.iter().map(|it| it.1.abs()));
            let median = *sizes.select_nth_unstable_by(residuals.len() / 2, f64::total_cmp).1;
            let limit = if round == 0 { f64::INFINITY } else { RESIDUALS * median };
            for (block, residual) in residuals {
                let changes = terms(block).map(|it| it * residual.clamp(-limit, limit));
                surface
                    .0
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(changes)
                    .for_each(|(it, change)| *it += change);
            }
        }
        Some(surface)
    }

    /// The flat field, with a mean of 1.
    pub fn image(&self, device: &Device, shape: [usize; 2], dtype: DType) -> Result<Array> {
        let [down, across] =
            shape.map(|length| polynomials(length, (0..length).map(|it| it as f64)));
        let row = |ys: &[f64; TERMS]| -> [f64; TERMS] {
            from_fn(|x| ys.iter().zip(&self.0).map(|(y, all)| y * all[x]).sum())
        };
        let (rows, like) =
            (Vec::from_iter(down.iter().map(row)), Array::empty(device, &[0], dtype)?);
        let left = on_device_of(&like, rows.as_flattened(), &[shape[0], TERMS], dtype)?;
        let right = on_device_of(&like, across.as_flattened(), &[shape[1], TERMS], dtype)?;
        let flat = matmul(&left, &right.transpose(&[1, 0])?).run()?.exp().eval()?;
        (&flat / finite_mean(&flat)?).eval()
    }
}
