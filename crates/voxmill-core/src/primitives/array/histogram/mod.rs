//! `histogram`: how many elements fall between each pair of edges.
//!
//! A value's bin is guessed by one multiplication and then checked against the edges, so rounding
//! never moves it and uneven bins work too.

mod cpu;
mod gpu;

use crate::Array;
use crate::array::Dense;
use crate::backend::{Number, with_size};
use crate::internal::Deferral;
use crate::primitives::array::reduce;
use crate::tiling::Pass;
use voxmill_base::{DType, Result, Scalar, bail, with_type};

/// The most bins that one histogram takes.
pub const MAX_BINS: usize = 1 << 24;

/// Bins in the terms of one element type: bin `i` takes `starts[i] <= v < starts[i + 1]`, and the
/// last takes values through `end`.
struct Bins<T> {
    starts: Vec<T>,
    end: T,
    /// The guess for `v` is `(v - starts[0] + bias) * scale`.
    bias: f64,
    scale: f64,
}

/// Counts the elements from each edge up to the next; the last bin includes its end. NaN and
/// values outside are left out. Edges do not decrease, and are rounded to a float array's type.
pub fn count(array: &Array, edges: &[Scalar]) -> Result<Vec<u64>> {
    over_tiles(&[array], edges.len().saturating_sub(1), |it| totals(&it[0], None, edges))
}

/// An array's range, and its histogram if that came at little more cost.
pub struct Spanned {
    /// The least element. Both ends are NaN if any element is.
    pub low: Scalar,
    /// The greatest.
    pub high: Scalar,
    /// For integers a count of each from one end to the other, and for float32 the counts between
    /// its [`equal_edges`].
    pub counts: Option<Vec<u64>>,
}

/// The range of an array that is about to be counted, in so many bins if it holds floats, and in
/// no more than so many if it holds integers.
pub fn spanning(array: &Array, bins: usize) -> Result<Spanned> {
    let is_plain = array.size() > 0 && !array.is_deferred() && array.dtype() != DType::F64;
    match array.device().gpu()? {
        Some(gpu) if is_plain => {
            with_type!(array.dtype(), T => gpu::spanning::<T>(gpu, &array.dense()?, bins))
        }
        _ => reduce::min_max(array).map(|(low, high)| Spanned { low, high, counts: None }),
    }
}

/// NumPy's edges to the last bit, which it computes in float32 for a float32 array's own range.
pub fn equal_edges((low, high): (f64, f64), count: usize, in_float32: bool) -> Vec<f64> {
    let in_float32 = in_float32 && ((high - low) as f32).is_finite();
    let round = |value: f64| if in_float32 { f64::from(value as f32) } else { value };
    let (low, high) = if low == high { (round(low - 0.5), round(high + 0.5)) } else { (low, high) };
    let edge = |index: usize| match round(round(high - low) / count as f64) {
        step if step.is_finite() => round(round(index as f64 * step) + low).min(high),
        _ => low / count as f64 * (count - index) as f64 + high / count as f64 * index as f64,
    };
    (0..count).map(edge).chain([high]).collect()
}

/// The same as [`count`], but each element adds its weight: a 64-bit integer. The totals wrap.
pub fn weigh(array: &Array, weights: &Array, edges: &[Scalar]) -> Result<Vec<u64>> {
    if weights.size() != array.size() || weights.dtype().size() != 8 {
        bail!(Value, "a histogram needs one 64-bit weight an element");
    }
    let weighed = |it: &[Array]| totals(&it[0], Some(&it[1].dense()?), edges);
    over_tiles(&[array, weights], edges.len().saturating_sub(1), weighed)
}

/// The totals of some arrays, or the sum of those of their tiles if they are deferred.
fn over_tiles(
    arrays: &[&Array],
    bins: usize,
    totals: impl Fn(&[Array]) -> Result<Vec<u64>> + Sync,
) -> Result<Vec<u64>> {
    if !arrays.iter().any(|array| array.is_deferred()) {
        return totals(&arrays.iter().copied().cloned().collect::<Vec<_>>());
    }
    let sums =
        Pass::new("histogram", arrays).folded(|tile| totals(&tile.arrays()?), u64::wrapping_add)?;
    Ok(sums.unwrap_or(vec![1; bins]))
}

/// How often each of `count` integers from `first` on occurs, as int64 on the array's device. The
/// array's type must hold them all.
pub fn tally(array: &Array, first: i128, count: usize) -> Result<Array> {
    if array.is_deferred() {
        let on_host =
            |it: &[Array]| tally(&it[0], first, count)?.astype(DType::U64).eval()?.to_vec();
        let counts = over_tiles(&[array], count, on_host)?;
        return Array::from_slice::<i64>(array.device(), &[count], bytemuck::cast_slice(&counts));
    }
    let (dense, device) = (array.dense()?, array.device());
    with_type!(array.dtype(), T => {
        let value = |offset: usize| T::saturating_from(Scalar::Int(first + offset as i128));
        let ends = [value(0), value(count - 1)];
        match device.gpu()? {
            Some(gpu) => Array::new(device, &[count], DType::I64, gpu::tally(gpu, &dense, ends, count)?),
            None => {
                let counts = with_size!(array.dtype(), K => cpu::tally::<K>(dense.host()?, first as K, count)?);
                Array::from_slice::<i64>(device, &[count], bytemuck::cast_slice(&counts))
            }
        }
    })
}

fn totals(array: &Array, weights: Option<&Dense>, edges: &[Scalar]) -> Result<Vec<u64>> {
    let bin_count = edges.len().saturating_sub(1);
    if !(1..=MAX_BINS).contains(&bin_count) {
        bail!(Value, "a histogram has 1 to {MAX_BINS} bins, not {bin_count}");
    }
    let dense = array.dense()?;
    let mut counts = with_type!(array.dtype(), T => {
        match (Bins::<T>::new(edges, array.dtype().integer_range()), array.device().gpu()?) {
            (None, _) => Vec::new(),
            (Some(bins), Some(gpu)) => gpu.read(&gpu::count(gpu, &dense, weights, &bins)?, bins.starts.len())?,
            (Some(bins), None) => cpu::count(dense.host()?, weights.map(Dense::host).transpose()?, &bins)?,
        }
    });
    counts.resize(bin_count, 0);
    Ok(counts)
}

impl<T: Number> Bins<T> {
    /// Leaves out the last bins if no value of the type reaches them; `None` if that is all.
    fn new(edges: &[Scalar], integer_range: Option<(i128, i128)>) -> Option<Self> {
        let (&last, lower_edges) = edges.split_last()?;
        let (starts, end): (Vec<_>, _) = match integer_range {
            None => (lower_edges.iter().map(|&edge| T::saturating_from(edge)).collect(), last),
            Some((low, high)) => {
                let rounded = |edge: Scalar, round: fn(f64) -> f64| {
                    edge.to_i128().unwrap_or_else(|| round(edge.to_f64()) as i128)
                };
                let end = Some(rounded(last, f64::floor).min(high)).filter(|&end| end >= low)?;
                let starts = lower_edges.iter().map(|&edge| rounded(edge, f64::ceil));
                let starts = starts.take_while(|&start| start <= end).map(Scalar::Int);
                (starts.map(T::saturating_from).collect(), Scalar::Int(end))
            }
        };
        let first = edges[0].to_f64();
        Some(Self {
            bias: starts.first()?.to_f64() - first,
            scale: lower_edges.len() as f64 / (last.to_f64() - first),
            starts,
            end: T::saturating_from(end),
        })
    }
}
