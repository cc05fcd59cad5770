//! Filters of a window's histogram, which scikit-image calls rank filters.

use crate::ops::common::axes::slice_at;
use crate::ops::common::neighbourhood::Placement;
use crate::ops::common::operands::ensure_shape;
use crate::ops::common::pixels::{Pixels, element_at, widest_real};
use crate::registry::{Out, choices};
use crate::{Array, DType, Expr, Mode, PerAxis, Result};
use voxmill_base::bail;
use voxmill_core::primitives::stencil::footprint;
use voxmill_core::primitives::stencil::local_histogram::{ENTROPY_UNIT, Statistic, statistic};
use voxmill_core::primitives::{Extreme, Footprint, volume};
use voxmill_macros::{internal_operation, operation};

macro_rules! local_statistics {
    ($($name:literal $variant:ident)+) => {
        /// What [`local_statistic()`] finds. Each is the function of that name in `skimage.filters.rank`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum WindowStatistic { $($variant),+ }
        choices!(WindowStatistic { $($name => $variant),+ });
    };
}

local_statistics! {
    "autolevel" Autolevel "autolevel_percentile" AutolevelPercentile
    "enhance_contrast" EnhanceContrast "enhance_contrast_percentile" EnhanceContrastPercentile
    "entropy" Entropy "equalize" Equalize "geometric_mean" GeometricMean
    "gradient" Gradient "gradient_percentile" GradientPercentile
    "maximum" Maximum "mean" Mean "mean_bilateral" MeanBilateral "mean_percentile" MeanPercentile
    "median" Median "minimum" Minimum "modal" Modal "noise_filter" NoiseFilter "otsu" Otsu
    "percentile" Percentile "pop" Pop "pop_bilateral" PopBilateral "pop_percentile" PopPercentile
    "subtract_mean" SubtractMean "subtract_mean_percentile" SubtractMeanPercentile
    "sum" Sum "sum_bilateral" SumBilateral "sum_percentile" SumPercentile
    "threshold" Threshold "threshold_percentile" ThresholdPercentile
}

/// A statistic of the values in a box or footprint around each pixel, such as their entropy.
///
/// Pixels past the edges or outside the mask are left out of a window, and an empty one gives 0.
/// The statistics are the functions of `skimage.filters.rank`. These are the most used:
///
/// - `entropy` is in bits, and is high where there is texture.
/// - `otsu` is a local threshold.
/// - `equalize` and `autolevel` stretch the local contrast to the type's whole range.
/// - `mean`, `median`, `minimum` and `maximum` are for filtering within a mask.
/// - Those that end in `_percentile` use the values between two shares of the window, and those that
///   end in `_bilateral` the values near the pixel's own.
///
/// Returns an image of the input's shape and type, rounded down. The entropy is float32, and sums
/// and counts (`pop`) are uint32.
///
/// ```pycon
/// >>> print(vm.local_statistic(np.uint8([5, 5, 5, 1, 9, 2]), "entropy", size=3).round(2))
/// [0.   0.   0.92 1.58 1.58 1.  ]
/// ```
///
/// See also `percentile_filter`, `variance_filter` and `threshold_local`.
#[operation(temporaries = 6, reach = Window({
    Ok(window_of(image, &size, footprint)?.spans.iter().map(|it| -it.start() as usize).collect())
}))]
pub fn local_statistic(
    /// An image of uint8 or uint16, with 1 to 3 axes.
    image: &Array,
    /// What to find.
    statistic: WindowStatistic,
    /// The box's length in pixels. Give either this or `footprint`.
    #[param(Positive)]
    size: Option<PerAxis<usize>>,
    /// An array that is non-zero on the window's pixels, of which there are at most 65,535.
    #[param(host)]
    footprint: Option<&Array>,
    /// An array that is non-zero on the pixels that count.
    #[param(keyword)]
    mask: Option<&Array>,
    /// The lower and the upper share, from 0 to 1. `percentile` itself takes the first.
    #[param(default = [0.1, 0.9], Within(0, 1))]
    shares: (f64, f64),
    /// A value is near if it is less than so much below the pixel's own, and above it.
    #[param(default = [10, 10], Within(0, 65_536))]
    near: (usize, usize),
    out: Out,
) -> Result<Array> {
    use WindowStatistic::*;
    let dtype = match statistic {
        Entropy => DType::F32,
        Pop | PopBilateral | PopPercentile | Sum | SumBilateral | SumPercentile => DType::U32,
        _ => image.dtype(),
    };
    let (window, bins) =
        (window_of(image, &size, footprint)?, 1 << (8 * image.dtype().size().min(2)));
    Windows::new(image, mask, window, bins)?.find(
        statistic,
        shares,
        (near.0 as i64, near.1 as i64),
        dtype,
    )
}

