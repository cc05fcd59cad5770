//! `clear`: OpenCL buffers of zeros, of any size.

use crate::backend::{Gpu, Source, arguments};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "clear", text: include_str!("clear.cl") };
/// NVIDIA's driver hangs when it is asked to fill this many bytes or more.
const TOO_LARGE_TO_FILL: usize = 1 << 31;

pub(super) fn zeroed(gpu: Gpu, bytes: usize) -> Result<Buffer> {
    let vectors = bytes.div_ceil(16);
    if vectors * 16 < TOO_LARGE_TO_FILL {
        return gpu.zeroed(bytes);
    }
    let (buffer, count) = (gpu.buffer(bytes)?, vectors as u64);
    gpu.kernels(&SOURCE, &[], &[])?.run_items("clear", vectors, arguments![&buffer, &count])?;
    Ok(buffer)
}
