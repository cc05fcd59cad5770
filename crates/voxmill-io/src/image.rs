//! Pixels on the host, with what a file says about them.

use crate::calibration::{Calibration, NO_THICKNESS, is_length};
use crate::source::too_large;
use std::fmt;
use voxmill_base::boxes::product;
use voxmill_base::{DType, HostBytes, Result, bail};

/// Every axis letter, in the order of an ImageJ hyperstack.
pub(crate) const AXES: &str = "TZCYXS";

/// Stands for the letter of an axis whose meaning the file does not give.
pub(crate) const UNKNOWN: char = '?';

/// Each axis's letter and length.
pub(crate) type Axes = Vec<(char, usize)>;

/// All that a file says about an image but its pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// The elements' type.
    pub dtype: DType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// One letter an axis: T (time), Z, C (channel), Y, X or S (a pixel's samples, as in RGB).
    pub axes: String,
    /// The voxel size along each spatial axis present, in the order (z,) y, x.
    pub spacing: Option<Vec<f64>>,
    /// The unit of `spacing`.
    pub unit: Option<String>,
    /// A name for each index of C, or one name for an image that has no such axis.
    pub channels: Option<Vec<String>>,
    /// The time between frames, in seconds.
    pub interval: Option<f64>,
}

/// An image in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// What the elements are.
    pub header: Header,
    /// The elements in C order and native byte order; bool as the bytes 0 and 1.
    pub data: HostBytes,
}

impl std::ops::Deref for Image {
    type Target = Header;
    fn deref(&self) -> &Header {
        &self.header
    }
}

impl Header {
    /// With no voxel size, channel names or time between frames.
    pub fn bare(dtype: DType, shape: Vec<usize>, axes: String) -> Self {
        Self { dtype, shape, axes, spacing: None, unit: None, channels: None, interval: None }
    }

    pub(crate) fn new(dtype: DType, mut axes: Axes, calibration: &Calibration) -> Result<Self> {
        name_unknown_axes(&mut axes)?;
        let (spacing, unit) = calibration.for_axes(&axes).unzip();
        let (axes, shape): (String, _) = axes.into_iter().unzip();
        let header = Self { spacing, unit: unit.flatten(), ..Self::bare(dtype, shape, axes) };
        header.byte_count().map(|_| header)
    }

    /// For an array with no metadata. Its last axes are Y and X, and the others Z, TZ or TZC.
    pub fn plain(dtype: DType, shape: &[usize]) -> Result<Self> {
        // Nobody means a volume that is three pixels wide.
        let is_colour = matches!(*shape, [.., height, width, 3 | 4] if height.min(width) >= 32);
        let letters =
            if is_colour { "SXY" } else { "XY" }.chars().chain(std::iter::repeat(UNKNOWN));
        let mut axes: Axes = letters.zip(shape.iter().rev().copied()).collect();
        axes.reverse();
        Self::new(dtype, axes, &Calibration::default())
    }

    /// For a picture of some height, width and samples a pixel.
    pub(crate) fn of_picture(dtype: DType, shape: [usize; 3]) -> Result<Self> {
        let axes = "YXS".chars().zip(shape).filter(|&axis| axis != ('S', 1)).collect();
        Self::new(dtype, axes, &Calibration::default())
    }

    /// Checks that the fields agree with each other.
    pub fn validate(&self) -> Result<()> {
        let Self { shape, axes, spacing, unit, .. } = self;
        if !axes.chars().all(|axis| AXES.contains(axis) && axes.matches(axis).count() == 1) {
            bail!(Value, "axes is {axes:?}, but must be distinct letters of {AXES}");
        }
        if axes.len() != shape.len() {
            bail!(Value, "axes is {axes:?}, but must have one letter for each axis of {shape:?}");
        }
        if let Some(spacing) = spacing {
            let spatial = self.spatial_axes().len();
            if spacing.len() != spatial {
                bail!(Value, "spacing is {spacing:?}, but {axes:?} has {spatial} spatial axes");
            }
            if !spacing.iter().copied().all(is_length) {
                bail!(Value, "spacing is {spacing:?}, but must be positive and finite");
            }
        }
        if let Some(unit) = unit {
            if unit.contains(char::is_control) {
                bail!(Value, "unit is {unit:?}, but must be printable text on one line");
            }
            if spacing.is_none() {
                bail!(Value, "unit is {unit:?}, but there is no spacing for it to measure");
            }
        }
        if let Some(names) = &self.channels {
            let count = self.extent('C');
            if names.len() != count {
                bail!(
                    Value,
                    "channels is {names:?}, but the axes {axes:?} need {count}, one a channel"
                );
            }
            if names.iter().any(|name| name.contains(char::is_control)) {
                bail!(Value, "channels is {names:?}, but each must be printable text on one line");
            }
        }
        if let Some(interval) = self.interval {
            if !is_length(interval) {
                bail!(Value, "interval is {interval}, but must be positive and finite");
            }
            if !axes.contains('T') {
                bail!(Value, "interval is {interval}, but {axes:?} has no time axis");
            }
        }
        Ok(())
    }

    /// Without the channel names or the interval that a file states and its image cannot have.
    pub(crate) fn without_misfits(mut self) -> Self {
        let (count, has_time) = (self.extent('C'), self.axes.contains('T'));
        self.channels.take_if(|names| names.len() != count);
        for name in self.channels.iter_mut().flatten() {
            *name = name.replace(char::is_control, " ");
        }
        self.interval.take_if(|interval| !has_time || !is_length(*interval));
        self
    }