/// The same with the footprint's centre, the number of bins and the result's type given.
#[internal_operation]
#[allow(clippy::too_many_arguments)]
fn binned_statistic(
    image: &Array,
    statistic: WindowStatistic,
    #[param(host)] footprint: &Array,
    centre: Vec<i64>,
    mask: Option<&Array>,
    bins: usize,
    shares: (f64, f64),
    near: (i64, i64),
    dtype: DType,
) -> Result<Array> {
    let span = |(&length, centre): (&usize, i64)| -centre..=length as i64 - 1 - centre;
    let spans = footprint.shape().iter().zip(centre).map(span).collect();
    let window = Footprint { spans, selected: footprint.to_vec()?, mode: Mode::Constant };
    Windows::new(image, mask, window, bins)?.find(statistic, shares, near, dtype)
}

fn window_of(
    image: &Array,
    size: &Option<PerAxis<usize>>,
    footprint: Option<&Array>,
) -> Result<Footprint> {
    let (origin, mode) = (&0.into(), &Mode::Constant.into());
    let placement = Placement { input: image, axes: &None, origin, mode, cval: 0.into() };
    placement.box_or_footprint(size, footprint)?.footprint()
}

struct Windows<'a> {
    image: &'a Array,
    mask: Option<&'a Array>,
    window: Footprint,
    bins: usize,
}

impl<'a> Windows<'a> {
    fn new(
        image: &'a Array,
        mask: Option<&'a Array>,
        window: Footprint,
        bins: usize,
    ) -> Result<Self> {
        volume(image.shape())?;
        ensure_shape("mask", mask, image)?;
        if !matches!(image.dtype(), DType::U8 | DType::U16) {
            bail!(Type, "the image is {}, and must be uint8 or uint16", image.dtype());
        }
        Ok(Self { image, mask, window, bins })
    }

    fn masked(&self, values: Expr, absent: impl Into<Expr>) -> Result<Array> {
        self.mask.map_or(values.clone(), |mask| mask.ne(0).select(values, absent)).eval()
    }

    /// A statistic's two numbers and the population, as int64.
    fn tally(&self, wanted: Statistic) -> Result<[Expr; 3]> {
        let Footprint { spans, selected, .. } = &self.window;
        let widths =
            Vec::from_iter(spans.iter().map(|it| (-it.start() as usize, *it.end() as usize)));
        let [_, height, width] = volume(&Vec::from_iter(widths.iter().map(|it| it.0 + it.1 + 1)))?;
        let chosen = (0..selected.len()).filter(|&at| selected[at]);
        let offsets =
            Vec::from_iter(chosen.map(|at| [at / width / height, at / width % height, at % width]));
        let centres = self.image.astype(DType::I32).eval()?;
        let sides = self.image.shape().iter().zip(&widths);
        let wider = Pixels::new(
            self.image.device(),
            &Vec::from_iter(sides.map(|(side, it)| side + it.0 + it.1)),
        );
        let (mut place, mut is_present) = (Vec::new(), Expr::from(true));
        for (axis, (&side, &(before, _))) in self.image.shape().iter().zip(&widths).enumerate() {
            place.push(wider.index(axis) - before);
            is_present = is_present & place[axis].ge(0) & place[axis].lt(side);
        }
        if let Some(mask) = self.mask {
            is_present = is_present & element_at(mask, &place).ne(0);
        }
        let padded = wider.eval(is_present.select(element_at(&centres, &place), -1))?;
        let planes = statistic([&padded, &centres], &offsets, self.bins, wanted)?;
        let plane = |number| slice_at(&planes, 0, number).map(|it| it.astype(DType::I64));
        Ok([plane(0)?, plane(1)?, plane(2)?])
    }

    /// The least and the greatest value, and whether there is any.
    fn extremes(&self, wanted: WindowStatistic) -> Result<[Expr; 3]> {
        let extreme = |which, absent: usize| {
            let masked = self.mask.map(|_| self.masked(self.image.into(), absent)).transpose()?;
            let present = masked.as_ref().unwrap_or(self.image);
            Result::Ok(
                footprint::extreme(present, &self.window, which, absent.into())?.astype(DType::I32),
            )
        };
        let Footprint { spans, selected, .. } = &self.window;
        let centre = spans.iter().fold(0, |at, it| at * (it.end() - it.start() + 1) - it.start());
        // Then no window is empty, and one extreme may be enough.
        if self.mask.is_none() && selected[centre as usize] {
            match wanted {
                WindowStatistic::Minimum => {
                    return Ok([extreme(Extreme::Least, self.bins - 1)?, 0.into(), true.into()]);
                }
                WindowStatistic::Maximum => {
                    return Ok([0.into(), extreme(Extreme::Greatest, 0)?, true.into()]);
                }
                _ => {}
            }
        }
        let (least, most) =
            (extreme(Extreme::Least, self.bins - 1)?, extreme(Extreme::Greatest, 0)?);
        let has_any = least.le(&most);
        Ok([least, most, has_any])
    }

