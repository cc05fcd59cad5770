//! Images on a device, and copies between them and buffers.

use crate::handle::{Handle, Raw};
use crate::memory::{Block, Shape};
use crate::status::Status;
use crate::{Buffer, Capabilities, Context, Pooled};
use cl3::command_queue::*;
use cl3::memory::*;
use std::ptr::{null, null_mut};
use voxmill_base::{DType, Result, bail};

const IMAGE_TYPES: [u32; 3] = [CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D];

/// How one channel of a pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Channel {
    /// As this type.
    Exact(DType),
    /// As this integer type, which kernels see as 0 to 1, or -1 to 1 if it is signed.
    Normalized(DType),
    /// As a 16-bit float.
    Half,
}

impl Channel {
    fn code(self) -> Option<u32> {
        Some(match self {
            Self::Exact(DType::Bool | DType::U8) => CL_UNSIGNED_INT8,
            Self::Exact(DType::I8) => CL_SIGNED_INT8,
            Self::Exact(DType::U16) => CL_UNSIGNED_INT16,
            Self::Exact(DType::I16) => CL_SIGNED_INT16,
            Self::Exact(DType::U32) => CL_UNSIGNED_INT32,
            Self::Exact(DType::I32) => CL_SIGNED_INT32,
            Self::Exact(DType::F32) => CL_FLOAT,
            Self::Normalized(DType::U8) => CL_UNORM_INT8,
            Self::Normalized(DType::I8) => CL_SNORM_INT8,
            Self::Normalized(DType::U16) => CL_UNORM_INT16,
            Self::Normalized(DType::I16) => CL_SNORM_INT16,
            Self::Half => CL_HALF_FLOAT,
            _ => return None,
        })
    }

    /// Bytes in the image.
    pub fn size(self) -> usize {
        match self {
            Self::Exact(dtype) | Self::Normalized(dtype) => dtype.size(),
            Self::Half => 2,
        }
    }
}

/// A box of pixels, as depth, height and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// Its first pixel.
    pub origin: [usize; 3],
    /// Its size.
    pub extent: [usize; 3],
}

impl Region {
    /// The number of pixels.
    pub fn pixels(&self) -> usize {
        self.extent.iter().product()
    }

    /// Origin and size in OpenCL's order.
    fn xyz(&self) -> [[usize; 3]; 2] {
        [self.origin, self.extent].map(|[z, y, x]| [x, y, z])
    }
}

/// The size and pixel layout of an image that a device offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageFormat {
    /// 1, 2 or 3.
    pub dimensions: usize,
    /// All of the image.
    pub whole: Region,
    /// How each channel is stored.
    pub channel: Channel,
    /// The channels that were asked for.
    pub channels: usize,
    /// The channels in memory, which are more where the device has no narrower format.
    pub stored_channels: usize,
}

impl ImageFormat {
    /// The bytes of a region's pixels, as copies lay them out: row after row, with no gaps.
    pub fn bytes(&self, region: &Region) -> usize {
        region.pixels() * self.stored_channels * self.channel.size()
    }
}

fn channel_order(channels: usize) -> u32 {
    match channels {
        1 => CL_R,
        2 => CL_RG,
        _ => CL_RGBA,
    }
}

/// The channel orders and types that a device offers for 1, 2 and 3 dimensions.
#[derive(Default)]
pub(crate) struct SupportedFormats([Vec<(u32, u32)>; 3]);

impl SupportedFormats {
    pub fn query(context: &Handle, capabilities: &Capabilities) -> Result<Self> {
        let is_usable = |&(order, kind): &(u32, u32)| {
            order == CL_RGBA
                || capabilities.narrow_images
                    && (kind != CL_HALF_FLOAT || capabilities.narrow_half_images)
        };
        let mut all = Self::default();
        for (own, image_type) in all.0.iter_mut().zip(IMAGE_TYPES).filter(|_| capabilities.images) {
            let formats = get_supported_image_formats(context.raw(), CL_MEM_READ_WRITE, image_type);
            let formats = formats.when("listing image formats")?.into_iter();
            own.extend(
                formats
                    .map(|it| (it.image_channel_order, it.image_channel_data_type))
                    .filter(is_usable),
            );
        }
        Ok(all)
    }
}

