//! Rows go run by run. The other axes go in strips of neighbouring lines, one to a SIMD lane, in place.

use super::strip::{Band, LANES, Open, Square, Strip};
use super::{Pass, Plan};
use crate::backend::native::{self, HostBlock, JOB, vectorised};
use crate::primitives::common::runs::for_each_run;
use crate::primitives::common::window::Scratch;
use rayon::prelude::*;
use voxmill_base::{Result, threads};

/// Lines in one job of a strided pass.
const BAND: usize = 8 * LANES;
/// Rows that the strips of a band take in turn, while those rows are in the cache.
const TURN: usize = 16;

pub(super) fn euclidean<K: Square>(
    mask: &[u8],
    plan: &Plan,
) -> Result<(HostBlock, Option<HostBlock>)> {
    let size = mask.len();
    let (mut squares, mut all_sources) = (native::allocate(size * size_of::<K>())?, Vec::new());
    for (index, &pass) in plan.passes.iter().enumerate() {
        let count = if plan.with_indices { size } else { 0 };
        let mut block = native::allocate(count * 4)?;
        let (values, sources) =
            (&mut squares.elements_mut()[..size], &mut block.elements_mut()[..count]);
        let unit = (index + 1 == plan.passes.len()).then_some(plan.unit);
        threads::parallel(|| match index {
            0 => {
                along_rows::<K>(mask, pass, unit, values, sources);
                Ok(())
            }
            _ => across_rows::<K>(pass, unit, values, sources),
        })??;
        all_sources.push(block);
    }
    if size_of::<K>() > 4 {
        let wide: &[K] = &squares.elements_mut()[..size];
        squares = native::produce(size, |bits: &mut [u32]| {
            bits.par_iter_mut()
                .zip(wide)
                .with_min_len(JOB)
                .for_each(|(to, from)| *to = from.low_word());
        })?;
    }
    Ok((squares, plan.with_indices.then(|| trace(plan, size, &all_sources)).transpose()?))
}

/// The slice in pieces, or as many empty ones if it is empty.
fn pieces<T>(values: &mut [T], length: usize) -> impl Iterator<Item = &mut [T]> {
    values.chunks_mut(length).chain(std::iter::repeat_with(Default::default))
}

/// With a `unit`, a pass writes the bits of distances in place of their squares.
fn along_rows<K: Square>(
    mask: &[u8],
    pass: Pass,
    unit: Option<f32>,
    squares: &mut [K],
    sources: &mut [i32],
) {
    let (width, weight) = (pass.length, K::narrowed(pass.weight));
    let job = JOB.next_multiple_of(width);
    let jobs: Vec<_> =
        mask.chunks(job).zip(squares.chunks_mut(job)).zip(pieces(sources, job)).collect();
    jobs.into_par_iter().for_each(|((mask, squares), sources)| {
        let rows = mask.chunks(width).zip(squares.chunks_mut(width)).zip(pieces(sources, width));
        for ((mask, squares), sources) in rows {
            vectorised(
                #[inline(always)]
                || search_row(mask, weight, unit, squares, sources),
            );
        }
    });
}

#[inline(always)]
fn search_row<K: Square>(
    mask: &[u8],
    weight: K,
    unit: Option<f32>,
    squares: &mut [K],
    sources: &mut [i32],
) {
    let width = mask.len();
    sources.iter_mut().zip(0..).for_each(|(source, x)| *source = x);
    for_each_run(
        mask,
        #[inline(always)]
        |run, value| {
            let (left, right) = (run.start as i32 - 1, run.end as i32);
            // Pixels before `middle` take the background on the left.
            let middle = match (value, run.start > 0, run.end < width) {
                (0, ..) => return squares[run].fill(K::default()),
                (_, true, true) => (run.start + run.end).div_ceil(2),
                (_, true, false) => run.end,
                (_, false, true) => run.start,
                (_, false, false) => {
                    sources.fill(-1);
                    return squares.fill(K::FAR);
                }
            };
            for (half, source) in [(run.start..middle, left), (middle..run.end, right)] {
                for (square, x) in squares[half.clone()].iter_mut().zip(half.start as i32..i32::MAX)
                {
                    *square = weight.times_squared(x.abs_diff(source));
                }
                sources.get_mut(half).unwrap_or_default().fill(source);
            }
        },
    );
    if let Some(unit) = unit {
        squares.iter_mut().for_each(|square| *square = square.distance_bits(unit));
    }
}

