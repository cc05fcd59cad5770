//! Putting elements in order, and finding the distinct ones.

use crate::internal::{Deferral, ExprInternals, RawBytes};
use crate::ops::stats::reduced_axes::along_one_axis;
use crate::registry::{Convert, Either, choices};
use crate::{Array, DType, Expr, Result, Scalar};
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::{histogram, lookup::search, reduce, sort as sorter};
use voxmill_core::tiling::Pass;
use voxmill_macros::operation;

/// NumPy's names for its algorithms. Here every sort is stable, whichever is named.
#[derive(Clone, Copy, PartialEq)]
enum SortKind {
    Any,
}

choices!(SortKind { "stable" => Any, "quicksort" => Any, "mergesort" => Any, "heapsort" => Any });

macro_rules! sorts {
    ($($(#[doc = $doc:tt])+ $name:ident => $sort:path, temporaries = $temporaries:literal;)+) => {$(
        $(#[doc = $doc])+
        #[operation(temporaries = $temporaries, reach = Lines, voxel_size = Kept)]
        pub fn $name(
            /// The array.
            a: &Array,
            /// The axis to sort along, or `None` for all elements in one row.
            #[param(default = -1)]
            axis: Option<i64>,
            /// NumPy's choice of algorithm, which makes no difference here.
            #[param(changes_result)]
            kind: Option<SortKind>,
        ) -> Result<Array> {
            let _ = kind;
            let (a, axis) = along_one_axis(a, axis)?;
            $sort(&a, axis)
        }
    )+};
}

sorts! {
    /// The elements in increasing order along an axis, with NaN last.
    ///
    /// Returns a sorted copy, of the input's type.
    ///
    /// ```pycon
    /// >>> print(vm.sort([30, 10, 20]))
    /// [10 20 30]
    /// ```
    ///
    /// See also `argsort`, `unique` and `percentile`.
    sort => sorter::elements, temporaries = 3;

    /// The positions along an axis that put the elements in increasing order.
    ///
    /// NaN comes last, and equal elements keep their order.
    ///
    /// Returns int64 positions in the input's shape, or in one row if `axis` is `None`.
    ///
    /// ```pycon
    /// >>> print(vm.argsort([30, 10, 20]))
    /// [1 2 0]
    /// ```
    ///
    /// See also `sort`, `take` and `argmax`.
    argsort => sorter::positions, temporaries = 5;
}

/// Integers that span up to this many values are counted, and not sorted.
const MAX_COUNTED_RANGE: usize = 1 << 20;

/// The distinct elements, in increasing order. All NaNs count as one, which comes last.
///
/// Returns one row of the input's type. Whatever else is asked for follows it in a tuple, as int64
/// and in the order of the parameters.
///
/// ```pycon
/// >>> ids, counts = vm.unique([0, 5, 5, 2, 0, 5], return_counts=True)
/// >>> print(ids, counts)
/// [0 2 5] [2 1 3]
/// ```
///
/// See also `sort`, `histogram` and `relabel_sequential`.
#[operation(reach = Passes, run = Array, gives = Values)]
pub fn unique(
    /// The array.
    ar: &Array,
    /// Whether to give the row-major position at which each first occurs.
    #[param(default = false, changes_result)]
    return_index: bool,
    /// Whether to give every element's position among the distinct ones, in the array's shape.
    #[param(default = false, changes_result)]
    return_inverse: bool,
    /// Whether to give how often each occurs.
    #[param(default = false, changes_result)]
    return_counts: bool,
) -> Result<Either<Array, Vec<Array>>> {
    if ar.is_deferred() && !(return_index || return_inverse || return_counts) {
        return distinct_in_tiles(ar).map(Either::First);
    }
    let row = ar.reshape(&[ar.size()])?;
    let counted = if return_index { None } else { unique_by_counting(&row, return_counts)? };
    let (values, index, counts) = match counted {
        Some((values, counts)) => (values, None, counts),
        None => {
            let sorted = sorter::elements(&row, 0)?;
            let firsts = Chosen::by(&run_starts(&sorted)?)?;
            let index = return_index.then(|| firsts.elements(&sorter::positions(&row, 0)?));
            let counts = return_counts.then(|| run_lengths(&firsts, row.size()));
            (firsts.elements(&sorted)?, index.transpose()?, counts.transpose()?)
        }
    };
    let inverse = return_inverse.then(|| search::places(&values, ar)).transpose()?;
    let results: Vec<_> =
        [Some(values.clone()), index, inverse, counts].into_iter().flatten().collect();
    Ok(if results.len() == 1 { Either::First(values) } else { Either::Second(results) })
}

impl Unique {
    /// Runs the operation, and also gives the row-major position at which each value first occurs.
    pub fn run_with_index(self) -> Result<(Array, Array)> {
        self.run_with("return_index")
    }

    /// Runs the operation, and also gives every element's position among the values.
    pub fn run_with_inverse(self) -> Result<(Array, Array)> {
        self.run_with("return_inverse")
    }

    /// Runs the operation, and also gives how often each value occurs.
    pub fn run_with_counts(self) -> Result<(Array, Array)> {
        self.run_with("return_counts")
    }

    fn run_with(self, flag: &str) -> Result<(Array, Array)> {
        Convert::from_checked(self.0.with_named(flag, true).run()?)
    }
}

/// The tiles' values are collected, and duplicates are removed whenever the list has doubled.
fn distinct_in_tiles(array: &Array) -> Result<Array> {
    let (host, dtype) = (crate::Device::cpu(), array.dtype());
    let row = |bytes: &[u8]| Array::from_bytes(&host, &[bytes.len() / dtype.size()], dtype, bytes);
    let distinct = |array: &Array| Result::Ok(unique(array).run()?.to_bytes()?.to_vec());
    let pass = Pass::new("distinct", &[array]).with_temporaries(6);
    let bytes = pass.survey(
        |tile| distinct(&tile.arrays()?[0]),
        |tiles| {
            let (mut all, mut merged_length) = (Vec::new(), 0);
            for values in tiles {
                all.extend(values?);
                if all.len() > 2 * merged_length {
                    all = distinct(&row(&all)?)?;
                    merged_length = all.len();
                }
            }
            distinct(&row(&all)?)
        },
    )?;
    row(&bytes.unwrap_or_default())
}

/// The distinct values and their counts, if they are integers in a short range.
fn unique_by_counting(row: &Array, with_counts: bool) -> Result<Option<(Array, Option<Array>)>> {
    if row.dtype().is_float() || row.size() == 0 {
        return Ok(None);
    }
    // Only a table that is small beside the array crosses to the host.
    let histogram::Spanned { low, high, counts } =
        histogram::spanning(row, (row.size() / 256).max(256))?;
    if let Some((mut counts, low)) = counts.zip(low.to_i128()) {
        let (device, dtype) = (row.device(), row.dtype());
        let mut bytes = Vec::with_capacity(counts.len() * dtype.size());
        for (value, _) in (low..).zip(&counts).filter(|it| *it.1 > 0) {
            bytes.extend(value.to_le_bytes().into_iter().take(dtype.size()));
        }
        counts.retain(|&count| count > 0);
        let (shape, counts) = ([counts.len()], bytemuck::cast_slice(&counts));
        let counts = with_counts.then(|| Array::from_slice::<i64>(device, &shape, counts));
        return Ok(Some((Array::from_bytes(device, &shape, dtype, &bytes)?, counts.transpose()?)));
    }
    let longest = row.size().clamp(256, MAX_COUNTED_RANGE) as i128;
    let Some((low, high)) = low.to_i128().zip(high.to_i128()).filter(|it| it.1 - it.0 < longest)
    else {
        return Ok(None);
    };
    let counts = histogram::tally(row, low, (high - low) as usize + 1)?;
    let values = Expr::position() + reduce::wrapped(Scalar::Int(low), DType::I64);
    let values = values.astype(row.dtype()).eval_as(row.device(), counts.shape())?;
    let present = Chosen::by(&counts)?;
    Ok(Some((
        present.elements(&values)?,
        with_counts.then(|| present.elements(&counts)).transpose()?,
    )))
}

/// Whether each element of a sorted row differs from the one before.
fn run_starts(sorted: &Array) -> Result<Array> {
    let starts = Array::ones(sorted.device(), sorted.shape(), DType::Bool)?;
    let (before, own) = (sorted.slice(&[(..-1).into()])?, sorted.slice(&[(1..).into()])?);
    starts.slice(&[(1..).into()])?.assign(own.ne(&before) & !before.isnan())?;
    Ok(starts)
}

fn run_lengths(firsts: &Chosen, size: usize) -> Result<Array> {
    let starts = firsts.coordinates(&[size])?.swap_remove(0);
    let ends = Array::full(starts.device(), starts.shape(), size, DType::I64)?;
    ends.slice(&[(..-1).into()])?.assign(starts.slice(&[(1..).into()])?)?;
    (&ends - &starts).eval()
}
