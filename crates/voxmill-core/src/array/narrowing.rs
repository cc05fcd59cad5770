//! 64-bit floats on a device that has none.

use crate::internal::RawBytes;
use crate::{Array, Device};
use easy_ext::ext;
use voxmill_base::{DType, Result, bail};

/// Up to here, float64 tells all whole numbers apart.
const EXACT: f64 = (1u64 << 53) as f64;

/// Fitting an array to a device's types.
#[ext(Narrowing)]
pub impl Array {
    /// The same values on a device, as float32 or complex64 if they are wider and it has no float64.
    /// That is refused if they would lose more than their last digits.
    fn fitted_to(&self, device: &Device) -> Result<Array> {
        if device.has_float64() || self.dtype().float_result() != DType::F64 {
            return self.to_device(device);
        }
        let narrow = if self.dtype().is_complex() { DType::C64 } else { DType::F32 };
        if let Some(loss) = self.with_bytes(|bytes| Ok(loss_in(bytemuck::cast_slice(bytes))))? {
            bail!(
                Type,
                "{device} has no float64, and {loss}: scale the values, convert them to another \
                 type, or use the native CPU"
            );
        }
        self.astype(narrow).eval()?.to_device(device)
    }
}

/// What float32 cannot hold of some values, if anything.
fn loss_in(values: &[f64]) -> Option<String> {
    let finite = || values.iter().copied().filter(|it| it.is_finite());
    let greatest = finite().map(f64::abs).fold(0.0, f64::max);
    if greatest != 0.0 && !(greatest as f32).is_normal() {
        return Some(format!("{greatest:e} lies beyond the range of float32"));
    }
    // Whole numbers may be ids or counts, which rounding would merge.
    let are_whole = greatest <= EXACT && finite().all(|it| it.fract() == 0.0);
    let rounded = are_whole.then(|| finite().find(|&it| f64::from(it as f32) != it));
    rounded.flatten().map(|it| format!("float32 cannot hold the whole number {it}"))
}
