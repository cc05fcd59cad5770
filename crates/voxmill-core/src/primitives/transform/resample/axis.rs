//! An axis of the image that is resampled.

use super::ResampleMode;
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub length: usize,
    pub stride: usize,
    /// Otherwise its positions are whole numbers, and one tap is enough.
    pub is_sampled: bool,
    pub taps: usize,
}

impl Axis {
    /// The positions at which the mode does not matter.
    #[inline(always)]
    pub fn inner(&self) -> Range<f64> {
        let (last, before) = (self.length as f64 - 1.0, (self.taps / 4) as f64);
        before..if self.taps == 1 { last.next_up() } else { last - before }
    }

    /// The positions beyond which there is only the constant.
    #[inline(always)]
    pub fn outer(&self, mode: ResampleMode) -> Range<f64> {
        let (last, reach) = (self.length as f64 - 1.0, self.taps as f64 / 2.0);
        match mode {
            ResampleMode::Constant => 0.0..last.next_up(),
            ResampleMode::GridConstant => -reach..last + reach,
            _ => f64::MIN..f64::INFINITY,
        }
    }
}
