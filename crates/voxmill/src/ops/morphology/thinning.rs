//! The skeletons that scikit-image gives, pixel for pixel.

use crate::internal::ExprInternals;
use crate::ops::common::connectivity::as_mask;
use crate::ops::common::pixels::sum_of;
use crate::{Array, DType, Index, Result};
use voxmill_base::{bail, interrupt};
use voxmill_core::primitives::array::reduce::sum;
use voxmill_core::primitives::sequential::thinning;
use voxmill_macros::internal_operation;

/// A pixel's neighbours clockwise from north. The first is the lowest bit of its code.
const RING: [[isize; 2]; 8] =
    [[-1, 0], [-1, 1], [0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1]];

/// Thins a 2D mask until nothing changes, or for so many rounds. A round has a pass for each of the
/// `tables`, which say for each of the 256 codes of neighbours whether a pixel stays.
#[internal_operation]
fn thinned_by_tables(image: &Array, tables: Vec<Array>, rounds: Option<usize>) -> Result<Array> {
    let &[height, width] = image.shape() else {
        bail!(Value, "the image has {} axes, and must have 2", image.ndim());
    };
    // Rows lie end to end with background between, so that each neighbour is a slice.
    let (pitch, rows) = ((width + 1).next_multiple_of(16), height + 4);
    let blank = || Array::zeros(image.device(), &[rows * pitch], DType::U8);
    let inside = |flat: &Array| {
        flat.reshape(&[rows, pitch])?
            .slice(&[(2..height as isize + 2).into(), Index::from(..width as isize)])
    };
    let shifted = |flat: &Array, [dy, dx]: [isize; 2]| {
        let start = (2 + dy) * pitch as isize + dx;
        flat.slice(&[Index::from(start..start + (height * pitch) as isize)])
    };
    let (mut now, mut next, mut area) = (blank()?, blank()?, None);
    inside(&now)?.assign(image.ne(0))?;
    for _ in 0..rounds.unwrap_or(usize::MAX) {
        interrupt::check()?;
        for stays in &tables {
            let bit = |(bit, &offset): (usize, _)| Ok(&shifted(&now, offset)? * (1 << bit));
            let code = sum_of(RING.iter().enumerate().map(bit).collect::<Result<Vec<_>>>()?);
            shifted(&next, [0, 0])?.assign(&shifted(&now, [0, 0])? & code.gather(stays))?;
            std::mem::swap(&mut now, &mut next);
        }
        let left = sum(&now)?.to_i128();
        if std::mem::replace(&mut area, left) == left {
            break;
        }
    }
    inside(&now)?.ne(0).eval()
}

/// The skeleton by Lee's method, in which pixels go one after another.
#[internal_operation]
fn peeled_in_order(image: &Array) -> Result<Array> {
    thinning::peeled(&as_mask(image)?)
}

/// The medial axis of a 2D mask. `ties` ranks its true pixels, for those that are otherwise alike.
#[internal_operation]
fn medial_axis_of(mask: &Array, distances: &Array, #[param(host)] ties: &Array) -> Result<Array> {
    thinning::medial_axis(mask, distances, &ties.to_vec()?)
}
