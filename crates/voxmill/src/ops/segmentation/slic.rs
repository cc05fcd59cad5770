//! Superpixels by k-means in place and colour (Achanta et al. 2012).

use crate::internal::ExprInternals;
use crate::ops::common::axes::{pixel_size, slice_at};
use crate::ops::common::channels::{channels_first, spatial_axes};
use crate::ops::common::finite_stats::finite_range;
use crate::ops::common::operands::on_device_of;
use crate::ops::common::pixels::{Pixels, sum_of};
use crate::ops::common::totals::reals_of;
use crate::registry::Out;
use crate::{Array, DType, PerAxis, Result, Scalar};
use std::array::from_fn;
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::sum;
use voxmill_core::primitives::fused::superpixels::{Centre, nearest};
use voxmill_core::primitives::regions::measure::{Count, Quantity, Real, measure};
use voxmill_core::primitives::sequential::pieces;
use voxmill_core::primitives::volume;
use voxmill_macros::{internal_operation, operation};

const MAX_CHANNELS: usize = 64;

/// Divides an image into compact regions of about equal size that follow its edges.
///
/// The image is first scaled from 0 to 100, as the lightness of a colour is. NaN and infinities
/// count as 0. Pieces of less than half the usual size join a neighbour, so there may be fewer
/// regions than were asked for.
///
/// Returns uint32 labels from 1 on, in the image's shape without its channels.
///
/// ```pycon
/// >>> print(vm.slic([0, 0, 0, 0, 9, 9, 9, 9, 9, 9, 9, 9], n_segments=2))
/// [1 1 1 1 2 2 2 2 2 2 2 2]
/// ```
///
/// See also `watershed`, `property_map` and `contact_table`.
#[operation(temporaries = 5, reach = Whole, voxel_size = Changed(|voxels| {
    Some(voxels.along(spatial_axes(image, channel_axis).ok()?))
}))]
pub fn slic(
    /// The image, of 1 to 3 axes beside any channels.
    image: &Array,
    /// About how many regions to make.
    #[param(default = 100, Positive)]
    n_segments: usize,
    /// The difference in brightness that counts as much as the distance between two regions. More
    /// gives squarer ones.
    #[param(default = 10.0, Positive)]
    compactness: f64,
    /// How many rounds.
    #[param(default = 10, Within(1, 100_000))]
    max_num_iter: usize,
    /// The size of a pixel. Only its proportions count.
    #[param(keyword, Positive)]
    spacing: Option<PerAxis<f64>>,
    /// The axis of the channels, if there is one.
    channel_axis: Option<i64>,
    out: Out,
) -> Result<Array> {
    let channels = channels_first(image, channel_axis)?;
    if image.size() == 0 {
        return Array::zeros(image.device(), &channels.shape()[1..], DType::U32);
    }
    let spacing = pixel_size(&slice_at(&channels, 0, 0)?, &spacing)?;
    let least = spacing.iter().copied().fold(f64::INFINITY, f64::min);
    let [low, high] = finite_range(image)?.map(Scalar::to_f64);
    let unit = if high > low { high / 100.0 - low / 100.0 } else { 1.0 };
    let scaled = (channels.astype(image.dtype().float_result()) / unit - low / unit) / compactness;
    let (scaled, spacing) = (
        scaled.isfinite().select(&scaled, 0).eval()?,
        spacing.iter().map(|it| it / least).collect(),
    );
    superpixels(
        &scaled,
        None,
        None,
        n_segments as f64,
        spacing,
        max_num_iter,
        false,
        Some((0.5, 3.0)),
    )
}

/// The first index and the step along each axis, for about `count` evenly spaced points.
fn grid_for(extent: [usize; 3], count: f64) -> [(usize, f64); 3] {
    let mut axes = [0, 1, 2];
    axes.sort_by_key(|&axis| extent[axis]);
    if extent.iter().product::<usize>() as f64 <= count {
        return [(0, 1.0); 3];
    }
    // An axis that is shorter than the step gets one point, and the others share them all.
    let step_among = |axes: &[usize]| {
        (axes.iter().map(|&it| extent[it] as f64).product::<f64>() / count)
            .powf(1.0 / axes.len() as f64)
    };
    let short = (0..2).find(|&at| extent[axes[at]] as f64 >= step_among(&axes[at..])).unwrap_or(2);
    from_fn(|axis| {
        let step = if axes[..short].contains(&axis) {
            extent[axis] as f64
        } else {
            step_among(&axes[short..])
        };
        ((step / 2.0) as usize, step.round_ties_even().max(1.0))
    })
}

/// The same for a shape of 1 to 3 axes.
#[internal_operation]
fn even_grid(shape: Vec<usize>, count: f64) -> Result<Vec<(usize, usize)>> {
    let grid = grid_for(volume(&shape)?, count);
    Ok(grid[3 - shape.len()..].iter().map(|it| (it.0, it.1 as usize)).collect())
}

