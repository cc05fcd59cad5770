//! Reading and writing image files, with their axes, voxel size, channel names and frame interval.

pub(crate) mod options;
pub(crate) mod parts;

pub use options::ReadOptions;

use crate::internal::{RawBytes, ScanParts};
use crate::{Array, DType, Device, Result};
use std::path::Path;
use voxmill_io::Image;

/// An image on the host, with what a file says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan(pub(crate) Image);

/// Reads a file, a Zarr store or a folder of slices. The content decides the format, not the name.
/// [`ReadOptions`] reads a part.
pub fn read(path: impl AsRef<Path>) -> Result<Scan> {
    ReadOptions::new().read(path)
}

/// Writes `.tif`, `.ome.tif`, `.zarr`, `.png` or `.npy`, which appears whole or not at all.
///
/// A file of that name is replaced, and so is a Zarr store that is one image. Any other folder is
/// an error.
pub fn write(path: impl AsRef<Path>, scan: &Scan) -> Result<()> {
    voxmill_io::write(path.as_ref(), &scan.0)
}

impl Scan {
    /// A copy of an array's elements, with one letter of `TZCYXS` for each of its axes.
    pub fn from_array(array: &Array, axes: &str) -> Result<Self> {
        Self::from_bytes(array.to_bytes()?, array.shape(), array.dtype(), axes)
    }

    /// The same image with a voxel size for each spatial axis, in (z, y, x) order.
    pub fn with_spacing(self, spacing: &[f64], unit: Option<&str>) -> Result<Self> {
        self.calibrated(Some(spacing), unit)
    }

    /// The same image with a name for each channel. An image without the axis C has one channel.
    pub fn with_channels(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        self.0.header.channels = Some(names.iter().map(|name| name.as_ref().to_owned()).collect());
        self.0.header.validate().map(|()| self)
    }

    /// The same time series with the time between its frames, in seconds.
    pub fn with_interval(mut self, seconds: f64) -> Result<Self> {
        self.0.header.interval = Some(seconds);
        self.0.header.validate().map(|()| self)
    }

    /// A copy of the pixels on a device.
    pub fn to_array(&self, device: &Device) -> Result<Array> {
        Array::from_bytes(device, self.shape(), self.dtype(), &self.0.data)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The pixels' type.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// One letter an axis: T (time), Z, C (channel), Y, X or S (a pixel's samples, as in RGB).
    pub fn axes(&self) -> &str {
        &self.0.axes
    }

    /// The voxel size along each spatial axis, in (z, y, x) order, if it is known.
    pub fn spacing(&self) -> Option<&[f64]> {
        self.0.spacing.as_deref()
    }

    /// The unit of the voxel size, such as `um`.
    pub fn unit(&self) -> Option<&str> {
        self.0.unit.as_deref()
    }

    /// The name of each channel, if they are known. An image without the axis C has one channel.
    pub fn channels(&self) -> Option<&[String]> {
        self.0.channels.as_deref()
    }

    /// The time between frames in seconds, if this is a time series and it is known.
    pub fn interval(&self) -> Option<f64> {
        self.0.interval
    }
}
