//! Moving a large image between a file and a GPU in slabs, so that the disk, the cores and the bus
//! work at once and the host holds little of it.

use crate::internal::DeviceInternals;
use crate::{DType, Device, Result};
use voxmill_base::boxes::{Region, whole};
use voxmill_base::ordered::in_order;

const BYTES: usize = 16 << 20;
const AT_ONCE: usize = 4;
/// An image of more bytes than this is worth it.
pub(super) const LARGE: usize = BYTES * AT_ONCE;

pub(crate) struct Slabs<'a> {
    shape: &'a [usize],
    /// The first that is longer than 1, which they cut.
    pub axis: usize,
    thickness: usize,
}

impl<'a> Slabs<'a> {
    /// Nothing for an image that moves best in one piece.
    pub fn of(shape: &'a [usize], dtype: DType, device: &Device) -> Option<Self> {
        let bytes = shape.iter().product::<usize>() * dtype.size();
        let axis = shape.iter().position(|&it| it > 1)?;
        (bytes > LARGE && device.is_opencl() && device.takes_threads()).then(|| Self {
            shape,
            axis,
            thickness: BYTES.div_ceil(bytes / shape[axis]),
        })
    }

    /// Runs `work` on several slabs at once, and `finish` on one after another. Each starts at a
    /// multiple of `grain`.
    pub fn for_each<T: Send>(
        &self,
        grain: usize,
        work: impl Fn(&Region) -> Result<T> + Sync,
        mut finish: impl FnMut(&Region, T) -> Result<()>,
    ) -> Result<()> {
        let (length, step) = (self.shape[self.axis], self.thickness.next_multiple_of(grain));
        let work = |_, start: usize| {
            let mut slab = whole(self.shape);
            slab[self.axis] = start..length.min(start + step);
            (work(&slab), slab)
        };
        in_order((0..length).step_by(step), [AT_ONCE; 2], work, |mut all| {
            Iterator::try_for_each(&mut all, |(made, slab)| finish(&slab, made?))
        })
    }
}
