//! `ordered`: weighted sums in float64, term by term in a given order.
//!
//! A sum that is truncated to an integer shows its last bit: nine ninths of 255 may be 254. So only
//! the same additions in the same order give the integers that SciPy gives.

use crate::Array;
use crate::array::Memory;
use crate::backend::native::{HostBlock, vectorised};
use crate::backend::{Number, Source, arguments};
use crate::primitives::common::border::Border;
use crate::primitives::common::grid::{Grid, ROWS, produce_runs};
use crate::primitives::{Mode, volume};
use voxmill_base::{DType, Result};

const SOURCE: Source = Source {
    name: "ordered",
    text: concat!(include_str!("../../common/grid/grid.cl"), include_str!("ordered.cl")),
};

/// `weight` times the sum of the pixel at `offset` (z, y, x) and `pairing` times that at `partner`.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[allow(missing_docs)]
pub struct Term {
    pub offset: [i64; 3],
    pub partner: [i64; 3],
    pub weight: f64,
    pub pairing: f64,
}

/// uint8 and uint16 keep their type, with sums truncated and wrapped. Any other gives float64.
pub fn correlate(image: &Array, terms: &[Term], mode: Mode, constant: f64) -> Result<Array> {
    let (extent, device) = (volume(image.shape())?, image.device());
    let dtype =
        if matches!(image.dtype(), DType::U8 | DType::U16) { image.dtype() } else { DType::F64 };
    if image.size() == 0 || terms.is_empty() {
        return Array::zeros(device, image.shape(), dtype);
    }
    let near = |far: [i64; 3]| [0, 1, 2].map(|it| mode.shortest_offset(far[it], extent[it]));
    let near = |it: &Term| Term { offset: near(it.offset), partner: near(it.partner), ..*it };
    let terms: Vec<_> = terms.iter().map(near).collect();
    let input = image.astype(dtype).computed(device)?.dense()?;
    let edges = (extent, mode, constant);
    let memory: Memory = match (device.gpu()?, dtype) {
        (Some(gpu), _) => {
            let kernels = gpu.kernels(&SOURCE, &[("T", dtype), ("SUM", DType::F64)], &[])?;
            let (grid, count) = (Grid::new(&kernels, extent), terms.len() as u32);
            let borders = extent.map(|length| Border::new(mode, length));
            let offsets = || terms.iter().flat_map(|term| [term.offset, term.partner]);
            let reach =
                [0, 1, 2, 2].map(|axis| offsets().fold(0, |far, it| it[axis].abs().max(far)));
            let (target, listed) =
                (gpu.buffer(input.size * dtype.size())?, gpu.upload(bytemuck::cast_slice(&terms))?);
            let all = arguments![
                &target,
                input.buffer()?,
                &grid,
                &borders,
                &reach,
                &listed,
                &count,
                &constant
            ];
            kernels.costing(8 * ROWS * terms.len()).run_groups("correlate", grid.groups(), all)?;
            target.into()
        }
        (None, DType::U8) => {
            natively(input.host()?, &terms, edges, |sum| wrapped(sum) as u8)?.into()
        }
        (None, DType::U16) => {
            natively(input.host()?, &terms, edges, |sum| wrapped(sum) as u16)?.into()
        }
        (None, _) => natively(input.host()?, &terms, edges, |sum| sum)?.into(),
    };
    Array::new(device, image.shape(), dtype, memory)
}

/// The low bits of the whole part. Unlike `as`, this becomes SIMD.
#[inline(always)]
fn wrapped(sum: f64) -> u64 {
    (sum.trunc() + (3u64 << 51) as f64).to_bits()
}

fn natively<T: Number>(
    pixels: &[T],
    terms: &[Term],
    ([depth, height, width], mode, constant): ([usize; 3], Mode, f64),
    store: impl Fn(f64) -> T + Sync,
) -> Result<HostBlock> {
    const LANES: usize = 512;
    produce_runs(1, [depth, height, width], 0, &|run, targets: &mut [&mut [T]]| {
        let [z, y, x] = run.position.map(|it| it as i64);
        let (mut sums, mut values) = ([0.0; LANES], [[0.0; LANES]; 2]);
        for (x, target) in (x..).step_by(LANES).zip(targets[0].chunks_mut(LANES)) {
            let count = target.len();
            let sums = &mut sums[..count];
            vectorised(
                #[inline(always)]
                || {
                    sums.fill(0.0);
                    for &Term { offset, partner, weight, pairing } in terms {
                        let sides = values
                            .iter_mut()
                            .zip([offset, partner])
                            .take(1 + usize::from(pairing != 0.0));
                        for (values, offset) in sides {
                            let plane = mode.inside(z + offset[0], depth);
                            let row = plane.zip(mode.inside(y + offset[1], height));
                            let row =
                                row.map(|(z, y)| &pixels[(z * height + y) * width..][..width]);
                            widen(row, x + offset[2], (mode, constant), &mut values[..count]);
                        }
                        let pairs = sums.iter_mut().zip(values[0].iter().zip(&values[1]));
                        match pairing == 0.0 {
                            true => pairs.for_each(|(sum, (a, _))| *sum += a * weight),
                            false => {
                                pairs.for_each(|(sum, (a, b))| *sum += (a + pairing * b) * weight)
                            }
                        }
                    }
                    target.iter_mut().zip(&*sums).for_each(|(to, &sum)| *to = store(sum));
                },
            );
        }
    })
}

/// A continued row from `first` on.
#[inline(always)]
fn widen<T: Number>(
    row: Option<&[T]>,
    first: i64,
    (mode, constant): (Mode, f64),
    values: &mut [f64],
) {
    let Some(row) = row else { return values.fill(constant) };
    let [start, end] =
        [0, row.len() as i64].map(|it| (it - first).clamp(0, values.len() as i64) as usize);
    if start < end {
        let inside = values[start..end].iter_mut().zip(&row[(first + start as i64) as usize..]);
        inside.for_each(|(to, pixel)| *to = pixel.to_f64());
    }
    for at in (0..start).chain(end..values.len()) {
        values[at] =
            mode.inside(first + at as i64, row.len()).map_or(constant, |x| row[x].to_f64());
    }
}
