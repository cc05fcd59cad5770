//! Keeping peaks a least distance apart.

use super::point_list::{Position, positions_at};
use super::suppression::survivors;
use crate::{Array, Key, Result};
use voxmill_base::bail;
use voxmill_core::primitives::array::compact::Chosen;
use voxmill_core::primitives::fused::peaks::crowded;
use voxmill_macros::internal_operation;

/// The host thins so many peaks sooner than a device picks out the crowded ones.
const FEW_PEAKS: usize = 1024;
/// A larger box is too much for one work-item to search.
const LARGEST_BOX: f64 = 32768.0;

/// Peaks nearer than `distance` in this norm are too near.
#[derive(Clone, Copy)]
pub(super) struct Separation {
    pub distance: f64,
    pub norm: f64,
}

impl Separation {
    /// The greatest whole distance along an axis that is too near.
    fn reach(self) -> i64 {
        (self.distance.ceil() as i64).saturating_sub(1)
    }

    /// For distances within reach.
    fn is_too_near(self, offset: [f64; 3]) -> bool {
        let Self { distance, norm } = self;
        if norm.is_infinite() {
            return true;
        }
        // Powers of whole numbers are exact, and those of shares cannot overflow.
        let unit = if distance.powf(norm) < f64::MAX / 3.0 { 1.0 } else { distance };
        offset.iter().map(|along| (along / unit).powf(norm)).sum::<f64>()
            < (distance / unit).powf(norm)
    }

    /// Which peaks are too near to no earlier one that has stayed and that `competes` with them.
    pub fn survivors(
        self,
        peaks: &[Position],
        competes: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<bool>> {
        let covers = |own, other, offset| competes(own, other) && self.is_too_near(offset);
        survivors(peaks, |_| [self.reach(); 3], covers)
    }

    /// The same for the int64 places of all true pixels of a mask. Those with no other near them,
    /// which are usually nearly all, stay on the device.
    pub fn thinned(self, places: Array, mask: &Array) -> Result<Array> {
        if self.reach() < 1 || places.size() < 2 {
            return Ok(places);
        }
        let verdicts = |places: &[i64]| self.survivors(&positions_at(places, mask)?, |_, _| true);
        let box_size = (2.0 * self.distance).powi(mask.ndim() as i32);
        if places.size() <= FEW_PEAKS || box_size > LARGEST_BOX {
            let all = places.to_vec::<i64>()?;
            let kept = Vec::from_iter(staying(&all, verdicts(&all)?).copied());
            return Array::from_slice(places.device(), &[kept.len()], &kept);
        }
        let is_crowded = crowded(&places, mask, self.reach() as usize)?;
        let contested = Chosen::by(&is_crowded)?.elements(&places)?;
        if contested.size() == 0 {
            return Ok(places);
        }
        let verdicts = verdicts(&contested.to_vec()?)?;
        let stays = (!&is_crowded).eval()?;
        let verdicts = Array::from_slice(places.device(), &[verdicts.len()], &verdicts)?;
        stays.set(&[Key::from(&is_crowded)], verdicts)?;
        Chosen::by(&stays)?.elements(&places)
    }
}

/// The items whose verdict is true.
pub(super) fn staying<T>(
    items: impl IntoIterator<Item = T>,
    verdicts: Vec<bool>,
) -> impl Iterator<Item = T> {
    items.into_iter().zip(verdicts).filter(|it| it.1).map(|it| it.0)
}

/// The int64 rows of peaks' positions that lie farther than `distance` from all that stayed before.
#[internal_operation]
fn separated_peaks(peaks: &Array, distance: f64, p_norm: f64) -> Result<Array> {
    let &[_, ndim @ 1..=3] = peaks.shape() else { bail!(Value, "peaks must have 1 to 3 columns") };
    let rows = peaks.to_vec::<i64>()?;
    let position =
        |row: &[i64]| [3, 2, 1].map(|back| ndim.checked_sub(back).map_or(0, |at| row[at]));
    let separation = Separation { distance: distance * (1.0 + 1e-12), norm: p_norm };
    let verdicts =
        separation.survivors(&Vec::from_iter(rows.chunks(ndim).map(position)), |_, _| true)?;
    let kept = Vec::from_iter(staying(rows.chunks(ndim), verdicts).flatten().copied());
    Array::from_slice(peaks.device(), &[kept.len() / ndim, ndim], &kept)
}
