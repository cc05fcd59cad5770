//! Launches the footprint kernel.

use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments};
use crate::primitives::border::Border;
use voxmill_base::Result;
use voxmill_driver::{Argument, Buffer};

const SOURCE: Source = Source { name: "footprint", text: include_str!("footprint.cl") };

pub(super) fn maximum(
    gpu: Gpu,
    input: &Dense,
    offsets: &[[i64; 3]],
    [along_z, along_y, along_x]: &[Border; 3],
    constant: &[u8],
) -> Result<Buffer> {
    let (height, width) = (along_y.length() as i64, along_x.length() as i64);
    let table: Vec<_> =
        offsets.iter().map(|&[z, y, x]| [x, y, z, (z * height + y) * width + x]).collect();
    let reach: [i64; 4] =
        std::array::from_fn(|axis| table.iter().map(|entry| entry[axis].abs()).max().unwrap_or(0));
    let (table, count) = (gpu.constant(bytemuck::cast_slice(&table))?, table.len() as u32);
    let (target, constant) =
        (gpu.buffer(input.size * input.dtype.size())?, Argument::Value(constant));
    gpu.kernels(&SOURCE, &[("T", input.dtype)], &[])?.run_items(
        "maximum",
        input.size,
        arguments![
            input.buffer()?,
            &target,
            &*table,
            &count,
            &reach,
            along_z,
            along_y,
            along_x,
            constant
        ],
    )?;
    Ok(target)
}
