//! Images on a device, and copies between them and buffers.

use crate::handle::{Handle, Raw};
use crate::memory::Shape;
use crate::status::Status;
use crate::{Buffer, Capabilities, Context, Pooled};
use cl3::command_queue::*;
use cl3::memory::*;
use std::ptr::{null, null_mut};
use voxmill_base::{DType, Result, bail};

const IMAGE_TYPES: [u32; 3] = [CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D];

/// The size and pixel type of a one-channel image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    dimensions: usize,
    /// Width, height and depth, as OpenCL orders them.
    region: [usize; 3],
    channel_type: u32,
    pixel_bytes: usize,
}

impl ImageFormat {
    fn bytes(&self) -> usize {
        self.region.iter().product::<usize>() * self.pixel_bytes
    }
}

/// The channel orders and types that a device offers for 1, 2 and 3 dimensions.
#[derive(Default)]
pub(crate) struct SupportedFormats([Vec<(u32, u32)>; 3]);

impl SupportedFormats {
    pub fn query(context: &Handle, capabilities: &Capabilities) -> Self {
        if !capabilities.images {
            return Self::default();
        }
        Self(IMAGE_TYPES.map(|image_type| {
            get_supported_image_formats(context.raw(), CL_MEM_READ_WRITE, image_type)
                .unwrap_or_default()
                .iter()
                .map(|format| (format.image_channel_order, format.image_channel_data_type))
                .collect()
        }))
    }
}

/// Texture memory on a device.
pub struct Image {
    memory: Pooled<Shape, Handle>,
    format: ImageFormat,
}

impl Image {
    pub(crate) fn raw(&self) -> Raw {
        self.memory.raw()
    }
}

impl Context {
    /// The format that holds an array of this shape (z, y, x) and type, if the device has one.
    pub fn image_format(&self, shape: &[usize], dtype: DType) -> Option<ImageFormat> {
        let can = self.capabilities();
        let limits = match shape.len() {
            1 => &can.max_image_2d[1..],
            2 => &can.max_image_2d[..],
            3 => &can.max_image_3d[..],
            _ => return None,
        };
        let channel_type = match dtype {
            DType::Bool | DType::U8 => CL_UNSIGNED_INT8,
            DType::I8 => CL_SIGNED_INT8,
            DType::U16 => CL_UNSIGNED_INT16,
            DType::I16 => CL_SIGNED_INT16,
            DType::U32 => CL_UNSIGNED_INT32,
            DType::I32 => CL_SIGNED_INT32,
            DType::F32 => CL_FLOAT,
            _ => return None,
        };
        let fits = shape.iter().zip(limits).all(|(size, &limit)| (1..=limit).contains(size));
        let offered = self.image_formats.0[shape.len() - 1].contains(&(CL_R, channel_type));
        let region = std::array::from_fn(|axis| *shape.iter().rev().nth(axis).unwrap_or(&1));
        let format = ImageFormat {
            dimensions: shape.len(),
            region,
            channel_type,
            pixel_bytes: dtype.size(),
        };
        (fits && offered).then_some(format)
    }

    /// A new image with the pixels of a buffer.
    pub fn image_from(&self, source: &Buffer, format: ImageFormat) -> Result<Image> {
        source.check_range(0, format.bytes())?;
        let image = self.image(format)?;
        let (origin, region) = ([0; 3], format.region);
        // SAFETY: origin and region hold three sizes each, and the range was checked.
        let event = unsafe {
            let (from, to) = (source.raw(), image.raw());
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            enqueue_copy_buffer_to_image(self.queue()?, from, to, 0, origin, region, 0, null())
        };
        Handle::event(event.when("copying a buffer to an image")?);
        Ok(image)
    }

    /// A new buffer with the pixels of an image.
    pub fn buffer_from(&self, source: &Image) -> Result<Buffer> {
        let buffer = self.buffer(source.format.bytes())?;
        let (origin, region) = ([0; 3], source.format.region);
        // SAFETY: origin and region hold three sizes each, and the buffer holds the whole image.
        let event = unsafe {
            let (from, to) = (source.raw(), buffer.raw());
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            enqueue_copy_image_to_buffer(self.queue()?, from, to, origin, region, 0, 0, null())
        };
        Handle::event(event.when("copying an image to a buffer")?);
        Ok(buffer)
    }

    fn image(&self, format: ImageFormat) -> Result<Image> {
        let Some(&image_type) = IMAGE_TYPES.get(format.dimensions - 1) else {
            bail!(Value, "an image has 1 to 3 axes, not {}", format.dimensions);
        };
        let pixel = cl_image_format {
            image_channel_order: CL_R,
            image_channel_data_type: format.channel_type,
        };
        let description = cl_image_desc {
            image_type,
            image_width: format.region[0],
            image_height: format.region[1],
            image_depth: format.region[2],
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
            let (origin, region, mut pixel) = ([0; 3], [1; 3], [0u8; 16]);
            // SAFETY: the call blocks, and no pixel is larger than the one passed.
            unsafe {
                let (origin, region, pixel) =
                    (origin.as_ptr(), region.as_ptr(), pixel.as_mut_ptr().cast());
                enqueue_write_image(
                    queue,
                    image,
                    CL_BLOCKING,
                    origin,
                    region,
                    0,
                    0,
                    pixel,
                    0,
                    null(),
                )
            }
        };
        let memory = self.allocate(Shape::Image(format), format.bytes() as u64, create, touch)?;
        Ok(Image { memory, format })
    }
}
