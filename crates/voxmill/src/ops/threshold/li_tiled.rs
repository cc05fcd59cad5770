//! What Li's iteration needs of a deferred image, which cannot be sorted.
//!
//! Coarse bins give a level that is nearly right. The bins around it are then divided more finely
//! than float32 can tell, so the iteration's last steps see single values.

use super::li::Pixels;
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::offset_float::OffsetFloat;
use crate::ops::stats::{equal_edges, limits_for, weighted_totals};
use crate::{Array, DType, Result, Scalar};
use voxmill_core::primitives::array::histogram::count;
use voxmill_core::tiling::{Pass, Tile};

const BINS: usize = 1 << 16;
/// The coarse bins on each side of the first level that are divided.
const NEAR: usize = 32;

/// Some pixels' number and their sum.
type Bin = [f64; 2];

pub(super) fn level(image: &Array, tolerance: Option<f64>, guess: Option<f64>) -> Result<f64> {
    let OffsetFloat { values, base } = OffsetFloat::new(image, image.dtype().float_result())?;
    let [least, greatest] = finite_range(&values)?.map(Scalar::to_f64);
    if least == greatest {
        return Ok(least + base);
    }
    let level_of = |bins: &[Bin]| {
        // The least value alone must give exactly 0, which ends the iteration.
        let above = |[count, sum]: Bin| {
            Some(sum - least * count).filter(|&it| it > sum.abs() * 1e-14).unwrap_or(0.0)
        };
        let bins: Vec<_> =
            bins.iter().filter(|bin| bin[0] > 0.0).map(|&bin| [bin[0], above(bin)]).collect();
        let means: Vec<_> = bins.iter().map(|[count, sum]| sum / count).collect();
        let dark = |level: f64| {
            let end = means.partition_point(|&mean| mean <= level).min(bins.len() - 1).max(1);
            bins[..end].iter().fold((0.0, 0.0), |all, bin| (all.0 + bin[0], all.1 + bin[1]))
        };
        let [count, sum] = [0, 1].map(|part| bins.iter().map(|bin| bin[part]).sum());
        let gaps = means.windows(2).map(|pair| pair[1] - pair[0]);
        let gap = if image.dtype().is_float() { gaps.fold(f64::INFINITY, f64::min) } else { 1.0 };
        Pixels { least: least + base, span: greatest - least, count, sum, gap }.iterate(
            tolerance,
            guess,
            |it| Ok(dark(it)),
        )
    };
    let edges = equal_edges((least, greatest), BINS, values.dtype() == DType::F32);
    let mut bins = binned(&values, &edges)?;
    let rough = level_of(&bins)? - base;
    let place = edges.partition_point(|&edge| edge <= rough).min(BINS);
    let (first, end) = (place.saturating_sub(NEAR), BINS.min(place + NEAR));
    let last = if edges[end] < greatest { edges[end].next_down() } else { greatest };
    let end = if last < greatest { end } else { BINS };
    bins.splice(
        first..end,
        binned(
            &values,
            &equal_edges((edges[first], last.max(edges[first].next_up())), BINS, false),
        )?,
    );
    level_of(&bins)
}

fn binned(values: &Array, edges: &[f64]) -> Result<Vec<Bin>> {
    let limits = limits_for(edges, values.dtype());
    let map = |tile: &Tile| {
        let pixels = &tile.arrays()?[0];
        let sums = weighted_totals(pixels, &pixels.isfinite().select(pixels, 0).eval()?, &limits)?;
        Ok(count(pixels, &limits)?
            .into_iter()
            .zip(sums)
            .map(|(count, sum)| [count as f64, sum.to_f64()])
            .collect())
    };
    let bins = Pass::new("classes", &[values])
        .with_temporaries(4)
        .folded(map, |a: Bin, b| [a[0] + b[0], a[1] + b[1]])?;
    Ok(bins.unwrap_or_else(|| edges[1..].iter().map(|&edge| [1.0, edge]).collect()))
}
