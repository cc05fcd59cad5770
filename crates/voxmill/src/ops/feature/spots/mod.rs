//! Finding foci against the image's own noise, and counting them in each object.

mod noise;
mod search;

use super::point_list::{Position, masked_pixels};
use crate::internal::Deferral;
use crate::ops::common::axes::{pixel_size, slice_at};
use crate::ops::common::label_inputs::checked_labels;
use crate::ops::common::operands::ensure_shape;
use crate::ops::filters::gaussian_filter;
use crate::ops::measure::{ObjectSize, Property, column_of, regionprops_table};
use crate::{Array, DType, PerAxis, Result, Table};
use noise::Noise;
use search::{Search, Spot};
use voxmill_base::bail;
use voxmill_core::primitives::regions::measure::Cells;
use voxmill_core::primitives::volume;
use voxmill_core::tiling::{Margins, collected, is_planned_ahead, locally};
use voxmill_macros::operation;

/// A spot's width by default, and the widths that can be searched for, in pixels.
const SIGMA: f64 = 1.5;
const SIGMAS: (f64, f64) = (0.7, 64.0);
/// The smoothing and the first ring's radius in widths of a spot, and each ring's over the last.
const SMOOTHING: f64 = 0.8;
const RADIUS: f64 = 2.8;
const GROWTH: f64 = 1.5;
/// The least of those along z, in planes.
const ALONG_Z: (f64, f64) = (0.6, 2.0);
/// A ring holds spots of up to this share of its radius in width.
const HELD: f64 = 0.5;
/// The widest spot by default, as a share of its parents' diameter, or else in widths of a small one.
const OF_PARENT: f64 = 0.1;
const OF_SMALL: f64 = 2.0;
const MAX_RINGS: usize = 5;
/// What a tile keeps of a spot: that there is one, its parent, and its values.
const PLANES: usize = 8;

/// Finds small bright spots, such as foci or vesicles, to a fraction of a pixel.
///
/// A spot is a peak of the smoothed image that rises above its surroundings by `threshold` times
/// the noise. The noise is measured for each brightness, in a sample of the pixels that is read on
/// the host, so shot noise gives no spots. Nor do hot pixels, edges, filaments or smooth nuclei.
/// Spots whose brightest pixel is in the first or last row or column are left out, and two that are
/// under about 3 sigmas apart count as one.
///
/// The columns are `position-0` and so on, then `intensity`, which is the value of the spot's pixel,
/// `background`, which is the level around it, and `signal_to_noise`. With labels, `parent` is the
/// label at the spot, or 0.
///
/// Returns a table with a row for each spot, in raster order.
///
/// ```pycon
/// >>> y, x = np.mgrid[:64, :64]
/// >>> light = 100 + 900 * np.exp(-((y - 20.3) ** 2 + (x - 40.6) ** 2) / (2 * 1.5**2))
/// >>> spots = vm.detect_spots(np.random.default_rng(0).poisson(light))
/// >>> print(spots["position-0"].round(1), spots["position-1"].round(1))
/// [20.3] [40.6]
/// ```
///
/// See also `count_spots`, `blob_log` and `peak_local_max`.
#[operation(reach = Passes)]
pub fn detect_spots(
    /// An image of 2 or 3 axes.
    image: &Array,
    /// Labels of the same shape, for the spots' parents.
    labels: Option<&Array>,
    /// The standard deviation of a small spot's profile along x. By default it is 1.5 pixels, which
    /// suits spots from 0.8 pixels up.
    #[param(keyword, Positive, length)]
    sigma: Option<f64>,
    /// That of the widest spot, up to 7 times `sigma`. By default it is a tenth of the labels'
    /// diameter, or without labels twice `sigma`.
    #[param(Positive, length)]
    max_sigma: Option<f64>,
    /// How many standard deviations of the smoothed noise a spot must rise.
    #[param(default = 5.0, Positive)]
    threshold: f64,
    /// The size of a pixel. With it, the sigmas and the positions are in its unit.
    #[param(Positive)]
    spacing: Option<PerAxis<f64>>,
) -> Result<Table> {
    ensure_shape("labels", labels, image)?;
    let spacing = pixel_size(image, &spacing)?;
    let labels =
        labels.map(|it| checked_labels("labels", it)?.astype(DType::U32).eval()).transpose()?;
    let max_sigma = match (max_sigma, &labels) {
        (None, Some(labels)) if is_planned_ahead(labels)? => {
            bail!(
                Tiling,
                "needs max_sigma here, since the chunks' overlaps must be known beforehand"
            )
        }
        (None, Some(labels)) => Some(Detection::widest_in(ObjectSize::of(labels, &spacing)?)),
        (given, _) => given,
    };
    Detection { sigma, max_sigma, threshold }.spots(image, labels.as_ref(), &spacing)
}

