//! Launches one pass.

use super::Pass;
use crate::array::Memory;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::Mode;
use crate::primitives::common::real::encode_all;
use voxmill_base::Result;
use voxmill_driver::Argument;

const SOURCE: Source = Source { name: "moments", text: include_str!("moments.cl") };
/// Results a work-item, as in the kernel.
const SPAN: usize = 4;

pub(super) fn run(gpu: Gpu, pass: &Pass) -> Result<Vec<Memory>> {
    let (size, dtype, count) = (pass.size(), pass.dtype(), pass.images.len());
    let planes = (0..2 * count).map(|_| gpu.buffer(size * dtype.size()));
    let planes = planes.collect::<Result<Vec<_>>>()?;
    let weights = gpu.constant(&encode_all(pass.weights, dtype))?;
    let factors = encode_all(&[pass.scale, pass.normaliser], dtype);
    let items = size / pass.length * pass.length.div_ceil(SPAN);
    let period = pass.mode.period(pass.length).unwrap_or(1) as usize;
    let turn = period - usize::from(pass.mode == Mode::Reflect);
    let axis =
        [items, pass.length, pass.stride, period, turn, pass.weights.len()].map(|it| it as i64);

    let mut given = arguments![&axis, &*weights, Argument::Value(&factors)].to_vec();
    given.extend(planes.iter().map(Argument::from));
    // The first pass has no state to read, and gets images in its place.
    for plane in pass.images.iter().chain(pass.state).cycle().take(3 * count) {
        given.push(plane.buffer()?.into());
    }
    let name = if pass.state.is_empty() { "first_moments" } else { "next_moments" };
    let flags: &[_] = if count == 2 { &["PAIR"] } else { &[] };
    let steps = 8 * SPAN * count * pass.weights.len();
    gpu.kernels(&SOURCE, &[("T", dtype)], flags)?.costing(steps).run_items(name, items, &given)?;
    Ok(planes.into_iter().map(Into::into).collect())
}