/// From channels that are divided by the compactness, as uint32 with 0 outside the mask. `seeds` has a
/// row (z, y, x) for each centre in a mask, and `count` is then their usual distance. `sizes` are the
/// shares of the mean size between which connected pieces are kept.
#[internal_operation]
#[allow(clippy::too_many_arguments)]
fn superpixels(
    channels: &Array,
    mask: Option<&Array>,
    seeds: Option<&Array>,
    count: f64,
    spacing: Vec<f64>,
    rounds: usize,
    is_adaptive: bool,
    sizes: Option<(f64, f64)>,
) -> Result<Array> {
    let (extent, colours) = (volume(&channels.shape()[1..])?, channels.shape()[0]);
    if !(1..=MAX_CHANNELS).contains(&colours) || channels.size() == 0 {
        bail!(
            Value,
            "the image has {colours} channels, and must have 1 to {MAX_CHANNELS} with pixels"
        );
    }
    let (places, step): (Vec<[f64; 3]>, _) = match seeds {
        Some(seeds) => (reals_of(seeds)?.as_chunks().0.to_vec(), count),
        None => {
            let grid = grid_for(extent, count);
            let along = |axis: usize| {
                (grid[axis].0..extent[axis]).step_by(grid[axis].1 as usize).map(|it| it as f64)
            };
            let places =
                along(0).flat_map(|z| along(1).flat_map(move |y| along(2).map(move |x| [z, y, x])));
            (places.collect(), grid.iter().fold(1.0, |most, it| it.1.max(most)))
        }
    };
    let centre = |place| Centre {
        reach: Default::default(),
        place,
        colour_weight: 1.0,
        colour: vec![0.0; colours],
    };
    let planes = (0..colours).map(|it| slice_at(channels, 0, it)?.copy()).collect::<Result<_>>()?;
    let mut clusters = Clusters {
        channels,
        planes,
        mask,
        reach: grid_for(extent, places.len() as f64).map(|it| 2.0 * it.1),
        scales: [3, 2, 1]
            .map(|back| spacing.len().checked_sub(back).map_or(1.0, |it| spacing[it]) / step),
        centres: places.into_iter().map(centre).collect(),
    };
    if mask.is_some() {
        // Seeds first spread out evenly.
        clusters.centres.iter_mut().for_each(|it| it.colour_weight = 0.0);
        clusters.run(rounds, false)?;
        clusters.centres.iter_mut().for_each(|it| it.colour_weight = 1.0);
    }
    let labels = clusters.run(rounds, is_adaptive)?;
    let Some((least, most)) = sizes else { return Ok(labels) };
    let area = mask.map_or(Ok(labels.size() as f64), |mask| sum(mask).map(Scalar::to_f64))?;
    pieces::connected(
        &labels,
        [least, most].map(|it| (it * (area / clusters.centres.len() as f64)) as usize),
    )
}

struct Clusters<'a> {
    channels: &'a Array,
    planes: Vec<Array>,
    mask: Option<&'a Array>,
    /// How far a centre looks along z, y and x.
    reach: [f64; 3],
    scales: [f64; 3],
    centres: Vec<Centre>,
}

impl Clusters<'_> {
    fn run(&mut self, rounds: usize, is_adaptive: bool) -> Result<Array> {
        let (shape, mut labels) = (&self.channels.shape()[1..], None);
        let extent = volume(shape)?;
        for _ in 0..rounds {
            for Centre { reach, place, .. } in &mut self.centres {
                let (low, high) =
                    (|it| place[it] - self.reach[it], |it| place[it] + self.reach[it] + 1.0);
                *reach = from_fn(|it: usize| low(it) as usize..(high(it) as usize).min(extent[it]));
            }
            let mut found = nearest(self.channels, &self.centres, self.scales)?;
            if let Some(mask) = self.mask {
                found = (&found * mask).eval()?;
            }
            // A pixel that no centre reaches any more stays where it was.
            if let Some(before) = labels {
                found = found.eq(0).select(before, &found).eval()?;
            }
            self.follow(&found)?;
            if is_adaptive {
                self.adapt(&found)?;
            }
            labels = Some(found);
        }
        labels.map_or_else(|| Array::zeros(self.channels.device(), shape, DType::U32), Ok)
    }

    /// Moves each centre to its pixels' mean. One without pixels is left with no place.
    fn follow(&mut self, labels: &Array) -> Result<()> {
        let (axes, ones) = (3 - labels.ndim()..3, vec![1.0; labels.ndim()]);
        let reals =
            [Real::Mean].into_iter().chain(axes.clone().map(Real::Centroid)).map(Quantity::Real);
        let wanted: Vec<_> = [Quantity::Count(Count::Label)].into_iter().chain(reals).collect();
        self.centres.iter_mut().for_each(|it| it.place = [f64::NAN; 3]);
        for (channel, plane) in self.planes.iter().enumerate() {
            let columns = measure(labels, Some(plane), &ones, &wanted)?;
            for (row, &id) in columns[0].values::<i64>().iter().enumerate() {
                let (centre, value) = (&mut self.centres[id as usize - 1], |it: usize| {
                    columns[it].values::<f64>()[row]
                });
                centre.colour[channel] = value(1);
                centre.place =
                    from_fn(
                        |axis| {
                            if axes.contains(&axis) { value(2 + axis - axes.start) } else { 0.0 }
                        },
                    );
            }
        }
        Ok(())
    }

    /// Measures colour against the greatest difference that each centre has met, as SLICO does.
    fn adapt(&mut self, labels: &Array) -> Result<()> {
        let (pixels, count) = (Pixels::of(labels), self.planes.len());
        let colours = Vec::from_iter(self.centres.iter().flat_map(|it| it.colour.clone()));
        let colours = on_device_of(labels, &colours, &[colours.len()], self.channels.dtype())?;
        let (own, position) =
            ((labels.astype(DType::I64) - 1) * count, pixels.position().astype(DType::I64));
        let square = |it: usize| {
            ((&position + it * labels.size()).gather(self.channels) - (&own + it).gather(&colours))
                .pow(2)
        };
        let squares = pixels.eval(sum_of((0..count).map(square)))?;
        let wanted = [Quantity::Count(Count::Label), Quantity::Real(Real::Max)];
        let columns = measure(labels, Some(&squares), &vec![1.0; labels.ndim()], &wanted)?;
        for (&id, &most) in columns[0].values::<i64>().iter().zip(columns[1].values::<f64>()) {
            let weight = &mut self.centres[id as usize - 1].colour_weight;
            *weight = weight.min(1.0 / most);
        }
        Ok(())
    }
}
