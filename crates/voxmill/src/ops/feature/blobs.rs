//! Blobs as peaks in scale space.

use super::peak_thinning::staying;
use super::peaks::border_widths;
use super::point_list::{Position, positions_at};
use super::suppression::survivors;
use crate::ops::common::derivatives::Gaussian;
use crate::ops::common::finite_stats::{finite_range, finite_span};
use crate::ops::common::operands::on_device_of;
use crate::ops::common::window::LEAST_SIGMA;
use crate::{Array, DType, Mode, PerAxis, Result, Scalar};
use std::f64::consts::PI;
use voxmill_base::try_reserve;
use voxmill_core::primitives::fused::peaks::{Peak, across_scales};
use voxmill_macros::operation;

/// The default threshold, as a share of the image's range.
const THRESHOLD: f64 = 0.2;

struct Blob {
    place: usize,
    scale: usize,
    response: f64,
}

/// Finds bright blobs and their sizes, as the peaks of the Laplacian of Gaussian over space and
/// scale.
///
/// A blob's radius is about its sigma times the root of the number of axes. No blob is found within
/// the Gaussian's reach of NaN or infinity.
///
/// A sigma below 0.7 pixels cannot be sampled, and is raised to that, as along z in a coarse stack.
/// Each axis's derivative then counts in proportion to the square of the sigma that was asked for
/// along it.
///
/// Overlaps are judged from large blobs to small ones, and among equally large ones from weak to
/// strong. A blob goes if it overlaps too much with one that has stayed. Only three scales are held
/// at a time.
///
/// Returns an array with a row for each blob, from the strongest to the weakest. A row holds the
/// blob's position and then its sigma, or a sigma for each axis if either bound is a list. It is
/// float32 unless the image is float64.
///
/// ```pycon
/// >>> y, x = np.mgrid[:32, :32]
/// >>> spot = np.exp(-((y - 12) ** 2 + (x - 20) ** 2) / (2 * 3**2))  # with a sigma of 3
/// >>> print(vm.blob_log(spot, min_sigma=1, max_sigma=5, num_sigma=5))
/// [[12. 20.  3.]]
/// ```
///
/// See also `gaussian_laplace`, `peak_local_max` and `segment_nuclei`.
#[operation(reach = Whole, gives = Points)]
pub fn blob_log(
    /// An image of 1 to 3 axes.
    image: &Array,
    /// The least sigma, in pixels.
    #[param(default = 1.0, Positive, length_per_axis)]
    min_sigma: PerAxis<f64>,
    /// The greatest sigma.
    #[param(default = 50.0, Positive, length_per_axis)]
    max_sigma: PerAxis<f64>,
    /// How many sigmas are tried.
    #[param(default = 10, Within(1, 65_536))]
    num_sigma: usize,
    /// The response that a blob must exceed, in the image's units. By default it is 0.2 of the
    /// image's range, unless `threshold_rel` is given.
    #[param(Finite)]
    threshold: Option<f64>,
    /// The share of the smaller blob's area or volume that another may cover.
    #[param(default = 0.5, NonNegative)]
    overlap: f64,
    /// Whether the sigmas grow by a factor in place of a step.
    #[param(default = false)]
    log_scale: bool,
    /// The share of the greatest response that a blob must exceed too.
    #[param(keyword, NonNegative)]
    threshold_rel: Option<f64>,
    /// How many pixels at each edge have no blob's centre.
    #[param(default = false, NonNegative)]
    exclude_border: PerAxis<Scalar>,
) -> Result<Array> {
    let (borders, ndim) = (&border_widths(image, &exclude_border, 1)?, image.ndim());
    let (least, greatest) =
        (min_sigma.expand(ndim, "min_sigma")?, max_sigma.expand(ndim, "max_sigma")?);
    let sigmas_at = |scale: usize| -> Vec<_> {
        let share = scale as f64 / (num_sigma - 1).max(1) as f64;
        let between = |(low, high): (&f64, &f64)| match log_scale {
            true => low * (high / low).powf(share),
            false => low + (high - low) * share,
        };
        least.iter().zip(&greatest).map(between).collect()
    };
    let filters = sampled((0..num_sigma).map(sigmas_at).collect());
    let sigmas: Vec<_> = filters.iter().map(|it| it.sigmas.clone()).collect();
    let threshold = match (threshold, threshold_rel) {
        (Some(threshold), _) => threshold,
        (None, Some(_)) => f64::NEG_INFINITY,
        // A cut-off Gaussian responds a little to a constant.
        (None, None) => match finite_span(image)? {
            0.0 => f64::INFINITY,
            span => THRESHOLD * span,
        },
    };
    let columns =
        if [min_sigma, max_sigma].iter().all(|it| it.listed().len() == 1) { 1 } else { ndim };
    Search { image, borders, sigmas: &sigmas, threshold, share: threshold_rel, overlap, columns }
        .rows(filters.iter().map(|it| it.response(image)), image.dtype().float_result())
}

