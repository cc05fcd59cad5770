//! Matrices with an entry for each two labels, and statistics of their columns.

use super::{as_type, floats_on, index_along, on_host};
use crate::ops::array::{nonzero, sort};
use crate::ops::measure::{contact_table, overlap_table};
use crate::registry::choices;
use crate::{Array, DType, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::min_max;
use voxmill_macros::internal_operation;

/// The labels from 1 on, so that the background is one too, and how many ids that takes.
pub(super) fn with_background(labels: &Array) -> Result<(Array, usize)> {
    let labels = as_type(labels, DType::U32)?;
    Ok(((&labels + 1).eval()?, min_max(&labels)?.1.to_f64() as usize + 1))
}

/// Each two labels that touch, the background too, in both orders and with the faces that they share.
pub(super) fn contacts(shifted: &Array) -> Result<Vec<(usize, usize, f64)>> {
    let table = contact_table(shifted).run()?;
    let [first, second, faces] =
        ["label", "neighbor", "contact_area"].map(|name| table.reals(name));
    let pairs =
        (0..table.len()).map(|row| (first[row] as usize - 1, second[row] as usize - 1, faces[row]));
    Ok(pairs
        .flat_map(|(first, second, faces)| [(first, second, faces), (second, first, faces)])
        .collect())
}

fn matrix_of(
    like: &Array,
    shape: [usize; 2],
    entries: impl Iterator<Item = (usize, usize, f64)>,
) -> Result<Array> {
    let matrix = Array::zeros(like.device(), &shape, DType::U32)?;
    let (places, values): (Vec<_>, Vec<_>) = entries
        .map(|(column, row, value)| ((row * shape[1] + column) as i64, value as u32))
        .unzip();
    let places = Array::from_slice(like.device(), &[places.len()], &places)?;
    let values = Array::from_slice(like.device(), &[values.len()], &values)?;
    matrix.reshape(&[matrix.size()])?.set(&[(&places).into()], &values).map(|()| matrix)
}

/// The faces that each two labels share.
#[internal_operation]
fn contact_matrix(labels: &Array) -> Result<Array> {
    let (shifted, count) = with_background(labels)?;
    matrix_of(labels, [count; 2], contacts(&shifted)?.into_iter())
}

/// 1 where a label of the first image, in columns, meets one of the second.
#[internal_operation]
fn overlap_matrix(labels: &Array, other: &Array) -> Result<Array> {
    let ((first, across), (second, down)) = (with_background(labels)?, with_background(other)?);
    let table = overlap_table(&first, &second).run()?;
    let pairs = table.reals("label").into_iter().zip(table.reals("other"));
    matrix_of(
        labels,
        [down, across],
        pairs.map(|(column, row)| (column as usize - 1, row as usize - 1, 1.0)),
    )
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statistic {
    Maximum,
    Minimum,
    Mean,
    Median,
    Mode,
    Deviation,
}

choices!(Statistic {
    "maximum" => Maximum, "minimum" => Minimum, "mean" => Mean, "median" => Median, "mode" => Mode,
    "standard_deviation" => Deviation,
});

impl Statistic {
    /// 0 for no values. The median is the upper of two, and the mode the least of several.
    pub fn of(self, values: &[f64]) -> f64 {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (Some(&least), Some(&greatest), count) = (sorted.first(), sorted.last(), sorted.len())
        else {
            return 0.0;
        };
        let mean = sorted.iter().sum::<f64>() / count as f64;
        match self {
            Self::Maximum => greatest,
            Self::Minimum => least,
            Self::Mean => mean,
            Self::Median => sorted[count / 2],
            Self::Mode => sorted
                .chunk_by(|a, b| a == b)
                .rev()
                .max_by_key(|run| run.len())
                .map_or(least, |run| run[0]),
            Self::Deviation => {
                (sorted.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / count as f64).sqrt()
            }
        }
    }
}

/// A statistic of each column's values where the mask is not 0. Only those leave the device.
#[internal_operation]
fn of_columns(values: &Array, mask: &Array, statistic: Statistic) -> Result<Array> {
    let &[_, width] = mask.shape() else { bail!(Value, "the matrix must have 2 axes") };
    let mask = mask.ne(0).eval()?;
    let chosen = on_host(&values.broadcast_to(mask.shape())?.get(&[(&mask).into()])?)?;
    let mut columns = vec![Vec::new(); width];
    on_host(&nonzero(&mask).run()?[1])?
        .into_iter()
        .zip(chosen)
        .for_each(|(at, value)| columns[at as usize].push(value));
    floats_on(mask.device(), &[width], columns.iter().map(|column| statistic.of(column)))
}

/// A statistic of each column's least or greatest distances, without the background's and its own.
#[internal_operation]
fn of_extremes(
    distances: &Array,
    count: usize,
    farthest: bool,
    statistic: Statistic,
) -> Result<Array> {
    if distances.ndim() != 2 {
        bail!(Value, "the matrix must have 2 axes");
    }
    let row = index_along(distances, 0)?;
    let is_other = row.clone().gt(0) & row.ne(index_along(distances, 1)?);
    let keys = is_other
        .select(distances.astype(DType::F32) * if farthest { -1 } else { 1 }, f64::INFINITY);
    let first = sort(&keys.eval()?)
        .axis(0)
        .run()?
        .slice(&[(..count.min(isize::MAX as usize) as isize).into()])?;
    of_columns(&first.abs().eval()?, &first.isfinite().eval()?, statistic)
}
