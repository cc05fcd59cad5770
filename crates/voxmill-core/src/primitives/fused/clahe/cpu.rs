//! A thread takes a tile to make its table, and runs of pixels to blend them.

use super::{NO_BIN, Plan, TOP, bin_width};
use crate::backend::Number;
use crate::backend::native::{self, HostBlock, vectorised};
use crate::primitives::common::border::Mode;
use crate::primitives::common::grid::{Run, produce_runs};
use crate::primitives::common::real::Real;
use rayon::prelude::*;
use voxmill_base::{Result, interrupt};

pub(super) fn levels<T: Real>(image: &[T], plan: &Plan) -> Result<HostBlock> {
    let edges: Vec<_> = plan.edges.iter().map(|&edge| T::of(edge)).collect();
    let bins = produce_runs(1, [1, 1, image.len()], 0, &|run, targets: &mut [&mut [u16]]| {
        find_bins(&image[run.at..], &edges, plan, targets[0]);
    })?;
    let (bins, tiles) = (bins.elements::<u16>(), plan.tiles.iter().product::<usize>());
    let tables = native::produce(tiles.saturating_mul(plan.bins), |tables: &mut [u32]| {
        tables.par_chunks_mut(plan.bins).enumerate().for_each(|(tile, table)| {
            count(bins, plan, tile, table);
            to_levels(table, plan.limit);
        });
    })?;
    produce_runs(1, plan.extent, 0, &|run, targets: &mut [&mut [T]]| {
        blend(&bins[run.at..], tables.elements(), plan, run, targets[0]);
    })
}

/// A value well inside a bin is placed in SIMD, and the few others are compared with the edges.
fn find_bins<T: Real>(values: &[T], edges: &[T], plan: &Plan, bins: &mut [u16]) {
    let (starts, ends, [origin, scale]) = (edges, &edges[1..], plan.guess);
    // Values are rounded to levels first.
    let (half_level, last) = (0.5 / bin_width(plan.bins) as f64, (edges.len() - 2) as f64);
    let place = move |value: T| {
        ((Number::to_f64(value) - origin) * scale + half_level).max(0.5).min(last + 0.5)
    };
    // Over a range too wide or too narrow for float64, no place is trusted.
    let limit = if (1e-290..1e290).contains(&scale) { 0.499_999 } else { -1.0 };
    let pairs = bins.iter_mut().zip(values);
    vectorised(
        #[inline(always)]
        move || {
            for (to, &value) in pairs {
                let place = place(value);
                // SAFETY: `max` and `min` have dropped NaN and kept it within the bin count.
                let bin = unsafe { place.to_int_unchecked::<i32>() };
                let is_inside =
                    ((place - f64::from(bin) - 0.5).abs() < limit) & !Number::is_nan(value);
                *to = if is_inside { bin as u16 } else { NO_BIN };
            }
        },
    );
    for (bins, values) in bins.chunks_mut(16).zip(values.chunks(16)) {
        if !bins.iter().fold(false, |any, &bin| any | (bin == NO_BIN)) {
            continue;
        }
        for (to, &value) in bins.iter_mut().zip(values).filter(|it| *it.0 == NO_BIN) {
            let mut bin = place(value) as usize;
            while value < starts[bin] {
                bin -= 1;
            }
            while value >= ends[bin] {
                bin += 1;
            }
            *to = if Number::is_nan(value) { NO_BIN } else { bin as u16 };
        }
    }
}

fn count(bins: &[u16], plan: &Plan, tile: usize, counts: &mut [u32]) {
    let ([_, down, across], [_, height, width]) = (plan.tiles, plan.extent);
    let corner = [tile / across / down, tile / across % down, tile % across];
    let span = |axis: usize| corner[axis] * plan.tile[axis]..(corner[axis] + 1) * plan.tile[axis];
    let mirrored = |axis: usize, index: usize| {
        let length = plan.extent[axis];
        if index < length { index } else { Mode::Mirror.inside(index as i64, length).unwrap_or(0) }
    };
    counts.fill(0);
    for (z, y) in span(0).flat_map(|z| span(1).map(move |y| (z, y))) {
        interrupt::checkpoint();
        let row = &bins[(mirrored(0, z) * height + mirrored(1, y)) * width..][..width];
        let mut add =
            |bin: u16| counts.get_mut(usize::from(bin)).into_iter().for_each(|it| *it += 1);
        row[span(2).start..width.min(span(2).end)].iter().for_each(|&bin| add(bin));
        (width..span(2).end).for_each(|x| add(row[mirrored(2, x)]));
    }
}