/// Which peaks of a response over space and scale are blobs.
pub(super) struct Search<'a> {
    pub image: &'a Array,
    /// How many pixels at both ends of each axis have no blob's centre.
    pub borders: &'a [usize],
    /// For each scale, one for each axis.
    pub sigmas: &'a [Vec<f64>],
    pub threshold: f64,
    /// The share of the greatest response that a blob must exceed too.
    pub share: Option<f64>,
    pub overlap: f64,
    /// How many of a blob's sigmas are listed.
    pub columns: usize,
}

impl Search<'_> {
    /// Each blob's position and sigmas, from the strongest down.
    pub fn rows(
        &self,
        responses: impl Iterator<Item = Result<Array>>,
        dtype: DType,
    ) -> Result<Array> {
        let Self { image, sigmas, columns, .. } = *self;
        let ndim = image.ndim();
        let mut blobs = scale_space_peaks(responses, self.threshold, self.share)?;
        let mut stride = 1;
        for (&length, &width) in image.shape().iter().zip(self.borders).rev() {
            let inside = width..length.saturating_sub(width);
            blobs.retain(|blob| width == 0 || inside.contains(&(blob.place / stride % length)));
            stride *= length;
        }
        blobs.sort_unstable_by(|a, b| {
            b.response
                .total_cmp(&a.response)
                .then_with(|| (a.place, a.scale).cmp(&(b.place, b.scale)))
        });
        let positions =
            positions_at(&Vec::from_iter(blobs.iter().map(|it| it.place as i64)), image)?;
        let stays = without_overlaps((&blobs, &positions), sigmas, self.overlap)?;
        let mut rows = Vec::with_capacity(blobs.len() * (ndim + columns));
        for (blob, position) in staying(blobs.iter().zip(positions), stays) {
            rows.extend(position[3 - ndim..].iter().map(|&it| it as f64));
            rows.extend_from_slice(&sigmas[blob.scale][..columns]);
        }
        on_device_of(image, &rows, &[rows.len() / (ndim + columns), ndim + columns], dtype)
    }
}

/// The Laplacian of Gaussian at one scale.
pub(super) struct Filter {
    sigmas: Vec<f64>,
    /// The factor on each axis's second derivative, which makes the scales comparable.
    weights: Vec<f64>,
}

/// scikit-image's filters, unless any is too narrow: that would respond to the background itself.
fn sampled(scales: Vec<Vec<f64>>) -> Vec<Filter> {
    let is_narrow = scales.iter().flatten().any(|&sigma| sigma < LEAST_SIGMA);
    let filter = |sigmas: Vec<f64>| {
        if !is_narrow {
            return Filter::normalised(sigmas);
        }
        let widest = sigmas.iter().copied().fold(0.0, f64::max);
        let asked: Vec<_> = sigmas.iter().map(|it| it / widest * widest.max(LEAST_SIGMA)).collect();
        let sigmas: Vec<_> = asked.iter().map(|it| it.max(LEAST_SIGMA)).collect();
        // The other axes make up for what a widened one gives less, so that a threshold means the same.
        let shares: f64 =
            asked.iter().zip(&sigmas).map(|(asked, used)| (asked / used).powi(2)).sum();
        let weights = asked.iter().map(|it| it * it * sigmas.len() as f64 / shares).collect();
        Filter { sigmas, weights }
    };
    let mut filters: Vec<_> = scales.into_iter().map(filter).collect();
    filters.dedup_by(|a, b| is_narrow && a.sigmas == b.sigmas);
    filters
}

impl Filter {
    pub fn normalised(sigmas: Vec<f64>) -> Self {
        let mean = sigmas.iter().sum::<f64>() / sigmas.len() as f64;
        Self { weights: vec![mean * mean; sigmas.len()], sigmas }
    }

