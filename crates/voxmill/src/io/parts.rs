//! Putting a scan together from a front end's own pixels.

use super::Scan;
use crate::{DType, Result};
use easy_ext::ext;
use voxmill_base::HostBytes;
use voxmill_io::{Header, Image};

/// What the front ends make a scan from.
#[ext(ScanParts)]
pub impl Scan {
    /// An image of these bytes, without a copy.
    fn from_bytes(mut data: HostBytes, shape: &[usize], dtype: DType, axes: &str) -> Result<Scan> {
        if dtype == DType::Bool {
            data.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        let (shape, axes) = (shape.to_vec(), axes.to_owned());
        let image = Image { header: Header::bare(dtype, shape, axes), data };
        image.validate().map(|()| Scan(image))
    }

    /// The same image with this voxel size and unit, or with none.
    fn calibrated(mut self, spacing: Option<&[f64]>, unit: Option<&str>) -> Result<Scan> {
        let header = &mut self.0.header;
        (header.spacing, header.unit) = (spacing.map(<[f64]>::to_vec), unit.map(str::to_owned));
        header.validate().map(|()| self)
    }
}