/// Clips a histogram, hands what was cut off back to the bins with room, and sums it up.
fn to_levels(counts: &mut [u32], limit: u32) {
    let (total, bins) = (counts.iter().sum::<u32>(), counts.len());
    let share = counts.iter().map(|count| count.saturating_sub(limit)).sum::<u32>() / bins as u32;
    // A bin that its share brings within another share of the limit is filled up.
    let raised = |count: u32| count.min(limit) + share;
    counts.iter_mut().for_each(|it| {
        *it = if raised(*it) < limit.saturating_sub(share) { raised(*it) } else { limit }
    });

    // The rest goes out one by one, in evenly spaced combs that start one bin further each time.
    let mut left = i64::from(total) - counts.iter().map(|&count| i64::from(count)).sum::<i64>();
    let mut open = counts.iter().filter(|&&count| count < limit).count() as i64;
    let mut starts = (0..bins).cycle();
    while let Some(start) = starts.next().filter(|_| left > 0 && open > 0) {
        let comb = counts[start..].iter_mut().step_by((open / left).max(1) as usize);
        for count in comb.filter(|count| **count < limit) {
            *count += 1;
            (left, open) = (left - 1, open - i64::from(*count == limit));
        }
    }
    let mut sum = 0;
    for (bin, count) in counts.iter_mut().enumerate() {
        sum += u64::from(*count);
        // A tile of NaN leaves its neighbours' pixels as they are.
        let (part, whole) =
            if total == 0 { (bin as u64, bins as u64) } else { (sum, total.into()) };
        *count = (part.min(whole) * u64::from(TOP) / whole) as u32;
    }
}

fn blend<T: Real>(bins: &[u16], tables: &[u32], plan: &Plan, run: Run, target: &mut [T]) {
    // The tiles whose centres lie before and after an index, and how far past the first it is.
    let between = |axis: usize, index: usize| {
        let (length, shifted) = (plan.tile[axis], index + plan.tile[axis] / 2);
        let after = shifted / length;
        ([after.saturating_sub(1), after.min(plan.tiles[axis] - 1)], shifted % length)
    };
    let share = |axis: usize, past: usize| T::of(past as f64) * T::of(1.0 / plan.tile[axis] as f64);
    let [(planes, past_z), (rows, past_y)] = [0, 1].map(|axis| between(axis, run.position[axis]));
    let (share_z, share_y) = (share(0, past_z), share(1, past_y));
    const BLOCK: usize = 256;
    let (mut done, mut levels) = (0, [[0; 2]; BLOCK]);
    while done < target.len() {
        let (columns, past_x) = between(2, run.position[2] + done);
        let starts = planes.map(|z| {
            rows.map(|y| columns.map(|x| ((z * plan.tiles[1] + y) * plan.tiles[2] + x) * plan.bins))
        });
        let count = (plan.tile[2] - past_x).min(target.len() - done).min(BLOCK);
        let (target, bins) = (&mut target[done..][..count], &bins[done..][..count]);
        let (unit, last) = (share(2, 1), plan.bins - 1);
        for (plane, starts) in starts[..1 + usize::from(planes[0] != planes[1])].iter().enumerate()
        {
            // Looked up one by one, and then blended in SIMD.
            let [[a, b], [c, d]] = starts.map(|it| it.map(|start| &tables[start..][..=last]));
            for (to, &bin) in levels.iter_mut().zip(bins) {
                let bin = usize::from(bin).min(last);
                *to = [a[bin] | b[bin] << 16, c[bin] | d[bin] << 16];
            }
            let pixels = target.iter_mut().zip(bins).zip(&levels).enumerate();
            vectorised(
                #[inline(always)]
                move || {
                    for (x, ((to, &bin), &[above, below])) in pixels {
                        let share_x = T::of(((past_x + x) as i32).into()) * unit;
                        let level = |bits: u32| T::of((bits as u16).into());
                        let row = |pair: u32| level(pair).lerp(level(pair >> 16), share_x);
                        let own = row(above).lerp(row(below), share_y);
                        let blended = if plane == 0 { own } else { to.lerp(own, share_z) };
                        *to = if bin == NO_BIN { T::nan() } else { blended };
                    }
                },
            );
        }
        done += count;
    }
}
