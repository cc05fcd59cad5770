//! `color`: the two commonest conversions of RGB pixels, each as one native loop.
//!
//! They give the same bits as their formulas in `ops/color`. OpenCL runs those as one kernel anyway,
//! while natively each of a formula's steps is a pass over the cache.

use crate::backend::Number;
use crate::backend::native::{self, JOB, vectorised};
use crate::internal::Deferral;
use crate::{Array, Storage};
use rayon::prelude::*;
use voxmill_base::{DType, Result};

/// The weighted sum of each pixel's channels, or `None` if the image does not suit.
pub fn weighted_sum(image: &Array, axis: usize, weights: [f64; 3]) -> Result<Option<Array>> {
    let [r, g, b] = weights.map(|weight| weight as f32);
    converted(
        image,
        axis,
        #[inline(always)]
        move |[red, green, blue]| [red * r + green * g + blue * b],
    )
}

/// Hue, saturation and value of the channels times `scale`, or `None` if the image does not suit.
pub fn hsv(image: &Array, axis: usize, scale: f64) -> Result<Option<Array>> {
    let scale = scale as f32;
    converted(
        image,
        axis,
        #[inline(always)]
        move |[red, green, blue]| {
            let (red, green, blue) = (red * scale, green * scale, blue * scale);
            let value = red.greater_of(green).greater_of(blue);
            let chroma = value - red.lesser_of(green).lesser_of(blue);
            let (rise, sector) =
                if green == value { (blue - red, 2.0) } else { (green - blue, 0.0) };
            let (rise, sector) = if blue == value { (red - green, 4.0) } else { (rise, sector) };
            let (hue, saturation) = ((rise + chroma * sector) / (chroma * 6.0), chroma / value);
            let if_hued = |it: f32| if chroma > 0.0 { it } else { 0.0 };
            [
                if_hued(hue - hue.floor()),
                if_hued(saturation),
                if value.is_nan() { 0.0 } else { value },
            ]
        },
    )
}

/// For a native image of a camera's type or float32, with three channels on its last axis.
fn converted<const N: usize>(
    image: &Array,
    axis: usize,
    convert: impl Fn([f32; 3]) -> [f32; N] + Copy + Sync,
) -> Result<Option<Array>> {
    let is_plain =
        !image.device().is_opencl() && !image.is_deferred() && image.storage() == Storage::Buffer;
    if !is_plain || image.shape()[axis..] != [3] {
        return Ok(None);
    }
    let block = match image.dtype() {
        DType::U8 => each_pixel::<u8, N>(image.dense()?.host()?, convert)?,
        DType::U16 => each_pixel::<u16, N>(image.dense()?.host()?, convert)?,
        DType::F32 => each_pixel::<f32, N>(image.dense()?.host()?, convert)?,
        _ => return Ok(None),
    };
    let shape = &image.shape()[..axis + usize::from(N > 1)];
    Array::new(image.device(), shape, DType::F32, block).map(Some)
}

fn each_pixel<T: Number + Into<f32>, const N: usize>(
    values: &[T],
    convert: impl Fn([f32; 3]) -> [f32; N] + Copy + Sync,
) -> Result<native::HostBlock> {
    let pixels = values.as_chunks::<3>().0;
    native::produce(pixels.len(), |results: &mut [[f32; N]]| {
        results.par_chunks_mut(JOB).zip(pixels.par_chunks(JOB)).for_each(|(results, pixels)| {
            vectorised(
                #[inline(always)]
                move || {
                    for (to, &[red, green, blue]) in results.iter_mut().zip(pixels) {
                        *to = convert([red.into(), green.into(), blue.into()]);
                    }
                },
            )
        })
    })
}
