//! `superpixels`: each pixel's nearest centre by place and colour, as in SLIC (Achanta et al. 2012).

use crate::Array;
use crate::array::Memory;
use crate::backend::native::{HostBlock, vectorised};
use crate::backend::{Source, arguments};
use crate::primitives::common::grid::produce_runs;
use crate::primitives::common::real::{Real, dense_reals, encode_all, with_real};
use crate::primitives::volume;
use std::ops::Range;
use voxmill_base::{DType, Result};
use voxmill_driver::Argument;

const SOURCE: Source = Source { name: "superpixels", text: include_str!("superpixels.cl") };

/// Axes are z, y and x.
#[allow(missing_docs)]
pub struct Centre {
    /// The pixels that it may take, within the image.
    pub reach: [Range<usize>; 3],
    pub place: [f64; 3],
    /// What the squared difference in colour is multiplied by.
    pub colour_weight: f64,
    pub colour: Vec<f64>,
}

/// The centres that reach into each cell of a grid, in their order.
struct Cells {
    sides: [usize; 3],
    counts: [usize; 3],
    lists: Vec<Vec<u32>>,
}

impl Cells {
    fn new(centres: &[Centre], extent: [usize; 3], sides: [usize; 3]) -> Self {
        let counts = [0, 1, 2].map(|axis| extent[axis].div_ceil(sides[axis]));
        let mut lists = vec![Vec::new(); counts.iter().product()];
        for (number, Centre { reach, .. }) in (0..).zip(centres) {
            let span = |axis: usize| {
                reach[axis].start / sides[axis]..reach[axis].end.div_ceil(sides[axis])
            };
            for row in span(0).flat_map(|z| span(1).map(move |y| z * counts[1] + y)) {
                span(2).for_each(|x| lists[row * counts[2] + x].push(number));
            }
        }
        Self { sides, counts, lists }
    }
}

/// One more than the number of each pixel's nearest centre, the first of equals, as uint32. It is 0
/// where none reaches. The image, not empty, has its channels first, and `scales` are a pixel's sides.
pub fn nearest(image: &Array, centres: &[Centre], scales: [f64; 3]) -> Result<Array> {
    let (extent, pixels) = (volume(&image.shape()[1..])?, dense_reals(image)?);
    let (size, channels, dtype) =
        (extent.iter().product::<usize>(), image.shape()[0], pixels.dtype);
    let widest = |axis: usize| centres.iter().fold(0, |most, it| it.reach[axis].len().max(most));
    let sides = [0, 1, 2].map(|axis| (widest(axis) / 4).max(2));
    let memory: Memory = match image.device().gpu()? {
        Some(gpu) => {
            let Cells { sides, counts, lists } = Cells::new(centres, extent, sides);
            // Where each list starts, the lists, and each centre's reach.
            let mut whole = vec![lists.len() as u32 + 1];
            lists.iter().for_each(|list| whole.push(whole[whole.len() - 1] + list.len() as u32));
            whole.extend(lists.iter().flatten());
            let reaches = centres.iter().flat_map(|it| &it.reach);
            whole.extend(reaches.flat_map(|range| [range.start as u32, range.len() as u32]));
            let reals =
                centres.iter().map(|it| [&it.place[..], &[it.colour_weight], &it.colour].concat());
            let reals = encode_all(&Vec::from_iter(reals.flatten().chain([0.0])), dtype);
            let (whole, reals) = (gpu.upload(bytemuck::cast_slice(&whole))?, gpu.upload(&reals)?);
            let xyz = |[z, y, x]: [usize; 3]| [x, y, z, 0].map(|it| it as u32);
            let ([extent, sides, counts], target) =
                ([extent, sides, counts].map(xyz), gpu.buffer(4 * size)?);
            let scales = encode_all(&[scales[2], scales[1], scales[0], 0.0], dtype);
            let scales = Argument::Value(&scales);
            let all = arguments![
                &target,
                pixels.buffer()?,
                &whole,
                &reals,
                &extent,
                &sides,
                &counts,
                scales
            ];
            let kernels =
                gpu.kernels(&SOURCE, &[("T", dtype)], &[&format!("CHANNELS {channels}")])?;
            let most = lists.iter().fold(0, |most, list| list.len().max(most));
            kernels.costing(most * (16 + channels)).run_items("nearest", size, all)?;
            target.into()
        }
        None => {
            let cells = Cells::new(centres, extent, [sides[0], sides[1], extent[2]]);
            with_real!(dtype, T => natively::<T>(pixels.host()?, extent, centres, &cells, scales)?.into())
        }
    };
    Array::new(image.device(), &image.shape()[1..], DType::U32, memory)
}

fn natively<T: Real>(
    pixels: &[T],
    extent: [usize; 3],
    centres: &[Centre],
    cells: &Cells,
    scales: [f64; 3],
) -> Result<HostBlock> {
    let (size, scales) = (extent.iter().product(), scales.map(T::of));
    let columns: Vec<_> = (0..extent[2]).map(|x| T::of(x as f64)).collect();
    produce_runs(1, extent, 0, &|run, targets: &mut [&mut [u32]]| {
        let ([z, y, x], labels) = (run.position, &mut *targets[0]);
        let (mut least, mut colours) =
            (vec![T::infinity(); labels.len()], vec![T::zero(); labels.len()]);
        labels.fill(0);
        for &number in &cells.lists[z / cells.sides[0] * cells.counts[1] + y / cells.sides[1]] {
            let Centre { reach, place, colour_weight, colour } = &centres[number as usize];
            let own =
                reach[2].start.max(x) - x..reach[2].end.min(x + labels.len()).saturating_sub(x);
            if !reach[0].contains(&z) || !reach[1].contains(&y) || own.is_empty() {
                continue;
            }
            let square = |axis: usize, at: T| (scales[axis] * (T::of(place[axis]) - at)).powi(2);
            let across = square(0, T::of(z as f64)) + square(1, T::of(y as f64));
            let (colours, weight) = (&mut colours[own.clone()], T::of(*colour_weight));
            vectorised(
                #[inline(always)]
                || {
                    colours.fill(T::zero());
                    for (channel, &mean) in pixels.chunks(size).zip(colour) {
                        for (sum, &value) in colours.iter_mut().zip(&channel[run.at + own.start..])
                        {
                            *sum = *sum + (value - T::of(mean)) * (value - T::of(mean));
                        }
                    }
                    let best = least[own.clone()].iter_mut().zip(&mut labels[own.clone()]);
                    for ((least, label), (&colour, &x)) in
                        best.zip(colours.iter().zip(&columns[x + own.start..]))
                    {
                        let distance = across + square(2, x) + weight * colour;
                        *label = if distance < *least { number + 1 } else { *label };
                        *least = if distance < *least { distance } else { *least };
                    }
                },
            );
        }
    })
}
