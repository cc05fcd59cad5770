//! Images extended past their edges, for Fourier transforms, which would wrap around.

use crate::ops::array::concatenate;
use crate::ops::common::operands::on_device_of;
use crate::{Array, Mode, Result};
use std::f64::consts::PI;
use voxmill_core::primitives::transform::fft::fast_size;
use voxmill_core::primitives::transform::resample::ResampleMode;

/// A gap between an image's two ends is at least and at most about this wide, unless the image is
/// very small or very large.
const GAP: [usize; 2] = [32, 64];

/// A box of the extended image, in one pass.
pub(super) fn extended(
    image: &Array,
    corner: &[i64],
    shape: &[usize],
    mode: Mode,
) -> Result<Array> {
    let mode = match mode {
        Mode::Reflect => ResampleMode::Reflect,
        Mode::Mirror => ResampleMode::Mirror,
        Mode::Nearest => ResampleMode::Nearest,
        Mode::Wrap => ResampleMode::GridWrap,
        _ => ResampleMode::GridConstant,
    };
    let steps = Array::ones(&crate::Device::cpu(), &[image.ndim()], crate::DType::F32)?;
    let offset = Vec::from_iter(corner.iter().map(|&first| first as f64));
    let call = crate::ops::transform::affine_transform(image, &steps)
        .offset(offset)
        .output_shape(shape.to_vec());
    call.order(0).mode(mode).run()
}

/// A float image with a gap after each axis, over which what continues its end fades into what
/// leads to its start. So it wraps around without a step, and a filter of `reach` fits into it.
pub(super) fn made_periodic(image: &Array, reach: &[usize], mode: Mode) -> Result<Array> {
    let mut whole = image.clone();
    for (axis, (&length, &reach)) in image.shape().iter().zip(reach).enumerate() {
        let wanted =
            (2 * reach).clamp(GAP[0], GAP[1].max(length / 4)).max(reach.saturating_sub(length));
        let gap = match mode {
            _ if length.max(reach) == 1 => continue,
            // An image and its reflection are periodic as they are.
            Mode::Reflect if length <= wanted && reach <= 2 * length => length,
            _ => 2 * fast_size((length + wanted).div_ceil(2)) - length,
        };
        let along = |value, others: &[usize]| {
            Vec::from_iter((0..others.len()).map(|it| if it == axis { value } else { others[it] }))
        };
        let part = |first: i64| {
            let corner = Vec::from_iter((0..image.ndim()).map(|it| first * i64::from(it == axis)));
            extended(&whole, &corner, &along(gap, whole.shape()), mode)
        };
        let (after, before) = (part(length as i64)?, part(-(gap as i64))?);
        // The quarter beside each edge is that edge's alone.
        let share = |at: usize| (2.0 * (at as f64 + 0.5) / gap as f64 - 0.5).clamp(0.0, 1.0);
        let shares = Vec::from_iter((0..gap).map(|at| (1.0 - (PI * share(at)).cos()) / 2.0));
        let shares =
            on_device_of(image, &shares, &along(gap, &vec![1; image.ndim()]), image.dtype())?;
        let faded = (&after + (&before - &after) * &shares).eval()?;
        whole = concatenate(vec![whole, faded]).axis(axis as i64).run()?;
    }
    Ok(whole)
}
