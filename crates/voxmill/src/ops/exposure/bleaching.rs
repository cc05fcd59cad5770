//! Making up for the fading of a film.

use crate::ops::common::films::{each_frame, frames_of};
use crate::registry::{Arguments, Out, Survey, Value, choices};
use crate::{Array, DType, Result, gaussian_filter, threshold_otsu};
use voxmill_base::bail;
use voxmill_core::primitives::array::reduce::{Fold, sum, whole};
use voxmill_macros::operation;

/// A frame with less than this share of its neighbours' contrast is taken for a dark one.
const DARK: f64 = 0.3;

/// How [`correct_bleaching()`] finds each frame's loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BleachingMethod {
    /// From a curve that falls exponentially toward a constant.
    Exponential,
    /// From that frame alone.
    Ratio,
}

choices!(BleachingMethod { "exponential" => Exponential, "ratio" => Ratio });

/// Brightens the later frames of a film, to make up for bleaching.
///
/// Otsu's threshold divides each frame into objects and background, and the difference of their means
/// is its contrast. The frame is then stretched to the first one's contrast and background. So a
/// camera's offset is not amplified, and cells that multiply or leave are not taken for a change in
/// brightness. A true fall in all objects' brightness cannot be told from bleaching.
///
/// NaN and infinities are errors. In a pipeline, each channel is corrected by itself.
///
/// Returns a film of the input's shape, as float32 unless the input is float64.
///
/// ```pycon
/// >>> film = [[100, 100, 180, 180], [100, 100, 140, 140], [100, 100, 120, 120]]
/// >>> print(vm.correct_bleaching(film).round())
/// [[100. 100. 180. 180.]
///  [100. 100. 180. 180.]
///  [100. 100. 180. 180.]]
/// ```
///
/// See also `correct_drift` and `match_histograms`.
#[operation(reach = Film { start: surveyed })]
pub fn correct_bleaching(
    /// Time, and then 1 to 3 axes.
    film: &Array,
    /// `exponential` fits a smooth decay to the contrasts, which keeps quick changes, and leaves a film
    /// that does not fade as it is. `ratio` gives every frame the same contrast, which removes flicker too.
    #[param(default = "exponential")]
    method: BleachingMethod,
    out: Out,
) -> Result<Array> {
    let mut fading = Fading { method, levels: Vec::new() };
    for frame in frames_of("film", film)? {
        fading.levels.push(Level::of(&frame)?);
    }
    fading.finish(None)?;
    each_frame(film, film.dtype().float_result(), |time, frame| fading.corrected(time, frame))
}

#[derive(Clone, Copy)]
struct Level {
    background: f64,
    contrast: f64,
}

impl Level {
    fn of(frame: &Array) -> Result<Self> {
        let mut mean = whole(frame, Fold::Mean)?.to_f64();
        if !mean.is_finite() && frame.dtype() == DType::F32 {
            // OpenCL sums within float32's range, which finite pixels can leave.
            let unit = 2f64.powi(64);
            mean = whole(&(frame / unit).eval()?, Fold::Mean)?.to_f64() * unit;
        }
        if !mean.is_finite() {
            bail!(Value, "a frame holds NaN or an infinity, and must be finite");
        }
        // Noise would pass for contrast once the objects are faint.
        let smooth = gaussian_filter(&(frame - mean).astype(DType::F32).eval()?, 1.5).run()?;
        let is_object = smooth.gt(threshold_otsu(&smooth).run()?);
        let (all, objects) = (frame.size() as f64, sum(&is_object.clone().eval()?)?.to_f64());
        if objects == 0.0 || objects == all {
            return Ok(Self { background: mean, contrast: 0.0 });
        }
        let excess = sum(&is_object.select(frame - mean, 0).eval()?)?.to_f64();
        let below = excess / (all - objects);
        Ok(Self { background: mean - below, contrast: (excess / objects + below).max(0.0) })
    }
}

struct Fading {
    method: BleachingMethod,
    /// A contrast of 0 marks a frame that stays as it is.
    levels: Vec<Level>,
}