/// A slab's rows, cut into bands of lines.
fn bands<T>(slab: &mut [T], pass: Pass) -> Vec<Vec<&mut [T]>> {
    let rows = slab.len() / pass.stride;
    let mut bands: Vec<_> =
        (0..pass.stride.div_ceil(BAND)).map(|_| Vec::with_capacity(rows)).collect();
    for row in slab.chunks_mut(pass.stride) {
        bands.iter_mut().zip(row.chunks_mut(BAND)).for_each(|(band, piece)| band.push(piece));
    }
    bands
}

fn across_rows<K: Square>(
    pass: Pass,
    unit: Option<f32>,
    squares: &mut [K],
    sources: &mut [i32],
) -> Result<()> {
    let (slab, weight) = (pass.length * pass.stride, K::narrowed(pass.weight));
    let slabs: Vec<_> = squares.chunks_mut(slab).zip(pieces(sources, slab)).collect();
    let bands = slabs.into_par_iter().flat_map(|(squares, sources)| {
        bands(squares, pass).into_par_iter().zip(bands(sources, pass))
    });
    let widest = BAND.min(pass.stride).div_ceil(LANES);
    let workspace = || (Scratch::new::<[K; LANES]>(widest * pass.length), Open::new());
    bands.try_for_each_init(workspace, |(scratch, open), (squares, sources)| {
        let scratch = scratch.as_mut().map_err(|error| error.clone())?.aligned().as_chunks_mut().0;
        let mut band = Band { squares, sources };
        for (row, position) in band.sources.iter_mut().zip(0..) {
            row.fill(position);
        }
        let firsts = (0..band.squares[0].len()).step_by(LANES);
        let strip = |(first, before)| Strip { weight, unit, first, start: 0, before };
        let mut strips: Vec<_> = firsts.zip(scratch.chunks_mut(pass.length)).map(strip).collect();
        for top in (0..pass.length).step_by(TURN) {
            vectorised(
                #[inline(always)]
                || {
                    for strip in &mut strips {
                        strip.advance(open, &mut band, top..pass.length.min(top + TURN));
                    }
                },
            );
        }
        Ok(())
    })
}

/// Follows each pass's choice, from the first axis to the last.
fn trace(plan: &Plan, size: usize, sources: &[HostBlock]) -> Result<HostBlock> {
    let sources: Vec<&[i32]> =
        sources.iter().map(|block| bytemuck::cast_slice(&block[..size * 4])).collect();
    let width = plan.passes[0].length;
    native::produce(plan.ndim * size, |indices: &mut [i32]| {
        // Without any background, every row says so.
        if sources[0].iter().step_by(width).all(|&source| source < 0) {
            return indices.fill(-1);
        }
        for (axis, plane) in indices.chunks_mut(size).enumerate() {
            let rows = plane.par_chunks_mut(width).enumerate().with_min_len(JOB.div_ceil(width));
            rows.for_each(|(row, target)| {
                let Some(own) = plan.passes.iter().position(|pass| pass.axis == axis) else {
                    return target.fill(0);
                };
                let earlier = plan.passes.iter().zip(&sources).skip(own + 1).rev();
                let earlier: Vec<_> = earlier
                    .map(|(pass, chosen)| {
                        (pass.stride, row * width / pass.stride % pass.length, *chosen)
                    })
                    .collect();
                for (index, pixel) in target.iter_mut().zip(row * width..) {
                    let at = earlier.iter().fold(pixel, |at, &(stride, position, chosen)| {
                        at - position * stride + chosen[at] as usize * stride
                    });
                    *index = sources[own][at];
                }
            });
        }
    })
}
