//! An even sample of an image's pixels, which is the same with and without tiles.

use crate::{Array, DType, Device, Index, Result};
use voxmill_core::tiling::collected;

pub(crate) struct Lattice {
    /// For each axis, the pixels that are left out at both ends, and the step.
    axes: Vec<(usize, usize)>,
}

impl Lattice {
    /// At most `count` pixels, which keep `borders` from the edges where there is room.
    pub fn new(shape: &[usize], borders: &[usize], count: usize) -> Self {
        let mut steps = vec![1; shape.len()];
        while shape.iter().zip(&steps).map(|(all, &it)| all.div_ceil(it)).product::<usize>() > count
        {
            let densest = (0..shape.len()).max_by_key(|&it| shape[it] / steps[it]).unwrap_or(0);
            // Odd steps, since few patterns' periods are.
            steps[densest] += 2 * (1 + steps[densest] / 32);
        }
        let borders = borders.iter().zip(shape).map(|(&it, all)| it.min(all.saturating_sub(1) / 2));
        Self { axes: borders.zip(steps).collect() }
    }

    /// A view of the sample.
    pub fn of(&self, array: &Array) -> Result<Array> {
        self.beside(array, &[])
    }

    /// The same at an offset along the last axes, of no more than the borders.
    pub fn beside(&self, array: &Array, offset: &[isize]) -> Result<Array> {
        let range = |(axis, &(border, step)): (usize, &(usize, usize))| {
            let by = (axis + offset.len()).checked_sub(self.axes.len()).map_or(0, |it| offset[it]);
            let (border, length) = (border as isize, array.shape()[axis] as isize);
            let by = by.clamp(-border, border);
            let (start, stop) = (Some(border + by), Some(length - border + by));
            Index::Range { start, stop, step: step as isize }
        };
        array.slice(&Vec::from_iter(self.axes.iter().enumerate().map(range)))
    }
}

/// For each pixel of some samples whose values are all finite, those values. The order depends on
/// the tiles, and a dry run gives none.
pub(crate) fn sampled<const N: usize>(samples: [Array; N]) -> Result<Vec<[f32; N]>> {
    let values = collected("sample", &samples, |_, arrays| {
        let on_host =
            |it: &Array| it.to_device(&Device::cpu())?.astype(DType::F32).eval()?.to_vec();
        let columns: Vec<Vec<f32>> = arrays.iter().map(on_host).collect::<Result<_>>()?;
        let rows = (0..columns[0].len()).map(|at| std::array::from_fn(|it| columns[it][at]));
        Ok(rows.filter(|row: &[f32; N]| row.iter().all(|it| it.is_finite())).flatten().collect())
    })?;
    Ok(values.unwrap_or_default().as_chunks().0.to_vec())
}

/// The value that this share of some values lies below, or NaN if there are none.
pub(crate) fn quantile_of(values: &mut [f32], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    (*values.select_nth_unstable_by((share * last as f64).round() as usize, f32::total_cmp).1)
        .into()
}