impl Fading {
    fn corrected(&self, time: usize, frame: &Array) -> Result<Array> {
        let frame = frame.astype(frame.dtype().float_result());
        let first = self.levels.iter().find(|it| it.contrast > 0.0);
        match first.zip(self.levels.get(time).filter(|it| it.contrast > 0.0)) {
            Some((first, own)) => {
                (frame - own.background) * (first.contrast / own.contrast) + first.background
            }
            None => frame,
        }
        .eval()
    }
}

fn surveyed(arguments: &Arguments) -> Result<Box<dyn Survey>> {
    Ok(Box::new(Fading { method: arguments.get("method")?, levels: Vec::new() }))
}

impl Survey for Fading {
    fn add(&mut self, channels: &[Arguments]) -> Result<()> {
        self.levels.push(Level::of(&channels[0].get("film")?)?);
        Ok(())
    }

    fn finish(&mut self, _: Option<f64>) -> Result<()> {
        let contrasts = Vec::from_iter(self.levels.iter().map(|it| it.contrast));
        for (time, level) in self.levels.iter_mut().enumerate() {
            let later = contrasts[time + 1..].iter().take(3).copied().reduce(f64::max);
            let neighbour = later.or(time.checked_sub(1).map(|it| DARK * contrasts[it]));
            if level.contrast < DARK * neighbour.unwrap_or(0.0) {
                level.contrast = 0.0;
            }
        }
        if self.method == BleachingMethod::Exponential {
            self.levels = smoothed(&self.levels);
        }
        Ok(())
    }

    fn result(&self, time: usize, arguments: &Arguments) -> Result<Value> {
        self.corrected(time, &arguments.get("film")?).map(Value::Array)
    }
}

/// The levels on the best exponential curve, or none if they do not fall.
fn smoothed(levels: &[Level]) -> Vec<Level> {
    let lit = Vec::from_iter(levels.iter().enumerate().filter(|it| it.1.contrast > 0.0));
    let decay = |rate: f64, time: usize| (-rate.exp() * time as f64 / levels.len() as f64).exp();
    let fit = |rate: f64, value: fn(&Level) -> f64| {
        line_through(&Vec::from_iter(lit.iter().map(|&(time, it)| (decay(rate, time), value(it)))))
    };
    // The logarithm of the rate is found on ever finer grids. The rest is linear.
    let mut rate = 0.0;
    for step in [0.25, 0.025, 0.0025, 0.00025] {
        let rates = (-16..=16).map(|it| rate + f64::from(it) * step);
        let misfits = rates.map(|it| (fit(it, |level| level.contrast)[2], it));
        rate = misfits.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(rate, |it| it.1);
    }
    let (contrast, background) = (fit(rate, |it| it.contrast), fit(rate, |it| it.background));
    // A curve that ends at or below 0 would give the last frames an endless gain.
    let faintest = lit.iter().map(|it| it.1.contrast).fold(f64::INFINITY, f64::min);
    let level = |time: usize| {
        let on = |[offset, slope, _]: [f64; 3]| offset + slope * decay(rate, time);
        Level { background: on(background), contrast: on(contrast).max(faintest / 2.0) }
    };
    (0..levels.len()).filter(|_| contrast[1] > 0.0).map(level).collect()
}

/// The offset and the slope of the least-squares line, and the sum of its squared errors.
fn line_through(points: &[(f64, f64)]) -> [f64; 3] {
    let mean = |term: &dyn Fn(f64, f64) -> f64| {
        points.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / points.len().max(1) as f64
    };
    let (middle_x, middle_y) = (mean(&|x, _| x), mean(&|_, y| y));
    let variance = mean(&|x, _| (x - middle_x).powi(2));
    let covariance = mean(&|x, y| (x - middle_x) * (y - middle_y));
    let slope = if variance > 0.0 { covariance / variance } else { 0.0 };
    let offset = middle_y - slope * middle_x;
    [offset, slope, mean(&|x, y| (offset + slope * x - y).powi(2))]
}
