//! How often values, and pairs of values, occur.

use crate::internal::ExprInternals;
use crate::ops::array::sort;
use crate::ops::common::label_inputs::checked_labels;
use crate::ops::common::operands::{converted, ensure_shape};
use crate::ops::common::pixels::{Pixels, widest_real};
use crate::ops::common::totals::totals;
use crate::{Array, DType, Expr, Result, Table};
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::histogram::{MAX_BINS, tally};
use voxmill_core::primitives::array::reduce;
use voxmill_core::primitives::regions::pairs;
use voxmill_macros::internal_operation;

/// The entropy of an image's distinct values, in nats. All NaNs are one value.
#[internal_operation]
fn value_entropy(image: &Array) -> Result<f64> {
    let (device, size) = (image.device(), image.size());
    if size == 0 {
        return Ok(0.0);
    }
    let flat =
        converted(&image.reshape(&[size])?, (image.dtype() == DType::Bool).then_some(DType::U8))?;
    let counts = match flat.dtype().integer_range().filter(|_| flat.dtype().size() <= 2) {
        Some((low, high)) => tally(&flat, low, (high - low + 1) as usize)?,
        None => {
            let (sorted, pixels) = (sort(&flat).run()?, Pixels::of(&flat));
            let before = pixels.moved_along(0, -1).gather(&sorted);
            let is_new = pixels.position().eq(0) | (sorted.ne(&before) & before.eq(&before));
            let starts = Chosen::by(&pixels.eval(is_new)?)?.coordinates(&[size])?.remove(0);
            let values = Pixels::of(&starts);
            let end = values.has(0, 1).select(values.moved_along(0, 1).gather(&starts), size);
            values.eval(end - &starts)?
        }
    };
    let (distinct, counts) = (Pixels::of(&counts), counts.astype(widest_real(device)));
    let terms = &counts * (size as f64 / counts.maximum(1.0)).log();
    Ok(totals(&distinct, [terms])?[0] / size as f64)
}

/// The bin of each pixel, among evenly spaced edges that span them all. The last bin is closed.
fn bin_of(image: &Array, edges: &Array, [low, high]: [f64; 2]) -> Expr {
    let (value, last) = (image.astype(edges.dtype()), edges.size() - 2);
    let guess = ((&value - low) * ((last + 1) as f64 / (high - low))).astype(DType::I32);
    let guess = guess.maximum(0).minimum(last);
    let is_above = value.ge((&guess + 1).gather(edges)).astype(DType::I32);
    let is_below = value.lt(guess.clone().gather(edges)).astype(DType::I32);
    (&guess + is_above - is_below).maximum(0).minimum(last)
}

/// The joint histogram of two images. `ends` has the first and last of each one's float edges.
#[internal_operation]
fn joint_counts(
    a: &Array,
    b: &Array,
    a_edges: &Array,
    b_edges: &Array,
    ends: Vec<f64>,
) -> Result<Array> {
    ensure_shape("image1", Some(b), a)?;
    let [rows, columns] = [a_edges, b_edges].map(|it| it.size().saturating_sub(1));
    let (1..=MAX_BINS, &[a_low, a_high, b_low, b_high]) = (rows.saturating_mul(columns), &ends[..])
    else {
        bail!(Value, "a joint histogram has 1 to {MAX_BINS} bins, not {rows} by {columns}");
    };
    let bins = bin_of(a, a_edges, [a_low, a_high]) * columns + bin_of(b, b_edges, [b_low, b_high]);
    tally(&bins.eval()?, 0, rows * columns)?.reshape(&[rows, columns])
}

/// Each pair of labels that share pixels, with 1 added to both, and how many. 0 is a label too.
#[internal_operation]
fn label_pair_counts(a: &Array, b: &Array) -> Result<Table> {
    ensure_shape("im_test", Some(b), a)?;
    let shape = if (1..=3).contains(&a.ndim()) { a.shape().to_vec() } else { vec![a.size()] };
    let raised = |name, labels| {
        let labels = checked_labels(name, labels)?;
        if labels.dtype().size() >= 4
            && labels.dtype() != DType::I32
            && labels.size() > 0
            && reduce::min_max(labels)?.1.to_f64() >= u32::MAX.into()
        {
            bail!(Value, "{name} holds {}, and labels must be below that", u32::MAX);
        }
        (labels.astype(DType::U32) + 1).eval()?.reshape(&shape)
    };
    let columns = pairs::intersections(&raised("im_true", a)?, &raised("im_test", b)?)?;
    Ok(Table::new(["first", "second", "count"].into_iter().zip(columns)))
}
