//! A thread takes a tile to make its table, and runs of pixels to blend them.

use super::{NO_BIN, Plan, TOP};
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
        find_bins(&image[run.at..], &edges, plan.guess, targets[0]);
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

/// Guesses are checked in SIMD, and the few that fail are walked to their bins.
fn find_bins<T: Real>(values: &[T], edges: &[T], [origin, scale]: [f64; 2], bins: &mut [u16]) {
    let (Some((_, ends)), Some(last)) = (edges.split_first(), edges.len().checked_sub(2)) else {
        return;
    };
    let guess = move |value: T| {
        let place = ((Number::to_f64(value) - origin) * scale).max(0.0).min(last as f64);
        // SAFETY: `max` and `min` have dropped NaN and kept it within the bin count.
        (unsafe { place.to_int_unchecked::<i32>() } as usize).min(last)
    };
    let (starts, ends, pairs) = (&edges[..=last], &ends[..=last], bins.iter_mut().zip(values));
    vectorised(
        #[inline(always)]
        move || {
            for (to, &value) in pairs {
                let bin = guess(value);
                // SAFETY: both lists reach to `last`.
                let (start, end) =
                    unsafe { (*starts.get_unchecked(bin), *ends.get_unchecked(bin)) };
                let fails = (value < start) | (value >= end) | Number::is_nan(value);
                *to = if fails { NO_BIN } else { bin as u16 };
            }
        },
    );
    for (bins, values) in bins.chunks_mut(16).zip(values.chunks(16)) {
        if !bins.iter().fold(false, |any, &bin| any | (bin == NO_BIN)) {
            continue;
        }
        for (to, &value) in bins.iter_mut().zip(values).filter(|it| *it.0 == NO_BIN) {
            let mut bin = guess(value);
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
    let mut done = 0;
    while done < target.len() {
        let (columns, past_x) = between(2, run.position[2] + done);
        let starts = planes.map(|z| {
            rows.map(|y| columns.map(|x| ((z * plan.tiles[1] + y) * plan.tiles[2] + x) * plan.bins))
        });
        let count = (plan.tile[2] - past_x).min(target.len() - done);
        let (target, bins) = (&mut target[done..][..count], &bins[done..][..count]);
        let (unit, last) = (share(2, 1), plan.bins - 1);
        for (plane, starts) in starts[..1 + usize::from(planes[0] != planes[1])].iter().enumerate()
        {
            let [[a, b], [c, d]] = starts.map(|it| it.map(|start| &tables[start..][..=last]));
            let pixels = target.iter_mut().zip(bins).enumerate();
            vectorised(
                #[inline(always)]
                move || {
                    for (x, (to, &bin)) in pixels {
                        let share_x = T::of(((past_x + x) as i32).into()) * unit;
                        // SAFETY: each table reaches to `last`.
                        let level = |table: &[u32]| unsafe {
                            *table.get_unchecked(usize::from(bin).min(last))
                        };
                        let row = |left, right| {
                            T::of((level(left) as i32).into())
                                .lerp(T::of((level(right) as i32).into()), share_x)
                        };
                        let own = row(a, b).lerp(row(c, d), share_y);
                        let blended = if plane == 0 { own } else { to.lerp(own, share_z) };
                        *to = if bin == NO_BIN { T::nan() } else { blended };
                    }
                },
            );
        }
        done += plan.tile[2] - past_x;
    }
}
