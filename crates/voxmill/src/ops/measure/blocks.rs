//! Sums and extremes of the blocks that tile an image.

use crate::ops::common::axes::index_along;
use crate::ops::common::operands::converted;
use crate::registry::choices;
use crate::{Array, DType, Expr, Index, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{self, Fold};
use voxmill_macros::internal_operation;

/// As many views as a formula reads.
const MAX_VIEWS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum BlockFold {
    Sum,
    Mean,
    Min,
    Max,
}

choices!(BlockFold { "sum" => Sum, "mean" => Mean, "min" => Min, "max" => Max });

/// Folds blocks whose sides divide the image's, in a type.
#[internal_operation]
fn folded_blocks(image: &Array, block: Vec<usize>, fold: BlockFold, dtype: DType) -> Result<Array> {
    let fits = |(&side, &length): (&usize, &usize)| side > 0 && length.is_multiple_of(side);
    if block.len() != image.ndim() || !block.iter().zip(image.shape()).all(fits) {
        bail!(Value, "blocks of {block:?} do not tile the image");
    }
    let count = block.iter().fold(1_usize, |count, &side| count.saturating_mul(side));
    let folded = if count <= MAX_VIEWS {
        let mut views = vec![image.clone()];
        for (axis, &side) in block.iter().enumerate() {
            let every = |start| {
                let index = Index::Range { start: Some(start), stop: None, step: side as isize };
                index_along(image.ndim(), &[axis], index)
            };
            let parts = views
                .iter()
                .flat_map(|view| (0..side as isize).map(|start| view.slice(&every(start))));
            views = parts.collect::<Result<_>>()?;
        }
        let combined = views.iter().map(|it| it.astype(dtype)).reduce(|a, b| match fold {
            BlockFold::Min => a.minimum(b),
            BlockFold::Max => a.maximum(b),
            _ => a + b,
        });
        combined.unwrap_or(Expr::from(image))
    } else {
        axis_by_axis(image, &block, fold, dtype)?.astype(dtype)
    };
    if fold == BlockFold::Mean { folded / count as f64 } else { folded }.eval()
}

fn axis_by_axis(image: &Array, block: &[usize], fold: BlockFold, dtype: DType) -> Result<Array> {
    let (mut shape, mut values) = (image.shape().to_vec(), image.clone());
    let fold = match fold {
        BlockFold::Min => Fold::Minimum,
        BlockFold::Max => Fold::Maximum,
        _ => Fold::Sum,
    };
    // The sum of 64-bit integers could wrap.
    if dtype.is_float() && image.dtype().size() == 8 {
        values = converted(image, Some(dtype))?;
    }
    for (axis, &side) in block.iter().enumerate().filter(|it| *it.1 > 1) {
        shape[axis] /= side;
        let [outer, inner] = [&shape[..=axis], &shape[axis + 1..]].map(|it| it.iter().product());
        values = reduce::along(&values.reshape(&[outer, side, inner])?, &[1], fold)?;
    }
    values.reshape(&shape)
}
