//! Folds shifted rows of a padded tile.

use crate::backend::native::{HostBlock, prefetch, vectorised};
use crate::primitives::common::window::{
    Fold, Job, Lane, Padded, Reader, Stage, Stages, Tap, shrink_for,
};
use std::cmp::Reverse;
use std::ops::{Add, Mul, Sub};
use voxmill_base::Result;

pub(super) fn fold<T: Lane>(job: Job, fold: Fold, weights: &[f64]) -> Result<HostBlock> {
    let padded = Padded::for_rows::<T>(job.0);
    let stages = if fold == Fold::Maximum {
        by_chords(&padded)
    } else {
        by_pixels(&padded, |cell| weights[cell])
    };
    by_rows(job, &padded, fold, &stages, &|_, _: &mut [T]| {})
}

/// `finish` gets a row's padded input from its first window on, and its results.
fn by_rows<T: Lane>(
    (_, input, working): Job,
    padded: &Padded,
    fold: Fold,
    stages: &[Stage],
    finish: &(dyn Fn(&[T], &mut [T]) + Sync),
) -> Result<HostBlock> {
    let reader = Reader::new(input, working)?;
    let count = Stages::<T>::new(fold, stages, padded.size(), padded.sides[2]).end();
    // An opening holds one image beside this.
    padded.for_each_tile(input.size, [count, 1], &|mut tile, scratch| {
        let mut stages = Stages::new(fold, stages, padded.size(), tile.extent[2]);
        padded.gather(&reader, &tile, scratch);
        for row in 0..tile.rows.len() {
            let start = padded.row_start(&tile, row);
            prefetch(tile.rows[row]);
            reader.write(stages.run(scratch, start, tile.extent[2]), tile.rows[row]);
            finish(&scratch[start..], tile.rows[row]);
        }
        Ok(())
    })
}

fn by_pixels(padded: &Padded, weight_of: impl Fn(usize) -> f64) -> Vec<Stage> {
    let weight = |pixel| weight_of(padded.sweep.cell(pixel));
    let tap = |pixel| Tap { level: 0, offset: padded.offset(pixel), weight: weight(pixel) };
    vec![Stage { taps: padded.sweep.pixels().map(tap).collect(), overhang: 0 }]
}

/// A maximum by Horner's rule: the first pixels of the longest chords are folded, the result is
/// spread until the next longest fit, and so on. It reads one slice a chord and a few a length.
fn by_chords(padded: &Padded) -> Vec<Stage> {
    let mut chords = padded.sweep.chords(2);
    chords.sort_by_key(|chord| Reverse(chord.length));
    let (mut stages, mut length) = (Vec::<Stage>::new(), chords.first().map_or(1, |it| it.length));
    let equals = chords.chunk_by(|a, b| a.length == b.length).map(|equal| (equal[0].length, equal));
    for (shorter, equal) in equals.chain([(1, &[][..])]) {
        // Offsets that are fourfold each time cover the gap in few stages.
        let mut covered = 1;
        while length > shorter {
            let gap = (length - shorter).min(3 * covered);
            let offsets = (0..gap).step_by(covered).chain([gap]);
            let taps = offsets.map(|offset| Tap::plain(stages.len(), offset)).collect();
            (length, covered) = (length - gap, covered + gap);
            stages.push(Stage { taps, overhang: length - 1 });
        }
        if stages.is_empty() {
            stages.push(Stage { taps: Vec::new(), overhang: length - 1 });
        }
        let last = stages.len() - 1;
        stages[last].taps.extend(equal.iter().map(|it| Tap::plain(0, padded.offset(it.start))));
    }
    stages
}

/// Two passes, the second corrected for the rounding of the mean, as in `footprint.cl`.
pub(super) fn variance<T>(job: Job) -> Result<HostBlock>
where
    T: Lane + Add<Output = T> + Sub<Output = T> + Mul<Output = T>,
{
    const LANES: usize = 32;
    let (padded, shrink) = (Padded::for_rows::<T>(job.0), shrink_for(job.0.pixels().count()));
    let stages = by_pixels(&padded, |_| shrink);
    let (taps, zero) = (&stages[0].taps, T::default());
    let inverse = T::from_weight(1.0 / taps.len() as f64);
    by_rows(job, &padded, Fold::Mean, &stages, &|source, row: &mut [T]| {
        T::divide(row, taps.len());
        for (index, results) in row.chunks_mut(LANES).enumerate() {
            let (mut means, mut drifts, mut totals) = ([zero; LANES], [zero; LANES], [zero; LANES]);
            means[..results.len()].copy_from_slice(results);
            vectorised(
                #[inline(always)]
                || {
                    for taps in taps.chunks(64) {
                        let (mut drift, mut squares) = ([zero; LANES], [zero; LANES]);
                        for tap in taps {
                            let values =
                                source[index * LANES + tap.offset..].as_chunks::<LANES>().0[0];
                            for at in 0..LANES {
                                let apart = values[at] - means[at];
                                drift[at] = drift[at] + apart;
                                squares[at] = squares[at] + apart * inverse * apart;
                            }
                        }
                        for at in 0..LANES {
                            (drifts[at], totals[at]) =
                                (drifts[at] + drift[at], totals[at] + squares[at]);
                        }
                    }
                },
            );
            for ((to, drift), total) in results.iter_mut().zip(drifts).zip(totals) {
                *to = (total - drift * inverse * (drift * inverse)).greater_of(zero);
            }
        }
    })
}
