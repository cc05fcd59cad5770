//! Which peaks of a smoothed image are spots.
//!
//! A peak is compared with rings around it. It must rise above three quarters of a ring, which the
//! edge of a nucleus and a filament do not. And the image must level off beyond that ring, which
//! it does not on a dome that is too wide for a spot.

use super::noise::Noise;
use crate::internal::ExprInternals;
use crate::ops::common::operands::on_device_of;
use crate::ops::common::pixels::{Pixels, element_at, index_type};
use crate::ops::common::window::gaussian_peak;
use crate::ops::feature::point_list::{Position, SpatialHash};
use crate::ops::filters::{maximum_filter, minimum_filter};
use crate::{Array, DType, Mode, Result};
use std::f64::consts::TAU;
use voxmill_core::primitives::array::compact::Chosen;

/// The points on a ring, which are followed by one before and one after the peak along z.
const POINTS: usize = 12;
const RING_VALUES: usize = POINTS + 2;
/// The peak and its two neighbours along z, y and x come before the rings.
const CORE_VALUES: usize = 7;
/// The share of a spot's fall to the next ring that lies within its own.
const LEVELLING: f64 = 0.7;
/// A dome rises within a ring by up to this many times its fall to the next. A spot on it adds this
/// share of the threshold, and so a peak of the noise on its top is none.
const DOME: (f64, f64) = (1.3, 0.8);
/// The shares of its height and of the threshold by which a spot falls along z, as the top of a
/// nucleus does not.
const FALL_ALONG_Z: (f64, f64) = (0.2, 0.8);
/// How much higher a spot must be for each wider ring, over which a background varies more.
const WIDER: f64 = 1.5;
/// A hot pixel keeps the Gaussian's central weight of its height, and a spot this many times that.
const LEAST_SPREAD: f64 = 1.5;

pub(super) struct Search {
    pub noise: Noise,
    pub threshold: f64,
    /// Those of the smoothing, in pixels along each axis.
    pub sigmas: Vec<f64>,
    /// The rings' radii in pixels along z, y and x, from the least.
    pub radii: Vec<[f64; 3]>,
}

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub pixel: Position,
    /// The offsets from that along z, y and x, then the intensity, the background and the ratio to the noise.
    pub values: [f32; 6],
    pub parent: u32,
}

impl Search {
    /// How many pixels along each axis decide on a spot, beside those that the smoothing needs.
    pub fn reach(&self) -> Vec<usize> {
        let widest = self.radii[self.radii.len() - 1];
        widest[3 - self.sigmas.len()..].iter().map(|it| 2 * it.ceil() as usize).collect()
    }

    /// The spots of an image in raster order, from it, its smoothed form and any labels.
    pub fn spots(&self, arrays: &[Array]) -> Result<Vec<Spot>> {
        let (image, smooth, shape) = (&arrays[0], &arrays[1], arrays[0].shape());
        let chosen = Chosen::by(&self.peaks(smooth)?)?;
        let places = chosen.coordinates(&[image.size()])?.remove(0).to_vec::<i64>()?;
        if places.is_empty() {
            return Ok(Vec::new());
        }
        let offsets = self.offsets();
        voxmill_base::try_reserve::ensure::<f32>(places.len().saturating_mul(offsets.len()))?;
        let around = values_around(smooth, &chosen, &offsets)?;
        let raw = chosen.elements(image)?.astype(DType::F32).eval()?.to_vec::<f32>()?;
        let parents = arrays.get(2).map(|it| chosen.elements(it)?.to_vec::<u32>()).transpose()?;

        let [height, width] = [2, 1].map(|back| shape[shape.len() - back] as i64);
        let depth = image.size() as i64 / height / width;
        let least_spread =
            LEAST_SPREAD * self.sigmas.iter().map(|&it| gaussian_peak(it)).product::<f64>();
        // In the first and the last plane, a hot pixel also meets its mirror image.
        let mirrored = 1.0 + (-0.5 / self.sigmas[0].powi(2)).exp();
        let mut found = Vec::new();
        for (index, (&at, values)) in places.iter().zip(around.chunks(offsets.len())).enumerate() {
            let pixel @ [z, y, x] = [at / width / height, at / width % height, at % width];
            // At the edge, a sliver of a nucleus looks like half a spot.
            if !(1..height - 1).contains(&y) || !(1..width - 1).contains(&x) {
                continue;
            }
            let Some((ring, background, ratio)) = self.judged(values, [z > 0, z + 1 < depth])
            else {
                continue;
            };
            let is_at_end = depth > 1 && (z == 0 || z + 1 == depth);
            let least_spread = least_spread * if is_at_end { mirrored } else { 1.0 };
            if f64::from(values[0] - background) > least_spread * f64::from(raw[index] - background)
            {
                let [dz, dy, dx] =
                    [1, 3, 5].map(|it| vertex([values[it], values[0], values[it + 1]]));
                let dz = if z > 0 && z + 1 < depth { dz } else { 0.0 };
                let parent = parents.as_ref().map_or(0, |it| it[index]);
                let spot =
                    Spot { pixel, values: [dz, dy, dx, raw[index], background, ratio], parent };
                found.push((values[0], ring, spot));
            }
        }
        Ok(self.without_doubles(found))
    }