    pub fn response(&self, image: &Array) -> Result<Array> {
        let gaussian = Gaussian::of_all_axes(image, &self.sigmas.clone().into())?;
        let axes = (0..image.ndim()).map(|axis| (axis, Mode::Reflect));
        let terms = gaussian.derivatives(image, 2, axes, 0.into())?;
        let weighted = terms.iter().zip(&self.weights).map(|(term, weight)| term * -weight);
        weighted.reduce(|sum, term| sum + term).unwrap_or(image.into()).eval()
    }
}

fn scale_space_peaks(
    mut responses: impl Iterator<Item = Result<Array>>,
    mut threshold: f64,
    share: Option<f64>,
) -> Result<Vec<Blob>> {
    let (mut blobs, mut before, mut now) = (Vec::new(), None, responses.next().transpose()?);
    for scale in 0.. {
        let Some(response) = now else { break };
        // The greatest response only grows, so what fails now fails at the end.
        if let Some(share) = share {
            threshold = threshold.max(share * finite_range(&response)?[1].to_f64());
        }
        now = responses.next().transpose()?;
        let others = [&before, &now].map(|other| other.as_ref().unwrap_or(&response));
        let peaks = across_scales(&response, others, threshold)?;
        // The list is sorted and copied, and kept in cells.
        try_reserve::ensure::<[Blob; 6]>(blobs.len() + peaks.len())?;
        blobs.extend(peaks.into_iter().map(|Peak { place, value }| Blob {
            place,
            scale,
            response: value,
        }));
        before = Some(response);
    }
    blobs.retain(|blob| blob.response > threshold);
    Ok(blobs)
}

/// Which blobs stay. They count as ellipsoids of the larger one's shape, and their size is along
/// the last axis.
fn without_overlaps(
    (blobs, positions): (&[Blob], &[Position]),
    sigmas: &[Vec<f64>],
    overlap: f64,
) -> Result<Vec<bool>> {
    let ndim = sigmas[0].len();
    let radii = |sigmas: &Vec<f64>| sigmas.iter().map(|it| it * (ndim as f64).sqrt()).collect();
    let radii: Vec<Vec<f64>> = sigmas.iter().map(radii).collect();
    let size = |scale: usize| radii[scale][ndim - 1];
    let mut order: Vec<_> = blobs.iter().map(|blob| blob.scale).enumerate().rev().collect();
    order.sort_by(|a, b| size(b.1).total_cmp(&size(a.1)));
    // A ball covers at most half of one whose centre lies outside it.
    let farthest = if overlap < 0.5 { 2.0 } else { 1.0 };
    let reach = |own: usize| {
        let along = |axis: usize| (farthest * radii[order[own].1][axis]).ceil() as i64;
        [3, 2, 1].map(|back| ndim.checked_sub(back).map_or(0, along))
    };
    let covers = |own: usize, other: usize, offset: [f64; 3]| {
        let (larger, smaller) = (order[own].1, order[other].1);
        let offset = offset[3 - ndim..].iter().zip(&radii[larger]).map(|(offset, it)| offset / it);
        let distance = offset.map(|it| it * it).sum::<f64>().sqrt();
        covered_share(ndim, size(smaller) / size(larger), distance) > overlap
    };
    let in_order = Vec::from_iter(order.iter().map(|it| positions[it.0]));
    let mut stays = vec![false; blobs.len()];
    staying(&order, survivors(&in_order, reach, covers)?).for_each(|it| stays[it.0] = true);
    Ok(stays)
}

/// The share of a ball that one of radius 1 covers, which is no smaller and `distance` away.
fn covered_share(ndim: usize, radius: f64, distance: f64) -> f64 {
    if distance >= 1.0 + radius || distance <= 1.0 - radius {
        return f64::from(u8::from(distance < 1.0));
    }
    // The plane in which the surfaces meet cuts a cap off each ball.
    let to_plane = (distance * distance + 1.0 - radius * radius) / (2.0 * distance);
    let cap_share = |cut: f64| match (ndim, cut.clamp(-1.0, 1.0)) {
        (1, cut) => (1.0 - cut) / 2.0,
        (2, cut) => (cut.acos() - cut * (1.0 - cut * cut).sqrt()) / PI,
        (_, cut) => (1.0 - cut).powi(2) * (2.0 + cut) / 4.0,
    };
    cap_share(to_plane) / radius.powi(ndim as i32) + cap_share((distance - to_plane) / radius)
}