    /// Gives the axes other letters. Channel names and the interval stay only if their axis does.
    pub fn rename_axes(&mut self, axes: String) {
        let place = |axes: &str, letter| {
            axes.find(letter).filter(|&at| letter == 'T' || self.shape.get(at) != Some(&1))
        };
        let [keeps_channels, keeps_time] =
            ['C', 'T'].map(|letter| place(&self.axes, letter) == place(&axes, letter));
        self.channels.take_if(|_| !keeps_channels);
        self.interval.take_if(|_| !keeps_time);
        self.axes = axes;
    }

    /// The size of the pixels in memory.
    pub fn byte_count(&self) -> Result<usize> {
        // An axis of length 0 must not hide others whose strides overflow.
        let lengths = self.shape.iter().map(|&length| length.max(1)).chain([self.dtype.size()]);
        let len = product(&lengths.collect::<Vec<_>>()).filter(|&len| isize::try_from(len).is_ok());
        len.map(|len| if self.shape.contains(&0) { 0 } else { len }).ok_or_else(too_large)
    }

    /// The same, or an error if the host does not have that much.
    pub fn checked_size(&self) -> Result<usize> {
        let len = self.byte_count()?;
        crate::source::check_fits_memory(len).map(|()| len)
    }

    /// The length of an axis; 1 for one that the image lacks.
    pub fn extent(&self, axis: char) -> usize {
        self.axes.find(axis).map_or(1, |index| self.shape[index])
    }

    /// Those of Z, Y and X that the image has, in that order.
    pub fn spatial_axes(&self) -> String {
        "ZYX".chars().filter(|&axis| self.axes.contains(axis)).collect()
    }

    /// The voxel size along an axis, if it has one.
    pub fn spacing_along(&self, axis: char) -> Option<f64> {
        self.spacing.as_ref()?.get(self.spatial_axes().find(axis)?).copied()
    }

    /// The same kind of image with other axes. It stays calibrated unless it extends along a new
    /// spatial one, and keeps its channel names if it has as many channels.
    pub fn with_axes(&self, axes: impl IntoIterator<Item = (char, usize)>) -> Self {
        let (axes, shape) = axes.into_iter().unzip();
        let mut other = Self::bare(self.dtype, shape, axes);
        let size = |axis| match other.extent(axis) {
            1 => self.spacing_along(axis).or(Some(NO_THICKNESS)),
            _ => self.spacing_along(axis).filter(|_| self.extent(axis) != 1),
        };
        let sizes: Option<Vec<_>> = other.spatial_axes().chars().map(size).collect();
        other.spacing = sizes.filter(|sizes| !sizes.is_empty() && self.spacing.is_some());
        other.unit = self.unit.clone().filter(|_| other.spacing.is_some());
        other.channels = self.channels.clone().filter(|_| other.extent('C') == self.extent('C'));
        other.interval = self.interval.filter(|_| other.axes.contains('T'));
        other
    }

    /// The place of Z among the axes, if that has length 1 and so the image is really a plane.
    pub fn single_slice_axis(&self) -> Option<usize> {
        self.axes.find('Z').filter(|&at| self.shape[at] == 1 && self.spatial_axes() == "ZYX")
    }

    /// For a section along z, such as a confocal xz scan, the axes with its two spatial ones called
    /// Y and X.
    pub fn section_as_plane(&self) -> Option<String> {
        match &*self.spatial_axes() {
            "ZX" => Some(self.axes.replace('Z', "Y")),
            "ZY" => Some(self.axes.replace('Y', "X").replace('Z', "Y")),
            _ => None,
        }
    }

    /// Each axis's letter and length.
    pub fn lengths(&self) -> impl Iterator<Item = (char, usize)> {
        self.axes.chars().zip(self.shape.iter().copied())
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        write!(f, "{} {} {}", self.axes, lengths.join("x"), self.dtype)
    }
}

impl Image {
    /// Checks that the fields agree with each other.
    pub fn validate(&self) -> Result<()> {
        let Header { dtype, shape, .. } = &self.header;
        if self.byte_count().ok() != Some(self.data.len()) {
            bail!(Value, "{} bytes do not fill the shape {shape:?} with {dtype}", self.data.len());
        }
        self.header.validate()
    }
}

/// Gives unknown axes the free letters among Z, T and C, preferred in that order.
fn name_unknown_axes(axes: &mut [(char, usize)]) -> Result<()> {
    // Of two axes with one letter, such as a stack of volumes has, the inner keeps it.
    let mut taken = String::new();
    for (axis, _) in axes.iter_mut().rev() {
        if taken.contains(*axis) {
            *axis = UNKNOWN;
        } else {
            taken.push(*axis);
        }
    }
    let unknown = axes.iter().filter(|axis| axis.0 == UNKNOWN).count();
    let chosen: String =
        "ZTC".chars().filter(|&axis| !taken.contains(axis)).take(unknown).collect();
    if chosen.len() < unknown {
        bail!(Format, "has {} axes, more than time, z, channel, y, x and samples", axes.len());
    }
    let letters = "TZC".chars().filter(|&axis| chosen.contains(axis));
    for (axis, letter) in axes.iter_mut().filter(|axis| axis.0 == UNKNOWN).zip(letters) {
        axis.0 = letter;
    }
    Ok(())
}