/// Counts the spots in each labelled object.
///
/// Returns a table with a row for each label, in increasing order, and the columns `label` and `spots`.
///
/// ```pycon
/// >>> print(vm.count_spots({"parent": [2, 0, 2]}, [1, 1, 0, 2])["spots"])
/// [0 2]
/// ```
///
/// See also `detect_spots` and `join_tables`.
#[operation(reach = Passes)]
pub fn count_spots(
    /// A table with a `parent` column, as `detect_spots` gives it with labels.
    spots: &Table,
    /// The parents' labels.
    labels: &Array,
) -> Result<Table> {
    column_of(spots, "spots", "parent")?;
    let table = regionprops_table(labels).properties([Property::Label]).run()?;
    let parents = spots.reals("parent").into_iter().map(|it| it as i64);
    Ok(table.with_column("spots", tally(parents, table.ids())?))
}

/// How often each of some rising ids occurs.
pub(crate) fn tally(parents: impl Iterator<Item = i64>, ids: &[i64]) -> Result<Cells> {
    let mut counts = vec![0; ids.len()];
    parents.filter_map(|it| ids.binary_search(&it).ok()).for_each(|row| counts[row] += 1);
    Cells::ints(ids.len(), |row| counts[row])
}

/// Lengths are in the unit of the spacing.
pub(crate) struct Detection {
    pub sigma: Option<f64>,
    pub max_sigma: Option<f64>,
    pub threshold: f64,
}

impl Detection {
    /// The default of `detect_spots`.
    pub const THRESHOLD: f64 = 5.0;

    /// The widest spot that objects of this size are not mistaken for.
    pub fn widest_in(size: ObjectSize) -> f64 {
        OF_PARENT * size.diameter
    }

    /// `labels` are uint32.
    pub fn spots(&self, image: &Array, labels: Option<&Array>, spacing: &[f64]) -> Result<Table> {
        if !(2..=3).contains(&image.ndim()) {
            bail!(Value, "image has {} axes, and must have 2 or 3", image.ndim());
        }
        // A single slice or section is a plane.
        let axes = Vec::from_iter((0..image.ndim()).filter(|&axis| image.shape()[axis] > 1));
        let shape = Vec::from_iter(axes.iter().map(|&axis| image.shape()[axis]));
        let mut spots = Vec::new();
        if axes.len() > 1 && image.size() > 0 {
            let steps = Vec::from_iter(axes.iter().map(|&axis| spacing[axis]));
            let labels = labels.map(|it| it.reshape(&shape)).transpose()?;
            spots = self.listed(&image.reshape(&shape)?, labels, &steps)?;
        }
        let position = |axis: usize| {
            let place = axes.iter().position(|&it| it == axis).map(|it| it + 3 - axes.len());
            let along =
                |spot: &Spot, it: usize| spot.pixel[it] as f64 + thousandths(spot.values[it]);
            let value = |row: usize| place.map_or(0.0, |it| along(&spots[row], it) * spacing[axis]);
            Ok((format!("position-{axis}"), Cells::reals(spots.len(), value)?))
        };
        let mut table = Table::new((0..image.ndim()).map(position).collect::<Result<Vec<_>>>()?);
        for (name, at) in [("intensity", 3), ("background", 4), ("signal_to_noise", 5)] {
            let cells = Cells::reals(spots.len(), |row| spots[row].values[at].into())?;
            table = table.with_column(name, cells);
        }
        let parents = Cells::ints(spots.len(), |row| spots[row].parent.into())?;
        Ok(if labels.is_some() { table.with_column("parent", parents) } else { table })
    }

