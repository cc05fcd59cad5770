//! Combines shifted slices, whose offsets are found once a run.

use crate::backend::native::{HostBlock, JOB, vectorised};
use crate::primitives::common::border::Mode;
use crate::primitives::common::grid::{produce_runs, strides};
use crate::primitives::common::real::Real;
use voxmill_base::Result;

pub(super) fn laplace<T: Real>(
    source: &[T],
    extent: [usize; 3],
    modes: [Option<Mode>; 3],
    constant: f64,
) -> Result<HostBlock> {
    let constants = vec![T::of(constant); extent[2].min(JOB)];
    produce_runs(1, extent, 1, &|run, targets: &mut [&mut [T]]| {
        let (here, strides) = (&source[run.at..], strides(extent));
        let neighbours = |axis: usize| {
            let (mode, index, stride) = (modes[axis]?, run.position[axis], strides[axis]);
            Some([-1, 1].map(|step| match mode.inside(index as i64 + step, extent[axis]) {
                Some(other) => &source[run.at - index * stride + other * stride..],
                None => &constants[..],
            }))
        };
        let mut chosen = (0..3).filter_map(neighbours);
        match [(); 3].map(|()| chosen.next()) {
            [Some(z), Some(y), Some(x)] => second_differences(targets[0], here, [z, y, x]),
            [Some(y), Some(x), _] => second_differences(targets[0], here, [y, x]),
            [Some(x), ..] => second_differences(targets[0], here, [x]),
            _ => targets[0].fill(T::zero()),
        }
    })
}

/// Summed over some axes, each of which has the pixels before and after those `here`.
fn second_differences<T: Real, const AXES: usize>(
    target: &mut [T],
    here: &[T],
    axes: [[&[T]; 2]; AXES],
) {
    vectorised(
        #[inline(always)]
        move || {
            let count = target.len();
            let (here, axes) =
                (&here[..count], axes.map(|[before, after]| [&before[..count], &after[..count]]));
            for at in 0..count {
                let mut sum = T::zero();
                for [before, after] in axes {
                    sum = sum + ((before[at] - here[at]) + (after[at] - here[at]));
                }
                target[at] = sum;
            }
        },
    );
}

pub(super) fn hessian<T: Real>(
    source: &[T],
    extent: [usize; 3],
    pairs: &[[usize; 2]],
) -> Result<HostBlock> {
    // The two pixels whose difference is the derivative at a position, and one over their distance.
    let ends = |position: [usize; 3], axis: usize| {
        let (mut low, mut high) = (position, position);
        low[axis] = position[axis].saturating_sub(1);
        high[axis] = (position[axis] + 1).min(extent[axis] - 1);
        ([low, high], T::of(if high[axis] - low[axis] == 2 { 0.5 } else { 1.0 }))
    };
    let from = |[z, y, x]: [usize; 3]| &source[(z * extent[1] + y) * extent[2] + x..];
    produce_runs(pairs.len(), extent, 2, &|run, targets: &mut [&mut [T]]| {
        for (target, &[first, second]) in targets.iter_mut().zip(pairs) {
            let (outer, scale) = ends(run.position, second);
            let [(low, low_scale), (high, high_scale)] = outer.map(|end| {
                let (inner, scale) = ends(end, first);
                (from(inner[0]).iter().zip(from(inner[1])), scale)
            });
            let pixels = target.iter_mut().zip(low).zip(high);
            vectorised(
                #[inline(always)]
                move || {
                    for ((to, (&a, &b)), (&c, &d)) in pixels {
                        *to = ((d - c) * high_scale - (b - a) * low_scale) * scale;
                    }
                },
            );
        }
    })
}
