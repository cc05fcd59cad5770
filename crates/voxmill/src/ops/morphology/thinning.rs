//! The skeletons that scikit-image gives, pixel for pixel.

use crate::internal::ExprInternals;
use crate::ops::common::connectivity::as_mask;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::filters::uniform_filter;
use crate::{Array, DType, Expr, Index, Mode, Result};
use voxmill_base::{bail, interrupt};
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::array::reduce::{min_max, sum};
use voxmill_core::primitives::array::sort;
use voxmill_core::primitives::sequential::thinning;
use voxmill_macros::internal_operation;

/// A pixel's neighbours clockwise from north. The first is the lowest bit of its code.
const RING: [[isize; 2]; 8] =
    [[-1, 0], [-1, 1], [0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1]];

/// The passes that a mask's margins last for.
const SPARE_PASSES: usize = 16;

/// Thins a 2D mask until nothing changes, or for so many rounds. A round has a pass for each of the
/// `tables`, which say for each of the 256 codes of neighbours whether a pixel stays.
#[internal_operation]
fn thinned_by_tables(image: &Array, tables: Vec<Array>, rounds: Option<usize>) -> Result<Array> {
    let &[height, width] = image.shape() else {
        bail!(Value, "the image has {} axes, and must have 2", image.ndim());
    };
    // Rows lie end to end with background between, so that each neighbour is a slice. A pass uses
    // up some of the background at both ends, which is renewed when it runs out.
    let (pitch, device) = ((width + 1).next_multiple_of(16), image.device());
    let (size, reach) = (height * pitch, pitch + 16);
    let part = |flat: &Array, start: usize, length: usize| {
        flat.slice(&[Index::from(start as isize..(start + length) as isize)])
    };
    let plane = |flat: &Array| {
        let rows = part(flat, (flat.size() - size) / 2, size)?.reshape(&[height, pitch])?;
        rows.slice(&[(..).into(), Index::from(..width as isize)])
    };
    let extended = |mask: Expr| {
        let flat = Array::zeros(device, &[size + 2 * SPARE_PASSES * reach], DType::U8)?;
        plane(&flat)?.assign(mask).map(|()| flat)
    };
    if size == 0 {
        return image.ne(0).eval();
    }
    let (mut flat, mut area) = (extended(image.ne(0))?, None);
    for _ in 0..rounds.unwrap_or(usize::MAX) {
        interrupt::check()?;
        for stays in &tables {
            if flat.size() == size {
                flat = extended(plane(&flat)?.into())?;
            }
            let shifted = |[dy, dx]: [isize; 2]| {
                let start = reach.wrapping_add_signed(dy * pitch as isize + dx);
                part(&flat, start, flat.size() - 2 * reach)
            };
            let bit = |(bit, &offset): (usize, _)| Ok(&shifted(offset)? * (1 << bit));
            let code = sum_of(RING.iter().enumerate().map(bit).collect::<Result<Vec<_>>>()?);
            flat = (&shifted([0, 0])? & code.gather(stays)).eval()?;
        }
        let left = sum(&flat)?.to_i128();
        if std::mem::replace(&mut area, left) == left {
            break;
        }
    }
    plane(&flat)?.ne(0).eval()
}

/// The skeleton by Lee's method, in which pixels go one after another.
#[internal_operation]
fn peeled_in_order(image: &Array) -> Result<Array> {
    thinning::peeled(&as_mask(image)?)
}

/// The medial axis of a 2D bool mask. Its pixels are taken by increasing distance from the
/// background, then corners last, then by `ties`, which is a permutation of their ranks.
#[internal_operation]
fn medial_axis_of(mask: &Array, distances: &Array, ties: &Array) -> Result<Array> {
    let (count, pixels) = (ties.size(), Pixels::of(mask));
    if count == 0 {
        return mask.copy();
    }
    let longest = min_max(distances)?.1.to_f64();
    if (longest * longest + 1.0) * 10.0 * count as f64 >= 2f64.powi(63) {
        bail!(Value, "objects of {count} pixels, up to {longest} deep, are too large to order");
    }
    let around = uniform_filter(mask).mode(Mode::Constant).run()?;
    let gaps = ((Expr::from(1.0) - &around) * 9.0).rint().astype(DType::U64);
    let rank = (distances * distances).rint().astype(DType::U64) * 10 + gaps;
    let (found, chosen) =
        (pixels.eval_each(&[rank, pixels.position().astype(DType::U32)])?, Chosen::by(mask)?);
    let keys = (&chosen.elements(&found[0])? * count + ties.astype(DType::U64)).eval()?;
    let order = Expr::from(sort::positions(&keys, 0)?).gather(&chosen.elements(&found[1])?);
    thinning::medial_axis(mask, &order.eval()?)
}