    fn listed(&self, image: &Array, labels: Option<Array>, steps: &[f64]) -> Result<Vec<Spot>> {
        let (ndim, pixel) = (steps.len(), steps[steps.len() - 1]);
        let sigma = self.sigma.unwrap_or(SIGMA * pixel).max(SIGMAS.0 * pixel);
        if sigma / pixel > SIGMAS.1 {
            bail!(Value, "sigma is {:.0} pixels, and must be at most {}", sigma / pixel, SIGMAS.1);
        }
        let in_pixels = |length: f64, least: f64| -> [f64; 3] {
            let along =
                |axis: usize| (axis + ndim).checked_sub(3).map_or(0.0, |it| length / steps[it]);
            std::array::from_fn(|axis| along(axis).clamp(least, 1e3))
        };
        let sigmas = in_pixels(SMOOTHING * sigma, ALONG_Z.0)[3 - ndim..].to_vec();
        let radius = |ring: usize| RADIUS * sigma * GROWTH.powi(ring as i32);
        let is_needed =
            |ring: &usize| self.max_sigma.unwrap_or(OF_SMALL * sigma) > HELD * radius(ring - 1);
        let rings = 1 + (1..MAX_RINGS).take_while(is_needed).count();
        let radii = (0..=rings)
            .map(|ring| in_pixels(radius(ring), ALONG_Z.1 * radius(ring) / radius(0)))
            .collect();

        let single =
            if image.dtype() == DType::F64 { &image.astype(DType::F32).eval()? } else { image };
        let smooth = gaussian_filter(single, sigmas.clone()).run()?;
        let noise = Noise::of(single, &smooth, &sigmas)?;
        let search = Search { noise, threshold: self.threshold, sigmas, radii };
        let arrays = Vec::from_iter([single.clone(), smooth].into_iter().chain(labels));
        if arrays.iter().any(Array::is_deferred) {
            in_tiles(search, &arrays)
        } else {
            search.spots(&arrays)
        }
    }
}

/// Offsets are not measured more finely, and so a table's numbers stay short.
fn thousandths(offset: f32) -> f64 {
    (f64::from(offset) * 1e3).round() / 1e3
}

/// Only images pass from a step with margins to a pass, so each tile paints its spots into planes.
fn in_tiles(search: Search, arrays: &[Array]) -> Result<Vec<Spot>> {
    let margins = Margins::new(search.reach(), PLANES + 3);
    let planes = locally(&Vec::from_iter(arrays), margins, move |tiles| {
        let (tile, [_, height, width]) = (&tiles[0], volume(tiles[0].shape())?);
        voxmill_base::try_reserve::ensure::<[u32; PLANES]>(tile.size())?;
        let mut planes = vec![0u32; PLANES * tile.size()];
        for Spot { pixel: [z, y, x], values, parent } in search.spots(tiles)? {
            let at = (z as usize * height + y as usize) * width + x as usize;
            let bits = [1, parent].into_iter().chain(values.map(f32::to_bits));
            bits.enumerate().for_each(|(plane, bits)| planes[plane * tile.size() + at] = bits);
        }
        Array::from_slice(tile.device(), &[&[PLANES], tile.shape()].concat(), &planes)
    })?;
    let planes: Vec<_> = (0..PLANES).map(|it| slice_at(&planes, 0, it)).collect::<Result<_>>()?;
    let rows = collected("spots", &planes, |region, tiles| {
        let wanted: [&Array; PLANES - 1] = std::array::from_fn(|it| &tiles[it + 1]);
        let (pixels, columns) = masked_pixels(&tiles[0], wanted)?;
        let columns: Vec<_> = columns.iter().map(Array::to_vec::<u32>).collect::<Result<_>>()?;
        let start =
            |axis: usize| (axis + region.len()).checked_sub(3).map_or(0, |it| region[it].start);
        let row = |(at, pixel): (usize, Position)| {
            let place = (0..3).map(move |axis| pixel[axis] + start(axis) as i64);
            place.chain(columns.iter().map(move |it| it[at].into()))
        };
        Ok(pixels.into_iter().enumerate().flat_map(row).collect::<Vec<i64>>())
    })?;
    let spot = |&[z, y, x, parent, ref values @ ..]: &[i64; PLANES + 2]| Spot {
        pixel: [z, y, x],
        values: values.map(|it| f32::from_bits(it as u32)),
        parent: parent as u32,
    };
    let mut spots = Vec::from_iter(rows.unwrap_or_default().as_chunks().0.iter().map(spot));
    spots.sort_unstable_by_key(|spot| spot.pixel);
    Ok(spots)
}
