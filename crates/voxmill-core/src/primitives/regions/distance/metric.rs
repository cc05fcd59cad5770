//! Squared pixel sizes as whole numbers.

use voxmill_base::{DType, Result, bail};

/// How far a weight may be off, as a fraction of it. That moves a distance by float32's last bit.
const TOLERANCE: f64 = 1.0 / (1 << 22) as f64;
/// Positions past the end of an axis that the kernels may compute.
const OVERHANG: usize = 144;
const MAX_LENGTH: usize = i32::MAX as usize - OVERHANG;

pub(super) struct Metric {
    /// The square of a step along each axis.
    pub weights: Vec<u64>,
    /// The length whose square has the weight 1.
    pub unit: f32,
    /// The unsigned type that holds every squared distance and still has its top bit free.
    pub dtype: DType,
}

impl Metric {
    /// The smallest weights for axes of these lengths and pixel sizes. They are exact where the
    /// sizes have a simple ratio, as 2 to 0.65 has.
    pub fn new(axes: &[(usize, f64)]) -> Result<Self> {
        if let Some((length, _)) = axes.iter().find(|axis| axis.0 > MAX_LENGTH) {
            bail!(Value, "an axis has {length} pixels, and may have at most {MAX_LENGTH}");
        }
        let finest = axes.iter().map(|axis| axis.1).fold(f64::INFINITY, f64::min);
        let ratios: Vec<_> = axes.iter().map(|axis| (axis.1 / finest).powi(2)).collect();
        let is_whole = |weight: f64| (weight - weight.round()).abs() <= weight * TOLERANCE;
        // From half the tolerance's inverse on, every weight is near enough to a whole number.
        let mut scales = (1..=(0.5 / TOLERANCE) as u32).map(f64::from);
        let scale = scales.find(|scale| ratios.iter().all(|ratio| is_whole(ratio * scale)));
        let scale = scale.unwrap_or(f64::INFINITY);
        let weights: Vec<_> = ratios.iter().map(|ratio| (ratio * scale).round()).collect();
        let span =
            |(axis, weight): (&(usize, f64), &f64)| weight * ((axis.0 + OVERHANG) as f64).powi(2);
        let dtype = match axes.iter().zip(&weights).map(span).sum::<f64>() {
            greatest if greatest < 2f64.powi(31) => DType::U32,
            greatest if greatest < 2f64.powi(63) => DType::U64,
            _ => bail!(
                Value,
                "spacing differs too much between axes of these lengths: \
                 squared distances must fit 63 bits"
            ),
        };
        let weights = weights.into_iter().map(|weight| weight as u64).collect();
        Ok(Self { weights, unit: (finest / scale.sqrt()) as f32, dtype })
    }
}
