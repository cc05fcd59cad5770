//! The picture of a result: coloured outlines on the grey image.

use crate::io::Scan;
use crate::{Array, DType, Index, Result};
use std::sync::Mutex;
use voxmill_base::boxes::{Region, whole};
use voxmill_base::{HostBytes, lock};
use voxmill_core::primitives::volume;
use voxmill_core::tiling::Pass;

/// The share of pixels at each end of the range that is shown as pure black or white.
const CLIPPED: f64 = 0.002;
/// The picture of a tiled image has at most about so many pixels.
const MOST_PIXELS: f64 = 2048.0 * 2048.0;

/// A stack is shown as its maximum along z, with brighter objects in front.
pub(super) struct Overlay {
    /// It shows every so many rows and columns.
    step: usize,
    width: usize,
    /// For each pixel, the greatest brightness, and the label in front with its mean.
    pixels: Mutex<Vec<(f32, u32, f64)>>,
}

impl Overlay {
    pub fn new(shape: &[usize], is_tiled: bool) -> Result<Self> {
        let [_, height, width] = volume(shape)?;
        let step = if is_tiled {
            (height as f64 * width as f64 / MOST_PIXELS).sqrt().ceil() as usize
        } else {
            1
        };
        let [height, width] = [height, width].map(|length| length.div_ceil(step));
        Ok(Self {
            step,
            width,
            pixels: Mutex::new(vec![(f32::NEG_INFINITY, 0, f64::NEG_INFINITY); height * width]),
        })
    }

    /// `means` has the mean intensity of each label from 1 on.
    pub fn add(&self, image: &Array, labels: &Array, means: &[f64]) -> Result<()> {
        if !image.is_deferred() {
            return self.add_box(&whole(image.shape()), &[image.clone(), labels.clone()], means);
        }
        Pass::new("picture", &[image, labels])
            .with_temporaries(3)
            .for_each(|tile| self.add_box(&tile.region, &tile.arrays()?, means))
    }

    fn add_box(&self, region: &Region, arrays: &[Array], means: &[f64]) -> Result<()> {
        let plane = &region[region.len() - 2..];
        let [rows, columns] =
            [0, 1].map(|it| plane[it].start.div_ceil(self.step)..plane[it].end.div_ceil(self.step));
        if rows.is_empty() || columns.is_empty() {
            return Ok(());
        }
        let mut shown = vec![Index::from(..); region.len() - 2];
        shown.extend(plane.iter().map(|range| {
            let start = range.start.next_multiple_of(self.step) - range.start;
            Index::Range { start: Some(start as isize), stop: None, step: self.step as isize }
        }));
        let brightness = arrays[0].slice(&shown)?.astype(DType::F32).eval()?.to_vec::<f32>()?;
        let (labels, mut pixels) = (arrays[1].slice(&shown)?.to_vec::<u32>()?, lock(&self.pixels));
        let lines = brightness.chunks(columns.len()).zip(labels.chunks(columns.len()));
        for (y, (values, labels)) in rows.cycle().zip(lines) {
            for ((pixel, &value), &label) in
                pixels[y * self.width + columns.start..].iter_mut().zip(values).zip(labels)
            {
                pixel.0 = pixel.0.max(value);
                if let Some(&mean) = means.get((label as usize).wrapping_sub(1))
                    && (mean, pixel.1) > (pixel.2, label)
                {
                    (pixel.1, pixel.2) = (label, mean);
                }
            }
        }
        Ok(())
    }

    pub fn drawn(&self) -> Result<Scan> {
        let (in_front, width) = (lock(&self.pixels), self.width);
        let (pixels, height) = (in_front.len(), in_front.len() / width);
        let (black, white) = display_range(in_front.iter().map(|pixel| pixel.0).collect());
        let mut rgb = HostBytes::zeroed(pixels * 3)?;
        for (at, pixel) in rgb.chunks_exact_mut(3).enumerate() {
            let (y, x, label) = (at / width, at % width, in_front[at].1);
            let differs = |exists: bool, other: usize| !exists || in_front[other].1 != label;
            let is_outline = label != 0
                && (differs(x > 0, at.wrapping_sub(1))
                    || differs(x + 1 < width, at + 1)
                    || differs(y > 0, at.wrapping_sub(width))
                    || differs(y + 1 < height, at + width));
            let grey = ((in_front[at].0 - black) / (white - black) * 255.0) as u8;
            pixel.copy_from_slice(&if is_outline { colour(label) } else { [grey; 3] });
        }
        Scan::from_bytes(rgb, &[height, width, 3], DType::U8, "YXS")
    }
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
