//! `texels`: moves pixels between buffers and OpenCL images, on the device.
//!
//! Only copies touch the image, so this needs neither 3D image writes nor the driver's fill, and no
//! row pitch matters. A kernel first repacks the pixels if the image pads channels or holds halves.

use crate::backend::{Gpu, Kernels, Source, arguments, encode};
use voxmill_base::{DType, Result, Scalar};
use voxmill_driver::{Argument, Buffer, Channel, Image, ImageFormat, Region};

const SOURCE: Source = Source { name: "texels", text: include_str!("texels.cl") };

/// The kernels and the element type, unless the image holds the elements as they are.
fn repacking(gpu: Gpu, format: &ImageFormat) -> Result<Option<(Kernels, DType)>> {
    let (dtype, flags): (_, &[_]) = match format.channel {
        Channel::Half => (DType::F32, &["HALF"]),
        _ if format.channels == format.stored_channels => return Ok(None),
        Channel::Exact(dtype) | Channel::Normalized(dtype) => (dtype, &[]),
    };
    Ok(Some((gpu.kernels(&SOURCE, &[("T", dtype)], flags)?, dtype)))
}

/// A region's elements in a new buffer.
pub(crate) fn read(gpu: Gpu, image: &Image, region: &Region) -> Result<Buffer> {
    let (format, stored) = (&image.format, gpu.read_region(image, region)?);
    let Some((kernels, dtype)) = repacking(gpu, format)? else { return Ok(stored) };
    let count = region.pixels() * format.channels;
    let channels = [format.channels as u32, format.stored_channels as u32];
    unpack(gpu, &kernels, &stored, (count, dtype), channels)
}

/// The first `count` half floats of a buffer, as float32.
pub(crate) fn widen_halves(gpu: Gpu, halves: &Buffer, count: usize) -> Result<Buffer> {
    let kernels = gpu.kernels(&SOURCE, &[("T", DType::F32)], &["HALF"])?;
    unpack(gpu, &kernels, halves, (count, DType::F32), [1, 1])
}

fn unpack(
    gpu: Gpu,
    kernels: &Kernels,
    stored: &Buffer,
    (count, dtype): (usize, DType),
    channels: [u32; 2],
) -> Result<Buffer> {
    let (elements, size) = (gpu.buffer(count * dtype.size())?, count as u64);
    kernels.run_items("unpack_texels", count, arguments![stored, &elements, &size, &channels])?;
    Ok(elements)
}

/// Sets a region from its elements.
pub(crate) fn write(gpu: Gpu, image: &Image, region: &Region, elements: &Buffer) -> Result<()> {
    let format = &image.format;
    let Some((kernels, dtype)) = repacking(gpu, format)? else {
        return gpu.write_region(image, region, elements);
    };
    // A padded image must read as one without alpha does: opaque.
    let opaque = match (format.channel, dtype.integer_range()) {
        (Channel::Normalized(_), Some((_, greatest))) => greatest,
        _ => 1,
    };
    let (opaque, count) =
        (encode(Scalar::Int(opaque), dtype), region.pixels() * format.stored_channels);
    let (stored, size) = (gpu.buffer(format.bytes(region))?, count as u64);
    let channels = [format.channels as u32, format.stored_channels as u32];
    kernels.run_items(
        "pack_texels",
        count,
        arguments![elements, &stored, &size, &channels, Argument::Value(&opaque)],
    )?;
    gpu.write_region(image, region, &stored)
}

/// A new image with these elements.
pub(crate) fn image_of(gpu: Gpu, format: ImageFormat, elements: &Buffer) -> Result<Image> {
    let image = gpu.image(format)?;
    write(gpu, &image, &format.whole, elements).map(|()| image)
}
