//! A *field* is what the network says about each voxel, as signed bytes in a uint64.
//!
//! Several views are then averaged by one addition, and all that follows from whole numbers is
//! the same on every device.

use crate::internal::{Deferral, ExprInternals};
use crate::primitives::array::histogram::count;
use crate::{Array, Expr};
use voxmill_base::{DType, Result, Scalar};

/// The bytes: the logit of being an object, the step toward its centre along z, y and x, the
/// probability that those are right, and in one view only, a vote for the objects' size.
pub(crate) const LOGIT: usize = 0;
pub(crate) const ARROWS: usize = 1;
pub(super) const CONFIDENCE: usize = 4;
pub(super) const VOTE: usize = 7;
/// A logit or a step of 1, and the greatest byte, which is also a probability of 1.
pub(crate) const UNIT: i32 = 16;
pub(super) const MOST: f32 = 120.0;
/// Votes are for 30 sizes from this one on, with 6 to a doubling, and for 4 grades of confidence.
const SMALLEST: f64 = 5.0;
const BIAS: u64 = 0x8080_8080_8080_8080;

/// One byte of a voxel. A negative one has borrowed from the next, which the bias pays back.
#[inline(always)]
pub(crate) fn part(voxel: u64, byte: usize) -> i32 {
    i32::from((voxel.wrapping_add(BIAS) >> (8 * byte)) as u8) - 128
}

/// One byte of every voxel, plus 128. It is uint16 like most images, whose programs then serve it too.
fn biased(field: &Array, byte: usize) -> Result<Array> {
    let number = |value: u64| Expr::typed(value.into(), DType::U64);
    // A dense array makes this one formula for a device to compile, whatever the view.
    let field = if field.is_deferred() { field.clone() } else { field.gathered()? };
    (((&field + number(BIAS)) >> number(8 * byte as u64)) & number(255)).astype(DType::U16).eval()
}

/// The confidence, and what makes a mean of those a probability.
pub fn confidence(field: &Array) -> Result<(Array, impl Fn(f64) -> f64 + use<>)> {
    Ok((biased(field, CONFIDENCE)?, |mean: f64| ((mean - 128.0) / f64::from(MOST)).clamp(0.0, 1.0)))
}

/// The pixels of one view that lie in objects of some size.
pub struct Votes {
    /// In the pixels that the network saw.
    pub diameter: f64,
    /// How many there are.
    pub pixels: f64,
    /// The same, with those counted less or not at all that the network is not sure of.
    pub weight: f64,
}

/// The votes of a field from one view, by increasing size.
pub fn votes(field: &Array) -> Result<Vec<Votes>> {
    let edges: Vec<_> = (128..=248).map(Scalar::Int).collect();
    let counts = count(&biased(field, VOTE)?, &edges)?;
    let of_size = |(size, grades): (usize, &[u64])| Votes {
        diameter: SMALLEST * ((size as f64 + 0.5) / 6.0).exp2(),
        // The first grade of the first size is the background.
        pixels: grades[usize::from(size == 0)..].iter().sum::<u64>() as f64,
        weight: grades.iter().zip([0.0, 0.05, 0.3, 1.0]).map(|(&n, it)| n as f64 * it).sum(),
    };
    Ok(counts.chunks(4).enumerate().map(of_size).collect())
}
