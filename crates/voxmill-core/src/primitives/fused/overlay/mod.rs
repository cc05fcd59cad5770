//! `overlay`: a picture of a plane, with its labels' outlines in colour.

mod cpu;

use crate::Array;
use crate::array::{Dense, Memory};
use crate::backend::{Source, arguments};
use bytemuck::{Pod, Zeroable};
use voxmill_base::{DType, Result, bail};

const SOURCE: Source = Source { name: "overlay", text: include_str!("overlay.cl") };
/// In a table of places, one that lies outside the plane.
const OUTSIDE: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Picture {
    height: u32,
    width: u32,
    /// The plane's.
    pitch: u32,
    /// An outline's width.
    bold: u32,
    black: f32,
    gain: f32,
}

/// An RGB picture of some height and width. `channels` are grey, or red, green and blue, and are
/// shown from black to white over `range`. `labels` are uint32.
pub fn draw(
    labels: &Array,
    channels: &[Array],
    sides: [usize; 2],
    range: [f32; 2],
) -> Result<Array> {
    let (shape, device) = (labels.shape(), labels.device());
    let fits = |it: &Array| {
        it.shape() == shape && it.device() == device && it.dtype() == channels[0].dtype()
    };
    if (labels.dtype(), shape.len()) != (DType::U32, 2)
        || ![1, 3].contains(&channels.len())
        || !channels.iter().all(fits)
        || shape.iter().chain(&sides).any(|it| !(1..1 << 31).contains(it))
    {
        bail!(Value, "expected a plane of uint32 labels, with one or three channels of its shape");
    }
    // Thin lines would be lost among enlarged pixels.
    let bold = 1 + usize::from((0..2).any(|axis| sides[axis] >= 2 * shape[axis]));
    // Each row's and then each column's place in the plane. Outlines close at the edges.
    let along = |axis: usize| {
        let inside =
            (0..sides[axis]).map(move |at| ((2 * at + 1) * shape[axis] / (2 * sides[axis])) as u32);
        let margin = std::iter::repeat_n(OUTSIDE, bold);
        margin.clone().chain(inside).chain(margin)
    };
    let places = Vec::from_iter(along(0).chain(along(1)));
    let [height, width, pitch, bold] = [sides[0], sides[1], shape[1], bold].map(|it| it as u32);
    let gain = if range[1] > range[0] { 255.0 / (range[1] - range[0]) } else { 0.0 };
    let picture = Picture { height, width, pitch, bold, black: range[0], gain };

    let dense = |it: &Array| match it.dtype() {
        DType::U8 | DType::U16 | DType::F32 => it.dense(),
        _ => it.astype(DType::F32).eval()?.dense(),
    };
    let (labels, channels) =
        (labels.dense()?, channels.iter().map(dense).collect::<Result<Vec<_>>>()?);
    let colours: [&Dense; 3] = std::array::from_fn(|it| &channels[it % channels.len()]);
    let memory: Memory = match (device.gpu()?, colours[0].dtype) {
        (Some(gpu), dtype) => {
            let size = sides[0] * sides[1];
            let (rgb, places) =
                (gpu.buffer(3 * size)?, gpu.constant(bytemuck::cast_slice(&places))?);
            let [red, green, blue] = colours.map(Dense::buffer);
            let all = arguments![labels.buffer()?, red?, green?, blue?, &*places, &picture, &rgb];
            gpu.kernels(&SOURCE, &[("T", dtype)], &[])?.run_items("draw_outlines", size, all)?;
            rgb.into()
        }
        (None, DType::U8) => cpu::draw::<u8>(&labels, colours, &places, picture)?.into(),
        (None, DType::U16) => cpu::draw::<u16>(&labels, colours, &places, picture)?.into(),
        (None, _) => cpu::draw::<f32>(&labels, colours, &places, picture)?.into(),
    };
    Array::new(device, &[sides[0], sides[1], 3], DType::U8, memory)
}
