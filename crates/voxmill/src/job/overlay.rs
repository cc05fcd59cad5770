//! The picture of a result: coloured outlines on the grey image.

use crate::io::Scan;
use crate::{DType, Result};
use voxmill_base::HostBytes;
use voxmill_core::primitives::volume;

/// The share of pixels at each end of the range that is shown as pure black or white.
const CLIPPED: f64 = 0.002;

/// A stack is shown as its maximum along z, with brighter objects in front. `means` has the mean
/// intensity of each label from 1 on.
pub(super) fn draw(
    brightness: &[f32],
    labels: &[u32],
    means: &[f64],
    shape: &[usize],
) -> Result<Scan> {
    let [_, height, width] = volume(shape)?;
    let pixels = height * width;
    let mut projection = vec![f32::NEG_INFINITY; pixels];
    let mut in_front = vec![(f64::NEG_INFINITY, 0); pixels];
    for (plane, labels) in brightness.chunks(pixels).zip(labels.chunks(pixels)) {
        for (at, (&value, &label)) in plane.iter().zip(labels).enumerate() {
            projection[at] = projection[at].max(value);
            if let Some(&mean) = means.get((label as usize).wrapping_sub(1))
                && mean > in_front[at].0
            {
                in_front[at] = (mean, label);
            }
        }
    }

    let (black, white) = display_range(projection.clone());
    let mut rgb = HostBytes::zeroed(pixels * 3)?;
    for (at, pixel) in rgb.chunks_exact_mut(3).enumerate() {
        let (y, x, label) = (at / width, at % width, in_front[at].1);
        let differs = |exists: bool, other: usize| !exists || in_front[other].1 != label;
        let is_outline = label != 0
            && (differs(x > 0, at.wrapping_sub(1))
                || differs(x + 1 < width, at + 1)
                || differs(y > 0, at.wrapping_sub(width))
                || differs(y + 1 < height, at + width));
        let grey = ((projection[at] - black) / (white - black) * 255.0) as u8;
        pixel.copy_from_slice(&if is_outline { colour(label) } else { [grey; 3] });
    }
    Scan::from_bytes(rgb, &[height, width, 3], DType::U8, "YXS")
}

fn display_range(mut values: Vec<f32>) -> (f32, f32) {
    let (last, clipped) = (values.len() - 1, (values.len() as f64 * CLIPPED) as usize);
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
    match (ranked(clipped), ranked(last - clipped)) {
        (black, white) if black < white => (black, white),
        (black, _) => (black, ranked(last)),
    }
}

/// Steps of the golden ratio round the colour wheel keep consecutive labels far apart.
fn colour(label: u32) -> [u8; 3] {
    let hue = (f64::from(label) * 0.618_033_988_75).fract() * 6.0;
    [0.0, 4.0, 2.0].map(|shift: f64| {
        let strength = (((hue + shift) % 6.0 - 3.0).abs() - 1.0).clamp(0.0, 1.0);
        (50.0 + strength * 205.0) as u8
    })
}