/// Texture memory on a device.
pub struct Image {
    memory: Pooled<Shape, Block>,
    /// Its size and pixel layout.
    pub format: ImageFormat,
}

impl Image {
    pub(crate) fn raw(&self) -> Raw {
        self.memory.raw()
    }
}

impl Context {
    /// The format for pixels of this shape (z, y, x), or an error that says why there is none.
    pub fn image_format(
        &self,
        shape: &[usize],
        channels: usize,
        channel: Channel,
    ) -> Result<ImageFormat> {
        let can = self.capabilities();
        let limits = match shape.len() {
            _ if !can.images => bail!(Device, "the device has no images"),
            1 => &can.max_image_2d[1..],
            2 => &can.max_image_2d[..],
            3 => &can.max_image_3d[..],
            axes => bail!(Value, "an image has 1 to 3 axes, not {axes}"),
        };
        if !shape.iter().zip(limits).all(|(size, &limit)| (1..=limit).contains(size)) {
            bail!(Value, "the device's images have from one pixel to {limits:?}, not {shape:?}");
        }
        let offered = &self.image_formats.0[shape.len() - 1];
        let is_offered = |&stored: &usize| {
            stored >= channels
                && channel
                    .code()
                    .is_some_and(|code| offered.contains(&(channel_order(stored), code)))
        };
        let Some(stored_channels) = [1, 2, 4].into_iter().find(is_offered) else {
            bail!(Type, "the device has no image format for this element type");
        };
        let mut extent = [1; 3];
        extent[3 - shape.len()..].copy_from_slice(shape);
        let whole = Region { origin: [0; 3], extent };
        Ok(ImageFormat { dimensions: shape.len(), whole, channel, channels, stored_channels })
    }

    /// Sets a region of an image from a buffer in the image's own pixel layout.
    pub fn write_region(&self, image: &Image, region: &Region, source: &Buffer) -> Result<()> {
        source.check_range(0, image.format.bytes(region))?;
        let [origin, size] = region.xyz();
        // SAFETY: origin and size hold three numbers each, and the driver checks them.
        let event = unsafe {
            let (from, to) = (source.raw(), image.raw());
            enqueue_copy_buffer_to_image(
                self.queue()?,
                from,
                to,
                0,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                null(),
            )
        };
        Handle::event(event.when("copying a buffer to an image")?);
        Ok(())
    }

    /// A new buffer with a region of an image, in the image's own pixel layout.
    pub fn read_region(&self, image: &Image, region: &Region) -> Result<Buffer> {
        let buffer = self.buffer(image.format.bytes(region))?;
        let [origin, size] = region.xyz();
        // SAFETY: origin and size hold three numbers each, and the buffer holds the region.
        let event = unsafe {
            let (from, to) = (image.raw(), buffer.raw());
            enqueue_copy_image_to_buffer(
                self.queue()?,
                from,
                to,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                null(),
            )
        };
        Handle::event(event.when("copying an image to a buffer")?);
        Ok(buffer)
    }

    /// An image with unspecified contents.
    pub fn image(&self, format: ImageFormat) -> Result<Image> {
        let pixel = cl_image_format {
            image_channel_order: channel_order(format.stored_channels),
            image_channel_data_type: format.channel.code().unwrap_or_default(),
        };
        let [image_depth, image_height, image_width] = format.whole.extent;
        let description = cl_image_desc {
            image_type: IMAGE_TYPES[format.dimensions - 1],
            image_width,
            image_height,
            image_depth,
            image_array_size: 1,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        let create = |context| {
            // SAFETY: both descriptions outlive the call, and no host memory is passed.
            unsafe { create_image(context, CL_MEM_READ_WRITE, &pixel, &description, null_mut()) }
        };
        let touch = |queue, image| {
            let (origin, size, mut pixel) = ([0; 3], [1; 3], [0u8; 16]);
            // SAFETY: the call blocks, and no pixel is larger than the one passed.
            unsafe {
                let (origin, size, pixel) =
                    (origin.as_ptr(), size.as_ptr(), pixel.as_mut_ptr().cast());
                enqueue_write_image(queue, image, CL_BLOCKING, origin, size, 0, 0, pixel, 0, null())
            }
        };
        let bytes = format.bytes(&format.whole) as u64;
        Ok(Image { memory: self.allocate(Shape::Image(format), bytes, create, touch)?, format })
    }
}