    fn geometric_mean(&self) -> Result<[Expr; 2]> {
        let real = self.image.astype(widest_real(self.image.device()));
        let ones = vec![1.0; self.window.selected.len()];
        let sum =
            |terms| footprint::correlate(&self.masked(terms, 0)?, &self.window, &ones, 0.into());
        let (logs, count) =
            (sum((&real + 1).log())?, sum(real.ge(0).astype(widest_real(self.image.device())))?);
        Ok([((&logs / &count).exp() - 0.5).floor(), count.gt(0.5)])
    }

    fn find(
        &self,
        wanted: WindowStatistic,
        shares: (f64, f64),
        near: (i64, i64),
        dtype: DType,
    ) -> Result<Array> {
        use WindowStatistic::*;
        if self.image.size() == 0 || !self.window.selected.contains(&true) {
            return Array::zeros(self.image.device(), self.image.shape(), dtype);
        }
        let (own, top, real) =
            (self.image.astype(DType::I32), self.bins as i64 - 1, widest_real(self.image.device()));
        // A rank that more values than a share precede, and one that at least that many do.
        let past = |share: f64, count: usize| (share * count as f64) as i32;
        let up_to = |share: f64, count: usize| (share * count as f64).ceil() as i32 - 1;
        let (low, high, far) = (shares.0, 1.0 - shares.1, 1 << 17);
        let ranks = |count: usize| match (wanted, count as i32 - 1) {
            (Median, _) => [past(0.5, count), -1],
            (Percentile, last) => [past(low, count).min(last), -1],
            (GradientPercentile | ThresholdPercentile, last) => {
                [up_to(low, count), last - up_to(high, count)]
            }
            (AutolevelPercentile | EnhanceContrastPercentile, last) => {
                [past(low, count), last - past(high, count)]
            }
            _ => [up_to(low, count), past(shares.1, count)],
        };
        let [first, second, population] = match wanted {
            Autolevel | EnhanceContrast | Gradient | Maximum | Minimum => self.extremes(wanted)?,
            GeometricMean => {
                self.geometric_mean().map(|[mean, has_any]| [mean, 0.into(), has_any])?
            }
            Entropy => self.tally(Statistic::Entropy)?,
            Modal => self.tally(Statistic::Commonest)?,
            Otsu => self.tally(Statistic::Otsu)?,
            NoiseFilter => self.tally(Statistic::Gap)?,
            Equalize => self.tally(Statistic::Near([-far, 1]))?,
            Mean | Pop | SubtractMean | Sum | Threshold => {
                self.tally(Statistic::Near([-far, far]))?
            }
            MeanBilateral | PopBilateral | SumBilateral => self.tally(Statistic::Near(
                [-near.0, near.1].map(|it| it.clamp(-far as i64, far as i64) as i32),
            ))?,
            MeanPercentile | PopPercentile | SubtractMeanPercentile | SumPercentile => {
                self.tally(Statistic::Band(&ranks))?
            }
            _ => self.tally(Statistic::Ranks(&ranks))?,
        };
        let ratio = |above: Expr, below: &Expr| {
            let quotient = match dtype.is_float() || real == DType::F64 {
                true => above.astype(real) / below.astype(real),
                false => above.maximum(0).floor_divide(below),
            };
            below.gt(0).select(quotient, 0)
        };
        let value = match wanted {
            Autolevel | AutolevelPercentile => {
                let raised = own.maximum(&first).minimum(&second) - &first;
                let raised = if wanted == Autolevel { own - &first } else { raised };
                ratio(raised.astype(DType::I64) * top, &(second - first))
            }
            EnhanceContrast | EnhanceContrastPercentile => {
                (&second - &own).lt(own - &first).select(second, first)
            }
            Entropy => ratio(first + (second << 32), &population) * (1.0 / ENTROPY_UNIT),
            Equalize => ratio(first * top, &population),
            Gradient | GradientPercentile => second - first,
            Maximum | Sum | SumBilateral | SumPercentile => second,
            Mean | MeanBilateral | MeanPercentile => ratio(second, &first),
            NoiseFilter => first.minimum(&own).minimum(top - own),
            SubtractMean => ratio((own + (self.bins / 2 * 2 - 2)) * &first - second, &(first * 2)),
            SubtractMeanPercentile => {
                let twice = own + self.bins / 2 * 2 - second.floor_divide(&first);
                ratio(twice, &(first.minimum(1) * 2))
            }
            Threshold => (own * first).gt(second).astype(DType::U8),
            ThresholdPercentile => own.ge(first).astype(DType::I32) * top,
            _ => first,
        };
        let is_empty = if wanted == NoiseFilter { false.into() } else { population.eq(0) };
        is_empty.select(0, value).astype(dtype).eval()
    }
}
