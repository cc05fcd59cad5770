//! Kinds of storage, and the pixel formats of images.

use super::{Array, Layout, Shape};
use easy_ext::ext;
use voxmill_base::{DType, Result, bail};
use voxmill_driver::{Channel, Region};

/// The kind of device memory that an array lives in. Every operation and kernel takes any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Storage {
    /// Linear memory.
    #[default]
    Buffer,
    /// An OpenCL image of one channel, where the device has one for the array's shape and type.
    Image,
    /// The same with a pixel format.
    Texture(Texture),
}

/// An image's pixel format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Texture {
    /// From 1 to 4. They are the array's last axis, which one channel may go without.
    pub channels: usize,
    /// Whether kernels see 8- or 16-bit integers as 0 to 1, or -1 to 1 if they are signed.
    pub normalized: bool,
    /// Whether a float32 array is stored as 16-bit floats, to which every value is rounded.
    pub half: bool,
}

impl Texture {
    /// A format with so many channels, which hold the array's values as they are.
    pub fn new(channels: usize) -> Self {
        Self { channels, normalized: false, half: false }
    }

    /// The same, normalised or not.
    pub fn normalized(self, normalized: bool) -> Self {
        Self { normalized, ..self }
    }

    /// The same, in half floats or not.
    pub fn half(self, half: bool) -> Self {
        Self { half, ..self }
    }
}

impl From<Texture> for Storage {
    fn from(texture: Texture) -> Self {
        Self::Texture(texture)
    }
}

/// An array as kernels see it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pixels {
    /// Without the channels.
    pub shape: Vec<usize>,
    pub channels: usize,
    pub channel: Channel,
}

impl Storage {
    pub(super) fn is_half(self) -> bool {
        matches!(self, Self::Texture(Texture { half: true, .. }))
    }

    /// How this storage holds an array, if it can.
    pub(super) fn pixels(self, shape: &[usize], dtype: DType) -> Result<Pixels> {
        let Self::Texture(Texture { channels, normalized, half }) = self else {
            return Ok(Pixels {
                shape: shape.to_vec(),
                channels: 1,
                channel: Channel::Exact(dtype),
            });
        };
        let channel = match (normalized, half, dtype) {
            _ if dtype.is_complex() => bail!(Type, "a texture holds real numbers, not {dtype}"),
            (false, false, _) => Channel::Exact(dtype),
            (true, false, DType::U8 | DType::I8 | DType::U16 | DType::I16) => {
                Channel::Normalized(dtype)
            }
            (false, true, DType::F32) => Channel::Half,
            (true, ..) => bail!(
                Type,
                "a normalized texture holds 8- or 16-bit integers, not {}",
                if half { "half floats" } else { dtype.name() }
            ),
            _ => bail!(Type, "a half texture holds a float32 array, not {dtype}"),
        };
        let shape = match shape.split_last() {
            _ if !(1..=4).contains(&channels) => {
                bail!(Value, "channels is {channels}, and must be from 1 to 4")
            }
            Some((&last, pixels)) if last == channels && (channels > 1 || !pixels.is_empty()) => {
                pixels
            }
            _ if channels == 1 => shape,
            _ => bail!(
                Value,
                "the array has shape {}, and its last axis must be the {channels} channels",
                Shape(shape)
            ),
        };
        Ok(Pixels { shape: shape.to_vec(), channels, channel })
    }
}

impl Array {
    /// The storage that was asked for. A view that leaves out channels has one.
    pub fn storage(&self) -> Storage {
        match self.contents.storage {
            Storage::Texture(texture) => {
                let last = self.shape().last().zip(self.layout.strides().last());
                let has_all = last == Some((&texture.channels, &1))
                    && self.layout.offset.is_multiple_of(texture.channels);
                Texture { channels: if has_all { texture.channels } else { 1 }, ..texture }.into()
            }
            other => other,
        }
    }

    pub(crate) fn pixels(&self) -> Result<Pixels> {
        self.storage().pixels(self.shape(), self.dtype())
    }

    /// The box of its image's pixels that this view is, if it is one.
    pub(super) fn region(&self) -> Option<Region> {
        let whole = &self.contents.whole;
        let axes = self.contents.storage.pixels(whole.shape(), self.dtype()).ok()?.shape.len();
        let (origin, extent) = self.layout.as_box_of(whole)?;
        let padded = |numbers: &[usize], filler| {
            let mut padded = [filler; 3];
            padded[3usize.checked_sub(axes)?..].copy_from_slice(&numbers[..axes]);
            Some(padded)
        };
        (extent[axes..] == whole.shape()[axes..])
            .then_some(Region { origin: padded(&origin, 0)?, extent: padded(&extent, 1)? })
    }
}

/// Choosing where a result is stored.
#[ext(ResultStorage)]
pub impl Array {
    /// The storage for a result of this array: its own, without what would not fit or would round.
    fn storage_of_result(&self, shape: &[usize], dtype: DType) -> Storage {
        match self.storage() {
            Storage::Texture(texture) if shape == self.shape() && !dtype.is_complex() => {
                texture.half(false).normalized(texture.normalized && dtype == self.dtype()).into()
            }
            Storage::Texture(_) => Storage::Image,
            other => other,
        }
    }
}

impl Layout {
    /// The first position and the size along each axis of `whole`, if this view has no gaps or flips.
    fn as_box_of(&self, whole: &Self) -> Option<(Vec<usize>, Vec<usize>)> {
        let mut own =
            self.shape().iter().zip(self.strides()).filter(|axis| *axis.0 != 1).peekable();
        let along = |(&length, &stride): (&usize, &isize)| {
            let size =
                own.next_if(|axis| length > 1 && *axis.1 == stride).map_or(1, |axis| *axis.0);
            let first = (self.offset / stride as usize).checked_rem(length)?;
            (size > 0 && first + size <= length).then_some((first, size))
        };
        let found = whole.shape().iter().zip(whole.strides()).map(along).collect::<Option<_>>()?;
        own.next().is_none().then_some(found)
    }
}
