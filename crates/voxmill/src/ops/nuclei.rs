//! Finding fluorescent nuclei without a trained model.
//!
//! Lengths are in diameters, and brightness is relative to the nucleus itself wherever it can be.

use super::axes::pixel_size;
use super::connectivity::Steps;
use super::nuclei_survey::Picture;
use super::operands::row_of;
use super::segmentation::no_objects;
use super::*;
use crate::DType;
use crate::registry::Out;
use crate::{Array, Expr, Mode, PerAxis, Result, Table};
use std::f64::consts::SQRT_2;
use voxmill_base::bail;
use voxmill_core::primitives::lookup::replace;
use voxmill_core::primitives::reconstruct::reconstruct;
use voxmill_core::primitives::watershed::watershed as flood;
use voxmill_core::tiling::{Margins, Runner, kept, locally};
use voxmill_macros::operation;

/// Smoothing that quiets an outline without rounding it off, and its least value in pixels.
const OUTLINE_SIGMA: (f64, f64) = (0.035, 0.7);
/// Smoothing that evens out the chromatin, and leaves the dip between two nuclei.
const BODY_SIGMA: f64 = 0.1;
/// The box in which a pixel looks for its nucleus's brightness: from the rim it reaches the inside.
const NEARBY_BOX: f64 = 0.7;
/// The share of that brightness at which a nucleus ends. Its rim is dimmer than its middle, so this
/// is less than a half.
const EDGE_SHARE: f64 = 0.37;
/// Below this share of Otsu's level, which is about a tenth of a bright nucleus, all is background.
const FAINTEST: f64 = 0.2;
/// A hole of up to this area or volume is a nucleolus, and a larger one is a gap between nuclei.
const LARGEST_HOLE: f64 = 0.3;
/// Two centres are two nuclei if the neck between them is this much less deep.
const NECK: f64 = 0.04;
/// What going dark counts for in that depth. A dip of 13% splits where there is no neck.
const DARKNESS: f64 = 0.3;
/// An object smaller than a square or cube of this side is debris.
const DEBRIS: f64 = 0.2;
/// An object at most this many pixels thick has no shape to measure. Most barely reach into the image.
const SLIVER: f64 = 3.0;
/// An object below Otsu's level needs this depth, which cytoplasm and fibres lack...
const DIM_DEPTH: f64 = 0.33;
/// ...and to lose this share of its brightness to this blur, which haze and background do not.
const DIM_SHARPNESS: (f64, f64) = (0.12, 0.25);
/// The deviations of smoothed noise that an outline and a peak must exceed. The second is high,
/// because the median leaves more noise than it seems to, and sparse counts have a long tail.
const NOISE_MARGINS: (f64, f64) = (4.0, 10.0);
/// At least this percentage of an image is background.
const DARK_PERCENT: f64 = 10.0;

/// Finds and labels fluorescent nuclei.
///
/// It removes hot pixels and uneven background, estimates the nuclei's size, cuts each at a share of
/// its own brightness, splits those that touch at necks and dark seams, and drops debris. The scale
/// and offset of the intensities do not matter, and an image that holds only noise gives no
/// objects. The labels are uint32, from 1 without gaps.
#[operation(reach = Passes)]
pub fn segment_nuclei(
    /// An image of 1 to 3 axes with bright nuclei on a dark ground, and no NaN or infinity.
    image: &Array,
    /// A typical nucleus's diameter. Without it, it is estimated from the image.
    #[param(Positive, length)]
    diameter: Option<f64>,
    /// The size of a pixel. With it, the diameter is in its unit and anisotropy is respected.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    out: Out,
) -> Result<Array> {
    let axes = image.shape().iter().copied().zip(pixel_size(image, &spacing)?);
    // An axis of one pixel has no extent to count.
    let (shape, spacing): (Vec<_>, Vec<_>) = axes.filter(|axis| axis.0 != 1).unzip();
    if image.size() <= 1 {
        return no_objects(image);
    }
    if diameter.is_none() && image.is_deferred() && Runner::of(image)?.is_planned_ahead() {
        bail!(Tiling, "needs a diameter here, since the chunks' overlaps must be known beforehand");
    }
    let finest = spacing.iter().copied().fold(f64::INFINITY, f64::min);
    let spacing = spacing.iter().map(|step| step / finest).collect();
    let diameter = diameter.map(|diameter| diameter / finest);
    let Some(picture) = Picture::new(&image.reshape(&shape)?, spacing, diameter)? else {
        return no_objects(image);
    };
    let diameter = match diameter {
        Some(diameter) => diameter.clamp(1.0, picture.diagonal()),
        None => picture.typical_diameter()?,
    };
    let scale = Scale { picture, diameter };
    let foreground = scale.foreground()?;
    let (regions, depth) = scale.split(&foreground)?;
    scale.without_debris(&regions, &depth, &foreground)?.reshape(image.shape())
}

/// A picture whose nuclei's size is known.
struct Scale {
    picture: Picture,
    diameter: f64,
}

struct Foreground {
    mask: Array,
    /// The smoothed brightness above the background.
    body: Array,
    /// The greatest of it nearby.
    nearby: Expr,
    background: Array,
    /// Otsu's level between the background and the bright nuclei.
    level: f64,
}

impl Scale {
    /// The pixels in a volume that is given in cubed diameters, or in an area likewise.
    fn pixels_in(&self, volume: f64) -> f64 {
        volume * self.picture.spacing.iter().map(|step| self.diameter / step).product::<f64>()
    }

    fn body_sigma(&self) -> f64 {
        BODY_SIGMA * self.diameter
    }

