//! Chooses between tiles and a work-item a result, and how many parts fill the device.

use super::{LONGEST_PART, Product};
use crate::array::Dense;
use crate::backend::{Gpu, Source, arguments, unsigned_of_size};
use voxmill_base::Result;
use voxmill_driver::Buffer;

const SOURCE: Source = Source { name: "matmul", text: include_str!("matmul.cl") };
/// The most terms that are summed in one register; `BLOCK` in the kernels.
const BLOCK: usize = 512;

pub(super) fn run(gpu: Gpu, a: &Dense, b: &Dense, product: &mut Product) -> Result<Buffer> {
    let dtype = if a.dtype.is_float() { a.dtype } else { unsigned_of_size(a.dtype.size()) };
    let ([rows, depth, columns, _], matrices) = (product.sizes(), product.matrices());
    let (results, units) = (matrices * rows * columns, gpu.capabilities().compute_units);
    let kernels = gpu.kernels(&SOURCE, &[("T", dtype)], &[])?;
    let (name, items, steps_a_term, parts) = if product.is_narrow() {
        let to_fill = (units * 4096 / rows).min(depth / 8).max(8).next_power_of_two();
        ("multiply_narrow", rows.div_ceil(4), 64, to_fill.max(depth.div_ceil(BLOCK)))
    } else if rows.min(columns) < 16 {
        let to_fill = (units * 4096 / results).max(32 / columns).min(depth / 8);
        ("multiply_thin", results, 16, to_fill.max(depth.div_ceil(BLOCK)))
    } else {
        let (across, side) = (if kernels.group() == 64 { 8 } else { 16 }, 32 / dtype.size());
        let tiles = matrices
            * rows.div_ceil(kernels.group() / across * side)
            * columns.div_ceil(across * side);
        let to_fill = (units * 2 / tiles).min(depth / 32);
        (
            "multiply_tiles",
            tiles * kernels.group(),
            side * side,
            to_fill.max(depth.div_ceil(LONGEST_PART)),
        )
    };
    product.parts = parts as u64;
    let output = gpu.buffer((results * parts).saturating_mul(dtype.size()))?;
    let arguments = arguments![a.buffer()?, b.buffer()?, &*product, &output];
    kernels.costing(depth.div_ceil(parts.max(1)) * steps_a_term).run_items(
        name,
        items * parts,
        arguments,
    )?;
    Ok(output)
}
