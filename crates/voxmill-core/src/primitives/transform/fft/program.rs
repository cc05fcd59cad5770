//! The OpenCL program, of which one does every transform in a type.

use super::butterflies;
use super::tile::PRIME_RUN;
use crate::backend::{Gpu, Kernels, opencl_type};
use voxmill_base::{DType, Result};

/// For each work-item in float32. Left to itself, NVIDIA's compiler takes so many that one group
/// fills a compute unit, which then idles while that group waits for memory. With fewer, it spills.
const REGISTERS: usize = 128;

pub(super) fn kernels(gpu: Gpu, real: DType) -> Result<Kernels> {
    let source = || {
        let (name, bits) = (opencl_type(real), 8 * real.size());
        let head = format!(
            "#define T {name}\n#define T_BITS {bits}\n#define PRIME_RUN {PRIME_RUN}\n\
             #define VOXMILL_REGISTERS {}\n",
            (REGISTERS * bits / 32).min(255)
        );
        let shared = include_str!("../../common/real/real.cl");
        let own = [include_str!("lines.cl"), include_str!("stages.cl"), include_str!("fft.cl")];
        format!("{head}{shared}{}{}", butterflies::source(), own.concat())
    };
    Ok(gpu.generated(&format!("fft {real}"), source)?.computing_in(real))
}