    fn foreground(&self) -> Result<Foreground> {
        let Self { picture, diameter } = self;
        let outline_sigma = (OUTLINE_SIGMA.0 * diameter).max(OUTLINE_SIGMA.1);
        let body = picture.smoothed(self.body_sigma())?;
        let background = picture.background(&body, *diameter)?;
        // An opening runs through the noise's troughs, below the true background.
        let lift = percentile(&(&body - &background).eval()?, DARK_PERCENT).run()?.to_f64();
        let background = (&background + lift).eval()?;
        let body = (&body - &background).eval()?;
        let outline = (&picture.smoothed(outline_sigma)? - &background).eval()?;

        let level = threshold_otsu(&outline).run()?.to_f64();
        let noise = NOISE_MARGINS.0 * picture.noise_after(outline_sigma);
        let floor = (FAINTEST * level).max(level.min(noise)).max(f32::EPSILON.into());
        let nearby = maximum_filter(&body).size(picture.window(NEARBY_BOX * diameter));
        let nearby = nearby.mode(Mode::Nearest).run()?.maximum(floor / EDGE_SHARE);
        let mask = outline.gt(nearby.clone() * EDGE_SHARE).eval()?;
        let mask =
            remove_small_holes(&mask).max_size(self.pixels_in(LARGEST_HOLE) as usize).run()?;
        Ok(Foreground { mask, body, nearby, background, level })
    }

    /// The regions, numbered without gaps, and each pixel's depth in diameters.
    fn split(&self, Foreground { mask, body, nearby, .. }: &Foreground) -> Result<(Array, Array)> {
        let (spacing, overlap) =
            (self.picture.spacing.clone(), self.picture.overlap_for(mask, self.diameter)?);
        let depth = self.picture.depth(mask, self.diameter, &overlap)?;
        // Half a pixel of smoothing keeps the outline's steps from making centres.
        let height = &self.picture.smooth(&depth, 0.5)? + body / nearby.clone() * DARKNESS;
        let relief = kept(Expr::from(mask).select(-height, 1).eval()?)?;
        let margins = Margins::new(overlap, 10);
        // The primitives spare the operations' checks, which would cost passes and programs.
        let pits = locally(&[&relief], margins.clone(), |it| {
            let (raised, steps) = ((&it[0] + NECK).eval()?, Steps::from_middle(&it[0], None)?);
            local_minima(&reconstruct(&raised, &it[0], &steps.0, true)?).run()
        })?;
        let centres = label(&(&pits & mask).eval()?).run()?;
        let regions = locally(&[&relief, &centres, mask], margins, move |it| {
            flood(&it[0], (&it[1], false), &it[2], 1, &spacing)
        })?;
        Ok((kept(regions)?, depth))
    }

    fn without_debris(&self, regions: &Array, depth: &Array, found: &Foreground) -> Result<Array> {
        use Property::*;
        let measured = |image: &Array, properties: &[Property]| {
            regionprops_table(regions).intensity_image(image).properties(properties).run()
        };
        let table = measured(&found.body, &[Area, Bbox, IntensityMean, IntensityMax])?;
        let [area, mean, peak] =
            ["area", "intensity_mean", "intensity_max"].map(|it| table.reals(it));
        let depth = measured(depth, &[IntensityMax])?.reals("intensity_max");
        let blurred = &self.picture.smoothed(DIM_SHARPNESS.1 * self.diameter)? - &found.background;
        let blurred = measured(&blurred.eval()?, &[IntensityMean])?.reals("intensity_mean");

        let smallest = self.pixels_in(DEBRIS.powi(regions.ndim() as i32));
        let faintest = NOISE_MARGINS.1 * self.picture.noise_after(self.body_sigma());
        let (mut numbers, mut count) = (vec![0], 0u32);
        for (row, (is_sliver, edges)) in self.boxes(&table).into_iter().enumerate() {
            let is_sharp = blurred[row] < (1.0 - DIM_SHARPNESS.0) * mean[row];
            let is_clear = peak[row] > found.level || (depth[row] > DIM_DEPTH && is_sharp);
            // Smoothing has half as many pixels to average at each edge of the image.
            let is_noise = peak[row] <= faintest * SQRT_2.powi(edges);
            let is_kept = is_clear && !is_noise && !is_sliver && area[row] > smallest;
            count += u32::from(is_kept);
            numbers.push(if is_kept { count } else { 0 });
        }
        let ids = row_of(&Vec::from_iter(0..numbers.len() as u32), DType::U32)?;
        replace(regions, &ids, &row_of(&numbers, DType::U32)?)
    }

    /// For each object, whether it is a sliver, and along how many axes it meets the image's edge.
    /// Where the nuclei or the image are hardly thicker than a sliver themselves, less is asked.
    fn boxes(&self, table: &Table) -> Vec<(bool, i32)> {
        let (shape, mut boxes) = (self.picture.values.shape(), vec![(false, 0); table.len()]);
        for (axis, step) in self.picture.spacing.iter().enumerate() {
            let length = shape[axis] as f64;
            let thinnest = (SLIVER.min(self.diameter / 2.0) / step).min(length / 3.0);
            let [start, end] =
                [0, shape.len()].map(|it| table.reals(&format!("bbox-{}", axis + it)));
            for (row, (is_sliver, edges)) in boxes.iter_mut().enumerate() {
                *is_sliver |= end[row] - start[row] <= thinnest;
                *edges += i32::from(start[row] == 0.0 || end[row] == length);
            }
        }
        boxes
    }
}
