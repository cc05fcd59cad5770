//! `filter_bank`: one level of the dual-tree complex wavelet transform (Kingsbury, 2001), and its
//! filters along a single axis.
//!
//! A level takes y and x in one pass, in which cells of 2 by 2 results become complex numbers. A
//! volume is split along z first. Inputs are not empty, and have one float precision.

mod analysis;
mod filter;
mod gpu;
mod lines;
mod mixing;
mod synthesis;

pub use filter::{Extension, Filter};

use crate::Array;
use crate::array::{Dense, Layout, Memory};
use crate::primitives::common::lines::Lines;
use crate::primitives::common::real::with_real;
use filter::Block;
use std::ops::Range;
use voxmill_base::{DType, Result};

/// Where a cell of a volume has each sub-band, among seven of four bands each: low and high along z,
/// and in those low, high along x, high along y, and high along both. The first is the lowpass.
const SUB_BANDS: [[usize; 4]; 2] = [[0, 3, 0, 4], [1, 5, 2, 6]];

/// The bands of a level with 2 or 3 axes.
pub fn bands(ndim: usize) -> usize {
    if ndim == 2 { 6 } else { 28 }
}

/// Filters along an axis, and what of their results is kept.
struct Pass {
    sources: Vec<Dense>,
    lines: Lines,
    extension: Extension,
    block: Block,
    kept: Range<usize>,
}

/// The `kept` part of the sum of one or two arrays of one shape, each through its own filter. The
/// filters change the length alike.
pub fn along(
    terms: &[(&Array, &Filter)],
    axis: usize,
    extension: Extension,
    kept: Range<usize>,
) -> Result<Array> {
    let (first, mut shape) = (terms[0].0, terms[0].0.shape().to_vec());
    let (outer, inner) = (shape[..axis].iter().product(), shape[axis + 1..].iter().product());
    let lines = Lines { outer, length: shape[axis], inner };
    shape[axis] = kept.len();
    Layout::dense(&shape)?;
    let sources = terms.iter().map(|term| term.0.dense()).collect::<Result<_>>()?;
    let block = Block::of_four(terms.iter().map(|term| term.1), 1);
    let pass = Pass { sources, lines, extension, block, kept };
    let memory: Memory = match first.device().gpu()? {
        Some(gpu) => gpu::along(gpu, &pass)?.into(),
        None => with_real!(first.dtype(), T => lines::along::<T>(&pass)?.into()),
    };
    Array::new(first.device(), &shape, first.dtype(), memory)
}

/// The planes of one level, either way.
struct Level {
    real: DType,
    /// 1 for an image. A volume has two halves along z, and pairs of planes in each.
    halves: usize,
    /// Along z, y and x.
    cells: [usize; 3],
    /// Along y and x.
    extensions: [Extension; 2],
    block: Block,
}

impl Level {
    /// The real values in a cell of the highpass.
    fn cell_size(&self) -> usize {
        2 * bands(self.halves + 1)
    }
}

/// The lowpass and the complex highpass of an image or a volume, by a low and a high filter that
/// give an even length for each extended axis.
pub fn analyse(
    image: &Array,
    [low, high]: [&Filter; 2],
    extensions: &[Extension],
) -> Result<(Array, Array)> {
    let shape: Vec<_> = extensions.iter().map(|it| low.results_of(it.padded)).collect();
    let halves = match extensions {
        [z, _, _] => {
            let split = |filter| along(&[(image, filter)], 0, *z, 0..shape[0])?.dense();
            vec![split(low)?, split(high)?]
        }
        _ => vec![image.dense()?],
    };
    let mut cells: Vec<_> = shape.iter().map(|length| length / 2).collect();
    let level = Level {
        real: image.dtype(),
        halves: halves.len(),
        cells: crate::primitives::volume(&cells)?,
        extensions: [2, 1].map(|back| extensions[image.ndim() - back]),
        block: Block::of_pairs(low, high),
    };
    let (device, real) = (image.device(), level.real);
    let [lowpass, highpass]: [Memory; 2] = match device.gpu()? {
        Some(gpu) => gpu::analyse(gpu, &level, &halves)?.map(Into::into),
        None => with_real!(real, T => analysis::run::<T>(&level, &halves)?.map(Into::into)),
    };
    cells.push(bands(image.ndim()));
    let highpass = Array::new(device, &cells, real.complex_result(), highpass)?;
    Ok((Array::new(device, &shape, real, lowpass)?, highpass))
}

/// A level's coefficients, and what is made of them.
struct Synthesis {
    level: Level,
    lowpass: Dense,
    highpass: Dense,
    gains: [f64; 6],
    /// Along y and x.
    kept: [Range<usize>; 2],
}

/// The way back from what `analyse` gives, of which `kept` has a part for each axis. An image's
/// bands are multiplied by `gains` first.
pub fn synthesise(
    (lowpass, highpass): (&Array, &Array),
    [low, high]: [&Filter; 2],
    gains: [f64; 6],
    kept: &[Range<usize>],
) -> Result<Array> {
    let (device, real, ndim) = (lowpass.device(), lowpass.dtype(), lowpass.ndim());
    let level = Level {
        real,
        halves: ndim - 1,
        cells: crate::primitives::volume(&highpass.shape()[..ndim])?,
        extensions: [2, 1].map(|back| Extension::none(lowpass.shape()[ndim - back])),
        block: Block::of_four([low, high].into_iter(), 2),
    };
    let job = Synthesis {
        level,
        lowpass: lowpass.dense()?,
        highpass: highpass.dense()?,
        gains,
        kept: [2, 1].map(|back| kept[ndim - back].clone()),
    };
    let shape = [&lowpass.shape()[..ndim - 2], &job.kept.clone().map(|it| it.len())].concat();
    let half = |half: usize| {
        let memory: Memory = match device.gpu()? {
            Some(gpu) => gpu::synthesise(gpu, &job, half)?.into(),
            None => with_real!(real, T => synthesis::run::<T>(&job, half)?.into()),
        };
        Array::new(device, &shape, real, memory)
    };
    match ndim {
        2 => half(0),
        _ => {
            let terms = [(&half(0)?, low), (&half(1)?, high)];
            along(&terms, 0, Extension::none(shape[0]), kept[0].clone())
        }
    }
}
