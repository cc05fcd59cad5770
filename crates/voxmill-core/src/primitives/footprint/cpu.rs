//! Folds one shifted row for each offset into each row of the result.

use crate::backend::Number;
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::border::Border;
use rayon::prelude::*;
use voxmill_base::Result;

pub(super) fn maximum<T: Number>(
    source: &[T],
    offsets: &[[i64; 3]],
    [along_z, along_y, along_x]: &[Border; 3],
    constant: T,
) -> Result<HostBlock> {
    let (height, width) = (along_y.length(), along_x.length());
    let fill_row = |(row, target): (usize, &mut [T])| {
        target.fill(T::LOWEST);
        for &[dz, dy, dx] in offsets {
            let z = along_z.inside((row / height) as i64 + dz);
            let Some((z, y)) = z.zip(along_y.inside((row % height) as i64 + dy)) else {
                target.iter_mut().for_each(|to| *to = to.greater_of(constant));
                continue;
            };
            let values = &source[(z * height + y) * width..][..width];
            let (before, after) = ((-dx).max(0) as usize, dx.max(0) as usize);
            for x in (0..before).chain(width - after..width) {
                let value = along_x.inside(x as i64 + dx).map_or(constant, |at| values[at]);
                target[x] = target[x].greater_of(value);
            }
            vectorised(
                #[inline(always)]
                || {
                    for (to, &value) in target[before..].iter_mut().zip(&values[after..]) {
                        *to = to.greater_of(value);
                    }
                },
            );
        }
    };
    native::produce(source.len(), |target: &mut [T]| {
        target.par_chunks_mut(width.max(1)).enumerate().for_each(fill_row);
    })
}