    /// A mask of the local maxima that rise far enough above anything near them.
    fn peaks(&self, smooth: &Array) -> Result<Array> {
        let (ndim, widest) = (smooth.ndim(), self.radii[self.radii.len() - 2]);
        let sides = [1, 2 * widest[1].ceil() as usize + 1, 2 * widest[2].ceil() as usize + 1];
        let low = minimum_filter(smooth).size(&sides[3 - ndim..]).mode(Mode::Nearest).run()?;
        let high = maximum_filter(smooth).size(3).mode(Mode::Nearest).run()?;
        // Of a plateau, only the first pixel of each row is listed.
        let pixels = Pixels::of(smooth);
        let rises = smooth.gt(pixels.moved_along(ndim - 1, -1).gather(smooth));
        pixels.eval(
            smooth.eq(&high) & rises & (smooth - &low).gt(self.threshold * self.noise.least()),
        )
    }

    fn offsets(&self) -> Vec<[f64; 3]> {
        let mut offsets = vec![[0.0; 3]; CORE_VALUES];
        for axis in 0..3 {
            (offsets[1 + 2 * axis][axis], offsets[2 + 2 * axis][axis]) = (-1.0, 1.0);
        }
        for &[z, y, x] in &self.radii {
            let angles = (0..POINTS).map(|it| (TAU * it as f64 / POINTS as f64).sin_cos());
            offsets.extend(angles.map(|(sin, cos)| [0.0, y * sin, x * cos]));
            offsets.extend([[-z, 0.0, 0.0], [z, 0.0, 0.0]]);
        }
        offsets.into_iter().map(|it| it.map(f64::round)).collect()
    }

    /// For a spot, the least ring that holds it, the level around that, and its height over the
    /// noise. `has_planes` says whether there are any before and after its own.
    fn judged(&self, values: &[f32], has_planes: [bool; 2]) -> Option<(usize, f32, f32)> {
        let (peak, rings) = (values[0], values[CORE_VALUES..].as_chunks::<RING_VALUES>().0);
        let sorted = |ring: &[f32; RING_VALUES]| {
            let mut points: [f32; POINTS] = std::array::from_fn(|it| ring[it]);
            points.sort_unstable_by(f32::total_cmp);
            points
        };
        // The first and the last plane are smoothed with their mirror images, and so less.
        let at_end = if has_planes[0] == has_planes[1] { 1.0 } else { 2f64.sqrt() };
        let noise = self.noise.at(peak.into()) * at_end;
        for (index, pair) in rings.windows(2).enumerate() {
            let own = sorted(&pair[0]);
            let height = f64::from(peak - own[POINTS * 3 / 4]);
            if height > self.threshold * noise * WIDER.powi(index as i32) {
                let next = sorted(&pair[1]);
                let falls = |side: usize| {
                    let [own, next] = [0, 1].map(|it| f64::from(peak - pair[it][POINTS + side]));
                    !has_planes[side]
                        || own > FALL_ALONG_Z.0 * height
                            && own.max(next) > FALL_ALONG_Z.1 * self.threshold * noise
                };
                let further = f64::from(own[POINTS * 3 / 4] - next[POINTS - 2]);
                let levels_off = height > LEVELLING * (height + further)
                    && height - DOME.0 * further > DOME.1 * self.threshold * noise;
                if levels_off && falls(0) && falls(1) {
                    return Some((index, next[POINTS / 2], (height / noise) as f32));
                }
            }
            // A wider ring would make a spot of the flank of something brighter.
            if own[POINTS - 1] >= peak {
                break;
            }
        }
        None
    }

    /// Noise can give one spot several peaks, of which the highest stays.
    fn without_doubles(&self, mut found: Vec<(f32, usize, Spot)>) -> Vec<Spot> {
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut kept = SpatialHash::new(&self.radii[self.radii.len() - 2][3 - self.sigmas.len()..]);
        let mut spots = Vec::new();
        for (_, ring, spot) in found {
            let [z, y, x] = self.radii[ring];
            let share = if ring == 0 { 0.7 } else { 1.0 };
            let is_near =
                |[dz, dy, dx]: [f64; 3]| (dz / z).hypot((dy / y).hypot(dx / x) / share) < 1.0;
            if !kept.around(spot.pixel).any(is_near) {
                kept.insert(spot.pixel);
                spots.push(spot);
            }
        }
        spots.sort_unstable_by_key(|spot| spot.pixel);
        spots
    }
}

/// For each chosen pixel, the values at these offsets from it, or the nearest within the image.
fn values_around(image: &Array, chosen: &Chosen, offsets: &[[f64; 3]]) -> Result<Vec<f32>> {
    let (shape, dtype) = (image.shape(), index_type(image.size()));
    let along = |(axis, centres): (usize, Array)| {
        let by = Vec::from_iter(offsets.iter().map(|it| it[axis + 3 - shape.len()]));
        let by = on_device_of(image, &by, &[1, by.len()], dtype)?;
        let centres = centres.reshape(&[centres.size(), 1])?;
        Ok((centres.astype(dtype) + &by).maximum(0).minimum(shape[axis] - 1))
    };
    let indices = chosen.coordinates(shape)?.into_iter().enumerate().map(along);
    element_at(image, &indices.collect::<Result<Vec<_>>>()?).eval()?.to_vec()
}

/// Where the parabola through three values peaks, from the middle one.
fn vertex([before, peak, after]: [f32; 3]) -> f32 {
    let bend = (peak - before) + (peak - after);
    if bend > 0.0 { (after - before) / (2.0 * bend) } else { 0.0 }
}
