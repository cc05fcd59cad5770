//! The magnitude in SIMD from shifted slices. Thinning finds the gradient again where it is strong.

use super::TIE;
use crate::backend::native::HostBlock;
use crate::primitives::common::grid::{produce_runs, strides};
use crate::primitives::common::real::{Real, length_of, map_slices};
use std::array::from_fn;
use voxmill_base::Result;

/// The gradient (z, y, x) from a box of 9 or 27 neighbours.
#[inline(always)]
fn sobel<T: Real, const N: usize>(values: [T; N]) -> [T; 3] {
    let smooth = |a: T, b: T, c: T| (a + c) + (b + b);
    let quarter = T::of(0.25);
    // The derivatives along y and x in one plane, and its smoothed value.
    let plane = |v: &[T]| {
        let rows = [smooth(v[0], v[1], v[2]), smooth(v[3], v[4], v[5]), smooth(v[6], v[7], v[8])];
        let along_x = smooth(v[2] - v[0], v[5] - v[3], v[8] - v[6]);
        [rows[2] - rows[0], along_x, smooth(rows[0], rows[1], rows[2])]
    };
    let a = plane(&values[..9]);
    if N == 9 {
        return [T::zero(), a[0], a[1]];
    }
    let (b, c) = (plane(&values[9..18]), plane(&values[18..]));
    [
        (c[2] - a[2]) * quarter,
        smooth(a[0], b[0], c[0]) * quarter,
        smooth(a[1], b[1], c[1]) * quarter,
    ]
}

/// Where in memory the box around a position lies, with the nearest pixel past the edges.
fn neighbours<const N: usize>(position: [usize; 3], extent: [usize; 3]) -> [usize; N] {
    let [z, y, x] = from_fn(|axis| {
        let (index, stride) = (position[axis], strides(extent)[axis]);
        [index.saturating_sub(1), index, (index + 1).min(extent[axis] - 1)].map(|it| it * stride)
    });
    from_fn(|at| z[at / 9] + y[at / 3 % 3] + x[at % 3])
}

pub(super) fn magnitude<T: Real>(smooth: &[T], extent: [usize; 3]) -> Result<HostBlock> {
    fn with_box<T: Real, const N: usize>(smooth: &[T], extent: [usize; 3]) -> Result<HostBlock> {
        produce_runs(1, extent, 1, &|run, targets| {
            map_slices(
                neighbours::<N>(run.position, extent).map(|at| &smooth[at..]),
                targets,
                #[inline(always)]
                |values| [length_of(sobel(values))],
            );
        })
    }
    if extent[0] > 1 { with_box::<T, 27>(smooth, extent) } else { with_box::<T, 9>(smooth, extent) }
}

pub(super) fn thin<T: Real>(
    smooth: &[T],
    magnitude: &[T],
    extent: [usize; 3],
    rank: usize,
    thresholds: [f64; 2],
) -> Result<HostBlock> {
    let [low, high] = thresholds.map(T::of);
    let steps: [isize; 3] =
        from_fn(|axis| if axis + rank < 3 { 0 } else { strides(extent)[axis] as isize });
    produce_runs(1, extent, 1, &|run, targets: &mut [&mut [u8]]| {
        targets[0].fill(0);
        if (3 - rank..3).any(|axis| !(1..extent[axis] - 1).contains(&run.position[axis])) {
            return;
        }
        let around = neighbours::<27>(run.position, extent);
        for (x, (to, &strength)) in targets[0].iter_mut().zip(&magnitude[run.at..]).enumerate() {
            if strength >= low && strength > T::zero() {
                let gradient = match rank {
                    3 => sobel::<T, 27>(from_fn(|at| smooth[around[at] + x])),
                    _ => sobel::<T, 9>(from_fn(|at| smooth[around[at] + x])),
                };
                let is_edge = is_crest(magnitude, run.at + x, gradient, steps);
                *to = u8::from(is_edge) << u8::from(strength >= high);
            }
        }
    })
}

fn is_crest<T: Real>(magnitude: &[T], at: usize, gradient: [T; 3], steps: [isize; 3]) -> bool {
    let sizes = gradient.map(T::abs);
    let steps: [isize; 3] =
        from_fn(|axis| steps[axis] * (1 - 2 * isize::from(gradient[axis] < T::zero())));
    let main = 1 + usize::from(sizes[2] >= sizes[1]);
    let main = main * usize::from(sizes[main] >= sizes[0]);
    let (u, v) = [(1, 2), (2, 0), (0, 1)][main];
    let is_lower = |way: isize| {
        let value = |offset: isize| magnitude[at.wrapping_add_signed(way * (steps[main] + offset))];
        let row = |offset| value(offset).lerp(value(offset + steps[u]), sizes[u] / sizes[main]);
        row(0).lerp(row(steps[v]), sizes[v] / sizes[main]) <= magnitude[at] * T::of(TIE)
    };
    is_lower(1) & is_lower(-1)
}
